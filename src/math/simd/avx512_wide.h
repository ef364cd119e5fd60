/* The 16-lane operations of simd.h in AVX-512. Masked broadcasts stand in for gathers: they need no
 * shuffle port, and no microcode update has slowed them. */
#include "math/simd/avx_intrinsics.h"

BC_INLINE vint v_min(vint a, vint b)
{
	return (vint)_mm512_min_epi32((__m512i)a, (__m512i)b);
}

BC_INLINE vint v_max(vint a, vint b)
{
	return (vint)_mm512_max_epi32((__m512i)a, (__m512i)b);
}

BC_INLINE bool v_any_negative(vint v)
{
	return _mm512_movepi32_mask((__m512i)v);
}

BC_INLINE struct vquad v_load_quads(const uint32_t *const from[BC_LANES])
{
	__m512i rows[4];
	UNROLLED
	for (int i = 0; i < 4; i++) {
		rows[i] = _mm512_broadcast_i32x4(_mm_loadu_si128((const void *)from[i]));
		UNROLLED
		for (int part = 1; part < 4; part++)
			rows[i] = _mm512_mask_broadcast_i32x4(
				rows[i], (__mmask16)(15 << 4 * part),
				_mm_loadu_si128((const void *)from[i + 4 * part]));
	}
	const __m512i low[2] = { _mm512_unpacklo_epi32(rows[0], rows[1]),
				 _mm512_unpacklo_epi32(rows[2], rows[3]) };
	const __m512i high[2] = { _mm512_unpackhi_epi32(rows[0], rows[1]),
				  _mm512_unpackhi_epi32(rows[2], rows[3]) };
	return (struct vquad){ { (vint)_mm512_unpacklo_epi64(low[0], low[1]),
				 (vint)_mm512_unpackhi_epi64(low[0], low[1]),
				 (vint)_mm512_unpacklo_epi64(high[0], high[1]),
				 (vint)_mm512_unpackhi_epi64(high[0], high[1]) } };
}

BC_INLINE vint u16x2_mulhi(vint a, vint b)
{
	return (vint)_mm512_mulhi_epu16((__m512i)a, (__m512i)b);
}

BC_INLINE vint u16x2_lerp(vint a, vint b, vint weight)
{
	return (vint)_mm512_add_epi16(
		(__m512i)a,
		_mm512_mulhrs_epi16(_mm512_sub_epi16((__m512i)b, (__m512i)a), (__m512i)weight));
}

/* Each byte of pattern is the index, within the lane, of the byte that replaces it. */
BC_INLINE vint shuffle_bytes(vint v, uint32_t pattern)
{
	return (vint)_mm512_shuffle_epi8((__m512i)v,
					 (__m512i)(v_lane_indices() % 4 * 0x04040404 + pattern));
}

BC_INLINE vint u16x2_duplicate_low(vint v)
{
	return shuffle_bytes(v, 0x01000100);
}

BC_INLINE vint u16x2_duplicate_high(vint v)
{
	return shuffle_bytes(v, 0x03020302);
}

/* The pairs of lanes 0, 1, 4, 5, 8, 9, 12 and 13, each as blues, reds, greens and alphas. */
BC_INLINE __m512 load_eight_pairs(const uint32_t *const from[14])
{
	const __m128i by_channel =
		_mm_setr_epi8(0, 4, 2, 6, 1, 5, 3, 7, 8, 12, 10, 14, 9, 13, 11, 15);
	__m512i pairs = _mm512_broadcastq_epi64(_mm_loadu_si64(from[0]));
	UNROLLED
	for (int i = 1; i < 8; i++)
		pairs = _mm512_mask_broadcastq_epi64(pairs, (__mmask8)(1 << i),
						     _mm_loadu_si64(from[i / 2 * 4 + i % 2]));
	return (__m512)_mm512_shuffle_epi8(pairs, _mm512_broadcast_i32x4(by_channel));
}

BC_INLINE struct vcolor v_lerp_texel_pairs(const uint32_t *const from[BC_LANES], vint weight)
{
	const __m512 first = load_eight_pairs(from), second = load_eight_pairs(from + 2);
	const __m512i weights = _mm512_abs_epi8(
		_mm512_sub_epi8((__m512i)shuffle_bytes(weight, 0),
				(__m512i)v_broadcast_u32(0x00010001 << WEIGHT_BITS)));
	return (struct vcolor){
		(vint)_mm512_maddubs_epi16((__m512i)_mm512_shuffle_ps(first, second, 0x88),
					   weights),
		(vint)_mm512_maddubs_epi16((__m512i)_mm512_shuffle_ps(first, second, 0xdd),
					   weights),
	};
}

BC_INLINE vint f_round(vfloat v)
{
	return (vint)_mm512_cvtps_epi32(v);
}

BC_INLINE vfloat f_sqrt(vfloat v)
{
	return _mm512_sqrt_ps(v);
}

BC_INLINE vfloat f_min(vfloat a, vfloat b)
{
	return _mm512_min_ps(a, b);
}

BC_INLINE vfloat f_max(vfloat a, vfloat b)
{
	return _mm512_max_ps(a, b);
}

BC_INLINE vfloat f_reciprocal(vfloat v)
{
	return _mm512_rcp14_ps(v);
}

BC_INLINE vfloat f_reciprocal_sqrt(vfloat v)
{
	return _mm512_rsqrt14_ps(v);
}

BC_INLINE vint v_lookup16(const uint32_t table[16], vint index)
{
	return (vint)_mm512_permutexvar_epi32((__m512i)index, (__m512i)v_load(table));
}
