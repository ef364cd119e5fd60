/* AMF, plain or zipped. Assimp's importer drops volumes and misplaces instances. */
#include "import/import.h"

#ifndef BC_HAVE_3MF
int bc_read_amf(struct bc_import *import)
{
	return bc_fail(import->error, -ENOTSUP,
		       BC_FEATURE_DISABLED("AMF", "zlib1g-dev and libexpat1-dev"));
}
#else
#include "import/3mf/xml.h"
#include "import/portable_math.h"
#include "import/submesh_builder.h"
#include "import/text/scanner.h"

#include <math.h>
#include <string.h>

#define MAX_NESTING_DEPTH 256

/* Elements from X onward contain one number each, and come in triples. */
enum tag {
	OTHER,
	OBJECT,
	MATERIAL,
	CONSTELLATION,
	VERTEX,
	VOLUME,
	TRIANGLE,
	COLOR,
	INSTANCE,
	METADATA,
	X,
	V1 = X + 3,
	RED = V1 + 3,
	TRANSLATION = RED + 3,
	ROTATION = TRANSLATION + 3,
	SCALE = ROTATION + 3,
	MIRROR = SCALE + 3,
	TAG_COUNT = MIRROR + 3
};

static const char *const tag_names[TAG_COUNT] = {
	"",         "object",   "material", "constellation",
	"vertex",   "volume",   "triangle", "color",
	"instance", "metadata", "x",        "y",
	"z",        "v1",       "v2",       "v3",
	"r",        "g",        "b",        "deltax",
	"deltay",   "deltaz",   "rx",       "ry",
	"rz",       "scalex",   "scaley",   "scalez",
	"mirrorx",  "mirrory",  "mirrorz",
};

/* Everything with one id: slicers reuse an object's id for a constellation. A color of 0 is unset.
 */
struct resource {
	struct bc_submesh_builder builder; /* an object's mesh, if its submesh is not nullptr */
	uint32_t object_color, material_color;
	size_t first, count; /* a constellation's instances */
	bool is_referenced, is_instantiated;
};

struct instance {
	uint32_t resource;
	struct bc_matrix matrix;
};

struct volume {
	uint32_t object, material, color;
	uint32_t color_index; /* in the object's color stream; resolved once the materials are known
			       */
	bool is_unprinted;
};

struct amf {
	struct bc_import *import;
	struct bc_zip zip;
	struct bc_name_table ids;
	struct bc_array resources, instances, volumes;
	struct bc_array vertex_colors; /* of the current object: color indices or BC_NONE */
	enum tag open_tags[BC_MAX_XML_DEPTH];
	uint32_t current,
		color; /* the top-level element's resource; the vertex's or triangle's color */
	double values[TAG_COUNT];
	bool in_radians, is_volume_type;
	uint64_t triangle_count, visit_count;
};

static struct resource *get_resource(const struct amf *amf, uint32_t index)
{
	return (struct resource *)amf->resources.data + index;
}

static struct volume *get_last_volume(const struct amf *amf)
{
	return (struct volume *)amf->volumes.data + amf->volumes.count - 1;
}

static int check_count(struct amf *amf, uint64_t count)
{
	return count < BC_MAX_INSTANCES
		       ? 0
		       : bc_import_fail_limit(amf->import,
					      "more than the limit of %d ids, volumes or instances",
					      BC_MAX_INSTANCES);
}

static int intern_resource(struct amf *amf, const char **attributes, const char *name,
			   uint32_t *index)
{
	const char *id = bc_xml_get_attribute(attributes, name);
	int is_new = bc_name_table_intern(&amf->ids, bc_make_string_view(id ? id : ""), index,
					  amf->import->error);
	if (is_new <= 0)
		return is_new;
	BC_TRY(check_count(amf, *index));
	return BC_ARRAY_PUSH(&amf->resources, struct resource, {})
		       ? 0
		       : bc_fail_memory(amf->import->error);
}

static int begin_top_element(struct amf *amf, enum tag tag, const char **attributes)
{
	BC_TRY(intern_resource(amf, attributes, "id", &amf->current));
	struct resource *resource = get_resource(amf, amf->current);
	if (tag == OBJECT ? resource->builder.submesh != nullptr
			  : tag == CONSTELLATION && resource->count)
		return bc_import_fail_invalid(amf->import, "the id \"%.60s\" is used twice",
					      bc_name_table_get(&amf->ids, amf->current));
	if (tag == CONSTELLATION)
		resource->first = amf->instances.count;
	amf->vertex_colors.count = 0;
	return tag == OBJECT ? bc_submesh_builder_init(&resource->builder, amf->import) : 0;
}

