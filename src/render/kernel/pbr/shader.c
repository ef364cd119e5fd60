/* Runs the stages that a material needs, and turns radiance into pixels. */
#include "render/kernel/pbr/shader.h"

#include "render/kernel/pbr/tone_map.h"

static void apply_occlusion(struct pbr_batch *batch)
{
	const struct bc_pbr_state *state = batch->state;
	const float strength = state->occlusion_strength;
	EACH_FRAGMENT (fragment, batch)
		fragment->radiance = vec3_scale(
			fragment->radiance,
			1 - strength + get_scalar(state, fragment, BC_MAP_OCCLUSION, strength));
}

static void add_emission(struct pbr_batch *batch)
{
	const struct bc_pbr_state *state = batch->state;
	EACH_FRAGMENT (fragment, batch)
		fragment->radiance = vec3_add_scaled(
			fragment->radiance,
			get_color(state, fragment, BC_MAP_EMISSIVE, state->emissive),
			state->features & BC_PBR_CLEARCOAT ? 1 - fragment->coat_weight
							   : f_broadcast(1));
}

static void compute_radiance(struct pbr_batch *batch)
{
	const struct bc_pbr_state *state = batch->state;
	if (state->features & BC_PBR_UNLIT) {
		EACH_FRAGMENT (fragment, batch)
			fragment->radiance = fragment->base_color;
		return;
	}
	if (state->features & BC_PBR_IRIDESCENCE)
		apply_iridescence(batch);
	gather_environment_light(batch);
	if (state->features & BC_PBR_TRANSMISSION)
		apply_transmission(batch);
	if (state->features & BC_PBR_SHEEN)
		apply_sheen(batch);
	if (state->features & BC_PBR_CLEARCOAT)
		apply_clearcoat(batch);
	/* Baked occlusion describes indirect light alone. */
	if (has_map(state, BC_MAP_OCCLUSION))
		apply_occlusion(batch);
	add_punctual_lights(batch);
	if (state->features & BC_PBR_EMISSION)
		add_emission(batch);
}

static void encode_pixels(struct pbr_batch *batch, bool opaque, uint32_t *pixels)
{
	const vfloat exposure = f_broadcast(batch->state->view->exposure);
	EACH_FRAGMENT (fragment, batch)
		fragment->radiance = tone_map(vec3_scale(fragment->radiance, exposure));
	EACH_FRAGMENT (fragment, batch) {
		vint pixel = opaque ? v_broadcast(255) : f_round(f_saturate(fragment->alpha) * 255);
		EACH_COMPONENT (k)
			pixel = pixel << 8 |
				f_round(f_clamp(encode_srgb(fragment->radiance.c[k]), 0, 255));
		v_store(pixels, pixel);
		pixels += BC_LANES;
	}
}

void run_pbr_shader(const struct bc_pbr_state *state, const struct pbr_fragment_list *list)
{
	static_assert(BC_LANES <= PBR_LIST_PADDING, "the last vector stays within the list");
	struct pbr_batch batch;
	batch.state = state;
	batch.level_bias = list->coarse;
	for (int first = 0; first < list->count; first += BATCH_VECTORS * BC_LANES) {
		alignas(vint) uint32_t pixels[BATCH_VECTORS * BC_LANES];
		const int count = BC_MIN(list->count - first, BATCH_VECTORS * BC_LANES);
		batch.count = BC_DIVIDE_UP(count, BC_LANES);
		interpolate_attributes(&batch, list, first);
		sample_maps(&batch);
		evaluate_surface(&batch);
		compute_radiance(&batch);
		encode_pixels(&batch, list->opaque, pixels);
		uint32_t *destination = list->destination;
		const uint32_t *locations = list->locations + first;
		UNROLLED
		for (int i = 0; i < count; i++)
			/* The analyzer does not model the vector stores to pixels. */
			/* NOLINTNEXTLINE(clang-analyzer-core.uninitialized.Assign) */
			destination[locations[i] & LOCATION_OFFSET_MASK] = pixels[i];
	}
}
