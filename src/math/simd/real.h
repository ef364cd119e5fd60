/* A vector of real numbers, as floats or in fixed point.
 *
 * Kernels are written for fixed point: they state each value's fractional bits and each product's
 * shift. The float implementation ignores both at no cost. In either, the ordinary operators add,
 * subtract and negate, and a cast to or from vint preserves the bits. */
#ifndef BC_MATH_SIMD_REAL_H
#define BC_MATH_SIMD_REAL_H

#include "math/simd/simd.h"

#ifdef BC_REAL_FLOAT
typedef vfloat vreal;
#define R_CONSTANT(value, bits) ((vreal){} + (float)(value))
#else
typedef vint vreal;
#define R_CONSTANT(value, bits) v_broadcast((int32_t)((value) * (1 << (bits)) + 0.5))
#endif

/* 1 / x, as value >> shift. */
struct vreciprocal {
	vreal value;
	vint shift;
};

/* The factor that normalizes a vector. */
struct vinverse_length {
	vreal inverse;
#ifdef BC_REAL_FIXED
	vint shift;
#endif
};

/* Fractional bits of the result of r_normalize(). */
#define UNIT_BITS 14

/* Converts an integer with the given number of fractional bits. */
BC_INLINE vreal r_from_int(vint v, int bits);
BC_INLINE vreal r_from_int_per_lane(vint v, vint bits);
/* Converts to an integer with to_bits fractional bits, where to_bits <= bits. */
BC_INLINE vint r_to_int(vreal x, int bits, int to_bits);
/* Converts to an integer with all fractional bits, modulo 2^32. */
BC_INLINE vint r_to_int_wrapping(vreal x, int bits);

BC_INLINE vreal r_min(vreal a, vreal b);
BC_INLINE vreal r_max(vreal a, vreal b);
BC_INLINE vint r_greater(vreal a, vreal b);
BC_INLINE vreal r_negate_where(vint mask, vreal x);

/* (a b) >> shift, with a 64-bit product. */
BC_INLINE vreal r_multiply(vreal a, vreal b, int shift);
/* A faster form for a product that fits 32 bits; with a shift of 0 it may overflow. */
BC_INLINE vreal r_multiply_short(vreal a, vreal b, int shift);
/* (a b + c d) >> shift, for a shift of 1 to 62. */
BC_INLINE vreal r_dot(vreal a, vreal b, vreal c, vreal d, vint shift);
/* An amount for r_shift_left() or r_dot(). In float it is 0, so that it need not be computed. */
BC_INLINE vint r_shift_amount(vint bits);
/* Adds fractional bits; the value is unchanged. */
BC_INLINE vreal r_shift_left(vreal x, vint bits);
/* Divides the value by 2^exponent. */
BC_INLINE struct vreciprocal r_reciprocal_shift_right(struct vreciprocal inverse, vint exponent);

/* x must be positive. */
BC_INLINE struct vreciprocal r_reciprocal(vreal x);
/* a / x. The result has a's fractional bits, minus x's, plus bits, which is at most 30. */
BC_INLINE vreal r_divide(vreal a, struct vreciprocal x, int bits);

/* x - floor(x), with to_bits fractional bits. */
BC_INLINE vreal r_fraction(vreal x, vint bits, int to_bits);
/* floor(log2(x)) for a positive x. */
BC_INLINE vint r_log2(vreal x, int bits);
/* Accepts any length and any Q format. */
BC_INLINE struct vinverse_length r_inverse_length(const vreal vector[3]);
/* One coordinate of the normalized vector. */
BC_INLINE vreal r_normalize(vreal coordinate, struct vinverse_length length);

#ifdef BC_REAL_FLOAT
#include "math/simd/real_float.h"
#else
#include "math/simd/real_fixed.h"
#endif

BC_INLINE vreal r_select(vint mask, vreal yes, vreal no)
{
	return (vreal)v_select(mask, (vint)yes, (vint)no);
}

BC_INLINE vreal r_clamp(vreal x, vreal low, vreal high)
{
	return r_min(r_max(x, low), high);
}

BC_INLINE vreal r_abs(vreal x)
{
	return r_max(x, -x);
}

#endif
