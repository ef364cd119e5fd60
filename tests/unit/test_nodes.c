/* Merging, instancing and outliers, and the library's calls on nodes and materials. */
#include "support/rigging.h"

#include <errno.h>

#include <string.h>

enum {
	BODY,
	ARM,
	HAND
};

/* Three tubes in a chain; the arm is turned about Z. */
static struct bc_model *build_robot(bool keep_nodes, double arm_sine, bool has_arm)
{
	struct bc_mesh mesh;
	begin_rig(&mesh,
		  (struct bc_load_options){ .keep_coordinates = true, .keep_nodes = keep_nodes });
	struct bc_submesh *tube = add_tube(&mesh, 12);
	struct bc_material material = bc_material_get_default();
	material.name = "paint";
	assert_int_equal(bc_mesh_add_material(&mesh, &material, &tube->material, nullptr), 0);
	add_node(&mesh, "body", BC_NONE, -0.8, 0, 0);
	add_node(&mesh, "arm", BODY, 0.8, 0, 0);
	add_node(&mesh, "hand", ARM, 0.8, 0, 0);
	get_node(&mesh, ARM)->rotation[2] = arm_sine;
	get_node(&mesh, ARM)->rotation[3] = sqrt(1 - arm_sine * arm_sine);
	get_node(&mesh, ARM)->hidden = !has_arm;
	for (uint32_t node = BODY; node <= HAND; node++)
		attach_submesh(&mesh, tube, node, BC_NONE);
	return build_model(&mesh);
}

static void test_static_nodes_merge_unless_they_are_kept(void **)
{
	struct bc_model *merged = build_robot(false, 0, true), *kept = build_robot(true, 0, true);
	assert_int_equal(merged->drawable_count, 1);
	assert_int_equal(kept->drawable_count, 3);
	assert_int_equal(kept->geometry_count, 1);
	assert_int_equal(bc_model_get_info(kept).triangles, bc_model_get_info(merged).triangles);
	assert_int_equal(bc_model_find_node(merged, "hand"), HAND);
	assert_int_equal(bc_model_find_node(merged, "foot"), -ENOENT);
	assert_int_equal(bc_model_get_node(merged, HAND).parent, ARM);
	assert_null(bc_model_get_node(merged, 3).name);
	ASSERT_NEAR(bc_model_get_bounds(kept).max.x, 1.05, 1e-6);
	ASSERT_NEAR(bc_model_get_bounds(kept).radius,
		    (double)bc_model_get_bounds(merged).radius / BC_ONE, 1e-6);

	struct bc_pose *pose = create_pose(merged);
	struct bc_error error;
	assert_int_equal(bc_pose_set_node_visible(pose, ARM, false, &error), -EINVAL);
	assert_non_null(strstr(error.message, "keep_nodes"));
	assert_int_equal(bc_pose_set_node_tint(pose, -ENOENT, 0, nullptr), -EINVAL);
	assert_int_equal(bc_pose_apply_clip(pose, 0, 0, nullptr), -EINVAL);
	assert_int_equal(bc_pose_set_material(pose, 1, nullptr, nullptr), -EINVAL);
	bc_pose_destroy(pose);
	bc_model_destroy(merged);
	bc_model_destroy(kept);
}