static int add_color(struct amf *amf, uint32_t color, uint32_t *index)
{
	struct bc_submesh_builder *builder = &get_resource(amf, amf->current)->builder;
	*index = (uint32_t)bc_submesh_builder_get_count(builder, BC_COLORS);
	return bc_submesh_builder_pad(builder, BC_COLORS, *index + 1, color);
}

static int begin_volume(struct amf *amf, const char **attributes)
{
	struct volume volume = { .object = amf->current };
	BC_TRY(check_count(amf, amf->volumes.count));
	BC_TRY(intern_resource(amf, attributes, "materialid", &volume.material));
	BC_TRY(add_color(amf, 0, &volume.color_index));
	return BC_ARRAY_PUSH(&amf->volumes, struct volume, volume)
		       ? 0
		       : bc_fail_memory(amf->import->error);
}

static int begin_instance(struct amf *amf, const char **attributes)
{
	struct instance instance = {};
	BC_TRY(check_count(amf, amf->instances.count));
	BC_TRY(intern_resource(amf, attributes, "objectid", &instance.resource));
	get_resource(amf, instance.resource)->is_referenced = true;
	get_resource(amf, amf->current)->count++;
	for (int i = TRANSLATION; i < TAG_COUNT; i++)
		amf->values[i] = i >= SCALE;
	return BC_ARRAY_PUSH(&amf->instances, struct instance, instance)
		       ? 0
		       : bc_fail_memory(amf->import->error);
}

/* An element in the wrong context is ignored. */
static enum tag classify_element(const struct amf *amf, int depth, const char *name)
{
	enum tag tag = TAG_COUNT - 1;
	while (tag && (*name != *tag_names[tag] || strcmp(name, tag_names[tag])))
		tag--;
	bool is_vertex_index = tag >= V1 && tag < RED; /* a texture's <map> uses these names too */
	bool is_valid = tag <= CONSTELLATION ? depth == 1
			: is_vertex_index    ? amf->open_tags[depth - 1] == TRIANGLE
			: tag == VERTEX      ? depth == 4 && amf->open_tags[1] == OBJECT
			: tag == VOLUME      ? depth == 3 && amf->open_tags[1] == OBJECT
			: tag == TRIANGLE
				? amf->open_tags[depth - 1] == VOLUME
				: tag != INSTANCE || amf->open_tags[depth - 1] == CONSTELLATION;
	return is_valid ? tag : OTHER;
}

static int on_begin(void *context, int depth, const char *name, const char **attributes)
{
	struct amf *amf = context;
	if (depth == 0)
		amf->import->mesh.unit =
			bc_parse_length_unit(bc_xml_get_attribute(attributes, "unit"));
	if (depth == 0)
		return strcmp(name, "amf")
			       ? bc_import_fail_invalid(amf->import,
							"the document is a <%.60s>, not an <amf>",
							name)
			       : 0;
	enum tag tag = amf->open_tags[depth] = classify_element(amf, depth, name);
	if (tag == VERTEX || tag == TRIANGLE || tag == COLOR) {
		double *values = amf->values + (tag == VERTEX ? X : tag == TRIANGLE ? V1 : RED);
		values[0] = values[1] = values[2] = NAN;
		amf->color = 0;
	} else if (tag == METADATA) {
		const char *type = bc_xml_get_attribute(attributes, "type");
		amf->is_volume_type = type && strcmp(type, "slic3r.volume_type") == 0;
		amf->in_radians |= type && strcmp(type, "slic3rpe_amf_version") == 0;
	} else if (tag == VOLUME || tag == INSTANCE) {
		return tag == VOLUME ? begin_volume(amf, attributes)
				     : begin_instance(amf, attributes);
	}
	return tag && tag <= CONSTELLATION ? begin_top_element(amf, tag, attributes) : 0;
}

static int end_vertex(struct amf *amf)
{
	uint32_t color = BC_NONE;
	if (isnan(amf->values[X] + amf->values[X + 1] + amf->values[X + 2]))
		return bc_import_fail_invalid(amf->import, "a vertex has no x, y or z");
	if (amf->color)
		BC_TRY(add_color(amf, amf->color, &color));
	if (!BC_ARRAY_PUSH(&amf->vertex_colors, uint32_t, color))
		return bc_fail_memory(amf->import->error);
	return bc_submesh_builder_add_positions(&get_resource(amf, amf->current)->builder,
						amf->values + X, 1);
}

