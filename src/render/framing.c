/* Fits the camera to everything that a scene's objects sweep through.
 *
 * Each side of the free area is a plane through the eye with a known normal. The support function
 * of the swept volume in that direction tells where the plane touches it, and the four planes give
 * the eye's position. The support of one rotating vertex has a closed form, and meshlet bounds
 * exclude most vertices. The camera is translated and never rotated, so the view direction stays.
 */
#include <barecube/render.h>

#include "animation/pose.h"
#include "base/common.h"
#include "base/message.h"
#include "framebuffer/validate.h"
#include "math/fixed.h"
#include "model/model.h"
#include "render/camera.h"
#include "render/overlay/compositor.h"
#include "render/scene.h"

/* The margin around the objects is the image's shorter side over this. */
#define MARGIN_DIVISOR 24
/* Coordinates are normalized to the scene's bounding radius, with this many fractional bits. */
#define COORDINATE_BITS 28
#define UNIT_BITS 30
#define MIN_SUPPORT (-(INT64_C(2) << COORDINATE_BITS))

enum plane_id {
	RIGHT,
	LEFT,
	TOP,
	BOTTOM,
	FRONT,
	PLANE_COUNT
};

struct plane {
	/* For the unit normal n and the sweep's axis a, the rows are the part of n along a, the
	 * rest of n, and n x a. They map a point to (h, c, s), whose distance along n after a
	 * rotation by t is h + c cos t + s sin t. */
	int64_t basis[3][3];
	bc_fixed normal_length;
	int64_t support;
};

struct fit {
	const struct bc_scene *scene;
	struct bc_transform view; /* with the pivot at its origin */
	bc_fixed radius;          /* about the pivot; conservative */
	bool any_orientation;
	int64_t sine, cosine; /* of the amplitude */
	struct plane planes[PLANE_COUNT];
};

/* Positions in the unit sphere: a geometry's vertices, or the origin alone. */
struct point_set {
	struct bc_transform transform;      /* to the view */
	const struct bc_drawable *drawable; /* nullptr for the origin */
	const struct bc_bounds *limit;      /* in model space; nullptr for none */
};

/* Maps stored positions to one plane's (h, c, s). */
struct plane_matrix {
	int64_t m[3][4];
};

static int64_t get_square_root(int64_t value)
{
	/* Newton's method from above, which ends at the floor. */
	int64_t root = INT64_C(1) << (65 - __builtin_clzll((uint64_t)value | 1)) / 2;
	for (int64_t next; root && (next = (root + value / root) / 2) < root;)
		root = next;
	return root;
}

/* Returns the support of the swept position, or any value up to threshold if it is no greater. */
static int64_t get_point_support(const struct fit *fit, const struct plane_matrix *matrix,
				 const int32_t position[3], int64_t threshold)
{
	int64_t mapped[3];
	for (int i = 0; i < 3; i++) {
		const int64_t *row = matrix->m[i];
		mapped[i] = row[3] +
			    ((row[0] * position[0] + row[1] * position[1] + row[2] * position[2]) >>
			     BC_POSITION_BITS);
	}
	int64_t h = mapped[0], c = mapped[1], s = mapped[2] < 0 ? -mapped[2] : mapped[2];
	int64_t squared_radius = c * c + s * s;
	if (fit->any_orientation) {
		squared_radius += h * h;
		h = 0;
	} else if (fit->cosine > -(1 << UNIT_BITS) &&
		   (s * fit->cosine > c * fit->sine || !fit->sine)) {
		/* The point does not reach the plane's normal, so an end of its arc is nearest. */
		return h + ((c * fit->cosine + s * fit->sine) >> UNIT_BITS);
	}
	if (threshold >= h && (threshold - h) * (threshold - h) >= squared_radius)
		return threshold;
	return h + get_square_root(squared_radius);
}

/* A model's bounds leave out stray geometry, such as a purge line, which must not decide the fit.
 */
