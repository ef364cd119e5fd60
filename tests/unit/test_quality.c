/* The controller of --quality auto, driven by recorded frame times. It is not in the library, so
 * its source is included. */
#include "app/presenter/quality.c" /* NOLINT(bugprone-suspicious-include) */

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

#define PERIOD (BC_SECOND / 60)
#define POSE_COUNT 12
#define ALL_LEVELS quality_get_level_mask(BC_SHADING_PBR)

/* Microseconds per frame at each level, at every 30 degrees of a turn, on one x86-64 core. */
typedef int32_t recording[QUALITY_LEVEL_COUNT][POSE_COUNT];

/* DamagedHelmet.glb at 1920x1080, which is bound by shading. */
static const recording helmet = {
	{ 105720, 117087, 113909, 106832, 95573, 100240, 97790, 100392, 110194, 116662, 107951,
	  97475 },
	{ 79896, 88715, 86344, 79705, 70996, 75285, 53455, 51337, 58381, 63208, 60874, 54008 },
	{ 23364, 25148, 23652, 22673, 20124, 21128, 20823, 21737, 23217, 24018, 23238, 23121 },
	{ 19952, 21142, 21506, 18851, 17330, 16895, 16700, 19312, 19744, 20176, 20620, 16913 },
	{ 9492, 10650, 9807, 9343, 14244, 13614, 13156, 14507, 14863, 15544, 15107, 12778 },
	{ 8249, 8284, 8917, 8641, 6748, 6608, 6823, 7183, 7295, 7364, 7354, 6484 },
	{ 3631, 3758, 3585, 3675, 3661, 3478, 3536, 3761, 3786, 3740, 3888, 3527 },
};

/* 3DBenchy.3mf at 96x64, which is bound by geometry. */
static const recording benchy = {
	{ 9669, 9182, 8711, 8438, 9074, 10843, 10391, 9682, 9923, 10439, 9862, 9841 },
	{ 2860, 2652, 2397, 2251, 2922, 2574, 2598, 2203, 3221, 2352, 2520, 2645 },
	{ 2844, 3533, 2593, 2336, 2456, 2601, 2617, 2542, 2516, 2491, 2451, 2739 },
	{ 1886, 2206, 1577, 1609, 1704, 1626, 2154, 1742, 1814, 1867, 1864, 2022 },
	{ 1744, 1546, 1453, 1459, 1706, 2210, 2445, 2411, 2463, 2454, 2382, 2526 },
	{ 2265, 2243, 2049, 2099, 2191, 2137, 2223, 2251, 2299, 2272, 2204, 2254 },
	{ 2090, 1913, 1864, 1795, 1822, 1841, 1925, 1996, 2013, 1991, 2012, 2063 },
};

struct simulation {
	const recording *frame_times;
	int64_t percent; /* scales the recording, as a slower or faster machine would */
	struct quality_controller controller;
	int64_t now;
	int change_count, frame_count, missed_count; /* of the last run */
};

/* The model turns at 30 degrees per second. */
static void run_simulation(struct simulation *simulation, int64_t duration)
{
	struct quality_controller *controller = &simulation->controller;
	simulation->change_count = simulation->frame_count = simulation->missed_count = 0;
	for (int64_t end = simulation->now + duration; simulation->now < end;) {
		enum quality_level level = controller->level;
		int64_t pose = simulation->now / BC_SECOND % POSE_COUNT;
		int64_t frame_time =
			(*simulation->frame_times)[level][pose] * simulation->percent * 10;
		quality_add_frame(controller, frame_time, PERIOD, ALL_LEVELS);
		simulation->now += BC_DIVIDE_UP(frame_time, PERIOD) * PERIOD;
		simulation->frame_count++;
		simulation->missed_count += frame_time > PERIOD;
		simulation->change_count += controller->level != level;
	}
}

static void a_scene_that_meets_the_rate_stays_at_full_quality(void **)
{
	struct simulation simulation = { .frame_times = &helmet, .percent = 14 };
	run_simulation(&simulation, 60 * BC_SECOND);
	assert_int_equal(simulation.change_count, 0);
}

static void isolated_stalls_have_no_effect(void **)
{
	struct quality_controller controller = {};
	for (int i = 1; i < 1000; i++) {
		quality_add_frame(&controller, i % 7 ? PERIOD / 2 : BC_SECOND, PERIOD, ALL_LEVELS);
		assert_int_equal(controller.level, QUALITY_FULL);
	}
}

static void a_very_slow_first_frame_decides_alone(void **)
{
	struct simulation simulation = { .frame_times = &helmet, .percent = 600 };
	run_simulation(&simulation, 1);
	assert_int_equal(simulation.controller.level, QUALITY_SIMPLE_SHADING);
	/* If it was only a stall, the quality returns. */
	simulation.percent = 10;
	run_simulation(&simulation, 2 * BC_SECOND);
	assert_int_equal(simulation.controller.level, QUALITY_FULL);
}

