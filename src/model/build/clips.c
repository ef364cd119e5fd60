/* Selects the clips that play, and binds their channels to a pose's values. */
#include "model/build/scene.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool validate_target(struct bc_build *build, const struct bc_animation_channel *channel)
{
	const struct bc_mesh *mesh = build->mesh;
	const struct bc_mesh_node *nodes = mesh->nodes.data;
	bool is_node = channel->path <= BC_PATH_VISIBILITY;
	if (channel->target >= (is_node ? mesh->nodes.count : bc_mesh_count_materials(mesh)))
		bc_build_fail(build, -EINVAL, "an animation channel's %s index %u is out of range",
			      is_node ? "node" : "material", channel->target);
	else if (channel->path == BC_PATH_WEIGHTS &&
		 channel->property + channel->component_count > nodes[channel->target].weight_count)
		bc_build_fail(
			build, -EINVAL,
			"an animation channel has %u weights, but node %u has %u morph targets",
			channel->property + channel->component_count, channel->target,
			nodes[channel->target].weight_count);
	return bc_build_is_ok(build);
}

/* A target is one property of one node or material. Returns the mask that holds its bit. */
static uint64_t *get_target_mask(const struct bc_mesh *mesh, uint64_t *masks,
				 const struct bc_animation_channel *channel, uint64_t *bit)
{
	if (channel->path <= BC_PATH_VISIBILITY) {
		*bit = (uint64_t)1 << channel->path;
		return &masks[channel->target];
	}
	bool is_factor = channel->path == BC_PATH_MATERIAL_FACTOR;
	*bit = (uint64_t)1 << (is_factor ? channel->property / sizeof(bc_fixed)
					 : 3 * channel->property +
						   (channel->path - BC_PATH_TEXTURE_OFFSET));
	return &masks[mesh->nodes.count + 2 * (size_t)channel->target + is_factor];
}

static_assert(offsetof(struct bc_material, alpha_cutoff) / sizeof(bc_fixed) < 64 &&
		      3 * BC_MAP_COUNT <= 64,
	      "a mask has a bit for each property");

/* Selects the first clip, and each later one that shares no target with those selected. */
static void select_disjoint_clips(struct bc_build *build)
{
	const struct bc_mesh *mesh = build->mesh;
	const struct bc_stored_channel *channels = mesh->channels.data;
	uint64_t *masks = bc_build_allocate(
		build, mesh->nodes.count + 2 * bc_mesh_count_materials(mesh), sizeof *masks);
	for (size_t i = 0; masks && i < mesh->clips.count; i++) {
		struct bc_clip *clip = (struct bc_clip *)mesh->clips.data + i;
		const uint32_t end = clip->first_channel + clip->channel_count;
		uint64_t bit;
		clip->selected = true;
		for (uint32_t k = clip->first_channel; k < end && clip->selected; k++) {
			const uint64_t *mask =
				get_target_mask(mesh, masks, &channels[k].channel, &bit);
			clip->selected = !(*mask & bit);
		}
		for (uint32_t k = clip->first_channel; k < end && clip->selected; k++) {
			uint64_t *mask = get_target_mask(mesh, masks, &channels[k].channel, &bit);
			*mask |= bit;
		}
	}
	bc_block_free(masks);
}

/* names is an array of count structs of size bytes that begin with a name. Returns the index of the
 * first with that name, else count. */
static size_t find_name(const void *names, size_t size, size_t count, const char *name)
{
	for (size_t i = 0; i < count; i++) {
		const char *candidate =
			*(const char *const *)(const void *)((const char *)names + i * size);
		if (candidate && strcmp(candidate, name) == 0)
			return i;
	}
	return count;
}

static void fail_unknown_name(struct bc_build *build, const char *kind, const char *name,
			      const struct bc_array *names, size_t size)
{
	char list[400] = "none";
	size_t length = 0;
	for (size_t i = 0; i < names->count && length < sizeof list; i++) {
		const char *candidate =
			*(const char *const *)(const void *)((const char *)names->data + i * size);
		const char *separator = i ? ", " : "";
		length += (size_t)(candidate && *candidate
					   ? snprintf(list + length, sizeof list - length,
						      "%s\"%s\"", separator, candidate)
					   : snprintf(list + length, sizeof list - length, "%s%zu",
						      separator, i));
	}
	bc_build_fail(build, -EINVAL, "there is no %s \"%.100s\"; the model has %s%s", kind, name,
		      list, length < sizeof list ? "" : "...");
}

