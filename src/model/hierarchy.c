#include "model/hierarchy.h"

#include "base/common.h"
#include "base/message.h"
#include "math/fixed.h"

#include <math.h>
#include <string.h>

static int append_element(struct bc_array *array, const void *element, size_t size, uint32_t *index,
			  struct bc_error *error)
{
	void *slot = bc_array_append(array, 1, size);
	if (!slot)
		return bc_fail_memory(error);
	memcpy(slot, element, size);
	if (index)
		*index = (uint32_t)array->count - 1;
	return 0;
}

int bc_mesh_add_node(struct bc_mesh *mesh, const struct bc_mesh_node *node, uint32_t *index,
		     struct bc_error *error)
{
	if (mesh->nodes.count == BC_MAX_NODES)
		return bc_mesh_fail_limit(error, BC_MAX_NODES, "nodes");
	if (node->weight_count > BC_MAX_MORPH_TARGETS)
		return bc_mesh_fail_limit(error, BC_MAX_MORPH_TARGETS, "morph targets in one mesh");
	if (node->weight_count > BC_MAX_KEYFRAME_VALUES - mesh->weights.count)
		return bc_mesh_fail_limit(error, BC_MAX_KEYFRAME_VALUES, "morph weights");
	float *weights = bc_array_append(&mesh->weights, node->weight_count, sizeof *weights);
	struct bc_mesh_node copy = *node;
	if (!weights || bc_mesh_copy_string(mesh, &copy.name, error))
		return bc_fail_memory(error);
	for (uint32_t i = 0; node->weights && i < node->weight_count; i++)
		weights[i] = isfinite(node->weights[i]) ? node->weights[i] : 0;
	copy.weights = nullptr;
	return append_element(&mesh->nodes, &copy, sizeof copy, index, error);
}

int bc_mesh_add_skin(struct bc_mesh *mesh, const uint32_t *joints,
		     const struct bc_matrix *inverse_binds, size_t joint_count, uint32_t *index,
		     struct bc_error *error)
{
	if (joint_count >= BC_MAX_SKIN_JOINTS)
		return bc_mesh_fail_limit(error, BC_MAX_SKIN_JOINTS - 1, "joints in one skin");
	if (joint_count > BC_MAX_JOINTS - mesh->joints.count || mesh->skins.count == BC_MAX_JOINTS)
		return bc_mesh_fail_limit(error, BC_MAX_JOINTS, "joints");
	struct bc_mesh_skin skin = { (uint32_t)mesh->joints.count, (uint32_t)joint_count };
	struct bc_mesh_joint *added = bc_array_append(&mesh->joints, joint_count, sizeof *added);
	if (!added)
		return bc_fail_memory(error);
	for (size_t i = 0; i < joint_count; i++)
		added[i] = (struct bc_mesh_joint){ joints[i],
						   inverse_binds ? inverse_binds[i] : BC_IDENTITY };
	return append_element(&mesh->skins, &skin, sizeof skin, index, error);
}

int bc_mesh_add_node_instance(struct bc_mesh *mesh, struct bc_submesh *submesh, uint32_t node,
			      uint32_t skin, const struct bc_matrix *matrix, struct bc_error *error)
{
	int err = bc_mesh_add_instance(mesh, submesh, matrix, error);
	if (err)
		return err;
	struct bc_mesh_instance *instance =
		(struct bc_mesh_instance *)mesh->instances.data + mesh->instances.count - 1;
	instance->node = node;
	instance->skin = skin;
	return 0;
}

bool bc_mesh_needs_clips(const struct bc_mesh *mesh)
{
	return !mesh->options.animation || strcmp(mesh->options.animation, "none") != 0;
}

int bc_mesh_add_clip(struct bc_mesh *mesh, const char *name, struct bc_error *error)
{
	if (mesh->clips.count == BC_MAX_CLIPS)
		return bc_mesh_fail_limit(error, BC_MAX_CLIPS, "animation clips");
	struct bc_clip clip = { name, .first_channel = (uint32_t)mesh->channels.count };
	int err = bc_mesh_copy_string(mesh, &clip.name, error);
	return err ? err : append_element(&mesh->clips, &clip, sizeof clip, nullptr, error);
}

static bool has_valid_shape(const struct bc_mesh_channel *channel)
{
	static const uint32_t component_counts[] = {
		[BC_PATH_TRANSLATION] = 3,    [BC_PATH_ROTATION] = 4,
		[BC_PATH_SCALE] = 3,          [BC_PATH_VISIBILITY] = 1,
		[BC_PATH_TEXTURE_OFFSET] = 2, [BC_PATH_TEXTURE_ROTATION] = 1,
		[BC_PATH_TEXTURE_SCALE] = 2,
	};
	const size_t first_factor = offsetof(struct bc_material, base_color);
	const size_t last_factor = offsetof(struct bc_material, alpha_cutoff);
	uint32_t count = channel->component_count, property = channel->property;
	if ((unsigned)channel->path > BC_PATH_TEXTURE_SCALE ||
	    (unsigned)channel->interpolation > BC_INTERPOLATION_CUBIC_SPLINE || !count)
		return false;
	if (channel->path == BC_PATH_WEIGHTS)
		return count <= BC_MAX_MORPH_TARGETS && property < BC_MAX_MORPH_TARGETS;
	if (channel->path == BC_PATH_MATERIAL_FACTOR)
		return count <= 4 && property >= first_factor &&
		       (property - first_factor) % sizeof(bc_fixed) == 0 &&
		       property <= last_factor - (count - 1) * sizeof(bc_fixed);
	return count == component_counts[channel->path] &&
	       (channel->path < BC_PATH_TEXTURE_OFFSET || property < BC_MAP_COUNT);
}

