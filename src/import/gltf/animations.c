/* Animations, including the targets of KHR_animation_pointer. */
#include "import/gltf/material_schema.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

/* What a channel animates. */
struct target {
	struct bc_gltf_object *object; /* a node or a material; nullptr if it is not drawn */
	enum bc_channel_path path;
	uint32_t property;        /* as in struct bc_mesh_channel, except for a texture transform */
	uint32_t component_count; /* 0 for all of a node's morph weights */
	uint32_t map_mask;        /* the slots of a texture transform, a bit for each enum bc_map */
	const json_t *texture_info;
};

struct property {
	const char *path[4];
	enum bc_channel_path channel_path;
	uint32_t component_count;
};

static const struct property node_properties[] = {
	{ { "translation" }, BC_PATH_TRANSLATION, 3 },
	{ { "rotation" }, BC_PATH_ROTATION, 4 },
	{ { "scale" }, BC_PATH_SCALE, 3 },
	{ { "weights" }, BC_PATH_WEIGHTS, 0 },
	{ { "extensions", "KHR_node_visibility", "visible" }, BC_PATH_VISIBILITY, 1 },
};

static const struct property transform_properties[] = {
	{ { "extensions", "KHR_texture_transform", "offset" }, BC_PATH_TEXTURE_OFFSET, 2 },
	{ { "extensions", "KHR_texture_transform", "rotation" }, BC_PATH_TEXTURE_ROTATION, 1 },
	{ { "extensions", "KHR_texture_transform", "scale" }, BC_PATH_TEXTURE_SCALE, 2 },
};

/* If a JSON pointer starts with the keys of path, returns the rest of it, and else nullptr. */
static const char *skip_path(const char *pointer, const char *const *path)
{
	for (; pointer && *path; path++) {
		size_t length = strlen(*path);
		bool matches = pointer[0] == '/' && strncmp(pointer + 1, *path, length) == 0 &&
			       (pointer[1 + length] == '/' || !pointer[1 + length]);
		pointer = matches ? pointer + 1 + length : nullptr;
	}
	return pointer;
}

static bool is_path(const char *pointer, const char *const *path)
{
	const char *rest = skip_path(pointer, path);
	return rest && !*rest;
}

/* Likewise for a key and the array index that follows it. */
static const char *skip_indexed_key(const char *pointer, const char *key, uint64_t *index)
{
	const char *rest = skip_path(pointer, (const char *const[]){ key, nullptr });
	char *end;
	if (!rest || rest[0] != '/' || !isdigit((unsigned char)rest[1]))
		return nullptr;
	*index = strtoull(rest + 1, &end, 10);
	return end;
}

static bool match_node_pointer(const char *pointer, struct target *target)
{
	uint64_t weight;
	const char *rest = skip_indexed_key(pointer, "weights", &weight);
	if (rest && !*rest) {
		*target = (struct target){ target->object, BC_PATH_WEIGHTS,
					   (uint32_t)BC_MIN(weight, BC_MAX_MORPH_TARGETS),
					   .component_count = 1 };
		return true;
	}
	for (size_t i = 0; i < BC_COUNT(node_properties); i++) {
		target->path = node_properties[i].channel_path;
		target->component_count = node_properties[i].component_count;
		if (is_path(pointer, node_properties[i].path))
			return true;
	}
	return false;
}

static bool match_material_pointer(struct bc_gltf *gltf, const char *pointer, struct target *target)
{
	for (const struct bc_gltf_factor_schema *schema = bc_gltf_factor_schemas; schema->path[0];
	     schema++) {
		if (!is_path(pointer, schema->path))
			continue;
		target->path = BC_PATH_MATERIAL_FACTOR;
		target->property = (uint32_t)schema->offset;
		target->component_count = (uint32_t)schema->count;
		return true;
	}
	for (const struct bc_gltf_map_schema *schema = bc_gltf_map_schemas; schema->path[0];
	     schema++) {
		for (size_t i = 0; i < BC_COUNT(transform_properties); i++) {
			if (!is_path(skip_path(pointer, schema->path),
				     transform_properties[i].path))
				continue;
			const char *key;
			const json_t *parent = bc_gltf_find_material_parent(
				gltf, target->object->json, schema->path, &key);
			target->path = transform_properties[i].channel_path;
			target->component_count = transform_properties[i].component_count;
			target->map_mask |= 1u << schema->map;
			target->texture_info = bc_gltf_get_object(gltf, parent, key);
		}
	}
	return target->map_mask;
}

