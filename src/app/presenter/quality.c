/* The controller predicts every level's frame time from the current one and a table of relative
 * costs, so it reaches the right level in one or two jumps. The table starts with typical values,
 * and each change of level measures one ratio. A scene that is bound by geometry gains nothing from
 * a lower resolution, and so returns to a sharper level even though it misses the rate. */
#include "app/presenter/quality.h"

#include "base/clock.h"
#include "base/common.h"

#define COST_SCALE 1024

/* A decision uses the median of a window, so a single stall has no effect. */
#define WINDOW_DURATION (100 * BC_MILLISECOND)
#define MIN_WINDOW_COUNT 2
/* A model's first frame decides alone if it takes this long, as a second would delay settling. */
#define DECISIVE_FRAME_TIME (500 * BC_MILLISECOND)

/* Percentages of the period. The gaps between these and 100 are the hysteresis. */
#define DOWNGRADE_TARGET_PERCENT 90
#define UPGRADE_TARGET_PERCENT 75
/* Where no level meets the rate: the least that a step down must save, and the most that a step up
 * may cost. */
#define MIN_GAIN_PERCENT 20
#define MAX_LOSS_PERCENT 10

#define UPGRADE_DELAY (500 * BC_MILLISECOND)
#define MAX_UPGRADE_DOUBLINGS 10
/* An upgrade that has lasted this long was right, and clears the record of reversals. */
#define UPGRADE_PROBATION (60 * BC_SECOND)

static const struct {
	const char *name;
	int number, render_scale;
	int64_t typical_cost; /* for a scene that is bound by shading */
} levels[QUALITY_LEVEL_COUNT] = {
	[QUALITY_FULL] = { "full", 0, 1, COST_SCALE },
	[QUALITY_SINGLE_SAMPLE] = { "single-sample", 1, 1, 700 },
	[QUALITY_COARSE_SHADING] = { "coarse-shading", 1, 1, 330 },
	[QUALITY_HALF_RESOLUTION] = { "half-resolution", 2, 2, 240 },
	[QUALITY_THIRD_RESOLUTION] = { "third-resolution", 3, 3, 130 },
	[QUALITY_QUARTER_RESOLUTION] = { "quarter-resolution", 4, 4, 95 },
	[QUALITY_SIMPLE_SHADING] = { "simple-shading", 5, 4, 62 },
};

const char *quality_get_name(enum quality_level level)
{
	return levels[level].name;
}

int quality_get_number(enum quality_level level)
{
	return levels[level].number;
}

unsigned quality_get_level_mask(enum bc_shading shading)
{
	const unsigned all = (1U << QUALITY_LEVEL_COUNT) - 1;
	const unsigned pbr_only = 1U << QUALITY_COARSE_SHADING | 1U << QUALITY_SIMPLE_SHADING;
	/* Magnified lines and characters would be illegible. */
	if (shading == BC_SHADING_WIRE || shading == BC_SHADING_ASCII)
		return 1U << QUALITY_FULL | 1U << QUALITY_SINGLE_SAMPLE;
	return shading == BC_SHADING_PBR ? all : all & ~pbr_only;
}

void quality_apply(enum quality_level level, struct bc_scene *scene)
{
	if (level >= QUALITY_SINGLE_SAMPLE)
		scene->samples = 1;
	if (level >= QUALITY_SIMPLE_SHADING && scene->shading == BC_SHADING_PBR)
		scene->shading = BC_SHADING_SMOOTH;
	/* Magnified quads look worse than the next lower resolution, which costs the same. */
	scene->coarse_shading = level == QUALITY_COARSE_SHADING;
	scene->render_scale = levels[level].render_scale;
}

/* Interpolates between the nearest measured levels, or extrapolates, along the typical costs. */
static int64_t get_relative_cost(const struct quality_controller *controller, int level)
{
	const int64_t *costs = controller->relative_costs;
	int above = level, below = level;
	while (above > 0 && !costs[above])
		above--;
	while (below < QUALITY_LEVEL_COUNT && !costs[below])
		below++;
	int64_t above_cost = costs[above] ? costs[above] : COST_SCALE * COST_SCALE;
	int64_t typical = levels[level].typical_cost, above_typical = levels[above].typical_cost;
	if (below == QUALITY_LEVEL_COUNT || above == level)
		return BC_MAX(above_cost * typical / above_typical, 1);
	return above_cost + (costs[below] - above_cost) * (above_typical - typical) /
				    (above_typical - levels[below].typical_cost);
}

/* Compares the first window at a level with the last at the previous one. A change in the machine's
 * load between the two would falsify the ratio, so it is kept between no gain and 1.5 times the
 * typical gain. */
