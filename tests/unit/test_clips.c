/* Keyframe sampling, clip selection, the fit over an animation, and invalid rigs. */
#include "animation/pose.h"
#include "support/rigging.h"

#include <errno.h>
#include <string.h>

static const struct bc_mesh_channel translation = { BC_PATH_TRANSLATION, .component_count = 3 };
static const float slide[] = { 0, 0, 0, 6, 0, 0 };

/* A tube on node 0. */
static void begin_tube(struct bc_mesh *mesh, struct bc_load_options options)
{
	begin_rig(mesh, options);
	attach_submesh(mesh, add_tube(mesh, 4), add_node(mesh, "tube", BC_NONE, 0, 0, 0), BC_NONE);
}

static struct bc_model *build_with_channel(struct bc_mesh_channel channel)
{
	struct bc_mesh mesh;
	begin_tube(&mesh, (struct bc_load_options){ .keep_coordinates = true });
	assert_int_equal(bc_mesh_add_clip(&mesh, nullptr, nullptr), 0);
	assert_int_equal(bc_mesh_add_channel(&mesh, &channel, nullptr), 0);
	return build_model(&mesh);
}

static struct bc_transform sample_node(const struct bc_model *model, int64_t time_ns)
{
	struct bc_pose *pose = create_pose(model);
	struct bc_transform transform;
	bc_pose_play(pose, time_ns);
	assert_int_equal(bc_pose_get_node_to_model(pose, 0, &transform, nullptr), 0);
	bc_pose_destroy(pose);
	return transform;
}

static void test_step_and_linear_hold_their_ends_and_loop(void **)
{
	struct bc_mesh_channel channel = { BC_PATH_TRANSLATION, .component_count = 3,
					   .key_count = 3,
					   .times = (const float[]){ 0.1f, 0.3f, 1 },
					   .values =
						   (const float[]){ 1, 0, 0, 3, 0, 0, -4, 0, 0 } };
	static const struct {
		int milliseconds;
		double step, linear;
	} cases[] = {
		{ 0, 1, 1 },    { 200, 1, 2 },  { 299, 1, 2.99 }, { 300, 3, 3 },
		{ 900, 3, -3 }, { 1000, 1, 1 }, { 1200, 1, 2 },   { -100, 3, -3 },
	};
	for (; channel.interpolation <= BC_INTERPOLATION_LINEAR; channel.interpolation++) {
		struct bc_model *model = build_with_channel(channel);
		assert_int_equal(bc_model_get_clip(model, 0).duration_ns, SECOND);
		for (size_t i = 0; i < BC_COUNT(cases); i++)
			ASSERT_NEAR(sample_node(model, cases[i].milliseconds * 1000000LL).m[0][3],
				    channel.interpolation ? cases[i].linear : cases[i].step, 1e-6);
		bc_model_destroy(model);
	}
}

/* Tangents are per second, so the spline through x = t^3 at 0 s and 2 s is that cubic. */
static void test_a_cubic_spline_reproduces_a_cubic(void **)
{
	struct bc_model *model = build_with_channel((struct bc_mesh_channel){
		BC_PATH_TRANSLATION, .interpolation = BC_INTERPOLATION_CUBIC_SPLINE,
		.component_count = 3, .key_count = 2, .times = (const float[]){ 0, 2 },
		.values =
			(const float[]){ 9, 9, 9, 0, 0, 0, 0, 1, 0, 12, 1, 0, 8, 2, 0, 9, 9, 9 } });
	for (int i = 0; i < 20; i++) {
		const struct bc_transform transform = sample_node(model, i * SECOND / 10);
		ASSERT_NEAR(transform.m[0][3], pow(i / 10.0, 3), 1e-7);
		ASSERT_NEAR(transform.m[1][3], i / 10.0, 1e-7);
	}
	bc_model_destroy(model);
}

