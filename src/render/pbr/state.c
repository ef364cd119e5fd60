/* Converts a material to the shader's uniforms. */
#include "render/pbr/state.h"

#include <math.h>
#include <string.h>

/* Narrow enough that most pixels read one level, and wide enough to hide the transition. */
#define LEVEL_BLEND_WIDTH 0.25f

#define COLOR_MAPS                                                                                 \
	(1U << BC_MAP_BASE_COLOR | 1U << BC_MAP_EMISSIVE | 1U << BC_MAP_SPECULAR_COLOR |           \
	 1U << BC_MAP_SHEEN_COLOR)

static float to_unit(bc_fixed value)
{
	return bc_fixed_to_float(BC_CLAMP(value, 0, BC_ONE));
}

static float to_positive(bc_fixed value)
{
	return bc_fixed_to_float(BC_MAX(value, 0));
}

static bool has_color(const bc_fixed color[3])
{
	return color[0] > 0 || color[1] > 0 || color[2] > 0;
}

unsigned bc_pbr_get_attributes(const struct bc_draw *draw, const struct bc_material *material,
			       unsigned meshlet_flags)
{
	unsigned attributes = draw->pbr->light_count ? BC_PBR_DEPTH : 0;
	if (draw->recolor)
		return attributes;
	const bool needs_tangent =
		material->anisotropy > 0 || bc_pbr_get_tangent_slot(material)->texture;
	if (meshlet_flags & BC_MESHLET_UVS)
		attributes |= BC_PBR_UV0;
	if (meshlet_flags & BC_MESHLET_SECOND_UVS)
		attributes |= BC_PBR_UV0 | BC_PBR_UV1;
	if (needs_tangent && (attributes & BC_PBR_UV0 || meshlet_flags & BC_MESHLET_TANGENTS))
		attributes |= BC_PBR_UV0 | BC_PBR_TANGENT;
	if (meshlet_flags & BC_MESHLET_COLORS)
		attributes |= BC_PBR_COLOR;
	return attributes | (bc_is_transmissive(draw, material) ? BC_PBR_DEPTH : 0);
}

float bc_pbr_get_max_refraction(const struct bc_draw *draw, const struct bc_material *material)
{
	/* The sine of the largest deflection, which a grazing ray has. */
	const float eta = 1 / bc_pbr_get_ior(material), sine = sqrtf(1 - eta * eta);
	const float thickness = to_positive(material->thickness) * draw->pbr->scale;
	return BC_MIN(sine * thickness * draw->pbr->pixels_per_unit, BC_MAX_FRAME_SIZE);
}

void bc_pbr_get_roughness_range(const struct bc_material *material, float range[2])
{
	const float factor = to_unit(material->roughness);
	const float lowest = material->maps[BC_MAP_ROUGHNESS].texture ? 0 : factor;
	range[0] = material->specular_glossiness ? 1 - factor : lowest;
	range[1] = material->specular_glossiness ? 1 - lowest : factor;
}

void bc_pbr_sampler_set_levels(struct bc_pbr_sampler *sampler, const struct bc_texture *texture)
{
	for (int index = 0; index < BC_PBR_LEVELS; index++) {
		const struct bc_level *level =
			&texture->levels[BC_MIN(index, texture->level_count - 1)];
		sampler->level_offsets[index] = (uint32_t)level->offset;
		sampler->level_sizes[index] = (uint32_t)(level->width | level->height << 16);
	}
	sampler->size[0] = (float)texture->levels[0].width;
	sampler->size[1] = (float)texture->levels[0].height;
	sampler->last_level = (float)(texture->level_count - 1);
}

static bool share_addresses(const struct bc_texture_slot *a, const struct bc_texture_slot *b)
{
	return memcmp(&a->texture->levels[0], &b->texture->levels[0], sizeof(struct bc_level)) ==
		       0 &&
	       memcmp(&a->sampler, &b->sampler, sizeof a->sampler) == 0 && a->uv_set == b->uv_set &&
	       a->has_transform == b->has_transform &&
	       (!a->has_transform || memcmp(a->transform, b->transform, sizeof a->transform) == 0);
}

static void init_sampler(struct bc_pbr_sampler *sampler, const struct bc_texture_slot *slot,
			 unsigned attributes)
{
	bc_pbr_sampler_set_levels(sampler, slot->texture);
	sampler->blend_width = LEVEL_BLEND_WIDTH;
	sampler->modes = slot->sampler;
	sampler->uv_set = slot->uv_set && attributes & BC_PBR_UV1;
	sampler->has_transform = slot->has_transform;
	sampler->image_mask = sampler->srgb_mask = 0;
	for (int i = 0; slot->has_transform && i < 6; i++)
		sampler->transform[i / 3][i % 3] = bc_fixed_to_float(slot->transform[i / 3][i % 3]);
}

