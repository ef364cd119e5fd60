/* Queries on a finished model, and its destruction. */
#include "model/model.h"

#include "base/pages.h"
#include "model/toolpath/toolpath.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

struct bc_model_info bc_model_get_info(const struct bc_model *model)
{
	return model->info;
}

size_t bc_model_get_memory_size(const struct bc_model *model)
{
	size_t size = sizeof *model + bc_block_get_size(model->materials) +
		      bc_block_get_size(model->drawables) + bc_block_get_size(model->rig.keyframes);
	for (uint32_t i = 0; i < model->texture_count; i++)
		size += model->textures[i].bytes;
	for (uint32_t i = 0; i < model->geometry_count; i++) {
		const struct bc_geometry *geometry = &model->geometries[i];
		size += bc_block_get_size(geometry->data) + bc_block_get_size(geometry->meshlets) +
			bc_block_get_size(geometry->groups) +
			bc_block_get_size(geometry->deformations) +
			bc_block_get_size(geometry->deformation_data);
	}
	return size;
}

struct bc_bounds bc_model_get_bounds(const struct bc_model *model)
{
	return model->bounds;
}

struct bc_bounds bc_model_get_file_bounds(const struct bc_model *model)
{
	return model->file_bounds;
}

static bool is_in_range(int index, size_t count)
{
	return index >= 0 && (size_t)index < count;
}

static const char *get_name_or_empty(const char *name)
{
	return name ? name : "";
}

struct bc_node_info bc_model_get_node(const struct bc_model *model, int index)
{
	if (!is_in_range(index, model->info.node_count))
		return (struct bc_node_info){ .parent = -1, .transform = bc_transform_identity() };
	const struct bc_node *node = &model->nodes[index];
	return (struct bc_node_info){ .name = get_name_or_empty(node->name),
				      .parent = node->parent == BC_NONE ? -1 : (int)node->parent,
				      .transform = node->transform };
}

struct bc_clip_info bc_model_get_clip(const struct bc_model *model, int index)
{
	if (!is_in_range(index, model->info.clip_count))
		return (struct bc_clip_info){};
	const struct bc_clip *clip = &model->rig.clips[index];
	return (struct bc_clip_info){ .name = get_name_or_empty(clip->name),
				      .duration_ns = clip->duration_ns,
				      .selected = clip->selected };
}

const char *bc_model_get_material_name(const struct bc_model *model, int index)
{
	return is_in_range(index, model->info.material_count)
		       ? get_name_or_empty(model->source_materials[index].name)
		       : nullptr;
}

const char *bc_model_get_variant_name(const struct bc_model *model, int index)
{
	return is_in_range(index, model->info.variant_count)
		       ? get_name_or_empty(model->variants[index])
		       : nullptr;
}

static bool is_same_name(const char *a, const char *b)
{
	return a && b && strcmp(a, b) == 0;
}

int bc_model_find_node(const struct bc_model *model, const char *name)
{
	for (size_t i = 0; i < model->info.node_count; i++)
		if (is_same_name(model->nodes[i].name, name))
			return (int)i;
	return -ENOENT;
}

int bc_model_find_material(const struct bc_model *model, const char *name)
{
	for (size_t i = 0; i < model->info.material_count; i++)
		if (is_same_name(model->source_materials[i].name, name))
			return (int)i;
	return -ENOENT;
}

int bc_model_find_clip(const struct bc_model *model, const char *name)
{
	for (size_t i = 0; i < model->info.clip_count; i++)
		if (is_same_name(model->rig.clips[i].name, name))
			return (int)i;
	return -ENOENT;
}

struct bc_print_status bc_model_get_print_status([[maybe_unused]] const struct bc_model *model,
						 [[maybe_unused]] bc_fixed progress)
{
#ifdef BC_HAVE_GCODE
	const struct bc_toolpath *toolpath = model->toolpath;
	if (toolpath) {
		const uint32_t printed_count = bc_toolpath_count_printed(toolpath, progress);
		return (struct bc_print_status){
			.layer = (int)bc_toolpath_find_layer(toolpath, printed_count),
			.layer_count = (int)toolpath->layer_count,
			.printed_segments = printed_count,
			.nozzle = bc_toolpath_get_nozzle_position(toolpath, printed_count),
		};
	}
#endif
	return (struct bc_print_status){};
}

void bc_geometry_finish(struct bc_geometry *geometry)
{
	bc_block_free(geometry->meshlets);
	bc_block_free(geometry->groups);
	bc_block_free(geometry->data);
	bc_block_free(geometry->deformations);
	bc_block_free(geometry->deformation_data);
}

static void finish_rig(struct bc_rig *rig)
{
	bc_block_free(rig->nodes);
	bc_block_free(rig->bindings);
	bc_block_free(rig->joints);
	bc_block_free(rig->lights);
	bc_block_free(rig->targets);
	bc_block_free(rig->default_values);
	bc_block_free(rig->clips);
	bc_block_free(rig->channels);
	bc_block_free(rig->keyframes);
}

void bc_model_destroy(struct bc_model *model)
{
	if (!model)
		return;
	for (uint32_t i = 0; i < model->texture_count; i++)
		bc_pages_free(model->textures[i].texels, model->textures[i].bytes);
	bc_block_free(model->textures);
	bc_block_free(model->materials);
	for (uint32_t i = 0; i < model->geometry_count; i++)
		bc_geometry_finish(&model->geometries[i]);
	bc_block_free(model->geometries);
	bc_block_free(model->drawables);
	bc_block_free(model->lights);
	bc_block_free(model->nodes);
	bc_block_free(model->source_materials);
	bc_block_free(model->variants);
	bc_block_free(model->default_pose);
	bc_block_free(model->hull_points);
#ifdef BC_HAVE_GCODE
	bc_toolpath_destroy(model->toolpath);
#endif
	finish_rig(&model->rig);
	bc_strings_free(&model->strings);
	free(model);
}
