#include "model/toolpath/builder.h"

#include "base/common.h"
#include "base/message.h"
#include "model/build/vector.h"
#include "model/toolpath/hull.h"
#include "model/toolpath/props.h"
#include "model/toolpath/toolpath.h"

#include <math.h>
#include <stdlib.h>

#define GROUPS_PER_JOB 16
/* The nozzle's height, as a fraction of the print's bounding radius. */
#define NOZZLE_SIZE 0.14

static int split_into_meshlets(struct bc_geometry *geometry,
			       const struct bc_toolpath_source *source, struct bc_error *error)
{
	const struct bc_toolpath_run *runs = source->runs.data;
	for (size_t i = 0; i < source->runs.count; i++)
		geometry->meshlet_count += (uint32_t)BC_DIVIDE_UP(
			bc_toolpath_get_run_end(source, i) - runs[i].first_segment,
			BC_MESHLET_SEGMENTS);
	geometry->meshlets = bc_block_allocate(geometry->meshlet_count, sizeof *geometry->meshlets);
	geometry->groups =
		bc_block_allocate(bc_geometry_count_groups(geometry), sizeof *geometry->groups);
	if (!geometry->meshlets || !geometry->groups)
		return bc_fail_memory(error);
	struct bc_meshlet *meshlet = geometry->meshlets;
	for (size_t i = 0; i < source->runs.count; i++) {
		const size_t end = bc_toolpath_get_run_end(source, i);
		for (uint32_t first = runs[i].first_segment; first < end;
		     first += BC_MESHLET_SEGMENTS)
			*meshlet++ = (struct bc_meshlet){
				.data = first * BC_SEGMENT_WORDS,
				.material = runs[i].material,
				.primitive_count =
					(uint8_t)BC_MIN(end - first, BC_MESHLET_SEGMENTS),
				.topology =
					runs[i].is_interior ? BC_INTERIOR_SEGMENTS : BC_SEGMENTS,
			};
	}
	return 0;
}

BC_INLINE void load_point(const struct bc_segment *segment, int first_word, float point[3])
{
#pragma GCC unroll 3
	for (int axis = 0; axis < 3; axis++)
		point[axis] = (float)bc_segment_get_coordinate(segment, first_word + axis);
}

static uint32_t encode_cluster_radius(uint32_t radius)
{
	const uint32_t exponent = 28 - (uint32_t)__builtin_clz(radius | 8);
	return 8 * exponent + (BC_MAX(radius >> exponent, 8) - 8) + 1;
}

/* Extends box, in micrometers, by the cluster's beads, and stores its radius. */
static void measure_cluster(struct bc_segment *segments, int count, struct bc_box *box)
{
	float origin[3], chord[3], square_length = 1, max_square_distance = 0;
	load_point(segments, BC_SEGMENT_START_X, origin);
	load_point(segments + count - 1, BC_SEGMENT_END_X, chord);
#pragma GCC unroll 3
	for (int axis = 0; axis < 3; axis++) {
		chord[axis] -= origin[axis];
		square_length += chord[axis] * chord[axis];
	}
	const float inverse_square_length = 1 / square_length;
	float min[3] = { origin[0], origin[1], origin[2] },
	      max[3] = { origin[0], origin[1], origin[2] };
	int32_t half_width = 0, height = 0;
	for (const struct bc_segment *segment = segments; segment < segments + count; segment++) {
		for (int word = bc_segment_get_first_new_point(segment); word <= BC_SEGMENT_END_X;
		     word += BC_SEGMENT_END_X) {
			float point[3], fraction = 0, square_distance = 0;
			load_point(segment, word, point);
#pragma GCC unroll 3
			for (int axis = 0; axis < 3; axis++) {
				min[axis] = BC_MIN(min[axis], point[axis]);
				max[axis] = BC_MAX(max[axis], point[axis]);
				point[axis] -= origin[axis];
				fraction += point[axis] * chord[axis];
			}
			fraction = BC_CLAMP(fraction * inverse_square_length, 0, 1);
#pragma GCC unroll 3
			for (int axis = 0; axis < 3; axis++) {
				const float offset = point[axis] - fraction * chord[axis];
				square_distance += offset * offset;
			}
			max_square_distance = BC_MAX(max_square_distance, square_distance);
		}
		half_width = BC_MAX(half_width, bc_segment_get_half_width(segment));
		height = BC_MAX(height, bc_segment_get_height(segment));
	}
	const int32_t margin = BC_SEGMENT_MAX_REACH(half_width);
	height = BC_SEGMENT_DRAWN_HEIGHT(height);
#pragma GCC unroll 3
	for (int axis = 0; axis < 3; axis++) {
		box->low[axis] =
			BC_MIN(box->low[axis], (int32_t)min[axis] - (axis < 2 ? margin : height));
		box->high[axis] =
			BC_MAX(box->high[axis], (int32_t)max[axis] + (axis < 2 ? margin : 0));
	}
	segments[count - 1].words[BC_SEGMENT_END_Z] |= encode_cluster_radius(
		(uint32_t)sqrtf(max_square_distance) + (uint32_t)(margin + height));
}

