/* Bilinear filtering of 8-bit texels, for every shader. */
#ifndef BC_RENDER_KERNEL_SHADE_BILINEAR_H
#define BC_RENDER_KERNEL_SHADE_BILINEAR_H

#include "math/simd/simd.h"

/* The offsets of the two horizontal texel pairs that each lane filters. */
struct taps {
	alignas(vint) uint32_t upper[BC_LANES], lower[BC_LANES];
	vint weights; /* u16x2: x in WEIGHT_BITS, y in 15 bits */
};

/* The low half of x and the high half of y hold the fractions, aligned as in struct taps. */
BC_INLINE vint pack_weights(vint x, vint y)
{
	return (x & ((1 << WEIGHT_BITS) - 1)) |
	       (y & ((1U << WEIGHT_BITS) - 1) << (31 - WEIGHT_BITS));
}

/* The vertical step, from the results of the horizontal one. */
BC_INLINE struct vcolor mix_rows(struct vcolor upper, struct vcolor lower, vint weights)
{
	const vint lower_weight = u16x2_duplicate_high(weights);
	return (struct vcolor){ u16x2_lerp(upper.blue_red, lower.blue_red, lower_weight),
				u16x2_lerp(upper.green_alpha, lower.green_alpha, lower_weight) };
}

/* The addresses of the texel pairs. */
struct tap_addresses {
	const uint32_t *upper[BC_LANES], *lower[BC_LANES];
};

BC_INLINE struct tap_addresses compute_tap_addresses(const uint32_t *texels,
						     const struct taps *taps)
{
	struct tap_addresses addresses;
	v_compute_addresses(texels, taps->upper, addresses.upper);
	v_compute_addresses(texels, taps->lower, addresses.lower);
	return addresses;
}

BC_INLINE struct vcolor filter_bilinear(const struct tap_addresses *addresses, vint weights)
{
	return mix_rows(v_lerp_texel_pairs(addresses->upper, weights),
			v_lerp_texel_pairs(addresses->lower, weights), weights);
}

#endif
