/* Properties of the renderer, tested on random scenes. */
#include "support/fixture.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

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

static struct bc_frame create_random_frame(int max_size)
{
	static const char *const formats[] = { "xrgb8888", "xrgb8888", "xbgr8888",    "rgb888",
					       "rgb565",   "rgb332",   "xrgb2101010", "xrgb1555" };
	int width = 1 + (int)random_below(max_size), height = 1 + (int)random_below(max_size);
	const char *format = formats[random_below(BC_COUNT(formats))];
	struct bc_frame frame =
		create_frame(width, height, format, random_below(2) * 64 + random_below(8));
	frame.rotation = 90 * (int)random_below(4);
	return frame;
}

static struct bc_frame create_similar_frame(const struct bc_frame *other)
{
	struct bc_frame frame =
		create_frame(other->width, other->height, bc_format_name(other->format), 0);
	frame.rotation = other->rotation;
	return frame;
}

static void instruction_sets_and_thread_counts_agree(void **)
{
	set_random_seed(1);
	for (int iteration = 0; iteration < scale_iterations(40); iteration++) {
		struct bc_object objects[3];
		struct bc_scene scene = make_random_scene(mixed_model, objects);
		scene.render_scale = iteration % 5 ? 0 : 2 + iteration % 3;
		scene.transparent_background = iteration % 4 == 1;
		struct bc_frame expected = create_random_frame(400),
				frame = create_similar_frame(&expected);
		enum bc_math expected_math = BC_MATH_AUTO;
		FOR_EACH_KERNEL (renderer, 2 + iteration % 4) {
			struct bc_renderer_info info = bc_renderer_get_info(renderer);
			if (info.math != expected_math) {
				expected_math = info.math;
				struct bc_renderer *single_threaded =
					create_renderer(info.math, info.simd, 1);
				render_frame(single_threaded, &scene, &expected);
				bc_renderer_destroy(single_threaded);
			}
			render_frame(renderer, &scene, &frame);
			assert_frames_equal(&frame, &expected);
		}
		destroy_frame(&expected);
		destroy_frame(&frame);
	}
}

/* A frame of over 1 MiB is written with non-temporal stores, in another order if its rows are
 * aligned. Its last rows and columns are not whole blocks. */
static void large_frames_are_independent_of_alignment(void **)
{
	struct bc_renderer *renderer = create_renderer(BC_MATH_AUTO, nullptr, 2);
	set_random_seed(9);
	for (int iteration = 0; iteration < scale_iterations(6); iteration++) {
		struct bc_object objects[3];
		struct bc_scene scene = make_random_scene(mixed_model, objects);
		scene.shading = BC_SHADING_SMOOTH;
		struct bc_frame aligned = create_frame(656, 403, "xrgb8888", 0), view = aligned;
		view.width -= iteration % 2 * 5;
		struct bc_frame unaligned = create_frame(view.width, view.height, "xrgb8888", 8);
		render_frame(renderer, &scene, &view);
		render_frame(renderer, &scene, &unaligned);
		assert_frames_equal(&view, &unaligned);
		for (int y = 0; view.width < aligned.width && y < aligned.height; y++)
			assert_int_equal(get_pixel(&aligned, view.width, y),
					 FRAME_FILL_BYTE * 0x01010101U);
		destroy_frame(&aligned);
		destroy_frame(&unaligned);
	}
	bc_renderer_destroy(renderer);
}

static void assert_changes_within(const struct bc_frame *now, const struct bc_frame *before,
				  struct bc_rect damage)
{
	assert_true(damage.x >= 0 && damage.x + damage.width <= now->width);
	assert_true(damage.y >= 0 && damage.y + damage.height <= now->height);
	for (int y = 0; y < now->height; y++)
		for (int x = 0; x < now->width; x++)
			if (bc_rect_is_empty(
				    bc_rect_intersect(damage, (struct bc_rect){ x, y, 1, 1 })) &&
			    get_pixel(now, x, y) != get_pixel(before, x, y))
				fail_msg("%d,%d changed outside the damage", x, y);
}

