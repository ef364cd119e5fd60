/* 3MF resources: ids, and the colors, materials and textures that triangles reference. */
#ifdef BC_HAVE_3MF
#include "import/3mf/3mf.h"

#include "import/portable_math.h"
#include "import/text/scanner.h"

#include <string.h>

#define MAX_LAYERS 32

struct property {
	enum {
		MATERIAL,
		COLOR,
		UV
	} kind;
	uint32_t color;
	struct bc_3mf_texture_stack stack;
	float uv[2];
	/* Its material index, or its stream index in the object that used it last. */
	uint32_t index, object;
};

int bc_3mf_intern_resource(struct bc_3mf *file, uint32_t entry, enum bc_3mf_resource_kind kind,
			   uint32_t id, uint32_t *index)
{
	const uint32_t key[] = { entry, kind, id };
	int is_new = bc_name_table_intern(&file->ids,
					  (struct bc_string_view){ (const char *)key, sizeof key },
					  index, file->import->error);
	if (is_new <= 0)
		return is_new;
	if (*index >= BC_MAX_INSTANCES)
		return bc_import_fail_limit(file->import,
					    "the resource count exceeds the limit of %d",
					    BC_MAX_INSTANCES);
	if (!BC_ARRAY_PUSH(&file->resources, struct bc_3mf_resource,
			   { .kind = kind, .entry = entry, .id = id }))
		return bc_fail_memory(file->import->error);
	return 0;
}

int bc_3mf_define_resource(struct bc_3mf *file, const char **attributes,
			   enum bc_3mf_resource_kind kind)
{
	uint32_t id;
	BC_TRY(bc_3mf_parse_index(file, "id", bc_xml_get_attribute(attributes, "id"), &id));
	BC_TRY(bc_3mf_intern_resource(file, file->entry, kind, id, &file->current));
	struct bc_3mf_resource *resource = bc_3mf_get_resource(file, file->current);
	if (resource->is_defined)
		return bc_import_fail_invalid(file->import, "the id %u is used twice", id);
	resource->is_defined = true;
	return 0;
}

static int fail_attribute(struct bc_3mf *file, const char *name, const char *text)
{
	return text ? bc_import_fail_invalid(file->import, "%s=\"%.60s\" is not valid", name, text)
		    : bc_import_fail_invalid(file->import, "the attribute %s is missing", name);
}

static const char *skip_spaces(const char *text)
{
	while (text && *text == ' ')
		text++;
	return text;
}

/* Returns the end of the index and its trailing spaces, or nullptr. */
static const char *scan_index(const char *text, uint32_t *index)
{
	uint64_t value = 0;
	text = skip_spaces(text);
	if (!text || !bc_is_digit(*text))
		return nullptr;
	for (; bc_is_digit(*text) && value < BC_NONE; text++)
		value = value * 10 + (uint64_t)(*text - '0');
	*index = (uint32_t)value;
	return value < BC_NONE ? skip_spaces(text) : nullptr;
}

int bc_3mf_parse_index(struct bc_3mf *file, const char *name, const char *text, uint32_t *index)
{
	const char *end = scan_index(text, index);
	return end && !*end ? 0 : fail_attribute(file, name, text);
}

int bc_3mf_parse_numbers(struct bc_3mf *file, const char *name, const char *text, double *values,
			 size_t count)
{
	const char *cursor = skip_spaces(text);
	for (size_t i = 0; i < count; i++) {
		cursor = cursor ? skip_spaces(bc_parse_number(cursor, &values[i])) : nullptr;
		if (!cursor)
			return fail_attribute(file, name, text);
	}
	return cursor && !*cursor ? 0 : fail_attribute(file, name, text);
}

static int parse_group_inputs(struct bc_3mf *file, const char **attributes, const char *name)
{
	const char *text = bc_xml_get_attribute(attributes, name), *cursor = text;
	do {
		uint32_t index;
		cursor = scan_index(cursor, &index);
		if (!cursor)
			return fail_attribute(file, name, text);
		if (!BC_ARRAY_PUSH(&file->group_inputs, uint32_t, index))
			return bc_fail_memory(file->import->error);
	} while (*cursor);
	return 0;
}