/* Returns 1 for a property that cannot be animated. */
static int resolve_pointer(struct bc_gltf *gltf, const char *pointer, struct target *target)
{
	uint64_t index;
	if (skip_indexed_key(pointer, "cameras", &index))
		return 0;
	const char *rest = skip_indexed_key(pointer, "nodes", &index);
	enum bc_gltf_type type = rest ? BC_GLTF_NODE : BC_GLTF_MATERIAL;
	if (!rest)
		rest = skip_indexed_key(pointer, "materials", &index);
	if (!rest)
		return 1;
	if (index >= gltf->counts[type])
		return bc_import_fail_invalid(
			gltf->import, "the index in the pointer %.200s is out of range", pointer);
	target->object = &gltf->objects[type][index];
	if (type == BC_GLTF_NODE ? match_node_pointer(rest, target)
				 : match_material_pointer(gltf, rest, target))
		return 0;
	target->object = nullptr;
	return 1;
}

static int resolve_target(struct bc_gltf *gltf, const json_t *channel, bool warns,
			  struct target *target)
{
	const json_t *json = bc_gltf_get_object(gltf, channel, "target");
	const json_t *node_index = bc_gltf_get_member(json, "node");
	const char *path = bc_gltf_get_string(gltf, json, "path");
	*target = (struct target){};
	if (strcmp(path, "pointer") == 0) {
		path = bc_gltf_get_string(
			gltf, bc_gltf_get_extension(gltf, json, "KHR_animation_pointer"),
			"pointer");
		int result = resolve_pointer(gltf, path, target);
		if (result <= 0)
			return result;
	}
	for (size_t i = 0; i < BC_COUNT(node_properties); i++) {
		if (node_properties[i].path[1] || strcmp(path, node_properties[i].path[0]))
			continue;
		target->path = node_properties[i].channel_path;
		target->component_count = node_properties[i].component_count;
		/* The specification has a channel without a node ignored. */
		return node_index ? bc_gltf_find_object(gltf, BC_GLTF_NODE, node_index,
							&target->object)
				  : 0;
	}
	if (warns)
		bc_import_warn(gltf->import, "animating %.200s is not supported", path);
	return 0;
}

static int mark_channel_target(struct bc_gltf *gltf, const json_t *, const json_t *channel)
{
	struct target target;
	BC_TRY(resolve_target(gltf, channel, false, &target));
	if (target.object && target.path == BC_PATH_WEIGHTS)
		gltf->nodes[target.object->index].has_animated_weights = true;
	if (target.object && target.map_mask)
		gltf->bindings[target.object->index].has_animated_uvs = true;
	return 0;
}

static int read_interpolation(struct bc_gltf *gltf, const json_t *sampler,
			      enum bc_interpolation *interpolation)
{
	const char *name = bc_gltf_get_string(gltf, sampler, "interpolation");
	*interpolation = strcmp(name, "STEP") == 0          ? BC_INTERPOLATION_STEP
			 : strcmp(name, "CUBICSPLINE") == 0 ? BC_INTERPOLATION_CUBIC_SPLINE
							    : BC_INTERPOLATION_LINEAR;
	if (*interpolation != BC_INTERPOLATION_LINEAR || !*name || strcmp(name, "LINEAR") == 0)
		return 0;
	return bc_import_fail_invalid(gltf->import, "the interpolation \"%.40s\" is unknown", name);
}

/* Fills in the keyframes of a channel whose component_count is set. */
static int read_keyframes(struct bc_gltf *gltf, const json_t *sampler,
			  struct bc_mesh_channel *channel)
{
	struct bc_gltf_accessor input, output;
	size_t element_size = channel->path == BC_PATH_WEIGHTS ? 1 : channel->component_count;
	BC_TRY(read_interpolation(gltf, sampler, &channel->interpolation));
	BC_TRY(bc_gltf_get_accessor(gltf, json_object_get(sampler, "input"), 1, 1, &input));
	BC_TRY(bc_gltf_get_accessor(gltf, json_object_get(sampler, "output"), element_size,
				    element_size, &output));
	uint64_t expected_count = (uint64_t)input.count *
				  (channel->component_count / element_size) *
				  (channel->interpolation == BC_INTERPOLATION_CUBIC_SPLINE ? 3 : 1);
	if (output.count != expected_count)
		return bc_gltf_fail_invalid(
			gltf, output.object, "it has %zu elements, but %zu keyframes need %llu",
			output.count, input.count, (unsigned long long)expected_count);
	channel->key_count = input.count;
	BC_TRY(bc_gltf_get_cached_floats(gltf, &input, &channel->times));
	return bc_gltf_get_cached_floats(gltf, &output, &channel->values);
}