static void test_transform_and_visibility_reach_descendants(void **)
{
	struct bc_model *model = build_robot(true, 0, true),
			*turned = build_robot(false, 0.5, true),
			*armless = build_robot(false, 0, false);
	struct bc_renderer *renderer = create_renderer(BC_MATH_AUTO, nullptr, 1);
	struct bc_pose *pose = create_pose(model);
	const struct bc_transform rotation =
		bc_transform_rotation((struct bc_vec3){ 0, 0, BC_FIXED(60) });
	assert_int_equal(
		bc_pose_set_node_transform(
			pose, ARM,
			bc_transform_multiply(bc_model_get_node(model, ARM).transform, rotation),
			nullptr),
		0);
	assert_frames_match(draw_pose(renderer, model, pose, BC_SHADING_SMOOTH),
			    draw_pose(renderer, turned, nullptr, BC_SHADING_SMOOTH));
	assert_int_equal(bc_pose_set_node_visible(pose, ARM, false, nullptr), 0);
	assert_frames_match(draw_pose(renderer, model, pose, BC_SHADING_SMOOTH),
			    draw_pose(renderer, armless, nullptr, BC_SHADING_SMOOTH));
	assert_int_equal(bc_pose_set_node_visible(pose, BODY, false, nullptr), 0);
	struct bc_frame empty = draw_pose(renderer, model, pose, BC_SHADING_SMOOTH);
	assert_int_equal(count_covered_pixels(&empty), 0);
	destroy_frame(&empty);
	bc_pose_reset(pose);
	assert_frames_match(draw_pose(renderer, model, pose, BC_SHADING_SMOOTH),
			    draw_pose(renderer, model, nullptr, BC_SHADING_SMOOTH));
	bc_renderer_destroy(renderer);
	bc_pose_destroy(pose);
	bc_model_destroy(model);
	bc_model_destroy(turned);
	bc_model_destroy(armless);
}

/* The unlit color at the center of the image, where the arm is. */
static uint32_t get_arm_color(struct bc_renderer *renderer, const struct bc_model *model,
			      struct bc_pose *pose)
{
	struct bc_frame frame = draw_pose(renderer, model, pose, BC_SHADING_UNLIT);
	const uint32_t color = get_pixel(&frame, 48, 48) & 0xffffff;
	destroy_frame(&frame);
	return color;
}

static void test_tint_opacity_and_material_override(void **)
{
	struct bc_model *model = build_robot(true, 0, true);
	struct bc_renderer *renderer = create_renderer(BC_MATH_AUTO, nullptr, 1);
	struct bc_pose *pose = create_pose(model);
	const int paint = bc_model_find_material(model, "paint");
	assert_int_equal(bc_pose_set_material(pose, paint,
					      &(struct bc_material_override){ .color = 0x40ffff },
					      nullptr),
			 0);
	assert_int_equal(get_arm_color(renderer, model, pose), 0x40ffff);
	assert_int_equal(get_arm_color(renderer, model, nullptr), 0xffffff);
	assert_int_equal(bc_pose_set_material(pose, paint, nullptr, nullptr), 0);
	assert_int_equal(bc_pose_set_node_tint(pose, BODY, 0xff00ff, nullptr), 0);
	assert_int_equal(bc_pose_set_node_tint(pose, ARM, 0xffff00, nullptr), 0);
	assert_int_equal(get_arm_color(renderer, model, pose), 0xff0000);
	assert_int_equal(bc_pose_set_node_opacity(pose, ARM, BC_ONE / 2, nullptr), 0);
	assert_in_range(get_arm_color(renderer, model, pose) >> 16, 189, 193); /* two walls */
	assert_int_equal(bc_pose_set_node_opacity(pose, ARM, BC_ONE + 1, nullptr), -EINVAL);
	bc_renderer_destroy(renderer);
	bc_pose_destroy(pose);
	bc_model_destroy(model);
}

/* Tubes at random, of which some are mirrored. They are one submesh, or a submesh each. */
static struct bc_model *build_forest(bool shared)
{
	struct bc_mesh mesh;
	struct bc_submesh *tube = nullptr;
	set_random_seed(4);
	begin_rig(&mesh, (struct bc_load_options){});
	mesh.z_up = true;
	uint32_t material;
	assert_int_equal(add_material_spec(&mesh, &WHITE_MATERIAL(.single_sided = true), &material),
			 0);
	for (int i = 0; i < 34; i++) {
		tube = shared && tube ? tube : add_tube(&mesh, 32);
		tube->material = material;
		uint32_t node = add_node(&mesh, nullptr, BC_NONE, random_between(1, 5),
					 random_between(1, 5), random_between(1, 5));
		get_node(&mesh, node)->rotation[i % 3] = random_between(-1, 1);
		get_node(&mesh, node)->scale[0] = i % 2 ? -2 : 1;
		attach_submesh(&mesh, tube, node, BC_NONE);
	}
	return build_model(&mesh);
}