static int find_source(struct bc_3mf *file, const char **attributes, const char *name,
		       enum bc_3mf_resource_kind kind)
{
	uint32_t id;
	BC_TRY(bc_3mf_parse_index(file, name, bc_xml_get_attribute(attributes, name), &id));
	return bc_3mf_intern_resource(file, file->entry, kind, id, &file->source);
}

static int begin_layers(struct bc_3mf *file, const char *methods)
{
	if (file->group_inputs.count > MAX_LAYERS)
		return bc_import_fail_limit(
			file->import, "more than the limit of %d layers of properties", MAX_LAYERS);
	file->multiply_mask = 0;
	for (int layer = 1; methods && layer < MAX_LAYERS; layer++) {
		methods = skip_spaces(methods);
		file->multiply_mask |= (uint32_t)bc_starts_with_ignore_case(
					       bc_make_string_view(methods), "multiply")
				       << layer;
		methods += strcspn(methods, " ");
	}
	return bc_3mf_intern_resource(file, file->entry, BC_3MF_GROUP,
				      *(uint32_t *)file->group_inputs.data, &file->source);
}

int bc_3mf_begin_group(struct bc_3mf *file, const char *name, const char **attributes)
{
	file->source = BC_NONE;
	file->group_inputs.count = 0;
	if (strcmp(name, "texture2d") == 0)
		return bc_3mf_begin_texture(file, attributes);
	if (strcmp(name, "texture2dgroup") == 0) {
		BC_TRY(find_source(file, attributes, "texid", BC_3MF_TEXTURE));
	} else if (strcmp(name, "compositematerials") == 0) {
		BC_TRY(find_source(file, attributes, "matid", BC_3MF_GROUP));
		BC_TRY(parse_group_inputs(file, attributes, "matindices"));
	} else if (strcmp(name, "multiproperties") == 0) {
		BC_TRY(parse_group_inputs(file, attributes, "pids"));
		BC_TRY(begin_layers(file, bc_xml_get_attribute(attributes, "blendmethods")));
	} else if (strcmp(name, "basematerials") && strcmp(name, "colorgroup")) {
		return 0;
	}
	BC_TRY(bc_3mf_define_resource(file, attributes, BC_3MF_GROUP));
	bc_3mf_get_resource(file, file->current)->first = file->properties.count;
	return 0;
}

static int find_property(struct bc_3mf *file, uint32_t group_index, uint32_t index,
			 struct property **property)
{
	const struct bc_3mf_resource *group = bc_3mf_get_resource(file, group_index);
	if (group->kind != BC_3MF_GROUP || index >= group->count)
		return bc_import_fail_invalid(file->import,
					      "property index %u is out of range for resource %u",
					      index, group->id);
	*property = (struct property *)file->properties.data + group->first + index;
	return 0;
}

/* #RRGGBB or #RRGGBBAA. */
static int parse_color(struct bc_3mf *file, const char **attributes, const char *name,
		       uint32_t *color)
{
	const char *text = bc_xml_get_attribute(attributes, name);
	uint32_t alpha;
	if (!text || *text != '#' || !bc_parse_hex(text + 1, 6, color))
		return fail_attribute(file, name, text);
	*color |= (bc_parse_hex(text + 7, 2, &alpha) ? alpha : 255) << 24;
	return 0;
}

static int parse_uv(struct bc_3mf *file, const char **attributes, struct property *property)
{
	double u, v;
	BC_TRY(bc_3mf_parse_numbers(file, "u", bc_xml_get_attribute(attributes, "u"), &u, 1));
	BC_TRY(bc_3mf_parse_numbers(file, "v", bc_xml_get_attribute(attributes, "v"), &v, 1));
	*property = (struct property){ .kind = UV,
				       .stack = { .texture = file->source, .factor = BC_WHITE },
				       .uv = { (float)u, (float)(1 - v) } };
	return 0;
}

