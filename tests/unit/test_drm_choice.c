/* Selection of card, connector, mode and format, and the errors when there is none. */
#include "fake/card.h"
#include "fake/client.h"

#ifdef BC_HAVE_DRM

static struct bc_format get_format(const char *name)
{
	struct bc_format format;
	assert_int_equal(bc_format_from_name(name, &format), 0);
	return format;
}

static uint32_t get_scanout_fourcc(const struct fake_card *card)
{
	return card->buffers[card->crtcs[0].framebuffer - FAKE_FRAMEBUFFER].fourcc;
}

static void assert_open_fails(int code, const char *message)
{
	assert_int_equal(client_open(), code);
	assert_null(client.display);
	assert_contains(client.error.message, message);
	assert_console_restored();
}

static void cards_without_a_screen_are_skipped_and_closed(void **)
{
	fake_add_card(0)->renders_only = true;
	fake_add_card(1)->connectors[0].connection = DRM_MODE_DISCONNECTED;
	struct fake_card *card = fake_add_card(2);
	client_start();
	assert_int_equal(client.info.screen_count, 1);
	assert_panel_shows(card, 0, 0);
	assert_false(fake->cards[0].fd || fake->cards[1].fd);
	client_close();
	assert_int_equal(card->crtcs[0].framebuffer, FAKE_CONSOLE_FB);
}

static void every_monitor_gets_its_own_mode_and_a_crtc_that_can_drive_it(void **)
{
	struct fake_card *first = fake_add_card(0), *second = fake_add_card(2);
	first->connectors[1].connection = DRM_MODE_CONNECTED;
	first->connectors[1].possible_crtcs = 5;
	first->connectors[1].modes[0] = (struct fake_mode){ 80, 60, 60, DRM_MODE_TYPE_PREFERRED };
	client_start();
	assert_int_equal(client.info.screen_count, 3);
	assert_string_equal(client.info.screens[2].name, "DP-1");
	assert_int_equal(client.info.screens[2].width, 80);
	assert_panel_shows(first, 0, 0);
	assert_panel_shows(second, 0, 1);
	assert_panel_shows(first, 2, 2);
}

static void an_unbound_connector_does_not_take_a_bound_crtc(void **)
{
	struct fake_card *card = fake_add_card(0);
	card->connectors[1].connection = DRM_MODE_CONNECTED;
	card->crtcs[0].connector = 1;
	client_start();
	assert_int_equal(card->crtcs[0].connector, 1);
	assert_int_equal(card->crtcs[1].connector, 0);
	assert_panel_shows(card, 1, 1);
}

static void an_unknown_port_is_used_only_while_nothing_is_connected(void **)
{
	struct fake_card *card = fake_add_card(0);
	card->connectors[2].connection = DRM_MODE_UNKNOWNCONNECTION;
	client_start();
	assert_int_equal(client.info.screen_count, 1);
	assert_string_equal(client.info.screens[0].name, "HDMI-A-1");
	card->connectors[0].connection = DRM_MODE_DISCONNECTED;
	fake_send_uevent("drm", true);
	client_run(200);
	assert_string_equal(client.info.screens[0].name, "Composite-1");
	assert_panel_shows(card, 0, 0);
}

static void headsets_and_writeback_are_no_screens(void **)
{
	struct fake_card *card = fake_add_card(0);
	card->connectors[0].non_desktop = true;
	card->connectors[1].type = DRM_MODE_CONNECTOR_WRITEBACK;
	card->connectors[1].connection = DRM_MODE_CONNECTED;
	assert_open_fails(-ENODEV, "no monitor is connected to /dev/dri/card0");
}

static void a_connector_is_chosen_by_name(void **)
{
	fake_add_card(0);
	struct fake_card *second = fake_add_card(1);
	client.options.connector = "HDMI-1";
	assert_open_fails(-EINVAL, "HDMI-A-1, DP-1 (disconnected)");
	client.options.connector = "DP-2";
	assert_open_fails(-ENODEV, "no monitor is connected to DP-2");
	client.options.connector = "hdmi-a-2";
	client_start();
	assert_int_equal(client.info.screen_count, 1);
	assert_panel_shows(second, 0, 0);
}

