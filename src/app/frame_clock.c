#include "app/frame_clock.h"

#include "app/units.h"
#include "base/common.h"

/* Leaves headroom for adding durations. */
#define MAX_SCENE_TIME (NEVER / 2)

void frame_clock_update(struct frame_clock *clock)
{
	clock->now = bc_get_monotonic_time();
	if (!clock->is_fixed_step)
		clock->scene_time = clock->now;
}

void frame_clock_step(struct frame_clock *clock, int64_t fps)
{
	if (!clock->is_fixed_step)
		return;
	/* The modulo discards what an earlier, higher fps left. */
	clock->remainder = clock->remainder % fps + BC_SECOND * BILLION % fps;
	int64_t period = BC_SECOND * BILLION / fps + clock->remainder / fps;
	clock->scene_time += BC_MIN(period, MAX_SCENE_TIME - clock->scene_time);
}

int64_t frame_clock_get_end_time(const struct frame_clock *clock, int64_t fps, int64_t frame_count)
{
	int64_t period = BC_SECOND * BILLION / fps + 1;
	int64_t step_count = clock->frame_limit - frame_count - 1;
	if (!clock->is_fixed_step || step_count > MAX_SCENE_TIME / period)
		return NEVER;
	return clock->scene_time + step_count * period;
}
