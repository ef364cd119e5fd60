/* Channels of more than 8 bits, read from the buffer itself: a saved image has only 8. */
#include <barecube/barecube.h>

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include <cmocka.h>

enum {
	SIZE = 64
};

static struct bc_frame render_color_cube(const char *format_name, uint32_t *pixels)
{
	struct bc_frame frame = {
		.pixels = pixels, .stride = SIZE * sizeof *pixels, .width = SIZE, .height = SIZE
	};
	struct bc_model *model;
	struct bc_renderer *renderer;
	assert_int_equal(bc_format_from_name(format_name, &frame.format), 0);
	assert_int_equal(bc_model_load("rgb-cube", nullptr, &model, nullptr), 0);
	assert_int_equal(bc_renderer_create(nullptr, &renderer, nullptr), 0);
	struct bc_motion motion = { .angles = { BC_FIXED(20), BC_FIXED(30), 0 } };
	struct bc_object object = { .model = model, .transform = bc_motion_at(&motion, 0) };
	struct bc_scene scene = bc_scene_default();
	scene.objects = &object;
	scene.object_count = 1;
	scene.background = 0xff8000;
	assert_int_equal(bc_render(renderer, &scene, &frame, nullptr, nullptr), 0);
	bc_renderer_destroy(renderer);
	bc_model_destroy(model);
	return frame;
}

/* Within one step of the exact value, and exact at both ends of the range. */
static void assert_channel_is_expanded(uint32_t pixel, struct bc_channel channel, uint8_t value)
{
	int max = (1 << channel.bits) - 1, actual = (int)(pixel >> channel.shift) & max;
	int error = abs(actual * 255 - value * max);
	assert_in_range(error, 0, value == 0 || value == 255 ? 0 : 254);
}

static void ten_bit_channels_span_the_full_range(void **)
{
	static const char *const format_names[] = { "xrgb2101010", "bgra1010102" };
	static uint32_t expected[SIZE * SIZE], actual[SIZE * SIZE];
	render_color_cube("xrgb8888", expected);
	assert_int_not_equal(expected[0], expected[SIZE * SIZE / 2 + SIZE / 2]);
	for (size_t k = 0; k < sizeof format_names / sizeof *format_names; k++) {
		struct bc_format format = render_color_cube(format_names[k], actual).format;
		assert_int_equal(format.red.bits, 10);
		for (int i = 0; i < SIZE * SIZE; i++) {
			assert_channel_is_expanded(actual[i], format.red, expected[i] >> 16);
			assert_channel_is_expanded(actual[i], format.green, expected[i] >> 8);
			assert_channel_is_expanded(actual[i], format.blue, expected[i]);
		}
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(
		ten_bit_channels_span_the_full_range) };
	return cmocka_run_group_tests(tests, nullptr, nullptr);
}
