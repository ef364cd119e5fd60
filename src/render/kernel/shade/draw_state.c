/* Resolves a meshlet's material, its draw and the shader into one draw state. */
#include "math/fixed.h"
#include "render/kernel/geometry/primitives.h"

/* The limits of bc_meshlet.uv_bits, and the largest stored coordinate. */
#define MIN_UV_BITS 12
#define UV_RANGE_BITS (UV_BITS - UV_EXTRA_BITS)

static enum lighting get_lighting(const struct bc_meshlet *meshlet)
{
	const bool has_normals = meshlet->flags & BC_MESHLET_NORMALS;
	if (meshlet->topology == BC_TRIANGLES)
		return has_normals ? LIGHTING_SMOOTH : LIGHTING_SPECULAR;
	if (meshlet->topology == BC_POINTS)
		return has_normals ? LIGHTING_SPECULAR : LIGHTING_DEPTH_CUE;
	return LIGHTING_NONE;
}

/* Returns the fractional bits of the transformed coordinates. */
static int set_uv_transform(struct draw_state *state, const struct bc_texture_slot *slot)
{
	const int stored_bits = state->meshlet->uv_bits;
	bc_fixed linear[4], offsets[2];
	uint64_t bound = 0;
	for (int axis = 0; axis < 2; axis++) {
		const bc_fixed *row = slot->transform[axis];
		for (int k = 0; k < 2; k++)
			linear[2 * axis + k] = BC_CLAMP(row[k], -BC_ONE * 4096, BC_ONE * 4096);
		/* Two periods suit both repeat and mirror, and keep a scrolling texture exact. */
		offsets[axis] = slot->sampler.wrap[axis] == BC_WRAP_CLAMP
					? BC_CLAMP(row[2], -BC_ONE * 4096, BC_ONE * 4096)
					: row[2] % (2 * BC_ONE);
		const uint64_t scale =
			bc_magnitude(linear[2 * axis]) + bc_magnitude(linear[2 * axis + 1]);
		bound |= (scale << (UV_RANGE_BITS - stored_bits)) + bc_magnitude(offsets[axis]);
	}
	const int integer_bits = 32 - __builtin_clzll(bound | UINT32_MAX);
	const int bits = BC_MAX(UV_RANGE_BITS - integer_bits, MIN_UV_BITS);
	const int matrix_bits = BC_MIN(30 - integer_bits + UV_RANGE_BITS - stored_bits, 32);
	for (int axis = 0; axis < 2; axis++) {
		for (int k = 0; k < 2; k++)
			state->uv_matrix[axis][k] =
				(int32_t)(linear[2 * axis + k] >> (32 - matrix_bits));
		state->uv_matrix[axis][2] = (int32_t)(offsets[axis] >> (32 - bits));
	}
	state->uv_shift = stored_bits + matrix_bits - bits;
	return bits;
}

static uint32_t get_texture_mode(struct draw_state *state, const struct bc_texture_slot *slot)
{
	const int bits =
		slot->has_transform ? set_uv_transform(state, slot) : state->meshlet->uv_bits;
	const uint32_t precision = (uint32_t)(bits + UV_EXTRA_BITS);
	uint32_t filter = (uint32_t)slot->sampler.nearest << MODE_NEAREST_BIT, wraps = 0;
	for (int axis = 0; axis < 2; axis++) {
		const enum bc_wrap wrap = slot->sampler.wrap[axis];
		filter |= (uint32_t)(wrap != BC_WRAP_REPEAT && state->texture->border_repeats[axis])
			  << MODE_AVOIDS_BORDER_BIT(axis);
		wraps |= (uint32_t)(wrap == BC_WRAP_REPEAT) << MODE_REPEATS_BIT(axis) |
			 (uint32_t)(wrap == BC_WRAP_MIRROR) << MODE_MIRRORS_BIT(axis);
	}
	if (precision == UV_BITS && !filter && !slot->has_transform &&
	    !(state->meshlet->flags & BC_MESHLET_UVS_WRAP))
		return precision;
	return precision | filter | wraps | 1U << MODE_WRAPS_BIT;
}

/* Returns whether vertex and texel alpha apply. */
static bool apply_material(struct draw_state *state)
{
	const struct bc_basic_material *material =
		&state->draw->materials[state->meshlet->material].basic;
	state->color = material->color | (material->alpha == BC_ALPHA_OPAQUE ? OPAQUE : 0);
	state->alpha_cutoff = material->cutoff;
	state->has_vertex_colors = state->meshlet->flags & BC_MESHLET_COLORS;
	if (material->unlit || (state->lighting == LIGHTING_DEPTH_CUE &&
				(state->has_vertex_colors || material->texture)))
		state->lighting = LIGHTING_NONE;
	state->texture = material->texture;
	if (state->texture) {
		const struct bc_texture_slot *slot =
			&state->draw->materials[state->meshlet->material].maps[material->map];
		state->has_uv_transform = slot->has_transform;
		state->texture_mode = get_texture_mode(state, slot);
		state->alpha_is_coverage =
			state->alpha_mode == BC_ALPHA_MASK && state->texture->first_coverage_level;
	}
	return material->alpha != BC_ALPHA_OPAQUE && !material->ignores_texture_alpha;
}

void resolve_draw_state(struct draw_state *state)
{
	const struct bc_draw *draw = state->draw;
	const struct bc_meshlet *meshlet = state->meshlet;
	state->has_attributes = false;
	state->topology = meshlet->topology;
	state->cull_back_faces = culls_back_faces(state->shader, draw, meshlet);
	state->alpha_mode = get_alpha_mode(state->shader, draw, meshlet);
	state->lighting = get_lighting(meshlet);
	state->color = draw->color;
	state->has_vertex_colors = false;
	state->texture = nullptr;
	state->alpha_is_coverage = false;
	state->depth_layer = draw->materials[meshlet->material].depth_layer;

	const bool uses_alpha =
		!bc_is_recolored(draw, get_material(draw, meshlet)) && apply_material(state);
	if (draw->tint != UINT32_MAX)
		state->color = bc_color_multiply(state->color, draw->tint);
	state->constant_alpha = uses_alpha ? 0 : (uint8_t)(state->color >> 24);
	if (!uses_alpha)
		state->color &= ~OPAQUE;

	state->setup_size = state->has_vertex_colors ? SETUP_MAX_SIZE
			    : state->texture         ? SETUP_COLORS
						     : SETUP_Q;
	if (state->shader->configure)
		state->shader->configure(state);
	const bool is_plain = state->shader->set_up == set_up_blinn_phong &&
			      state->alpha_mode == BC_ALPHA_OPAQUE && !state->texture &&
			      !state->has_vertex_colors;
	state->allows_inline_normals = is_plain && state->lighting == LIGHTING_SMOOTH;
	state->has_constant_colors = is_plain && state->lighting != LIGHTING_SMOOTH;
	if (state->has_constant_colors)
		state->setup_size = 0;
}
