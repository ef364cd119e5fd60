#include "app/statistics.h"

#include "app/units.h"
#include "base/common.h"

void statistics_add_frame(struct statistics *statistics, int64_t now)
{
	statistics->last_frame_time = now;
	if (statistics->frame_count++ == 0)
		statistics->first_frame_time = now;
}

int64_t statistics_get_startup_duration(const struct statistics *statistics)
{
	return BC_MAX(statistics->first_frame_time - statistics->start_time, 0);
}

int64_t statistics_get_mean_frame_duration(const struct statistics *statistics)
{
	return (statistics->last_frame_time - statistics->first_frame_time) /
	       BC_MAX(statistics->frame_count - 1, 1);
}

static void start_window(struct statistics *statistics, int64_t now, int64_t rate_tenths)
{
	statistics->window_start_time = now;
	statistics->window_start_count = statistics->frame_count;
	statistics->rate_tenths = rate_tenths;
}

void statistics_reset_rate(struct statistics *statistics, int64_t now)
{
	start_window(statistics, now, UNSET);
}

int64_t statistics_update_rate(struct statistics *statistics, int64_t now)
{
	int64_t duration = now - statistics->window_start_time;
	int64_t count = statistics->frame_count - statistics->window_start_count;
	if (duration >= BC_SECOND)
		start_window(statistics, now, count * 10 * BC_SECOND / duration);
	return statistics->window_start_time + BC_SECOND;
}
