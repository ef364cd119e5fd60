/* The operations of real.h on floats. None is fused or approximate, so that every instruction set
 * rounds alike. */

BC_INLINE vreal power_of_two(vint exponent)
{
	return (vreal)((exponent + 127) << 23);
}

BC_INLINE vreal r_from_int(vint v, int bits)
{
	vreal integer = __builtin_convertvector((vsigned)v, vreal);
	return bits ? integer * power_of_two(v_broadcast(-bits)) : integer;
}

BC_INLINE vreal r_from_int_per_lane(vint v, vint bits)
{
	return r_from_int(v, 0) * power_of_two(-bits);
}

BC_INLINE vint r_to_int(vreal x, [[maybe_unused]] int bits, int to_bits)
{
	return f_round(to_bits ? x * power_of_two(v_broadcast(to_bits)) : x);
}

BC_INLINE vreal r_signed_fraction(vreal x)
{
	return x - r_from_int(f_round(x), 0);
}

BC_INLINE vint r_to_int_wrapping(vreal x, int bits)
{
	return r_to_int(r_signed_fraction(x * power_of_two(v_broadcast(bits - 32))), 31, 31) << 1;
}

BC_INLINE vreal r_min(vreal a, vreal b)
{
	return f_min(a, b);
}

BC_INLINE vreal r_max(vreal a, vreal b)
{
	return f_max(a, b);
}

BC_INLINE vint r_greater(vreal a, vreal b)
{
	return (vint)(a > b);
}

BC_INLINE vreal r_negate_where(vint mask, vreal x)
{
	return (vreal)((vint)x ^ mask << 31);
}

BC_INLINE vreal r_multiply(vreal a, vreal b, [[maybe_unused]] int shift)
{
	return a * b;
}

BC_INLINE vreal r_multiply_short(vreal a, vreal b, int shift)
{
	return r_multiply(a, b, shift);
}

BC_INLINE vreal r_dot(vreal a, vreal b, vreal c, vreal d, vint)
{
	return a * b + c * d;
}

BC_INLINE vint r_shift_amount(vint)
{
	return v_broadcast(0);
}

BC_INLINE vreal r_shift_left(vreal x, vint)
{
	return x;
}

BC_INLINE struct vreciprocal r_reciprocal_shift_right(struct vreciprocal inverse, vint exponent)
{
	return (struct vreciprocal){ .value = inverse.value * power_of_two(-exponent) };
}

BC_INLINE struct vreciprocal r_reciprocal(vreal x)
{
	return (struct vreciprocal){ .value = 1 / x };
}

BC_INLINE vreal r_divide(vreal a, struct vreciprocal x, int bits)
{
	return r_multiply(a, x.value, bits);
}

BC_INLINE vreal r_fraction(vreal x, [[maybe_unused]] vint bits, [[maybe_unused]] int to_bits)
{
	vreal rest = r_signed_fraction(x);
	return rest + (vreal)(r_greater(R_CONSTANT(0, 0), rest) & (vint)R_CONSTANT(1, 0));
}

BC_INLINE vint r_log2(vreal x, [[maybe_unused]] int bits)
{
	return ((vint)x >> 23) - 127;
}

BC_INLINE struct vinverse_length r_inverse_length(const vreal vector[3])
{
	vreal square = vector[0] * vector[0] + vector[1] * vector[1] + vector[2] * vector[2];
	return (struct vinverse_length){ .inverse = 1 / f_sqrt(square) };
}

BC_INLINE vreal r_normalize(vreal coordinate, struct vinverse_length length)
{
	return coordinate * length.inverse;
}
