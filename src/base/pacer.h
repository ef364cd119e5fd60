/* Schedules frames at a fixed period. A frame that starts less than a period late keeps the phase,
 * so the rate does not drift; a later one restarts the schedule, so no burst follows a stall. */
#ifndef BC_BASE_PACER_H
#define BC_BASE_PACER_H

#include <stdint.h>

/* Times are in nanoseconds. All zeros is due now. */
struct bc_pacer {
	int64_t deadline;   /* the earliest start of the next frame */
	int64_t ready_time; /* when the current or next frame could have started */
	bool waiting;       /* a frame has ended, and bc_pacer_update() has not seen the deadline */
};

static inline bool bc_pacer_is_due(const struct bc_pacer *pacer, int64_t now)
{
	return now >= pacer->deadline;
}

/* Records that the deadline has passed, if it has. Returns the pending deadline, or 0 for none. */
int64_t bc_pacer_update(struct bc_pacer *pacer, int64_t now);
void bc_pacer_begin_frame(struct bc_pacer *pacer, int64_t period, int64_t now);
/* Sets the next deadline; period 0 means none. Returns the time since the frame's ready_time. */
int64_t bc_pacer_end_frame(struct bc_pacer *pacer, int64_t period, int64_t now);

#endif
