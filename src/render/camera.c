#include "render/camera.h"

#include "math/fixed.h"
#include "render/scene.h"

#include <string.h>

/* Keeps divisions by the near plane in range; about 1e-7. */
#define MIN_NEAR_PLANE (BC_ONE >> 23)

/* Light space: L, the component of H perpendicular to L, and their cross product. In this basis N.L
 * is one coordinate of N, and N.H needs only two. */
static const bc_fixed light_axes[3][3] = {
	{ BC_FIXED(-0.3333333333), BC_FIXED(0.6666666667), BC_FIXED(0.6666666667) },
	{ BC_FIXED(0.2981423970), BC_FIXED(-0.5962847940), BC_FIXED(0.7453559925) },
	{ BC_FIXED(0.8944271910), BC_FIXED(0.4472135955), 0 },
};

/* ASCII shading uses N.V in place of N.L. */
static const bc_fixed viewer_axes[3][3] = { { 0, 0, BC_ONE }, { BC_ONE, 0, 0 }, { 0, BC_ONE, 0 } };

static bc_fixed dequantize_length(int32_t length)
{
	return (bc_fixed)length << (32 - BC_POSITION_BITS);
}

struct bc_transform bc_transform_or_identity(const struct bc_transform *transform)
{
	static const struct bc_transform zero;
	return memcmp(transform, &zero, sizeof zero) ? *transform : bc_transform_identity();
}

struct bc_model_view bc_compute_model_view(const struct bc_camera *camera,
					   const struct bc_object *object,
					   const struct bc_drawable *drawable)
{
	struct bc_model_view result = {
		.matrix = bc_transform_multiply(
			bc_transform_or_identity(&camera->view),
			bc_transform_multiply(bc_transform_or_identity(&object->transform),
					      drawable->transform)),
	};
	bc_fixed *z = result.matrix.m[2], box = 0;
	z[3] -= camera->distance;
	for (int i = 0; i < 3; i++)
		box += bc_product((bc_fixed)bc_magnitude(z[i]),
				  dequantize_length(drawable->geometry->half_size[i]));
	bc_fixed sphere = bc_length(z);
	result.min_distance = -z[3] - sphere;
	result.max_distance = -z[3] + sphere;
	result.min_box_distance = -z[3] - BC_MIN(box, sphere);
	return result;
}

/* The default follows the camera's distance and the scene's extent, so that neither clipping nor
 * depth precision depends on the unit of length. */
static bc_fixed get_near_plane(const struct bc_camera *camera, bc_fixed max_distance)
{
	if (camera->near_plane)
		return BC_MAX(camera->near_plane, MIN_NEAR_PLANE);
	bc_fixed plane = BC_MIN(BC_ONE / 50, max_distance / 100);
	if (camera->distance)
		plane = BC_CLAMP(plane, camera->distance / 1000, camera->distance / 10);
	return BC_MAX(plane, BC_MAX(BC_MIN(max_distance >> 20, BC_ONE / 50), MIN_NEAR_PLANE));
}

/* In units of the guard band's radius. shorter_side is in pixel widths. */
static bc_fixed get_focal_length(const struct bc_camera *camera, int shorter_side)
{
	bc_fixed sine, cosine;
	bc_sine_cosine(camera->fov / 2, &sine, &cosine);
	return bc_fixed_divide(cosine * shorter_side, sine << (BC_GUARD_BITS + 1));
}

struct bc_frustum bc_compute_frustum(const struct bc_scene *scene, const struct bc_frame *frame,
				     int pixel_height, bc_fixed min_distance, bc_fixed max_distance)
{
	struct bc_frustum frustum = { .scene = scene };
	frustum.focal_length = get_focal_length(&scene->camera,
						BC_MIN(frame->width, frame->height * pixel_height));

	/* The frame's rotation is folded into the projection. */
	bc_fixed sine, cosine;
	bc_sine_cosine(frame->rotation * BC_ONE, &sine, &cosine);
	sine = bc_product(sine, frustum.focal_length);
	cosine = bc_product(cosine, frustum.focal_length);
	frustum.screen_matrix[BC_X][0] = cosine;
	frustum.screen_matrix[BC_X][1] = sine;
	frustum.screen_matrix[BC_Y][0] = sine / pixel_height;
	frustum.screen_matrix[BC_Y][1] = -cosine / pixel_height;

	/* The depth range is fitted to the scene, with a margin so that rounding clips nothing. */
	const bc_fixed plane = frustum.near_plane = get_near_plane(&scene->camera, max_distance);
	max_distance = BC_MAX(max_distance, plane);
	min_distance = BC_CLAMP(min_distance, plane, max_distance);
	frustum.near = BC_MAX(min_distance - min_distance / 256, plane);
	frustum.far = max_distance + max_distance / 256;
	bool ortho = scene->camera.projection == BC_PROJECTION_ORTHO;
	frustum.depth_scale = bc_fixed_divide(ortho ? scene->camera.distance : frustum.near,
					      frustum.far - frustum.near);
	return frustum;
}

