/* Blocks that are shaded by interpolation, against shading each pixel. */
#include "support/fixture.h"
#include "support/mesh_builder.h"

#include <stdlib.h>

#define WIDTH 176
#define HEIGHT 120
#define GRID_SIDE 3 /* vertices */

struct surface {
	int size[2]; /* of the texture; 0 for none */
	struct material_spec material;
	double uv_origin[2], uv_span[2], normal_spread;
	bool has_noise;
	uint64_t seed;
};

/* One period of a wave on each axis, so that a texel's color tells its position. */
static uint32_t make_wave_texel(const struct surface *surface, int x, int y)
{
	const double u = 2 * M_PI * (x + 0.5) / surface->size[0],
		     v = 2 * M_PI * (y + 0.5) / surface->size[1];
	return 0xff000000 | (uint32_t)(128 + 100 * sin(u)) << 16 |
	       (uint32_t)(128 + 100 * sin(v)) << 8 | (uint32_t)(128 + 50 * (cos(u) + cos(v)));
}

/* Vertex colors exclude interpolation by blocks. These differ too little to show. */
static struct bc_model *create_surface(const struct surface *surface, bool has_vertex_colors)
{
	struct mesh_builder builder;
	begin_builder(&builder, 1);
	uint64_t state = surface->seed;
	struct material_spec material = surface->material;
	if (surface->size[0]) {
		uint32_t *texels = malloc(sizeof *texels * surface->size[0] * surface->size[1]);
		for (int y = 0; y < surface->size[1]; y++)
			for (int x = 0; x < surface->size[0]; x++)
				texels[y * surface->size[0] + x] =
					surface->has_noise
						? (uint32_t)(get_random(&state) * UINT32_MAX)
						: make_wave_texel(surface, x, y);
		material.image = add_image(&builder, surface->size[0], surface->size[1], texels);
		free(texels);
	}
	add_material(&builder, material);
	for (int i = 0; i < GRID_SIDE * GRID_SIDE; i++) {
		const int column = i % GRID_SIDE, row = i / GRID_SIDE;
		const double x = (double)column / (GRID_SIDE - 1),
			     y = (double)row / (GRID_SIDE - 1);
		float normal[3] = { 0, 0, 1 };
		for (int k = 0; k < 2; k++)
			normal[k] = (float)(surface->normal_spread * (2 * get_random(&state) - 1));
		add_vertex(&builder, x, y, 0);
		add_elements(&builder, BC_NORMALS, normal, 1);
		add_elements(&builder, BC_UVS,
			     (float[]){ (float)(surface->uv_origin[0] + x * surface->uv_span[0]),
					(float)(surface->uv_origin[1] + y * surface->uv_span[1]) },
			     1);
		if (has_vertex_colors)
			add_elements(&builder, BC_COLORS,
				     &(uint32_t){ i % 2 ? 0xffffffff : 0xfffffffe }, 1);
		if (column && row)
			ADD_FACE(&builder, i - GRID_SIDE - 1, i - GRID_SIDE, i, i - 1);
	}
	return build_and_check(&builder);
}

static struct surface make_random_surface(double max_uv_span)
{
	static const int sizes[] = { 1, 2, 3, 7, 16, 33, 100, 320 };
	struct surface surface = { .material = WHITE_MATERIAL(),
				   .seed = random_below(1000000) + 1 };
	surface.normal_spread = random_below(4) ? random_between(0, 1.5) : 0;
	surface.material.alpha = random_below(3) ? BC_ALPHA_OPAQUE : BC_ALPHA_BLEND;
	surface.material.color = surface.material.alpha == BC_ALPHA_BLEND ? 0xc0ffe0c0 : 0xffffe0c0;
	const bool is_textured = random_below(6), is_inside = !random_below(3);
	for (int axis = 0; axis < 2; axis++) {
		surface.size[axis] = is_textured ? sizes[random_below(BC_COUNT(sizes))] : 0;
		surface.material.wrap[axis] = random_below(2)   ? BC_WRAP_REPEAT
					      : random_below(4) ? BC_WRAP_CLAMP
								: BC_WRAP_MIRROR;
		surface.uv_origin[axis] = is_inside ? 0 : random_between(-1.5, 1.5);
		surface.uv_span[axis] = is_inside ? 1 : random_between(-max_uv_span, max_uv_span);
	}
	return surface;
}

static struct bc_scene make_scene(struct bc_object *object, double max_tilt)
{
	const struct bc_motion motion = { .angles = { BC_FIXED(random_between(-max_tilt, max_tilt)),
						      BC_FIXED(random_between(-max_tilt, max_tilt)),
						      BC_FIXED(random_between(0, 360)) } };
	object->transform = bc_motion_at(&motion, 0);
	struct bc_scene scene = bc_scene_default();
	scene.objects = object;
	scene.object_count = 1;
	scene.samples = random_below(3) ? 1 : 4;
	scene.camera.distance = BC_FIXED(random_between(1.6, 2.4));
	return scene;
}