/* Without its feature a map has no effect, and is not worth sampling. */
static bool is_map_used(enum bc_map map, unsigned features)
{
	static const uint16_t required_features[BC_MAP_COUNT] = {
		[BC_MAP_EMISSIVE] = BC_PBR_EMISSION,
		[BC_MAP_CLEARCOAT] = BC_PBR_CLEARCOAT,
		[BC_MAP_CLEARCOAT_ROUGHNESS] = BC_PBR_CLEARCOAT,
		[BC_MAP_CLEARCOAT_NORMAL] = BC_PBR_CLEARCOAT,
		[BC_MAP_SHEEN_COLOR] = BC_PBR_SHEEN,
		[BC_MAP_SHEEN_ROUGHNESS] = BC_PBR_SHEEN,
		[BC_MAP_TRANSMISSION] = BC_PBR_TRANSMISSION,
		[BC_MAP_THICKNESS] = BC_PBR_TRANSMISSION,
		[BC_MAP_IRIDESCENCE] = BC_PBR_IRIDESCENCE,
		[BC_MAP_IRIDESCENCE_THICKNESS] = BC_PBR_IRIDESCENCE,
		[BC_MAP_ANISOTROPY] = BC_PBR_ANISOTROPY,
	};
	return features & BC_PBR_UNLIT ? map == BC_MAP_BASE_COLOR
				       : !(required_features[map] & ~features);
}

/* Maps that address their texels alike share a sampler, and those in one image share a fetch. */
static void bind_maps(struct bc_pbr_state *state, const struct bc_material *material)
{
	const struct bc_texture_slot *sampler_slots[BC_MAP_COUNT];
	int sampler_count = 0, image_count = 0;
	memset(state->map_images, BC_PBR_NO_IMAGE, sizeof state->map_images);
	for (enum bc_map map = 0; state->attributes & BC_PBR_UV0 && map < BC_MAP_COUNT; map++) {
		const struct bc_texture_slot *slot = &material->maps[map];
		if (!slot->texture || !is_map_used(map, state->features))
			continue;
		int index = 0, image = 0;
		while (index < sampler_count && !share_addresses(sampler_slots[index], slot))
			index++;
		struct bc_pbr_sampler *sampler = &state->samplers[index];
		if (index == sampler_count) {
			sampler_slots[sampler_count++] = slot;
			init_sampler(sampler, slot, state->attributes);
		}
		const bool is_color = COLOR_MAPS >> map & 1;
		/* Alpha is filtered alike in either kind of image. */
		const uint32_t usable = is_color ? sampler->srgb_mask
					: slot->channel == BC_CHANNEL_ALPHA
						? sampler->image_mask
						: sampler->image_mask & ~sampler->srgb_mask;
		while (image < image_count &&
		       !(usable >> image & 1 && state->images[image] == slot->texture->texels))
			image++;
		image_count += image == image_count;
		state->images[image] = slot->texture->texels;
		sampler->image_mask |= 1U << image;
		sampler->srgb_mask |= (uint32_t)is_color << image;
		state->map_images[map] = (uint8_t)image;
		state->map_channels[map] = slot->channel;
	}
	state->sampler_count = sampler_count;
}

static unsigned get_features(const struct bc_pbr_binding *binding,
			     const struct bc_material *material)
{
	const bc_fixed *tint = material->specular_color;
	const bool has_specular = material->specular_glossiness || material->specular != BC_ONE ||
				  tint[0] != BC_ONE || tint[1] != BC_ONE || tint[2] != BC_ONE ||
				  material->maps[BC_MAP_SPECULAR].texture ||
				  material->maps[BC_MAP_SPECULAR_COLOR].texture;
	const bool has_alpha = material->alpha_mode != BC_ALPHA_OPAQUE;
	const struct bc_texture *texture = material->basic.texture;
	const bool has_coverage =
		binding->attributes & BC_PBR_UV0 && material->basic.alpha == BC_ALPHA_MASK &&
		binding->draw->tint >> 24 == 255 && material->basic.map == BC_MAP_BASE_COLOR &&
		texture && texture->first_coverage_level;
	const bool has_anisotropy =
		material->anisotropy > 0 && binding->attributes & BC_PBR_TANGENT;
	return (has_color(material->emissive) ? BC_PBR_EMISSION : 0) |
	       (has_specular ? BC_PBR_SPECULAR : 0) |
	       (material->specular_glossiness ? BC_PBR_GLOSSINESS : 0) |
	       (material->clearcoat > 0 ? BC_PBR_CLEARCOAT : 0) |
	       (has_color(material->sheen_color) ? BC_PBR_SHEEN : 0) |
	       (bc_is_transmissive(binding->draw, material) ? BC_PBR_TRANSMISSION : 0) |
	       (material->iridescence > 0 ? BC_PBR_IRIDESCENCE : 0) |
	       (has_anisotropy ? BC_PBR_ANISOTROPY : 0) | (material->unlit ? BC_PBR_UNLIT : 0) |
	       (has_alpha ? BC_PBR_ALPHA : 0) | (has_coverage ? BC_PBR_COVERAGE : 0);
}

