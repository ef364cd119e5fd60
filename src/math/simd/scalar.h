/* The operations of simd.h for one lane, on any CPU. */

BC_INLINE vint v_min(vint a, vint b)
{
	return v_broadcast(BC_MIN(v_extract(a, 0), v_extract(b, 0)));
}

BC_INLINE vint v_max(vint a, vint b)
{
	return v_broadcast(BC_MAX(v_extract(a, 0), v_extract(b, 0)));
}

BC_INLINE vint v_select(vint signs, vint yes, vint no)
{
	return v_broadcast_u32(v_extract(signs, 0) < 0 ? yes[0] : no[0]);
}

BC_INLINE uint32_t v_movemask(vint v)
{
	return v[0] >> 31;
}

BC_INLINE bool v_any_negative(vint v)
{
	return v_extract(v, 0) < 0;
}

BC_INLINE int32_t v_reduce_min(vint v)
{
	return v_extract(v, 0);
}

BC_INLINE vint v_ramp(vint step)
{
	return step * 0;
}

BC_INLINE vint v_leading_sign_bits(vint v)
{
	return v_broadcast(__builtin_clz(v[0]) - 1);
}

BC_INLINE vint v_multiply_wide(vint a, vint b, int bits)
{
	return v_broadcast_u32((uint32_t)((int64_t)v_extract(a, 0) * v_extract(b, 0) >> bits));
}

BC_INLINE vint v_dot_wide(vint a, vint b, vint c, vint d, vint bits)
{
	/* A 32-bit CPU takes a dozen instructions over a variable 64-bit shift and its rounding. */
	const uint64_t sum = (uint64_t)((int64_t)v_extract(a, 0) * v_extract(b, 0)) +
			     (uint64_t)((int64_t)v_extract(c, 0) * v_extract(d, 0));
	const uint32_t low = (uint32_t)sum, shift = bits[0];
	const int32_t high = (int32_t)(sum >> 32);
	if (shift > 32)
		return v_broadcast_u32((uint32_t)(high >> (shift - 32)) +
				       ((uint32_t)high >> (shift - 33) & 1));
	const uint32_t doubled = low >> (shift - 1);
	return v_broadcast_u32(((uint32_t)high << (32 - shift)) + doubled - (doubled >> 1));
}

BC_INLINE struct vquad v_load_quads(const uint32_t *const from[BC_LANES])
{
	return (struct vquad){ { { from[0][0] }, { from[0][1] }, { from[0][2] }, { from[0][3] } } };
}

BC_INLINE void v_store_quads(uint32_t *to, [[maybe_unused]] size_t pitch, struct vquad quads)
{
	UNROLLED
	for (int i = 0; i < 4; i++)
		to[i] = quads.component[i][0];
}

BC_INLINE void v_compress_store(uint32_t *to, vint v, [[maybe_unused]] unsigned lanes)
{
	v_store(to, v);
}

BC_INLINE void v_store_u16(void *to, vint v)
{
	typedef uint16_t __attribute__((may_alias)) half;
	*(half *)to = (uint16_t)v[0];
}

BC_INLINE void v_stream(void *to, vint v)
{
	v_store(to, v);
}

BC_INLINE void v_stream_fence(void)
{
}

BC_INLINE vint u16x2_mulhi(vint a, vint b)
{
	return ((a & 0xffff) * (b & 0xffff)) >> 16 | (((a >> 16) * (b >> 16)) & 0xffff0000);
}

BC_INLINE vint u16x2_pack(vint low, vint high)
{
	return (low & 0xffff) | high << 16;
}

BC_INLINE vint v_interleave_bytes(vint even, vint odd)
{
	return v_select_bits(v_broadcast_u32(0x00ff00ff), even, odd);
}

BC_INLINE struct vcolor v_unpack_u16(vint pixels)
{
	return v_unpack_u16_generic(pixels);
}

BC_INLINE vint u16x2_duplicate_low(vint v)
{
	return v << 16 | (v & 0xffff);
}

BC_INLINE vint u16x2_duplicate_high(vint v)
{
	return v >> 16 | (v & 0xffff0000);
}

BC_INLINE vint u16x2_add_saturate(vint a, vint b)
{
	uint32_t low, high;
	if (__builtin_add_overflow(a[0] << 16, b[0] << 16, &low))
		low = UINT32_MAX;
	if (__builtin_add_overflow(a[0], b[0] & 0xffff0000, &high))
		high = UINT32_MAX;
	return v_broadcast_u32(low >> 16 | (high & 0xffff0000));
}

BC_INLINE vint u16x2_lerp(vint a, vint b, vint weight)
{
	const vint low = (b & 0xffff) - (a & 0xffff), high = (b >> 16) - (a >> 16);
	weight >>= 16;
	return a + v_shift_right_signed(low * weight + 0x4000, 15) +
	       ((high * weight + 0x4000) >> 15 << 16);
}

BC_INLINE vint s16x2_multiply(vint a, vint b)
{
	const int32_t low = (int16_t)a[0] * (int16_t)b[0],
		      high = (v_extract(a, 0) >> 16) * (v_extract(b, 0) >> 16);
	return u16x2_pack(v_broadcast((low + 0x4000) >> 15), v_broadcast((high + 0x4000) >> 15));
}

BC_INLINE vint u16x2_subtract_saturate(vint a, vint b)
{
	vint low = (a & 0xffff) - (b & 0xffff), high = (a >> 16) - (b >> 16);
	return v_max(low, v_broadcast(0)) | v_max(high, v_broadcast(0)) << 16;
}

BC_INLINE vint u16x2_min(vint a, vint b)
{
	return u16x2_min_generic(a, b);
}

BC_INLINE vint u16x2_max(vint a, vint b)
{
	return u16x2_max_generic(a, b);
}

BC_INLINE vint u16x2_to_offset(vint pairs, uint32_t pitch)
{
	return pairs + (pairs >> 16) * (pitch - 0x10000);
}

BC_INLINE vint u16x2_scale(vint pairs, vint factor)
{
	return pairs * factor;
}

BC_INLINE struct vcolor v_lerp_texel_pairs(const uint32_t *const from[BC_LANES], vint weight)
{
	return v_lerp_texels(v_broadcast_u32(from[0][0]), v_broadcast_u32(from[0][1]), weight);
}

#ifdef BC_REAL_FLOAT
BC_INLINE vint f_round(vfloat v)
{
	return v_broadcast_u32((uint32_t)__builtin_llrintf(v[0]));
}

BC_INLINE vfloat f_sqrt(vfloat v)
{
	return (vfloat){ __builtin_sqrtf(v[0]) };
}

BC_INLINE vfloat f_min(vfloat a, vfloat b)
{
	return (vfloat){ BC_MIN(a[0], b[0]) };
}

BC_INLINE vfloat f_max(vfloat a, vfloat b)
{
	return (vfloat){ BC_MAX(a[0], b[0]) };
}

BC_INLINE vfloat f_reciprocal(vfloat v)
{
	return 1 / v;
}

BC_INLINE vfloat f_reciprocal_sqrt(vfloat v)
{
	return 1 / f_sqrt(v);
}

BC_INLINE vint v_lookup16(const uint32_t table[16], vint index)
{
	return v_lookup16_generic(table, index);
}
#endif