static int end_triangle(struct amf *amf)
{
	struct bc_submesh_builder *builder = &get_resource(amf, amf->current)->builder;
	uint32_t triangle_color = BC_NONE, *indices, *colors;
	if (get_last_volume(amf)->is_unprinted)
		return 0;
	BC_TRY(bc_import_check_primitive_count(amf->import, ++amf->triangle_count));
	if (amf->color)
		BC_TRY(add_color(amf, amf->color, &triangle_color));
	BC_TRY(bc_submesh_builder_append(builder, BC_POSITION_INDICES, 3, &indices));
	BC_TRY(bc_submesh_builder_append(builder, BC_COLOR_INDICES, 3, &colors));
	for (int k = 0; k < 3; k++) {
		double index = amf->values[V1 + k];
		if (!(index >= 0 && index < (double)amf->vertex_colors.count))
			return bc_import_fail_invalid(
				amf->import, "vertex index %.15g is out of range: the mesh has %zu",
				index, amf->vertex_colors.count);
		indices[k] = (uint32_t)index;
		uint32_t vertex_color = ((uint32_t *)amf->vertex_colors.data)[indices[k]];
		colors[k] = triangle_color != BC_NONE ? triangle_color
			    : vertex_color != BC_NONE ? vertex_color
						      : get_last_volume(amf)->color_index;
	}
	return 0;
}

static void end_color(struct amf *amf, enum tag owner)
{
	const double *rgb = amf->values + RED;
	uint32_t color = isnan(rgb[0] + rgb[1] + rgb[2])
				 ? 0
				 : bc_pack_color((float)rgb[0], (float)rgb[1], (float)rgb[2], 1);
	if (owner == OBJECT)
		get_resource(amf, amf->current)->object_color = color;
	else if (owner == MATERIAL)
		get_resource(amf, amf->current)->material_color = color;
	else if (owner == VOLUME)
		get_last_volume(amf)->color = color;
	else
		amf->color = color;
}

/* Rotates about X, then Y, then Z. PrusaSlicer adds scaling, and writes radians instead of degrees.
 */
static void end_instance(struct amf *amf)
{
	struct bc_matrix matrix = BC_IDENTITY;
	for (int k = 0; k < 3; k++)
		matrix.m[k][k] = amf->values[SCALE + k] * amf->values[MIRROR + k];
	for (int axis = 0; axis < 3; axis++) {
		double angle = amf->values[ROTATION + axis] * (amf->in_radians ? 1 : M_PI / 180);
		struct bc_uv_transform planar =
			bc_uv_transform_compose((double[]){ 1, 1 }, -angle, (double[]){ 0, 0 });
		struct bc_matrix rotation = BC_IDENTITY;
		for (int i = 0; i < 4; i++)
			rotation.m[(axis + 1 + i / 2) % 3][(axis + 1 + i % 2) % 3] =
				planar.m[i / 2][i % 2];
		matrix = bc_matrix_multiply(&rotation, &matrix);
	}
	for (int k = 0; k < 3; k++)
		matrix.m[k][3] = amf->values[TRANSLATION + k];
	((struct instance *)amf->instances.data)[amf->instances.count - 1].matrix = matrix;
}

static int parse_value(struct amf *amf, enum tag tag, const char *text)
{
	const char *end = bc_parse_number(text, &amf->values[tag]);
	if (end && !*end && isfinite(amf->values[tag]))
		return 0;
	amf->values[tag] = NAN;
	bool may_be_formula = tag >= RED && tag < TRANSLATION;
	return may_be_formula ? 0
			      : bc_import_fail_invalid(amf->import,
						       "<%s> holds \"%s\", which is not a number",
						       tag_names[tag], text);
}

static int on_end(void *context, int depth, const char *text)
{
	struct amf *amf = context;
	enum tag tag = amf->open_tags[depth], parent = amf->open_tags[BC_MAX(depth - 1, 0)];
	if (tag == COLOR)
		end_color(amf, parent);
	else if (tag == INSTANCE)
		end_instance(amf);
	else if (tag == METADATA && parent == VOLUME && amf->is_volume_type)
		get_last_volume(amf)->is_unprinted = strcmp(text, "ModelPart");
	return tag >= X          ? parse_value(amf, tag, text)
	       : tag == VERTEX   ? end_vertex(amf)
	       : tag == TRIANGLE ? end_triangle(amf)
				 : 0;
}