static void change_scene(struct bc_scene *scene, struct bc_object objects[3])
{
	static const char *const captions[] = { nullptr, "Starting", "A rather longer caption" };
	const struct bc_scene before = *scene;
	scene->only_overlay_changed = random_below(3) == 0;
	if (!scene->only_overlay_changed) {
		*scene = make_random_scene(mixed_model, objects);
		scene->camera.distance *= 1 + random_below(3);
		scene->object_count *= random_below(8) != 0;
		scene->background = random_below(8) ? before.background : scene->background;
		scene->overlay = before.overlay;
		scene->render_scale = random_below(4) ? before.render_scale : (int)random_below(5);
		scene->transparent_background = before.transparent_background ^ !random_below(8);
	}
	if (random_below(3) == 0)
		scene->overlay.caption = captions[random_below(BC_COUNT(captions))];
	scene->overlay.show_progress ^= random_below(5) == 0;
	scene->overlay.progress = (int)random_below(101);
}

static void partial_repaint_equals_full_repaint(void **)
{
	struct bc_renderer *renderer = create_renderer(BC_MATH_AUTO, nullptr, 2);
	struct bc_renderer *other = create_renderer(BC_MATH_AUTO, nullptr, 1);
	set_random_seed(2);
	for (int count = 1; count <= 6; count++) {
		struct bc_frame buffers[6] = { create_random_frame(450) };
		struct bc_frame fresh[2] = { create_similar_frame(buffers),
					     create_similar_frame(buffers) };
		for (int i = 1; i < count; i++)
			buffers[i] = create_similar_frame(buffers);
		struct bc_object objects[3];
		struct bc_scene scene = make_random_scene(mixed_model, objects);
		for (int n = 0; n < count + scale_iterations(20 - count); n++) {
			struct bc_frame *frame = &buffers[n % count];
			frame->age = n < count ? 0 : count;
			frame->screen = count % 2;
			struct bc_rect damage = render_frame(renderer, &scene, frame);
			scene.only_overlay_changed = false;
			render_frame(other, &scene, &fresh[n % 2]);
			assert_frames_equal(frame, &fresh[n % 2]);
			if (n > 0)
				assert_changes_within(&fresh[n % 2], &fresh[(n + 1) % 2], damage);
			change_scene(&scene, objects);
		}
		for (int i = 0; i < count; i++)
			destroy_frame(&buffers[i]);
		destroy_frame(&fresh[0]);
		destroy_frame(&fresh[1]);
	}
	bc_renderer_destroy(renderer);
	bc_renderer_destroy(other);
}

static int count_written(const struct bc_frame *frame)
{
	int count = 0;
	for (int i = 0; i < frame->width * frame->height; i++)
		count += get_pixel(frame, i % frame->width, i / frame->width) !=
			 FRAME_FILL_BYTE * 0x01010101U;
	return count;
}

static void only_damaged_blocks_are_written(void **)
{
	struct bc_renderer *renderer = create_renderer(BC_MATH_AUTO, nullptr, 1);
	struct bc_frame frame = create_frame(800, 600, "xrgb8888", 0);
	struct bc_object object = { mixed_model, bc_transform_identity(), false, 0 };
	struct bc_scene scene = bc_scene_default();
	scene.objects = &object;
	scene.object_count = 1;
	scene.camera.distance = BC_FIXED(12);
	scene.overlay = (struct bc_overlay){ .caption = "Starting", .show_progress = true };
	render_frame(renderer, &scene, &frame);
	frame.age = 1;

	memset(frame.pixels, FRAME_FILL_BYTE, frame.stride * frame.height);
	render_frame(renderer, &scene, &frame);
	assert_in_range(count_written(&frame), 5000, 800 * 600 / 8);

	memset(frame.pixels, FRAME_FILL_BYTE, frame.stride * frame.height);
	scene.only_overlay_changed = true;
	assert_true(bc_rect_is_empty(render_frame(renderer, &scene, &frame)));
	assert_int_equal(count_written(&frame), 0);

	scene.overlay.progress = 5;
	assert_in_range(render_frame(renderer, &scene, &frame).y, 400, 599);
	assert_in_range(count_written(&frame), 1, 800 * 600 / 100);
	destroy_frame(&frame);
	bc_renderer_destroy(renderer);
}

