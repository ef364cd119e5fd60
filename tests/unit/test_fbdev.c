#include "fake/client.h"

#include <errno.h>
#include <linux/kd.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static const struct bc_format xrgb8888 = { 4, { 16, 8 }, { 8, 8 }, { 0, 8 } };
static const struct bc_format rgb565 = { 2, { 11, 5 }, { 5, 6 }, { 0, 5 } };

static bool is_shown(const struct fake_fb *fb)
{
	size_t start = fb->fix.smem_start % 4096 + fb->var.yoffset * fb->fix.line_length +
		       fb->var.xoffset * client.frames[0].format.bytes;
	return client_frame_equals(0, fb->memory + start, fb->fix.line_length);
}

static void assert_runs(const struct fake_fb *fb, int age)
{
	for (int i = 0; i < 5; i++) {
		client_run(17);
		assert_true(is_shown(fb));
		assert_int_equal(client.frames[0].age, age);
	}
}

static void any_bit_fields_stride_and_offsets_are_followed(void **)
{
	const struct {
		int bits;
		struct bc_format format;
	} cases[] = {
		{ 32, xrgb8888 },
		{ 32, { 4, { 0, 10 }, { 10, 10 }, { 20, 10 } } },
		{ 24, { 3, { 0, 8 }, { 8, 8 }, { 16, 8 } } },
		{ 16, rgb565 },
		{ 15, { 2, { 10, 5 }, { 5, 5 }, { 0, 5 } } },
		{ 8, { 1, { 0, 3 }, { 3, 3 }, { 6, 2 } } },
	};
	for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
		struct fake_fb *fb = fake_add_fb(cases[i].bits, cases[i].format);
		fb->fix.smem_start = 0x10000 + 100 * i;
		fb->var.xoffset = fb->var.yoffset = i;
		client_start();
		assert_memory_equal(&client.frames[0].format, &cases[i].format, sizeof rgb565);
		assert_runs(fb, 1);
		client_close();
	}
}

static void a_palette_is_loaded_and_restored(void **)
{
	struct fake_fb *fb = fake_add_fb(8, (struct bc_format){ 1, { 0, 8 }, { 0, 8 }, { 0, 8 } });
	fb->fix.visual = FB_VISUAL_PSEUDOCOLOR;
	fb->palette[0][0xe0] = 1234;
	client_start();
	assert_string_equal(bc_format_name(client.frames[0].format), "rgb332");
	const int pure[] = { 0xe0, 0x1c, 0x03 };
	for (int i = 0; i < 9; i++)
		assert_int_equal(fb->palette[i / 3][pure[i % 3]], i / 3 == i % 3 ? 0xffff : 0);
	client_close();
	assert_int_equal(fb->palette[0][0xe0], 1234);
}

static void direct_color_gets_a_ramp_for_each_channel(void **)
{
	struct fake_fb *fb = fake_add_fb(16, rgb565);
	fb->fix.visual = FB_VISUAL_DIRECTCOLOR;
	client_start();
	assert_int_equal(fb->palette[0][31], 0xffff);
	assert_int_equal(fb->palette[1][21], 0xffff / 3);
	assert_int_equal(fb->palette[1][63], 0xffff);
}

static void assert_open_fails(int code, const char *message)
{
	assert_int_equal(client_open(), code);
	assert_contains(client.error.message, message);
}

static void unsupported_layouts_are_rejected_by_name(void **)
{
	client.options.output = BC_OUTPUT_FBDEV;
	assert_open_fails(-ENODEV, "no /dev/fb0");
	fake_add_fb(1, rgb565)->fix.visual = FB_VISUAL_MONO01;
	assert_open_fails(-ENODEV, "monochrome");
	fake_add_fb(4, rgb565)->fix.type = FB_TYPE_VGA_PLANES;
	assert_open_fails(-ENODEV, "planar");
	fake_add_fb(16, xrgb8888);
	assert_open_fails(-ENODEV, "bit fields");
	fake_add_fb(16, rgb565)->fix.smem_len = 280 * 95;
	assert_open_fails(-ENODEV, "does not fit");
	fake_add_fb(16, rgb565)->var.xoffset = 13;
	assert_open_fails(-ENODEV, "does not fit");
	fake_add_fb(16, rgb565);
	client.options.width = client.options.height = 100;
	assert_open_fails(-EINVAL, "only 128x96");
}

static void a_format_overrides_wrong_bit_fields(void **)
{
	fake_add_fb(16, xrgb8888);
	client.options.format = rgb565;
	client_start();
	assert_memory_equal(&client.frames[0].format, &rgb565, sizeof rgb565);
	client_close();
	fake_add_fb(32, xrgb8888);
	assert_open_fails(-EINVAL, "32 bits");
}

static void a_format_can_change_while_open_and_a_size_cannot(void **)
{
	struct fake_fb *fb = fake_add_fb(16, rgb565);
	client.is_static = true;
	client_start();
	struct bc_display_options options = client.options;
	options.width = options.height = 100;
	assert_int_equal(bc_display_update(client.display, &options, &client.error), -EINVAL);
	assert_contains(client.error.message, "only 128x96");
	assert_int_equal(count_frames(100), 0);
	assert_int_equal(bc_format_from_name("bgr565", &client.options.format), 0);
	assert_int_equal(bc_display_update(client.display, &client.options, nullptr), 0);
	assert_int_equal(count_frames(100), 1);
	assert_string_equal(bc_format_name(client.frames[0].format), "bgr565");
	assert_true(is_shown(fb));
}