static bool is_outlier(const struct point_set *points, const int32_t position[3])
{
	const struct bc_bounds *limit = points->limit;
	if (!limit)
		return false;
	const bc_fixed unit = BC_ONE >> BC_POSITION_BITS, slack = limit->radius / 64;
	struct bc_vec3 point = bc_transform_point(
		points->drawable->transform,
		(struct bc_vec3){ position[0] * unit, position[1] * unit, position[2] * unit });
	return BC_MAX(limit->min.x - point.x, point.x - limit->max.x) > slack ||
	       BC_MAX(limit->min.y - point.y, point.y - limit->max.y) > slack ||
	       BC_MAX(limit->min.z - point.z, point.z - limit->max.z) > slack;
}

static void add_vertices(const struct fit *fit, const struct plane_matrix *matrix,
			 const struct point_set *points, uint32_t meshlet_index, uint32_t max_count,
			 int64_t *support)
{
	const struct bc_geometry *geometry = points->drawable->geometry;
	const struct bc_meshlet *meshlet = &geometry->meshlets[meshlet_index];
	const struct bc_meshlet_layout layout = bc_meshlet_get_layout(meshlet);
	const int32_t *data = (const int32_t *)geometry->data + meshlet->data;
	for (uint32_t i = 0; i < BC_MIN(meshlet->vertex_count, max_count); i++) {
		const int32_t position[3] = { data[layout.position[0] + i],
					      data[layout.position[1] + i],
					      data[layout.position[2] + i] };
		int64_t value = get_point_support(fit, matrix, position, *support);
		if (value > *support && !is_outlier(points, position))
			*support = value;
	}
}

/* scale is an upper bound on the length that the matrix gives a unit vector. */
static void update_support(const struct fit *fit, const struct plane_matrix *matrix, int64_t scale,
			   const struct point_set *points, int64_t *support)
{
	const int32_t origin[3] = {};
	const int64_t origin_support = get_point_support(fit, matrix, origin, *support - scale);
	if (!points->drawable)
		*support = BC_MAX(*support, origin_support);
	if (!points->drawable || origin_support + scale <= *support)
		return;
	const struct bc_geometry *geometry = points->drawable->geometry;
	/* One vertex of each meshlet gives a lower bound that excludes most of them. */
	for (uint32_t i = 0; i < geometry->meshlet_count; i++)
		add_vertices(fit, matrix, points, i, 1, support);
	for (uint32_t i = 0; i < geometry->meshlet_count; i++) {
		const struct bc_meshlet_group *group = &geometry->groups[i / BC_GROUP_MESHLETS];
		const uint32_t lane = i % BC_GROUP_MESHLETS;
		const int32_t center[3] = { group->center[0][lane], group->center[1][lane],
					    group->center[2][lane] };
		int64_t threshold = *support - (scale * group->radius[lane] >> BC_POSITION_BITS);
		if (get_point_support(fit, matrix, center, threshold) > threshold)
			add_vertices(fit, matrix, points, i, BC_MESHLET_VERTICES, support);
	}
}

/* An upper bound on the spectral norm, by Gershgorin's theorem, which is exact for a similarity. */
static int64_t get_max_scale(const struct plane_matrix *matrix)
{
	int64_t max_sum = 0;
	for (int i = 0; i < 3; i++) {
		int64_t sum = 0;
		for (int j = 0; j < 3; j++) {
			const int64_t *a = matrix->m[i], *b = matrix->m[j];
			sum += (int64_t)bc_magnitude(a[0] * b[0] + a[1] * b[1] + a[2] * b[2]);
		}
		max_sum = BC_MAX(max_sum, sum);
	}
	return get_square_root(max_sum) + 1;
}

