/* The transparent background and the render scale. */
#include "support/fixture.h"

#include <stdlib.h>

#define WIDTH 203
#define HEIGHT 150

static struct bc_model *mixed_model;

static int set_up_model(void **)
{
	set_random_seed(7);
	mixed_model = create_mixed_model();
	return 0;
}

static int destroy_model(void **)
{
	bc_model_destroy(mixed_model);
	return 0;
}

static int get_channel(uint32_t pixel, int index)
{
	return (int)(pixel >> 8 * index & 255);
}

/* Returns the number of partially transparent pixels. */
static int check_composite(const struct bc_frame *transparent, const struct bc_frame *opaque,
			   uint32_t background)
{
	int partial_count = 0;
	for (int i = 0; i < WIDTH * HEIGHT; i++) {
		const uint32_t pixel = get_pixel(transparent, i % WIDTH, i / WIDTH);
		const uint32_t expected = get_pixel(opaque, i % WIDTH, i / WIDTH);
		const int alpha = get_channel(pixel, 3);
		partial_count += alpha % 255 != 0;
		for (int k = 0; k < 3; k++) {
			const int composite =
				get_channel(pixel, k) +
				(get_channel(background, k) * (255 - alpha) + 127) / 255;
			/* Each blended layer rounds once. */
			if (get_channel(pixel, k) > alpha ||
			    abs(composite - get_channel(expected, k)) > 3)
				fail_msg("pixel %d: %08x over %06x is not %08x", i, pixel,
					 background, expected);
		}
	}
	return partial_count;
}

static void compositing_a_transparent_frame_equals_an_opaque_frame(void **)
{
	struct bc_frame transparent = create_frame(WIDTH, HEIGHT, "argb8888", 0);
	struct bc_frame opaque = create_frame(WIDTH, HEIGHT, "xrgb8888", 0);
	FOR_EACH_KERNEL (renderer, 2) {
		int partial_count = 0;
		set_random_seed(1);
		for (int i = 0; i < 12; i++) {
			struct bc_object objects[3];
			struct bc_scene scene = make_random_scene(mixed_model, objects);
			scene.shading %= BC_SHADING_ASCII;
			scene.render_scale = i % 4 ? 0 : 2;
			render_frame(renderer, &scene, &opaque);
			scene.transparent_background = true;
			render_frame(renderer, &scene, &transparent);
			partial_count += check_composite(&transparent, &opaque, scene.background);
		}
		assert_true(partial_count > 1000);
	}
	destroy_frame(&transparent);
	destroy_frame(&opaque);
}

static void alpha_goes_to_the_spare_bits_of_any_format(void **)
{
	struct bc_mesh mesh;
	begin_mesh(&mesh);
	add_sphere(&mesh, WHITE_MATERIAL(), 8, 1, false);
	struct bc_model *sphere = build_model(&mesh);
	struct bc_scene scene = bc_scene_default();
	scene.objects = &(struct bc_object){ .model = sphere };
	scene.object_count = 1;
	scene.shading = BC_SHADING_UNLIT;
	scene.background = 0x123456;
	scene.transparent_background = true;
	FOR_EACH_KERNEL (renderer, 1)
		for (int index = 0; bc_format_name_at(index); index++) {
			struct bc_frame frame = create_frame(48, 32, bc_format_name_at(index), 0);
			render_frame(renderer, &scene, &frame);
			assert_int_equal(get_pixel(&frame, 0, 0), 0);
			assert_int_equal(get_pixel(&frame, 12, 2), 0);
			assert_int_equal(get_pixel(&frame, 24, 16),
					 UINT32_MAX >> (32 - 8 * frame.format.bytes));
			destroy_frame(&frame);
		}
	bc_model_destroy(sphere);
}

/* The intensity-weighted centroid of the blue channel, and its total. */
static void measure_image(const struct bc_frame *frame, double moments[3])
{
	moments[0] = moments[1] = moments[2] = 0;
	for (int y = 0; y < frame->height; y++)
		for (int x = 0; x < frame->width; x++) {
			const int level = get_channel(get_pixel(frame, x, y), 0);
			moments[0] += level * x;
			moments[1] += level * y;
			moments[2] += level;
		}
	moments[0] /= moments[2];
	moments[1] /= moments[2];
}

static void render_scale_preserves_position_size_and_overlay(void **)
{
	struct bc_mesh mesh;
	begin_mesh(&mesh);
	add_sphere(&mesh, WHITE_MATERIAL(), 12, 0.5F, false);
	struct bc_model *sphere = build_model(&mesh);
	struct bc_scene scene = bc_scene_default();
	scene.objects = &(struct bc_object){ sphere, bc_transform_translation((struct bc_vec3){
							     BC_FIXED(0.5), BC_FIXED(0.4), 0 }) };
	scene.samples = 4;
	struct bc_frame expected = create_frame(WIDTH, HEIGHT, "xrgb8888", 0);
	struct bc_frame frame = create_frame(WIDTH, HEIGHT, "xrgb8888", 0);
	FOR_EACH_KERNEL (renderer, 2)
		for (int scale = 2; scale <= BC_MAX_RENDER_SCALE; scale++)
			for (scene.object_count = 0; scene.object_count < 2; scene.object_count++) {
				scene.overlay.caption = scene.object_count ? nullptr : "Sharp";
				expected.rotation = frame.rotation = 90 * (scale - 2);
				scene.render_scale = 0;
				render_frame(renderer, &scene, &expected);
				scene.render_scale = scale;
				render_frame(renderer, &scene, &frame);
				if (!scene.object_count) {
					assert_frames_equal(&frame, &expected);
					continue;
				}
				double actual_moments[3], expected_moments[3];
				measure_image(&frame, actual_moments);
				measure_image(&expected, expected_moments);
				assert_float_equal(actual_moments[0], expected_moments[0], 0.2);
				assert_float_equal(actual_moments[1], expected_moments[1], 0.2);
				assert_float_equal(actual_moments[2] / expected_moments[2], 1,
						   0.02);
				assert_true(count_different_pixels(&frame, &expected, 8) > 0);
			}
	destroy_frame(&frame);
	destroy_frame(&expected);
	bc_model_destroy(sphere);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(compositing_a_transparent_frame_equals_an_opaque_frame),
		cmocka_unit_test(alpha_goes_to_the_spare_bits_of_any_format),
		cmocka_unit_test(render_scale_preserves_position_size_and_overlay),
	};
	return cmocka_run_group_tests(tests, set_up_model, destroy_model);
}
