/* Edges, normals and closedness. */
#include "support/mesh_builder.h"

static size_t count_closed_triangles(struct mesh_builder *builder)
{
	struct bc_model *model = build_and_check(builder);
	size_t closed = count_triangles_with(model, BC_MESHLET_CLOSED);
	bc_model_destroy(model);
	return closed;
}

/* Gives every corner its own vertex, as an STL file does. */
static void unweld_vertices(struct mesh_builder *builder)
{
	const struct bc_submesh *shared = builder->submesh;
	const struct bc_array *indices = &shared->streams[BC_POSITION_INDICES];
	assert_int_equal(bc_mesh_add_submesh(&builder->mesh, &builder->submesh, nullptr), 0);
	builder->submesh->face_size = 4;
	for (size_t i = 0; i < indices->count; i++)
		add_elements(builder, BC_POSITIONS,
			     (float *)shared->streams[BC_POSITIONS].data +
				     3 * ((uint32_t *)indices->data)[i],
			     1);
}

/* The largest angle between a torus's normals and the true ones, on the side that each face shows.
 */
static double measure_torus_error(const struct bc_model *model)
{
	double max_error = 0;
	struct decoded_triangle triangle;
	FOR_EACH_TRIANGLE (triangle, model)
		for (int k = 0; k < 3; k++) {
			struct bc_vector at = bc_vector_scale(triangle.positions[k], 3);
			double inward = 1 - 2 / hypot(at.x, at.y);
			struct bc_vector out = { at.x * inward, at.y * inward, at.z };
			out = bc_vector_scale(out, bc_vector_dot(out, triangle.face));
			max_error = fmax(max_error, get_angle_degrees(triangle.normals[k], out));
		}
	return max_error;
}

static void test_a_surface_is_smooth_and_drawn_once_however_it_is_listed(void **)
{
	for (int variant = 0; variant < 4; variant++) {
		bool separate = variant & 1, mixed_winding = variant & 2;
		uint64_t random = 3;
		struct mesh_builder builder;
		begin_builder(&builder, 1);
		add_torus(&builder, 40, 24);
		for (size_t quad = 0; mixed_winding && quad < 960; quad++)
			if (get_random(&random) < 0.5)
				reverse_quad(&builder, quad);
		if (separate)
			unweld_vertices(&builder);
		for (uint32_t i = 0; separate && i < 4 * 960; i++)
			add_elements(&builder, BC_COLORS, &i, 1);
		struct bc_model *model = build_and_check(&builder);
		assert_true(measure_torus_error(model) < 1);
		assert_int_equal(count_edges(model, BC_EDGE_OWNED(0)), 2 * 960);
		assert_int_equal(count_triangles_with(model, BC_MESHLET_CLOSED),
				 mixed_winding ? 0 : 2 * 960);
		bc_model_destroy(model);
	}
}

/* Two strips that meet at an angle. Returns how far the wide one's normals lean from its face. */
static double measure_fold_deviation(double degrees, double narrow_width)
{
	struct mesh_builder builder;
	begin_builder(&builder, 1);
	double x = narrow_width * cos(degrees * M_PI / 180),
	       z = narrow_width * sin(degrees * M_PI / 180);
	for (int y = 0; y < 2; y++) {
		add_vertex(&builder, -1, y, 0);
		add_vertex(&builder, 0, y, 0);
		add_vertex(&builder, x, y, z);
	}
	ADD_FACE(&builder, 0, 1, 4, 3);
	ADD_FACE(&builder, 1, 2, 5, 4);
	struct bc_model *model = build_and_check(&builder);
	double deviation = 0;
	struct decoded_triangle triangle;
	FOR_EACH_TRIANGLE (triangle, model)
		for (int k = 0; k < 3 && triangle.face.x == 0; k++)
			deviation = fmax(deviation,
					 get_angle_degrees(triangle.normals[k], triangle.face));
	assert_int_equal(count_edges(model, BC_EDGE_OWNED(0)), 7);
	bc_model_destroy(model);
	return deviation;
}

static void test_two_planar_faces_keep_their_crease(void **)
{
	for (int degrees = -170; degrees <= 170; degrees += 10)
		assert_true(degrees * degrees == 100 || measure_fold_deviation(degrees, 1) < 0.2);
	assert_true(measure_fold_deviation(20, 0.01) < 0.2);
}