static void add_point_set(struct fit *fit, const struct point_set *points)
{
	struct plane_matrix normalized;
	for (int i = 0; i < 3; i++)
		for (int j = 0; j < 4; j++)
			normalized.m[i][j] =
				bc_fixed_divide(points->transform.m[i][j], fit->radius) >>
				(32 - COORDINATE_BITS);
	const int64_t scale = get_max_scale(&normalized);
	/* A sphere has the same support in every direction. */
	for (int id = 0; id < (fit->any_orientation ? 1 : PLANE_COUNT); id++) {
		struct plane *plane = &fit->planes[id];
		struct plane_matrix matrix = normalized;
		for (int i = 0; !fit->any_orientation && i < 3; i++)
			for (int j = 0; j < 4; j++)
				matrix.m[i][j] = (plane->basis[i][0] * normalized.m[0][j] +
						  plane->basis[i][1] * normalized.m[1][j] +
						  plane->basis[i][2] * normalized.m[2][j]) >>
						 UNIT_BITS;
		update_support(fit, &matrix, scale, points, &plane->support);
	}
}

static void grow_radius(struct fit *fit, const struct point_set *points)
{
	/* The sum of magnitudes bounds the image of the unit sphere, which holds the positions. */
	bc_fixed sum = 0;
	for (int i = 0; i < 3; i++)
		for (int j = 0; j < 4; j++)
			sum = bc_saturate(sum + (bc_fixed)bc_magnitude(points->transform.m[i][j]));
	fit->radius = BC_MAX(fit->radius, sum);
}

typedef void point_set_visitor(struct fit *fit, const struct point_set *points);

static void visit_point(struct fit *fit, point_set_visitor *visit, struct bc_vec3 point)
{
	visit(fit,
	      &(struct point_set){
		      .transform.m = { { [3] = point.x }, { [3] = point.y }, { [3] = point.z } } });
}

static void visit_object(struct fit *fit, point_set_visitor *visit, const struct bc_object *object)
{
	const struct bc_model *model = object->model;
	const struct bc_transform model_view =
		bc_transform_multiply(fit->view, bc_transform_or_identity(&object->transform));
	for (uint32_t i = 0; i < model->hull_point_count; i++)
		visit_point(fit, visit, bc_transform_point(model_view, model->hull_points[i]));
	if (model->hull_point_count)
		return;
	const struct bc_drawable *drawables = bc_pose_get_drawables(model, object->pose);
	for (const struct bc_drawable *each = drawables; each < drawables + model->drawable_count;
	     each++)
		if (!each->hidden)
			visit(fit, &(struct point_set){
					   bc_transform_multiply(model_view, each->transform), each,
					   object->pose ? nullptr : &model->bounds });
}

static void visit_scene(struct fit *fit, point_set_visitor *visit)
{
	for (size_t i = 0; i < fit->scene->object_count; i++)
		visit_object(fit, visit, &fit->scene->objects[i]);
}

static struct plane make_plane(bc_fixed x, bc_fixed y, bc_fixed z, const bc_fixed axis[3])
{
	bc_fixed normal[3] = { x, y, z }, tangent[3];
	struct plane plane = { .normal_length = bc_length(normal), .support = MIN_SUPPORT };
	bc_normalize(normal);
	bc_cross(normal, axis, tangent);
	for (int i = 0; i < 3; i++) {
		bc_fixed axial = bc_product(bc_dot(normal, axis), axis[i]);
		plane.basis[0][i] = axial >> (32 - UNIT_BITS);
		plane.basis[1][i] = (normal[i] - axial) >> (32 - UNIT_BITS);
		plane.basis[2][i] = tangent[i] >> (32 - UNIT_BITS);
	}
	return plane;
}

