/* Hotplug of monitors and cards, option changes, and hand-over. */
#include "fake/card.h"
#include "fake/client.h"

#ifdef BC_HAVE_DRM

#include <linux/kd.h>

static void set_connected(struct fake_card *card, int port, bool in)
{
	card->connectors[port].connection = in ? DRM_MODE_CONNECTED : DRM_MODE_DISCONNECTED;
	fake_send_uevent("drm", true);
	client_run(200);
}

static void hotplugging_a_second_monitor_causes_no_modeset_on_the_first(void **)
{
	struct fake_card *card = fake_add_card(0);
	card->has_vblank = true;
	client_start();
	int descriptor_count = fake_count_descriptors();
	for (int i = 0; i < 50; i++) {
		set_connected(card, 1, true);
		assert_panel_shows(card, 1, 1);
		set_connected(card, 1, false);
		assert_int_equal(client.info.screen_count, 1);
		assert_panel_shows(card, 0, 0);
	}
	assert_int_equal(card->crtcs[0].modesets, 1);
	assert_int_equal(fake_count_descriptors(), descriptor_count);
}

static void a_screen_whose_index_changes_is_fully_repainted(void **)
{
	struct fake_card *card = fake_add_card(0);
	card->has_damage_clips = true;
	client_start();
	set_connected(card, 1, true);
	set_connected(card, 0, false);
	assert_string_equal(client.info.screens[0].name, "DP-1");
	assert_panel_shows(card, 1, 0);
}

static void an_unplugged_display_sleeps_and_returns_in_the_new_size(void **)
{
	struct fake_card *card = fake_add_card(0);
	client_start();
	set_connected(card, 0, false);
	assert_false(client.info.visible);
	assert_contains(client.info.state, "no monitor");
	assert_idle();
	card->connectors[0].modes[0] = (struct fake_mode){ 80, 60, 60, DRM_MODE_TYPE_PREFERRED };
	set_connected(card, 0, true);
	assert_int_equal(client.frames[0].width, 80);
	card->connectors[0].modes[0].width = 96;
	set_connected(card, 0, true);
	assert_int_equal(client.frames[0].width, 96);
	assert_panel_shows(card, 0, 0);
}

static void changes_without_a_uevent_are_polled(void **)
{
	struct fake_card *card = fake_add_card(0);
	client.is_static = true;
	client_start();
	card->crtcs[0].framebuffer = FAKE_CONSOLE_FB;
	client_run(6000);
	assert_panel_shows(card, 0, 0);
	card->connectors[0].link_is_bad = true;
	client_run(6000);
	assert_false(card->connectors[0].link_is_bad);
	card->connectors[0].connection = DRM_MODE_DISCONNECTED;
	client_run(6000);
	assert_false(client.info.visible);
	card->connectors[0].connection = DRM_MODE_CONNECTED;
	client_run(6000);
	assert_panel_shows(card, 0, 0);
}

static void a_card_that_returns_under_a_new_number_is_found_once_udev_is_done(void **)
{
	struct fake_card *old = fake_add_card(0);
	client_start();
	old->present = false;
	client_run(20000);
	assert_false(old->fd || client.info.visible);
	struct fake_card *new = fake_add_card(1);
	new->open_error = EACCES;
	fake_send_uevent("drm", false);
	client_run(300);
	new->open_error = 0;
	client_run(600);
	assert_panel_shows(new, 0, 0);
}

static void the_native_driver_replaces_a_firmware_framebuffer(void **)
{
	fake_add_fb(32, (struct bc_format){ 4, { 16, 8 }, { 8, 8 }, { 0, 8 } });
	client_start();
	struct fake_card *card = fake_add_card(0);
	fake_send_uevent("drm", false);
	client_run(200);
	assert_int_equal(client.info.output, BC_OUTPUT_DRM);
	assert_int_equal(fake->fb.fd, 0);
	assert_panel_shows(card, 0, 0);
}

static void a_service_waits_for_a_card_and_for_its_master_to_leave(void **)
{
	client.options.wait = true;
	client_start();
	assert_contains(client.info.state, "no DRM card");
	assert_idle();
	struct fake_card *card = fake_add_card(0);
	card->has_other_master = true;
	client_run(20000);
	assert_contains(client.info.state, "in use");
	card->has_other_master = false;
	client_run(1100);
	assert_panel_shows(card, 0, 0);
	card->master = false;
	client_run(200);
	assert_true(card->master);
	assert_panel_shows(card, 0, 0);
}

