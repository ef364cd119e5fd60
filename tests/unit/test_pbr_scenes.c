/* PBR shading of whole scenes: maps, glass, the studio, and agreement between kernels. */
#include "support/pbr_fixture.h"

#include <math.h>

static uint32_t render_mesh(struct bc_renderer *renderer, struct bc_mesh *mesh,
			    struct bc_vec3 degrees, double x)
{
	struct bc_model *model = build_model(mesh);
	struct bc_object object;
	const struct bc_scene scene = make_pbr_scene(&object, model, nullptr);
	object.transform = bc_transform_rotation(degrees);
	const uint32_t color = render_pixel(renderer, &scene, x);
	bc_model_destroy(model);
	return color;
}

static struct bc_material make_layered_material(void)
{
	struct bc_material material = bc_material_make(0xffe0a070, BC_NONE);
	material.metallic = material.clearcoat_roughness = material.iridescence = BC_FIXED(0.6);
	material.roughness = material.clearcoat = material.sheen_roughness = BC_FIXED(0.8);
	material.iridescence_thickness[0] = 0;
	material.specular_color[0] = BC_FIXED(8);
	for (int k = 0; k < 3; k++)
		material.emissive[k] = material.sheen_color[k] = BC_FIXED(0.3);
	return material;
}

#define FACTOR(name) offsetof(struct bc_material, name)

/* The right half of each image scales a factor; the left half, which the wrong UV set or transform
 * would read, does not. */
static void each_map_scales_its_factor(void **)
{
	static const struct {
		enum bc_map map;
		size_t factor;
		int count;
	} cases[] = {
		{ BC_MAP_BASE_COLOR, FACTOR(base_color), 3 },
		{ BC_MAP_METALLIC, FACTOR(metallic), 1 },
		{ BC_MAP_ROUGHNESS, FACTOR(roughness), 1 },
		{ BC_MAP_EMISSIVE, FACTOR(emissive), 3 },
		{ BC_MAP_SPECULAR, FACTOR(specular), 1 },
		{ BC_MAP_SPECULAR_COLOR, FACTOR(specular_color), 3 },
		{ BC_MAP_CLEARCOAT, FACTOR(clearcoat), 1 },
		{ BC_MAP_CLEARCOAT_ROUGHNESS, FACTOR(clearcoat_roughness), 1 },
		{ BC_MAP_SHEEN_COLOR, FACTOR(sheen_color), 3 },
		{ BC_MAP_SHEEN_ROUGHNESS, FACTOR(sheen_roughness), 1 },
		{ BC_MAP_IRIDESCENCE, FACTOR(iridescence), 1 },
		{ BC_MAP_IRIDESCENCE_THICKNESS, FACTOR(iridescence_thickness[1]), 1 },
	};
	const struct bc_vec3 tilt = { BC_FIXED(-25) };
	FOR_EACH_PBR_KERNEL (renderer, 1)
		for (size_t i = 0; i < 3 * BC_COUNT(cases); i++) {
			const size_t index = i / 3;
			struct bc_material scaled = make_layered_material(), mapped = scaled;
			struct bc_texture_slot *slot = &mapped.maps[cases[index].map];
			const uint32_t texel =
				slot->srgb ? 0xff606060 : ~(0x9fU << 8 * slot->channel);
			for (int k = 0; k < cases[index].count; k++) {
				bc_fixed *factor =
					(bc_fixed *)((char *)&scaled + cases[index].factor) + k;
				*factor = bc_fixed_multiply(*factor, slot->srgb
									     ? bc_decode_srgb(0x60)
									     : 0x60 * BC_ONE / 255);
			}
			const bool is_base = cases[index].map == BC_MAP_BASE_COLOR;
			slot->uv_set = i % 3 == 1 && !is_base;
			slot->has_transform = i % 3 == 2;
			slot->transform[0][0] = slot->transform[1][1] = BC_ONE;
			slot->transform[0][2] = BC_ONE / 2;
			const double x = slot->uv_set || slot->has_transform ? -0.5 : 0.5;
			struct bc_mesh mesh;
			begin_mesh(&mesh);
			add_quad(&mesh, &scaled, (struct quad_spec){ 1 });
			const uint32_t expected = render_mesh(renderer, &mesh, tilt, x);
			begin_mesh(&mesh);
			slot->image =
				add_strip_image(&mesh, (uint32_t[]){ ~0U, ~0U, texel, texel }, 4);
			add_quad(&mesh, &mapped, (struct quad_spec){ 1 });
			assert_color_near(render_mesh(renderer, &mesh, tilt, x), expected, 1);
		}
}

