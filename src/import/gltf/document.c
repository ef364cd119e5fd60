/* The GLB container, and the document's top-level arrays. */
#include "import/gltf/gltf.h"

#include "import/text/scanner.h"

#include <stdlib.h>
#include <string.h>

/* A result beside 0 and failures: the file is glTF 1.0, which Assimp reads. */
#define IS_VERSION_1 1

static const struct {
	const char *key, *name;
} types[BC_GLTF_TYPE_COUNT] = {
	[BC_GLTF_ACCESSOR] = { "accessors", "accessor" },
	[BC_GLTF_ANIMATION] = { "animations", "animation" },
	[BC_GLTF_BUFFER] = { "buffers", "buffer" },
	[BC_GLTF_VIEW] = { "bufferViews", "buffer view" },
	[BC_GLTF_IMAGE] = { "images", "image" },
	[BC_GLTF_MATERIAL] = { "materials", "material" },
	[BC_GLTF_MESH] = { "meshes", "mesh" },
	[BC_GLTF_NODE] = { "nodes", "node" },
	[BC_GLTF_SAMPLER] = { "samplers", "sampler" },
	[BC_GLTF_SCENE] = { "scenes", "scene" },
	[BC_GLTF_SKIN] = { "skins", "skin" },
	[BC_GLTF_TEXTURE] = { "textures", "texture" },
};

struct glb_header {
	char magic[4];
	uint32_t version, size;
};

struct chunk_header {
	uint32_t size;
	char type[4];
};

void bc_gltf_prefix_error(struct bc_gltf *gltf, const struct bc_gltf_object *object)
{
	struct bc_error *error = gltf->import->error;
	bc_error_format(error, "%s %zu: %s", types[object->type].name, object->index,
			error->message);
}

int bc_gltf_find_object(struct bc_gltf *gltf, enum bc_gltf_type type, const json_t *index,
			struct bc_gltf_object **object)
{
	if (!json_is_number(index))
		return bc_import_fail_invalid(
			gltf->import, "the %s index is missing or not a number", types[type].name);
	uint64_t value = bc_gltf_to_size(index);
	if (value >= gltf->counts[type])
		return bc_import_fail_invalid(
			gltf->import, "%s index %.15g is out of range: the file has %zu",
			types[type].name, json_number_value(index), gltf->counts[type]);
	*object = &gltf->objects[type][value];
	return 0;
}

int bc_gltf_allocate(struct bc_gltf *gltf, size_t count, size_t size, void *out)
{
	struct bc_import *import = gltf->import;
	BC_TRY(bc_memory_budget_charge(&import->mesh.budget, (uint64_t)count * size,
				       import->error));
	void *elements = calloc(BC_MAX(count, 1), size);
	memcpy(out, &elements, sizeof elements);
	return elements ? 0 : bc_fail_memory(import->error);
}

static int read_chunk_header(struct bc_import *import, uint64_t offset, struct chunk_header *chunk)
{
	BC_TRY(bc_file_read(&import->file, offset, chunk, sizeof *chunk, import->error));
	uint64_t remaining_size = import->file.size - offset - sizeof *chunk;
	if (chunk->size <= remaining_size)
		return 0;
	return bc_import_fail_invalid(
		import, "truncated: the chunk at byte %llu declares %u bytes, but %llu follow",
		(unsigned long long)offset, chunk->size, (unsigned long long)remaining_size);
}

static int parse_glb(struct bc_gltf *gltf)
{
	struct bc_import *import = gltf->import;
	struct glb_header header;
	struct chunk_header json, binary;
	BC_TRY(bc_file_read(&import->file, 0, &header, sizeof header, import->error));
	if (header.version == 1)
		return IS_VERSION_1;
	if (header.version != 2)
		return bc_import_fail_invalid(import, "GLB version %u is not supported",
					      header.version);
	BC_TRY(read_chunk_header(import, sizeof header, &json));
	if (memcmp(json.type, "JSON", 4))
		return bc_import_fail_invalid(import, "the first chunk of the GLB is not JSON");
	uint64_t json_offset = sizeof header + sizeof json, json_end = json_offset + json.size;
	if (json_end + sizeof binary <= header.size) {
		BC_TRY(read_chunk_header(import, json_end, &binary));
		gltf->chunk_offset = json_end + sizeof binary;
		gltf->chunk_size = memcmp(binary.type, "BIN", 4) ? 0 : binary.size;
	}
	return bc_json_parse(&gltf->document, import, json_offset, json.size);
}

