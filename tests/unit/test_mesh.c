/* What goes into a model: streams, placements, the fit, limits, the built-ins and arrays. */
#include "support/mesh_builder.h"

#include <errno.h>
#include <string.h>

#define NEAR(a, b) assert_true(fabs((a) - (b)) < 1e-6)

static struct bc_model *build_builtin(const char *name)
{
	struct mesh_builder builder;
	begin_builder(&builder, 1);
	assert_int_equal(bc_mesh_add_builtin(&builder.mesh, name, nullptr), 0);
	return build_and_check(&builder);
}

static uint64_t hash_builder(struct mesh_builder *builder)
{
	struct bc_model *model = build_and_check(builder);
	uint64_t digest = hash_model(model);
	bc_model_destroy(model);
	return digest;
}

static void test_the_cube_has_twelve_edges_and_a_color_a_face(void **)
{
	static const uint32_t colors[3][2] = { { 0x2222bb, 0x22bbbb },
					       { 0xbbbb22, 0xbb22bb },
					       { 0x22bb22, 0xbb2222 } };
	struct bc_model *model = build_builtin("cube");
	assert_int_equal(bc_model_get_info(model).triangles, 12);
	assert_int_equal(count_edges(model, BC_EDGE_OWNED(0)), 12);
	assert_int_equal(count_edges(model, BC_EDGE_OUTLINE(0)), 24);
	assert_int_equal(count_triangles_with(model, BC_MESHLET_CLOSED), 12);
	assert_int_equal(count_triangles_with(model, BC_MESHLET_NORMALS | BC_MESHLET_COLORS), 0);
	struct decoded_triangle triangle;
	FOR_EACH_TRIANGLE (triangle, model) {
		struct bc_vector face = triangle.face;
		int axis = face.y != 0 ? 1 : face.z != 0 ? 2 : 0;
		assert_int_equal(model->materials[triangle.meshlet->material].basic.color &
					 0xffffff,
				 colors[axis][face.x + face.y + face.z > 0]);
		assert_true(bc_vector_dot(face, triangle.positions[0]) > 0);
		NEAR(bc_vector_length(triangle.positions[0]), 1);
	}
	bc_model_destroy(model);
}

static void test_the_other_builtins_color_their_corners(void **)
{
	struct bc_model *model = build_builtin("rgb-cube");
	struct decoded_triangle triangle;
	assert_int_equal(model->materials[0].basic.color, BC_WHITE);
	FOR_EACH_TRIANGLE (triangle, model)
		for (int k = 0; k < 3; k++) {
			struct bc_vector at = triangle.positions[k];
			assert_int_equal(triangle.colors[k] & 0xffffff,
					 (at.x > 0) * 0xff0000 + (at.y > 0) * 0xff00 +
						 (at.z > 0) * 0xff);
		}
	bc_model_destroy(model);

	model = build_builtin("triangle");
	assert_true(get_next_triangle(model, &(struct triangle_cursor){}, &triangle));
	assert_int_equal(triangle.colors[0] ^ triangle.colors[1] ^ triangle.colors[2], BC_WHITE);
	assert_true(triangle.face.z > 0);
	assert_int_equal(count_triangles_with(model, BC_MESHLET_CLOSED), 0);
	bc_model_destroy(model);
	assert_int_equal(bc_mesh_add_builtin(nullptr, "teapot", nullptr), -ENOENT);
}

static void test_what_is_not_drawn_changes_nothing(void **)
{
	struct mesh_builder builder;
	begin_builder(&builder, 1);
	add_box(&builder, 5, 6, 7, 1);
	uint64_t clean = hash_builder(&builder);

	begin_builder(&builder, 1);
	add_box(&builder, 5, 6, 7, 1);
	uint32_t far = add_vertex(&builder, 1e30, 0, 0), twin = add_vertex(&builder, 1e30, 0, 0);
	uint32_t nan = add_vertex(&builder, 0, NAN, 0),
		 infinite = add_vertex(&builder, 0, 0, INFINITY);
	add_vertex(&builder, -1e9, 0, 0);
	ADD_FACE(&builder, far, twin, 0);
	ADD_FACE(&builder, far, far, 0, 0);
	ADD_FACE(&builder, far, twin);
	ADD_FACE(&builder, far, 1, nan);
	ADD_FACE(&builder, 0, 1, 3, infinite, 2);
	ADD_FACE(&builder, nan);
	add_face(&builder, &far, 0);
	struct bc_matrix hidden = { { { 0, 0, 0, 99 } } }, broken = BC_IDENTITY;
	broken.m[1][1] = NAN;
	assert_int_equal(bc_mesh_add_instance(&builder.mesh, builder.submesh, &hidden, nullptr), 0);
	assert_int_equal(bc_mesh_add_instance(&builder.mesh, builder.submesh, &broken, nullptr), 0);
	assert_int_equal(bc_mesh_add_instance(&builder.mesh, builder.submesh, nullptr, nullptr), 0);
	assert_int_equal(hash_builder(&builder), clean);
}