static void test_a_large_mesh_that_is_used_often_is_instanced(void **)
{
	struct bc_model *instanced = build_forest(true), *merged = build_forest(false);
	struct bc_renderer *renderer = create_renderer(BC_MATH_AUTO, nullptr, 1);
	assert_int_equal(instanced->drawable_count, 34);
	assert_int_equal(instanced->geometry_count, 1);
	assert_int_equal(merged->drawable_count, 1);
	assert_int_equal(bc_model_get_info(instanced).triangles, 34 * 2048);
	ASSERT_NEAR(instanced->file_scale, (double)merged->file_scale / BC_ONE, 1e-6);
	assert_frames_match(draw_pose(renderer, instanced, nullptr, BC_SHADING_SMOOTH),
			    draw_pose(renderer, merged, nullptr, BC_SHADING_SMOOTH));
	bc_renderer_destroy(renderer);
	bc_model_destroy(instanced);
	bc_model_destroy(merged);
}

static void count_warning(void *user, [[maybe_unused]] enum bc_log_level level, const char *line)
{
	*(int *)user += strstr(line, "outlying") != nullptr;
}

/* Returns the fitted radius of a tube of 800 triangles with stray triangles at a distance. */
static double fit_with_strays(int stray_count, float distance, bool animated, int *warning_count)
{
	struct bc_mesh mesh;
	struct bc_submesh *strays;
	*warning_count = 0;
	begin_rig(&mesh, (struct bc_load_options){ .keep_nodes = animated,
						   .log = { count_warning, warning_count } });
	attach_submesh(&mesh, add_tube(&mesh, 20), add_node(&mesh, nullptr, BC_NONE, 0, 0, 0),
		       BC_NONE);
	assert_int_equal(bc_mesh_add_submesh(&mesh, &strays, nullptr), 0);
	for (int i = 0; i < stray_count; i++)
		append_stream(&mesh, strays, BC_POSITIONS,
			      (float[]){ distance, 0, (float)i, 0, distance, 0, 0, 0, distance },
			      3);
	attach_submesh(&mesh, strays, BC_NONE, BC_NONE);
	struct bc_model *model = build_model(&mesh);
	assert_int_equal(bc_model_get_info(model).triangles, 800 + stray_count);
	const double radius = (double)model->file_scale / BC_ONE;
	bc_model_destroy(model);
	return radius;
}

static void test_the_fit_ignores_a_few_far_outliers(void **)
{
	static const float distances[] = { 40, 1e4f, 1e30f };
	int warning_count;
	for (int separate = 0; separate < 2; separate++) {
		for (size_t i = 0; i < BC_COUNT(distances); i++) {
			assert_true(
				fabs(fit_with_strays(7, distances[i], separate, &warning_count) -
				     hypot(1, 0.25)) < 1e-5);
			assert_int_equal(warning_count, 1);
		}
		assert_true(fit_with_strays(9, 1000, separate, &warning_count) > 500);
		assert_int_equal(warning_count, 0);
		assert_true(fit_with_strays(1, 20, separate, &warning_count) > 10);
		assert_int_equal(warning_count, 0);
	}
}

static void test_the_fit_ignores_outliers_of_a_point_cloud(void **)
{
	struct bc_mesh mesh;
	struct bc_submesh *cloud;
	set_random_seed(1);
	begin_rig(&mesh, (struct bc_load_options){});
	assert_int_equal(bc_mesh_add_submesh(&mesh, &cloud, nullptr), 0);
	cloud->face_size = 1;
	for (int i = 0; i < 20000; i++) {
		/* Outliers recur at the very interval at which the builder samples positions. */
		const double size = i % 158 ? 1 : 3000;
		append_stream(&mesh, cloud, BC_POSITIONS,
			      (float[]){ (float)random_between(-size, size),
					 (float)random_between(-size, size),
					 (float)random_between(-size, size) },
			      1);
	}

	attach_submesh(&mesh, cloud, BC_NONE, BC_NONE);
	struct bc_model *model = build_model(&mesh);
	ASSERT_NEAR(model->file_scale, sqrt(3), 0.1);
	assert_int_equal(bc_model_get_info(model).points, 20000);
	bc_model_destroy(model);
}