/* slopes holds the tangent of each side's angle from the view direction, positive outward. */
static void init_fit(struct fit *fit, const struct bc_scene *scene, const struct bc_sweep *sweep,
		     const bc_fixed slopes[4])
{
	*fit = (struct fit){ .scene = scene,
			     .view = bc_transform_or_identity(&scene->camera.view),
			     .radius = 1,
			     .any_orientation = sweep->any_orientation };
	const bc_fixed pivot[3] = { sweep->pivot.x, sweep->pivot.y, sweep->pivot.z };
	bc_fixed scene_axis[3] = { sweep->axis.x, sweep->axis.y, sweep->axis.z }, axis[3];
	bool rotates = bc_normalize(scene_axis);
	for (int i = 0; i < 3; i++) {
		fit->view.m[i][3] = -bc_dot(fit->view.m[i], pivot);
		axis[i] = bc_dot(fit->view.m[i], scene_axis);
	}
	bc_normalize(axis);
	bc_fixed sine = 0, cosine = rotates ? -BC_ONE : BC_ONE;
	if (rotates && sweep->amplitude && sweep->amplitude < 180 * BC_ONE)
		bc_sine_cosine(sweep->amplitude, &sine, &cosine);
	fit->sine = sine >> (32 - UNIT_BITS);
	fit->cosine = cosine >> (32 - UNIT_BITS);
	const bool perspective = scene->camera.projection == BC_PROJECTION_PERSPECTIVE;
	fit->planes[RIGHT] = make_plane(BC_ONE, 0, slopes[RIGHT] * perspective, axis);
	fit->planes[LEFT] = make_plane(-BC_ONE, 0, slopes[LEFT] * perspective, axis);
	fit->planes[TOP] = make_plane(0, BC_ONE, slopes[TOP] * perspective, axis);
	fit->planes[BOTTOM] = make_plane(0, -BC_ONE, slopes[BOTTOM] * perspective, axis);
	fit->planes[FRONT] = make_plane(0, 0, BC_ONE, axis);
}

static void compute_slopes(bc_fixed fov, struct bc_size image, struct bc_rect area,
			   bc_fixed slopes[4])
{
	int shorter_side = BC_MIN(image.width, image.height);
	int margin = BC_MIN(shorter_side / MARGIN_DIVISOR, BC_MIN(area.width, area.height) / 8);
	/* In half pixels from the center. */
	const int offsets[] = { [RIGHT] = 2 * (area.x + area.width - margin) - image.width,
				[LEFT] = image.width - 2 * (area.x + margin),
				[TOP] = image.height - 2 * (area.y + margin),
				[BOTTOM] = 2 * (area.y + area.height - margin) - image.height };
	bc_fixed sine, cosine;
	bc_sine_cosine(fov / 2, &sine, &cosine);
	for (int i = 0; i < 4; i++)
		slopes[i] = bc_fixed_divide(sine * offsets[i], cosine * shorter_side);
}

static void position_camera(const struct fit *fit, const bc_fixed slopes[4],
			    struct bc_camera *camera)
{
	bc_fixed supports[PLANE_COUNT];
	for (int id = 0; id < PLANE_COUNT; id++) {
		int64_t support = fit->planes[fit->any_orientation ? 0 : id].support;
		supports[id] =
			bc_product(bc_product(support * (BC_ONE >> COORDINATE_BITS), fit->radius),
				   fit->planes[id].normal_length);
	}
	bc_fixed width_distance =
		bc_fixed_divide(supports[RIGHT] + supports[LEFT], slopes[RIGHT] + slopes[LEFT]);
	bc_fixed height_distance =
		bc_fixed_divide(supports[TOP] + supports[BOTTOM], slopes[TOP] + slopes[BOTTOM]);
	bc_fixed distance = BC_MAX(width_distance, height_distance);
	bc_fixed min_depth = supports[FRONT] + 2 * BC_MAX(camera->near_plane, fit->radius / 256);
	if (camera->projection == BC_PROJECTION_PERSPECTIVE)
		distance = BC_MAX(distance, min_depth);
	camera->distance = distance = BC_CLAMP(distance, BC_ONE >> 20, BC_MAX_COORDINATE);
	/* The offsets leave equal space on opposite sides. */
	const bc_fixed offsets[3] = {
		(supports[RIGHT] - supports[LEFT] +
		 bc_product(slopes[LEFT] - slopes[RIGHT], distance)) /
			2,
		(supports[TOP] - supports[BOTTOM] +
		 bc_product(slopes[BOTTOM] - slopes[TOP], distance)) /
			2,
		BC_MAX(0, min_depth - distance),
	};
	camera->view = fit->view;
	for (int i = 0; i < 3; i++)
		camera->view.m[i][3] = BC_CLAMP(fit->view.m[i][3] - offsets[i], -BC_MAX_COORDINATE,
						BC_MAX_COORDINATE);
}