static int parse_document(struct bc_gltf *gltf)
{
	struct bc_import *import = gltf->import;
	char bytes[128];
	struct bc_string_view head = { bytes, (size_t)BC_MIN(import->file.size, sizeof bytes) };
	BC_TRY(bc_file_read(&import->file, 0, bytes, head.length, import->error));
	bool is_binary = bc_starts_with_ignore_case(head, "glTF");
	import->extension = is_binary ? "glb" : "gltf";
	if (is_binary)
		return parse_glb(gltf);
	if (!bc_is_text(head))
		return bc_import_fail_invalid(import, "not a model: neither a GLB header nor JSON");
	size_t bom_length = bc_get_bom_length(head);
	return bc_json_parse(&gltf->document, import, bom_length, import->file.size - bom_length);
}

static int check_version(struct bc_gltf *gltf)
{
	const json_t *asset = json_object_get(gltf->document.root, "asset");
	const json_t *meshes = json_object_get(gltf->document.root, "meshes");
	/* Early exporters wrote the version as a number. */
	const char *version = json_string_value(json_object_get(asset, "version"));
	if (!asset && !meshes)
		return bc_import_fail_invalid(gltf->import, "not a model: the JSON is not glTF");
	if ((version && version[0] == '1') || json_is_object(meshes))
		return IS_VERSION_1;
	if (version && version[0] && version[0] != '2')
		return bc_import_fail_invalid(gltf->import, "glTF version %.20s is not supported",
					      version);
	const char *min_version = bc_gltf_get_string(gltf, asset, "minVersion");
	if (strcmp(min_version, "2.0") > 0)
		return bc_import_fail_invalid(gltf->import, "it requires a reader of glTF %.20s",
					      min_version);
	return 0;
}

static int index_objects(struct bc_gltf *gltf, enum bc_gltf_type type)
{
	const json_t *array = bc_gltf_get_objects(gltf, gltf->document.root, types[type].key);
	size_t count = json_array_size(array);
	BC_TRY(bc_gltf_allocate(gltf, count, sizeof(struct bc_gltf_object), &gltf->objects[type]));
	gltf->counts[type] = count;
	for (size_t i = 0; i < count; i++)
		gltf->objects[type][i] = (struct bc_gltf_object){ .json = json_array_get(array, i),
								  .index = i,
								  .type = type };
	return 0;
}

static int read_document(struct bc_gltf *gltf)
{
	int result = parse_document(gltf);
	if (result == 0)
		result = check_version(gltf);
	if (result)
		return result;
	BC_TRY(bc_gltf_check_required_extensions(gltf));
	for (enum bc_gltf_type type = 0; type < BC_GLTF_TYPE_COUNT; type++)
		BC_TRY(index_objects(gltf, type));
	BC_TRY(bc_gltf_allocate(gltf, gltf->counts[BC_GLTF_MATERIAL], sizeof *gltf->bindings,
				&gltf->bindings));
	gltf->import->mesh.unit = "meter";
	bc_srgb_encoder_init(&gltf->srgb);
	BC_TRY(bc_gltf_decode_draco(gltf));
	BC_TRY(bc_gltf_read_variants(gltf));
	BC_TRY(bc_gltf_link_nodes(gltf));
	BC_TRY(bc_gltf_mark_animation_targets(gltf));
	BC_TRY(bc_gltf_read_scene(gltf));
	BC_TRY(bc_gltf_read_animations(gltf));
	return bc_gltf_close_buffer(gltf);
}

static void finish_gltf(struct bc_gltf *gltf)
{
	for (int type = 0; type < BC_GLTF_TYPE_COUNT; type++) {
		for (size_t i = 0; i < gltf->counts[type]; i++) {
			bc_bytes_finish(&gltf->objects[type][i].bytes);
			free(gltf->objects[type][i].path);
		}
		free(gltf->objects[type]);
	}
	free(gltf->bindings);
	free(gltf->nodes);
	bc_name_table_finish(&gltf->reported_extensions);
	bc_file_close(&gltf->buffer_file);
	bc_json_finish(&gltf->document);
}

int bc_read_gltf(struct bc_import *import)
{
	struct bc_gltf gltf = { .import = import, .buffer_file = BC_NO_FILE };
	int result = read_document(&gltf);
	/* A value of the wrong type also explains any later error. */
	int type_result = result == -ECANCELED ? 0 : bc_gltf_check_types(&gltf);
	finish_gltf(&gltf);
	return result == IS_VERSION_1 ? bc_read_with_assimp(import)
	       : type_result          ? type_result
				      : result;
}
