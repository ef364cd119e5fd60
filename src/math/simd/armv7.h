/* Emulates the AArch64 intrinsics that ARMv7 lacks. */

BC_INLINE uint32_t vaddvq_u32(uint32x4_t v)
{
	const uint32x2_t half = vadd_u32(vget_low_u32(v), vget_high_u32(v));
	return vget_lane_u32(vpadd_u32(half, half), 0);
}

BC_INLINE int32_t vminvq_s32(int32x4_t v)
{
	const int32x2_t half = vmin_s32(vget_low_s32(v), vget_high_s32(v));
	return vget_lane_s32(vpmin_s32(half, half), 0);
}

BC_INLINE uint8x16_t vqtbl1q_u8(uint8x16_t bytes, uint8x16_t indices)
{
	const uint8x8x2_t table = { { vget_low_u8(bytes), vget_high_u8(bytes) } };
	return vcombine_u8(vtbl2_u8(table, vget_low_u8(indices)),
			   vtbl2_u8(table, vget_high_u8(indices)));
}

#ifdef BC_REAL_FLOAT
/* Macros, because Clang declares these names for ARMv8. */

#define vcvtnq_s32_f32 round_to_even
#define vminnmq_f32(a, b) vbslq_f32(vcltq_f32(a, b), a, b)
#define vmaxnmq_f32(a, b) vbslq_f32(vcgtq_f32(a, b), a, b)

/* Adding 2^23 rounds off the fraction; larger floats have none. */
BC_INLINE int32x4_t round_to_even(float32x4_t v)
{
	const float32x4_t integer = vdupq_n_f32(1 << 23);
	const uint32x4_t sign = vandq_u32((uint32x4_t)v, vdupq_n_u32(1U << 31));
	const float32x4_t bias = (float32x4_t)vandq_u32(vorrq_u32((uint32x4_t)integer, sign),
							vcaltq_f32(v, integer));
	return vcvtq_s32_f32(vsubq_f32(vaddq_f32(v, bias), bias));
}

BC_INLINE float32x4_t vsqrtq_f32(float32x4_t v)
{
	EACH_LANE (lane)
		v[lane] = __builtin_sqrtf(v[lane]);
	return v;
}
#endif

BC_INLINE uint32x4_t vmull_high_u16(uint16x8_t a, uint16x8_t b)
{
	return vmull_u16(vget_high_u16(a), vget_high_u16(b));
}

BC_INLINE uint16x8_t vmlal_high_u8(uint16x8_t sum, uint8x16_t a, uint8x16_t b)
{
	return vmlal_u8(sum, vget_high_u8(a), vget_high_u8(b));
}