/* Revolves a profile of (radius, z) pairs about Z, in quads. */
static struct bc_model *build_revolution(const double (*profile)[2], uint32_t length,
					 uint32_t side_count)
{
	struct mesh_builder builder;
	begin_builder(&builder, 1);
	for (uint32_t row = 0; row < length; row++)
		for (uint32_t i = 0; i < side_count; i++) {
			double angle = 2 * M_PI * i / side_count;
			uint32_t here = row * side_count + i,
				 next = row * side_count + (i + 1) % side_count;
			add_vertex(&builder, profile[row][0] * cos(angle),
				   profile[row][0] * sin(angle), profile[row][1]);
			if (row + 1 < length)
				ADD_FACE(&builder, here, next, next + side_count,
					 here + side_count);
		}
	return build_and_check(&builder);
}

static double get_elevation(struct bc_vector normal)
{
	return get_angle_degrees(normal, (struct bc_vector){ 0, 0, 1 });
}

/* Each ring of a countersunk plate is smooth around the axis, and meets the next at a crease. */
static void test_countersinks_and_chamfers_are_sharp(void **)
{
	for (int degrees = 15; degrees <= 75; degrees += 5) {
		const double depth = tan(degrees * M_PI / 180);
		const double profile[][2] = {
			{ 8, 0 }, { 2, 0 }, { 1, -depth }, { 1, -depth - 2 }
		};
		struct bc_model *model = build_revolution(profile, BC_COUNT(profile), 48);
		struct decoded_triangle triangle;
		FOR_EACH_TRIANGLE (triangle, model)
			for (int k = 0; k < 3; k++) {
				const struct bc_vector normal = triangle.normals[k],
						       position = triangle.positions[k];
				assert_true(fabs(get_elevation(normal) -
						 get_elevation(triangle.face)) < 0.5);
				assert_true(fabs(normal.x * position.y - normal.y * position.x) <
					    0.02 * BC_NORMAL_ONE * hypot(position.x, position.y));
			}
		bc_model_destroy(model);
	}
}

static void test_cylinders_are_smooth_from_seven_sides(void **)
{
	for (uint32_t side_count = 3; side_count <= 40; side_count++) {
		struct bc_model *model =
			build_revolution((const double[][2]){ { 1, 0 }, { 1, 3 } }, 2, side_count);
		struct decoded_triangle triangle;
		FOR_EACH_TRIANGLE (triangle, model)
			for (int k = 0; k < 3; k++)
				assert_true(
					fabs(get_angle_degrees(triangle.normals[k], triangle.face) -
					     (side_count < 7 ? 0 : 180.0 / side_count)) < 0.3);
		bc_model_destroy(model);
	}
}

static void test_a_face_is_planar_up_to_its_smooth_fillet(void **)
{
	double profile[8][2] = { { 0.5, 1 } };
	for (int i = 0; i <= 6; i++) {
		profile[i + 1][0] = 10 + sin(i * M_PI / 12);
		profile[i + 1][1] = cos(i * M_PI / 12);
	}
	struct bc_model *model = build_revolution(profile, BC_COUNT(profile), 64);
	struct decoded_triangle triangle;
	FOR_EACH_TRIANGLE (triangle, model)
		for (int k = 0; k < 3; k++) {
			double deviation = get_angle_degrees(triangle.normals[k], triangle.face);
			if (triangle.face.x == 0 && triangle.face.y == 0)
				assert_true(deviation == 0);
			else
				assert_true(deviation > 2 && deviation < 10);
		}
	bc_model_destroy(model);
}

/* A noisy height field has large angles but no facets, so no vertex may be split. */
static void test_a_scan_is_smooth(void **)
{
	enum {
		SIDE = 40
	};
	uint64_t random = 5;
	struct mesh_builder builder;
	begin_builder(&builder, 1);
	for (uint32_t i = 0; i < SIDE * SIDE; i++) {
		add_vertex(&builder, i % SIDE, (uint32_t)(i / SIDE), 0.4 * get_random(&random));
		if (i % SIDE && i >= SIDE) {
			ADD_FACE(&builder, i - SIDE - 1, i - SIDE, i);
			ADD_FACE(&builder, i - SIDE - 1, i, i - 1);
		}
	}
	struct bc_model *model = build_and_check(&builder);
	static struct bc_vector normals[SIDE][SIDE];
	const double scale = (SIDE - 1) / 2.0 * BC_POSITION_ONE / model->geometries->half_size[0];
	struct decoded_triangle triangle;
	FOR_EACH_TRIANGLE (triangle, model)
		for (int k = 0; k < 3; k++) {
			struct bc_vector *normal =
				&normals[lround(triangle.positions[k].x * scale + (SIDE - 1) / 2.0)]
					[lround(triangle.positions[k].y * scale +
						(SIDE - 1) / 2.0)];
			assert_true(normal->z == 0 ||
				    get_angle_degrees(*normal, triangle.normals[k]) == 0);
			*normal = triangle.normals[k];
		}
	bc_model_destroy(model);
}

