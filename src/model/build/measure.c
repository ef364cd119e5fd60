#include "model/build/measure.h"

#include "animation/pose.h"

/* An animation is measured at a limited number of times. If even so it has too many vertices, each
 * time takes a different subset, and the bounds get a margin. */
#define MAX_TIME_COUNT 241u
#define MIN_TIME_COUNT 17u
#define MAX_NODE_EVALUATIONS 65536u
#define MAX_VERTEX_EVALUATIONS 262144u
#define SUBSET_MARGIN 0.005
/* The hull has a point for each cell of a cube map with this many cells on a side. */
#define HULL_SIDE 16

static struct bc_vector load_vector(const uint32_t *x, size_t stride)
{
	return (struct bc_vector){ (int32_t)x[0], (int32_t)x[stride], (int32_t)x[2 * stride] };
}

/* What the renderer's pre-pass computes, in stored units. */
static struct bc_vector deform_vertex(const struct bc_drawable *drawable, uint32_t meshlet,
				      uint32_t vertex, struct bc_vector position)
{
	const struct bc_geometry *geometry = drawable->geometry;
	const struct bc_deformation *deformation = drawable->deformation;
	const struct bc_meshlet_deformation *inputs = &geometry->deformations[meshlet];
	const size_t count = geometry->meshlets[meshlet].vertex_count;
	const uint32_t *influences = geometry->deformation_data + inputs->offset;
	const uint32_t *target = influences + inputs->influence_count * count;
	const double unit = 1.0 / BC_POSITION_ONE;
	position = bc_vector_scale(position, deformation->base_weight * unit);
	for (uint32_t i = 0; i < inputs->target_count; i++, target += 1 + 4 * count)
		position = bc_vector_add(
			position, bc_vector_scale(load_vector(target + 1 + vertex, count),
						  deformation->weights[*target].position * unit));
	position = bc_vector_scale(position, unit);
	double sum[3] = {};
	for (size_t i = 0; i < inputs->influence_count; i++) {
		const uint32_t influence = influences[i * count + vertex];
		const double weight =
			(double)(influence & 0xffff) / (1 << BC_INFLUENCE_WEIGHT_BITS);
		for (int k = 0; weight > 0 && k < 3; k++) {
			const int32_t *row = deformation->joints[influence >> 16][k];
			sum[k] += weight * (row[0] * position.x + row[1] * position.y +
					    row[2] * position.z + row[3]);
		}
	}
	return (struct bc_vector){ sum[0], sum[1], sum[2] };
}

/* A pass over the vertices of a pose. */
struct visitor {
	struct bc_scene_build *scene;
	struct bc_measurement result;
	struct bc_vector center;
	double max_square;
	bool measures_radius;    /* else the extent */
	struct bc_array *points; /* if set, receives every point, and no meshlet is skipped */
	uint32_t stride, phase;
};

static void visit_point(struct visitor *visitor, struct bc_vector point)
{
	if (visitor->measures_radius) {
		struct bc_vector offset = bc_vector_subtract(point, visitor->center);
		double square = bc_vector_dot(offset, offset);
		visitor->max_square = BC_MAX(visitor->max_square, square);
	} else {
		bc_extent_add(&visitor->result.extent, point, point);
	}
}

/* Whether no point of a sphere can change the result. */
static bool is_enclosed(const struct visitor *visitor, struct bc_vector center, double radius)
{
	const struct bc_extent *extent = &visitor->result.extent;
	if (visitor->measures_radius) {
		double distance =
			bc_vector_length(bc_vector_subtract(center, visitor->center)) + radius;
		return distance * distance <= visitor->max_square;
	}
	return center.x - radius >= extent->low.x && center.x + radius <= extent->high.x &&
	       center.y - radius >= extent->low.y && center.y + radius <= extent->high.y &&
	       center.z - radius >= extent->low.z && center.z + radius <= extent->high.z;
}

