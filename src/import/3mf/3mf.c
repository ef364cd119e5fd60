/* 3MF: parses the meshes, components and build of one document, or of several under the production
 * extension. */
#include "import/import.h"

#ifndef BC_HAVE_3MF
int bc_read_3mf(struct bc_import *import)
{
	return bc_fail(import->error, -ENOTSUP,
		       BC_FEATURE_DISABLED("3MF", "zlib1g-dev and libexpat1-dev"));
}
#else
#include "import/3mf/3mf.h"
#include "import/portable_math.h"
#include "import/text/scanner.h"

#include <stdlib.h>
#include <string.h>

#define MAX_NESTING_DEPTH 256
#define VERTEX_BATCH_SIZE 4096
#define SCHEMAS "http://schemas.microsoft.com/3dmanufacturing/"

/* <model><resources><object><mesh><vertices><vertex> */
enum {
	MODEL,
	SECTION,
	RESOURCE,
	CONTENT,
	LIST,
	ITEM
};

struct reader {
	struct bc_3mf file;
	bool *parsed;             /* for each entry */
	struct bc_array build;    /* struct bc_3mf_component */
	struct bc_array vertices; /* double[3], not yet in the submesh */
	enum {
		IN_OTHER,
		IN_RESOURCES,
		IN_BUILD
	} section;
	bool in_mesh, in_modifier_setting, has_beams;
	uint32_t default_group, default_property; /* the current object's */
	uint64_t triangle_count;
};

static int on_relationship(void *context, int depth, const char *name, const char **attributes)
{
	struct reader *reader = context;
	const char *type = bc_xml_get_attribute(attributes, "Type");
	const char *target = bc_xml_get_attribute(attributes, "Target");
	if (depth != 1 || strcmp(name, "Relationship") || !type || !target ||
	    strcmp(bc_path_get_basename(type), "3dmodel") || reader->file.root != BC_NONE)
		return 0;
	return bc_zip_find_entry(&reader->file.zip, target, &reader->file.root);
}

static int find_root(struct reader *reader)
{
	static const struct bc_xml_handler handler = { .begin = on_relationship };
	struct bc_zip *zip = &reader->file.zip;
	uint32_t relationships;
	reader->file.root = BC_NONE;
	if (bc_zip_find_entry(zip, "_rels/.rels", &relationships) == 0)
		BC_TRY(bc_xml_parse(zip, relationships, &handler, reader));
	if (reader->file.root == BC_NONE &&
	    bc_zip_find_entry(zip, "3D/3dmodel.model", &reader->file.root))
		return bc_import_fail_invalid(zip->import,
					      "not a model but a ZIP archive without a "
					      "3MF model in it (unpack it first)");
	return 0;
}

static int check_extension(struct bc_import *import, const char **attributes,
			   struct bc_string_view prefix)
{
	static const char *const known[] = { SCHEMAS "core/", SCHEMAS "material/",
					     SCHEMAS "production/2015", SCHEMAS "trianglesets/" };
	const char *uri = "";
	for (; *attributes; attributes += 2)
		if (strncmp(*attributes, "xmlns:", 6) == 0 &&
		    bc_equals_ignore_case(prefix, *attributes + 6))
			uri = attributes[1];
	for (size_t i = 0; i < BC_COUNT(known); i++)
		if (bc_starts_with_ignore_case(bc_make_string_view(uri), known[i]))
			return 0;
	return bc_fail(import->error, -ENOTSUP,
		       "requires the extension %.*s (%.200s), which is not supported",
		       BC_QUOTE(prefix), uri);
}

static int begin_model(struct bc_import *import, const char *name, const char **attributes)
{
	const char *required = bc_xml_get_attribute(attributes, "requiredextensions");
	const char *unit = bc_xml_get_attribute(attributes, "unit");
	if (!import->mesh.unit)
		import->mesh.unit = bc_parse_length_unit(unit);
	if (strcmp(name, "model"))
		return bc_import_fail_invalid(import, "the document is a <%.60s>, not a <model>",
					      name);
	for (int i = 0; required && *(required += strspn(required, " ")); i++) {
		struct bc_string_view prefix = { required, strcspn(required, " ") };
		if (i == MAX_NESTING_DEPTH)
			return bc_import_fail_limit(import,
						    "requires more than the limit of %d extensions",
						    MAX_NESTING_DEPTH);
		BC_TRY(check_extension(import, attributes, prefix));
		required += prefix.length;
	}
	return 0;
}