/* The depth change of a step toward the eye that is BIAS_PIXELS pixels long. */
static int32_t compute_line_depth_bias(const struct bc_frustum *frustum, bc_fixed magnification)
{
	enum {
		BIAS_PIXELS = 2
	};
	bc_fixed bias =
		bc_fixed_divide(bc_product(frustum->depth_scale, magnification) * BIAS_PIXELS,
				frustum->focal_length << BC_GUARD_BITS);
	return (int32_t)(BC_MIN(bias, BC_ONE / 8) >> (32 - BC_DEPTH_BITS));
}

/* Clip coordinates are homogeneous, so each draw's matrix is scaled to use all 32 bits. */
static void set_projection(struct bc_draw *draw, const struct bc_frustum *frustum,
			   const struct bc_model_view *model_view)
{
	const struct bc_camera *camera = &frustum->scene->camera;
	const bc_fixed(*matrix)[4] = model_view->matrix.m;
	bool ortho = camera->projection == BC_PROJECTION_ORTHO;
	enum {
		MIN_W = 16,
		ROW_SUMS,
		VALUE_COUNT = ROW_SUMS + 4
	};
	bc_fixed values[VALUE_COUNT] = {};
	for (int j = 0; j < 4; j++) {
		for (int row = BC_X; row <= BC_Y; row++)
			values[4 * row + j] =
				bc_product(frustum->screen_matrix[row][0], matrix[0][j]) +
				bc_product(frustum->screen_matrix[row][1], matrix[1][j]);
		values[4 * BC_DEPTH + j] = bc_product(matrix[2][j] + (j == 3 ? frustum->far : 0),
						      frustum->depth_scale);
		values[4 * BC_W + j] = !ortho ? -matrix[2][j] : j == 3 ? camera->distance : 0;
		for (int row = 0; row < 4; row++)
			values[ROW_SUMS + row] +=
				(bc_fixed)bc_magnitude(bc_saturate(values[4 * row + j]));
	}
	values[MIN_W] =
		ortho ? camera->distance : BC_MAX(model_view->min_box_distance, frustum->near);
	if (draw->geometry->info.lines)
		draw->line_depth_bias = compute_line_depth_bias(
			frustum, ortho ? BC_ONE : bc_fixed_divide(frustum->far, values[MIN_W]));
	bc_rescale(values, VALUE_COUNT, BC_CLIP_BITS);

	for (size_t row = 0; row < 4; row++) {
		for (size_t j = 0; j < 4; j++)
			draw->clip_matrix[row][j] = (int32_t)values[4 * row + j];
		draw->row_length[row] = (int32_t)bc_length(&values[4 * row]) + 1;
	}
	draw->min_w = (int32_t)BC_MAX(values[MIN_W] - values[MIN_W] / 1024, 2);

	if (draw->geometry->info.points) {
		bc_fixed side = bc_product(BC_MAX(draw->row_length[BC_X], draw->row_length[BC_Y]),
					   dequantize_length(draw->geometry->point_size));
		bc_fixed radius = (side << (BC_GUARD_BITS + BC_SUBPIXEL_BITS - 1)) / draw->min_w;
		draw->point_radius = (int32_t)BC_MIN(radius, 1 << 29);
	}
}

/* The cofactor matrix is the normal matrix, and its transpose is the inverse times the
 * determinant. */
