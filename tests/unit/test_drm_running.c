/* Page flips, frame pacing and driver quirks. */
#include "fake/card.h"
#include "fake/client.h"

#ifdef BC_HAVE_DRM

static void every_frame_is_right_on_every_kind_of_driver(void **)
{
	struct fake_card *card = fake_add_card(0);
	for (int kind = 0; kind < 12; kind++) {
		card->legacy = kind % 3 == 0;
		card->has_damage_clips = kind % 3 == 1;
		card->has_vblank = kind / 3 % 2;
		card->pitch_padding = kind / 6 * 52;
		card->atomic_flips = card->legacy_flips = 0;
		client_start();
		int allocations = fake->allocations;
		card->bytes_sent = 0;
		for (int i = 0; i < 10; i++) {
			client_run(17);
			assert_panel_shows(card, 0, 0);
		}
		assert_int_equal(client.frames[0].age, 2);
		assert_int_equal(card->legacy ? card->atomic_flips : card->legacy_flips, 0);
		assert_int_equal(card->bytes_sent < 2 * FAKE_SCANOUT_SIZE, card->has_damage_clips);
		assert_int_equal(fake->allocations, allocations);
		assert_int_equal(card->blobs, 0);
		client_close();
	}
}

static void frames_keep_to_the_refresh_rate_or_the_cap(void **)
{
	const struct {
		bool vblank;
		int refresh, cap, expected;
	} cases[] = { { true, 60, 0, 60 },  { true, 60, 60, 60 },    { true, 60, 500, 60 },
		      { true, 60, 30, 30 }, { true, 60, 25, 25 },    { false, 50, 0, 50 },
		      { false, 0, 0, 60 },  { false, 60, 200, 200 }, { false, 60, 7, 7 } };
	struct fake_card *card = fake_add_card(0);
	client.draw_time = 3 * BC_MILLISECOND;
	for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
		card->has_vblank = cases[i].vblank;
		card->crtcs[0].mode.refresh = cases[i].refresh;
		client.options.fps = cases[i].cap;
		client_start();
		assert_in_range(count_frames(3000), 3 * cases[i].expected - 1,
				3 * cases[i].expected + 1);
		assert_int_equal(client.info.missed_frames, 0);
		client_close();
	}
}

static void slow_frames_are_counted_as_missed_and_pauses_are_not(void **)
{
	fake_add_card(0)->has_vblank = true;
	client_start();
	client.is_static = true;
	client_run(1000);
	assert_int_equal(bc_display_update(client.display, &client.options, nullptr), 0);
	client.is_static = false;
	assert_in_range(count_frames(1000), 59, 61);
	assert_int_equal(client.info.missed_frames, 0);
	client.draw_time = 20 * BC_MILLISECOND;
	assert_in_range(count_frames(1000), 29, 31);
	assert_in_range(client.info.missed_frames, 29, 31);
	assert_int_equal(client.info.flips, client.frame_counts[0]);
}

static void a_static_image_sleeps_and_never_probes(void **)
{
	struct fake_card *card = fake_add_card(0);
	client.is_static = true;
	client_start();
	assert_idle();
	fake_send_uevent("usb", false);
	assert_int_equal(count_frames(1000), 0);
	assert_int_equal(card->connectors[0].probes, 1);
	assert_int_equal(card->crtcs[0].modesets, 1);
	assert_panel_shows(card, 0, 0);
}

static void a_static_image_survives_a_full_modeset(void **)
{
	struct fake_card *card = fake_add_card(0);
	client.is_static = true;
	for (int found = 0; found < 3; found++) {
		card->crtcs[0].framebuffer = found == 0 ? 0 : FAKE_CONSOLE_FB;
		card->connectors[0].off = found == 1;
		client.options.width = found == 2 ? 64 : 0;
		client.options.height = found == 2 ? 48 : 0;
		client_start();
		assert_panel_shows(card, 0, 0);
		client_close();
	}
}

static void an_acquired_but_unpresented_buffer_has_age_zero(void **)
{
	struct bc_frame frame;
	fake_add_card(0);
	client_start();
	client.is_static = true;
	client_run(100);
	assert_int_equal(bc_display_present(client.display, 0, nullptr, nullptr), -EINVAL);
	assert_int_equal(bc_display_last_frame(client.display, 0, &frame), 0);
	assert_true(client_frame_equals(0, frame.pixels, frame.stride));
	assert_int_equal(bc_display_acquire(client.display, 1, &frame), -EAGAIN);
	for (int age = 2; age >= 0; age -= 2) {
		assert_int_equal(bc_display_acquire(client.display, 0, &frame), 0);
		assert_int_equal(frame.age, age);
	}
}

