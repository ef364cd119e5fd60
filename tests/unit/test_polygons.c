/* Cutting polygons into triangles. */
#include "support/mesh_builder.h"

#include <stdlib.h>

struct outline {
	int count;
	double (*at)[2];
};

static double compute_area(struct outline outline)
{
	double sum = 0;
	for (int i = 0, j = outline.count - 1; i < outline.count; j = i++)
		sum += outline.at[j][0] * outline.at[i][1] - outline.at[i][0] * outline.at[j][1];
	return sum / 2;
}

/* Triangles that all face the polygon's way, and together have its area, cover it exactly. The
 * plane is one of six, and leans. */
static void check_coverage(struct outline outline, int start, int plane)
{
	struct mesh_builder builder;
	begin_builder(&builder, 1);
	int axis = plane / 2, direction = plane % 2 ? -1 : 1;
	double low = DBL_MAX, high = -DBL_MAX;
	for (int i = 0; i < outline.count; i++) {
		const double *at =
			outline.at[(start + outline.count + direction * i) % outline.count];
		double p[3];
		p[axis] = at[0] / 4;
		p[(axis + 1) % 3] = at[0];
		p[(axis + 2) % 3] = at[1];
		add_vertex(&builder, p[0], p[1], p[2]);
		low = BC_MIN(low, at[0]);
		high = BC_MAX(high, at[0]);
	}
	add_polygon(&builder, 0);
	struct bc_model *model = build_and_check(&builder);
	double scale = (high - low) / 2 * BC_POSITION_ONE /
		       model->geometries->half_size[(axis + 1) % 3],
	       covered = 0;
	struct decoded_triangle triangle;
	FOR_EACH_TRIANGLE (triangle, model) {
		struct bc_vector area = get_area_vector(&triangle);
		double facing = direction * (axis == 0 ? area.x : axis == 1 ? area.y : area.z);
		assert_true(facing > -1e-8);
		covered += facing * scale * scale;
	}
	assert_true(fabs(covered / compute_area(outline) - 1) < 1e-5);
	bc_model_destroy(model);
}

static void check_every_orientation(struct outline outline)
{
	for (int start = 0; start < outline.count; start++)
		for (int plane = 0; plane < 6; plane++)
			check_coverage(outline, start, plane);
}

#define CHECK_EVERY_WAY(...)                                                                       \
	do {                                                                                       \
		double at[][2] = { __VA_ARGS__ };                                                  \
		check_every_orientation((struct outline){ BC_COUNT(at), at });                     \
	} while (0)

static void test_concave_polygons_from_any_corner(void **)
{
	CHECK_EVERY_WAY({ 0, 0 }, { 2, 1 }, { 4, 0 }, { 2, 4 });
	CHECK_EVERY_WAY({ 0, 0 }, { 1, 0 }, { 1, 2 }, { 2, 2 }, { 2, 3 }, { 1, 3 }, { 1, 4 },
			{ 3, 4 }, { 3, 5 }, { 0, 5 });
}

static void test_corners_in_line_or_repeated(void **)
{
	CHECK_EVERY_WAY({ 0, 0 }, { 1, 0 }, { 2, 0 }, { 1, 1 });
	CHECK_EVERY_WAY({ 0, 0 }, { 1, 0 }, { 2, 0 }, { 2, 0 }, { 2, 1 }, { 2, 2 }, { 1, 1 },
			{ 0, 2 }, { 0, 1 }, { 0, 0 });
	CHECK_EVERY_WAY({ 0, 0 }, { 2, 0 }, { 2, 1 }, { 4, 1 }, { 2, 1 }, { 2, 2 }, { 0, 2 });
}

static void test_holes_joined_to_the_outline(void **)
{
	CHECK_EVERY_WAY({ 0, 0 }, { 3, 0 }, { 3, 3 }, { 0, 3 }, { 0, 0 }, { 1, 1 }, { 1, 2 },
			{ 2, 2 }, { 2, 1 }, { 1, 1 });
	CHECK_EVERY_WAY({ 0, 0 }, { 5, 0 }, { 5, 3 }, { 0, 3 }, { 0, 0 }, { 1, 1 }, { 1, 2 },
			{ 2, 2 }, { 3, 2 }, { 4, 2 }, { 4, 1 }, { 3, 1 }, { 3, 2 }, { 2, 2 },
			{ 2, 1 }, { 1, 1 });
}

static void test_random_stars_and_skylines(void **)
{
	uint64_t random = 1;
	double at[200][2];
	for (int round = 0; round < 300; round++) {
		int count = 2 * (3 + (int)(get_random(&random) * 97));
		double height = 0;
		for (int i = 0; i < count; i++) {
			double radius = 0.05 + get_random(&random), angle = 2 * M_PI * i / count;
			height = i % 2 ? 1 + floor(radius * 4) : height;
			at[i][0] = round % 2 ? radius * cos(angle) : -(i >> 1);
			at[i][1] = round % 2 ? radius * sin(angle) : i == count - 1 ? 0 : height;
		}
		check_coverage((struct outline){ count, at }, round % count, round / 2 % 6);
	}
}

static void test_a_spiral_of_a_hundred_thousand_corners(void **)
{
	struct outline outline = { 100000, calloc(100000, sizeof *outline.at) };
	assert_non_null(outline.at);
	for (int i = 0; i < outline.count; i++) {
		bool back = i >= outline.count / 2;
		double angle = (back ? outline.count - 1 - i : i) * 0.01,
		       radius = angle + (back ? 10 : 13);
		outline.at[i][0] = (float)(radius * cos(angle));
		outline.at[i][1] = (float)(radius * sin(angle));
	}
	check_coverage(outline, 0, 4);
	free(outline.at);
}

static void test_any_self_intersection_gives_triangles_and_keeps_its_outline(void **)
{
	uint64_t random = 2;
	for (size_t count = 4; count < 3000; count += 1 + count / 2) {
		struct mesh_builder builder;
		begin_builder(&builder, 1);
		for (size_t i = 0; i < count; i++) {
			double x = get_random(&random), y = get_random(&random);
			add_vertex(&builder, x, y, get_random(&random));
		}
		add_polygon(&builder, 0);
		struct bc_model *model = build_and_check(&builder);
		assert_int_equal(model->info.triangles, count - 2);
		assert_int_equal(count_edges(model, BC_EDGE_OWNED(0)), count);
		bc_model_destroy(model);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_concave_polygons_from_any_corner),
		cmocka_unit_test(test_corners_in_line_or_repeated),
		cmocka_unit_test(test_holes_joined_to_the_outline),
		cmocka_unit_test(test_random_stars_and_skylines),
		cmocka_unit_test(test_a_spiral_of_a_hundred_thousand_corners),
		cmocka_unit_test(test_any_self_intersection_gives_triangles_and_keeps_its_outline),
	};
	return cmocka_run_group_tests(tests, nullptr, nullptr);
}
