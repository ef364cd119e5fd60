#include "animation/sampler.h"

#include "base/clock.h"
#include "math/fixed.h"

#include <string.h>

/* Between quaternions this close, linear interpolation is within 0.0001 degrees of spherical. */
#define NEARLY_PARALLEL (BC_ONE - BC_ONE / 4096)

/* Returns the last key at or before time_ns, or 0. */
static uint32_t find_key(const int64_t *times, uint32_t count, int64_t time_ns)
{
	uint32_t low = 0;
	for (; count > 1; count -= count / 2)
		low += times[low + count / 2] <= time_ns ? count / 2 : 0;
	return low;
}

static bc_fixed interpolate_linear(bc_fixed from, bc_fixed to, bc_fixed t)
{
	return bc_saturate(bc_product(from, BC_ONE - t) + bc_product(to, t));
}

/* Bisects the shorter arc until what is left is nearly straight. The result is not normalized. */
static void interpolate_spherical(const bc_fixed from[4], const bc_fixed to[4], bc_fixed t,
				  bc_fixed out[4])
{
	bc_fixed cosine = 0, ends[2][4];
	for (int k = 0; k < 4; k++)
		cosine += bc_product(from[k], to[k]);
	for (int k = 0; k < 4; k++) {
		ends[0][k] = from[k];
		ends[1][k] = cosine < 0 ? -to[k] : to[k];
	}
	for (cosine = (bc_fixed)bc_magnitude(cosine); cosine < NEARLY_PARALLEL;) {
		cosine = (bc_fixed)bc_square_root((uint64_t)(BC_ONE + cosine) << 31);
		bc_fixed scale = bc_fixed_divide(BC_ONE / 2, cosine);
		bool in_second_half = t >= BC_ONE / 2;
		for (int k = 0; k < 4; k++)
			ends[!in_second_half][k] = bc_product(ends[0][k] + ends[1][k], scale);
		t = 2 * t - (in_second_half ? BC_ONE : 0);
	}
	for (int k = 0; k < 4; k++)
		out[k] = interpolate_linear(ends[0][k], ends[1][k], t);
}

/* value points at the first key's value; each key is an in-tangent, a value and an out-tangent. */
static void interpolate_hermite(const bc_fixed *value, size_t count, bc_fixed t,
				int64_t interval_ns, bc_fixed *out)
{
	bc_fixed seconds = bc_fixed_divide(interval_ns, BC_SECOND);
	bc_fixed square = bc_product(t, t), cube = bc_product(square, t);
	bc_fixed out_weight = bc_product(cube - 2 * square + t, seconds);
	bc_fixed in_weight = bc_product(cube - square, seconds);
	for (size_t k = 0; k < count; k++)
		out[k] = bc_saturate(
			interpolate_linear(value[k], value[3 * count + k], 3 * square - 2 * cube) +
			bc_product(value[count + k], out_weight) +
			bc_product(value[2 * count + k], in_weight));
}

void bc_channel_sample(const struct bc_rig *rig, const struct bc_animation_channel *channel,
		       int64_t time_ns, bc_fixed *values)
{
	const int64_t *times = rig->keyframes + channel->first_keyframe;
	const size_t count = channel->component_count;
	const bool is_cubic = channel->interpolation == BC_INTERPOLATION_CUBIC_SPLINE;
	const bool is_step = channel->interpolation == BC_INTERPOLATION_STEP;
	/* Key times were floats: a step at 0.1 s is stored slightly after a frame at 0.1 s. */
	const uint32_t key = find_key(times, channel->key_count,
				      is_step ? time_ns + (time_ns >> 23) + 1 : time_ns);
	const bc_fixed *value =
		times + channel->key_count + count * (is_cubic ? 3 * (size_t)key + 1 : key);
	if (is_step || key + 1 == channel->key_count || time_ns <= times[key]) {
		memcpy(values, value, count * sizeof *values);
		return;
	}
	const int64_t interval_ns = times[key + 1] - times[key];
	const bc_fixed t = bc_fixed_divide(time_ns - times[key], interval_ns);
	if (is_cubic)
		interpolate_hermite(value, count, t, interval_ns, values);
	else if (channel->path == BC_PATH_ROTATION)
		interpolate_spherical(value, value + 4, t, values);
	else
		for (size_t k = 0; k < count; k++)
			values[k] = interpolate_linear(value[k], value[count + k], t);
}
