/* Validates the scene in a reply, and adds it to the mesh. The builder checks the indices between
 * nodes, skins, channels and vertices. */
#ifdef BC_HAVE_ASSIMP
#include "import/assimp/client.h"

#include "import/image/textures.h"
#include "model/hierarchy.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define NAME_CAPACITY 1024

struct reader {
	struct bc_import *import;
	struct bc_reply *reply;
	struct bc_array images;  /* uint32_t: the texture request of each */
	struct bc_bytes payload; /* of the current record */
	bool has_clip;
};

static uint64_t get_remaining_size(const struct reader *reader)
{
	return reader->reply->end - reader->reply->offset;
}

static int read_payload(struct reader *reader)
{
	bc_bytes_finish(&reader->payload);
	return bc_reply_read_rest(reader->reply, &reader->payload);
}

/* The rest of the record is a name. */
static int read_name(struct reader *reader, char name[NAME_CAPACITY])
{
	size_t length = (size_t)BC_MIN(get_remaining_size(reader), NAME_CAPACITY - 1);
	name[length] = 0;
	return bc_reply_read(reader->reply, name, length);
}

static int read_image(struct reader *reader, bool is_embedded)
{
	struct bc_import *import = reader->import;
	char name[NAME_CAPACITY];
	struct bc_bytes bytes;
	uint32_t image;
	if (is_embedded) {
		snprintf(name, sizeof name, "image %zu", reader->images.count);
		BC_TRY(bc_reply_read_rest(reader->reply, &bytes));
		BC_TRY(bc_texture_request_bytes(import, name, bytes, &image));
	} else {
		BC_TRY(read_name(reader, name));
		BC_TRY(bc_texture_request_file(import, import->path, bc_make_string_view(name),
					       &image));
	}
	return BC_ARRAY_PUSH(&reader->images, uint32_t, image) ? 0 : bc_fail_memory(import->error);
}

static int read_map(struct reader *reader, const struct bc_map_record *record,
		    struct bc_texture_slot *slot)
{
	if (record->image == BC_NONE)
		return 0;
	if (record->image >= reader->images.count || record->uv_set > 1 ||
	    BC_MAX(record->wrap[0], record->wrap[1]) > BC_WRAP_MIRROR)
		return bc_reply_fail_malformed(reader->reply);
	slot->image = ((uint32_t *)reader->images.data)[record->image];
	slot->uv_set = record->uv_set;
	slot->has_transform = record->has_transform;
	memcpy(slot->sampler.wrap, record->wrap, sizeof record->wrap);
	memcpy(slot->transform, record->transform, sizeof record->transform);
	return 0;
}

static int read_material(struct reader *reader)
{
	struct bc_material_record record;
	struct bc_material material = bc_material_get_default();
	char name[NAME_CAPACITY];
	BC_TRY(bc_reply_read(reader->reply, &record, sizeof record));
	BC_TRY(read_name(reader, name));
	if (record.alpha_mode > BC_ALPHA_BLEND || record.maps[BC_MAP_BASE_COLOR].uv_set)
		return bc_reply_fail_malformed(reader->reply);
	material.name = *name ? name : nullptr;
	material.alpha_mode = (enum bc_alpha_mode)record.alpha_mode;
	material.metallic = record.metallic;
	material.roughness = record.roughness;
	memcpy(material.base_color, record.base_color, sizeof record.base_color);
	memcpy(material.emissive, record.emissive, sizeof record.emissive);
	for (enum bc_map map = 0; map < BC_RECORD_MAP_COUNT; map++)
		BC_TRY(read_map(reader, &record.maps[map], &material.maps[map]));
	return bc_mesh_add_material(&reader->import->mesh, &material, nullptr,
				    reader->import->error);
}

static int read_node(struct reader *reader)
{
	struct bc_node_record record;
	struct bc_mesh_node node = BC_DEFAULT_NODE;
	float weights[BC_MAX_MORPH_TARGETS];
	char name[NAME_CAPACITY];
	BC_TRY(bc_reply_read(reader->reply, &record, sizeof record));
	if (record.weight_count > BC_MAX_MORPH_TARGETS)
		return bc_import_fail_limit(reader->import,
					    "%u morph targets exceed the limit of %d",
					    record.weight_count, BC_MAX_MORPH_TARGETS);
	BC_TRY(bc_reply_read(reader->reply, weights, record.weight_count * sizeof *weights));
	BC_TRY(read_name(reader, name));
	node.name = *name ? name : nullptr;
	node.parent = record.parent;
	node.has_matrix = true;
	node.matrix = record.matrix;
	node.weights = weights;
	node.weight_count = record.weight_count;
	return bc_mesh_add_node(&reader->import->mesh, &node, nullptr, reader->import->error);
}

static int read_skin(struct reader *reader)
{
	struct bc_import *import = reader->import;
	size_t count = (size_t)(get_remaining_size(reader) / sizeof(struct bc_joint_record));
	bc_bytes_finish(&reader->payload);
	BC_TRY(bc_import_allocate_bytes(import, get_remaining_size(reader), &reader->payload));
	struct bc_matrix *inverse_binds = (void *)reader->payload.data;
	uint32_t *joints = (uint32_t *)(inverse_binds + count);
	for (size_t i = 0; i < count; i++) {
		struct bc_joint_record record;
		BC_TRY(bc_reply_read(reader->reply, &record, sizeof record));
		inverse_binds[i] = record.inverse_bind;
		joints[i] = (uint32_t)record.node;
	}
	return bc_mesh_add_skin(&import->mesh, joints, inverse_binds, count, nullptr,
				import->error);
}