static int convert_times(const struct bc_mesh_channel *channel, int64_t *times,
			 struct bc_error *error)
{
	for (size_t i = 0; i < channel->key_count; i++) {
		double time = channel->times[i];
		if (!(fabs(time) <= BC_MAX_KEYFRAME_SECONDS))
			return bc_fail(error, -EINVAL,
				       "key time %zu is %g, not a finite number within %g seconds",
				       i, time, BC_MAX_KEYFRAME_SECONDS);
		if (i && channel->times[i] < channel->times[i - 1])
			return bc_fail(error, -EINVAL,
				       "the key times are not sorted: time %zu is %g, after %g", i,
				       time, (double)channel->times[i - 1]);
		times[i] = (int64_t)floor(time * 1e9 + 0.5);
	}
	return 0;
}

static int convert_values(const struct bc_mesh_channel *channel, size_t count, bc_fixed *values,
			  struct bc_error *error)
{
	const float *source = channel->values;
	bool normalizes = channel->path == BC_PATH_ROTATION &&
			  channel->interpolation != BC_INTERPOLATION_CUBIC_SPLINE;
	double scale = 1;
	for (size_t i = 0; i < count; i++) {
		if (normalizes && i % 4 == 0) {
			double square = 0;
			for (size_t k = i; k < i + 4; k++)
				square += (double)source[k] * source[k];
			scale = square > 0 ? 1 / sqrt(square) : 1;
		}
		if (!isfinite(source[i]))
			return bc_fail(error, -EINVAL, "keyframe value %zu is not finite", i);
		values[i] = bc_fixed_from_double(source[i] * scale);
	}
	return 0;
}

int bc_mesh_add_channel(struct bc_mesh *mesh, const struct bc_mesh_channel *channel,
			struct bc_error *error)
{
	if (!mesh->clips.count || !has_valid_shape(channel))
		return bc_fail(error, -EINVAL,
			       "an animation channel's %u components do not suit its target",
			       channel->component_count);
	if (!channel->key_count)
		return bc_fail(error, -EINVAL, "an animation channel has no keys");
	if (mesh->channels.count == BC_MAX_CHANNELS)
		return bc_mesh_fail_limit(error, BC_MAX_CHANNELS, "animation channels");
	size_t key_size = (size_t)channel->component_count *
			  (channel->interpolation == BC_INTERPOLATION_CUBIC_SPLINE ? 3 : 1);
	if (channel->key_count > (BC_MAX_KEYFRAME_VALUES - mesh->keyframes.count) / (key_size + 1))
		return bc_mesh_fail_limit(error, BC_MAX_KEYFRAME_VALUES, "keyframe values");
	struct bc_stored_channel
		stored = { .channel = {
				   .path = channel->path,
				   .interpolation = channel->interpolation,
				   .target = channel->target,
				   .property = channel->path == BC_PATH_WEIGHTS ||
							       channel->path > BC_PATH_VISIBILITY
						       ? channel->property
						       : 0,
				   .component_count = channel->component_count,
				   .key_count = (uint32_t)channel->key_count,
				   .first_keyframe = mesh->keyframes.count,
			   } };
	for (int i = 0; i < BC_UV_VALUE_COUNT; i++)
		stored.texture_transform[i] = bc_fixed_from_double(channel->texture_transform[i]);
	int64_t *times = bc_array_append(&mesh->keyframes, channel->key_count * (key_size + 1),
					 sizeof *times);
	if (!times)
		return bc_fail_memory(error);
	int err = convert_times(channel, times, error);
	if (!err)
		err = convert_values(channel, channel->key_count * key_size,
				     times + channel->key_count, error);
	if (!err)
		err = append_element(&mesh->channels, &stored, sizeof stored, nullptr, error);
	if (err)
		return err;
	struct bc_clip *clip = (struct bc_clip *)mesh->clips.data + mesh->clips.count - 1;
	clip->channel_count++;
	clip->duration_ns = BC_MAX(clip->duration_ns, times[channel->key_count - 1]);
	return 0;
}

int bc_mesh_add_light(struct bc_mesh *mesh, const struct bc_mesh_light *light,
		      struct bc_error *error)
{
	if (mesh->lights.count < BC_MAX_LIGHTS)
		return append_element(&mesh->lights, light, sizeof *light, nullptr, error);
	if (!mesh->dropped_light_count++)
		bc_mesh_warn(mesh, "only the first %d lights are used", BC_MAX_LIGHTS);
	return 0;
}

int bc_mesh_add_variant(struct bc_mesh *mesh, const char *name, struct bc_error *error)
{
	if (mesh->variants.count == BC_MAX_VARIANTS)
		return bc_mesh_fail_limit(error, BC_MAX_VARIANTS, "material variants");
	int err = bc_mesh_copy_string(mesh, &name, error);
	return err ? err : append_element(&mesh->variants, &name, sizeof name, nullptr, error);
}