static void test_any_scale_and_offset_fits_the_unit_sphere(void **)
{
	static const double cases[][2] = {
		{ 1e-30, 0 }, { 1, 5400000.25 }, { 1e30, 0 }, { -3, -1e9 }
	};
	for (size_t i = 0; i < BC_COUNT(cases); i++) {
		struct mesh_builder builder;
		begin_builder(&builder, 1);
		add_box(&builder, 0.3, 0, 0, 0.7);
		struct bc_matrix matrix = {};
		for (int k = 0; k < 3; k++) {
			matrix.m[k][k] = cases[i][0] * (k + 1);
			matrix.m[k][3] = cases[i][1];
		}
		assert_int_equal(
			bc_mesh_add_instance(&builder.mesh, builder.submesh, &matrix, nullptr), 0);
		struct bc_model *model = build_and_check(&builder);
		for (int k = 0; k < 3; k++)
			NEAR((double)model->geometries->half_size[k] / BC_POSITION_ONE,
			     (k + 1) / sqrt(14));
		assert_true(model->drawables->transform.m[0][0] == BC_ONE &&
			    model->drawables->transform.m[0][3] == 0);
		bc_model_destroy(model);
	}
}

/* An open triangle with the normal (1, 1, 1), after a matrix. */
static struct decoded_triangle build_instanced_triangle(struct bc_matrix matrix, bool z_up,
							enum bc_up up)
{
	struct mesh_builder builder;
	begin_builder(&builder, 1);
	builder.mesh.z_up = z_up;
	builder.mesh.options.up = up;
	add_elements(&builder, BC_POSITIONS, (float[]){ 0, 0, 0, 1, 0, 0, 0, 1, 0 }, 3);
	add_elements(&builder, BC_NORMALS, (float[]){ 7, 7, 7, 7, 7, 7, 7, 7, 7 }, 3);
	assert_int_equal(bc_mesh_add_instance(&builder.mesh, builder.submesh, &matrix, nullptr), 0);
	struct bc_model *model = build_and_check(&builder);
	struct decoded_triangle triangle;
	assert_true(get_next_triangle(model, &(struct triangle_cursor){}, &triangle));
	bc_model_destroy(model);
	return triangle;
}

static void test_normals_and_winding_follow_the_instance(void **)
{
	struct bc_matrix mirror = { { { -2, 0, 0, 0 }, { 0, 1, 0, 0 }, { 0, 0, 1, 0 } } };
	struct decoded_triangle triangle = build_instanced_triangle(mirror, false, BC_UP_AUTO);
	assert_true(triangle.face.z > 0);
	assert_true(get_angle_degrees(triangle.normals[0], (struct bc_vector){ -0.5, 1, 1 }) < 0.2);

	triangle = build_instanced_triangle(BC_IDENTITY, true, BC_UP_AUTO);
	assert_true(triangle.face.y > 0);
	assert_true(get_angle_degrees(triangle.normals[0], (struct bc_vector){ 1, 1, -1 }) < 0.2);
	assert_true(build_instanced_triangle(BC_IDENTITY, false, BC_UP_Z).face.y > 0);
	assert_true(build_instanced_triangle(BC_IDENTITY, true, BC_UP_Y).face.z > 0);
}

static void test_attributes_have_their_own_indices_and_may_be_incomplete(void **)
{
	struct mesh_builder builder;
	begin_builder(&builder, 1);
	add_elements(&builder, BC_POSITIONS, (float[]){ 0, 0, 0, 1, 0, 0, 0, 1, 0 }, 3);
	add_elements(&builder, BC_COLORS, (uint32_t[]){ 0xff111111, 0xff222222 }, 2);
	add_elements(&builder, BC_COLOR_INDICES, (uint32_t[]){ 1, BC_NONE }, 2);
	add_elements(&builder, BC_NORMALS, (float[]){ NAN, 0, 1, 1, 0, 1 }, 2);
	struct bc_model *model = build_and_check(&builder);
	struct decoded_triangle triangle;
	assert_true(get_next_triangle(model, &(struct triangle_cursor){}, &triangle));
	assert_memory_equal(triangle.colors,
			    ((uint32_t[]){ 0xff222222, BC_DEFAULT_COLOR, BC_DEFAULT_COLOR }),
			    sizeof triangle.colors);
	for (int k = 0; k < 3; k++)
		NEAR(get_angle_degrees(triangle.normals[k], triangle.face), k == 1 ? 45 : 0);
	bc_model_destroy(model);
}

