/* Public calls reject invalid arguments with -EINVAL, and name the field and its value. */
#include "support/fixture.h"

#include <errno.h>
#include <limits.h>
#include <string.h>

static struct bc_error error;

static void assert_rejected(int result, const char *field, const char *value)
{
	const char *found = strstr(error.message, field);
	if (result != -EINVAL || !found || !strstr(found, value))
		fail_msg("expected -EINVAL with '%s' and '%s', got %d: %s", field, value, result,
			 error.message);
	error.message[0] = '\0';
}

/* Evaluates call with a copy of valid, named changed, in which field has value. */
#define ASSERT_FIELD_REJECTED(valid, field, value, text, call)                                     \
	do {                                                                                       \
		typeof(valid) changed = valid;                                                     \
		changed.field = value;                                                             \
		assert_rejected(call, #field, text);                                               \
	} while (0)

static void frame_fields_are_checked(void **)
{
	struct bc_renderer *renderer = create_renderer(BC_MATH_AUTO, nullptr, 1);
	struct bc_scene scene = bc_scene_default();
	struct bc_frame frame = create_frame(320, 8, "rgb565", 0);
#define CHECK(field, value, text)                                                                  \
	ASSERT_FIELD_REJECTED(frame, field, value, text,                                           \
			      bc_render(renderer, &scene, &changed, nullptr, &error));             \
	ASSERT_FIELD_REJECTED(frame, field, value, text,                                           \
			      bc_frame_write_ppm(&changed, -1, &error));                           \
	ASSERT_FIELD_REJECTED(frame, field, value, text, bc_frame_save(&changed, "/", &error))
	CHECK(stride, (size_t)-1280, "-1280");
	CHECK(stride, 639, "639");
	CHECK(stride, PTRDIFF_MAX, "too large");
	CHECK(pixels, nullptr, "NULL");
	CHECK(width, -1, "-1");
	CHECK(height, 8193, "8193");
	CHECK(rotation, 45, "45");
	CHECK(screen, 16, "16");
	CHECK(format.bytes, 5, "5");
	CHECK(format.green.bits, 0, "0");
	CHECK(format.red.shift, 12, "12");
	CHECK(has_alpha, true, "8888");
#undef CHECK
	frame.reserved[1] = 1;
	assert_rejected(bc_render(renderer, &scene, &frame, nullptr, &error), "reserved", "1");
	assert_rejected(bc_render(renderer, &scene, nullptr, nullptr, &error), "frame", "NULL");
	destroy_frame(&frame);
	bc_renderer_destroy(renderer);
}

static void scene_fields_are_checked(void **)
{
	struct bc_renderer *renderer = create_renderer(BC_MATH_AUTO, nullptr, 1);
	struct bc_scene scene = bc_scene_default();
	struct bc_frame frame = create_frame(16, 8, "rgb565", 0), small = frame;
	small.height = 4;
#define CHECK(field, value, text)                                                                  \
	ASSERT_FIELD_REJECTED(scene, field, value, text,                                           \
			      bc_render(renderer, &changed, &frame, nullptr, &error));             \
	ASSERT_FIELD_REJECTED(scene, field, value, text,                                           \
			      bc_scene_fit_camera(&changed, nullptr, &frame, &error))
	CHECK(samples, 3, "3");
	CHECK(shading, 99, "99");
	CHECK(camera.fov, 200 * BC_ONE, "200");
	CHECK(camera.distance, -2 * BC_ONE, "-2");
	CHECK(overlay.caption_scale, -5, "-5");
	CHECK(overlay.fade_opacity, 256, "256");
	CHECK(overlay.fade_frame, &small, "16x4");
	CHECK(overlay.fade_frame, &frame, "rgb565");
#undef CHECK
	struct bc_sweep sweep = {};
	ASSERT_FIELD_REJECTED(sweep, amplitude, -7, "-7",
			      bc_scene_fit_camera(&scene, &changed, &frame, &error));
	assert_rejected(bc_render(renderer, nullptr, &frame, nullptr, &error), "scene", "NULL");
	destroy_frame(&frame);
	bc_renderer_destroy(renderer);
}

static void option_fields_are_checked(void **)
{
	struct bc_model *model;
	struct bc_load_options load = {};
#define CHECK(field, value, text)                                                                  \
	ASSERT_FIELD_REJECTED(load, field, value, text,                                            \
			      bc_model_load("cube", &changed, &model, &error))
	CHECK(threads, INT_MAX, "2147483647");
	CHECK(threads, -1, "-1");
	CHECK(up, 99, "99");
	CHECK(max_texture_size, 63, "63");
	CHECK(max_texture_size, -1, "-1");
#undef CHECK
	struct bc_renderer *renderer;
	struct bc_renderer_options rendering = {};
	ASSERT_FIELD_REJECTED(rendering, threads, INT_MAX, "2147483647",
			      bc_renderer_create(&changed, &renderer, &error));
	ASSERT_FIELD_REJECTED(rendering, math, 9, "9",
			      bc_renderer_create(&changed, &renderer, &error));
	struct bc_display *display;
	struct bc_display_options output = { .output = BC_OUTPUT_MEMORY };
#define CHECK(field, value, text)                                                                  \
	ASSERT_FIELD_REJECTED(output, field, value, text,                                          \
			      bc_display_open(&changed, &display, &error))
	CHECK(width, -3, "-3");
	CHECK(height, 9000, "9000");
	CHECK(fps, -1, "-1");
	CHECK(format.bytes, 7, "7");
#undef CHECK
}

static void required_pointers_are_checked(void **)
{
	struct bc_model *model;
	struct bc_bitmap *bitmap;
	const uint32_t pixel = 0;
	const struct bc_display_options output = { .output = BC_OUTPUT_MEMORY };
	assert_rejected(bc_model_load(nullptr, nullptr, &model, &error), "path", "NULL");
	assert_rejected(bc_model_load("cube", nullptr, nullptr, &error), "model", "NULL");
	assert_rejected(bc_model_from_arrays(nullptr, &model, &error), "arrays", "NULL");
	assert_rejected(bc_renderer_create(nullptr, nullptr, &error), "renderer", "NULL");
	assert_rejected(bc_display_open(&output, nullptr, &error), "display", "NULL");
	assert_rejected(bc_font_open(nullptr, nullptr, &error), "font", "NULL");
	assert_rejected(bc_bitmap_load(nullptr, &bitmap, &error), "path", "NULL");
	assert_rejected(bc_bitmap_from_pixels(nullptr, 1, 1, 1, &bitmap, &error), "pixels", "NULL");
	assert_rejected(bc_bitmap_from_pixels(&pixel, 1, 1, (size_t)-4, &bitmap, &error), "pitch",
			"-4");
	assert_rejected(bc_bitmap_load_bounded("a.png", 0, nullptr, &error), "bitmap", "NULL");
	assert_rejected(bc_pose_create(nullptr, nullptr, &error), "pose", "NULL");
	assert_rejected(bc_environment_load("a.hdr", nullptr, &error), "environment", "NULL");
	assert_rejected(bc_environment_from_pixels((float[3]){}, 1, 1, nullptr, &error),
			"environment", "NULL");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(frame_fields_are_checked),
		cmocka_unit_test(scene_fields_are_checked),
		cmocka_unit_test(option_fields_are_checked),
		cmocka_unit_test(required_pointers_are_checked),
	};
	return cmocka_run_group_tests(tests, nullptr, nullptr);
}
