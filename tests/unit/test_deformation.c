/* The deformation pre-pass, against the same shapes built as static models in double precision. */
#include "support/rigging.h"

#include <errno.h>
#include <string.h>

#define JOINT_COUNT 6
#define TARGET_COUNT 3
#define GRID_SIDE 33

static const enum bc_shading shadings[] = { BC_SHADING_SMOOTH, BC_SHADING_FLAT, BC_SHADING_WIRE };

static void add_influences(struct bc_mesh *mesh, struct bc_submesh *tube)
{
	const float (*positions)[3] = tube->streams[BC_POSITIONS].data;
	tube->influence_count = JOINT_COUNT;
	for (size_t i = 0; i < tube->streams[BC_POSITIONS].count; i++)
		for (uint32_t joint = 0; joint < JOINT_COUNT; joint++) {
			const float distance = fabsf(positions[i][1] + 1 - 0.4f * (float)joint);
			append_stream(mesh, tube, BC_INFLUENCES,
				      &(struct bc_influence){ joint, fmaxf(1.1f - distance, 0) },
				      1);
		}
}

/* Each target bulges one third of the tube. */
static void add_morph_targets(struct bc_mesh *mesh, struct bc_submesh *tube)
{
	const float (*positions)[3] = tube->streams[BC_POSITIONS].data;
	tube->morph_target_count = TARGET_COUNT;
	for (int target = 0; target < TARGET_COUNT; target++)
		for (size_t i = 0; i < tube->streams[BC_POSITIONS].count; i++) {
			const float amount = fmaxf(
				0.5f - fabsf(positions[i][1] - 0.6f * (float)(target - 1)), 0);
			append_stream(
				mesh, tube, BC_MORPH_POSITIONS,
				(float[]){ positions[i][0] * amount, 0, positions[i][2] * amount },
				1);
			append_stream(mesh, tube, BC_MORPH_NORMALS, (float[]){ 0, amount, 0 }, 1);
		}
}

static void add_constant_channel(struct bc_mesh *mesh, enum bc_channel_path path, uint32_t node,
				 uint32_t count, const float *values)
{
	const struct bc_mesh_channel channel = { path,
						 node,
						 .component_count = count,
						 .key_count = 1,
						 .times = &(float){ 0 },
						 .values = values };
	assert_int_equal(bc_mesh_add_channel(mesh, &channel, nullptr), 0);
}

/* A single-sided tube in a random pose: set by a clip if animated, else as its default pose. The
 * seed's low bits choose a skin, morph targets and a mirror. */
static struct bc_model *build_tube(unsigned seed, bool animated)
{
	const bool skinned = seed % 3 != 1, morphed = seed % 3 != 0, mirrored = seed / 3 % 2;
	struct bc_mesh mesh;
	set_random_seed(seed);
	begin_rig(&mesh, (struct bc_load_options){ .keep_coordinates = true });
	assert_int_equal(bc_mesh_add_clip(&mesh, nullptr, nullptr), 0);
	struct bc_submesh *tube = add_tube(&mesh, 20);
	assert_int_equal(
		add_material_spec(&mesh, &WHITE_MATERIAL(.single_sided = true), &tube->material),
		0);
	const float weights[TARGET_COUNT] = { (float)random_between(-1, 2), 0,
					      (float)random_between(0, 1) };
	struct bc_mesh_node root = BC_DEFAULT_NODE;
	root.scale[0] = mirrored ? -1 : 1;
	root.weight_count = morphed ? TARGET_COUNT : 0;
	root.weights = animated ? nullptr : weights;
	assert_int_equal(bc_mesh_add_node(&mesh, &root, nullptr, nullptr), 0);
	if (morphed)
		add_morph_targets(&mesh, tube);
	if (morphed && animated)
		add_constant_channel(&mesh, BC_PATH_WEIGHTS, 0, TARGET_COUNT, weights);

	uint32_t joints[JOINT_COUNT];
	struct bc_matrix inverse_binds[JOINT_COUNT];
	for (uint32_t i = 0; i < JOINT_COUNT; i++) {
		const float rotation[4] = { (float)random_between(-0.2, 0.2),
					    (float)random_between(-0.2, 0.2),
					    (float)random_between(-0.2, 0.2), 1 };
		joints[i] = add_node(&mesh, nullptr, i, 0, i ? 0.4 : -1, 0);
		inverse_binds[i] = BC_IDENTITY;
		inverse_binds[i].m[1][3] = 1 - 0.4 * i;
		/* One joint in the middle stays static. */
		if (animated && i != 3)
			add_constant_channel(&mesh, BC_PATH_ROTATION, joints[i], 4, rotation);
		else
			for (int k = 0; k < 4; k++)
				get_node(&mesh, joints[i])->rotation[k] = rotation[k];
	}
	assert_int_equal(
		bc_mesh_add_skin(&mesh, joints, inverse_binds, JOINT_COUNT, nullptr, nullptr), 0);
	if (skinned)
		add_influences(&mesh, tube);
	attach_submesh(&mesh, tube, 0, skinned ? 0 : BC_NONE);
	return build_model(&mesh);
}

