/* Saturating arithmetic on bc_fixed (Q32.32). */
#ifndef BC_MATH_FIXED_H
#define BC_MATH_FIXED_H

#include <barecube/transform.h>

/* Below INT64_MAX, so that sums of a few saturated values cannot overflow. */
#define BC_FIXED_MAX ((bc_fixed)1 << 60)

static inline uint64_t bc_magnitude(bc_fixed value)
{
	return value < 0 ? -(uint64_t)value : (uint64_t)value;
}

static inline bc_fixed bc_saturate(bc_fixed value)
{
	return value > BC_FIXED_MAX ? BC_FIXED_MAX : value < -BC_FIXED_MAX ? -BC_FIXED_MAX : value;
}

/* Rounds half away from zero. */
static inline bc_fixed bc_product(bc_fixed a, bc_fixed b)
{
	uint64_t x = bc_magnitude(a), y = bc_magnitude(b), product;
	uint64_t low = ((x & UINT32_MAX) * (y & UINT32_MAX) + (1u << 31)) >> 32;
	if (__builtin_mul_overflow(x >> 32, y, &product) ||
	    __builtin_add_overflow(product, (x & UINT32_MAX) * (y >> 32) + low, &product) ||
	    product > BC_FIXED_MAX)
		product = BC_FIXED_MAX;
	return (a < 0) != (b < 0) ? -(bc_fixed)product : (bc_fixed)product;
}

static inline bc_fixed bc_dot(const bc_fixed a[3], const bc_fixed b[3])
{
	return bc_saturate(bc_product(a[0], b[0]) + bc_product(a[1], b[1]) +
			   bc_product(a[2], b[2]));
}

/* Rounds down. */
uint64_t bc_square_root(uint64_t square);
/* Rounds to nearest. exponent is -64 to 62, and the result must fit. */
bc_fixed bc_scale_by_power_of_two(bc_fixed value, int exponent);

void bc_cross(const bc_fixed a[3], const bc_fixed b[3], bc_fixed out[3]);
bc_fixed bc_length(const bc_fixed vector[3]);
/* Returns false for a zero vector, which is unchanged. */
bool bc_normalize(bc_fixed vector[3]);

/* Scales the values by the power of two that makes the largest magnitude bits wide, and returns its
 * exponent. */
int bc_rescale(bc_fixed *values, int count, int bits);

void bc_sine_cosine(bc_fixed degrees, bc_fixed *sine, bc_fixed *cosine);

#endif
