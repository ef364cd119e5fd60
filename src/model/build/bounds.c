/* Fits the scene into model space, and evaluates its default pose there. */
#include "animation/pose.h"
#include "model/build/measure.h"
#include "model/build/outliers.h"

#include <errno.h>

/* The sphere of scene space that becomes the unit sphere of model space. */
struct sphere {
	struct bc_vector center;
	double radius;
};

static struct bc_attachment round_attachment(struct bc_exact_attachment exact, struct sphere fit)
{
	const double center[3] = { fit.center.x, fit.center.y, fit.center.z };
	for (int row = 0; exact.anchor == BC_NONE && row < 3; row++) {
		exact.matrix.m[row][3] -= center[row];
		for (int k = 0; k < 4; k++)
			exact.matrix.m[row][k] /= fit.radius;
	}
	return (struct bc_attachment){ exact.anchor, bc_matrix_to_fixed(&exact.matrix) };
}

static void apply_fit(const struct bc_scene_build *scene, struct sphere fit)
{
	struct bc_model *model = scene->build.model;
	struct bc_rig *rig = &model->rig;
	const struct bc_exact_attachment *parents = scene->dynamic_nodes.data,
					 *joints = scene->joints.data;
	const struct bc_drawable_plan *drawables = scene->drawables.data;
	for (uint32_t i = 0; i < rig->node_count; i++)
		rig->nodes[i].parent = round_attachment(parents[i], fit);
	for (uint32_t i = 0; i < rig->joint_count; i++)
		rig->joints[i] = round_attachment(joints[i], fit);
	for (uint32_t i = 0; i < rig->binding_count; i++)
		rig->bindings[i].attachment = round_attachment(drawables[i].attachment, fit);
	for (uint32_t i = 0; i < model->light_count; i++)
		rig->lights[i] =
			round_attachment(scene->nodes[model->lights[i].node].attachment, fit);
	model->file_scale = bc_fixed_from_double(fit.radius);
}

/* A box around a drawable in the default pose. A skinned one is estimated by its first joint. */
static struct bc_extent get_default_extent(const struct bc_scene_build *scene,
					   const struct bc_drawable_plan *drawable)
{
	const struct bc_exact_attachment *joints = scene->joints.data;
	const struct bc_matrix matrix = bc_scene_get_default_matrix(
		scene,
		drawable->joint_count ? &joints[drawable->first_joint] : &drawable->attachment);
	const int32_t *half_size = scene->build.model->geometries[drawable->geometry].half_size;
	double half_sizes[3] = {};
	for (int k = 0; k < 9; k++)
		half_sizes[k / 3] +=
			fabs(matrix.m[k / 3][k % 3]) * half_size[k % 3] / BC_POSITION_ONE;
	const struct bc_vector center = bc_matrix_get_column(&matrix, 3),
			       half = { half_sizes[0], half_sizes[1], half_sizes[2] };
	if (!isfinite(center.x + center.y + center.z + half_sizes[0] + half_sizes[1] +
		      half_sizes[2]))
		return (struct bc_extent){};
	return (struct bc_extent){ bc_vector_subtract(center, half), bc_vector_add(center, half) };
}

static uint64_t count_primitives(const struct bc_scene_build *scene,
				 const struct bc_drawable_plan *drawable)
{
	const struct bc_model_info *info = &scene->build.model->geometries[drawable->geometry].info;
	return info->triangles + info->lines + info->points;
}

/* The distance from center to the farthest corner of extent. */
static double get_max_distance(const struct bc_extent *extent, struct bc_vector center)
{
	const struct bc_vector low = bc_vector_subtract(center, extent->low),
			       high = bc_vector_subtract(extent->high, center);
	return bc_vector_length((struct bc_vector){ BC_MAX(low.x, high.x), BC_MAX(low.y, high.y),
						    BC_MAX(low.z, high.z) });
}