static int add_component(struct reader *reader, struct bc_array *array, const char **attributes)
{
	struct bc_3mf *file = &reader->file;
	const char *path = bc_xml_get_attribute(attributes, "path");
	const char *transform = bc_xml_get_attribute(attributes, "transform");
	struct bc_3mf_component component = { .matrix = BC_IDENTITY };
	uint32_t entry = file->entry, id;
	if (array->count == BC_MAX_INSTANCES)
		return bc_import_fail_limit(file->import,
					    "the instance count exceeds the limit of %d",
					    BC_MAX_INSTANCES);
	if (path && *path)
		BC_TRY(bc_zip_find_entry(&file->zip, path, &entry));
	BC_TRY(bc_3mf_parse_index(file, "objectid", bc_xml_get_attribute(attributes, "objectid"),
				  &id));
	BC_TRY(bc_3mf_intern_resource(file, entry, BC_3MF_OBJECT, id, &component.object));
	if (transform && *transform) {
		double columns[12];
		BC_TRY(bc_3mf_parse_numbers(file, "transform", transform, columns, 12));
		for (int i = 0; i < 12; i++)
			component.matrix.m[i % 3][i / 3] = columns[i];
	}
	return BC_ARRAY_PUSH(array, struct bc_3mf_component, component)
		       ? 0
		       : bc_fail_memory(file->import->error);
}

static int parse_optional_index(struct bc_3mf *file, const char *name, const char *text,
				uint32_t *index)
{
	return text && *text ? bc_3mf_parse_index(file, name, text, index) : 0;
}

static int begin_object(struct reader *reader, const char **attributes)
{
	struct bc_3mf *file = &reader->file;
	const char *type = bc_xml_get_attribute(attributes, "type");
	BC_TRY(bc_3mf_define_resource(file, attributes, BC_3MF_OBJECT));
	struct bc_3mf_resource *object = bc_3mf_get_resource(file, file->current);
	object->first = reader->file.components.count;
	/* Slicers give this type to modifiers and support blockers, which are not printed. */
	object->is_hidden = type && strcmp(type, "other") == 0;
	const char *resolution = bc_xml_get_attribute(attributes, "meshresolution");
	object->is_low_resolution = resolution && strcmp(resolution, "lowres") == 0;
	reader->default_group = BC_NONE;
	reader->default_property = 0;
	BC_TRY(parse_optional_index(file, "pid", bc_xml_get_attribute(attributes, "pid"),
				    &reader->default_group));
	return parse_optional_index(file, "pindex", bc_xml_get_attribute(attributes, "pindex"),
				    &reader->default_property);
}

static struct bc_submesh_builder *get_current_builder(const struct reader *reader)
{
	return &bc_3mf_get_resource(&reader->file, reader->file.current)->builder;
}

static int flush_vertices(struct reader *reader)
{
	size_t count = reader->vertices.count;
	reader->vertices.count = 0;
	return count ? bc_submesh_builder_add_positions(get_current_builder(reader),
							reader->vertices.data, count)
		     : 0;
}

static int add_vertex(struct reader *reader, const char **attributes)
{
	static const char *const names[] = { "x", "y", "z" };
	const char *texts[3] = {};
	for (; *attributes; attributes += 2)
		if (**attributes >= 'x' && **attributes <= 'z' && !(*attributes)[1])
			texts[**attributes - 'x'] = attributes[1];
	double *xyz = bc_array_append(&reader->vertices, 1, sizeof(double[3]));
	if (!xyz)
		return bc_fail_memory(reader->file.import->error);
	for (int k = 0; k < 3; k++)
		BC_TRY(bc_3mf_parse_numbers(&reader->file, names[k], texts[k], &xyz[k], 1));
	return reader->vertices.count == VERTEX_BATCH_SIZE ? flush_vertices(reader) : 0;
}

static int parse_triangle_properties(struct reader *reader, const char *group_text,
				     const char *const texts[3])
{
	static const char *const names[] = { "p1", "p2", "p3" };
	uint32_t group = reader->default_group, indices[3];
	if (texts[0])
		BC_TRY(parse_optional_index(&reader->file, "pid", group_text, &group));
	if (group == BC_NONE)
		return 0;
	bool is_interpolated = texts[0] && texts[1] && texts[2];
	for (int k = 0; k < 3; k++) {
		indices[k] = k ? indices[0] : reader->default_property;
		if (k == 0 || is_interpolated)
			BC_TRY(parse_optional_index(&reader->file, names[k], texts[k],
						    &indices[k]));
	}
	return bc_3mf_apply_properties(&reader->file, group, indices);
}