static bool has_consistent_streams(const struct bc_submesh *submesh)
{
	const struct bc_array *streams = submesh->streams;
	const uint32_t *face_sizes = streams[BC_FACE_SIZES].data;
	uint64_t index_count = 0, vertex_count = streams[BC_POSITIONS].count;
	for (size_t i = 0; i < streams[BC_FACE_SIZES].count; i++) {
		if (face_sizes[i] == 0)
			return false;
		index_count += face_sizes[i];
	}
	size_t morph_count = streams[BC_MORPH_POSITIONS].count,
	       morph_normal_count = streams[BC_MORPH_NORMALS].count;
	return index_count && index_count == streams[BC_POSITION_INDICES].count && vertex_count &&
	       streams[BC_INFLUENCES].count == vertex_count * submesh->influence_count &&
	       morph_count == vertex_count * submesh->morph_target_count &&
	       (morph_normal_count == 0 ||
		(morph_normal_count == morph_count && streams[BC_NORMALS].count == vertex_count));
}

static int read_submesh(struct reader *reader)
{
	struct bc_import *import = reader->import;
	struct bc_submesh_record record;
	struct bc_submesh *submesh;
	BC_TRY(bc_reply_read(reader->reply, &record, sizeof record));
	BC_TRY(bc_mesh_add_submesh(&import->mesh, &submesh, import->error));
	submesh->material = record.material;
	submesh->influence_count = record.influence_count;
	submesh->morph_target_count = record.morph_target_count;
	for (enum bc_stream stream = 0; stream < BC_STREAM_COUNT; stream++) {
		uint64_t size =
			(uint64_t)record.counts[stream] * bc_stream_get_element_size(stream);
		void *elements;
		if (size == 0)
			continue;
		if (size > get_remaining_size(reader))
			return bc_reply_fail_malformed(reader->reply);
		BC_TRY(bc_mesh_append(&import->mesh, submesh, stream, record.counts[stream],
				      &elements, import->error));
		BC_TRY(bc_reply_read(reader->reply, elements, size));
	}
	return has_consistent_streams(submesh) ? 0 : bc_reply_fail_malformed(reader->reply);
}

static int read_instance(struct reader *reader)
{
	struct bc_mesh *mesh = &reader->import->mesh;
	struct bc_instance_record record;
	BC_TRY(bc_reply_read(reader->reply, &record, sizeof record));
	if (record.submesh >= mesh->submeshes.count)
		return bc_reply_fail_malformed(reader->reply);
	return bc_mesh_add_node_instance(
		mesh, ((struct bc_submesh **)mesh->submeshes.data)[record.submesh], record.node,
		record.skin, nullptr, reader->import->error);
}

static int read_clip(struct reader *reader)
{
	char name[NAME_CAPACITY];
	BC_TRY(read_name(reader, name));
	reader->has_clip = true;
	return bc_mesh_add_clip(&reader->import->mesh, *name ? name : nullptr,
				reader->import->error);
}

static int read_channel(struct reader *reader)
{
	struct bc_channel_record record;
	BC_TRY(bc_reply_read(reader->reply, &record, sizeof record));
	if (!reader->has_clip || record.path > BC_PATH_WEIGHTS || record.component_count > 4 ||
	    get_remaining_size(reader) !=
		    (uint64_t)record.key_count * (1 + record.component_count) * sizeof(float))
		return bc_reply_fail_malformed(reader->reply);
	BC_TRY(read_payload(reader));
	const float *times = (const void *)reader->payload.data;
	struct bc_mesh_channel channel = { .path = (enum bc_channel_path)record.path,
					   .target = record.node,
					   .property = record.weight_index,
					   .interpolation = BC_INTERPOLATION_LINEAR,
					   .component_count = record.component_count,
					   .key_count = record.key_count,
					   .times = times,
					   .values = times + record.key_count };
	return bc_mesh_add_channel(&reader->import->mesh, &channel, reader->import->error);
}

/* Returns 1 after the last record. */
static int read_record(struct reader *reader)
{
	struct bc_import *import = reader->import;
	uint8_t z_up;
	int type = bc_reply_next_record(reader->reply);
	BC_TRY(type);
	BC_TRY(bc_import_report_progress(import, reader->reply->offset, reader->reply->file->size));
	switch (type) {
	case BC_RECORD_END:
		BC_TRY(bc_reply_read(reader->reply, &z_up, sizeof z_up));
		import->mesh.z_up = z_up;
		return 1;
	case BC_RECORD_IMAGE_NAME:
	case BC_RECORD_IMAGE_BYTES:
		return read_image(reader, type == BC_RECORD_IMAGE_BYTES);
	case BC_RECORD_MATERIAL:
		return read_material(reader);
	case BC_RECORD_NODE:
		return read_node(reader);
	case BC_RECORD_SKIN:
		return read_skin(reader);
	case BC_RECORD_SUBMESH:
		return read_submesh(reader);
	case BC_RECORD_INSTANCE:
		return read_instance(reader);
	case BC_RECORD_CLIP:
		return bc_mesh_needs_clips(&import->mesh) ? read_clip(reader) : 0;
	case BC_RECORD_CHANNEL:
		return bc_mesh_needs_clips(&import->mesh) ? read_channel(reader) : 0;
	default:
		return bc_reply_fail_malformed(reader->reply);
	}
}

int bc_read_scene_reply(struct bc_reply *reply, void *)
{
	struct reader reader = { .import = reply->import, .reply = reply };
	int result = 0;
	while (result == 0)
		result = read_record(&reader);
	bc_array_finish(&reader.images);
	bc_bytes_finish(&reader.payload);
	return BC_MIN(result, 0);
}
#endif
