/* Draws one meshlet: resolves its state, transforms its vertices and assembles its primitives. */
#include "render/kernel/geometry/primitives.h"

/* Emits a line for each triangle edge k that has the flag first_flag << k. */
static int extract_edges(struct primitives triangles, uint32_t first_flag, uint32_t *indices,
			 uint32_t *normals)
{
	int count = 0;
	for (int edge = 0; edge < 3; edge++)
		for (int i = 0; i < triangles.count; i += BC_LANES) {
			const vint packed = v_load(triangles.indices + i);
			const vint unflagged = v_equal(packed & first_flag << edge, v_broadcast(0));
			const unsigned flagged =
				v_movemask(~(unflagged | get_tail_mask(i, triangles.count)));
			v_compress_store(indices + count,
					 ((packed & 0xffffff) | packed << 24) >> 8 * edge & 0xffff,
					 flagged);
			v_compress_store(normals + count, v_load(triangles.normals + i), flagged);
			count += count_lanes(flagged);
		}
	return count;
}

/* A diffuse term, with UNIT_BITS fractional bits, for each vertex: 1 at the front of the geometry's
 * bounding sphere, 3/8 at its center, and 0 toward the back. */
static void compute_depth_cues(const struct draw_state *state, uint32_t *cues)
{
	const struct bc_draw *draw = state->draw;
	vint axis[3];
	for (int k = 0; k < 3; k++)
		axis[k] =
			v_broadcast((int32_t)((int64_t)draw->clip_matrix[BC_DEPTH][k] *
					      (3 << (UNIT_BITS - 2)) / draw->row_length[BC_DEPTH]));
	for (int i = 0; i < state->meshlet->vertex_count; i += BC_LANES) {
		vint cue = v_broadcast(3 << (UNIT_BITS - 3));
		for (int k = 0; k < 3; k++)
			cue += v_multiply_wide(v_load(state->data + state->layout.position[k] + i),
					       axis[k], BC_POSITION_BITS);
		v_store(cues + i, v_min(cue, v_broadcast(1 << UNIT_BITS)));
	}
}

void draw_primitives(struct tile *tile, struct primitives primitives)
{
	if (tile->state.topology == BC_TRIANGLES)
		draw_triangles(tile, primitives);
	else if (tile->state.topology == BC_LINES)
		draw_lines(tile, primitives);
	else
		draw_points(tile, primitives);
}

void draw_meshlet_data(struct tile *tile, const struct bc_draw *draw,
		       const struct bc_meshlet *meshlet, const uint32_t *data,
		       const struct bc_meshlet_layout *layout, bool needs_clipping)
{
	struct draw_state *state = &tile->state;
	state->draw = draw;
	state->meshlet = meshlet;
	state->data = data;
	state->layout = *layout;
	state->shader = tile->shader;
	resolve_draw_state(state);
	state->allows_inline_normals &= !needs_clipping;
	if (!transform_positions(tile, needs_clipping))
		return;

	uint32_t indices[LIST_CAPACITY], normals[LIST_CAPACITY];
	struct primitives primitives = { state->data + state->layout.primitives,
					 state->data + state->layout.face_normals,
					 meshlet->primitive_count };
	if (meshlet->topology != BC_TRIANGLES) {
		/* Lines and points use the normal of their first vertex as the face normal. */
		if (meshlet->topology == BC_POINTS)
			primitives.count = meshlet->vertex_count;
		const bool has_normals = meshlet->flags & BC_MESHLET_NORMALS;
		for (int i = 0; i < primitives.count; i++) {
			indices[i] = meshlet->topology == BC_POINTS ? (uint32_t)i * 0x010101
								    : primitives.indices[i];
			normals[i] =
				has_normals
					? state->data[state->layout.normals + (indices[i] & 0xff)]
					: 0;
		}
		if (state->lighting == LIGHTING_DEPTH_CUE)
			compute_depth_cues(state, normals);
		primitives = (struct primitives){ indices, normals, primitives.count };
	} else if (state->topology == BC_LINES) {
		primitives = (struct primitives){ indices, normals,
						  extract_edges(primitives, state->edge_flag,
								indices, normals) };
	}
	if (needs_clipping)
		clip_and_draw(tile, primitives);
	else
		draw_primitives(tile, primitives);
}

void draw_meshlet(struct tile *tile, const struct bc_draw *draw, uint32_t index,
		  bool needs_clipping)
{
	const struct bc_meshlet *meshlet = &draw->geometry->meshlets[index];
	const struct bc_meshlet_layout layout = bc_meshlet_get_layout(meshlet);
	const uint32_t *data = draw->geometry->data + meshlet->data;
	/* The arrays are too short for a hardware prefetcher. */
	for (uint32_t word = 0; BC_LANES > 1 && word < layout.second_uv[0]; word += 16)
		__builtin_prefetch(data + word);
	draw_meshlet_data(tile, draw, meshlet, data, &layout, needs_clipping);
}
