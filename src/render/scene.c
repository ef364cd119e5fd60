#include "render/scene.h"

#include "animation/pose.h"
#include "base/common.h"
#include "base/message.h"

#include "math/fixed.h"

#include <inttypes.h>
#include <stdio.h>

#define DEFAULT_FOV (40 * BC_ONE)

struct bc_scene bc_scene_default(void)
{
	struct bc_scene scene = {
		.camera = { .view = bc_transform_identity(),
			    .distance = 32 * BC_ONE / 10,
			    .fov = DEFAULT_FOV },
		.samples = 1,
	};
#ifdef BC_HAVE_FLOAT
	scene.samples = 4;
#endif
	return scene;
}

struct bc_camera bc_camera_look_at(struct bc_vec3 eye, struct bc_vec3 target, struct bc_vec3 up)
{
	struct bc_camera camera = { .view = bc_transform_identity(), .fov = DEFAULT_FOV };
	bc_fixed *right = camera.view.m[0], *upward = camera.view.m[1], *back = camera.view.m[2];
	const bc_fixed to[3] = { bc_saturate(target.x), bc_saturate(target.y),
				 bc_saturate(target.z) };
	const bc_fixed from[3] = { eye.x, eye.y, eye.z };
	for (int i = 0; i < 3; i++)
		back[i] = bc_saturate(from[i]) - to[i];
	camera.distance = bc_length(back);
	if (!bc_normalize(back))
		back[2] = BC_ONE;

	/* If up is parallel to the view direction, the next candidate determines the roll. */
	bc_fixed ups[][3] = { { up.x, up.y, up.z }, { 0, 0, -BC_ONE }, { 0, BC_ONE, 0 } };
	for (size_t i = 0; i < BC_COUNT(ups); i++) {
		bc_normalize(ups[i]);
		bc_cross(ups[i], back, right);
		if (bc_length(right) > BC_ONE >> 16)
			break;
	}
	bc_normalize(right);
	bc_cross(back, right, upward);
	for (int i = 0; i < 3; i++)
		camera.view.m[i][3] = -bc_dot(camera.view.m[i], to);
	return camera;
}

/* Formats value with up to six decimals, without floating point. */
static const char *format_fixed(char text[static 32], bc_fixed value)
{
	const uint64_t magnitude = bc_magnitude(value);
	const uint64_t millionths = (magnitude >> 32) * 1000000 +
				    (((magnitude & UINT32_MAX) * 1000000 + (1U << 31)) >> 32);
	int length = snprintf(text, 32, "%s%" PRIu64 ".%06" PRIu64, value < 0 ? "-" : "",
			      millionths / 1000000, millionths % 1000000);
	while (text[length - 1] == '0')
		length--;
	text[length - (text[length - 1] == '.')] = '\0';
	return text;
}

static int check_fixed(struct bc_error *error, const char *field, bc_fixed value, bc_fixed min,
		       bc_fixed max)
{
	char texts[3][32];
	if (value >= min && value <= max)
		return 0;
	return bc_fail(error, -EINVAL, "%s: %s is outside the range %s to %s", field,
		       format_fixed(texts[0], value), format_fixed(texts[1], min),
		       format_fixed(texts[2], max));
}

static int check_transform(struct bc_error *error, const char *field,
			   const struct bc_transform *transform)
{
	for (int i = 0; i < 12; i++)
		if (check_fixed(error, field, transform->m[i / 4][i % 4], -BC_MAX_COORDINATE,
				BC_MAX_COORDINATE))
			return -EINVAL;
	return 0;
}

static int validate_camera(const struct bc_camera *camera, struct bc_error *error)
{
	if (bc_check_range(error, "camera.projection", camera->projection, 0,
			   BC_PROJECTION_ORTHO) ||
	    check_fixed(error, "camera.fov", camera->fov, BC_MIN_FOV, BC_MAX_FOV) ||
	    check_fixed(error, "camera.distance", camera->distance, 0, BC_MAX_COORDINATE) ||
	    check_fixed(error, "camera.near_plane", camera->near_plane, 0, BC_MAX_COORDINATE) ||
	    check_transform(error, "camera.view", &camera->view) ||
	    BC_CHECK_RESERVED(error, "camera", camera))
		return -EINVAL;
	if (camera->distance == 0 && camera->projection == BC_PROJECTION_ORTHO)
		return bc_fail(error, -EINVAL,
			       "camera.distance: 0 is invalid for BC_PROJECTION_ORTHO");
	return 0;
}

static int validate_object(const struct bc_object *object, struct bc_error *error)
{
	if (!object->model)
		return bc_fail(error, -EINVAL, "model is NULL");
	if (object->pose && object->pose->model != object->model)
		return bc_fail(error, -EINVAL, "pose belongs to another model");
	if (check_transform(error, "transform", &object->transform) ||
	    check_fixed(error, "print.progress", object->print.progress, 0, BC_ONE) ||
	    check_fixed(error, "print.ghost_opacity", object->print.ghost_opacity, 0, BC_ONE))
		return -EINVAL;
	return BC_CHECK_RESERVED(error, "", object);
}

int bc_scene_validate(const struct bc_scene *scene, struct bc_error *error)
{
	if (!scene)
		return bc_fail(error, -EINVAL, "scene is NULL");
	if (bc_check_range(error, "scene.shading", scene->shading, 0, BC_SHADING_PBR) ||
	    check_fixed(error, "scene.exposure", scene->exposure, 0, BC_MAX_COORDINATE) ||
	    bc_check_range(error, "scene.render_scale", scene->render_scale, 0,
			   BC_MAX_RENDER_SCALE) ||
	    BC_CHECK_RESERVED(error, "scene.overlay", &scene->overlay) ||
	    BC_CHECK_RESERVED(error, "scene", scene))
		return -EINVAL;
	if (scene->samples != 1 && scene->samples != 4)
		return bc_fail(error, -EINVAL, "scene.samples: %d is not 1 or 4", scene->samples);
	if (scene->object_count && !scene->objects)
		return bc_fail(error, -EINVAL, "scene.objects is NULL, but object_count is %zu",
			       scene->object_count);
	for (size_t i = 0; i < scene->object_count; i++)
		if (validate_object(&scene->objects[i], error))
			return bc_fail(error, -EINVAL, "scene.objects[%zu].%s", i,
				       error ? error->message + (error->message[0] == '.') : "");
	return validate_camera(&scene->camera, error);
}