static void test_lines_and_points_share_a_submesh_with_faces(void **)
{
	struct mesh_builder builder;
	begin_builder(&builder, 1);
	add_box(&builder, 0, 0, 0, 1);
	ADD_FACE(&builder, 0, 7);
	add_vertex(&builder, 9, 0, 0);
	ADD_FACE(&builder, 8);
	struct bc_model *model = build_and_check(&builder);
	assert_memory_equal(&model->info, (&(struct bc_model_info){ 12, 1, 1 }),
			    sizeof model->info);
	assert_int_equal(count_triangles_with(model, BC_MESHLET_CLOSED), 12);
	assert_int_equal(model->materials[0].basic.color, BC_DEFAULT_COLOR);
	NEAR((double)model->geometries->half_size[0] / model->geometries->half_size[1], 5);
	bc_model_destroy(model);
}

static void test_invalid_meshes_are_rejected(void **)
{
	struct mesh_builder builder;
	begin_builder(&builder, 1);
	expect_failure(&builder, -EINVAL, "nothing to draw");

	begin_builder(&builder, 1);
	for (int i = 0; i < 30000; i++)
		add_vertex(&builder, 1, 2, 3);
	expect_failure(&builder, -EINVAL, "nothing to draw");

	begin_builder(&builder, 1);
	add_box(&builder, 0, 0, 0, 1);
	ADD_FACE(&builder, 0, 1, 8);
	expect_failure(&builder, -EINVAL, "vertex index");

	begin_builder(&builder, 1);
	add_box(&builder, 0, 0, 0, 1);
	builder.submesh->material = 0;
	expect_failure(&builder, -EINVAL, "material index");

	begin_builder(&builder, 1);
	add_box(&builder, 0, 0, 0, 1);
	add_elements(&builder, BC_FACE_SIZES, &(uint32_t){ UINT32_MAX }, 1);
	expect_failure(&builder, -EINVAL, "more corners");
}

static void test_limits_hold_before_memory_is_taken(void **)
{
	struct mesh_builder builder;
	struct bc_error error;
	struct bc_image image;
	begin_builder(&builder, 1);
	for (enum bc_stream stream = 0; stream < BC_STREAM_COUNT; stream++)
		assert_int_equal(bc_mesh_append(&builder.mesh, builder.submesh, stream, SIZE_MAX,
						nullptr, nullptr),
				 -EFBIG);
	assert_int_equal(bc_image_init(&image, BC_MAX_TEXTURE_SIZE + 1, 1, nullptr), -EFBIG);
	assert_int_equal(bc_image_init(&image, 1, 0, nullptr), -EFBIG);
	add_torus(&builder, 50, 50);
	builder.submesh->streams[BC_FACE_SIZES].count = 0;
	builder.submesh->face_size = 4;
	int placed = 0;
	while (bc_mesh_add_instance(&builder.mesh, builder.submesh, nullptr, &error) == 0)
		placed++;
	assert_int_equal(placed, BC_MAX_PRIMITIVES / 5000);
	assert_non_null(strstr(error.message, "limit of 25000000 triangles"));
	bc_mesh_finish(&builder.mesh);
}

struct watcher {
	int calls, stop_at, percent;
};

static bool record_progress(void *user, int percent)
{
	struct watcher *watcher = user;
	assert_in_range(percent, watcher->percent, 100);
	watcher->percent = percent;
	return ++watcher->calls != watcher->stop_at;
}

static void begin_with_progress(struct mesh_builder *builder, struct watcher *watcher)
{
	begin_builder(builder, 1);
	builder->mesh.options.progress = record_progress;
	builder->mesh.options.user = watcher;
	add_torus(builder, 8, 8);
	add_elements(builder, BC_UVS, (float[]){ 0, 0 }, 1);
	add_material(builder,
		     (struct material_spec){ .image = add_image(builder, 1, 1, &(uint32_t){ 0 }) });
}

static void test_progress_rises_and_any_report_may_cancel(void **)
{
	struct mesh_builder builder;
	struct watcher whole = {};
	begin_with_progress(&builder, &whole);
	assert_int_equal(bc_mesh_report_read_progress(&builder.mesh, 1, 2, nullptr), 0);
	assert_int_equal(whole.percent, 25);
	bc_model_destroy(build_and_check(&builder));
	assert_int_equal(whole.percent, 100);
	for (int call = 1; call < whole.calls; call++) {
		struct watcher watcher = { .stop_at = call };
		begin_with_progress(&builder, &watcher);
		expect_failure(&builder, -ECANCELED, "canceled");
		assert_int_equal(watcher.calls, call);
	}
}

static const double corners[4][3] = {
	{ 900000, 2, 3 }, { 900004, 2, 3 }, { 900000, 2.5, 3 }, { 0, 0, 0 }
};