static void visit_drawable(struct visitor *visitor, const struct bc_drawable *drawable)
{
	const struct bc_geometry *geometry = drawable->geometry;
	const struct bc_matrix dequantize =
		bc_matrix_from_sphere((struct bc_vector){}, 1.0 / BC_POSITION_ONE);
	struct bc_matrix matrix = bc_matrix_from_fixed(&drawable->transform);
	matrix = bc_matrix_multiply(&matrix, &dequantize);
	double max_scale = 0; /* the Frobenius norm, an upper bound */
	for (int k = 0; k < 3; k++)
		max_scale += bc_vector_dot(bc_matrix_get_column(&matrix, k),
					   bc_matrix_get_column(&matrix, k));
	max_scale = sqrt(max_scale);
	for (uint32_t i = 0; i < geometry->meshlet_count; i++) {
		const struct bc_meshlet *meshlet = &geometry->meshlets[i];
		const struct bc_meshlet_group *group = &geometry->groups[i / BC_GROUP_MESHLETS];
		const uint32_t column = i % BC_GROUP_MESHLETS;
		const struct bc_vector center = { group->center[0][column],
						  group->center[1][column],
						  group->center[2][column] };
		if (!visitor->points && !drawable->deformation &&
		    is_enclosed(visitor, bc_matrix_transform_point(&matrix, center),
				group->radius[column] * max_scale))
			continue;
		uint32_t vertex = visitor->phase;
		for (; vertex < meshlet->vertex_count; vertex += visitor->stride) {
			struct bc_vector point = load_vector(
				geometry->data + meshlet->data + vertex, meshlet->vertex_count);
			point = bc_matrix_transform_point(
				&matrix, drawable->deformation
						 ? deform_vertex(drawable, i, vertex, point)
						 : point);
			visit_point(visitor, point);
			float *stored = visitor->points ? bc_build_append(&visitor->scene->build,
									  visitor->points, 1,
									  3 * sizeof *stored)
							: nullptr;
			if (stored) {
				stored[0] = (float)point.x;
				stored[1] = (float)point.y;
				stored[2] = (float)point.z;
			}
		}
		visitor->phase = vertex - meshlet->vertex_count;
	}
}

static void visit_pose(struct visitor *visitor, struct bc_pose *pose)
{
	const struct bc_drawable_plan *plans = visitor->scene->drawables.data;
	bc_pose_update(pose);
	for (uint32_t i = 0; i < pose->model->drawable_count; i++)
		if (!plans[i].is_outlier && !pose->drawables[i].hidden)
			visit_drawable(visitor, &pose->drawables[i]);
}

struct bc_measurement bc_measure_default_pose(struct bc_scene_build *scene, struct bc_pose *pose)
{
	struct visitor visitor = { .scene = scene, .result.extent = BC_EMPTY_EXTENT, .stride = 1 };
	visit_pose(&visitor, pose);
	visitor.center = bc_extent_get_center(&visitor.result.extent);
	visitor.measures_radius = true;
	visit_pose(&visitor, pose);
	visitor.result.radius = sqrt(visitor.max_square);
	return visitor.result;
}

/* The first time_count samples are evenly spaced; the rest lie on keys, where motion turns. Clips
 * loop independently, so each but the first takes its times in another order. */
static int64_t get_sample_time(const struct bc_rig *rig, const struct bc_clip *clip, uint32_t order,
			       uint32_t sample, uint32_t time_count)
{
	uint32_t step =
		(uint32_t)((uint64_t)sample * (1 + order * 37 % (time_count - 1)) % time_count);
	if (sample < time_count || !clip->channel_count)
		return clip->duration_ns / (time_count - 1) * step +
		       clip->duration_ns % (time_count - 1) * step / (time_count - 1);
	const struct bc_animation_channel *channel =
		&rig->channels[clip->first_channel + step % clip->channel_count];
	const uint32_t steps_per_channel = BC_DIVIDE_UP(time_count, clip->channel_count);
	const uint32_t key = channel->key_count <= steps_per_channel
				     ? step / clip->channel_count % channel->key_count
				     : (uint32_t)((uint64_t)step * channel->key_count / time_count);
	return BC_MAX(rig->keyframes[channel->first_keyframe + key], 0);
}

