/* How well primitives are gathered, and that threads have no say in it. */
#include "support/mesh_builder.h"

struct quality {
	double primitives, vertices, radius, cone_degrees; /* means over the meshlets */
	double group_reach; /* mean distance of a meshlet from the first of its group */
};

static struct quality measure_quality(struct mesh_builder *builder)
{
	struct bc_model *model = build_and_check(builder);
	struct quality sum = {};
	double share = 1.0 / model->geometries->meshlet_count, unit = share / BC_POSITION_ONE;
	for (uint32_t i = 0; i < model->geometries->meshlet_count; i++) {
		const struct bc_meshlet_group *group =
			&model->geometries->groups[i / BC_GROUP_MESHLETS];
		uint32_t column = i % BC_GROUP_MESHLETS;
		sum.primitives += share * model->geometries->meshlets[i].primitive_count;
		sum.vertices += share * model->geometries->meshlets[i].vertex_count;
		sum.radius += unit * group->radius[column];
		sum.cone_degrees += share *
				    asin((double)group->cone_sine[column] / BC_POSITION_ONE) * 180 /
				    M_PI;
		struct bc_position first, here;
		for (int k = 0; k < 3; k++) {
			first.xyz[k] = group->center[k][0];
			here.xyz[k] = group->center[k][column];
		}
		sum.group_reach += unit * bc_vector_length(bc_vector_from_to(&first, &here));
	}
	bc_model_destroy(model);
	return sum;
}

static void shuffle_quads(struct mesh_builder *builder)
{
	struct quad {
		uint32_t corners[4];
	} *quads = builder->submesh->streams[BC_POSITION_INDICES].data;
	uint64_t random = 7;
	for (size_t count = builder->submesh->streams[BC_FACE_SIZES].count; count > 1; count--) {
		size_t other = (size_t)(get_random(&random) * (double)count);
		struct quad last = quads[count - 1];
		quads[count - 1] = quads[other];
		quads[other] = last;
	}
}

static void test_a_surface_in_any_order_gives_full_round_meshlets(void **)
{
	struct mesh_builder builder;
	begin_builder(&builder, 2);
	add_torus(&builder, 240, 120);
	shuffle_quads(&builder);
	struct quality quality = measure_quality(&builder);
	/* The torus's area, in radii, shared among discs of 128 triangles. */
	double disc_radius = sqrt(8 * M_PI * M_PI / 9 / (240 * 120 / 64.0) / M_PI);
	assert_true(quality.primitives > 120);
	assert_true(quality.vertices < 92);
	assert_true(quality.radius < 1.6 * disc_radius);
	assert_true(quality.cone_degrees < 20);
	assert_true(quality.group_reach < 10 * disc_radius);
}

static void test_the_two_sides_of_a_thin_wall_are_kept_apart(void **)
{
	struct mesh_builder builder;
	begin_builder(&builder, 1);
	add_torus(&builder, 240, 80);
	struct bc_matrix flatten = BC_IDENTITY;
	flatten.m[2][2] = 0.002;
	assert_int_equal(bc_mesh_add_instance(&builder.mesh, builder.submesh, &flatten, nullptr),
			 0);
	assert_true(measure_quality(&builder).cone_degrees < 20);
}

static void scatter_boxes(struct mesh_builder *builder, int count, uint32_t materials)
{
	uint64_t random = 8;
	for (uint32_t i = 0; i < materials; i++)
		add_material(builder, (struct material_spec){ i, .image = BC_NONE });
	for (int i = 0; i < count; i++) {
		double x = get_random(&random), y = get_random(&random);
		add_box(builder, x, y, get_random(&random), 0.005);
		for (int face = 0; face < 6; face++)
			add_elements(builder, BC_FACE_MATERIALS,
				     &(uint32_t){ (uint32_t)i % materials }, 1);
	}
}

static void test_small_boxes_gather_with_their_neighbors(void **)
{
	struct mesh_builder builder;
	begin_builder(&builder, 1);
	scatter_boxes(&builder, 4000, 1);
	struct quality quality = measure_quality(&builder);
	assert_true(quality.primitives > 100);
	assert_true(quality.vertices < quality.primitives);
	assert_true(quality.radius < 0.15);
}

static void test_a_material_that_is_used_all_over_makes_no_oversized_meshlet(void **)
{
	struct mesh_builder builder;
	begin_builder(&builder, 1);
	scatter_boxes(&builder, 1000, 100);
	struct quality quality = measure_quality(&builder);
	assert_true(quality.radius < 0.1);
	assert_true(quality.group_reach < 0.5);
}

