/* Creating a pose, and changing it through clips and the caller's calls. */
#include "animation/pose.h"

#include "animation/sampler.h"
#include "base/common.h"
#include "base/message.h"
#include "math/fixed.h"

#include <string.h>

#define DEGREES_PER_RADIAN 246083499208

static void *reserve_array(char *block, uint64_t *size, uint64_t count, size_t element_size)
{
	void *array = block ? block + *size : nullptr;
	*size += BC_DIVIDE_UP(count * element_size, 16) * 16;
	return array;
}

/* Points the pose's arrays into block, or with nullptr only measures it. Returns its size. */
static uint64_t assign_arrays(struct bc_pose *pose, char *block)
{
	const struct bc_model *model = pose->model;
	const struct bc_rig *rig = &model->rig;
	uint64_t size = 0;
	reserve_array(block, &size, 1, sizeof *pose);
#define RESERVE(array, count) ((array) = reserve_array(block, &size, count, sizeof *(array)))
	RESERVE(pose->values, rig->value_count);
	RESERVE(pose->nodes, rig->node_count);
	RESERVE(pose->materials, model->material_count);
	RESERVE(pose->drawables, model->drawable_count);
	RESERVE(pose->lights, model->light_count);
	RESERVE(pose->deformations, rig->joint_count ? rig->binding_count : 0);
	RESERVE(pose->morph_weights, rig->target_count);
	RESERVE(pose->joint_matrices, rig->joint_count);
	RESERVE(pose->joint_transforms, rig->joint_count);
	RESERVE(pose->dynamic_vertices.vertices, rig->dynamic_vertex_count);
	RESERVE(pose->dynamic_vertices.normals, rig->dynamic_vertex_count);
#undef RESERVE
	return size;
}

int bc_pose_create(const struct bc_model *model, struct bc_pose **pose, struct bc_error *error)
{
	if (!pose)
		return bc_fail(error, -EINVAL, "pose is NULL");
	*pose = nullptr;
	if (!model)
		return bc_fail(error, -EINVAL, "model is NULL");
	uint64_t size = assign_arrays(&(struct bc_pose){ .model = model }, nullptr);
	*pose = size == (size_t)size ? bc_block_allocate(1, (size_t)size) : nullptr;
	if (!*pose)
		return bc_fail_memory(error);
	(*pose)->model = model;
	assign_arrays(*pose, (char *)*pose);
	bc_pose_reset(*pose);
	return 0;
}

void bc_pose_destroy(struct bc_pose *pose)
{
	bc_block_free(pose);
}

void bc_pose_reset(struct bc_pose *pose)
{
	const struct bc_model *model = pose->model;
	const struct bc_rig *rig = &model->rig;
	for (uint32_t i = 0; i < rig->value_count; i++)
		pose->values[i] = rig->default_values[i];
	for (uint32_t i = 0; i < rig->node_count; i++)
		pose->nodes[i] =
			(struct bc_node_state){ .local = model->nodes[rig->nodes[i].node].transform,
						.tint = BC_WHITE };
	for (uint32_t i = 0; i < model->material_count; i++)
		pose->materials[i] = model->materials[i];
	for (uint32_t i = 0; i < model->light_count; i++)
		pose->lights[i] = model->lights[i];
	for (uint32_t i = 0; i < model->drawable_count; i++) {
		pose->drawables[i] = model->drawables[i];
		pose->drawables[i].materials =
			pose->materials + model->drawables[i].geometry->first_material;
	}
	pose->needs_update = true;
}

static void set_factor(struct bc_material *material, const struct bc_animation_channel *channel,
		       const bc_fixed *values)
{
	bc_fixed thickness = material->thickness, distance = material->attenuation_distance;
	memcpy((char *)material + channel->property, values,
	       channel->component_count * sizeof *values);
	if (channel->property == offsetof(struct bc_material, thickness))
		thickness = bc_product(values[0], material->thickness_scale);
	if (channel->property == offsetof(struct bc_material, attenuation_distance))
		distance = bc_product(values[0], material->distance_scale);
	material->thickness = thickness;
	material->attenuation_distance = distance;
	bc_material_update_basic(material);
}

