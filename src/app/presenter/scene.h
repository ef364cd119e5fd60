/* Composes a struct bc_scene from the settings, the model and the view. */
#ifndef APP_PRESENTER_SCENE_H
#define APP_PRESENTER_SCENE_H

#include "app/assets.h"
#include "app/input/view.h"

struct scene_inputs {
	const struct settings *settings;
	const struct bc_model *model;  /* may be nullptr */
	const struct bc_model *shadow; /* likewise */
	struct bc_pose *pose;          /* nullptr unless the model is animated */
	const struct view *view;
	const char *caption;  /* may be nullptr */
	int64_t progress;     /* like settings->progress */
	const char *osd_text; /* may be empty */
	bool can_step;        /* a tap at an edge changes the model */
	int load_percent;     /* UNSET unless a slow load is to be shown */
};

/* scene points into this struct, so it must not be copied. */
struct composed_scene {
	struct bc_scene scene;
	struct bc_object objects[2]; /* the model, then its shadow */
	int64_t animation_time;      /* at which the pose is to be drawn */
};

/* Leaves overlay.font nullptr unless the settings name a font. The presenter adds what differs
 * between screens, and then the zoom. */
void scene_compose(struct composed_scene *composed, const struct scene_inputs *inputs,
		   const struct assets *assets);
/* Whether the camera is fitted to the model. */
bool uses_auto_framing(const struct settings *settings);
struct bc_motion get_motion(const struct settings *settings);
struct bc_print_view get_print_view(const struct settings *settings);

#endif