static void test_a_few_long_triangles_do_not_enlarge_every_meshlet(void **)
{
	struct mesh_builder builder;
	begin_builder(&builder, 1);
	add_torus(&builder, 200, 100);
	for (uint32_t i = 0; i < 20000; i += 101)
		ADD_FACE(&builder, i, i + 1, (i + 3000) % 20000);
	assert_true(measure_quality(&builder).radius < 0.17);
}

static void test_identical_triangles_fill_meshlets(void **)
{
	struct mesh_builder builder;
	begin_builder(&builder, 2);
	for (int i = 0; i < 128 * 300; i++)
		add_elements(&builder, BC_POSITIONS, (float[]){ 0, 0, 0, 1, 0, 0, 0, 1, 0 }, 3);
	struct quality quality = measure_quality(&builder);
	assert_true(quality.primitives > 127.9 && quality.vertices < 3.1);
}

static void test_points_are_sized_to_cover_the_surface(void **)
{
	for (int side = 100; side <= 200; side += 100) {
		struct mesh_builder builder;
		begin_builder(&builder, 1);
		builder.submesh->face_size = 1;
		for (int x = 0; x < side; x++)
			for (int y = 0; y < side; y++)
				add_vertex(&builder, x, y, 0);
		struct bc_model *model = build_and_check(&builder);
		double spacing = 2.0 * model->geometries->half_size[0] / (side - 1);
		assert_in_range(model->geometries->point_size, 1.2 * spacing, 2 * spacing);
		assert_true(model->geometries->meshlet_count <
			    1.1 * side * side / BC_MESHLET_VERTICES);
		bc_model_destroy(model);
	}
}

/* Every kind of primitive, and enough of them for each stage to have several jobs. */
static uint64_t hash_mixed_model(int threads)
{
	enum {
		SIDE = 150
	};
	uint64_t random = 9;
	struct mesh_builder builder;
	begin_builder(&builder, threads);
	for (uint32_t i = 0; i < SIDE * SIDE; i++) {
		uint32_t x = i % SIDE, y = i / SIDE;
		add_vertex(&builder, x / 128.0, y / 128.0, get_random(&random) / 128);
		add_elements(&builder, BC_UVS, (float[]){ (float)x / 8, (float)y / 8 }, 1);
		if (x && y)
			ADD_FACE(&builder, i, i - 1, i - SIDE - 1, i - SIDE);
		else
			ADD_FACE(&builder, i, i / 2);
	}
	ADD_FACE(&builder, 0, 70, 900, 5000, 160, 9000);
	ADD_FACE(&builder, 5);
	uint32_t image = add_image(&builder, 3, 1, (uint32_t[]){ 0xff102030, 0x40506070, 0 });
	add_material(&builder, (struct material_spec){ BC_WHITE, image,
						       .wrap = { BC_WRAP_REPEAT, BC_WRAP_MIRROR },
						       .alpha = BC_ALPHA_BLEND });
	assert_int_equal(bc_mesh_add_instance(&builder.mesh, builder.submesh, nullptr, nullptr), 0);
	assert_int_equal(bc_mesh_add_submesh(&builder.mesh, &builder.submesh, nullptr), 0);
	scatter_boxes(&builder, 1500, 3);
	struct bc_matrix skew = { { { -0.3, 0.1, 0, 1 }, { 0.2, 0.7, 0, 0 }, { 0, 0.4, 1.1, 0 } } };
	assert_int_equal(bc_mesh_add_instance(&builder.mesh, builder.submesh, &skew, nullptr), 0);
	struct bc_model *model = build_and_check(&builder);
	uint64_t digest = hash_model(model);
	bc_model_destroy(model);
	return digest;
}

static void test_the_thread_count_changes_no_bit(void **)
{
	uint64_t alone = hash_mixed_model(1);
	assert_int_equal(hash_mixed_model(2), alone);
	assert_int_equal(hash_mixed_model(7), alone);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_a_surface_in_any_order_gives_full_round_meshlets),
		cmocka_unit_test(test_the_two_sides_of_a_thin_wall_are_kept_apart),
		cmocka_unit_test(test_small_boxes_gather_with_their_neighbors),
		cmocka_unit_test(test_a_material_that_is_used_all_over_makes_no_oversized_meshlet),
		cmocka_unit_test(test_a_few_long_triangles_do_not_enlarge_every_meshlet),
		cmocka_unit_test(test_identical_triangles_fill_meshlets),
		cmocka_unit_test(test_points_are_sized_to_cover_the_surface),
		cmocka_unit_test(test_the_thread_count_changes_no_bit),
	};
	return cmocka_run_group_tests(tests, nullptr, nullptr);
}
