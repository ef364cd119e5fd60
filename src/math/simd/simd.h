/* Vectors of BC_LANES 32-bit lanes, one register of the target instruction set. Every operation
 * gives the same bits in every instruction set.
 *
 * vint arithmetic is modulo 2^32, and the v_ functions treat lanes as signed. The u16x2_ functions
 * treat each lane as two unsigned 16-bit values. A mask has all or none of a lane's bits set. */
#ifndef BC_MATH_SIMD_SIMD_H
#define BC_MATH_SIMD_SIMD_H

#include "base/common.h"

#include <string.h>

/* Code that works on packed lists, not on 8x8 blocks, defines BC_WIDE_VECTORS first. */
#if defined(BC_ISA_AVX512) && defined(BC_WIDE_VECTORS)
#define BC_LANES 16
#elif defined(BC_ISA_AVX2) || defined(BC_ISA_AVX512)
#define BC_LANES 8
#elif defined(BC_ISA_SSE2) || defined(BC_ISA_NEON)
#define BC_LANES 4
#else
#define BC_LANES 1
#endif

typedef uint32_t vint __attribute__((vector_size(4 * BC_LANES)));
typedef int32_t vsigned __attribute__((vector_size(4 * BC_LANES)));
typedef uint16_t vu16x2 __attribute__((vector_size(4 * BC_LANES)));
typedef float vfloat __attribute__((vector_size(4 * BC_LANES)));
typedef uint32_t vunaligned __attribute__((vector_size(4 * BC_LANES), aligned(4), may_alias));

/* Four consecutive 32-bit values for each lane, transposed. */
struct vquad {
	vint component[4];
};

/* One color per lane, with 16 bits per channel. */
struct vcolor {
	vint blue_red, green_alpha;
};

#define MAX_LANES 8
#define ALL_LANES ((1U << BC_LANES) - 1)

#define UNROLLED _Pragma("GCC unroll 8")
#define EACH_LANE(lane) _Pragma("GCC unroll 16") for (int(lane) = 0; (lane) < BC_LANES; (lane)++)

