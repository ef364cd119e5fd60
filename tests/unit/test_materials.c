/* Samplers, texture transforms, alpha-test coverage, decals and depth cues, in rendered images. */
#include "support/grid.h"

static uint32_t add_image(struct bc_mesh *mesh, int size, uint32_t (*get_texel)(int x, int y))
{
	struct bc_image image;
	uint32_t index;
	assert_int_equal(bc_image_init(&image, size, size, nullptr), 0);
	for (int i = 0; i < size * size; i++)
		image.pixels[i / size * image.pitch + i % size] = get_texel(i % size, i / size);
	assert_int_equal(bc_mesh_add_image(mesh, &image, &index, nullptr), 0);
	return index;
}

/* A square facing +Z, with texture coordinates from uv_min at its top left to uv_max. */
static void add_quad(struct bc_mesh *mesh, struct material_spec material, float x, float half_size,
		     float uv_min, float uv_max)
{
	const struct test_vertex vertices[4] = {
		{ { x - half_size, -half_size }, { uv_min, uv_max } },
		{ { x + half_size, -half_size }, { uv_max, uv_max } },
		{ { x + half_size, half_size }, { uv_max, uv_min } },
		{ { x - half_size, half_size }, { uv_min, uv_min } },
	};
	add_faces(mesh, material, 4, vertices, 4);
}

static uint32_t get_quadrant_texel(int x, int y)
{
	return 0xff000000 | (x ? 0xff0000 : 0) | (y ? 0xff00 : 0);
}

static struct bc_model *create_quadrant_model(enum bc_wrap wrap, float uv_min, float uv_max,
					      bool shares_image)
{
	struct bc_mesh mesh;
	begin_mesh(&mesh);
	struct material_spec material = { BC_WHITE,
					  add_image(&mesh, 2, get_quadrant_texel),
					  { wrap, wrap } };
	add_quad(&mesh, material, 0, 64, uv_min, uv_max);
	material.wrap[0] = material.wrap[1] = shares_image ? BC_WRAP_REPEAT : wrap;
	add_quad(&mesh, material, 400, 1, 0, 1);
	return build_model(&mesh);
}

static void assert_models_match(const struct bc_model *model, const struct bc_model *expected_model,
				int tolerance)
{
	struct bc_frame frames[2] = { create_frame(WIDTH, HEIGHT, "xrgb8888", 0),
				      create_frame(WIDTH, HEIGHT, "xrgb8888", 0) };
	FOR_EACH_KERNEL (renderer, 1) {
		for (int i = 0; i < 2; i++) {
			struct bc_object object;
			const struct bc_scene scene =
				make_pixel_scene(&object, i ? model : expected_model);
			render_frame(renderer, &scene, &frames[i]);
		}
		assert_int_equal(count_different_pixels(&frames[0], &frames[1], tolerance), 0);
	}
	destroy_frame(&frames[0]);
	destroy_frame(&frames[1]);
}

static void sharing_an_image_does_not_change_clamp_or_mirror(void **)
{
	for (int i = 0; i < 4; i++) {
		const enum bc_wrap wrap = i % 2 ? BC_WRAP_MIRROR : BC_WRAP_CLAMP;
		const float margin = i >> 1;
		struct bc_model *shared = create_quadrant_model(wrap, -margin, 1 + margin, true);
		struct bc_model *expected = create_quadrant_model(wrap, -margin, 1 + margin, false);
		assert_int_equal(shared->texture_count, 1);
		/* One step of a filter weight. */
		assert_models_match(shared, expected, 5);
		bc_model_destroy(shared);
		bc_model_destroy(expected);
	}
}

static void texture_transform_equals_transformed_coordinates(void **)
{
	for (enum bc_wrap wrap = BC_WRAP_CLAMP; wrap <= BC_WRAP_MIRROR; wrap++) {
		struct bc_model *model = create_quadrant_model(wrap, 0, 1, false);
		struct bc_model *expected = create_quadrant_model(wrap, -1.25F, 1.75F, false);
		struct bc_texture_slot *slot = &model->materials[0].maps[BC_MAP_BASE_COLOR];
		const bc_fixed offset = BC_FIXED(wrap == BC_WRAP_CLAMP ? -1.25 : 999998.75);
		slot->has_transform = true;
		slot->transform[0][0] = slot->transform[1][1] = BC_FIXED(3);
		slot->transform[0][2] = slot->transform[1][2] = offset;
		assert_models_match(model, expected, 5);
		bc_model_destroy(model);
		bc_model_destroy(expected);
	}
}

