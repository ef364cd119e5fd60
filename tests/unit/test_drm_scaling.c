/* Magnification by the primary plane's scaler: in the display, and as the command uses it. */
#include "app/config/arguments.h"
#include "app/config/config.h"
#include "app/presenter/presenter.h"
#include "base/common.h"
#include "fake/card.h"
#include "fake/client.h"

#include <stdlib.h>

#ifdef BC_HAVE_DRM

#define WIDTH 128

static struct fake_card *add_scaling_card(int max_scale)
{
	struct fake_card *card = fake_add_card(0);
	card->max_scale = max_scale;
	card->has_damage_clips = true;
	return card;
}

/* Draws several frames at scale, and checks each on the panel. */
static void assert_scale_gives_width(struct fake_card *card, int scale, int expected_width)
{
	client.scale = scale;
	client_run(17);
	for (int i = 0; i < 4; i++) {
		client_run(17);
		assert_int_equal(client.frames[0].width, expected_width);
		assert_panel_shows(card, 0, 0);
	}
}

static void each_scale_is_tested_once_and_used_if_the_driver_accepts_it(void **)
{
	struct fake_card *card = add_scaling_card(3);
	for (int has_vblank = 0; has_vblank < 2; has_vblank++) {
		card->has_vblank = has_vblank;
		card->test_commits = card->crtcs[0].modesets = 0;
		client.scale = 1;
		client_start();
		const int allocations = fake->allocations;
		for (int round = 0; round < 2; round++) {
			assert_scale_gives_width(card, 2, 64);
			assert_scale_gives_width(card, 3, 43);
			assert_int_equal(client.frames[0].age, 2);
			assert_scale_gives_width(card, 4, WIDTH);
			assert_scale_gives_width(card, 1, WIDTH);
		}
		assert_int_equal(card->test_commits, 3);
		assert_int_equal(card->crtcs[0].modesets, 1);
		assert_int_equal(fake->allocations, allocations);
		client_close();
	}
}

static void a_driver_without_a_scaler_gives_full_frames(void **)
{
	struct fake_card *card = add_scaling_card(0);
	for (int legacy = 0; legacy < 2; legacy++) {
		card->legacy = legacy;
		client_start();
		assert_scale_gives_width(card, 2, WIDTH);
		client_close();
	}
	assert_int_equal(card->test_commits, 1);
}

static void a_scale_outside_the_range_is_rejected(void **)
{
	struct bc_frame frame;
	add_scaling_card(8);
	client_start();
	assert_int_equal(bc_display_acquire_scaled(client.display, 0, 0, &frame), -EINVAL);
	assert_int_equal(
		bc_display_acquire_scaled(client.display, 0, BC_MAX_DISPLAY_SCALE + 1, &frame),
		-EINVAL);
}

/* As when another head takes the bandwidth after the test commit. */
static void a_rejected_scaled_frame_is_drawn_again_at_full_size(void **)
{
	struct fake_card *card = add_scaling_card(4);
	client_start();
	assert_scale_gives_width(card, 2, 64);
	card->max_scale = 0;
	client.is_static = client.needs_redraw[0] = true;
	client_run(100);
	assert_int_equal(client.frames[0].width, WIDTH);
	assert_panel_shows(card, 0, 0);
	assert_int_equal(card->crtcs[0].modesets, 1);
	assert_int_equal(card->legacy_flips, 0);
}

static void scaling_resumes_after_a_modeset(void **)
{
	struct fake_card *card = add_scaling_card(4);
	client_start();
	assert_scale_gives_width(card, 2, 64);
	assert_int_equal(bc_display_set_power(client.display, false, nullptr), 0);
	assert_int_equal(bc_display_set_power(client.display, true, nullptr), 0);
	client_run(100);
	assert_scale_gives_width(card, 2, 64);
	fake_switch_vt(1);
	client_run(100);
	assert_int_equal(card->crtcs[0].source_size[0], WIDTH);
	fake_switch_vt(FAKE_VT);
	client_run(100);
	assert_scale_gives_width(card, 2, 64);
}

/* The command's presenter, with a cube. */
struct viewer {
	struct config *config;
	struct presenter presenter;
	struct bc_model *model;
	struct view view;
	struct draw_request request;
};

static void open_viewer(struct viewer *viewer)
{
	char *arguments[] = { "--threads=1", "--shading=smooth", "--distance=3.2", nullptr };
	struct option_layer layer = {};
	struct bc_error error;
	*viewer = (struct viewer){};
	assert_int_equal(parse_arguments(&layer, arguments, READ_BLOCKING, &error), 0);
	assert_int_equal(config_create(nullptr, &(struct config_change){ .startup = &layer },
				       &viewer->config, &error),
			 0);
	option_layer_finish(&layer);
	const struct settings *settings = &viewer->config->settings;
	assert_int_equal(presenter_open(&viewer->presenter, settings, &error), 0);
	assert_int_equal(bc_model_load("rgb-cube", nullptr, &viewer->model, &error), 0);
	const struct bc_motion motion = get_motion(settings);
	view_reset(&viewer->view, &motion);
	viewer->request.scene = (struct scene_inputs){ .settings = settings,
						       .model = viewer->model,
						       .view = &viewer->view,
						       .progress = UNSET,
						       .osd_text = "",
						       .load_percent = UNSET };
}