static void the_previous_masters_state_is_reset(void **)
{
	struct fake_crtc *crtc = &fake_add_card(0)->crtcs[0];
	struct fake_connector *connector = &fake->cards[0].connectors[0];
	connector->hdr_metadata = crtc->color_matrix = FAKE_BLOB;
	connector->colorspace = 9; /* BT2020_RGB */
	crtc->cursor = crtc->overlay = crtc->has_custom_gamma = crtc->rotated = true;
	client_start();
	assert_false(crtc->cursor || crtc->overlay || crtc->has_custom_gamma || crtc->rotated);
	assert_false(connector->hdr_metadata || connector->colorspace || crtc->color_matrix);
}

static void busy_flips_lose_no_frame_and_flipping_goes_on(void **)
{
	struct fake_card *card = fake_add_card(0);
	client_start();
	card->flip_error = EBUSY;
	for (int count = 1; count < 20; count += 3) {
		card->flips_to_fail = count;
		while (card->flips_to_fail) {
			assert_in_range(count_frames(17), 1, 2);
			assert_panel_shows(card, 0, 0);
		}
	}
	card->atomic_flips = 0;
	int frames = count_frames(100);
	assert_int_equal(card->atomic_flips, frames);
}

static void rejected_atomic_flips_fall_back_to_legacy(void **)
{
	struct fake_card *card = fake_add_card(0);
	card->rejects_atomic_flips = true;
	client_start();
	card->legacy_flips = 0;
	int frames = count_frames(1000);
	assert_int_equal(card->legacy_flips, frames);
	assert_panel_shows(card, 0, 0);
}

static void a_driver_that_cannot_flip_gets_one_buffer_and_dirty_rectangles(void **)
{
	struct fake_card *card = fake_add_card(0);
	card->flip_error = EINVAL;
	card->flips_to_fail = 1000;
	client_start();
	client_run(200);
	card->dirty_calls = card->crtcs[0].modesets = 0;
	assert_in_range(count_frames(1000), 59, 61);
	assert_in_range(card->dirty_calls, 59, 61);
	assert_int_equal(card->crtcs[0].modesets, 0);
	assert_int_equal(client.frames[0].age, 1);
	assert_panel_shows(card, 0, 0);
	card->has_no_dirty = true;
	card->dirty_calls = 0;
	client_run(1000);
	assert_int_equal(card->dirty_calls, 1);
}

static void dropped_flip_events_time_out_and_finally_disable_flipping(void **)
{
	struct fake_card *card = fake_add_card(0);
	card->has_vblank = true;
	client_start();
	card->events_to_drop = 1;
	assert_in_range(count_frames(2000), 50, 70);
	assert_int_equal(client.frames[0].age, 2);
	assert_panel_shows(card, 0, 0);
	card->events_to_drop = 1000;
	client_run(8000);
	assert_in_range(count_frames(1000), 59, 61);
	assert_panel_shows(card, 0, 0);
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
		CLIENT_TEST(every_frame_is_right_on_every_kind_of_driver),
		CLIENT_TEST(frames_keep_to_the_refresh_rate_or_the_cap),
		CLIENT_TEST(slow_frames_are_counted_as_missed_and_pauses_are_not),
		CLIENT_TEST(a_static_image_sleeps_and_never_probes),
		CLIENT_TEST(a_static_image_survives_a_full_modeset),
		CLIENT_TEST(an_acquired_but_unpresented_buffer_has_age_zero),
		CLIENT_TEST(the_previous_masters_state_is_reset),
		CLIENT_TEST(busy_flips_lose_no_frame_and_flipping_goes_on),
		CLIENT_TEST(rejected_atomic_flips_fall_back_to_legacy),
		CLIENT_TEST(a_driver_that_cannot_flip_gets_one_buffer_and_dirty_rectangles),
		CLIENT_TEST(dropped_flip_events_time_out_and_finally_disable_flipping),
#else
		cmocka_unit_test(drm_is_not_built),
#endif
	};
	return cmocka_run_group_tests(tests, nullptr, nullptr);
}
