/* The PBR vertex stage. It fills the post-transform cache in view space:
 *
 * NORMALS   the normal, and the distance along the camera's axis
 * UVS       both UV sets
 * TANGENTS  the tangent and its handedness, or else the position, from which set-up derives them
 * COLORS    linear red, green, blue and alpha */
#include "render/kernel/pbr/vertices.h"

#include "render/kernel/pbr/pipeline.h"
#include "render/kernel/pbr/setup_layout.h"

void configure_pbr(struct draw_state *state)
{
	const struct bc_material *material = get_material(state->draw, state->meshlet);
	if (state->topology != BC_TRIANGLES || material->display_referred) {
		state->shader = &shaders[BC_SHADING_SMOOTH];
		return;
	}
	state->alpha_is_coverage &= material->basic.map == BC_MAP_BASE_COLOR;
	state->attributes = bc_pbr_get_attributes(state->draw, material, state->meshlet->flags);
	state->setup_size = get_pbr_setup_layout(state->attributes).size;
}

BC_INLINE void store_vertices(struct draw_state *state, enum vertex_array array, int first,
			      struct vec3 xyz, vfloat w)
{
	v_store_quads(
		&state->vertices[array][4 * first], 4,
		(struct vquad){ { (vint)xyz.c[0], (vint)xyz.c[1], (vint)xyz.c[2], (vint)w } });
}

/* Relative to the geometry's origin, which keeps the most precision in differences. */
BC_INLINE struct vec3 load_position(const struct draw_state *state, int first)
{
	struct vec3 stored;
	EACH_COMPONENT (k)
		stored.c[k] = f_from_int(v_load(state->data + state->layout.position[k] + first)) *
			      (1.0f / (1 << BC_POSITION_BITS));
	return transform_direction(state->draw->pbr->linear, stored);
}

static void transform_normals(struct draw_state *state, int count)
{
	const struct bc_pbr_draw *draw = state->draw->pbr;
	for (int i = 0; i < count; i += BC_LANES) {
		struct vec3 normal = {};
		vfloat depth = {};
		if (state->meshlet->flags & BC_MESHLET_NORMALS)
			normal = transform_direction(
				draw->normal_matrix,
				unpack_direction(v_load(state->data + state->layout.normals + i)));
		if (state->attributes & BC_PBR_DEPTH)
			depth = -draw->translation[2] - load_position(state, i).c[2];
		store_vertices(state, NORMALS, i, normal, depth);
	}
}

static void load_uvs(struct draw_state *state, int count)
{
	const unsigned flags = state->meshlet->flags;
	const uint32_t *data = state->data;
	const float scale = 1 / (float)(1 << state->meshlet->uv_bits);
	for (int i = 0; i < count; i += BC_LANES) {
		vfloat uv[4] = {};
		for (int k = 0; flags & BC_MESHLET_UVS && k < 2; k++)
			uv[k] = f_from_int(v_load(data + state->layout.uv[k] + i)) * scale;
		for (int k = 0; state->attributes & BC_PBR_UV1 && k < 2; k++)
			uv[2 + k] = f_from_int(v_load(data + state->layout.second_uv[k] + i)) /
				    (float)(1 << state->meshlet->second_uv_bits);
		store_vertices(state, UVS, i, (struct vec3){ { uv[0], uv[1], uv[2] } }, uv[3]);
	}
}

static void transform_tangents(struct draw_state *state, int count)
{
	const struct bc_pbr_draw *draw = state->draw->pbr;
	const vfloat handedness = f_broadcast(state->draw->mirrored ? -1 : 1);
	for (int i = 0; i < count; i += BC_LANES) {
		if (!(state->meshlet->flags & BC_MESHLET_TANGENTS)) {
			store_vertices(state, TANGENTS, i, load_position(state, i), handedness);
			continue;
		}
		const vint packed = v_load(state->data + state->layout.tangents + i);
		store_vertices(state, TANGENTS, i,
			       transform_direction(draw->linear, unpack_direction(packed)),
			       f_apply_sign(handedness, (vfloat)packed));
	}
}

static void load_colors(struct draw_state *state, int count)
{
	for (int i = 0; i < count; i += BC_LANES) {
		const vint packed = v_load(state->data + state->layout.colors + i);
		struct vec3 color;
		EACH_COMPONENT (k)
			color.c[k] = decode_srgb(f_from_int(packed >> (16 - 8 * k) & 255), 255);
		store_vertices(state, COLORS, i, color, f_from_int(packed >> 24) * (1.0f / 255));
	}
}

void transform_pbr_attributes(struct draw_state *state)
{
	const int count = state->meshlet->vertex_count;
	if (state->meshlet->flags & BC_MESHLET_NORMALS || state->attributes & BC_PBR_DEPTH)
		transform_normals(state, count);
	if (state->attributes & (BC_PBR_UV0 | BC_PBR_UV1))
		load_uvs(state, count);
	if (state->attributes & BC_PBR_TANGENT)
		transform_tangents(state, count);
	if (state->attributes & BC_PBR_COLOR)
		load_colors(state, count);
}
