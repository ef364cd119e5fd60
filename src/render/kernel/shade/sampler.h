/* Texture sampling: bilinear, from the nearest mip level. Addresses are computed for a whole batch
 * first; fetching and filtering are inline, so that a shader can use the texel from registers. */
#ifndef BC_RENDER_KERNEL_SHADE_SAMPLER_H
#define BC_RENDER_KERNEL_SHADE_SAMPLER_H

#include "render/kernel/shade/batch.h"
#include "render/kernel/shade/bilinear.h"

/* The batch's set-up data must be selected by TEXTURED_BIT. */
void compute_batch_taps(const struct shading_batch *batch, struct taps taps[BATCH_ROWS])
	KERNEL(compute_batch_taps);

/* texels are those of lane 0. */
BC_INLINE struct vcolor sample_texture(const struct lane_setup *lanes, const uint32_t *texels,
				       const struct taps *taps)
{
	struct tap_addresses addresses = compute_tap_addresses(texels, taps);
	EACH_LANE (lane)
		if (!lanes->uniform) {
			const uint32_t *base = get_texture_reference(lanes->setup[lane]).texels;
			addresses.upper[lane] = base + taps->upper[lane];
			addresses.lower[lane] = base + taps->lower[lane];
		}
	return filter_bilinear(&addresses, taps->weights);
}

#endif
