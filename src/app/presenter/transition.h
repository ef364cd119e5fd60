/* The timing of transitions, and the crossfade from one model to the next. */
#ifndef APP_PRESENTER_TRANSITION_H
#define APP_PRESENTER_TRANSITION_H

#include "app/units.h"

#include <barecube/barecube.h>

/* Returns when a transition ends whose first frame is drawn at now. */
int64_t get_transition_end_time(int64_t now);
/* Rises to BC_ONE at end_time: quickly at first, so that a transition which is restarted in every
 * frame still moves. */
bc_fixed get_transition_progress(int64_t end_time, int64_t now);

/* One screen's. It shows a snapshot, so the previous model can be freed. All zeros is none. */
struct crossfade {
	struct bc_frame snapshot;
	int64_t end_time; /* 0 until its first frame */
};

/* Allocates the snapshot for the caller to render. Returns false when out of memory. */
bool crossfade_init(struct crossfade *fade, const struct bc_frame *screen);
/* Adds the snapshot to overlay, or frees it if the fade is over or screen has changed. */
void crossfade_apply(struct crossfade *fade, const struct bc_frame *screen, int64_t now,
		     struct bc_overlay *overlay);
void crossfade_finish(struct crossfade *fade);

#endif