/* Returns a box around the drawables that the fit follows, and marks the others. */
static struct bc_extent exclude_outliers(struct bc_scene_build *scene)
{
	const struct bc_mesh *mesh = scene->build.mesh;
	struct bc_drawable_plan *drawables = scene->drawables.data,
				*end = drawables + scene->drawables.count, *largest = drawables;
	for (struct bc_drawable_plan *drawable = drawables; drawable < end; drawable++)
		largest = count_primitives(scene, drawable) > count_primitives(scene, largest)
				  ? drawable
				  : largest;
	const struct bc_extent core = get_default_extent(scene, largest);
	const struct bc_vector center = bc_extent_get_center(&core);
	struct bc_distance_histogram histogram = { .scale = 0.75 * bc_extent_get_diagonal(&core) };
	struct bc_extent all = BC_EMPTY_EXTENT, inliers = BC_EMPTY_EXTENT;
	for (struct bc_drawable_plan *drawable = drawables; drawable < end; drawable++) {
		struct bc_extent extent = get_default_extent(scene, drawable);
		bc_extent_add(&all, extent.low, extent.high);
		bc_histogram_add(&histogram, get_max_distance(&extent, center),
				 count_primitives(scene, drawable));
	}
	const double cutoff = bc_histogram_find_cutoff(&histogram);
	if (cutoff == 0 || mesh->options.keep_coordinates)
		return all;
	uint64_t outlier_count = 0;
	for (struct bc_drawable_plan *drawable = drawables; drawable < end; drawable++) {
		struct bc_extent extent = get_default_extent(scene, drawable);
		drawable->is_outlier = get_max_distance(&extent, center) > cutoff;
		if (drawable->is_outlier)
			outlier_count += count_primitives(scene, drawable);
		else
			bc_extent_add(&inliers, extent.low, extent.high);
	}
	if (!bc_outliers_dominate(&all, &inliers)) {
		for (struct bc_drawable_plan *drawable = drawables; drawable < end; drawable++)
			drawable->is_outlier = false;
		return all;
	}
	if (!mesh->options.bounds_radius)
		bc_mesh_warn(mesh,
			     "the fit ignores %llu outlying primitive%s, which would make the "
			     "bounds %.3g times larger",
			     (unsigned long long)outlier_count, outlier_count == 1 ? "" : "s",
			     bc_extent_get_diagonal(&all) / bc_extent_get_diagonal(&inliers));
	return inliers;
}

static bool fits_animation(const struct bc_scene_build *scene)
{
	const struct bc_model *model = scene->build.model;
	return scene->build.mesh->options.animation && model->info.clip_count &&
	       model->rig.node_count;
}

static struct bc_vector to_scene_space(struct bc_vector point, struct sphere fit)
{
	return bc_vector_add(bc_vector_scale(point, fit.radius), fit.center);
}

/* Measures in scene space. fit receives the sphere around the result. */
static struct bc_measurement measure_scene(struct bc_scene_build *scene, struct bc_pose *pose,
					   struct sphere *fit)
{
	const struct bc_drawable_plan *first = scene->drawables.data;
	struct bc_measurement result = { .extent = exclude_outliers(scene) };
	if (scene->drawables.count == 1 && !pose->model->rig.node_count) {
		/* The geometry's own fit is exact. */
		const struct bc_matrix *matrix = &first->attachment.matrix;
		*fit = (struct sphere){ bc_matrix_get_column(matrix, 3), matrix->m[0][0] };
		result.radius = bc_extent_get_diagonal(&result.extent) > 0 ? fit->radius : 0;
		return result;
	}
	/* Poses are in fixed point, so they are measured under a rough fit. */
	result.radius = bc_extent_get_diagonal(&result.extent) / 2;
	const struct sphere rough = *fit = (struct sphere){ bc_extent_get_center(&result.extent),
							    result.radius > 0 ? result.radius : 1 };
	apply_fit(scene, rough);
	struct bc_measurement measured = fits_animation(scene)
						 ? bc_measure_animation(scene, pose)
						 : bc_measure_default_pose(scene, pose);
	if (bc_extent_is_empty(&measured.extent))
		return result;
	measured.extent = (struct bc_extent){ to_scene_space(measured.extent.low, rough),
					      to_scene_space(measured.extent.high, rough) };
	measured.radius *= rough.radius;
	struct bc_vector *hull = measured.hull.data;
	for (size_t i = 0; i < measured.hull.count; i++)
		hull[i] = to_scene_space(hull[i], rough);
	*fit = (struct sphere){ bc_extent_get_center(&measured.extent),
				measured.radius > 0 ? measured.radius : rough.radius };
	return measured;
}

