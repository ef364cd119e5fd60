/* Fragment merging (Fatahalian et al., 2010). Two smooth triangles that share a vertex have the
 * same attributes where they meet, so one shaded fragment serves both in a pixel, or under coarse
 * shading in a 2x2 quad. Creases, seams and silhouettes share no vertex, and keep their
 * resolution. */
#include "render/kernel/pbr/pipeline.h"

BC_INLINE vint gather(const uint32_t *table, vint indices)
{
	uint32_t values[BC_LANES];
	EACH_LANE (lane)
		values[lane] = table[indices[lane]];
	return v_load(values);
}

/* Negative for a color, another shader's reference or a flat triangle. */
BC_INLINE vint load_merge_keys(const struct tile *tile, vint visibility)
{
	const vint is_pbr = v_sign_mask(~visibility & visibility << (31 - PBR_BIT));
	const vint offsets = visibility & ((1U << BINDING_SHIFT) - 1) & is_pbr;
	return gather(tile->bindings.merge_keys, offsets >> MERGE_KEY_SHIFT) | ~is_pbr;
}

/* Negative where the triangles are of one list and share a vertex. */
BC_INLINE vint are_adjacent(vint a, vint b)
{
	vint zero_bytes = {}, vertices = b & 0xffffff;
	UNROLLED
	for (int rotation = 0; rotation < 3; rotation++) {
		const vint difference = a ^ vertices;
		zero_bytes |= (difference - 0x010101) & ~difference;
		vertices = (vertices >> 8 | vertices << 16) & 0xffffff;
	}
	return -(zero_bytes & 0x808080) & v_equal((a ^ b) >> 24, v_broadcast(0)) & ~a;
}

int merge_pbr_fragments(const struct tile *tile, struct fragment_array fragments)
{
	int kept = 0;
	v_store(fragments.references + fragments.count, v_broadcast_u32(OPAQUE));
	v_store(fragments.locations + fragments.count, v_broadcast(0));
	for (int i = 0; i < fragments.count; i += BC_LANES) {
		const vint references = v_load(fragments.references + i);
		const vint locations = v_load(fragments.locations + i);
		const vint pixels = (locations >> LOCATION_Y_SHIFT) * PITCH +
				    (locations >> LOCATION_X_SHIFT & (BC_TILE_WIDTH - 1));
		const vint merged =
			are_adjacent(load_merge_keys(tile, references),
				     load_merge_keys(tile, gather(tile->sample_buffers, pixels)));
		const unsigned lanes = v_movemask(merged | references) ^ ALL_LANES;
		v_compress_store(fragments.references + kept, references, lanes);
		v_compress_store(fragments.locations + kept, locations, lanes);
		kept += count_lanes(lanes);
	}
	return kept;
}

/* Negative where a and b are the same PBR triangle, or smooth and adjacent. */
BC_INLINE vint can_merge(vint a, vint a_keys, vint b, vint b_keys)
{
	return (v_equal(a, b) & ~a & a << (31 - PBR_BIT)) | are_adjacent(a_keys, b_keys);
}

void merge_pbr_quads(const struct tile *tile, const uint32_t *block, struct quad_sources *sources)
{
	for (int y = 0; y < BC_BLOCK_SIZE; y += 2) {
		const uint32_t *upper = block + y * PITCH, *lower = upper + PITCH;
		uint32_t upper_keys[BC_BLOCK_SIZE], lower_keys[BC_BLOCK_SIZE];
		UNROLLED
		for (int x = 0; x < BC_BLOCK_SIZE; x += BC_LANES) {
			const vint is_odd = (v_lane_indices() + (uint32_t)x) << 31;
			const vint top = v_load(upper + x), top_keys = load_merge_keys(tile, top);
			const vint bottom = v_load(lower + x),
				   bottom_keys = load_merge_keys(tile, bottom);
			v_store(upper_keys + x, top_keys);
			v_store(lower_keys + x, bottom_keys);
			const vint top_left =
				is_odd & can_merge(top, top_keys, load_quad_lefts(upper, x),
						   load_quad_lefts(upper_keys, x));
			const vint bottom_left =
				is_odd & can_merge(bottom, bottom_keys, load_quad_lefts(lower, x),
						   load_quad_lefts(lower_keys, x));
			v_store(&sources->copies_left[y][x], top_left);
			v_store(&sources->copies_left[y + 1][x], bottom_left);
			v_store(&sources->copies_above[y / 2][x],
				can_merge(bottom, bottom_keys, top, top_keys));
		}
	}
}