static struct bc_box measure_meshlet(const struct bc_geometry *geometry,
				     const struct bc_meshlet *meshlet)
{
	struct bc_segment *segments = (struct bc_segment *)(geometry->data + meshlet->data);
	struct bc_box box = BC_EMPTY_BOX;
	for (int i = 0; i < meshlet->primitive_count; i += BC_CLUSTER_SEGMENTS)
		measure_cluster(segments + i,
				BC_MIN(meshlet->primitive_count - i, BC_CLUSTER_SEGMENTS), &box);
	return box;
}

/* Leaves the bounds in micrometers, for quantize_bounds() to convert. */
static void measure_groups(void *context, size_t job, [[maybe_unused]] int worker)
{
	const struct bc_geometry *geometry = context;
	const size_t first = job * GROUPS_PER_JOB * BC_GROUP_MESHLETS;
	const size_t end =
		BC_MIN(first + GROUPS_PER_JOB * BC_GROUP_MESHLETS, geometry->meshlet_count);
	for (size_t i = first; i < end; i++) {
		struct bc_meshlet_group *group = &geometry->groups[i / BC_GROUP_MESHLETS];
		const struct bc_box box = measure_meshlet(geometry, &geometry->meshlets[i]);
		for (int axis = 0; axis < 3; axis++) {
			group->center[axis][i % BC_GROUP_MESHLETS] =
				(box.low[axis] + box.high[axis]) / 2;
			group->half_size[axis][i % BC_GROUP_MESHLETS] =
				(box.high[axis] - box.low[axis]) / 2 + 1;
		}
	}
}

static struct bc_box merge_bounds(const struct bc_geometry *geometry)
{
	struct bc_box box = BC_EMPTY_BOX;
	for (size_t i = 0; i < geometry->meshlet_count; i++) {
		const struct bc_meshlet_group *group = &geometry->groups[i / BC_GROUP_MESHLETS];
		for (int axis = 0; axis < 3; axis++) {
			const int32_t center = group->center[axis][i % BC_GROUP_MESHLETS];
			const int32_t half_size = group->half_size[axis][i % BC_GROUP_MESHLETS];
			box.low[axis] = BC_MIN(box.low[axis], center - half_size);
			box.high[axis] = BC_MAX(box.high[axis], center + half_size);
		}
	}
	return box;
}

static int32_t get_length(const int32_t vector[3])
{
	return (int32_t)sqrt((double)vector[0] * vector[0] + (double)vector[1] * vector[1] +
			     (double)vector[2] * vector[2]) +
	       1;
}

/* Chooses the origin and scale that fit box into the unit sphere of the stored positions. */
static void quantize_bounds(struct bc_toolpath *toolpath, const struct bc_box *box)
{
	struct bc_geometry *geometry = &toolpath->geometry;
	for (int axis = 0; axis < 3; axis++) {
		toolpath->origin[axis] = (box->low[axis] + box->high[axis]) / 2;
		geometry->half_size[axis] = (box->high[axis] - box->low[axis]) / 2 + 1;
	}
	toolpath->scale = (1 << BC_POSITION_BITS) / (get_length(geometry->half_size) + 1);
	for (int axis = 0; axis < 3; axis++)
		geometry->half_size[axis] *= toolpath->scale;
	for (size_t i = 0; i < geometry->meshlet_count; i++) {
		struct bc_meshlet_group *group = &geometry->groups[i / BC_GROUP_MESHLETS];
		const size_t column = i % BC_GROUP_MESHLETS;
		int32_t half_size[3];
		for (int axis = 0; axis < 3; axis++) {
			group->center[axis][column] =
				(group->center[axis][column] - toolpath->origin[axis]) *
				toolpath->scale;
			half_size[axis] = group->half_size[axis][column] *= toolpath->scale;
		}
		group->radius[column] = get_length(half_size);
		group->cone_sine[column] = 1 << BC_POSITION_BITS;
	}
}

static void get_center(const struct bc_bounds *bounds, double center[3])
{
	center[0] = (double)(bounds->min.x + bounds->max.x) / (2.0 * BC_ONE);
	center[1] = (double)(bounds->min.y + bounds->max.y) / (2.0 * BC_ONE);
	center[2] = (double)(bounds->min.z + bounds->max.z) / (2.0 * BC_ONE);
}