static void test_a_file_in_memory_keeps_its_coordinates_and_axes(void **)
{
	static const char stl[] =
		"solid a\nfacet normal 0 0 1\nouter loop\nvertex 10 20 30\nvertex 11 20 30\n"
		"vertex 10 22 34\nendloop\nendfacet\nendsolid a\n";
	struct bc_model *model;
	assert_int_equal(bc_model_load_memory(stl, strlen(stl), "cube",
					      &(struct bc_load_options){ .keep_coordinates = true },
					      &model, nullptr),
			 0);
	ASSERT_NEAR(bc_model_get_bounds(model).min.y, 20, 1e-6);
	ASSERT_NEAR(bc_model_get_bounds(model).max.z, 34, 1e-6);
	bc_model_destroy(model);

	const struct bc_load_options options = { .bounds_center = { BC_FIXED(10), BC_FIXED(20),
								    BC_FIXED(30) },
						 .bounds_radius = BC_FIXED(8) };
	assert_int_equal(
		bc_model_load_memory(stl, strlen(stl), "part.stl", &options, &model, nullptr), 0);
	ASSERT_NEAR(bc_model_get_bounds(model).max.y, 0.5, 1e-6);
	ASSERT_NEAR(bc_model_get_bounds(model).min.z, -0.25, 1e-6);
	ASSERT_NEAR(bc_model_get_file_bounds(model).max.z, 34, 1e-6);
	bc_model_destroy(model);
}

static void test_lines_and_points_come_from_arrays(void **)
{
	static const float positions[] = { 0, 0, 0, 1, 0, 0, 1, 1, 0, 1, 1, 1, 0, 1, 1 };
	static const struct {
		enum bc_primitive_type type;
		size_t index_count, lines, points;
	} cases[] = {
		{ BC_PRIMITIVE_LINES, 0, 2, 0 },      { BC_PRIMITIVE_LINE_STRIP, 0, 4, 0 },
		{ BC_PRIMITIVE_POINTS, 0, 0, 5 },     { BC_PRIMITIVE_LINES, 2, 1, 0 },
		{ BC_PRIMITIVE_LINE_STRIP, 3, 2, 0 }, { BC_PRIMITIVE_POINTS, 3, 0, 3 },
	};
	for (size_t i = 0; i < BC_COUNT(cases); i++) {
		const struct bc_mesh_arrays arrays = {
			.primitive_type = cases[i].type,
			.vertex_count = 5,
			.positions = positions,
			.index_count = cases[i].index_count,
			.indices = cases[i].index_count ? (const uint32_t[]){ 4, 0, 2 } : nullptr
		};
		struct bc_model *model;
		assert_int_equal(bc_model_from_arrays(&arrays, &model, nullptr), 0);
		assert_int_equal(bc_model_get_info(model).lines, cases[i].lines);
		assert_int_equal(bc_model_get_info(model).points, cases[i].points);
		bc_model_destroy(model);
	}
}