static int add_triangle(struct reader *reader, const char **attributes)
{
	static const char *const names[] = { "v1", "v2", "v3" };
	const char *texts[2][3] = {}, *group = nullptr, *paint = "";
	const char *const *vertices = texts[0], *const *properties = texts[1];
	for (; *attributes; attributes += 2) {
		const char *name = *attributes;
		if ((name[0] == 'v' || name[0] == 'p') && name[1] >= '1' && name[1] <= '3' &&
		    !name[2])
			texts[name[0] == 'p'][name[1] - '1'] = attributes[1];
		else if (strcmp(name, "pid") == 0)
			group = attributes[1];
		else if (strcmp(name, "paint_color") == 0 ||
			 strcmp(name, "slic3rpe:mmu_segmentation") == 0)
			paint = attributes[1];
	}
	struct bc_submesh_builder *builder = get_current_builder(reader);
	size_t vertex_count = bc_submesh_builder_get_count(builder, BC_POSITIONS);
	uint32_t *indices;
	BC_TRY(bc_import_check_primitive_count(builder->import, ++reader->triangle_count));
	BC_TRY(bc_submesh_builder_append(builder, BC_POSITION_INDICES, 3, &indices));
	for (int k = 0; k < 3; k++) {
		BC_TRY(bc_3mf_parse_index(&reader->file, names[k], vertices[k], &indices[k]));
		if (indices[k] >= vertex_count)
			return bc_import_fail_invalid(
				builder->import,
				"vertex index %u is out of range: the mesh has %zu", indices[k],
				vertex_count);
	}
	if (*paint)
		BC_TRY(bc_3mf_store_paint(&reader->file, paint));
	return parse_triangle_properties(reader, group, properties);
}

/* Cura marks the meshes that it does not print with a setting in the object's metadata. */
static bool is_cura_modifier_setting(const char *element, const char **attributes)
{
	static const char *const keys[] = { "anti_overhang_mesh", "cutting_mesh", "infill_mesh" };
	const char *key =
		bc_xml_get_attribute(attributes, strcmp(element, "setting") ? "name" : "key");
	if (key && strchr(key, ':'))
		key = strchr(key, ':') + 1;
	for (size_t i = 0; key && i < BC_COUNT(keys); i++)
		if (strcmp(key, keys[i]) == 0)
			return true;
	return false;
}

static int begin_in_object(struct reader *reader, int depth, const char *name,
			   const char **attributes)
{
	struct bc_3mf_resource *object = bc_3mf_get_resource(&reader->file, reader->file.current);
	if (depth <= LIST && is_cura_modifier_setting(name, attributes)) {
		reader->in_modifier_setting = true;
		return BC_XML_READ_TEXT;
	}
	reader->has_beams |= depth == LIST && strcmp(name, "beamlattice") == 0;
	if (depth == CONTENT) {
		reader->in_mesh = strcmp(name, "mesh") == 0;
		return reader->in_mesh && !object->builder.submesh
			       ? bc_submesh_builder_init(&object->builder, reader->file.import)
			       : 0;
	}
	if (depth == LIST && strcmp(name, "component") == 0) {
		object->count++;
		object->is_hidden = false; /* the components' types take precedence */
		return add_component(reader, &reader->file.components, attributes);
	}
	if (depth != ITEM || !reader->in_mesh)
		return 0;
	if (strcmp(name, "triangle") == 0)
		return add_triangle(reader, attributes);
	return strcmp(name, "vertex") == 0 ? add_vertex(reader, attributes) : 0;
}

static int on_begin(void *context, int depth, const char *name, const char **attributes)
{
	struct reader *reader = context;
	struct bc_3mf *file = &reader->file;
	if (depth <= RESOURCE)
		file->current = BC_NONE;
	if (depth == MODEL)
		return begin_model(file->import, name, attributes);
	if (depth == SECTION) {
		bool is_build = strcmp(name, "build") == 0 && file->entry == reader->file.root;
		reader->section = is_build                         ? IN_BUILD
				  : strcmp(name, "resources") == 0 ? IN_RESOURCES
								   : IN_OTHER;
	}
	if (depth == RESOURCE && reader->section == IN_BUILD && strcmp(name, "item") == 0)
		return add_component(reader, &reader->build, attributes);
	if (depth == RESOURCE && reader->section == IN_RESOURCES)
		return strcmp(name, "object") == 0 ? begin_object(reader, attributes)
						   : bc_3mf_begin_group(file, name, attributes);
	if (file->current == BC_NONE)
		return 0;
	if (bc_3mf_get_resource(file, file->current)->kind == BC_3MF_OBJECT)
		return begin_in_object(reader, depth, name, attributes);
	bool in_group =
		depth == CONTENT && bc_3mf_get_resource(file, file->current)->kind == BC_3MF_GROUP;
	return in_group ? bc_3mf_add_property(file, name, attributes) : 0;
}