static void a_screen_stays_off_through_switches_and_hotplugs(void **)
{
	struct fake_card *card = fake_add_card(0);
	client_start();
	assert_int_equal(bc_display_set_power(client.display, false, nullptr), 0);
	assert_true(card->connectors[0].off);
	assert_idle();
	fake_switch_vt(1);
	client_run(100);
	assert_false(card->connectors[0].off);
	fake_switch_vt(FAKE_VT);
	set_connected(card, 1, true);
	assert_true(card->connectors[0].off && card->connectors[1].off);
	assert_int_equal(bc_display_set_power(client.display, true, nullptr), 0);
	client_run(100);
	assert_panel_shows(card, 0, 0);
	assert_panel_shows(card, 1, 1);
}

static void a_monitor_that_comes_while_the_screens_are_off_is_not_woken(void **)
{
	struct fake_card *card = fake_add_card(0);
	client_start();
	assert_int_equal(bc_display_set_power(client.display, false, nullptr), 0);
	set_connected(card, 1, true);
	assert_int_equal(card->crtcs[1].modesets, 0);
	assert_int_equal(bc_display_set_power(client.display, true, nullptr), 0);
	client_run(100);
	assert_panel_shows(card, 1, 1);
}

static void a_sleeping_monitor_that_drops_hotplug_is_never_woken(void **)
{
	struct fake_card *card = fake_add_card(0);
	fake_add_fb(32, (struct bc_format){ 4, { 16, 8 }, { 8, 8 }, { 0, 8 } });
	client_start();
	assert_int_equal(bc_display_set_power(client.display, false, nullptr), 0);
	int modeset_count = card->crtcs[0].modesets;
	for (int i = 0; i < 6; i++) {
		set_connected(card, 0, i % 2);
		client_run(6000);
		assert_true(card->master);
		assert_false(card->crtcs[0].enabled || client.info.visible);
	}
	assert_int_equal(card->close_count, 0);
	assert_int_equal(card->crtcs[0].modesets, modeset_count);
	assert_int_equal(bc_display_set_power(client.display, true, nullptr), 0);
	client_run(100);
	assert_panel_shows(card, 0, 0);
}

static void a_powered_off_display_acquires_a_card_without_a_monitor(void **)
{
	struct fake_card *card = fake_add_card(0);
	client_start();
	assert_int_equal(bc_display_set_power(client.display, false, nullptr), 0);
	fake_switch_vt(1);
	set_connected(card, 0, false);
	assert_false(card->master);
	fake_switch_vt(FAKE_VT);
	client_run(6000);
	assert_true(card->master);
	assert_false(card->crtcs[0].enabled);
	assert_int_equal(card->close_count, 1);
}

static void a_monitor_that_rejects_every_mode_does_not_affect_others(void **)
{
	struct fake_card *card = fake_add_card(0);
	card->max_width = 128;
	memset(card->connectors[1].modes, 0, sizeof card->connectors[1].modes);
	card->connectors[1].modes[0] = (struct fake_mode){ 160, 48, 60, 0 };
	client_start();
	set_connected(card, 1, true);
	assert_contains(client.log, "DP-1 rejects every mode");
	client.log[0] = '\0';
	client_run(12000);
	assert_string_equal(client.log, "");
	assert_int_equal(client.info.screen_count, 1);
	assert_int_equal(card->crtcs[0].modesets, 1);
	assert_panel_shows(card, 0, 0);
}

static void a_single_monitor_that_rejects_every_mode_is_retried_on_hotplug(void **)
{
	struct fake_card *card = fake_add_card(0);
	card->max_width = 1;
	assert_int_equal(client_open(), 0);
	assert_idle();
	assert_contains(client.info.state, "HDMI-A-1 rejects every mode");
	card->max_width = 0;
	set_connected(card, 0, true);
	assert_panel_shows(card, 0, 0);
}

static void a_second_card_is_acquired_once_its_master_exits(void **)
{
	fake_add_card(0);
	struct fake_card *second = fake_add_card(1);
	second->has_other_master = true;
	client_start();
	client_run(12000);
	assert_int_equal(client.info.screen_count, 1);
	second->has_other_master = false;
	client_run(6000);
	assert_panel_shows(second, 0, 1);
}

