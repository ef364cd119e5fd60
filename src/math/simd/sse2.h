/* The operations of simd.h in SSE2, the x86-64 baseline. */
#include <emmintrin.h>

BC_INLINE vint v_min(vint a, vint b)
{
	return v_select_bits(v_greater(a, b), b, a);
}

BC_INLINE vint v_max(vint a, vint b)
{
	return v_select_bits(v_greater(a, b), a, b);
}

BC_INLINE vint v_select(vint signs, vint yes, vint no)
{
	return v_select_bits(v_sign_mask(signs), yes, no);
}

BC_INLINE uint32_t v_movemask(vint v)
{
	return (uint32_t)_mm_movemask_ps((__m128)v);
}

BC_INLINE bool v_any_negative(vint v)
{
	return v_movemask(v);
}

BC_INLINE int32_t v_reduce_min(vint v)
{
	v = v_min(v, (vint)_mm_shuffle_epi32((__m128i)v, 0x4e));
	return v_extract(v_min(v, (vint)_mm_shuffle_epi32((__m128i)v, 0xb1)), 0);
}

BC_INLINE vint v_ramp(vint step)
{
	return (step & (vint){ 0, ~0u, 0, ~0u }) + ((step + step) & (vint){ 0, 0, ~0u, ~0u });
}

BC_INLINE vint v_leading_sign_bits(vint v)
{
	return v_leading_sign_bits_generic(v);
}

/* SSE2 has only an unsigned multiply, so the high half is corrected for negative factors. */
BC_INLINE vint v_multiply_wide(vint a, vint b, int bits)
{
	__m128i even = _mm_mul_epu32((__m128i)a, (__m128i)b);
	__m128i odd = _mm_mul_epu32(_mm_srli_epi64((__m128i)a, 32), _mm_srli_epi64((__m128i)b, 32));
	vint product = v_select_bits((vint){ ~0u, 0, ~0u, 0 }, (vint)_mm_srli_epi64(even, bits),
				     (vint)_mm_slli_epi64(odd, 32 - bits));
	return product - (((v_sign_mask(a) & b) + (v_sign_mask(b) & a)) << (32 - bits));
}

BC_INLINE vint v_dot_wide(vint a, vint b, vint c, vint d, vint bits)
{
	return v_dot_wide_generic(a, b, c, d, bits);
}

BC_INLINE struct vquad transpose(vint a, vint b, vint c, vint d)
{
	__m128 rows[4] = { (__m128)a, (__m128)b, (__m128)c, (__m128)d };
	_MM_TRANSPOSE4_PS(rows[0], rows[1], rows[2], rows[3]);
	return (struct vquad){ { (vint)rows[0], (vint)rows[1], (vint)rows[2], (vint)rows[3] } };
}

BC_INLINE struct vquad v_load_quads(const uint32_t *const from[BC_LANES])
{
	return transpose(v_load(from[0]), v_load(from[1]), v_load(from[2]), v_load(from[3]));
}

BC_INLINE void v_store_quads(uint32_t *to, size_t pitch, struct vquad quads)
{
	quads = transpose(quads.component[0], quads.component[1], quads.component[2],
			  quads.component[3]);
	EACH_LANE (i)
		v_store(to + (size_t)i * pitch, quads.component[i]);
}

BC_INLINE void v_compress_store(uint32_t *to, vint v, unsigned lanes)
{
	EACH_LANE (lane) {
		*to = v[lane];
		to += lanes >> lane & 1;
	}
}

BC_INLINE void v_store_u16(void *to, vint v)
{
	__m128i extended = (__m128i)v_shift_right_signed(v << 16, 16);
	_mm_storeu_si64(to, _mm_packs_epi32(extended, extended));
}

BC_INLINE void v_stream(void *to, vint v)
{
	_mm_stream_si128(to, (__m128i)v);
}

BC_INLINE void v_stream_fence(void)
{
	_mm_sfence();
}

BC_INLINE vint u16x2_mulhi(vint a, vint b)
{
	return (vint)_mm_mulhi_epu16((__m128i)a, (__m128i)b);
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
	return (vint)_mm_shufflehi_epi16(_mm_shufflelo_epi16((__m128i)v, 0xa0), 0xa0);
}

BC_INLINE vint u16x2_duplicate_high(vint v)
{
	return (vint)_mm_shufflehi_epi16(_mm_shufflelo_epi16((__m128i)v, 0xf5), 0xf5);
}

BC_INLINE vint u16x2_add_saturate(vint a, vint b)
{
	return (vint)_mm_adds_epu16((__m128i)a, (__m128i)b);
}

BC_INLINE vint u16x2_lerp(vint a, vint b, vint weight)
{
	const __m128i difference = _mm_slli_epi16(_mm_sub_epi16((__m128i)b, (__m128i)a), 1);
	const __m128i rounding = _mm_srli_epi16(_mm_mullo_epi16(difference, (__m128i)weight), 15);
	return (vint)_mm_add_epi16(_mm_add_epi16((__m128i)a, rounding),
				   _mm_mulhi_epi16(difference, (__m128i)weight));
}

BC_INLINE vint s16x2_multiply(vint a, vint b)
{
	const __m128i high = _mm_mulhi_epi16((__m128i)a, (__m128i)b);
	const __m128i low = _mm_srli_epi16(_mm_mullo_epi16((__m128i)a, (__m128i)b), 14);
	return (vint)_mm_add_epi16(_mm_add_epi16(high, high),
				   _mm_avg_epu16(low, _mm_setzero_si128()));
}

BC_INLINE vint u16x2_subtract_saturate(vint a, vint b)
{
	return (vint)_mm_subs_epu16((__m128i)a, (__m128i)b);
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
	return (vint)_mm_madd_epi16((__m128i)pairs, (__m128i)v_broadcast_u32(pitch << 16 | 1));
}

BC_INLINE vint u16x2_scale(vint pairs, vint factor)
{
	return (vint)((vu16x2)pairs * (vu16x2)(factor | factor << 16));
}

BC_INLINE __m128 load_two_pairs(const uint32_t *const from[2])
{
	return (__m128)_mm_unpacklo_epi64(_mm_loadu_si64(from[0]), _mm_loadu_si64(from[1]));
}

BC_INLINE struct vcolor v_lerp_texel_pairs(const uint32_t *const from[BC_LANES], vint weight)
{
	__m128 first = load_two_pairs(from), second = load_two_pairs(from + 2);
	return v_lerp_texels((vint)_mm_shuffle_ps(first, second, 0x88),
			     (vint)_mm_shuffle_ps(first, second, 0xdd), weight);
}

#ifdef BC_REAL_FLOAT
BC_INLINE vint f_round(vfloat v)
{
	return (vint)_mm_cvtps_epi32(v);
}

BC_INLINE vfloat f_sqrt(vfloat v)
{
	return _mm_sqrt_ps(v);
}

BC_INLINE vfloat f_min(vfloat a, vfloat b)
{
	return _mm_min_ps(a, b);
}

BC_INLINE vfloat f_max(vfloat a, vfloat b)
{
	return _mm_max_ps(a, b);
}

BC_INLINE vfloat f_reciprocal(vfloat v)
{
	return _mm_rcp_ps(v);
}

BC_INLINE vfloat f_reciprocal_sqrt(vfloat v)
{
	return _mm_rsqrt_ps(v);
}

BC_INLINE vint v_lookup16(const uint32_t table[16], vint index)
{
	return v_lookup16_generic(table, index);
}
#endif