static void check_from_arrays(enum bc_number number, const void *positions, const void *uvs)
{
	struct bc_mesh_arrays arrays = { number,
					 4,
					 positions,
					 .uvs = uvs,
					 .colors = (uint32_t[]){ 1, 2, 3, 4 },
					 .triangle_count = 1,
					 .texture = (uint32_t[]){ 5, 6 },
					 .texture_width = 2,
					 .texture_height = 1 };
	struct bc_model *model;
	assert_int_equal(bc_model_from_arrays(&arrays, &model, nullptr), 0);
	check_model(model);
	struct decoded_triangle triangle;
	assert_true(get_next_triangle(model, &(struct triangle_cursor){}, &triangle));
	for (int k = 0; k < 3; k++) {
		struct bc_vector at = bc_vector_scale(triangle.positions[k],
						      (double)model->drawables->transform.m[0][0]);
		NEAR((at.x + (double)model->drawables->transform.m[0][3]) / BC_ONE, corners[k][0]);
		NEAR((at.y + (double)model->drawables->transform.m[1][3]) / BC_ONE, corners[k][1]);
		NEAR((at.z + (double)model->drawables->transform.m[2][3]) / BC_ONE, corners[k][2]);
		NEAR(triangle.uvs[k][1], (2 * k + 1) / 8.0);
		assert_int_equal(triangle.colors[k], 0xff000001 + k);
	}
	assert_int_equal(model->textures[0].texels[model->textures[0].levels[0].pitch + 2],
			 0xff000006);
	bc_model_destroy(model);
}

static void test_arrays_keep_their_coordinates(void **)
{
	float positions[12], uvs[12];
	bc_fixed fixed_positions[12], fixed_uvs[12];
	for (int i = 0; i < 12; i++) {
		fixed_positions[i] = BC_FIXED(positions[i] = (float)corners[i / 3][i % 3]);
		fixed_uvs[i] = BC_FIXED(uvs[i] = (float)i / 8);
	}
	check_from_arrays(BC_NUMBER_FLOAT, positions, uvs);
	check_from_arrays(BC_NUMBER_FIXED, fixed_positions, fixed_uvs);
}

static void test_invalid_arrays_are_rejected(void **)
{
	static const float near[9] = { 0, 0, 0, 1, 0, 0, 0, 1, 0 },
			   far[9] = { 0, 0, 0, 2e6f, 0, 0, 0, 1, 0 };
	static const uint32_t indices[3] = { 0, 1, 3 };
	static const struct {
		struct bc_mesh_arrays arrays;
		int code;
	} cases[] = {
		{ { .vertex_count = 3, .triangle_count = 1 }, -EINVAL },
		{ { .vertex_count = 3, .positions = near }, -EINVAL },
		{ { .number = 2, .vertex_count = 3, .positions = near, .triangle_count = 1 },
		  -EINVAL },
		{ { .vertex_count = 3, .positions = near, .triangle_count = 2 }, -EINVAL },
		{ { .vertex_count = 3, .positions = near, .triangle_count = SIZE_MAX / 3 + 1 },
		  -EFBIG },
		{ { .vertex_count = 3, .positions = near, .triangle_count = 1, .indices = indices },
		  -EINVAL },
		{ { .vertex_count = 3, .positions = near, .triangle_count = 1, .texture = indices },
		  -EINVAL },
		{ { .vertex_count = 3, .positions = far, .triangle_count = 1 }, -ERANGE },
	};
	for (size_t i = 0; i < BC_COUNT(cases); i++) {
		struct bc_model *model;
		struct bc_error error = { "" };
		assert_int_equal(bc_model_from_arrays(&cases[i].arrays, &model, &error),
				 cases[i].code);
		assert_null(model);
		assert_true(error.message[0]);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_the_cube_has_twelve_edges_and_a_color_a_face),
		cmocka_unit_test(test_the_other_builtins_color_their_corners),
		cmocka_unit_test(test_what_is_not_drawn_changes_nothing),
		cmocka_unit_test(test_any_scale_and_offset_fits_the_unit_sphere),
		cmocka_unit_test(test_normals_and_winding_follow_the_instance),
		cmocka_unit_test(test_attributes_have_their_own_indices_and_may_be_incomplete),
		cmocka_unit_test(test_lines_and_points_share_a_submesh_with_faces),
		cmocka_unit_test(test_invalid_meshes_are_rejected),
		cmocka_unit_test(test_limits_hold_before_memory_is_taken),
		cmocka_unit_test(test_progress_rises_and_any_report_may_cancel),
		cmocka_unit_test(test_arrays_keep_their_coordinates),
		cmocka_unit_test(test_invalid_arrays_are_rejected),
	};
	return cmocka_run_group_tests(tests, nullptr, nullptr);
}