static void test_a_cone_of_any_number_of_sides(void **)
{
	static const uint32_t sides[] = { 12, 16, 17, 50000 };
	for (size_t n = 0; n < BC_COUNT(sides); n++) {
		struct mesh_builder builder;
		begin_builder(&builder, 1);
		uint32_t count = sides[n];
		for (uint32_t i = 0; i < count; i++) {
			add_vertex(&builder, cos(2 * M_PI * i / count), sin(2 * M_PI * i / count),
				   0);
			ADD_FACE(&builder, i, (i + 1) % count, count);
			ADD_FACE(&builder, (i + 1) % count, i, count + 1);
		}
		add_vertex(&builder, 0, 0, 5);
		add_vertex(&builder, 0, 0, 0);
		struct bc_model *model = build_and_check(&builder);
		assert_int_equal(count_triangles_with(model, BC_MESHLET_CLOSED), 2 * count);
		assert_int_equal(count_edges(model, BC_EDGE_OWNED(0)), 3 * count);
		struct decoded_triangle triangle;
		FOR_EACH_TRIANGLE (triangle, model)
			for (int k = 0; k < 3; k++)
				assert_true(get_angle_degrees(triangle.normals[k], triangle.face) <
					    0.2 + 180.0 / count);
		bc_model_destroy(model);
	}
}

static void test_each_surface_is_classified_on_its_own(void **)
{
	struct mesh_builder builder;
	begin_builder(&builder, 1);
	add_box(&builder, -6, 0, 0, 1);
	add_box(&builder, 0, 0, 0, -1);
	add_box(&builder, 6, 0, 0, 1);
	builder.submesh->streams[BC_FACE_SIZES].count--;
	struct bc_model *model = build_and_check(&builder);
	struct decoded_triangle triangle;
	FOR_EACH_TRIANGLE (triangle, model) {
		struct bc_vector at = triangle.positions[0];
		assert_int_equal(!(triangle.meshlet->flags & BC_MESHLET_CLOSED), at.x > 0.5);
		at.x -= round(at.x) * 6 / sqrt(51);
		assert_true(bc_vector_dot(at, triangle.face) > 0);
		for (int k = 0; k < 3; k++) {
			struct bc_vector edge =
				bc_vector_add(triangle.positions[k],
					      bc_vector_scale(triangle.positions[(k + 1) % 3], -1));
			assert_int_equal(!(triangle.word & BC_EDGE_OUTLINE(k)),
					 bc_vector_length(edge) * sqrt(51) > 2.5);
		}
	}
	assert_int_equal(count_edges(model, BC_EDGE_OWNED(0)), 36);
	bc_model_destroy(model);
}

static void test_an_inside_out_surface_is_lit_from_outside_whichever_way_its_normals_point(void **)
{
	for (int sign = -1; sign <= 1; sign += 2) {
		struct mesh_builder builder;
		begin_builder(&builder, 1);
		add_box(&builder, 0, 0, 0, -1);
		for (int i = 0; i < 8; i++) {
			const float *at =
				(float *)builder.submesh->streams[BC_POSITIONS].data + 3 * i;
			add_elements(&builder, BC_NORMALS,
				     (float[]){ sign * at[0], sign * at[1], sign * at[2] }, 1);
		}
		struct bc_model *model = build_and_check(&builder);
		struct decoded_triangle triangle;
		assert_int_equal(count_triangles_with(model, BC_MESHLET_CLOSED), 12);
		FOR_EACH_TRIANGLE (triangle, model)
			for (int k = 0; k < 3; k++)
				assert_true(get_angle_degrees(triangle.normals[k],
							      triangle.positions[k]) < 0.2);
		bc_model_destroy(model);
	}
}

static void test_a_single_sided_room_is_left_facing_inward(void **)
{
	struct mesh_builder builder;
	begin_builder(&builder, 1);
	add_box(&builder, 0, 0, 0, -1);
	add_material(&builder, (struct material_spec){ .image = BC_NONE, .single_sided = true });
	struct bc_model *model = build_and_check(&builder);
	struct decoded_triangle triangle;
	FOR_EACH_TRIANGLE (triangle, model) {
		assert_int_equal(triangle.meshlet->flags, BC_MESHLET_SINGLE_SIDED);
		assert_true(bc_vector_dot(triangle.positions[0], triangle.face) < 0);
	}
	bc_model_destroy(model);
}

static void test_one_translucent_face_opens_the_whole_surface(void **)
{
	struct mesh_builder builder;
	begin_builder(&builder, 1);
	add_box(&builder, 0, 0, 0, 1);
	add_box(&builder, 3, 0, 0, 1);
	uint32_t glass = add_material(
		&builder, (struct material_spec){ 0x80ffffff, BC_NONE, .alpha = BC_ALPHA_BLEND });
	add_elements(&builder, BC_FACE_MATERIALS, &glass, 1);
	builder.submesh->material = BC_NONE;
	assert_int_equal(count_closed_triangles(&builder), 12);
}