/* Scales, rotates and then offsets, as KHR_texture_transform defines it. */
static void set_texture_transform(struct bc_texture_slot *slot, const bc_fixed *values)
{
	const bc_fixed *scale = values + BC_VALUE_UV_SCALE, *offset = values + BC_VALUE_UV_OFFSET;
	bc_fixed sine, cosine;
	bc_sine_cosine(bc_product(values[BC_VALUE_UV_ROTATION], DEGREES_PER_RADIAN), &sine,
		       &cosine);
	const bc_fixed transform[2][3] = {
		{ bc_product(cosine, scale[0]), bc_product(sine, scale[1]), offset[0] },
		{ bc_product(-sine, scale[0]), bc_product(cosine, scale[1]), offset[1] },
	};
	memcpy(slot->transform, transform, sizeof transform);
}

static void apply_channel(struct bc_pose *pose, const struct bc_animation_channel *channel,
			  int64_t time_ns)
{
	static const uint8_t value_offsets[] = {
		[BC_PATH_TRANSLATION] = BC_VALUE_TRANSLATION,
		[BC_PATH_ROTATION] = BC_VALUE_ROTATION,
		[BC_PATH_SCALE] = BC_VALUE_SCALE,
		[BC_PATH_WEIGHTS] = BC_VALUE_WEIGHTS,
		[BC_PATH_VISIBILITY] = BC_VALUE_VISIBILITY,
		[BC_PATH_TEXTURE_OFFSET] = BC_VALUE_UV_OFFSET,
		[BC_PATH_TEXTURE_ROTATION] = BC_VALUE_UV_ROTATION,
		[BC_PATH_TEXTURE_SCALE] = BC_VALUE_UV_SCALE,
	};
	const bool is_factor = channel->path == BC_PATH_MATERIAL_FACTOR;
	bc_fixed factors[4], *values = is_factor ? factors : pose->values + channel->first_value;
	uint32_t offset = value_offsets[channel->path] +
			  (channel->path == BC_PATH_WEIGHTS ? channel->property : 0);
	bc_channel_sample(&pose->model->rig, channel, time_ns, values + offset);
	if (channel->path <= BC_PATH_VISIBILITY) {
		pose->nodes[channel->target].needs_composing |= channel->path <= BC_PATH_SCALE;
		return;
	}
	for (uint32_t i = pose->model->source_materials[channel->target].first_copy; i != BC_NONE;
	     i = pose->materials[i].next_copy)
		if (is_factor)
			set_factor(&pose->materials[i], channel, values);
		else
			set_texture_transform(&pose->materials[i].maps[channel->property], values);
}

void bc_pose_sample_clip(struct bc_pose *pose, const struct bc_clip *clip, int64_t time_ns)
{
	for (uint32_t i = 0; i < clip->channel_count; i++)
		apply_channel(pose, &pose->model->rig.channels[clip->first_channel + i], time_ns);
	pose->needs_update = true;
}

static void loop_clip(struct bc_pose *pose, const struct bc_clip *clip, int64_t time_ns)
{
	int64_t remainder = clip->duration_ns ? time_ns % clip->duration_ns : 0;
	bc_pose_sample_clip(pose, clip, remainder < 0 ? remainder + clip->duration_ns : remainder);
}

void bc_pose_play(struct bc_pose *pose, int64_t time_ns)
{
	const struct bc_model *model = pose->model;
	for (size_t i = 0; i < model->info.clip_count; i++)
		if (model->rig.clips[i].selected)
			loop_clip(pose, &model->rig.clips[i], time_ns);
}

static int check_index(struct bc_error *error, const char *name, int index, size_t count)
{
	if (index >= 0 && (size_t)index < count)
		return 0;
	return bc_fail(error, -EINVAL, "%s: %d is out of range; the model has %zu", name, index,
		       count);
}

int bc_pose_apply_clip(struct bc_pose *pose, int clip, int64_t time_ns, struct bc_error *error)
{
	if (check_index(error, "clip", clip, pose->model->info.clip_count))
		return -EINVAL;
	loop_clip(pose, &pose->model->rig.clips[clip], time_ns);
	return 0;
}

