/* Counts and times the frames of the first screen. Times are monotonic. */
#ifndef APP_STATISTICS_H
#define APP_STATISTICS_H

#include <stdint.h>

struct statistics {
	int64_t start_time; /* of the process */
	int64_t first_frame_time, last_frame_time, frame_count;

	/* The frame rate, measured over windows of one second. */
	int64_t window_start_time, window_start_count;
	int64_t rate_tenths; /* tenths of a frame per second; UNSET until the first window ends */
};

void statistics_add_frame(struct statistics *statistics, int64_t now);
int64_t statistics_get_startup_duration(const struct statistics *statistics);
int64_t statistics_get_mean_frame_duration(const struct statistics *statistics);

void statistics_reset_rate(struct statistics *statistics, int64_t now);
/* Updates rate_tenths if the window has ended. Returns the end of the current window. */
int64_t statistics_update_rate(struct statistics *statistics, int64_t now);

#endif