static void test_patches_match_shading_by_pixel(void **)
{
	struct bc_frame actual = create_frame(WIDTH, HEIGHT, "xrgb8888", 0),
			expected = create_frame(WIDTH, HEIGHT, "xrgb8888", 0);
	set_random_seed(1);
	for (int math = BC_MATH_AUTO; math <= BC_MATH_FIXED; math += BC_MATH_FIXED) {
		struct bc_renderer *renderer = create_renderer(math, nullptr, 1);
		int interpolated_count = 0;
		for (int round = 0; round < 80; round++) {
			struct surface surface = make_random_surface(1.6);
			/* The mip level is chosen for a block, not a pixel, which would show on a
			 * few texels. */
			if (BC_MIN(surface.size[0], surface.size[1]) < 100)
				for (int axis = 0; axis < 2; axis++)
					surface.size[axis] = BC_MIN(surface.size[axis], 33);
			struct bc_model *model = create_surface(&surface, false),
					*reference = create_surface(&surface, true);
			struct bc_object object = { .model = model };
			const struct bc_scene scene = make_scene(&object, 35);
			render_frame(renderer, &scene, &actual);
			object.model = reference;
			render_frame(renderer, &scene, &expected);
			assert_int_equal(count_different_pixels(&actual, &expected, 4), 0);
			interpolated_count += count_different_pixels(&actual, &expected, 0) > 0;
			bc_model_destroy(model);
			bc_model_destroy(reference);
		}
		assert_in_range(interpolated_count, 40, 80);
		bc_renderer_destroy(renderer);
	}
	destroy_frame(&actual);
	destroy_frame(&expected);
}

/* With a wide angle of view, q changes by up to a third across a block. The texture is magnified
 * and has steep gradients, so that a fraction of a pixel shows. */
static void test_patches_follow_strong_perspective(void **)
{
	struct bc_frame actual = create_frame(WIDTH, HEIGHT, "xrgb8888", 0),
			expected = create_frame(WIDTH, HEIGHT, "xrgb8888", 0);
	set_random_seed(3);
	for (int math = BC_MATH_AUTO; math <= BC_MATH_FIXED; math += BC_MATH_FIXED) {
		struct bc_renderer *renderer = create_renderer(math, nullptr, 1);
		for (int round = 0; round < 20; round++) {
			const struct surface surface = { .size = { 4, 4 },
							 .material = WHITE_MATERIAL(),
							 .uv_span = { 1, 1 },
							 .seed = 1 };
			struct bc_model *model = create_surface(&surface, false),
					*reference = create_surface(&surface, true);
			struct bc_object object = { .model = model };
			struct bc_scene scene = make_scene(&object, 55);
			scene.samples = 1;
			scene.camera.fov = BC_FIXED(110);
			scene.camera.distance = BC_FIXED(0.9);
			render_frame(renderer, &scene, &actual);
			object.model = reference;
			render_frame(renderer, &scene, &expected);
			assert_int_equal(count_different_pixels(&actual, &expected, 3), 0);
			bc_model_destroy(model);
			bc_model_destroy(reference);
		}
		bc_renderer_destroy(renderer);
	}
	destroy_frame(&actual);
	destroy_frame(&expected);
}

/* Noise shows any misplaced texel, at any minification and in any alpha mode. */
static void test_patches_are_equal_in_every_kernel(void **)
{
	struct bc_frame actual = create_frame(WIDTH, HEIGHT, "xrgb8888", 0),
			expected = create_frame(WIDTH, HEIGHT, "xrgb8888", 0);
	set_random_seed(2);
	for (int round = 0; round < 60; round++) {
		struct surface surface = make_random_surface(round % 4 ? 3 : 40);
		surface.has_noise = true;
		if (round % 5 == 0) {
			surface.material.alpha = BC_ALPHA_MASK;
			surface.material.cutoff = 150;
		}
		struct bc_model *model = create_surface(&surface, false);
		struct bc_object object = { .model = model };
		const struct bc_scene scene = make_scene(&object, 80);
		FOR_EACH_KERNEL (renderer, 1) {
			struct bc_renderer *best =
				create_renderer(bc_renderer_get_info(renderer).math, nullptr, 1);
			render_frame(best, &scene, &expected);
			render_frame(renderer, &scene, &actual);
			assert_frames_equal(&actual, &expected);
			bc_renderer_destroy(best);
		}
		bc_model_destroy(model);
	}
	destroy_frame(&actual);
	destroy_frame(&expected);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_patches_match_shading_by_pixel),
		cmocka_unit_test(test_patches_follow_strong_perspective),
		cmocka_unit_test(test_patches_are_equal_in_every_kernel),
	};
	return cmocka_run_group_tests(tests, nullptr, nullptr);
}
