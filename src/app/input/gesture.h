/* Recognizes drags, pinches, scrolling and edge taps in pointer events. */
#ifndef APP_INPUT_GESTURE_H
#define APP_INPUT_GESTURE_H

#include "app/input/view.h"

#define MAX_CONTACT_COUNT 2

/* In the upright image, right and down, where BC_ONE is its shorter side. */
struct point {
	bc_fixed x, y;
};

enum edge_tap {
	TAP_LEFT_EDGE = -1,
	TAP_NONE,
	TAP_RIGHT_EDGE,
};

/* All zeros has no contacts. */
struct gesture {
	struct contact {
		uint32_t id;
		struct point position;
	} contacts[MAX_CONTACT_COUNT];
	int contact_count;
	int64_t last_event_time;
	struct rotation velocity; /* per second */

	/* What the gesture is if it ends now. A second contact or a movement makes it TAP_NONE. */
	enum edge_tap tap;
	struct point start_position;
	int64_t start_time;
};

/* Applies a BC_EVENT_POINTER_* on screen to view. Returns the tap that it completes, if any. */
enum edge_tap gesture_handle_event(struct gesture *gesture, const struct bc_event *event,
				   const struct bc_screen_info *screen, struct view *view);

#endif