static struct bc_vec3 round_point(struct bc_vector point, struct sphere fit)
{
	point = bc_vector_subtract(point, fit.center);
	return (struct bc_vec3){ bc_fixed_from_double(point.x / fit.radius),
				 bc_fixed_from_double(point.y / fit.radius),
				 bc_fixed_from_double(point.z / fit.radius) };
}

static struct bc_bounds round_bounds(struct bc_extent extent, double radius, struct sphere fit)
{
	return (struct bc_bounds){ round_point(extent.low, fit), round_point(extent.high, fit),
				   bc_fixed_from_double(radius / fit.radius) };
}

/* upright is a rotation by a right angle or none, so its transpose maps boxes back exactly. */
static struct bc_extent to_file_axes(const struct bc_matrix *upright, struct bc_extent extent)
{
	const struct bc_vector corners[2] = { extent.low, extent.high };
	struct bc_extent result = BC_EMPTY_EXTENT;
	for (int i = 0; i < 2; i++) {
		struct bc_vector corner = {
			bc_vector_dot(bc_matrix_get_column(upright, 0), corners[i]),
			bc_vector_dot(bc_matrix_get_column(upright, 1), corners[i]),
			bc_vector_dot(bc_matrix_get_column(upright, 2), corners[i])
		};
		bc_extent_add(&result, corner, corner);
	}
	return result;
}

static void store_bounds(struct bc_scene_build *scene, const struct bc_measurement *measured,
			 struct sphere fit)
{
	struct bc_model *model = scene->build.model;
	model->bounds = round_bounds(measured->extent, measured->radius, fit);
	model->file_bounds = round_bounds(to_file_axes(&scene->upright, measured->extent),
					  measured->radius, (struct sphere){ .radius = 1 });
	if (!measured->hull.count)
		return;
	model->hull_points =
		bc_build_allocate(&scene->build, measured->hull.count, sizeof *model->hull_points);
	for (size_t i = 0; model->hull_points && i < measured->hull.count; i++)
		model->hull_points[model->hull_point_count++] =
			round_point(((struct bc_vector *)measured->hull.data)[i], fit);
}

static void check_coordinates(struct bc_build *build)
{
	const struct bc_bounds *bounds = &build->model->bounds;
	/* The bounds are rounded, so a vertex right at the limit may seem to lie just past it. */
	const bc_fixed limit = BC_MAX_COORDINATE + BC_ONE / 256;
	if (BC_MIN(BC_MIN(bounds->min.x, bounds->min.y), bounds->min.z) < -limit ||
	    BC_MAX(BC_MAX(bounds->max.x, bounds->max.y), bounds->max.z) > limit)
		bc_build_fail(build, -ERANGE,
			      "a coordinate in model space exceeds the limit of 1000000");
}

static void store_default_pose(struct bc_model *model, struct bc_pose *pose)
{
	bc_pose_reset(pose);
	bc_pose_update(pose);
	for (uint32_t i = 0; i < model->drawable_count; i++) {
		const struct bc_material *materials = model->drawables[i].materials;
		model->drawables[i] = pose->drawables[i];
		model->drawables[i].materials = materials;
	}
	for (uint32_t i = 0; i < model->light_count; i++)
		model->lights[i] = pose->lights[i];
	if (model->rig.joint_count)
		model->default_pose = pose;
	else
		bc_pose_destroy(pose);
}

void bc_scene_fit(struct bc_scene_build *scene)
{
	struct bc_build *build = &scene->build;
	const struct bc_load_options *options = &build->mesh->options;
	struct bc_pose *pose;
	struct sphere fit;
	build->status = bc_pose_create(build->model, &pose, build->error);
	if (!pose)
		return;
	struct bc_measurement measured = measure_scene(scene, pose, &fit);
	if (options->keep_coordinates) {
		fit = (struct sphere){ .radius = 1 };
	} else if (options->bounds_radius) {
		const struct bc_vec3 *center = &options->bounds_center;
		const struct bc_vector fixed = { (double)center->x, (double)center->y,
						 (double)center->z };
		fit = (struct sphere){ bc_matrix_transform_point(
					       &scene->upright,
					       bc_vector_scale(fixed, 1 / (double)BC_ONE)),
				       (double)options->bounds_radius / (double)BC_ONE };
	}
	apply_fit(scene, fit);
	store_bounds(scene, &measured, fit);
	bc_array_finish(&measured.hull);
	check_coordinates(build);
	store_default_pose(build->model, pose);
}
