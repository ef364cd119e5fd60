/* Samples a material's maps: bilinear, and blended between mip levels near each transition. */
#include "render/kernel/pbr/shader.h"
#include "render/kernel/shade/bilinear.h"

#define TEXEL_ONE (1 << WEIGHT_BITS)

/* To the range from 0 to 1, which also keeps NaN from becoming an address. */
BC_INLINE vfloat wrap_coordinate(vfloat coordinate, enum bc_wrap wrap)
{
	if (wrap == BC_WRAP_REPEAT)
		coordinate -= f_from_int(f_round(coordinate - 0.5f));
	else if (wrap == BC_WRAP_MIRROR)
		coordinate = f_abs(coordinate - 2 * f_from_int(f_round(coordinate * 0.5f)));
	return f_saturate(coordinate);
}

BC_INLINE void compute_taps(struct taps *taps, const struct bc_pbr_sampler *sampler,
			    const vfloat uv[2], vint level, vint snap_mask)
{
	const vint packed_size = v_lookup16(sampler->level_sizes, level);
	const vint size[2] = { packed_size & 0xffff, packed_size >> 16 };
	vint position[2]; /* from the border texel's center */
	UNROLLED
	for (int axis = 0; axis < 2; axis++) {
		const vint last = size[axis] << WEIGHT_BITS;
		position[axis] = f_round(uv[axis] * f_from_int(last) + TEXEL_ONE / 2.0f);
		if (sampler->modes.nearest)
			position[axis] = v_select_bits(
				snap_mask,
				v_min((position[axis] + TEXEL_ONE / 2) & -(uint32_t)TEXEL_ONE,
				      last),
				position[axis]);
		/* The border serves repeating samplers only. */
		if (sampler->modes.wrap[axis] != BC_WRAP_REPEAT)
			position[axis] = v_clamp(position[axis], v_broadcast(TEXEL_ONE), last);
	}
	const vint pitch = size[0] + 2;
	const vint upper = v_lookup16(sampler->level_offsets, level) +
			   (position[1] >> WEIGHT_BITS) * pitch + (position[0] >> WEIGHT_BITS);
	v_store(taps->upper, upper);
	v_store(taps->lower, upper + pitch);
	taps->weights = pack_weights(position[0], position[1] << (31 - WEIGHT_BITS));
}

/* Returns from exactly where weight, which fills both halves of a lane, is 0. */
BC_INLINE struct vcolor lerp_colors(struct vcolor from, struct vcolor to, vint weight)
{
	return (struct vcolor){
		from.blue_red - u16x2_mulhi(from.blue_red, weight) +
			u16x2_mulhi(to.blue_red, weight),
		from.green_alpha - u16x2_mulhi(from.green_alpha, weight) +
			u16x2_mulhi(to.green_alpha, weight),
	};
}

/* Leaves alpha in the range of other texels. */
BC_INLINE struct vcolor square_color(struct vcolor texel)
{
	const vint blue_red = texel.blue_red << (8 - WEIGHT_BITS);
	const vint green_alpha = texel.green_alpha << (8 - WEIGHT_BITS);
	return multiply_colors(
		(struct vcolor){ blue_red, green_alpha },
		(struct vcolor){ blue_red, (green_alpha & 0xffff) | 1U << (24 + WEIGHT_BITS) });
}

/* The square of an sRGB value is close enough to linear light to be filtered in its place. */
BC_INLINE struct vcolor filter_squared_pairs(const uint32_t *const pairs[BC_LANES], vint weights)
{
	return lerp_colors(square_color(v_lerp_texel_pairs(pairs, v_broadcast(0))),
			   square_color(v_lerp_texel_pairs(pairs, v_broadcast(TEXEL_ONE))),
			   u16x2_duplicate_low(weights << (16 - WEIGHT_BITS)));
}

BC_INLINE struct vcolor sample_level(const uint32_t *texels, const struct taps *taps, bool srgb)
{
	const struct tap_addresses addresses = compute_tap_addresses(texels, taps);
	if (!srgb)
		return filter_bilinear(&addresses, taps->weights);
	return lerp_colors(filter_squared_pairs(addresses.upper, taps->weights),
			   filter_squared_pairs(addresses.lower, taps->weights),
			   u16x2_duplicate_high(taps->weights << 1));
}

#define PREFETCH_STEP BC_MIN(BC_LANES, 4)

struct level_taps {
	struct taps finer[BATCH_VECTORS], coarser[BATCH_VECTORS];
	vint coarser_weights[BATCH_VECTORS];
	unsigned blended; /* a bit for each vector that reads the coarser level */
};

