/* The operations of real.h in 32-bit fixed point, without a divide instruction. */

BC_INLINE vreal r_from_int(vint v, [[maybe_unused]] int bits)
{
	return v;
}

BC_INLINE vreal r_from_int_per_lane(vint v, vint)
{
	return v;
}

BC_INLINE vint r_to_int(vreal x, int bits, int to_bits)
{
	return v_shift_right_signed(x, bits - to_bits);
}

BC_INLINE vint r_to_int_wrapping(vreal x, int bits)
{
	return r_to_int(x, bits, bits);
}

BC_INLINE vreal r_min(vreal a, vreal b)
{
	return v_min(a, b);
}

BC_INLINE vreal r_max(vreal a, vreal b)
{
	return v_max(a, b);
}

BC_INLINE vint r_greater(vreal a, vreal b)
{
	return v_greater(a, b);
}

BC_INLINE vreal r_negate_where(vint mask, vreal x)
{
	return v_negate_where(mask, x);
}

BC_INLINE vreal r_multiply(vreal a, vreal b, int shift)
{
	return v_multiply_wide(a, b, shift);
}

BC_INLINE vreal r_multiply_short(vreal a, vreal b, int shift)
{
	return v_shift_right_signed(a * b, shift);
}

BC_INLINE vreal r_dot(vreal a, vreal b, vreal c, vreal d, vint shift)
{
	return v_dot_wide(a, b, c, d, shift);
}

BC_INLINE vint r_shift_amount(vint bits)
{
	return bits;
}

BC_INLINE vreal r_shift_left(vreal x, vint bits)
{
	return x << bits;
}

BC_INLINE struct vreciprocal r_reciprocal_shift_right(struct vreciprocal inverse, vint exponent)
{
	return (struct vreciprocal){ inverse.value, inverse.shift + exponent };
}

/* Normalizes x to m in [1, 2), approximates 1 / m linearly, and refines that by Newton's method,
 * twice in Q15 and once in Q30. The result has 27 correct bits. */
BC_INLINE struct vreciprocal r_reciprocal(vreal x)
{
	x = v_max(x, v_broadcast(2));
	vint headroom = v_leading_sign_bits(x), m = x << headroom, m15 = m >> 15;
	vint y = R_CONSTANT(24.0 / 17, 15) - ((m15 * R_CONSTANT(8.0 / 17, 15)) >> 15);
	UNROLLED
	for (int i = 0; i < 2; i++)
		y = (y * ((2 << 15) - ((m15 * y) >> 15))) >> 15;
	vint error = (1 << 30) - v_multiply_wide(m, y, 15);
	return (struct vreciprocal){ (y << 15) + v_shift_right_signed(
							 y * v_shift_right_signed(error, 3), 12),
				     60 - headroom };
}

BC_INLINE vreal r_divide(vreal a, struct vreciprocal x, int bits)
{
	return v_dot_wide(a, x.value, v_broadcast(0), v_broadcast(0), x.shift - v_broadcast(bits));
}

BC_INLINE vreal r_fraction(vreal x, vint bits, int to_bits)
{
	return x << (32 - bits) >> (32 - to_bits);
}

BC_INLINE vint r_log2(vreal x, int bits)
{
	return v_broadcast(30 - bits) - v_leading_sign_bits(x);
}

/* Scales the squared length s into [1, 4), approximates 1 / sqrt(s) by a quadratic, and refines
 * that twice by Newton's method. */
BC_INLINE struct vinverse_length r_inverse_length(const vreal vector[3])
{
	vint largest = (v_abs(vector[0]) | v_abs(vector[1]) | v_abs(vector[2]) | 1) & INT32_MAX;
	vint headroom = v_leading_sign_bits(largest), square = {};
	UNROLLED
	for (int i = 0; i < 3; i++) {
		vint scaled = v_shift_right_signed(vector[i] << headroom, 16);
		square += scaled * scaled;
	}
	vint large = v_greater(square >> 1, v_broadcast((2 << 28) - 1));
	vint s = v_select(large, square >> 16, square >> 14);
	vint slope = R_CONSTANT(0.3917, 15) - ((s * R_CONSTANT(0.0476, 15)) >> 14);
	vint y = R_CONSTANT(1.3143, 15) - ((s * slope) >> 14);
	UNROLLED
	for (int i = 0; i < 2; i++)
		y = (y * ((3 << 15) - ((s * ((y * y) >> 15)) >> 14))) >> 16;
	return (struct vinverse_length){ v_select(large, y >> 1, y), headroom };
}

BC_INLINE vreal r_normalize(vreal coordinate, struct vinverse_length length)
{
	return v_shift_right_signed(
		v_shift_right_signed(coordinate << length.shift, 16) * length.inverse + (1 << 14),
		15);
}
