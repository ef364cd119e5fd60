/* The time that frames show, and the length of the run. */
#ifndef APP_FRAME_CLOCK_H
#define APP_FRAME_CLOCK_H

#include <stdint.h>

/* fps is in billionths of a frame per second. */
struct frame_clock {
	/* Frame n shows time n / fps, independent of the monotonic clock. */
	bool is_fixed_step;
	int64_t frame_limit; /* 0: none */
	int64_t now;         /* monotonic, as of this iteration of the event loop */
	int64_t scene_time;
	int64_t remainder; /* of scene_time, in units of 1 / fps nanoseconds */
};

void frame_clock_update(struct frame_clock *clock);
/* Advances a fixed-step clock by one frame. */
void frame_clock_step(struct frame_clock *clock, int64_t fps);
/* Returns an upper bound on the scene time of the run's last frame, or NEVER. */
int64_t frame_clock_get_end_time(const struct frame_clock *clock, int64_t fps, int64_t frame_count);

#endif