static void nearest_filter_has_sharp_texels(void **)
{
	struct bc_frame frame = create_frame(WIDTH, HEIGHT, "xrgb8888", 0);
	for (enum bc_wrap wrap = BC_WRAP_CLAMP; wrap <= BC_WRAP_MIRROR; wrap++) {
		struct bc_model *model = create_quadrant_model(wrap, 0, 1, false);
		model->materials[0].maps[BC_MAP_BASE_COLOR].sampler.nearest = true;
		struct bc_object object;
		const struct bc_scene scene = make_pixel_scene(&object, model);
		FOR_EACH_KERNEL (renderer, 1) {
			render_frame(renderer, &scene, &frame);
			for (int y = -64; y < 64; y++)
				for (int x = -64; x < 64; x++)
					assert_int_equal(
						get_pixel(&frame, WIDTH / 2 + x, HEIGHT / 2 + y),
						get_quadrant_texel(x >= 0, y >= 0));
		}
		bc_model_destroy(model);
	}
	destroy_frame(&frame);
}

static double get_mean_blue(const struct bc_frame *frame, int radius)
{
	double sum = 0;
	for (int y = -radius; y < radius; y++)
		for (int x = -radius; x < radius; x++)
			sum += get_pixel(frame, WIDTH / 2 + x, HEIGHT / 2 + y) & 255;
	return sum / 255 / (4 * radius * radius);
}

/* 15/64 of the texels pass a cutoff of 100, and 28/64 pass a cutoff of 50. */
static uint32_t get_fence_texel(int x, int y)
{
	const int distance = BC_MIN(x % 8, y % 8);
	return (distance == 0 ? 0x90U : distance == 1 ? 0x40U : 0x10U) << 24 | 0xffffff;
}

static void alpha_test_coverage_survives_minification(void **)
{
	struct bc_frame frame = create_frame(WIDTH, HEIGHT, "xrgb8888", 0);
	for (int i = 0; i < 12; i++) {
		static const float repeat_counts[] = { 2, 8, 200 };
		const uint8_t cutoff = i % 2 ? 50 : 100;
		struct bc_mesh mesh;
		begin_mesh(&mesh);
		add_quad(&mesh,
			 (struct material_spec){ BC_WHITE,
						 add_image(&mesh, 64, get_fence_texel),
						 { BC_WRAP_REPEAT, BC_WRAP_REPEAT },
						 BC_ALPHA_MASK,
						 cutoff },
			 0, 64, 0, repeat_counts[i % 3]);
		struct bc_model *model = build_model(&mesh);
		struct bc_object object;
		struct bc_scene scene = make_pixel_scene(&object, model);
		scene.samples = i < 6 ? 1 : 4;
		FOR_EACH_KERNEL (renderer, 1) {
			render_frame(renderer, &scene, &frame);
			assert_float_equal(get_mean_blue(&frame, 64),
					   (cutoff == 50 ? 28 : 15) / 64.0, 0.035);
		}
		bc_model_destroy(model);
	}
	destroy_frame(&frame);
}

static uint32_t get_disk_texel(int x, int y)
{
	return (x - 128) * (x - 128) + (y - 128) * (y - 128) < 90 * 90 ? BC_WHITE : 0x00ffffff;
}

/* A convex shape has at most two edges in a row; a dithered edge would add more. */
static void a_minified_cutout_keeps_clean_edges(void **)
{
	struct bc_frame frame = create_frame(WIDTH, HEIGHT, "xrgb8888", 0);
	for (int radius = 16; radius <= 64; radius *= 2) {
		struct bc_mesh mesh;
		begin_mesh(&mesh);
		add_quad(&mesh,
			 (struct material_spec){ BC_WHITE,
						 add_image(&mesh, 256, get_disk_texel),
						 { BC_WRAP_REPEAT, BC_WRAP_REPEAT },
						 BC_ALPHA_MASK,
						 128 },
			 0, (float)radius, 0, 1);
		struct bc_model *model = build_model(&mesh);
		struct bc_object object;
		const struct bc_scene scene = make_pixel_scene(&object, model);
		FOR_EACH_KERNEL (renderer, 1) {
			render_frame(renderer, &scene, &frame);
			int max_edge_count = 0;
			for (int y = 0; y < HEIGHT; y++) {
				int edge_count = 0;
				for (int x = 1; x < WIDTH; x++)
					edge_count += ((get_pixel(&frame, x, y) ^
							get_pixel(&frame, x - 1, y)) &
						       128) != 0;
				max_edge_count = BC_MAX(max_edge_count, edge_count);
			}
			assert_int_equal(max_edge_count, 2);
		}
		bc_model_destroy(model);
	}
	destroy_frame(&frame);
}

static uint32_t get_window_texel(int x, int y)
{
	return x >= 40 && x < 48 && y >= 28 && y < 36 ? 0x00ffffff : BC_WHITE;
}

