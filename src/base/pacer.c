#include "base/pacer.h"

int64_t bc_pacer_update(struct bc_pacer *pacer, int64_t now)
{
	if (!pacer->waiting)
		return 0;
	if (!bc_pacer_is_due(pacer, now))
		return pacer->deadline;
	pacer->waiting = false;
	pacer->ready_time = now;
	return 0;
}

void bc_pacer_begin_frame(struct bc_pacer *pacer, int64_t period, int64_t now)
{
	/* Time that the caller spent idle does not count as missed frames. */
	if (pacer->waiting || now - pacer->ready_time > period)
		pacer->ready_time = now;
	pacer->waiting = false;
}

int64_t bc_pacer_end_frame(struct bc_pacer *pacer, int64_t period, int64_t now)
{
	bool on_schedule = pacer->ready_time - pacer->deadline < period;
	pacer->waiting = true;
	pacer->deadline = period ? (on_schedule ? pacer->deadline : pacer->ready_time) + period : 0;
	return now - pacer->ready_time;
}