/* Returns nullptr, with a message, if node is out of range or not dynamic. */
static struct bc_node_state *get_node_state(struct bc_pose *pose, int node, struct bc_error *error)
{
	if (check_index(error, "node", node, pose->model->info.node_count))
		return nullptr;
	uint32_t index = pose->model->nodes[node].dynamic_node;
	if (index != BC_NONE)
		return &pose->nodes[index];
	bc_error_format(error, "node: %d was merged; load the model with keep_nodes", node);
	return nullptr;
}

int bc_pose_set_node_transform(struct bc_pose *pose, int node, struct bc_transform transform,
			       struct bc_error *error)
{
	struct bc_node_state *state = get_node_state(pose, node, error);
	if (!state)
		return -EINVAL;
	for (int i = 0; i < 12; i++)
		if (bc_magnitude(transform.m[i / 4][i % 4]) > BC_MAX_COORDINATE)
			return bc_fail(error, -EINVAL,
				       "transform: element %lld exceeds the limit of 1000000",
				       (long long)(transform.m[i / 4][i % 4] / BC_ONE));
	state->local = transform;
	state->needs_composing = false;
	pose->needs_update = true;
	return 0;
}

int bc_pose_set_node_visible(struct bc_pose *pose, int node, bool visible, struct bc_error *error)
{
	const struct bc_node_state *state = get_node_state(pose, node, error);
	if (!state)
		return -EINVAL;
	uint32_t first_value = pose->model->rig.nodes[state - pose->nodes].first_value;
	pose->values[first_value + BC_VALUE_VISIBILITY] = visible ? BC_ONE : 0;
	pose->needs_update = true;
	return 0;
}

static int set_tint_bits(struct bc_pose *pose, int node, uint32_t mask, uint32_t bits,
			 struct bc_error *error)
{
	struct bc_node_state *state = get_node_state(pose, node, error);
	if (!state)
		return -EINVAL;
	state->tint = (state->tint & ~mask) | (bits & mask);
	pose->needs_update = true;
	return 0;
}

int bc_pose_set_node_tint(struct bc_pose *pose, int node, uint32_t color, struct bc_error *error)
{
	return set_tint_bits(pose, node, 0x00ffffff, color, error);
}

int bc_pose_set_node_opacity(struct bc_pose *pose, int node, bc_fixed opacity,
			     struct bc_error *error)
{
	if (bc_check_range(error, "opacity", opacity, 0, BC_ONE))
		return -EINVAL;
	return set_tint_bits(pose, node, 0xff000000, (uint32_t)bc_product(opacity, 255) << 24,
			     error);
}

int bc_pose_get_node_to_model(struct bc_pose *pose, int node, struct bc_transform *transform,
			      struct bc_error *error)
{
	const struct bc_node_state *state = get_node_state(pose, node, error);
	if (!state)
		return -EINVAL;
	if (!transform)
		return bc_fail(error, -EINVAL, "transform is NULL");
	bc_pose_update(pose);
	*transform = state->to_model;
	return 0;
}

static void override_factors(struct bc_material *material,
			     const struct bc_material_override *override)
{
	bc_fixed alpha = material->base_color[3];
	bc_material_set_srgb_color(material, override->emission);
	memcpy(material->emissive, material->base_color, sizeof material->emissive);
	bc_material_set_srgb_color(material, override->color);
	material->base_color[3] = alpha;
	material->emissive_strength = BC_ONE;
	material->metallic = override->metallic;
	material->roughness =
		material->specular_glossiness ? BC_ONE - override->roughness : override->roughness;
	bc_material_update_basic(material);
}

int bc_pose_set_material(struct bc_pose *pose, int material,
			 const struct bc_material_override *override, struct bc_error *error)
{
	const struct bc_model *model = pose->model;
	if (check_index(error, "material", material, model->info.material_count))
		return -EINVAL;
	if (override &&
	    (BC_CHECK_RESERVED(error, "override", override) ||
	     bc_check_range(error, "override.metallic", override->metallic, 0, BC_ONE) ||
	     bc_check_range(error, "override.roughness", override->roughness, 0, BC_ONE)))
		return -EINVAL;
	for (uint32_t i = model->source_materials[material].first_copy; i != BC_NONE;
	     i = model->materials[i].next_copy) {
		pose->materials[i] = model->materials[i];
		if (override)
			override_factors(&pose->materials[i], override);
	}
	return 0;
}