static void test_skins_and_morph_targets_match_the_baked_pose(void **)
{
	for (unsigned seed = 0; seed < 6; seed++) {
		struct bc_model *animated = build_tube(seed, true),
				*baked = build_tube(seed, false);
		assert_non_null(animated->drawables->deformation);
		assert_null(baked->drawables->deformation);
		struct bc_pose *pose = create_pose(animated);
		bc_pose_play(pose, 0);
		FOR_EACH_KERNEL (renderer, 1)
			for (size_t i = 0; i < BC_COUNT(shadings); i++)
				assert_frames_match(
					draw_pose(renderer, animated, pose, shadings[i]),
					draw_pose(renderer, baked, nullptr, shadings[i]));
		bc_pose_destroy(pose);
		bc_model_destroy(animated);
		bc_model_destroy(baked);
	}
}

static void test_every_kernel_of_an_arithmetic_gives_the_same_bytes(void **)
{
	struct bc_model *model = build_tube(2, true);
	struct bc_pose *pose = create_pose(model);
	struct bc_frame references[BC_MATH_FIXED + 1] = {};
	bc_pose_play(pose, 0);
	FOR_EACH_KERNEL (renderer, 3) {
		struct bc_frame *reference = &references[bc_renderer_get_info(renderer).math];
		struct bc_frame frame = draw_pose(renderer, model, pose, BC_SHADING_SMOOTH);
		if (reference->pixels) {
			assert_frames_equal(&frame, reference);
			destroy_frame(reference);
		}
		*reference = frame;
	}
	for (size_t i = 0; i < BC_COUNT(references); i++)
		if (references[i].pixels)
			destroy_frame(&references[i]);
	bc_pose_destroy(pose);
	bc_model_destroy(model);
}

static void test_a_face_that_is_degenerate_at_rest_can_open(void **)
{
	struct bc_mesh mesh;
	struct bc_submesh *submesh;
	struct bc_mesh_node node = BC_DEFAULT_NODE;
	node.weight_count = 1;
	begin_rig(&mesh, (struct bc_load_options){ .animation = "auto" });
	assert_int_equal(bc_mesh_add_submesh(&mesh, &submesh, nullptr), 0);
	assert_int_equal(bc_mesh_add_node(&mesh, &node, nullptr, nullptr), 0);
	submesh->morph_target_count = 1;
	append_stream(&mesh, submesh, BC_POSITIONS, (float[9]){}, 3);
	append_stream(&mesh, submesh, BC_MORPH_POSITIONS, (float[]){ 0, 0, 0, 5, 0, 0, 0, 5, 0 },
		      3);
	attach_submesh(&mesh, submesh, 0, BC_NONE);
	add_linear_clip(&mesh, nullptr,
			(struct bc_mesh_channel){ BC_PATH_WEIGHTS, .component_count = 1 },
			(const float[]){ 0, 1 });
	struct bc_model *model = build_model(&mesh);
	struct bc_pose *pose = create_pose(model);
	ASSERT_NEAR(bc_model_get_file_bounds(model).max.x, 5, 1e-4);
	FOR_EACH_KERNEL (renderer, 1)
		for (int open = 0; open < 2; open++) {
			bc_pose_play(pose, open * (2 * SECOND - 1));
			struct bc_frame frame = draw_pose(renderer, model, pose, BC_SHADING_SMOOTH);
			assert_in_range(count_covered_pixels(&frame), open * 500, open * 1000);
			destroy_frame(&frame);
		}
	bc_pose_destroy(pose);
	bc_model_destroy(model);
}

struct grid {
	float positions[GRID_SIDE * GRID_SIDE][3], normals[GRID_SIDE * GRID_SIDE][3];
	uint32_t colors[GRID_SIDE * GRID_SIDE], indices[(GRID_SIDE - 1) * (GRID_SIDE - 1)][6];
};