static float get_channel(uint32_t color, int k)
{
	return (float)(color >> (16 - 8 * k) & 255) / 255;
}

static int parse_composite(struct bc_3mf *file, const char **attributes, uint32_t *color)
{
	const char *cursor = skip_spaces(bc_xml_get_attribute(attributes, "values"));
	float sums[3] = {}, total = 0;
	for (size_t i = 0; i < file->group_inputs.count && cursor; i++) {
		struct property *base;
		double weight = 0;
		cursor = skip_spaces(bc_parse_number(cursor, &weight));
		weight = BC_MAX(weight, 1e-9); /* so that all-zero weights are equal */
		BC_TRY(find_property(file, file->source, ((uint32_t *)file->group_inputs.data)[i],
				     &base));
		for (int k = 0; k < 3; k++)
			sums[k] += (float)weight * get_channel(base->color, k);
		total += (float)weight;
	}
	*color = total > 0 ? bc_pack_color(sums[0] / total, sums[1] / total, sums[2] / total, 1)
			   : BC_DEFAULT_COLOR;
	return 0;
}

static uint32_t blend_colors(uint32_t destination, uint32_t source, bool is_multiply)
{
	float alpha = (float)(source >> 24) / 255, rgb[3];
	for (int k = 0; k < 3; k++) {
		const float below = get_channel(destination, k), above = get_channel(source, k);
		rgb[k] = is_multiply ? below * above : below + (above - below) * alpha;
	}
	return bc_pack_color(rgb[0], rgb[1], rgb[2], 1);
}

/* A triangle has one set of texture coordinates, so a texture replaces a texture below it. */
static void blend_layer(struct property *result, const struct property *layer, bool is_multiply)
{
	if (layer->kind == UV) {
		const uint32_t color = result->kind == UV ? 0 : result->color | ~BC_RGB_MASK;
		*result = *layer;
		if (color)
			*(is_multiply ? &result->stack.factor : &result->stack.below) = color;
	} else if (layer->color >> 24 == 255 && !is_multiply) {
		*result = *layer;
	} else if (result->kind != UV) {
		*result =
			(struct property){ COLOR, .color = blend_colors(result->color, layer->color,
									is_multiply) };
	} else if (is_multiply) {
		result->stack.factor = blend_colors(result->stack.factor, layer->color, true);
	} else if (layer->color >> 24) {
		result->stack.above = layer->color;
	}
}

static int parse_layers(struct bc_3mf *file, const char **attributes, struct property *property)
{
	const char *cursor = bc_xml_get_attribute(attributes, "pindices");
	const uint32_t *ids = file->group_inputs.data;
	for (size_t i = 0; i < file->group_inputs.count; i++) {
		struct property *layer;
		uint32_t group, index = 0;
		cursor = scan_index(cursor, &index);
		BC_TRY(bc_3mf_intern_resource(file, file->entry, BC_3MF_GROUP, ids[i], &group));
		BC_TRY(find_property(file, group, index, &layer));
		if (i == 0)
			*property = *layer;
		else /* multiply does not apply to a base material */
			blend_layer(property, layer,
				    file->multiply_mask >> i & 1 && property->kind != MATERIAL);
	}
	return 0;
}

