/* Integer arithmetic, transforms and motion, against the C library's floating point. */
#include "math/fixed.h"
#include "support/fixture.h"

#include <math.h>

#define SECOND 1000000000LL
#define YEAR (365LL * 24 * 3600 * SECOND)

static double to_double(bc_fixed value)
{
	return (double)value / BC_ONE;
}

static void assert_near(double actual, double expected, double tolerance)
{
	if (!(fabs(actual - expected) <= tolerance))
		fail_msg("%.12g is not %.12g", actual, expected);
}

static void assert_transforms_near(struct bc_transform a, struct bc_transform b, double tolerance)
{
	for (int i = 0; i < 12; i++)
		assert_near(to_double(a.m[i / 4][i % 4]), to_double(b.m[i / 4][i % 4]), tolerance);
}

static bc_fixed random_magnitude(void)
{
	double fraction = random_between(-1, 1);
	return (bc_fixed)ldexp(fraction, (int)random_below(63));
}

static void products_and_quotients_are_exact_or_saturate(void **)
{
	const double limit = to_double(BC_FIXED_MAX);
	set_random_seed(1);
	for (int i = 0; i < 20000; i++) {
		bc_fixed a = random_magnitude(), b = random_magnitude();
		double product = BC_CLAMP(to_double(a) * to_double(b), -limit, limit);
		assert_near(to_double(bc_fixed_multiply(a, b)), product,
			    2e-10 + fabs(product) * 1e-15);
		double quotient = b       ? BC_CLAMP(to_double(a) / to_double(b), -limit, limit)
				  : a < 0 ? -limit
					  : limit;
		assert_near(to_double(bc_fixed_divide(a, b)), quotient,
			    3e-10 + fabs(quotient) * 1e-15);
	}
	assert_true(bc_fixed_multiply(INT64_MIN, INT64_MIN) == BC_FIXED_MAX);
	assert_true(bc_fixed_divide(INT64_MAX, INT64_MAX) == BC_ONE);
	assert_true(bc_fixed_divide(INT64_MIN / 2, INT64_MIN) == BC_ONE / 2);
}

static void sine_and_cosine_are_accurate(void **)
{
	set_random_seed(2);
	for (int i = 0; i < 20000; i++) {
		bc_fixed degrees = i < 40 ? (i - 20) * BC_FIXED(90) : random_magnitude(), sine,
			 cosine;
		bc_sine_cosine(degrees, &sine, &cosine);
		double radians = to_double(degrees % BC_FIXED(360)) * M_PI / 180;
		assert_near(to_double(sine), sin(radians), i < 40 ? 1e-15 : 1e-9);
		assert_near(to_double(cosine), cos(radians), i < 40 ? 1e-15 : 1e-9);
	}
}

static void rotations_are_counterclockwise_with_z_first(void **)
{
	const bc_fixed quarter = BC_FIXED(90);
	const struct bc_vec3 x = { BC_ONE, 0, 0 };
	assert_true(
		bc_transform_point(bc_transform_rotation((struct bc_vec3){ 0, 0, quarter }), x).y ==
		BC_ONE);
	assert_true(
		bc_transform_point(bc_transform_rotation((struct bc_vec3){ 0, quarter, 0 }), x).z ==
		-BC_ONE);
	assert_true(bc_transform_point(
			    bc_transform_rotation((struct bc_vec3){ quarter, 0, quarter }), x)
			    .z == BC_ONE);

	/* 120 degrees about the diagonal map each axis to the next. */
	struct bc_transform next = { { { 0, 0, BC_ONE }, { BC_ONE }, { 0, BC_ONE } } };
	assert_transforms_near(bc_transform_about_axis((struct bc_vec3){ 5, 5, 5 }, BC_FIXED(120)),
			       next, 1e-8);
}

