/* The operations of simd.h in AVX2. */
#include "math/simd/avx_common.h"

BC_INLINE vint v_select(vint signs, vint yes, vint no)
{
	return (vint)_mm256_blendv_ps((__m256)no, (__m256)yes, (__m256)signs);
}

BC_INLINE vint v_leading_sign_bits(vint v)
{
	return v_leading_sign_bits_generic(v);
}

/* AVX2 has no arithmetic 64-bit shift, so a negative sum is shifted as its complement. */
BC_INLINE __m256i shift_rounding(__m256i sum, __m256i bits_less_one)
{
	__m256i negative = _mm256_cmpgt_epi64(_mm256_setzero_si256(), sum);
	return (_mm256_srlv_epi64(sum ^ negative, bits_less_one) ^ negative) + 1;
}

BC_INLINE void v_compress_store(uint32_t *to, vint v, unsigned lanes)
{
	v_store(to, (vint)_mm256_permutevar8x32_epi32((__m256i)v,
						      (__m256i)get_compress_permutation(lanes)));
}

BC_INLINE vint v_interleave_bytes(vint even, vint odd)
{
	return (vint)_mm256_blendv_epi8((__m256i)odd, (__m256i)even,
					(__m256i)v_broadcast_u32(0x00ff00ff));
}

BC_INLINE __m256i broadcast_pair(const uint32_t *from)
{
	return _mm256_broadcastq_epi64(_mm_loadu_si64(from));
}

BC_INLINE __m256i gather_pairs(const uint32_t *const from[6])
{
	__m256i low = _mm256_blend_epi32(broadcast_pair(from[0]), broadcast_pair(from[1]), 0xcc);
	__m256i high = _mm256_blend_epi32(broadcast_pair(from[4]), broadcast_pair(from[5]), 0xcc);
	return _mm256_blend_epi32(low, high, 0xf0);
}
