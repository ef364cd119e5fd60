/* The 8-lane operations of simd.h that AVX2 and AVX-512 share. Gathers and masked stores are not
 * used: loads and shuffles are faster on AMD, and on Intel since the Downfall microcode. */
#include "math/simd/avx_intrinsics.h"

/* Shifts each 64-bit lane right arithmetically, and adds 1. */
BC_INLINE __m256i shift_rounding(__m256i sum, __m256i bits_less_one);
/* Loads the texel pairs of lanes 0, 1, 4 and 5. */
BC_INLINE __m256i gather_pairs(const uint32_t *const from[6]);

BC_INLINE vint v_min(vint a, vint b)
{
	return (vint)_mm256_min_epi32((__m256i)a, (__m256i)b);
}

BC_INLINE vint v_max(vint a, vint b)
{
	return (vint)_mm256_max_epi32((__m256i)a, (__m256i)b);
}

BC_INLINE uint32_t v_movemask(vint v)
{
	return (uint32_t)_mm256_movemask_ps((__m256)v);
}

BC_INLINE bool v_any_negative(vint v)
{
	return v_movemask(v);
}

BC_INLINE int32_t v_reduce_min(vint v)
{
	__m128i half = _mm_min_epi32(_mm256_castsi256_si128((__m256i)v),
				     _mm256_extracti128_si256((__m256i)v, 1));
	half = _mm_min_epi32(half, _mm_shuffle_epi32(half, 0x4e));
	return _mm_cvtsi128_si32(_mm_min_epi32(half, _mm_shuffle_epi32(half, 0xb1)));
}

BC_INLINE vint v_ramp(vint step)
{
	return step * v_lane_indices();
}

BC_INLINE __m256i multiply_odd(vint a, vint b)
{
	return _mm256_mul_epi32(_mm256_shuffle_epi32((__m256i)a, 0xf5),
				_mm256_shuffle_epi32((__m256i)b, 0xf5));
}

BC_INLINE vint v_multiply_wide(vint a, vint b, int bits)
{
	__m256i even = _mm256_srli_epi64(_mm256_mul_epi32((__m256i)a, (__m256i)b), bits);
	__m256i odd = _mm256_slli_epi64(multiply_odd(a, b), 32 - bits);
	return (vint)_mm256_blend_epi32(even, odd, 0xaa);
}

BC_INLINE vint v_dot_wide(vint a, vint b, vint c, vint d, vint bits)
{
	__m256i less_one = (__m256i)(bits - 1);
	__m256i even = _mm256_add_epi64(_mm256_mul_epi32((__m256i)a, (__m256i)b),
					_mm256_mul_epi32((__m256i)c, (__m256i)d));
	__m256i odd = _mm256_add_epi64(multiply_odd(a, b), multiply_odd(c, d));
	even = shift_rounding(even, less_one & UINT32_MAX);
	odd = shift_rounding(odd, _mm256_srli_epi64(less_one, 32));
	return (vint)_mm256_blend_epi32(_mm256_srli_epi64(even, 1), _mm256_slli_epi64(odd, 31),
					0xaa);
}

/* Transposes each 128-bit half. */
BC_INLINE struct vquad transpose(struct vquad rows)
{
	__m256i a = (__m256i)rows.component[0], b = (__m256i)rows.component[1];
	__m256i c = (__m256i)rows.component[2], d = (__m256i)rows.component[3];
	__m256i ab_low = _mm256_unpacklo_epi32(a, b), ab_high = _mm256_unpackhi_epi32(a, b);
	__m256i cd_low = _mm256_unpacklo_epi32(c, d), cd_high = _mm256_unpackhi_epi32(c, d);
	return (struct vquad){ { (vint)_mm256_unpacklo_epi64(ab_low, cd_low),
				 (vint)_mm256_unpackhi_epi64(ab_low, cd_low),
				 (vint)_mm256_unpacklo_epi64(ab_high, cd_high),
				 (vint)_mm256_unpackhi_epi64(ab_high, cd_high) } };
}

BC_INLINE struct vquad v_load_quads(const uint32_t *const from[BC_LANES])
{
	struct vquad rows;
	UNROLLED
	for (int i = 0; i < 4; i++)
		rows.component[i] =
			(vint)_mm256_loadu2_m128i((const void *)from[i + 4], (const void *)from[i]);
	return transpose(rows);
}

BC_INLINE void v_store_quads(uint32_t *to, size_t pitch, struct vquad quads)
{
	quads = transpose(quads);
	UNROLLED
	for (size_t i = 0; i < 4; i++)
		_mm256_storeu2_m128i((void *)(to + (i + 4) * pitch), (void *)(to + i * pitch),
				     (__m256i)quads.component[i]);
}

BC_INLINE void v_store_u16(void *to, vint v)
{
	__m256i low = (__m256i)(v & 0xffff);
	_mm_storeu_si128(to, _mm_packus_epi32(_mm256_castsi256_si128(low),
					      _mm256_extracti128_si256(low, 1)));
}

BC_INLINE void v_stream(void *to, vint v)
{
	_mm256_stream_si256(to, (__m256i)v);
}