static void select_named_clip(struct bc_build *build, const char *name)
{
	const struct bc_array *clips = &build->mesh->clips;
	size_t index = find_name(clips->data, sizeof(struct bc_clip), clips->count, name);
	if (index == clips->count && *name && strspn(name, "0123456789") == strlen(name))
		index = strtoul(name, nullptr, 10);
	if (index < clips->count)
		((struct bc_clip *)clips->data)[index].selected = true;
	else
		fail_unknown_name(build, "animation", name, clips, sizeof(struct bc_clip));
}

void bc_scene_select_clips(struct bc_scene_build *scene)
{
	struct bc_build *build = &scene->build;
	struct bc_mesh *mesh = build->mesh;
	const char *animation = mesh->options.animation, *variant = mesh->options.variant;
	if (variant && find_name(mesh->variants.data, sizeof variant, mesh->variants.count,
				 variant) == mesh->variants.count)
		fail_unknown_name(build, "material variant", variant, &mesh->variants,
				  sizeof variant);
	if (!bc_mesh_needs_clips(mesh)) {
		mesh->clips.count = mesh->channels.count = 0;
		bc_array_finish(&mesh->keyframes);
		return;
	}
	for (size_t i = 0; i < mesh->channels.count; i++)
		if (!validate_target(build,
				     &((struct bc_stored_channel *)mesh->channels.data)[i].channel))
			return;
	if (!animation || strcmp(animation, "auto") == 0)
		select_disjoint_clips(build);
	else
		select_named_clip(build, animation);
}

/* first_values has an entry for each map of each material: the index of its values + 1, or 0. */
static void bind_material_channel(struct bc_scene_build *scene, struct bc_stored_channel *stored,
				  uint32_t *first_values)
{
	struct bc_animation_channel *channel = &stored->channel;
	struct bc_material *material = bc_mesh_get_material(scene->build.mesh, channel->target);
	channel->target = material->source;
	material->animated = true;
	if (channel->path == BC_PATH_MATERIAL_FACTOR)
		return;
	uint32_t *first_value = &first_values[material->source * BC_MAP_COUNT + channel->property];
	material->maps[channel->property].has_transform = true;
	if (!*first_value) {
		*first_value = (uint32_t)scene->values.count + 1;
		bc_fixed *values = bc_build_append(&scene->build, &scene->values, BC_UV_VALUE_COUNT,
						   sizeof *values);
		if (values)
			memcpy(values, stored->texture_transform, sizeof stored->texture_transform);
	}
	channel->first_value = *first_value - 1;
}

void bc_scene_bind_channels(struct bc_scene_build *scene)
{
	struct bc_build *build = &scene->build;
	struct bc_mesh *mesh = build->mesh;
	struct bc_rig *rig = &build->model->rig;
	if (!mesh->clips.count)
		return;
	uint32_t *first_values = bc_build_allocate(build, mesh->materials.count,
						   BC_MAP_COUNT * sizeof *first_values);
	rig->channels = bc_build_allocate(build, mesh->channels.count, sizeof *rig->channels);
	for (size_t i = 0; i < mesh->channels.count && bc_build_is_ok(build); i++) {
		struct bc_stored_channel *stored =
			(struct bc_stored_channel *)mesh->channels.data + i;
		struct bc_animation_channel *channel = &stored->channel;
		if (channel->path <= BC_PATH_VISIBILITY) {
			channel->target = build->model->nodes[channel->target].dynamic_node;
			channel->first_value = rig->nodes[channel->target].first_value;
		} else {
			bind_material_channel(scene, stored, first_values);
		}
		rig->channels[i] = *channel;
	}
	bc_block_free(first_values);
	rig->clips = mesh->clips.data;
	rig->keyframes = mesh->keyframes.data;
	build->model->info.clip_count = mesh->clips.count;
	mesh->clips = mesh->keyframes = (struct bc_array){};
}