static void color_maps_are_filtered_in_linear_light(void **)
{
	FOR_EACH_PBR_KERNEL (renderer, 1) {
		struct bc_mesh mesh;
		begin_mesh(&mesh);
		struct bc_material material = bc_material_make(
			0xffffffff,
			add_strip_image(&mesh, (uint32_t[]){ 0xff000000, 0xffff0000 }, 2));
		material.unlit = true;
		add_quad(&mesh, &material, (struct quad_spec){ 1 });
		/* Filtering the encoded values would give 128. */
		assert_color_near(render_mesh(renderer, &mesh, (struct bc_vec3){}, 0), 188 << 16,
				  8);
	}
}

static void occlusion_dims_the_environment_by_its_strength(void **)
{
	struct bc_environment *furnace = create_uniform_environment(0.6);
	struct bc_material material = bc_material_get_default();
	struct bc_mesh mesh;
	begin_mesh(&mesh);
	material.occlusion_strength = BC_ONE / 2;
	material.maps[BC_MAP_OCCLUSION].image =
		add_strip_image(&mesh, &(uint32_t){ 0xff00ffff }, 1);
	add_quad(&mesh, &material, (struct quad_spec){ 1 });
	struct bc_model *model = build_model(&mesh);
	struct bc_object object;
	const struct bc_scene scene = make_pbr_scene(&object, model, furnace);
	FOR_EACH_PBR_KERNEL (renderer, 1)
		assert_color_near(render_pixel(renderer, &scene, 0),
				  encode_reference_color((double[]){ 0.3, 0.3, 0.3 }), 1);
	bc_model_destroy(model);
	bc_environment_destroy(furnace);
}

/* With stored and derived tangents, mirrored UVs, and from behind. */
static void a_normal_map_shades_like_tilted_geometry(void **)
{
	FOR_EACH_PBR_KERNEL (renderer, 1)
		for (int i = 0; i < 16; i++) {
			const struct quad_spec spec = { 1, .mirrors_u = i & 1,
							.has_tangents = i & 2 };
			const bool leans_up = i & 4, from_behind = i & 8;
			/* The texel leans by 30 degrees toward +v's opposite or toward +u. Turned
			 * about Y, a back face's normal leans the same way in x and the opposite
			 * way in y. */
			const struct bc_vec3 tilt = {
				leans_up ? (from_behind ? 30 : -30) * BC_ONE : 0,
				leans_up ? 0 : (spec.mirrors_u ? -30 : 30) * BC_ONE
			};
			struct bc_material material = bc_material_make(0xffb0b0b0, BC_NONE);
			struct bc_mesh mesh;
			begin_mesh(&mesh);
			add_quad(&mesh, &material, spec);
			const uint32_t expected = render_mesh(renderer, &mesh, tilt, 0);
			begin_mesh(&mesh);
			material.maps[BC_MAP_NORMAL].image = add_strip_image(
				&mesh, &(uint32_t){ leans_up ? 0xff80bfee : 0xffbf80ee }, 1);
			add_quad(&mesh, &material, spec);
			assert_color_near(
				render_mesh(renderer, &mesh,
					    (struct bc_vec3){ .y = from_behind * 180 * BC_ONE }, 0),
				expected, 1);
		}
}