/* destroy_frame() checks the bytes around and between its rows. */
static void nothing_is_written_outside_the_frame(void **)
{
	static const int sizes[][2] = {
		{ 1, 1 }, { 8192, 1 }, { 1, 8192 }, { 8191, 9 }, { 129, 8190 }
	};
	set_random_seed(3);
	FOR_EACH_KERNEL (renderer, 2)
		for (size_t iteration = 0; iteration < scale_iterations(24); iteration++) {
			struct bc_object objects[3];
			struct bc_scene scene = make_random_scene(mixed_model, objects);
			struct bc_frame frame =
				iteration < BC_COUNT(sizes)
					? create_frame(sizes[iteration][0], sizes[iteration][1],
						       "xrgb8888", iteration)
					: create_random_frame(iteration % 2 ? 20 : 200);
			render_frame(renderer, &scene, &frame);
			if (iteration < BC_COUNT(sizes))
				assert_int_equal(count_written(&frame), frame.width * frame.height);
			destroy_frame(&frame);
		}
}

/* Values at the limits of their ranges need not give a useful image, but must be memory-safe. */
static void extreme_scenes_are_safe(void **)
{
	static const bc_fixed sizes[] = {
		0, 1, BC_ONE >> 16, BC_ONE, 1000 * BC_ONE, BC_MAX_COORDINATE
	};
	static const bc_fixed fovs[] = { BC_ONE / 100, BC_ONE, 179 * BC_ONE };
	struct bc_frame frame = create_frame(140, 40, "xrgb8888", 4);
	set_random_seed(4);
	FOR_EACH_KERNEL (renderer, 1)
		for (int iteration = 0; iteration < scale_iterations(60); iteration++) {
			struct bc_object objects[3];
			struct bc_scene scene = make_random_scene(mixed_model, objects);
			for (uint32_t changes = random_below(6); changes; changes--) {
				struct bc_transform *which = random_below(3) ? &objects[0].transform
									     : &scene.camera.view;
				uint32_t entry = random_below(12);
				which->m[entry / 4][entry % 4] =
					sizes[random_below(BC_COUNT(sizes))] *
					(changes % 2 ? -1 : 1);
			}
			if (iteration % 2)
				scene.camera.distance =
					sizes[1 + random_below(BC_COUNT(sizes) - 1)];
			if (iteration % 3)
				scene.camera.fov = fovs[random_below(BC_COUNT(fovs))];
			memset(frame.pixels, FRAME_FILL_BYTE, frame.stride * (frame.height - 1));
			render_frame(renderer, &scene, &frame);
			assert_int_equal(count_written(&frame), frame.width * frame.height);
		}
	destroy_frame(&frame);
}

static void fixed_point_matches_float(void **)
{
	struct bc_renderer *floating = create_renderer(BC_MATH_FLOAT, nullptr, 2);
	if (!floating)
		skip();
	struct bc_renderer *fixed = create_renderer(BC_MATH_FIXED, nullptr, 2);
	set_random_seed(5);
	for (int iteration = 0; iteration < scale_iterations(24); iteration++) {
		struct bc_object objects[3];
		struct bc_scene scene = make_random_scene(mixed_model, objects);
		struct bc_frame a = create_frame(iteration < 2 ? 8192 : 320, 240, "xrgb8888", 0),
				b = create_similar_frame(&a);
		render_frame(floating, &scene, &a);
		render_frame(fixed, &scene, &b);
		assert_in_range(count_different_pixels(&a, &b, 3), 0, a.width * a.height / 500);
		destroy_frame(&a);
		destroy_frame(&b);
	}
	bc_renderer_destroy(floating);
	bc_renderer_destroy(fixed);
}

static void frame_rotation_is_clockwise(void **)
{
	struct bc_renderer *renderer = create_renderer(BC_MATH_AUTO, nullptr, 2);
	set_random_seed(6);
	for (int iteration = 0; iteration < scale_iterations(12); iteration++) {
		struct bc_object objects[3];
		struct bc_scene scene = make_random_scene(mixed_model, objects);
		struct bc_frame upright = create_frame(301, 200, "xrgb8888", 0);
		render_frame(renderer, &scene, &upright);
		for (int rotation = 90; rotation < 360; rotation += 90) {
			struct bc_frame rotated =
				create_frame(upright.height, upright.width, "xrgb8888", 0);
			struct bc_frame drawn = create_similar_frame(&rotated);
			for (int y = 0; y < rotated.height; y++)
				for (int x = 0; x < rotated.width; x++)
					((uint32_t *)rotated.pixels)[y * rotated.width + x] =
						get_pixel(&upright, y, rotated.width - 1 - x);
			drawn.rotation = rotation;
			render_frame(renderer, &scene, &drawn);
			assert_in_range(count_different_pixels(&drawn, &rotated, 8), 0,
					301 * 200 / 200);
			destroy_frame(&drawn);
			destroy_frame(&upright);
			upright = rotated;
		}
		destroy_frame(&upright);
	}
	bc_renderer_destroy(renderer);
}