static void inverse_undoes_a_transform_of_any_scale(void **)
{
	set_random_seed(3);
	for (int exponent = -3; exponent <= 3; exponent++) {
		const double scale = pow(10, exponent);
		struct bc_transform transform;
		for (int i = 0; i < 12; i++)
			transform.m[i / 4][i % 4] =
				BC_FIXED(scale * (random_between(-1, 1) + (i % 5 ? 0 : -3)));
		assert_transforms_near(
			bc_transform_multiply(bc_transform_inverse(transform), transform),
			bc_transform_identity(), 1e-5);
	}
	const struct bc_transform singular =
		bc_transform_scaling((struct bc_vec3){ BC_ONE, 0, BC_ONE });
	assert_transforms_near(bc_transform_inverse(singular), (struct bc_transform){}, 0);
}

static void pivot_is_a_fixed_point(void **)
{
	const struct bc_motion motion = { .angles = { BC_FIXED(10), BC_FIXED(70), BC_FIXED(-35) },
					  .pivot = { BC_FIXED(0.3), BC_FIXED(-2), 0 },
					  .position = { 0, 0, BC_ONE } };
	struct bc_vec3 moved = bc_transform_point(bc_motion_at(&motion, 0), motion.pivot);
	assert_near(to_double(moved.x), 0.3, 1e-8);
	assert_near(to_double(moved.y), -2, 1e-8);
	assert_near(to_double(moved.z), 1, 1e-8);
}

/* These motions repeat every 12 seconds, which divides a year. */
static void motion_is_the_same_after_years(void **)
{
	const struct bc_motion motions[] = {
		{ .angles = { BC_FIXED(20) },
		  .spin = { BC_FIXED(30), BC_FIXED(-60), BC_FIXED(3600) } },
		{ .angles = { BC_FIXED(20) },
		  .spin = { BC_FIXED(18), BC_FIXED(-24), 0 },
		  .tumble = true },
	};
	for (size_t i = 0; i < BC_COUNT(motions); i++)
		for (int64_t time = 0; time < 2 * SECOND; time += SECOND / 60) {
			struct bc_transform first = bc_motion_at(&motions[i], time);
			assert_transforms_near(bc_motion_at(&motions[i], time + YEAR), first, 1e-8);
			assert_transforms_near(bc_motion_at(&motions[i], time + 200 * YEAR), first,
					       1e-8);
		}
	const struct bc_motion about_y = { .spin = { 0, BC_FIXED(30), 0 } };
	assert_near(to_double(bc_motion_at(&about_y, YEAR + SECOND * 3 / 2).m[0][2]), sqrt(0.5),
		    1e-8);
}

static void a_camera_looks_at_its_target(void **)
{
	const struct bc_vec3 target = { BC_ONE, BC_ONE, 0 }, up = { 0, BC_ONE, 0 };
	const struct bc_vec3 eyes[] = { { BC_FIXED(4), BC_ONE, BC_FIXED(4) },
					{ BC_ONE, BC_FIXED(6), 0 } };
	for (size_t i = 0; i < BC_COUNT(eyes); i++) {
		struct bc_camera camera = bc_camera_look_at(eyes[i], target, up);
		struct bc_vec3 eye = bc_transform_point(camera.view, eyes[i]);
		assert_near(to_double(camera.distance), 5, 1e-8);
		assert_near(hypot(to_double(eye.x), to_double(eye.y)), 0, 1e-7);
		assert_near(to_double(eye.z), 5, 1e-7);
		assert_near(to_double(bc_length(camera.view.m[0])), 1, 1e-8);
		assert_near(to_double(camera.view.m[1][1]), i == 0, 1e-8);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(products_and_quotients_are_exact_or_saturate),
		cmocka_unit_test(sine_and_cosine_are_accurate),
		cmocka_unit_test(rotations_are_counterclockwise_with_z_first),
		cmocka_unit_test(inverse_undoes_a_transform_of_any_scale),
		cmocka_unit_test(pivot_is_a_fixed_point),
		cmocka_unit_test(motion_is_the_same_after_years),
		cmocka_unit_test(a_camera_looks_at_its_target),
	};
	return cmocka_run_group_tests(tests, nullptr, nullptr);
}