static void set_orientation(struct bc_draw *draw, const struct bc_frustum *frustum,
			    const struct bc_transform *matrix)
{
	bc_fixed linear[9], cofactors[3][3], shift[3];
	for (size_t i = 0; i < 3; i++)
		memcpy(&linear[3 * i], matrix->m[i], 3 * sizeof *linear);
	int exponent = bc_rescale(linear, 9, 33);
	for (size_t i = 0; i < 3; i++) {
		bc_cross(&linear[3 * ((i + 1) % 3)], &linear[3 * ((i + 2) % 3)], cofactors[i]);
		shift[i] =
			bc_product(-matrix->m[i][3], (bc_fixed)1 << BC_CLAMP(32 + exponent, 0, 60));
	}
	bc_fixed determinant = bc_dot(linear, cofactors[0]);
	draw->mirrored = determinant < 0;

	bool ortho = frustum->scene->camera.projection == BC_PROJECTION_ORTHO;
	const bc_fixed(*axes)[3] =
		frustum->scene->shading == BC_SHADING_ASCII ? viewer_axes : light_axes;
	bc_fixed eye[4] = { [3] = ortho ? 0 : determinant }, normal_matrix[9];
	for (int j = 0; j < 3; j++) {
		const bc_fixed column[3] = { cofactors[0][j], cofactors[1][j], cofactors[2][j] };
		eye[j] = ortho ? column[2] : bc_dot(column, shift);
		for (int i = 0; i < 3; i++)
			normal_matrix[3 * i + j] = bc_dot(axes[i], column);
	}
	bc_rescale(eye, 4, 28);
	bc_rescale(normal_matrix, 9, BC_NORMAL_MATRIX_BITS);
	int sign = draw->mirrored ? -1 : 1;
	for (int i = 0; i < 4; i++)
		draw->eye[i] = (int32_t)eye[i] * sign;
	for (int i = 0; i < 9; i++)
		draw->normal_matrix[i / 3][i % 3] = (int32_t)normal_matrix[i] * sign;
}

void bc_draw_init(struct bc_draw *draw, const struct bc_frustum *frustum,
		  const struct bc_object *object, const struct bc_model_view *model_view)
{
	const bool crosses_near_plane = model_view->min_box_distance < frustum->near_plane;
	*draw = (struct bc_draw){
		.geometry = draw->geometry,
		.materials = draw->materials,
		.object = draw->object,
		.node = draw->node,
		.first_group = draw->first_group,
		.color = object->color | 0xff000000,
		.tint = draw->tint,
		.recolor = object->recolor,
		.crosses_near_plane = crosses_near_plane,
		/* The back faces of a closed surface are visible if the near plane intersects it.
		 */
		.cull_flags =
			BC_MESHLET_SINGLE_SIDED | (crosses_near_plane ? 0 : BC_MESHLET_CLOSED),
	};
	set_projection(draw, frustum, model_view);
	set_orientation(draw, frustum, &model_view->matrix);
}

struct bc_vec3 bc_unproject_pixel(const struct bc_frustum *frustum, const struct bc_frame *frame,
				  int x, int y, int32_t depth)
{
	const struct bc_camera *camera = &frustum->scene->camera;
	const bool ortho = camera->projection == BC_PROJECTION_ORTHO;
	const bc_fixed fraction = (bc_fixed)depth * (1 << (32 - BC_DEPTH_BITS));
	const bc_fixed distance =
		ortho ? frustum->far - bc_product(fraction, frustum->far - frustum->near)
		      : bc_product(frustum->far, bc_fixed_divide(frustum->depth_scale,
								 fraction + frustum->depth_scale));
	const bc_fixed w = ortho ? camera->distance : distance;
	const bc_fixed diameter = frustum->focal_length << (BC_GUARD_BITS + 1);
	const struct bc_vec3 in_view = {
		bc_product(w, bc_fixed_divide((2 * x + 1 - frame->width) * BC_ONE, diameter)),
		bc_product(w, bc_fixed_divide((frame->height - 2 * y - 1) * BC_ONE, diameter)),
		camera->distance - distance,
	};
	return bc_transform_point(bc_transform_inverse(bc_transform_or_identity(&camera->view)),
				  in_view);
}

bool bc_camera_project(const struct bc_camera *camera, int width, int height, struct bc_vec3 point,
		       struct bc_vec3 *pixel)
{
	const struct bc_vec3 in_view =
		bc_transform_point(bc_transform_or_identity(&camera->view), point);
	const bc_fixed distance = bc_saturate(camera->distance) - in_view.z;
	if (distance <= 0 || camera->fov < BC_MIN_FOV || camera->fov > BC_MAX_FOV ||
	    BC_MIN(width, height) < 1 || BC_MAX(width, height) > BC_MAX_FRAME_SIZE)
		return false;
	const bc_fixed w = camera->projection == BC_PROJECTION_ORTHO ? camera->distance : distance;
	const bc_fixed scale = get_focal_length(camera, BC_MIN(width, height)) << BC_GUARD_BITS;
	*pixel = (struct bc_vec3){
		width * BC_ONE / 2 + bc_product(bc_fixed_divide(in_view.x, w), scale),
		height * BC_ONE / 2 - bc_product(bc_fixed_divide(in_view.y, w), scale),
		distance,
	};
	return true;
}
