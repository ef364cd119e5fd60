/* The model's orientation and zoom: the configured motion, plus keyboard and pointer input. Only
 * view_reset() changes the transform discontinuously. */
#ifndef APP_INPUT_VIEW_H
#define APP_INPUT_VIEW_H

#include "app/units.h"

#include <barecube/barecube.h>

/* A screen-space rotation in degrees: the near side of the model moves right and down. */
struct rotation {
	bc_fixed right, down;
};

struct view {
	struct bc_motion configured; /* from the options */
	struct bc_motion motion;     /* since its parameters last changed */
	int64_t elapsed;             /* the motion's time, which stops while paused */
	/* Earlier rotations about the screen's axes, which motion.angles cannot express. */
	struct bc_transform base_rotation;
	bc_fixed sway;     /* the amplitude of an oscillation about Y, in degrees */
	int64_t sway_time; /* within its period */
	bc_fixed zoom;
	bool paused;
	int64_t now;

	/* The animation's clock: its time when the speed last changed, and the time since then. */
	bool is_animated;
	int64_t animation_speed; /* in billionths */
	int64_t animation_base, animation_elapsed;

	/* Pointer input. tilt and pointer_zoom ease out after resume_time. */
	int64_t resume_time;     /* 0 once they have */
	struct rotation inertia; /* per second */
	bc_fixed tilt, pointer_zoom;
};

/* Restarts the motion and discards all input. Keeps view->paused, view->sway and the animation. */
void view_reset(struct view *view, const struct bc_motion *motion);
/* Continues from the current orientation with another spin, pivot or position. */
void view_set_motion(struct view *view, const struct bc_motion *motion);
/* Stops or starts the spin about axis 0, 1 or 2. */
void view_toggle_axis(struct view *view, int axis);
void view_rotate(struct view *view, struct rotation rotation);
void view_zoom(struct view *view, bc_fixed factor);

/* A pointer holds the model, and rotates and zooms it by these increments. */
void view_drag(struct view *view, struct rotation rotation, bc_fixed zoom);
void view_release(struct view *view, struct rotation inertia);
/* Ends the delay that follows a release. */
void view_resume(struct view *view);

/* Restarts the animation's clock, for a model that has just appeared. */
void view_start_animation(struct view *view, bool is_animated, int64_t speed);
/* Continues from the current time. speed is in billionths. */
void view_set_animation_speed(struct view *view, int64_t speed);
int64_t view_get_animation_time(const struct view *view);

void view_advance(struct view *view, int64_t now);
/* Returns when the transform next changes: view->now while it is moving, or NEVER. */
int64_t view_get_deadline(const struct view *view);
struct bc_transform view_get_transform(const struct view *view);
/* Returns the orientations that the motion passes through, as rotations of *transform. Neither
 * changes with time, nor includes the motion's position. */
struct bc_sweep view_get_sweep(const struct view *view, struct bc_transform *transform);
bool view_is_zoomed_in(const struct view *view);
void view_apply_zoom(const struct view *view, struct bc_camera *camera);

#endif
