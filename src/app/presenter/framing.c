#include "app/presenter/framing.h"

#include "app/hash.h"
#include "app/presenter/transition.h"

#include <string.h>

static uint64_t hash_screen(const struct bc_frame *screen)
{
	const int values[] = { screen->width, screen->height, screen->rotation };
	return hash_bytes(HASH_SEED, values, sizeof values);
}

/* The model is not part of it: a change of model resets the framing. */
static uint64_t hash_inputs(const struct bc_scene *scene, const struct bc_transform *transform,
			    const struct bc_sweep *sweep)
{
	const struct bc_overlay *overlay = &scene->overlay;
	const int64_t values[] = {
		scene->camera.fov,      scene->camera.projection,
		sweep->axis.x,          sweep->axis.y,
		sweep->axis.z,          sweep->amplitude,
		sweep->any_orientation, overlay->show_progress,
		overlay->caption_scale, overlay->caption ? (intptr_t)overlay->font : 0,
		(intptr_t)overlay->logo
	};
	uint64_t hash = hash_bytes(HASH_SEED, values, sizeof values);
	hash = hash_bytes(hash, transform, sizeof *transform);
	hash = hash_bytes(hash, &sweep->pivot, sizeof sweep->pivot);
	return overlay->caption ? hash_bytes(hash, overlay->caption, strlen(overlay->caption))
				: hash;
}

static bc_fixed interpolate(bc_fixed from, bc_fixed to, bc_fixed weight)
{
	return from + bc_fixed_multiply(to - from, weight);
}

static struct camera_position get_position(const struct framing *framing, int64_t now)
{
	bc_fixed weight = get_transition_progress(framing->ease_end_time, now);
	struct camera_position position = {
		.distance = interpolate(framing->start.distance, framing->target.distance, weight)
	};
	for (int i = 0; i < 3; i++)
		position.translation[i] = interpolate(framing->start.translation[i],
						      framing->target.translation[i], weight);
	return position;
}

static int update_target(struct framing *framing, const struct framing_request *request,
			 struct bc_scene scene, struct bc_error *error)
{
	struct bc_object object = scene.objects[0];
	struct bc_sweep sweep = view_get_sweep(request->view, &object.transform);
	uint64_t screen_hash = hash_screen(request->screen);
	/* During pointer input the camera only retreats, so that it does not oscillate. */
	bool only_retreats = request->view->resume_time;
	uint64_t inputs_hash = hash_inputs(&scene, &object.transform, &sweep) + only_retreats;
	bool is_same_screen = screen_hash == framing->screen_hash;
	if (is_same_screen && inputs_hash == framing->inputs_hash)
		return 0;
	scene.objects = &object;
	scene.object_count = 1; /* without the shadow */
	int result = bc_scene_fit_camera(&scene, &sweep, request->screen, error);
	if (result < 0)
		return result;
	const struct bc_transform *view = &scene.camera.view;
	struct camera_position target = { { view->m[0][3], view->m[1][3], view->m[2][3] },
					  scene.camera.distance };
	framing->screen_hash = screen_hash;
	framing->inputs_hash = inputs_hash;
	if (is_same_screen && (memcmp(&target, &framing->target, sizeof target) == 0 ||
			       (only_retreats && target.distance <= framing->target.distance)))
		return 0;
	framing->start = get_position(framing, request->now);
	framing->target = target;
	framing->ease_end_time =
		is_same_screen && request->eases ? get_transition_end_time(request->now) : 0;
	return 0;
}

int framing_apply(struct framing *framing, const struct framing_request *request,
		  struct bc_scene *scene, struct bc_error *error)
{
	int result = update_target(framing, request, *scene, error);
	if (result < 0)
		return result;
	struct camera_position position = get_position(framing, request->now);
	for (int i = 0; i < 3; i++)
		scene->camera.view.m[i][3] = position.translation[i];
	scene->camera.distance = position.distance;
	return 0;
}