static int on_end(void *context, int depth, const char *text)
{
	struct reader *reader = context;
	if (reader->in_modifier_setting && bc_equals_ignore_case(bc_make_string_view(text), "true"))
		bc_3mf_get_resource(&reader->file, reader->file.current)->is_modifier = true;
	reader->in_modifier_setting = false;
	return depth == LIST ? flush_vertices(reader) : 0;
}

static int parse_document(struct reader *reader, uint32_t entry)
{
	static const struct bc_xml_handler handler = { .begin = on_begin, .end = on_end };
	if (reader->parsed[entry])
		return 0;
	reader->parsed[entry] = true;
	reader->file.entry = entry;
	reader->file.cached_group_id = BC_NONE;
	return bc_xml_parse(&reader->file.zip, entry, &handler, reader);
}

/* Sums the components' instances and triangles into total, so that exponential growth is rejected
 * before anything is instantiated. */
static int count_components(struct reader *reader, const struct bc_array *array, int depth,
			    struct bc_3mf_resource *total)
{
	struct bc_import *import = reader->file.import;
	total->is_visiting = true;
	total->tree_height = 1;
	total->instance_count = total->builder.submesh != nullptr;
	total->triangle_count =
		total->builder.submesh
			? bc_submesh_builder_get_count(&total->builder, BC_POSITION_INDICES) / 3
			: 0;
	for (size_t i = total->first; i < total->first + total->count; i++) {
		struct bc_3mf_resource *object = bc_3mf_get_resource(
			&reader->file, ((struct bc_3mf_component *)array->data)[i].object);
		if (!object->is_defined)
			return bc_import_fail_invalid(
				import, "%.200s has no object %u",
				bc_name_table_get(&reader->file.zip.names, object->entry),
				object->id);
		if (object->is_visiting)
			return bc_import_fail_invalid(
				import, "object %u contains itself: its components form a cycle",
				object->id);
		if (depth + BC_MAX(object->tree_height, 1) > MAX_NESTING_DEPTH)
			return bc_import_fail_limit(
				import, "components are nested beyond the limit of %d levels",
				MAX_NESTING_DEPTH);
		if (object->tree_height == 0)
			BC_TRY(count_components(reader, &reader->file.components, depth + 1,
						object));
		total->tree_height = BC_MAX(total->tree_height, object->tree_height + 1);
		total->instance_count += object->instance_count;
		total->triangle_count += object->triangle_count;
		if (total->instance_count > BC_MAX_INSTANCES)
			return bc_import_fail_limit(import,
						    "the instance count exceeds the limit of %d",
						    BC_MAX_INSTANCES);
	}
	total->is_visiting = false;
	return bc_import_check_primitive_count(import, total->triangle_count);
}

/* Numbers the objects of the build as slicers do. PrusaSlicer stores an object's second and later
 * copies as wrappers around the first. */
static void assign_slicer_indices(struct reader *reader)
{
	const struct bc_3mf_component *items = reader->build.data,
				      *components = reader->file.components.data;
	uint32_t count = 0;
	for (size_t i = 0; i < reader->build.count; i++) {
		struct bc_3mf_resource *object =
			bc_3mf_get_resource(&reader->file, items[i].object);
		if (!object->slicer_index && object->count == 1)
			object->slicer_index =
				bc_3mf_get_resource(&reader->file, components[object->first].object)
					->slicer_index;
		if (!object->slicer_index)
			object->slicer_index = ++count;
	}
}