BC_INLINE void filter_image(struct pbr_batch *batch, const struct level_taps *taps,
			    const uint32_t *texels, unsigned image, bool srgb)
{
	for (int i = 0; i < batch->count; i++)
		batch->fragments[i].texels[image] = sample_level(texels, &taps->finer[i], srgb);
	EACH_BIT (i, taps->blended) {
		struct vcolor *texel = &batch->fragments[i].texels[image];
		*texel = lerp_colors(*texel, sample_level(texels, &taps->coarser[i], srgb),
				     taps->coarser_weights[i]);
	}
}

/* Adjacent fragments mostly share cache lines, so a few lanes stand for all. */
BC_INLINE void prefetch_taps(struct taps *taps, const uint32_t *const *images, unsigned image_mask)
{
	READ_BACK(*taps);
	EACH_BIT (image, image_mask) {
		UNROLLED
		for (int lane = 0; lane < BC_LANES; lane += PREFETCH_STEP) {
			__builtin_prefetch(images[image] + taps->upper[lane]);
			__builtin_prefetch(images[image] + taps->lower[lane + PREFETCH_STEP - 1]);
		}
	}
}

void sample_images(struct pbr_batch *batch, const struct bc_pbr_sampler *sampler,
		   const uint32_t *const *images)
{
	struct level_taps taps;
	taps.blended = 0;
	const float blend_width = sampler->blend_width;
	for (int i = 0; i < batch->count; i++) {
		const struct texture_lookup *lookup = &batch->fragments[i].lookup;
		const vfloat uv[2] = { wrap_coordinate(lookup->uv[0], sampler->modes.wrap[0]),
				       wrap_coordinate(lookup->uv[1], sampler->modes.wrap[1]) };
		const vfloat shifted =
			f_clamp(lookup->level + (0.5f - blend_width / 2), 0, sampler->last_level);
		const vint level = f_truncate(shifted);
		const vfloat weight =
			(shifted - f_from_int(level) - (1 - blend_width)) * (65535 / blend_width);
		compute_taps(&taps.finer[i], sampler, uv, level, v_sign_mask((vint)lookup->level));
		prefetch_taps(&taps.finer[i], images, sampler->image_mask);
		const vint rounded = v_max(f_truncate(weight), v_broadcast(0));
		if (!v_any_negative(-rounded))
			continue;
		taps.blended |= 1U << i;
		taps.coarser_weights[i] = u16x2_duplicate_low(rounded);
		compute_taps(&taps.coarser[i], sampler, uv, level + ((-rounded) >> 31),
			     v_broadcast(0));
		prefetch_taps(&taps.coarser[i], images, sampler->image_mask);
	}
	READ_BACK(taps);
	EACH_BIT (image, sampler->image_mask & sampler->srgb_mask)
		filter_image(batch, &taps, images[image], image, true);
	EACH_BIT (image, sampler->image_mask & ~sampler->srgb_mask)
		filter_image(batch, &taps, images[image], image, false);
}

BC_INLINE vfloat transform_step(const float row[3], const vfloat step[2])
{
	return row[0] * step[0] + row[1] * step[1];
}

/* The level is that of the longer side of the fragment's footprint. */
BC_INLINE struct texture_lookup compute_lookup(const struct bc_pbr_sampler *sampler,
					       const struct uv_gradients *gradients,
					       float level_bias)
{
	struct texture_lookup lookup;
	vfloat across = {}, down = {};
	UNROLLED
	for (int axis = 0; axis < 2; axis++) {
		vfloat dx = gradients->dx[axis], dy = gradients->dy[axis];
		lookup.uv[axis] = gradients->uv[axis];
		if (sampler->has_transform) {
			const float *row = sampler->transform[axis];
			lookup.uv[axis] = transform_step(row, gradients->uv) + row[2];
			dx = transform_step(row, gradients->dx);
			dy = transform_step(row, gradients->dy);
		}
		dx *= sampler->size[axis];
		dy *= sampler->size[axis];
		across += dx * dx;
		down += dy * dy;
	}
	lookup.level = 0.5f * f_log2_coarse(f_max(across, down)) + level_bias;
	return lookup;
}

void sample_maps(struct pbr_batch *batch)
{
	const struct bc_pbr_state *state = batch->state;
	const float level_bias = batch->level_bias;
	for (int index = 0; index < state->sampler_count; index++) {
		const struct bc_pbr_sampler *sampler = &state->samplers[index];
		EACH_FRAGMENT (fragment, batch)
			fragment->lookup = compute_lookup(
				sampler, &fragment->uv_sets[sampler->uv_set], level_bias);
		sample_images(batch, sampler, state->images);
		if (state->features & BC_PBR_COVERAGE &&
		    sampler->image_mask >> state->map_images[BC_MAP_BASE_COLOR] & 1)
			EACH_FRAGMENT (fragment, batch)
				fragment->reads_alpha = (vint)(fragment->lookup.level <
							       state->first_coverage_level - 0.5f +
								       sampler->blend_width / 2);
	}
}