static struct fake_fb *add_pannable_fb(void)
{
	struct fake_fb *fb = fake_add_fb(32, xrgb8888);
	fb->fix.ypanstep = 7;
	fb->var.yres_virtual = 200;
	return fb;
}

static void pages_alternate_while_panning_works(void **)
{
	struct fake_fb *fb = add_pannable_fb();
	for (int frames = 0; frames < 2; frames++) {
		client_start();
		assert_runs(fb, 2);
		client_run(1 + 17 * frames);
		client_close();
		assert_int_equal(fb->var.yoffset, 0);
	}
	client_start();
	while (fb->var.yoffset == 0)
		client_run(1);
	fb->rejects_pan = true;
	client_run(100);
	assert_runs(fb, 1);
}

static void drm_emulation_is_neither_panned_nor_mapped(void **)
{
	struct fake_fb *fb = add_pannable_fb();
	memcpy(fb->fix.id, "udldrmfb", 9);
	fb->hidden_by_master = true;
	assert_open_fails(-EBUSY, "hidden behind another program");
	fb->hidden_by_master = false;
	client_start();
	assert_runs(fb, 1);
	assert_false(fb->mapped);
}

static void a_changed_or_removed_device_is_reopened(void **)
{
	struct fake_fb *fb = fake_add_fb(32, xrgb8888);
	client_start();
	fake_add_fb(16, rgb565);
	client_run(100);
	assert_int_equal(client.frames[0].format.bytes, 2);
	fb->present = false;
	client_run(100);
	assert_false(client.info.visible || fb->mapped);
	fake_add_fb(32, xrgb8888);
	fake_send_uevent("graphics", false);
	client_run(200);
	assert_runs(fb, 1);
}

/* Makes a page inaccessible, as unplugging the device does. */
static void protect_page(struct fake_fb *fb, int protection)
{
	size_t page = (size_t)sysconf(_SC_PAGESIZE);
	assert_int_equal(mprotect(fb->memory + -(uintptr_t)fb->memory % page, page, protection), 0);
}

static void a_panel_may_be_unplugged_during_rendering(void **)
{
	const char *const buses[] = { "usb", "spi" };
	for (int i = 0; i < 2; i++) {
		struct fake_fb *fb = add_pannable_fb();
		struct bc_frame frame;
		fb->bus = buses[i];
		fb->fix.smem_start = 100;
		client.is_static = false;
		client_start();
		assert_runs(fb, 1);
		client.is_static = true;
		client_run(100);
		assert_int_equal(bc_display_acquire(client.display, 0, &frame), 0);
		fb->present = false;
		protect_page(fb, PROT_NONE);
		memset(frame.pixels, 1, frame.stride * frame.height);
		assert_int_equal(bc_display_present(client.display, 0, nullptr, nullptr), 0);
		client_run(100);
		assert_false(client.info.visible || fb->mapped);
		protect_page(fb, PROT_READ | PROT_WRITE);
		fb->present = true;
		client_run(6000);
		assert_true(is_shown(fb));
		client_close();
	}
}

static void switching_off_blanks_and_clears(void **)
{
	struct fake_fb *fb = fake_add_fb(32, xrgb8888);
	client_start();
	for (int round = 0; round < 2; round++) {
		assert_int_equal(bc_display_set_power(client.display, true, nullptr), 0);
		client_run(100);
		assert_runs(fb, 1);
		assert_int_equal(fb->blank, FB_BLANK_UNBLANK);
		assert_int_equal(bc_display_set_power(client.display, false, nullptr), 0);
		client_run(100);
		assert_int_equal(fb->blank, FB_BLANK_POWERDOWN);
		for (size_t i = 0; i < sizeof fb->memory; i++)
			assert_int_equal(fb->memory[i], 0);
	}
	client_close();
	assert_int_equal(fb->blank, FB_BLANK_UNBLANK);
}

static void a_hand_over_lasts_until_the_pixels_change(void **)
{
	struct fake_fb *fb = fake_add_fb(32, xrgb8888);
	client_start();
	bc_display_hand_over(client.display, 5000);
	client_run(2000);
	assert_true(is_shown(fb) && !client.closed);
	fake->vt.mode = KD_TEXT;
	memset(fb->memory, 0, sizeof fb->memory);
	client_run(100);
	assert_true(client.closed);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		CLIENT_TEST(any_bit_fields_stride_and_offsets_are_followed),
		CLIENT_TEST(a_palette_is_loaded_and_restored),
		CLIENT_TEST(direct_color_gets_a_ramp_for_each_channel),
		CLIENT_TEST(unsupported_layouts_are_rejected_by_name),
		CLIENT_TEST(a_format_overrides_wrong_bit_fields),
		CLIENT_TEST(a_format_can_change_while_open_and_a_size_cannot),
		CLIENT_TEST(pages_alternate_while_panning_works),
		CLIENT_TEST(drm_emulation_is_neither_panned_nor_mapped),
		CLIENT_TEST(a_changed_or_removed_device_is_reopened),
		CLIENT_TEST(a_panel_may_be_unplugged_during_rendering),
		CLIENT_TEST(switching_off_blanks_and_clears),
		CLIENT_TEST(a_hand_over_lasts_until_the_pixels_change),
	};
	return cmocka_run_group_tests(tests, nullptr, nullptr);
}