/* A cube that intersects a slab extending behind the camera, in units of the given length. */
static void draw_cube_on_floor(struct bc_renderer *renderer, const struct bc_model *cube,
			       bc_fixed unit, const struct bc_frame *frame)
{
	const struct bc_object objects[] = {
		{ cube, bc_transform_scaling((struct bc_vec3){ 3 * unit, 3 * unit, 3 * unit }) },
		{ cube, bc_transform_scaling((struct bc_vec3){ 50 * unit, unit, 50 * unit }) },
	};
	struct bc_scene scene = bc_scene_default();
	scene.objects = objects;
	scene.object_count = BC_COUNT(objects);
	scene.camera = bc_camera_look_at((struct bc_vec3){ 4 * unit, 4 * unit, 7 * unit },
					 (struct bc_vec3){}, (struct bc_vec3){ .y = BC_ONE });
	render_frame(renderer, &scene, frame);
}

static void image_is_independent_of_length_unit(void **)
{
	struct bc_model *cube;
	assert_int_equal(bc_model_load("cube", nullptr, &cube, nullptr), 0);
	struct bc_frame expected = create_frame(300, 200, "xrgb8888", 0);
	struct bc_frame frame = create_similar_frame(&expected);
	FOR_EACH_KERNEL (renderer, 1) {
		draw_cube_on_floor(renderer, cube, BC_ONE, &expected);
		for (bc_fixed unit = BC_ONE / 10000; unit <= 10000 * BC_ONE; unit *= 10) {
			draw_cube_on_floor(renderer, cube, unit, &frame);
			assert_in_range(count_different_pixels(&frame, &expected, 8), 0, 60);
		}
	}
	destroy_frame(&frame);
	destroy_frame(&expected);
	bc_model_destroy(cube);
}

static void zero_transforms_are_the_identity(void **)
{
	struct bc_renderer *renderer = create_renderer(BC_MATH_AUTO, nullptr, 1);
	struct bc_frame expected = create_frame(64, 64, "xrgb8888", 0),
			frame = create_similar_frame(&expected);
	struct bc_object object = { .model = mixed_model, .transform = bc_transform_identity() };
	struct bc_scene scene = bc_scene_default();
	scene.objects = &object;
	scene.object_count = 1;
	render_frame(renderer, &scene, &expected);
	object.transform = scene.camera.view = (struct bc_transform){};
	render_frame(renderer, &scene, &frame);
	assert_frames_equal(&frame, &expected);
	destroy_frame(&frame);
	destroy_frame(&expected);
	bc_renderer_destroy(renderer);
}

static void near_plane_clips_at_its_distance(void **)
{
	struct bc_model *cube;
	assert_int_equal(bc_model_load("cube", nullptr, &cube, nullptr), 0);
	struct bc_object object = { cube, bc_transform_identity() };
	struct bc_scene scene = bc_scene_default();
	scene.objects = &object;
	scene.object_count = 1;
	scene.shading = BC_SHADING_UNLIT;
	/* The red face lies at 2.623, and the green one at 3.777. */
	const struct {
		double near_plane;
		uint32_t color;
	} cases[] = { { 2.62, 0xbb2222 }, { 2.63, 0x22bb22 }, { 3.77, 0x22bb22 }, { 3.78, 0 } };
	struct bc_frame frame = create_frame(64, 64, "xrgb8888", 0);
	FOR_EACH_KERNEL (renderer, 1)
		for (size_t i = 0; i < BC_COUNT(cases); i++) {
			scene.camera.near_plane = BC_FIXED(cases[i].near_plane);
			render_frame(renderer, &scene, &frame);
			assert_int_equal(get_pixel(&frame, 32, 32) & 0xffffff, cases[i].color);
		}
	destroy_frame(&frame);
	bc_model_destroy(cube);
}