static void measure_cost_ratio(struct quality_controller *controller, int64_t frame_time)
{
	bool is_downgrade = controller->level > controller->previous_level;
	int better = (int)(is_downgrade ? controller->previous_level : controller->level);
	int worse = (int)(is_downgrade ? controller->level : controller->previous_level);
	int64_t better_time = is_downgrade ? controller->previous_frame_time : frame_time;
	int64_t worse_time = is_downgrade ? frame_time : controller->previous_frame_time;
	int64_t min_ratio =
		COST_SCALE * 2 / 3 * levels[worse].typical_cost / levels[better].typical_cost;
	int64_t ratio = BC_CLAMP(COST_SCALE * worse_time / better_time, min_ratio, COST_SCALE);

	/* Levels beyond the pair keep their ratios to its worse level. Those within are
	 * interpolated. */
	int64_t *costs = controller->relative_costs;
	int64_t old_cost = get_relative_cost(controller, worse);
	costs[better] = get_relative_cost(controller, better);
	costs[worse] = BC_MAX(costs[better] * ratio / COST_SCALE, 1);
	for (int level = better + 1; level < worse; level++)
		costs[level] = 0;
	for (int level = worse + 1; level < QUALITY_LEVEL_COUNT; level++)
		costs[level] = costs[level] * costs[worse] / old_cost;
	controller->previous_frame_time = 0;
}

/* Returns the best level in level_mask whose predicted time is at most limit, or -1. */
static int find_level(const int64_t *predictions, unsigned level_mask, int64_t limit)
{
	for (int level = 0; level < QUALITY_LEVEL_COUNT; level++)
		if (level_mask >> level & 1 && predictions[level] <= limit)
			return level;
	return -1;
}

static int select_level(const struct quality_controller *controller, int64_t frame_time,
			int64_t period, unsigned level_mask)
{
	int current = (int)controller->level, max_level = 31 - __builtin_clz(level_mask);
	int64_t predictions[QUALITY_LEVEL_COUNT],
		current_cost = get_relative_cost(controller, current);
	for (int level = 0; level < QUALITY_LEVEL_COUNT; level++)
		predictions[level] =
			frame_time * get_relative_cost(controller, level) / current_cost;
	if (frame_time <= period) {
		int level = find_level(predictions, level_mask & ((1U << current) - 1),
				       period * UPGRADE_TARGET_PERCENT / 100);
		return level < 0 ? current : level;
	}
	int level = find_level(predictions, level_mask, period * DOWNGRADE_TARGET_PERCENT / 100);
	if (level >= 0)
		return level;
	level = find_level(predictions, level_mask,
			   predictions[max_level] * (100 + MAX_LOSS_PERCENT) / 100);
	bool is_worthwhile = level < current || predictions[level] <= period ||
			     predictions[level] <= frame_time * (100 - MIN_GAIN_PERCENT) / 100;
	return is_worthwhile ? level : current;
}

static void change_level(struct quality_controller *controller, enum quality_level level,
			 int64_t frame_time)
{
	bool is_upgrade = level < controller->level;
	controller->reversal_count += controller->has_upgraded && !is_upgrade;
	controller->has_upgraded = is_upgrade;
	controller->previous_level = controller->level;
	controller->previous_frame_time = frame_time;
	controller->level = level;
	controller->headroom_duration = controller->level_duration = 0;
}

static void end_window(struct quality_controller *controller, int64_t period, unsigned level_mask)
{
	int64_t frame_time = controller->window[(controller->window_count - 1) / 2];
	controller->level_duration += controller->window_duration;
	if (controller->has_upgraded && controller->level_duration >= UPGRADE_PROBATION) {
		controller->has_upgraded = false;
		controller->reversal_count = 0;
	}
	if (controller->previous_frame_time)
		measure_cost_ratio(controller, frame_time);
	enum quality_level level =
		(enum quality_level)select_level(controller, frame_time, period, level_mask);
	if (level > controller->level) {
		change_level(controller, level, frame_time);
	} else if (level == controller->level) {
		controller->headroom_duration = 0;
	} else {
		if (!controller->headroom_duration || level > controller->headroom_level)
			controller->headroom_level = level;
		controller->headroom_duration += controller->window_duration;
		/* Undoing a useless first step down is part of settling. */
		int doublings = BC_MIN(2 * controller->reversal_count, MAX_UPGRADE_DOUBLINGS);
		if (controller->headroom_duration >= UPGRADE_DELAY << doublings ||
		    (frame_time > period && !controller->reversal_count))
			change_level(controller, controller->headroom_level, frame_time);
	}
	controller->window_count = 0;
	controller->window_duration = 0;
}

void quality_add_frame(struct quality_controller *controller, int64_t frame_time, int64_t period,
		       unsigned level_mask)
{
	/* The bounds prevent overflow and division by zero. */
	frame_time = BC_CLAMP(frame_time, 1, 60 * BC_SECOND);
	period = BC_MIN(period, 60 * BC_SECOND);
	int index = controller->window_count++;
	for (; index > 0 && controller->window[index - 1] > frame_time; index--)
		controller->window[index] = controller->window[index - 1];
	controller->window[index] = frame_time;
	controller->window_duration += BC_MAX(frame_time, period);
	bool is_first_frame = controller->level == QUALITY_FULL && !controller->level_duration &&
			      !controller->has_upgraded && controller->window_count == 1;
	if (controller->window_count == QUALITY_WINDOW_CAPACITY ||
	    (is_first_frame && frame_time >= DECISIVE_FRAME_TIME) ||
	    (controller->window_count >= MIN_WINDOW_COUNT &&
	     controller->window_duration >= WINDOW_DURATION))
		end_window(controller, period, level_mask | 1U << controller->level);
}