static void set_base_factors(struct bc_pbr_state *state, const struct bc_material *material,
			     uint32_t srgb_tint)
{
	const float ior = bc_pbr_get_ior(material), amplitude = (ior - 1) / (ior + 1);
	const float f0 = material->specular_glossiness ? 1 : amplitude * amplitude;
	for (int k = 0; k < 3; k++) {
		const float tint = to_unit(bc_decode_srgb(srgb_tint >> (16 - 8 * k) & 255));
		state->base_color[k] = to_unit(material->base_color[k]) * tint;
		state->emissive[k] = to_positive(material->emissive[k]) *
				     to_positive(material->emissive_strength) * tint;
		state->dielectric_f0[k] = f0 * to_positive(material->specular_color[k]);
	}
	state->base_color[3] =
		(material->alpha_mode == BC_ALPHA_OPAQUE ? 1 : to_unit(material->base_color[3])) *
		(float)(srgb_tint >> 24) / 255;
	state->metallic = material->specular_glossiness ? 0 : to_unit(material->metallic);
	state->alpha_cutoff = (material->basic.cutoff - 0.5f) / 255;
	if (material->basic.texture)
		state->first_coverage_level = (float)material->basic.texture->first_coverage_level;
	state->roughness = to_unit(material->roughness);
	state->normal_scale = bc_fixed_to_float(material->normal_scale);
	state->occlusion_strength = to_unit(material->occlusion_strength);
	state->ior = ior;
	state->specular = to_unit(material->specular);
}

static void set_layer_factors(struct bc_pbr_state *state, const struct bc_material *material)
{
	state->clearcoat = to_unit(material->clearcoat);
	state->clearcoat_roughness = to_unit(material->clearcoat_roughness);
	state->clearcoat_normal_scale = bc_fixed_to_float(material->clearcoat_normal_scale);
	for (int k = 0; k < 3; k++)
		state->sheen_color[k] = to_unit(material->sheen_color[k]);
	state->sheen_roughness = to_unit(material->sheen_roughness);
	state->iridescence = to_unit(material->iridescence);
	state->iridescence_ior = bc_fixed_to_float(BC_MAX(material->iridescence_ior, BC_ONE));
	for (int k = 0; k < 2; k++)
		state->iridescence_thickness[k] = to_positive(material->iridescence_thickness[k]);
	state->anisotropy = to_unit(material->anisotropy);
	if (state->features & BC_PBR_ANISOTROPY) {
		state->anisotropy_direction[0] =
			cosf(bc_fixed_to_float(material->anisotropy_rotation));
		state->anisotropy_direction[1] =
			sinf(bc_fixed_to_float(material->anisotropy_rotation));
	}
}

static void set_volume_factors(struct bc_pbr_state *state, const struct bc_draw *draw,
			       const struct bc_material *material)
{
	const float thickness = to_positive(material->thickness);
	const float distance = to_positive(material->attenuation_distance);
	state->transmission = to_unit(material->transmission);
	state->thickness = thickness * draw->pbr->scale;
	state->max_refraction = bc_pbr_get_max_refraction(draw, material);
	for (int k = 0; k < 3; k++) {
		const float color = BC_MAX(to_unit(material->attenuation_color[k]), 1e-20f);
		state->log_transmittance[k] =
			distance > 0 ? log2f(color) * thickness / distance : 0;
	}
}

void bc_pbr_state_init(struct bc_pbr_state *state, const struct bc_pbr_view *view,
		       const struct bc_pbr_binding *binding)
{
	const struct bc_draw *draw = binding->draw;
	const struct bc_material *material = binding->material;
	struct bc_material recolored;
	if (draw->recolor) {
		recolored = bc_material_make(draw->color, BC_NONE);
		material = &recolored;
	}
	state->view = view;
	state->attributes = binding->attributes;
	state->features = get_features(binding, material);
	state->lights = draw->pbr->lights;
	state->light_count = draw->pbr->light_count;
	set_base_factors(state, material, draw->tint);
	set_layer_factors(state, material);
	if (state->features & BC_PBR_TRANSMISSION)
		set_volume_factors(state, draw, material);
	bind_maps(state, material);
}