static struct bc_camera fit_area(const struct bc_scene *scene, const struct bc_sweep *sweep,
				 struct bc_size image, struct bc_rect area)
{
	struct bc_camera camera = scene->camera;
	bc_fixed slopes[4];
	struct fit fit;
	compute_slopes(camera.fov, image, area, slopes);
	init_fit(&fit, scene, sweep, slopes);
	visit_scene(&fit, grow_radius);
	visit_scene(&fit, add_point_set);
	if (fit.planes[0].support > MIN_SUPPORT) /* else everything is hidden */
		position_camera(&fit, slopes, &camera);
	return camera;
}

/* Fits the part of area beside the logo, centered, or the part below it, whichever shows the
 * objects larger. */
static struct bc_camera fit_around_logo(const struct bc_scene *scene, const struct bc_sweep *sweep,
					struct bc_size image, struct bc_rect area)
{
	const struct bc_rect logo = bc_overlay_get_logo_rect(scene->overlay.logo, image);
	const struct bc_rect beside =
		bc_rect_intersect(area, (struct bc_rect){ image.width - logo.x, 0,
							  2 * logo.x - image.width, image.height });
	const struct bc_rect below = bc_rect_intersect(
		area, (struct bc_rect){ 0, logo.y + logo.height, image.width, image.height });
	if (bc_rect_is_empty(beside) || bc_rect_is_empty(below))
		return fit_area(scene, sweep, image, area);
	const struct bc_camera beside_camera = fit_area(scene, sweep, image, beside);
	const struct bc_camera below_camera = fit_area(scene, sweep, image, below);
	return below_camera.distance < beside_camera.distance ? below_camera : beside_camera;
}

static int validate_sweep(const struct bc_sweep *sweep, struct bc_error *error)
{
	const bc_fixed limit = BC_MAX_COORDINATE;
	const struct bc_vec3 pivot = sweep->pivot, axis = sweep->axis;
	const struct {
		const char *name;
		bc_fixed value, min;
	} fields[] = {
		{ "sweep.pivot.x", pivot.x, -limit },      { "sweep.pivot.y", pivot.y, -limit },
		{ "sweep.pivot.z", pivot.z, -limit },      { "sweep.axis.x", axis.x, -limit },
		{ "sweep.axis.y", axis.y, -limit },        { "sweep.axis.z", axis.z, -limit },
		{ "sweep.amplitude", sweep->amplitude, 0 }
	};
	for (size_t i = 0; i < BC_COUNT(fields); i++)
		if (bc_check_range(error, fields[i].name, fields[i].value, fields[i].min, limit))
			return -EINVAL;
	return BC_CHECK_RESERVED(error, "sweep", sweep);
}

int bc_scene_fit_camera(struct bc_scene *scene, const struct bc_sweep *sweep,
			const struct bc_frame *frame, struct bc_error *error)
{
	static const struct bc_sweep no_motion;
	sweep = sweep ? sweep : &no_motion;
	if (bc_frame_validate_layout(frame, error) || bc_scene_validate(scene, error) ||
	    bc_overlay_validate(&scene->overlay, frame, error) || validate_sweep(sweep, error))
		return -EINVAL;
	if (!scene->object_count)
		return 0;
	struct bc_viewport viewport = bc_viewport_from_frame(frame);
	struct bc_size image = bc_viewport_get_upright_size(viewport);
	struct bc_rect area;
	if (bc_overlay_get_free_area(&scene->overlay, viewport, &area) < 0)
		return bc_fail_memory(error);
	if (bc_rect_is_empty(area))
		area = (struct bc_rect){ 0, 0, image.width, image.height };
	scene->camera = scene->overlay.logo ? fit_around_logo(scene, sweep, image, area)
					    : fit_area(scene, sweep, image, area);
	return 0;
}
