/* The controller of --quality auto. It is a pure function of the frame times that it is given. */
#ifndef APP_PRESENTER_QUALITY_H
#define APP_PRESENTER_QUALITY_H

#include <barecube/render.h>

/* From the best image to the cheapest. */
enum quality_level {
	QUALITY_FULL,
	QUALITY_SINGLE_SAMPLE,
	QUALITY_COARSE_SHADING,
	QUALITY_HALF_RESOLUTION,
	QUALITY_THIRD_RESOLUTION,
	QUALITY_QUARTER_RESOLUTION,
	QUALITY_SIMPLE_SHADING,
	QUALITY_LEVEL_COUNT
};

#define QUALITY_WINDOW_CAPACITY 15

/* All zeros is the initial state, at QUALITY_FULL. Durations are in nanoseconds. */
struct quality_controller {
	enum quality_level level;
	int64_t level_duration;

	int64_t window[QUALITY_WINDOW_CAPACITY]; /* recent frame times, sorted */
	int window_count;
	int64_t window_duration;

	/* Each level's frame time relative to the others, or 0 if it has not been measured. */
	int64_t relative_costs[QUALITY_LEVEL_COUNT];
	/* The last window before a change of level, until the next window is compared with it. */
	enum quality_level previous_level;
	int64_t previous_frame_time;

	/* How long a better level has been affordable, and the best that was so throughout. */
	int64_t headroom_duration;
	enum quality_level headroom_level;
	int reversal_count; /* upgrades that were undone; each quadruples the wait for the next */
	bool has_upgraded;
};

/* Adds the time that a moving frame took at controller->level, and updates that level. period is
 * the display's time per frame, and level_mask has a bit for each level that may be used. */
void quality_add_frame(struct quality_controller *controller, int64_t frame_time, int64_t period,
		       unsigned level_mask);

/* Returns a bit for each level that suits shading. */
unsigned quality_get_level_mask(enum bc_shading shading);
void quality_apply(enum quality_level level, struct bc_scene *scene);
const char *quality_get_name(enum quality_level level);
/* Returns the quality_level of the status, which two levels may share. */
int quality_get_number(enum quality_level level);

#endif