static void test_rotation_takes_the_shorter_arc_at_constant_speed(void **)
{
	for (int degrees = 1; degrees < 360; degrees += 22) {
		const float half = (float)(degrees * M_PI / 360);
		struct bc_model *model = build_with_channel((struct bc_mesh_channel){
			BC_PATH_ROTATION, .interpolation = BC_INTERPOLATION_LINEAR,
			.component_count = 4, .key_count = 2, .times = (const float[]){ 0, 1 },
			.values = (const float[]){ 0, 0, 0, 1, 0, 0, 3 * sinf(half),
						   3 * cosf(half) } });
		for (int i = 0; i < 7; i++) {
			const struct bc_transform transform = sample_node(model, i * SECOND / 7);
			const double angle =
				(degrees < 180 ? degrees : degrees - 360) * M_PI / 180 * i / 7;
			ASSERT_NEAR(transform.m[0][0], cos(angle), 2e-6);
			ASSERT_NEAR(transform.m[1][0], sin(angle), 2e-6);
		}
		bc_model_destroy(model);
	}
}

static void test_a_pose_is_exact_after_a_century(void **)
{
	struct bc_mesh mesh;
	begin_tube(&mesh, (struct bc_load_options){});
	add_linear_clip(&mesh, nullptr, translation, slide);
	struct bc_model *model = build_model(&mesh);
	const struct bc_transform first = sample_node(model, 123456789),
				  later = sample_node(model, 123456789 + SECOND * 86400 * 36500);
	assert_memory_equal(&first, &later, sizeof first);
	assert_true(first.m[0][3] > 0);
	bc_model_destroy(model);
}

static void begin_three_clips(struct bc_mesh *mesh, const char *animation)
{
	begin_tube(mesh, (struct bc_load_options){ .animation = animation });
	add_linear_clip(mesh, "Walk", translation, slide);
	add_linear_clip(mesh, "Run", translation, slide);
	add_linear_clip(mesh, "0", (struct bc_mesh_channel){ BC_PATH_SCALE, .component_count = 3 },
			(const float[]){ 1, 1, 1, 2, 2, 2 });
}

static void test_clips_are_selected_by_target_name_or_index(void **)
{
	static const struct {
		const char *animation;
		unsigned selected;
	} cases[] = {
		{ nullptr, 5 }, { "auto", 5 }, { "none", 0 }, { "Run", 2 }, { "1", 2 }, { "0", 4 },
	};
	struct bc_mesh mesh;
	for (size_t i = 0; i < BC_COUNT(cases); i++) {
		begin_three_clips(&mesh, cases[i].animation);
		struct bc_model *model = build_model(&mesh);
		for (int clip = 0; clip < 4; clip++)
			assert_int_equal(bc_model_get_clip(model, clip).selected,
					 cases[i].selected >> clip & 1);
		assert_int_equal(bc_model_find_clip(model, "Run"), cases[i].selected ? 1 : -ENOENT);
		bc_model_destroy(model);
	}
	begin_three_clips(&mesh, "3");
	expect_build_failure(&mesh, -EINVAL,
			     "no animation \"3\"; the model has \"Walk\", \"Run\", \"0\"");
	begin_tube(&mesh, (struct bc_load_options){ .variant = "beach" });
	expect_build_failure(&mesh, -EINVAL, "no material variant \"beach\"; the model has none");
}

static void test_the_fit_covers_every_pose_of_the_selected_clips(void **)
{
	static const char *const animations[] = { "Run", nullptr, "none" };
	for (size_t i = 0; i < BC_COUNT(animations); i++) {
		struct bc_mesh mesh;
		begin_three_clips(&mesh, animations[i]);
		struct bc_model *model = build_model(&mesh);
		const struct bc_bounds bounds = bc_model_get_file_bounds(model);
		ASSERT_NEAR(bounds.min.x, -0.25, 1e-6);
		ASSERT_NEAR(bounds.max.x, i == 0 ? 6.25 : 0.25, 1e-6);
		ASSERT_NEAR(bounds.radius, hypot(i == 0 ? 3.25 : 0.25, 1), 1e-6);
		ASSERT_NEAR(bc_model_get_bounds(model).radius, 1, 1e-9);
		assert_int_equal(model->hull_point_count > 0, i == 0);
		bc_model_destroy(model);
	}
}

