#include "render/pbr/view_space.h"

#include "animation/pose.h"
#include <math.h>

void bc_pbr_view_set_projection(struct bc_pbr_view *view, const struct bc_frustum *frustum,
				const struct bc_frame *frame)
{
	const struct bc_camera *camera = &frustum->scene->camera;
	const int size[2] = { frame->width, frame->height };
	float (*to_pixel)[3] = view->to_pixel;
	for (int axis = 0; axis < 2; axis++) {
		for (int k = 0; k < 2; k++)
			to_pixel[axis][k] = bc_fixed_to_float(frustum->screen_matrix[axis][k]) *
					    (1 << BC_GUARD_BITS);
		view->last_pixel[axis] = (float)(size[axis] - 1);
		to_pixel[axis][2] = view->last_pixel[axis] / 2;
	}
	const float determinant = to_pixel[0][0] * to_pixel[1][1] - to_pixel[0][1] * to_pixel[1][0];
	for (int axis = 0; axis < 2; axis++) {
		float *row = view->to_ray[axis];
		row[axis] = to_pixel[1 - axis][1 - axis] / determinant;
		row[1 - axis] = -to_pixel[axis][1 - axis] / determinant;
		row[2] = -row[0] * to_pixel[0][2] - row[1] * to_pixel[1][2];
	}
	const bool ortho = camera->projection == BC_PROJECTION_ORTHO;
	view->perspective = !ortho;
	view->ortho_distance = ortho ? bc_fixed_to_float(camera->distance) : 0;
}

static float get_length(const float vector[3])
{
	return sqrtf(vector[0] * vector[0] + vector[1] * vector[1] + vector[2] * vector[2]);
}

/* Returns the mean scale, which is never 0. */
static float convert_transform(const struct bc_transform *transform, float linear[3][3],
			       float translation[3])
{
	float scale = 1e-12f;
	for (int row = 0; row < 3; row++) {
		for (int column = 0; column < 3; column++)
			linear[row][column] = bc_fixed_to_float(transform->m[row][column]);
		translation[row] = bc_fixed_to_float(transform->m[row][3]);
	}
	for (int column = 0; column < 3; column++)
		scale += get_length((float[]){ linear[0][column], linear[1][column],
					       linear[2][column] }) /
			 3;
	return scale;
}

/* The cofactors transform normals under any scaling. */
static void set_normal_matrix(struct bc_pbr_draw *draw)
{
	float (*m)[3] = draw->linear;
	float determinant = 0;
	for (int i = 0; i < 3; i++)
		for (int j = 0; j < 3; j++) {
			const int i1 = (i + 1) % 3, i2 = (i + 2) % 3, j1 = (j + 1) % 3,
				  j2 = (j + 2) % 3;
			draw->normal_matrix[i][j] = m[i1][j1] * m[i2][j2] - m[i1][j2] * m[i2][j1];
			determinant += m[i][j] * draw->normal_matrix[i][j];
		}
	const float factor = (determinant < 0 ? -1 : 1) / (draw->scale * draw->scale);
	for (int i = 0; i < 9; i++)
		draw->normal_matrix[i / 3][i % 3] *= factor;
}

void bc_pbr_draw_set_transform(struct bc_pbr_draw *draw, const struct bc_pbr_view *view,
			       const struct bc_frustum *frustum,
			       const struct bc_model_view *model_view)
{
	draw->scale = convert_transform(&model_view->matrix, draw->linear, draw->translation);
	set_normal_matrix(draw);
	/* Refraction takes place at least this far away, to within a factor that matters little. */
	const float depth = bc_fixed_to_float(BC_MAX(
		model_view->min_box_distance, BC_MAX(frustum->near, model_view->max_distance / 8)));
	draw->pixels_per_unit = bc_fixed_to_float(frustum->focal_length) * (1 << BC_GUARD_BITS) /
				(depth * view->perspective + view->ortho_distance);
}

static void transform_vector(const float matrix[3][3], const bc_fixed vector[3], float result[3])
{
	for (int row = 0; row < 3; row++) {
		result[row] = 0;
		for (int column = 0; column < 3; column++)
			result[row] += matrix[row][column] * bc_fixed_to_float(vector[column]);
	}
}

/* unit_length is the length in view space of one of the file's units. */
static struct bc_pbr_light transform_light(const struct bc_punctual_light *source,
					   const float linear[3][3], const float translation[3],
					   float unit_length)
{
	struct bc_pbr_light light = { .is_local = source->type != BC_LIGHT_DIRECTIONAL,
				      .cone_offset = 1 };
	float direction[3], cone_scale = 0;
	transform_vector(linear, source->position, light.position);
	transform_vector(linear, source->direction, direction);
	const float inverse_length = 1 / (get_length(direction) + 1e-20f);
	const float range = bc_fixed_to_float(source->range) * unit_length;
	const bool is_local = source->type != BC_LIGHT_DIRECTIONAL;
	if (is_local && range > 0)
		light.inverse_range_squared = 1 / (range * range);
	if (source->type == BC_LIGHT_SPOT) {
		const float outer = cosf(bc_fixed_to_float(source->outer_angle));
		cone_scale =
			1 / fmaxf(cosf(bc_fixed_to_float(source->inner_angle)) - outer, 0.001f);
		light.cone_offset = -outer * cone_scale;
	}
	for (int k = 0; k < 3; k++) {
		const float toward_light = -direction[k] * inverse_length;
		light.position[k] = is_local ? light.position[k] + translation[k] : toward_light;
		light.cone_axis[k] = toward_light * cone_scale;
		light.intensity[k] = bc_fixed_to_float(source->color[k]) *
				     bc_fixed_to_float(source->intensity) *
				     (is_local ? unit_length * unit_length : 1);
	}
	return light;
}

int bc_pbr_transform_lights(struct bc_pbr_light *lights, const struct bc_camera *camera,
			    const struct bc_object *object)
{
	const struct bc_model *model = object->model;
	if (!model->light_count)
		return 0;
	struct bc_transform model_view = bc_transform_multiply(camera->view, object->transform);
	model_view.m[2][3] -= camera->distance;
	float linear[3][3], translation[3];
	const float unit_length = convert_transform(&model_view, linear, translation) /
				  bc_fixed_to_float(model->file_scale);
	int count = 0;
	const struct bc_punctual_light *sources = bc_pose_get_lights(model, object->pose);
	for (uint32_t i = 0; i < model->light_count; i++)
		if (sources[i].intensity > 0)
			lights[count++] =
				transform_light(&sources[i], linear, translation, unit_length);
	return count;
}