int bc_3mf_add_property(struct bc_3mf *file, const char *name, const char **attributes)
{
	struct property property = { .kind = strcmp(name, "base") ? COLOR : MATERIAL };
	bool has_source = file->source != BC_NONE;
	if (property.kind == MATERIAL || strcmp(name, "color") == 0)
		BC_TRY(parse_color(file, attributes,
				   property.kind == COLOR ? "color" : "displaycolor",
				   &property.color));
	else if (has_source && strcmp(name, "tex2coord") == 0)
		BC_TRY(parse_uv(file, attributes, &property));
	else if (has_source && strcmp(name, "composite") == 0)
		BC_TRY(parse_composite(file, attributes, &property.color));
	else if (has_source && strcmp(name, "multi") == 0)
		BC_TRY(parse_layers(file, attributes, &property));
	else
		return 0;
	if (file->properties.count == BC_MAX_ELEMENTS)
		return bc_import_fail_limit(file->import,
					    "the property count exceeds the limit of %d",
					    BC_MAX_ELEMENTS);
	property.index = property.object = BC_NONE;
	bc_3mf_get_resource(file, file->current)->count++;
	return BC_ARRAY_PUSH(&file->properties, struct property, property)
		       ? 0
		       : bc_fail_memory(file->import->error);
}

static int set_vertex_property(struct bc_3mf *file, struct bc_submesh_builder *builder,
			       size_t face_vertex, struct property *property)
{
	bool is_uv = property->kind == UV;
	enum bc_stream values = is_uv ? BC_UVS : BC_COLORS,
		       indices = is_uv ? BC_UV_INDICES : BC_COLOR_INDICES;
	if (property->object != file->current) {
		void *output;
		uint32_t opaque = property->color | ~BC_RGB_MASK;
		property->object = file->current;
		property->index = (uint32_t)bc_submesh_builder_get_count(builder, values);
		BC_TRY(bc_submesh_builder_append(builder, values, 1, &output));
		memcpy(output, is_uv ? (void *)property->uv : &opaque,
		       is_uv ? sizeof property->uv : sizeof opaque);
	}
	BC_TRY(bc_submesh_builder_pad(builder, indices, face_vertex, BC_NONE));
	return bc_submesh_builder_pad(builder, indices, face_vertex + 1, property->index);
}

static int get_material(struct bc_3mf *file, struct property *property, uint32_t *index)
{
	if (property->kind == UV)
		return bc_3mf_get_texture_material(file, &property->stack, index);
	if (property->kind == MATERIAL && property->index == BC_NONE) {
		/* OpenSCAD writes an alpha of 0 for an opaque color. */
		struct bc_material material = bc_material_make(
			property->color >> 24 ? property->color : property->color | ~BC_RGB_MASK,
			BC_NONE);
		material.alpha_mode =
			material.base_color[3] < BC_ONE ? BC_ALPHA_BLEND : BC_ALPHA_OPAQUE;
		BC_TRY(bc_mesh_add_material(&file->import->mesh, &material, &property->index,
					    file->import->error));
	}
	*index = property->kind == MATERIAL ? property->index : BC_NONE;
	return 0;
}

int bc_3mf_apply_properties(struct bc_3mf *file, uint32_t group_id,
			    const uint32_t property_indices[3])
{
	if (group_id != file->cached_group_id)
		BC_TRY(bc_3mf_intern_resource(file, file->entry, BC_3MF_GROUP, group_id,
					      &file->cached_group));
	file->cached_group_id = group_id;
	/* The group may belong to an extension that the file does not require. */
	if (!bc_3mf_get_resource(file, file->cached_group)->is_defined)
		return 0;
	struct bc_submesh_builder *builder = &bc_3mf_get_resource(file, file->current)->builder;
	size_t face = bc_submesh_builder_get_count(builder, BC_POSITION_INDICES) / 3 - 1;
	uint32_t material = BC_NONE;
	for (size_t k = 0; k < 3; k++) {
		struct property *property;
		BC_TRY(find_property(file, file->cached_group, property_indices[k], &property));
		if (k == 0)
			BC_TRY(get_material(file, property, &material));
		if (property->kind != MATERIAL)
			BC_TRY(set_vertex_property(file, builder, 3 * face + k, property));
	}
	if (material == BC_NONE)
		return 0;
	BC_TRY(bc_submesh_builder_pad(builder, BC_FACE_MATERIALS, face, BC_NONE));
	return bc_submesh_builder_pad(builder, BC_FACE_MATERIALS, face + 1, material);
}
#endif