static void test_material_factors_and_texture_transforms_are_animated(void **)
{
	struct bc_mesh mesh;
	begin_rig(&mesh, (struct bc_load_options){});
	struct bc_submesh *tube = add_tube(&mesh, 4);
	struct bc_material material =
		bc_material_make(BC_WHITE, add_checker_image(&mesh, 4, 4, false));
	material.alpha_mode = BC_ALPHA_BLEND;
	assert_int_equal(bc_mesh_add_material(&mesh, &material, &tube->material, nullptr), 0);
	append_stream(&mesh, tube, BC_UVS, (float[40]){}, 20);
	attach_submesh(&mesh, tube, BC_NONE, BC_NONE);
	add_linear_clip(
		&mesh, nullptr,
		(struct bc_mesh_channel){ BC_PATH_MATERIAL_FACTOR,
					  .property = offsetof(struct bc_material, base_color),
					  .component_count = 4 },
		(const float[]){ 1, 1, 1, 1, 0, 1, 1, 0 });
	add_linear_clip(&mesh, nullptr,
			(struct bc_mesh_channel){ BC_PATH_TEXTURE_ROTATION, .component_count = 1,
						  .texture_transform = { 5, 6, 0, 2, 3 } },
			(const float[]){ 0, 1 });
	struct bc_model *model = build_model(&mesh);
	struct bc_pose *pose = create_pose(model);
	bc_pose_play(pose, SECOND);
	const struct bc_material *posed = pose->drawables->materials;
	assert_int_equal(posed->basic.color, 0x80bcffff);
	assert_int_equal(posed->basic.alpha, BC_ALPHA_BLEND);
	assert_int_equal(model->materials->basic.color, BC_WHITE);
	const double expected[2][3] = { { 2 * cos(0.5), 3 * sin(0.5), 5 },
					{ -2 * sin(0.5), 3 * cos(0.5), 6 } };
	assert_true(posed->maps->has_transform);
	for (int i = 0; i < 6; i++) {
		const int row = i / 3, column = i % 3;
		ASSERT_NEAR(posed->maps->transform[row][column], expected[row][column], 1e-7);
	}
	bc_pose_destroy(pose);
	bc_model_destroy(model);
}

static void test_lights_follow_their_nodes(void **)
{
	struct bc_mesh mesh;
	begin_tube(&mesh, (struct bc_load_options){ .bounds_radius = BC_FIXED(2) });
	const struct bc_mesh_light light = { BC_LIGHT_SPOT, add_node(&mesh, nullptr, 0, 0, 4, 0),
					     .intensity = 7 };
	assert_int_equal(bc_mesh_add_light(&mesh, &light, nullptr), 0);
	add_linear_clip(&mesh, nullptr, translation, slide);
	struct bc_model *model = build_model(&mesh);
	struct bc_pose *pose = create_pose(model);
	bc_pose_play(pose, SECOND);
	bc_pose_update(pose);
	ASSERT_NEAR(model->file_scale, 2, 0);
	ASSERT_NEAR(model->lights->position[0], 0, 0);
	ASSERT_NEAR(pose->lights->position[0], 1.5, 1e-9);
	ASSERT_NEAR(pose->lights->position[1], 2, 1e-9);
	ASSERT_NEAR(pose->lights->direction[2], -1, 1e-8);
	ASSERT_NEAR(pose->lights->intensity, 7, 0);
	bc_pose_destroy(pose);
	bc_model_destroy(model);
}

static void test_invalid_channels_are_rejected(void **)
{
	const float times[] = { 0, 1 };
	const struct {
		struct bc_mesh_channel channel;
		int code;
		const char *words;
	} cases[] = {
		{ { .component_count = 3,
		    .key_count = 2,
		    .times = (const float[]){ 1, 0 },
		    .values = slide },
		  -EINVAL,
		  "not sorted" },
		{ { .component_count = 3,
		    .key_count = 2,
		    .times = (const float[]){ 0, NAN },
		    .values = slide },
		  -EINVAL,
		  "not a finite" },
		{ { .component_count = 3,
		    .key_count = 1,
		    .times = times,
		    .values = (const float[]){ 0, INFINITY, 0 } },
		  -EINVAL,
		  "not finite" },
		{ { .component_count = 2, .key_count = 2, .times = times, .values = slide },
		  -EINVAL,
		  "2 components" },
		{ { .component_count = 3 }, -EINVAL, "no keys" },
		{ { .component_count = 3, .key_count = SIZE_MAX / 2 },
		  -EFBIG,
		  "limit of 25000000" },
		{ { BC_PATH_MATERIAL_FACTOR, .property = offsetof(struct bc_material, maps),
		    .component_count = 1 },
		  -EINVAL,
		  "1 components" },
	};
	for (size_t i = 0; i < BC_COUNT(cases); i++) {
		struct bc_mesh mesh;
		struct bc_error error;
		begin_rig(&mesh, (struct bc_load_options){});
		assert_int_equal(bc_mesh_add_clip(&mesh, nullptr, nullptr), 0);
		assert_int_equal(bc_mesh_add_channel(&mesh, &cases[i].channel, &error),
				 cases[i].code);
		assert_non_null(strstr(error.message, cases[i].words));
		bc_mesh_finish(&mesh);
	}
}

