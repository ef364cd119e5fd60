#include "base/common.h"
#include "math/fixed.h"

#define FULL_TURN (360 * BC_ONE)
#define NANOSECONDS 1000000000

struct bc_transform bc_transform_identity(void)
{
	return bc_transform_scaling((struct bc_vec3){ BC_ONE, BC_ONE, BC_ONE });
}

struct bc_transform bc_transform_translation(struct bc_vec3 offset)
{
	struct bc_transform transform = bc_transform_identity();
	transform.m[0][3] = offset.x;
	transform.m[1][3] = offset.y;
	transform.m[2][3] = offset.z;
	return transform;
}

struct bc_transform bc_transform_scaling(struct bc_vec3 factors)
{
	return (struct bc_transform){ { { factors.x }, { 0, factors.y }, { 0, 0, factors.z } } };
}

/* axis is 0, 1 or 2 for X, Y or Z. */
static struct bc_transform make_axis_rotation(int axis, bc_fixed degrees)
{
	struct bc_transform rotation = bc_transform_identity();
	int from = (axis + 1) % 3, to = (axis + 2) % 3;
	bc_sine_cosine(degrees, &rotation.m[to][from], &rotation.m[from][from]);
	rotation.m[from][to] = -rotation.m[to][from];
	rotation.m[to][to] = rotation.m[from][from];
	return rotation;
}

struct bc_transform bc_transform_rotation(struct bc_vec3 degrees)
{
	struct bc_transform xy = bc_transform_multiply(make_axis_rotation(0, degrees.x),
						       make_axis_rotation(1, degrees.y));
	return bc_transform_multiply(xy, make_axis_rotation(2, degrees.z));
}

/* Rodrigues' formula. */
struct bc_transform bc_transform_about_axis(struct bc_vec3 axis, bc_fixed degrees)
{
	struct bc_transform rotation = bc_transform_identity();
	bc_fixed unit[3] = { axis.x, axis.y, axis.z }, sine, cosine;
	if (!bc_normalize(unit))
		return rotation;
	bc_sine_cosine(degrees, &sine, &cosine);
	for (int i = 0; i < 3; i++) {
		int j = (i + 1) % 3, k = (i + 2) % 3;
		bc_fixed along = bc_product(unit[i], BC_ONE - cosine);
		rotation.m[i][i] = bc_product(along, unit[i]) + cosine;
		rotation.m[i][j] = bc_product(along, unit[j]) - bc_product(unit[k], sine);
		rotation.m[i][k] = bc_product(along, unit[k]) + bc_product(unit[j], sine);
	}
	return rotation;
}

struct bc_transform bc_transform_multiply(struct bc_transform outer, struct bc_transform inner)
{
	struct bc_transform result;
	for (int j = 0; j < 4; j++) {
		const bc_fixed column[3] = { inner.m[0][j], inner.m[1][j], inner.m[2][j] };
		for (int i = 0; i < 3; i++)
			result.m[i][j] = bc_dot(outer.m[i], column);
	}
	for (int i = 0; i < 3; i++)
		result.m[i][3] = bc_saturate(result.m[i][3] + bc_saturate(outer.m[i][3]));
	return result;
}

/* The adjugate over the determinant, computed on a copy scaled to about 256 for precision. */
struct bc_transform bc_transform_inverse(struct bc_transform transform)
{
	bc_fixed linear[9], cofactors[3][3];
	for (int i = 0; i < 9; i++)
		linear[i] = bc_saturate(transform.m[i / 3][i % 3]);
	const int exponent = bc_rescale(linear, 9, 40);
	for (size_t i = 0; i < 3; i++)
		bc_cross(&linear[3 * ((i + 1) % 3)], &linear[3 * ((i + 2) % 3)], cofactors[i]);
	const bc_fixed determinant = bc_dot(linear, cofactors[0]);
	const bc_fixed scale = (bc_fixed)1 << BC_MIN(24 + exponent, 62);
	const bc_fixed offset[3] = { transform.m[0][3], transform.m[1][3], transform.m[2][3] };
	struct bc_transform inverse = {};
	for (int i = 0; determinant && i < 3; i++) {
		for (int j = 0; j < 3; j++)
			inverse.m[i][j] = bc_product(
				bc_fixed_divide(cofactors[j][i] * 256, determinant), scale);
		inverse.m[i][3] = -bc_dot(inverse.m[i], offset);
	}
	return inverse;
}

struct bc_vec3 bc_transform_point(struct bc_transform transform, struct bc_vec3 point)
{
	struct bc_transform at = bc_transform_multiply(transform, bc_transform_translation(point));
	return (struct bc_vec3){ at.m[0][3], at.m[1][3], at.m[2][3] };
}

/* start + rate * time, modulo 360 degrees. Whole seconds are multiplied exactly, in two parts that
 * each fit 64 bits, so the error does not grow with time. */
static bc_fixed get_angle_at(bc_fixed start, bc_fixed rate, int64_t nanoseconds)
{
	const int64_t part = 1 << 17, seconds = nanoseconds / NANOSECONDS;
	bc_fixed per_second = rate % FULL_TURN, per_part = per_second * part % FULL_TURN;
	bc_fixed integer = per_part * (seconds / part) + per_second * (seconds % part);
	bc_fixed fraction = nanoseconds % NANOSECONDS * BC_ONE / NANOSECONDS;
	return (start % FULL_TURN + integer + bc_product(rate, fraction)) % FULL_TURN;
}

static struct bc_transform get_rotation_at(const struct bc_motion *motion, int64_t nanoseconds)
{
	struct bc_vec3 start = motion->angles, spin = motion->spin;
	if (!motion->tumble)
		return bc_transform_rotation((struct bc_vec3){
			get_angle_at(start.x, spin.x, nanoseconds),
			get_angle_at(start.y, spin.y, nanoseconds),
			get_angle_at(start.z, spin.z, nanoseconds),
		});
	bc_fixed speed = bc_length((const bc_fixed[3]){ spin.x, spin.y, spin.z });
	return bc_transform_multiply(
		bc_transform_about_axis(spin, get_angle_at(0, speed, nanoseconds)),
		bc_transform_rotation(start));
}

/* Maps p to R (p - pivot) + pivot + position. */
struct bc_transform bc_motion_at(const struct bc_motion *motion, int64_t nanoseconds)
{
	struct bc_transform result = get_rotation_at(motion, nanoseconds);
	const bc_fixed pivot[3] = { motion->pivot.x, motion->pivot.y, motion->pivot.z };
	const bc_fixed position[3] = { motion->position.x, motion->position.y, motion->position.z };
	for (int i = 0; i < 3; i++)
		result.m[i][3] = bc_saturate(pivot[i]) + bc_saturate(position[i]) -
				 bc_dot(result.m[i], pivot);
	return result;
}