/* Over one period of the dither, a channel averages to the requested color. */
static void dithered_formats_preserve_mean_color(void **)
{
	struct bc_scene scene = bc_scene_default();
	FOR_EACH_KERNEL (renderer, 1)
		for (int index = 0; bc_format_name_at(index); index++) {
			struct bc_frame frame = create_frame(4, 4, bc_format_name_at(index), 1);
			const struct bc_channel channels[] = { frame.format.blue,
							       frame.format.green,
							       frame.format.red };
			for (uint32_t level = 0; level < 256; level += 5) {
				scene.background =
					level << 16 | (255 - level) << 8 | (level * 7 & 255);
				render_frame(renderer, &scene, &frame);
				for (int k = 0; k < 3; k++) {
					int max_level = (1 << channels[k].bits) - 1, sum = 0;
					int expected_level = (int)(scene.background >> 8 * k & 255);
					for (int i = 0; i < 16; i++)
						sum += (int)(get_pixel(&frame, i % 4, i / 4) >>
							     channels[k].shift) &
						       max_level;
					int tolerance =
						channels[k].bits == 8 || expected_level % 255 == 0
							? 0
						: channels[k].bits < 8 ? 255
								       : 9 * 255;
					assert_in_range(
						abs(sum * 255 - 16 * max_level * expected_level), 0,
						tolerance);
				}
			}
			destroy_frame(&frame);
		}
}

static void invalid_arguments_name_field_and_value(void **)
{
	struct bc_renderer *renderer = create_renderer(BC_MATH_AUTO, nullptr, 1);
	struct bc_frame good = create_frame(8, 8, "xrgb8888", 0);
	struct bc_error error;
#define ASSERT_REJECTED(change, word)                                                              \
	do {                                                                                       \
		struct bc_frame frame = good;                                                      \
		struct bc_object object = { mixed_model, bc_transform_identity(), false, 0 };      \
		struct bc_scene scene = bc_scene_default();                                        \
		scene.objects = &object;                                                           \
		scene.object_count = 1;                                                            \
		change;                                                                            \
		assert_int_equal(bc_render(renderer, &scene, &frame, nullptr, &error), -EINVAL);   \
		assert_non_null(strstr(error.message, word));                                      \
	} while (0)
	ASSERT_REJECTED(frame.width = 8193, "8192");
	ASSERT_REJECTED(frame.stride = 31, "stride");
	ASSERT_REJECTED(frame.format.red.shift = 25, "format");
	ASSERT_REJECTED(frame.rotation = 45, "rotation");
	ASSERT_REJECTED(frame.screen = BC_MAX_SCREENS, "screen");
	ASSERT_REJECTED(scene.samples = 2, "samples");
	ASSERT_REJECTED(scene.camera.fov = 180 * BC_ONE,
			"camera.fov: 180 is outside the range 0.01 to 179");
	ASSERT_REJECTED(scene.camera.distance = -1, "distance");
	ASSERT_REJECTED(scene.camera.near_plane = -1, "camera.near_plane");
	ASSERT_REJECTED(object.model = nullptr, "scene.objects[0].model is NULL");
	ASSERT_REJECTED(object.reserved[0] = 1, "scene.objects[0].reserved");
	ASSERT_REJECTED(scene.render_scale = 5, "render_scale: 5");
	ASSERT_REJECTED(frame.stride = (size_t)-1280, "stride");
	ASSERT_REJECTED(object.transform.m[0][0] = BC_FIXED(2000000.5),
			"objects[0].transform: 2000000.5");
	ASSERT_REJECTED(object.transform.m[1][3] = INT64_MIN, "transform");
	assert_int_equal(count_written(&good), 0);
	bc_renderer_destroy(renderer);
	destroy_frame(&good);

	assert_int_equal(bc_renderer_create(&(struct bc_renderer_options){ .simd = "mmx" },
					    &renderer, &error),
			 -ENOTSUP);
	assert_non_null(strstr(error.message, "mmx"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(instruction_sets_and_thread_counts_agree),
		cmocka_unit_test(large_frames_are_independent_of_alignment),
		cmocka_unit_test(partial_repaint_equals_full_repaint),
		cmocka_unit_test(only_damaged_blocks_are_written),
		cmocka_unit_test(nothing_is_written_outside_the_frame),
		cmocka_unit_test(extreme_scenes_are_safe),
		cmocka_unit_test(fixed_point_matches_float),
		cmocka_unit_test(frame_rotation_is_clockwise),
		cmocka_unit_test(image_is_independent_of_length_unit),
		cmocka_unit_test(zero_transforms_are_the_identity),
		cmocka_unit_test(near_plane_clips_at_its_distance),
		cmocka_unit_test(dithered_formats_preserve_mean_color),
		cmocka_unit_test(invalid_arguments_name_field_and_value),
	};
	return cmocka_run_group_tests(tests, set_up_model, destroy_model);
}