static void test_invalid_hierarchies_are_rejected(void **)
{
	struct bc_mesh mesh;
	begin_tube(&mesh, (struct bc_load_options){});
	add_node(&mesh, nullptr, add_node(&mesh, nullptr, 2, 0, 0, 0), 0, 0, 0);
	expect_build_failure(&mesh, -EINVAL, "cycle");
	begin_tube(&mesh, (struct bc_load_options){});
	add_node(&mesh, nullptr, 7, 0, 0, 0);
	expect_build_failure(&mesh, -EINVAL, "parent index 7");
	begin_tube(&mesh, (struct bc_load_options){});
	add_linear_clip(&mesh, nullptr,
			(struct bc_mesh_channel){ .target = 1, .component_count = 3 }, slide);
	expect_build_failure(&mesh, -EINVAL, "node index 1");
	begin_tube(&mesh, (struct bc_load_options){});
	add_linear_clip(&mesh, nullptr,
			(struct bc_mesh_channel){ BC_PATH_WEIGHTS, .component_count = 3 }, slide);
	expect_build_failure(&mesh, -EINVAL, "3 weights");

	for (uint32_t joint_node = 0; joint_node < 2; joint_node++) {
		begin_tube(&mesh, (struct bc_load_options){});
		struct bc_submesh *tube = add_tube(&mesh, 4);
		tube->influence_count = 1;
		append_stream(&mesh, tube, BC_INFLUENCES, (struct bc_influence[20]){ { 1, 1 } },
			      20);
		assert_int_equal(bc_mesh_add_skin(&mesh, &joint_node, nullptr, 1, nullptr, nullptr),
				 0);
		attach_submesh(&mesh, tube, 0, 0);
		expect_build_failure(&mesh, -EINVAL,
				     joint_node ? "node index 1 of joint 0"
						: "joint index 1 is out of range");
	}
}

static void test_a_deep_hierarchy_needs_no_recursion(void **)
{
	enum {
		DEPTH = 50000
	};
	struct bc_mesh mesh;
	begin_rig(&mesh, (struct bc_load_options){ .keep_coordinates = true });
	for (uint32_t i = 0; i < DEPTH; i++)
		add_node(&mesh, nullptr, i + 1 < DEPTH ? i + 1 : BC_NONE, 1, 0, 0);
	attach_submesh(&mesh, add_tube(&mesh, 4), 0, BC_NONE);
	struct bc_model *model = build_model(&mesh);
	ASSERT_NEAR(bc_model_get_bounds(model).max.x, DEPTH + 0.25, 1e-6);
	bc_model_destroy(model);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_step_and_linear_hold_their_ends_and_loop),
		cmocka_unit_test(test_a_cubic_spline_reproduces_a_cubic),
		cmocka_unit_test(test_rotation_takes_the_shorter_arc_at_constant_speed),
		cmocka_unit_test(test_a_pose_is_exact_after_a_century),
		cmocka_unit_test(test_clips_are_selected_by_target_name_or_index),
		cmocka_unit_test(test_the_fit_covers_every_pose_of_the_selected_clips),
		cmocka_unit_test(test_material_factors_and_texture_transforms_are_animated),
		cmocka_unit_test(test_lights_follow_their_nodes),
		cmocka_unit_test(test_invalid_channels_are_rejected),
		cmocka_unit_test(test_invalid_hierarchies_are_rejected),
		cmocka_unit_test(test_a_deep_hierarchy_needs_no_recursion),
	};
	return cmocka_run_group_tests(tests, nullptr, nullptr);
}