static void test_boxes_that_touch_hide_no_visible_face(void **)
{
	for (int variant = 0; variant < 6; variant++) {
		struct mesh_builder builder;
		begin_builder(&builder, 1);
		add_box(&builder, 0, 0, 0, 1);
		add_box(&builder, 2, variant % 3 > 0 ? 2 : 0, variant % 3 > 1 ? 2 : 0,
			variant < 3 ? 1 : -1);
		assert_int_equal(count_closed_triangles(&builder), variant < 3 ? 24 : 0);
	}
}

/* A torus that is turned inside out, to this thickness, on one side of a plane. */
static size_t count_closed_when_intersecting(float thickness)
{
	struct mesh_builder builder;
	begin_builder(&builder, 1);
	add_torus(&builder, 24, 12);
	float (*positions)[3] = builder.submesh->streams[BC_POSITIONS].data;
	for (int i = 0; i < 24 * 12; i++)
		positions[i][2] *= fmaxf(positions[i][0] + 1.2f, -thickness);
	return count_closed_triangles(&builder);
}

static void test_a_surface_that_passes_through_itself_is_not_closed(void **)
{
	assert_int_equal(count_closed_when_intersecting(2), 0);
	assert_int_equal(count_closed_when_intersecting(0.02f), 0);
	assert_int_equal(count_closed_when_intersecting(0.0005f), 2 * 24 * 12);
}

static void test_sheets_back_to_back_are_closed(void **)
{
	struct mesh_builder builder;
	begin_builder(&builder, 1);
	add_elements(&builder, BC_POSITIONS, (float[]){ 0, 0, 0, 3, 0, 1, 0, 2, 1 }, 3);
	ADD_FACE(&builder, 0, 1, 2);
	ADD_FACE(&builder, 2, 1, 0);
	assert_int_equal(count_closed_triangles(&builder), 2);
}

/* Random faces on few vertices meet in every way that no real surface does. */
static void test_any_soup_of_faces_draws_each_edge_once(void **)
{
	uint64_t random = 4;
	for (int round = 0; round < 200; round++) {
		struct mesh_builder builder;
		begin_builder(&builder, 1);
		for (int i = 0; i < 12; i++)
			add_vertex(&builder, i % 3, i / 3 % 2, i / 6 % 2);
		bool joined[12][12] = {};
		size_t edges = 0;
		ADD_FACE(&builder, 0, 0, 0);
		for (int face = 0; face <= round; face++) {
			uint32_t at[3] = { (uint32_t)(get_random(&random) * 12) };
			for (int k = 1; k < 3; k++)
				at[k] = (at[k - 1] + 1 + (uint32_t)(get_random(&random) * 5)) % 12;
			add_face(&builder, at, 3);
			for (int k = 0; k < 3; k++) {
				edges += !joined[at[k]][at[(k + 1) % 3]];
				joined[at[k]][at[(k + 1) % 3]] = joined[at[(k + 1) % 3]][at[k]] =
					true;
			}
		}
		struct bc_model *model = build_and_check(&builder);
		assert_int_equal(count_edges(model, BC_EDGE_OWNED(0)), edges);
		bc_model_destroy(model);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_a_surface_is_smooth_and_drawn_once_however_it_is_listed),
		cmocka_unit_test(test_two_planar_faces_keep_their_crease),
		cmocka_unit_test(test_countersinks_and_chamfers_are_sharp),
		cmocka_unit_test(test_cylinders_are_smooth_from_seven_sides),
		cmocka_unit_test(test_a_scan_is_smooth),
		cmocka_unit_test(test_a_face_is_planar_up_to_its_smooth_fillet),
		cmocka_unit_test(test_a_cone_of_any_number_of_sides),
		cmocka_unit_test(test_each_surface_is_classified_on_its_own),
		cmocka_unit_test(
			test_an_inside_out_surface_is_lit_from_outside_whichever_way_its_normals_point),
		cmocka_unit_test(test_a_single_sided_room_is_left_facing_inward),
		cmocka_unit_test(test_one_translucent_face_opens_the_whole_surface),
		cmocka_unit_test(test_boxes_that_touch_hide_no_visible_face),
		cmocka_unit_test(test_a_surface_that_passes_through_itself_is_not_closed),
		cmocka_unit_test(test_sheets_back_to_back_are_closed),
		cmocka_unit_test(test_any_soup_of_faces_draws_each_edge_once),
	};
	return cmocka_run_group_tests(tests, nullptr, nullptr);
}