static void a_card_is_chosen_by_path(void **)
{
	fake_add_card(0);
	struct fake_card *second = fake_add_card(1);
	client.options.output = BC_OUTPUT_DRM;
	client.options.device = "/dev/dri/card2";
	assert_open_fails(-ENODEV, "/dev/dri/card2: No such file");
	client.options.device = "card1";
	client_start();
	assert_int_equal(client.info.screen_count, 1);
	assert_panel_shows(second, 0, 0);
}

static void assert_mode_chosen(int width, int refresh)
{
	client_start();
	assert_panel_shows(&fake->cards[0], 0, 0);
	assert_int_equal(fake->cards[0].crtcs[0].mode.width, width);
	assert_int_equal(fake->cards[0].crtcs[0].mode.refresh, refresh);
	client_close();
}

static void modes_rank_requested_then_command_line_then_current_then_preferred(void **)
{
	struct fake_card *card = fake_add_card(0);
	struct fake_mode *modes = card->connectors[0].modes;
	card->crtcs[0].mode = modes[2];
	assert_mode_chosen(64, 60);
	modes[3] = (struct fake_mode){ 80, 60, 75, DRM_MODE_TYPE_USERDEF };
	assert_mode_chosen(80, 75);
	client.options.width = 128;
	client.options.height = 96;
	assert_mode_chosen(128, 60);
	client.options.refresh = 50;
	assert_mode_chosen(128, 50);
	client.options.width = client.options.height = client.options.refresh = 0;
	modes[3] = modes[0];
	modes[0] = modes[2];
	card->crtcs[0] = (struct fake_crtc){};
	assert_mode_chosen(128, 60);
}

static void a_size_gets_the_current_rate_then_the_preferred_then_the_nearest_to_60(void **)
{
	const struct {
		int current, preferred, expected;
	} cases[] = {
		{ 50, 24, 50 }, { 30, 24, 24 }, { 0, 120, 120 }, { 0, 30, 59 }, { 0, 60, 59 }
	};
	struct fake_card *card = fake_add_card(0);
	client.options.width = 64;
	client.options.height = 48;
	for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
		const struct fake_mode modes[] = {
			{ 128, 96, cases[i].preferred, DRM_MODE_TYPE_PREFERRED },
			{ 64, 48, 120 },
			{ 64, 48, 60, 0, DRM_MODE_FLAG_INTERLACE },
			{ 64, 48, 59 },
			{ 64, 48, 50 },
			{ 64, 48, 24 },
		};
		memcpy(card->connectors[0].modes, modes, sizeof modes);
		card->crtcs[0] =
			(struct fake_crtc){ .framebuffer = cases[i].current ? FAKE_CONSOLE_FB : 0,
					    .mode = { 128, 96, cases[i].current } };
		assert_mode_chosen(64, cases[i].expected);
	}
}

static void a_rejected_mode_falls_back_to_the_next(void **)
{
	fake_add_card(0)->max_width = 100;
	assert_mode_chosen(64, 60);
}

static void an_unsupported_size_lists_the_modes(void **)
{
	fake_add_card(0);
	client.options.width = client.options.height = 100;
	assert_open_fails(-EINVAL, "no mode 100x100; HDMI-A-1 has 128x96@60/50, 64x48@60");
	client.options.wait = true;
	assert_mode_chosen(128, 60);
	assert_contains(client.log, "no mode 100x100");
}