static void close_viewer(struct viewer *viewer)
{
	presenter_close(&viewer->presenter);
	bc_model_destroy(viewer->model);
	config_destroy(viewer->config);
}

/* Draws a frame at level, and returns the width that the plane scans out. */
static int draw_level(struct viewer *viewer, enum quality_level level)
{
	struct draw_result result;
	struct bc_event event;
	struct bc_error error;
	for (int64_t end = fake->now + 20 * BC_MILLISECOND; fake->now < end;)
		fake_advance(end);
	while (bc_display_dispatch(viewer->presenter.display, &event, &error) > 0)
		continue;
	viewer->presenter.quality = (struct quality_controller){ .level = level };
	viewer->request.now = fake->now;
	viewer->request.is_moving = level != QUALITY_FULL;
	assert_int_equal(presenter_draw(&viewer->presenter, &viewer->request, &result, &error), 0);
	assert_true(result.drew_first_screen);
	return fake->cards[0].crtcs[0].source_size[0];
}

static int rotate_and_draw(struct viewer *viewer, enum quality_level level)
{
	view_rotate(&viewer->view, (struct rotation){ 20 * BC_ONE, 10 * BC_ONE });
	return draw_level(viewer, level);
}

/* Stores the panel's image after each step of one sequence. */
static void record_sequence(int max_scale, uint8_t images[4][FAKE_SCANOUT_SIZE])
{
	struct viewer viewer;
	const struct fake_card *card = add_scaling_card(max_scale);
	const int scaled_width = max_scale ? WIDTH / 2 : WIDTH;
	open_viewer(&viewer);
	assert_int_equal(rotate_and_draw(&viewer, QUALITY_FULL), WIDTH);
	viewer.request.scene.progress = 40 * (int64_t)BILLION;
	assert_int_equal(rotate_and_draw(&viewer, QUALITY_HALF_RESOLUTION), WIDTH);
	viewer.request.scene.progress = UNSET;
	for (int i = 0; i < 3; i++)
		assert_int_equal(rotate_and_draw(&viewer, QUALITY_HALF_RESOLUTION), scaled_width);

	viewer.request.scene.caption = "Sharp";
	presenter_invalidate_overlay(&viewer.presenter);
	assert_int_equal(draw_level(&viewer, QUALITY_HALF_RESOLUTION), WIDTH);
	memcpy(images[0], card->crtcs[0].scanout, FAKE_SCANOUT_SIZE);
	assert_int_equal(rotate_and_draw(&viewer, QUALITY_HALF_RESOLUTION), WIDTH);
	memcpy(images[1], card->crtcs[0].scanout, FAKE_SCANOUT_SIZE);

	viewer.request.scene.caption = nullptr;
	assert_int_equal(rotate_and_draw(&viewer, QUALITY_HALF_RESOLUTION), scaled_width);
	struct bc_frame frame;
	void *allocation;
	assert_int_equal(presenter_capture(&viewer.presenter, &viewer.request.scene, &frame,
					   &allocation, nullptr),
			 0);
	assert_int_equal(frame.stride * frame.height, FAKE_SCANOUT_SIZE);
	assert_int_equal(frame.width, WIDTH);
	memcpy(images[2], frame.pixels, FAKE_SCANOUT_SIZE);
	free(allocation);

	assert_int_equal(draw_level(&viewer, QUALITY_FULL), WIDTH);
	memcpy(images[3], card->crtcs[0].scanout, FAKE_SCANOUT_SIZE);
	close_viewer(&viewer);
}

static void the_scaler_changes_no_caption_screenshot_or_still_frame(void **)
{
	static uint8_t expected[4][FAKE_SCANOUT_SIZE], actual[4][FAKE_SCANOUT_SIZE];
	record_sequence(0, expected);
	record_sequence(4, actual);
	assert_memory_not_equal(expected[2], expected[3], FAKE_SCANOUT_SIZE);
	for (int i = 0; i < 4; i++)
		assert_true(memcmp(actual[i], expected[i], FAKE_SCANOUT_SIZE) == 0);
}

#else

static void drm_is_not_built(void **)
{
	skip();
}

#endif

int main(void)
{
	const struct CMUnitTest tests[] = {
#ifdef BC_HAVE_DRM
		CLIENT_TEST(each_scale_is_tested_once_and_used_if_the_driver_accepts_it),
		CLIENT_TEST(a_driver_without_a_scaler_gives_full_frames),
		CLIENT_TEST(a_scale_outside_the_range_is_rejected),
		CLIENT_TEST(a_rejected_scaled_frame_is_drawn_again_at_full_size),
		CLIENT_TEST(scaling_resumes_after_a_modeset),
		CLIENT_TEST(the_scaler_changes_no_caption_screenshot_or_still_frame),
#else
		cmocka_unit_test(drm_is_not_built),
#endif
	};
	return cmocka_run_group_tests(tests, nullptr, nullptr);
}