static int update_options(const char *connector, int width, int height, const char *format)
{
	struct bc_display_options options = client.options;
	options.connector = connector;
	options.width = width;
	options.height = height;
	if (format)
		assert_int_equal(bc_format_from_name(format, &options.format), 0);
	int err = bc_display_update(client.display, &options, &client.error);
	client_run(200);
	return err;
}

static void assert_invalid_options_are_rejected(void)
{
	assert_int_equal(update_options(nullptr, 100, 100, nullptr), -EINVAL);
	assert_contains(client.error.message, "128x96@60/50, 64x48@60");
	assert_int_equal(update_options("HDMI-1", 0, 0, nullptr), -EINVAL);
	assert_contains(client.error.message, "there is HDMI-A-1");
	assert_int_equal(update_options("DP-1", 0, 0, nullptr), -ENOLINK);
	assert_int_equal(update_options(nullptr, 64, 48, "rgb888"), -EINVAL);
	assert_contains(client.error.message, "it has xrgb8888, rgb565");
}

static void rejected_or_satisfied_options_cause_no_modeset(void **)
{
	struct fake_card *card = fake_add_card(0);
	client.is_static = client.options.wait = true;
	client_start();
	assert_invalid_options_are_rejected();
	assert_int_equal(update_options("HDMI-A-1", 128, 96, "xrgb8888"), 0);
	assert_int_equal(client.frame_counts[0], 1);
	assert_int_equal(card->crtcs[0].modesets, 1);
	assert_panel_shows(card, 0, 0);
}

static void other_options_change_only_the_screens_that_they_must(void **)
{
	struct fake_card *card = fake_add_card(0);
	card->has_vblank = true;
	card->crtcs[0].mode.refresh = 50;
	client_start();
	set_connected(card, 1, true);
	assert_int_equal(update_options("DP-1", 0, 0, nullptr), 0);
	assert_int_equal(client.info.screen_count, 1);
	assert_int_equal(card->crtcs[1].modesets, 1);
	assert_int_equal(update_options("DP-1", 64, 48, "rgb565"), 0);
	assert_int_equal(client.frames[0].width * client.frames[0].format.bytes, 64 * 2);
	assert_panel_shows(card, 1, 0);
	assert_int_equal(update_options(nullptr, 0, 0, nullptr), 0);
	assert_int_equal(client.info.screen_count, 2);
	assert_int_equal(card->crtcs[1].mode.width, 128);
	assert_panel_shows(card, 0, 0);
	assert_panel_shows(card, 1, 1);
}

static void screens_that_are_not_selected_are_disabled(void **)
{
	struct fake_card *card = fake_add_card(0), *second_card = fake_add_card(1);
	card->connectors[1].connection = DRM_MODE_CONNECTED;
	client_start();
	assert_true(card->crtcs[0].enabled && second_card->crtcs[0].enabled);
	assert_int_equal(update_options("DP-1", 0, 0, nullptr), 0);
	assert_false(card->crtcs[0].enabled || second_card->crtcs[0].enabled);
	assert_true(second_card->master);

	fake_switch_vt(1);
	client_run(100);
	card->crtcs[0].framebuffer = FAKE_CONSOLE_FB;
	fake_switch_vt(FAKE_VT);
	client_run(100);
	assert_int_equal(card->crtcs[0].framebuffer, 0);
	assert_panel_shows(card, 1, 0);
}

static void options_are_checked_while_hidden_and_hold_on_return(void **)
{
	struct fake_card *card = fake_add_card(0);
	client.options.wait = true;
	client.options.vt = FAKE_VT;
	client_start();
	fake_switch_vt(1);
	client_run(100);
	int modesets = card->crtcs[0].modesets;
	for (int has_other_master = 0; has_other_master < 2; has_other_master++) {
		card->has_other_master = has_other_master;
		assert_invalid_options_are_rejected();
	}
	assert_int_equal(update_options(nullptr, 64, 48, nullptr), 0);
	assert_int_equal(fake->vt.active, 1);
	assert_int_equal(card->fd, 0);
	assert_int_equal(card->crtcs[0].modesets, modesets);
	card->has_other_master = false;
	fake_switch_vt(FAKE_VT);
	client_run(100);
	assert_int_equal(client.frames[0].width, 64);
	assert_panel_shows(card, 0, 0);
}

static void options_for_a_disconnected_monitor_apply_on_reconnect(void **)
{
	struct fake_card *card = fake_add_card(0);
	client_start();
	set_connected(card, 0, false);
	assert_int_equal(update_options("HDMI-1", 0, 0, nullptr), -EINVAL);
	assert_int_equal(update_options(nullptr, 64, 48, nullptr), 0);
	set_connected(card, 0, true);
	assert_int_equal(client.frames[0].width, 64);
}