static void formats_are_negotiated(void **)
{
	const struct {
		uint32_t offered[4];
		int depth;
		uint32_t fourcc;
		const char *name;
	} cases[] = {
		{ { DRM_FORMAT_RGB565, DRM_FORMAT_XRGB8888 }, 24, DRM_FORMAT_XRGB8888, "xrgb8888" },
		{ { DRM_FORMAT_XRGB8888, DRM_FORMAT_RGB565 }, 16, DRM_FORMAT_RGB565, "rgb565" },
		{ { DRM_FORMAT_RGB565, DRM_FORMAT_BGR888, DRM_FORMAT_XBGR8888 },
		  0,
		  DRM_FORMAT_XBGR8888,
		  "xbgr8888" },
		{ { DRM_FORMAT_NV12, DRM_FORMAT_RGB888 }, 16, DRM_FORMAT_RGB888, "rgb888" },
		{ { DRM_FORMAT_XRGB1555 }, 0, DRM_FORMAT_XRGB1555, "xrgb1555" },
	};
	struct fake_card *card = fake_add_card(0);
	for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
		memcpy(card->formats, cases[i].offered, sizeof card->formats);
		card->preferred_depth = cases[i].depth;
		client_start();
		assert_string_equal(bc_format_name(client.frames[0].format), cases[i].name);
		assert_int_equal(get_scanout_fourcc(card), cases[i].fourcc);
		assert_panel_shows(card, 0, 0);
		client_close();
	}
	card->formats[0] = DRM_FORMAT_NV12;
	assert_open_fails(-ENODEV, "HDMI-A-1 has no RGB format");
}

static void a_format_can_be_forced_on_a_driver_that_misreports(void **)
{
	struct fake_card *card = fake_add_card(0);
	client.options.format = get_format("rgb888");
	assert_open_fails(-EINVAL, "it has xrgb8888, rgb565");
	client.options.format = get_format("bgr565");
	client_start();
	assert_string_equal(bc_format_name(client.frames[0].format), "bgr565");
	assert_int_equal(get_scanout_fourcc(card), DRM_FORMAT_RGB565);
}

static void low_memory_reduces_buffer_count_then_depth_then_size(void **)
{
	const struct {
		size_t memory;
		int age, bytes, width;
	} cases[] = { { 2 * FAKE_SCANOUT_SIZE, 2, 4, 128 },
		      { FAKE_SCANOUT_SIZE, 1, 4, 128 },
		      { FAKE_SCANOUT_SIZE / 2, 1, 2, 128 },
		      { FAKE_SCANOUT_SIZE / 4, 1, 4, 64 } };
	struct fake_card *card = fake_add_card(0);
	for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
		card->memory = cases[i].memory;
		client_start();
		assert_int_equal(client.frames[0].age, cases[i].age);
		assert_int_equal(client.frames[0].format.bytes, cases[i].bytes);
		assert_int_equal(client.frames[0].width, cases[i].width);
		assert_panel_shows(card, 0, 0);
		client_close();
	}
	card->memory = 1;
	assert_open_fails(-ENOMEM, "no memory");
}

static void the_cma_advice_exceeds_the_current_pool_by_two_buffers(void **)
{
	struct fake_card *card = fake_add_card(0);
	card->memory = 1;
	card->crtcs[0].framebuffer = 0;
	card->connectors[0].modes[0] =
		(struct fake_mode){ 3840, 2160, 60, DRM_MODE_TYPE_PREFERRED };
	fake_write_file("/proc/meminfo",
			"MemTotal: 948304 kB\nCmaTotal:         262144 kB\nCmaFree: 0 kB\n");
	assert_open_fails(-ENOMEM, "from 256 MiB with cma=320M");
	fake_write_file("/proc/meminfo", "MemTotal: 948304 kB\n");
	assert_open_fails(-ENOMEM, "no memory for a 3840x2160 buffer");
	assert_null(strstr(client.error.message, "cma="));
}

static void rotation_follows_the_panel_unless_overridden(void **)
{
	const char *const names[] = { "Normal", "Right Side Up", "Upside Down", "Left Side Up" };
	struct fake_card *card = fake_add_card(0);
	for (int i = 0; i < 4; i++) {
		client_close();
		card->connectors[0].orientation = names[i];
		client_start();
		assert_int_equal(client.frames[0].rotation, 90 * i);
		assert_int_equal(client.info.screens[0].rotation, 90 * i);
	}
	client.is_static = client.options.override_rotation = true;
	assert_int_equal(bc_display_update(client.display, &client.options, nullptr), 0);
	client_run(100);
	assert_int_equal(client.frames[0].rotation, 0);
	assert_int_equal(client.frames[0].age, 0);
	client.options.rotation = 45;
	assert_int_equal(bc_display_update(client.display, &client.options, nullptr), -EINVAL);
}

