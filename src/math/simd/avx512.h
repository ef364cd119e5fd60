/* The 8-lane operations of simd.h in AVX-512VL. */
#include "math/simd/avx_common.h"

BC_INLINE vint v_select(vint signs, vint yes, vint no)
{
	return (vint)_mm256_mask_blend_epi32(_mm256_movepi32_mask((__m256i)signs), (__m256i)no,
					     (__m256i)yes);
}

BC_INLINE vmask v_test_greater(vint a, vint b, vint excluded)
{
	return _mm256_mask_cmpgt_epi32_mask(
		_mm256_cmpge_epi32_mask((__m256i)excluded, _mm256_setzero_si256()), (__m256i)a,
		(__m256i)b);
}

BC_INLINE vmask v_test_equal(vint a, vint b)
{
	return _mm256_cmpeq_epi32_mask((__m256i)a, (__m256i)b);
}

BC_INLINE vint v_blend(vmask mask, vint yes, vint no)
{
	return (vint)_mm256_mask_blend_epi32(mask, (__m256i)no, (__m256i)yes);
}

BC_INLINE vint v_leading_sign_bits(vint v)
{
	return (vint)_mm256_lzcnt_epi32((__m256i)v) - 1;
}

BC_INLINE __m256i shift_rounding(__m256i sum, __m256i bits_less_one)
{
	return _mm256_srav_epi64(sum, bits_less_one) + 1;
}

/* Through a register, because compressing to memory is microcoded on AMD. */
BC_INLINE void v_compress_store(uint32_t *to, vint v, unsigned lanes)
{
	v_store(to, (vint)_mm256_mask_compress_epi32((__m256i)v, (__mmask8)lanes, (__m256i)v));
}

BC_INLINE vint v_interleave_bytes(vint even, vint odd)
{
	return v_select_bits(v_broadcast_u32(0x00ff00ff), even, odd);
}

BC_INLINE __m256i gather_pairs(const uint32_t *const from[6])
{
	__m256i pairs = _mm256_broadcastq_epi64(_mm_loadu_si64(from[0]));
	UNROLLED
	for (int i = 1; i < 4; i++)
		pairs = _mm256_mask_broadcastq_epi64(pairs, (__mmask8)(1 << i),
						     _mm_loadu_si64(from[i / 2 * 4 + i % 2]));
	return pairs;
}