static int instantiate_object(struct reader *reader, struct bc_3mf_resource *object,
			      const struct bc_array *components,
			      const struct bc_3mf_instance *instance)
{
	if (object->is_low_resolution)
		return bc_fail(reader->file.import->error, -ENOTSUP,
			       "object %u has only a low-resolution mesh; its shape is in the "
			       "slice extension, which is not supported",
			       object->id);
	if (object->builder.submesh && !object->is_modifier &&
	    bc_submesh_builder_get_count(&object->builder, BC_POSITION_INDICES))
		BC_TRY(bc_3mf_add_instance(&reader->file, object, instance));
	const bool is_build = components == &reader->build;
	for (size_t i = object->first; i < object->first + object->count; i++) {
		const struct bc_3mf_component *component =
			(struct bc_3mf_component *)components->data + i;
		struct bc_3mf_resource *child =
			bc_3mf_get_resource(&reader->file, component->object);
		const uint32_t filament =
			component->filament ? component->filament : child->filament;
		const struct bc_3mf_instance child_instance = {
			.matrix = bc_matrix_multiply(&instance->matrix, &component->matrix),
			.filament = filament ? filament : instance->filament,
			.slicer_index = is_build ? child->slicer_index : instance->slicer_index,
			.plate = is_build ? child->plate : instance->plate,
		};
		/* A build item is shown whatever its object's type. */
		const bool is_shown = !child->is_hidden || component->is_printed || is_build;
		if ((child->triangle_count || child->is_low_resolution) && is_shown &&
		    !component->is_unprinted)
			BC_TRY(instantiate_object(reader, child, &reader->file.components,
						  &child_instance));
	}
	return 0;
}

static int read_3mf(struct reader *reader)
{
	struct bc_3mf *file = &reader->file;
	BC_TRY(bc_zip_open(&file->zip));
	/* A project may keep its G-code beside the meshes; then its name tells which is meant. */
	const uint32_t gcode = bc_3mf_find_gcode(&file->zip);
	if (gcode != BC_NONE && strcasestr(bc_path_get_basename(file->import->path), ".gcode"))
		return bc_3mf_read_gcode(&file->zip, gcode);
	BC_TRY(find_root(reader));
	reader->parsed = calloc(file->zip.entries.count, sizeof *reader->parsed);
	if (!reader->parsed)
		return bc_fail_memory(file->import->error);
	BC_TRY(parse_document(reader, reader->file.root));
	for (uint32_t i = 0; i < file->resources.count; i++)
		BC_TRY(parse_document(reader, bc_3mf_get_resource(file, i)->entry));
	BC_TRY(bc_3mf_read_slicer_settings(file));
	BC_TRY(bc_3mf_read_height_rules(file));
	BC_TRY(bc_3mf_read_filaments(file));

	struct bc_3mf_resource build = { .count = reader->build.count };
	BC_TRY(count_components(reader, &reader->build, 0, &build));
	assign_slicer_indices(reader);
	BC_TRY(instantiate_object(
		reader, &build, &reader->build,
		&(struct bc_3mf_instance){ .matrix = BC_IDENTITY, .filament = 1 }));
	if (build.triangle_count == 0 && gcode != BC_NONE)
		return bc_3mf_read_gcode(&file->zip, gcode);
	if (build.triangle_count == 0)
		return bc_import_fail_invalid(
			file->import, "its build has no triangles%s",
			reader->has_beams ? ", and beam lattices are not supported" : "");
	if (reader->has_beams)
		bc_import_warn(file->import,
			       "beam lattices are not supported; drawing only the triangles");
	bc_3mf_reset_single_filament(file);
	return bc_3mf_load_textures(file);
}

int bc_read_3mf(struct bc_import *import)
{
	struct reader reader = { .file = { .import = import, .zip.import = import } };
	import->mesh.z_up = true;
	int err = read_3mf(&reader);
	bc_zip_close(&reader.file.zip);
	bc_name_table_finish(&reader.file.ids);
	for (uint32_t i = 0; i < reader.file.resources.count; i++) {
		bc_array_finish(&bc_3mf_get_resource(&reader.file, i)->face_filaments);
		bc_array_finish(&bc_3mf_get_resource(&reader.file, i)->paint);
	}
	bc_array_finish(&reader.file.resources);
	bc_array_finish(&reader.file.properties);
	bc_array_finish(&reader.file.group_inputs);
	bc_array_finish(&reader.file.components);
	bc_array_finish(&reader.file.height_rules);
	bc_array_finish(&reader.file.texture_stacks);
	bc_name_table_finish(&reader.file.texture_stack_keys);
	bc_array_finish(&reader.build);
	bc_array_finish(&reader.vertices);
	free(reader.parsed);
	return err;
}
#endif