static struct bc_material make_glass(double thickness, double roughness)
{
	struct bc_material glass = bc_material_get_default();
	glass.transmission = BC_ONE;
	glass.specular = 0;
	glass.thickness = BC_FIXED(thickness);
	glass.roughness = BC_FIXED(roughness);
	return glass;
}

/* Glass in front of an unlit wall that is black on the left and gray on the right. */
static uint32_t render_through_glass(struct bc_renderer *renderer, const struct bc_material *glass,
				     double glass_degrees, double x)
{
	uint32_t texels[64];
	for (int i = 0; i < 64; i++)
		texels[i] = i < 32 ? 0xff000000 : 0xffbcbcbc;
	struct bc_mesh mesh;
	begin_mesh(&mesh);
	struct bc_material wall = bc_material_make(0xffffffff, add_strip_image(&mesh, texels, 64));
	wall.unlit = true;
	add_quad(&mesh, &wall, (struct quad_spec){ 1.2f, -1 });
	struct bc_model *models[2] = { build_model(&mesh), create_quad_model(glass) };
	struct bc_object objects[2];
	struct bc_scene scene = make_pbr_scene(objects, models[0], nullptr);
	objects[1] = (struct bc_object){ models[1], bc_transform_rotation((struct bc_vec3){
							    .y = BC_FIXED(glass_degrees) }) };
	scene.object_count = 2;
	const uint32_t color = render_pixel(renderer, &scene, x);
	bc_model_destroy(models[0]);
	bc_model_destroy(models[1]);
	return color;
}

static void glass_transmits_absorbs_refracts_and_blurs(void **)
{
	const uint32_t gray = encode_reference_color((double[]){ 0.503, 0.503, 0.503 });
	FOR_EACH_PBR_KERNEL (renderer, 1) {
		struct bc_material glass = make_glass(0, 0);
		assert_color_near(render_through_glass(renderer, &glass, 45, 0.12), gray, 1);
		assert_color_near(render_through_glass(renderer, &glass, 45, -0.12), 0, 1);

		/* Snell's law turns the ray by 16.9 degrees: 0.29 to the left over a thickness
		 * of 1. */
		glass = make_glass(1, 0);
		assert_color_near(render_through_glass(renderer, &glass, 45, 0.2), 0, 1);
		assert_color_near(render_through_glass(renderer, &glass, 45, 0.4), gray, 1);

		glass.attenuation_distance = BC_ONE / 2;
		glass.attenuation_color[1] = BC_FIXED(0.7);
		glass.attenuation_color[2] = BC_FIXED(0.5);
		assert_color_near(
			render_through_glass(renderer, &glass, 0, 0.5),
			encode_reference_color((double[]){ 0.503, 0.503 * 0.49, 0.503 * 0.25 }), 1);

		glass = make_glass(0, 0.5);
		assert_in_range(render_through_glass(renderer, &glass, 0, -0.12) & 255, 30,
				(gray & 255) / 2);
		assert_color_near(render_through_glass(renderer, &glass, 0, 0.8), gray, 3);
	}
}

static void alpha_is_tested_or_blended(void **)
{
	FOR_EACH_PBR_KERNEL (renderer, 1)
		for (enum bc_alpha_mode mode = BC_ALPHA_OPAQUE; mode <= BC_ALPHA_BLEND; mode++)
			for (uint32_t alpha = 0x40; alpha <= 0xc0; alpha += 0x80) {
				struct bc_mesh mesh;
				begin_mesh(&mesh);
				struct bc_material material = bc_material_make(
					0xffffffff,
					add_strip_image(&mesh,
							&(uint32_t){ alpha << 24 | 0xc00000 }, 1));
				material.unlit = true;
				material.alpha_mode = mode;
				add_quad(&mesh, &material, (struct quad_spec){ 1 });
				const uint32_t coverage = mode == BC_ALPHA_BLEND ? alpha
							  : mode == BC_ALPHA_MASK && alpha < 128
								  ? 0
								  : 255;
				assert_color_near(
					render_mesh(renderer, &mesh, (struct bc_vec3){}, 0.3),
					0xc0 * coverage / 255 << 16, 1);
			}
}