BC_INLINE void v_stream_fence(void)
{
	_mm_sfence();
}

BC_INLINE vint u16x2_mulhi(vint a, vint b)
{
	return (vint)_mm256_mulhi_epu16((__m256i)a, (__m256i)b);
}

/* Each byte of pattern is the index of a source byte within the same lane. */
BC_INLINE vint shuffle_bytes(vint v, uint32_t pattern)
{
	return (vint)_mm256_shuffle_epi8((__m256i)v,
					 (__m256i)(v_lane_indices() % 4 * 0x04040404 + pattern));
}

BC_INLINE vint u16x2_duplicate_low(vint v)
{
	return shuffle_bytes(v, 0x01000100);
}

BC_INLINE vint u16x2_duplicate_high(vint v)
{
	return shuffle_bytes(v, 0x03020302);
}

BC_INLINE vint u16x2_pack(vint low, vint high)
{
	return (vint)_mm256_blend_epi16((__m256i)low, (__m256i)(high << 16), 0xaa);
}

BC_INLINE struct vcolor v_unpack_u16(vint pixels)
{
	return (struct vcolor){ shuffle_bytes(pixels, 0x02020000),
				shuffle_bytes(pixels, 0x03030101) };
}

BC_INLINE vint u16x2_add_saturate(vint a, vint b)
{
	return (vint)_mm256_adds_epu16((__m256i)a, (__m256i)b);
}

BC_INLINE vint u16x2_lerp(vint a, vint b, vint weight)
{
	return (vint)_mm256_add_epi16(
		(__m256i)a,
		_mm256_mulhrs_epi16(_mm256_sub_epi16((__m256i)b, (__m256i)a), (__m256i)weight));
}

BC_INLINE vint s16x2_multiply(vint a, vint b)
{
	return (vint)_mm256_mulhrs_epi16((__m256i)a, (__m256i)b);
}

BC_INLINE vint u16x2_subtract_saturate(vint a, vint b)
{
	return (vint)_mm256_subs_epu16((__m256i)a, (__m256i)b);
}

BC_INLINE vint u16x2_min(vint a, vint b)
{
	return (vint)_mm256_min_epu16((__m256i)a, (__m256i)b);
}

BC_INLINE vint u16x2_max(vint a, vint b)
{
	return (vint)_mm256_max_epu16((__m256i)a, (__m256i)b);
}

BC_INLINE vint u16x2_to_offset(vint pairs, uint32_t pitch)
{
	return (vint)_mm256_madd_epi16((__m256i)pairs, (__m256i)v_broadcast_u32(pitch << 16 | 1));
}

BC_INLINE vint u16x2_scale(vint pairs, vint factor)
{
	return pairs * factor;
}

/* The result of gather_pairs(), interleaved as blue, red, green, alpha. */
BC_INLINE __m256 load_four_pairs(const uint32_t *const from[6])
{
	const __m128i by_channel =
		_mm_setr_epi8(0, 4, 2, 6, 1, 5, 3, 7, 8, 12, 10, 14, 9, 13, 11, 15);
	return (__m256)_mm256_shuffle_epi8(gather_pairs(from),
					   _mm256_broadcastsi128_si256(by_channel));
}

BC_INLINE struct vcolor v_lerp_texel_pairs(const uint32_t *const from[BC_LANES], vint weight)
{
	__m256 first = load_four_pairs(from), second = load_four_pairs(from + 2);
	__m256i weights = _mm256_abs_epi8(
		_mm256_sub_epi8((__m256i)shuffle_bytes(weight, 0),
				(__m256i)v_broadcast_u32(0x00010001 << WEIGHT_BITS)));
	return (struct vcolor){
		(vint)_mm256_maddubs_epi16((__m256i)_mm256_shuffle_ps(first, second, 0x88),
					   weights),
		(vint)_mm256_maddubs_epi16((__m256i)_mm256_shuffle_ps(first, second, 0xdd),
					   weights),
	};
}

#ifdef BC_REAL_FLOAT
BC_INLINE vint f_round(vfloat v)
{
	return (vint)_mm256_cvtps_epi32(v);
}

BC_INLINE vfloat f_sqrt(vfloat v)
{
	return _mm256_sqrt_ps(v);
}

BC_INLINE vfloat f_min(vfloat a, vfloat b)
{
	return _mm256_min_ps(a, b);
}

BC_INLINE vfloat f_max(vfloat a, vfloat b)
{
	return _mm256_max_ps(a, b);
}

BC_INLINE vfloat f_reciprocal(vfloat v)
{
	return _mm256_rcp_ps(v);
}

BC_INLINE vfloat f_reciprocal_sqrt(vfloat v)
{
	return _mm256_rsqrt_ps(v);
}

BC_INLINE vint v_lookup16(const uint32_t table[16], vint index)
{
	const __m256i low = _mm256_permutevar8x32_epi32((__m256i)v_load(table), (__m256i)index);
	const __m256i high =
		_mm256_permutevar8x32_epi32((__m256i)v_load(table + 8), (__m256i)index);
	return v_select(index << 28, (vint)high, (vint)low);
}
#endif