static int add_texture_channels(struct bc_gltf *gltf, const struct target *target,
				struct bc_mesh_channel *channel)
{
	struct bc_mesh *mesh = &gltf->import->mesh;
	const struct bc_material *material = bc_mesh_get_material(mesh, channel->target);
	bc_gltf_get_texture_transform(gltf, target->texture_info, channel->texture_transform);
	for (enum bc_map map = 0; map < BC_MAP_COUNT; map++) {
		channel->property = map;
		if (target->map_mask >> map & 1 && material->maps[map].image != BC_NONE)
			BC_TRY(bc_mesh_add_channel(mesh, channel, gltf->import->error));
	}
	return 0;
}

static int add_channel(struct bc_gltf *gltf, const json_t *animation, const json_t *json)
{
	struct target target;
	BC_TRY(resolve_target(gltf, json, true, &target));
	if (!target.object)
		return 0;
	size_t index = target.object->index;
	struct bc_mesh_channel channel = { .path = target.path,
					   .target = (uint32_t)index,
					   .property = target.property,
					   .component_count = target.component_count };
	if (target.object->type == BC_GLTF_MATERIAL) {
		if (!target.object->is_loaded)
			return 0;
		channel.target = gltf->bindings[index].material;
	} else if (target.path == BC_PATH_WEIGHTS) {
		if (gltf->nodes[index].weight_count == 0)
			return 0;
		if (channel.component_count == 0)
			channel.component_count = gltf->nodes[index].weight_count;
	}
	const json_t *samplers = bc_gltf_get_array(gltf, animation, "samplers");
	uint64_t sampler = bc_gltf_get_size(gltf, json, "sampler", UINT64_MAX);
	if (sampler >= json_array_size(samplers))
		return bc_import_fail_invalid(
			gltf->import, "its sampler index is out of range: the animation has %zu",
			json_array_size(samplers));
	BC_TRY(read_keyframes(gltf, json_array_get(samplers, (size_t)sampler), &channel));
	return target.map_mask
		       ? add_texture_channels(gltf, &target, &channel)
		       : bc_mesh_add_channel(&gltf->import->mesh, &channel, gltf->import->error);
}

static int visit_channels(struct bc_gltf *gltf, const struct bc_gltf_object *animation,
			  int (*visit)(struct bc_gltf *gltf, const json_t *animation,
				       const json_t *channel))
{
	const json_t *channels = bc_gltf_get_objects(gltf, animation->json, "channels"), *channel;
	struct bc_error *error = gltf->import->error;
	size_t i;
	json_array_foreach (channels, i, channel) {
		int err = visit(gltf, animation->json, channel);
		if (err)
			return bc_gltf_add_context(
				gltf, animation,
				bc_fail(error, err, "channel %zu: %s", i, error->message));
	}
	return 0;
}

static size_t count_animations(const struct bc_gltf *gltf)
{
	return bc_mesh_needs_clips(&gltf->import->mesh) ? gltf->counts[BC_GLTF_ANIMATION] : 0;
}

int bc_gltf_mark_animation_targets(struct bc_gltf *gltf)
{
	for (size_t i = 0; i < count_animations(gltf); i++)
		BC_TRY(visit_channels(gltf, &gltf->objects[BC_GLTF_ANIMATION][i],
				      mark_channel_target));
	return 0;
}

int bc_gltf_read_animations(struct bc_gltf *gltf)
{
	for (size_t i = 0; i < count_animations(gltf); i++) {
		const struct bc_gltf_object *animation = &gltf->objects[BC_GLTF_ANIMATION][i];
		const char *name = json_string_value(json_object_get(animation->json, "name"));
		BC_TRY(bc_mesh_add_clip(&gltf->import->mesh, name, gltf->import->error));
		BC_TRY(visit_channels(gltf, animation, add_channel));
	}
	return 0;
}