static void test_many_colors_share_one_material(void **)
{
	enum {
		COUNT = 3000
	};
	struct bc_mesh mesh;
	struct bc_submesh *submesh;
	begin_rig(&mesh, (struct bc_load_options){});
	assert_int_equal(bc_mesh_add_submesh(&mesh, &submesh, nullptr), 0);
	submesh->face_size = 1;
	for (uint32_t i = 0; i < COUNT; i++) {
		const struct bc_material material = bc_material_make(0xff000000 | i, BC_NONE);
		assert_int_equal(bc_material_get_srgb_color(&material), 0xff000000 | i);
		assert_int_equal(bc_mesh_add_material(&mesh, &material, nullptr, nullptr), 0);
		append_stream(&mesh, submesh, BC_POSITIONS, (float[]){ (float)i, 0, 0 }, 1);
		append_stream(&mesh, submesh, BC_FACE_MATERIALS, &i, 1);
	}
	attach_submesh(&mesh, submesh, BC_NONE, BC_NONE);
	struct bc_model *model = build_model(&mesh);
	assert_int_equal(model->material_count, BC_UNSHARED_MATERIALS + 1);
	for (uint32_t i = 0; i < model->geometries->meshlet_count; i++) {
		const struct bc_meshlet *meshlet = &model->geometries->meshlets[i];
		const uint32_t *data = model->geometries->data + meshlet->data;
		for (uint32_t k = 0; k < meshlet->vertex_count; k++) {
			const uint32_t color =
				meshlet->flags & BC_MESHLET_COLORS
					? data[bc_meshlet_get_layout(meshlet).colors + k]
					: model->materials[meshlet->material].basic.color;
			assert_int_equal(color & 0xffffff,
					 lround((ldexp((int32_t)data[k], -BC_POSITION_BITS) + 1) *
						(COUNT - 1) / 2));
		}
	}
	bc_model_destroy(model);
}

static void test_tangents_and_the_second_uv_set_follow_a_mirror(void **)
{
	struct bc_mesh mesh;
	struct bc_submesh *submesh;
	begin_rig(&mesh, (struct bc_load_options){});
	assert_int_equal(bc_mesh_add_submesh(&mesh, &submesh, nullptr), 0);
	struct bc_material material = bc_material_get_default();
	material.maps[BC_MAP_NORMAL].image = add_checker_image(&mesh, 2, 2, false);
	material.maps[BC_MAP_NORMAL].uv_set = 1;
	assert_int_equal(bc_mesh_add_material(&mesh, &material, &submesh->material, nullptr), 0);
	append_stream(&mesh, submesh, BC_POSITIONS, (float[]){ 0, 0, 0, 1, 0, 0, 0, 1, 0 }, 3);
	for (int i = 0; i < 3; i++) {
		append_stream(&mesh, submesh, BC_TANGENTS, (float[]){ 2, 0, 0, 1 }, 1);
		append_stream(&mesh, submesh, BC_SECOND_UVS, (float[]){ 0.25f, 0.5f }, 1);
	}
	get_node(&mesh, add_node(&mesh, nullptr, BC_NONE, 0, 0, 0))->scale[0] = -1;
	attach_submesh(&mesh, submesh, 0, BC_NONE);
	struct bc_model *model = build_model(&mesh);
	const struct bc_meshlet *meshlet = model->geometries->meshlets;
	const struct bc_meshlet_layout layout = bc_meshlet_get_layout(meshlet);
	assert_int_equal(meshlet->flags, BC_MESHLET_SECOND_UVS | BC_MESHLET_TANGENTS);
	assert_int_equal(model->geometries->data[layout.tangents],
			 BC_TANGENT_NEGATIVE | (1024 - BC_NORMAL_ONE));
	assert_int_equal(model->geometries->data[layout.second_uv[1]],
			 1u << (meshlet->second_uv_bits - 1));
	bc_model_destroy(model);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_static_nodes_merge_unless_they_are_kept),
		cmocka_unit_test(test_transform_and_visibility_reach_descendants),
		cmocka_unit_test(test_tint_opacity_and_material_override),
		cmocka_unit_test(test_a_large_mesh_that_is_used_often_is_instanced),
		cmocka_unit_test(test_the_fit_ignores_a_few_far_outliers),
		cmocka_unit_test(test_the_fit_ignores_outliers_of_a_point_cloud),
		cmocka_unit_test(test_a_file_in_memory_keeps_its_coordinates_and_axes),
		cmocka_unit_test(test_lines_and_points_come_from_arrays),
		cmocka_unit_test(test_many_colors_share_one_material),
		cmocka_unit_test(test_tangents_and_the_second_uv_set_follow_a_mirror),
	};
	return cmocka_run_group_tests(tests, nullptr, nullptr);
}
