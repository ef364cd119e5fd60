/* Times and durations, in nanoseconds. */
#ifndef BC_BASE_CLOCK_H
#define BC_BASE_CLOCK_H

#include <stdint.h>
#include <time.h>

#define BC_MILLISECOND INT64_C(1000000)
#define BC_SECOND INT64_C(1000000000)

static inline int64_t bc_get_monotonic_time(void)
{
	struct timespec now;
	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * BC_SECOND + now.tv_nsec;
}

#endif