static uint32_t get_hull_cell(struct bc_vector direction)
{
	const double v[3] = { direction.x, direction.y, direction.z };
	uint32_t axis = fabs(v[1]) > fabs(v[0]);
	axis = fabs(v[2]) > fabs(v[axis]) ? 2 : axis;
	uint32_t cell = 2 * axis + (v[axis] < 0);
	for (uint32_t k = 1; k < 3; k++) {
		double slope = v[axis] != 0 ? v[(axis + k) % 3] / fabs(v[axis]) : 0;
		cell = cell * HULL_SIDE +
		       BC_MIN((uint32_t)((slope + 1) * (HULL_SIDE / 2.0)), HULL_SIDE - 1);
	}
	return cell;
}

/* Keeps the farthest point in each direction from the center, and sets the radius. */
static void find_hull(struct bc_build *build, const struct bc_array *points, double scale,
		      struct bc_measurement *result)
{
	const size_t cell_count = (size_t)6 * HULL_SIDE * HULL_SIDE;
	const struct bc_vector center = bc_extent_get_center(&result->extent);
	struct bc_vector *hull = bc_build_append(build, &result->hull, cell_count, sizeof *hull);
	if (!hull)
		return;
	for (size_t i = 0; i < points->count; i++) {
		struct bc_vector offset = bc_vector_subtract(
			bc_vector_from_floats((float *)points->data + 3 * i), center);
		struct bc_vector *farthest = &hull[get_hull_cell(offset)];
		if (bc_vector_dot(offset, offset) > bc_vector_dot(*farthest, *farthest))
			*farthest = offset;
	}
	result->hull.count = 0;
	for (size_t i = 0; i < cell_count; i++) {
		double distance = scale * bc_vector_length(hull[i]);
		result->radius = BC_MAX(result->radius, distance);
		if (distance > 0)
			hull[result->hull.count++] =
				bc_vector_add(center, bc_vector_scale(hull[i], scale));
	}
	result->extent.low = bc_vector_add(
		center, bc_vector_scale(bc_vector_subtract(result->extent.low, center), scale));
	result->extent.high = bc_vector_add(
		center, bc_vector_scale(bc_vector_subtract(result->extent.high, center), scale));
}

struct bc_measurement bc_measure_animation(struct bc_scene_build *scene, struct bc_pose *pose)
{
	const struct bc_model *model = pose->model;
	const struct bc_rig *rig = &model->rig;
	uint64_t vertex_count = 0,
		 pose_cost = (uint64_t)rig->node_count + rig->joint_count + rig->target_count / 8;
	for (uint32_t i = 0; i < model->drawable_count; i++) {
		const struct bc_geometry *geometry = model->drawables[i].geometry;
		pose_cost += 1 + geometry->meshlet_count / 32;
		for (uint32_t k = 0; k < geometry->meshlet_count; k++)
			vertex_count += geometry->meshlets[k].vertex_count;
	}
	for (size_t i = 0; i < model->info.clip_count; i++)
		pose_cost += rig->clips[i].selected ? rig->clips[i].channel_count / 2 : 0;
	/* Primes, so that every order of the times visits them all. */
	const uint64_t affordable = MAX_NODE_EVALUATIONS / (2 * pose_cost + 1);
	const uint32_t time_count = affordable >= MAX_TIME_COUNT ? MAX_TIME_COUNT
				    : affordable >= 61           ? 61
								 : MIN_TIME_COUNT;
	struct bc_array points = {};
	struct visitor visitor = {
		.scene = scene,
		.result.extent = BC_EMPTY_EXTENT,
		.points = &points,
		.stride = (uint32_t)(vertex_count * 2 * time_count / MAX_VERTEX_EVALUATIONS) | 1
	};
	for (uint32_t sample = 0; sample < 2 * time_count; sample++) {
		if (sample % 16 == 0 && !bc_build_report_progress(&scene->build))
			break;
		for (uint32_t i = 0, order = 0; i < model->info.clip_count; i++)
			if (rig->clips[i].selected)
				bc_pose_sample_clip(pose, &rig->clips[i],
						    get_sample_time(rig, &rig->clips[i], order++,
								    sample, time_count));
		visitor.phase = (uint32_t)((uint64_t)(sample * 0x9e3779b9u) * visitor.stride >> 32);
		visit_pose(&visitor, pose);
	}
	if (points.count)
		find_hull(&scene->build, &points, visitor.stride > 1 ? 1 + SUBSET_MARGIN : 1,
			  &visitor.result);
	bc_array_finish(&points);
	visitor.points = nullptr;
	return visitor.result;
}