#define EACH_BIT(bit, bits)                                                                        \
	for (unsigned bit##_left = (bits), (bit) = 0;                                              \
	     bit##_left && ((bit) = (unsigned)__builtin_ctz(bit##_left), true);                    \
	     bit##_left &= bit##_left - 1)

/* Keeps an array in memory, since a load is much cheaper than the lane extract that compilers would
 * put in its place. */
#define READ_BACK(array) __asm__("" : "+m"(array))

/* Keeps a pointer in a register, where compilers would add its terms again at each use. */
#define KEEP_IN_REGISTER(pointer) __asm__("" : "+r"(pointer))

/* Filter weights range from 0 to 1 << WEIGHT_BITS. */
#define WEIGHT_BITS 6

BC_INLINE vint v_broadcast(int32_t value)
{
	return (vint){} + (uint32_t)value;
}

BC_INLINE vint v_broadcast_u32(uint32_t value)
{
	return (vint){} + value;
}

/* Both halves hold a constant with that many fractional bits. */
#define U16X2_CONSTANT(value, bits)                                                                \
	v_broadcast_u32((uint32_t)((value) * (1 << (bits)) + 0.5) * 0x10001)

/* from must be aligned to 4 bytes. */
BC_INLINE vint v_load(const void *from)
{
	return *(const vunaligned *)from;
}

BC_INLINE void v_store(void *to, vint value)
{
	*(vunaligned *)to = value;
}

BC_INLINE int32_t v_extract(vint v, int lane)
{
	return (int32_t)v[lane];
}

BC_INLINE vint v_lane_indices(void)
{
	static const uint32_t indices[] = { 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15 };
	return v_load(indices);
}

BC_INLINE vint v_greater(vint a, vint b)
{
	return (vint)((vsigned)a > (vsigned)b);
}

BC_INLINE vint v_equal(vint a, vint b)
{
	return (vint)(a == b);
}

BC_INLINE vint v_shift_right_signed(vint v, int bits)
{
	return (vint)((vsigned)v >> bits);
}

BC_INLINE vint v_sign_mask(vint v)
{
	return v_shift_right_signed(v, 31);
}

BC_INLINE vint v_negate_where(vint mask, vint v)
{
	return (v ^ mask) - mask;
}

BC_INLINE vint v_select_bits(vint mask, vint yes, vint no)
{
	return (yes & mask) | (no & ~mask);
}

/* A scalar CPU has no 16-bit shift, but can mask a 32-bit one in the same instruction. */
BC_INLINE vint u16x2_shift_right(vint v, int bits)
{
	return BC_LANES == 1 ? v >> bits & (0xffffU >> bits) * 0x10001 : (vint)((vu16x2)v >> bits);
}

/* 0xAARRGGBB to channels of 0 to 255. */
BC_INLINE struct vcolor v_unpack_u8(vint pixels)
{
	return (struct vcolor){ pixels & 0x00ff00ff, u16x2_shift_right(pixels, 8) };
}

/* The high bytes of the channels, as 0xAARRGGBB. */
BC_INLINE vint v_pack_high_bytes(struct vcolor color)
{
	return u16x2_shift_right(color.blue_red, 8) | (color.green_alpha & 0xff00ff00);
}

/* The population count of a v_movemask() result. */
BC_INLINE int count_lanes(unsigned lanes)
{
	if (BC_LANES == 4)
		return (int)(0x4332322132212110 >> 4 * lanes & 7);
	return BC_LANES == 1 ? (int)lanes : __builtin_popcount(lanes);
}

/* For each mask of lanes 0 to n in ascending order, the indices of its set lanes, 4 bits each. */
#define PERMUTATIONS_0(rest) (rest), (rest) << 4
#define PERMUTATIONS_1(rest) PERMUTATIONS_0(rest), PERMUTATIONS_0((rest) << 4 | 1)
#define PERMUTATIONS_2(rest) PERMUTATIONS_1(rest), PERMUTATIONS_1((rest) << 4 | 2)
#define PERMUTATIONS_3(rest) PERMUTATIONS_2(rest), PERMUTATIONS_2((rest) << 4 | 3)
#define PERMUTATIONS_4(rest) PERMUTATIONS_3(rest), PERMUTATIONS_3((rest) << 4 | 4)
#define PERMUTATIONS_5(rest) PERMUTATIONS_4(rest), PERMUTATIONS_4((rest) << 4 | 5)
#define PERMUTATIONS_6(rest) PERMUTATIONS_5(rest), PERMUTATIONS_5((rest) << 4 | 6)
#define PERMUTATIONS_7(rest) PERMUTATIONS_6(rest), PERMUTATIONS_6((rest) << 4 | 7)

/* The indices of the set lanes, in the low 4 bits of the first lanes. */
BC_INLINE vint get_compress_permutation(unsigned lanes)
{
	static const uint32_t permutations[] = {
#if BC_LANES == 8
		PERMUTATIONS_7(0U)
#else
		PERMUTATIONS_3(0U)
#endif
	};
	return v_broadcast_u32(permutations[lanes]) >> 4 * v_lane_indices();
}

/* Each instruction set implements the following. */

BC_INLINE vint v_min(vint a, vint b);
BC_INLINE vint v_max(vint a, vint b);
BC_INLINE bool v_any_negative(vint v);
BC_INLINE struct vquad v_load_quads(const uint32_t *const from[BC_LANES]);
/* (a b) >> 16, unsigned. */
BC_INLINE vint u16x2_mulhi(vint a, vint b);
/* a + (b - a) weight / 2^15, rounded, for a and b under 2^14. Both halves of weight are equal. */
BC_INLINE vint u16x2_lerp(vint a, vint b, vint weight);
/* Copies one half of each lane to both halves. */
BC_INLINE vint u16x2_duplicate_low(vint v);
BC_INLINE vint u16x2_duplicate_high(vint v);
/* Interpolates from[lane][0] and from[lane][1] by the low byte of weight, giving channels of 0 to
 * 255 << WEIGHT_BITS. */
BC_INLINE struct vcolor v_lerp_texel_pairs(const uint32_t *const from[BC_LANES], vint weight);

#ifdef BC_REAL_FLOAT
BC_INLINE vint f_round(vfloat v);
BC_INLINE vfloat f_sqrt(vfloat v);
/* These return b where a is NaN. */
BC_INLINE vfloat f_min(vfloat a, vfloat b);
BC_INLINE vfloat f_max(vfloat a, vfloat b);
/* Estimates, good to 11 bits. Unlike all the above, they differ between instruction sets. */
BC_INLINE vfloat f_reciprocal(vfloat v);
BC_INLINE vfloat f_reciprocal_sqrt(vfloat v);
/* table[index], for an index of 0 to 15. */
BC_INLINE vint v_lookup16(const uint32_t table[16], vint index);
#endif

#if BC_LANES <= MAX_LANES
/* Only the rasterizer needs these, so wide vectors lack them. */

/* Selects by the sign bit alone. */
BC_INLINE vint v_select(vint signs, vint yes, vint no);
#ifdef BC_ISA_AVX512
/* The result of a comparison, in the form that v_blend() is fastest with. */
typedef uint8_t vmask;
/* The lanes where a > b and excluded is not negative. */
BC_INLINE vmask v_test_greater(vint a, vint b, vint excluded);
BC_INLINE vmask v_test_equal(vint a, vint b);
BC_INLINE vint v_blend(vmask mask, vint yes, vint no);
#else
typedef vint vmask;

BC_INLINE vmask v_test_greater(vint a, vint b, vint excluded)
{
	return v_greater(a, b) & ~excluded;
}

BC_INLINE vmask v_test_equal(vint a, vint b)
{
	return v_equal(a, b);
}

BC_INLINE vint v_blend(vmask mask, vint yes, vint no)
{
	return v_select(mask, yes, no);
}
#endif

/* Bit n is the sign of lane n. */
BC_INLINE uint32_t v_movemask(vint v);
BC_INLINE int32_t v_reduce_min(vint v);
/* step * lane index, for a step that is equal in all lanes. */
BC_INLINE vint v_ramp(vint step);
/* Leading zeros minus 1: the largest left shift that keeps a positive v positive. */
BC_INLINE vint v_leading_sign_bits(vint v);
/* (a b) >> bits with a 64-bit product, for bits of 1 to 32. */
BC_INLINE vint v_multiply_wide(vint a, vint b, int bits);
/* (a b + c d) >> bits in 64 bits, rounded, for bits of 1 to 62. */
BC_INLINE vint v_dot_wide(vint a, vint b, vint c, vint d, vint bits);

/* Stores lane n at to + n * pitch. */
BC_INLINE void v_store_quads(uint32_t *to, size_t pitch, struct vquad quads);
/* Stores the lanes of the mask contiguously. The rest of a vector's size at to is overwritten. */
BC_INLINE void v_compress_store(uint32_t *to, vint v, unsigned lanes);
/* Stores the low 16 bits of each lane; to must be even. */
BC_INLINE void v_store_u16(void *to, vint v);
/* A non-temporal store to an aligned address; needs a later v_stream_fence(). */
BC_INLINE void v_stream(void *to, vint v);
BC_INLINE void v_stream_fence(void);

/* a b / 2^15 for signed halves, rounded. They must not both be -2^15. */
BC_INLINE vint s16x2_multiply(vint a, vint b);
/* Combines the low 16 bits of two vectors. */
BC_INLINE vint u16x2_pack(vint low, vint high);
/* Bytes 0 and 2 of each lane from one vector, 1 and 3 from the other. */
BC_INLINE vint v_interleave_bytes(vint even, vint odd);
/* 0xAARRGGBB to channels of 0 to 65535. */
BC_INLINE struct vcolor v_unpack_u16(vint pixels);
BC_INLINE vint u16x2_add_saturate(vint a, vint b);
BC_INLINE vint u16x2_subtract_saturate(vint a, vint b);
BC_INLINE vint u16x2_min(vint a, vint b);
BC_INLINE vint u16x2_max(vint a, vint b);
/* The low half plus pitch times the high half. All three must be under 2^15. */
BC_INLINE vint u16x2_to_offset(vint pairs, uint32_t pitch);
/* Multiplies both halves by the lane's factor; the products must fit 16 bits. */
BC_INLINE vint u16x2_scale(vint pairs, vint factor);

/* Generic implementations, for instruction sets that lack the operation. */

BC_INLINE vint v_dot_wide_generic(vint a, vint b, vint c, vint d, vint bits)
{
	uint32_t result[BC_LANES];
	EACH_LANE (i) {
		int64_t sum = (int64_t)v_extract(a, i) * v_extract(b, i);
		uint64_t total =
			(uint64_t)sum + (uint64_t)((int64_t)v_extract(c, i) * v_extract(d, i));
		result[i] = (uint32_t)(((uint64_t)((int64_t)total >> (bits[i] - 1)) + 1) >> 1);
	}
	return v_load(result);
}

BC_INLINE vint v_leading_sign_bits_generic(vint v)
{
	vint headroom = {};
	UNROLLED
	for (int bits = 16; bits; bits /= 2) {
		vint fits = v_greater(v_broadcast(1 << (31 - bits)), v);
		v = v_select(fits, v << bits, v);
		headroom += fits & v_broadcast(bits);
	}
	return headroom;
}

BC_INLINE struct vcolor v_unpack_u16_generic(vint pixels)
{
	struct vcolor color = v_unpack_u8(pixels);
	return (struct vcolor){ color.blue_red | color.blue_red << 8,
				color.green_alpha | color.green_alpha << 8 };
}

BC_INLINE struct vcolor v_lerp_texels(vint left, vint right, vint weight)
{
	struct vcolor a = v_unpack_u8(left), b = v_unpack_u8(right);
	weight &= 0xff;
	vint rest = (1 << WEIGHT_BITS) - weight;
	return (struct vcolor){ u16x2_scale(a.blue_red, rest) + u16x2_scale(b.blue_red, weight),
				u16x2_scale(a.green_alpha, rest) +
					u16x2_scale(b.green_alpha, weight) };
}

BC_INLINE vint v_lookup16_generic(const uint32_t table[16], vint index)
{
	uint32_t result[BC_LANES];
	EACH_LANE (lane)
		result[lane] = table[index[lane]];
	return v_load(result);
}

BC_INLINE vint u16x2_min_generic(vint a, vint b)
{
	return a - u16x2_subtract_saturate(a, b);
}

BC_INLINE vint u16x2_max_generic(vint a, vint b)
{
	return b + u16x2_subtract_saturate(a, b);
}

BC_INLINE int32_t v_reduce_max(vint v)
{
	return ~v_reduce_min(~v);
}
#endif

#if BC_LANES == 16
#include "math/simd/avx512_wide.h"
#elif defined(BC_ISA_AVX512)
#include "math/simd/avx512.h"
#elif BC_LANES == 8
#include "math/simd/avx2.h"
#elif defined(BC_ISA_SSE2)
#include "math/simd/sse2.h"
#elif defined(BC_ISA_NEON)
#include "math/simd/neon.h"
#else
#include "math/simd/scalar.h"
#endif

/* base + offsets[lane]. A gather is limited by load ports, so offsets are loaded in pairs. */
BC_INLINE void v_compute_addresses(const uint32_t *base, const uint32_t *offsets,
				   const uint32_t *out[BC_LANES])
{
	/* The analyzer does not model the vector store that initializes offsets. */
	/* NOLINTNEXTLINE(clang-analyzer-core.UndefinedBinaryOperatorResult) */
	out[0] = base + offsets[0];
	UNROLLED
	for (int lane = 0; lane + 1 < BC_LANES; lane += 2) {
		uint64_t pair;
		memcpy(&pair, offsets + lane, sizeof pair);
		out[lane] = base + (uint32_t)pair;
		out[lane + 1] = base + (pair >> 32);
	}
}

BC_INLINE struct vcolor multiply_colors(struct vcolor a, struct vcolor b)
{
	return (struct vcolor){ u16x2_mulhi(a.blue_red, b.blue_red),
				u16x2_mulhi(a.green_alpha, b.green_alpha) };
}

BC_INLINE vint v_clamp(vint v, vint low, vint high)
{
	return v_min(v_max(v, low), high);
}

BC_INLINE vint v_abs(vint v)
{
	return v_negate_where(v_sign_mask(v), v);
}

#endif
