/* Rasterizes triangles of a pixel or two, for which most lanes of a row would be idle. Coverage is
 * computed with one triangle in each lane, and the few fragments are then tested one by one, in the
 * order of their triangles. */
#include "render/kernel/geometry/primitives.h"
#include "render/kernel/raster/small_triangles.h"

#ifdef HAS_TINY_RASTERIZER

#define TINY_PIXELS (TINY_SIZE * TINY_SIZE)
/* The triangles whose coverage fills 64 bits. */
#define WORD_TRIANGLES (64 / TINY_PIXELS)
/* Most words have no more fragments than this, so that listing them needs no branch. */
#define WORD_FRAGMENTS 6

/* Bit TINY_SIZE y + x of each lane tells whether its triangle covers that pixel of its box. */
BC_INLINE vint compute_coverage(const struct small_triangles *small, int first)
{
	vint value[3], dx[3], row_step[3], outside = {};
	UNROLLED
	for (int k = 0; k < 3; k++) {
		value[k] = v_load(&small->value[k][first]);
		dx[k] = v_load(&small->dx[k][first]);
		row_step[k] = v_load(&small->dy[k][first]) - dx[k] * (TINY_SIZE - 1);
	}
	for (int y = 0; y < TINY_SIZE; y++) {
		UNROLLED
		for (int x = 0; x < TINY_SIZE; x++) {
			outside = outside >> 1 | ((value[0] | value[1] | value[2]) & 0x80000000U);
			UNROLLED
			for (int k = 0; k < 3; k++)
				value[k] += x < TINY_SIZE - 1 ? dx[k] : row_step[k];
		}
	}
	const vint rows = (v_broadcast(1) << v_load(&small->height[first]) * TINY_SIZE) - 1;
	return ~outside >> (32 - TINY_PIXELS) & rows &
	       ~v_sign_mask(get_tail_mask(first, small->count));
}

/* Lists the indices of the set bits of coverage, and returns their count. */
BC_INLINE int list_fragments(const uint16_t *coverage, int triangle_count, uint16_t *fragments)
{
	int count = 0;
	for (int i = 0; i < triangle_count; i += WORD_TRIANGLES) {
		uint64_t bits;
		memcpy(&bits, coverage + i, sizeof bits);
		uint16_t *next = fragments + count;
		count += __builtin_popcountll(bits);
		do {
			UNROLLED
			for (int k = 0; k < WORD_FRAGMENTS; k++, bits &= bits - 1)
				*next++ = (uint16_t)(i * TINY_PIXELS + __builtin_ctzg(bits, 64));
		} while (bits);
	}
	return count;
}

BC_INLINE uint32_t evaluate_small_plane(const struct small_triangles *small, int plane, size_t i,
					uint32_t x, uint32_t y)
{
	return small->value[plane][i] + x * small->dx[plane][i] + y * small->dy[plane][i];
}

void draw_tiny_triangles(struct tile *tile, const struct small_triangles *small)
{
	uint16_t coverage[SMALL_CAPACITY], fragments[SMALL_CAPACITY * TINY_PIXELS];
	for (int i = 0; i < small->count; i += BC_LANES)
		v_store_u16(coverage + i, compute_coverage(small, i));
	const bool has_inline_normals = small->has_inline_normals;
	for (int n = 0, count = list_fragments(coverage, small->count, fragments); n < count; n++) {
		const uint32_t fragment = fragments[n], i = fragment / TINY_PIXELS;
		const uint32_t x = fragment % TINY_SIZE, y = fragment / TINY_SIZE % TINY_SIZE;
		update_sample(tile->sample_buffers + (small->offset[i] + y * PITCH + x),
			      evaluate_small_plane(small, DEPTH_PLANE, i, x, y),
			      has_inline_normals
				      ? evaluate_small_plane(small, VISIBILITY_PLANE, i, x, y)
				      : small->value[VISIBILITY_PLANE][i]);
	}
}

#endif
