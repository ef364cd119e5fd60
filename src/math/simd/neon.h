/* The operations of simd.h in NEON, for ARM64 and ARMv7. */
#include <arm_neon.h>

#ifdef __arm__
#include "math/simd/armv7.h"
#endif

BC_INLINE vint v_min(vint a, vint b)
{
	return (vint)vminq_s32((int32x4_t)a, (int32x4_t)b);
}

BC_INLINE vint v_max(vint a, vint b)
{
	return (vint)vmaxq_s32((int32x4_t)a, (int32x4_t)b);
}

BC_INLINE vint v_select(vint signs, vint yes, vint no)
{
	return (vint)vbslq_u32((uint32x4_t)v_sign_mask(signs), (uint32x4_t)yes, (uint32x4_t)no);
}

BC_INLINE uint32_t v_movemask(vint v)
{
	return vaddvq_u32((uint32x4_t)(v_sign_mask(v) & (vint){ 1, 2, 4, 8 }));
}

BC_INLINE bool v_any_negative(vint v)
{
	return v_reduce_min(v) < 0;
}

BC_INLINE int32_t v_reduce_min(vint v)
{
	return vminvq_s32((int32x4_t)v);
}

BC_INLINE vint v_ramp(vint step)
{
	return step * v_lane_indices();
}

BC_INLINE vint v_leading_sign_bits(vint v)
{
	return (vint)vclsq_s32((int32x4_t)v);
}

BC_INLINE int64x2_t multiply_low(vint a, vint b)
{
	return vmull_s32(vget_low_s32((int32x4_t)a), vget_low_s32((int32x4_t)b));
}

BC_INLINE int64x2_t multiply_high(vint a, vint b)
{
	return vmull_s32(vget_high_s32((int32x4_t)a), vget_high_s32((int32x4_t)b));
}

BC_INLINE vint low_words(int64x2_t low, int64x2_t high)
{
	return (vint)vuzpq_s32((int32x4_t)low, (int32x4_t)high).val[0];
}

BC_INLINE vint v_multiply_wide(vint a, vint b, int bits)
{
	return low_words(multiply_low(a, b) >> bits, multiply_high(a, b) >> bits);
}

BC_INLINE vint v_dot_wide(vint a, vint b, vint c, vint d, vint bits)
{
	int32x4_t down = (int32x4_t)-bits;
	int64x2_t low = vaddq_s64(multiply_low(a, b), multiply_low(c, d));
	int64x2_t high = vaddq_s64(multiply_high(a, b), multiply_high(c, d));
	return low_words(vrshlq_s64(low, vmovl_s32(vget_low_s32(down))),
			 vrshlq_s64(high, vmovl_s32(vget_high_s32(down))));
}

BC_INLINE struct vquad transpose(vint a, vint b, vint c, vint d)
{
	uint32x4x2_t ac = vzipq_u32((uint32x4_t)a, (uint32x4_t)c);
	uint32x4x2_t bd = vzipq_u32((uint32x4_t)b, (uint32x4_t)d);
	uint32x4x2_t low = vzipq_u32(ac.val[0], bd.val[0]), high = vzipq_u32(ac.val[1], bd.val[1]);
	return (struct vquad){ { (vint)low.val[0], (vint)low.val[1], (vint)high.val[0],
				 (vint)high.val[1] } };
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
	const vint from = get_compress_permutation(lanes) & 3;
	v_store(to, (vint)vqtbl1q_u8((uint8x16_t)v, (uint8x16_t)(from * 0x04040404 + 0x03020100)));
}

BC_INLINE void v_store_u16(void *to, vint v)
{
	vst1_u16(to, vmovn_u32((uint32x4_t)v));
}

/* ARM cores detect sequential full-line writes and stream them automatically. */
BC_INLINE void v_stream(void *to, vint v)
{
	v_store(to, v);
}

BC_INLINE void v_stream_fence(void)
{
}

BC_INLINE vint u16x2_mulhi(vint a, vint b)
{
	uint32x4_t low = vmull_u16(vget_low_u16((uint16x8_t)a), vget_low_u16((uint16x8_t)b));
	uint32x4_t high = vmull_high_u16((uint16x8_t)a, (uint16x8_t)b);
	return (vint)vuzpq_u16((uint16x8_t)low, (uint16x8_t)high).val[1];
}

BC_INLINE vint u16x2_pack(vint low, vint high)
{
	return (vint)vtrnq_u16((uint16x8_t)low, (uint16x8_t)high).val[0];
}