static void a_busy_card_never_leads_to_fbdev(void **)
{
	fake_add_card(0)->has_other_master = true;
	fake_add_fb(32, get_format("xrgb8888"));
	assert_open_fails(-EBUSY, "/dev/dri/card0 is in use by");
	fake_write_file("/run/plymouth/pid", "1\n");
	assert_open_fails(-EBUSY, "Plymouth; to replace it, add plymouth.enable=0");
}

static void without_a_monitor_fbdev_emulation_is_skipped(void **)
{
	fake_add_card(0)->connectors[0].connection = DRM_MODE_DISCONNECTED;
	struct fake_fb *fb = fake_add_fb(32, get_format("xrgb8888"));
	memcpy(fb->fix.id, "vc4drmfb", 9);
	assert_open_fails(-ENODEV, "no monitor");
	memcpy(fb->fix.id, "fb_st7789v", 11);
	client_start();
	assert_int_equal(client.info.output, BC_OUTPUT_FBDEV);
}

static void a_permission_error_outranks_an_unsupported_card(void **)
{
	assert_open_fails(-ENODEV, "no DRM card");
	fake_add_card(0)->renders_only = true;
	fake_add_card(1)->open_error = EACCES;
	assert_open_fails(-EACCES, "/dev/dri/card1: permission denied");
}

static void the_list_names_everything_and_holds_nothing(void **)
{
	fake_add_card(1)->has_other_master = true;
	fake_add_fb(16, get_format("rgb565"));
	assert_int_equal(bc_display_list(&client.options.log, nullptr), 0);
	assert_string_equal(client.log, "/dev/dri/card1: fake, atomic, in use by another program\n"
					"  HDMI-A-2: connected\n"
					"    modes: 128x96@60/50, 64x48@60\n"
					"    now: 128x96\n"
					"    formats: xrgb8888, rgb565\n"
					"  DP-2: disconnected\n"
					"  Composite-2: disconnected\n"
					"/dev/fb0: fake, 128x96, 16 bits, rgb565\n");
}

#else

static void drm_names_its_missing_package(void **)
{
	client.options.output = BC_OUTPUT_DRM;
	assert_int_equal(client_open(), -ENODEV);
	assert_contains(client.error.message, "libdrm-dev");
}

#endif

int main(void)
{
	const struct CMUnitTest tests[] = {
#ifdef BC_HAVE_DRM
		CLIENT_TEST(cards_without_a_screen_are_skipped_and_closed),
		CLIENT_TEST(every_monitor_gets_its_own_mode_and_a_crtc_that_can_drive_it),
		CLIENT_TEST(an_unbound_connector_does_not_take_a_bound_crtc),
		CLIENT_TEST(an_unknown_port_is_used_only_while_nothing_is_connected),
		CLIENT_TEST(headsets_and_writeback_are_no_screens),
		CLIENT_TEST(a_connector_is_chosen_by_name),
		CLIENT_TEST(a_card_is_chosen_by_path),
		CLIENT_TEST(modes_rank_requested_then_command_line_then_current_then_preferred),
		CLIENT_TEST(a_size_gets_the_current_rate_then_the_preferred_then_the_nearest_to_60),
		CLIENT_TEST(a_rejected_mode_falls_back_to_the_next),
		CLIENT_TEST(an_unsupported_size_lists_the_modes),
		CLIENT_TEST(formats_are_negotiated),
		CLIENT_TEST(a_format_can_be_forced_on_a_driver_that_misreports),
		CLIENT_TEST(low_memory_reduces_buffer_count_then_depth_then_size),
		CLIENT_TEST(the_cma_advice_exceeds_the_current_pool_by_two_buffers),
		CLIENT_TEST(rotation_follows_the_panel_unless_overridden),
		CLIENT_TEST(a_busy_card_never_leads_to_fbdev),
		CLIENT_TEST(without_a_monitor_fbdev_emulation_is_skipped),
		CLIENT_TEST(a_permission_error_outranks_an_unsupported_card),
		CLIENT_TEST(the_list_names_everything_and_holds_nothing),
#else
		CLIENT_TEST(drm_names_its_missing_package),
#endif
	};
	return cmocka_run_group_tests(tests, nullptr, nullptr);
}