/* Most meshlets are drawn as opaque, but the back of the sphere must show through its window. */
static void opaque_regions_do_not_change_the_image(void **)
{
	struct bc_model *models[2];
	for (int i = 0; i < 2; i++) {
		struct bc_mesh mesh;
		begin_mesh(&mesh);
		add_sphere(&mesh,
			   (struct material_spec){ BC_WHITE,
						   add_image(&mesh, 64, get_window_texel),
						   { BC_WRAP_REPEAT, BC_WRAP_REPEAT },
						   BC_ALPHA_BLEND },
			   30, 90, true);
		models[i] = build_model(&mesh);
	}
	const struct bc_geometry *geometry = models[1]->geometries;
	uint32_t opaque_count = 0;
	for (uint32_t i = 0; i < geometry->meshlet_count; i++) {
		opaque_count += geometry->meshlets[i].is_opaque_region;
		geometry->meshlets[i].is_opaque_region = false;
	}
	assert_in_range(opaque_count, geometry->meshlet_count / 2, geometry->meshlet_count - 1);
	assert_models_match(models[0], models[1], 2);
	bc_model_destroy(models[0]);
	bc_model_destroy(models[1]);
}

static void the_later_of_coplanar_materials_wins(void **)
{
	struct bc_frame frame = create_frame(WIDTH, HEIGHT, "xrgb8888", 0);
	set_random_seed(1);
	for (int i = 0; i < 4; i++) {
		static const float half_sizes[][3] = { { 1, 0.7F, 0.45F }, { 0.45F, 0.7F, 1 } };
		const enum bc_alpha_mode mode = i < 2 ? BC_ALPHA_OPAQUE : BC_ALPHA_BLEND;
		const uint32_t colors[] = { 0xffff0000, 0xff00ff00, 0xfe0000ff };
		struct bc_mesh mesh;
		begin_mesh(&mesh);
		for (int k = 0; k < 3; k++)
			add_quad(&mesh, (struct material_spec){ colors[k], BC_NONE, .alpha = mode },
				 0.01F * k, half_sizes[i % 2][k], 0, 1);
		struct bc_model *model = build_model(&mesh);
		struct bc_object object = { .model = model };
		struct bc_scene scene = bc_scene_default();
		scene.objects = &object;
		scene.object_count = 1;
		scene.shading = BC_SHADING_UNLIT;
		FOR_EACH_KERNEL (renderer, 1)
			for (int pose = 0; pose < 20; pose++) {
				struct bc_vec3 angles = { BC_FIXED(random_between(-60, 60)) };
				angles.y = BC_FIXED(random_between(-60, 60));
				angles.z = BC_FIXED(random_between(0, 90));
				object.transform =
					bc_transform_rotation(pose ? angles : (struct bc_vec3){});
				scene.samples = pose % 2 ? 4 : 1;
				render_frame(renderer, &scene, &frame);
				assert_true(get_mean_blue(&frame, 6) > 253.9 / 255);
			}
		bc_model_destroy(model);
	}
	destroy_frame(&frame);
}

static void plain_points_darken_with_depth(void **)
{
	struct test_vertex points[9] = {};
	for (int i = 0; i < 9; i++) {
		points[i].position[0] = 10 * i - 40;
		points[i].position[2] = 10 * i - 40;
	}
	struct bc_mesh mesh;
	begin_mesh(&mesh);
	add_faces(&mesh, WHITE_MATERIAL(), 1, points, 9);
	struct bc_model *model = build_model(&mesh);
	model->geometries->point_size = 1 << (BC_POSITION_BITS - 4);
	struct bc_object object;
	struct bc_scene scene = make_pixel_scene(&object, model);
	scene.shading = BC_SHADING_SMOOTH;
	struct bc_frame frame = create_frame(WIDTH, HEIGHT, "xrgb8888", 0);
	FOR_EACH_KERNEL (renderer, 1) {
		render_frame(renderer, &scene, &frame);
		int previous = 50;
		for (int i = 2; i < 9; i++) {
			const int level =
				(int)(get_pixel(&frame, WIDTH / 2 + 10 * i - 40, HEIGHT / 2) & 255);
			assert_true(level > previous + 15);
			previous = level;
		}
	}
	destroy_frame(&frame);
	bc_model_destroy(model);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(sharing_an_image_does_not_change_clamp_or_mirror),
		cmocka_unit_test(texture_transform_equals_transformed_coordinates),
		cmocka_unit_test(nearest_filter_has_sharp_texels),
		cmocka_unit_test(alpha_test_coverage_survives_minification),
		cmocka_unit_test(a_minified_cutout_keeps_clean_edges),
		cmocka_unit_test(opaque_regions_do_not_change_the_image),
		cmocka_unit_test(the_later_of_coplanar_materials_wins),
		cmocka_unit_test(plain_points_darken_with_depth),
	};
	return cmocka_run_group_tests(tests, nullptr, nullptr);
}