static void the_studio_shows_a_matte_surface_in_its_base_color(void **)
{
	FOR_EACH_PBR_KERNEL (renderer, 1)
		for (uint32_t color = 0x405060; color < 0xd00000; color += 0x403820) {
			struct bc_material material = bc_material_make(color | 0xff000000, BC_NONE);
			struct bc_mesh mesh;
			begin_mesh(&mesh);
			add_quad(&mesh, &material, (struct quad_spec){ 1 });
			assert_color_near(render_mesh(renderer, &mesh, (struct bc_vec3){}, 0),
					  color, 10);
		}
}

static struct bc_model *create_glass_sphere(void)
{
	struct bc_mesh mesh;
	begin_mesh(&mesh);
	add_sphere(&mesh, WHITE_MATERIAL(), 8, 0.5f, false);
	struct bc_material *glass = bc_mesh_get_material(&mesh, 0);
	glass->transmission = BC_ONE;
	glass->thickness = BC_FIXED(0.4);
	glass->roughness = BC_FIXED(0.25);
	return build_model(&mesh);
}

/* One renderer draws a series of scenes, so its backdrop holds what earlier frames left. */
static void frames_do_not_depend_on_threads_or_history(void **)
{
	struct bc_model *models[2] = { create_mixed_model(), create_glass_sphere() };
	struct bc_frame frames[2] = { create_frame(200, 150, "xrgb8888", 0),
				      create_frame(200, 150, "xrgb8888", 0) };
	FOR_EACH_PBR_KERNEL (renderer, 3) {
		const char *simd = bc_renderer_get_info(renderer).simd;
		set_random_seed(5);
		for (int i = 0; i < 5; i++) {
			struct bc_object objects[3];
			struct bc_scene scene = make_random_scene(models[0], objects);
			scene.shading = BC_SHADING_PBR;
			scene.coarse_shading = i >= 3;
			objects[0].model = models[1];
			objects[0].recolor = false;
			struct bc_renderer *fresh = create_renderer(BC_MATH_FLOAT, simd, 1);
			render_frame(renderer, &scene, &frames[0]);
			render_frame(fresh, &scene, &frames[1]);
			assert_frames_equal(&frames[0], &frames[1]);
			bc_renderer_destroy(fresh);
		}
	}
	for (int i = 0; i < 2; i++) {
		destroy_frame(&frames[i]);
		bc_model_destroy(models[i]);
	}
}

static int get_brightest_channel(const struct bc_frame *frame, int x, int y)
{
	const uint32_t color = get_pixel(frame, x, y);
	int brightest = 0;
	for (int channel = 1; channel < 3; channel++)
		if ((color >> 8 * channel & 255) > (color >> 8 * brightest & 255))
			brightest = channel;
	return brightest;
}

static int count_uniform_quads(const struct bc_frame *frame)
{
	int count = 0;
	for (int y = 0; y < frame->height; y += 2)
		for (int x = 0; x < frame->width; x += 2) {
			const uint32_t color = get_pixel(frame, x, y);
			count += color == get_pixel(frame, x + 1, y) &&
				 color == get_pixel(frame, x, y + 1) &&
				 color == get_pixel(frame, x + 1, y + 1);
		}
	return count;
}

/* A red sphere of small triangles cuts through a green one of large triangles, on a blue
 * background. */