/* Gives the toolpath the transform with which the hull was fitted. */
static void set_transforms(struct bc_toolpath *toolpath, const struct bc_model *model,
			   const struct bc_matrix *upright)
{
	const double units_per_millimeter = (double)BC_ONE / (double)model->file_scale;
	const double stored_radius = (double)(1 << BC_POSITION_BITS) / toolpath->scale / 1000;
	double file_center[3], model_center[3];
	get_center(&model->file_bounds, file_center);
	get_center(&model->bounds, model_center);
	for (int row = 0; row < 3; row++) {
		double translation = model_center[row], origin = 0;
		for (int k = 0; k < 3; k++) {
			const double factor = upright->m[row][k] * units_per_millimeter;
			toolpath->millimeters_to_model.m[row][k] = bc_fixed_from_double(factor);
			toolpath->stored_to_model.m[row][k] =
				bc_fixed_from_double(factor * stored_radius);
			translation -= factor * file_center[k];
			origin += factor * toolpath->origin[k] / 1000;
		}
		toolpath->millimeters_to_model.m[row][3] = bc_fixed_from_double(translation);
		toolpath->stored_to_model.m[row][3] = bc_fixed_from_double(translation + origin);
		toolpath->hull_center[row] =
			(int32_t)(file_center[row] * 1000 - toolpath->origin[row]) *
			toolpath->scale;
	}
}

static int add_materials(struct bc_toolpath *toolpath, const struct bc_array *colors,
			 struct bc_error *error)
{
	toolpath->materials = bc_block_allocate(colors->count, sizeof *toolpath->materials);
	if (!toolpath->materials)
		return bc_fail_memory(error);
	for (size_t i = 0; i < colors->count; i++) {
		toolpath->materials[i] =
			bc_material_make(((const uint32_t *)colors->data)[i], BC_NONE);
		bc_material_update_basic(&toolpath->materials[i]);
	}
	toolpath->geometry.material_count = (uint32_t)colors->count;
	return 0;
}

static int build_toolpath(struct bc_model *model, struct bc_mesh *mesh,
			  struct bc_toolpath_source *source, struct bc_error *error)
{
	struct bc_toolpath *toolpath = model->toolpath = calloc(1, sizeof *toolpath);
	if (!toolpath)
		return bc_fail_memory(error);
	struct bc_geometry *geometry = &toolpath->geometry;
	int err = split_into_meshlets(geometry, source, error);
	if (!err)
		err = add_materials(toolpath, &source->colors, error);
	if (err)
		return err;
	toolpath->file_size = source->file_size;
	toolpath->segment_count = (uint32_t)source->segments.count;
	toolpath->layer_count = (uint32_t)source->layer_starts.count;
	geometry->data = source->segments.data;
	geometry->data_words = source->segments.count * BC_SEGMENT_WORDS;
	toolpath->layer_starts = source->layer_starts.data;
	source->segments = source->layer_starts = (struct bc_array){};
	model->info.points = 0;
	model->info.segments = toolpath->segment_count;

	bc_workers_run(mesh->workers, measure_groups, geometry,
		       BC_DIVIDE_UP(bc_geometry_count_groups(geometry), GROUPS_PER_JOB));
	const struct bc_box box = merge_bounds(geometry);
	const struct bc_matrix upright = bc_mesh_get_upright_matrix(mesh);
	quantize_bounds(toolpath, &box);
	set_transforms(toolpath, model, &upright);
	toolpath->typical_height =
		toolpath->scale * bc_segment_get_height(bc_toolpath_get_segments(toolpath) +
							toolpath->segment_count / 2);

	/* A purge line may be drawn deeper than the print, but the bed belongs under the print. */
	const double min[3] = { box.low[0] / 1000.0, box.low[1] / 1000.0,
				(double)model->file_bounds.min.z / BC_ONE - 0.02 };
	const double max[3] = { box.high[0] / 1000.0, box.high[1] / 1000.0, box.high[2] / 1000.0 };
	err = bc_build_bed(min, max, &toolpath->bed, error);
	return err ? err
		   : bc_build_nozzle(NOZZLE_SIZE * (double)model->file_bounds.radius / BC_ONE,
				     &toolpath->nozzle, error);
}

int bc_toolpath_build(struct bc_mesh *mesh, struct bc_toolpath_source *source,
		      struct bc_model **model, struct bc_error *error)
{
	mesh->z_up = true;
	mesh->unit = "millimeter";
	int err = bc_toolpath_add_hull(mesh, source, error);
	if (!err)
		err = bc_mesh_build(mesh, model, error);
	return err ? err : build_toolpath(*model, mesh, source, error);
}

void bc_toolpath_source_finish(struct bc_toolpath_source *source)
{
	bc_array_finish(&source->segments);
	bc_array_finish(&source->runs);
	bc_array_finish(&source->layer_starts);
	bc_array_finish(&source->colors);
}