BC_INLINE vint v_interleave_bytes(vint even, vint odd)
{
	return (vint)vbslq_u8((uint8x16_t)v_broadcast_u32(0x00ff00ff), (uint8x16_t)even,
			      (uint8x16_t)odd);
}

BC_INLINE struct vcolor v_unpack_u16(vint pixels)
{
	uint8x16x2_t doubled = vtrnq_u8((uint8x16_t)pixels, (uint8x16_t)pixels);
	return (struct vcolor){ (vint)doubled.val[0], (vint)doubled.val[1] };
}

BC_INLINE vint u16x2_duplicate_low(vint v)
{
	return (vint)vtrnq_u16((uint16x8_t)v, (uint16x8_t)v).val[0];
}

BC_INLINE vint u16x2_duplicate_high(vint v)
{
	return (vint)vtrnq_u16((uint16x8_t)v, (uint16x8_t)v).val[1];
}

BC_INLINE vint u16x2_add_saturate(vint a, vint b)
{
	return (vint)vqaddq_u16((uint16x8_t)a, (uint16x8_t)b);
}

BC_INLINE vint u16x2_lerp(vint a, vint b, vint weight)
{
	return (vint)vaddq_s16((int16x8_t)a, vqrdmulhq_s16(vsubq_s16((int16x8_t)b, (int16x8_t)a),
							   (int16x8_t)weight));
}

BC_INLINE vint s16x2_multiply(vint a, vint b)
{
	return (vint)vqrdmulhq_s16((int16x8_t)a, (int16x8_t)b);
}

BC_INLINE vint u16x2_subtract_saturate(vint a, vint b)
{
	return (vint)vqsubq_u16((uint16x8_t)a, (uint16x8_t)b);
}

BC_INLINE vint u16x2_min(vint a, vint b)
{
	return (vint)vminq_u16((uint16x8_t)a, (uint16x8_t)b);
}

BC_INLINE vint u16x2_max(vint a, vint b)
{
	return (vint)vmaxq_u16((uint16x8_t)a, (uint16x8_t)b);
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
	uint32x4x2_t sides = vuzpq_u32(vcombine_u32(vld1_u32(from[0]), vld1_u32(from[1])),
				       vcombine_u32(vld1_u32(from[2]), vld1_u32(from[3])));
	/* Blue and red, then green and alpha, each with the left texels in its low half. */
	uint8x16x2_t channels = vuzpq_u8((uint8x16_t)sides.val[0], (uint8x16_t)sides.val[1]);
	uint8x16_t duplicated = (uint8x16_t)u16x2_duplicate_low(weight);
	uint8x16_t right_weight = vuzpq_u8(duplicated, duplicated).val[0];
	uint8x8_t rest = vsub_u8(vdup_n_u8(1 << WEIGHT_BITS), vget_low_u8(right_weight));
	return (struct vcolor){
		(vint)vmlal_high_u8(vmull_u8(vget_low_u8(channels.val[0]), rest), channels.val[0],
				    right_weight),
		(vint)vmlal_high_u8(vmull_u8(vget_low_u8(channels.val[1]), rest), channels.val[1],
				    right_weight),
	};
}

#ifdef BC_REAL_FLOAT
BC_INLINE vint f_round(vfloat v)
{
	return (vint)vcvtnq_s32_f32((float32x4_t)v);
}

BC_INLINE vfloat f_sqrt(vfloat v)
{
	return (vfloat)vsqrtq_f32((float32x4_t)v);
}

BC_INLINE vfloat f_min(vfloat a, vfloat b)
{
	return (vfloat)vminnmq_f32((float32x4_t)a, (float32x4_t)b);
}

BC_INLINE vfloat f_max(vfloat a, vfloat b)
{
	return (vfloat)vmaxnmq_f32((float32x4_t)a, (float32x4_t)b);
}

BC_INLINE vfloat f_reciprocal(vfloat v)
{
	const float32x4_t estimate = vrecpeq_f32((float32x4_t)v);
	return (vfloat)(estimate * vrecpsq_f32((float32x4_t)v, estimate));
}

BC_INLINE vfloat f_reciprocal_sqrt(vfloat v)
{
	const float32x4_t estimate = vrsqrteq_f32((float32x4_t)v);
	return (vfloat)(estimate * vrsqrtsq_f32((float32x4_t)v * estimate, estimate));
}

BC_INLINE vint v_lookup16(const uint32_t table[16], vint index)
{
#ifdef __aarch64__
	return (vint)vqtbl4q_u8(vld1q_u8_x4((const uint8_t *)table),
				(uint8x16_t)(index * 0x04040404 + 0x03020100));
#else
	return v_lookup16_generic(table, index);
#endif
}
#endif
