/* Picking and projection, compared with rendered images. */
#include "support/grid.h"

#include <errno.h>
#include <math.h>
#include <string.h>

static double to_double(bc_fixed value)
{
	return (double)value / BC_ONE;
}

static struct bc_pick pick_at(struct bc_renderer *renderer, const struct bc_scene *scene, int x,
			      int y)
{
	struct bc_pick pick;
	assert_int_equal(bc_renderer_pick(renderer, scene, WIDTH, HEIGHT, x, y, &pick, nullptr), 0);
	return pick;
}

/* The built-in cube's faces are at 1 / sqrt(3) from its center. */
static void check_position(const struct bc_scene *scene, struct bc_pick pick, int x, int y)
{
	const struct bc_vec3 local = bc_transform_point(
		bc_transform_inverse(scene->objects[pick.object].transform), pick.position);
	assert_float_equal(fmax(fmax(fabs(to_double(local.x)), fabs(to_double(local.y))),
				fabs(to_double(local.z))),
			   1 / sqrt(3), 1e-3);
	struct bc_vec3 pixel;
	assert_true(bc_camera_project(&scene->camera, WIDTH, HEIGHT, pick.position, &pixel));
	assert_float_equal(to_double(pixel.x), x + 0.5, 0.01);
	assert_float_equal(to_double(pixel.y), y + 0.5, 0.01);
}

static void pick_returns_the_rendered_object_and_a_point_on_it(void **)
{
	struct bc_model *cube;
	assert_int_equal(bc_model_load("cube", nullptr, &cube, nullptr), 0);
	struct bc_frame frame = create_frame(WIDTH, HEIGHT, "xrgb8888", 0);
	set_random_seed(1);
	FOR_EACH_KERNEL (renderer, 2) {
		int hit_count = 0;
		for (int iteration = 0; iteration < 20; iteration++) {
			struct bc_object objects[3];
			struct bc_scene scene = make_random_scene(cube, objects);
			const enum bc_projection projection = scene.camera.projection;
			for (uint32_t i = 0; i < scene.object_count; i++) {
				objects[i].recolor = true;
				objects[i].color = 100 * i + 50;
			}
			scene.camera = bc_camera_look_at(
				(struct bc_vec3){ BC_FIXED(random_between(-3, 3)), BC_ONE,
						  BC_FIXED(random_between(0, 3)) },
				(struct bc_vec3){ .x = BC_ONE / 4 },
				(struct bc_vec3){ .y = BC_ONE });
			scene.camera.projection = projection;
			scene.shading = BC_SHADING_UNLIT;
			scene.samples = 1;
			scene.background = 0;
			render_frame(renderer, &scene, &frame);
			for (int i = 0; i < 40; i++) {
				const int x = (int)random_below(WIDTH),
					  y = (int)random_below(HEIGHT);
				const struct bc_pick pick = pick_at(renderer, &scene, x, y);
				assert_int_equal(get_pixel(&frame, x, y) & 255,
						 pick.hit ? objects[pick.object].color : 0);
				if (pick.hit)
					check_position(&scene, pick, x, y);
				hit_count += pick.hit;
			}
		}
		assert_in_range(hit_count, 100, 750);
	}
	destroy_frame(&frame);
	bc_model_destroy(cube);
}

static void add_layer(struct bc_mesh *mesh, uint32_t alpha, enum bc_alpha_mode mode, float z)
{
	const struct test_vertex vertices[3] = { { { -50, -50, z } },
						 { { 50, -50, z } },
						 { { 0, 50, z } } };
	add_faces(mesh,
		  (struct material_spec){ alpha << 24, BC_NONE, .alpha = mode, .cutoff = 128 }, 3,
		  vertices, 3);
}

static void pick_passes_only_through_invisible_fragments(void **)
{
	struct bc_mesh mesh;
	begin_mesh(&mesh);
	add_layer(&mesh, 0, BC_ALPHA_BLEND, 30);
	add_layer(&mesh, 100, BC_ALPHA_MASK, 20);
	add_layer(&mesh, 100, BC_ALPHA_BLEND, 10);
	add_layer(&mesh, 255, BC_ALPHA_OPAQUE, 0);
	struct bc_model *model = build_model(&mesh);
	struct bc_object object;
	struct bc_scene scene = make_pixel_scene(&object, model);
	scene.shading = BC_SHADING_WIRE;
	FOR_EACH_KERNEL (renderer, 1) {
		assert_float_equal(
			to_double(pick_at(renderer, &scene, WIDTH / 2, HEIGHT / 2).position.z), 10,
			1e-3);
		assert_false(pick_at(renderer, &scene, 0, 0).hit);
		assert_false(pick_at(renderer, &scene, -1, HEIGHT / 2).hit);
		assert_false(pick_at(renderer, &scene, WIDTH / 2, INT32_MAX).hit);
	}
	bc_model_destroy(model);
}

static void invalid_input_is_rejected(void **)
{
	struct bc_renderer *renderer = create_renderer(BC_MATH_AUTO, nullptr, 1);
	const struct bc_scene scene = bc_scene_default();
	struct bc_pick pick;
	struct bc_error error;
	assert_int_equal(bc_renderer_pick(renderer, &scene, 0, 9, 0, 0, &pick, &error), -EINVAL);
	assert_non_null(strstr(error.message, "width: 0"));
	assert_false(pick_at(renderer, &scene, 1, 1).hit);
	struct bc_vec3 pixel;
	assert_false(bc_camera_project(&scene.camera, 9, 9, (struct bc_vec3){ .z = BC_FIXED(4) },
				       &pixel));
	assert_false(bc_camera_project(&scene.camera, 9, 0, (struct bc_vec3){}, &pixel));
	bc_renderer_destroy(renderer);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(pick_returns_the_rendered_object_and_a_point_on_it),
		cmocka_unit_test(pick_passes_only_through_invisible_fragments),
		cmocka_unit_test(invalid_input_is_rejected),
	};
	return cmocka_run_group_tests(tests, nullptr, nullptr);
}