static void a_connector_on_a_busy_card_is_rejected(void **)
{
	struct fake_card *card = fake_add_card(0);
	fake_add_card(1)->has_other_master = true;
	client_start();
	assert_int_equal(update_options("HDMI-A-2", 0, 0, nullptr), -EBUSY);
	assert_panel_shows(card, 0, 0);
}

static struct fake_card *start_hand_over(void)
{
	struct fake_card *card = fake_add_card(0);
	client_start();
	bc_display_hand_over(client.display, 3000);
	assert_int_equal(count_frames(2000), 0);
	assert_false(card->master || client.closed);
	assert_true(card->crtcs[0].framebuffer > FAKE_CONSOLE_FB);
	assert_int_equal(fake->vt.mode, KD_GRAPHICS);
	return card;
}

static void a_hand_over_without_a_successor_ends_in_text_mode(void **)
{
	start_hand_over();
	client_run(1100);
	assert_true(client.closed);
}

static void a_hand_over_leaves_the_vt_to_a_successor_that_took_it(void **)
{
	struct fake_card *card = start_hand_over();
	fake->vt.switching.acqsig = 10;
	client_run(100);
	assert_false(client.closed);
	card->crtcs[0].framebuffer = 7;
	client_run(100);
	assert_true(client.closed);
	client_close();
	assert_int_equal(card->crtcs[0].framebuffer, 7);
	assert_int_equal(fake->vt.mode, KD_GRAPHICS);
	assert_int_equal(fake->vt.switching.acqsig, 10);
	assert_int_equal(bc_console_restore(0, nullptr), 0);
}

static void a_hand_over_keeps_the_image_across_a_switch(void **)
{
	struct fake_card *card = start_hand_over();
	fake_switch_vt(7);
	client_run(100);
	assert_int_equal(fake->vt.active, 7);
	assert_true(card->crtcs[0].framebuffer > FAKE_CONSOLE_FB);
	card->crtcs[0].framebuffer = 7;
	client_run(100);
	assert_true(client.closed);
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
		CLIENT_TEST(hotplugging_a_second_monitor_causes_no_modeset_on_the_first),
		CLIENT_TEST(a_screen_whose_index_changes_is_fully_repainted),
		CLIENT_TEST(an_unplugged_display_sleeps_and_returns_in_the_new_size),
		CLIENT_TEST(changes_without_a_uevent_are_polled),
		CLIENT_TEST(a_card_that_returns_under_a_new_number_is_found_once_udev_is_done),
		CLIENT_TEST(the_native_driver_replaces_a_firmware_framebuffer),
		CLIENT_TEST(a_service_waits_for_a_card_and_for_its_master_to_leave),
		CLIENT_TEST(a_screen_stays_off_through_switches_and_hotplugs),
		CLIENT_TEST(a_monitor_that_comes_while_the_screens_are_off_is_not_woken),
		CLIENT_TEST(a_sleeping_monitor_that_drops_hotplug_is_never_woken),
		CLIENT_TEST(a_powered_off_display_acquires_a_card_without_a_monitor),
		CLIENT_TEST(a_monitor_that_rejects_every_mode_does_not_affect_others),
		CLIENT_TEST(a_single_monitor_that_rejects_every_mode_is_retried_on_hotplug),
		CLIENT_TEST(a_second_card_is_acquired_once_its_master_exits),
		CLIENT_TEST(rejected_or_satisfied_options_cause_no_modeset),
		CLIENT_TEST(other_options_change_only_the_screens_that_they_must),
		CLIENT_TEST(screens_that_are_not_selected_are_disabled),
		CLIENT_TEST(options_are_checked_while_hidden_and_hold_on_return),
		CLIENT_TEST(options_for_a_disconnected_monitor_apply_on_reconnect),
		CLIENT_TEST(a_connector_on_a_busy_card_is_rejected),
		CLIENT_TEST(a_hand_over_without_a_successor_ends_in_text_mode),
		CLIENT_TEST(a_hand_over_leaves_the_vt_to_a_successor_that_took_it),
		CLIENT_TEST(a_hand_over_keeps_the_image_across_a_switch),
#else
		cmocka_unit_test(drm_is_not_built),
#endif
	};
	return cmocka_run_group_tests(tests, nullptr, nullptr);
}