static void coarse_shading_shares_colors_within_a_surface_only(void **)
{
	const int size = 160;
	struct bc_mesh mesh;
	begin_mesh(&mesh);
	add_sphere(&mesh, (struct material_spec){ .color = 0xffc00000, .image = BC_NONE }, 16, 0.8F,
		   false);
	add_sphere(&mesh, (struct material_spec){ .color = 0xff00c000, .image = BC_NONE }, 3, 0.9F,
		   false);
	struct bc_model *model = build_model(&mesh);
	struct bc_scene scene = bc_scene_default();
	scene.objects = &(struct bc_object){ model };
	scene.object_count = 1;
	scene.shading = BC_SHADING_PBR;
	scene.background = 0x0000ff;
	struct bc_frame fine = create_frame(size, size, "xrgb8888", 0),
			coarse = create_frame(size, size, "xrgb8888", 0);
	FOR_EACH_PBR_KERNEL (renderer, 1)
		for (scene.samples = 1; scene.samples <= 4; scene.samples += 3) {
			scene.coarse_shading = false;
			render_frame(renderer, &scene, &fine);
			scene.coarse_shading = true;
			render_frame(renderer, &scene, &coarse);
			const int quad_count = size * size / 4;
			assert_true(quad_count - count_uniform_quads(&coarse) <
				    (quad_count - count_uniform_quads(&fine)) / 2);
			for (int i = 0; scene.samples == 1 && i < size * size; i++)
				assert_int_equal(get_brightest_channel(&coarse, i % size, i / size),
						 get_brightest_channel(&fine, i % size, i / size));
			assert_in_range(count_different_pixels(&fine, &coarse, 16), 0,
					size * size / 50);
		}
	destroy_frame(&fine);
	destroy_frame(&coarse);
	bc_model_destroy(model);
}

static void kernels_and_rotations_agree(void **)
{
	const int size = 96;
	struct bc_model *models[2] = { create_mixed_model(), create_glass_sphere() };
	struct bc_frame first = create_frame(size, size, "xrgb8888", 0),
			frame = create_frame(size, size, "xrgb8888", 0);
	struct bc_object objects[2];
	struct bc_scene scene = make_pbr_scene(objects, models[0], nullptr);
	objects[1] = (struct bc_object){ models[1], bc_transform_translation((struct bc_vec3){
							    .z = BC_FIXED(1.5) }) };
	scene.object_count = 2;
	scene.camera.projection = BC_PROJECTION_PERSPECTIVE;
	bool has_first = false;
	FOR_EACH_PBR_KERNEL (renderer, 1) {
		frame.rotation = 0;
		render_frame(renderer, &scene, has_first ? &frame : &first);
		assert_in_range(has_first ? count_different_pixels(&first, &frame, 2) : 0, 0,
				size * size / 200);
		has_first = true;
		frame.rotation = 180;
		render_frame(renderer, &scene, &frame);
		int different_count = 0;
		for (int i = 0; i < size * size; i++)
			different_count += get_color_distance(get_pixel(&first, i % size, i / size),
							      get_pixel(&frame, size - 1 - i % size,
									size - 1 - i / size)) > 4;
		assert_in_range(different_count, 0, size * size / 50);
	}
	destroy_frame(&first);
	destroy_frame(&frame);
	bc_model_destroy(models[0]);
	bc_model_destroy(models[1]);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_map_scales_its_factor),
		cmocka_unit_test(color_maps_are_filtered_in_linear_light),
		cmocka_unit_test(occlusion_dims_the_environment_by_its_strength),
		cmocka_unit_test(a_normal_map_shades_like_tilted_geometry),
		cmocka_unit_test(glass_transmits_absorbs_refracts_and_blurs),
		cmocka_unit_test(alpha_is_tested_or_blended),
		cmocka_unit_test(the_studio_shows_a_matte_surface_in_its_base_color),
		cmocka_unit_test(frames_do_not_depend_on_threads_or_history),
		cmocka_unit_test(coarse_shading_shares_colors_within_a_surface_only),
		cmocka_unit_test(kernels_and_rotations_agree),
	};
	return run_pbr_tests(tests, BC_COUNT(tests));
}