static void resolve_volume_colors(const struct amf *amf)
{
	for (size_t i = 0; i < amf->volumes.count; i++) {
		const struct volume *volume = (struct volume *)amf->volumes.data + i;
		const struct resource *object = get_resource(amf, volume->object);
		const uint32_t choices[] = { volume->color, object->object_color,
					     get_resource(amf, volume->material)->material_color,
					     BC_DEFAULT_COLOR };
		const uint32_t *choice = choices;
		while (!*choice)
			choice++;
		((uint32_t *)object->builder.submesh->streams[BC_COLORS]
			 .data)[volume->color_index] = *choice;
	}
}

static int instantiate_object(struct resource *object, const struct bc_matrix *matrix)
{
	object->is_instantiated = true;
	return bc_submesh_builder_get_count(&object->builder, BC_POSITION_INDICES)
		       ? bc_submesh_builder_add_instance(&object->builder, matrix)
		       : 0;
}

static int instantiate_constellation(struct amf *amf, const struct resource *parent,
				     const struct bc_matrix *parent_matrix, int depth)
{
	if (depth == MAX_NESTING_DEPTH)
		return bc_import_fail_limit(
			amf->import,
			"constellations form a cycle, or are nested past the limit of %d levels",
			MAX_NESTING_DEPTH);
	for (size_t i = parent->first; i < parent->first + parent->count; i++) {
		const struct instance *instance = (struct instance *)amf->instances.data + i;
		struct resource *resource = get_resource(amf, instance->resource);
		struct bc_matrix matrix = bc_matrix_multiply(parent_matrix, &instance->matrix);
		BC_TRY(check_count(amf, amf->visit_count++));
		if (!resource->builder.submesh && resource->count == 0)
			return bc_import_fail_invalid(
				amf->import, "there is no object \"%.60s\"",
				bc_name_table_get(&amf->ids, instance->resource));
		BC_TRY(resource->builder.submesh
			       ? instantiate_object(resource, &matrix)
			       : instantiate_constellation(amf, resource, &matrix, depth + 1));
	}
	return 0;
}

static int instantiate_all(struct amf *amf)
{
	for (uint32_t i = 0; i < amf->resources.count; i++) {
		struct resource *resource = get_resource(amf, i);
		if (resource->builder.submesh || !resource->is_referenced)
			BC_TRY(instantiate_constellation(amf, resource, &BC_IDENTITY, 0));
		if (resource->builder.submesh && !resource->is_referenced)
			BC_TRY(instantiate_object(resource, nullptr));
	}
	for (uint32_t i = 0; i < amf->resources.count; i++)
		if (get_resource(amf, i)->builder.submesh && !get_resource(amf, i)->is_instantiated)
			return bc_import_fail_invalid(amf->import, "constellations form a cycle");
	return 0;
}

/* Sets *entry to the document's ZIP entry, or to BC_NONE if the file is not zipped. */
static int find_document(struct amf *amf, uint32_t *entry)
{
	char signature[2];
	*entry = BC_NONE;
	BC_TRY(bc_file_read(&amf->import->file, 0, signature, sizeof signature,
			    amf->import->error));
	if (memcmp(signature, "PK", sizeof signature))
		return 0;
	BC_TRY(bc_zip_open(&amf->zip));
	for (*entry = 0; *entry < amf->zip.entries.count; ++*entry)
		if (strcmp(bc_path_get_extension(bc_name_table_get(&amf->zip.names, *entry)),
			   "amf") == 0)
			return 0;
	return bc_import_fail_invalid(amf->import,
				      "not a model but a ZIP archive without an AMF in it");
}

static int read_amf(struct amf *amf)
{
	static const struct bc_xml_handler handler = { on_begin, on_end, .needs_text = true };
	uint32_t entry;
	BC_TRY(find_document(amf, &entry));
	BC_TRY(bc_xml_parse(&amf->zip, entry, &handler, amf));
	resolve_volume_colors(amf);
	return instantiate_all(amf);
}

int bc_read_amf(struct bc_import *import)
{
	struct amf amf = { .import = import, .zip.import = import };
	import->mesh.z_up = true;
	int err = read_amf(&amf);
	bc_zip_close(&amf.zip);
	bc_name_table_finish(&amf.ids);
	bc_array_finish(&amf.resources);
	bc_array_finish(&amf.instances);
	bc_array_finish(&amf.volumes);
	bc_array_finish(&amf.vertex_colors);
	return err;
}
#endif
