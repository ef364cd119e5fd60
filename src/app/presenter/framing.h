/* --distance auto for one screen: caches the camera's fit, and eases from one fit to the next. */
#ifndef APP_PRESENTER_FRAMING_H
#define APP_PRESENTER_FRAMING_H

#include "app/input/view.h"

/* The parts of a struct bc_camera that a fit sets. */
struct camera_position {
	bc_fixed translation[3], distance;
};

/* All zeros has no fit, so the next one applies at once. */
struct framing {
	uint64_t screen_hash, inputs_hash; /* of what target was computed from */
	struct camera_position start, target;
	int64_t ease_end_time;
};

struct framing_request {
	const struct view *view;
	const struct bc_frame *screen; /* as for bc_scene_fit_camera() */
	int64_t now;
	bool eases;
};

/* Positions the camera of scene, which has no zoom yet, for its first object. */
int framing_apply(struct framing *framing, const struct framing_request *request,
		  struct bc_scene *scene, struct bc_error *error);

#endif
