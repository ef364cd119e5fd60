/* Floating-point vector functions for shading. They favor speed: results are good to about three
 * decimal digits, and may differ between instruction sets. */
#ifndef BC_RENDER_KERNEL_PBR_VECTOR_H
#define BC_RENDER_KERNEL_PBR_VECTOR_H

#include "math/simd/simd.h"

#define EACH_COMPONENT(k)                                                                          \
	UNROLLED                                                                                   \
	for (int(k) = 0; (k) < 3; (k)++)

/* A direction or an RGB color in each lane. */
struct vec3 {
	vfloat c[3];
};

BC_INLINE vfloat f_broadcast(float value)
{
	return value - (vfloat){};
}

BC_INLINE vfloat f_from_int(vint value)
{
	return __builtin_convertvector((vsigned)value, vfloat);
}

BC_INLINE vint f_truncate(vfloat value)
{
	return (vint) __builtin_convertvector(value, vsigned);
}

BC_INLINE vfloat f_abs(vfloat value)
{
	return (vfloat)((vint)value & INT32_MAX);
}

/* Negates value in the lanes where sign is negative. */
BC_INLINE vfloat f_apply_sign(vfloat value, vfloat sign)
{
	return (vfloat)((vint)value ^ ((vint)sign & 0x80000000));
}

/* These two turn NaN into low. */
BC_INLINE vfloat f_at_least(vfloat value, float low)
{
	return f_max(value, f_broadcast(low));
}

BC_INLINE vfloat f_clamp(vfloat value, float low, float high)
{
	return f_min(f_at_least(value, low), f_broadcast(high));
}

BC_INLINE vfloat f_saturate(vfloat value)
{
	return f_clamp(value, 0, 1);
}

BC_INLINE vfloat f_lerp(vfloat from, vfloat to, vfloat weight)
{
	return from + (to - from) * weight;
}

BC_INLINE vfloat f_pow5(vfloat value)
{
	const vfloat square = value * value;
	return square * square * value;
}

/* Exact at powers of two and linear between them, which is at most 0.09 too low. */
BC_INLINE vfloat f_log2_coarse(vfloat value)
{
	return f_from_int((vint)value) * 0x1p-23f - 127;
}

/* For a positive value. The error is relative, even near 1. */
BC_INLINE vfloat f_log2(vfloat value)
{
	const vint exponent = v_shift_right_signed((vint)value - 0x3f3504f3, 23);
	const vfloat mantissa = (vfloat)((vint)value - (exponent << 23));
	const vfloat ratio = (mantissa - 1) * f_reciprocal(mantissa + 1);
	return f_from_int(exponent) + ratio * (2.88522f + 0.98353f * ratio * ratio);
}

/* Stays far enough from 0 that products do not become denormal, which is slow. */
BC_INLINE vfloat f_exp2(vfloat value)
{
	value = f_clamp(value, -40, 40);
	const vint exponent = f_round(value);
	const vfloat x = value - f_from_int(exponent);
	return (vfloat)((vint)(1 + x * (0.69328f + x * (0.24221f + x * 0.05501f))) +
			(exponent << 23));
}

/* The cosine of an angle in full turns. */
BC_INLINE vfloat f_cos_turns(vfloat turns)
{
	const vfloat x = 0.25f - f_abs(turns - f_from_int(f_round(turns)));
	return x * (6.28128f + x * x * (-41.0953f + x * x * 73.5855f));
}

BC_INLINE struct vec3 vec3_from(const float value[3])
{
	return (struct vec3){ { f_broadcast(value[0]), f_broadcast(value[1]),
				f_broadcast(value[2]) } };
}

BC_INLINE struct vec3 vec3_scale(struct vec3 a, vfloat factor)
{
	return (struct vec3){ { a.c[0] * factor, a.c[1] * factor, a.c[2] * factor } };
}

/* a + b * factor */
BC_INLINE struct vec3 vec3_add_scaled(struct vec3 a, struct vec3 b, vfloat factor)
{
	EACH_COMPONENT (k)
		a.c[k] += b.c[k] * factor;
	return a;
}

BC_INLINE struct vec3 vec3_multiply(struct vec3 a, struct vec3 b)
{
	EACH_COMPONENT (k)
		a.c[k] *= b.c[k];
	return a;
}

BC_INLINE struct vec3 vec3_lerp(struct vec3 from, struct vec3 to, vfloat weight)
{
	EACH_COMPONENT (k)
		from.c[k] = f_lerp(from.c[k], to.c[k], weight);
	return from;
}

BC_INLINE vfloat vec3_dot(struct vec3 a, struct vec3 b)
{
	return a.c[0] * b.c[0] + a.c[1] * b.c[1] + a.c[2] * b.c[2];
}

BC_INLINE struct vec3 vec3_cross(struct vec3 a, struct vec3 b)
{
	return (struct vec3){ { a.c[1] * b.c[2] - a.c[2] * b.c[1],
				a.c[2] * b.c[0] - a.c[0] * b.c[2],
				a.c[0] * b.c[1] - a.c[1] * b.c[0] } };
}

BC_INLINE vfloat vec3_max_component(struct vec3 a)
{
	return f_max(f_max(a.c[0], a.c[1]), a.c[2]);
}

/* Finite for a zero vector. */
BC_INLINE vfloat vec3_inverse_length(struct vec3 a)
{
	return f_reciprocal_sqrt(1e-30f + a.c[0] * a.c[0] + a.c[1] * a.c[1] + a.c[2] * a.c[2]);
}

BC_INLINE struct vec3 vec3_normalize(struct vec3 a)
{
	return vec3_scale(a, vec3_inverse_length(a));
}

/* Decodes an sRGB value that runs from 0 to full, to within half an 8-bit level. */
BC_INLINE vfloat decode_srgb(vfloat value, float full)
{
	const float a = 1 / full, b = a * a;
	return value *
	       (0.06604414f * a +
		value * (0.20579042f * b + value * (1.70156595f * a * b +
						    value * (-1.64234765f * b * b +
							     value * (0.66894713f * a * b * b)))));
}

/* From linear light of 0 to 1 to sRGB levels of 0 to 255, to within half a level. */
BC_INLINE vfloat encode_srgb(vfloat value)
{
	const vfloat x = value + 0.006f;
	return 7.626342f - 69.17355f * x +
	       f_reciprocal_sqrt(x) * (-2.353602f + x * (293.3972f + x * 25.24107f));
}

#endif