static struct bc_mesh_arrays fill_grid(struct grid *grid, float size, float amplitude)
{
	for (uint32_t i = 0, quad = 0; i < GRID_SIDE * GRID_SIDE; i++) {
		const uint32_t row = i / GRID_SIDE;
		const float x = (float)(i % GRID_SIDE) / 16 - 1, y = (float)row / 16 - 1;
		memcpy(grid->positions[i],
		       (float[]){ size * x, size * y, amplitude * sinf(3 * x + y) },
		       sizeof grid->positions[i]);
		memcpy(grid->normals[i],
		       (float[]){ -3 * amplitude * cosf(3 * x + y), -amplitude * cosf(3 * x + y),
				  size },
		       sizeof grid->normals[i]);
		grid->colors[i] = 0x808000 + (uint32_t)(amplitude * 20) * (i % GRID_SIDE);
		if (i % GRID_SIDE && row)
			memcpy(grid->indices[quad++],
			       (uint32_t[]){ i - GRID_SIDE - 1, i - GRID_SIDE, i, i - GRID_SIDE - 1,
					     i, i - 1 },
			       sizeof grid->indices[0]);
	}
	return (struct bc_mesh_arrays){ .vertex_count = GRID_SIDE * GRID_SIDE,
					.positions = grid->positions,
					.colors = grid->colors,
					.triangle_count = 2 * BC_COUNT(grid->indices),
					.index_count = 6 * BC_COUNT(grid->indices),
					.indices = grid->indices[0] };
}

static struct bc_model *build_arrays(const struct bc_mesh_arrays *arrays)
{
	struct bc_model *model;
	assert_int_equal(bc_model_from_arrays(arrays, &model, nullptr), 0);
	return model;
}

static void test_updated_vertices_match_a_rebuilt_model(void **)
{
	static struct grid grid;
	for (int variant = 0; variant < 3; variant++) {
		struct bc_mesh_arrays arrays = fill_grid(&grid, variant ? 0.01f : 0, 0);
		arrays.primitive_type = variant == 2 ? BC_PRIMITIVE_LINES : BC_PRIMITIVE_TRIANGLES;
		arrays.dynamic = true;
		struct bc_model *dynamic = build_arrays(&arrays);
		fill_grid(&grid, 1, 0.3f);
		arrays.dynamic = false;
		arrays.normals = variant == 2 ? nullptr : grid.normals;
		struct bc_model *rebuilt = build_arrays(&arrays);
		struct bc_pose *pose = create_pose(dynamic);
		const struct bc_vertex_arrays update = { .vertex_count = arrays.vertex_count,
							 .positions = grid.positions,
							 .normals = variant == 1 ? grid.normals
										 : nullptr,
							 .colors = grid.colors };
		assert_int_equal(bc_pose_set_vertices(pose, &update, nullptr), 0);
		FOR_EACH_KERNEL (renderer, 2)
			for (size_t i = 0; i < BC_COUNT(shadings); i++)
				assert_frames_match(
					draw_pose(renderer, dynamic, pose, shadings[i]),
					draw_pose(renderer, rebuilt, nullptr, shadings[i]));
		bc_pose_destroy(pose);
		bc_model_destroy(dynamic);
		bc_model_destroy(rebuilt);
	}
}

static void test_invalid_vertex_updates_are_rejected(void **)
{
	static struct grid grid;
	struct bc_mesh_arrays arrays = fill_grid(&grid, 1, 0);
	arrays.colors = nullptr;
	struct bc_model *fixed = build_arrays(&arrays);
	arrays.dynamic = true;
	struct bc_model *dynamic = build_arrays(&arrays);
	struct bc_pose *fixed_pose = create_pose(fixed), *pose = create_pose(dynamic);
	struct bc_vertex_arrays update = { .vertex_count = arrays.vertex_count,
					   .positions = grid.positions };
	assert_int_equal(bc_pose_set_vertices(pose, &update, nullptr), 0);
	assert_int_equal(bc_pose_set_vertices(fixed_pose, &update, nullptr), -EINVAL);
	assert_int_equal(
		bc_pose_set_vertices(pose,
				     &(struct bc_vertex_arrays){ .vertex_count = 3,
								 .positions = grid.positions },
				     nullptr),
		-EINVAL);
	update.colors = grid.colors;
	assert_int_equal(bc_pose_set_vertices(pose, &update, nullptr), -EINVAL);
	update.colors = nullptr;
	static const float invalid[] = { NAN, INFINITY, -2e6f };
	for (size_t i = 0; i < BC_COUNT(invalid); i++) {
		grid.positions[7][1] = invalid[i];
		assert_int_equal(bc_pose_set_vertices(pose, &update, nullptr), -EINVAL);
	}
	bc_pose_destroy(pose);
	bc_pose_destroy(fixed_pose);
	bc_model_destroy(dynamic);
	bc_model_destroy(fixed);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_skins_and_morph_targets_match_the_baked_pose),
		cmocka_unit_test(test_every_kernel_of_an_arithmetic_gives_the_same_bytes),
		cmocka_unit_test(test_a_face_that_is_degenerate_at_rest_can_open),
		cmocka_unit_test(test_updated_vertices_match_a_rebuilt_model),
		cmocka_unit_test(test_invalid_vertex_updates_are_rejected),
	};
	return cmocka_run_group_tests(tests, nullptr, nullptr);
}