static void it_settles_on_the_best_level_that_meets_the_rate_within_a_second(void **)
{
	static const struct {
		int percent;
		enum quality_level expected;
	} cases[] = { { 35, QUALITY_COARSE_SHADING },
		      { 58, QUALITY_HALF_RESOLUTION },
		      { 100, QUALITY_THIRD_RESOLUTION },
		      { 150, QUALITY_QUARTER_RESOLUTION },
		      { 300, QUALITY_SIMPLE_SHADING } };
	for (size_t i = 0; i < BC_COUNT(cases); i++) {
		struct simulation simulation = { .frame_times = &helmet,
						 .percent = cases[i].percent };
		run_simulation(&simulation, BC_SECOND);
		assert_int_equal(simulation.controller.level, cases[i].expected);
		run_simulation(&simulation, 120 * BC_SECOND);
		assert_int_equal(simulation.change_count, 0);
		assert_int_equal(simulation.missed_count, 0);
	}
}

static void it_does_not_oscillate_at_any_machine_speed(void **)
{
	const recording *recordings[] = { &helmet, &benchy };
	for (size_t i = 0; i < BC_COUNT(recordings); i++) {
		for (int percent = 10; percent < 5000; percent += percent / 8) {
			struct simulation simulation = { .frame_times = recordings[i],
							 .percent = percent };
			run_simulation(&simulation, 60 * BC_SECOND);
			assert_in_range(simulation.change_count, 0, 10);
			run_simulation(&simulation, 120 * BC_SECOND);
			assert_in_range(simulation.change_count, 0, 2);
		}
	}
}

static void it_returns_to_full_quality_when_the_load_ends(void **)
{
	struct simulation simulation = { .frame_times = &helmet, .percent = 10 };
	for (int i = 0; i < 5; i++) {
		simulation.percent = 200;
		run_simulation(&simulation, 20 * BC_SECOND);
		assert_true(simulation.controller.level >= QUALITY_QUARTER_RESOLUTION);
		simulation.percent = 10;
		run_simulation(&simulation, 2 * BC_SECOND);
		assert_int_equal(simulation.controller.level, QUALITY_FULL);
		run_simulation(&simulation, 120 * BC_SECOND);
	}
}

static void it_does_not_give_up_quality_for_no_gain(void **)
{
	struct quality_controller controller = {};
	for (int i = 0; i < 200; i++) {
		quality_add_frame(&controller, 3 * PERIOD, PERIOD, ALL_LEVELS);
		assert_true(i < 15 || controller.level == QUALITY_FULL);
	}
}

static void it_uses_only_the_levels_that_suit_the_shading(void **)
{
	for (enum bc_shading shading = 0; shading <= BC_SHADING_PBR; shading++) {
		const unsigned level_mask = quality_get_level_mask(shading);
		unsigned used_mask = 0;
		for (int64_t factor = 50; factor < 20000; factor += factor / 8) {
			struct quality_controller controller = {};
			for (int i = 0; i < 100; i++) {
				quality_add_frame(&controller, helmet[controller.level][0] * factor,
						  PERIOD, level_mask);
				used_mask |= 1U << controller.level;
			}
		}
		assert_int_equal(used_mask, level_mask);
	}
}

static void any_sequence_gives_a_valid_level(void **)
{
	struct quality_controller controller = {};
	uint64_t state = 1;
	for (int i = 0; i < 200000; i++) {
		if (i % 3 == 0)
			state = state * 6364136223846793005U + 1442695040888963407U;
		quality_add_frame(&controller, (int64_t)(state >> (24 + (state >> 40) % 40)),
				  PERIOD, ALL_LEVELS);
		assert_true(controller.level < QUALITY_LEVEL_COUNT);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_scene_that_meets_the_rate_stays_at_full_quality),
		cmocka_unit_test(isolated_stalls_have_no_effect),
		cmocka_unit_test(a_very_slow_first_frame_decides_alone),
		cmocka_unit_test(it_settles_on_the_best_level_that_meets_the_rate_within_a_second),
		cmocka_unit_test(it_does_not_oscillate_at_any_machine_speed),
		cmocka_unit_test(it_returns_to_full_quality_when_the_load_ends),
		cmocka_unit_test(it_does_not_give_up_quality_for_no_gain),
		cmocka_unit_test(it_uses_only_the_levels_that_suit_the_shading),
		cmocka_unit_test(any_sequence_gives_a_valid_level),
	};
	return cmocka_run_group_tests_name("quality", tests, nullptr, nullptr);
}
