/* The coarse coverage test of a deferred triangle, in windows of 8x8 blocks. A set of a window's
 * blocks is one 64-bit mask, so that a triangle's blocks are drawn in a few loops, not a few for
 * each row. */
#ifndef BC_RENDER_KERNEL_RASTER_BLOCK_COVERAGE_H
#define BC_RENDER_KERNEL_RASTER_BLOCK_COVERAGE_H

#include "render/kernel/raster/edge_functions.h"

#define WINDOW_SIZE 8
#define WINDOW_BLOCKS (WINDOW_SIZE * WINDOW_SIZE)

/* In blocks. Bit WINDOW_SIZE y + x of a mask is the block at (left + x, top + y). */
struct window {
	unsigned left, top, right, bottom;
};

/* Runs the statement for each window of a box of pixels. */
#define EACH_WINDOW(name, box)                                                                     \
	for (struct window name = begin_window(box, (unsigned)(box)[BC_LEFT] / BC_BLOCK_SIZE,      \
					       (unsigned)(box)[BC_TOP] / BC_BLOCK_SIZE);           \
	     (name).top <= (name).bottom; (name) = get_next_window(box, name))

BC_INLINE struct window begin_window(const int32_t box[4], unsigned left, unsigned top)
{
	return (struct window){
		left, top, BC_MIN(left + WINDOW_SIZE - 1, (unsigned)box[BC_RIGHT] / BC_BLOCK_SIZE),
		BC_MIN(top + WINDOW_SIZE - 1, (unsigned)box[BC_BOTTOM] / BC_BLOCK_SIZE)
	};
}

BC_INLINE struct window get_next_window(const int32_t box[4], struct window window)
{
	return window.right < (unsigned)box[BC_RIGHT] / BC_BLOCK_SIZE
		       ? begin_window(box, window.right + 1, window.top)
		       : begin_window(box, (unsigned)box[BC_LEFT] / BC_BLOCK_SIZE,
				      window.bottom + 1);
}

/* The first row of a window's mask, as blocks of a block row. */
BC_INLINE unsigned get_first_row(struct window window, uint64_t mask)
{
	return ((unsigned)mask & ((1U << WINDOW_SIZE) - 1)) << window.left;
}

#define EACH_WINDOW_BLOCK(block, mask)                                                             \
	for (uint64_t block##_left = (mask), (block) = 0;                                          \
	     block##_left && ((block) = (unsigned)__builtin_ctzll(block##_left), true);            \
	     block##_left &= block##_left - 1)

struct block_coverage {
	uint64_t touched;    /* neither outside the triangle nor occluded */
	uint64_t partial[3]; /* those that each edge crosses */
	uint64_t drawn;      /* those that are not clear */
};

/* Each function's value at the first pixel of each block. */
struct block_origins {
	alignas(vint) uint32_t values[4][WINDOW_BLOCKS];
};

BC_INLINE uint64_t get_partial_blocks(const struct block_coverage *coverage)
{
	return coverage->partial[0] | coverage->partial[1] | coverage->partial[2];
}

BC_INLINE uint64_t get_sign_bits(vint v, unsigned first_bit)
{
	if (BC_LANES == 1)
		return v_any_negative(v) ? (uint64_t)1 << first_bit : 0;
	return (uint64_t)v_movemask(v) << first_bit;
}

/* The greatest change of a function from the first pixel of a block to any other. */
BC_INLINE vint get_max_block_delta(vint dx, vint dy)
{
	return (v_max(dx, v_broadcast(0)) + v_max(dy, v_broadcast(0))) * (BC_BLOCK_SIZE - 1);
}

/* Tests each block against the edges and against its Hi-Z bound. rows are those of one sample. */
BC_INLINE struct block_coverage classify_blocks(const struct block_row_state *rows,
						const struct deferred_triangle *triangle,
						const struct edge_functions *edges,
						struct window window, struct block_origins *origins)
{
	vint first[4], dx[4], dy[4], max_delta[4], min_delta[3];
	UNROLLED
	for (int k = 0; k < 4; k++) {
		dx[k] = v_broadcast_u32(edges->dx[k]);
		dy[k] = v_broadcast_u32(edges->dy[k]);
		max_delta[k] = get_max_block_delta(dx[k], dy[k]);
		if (k < 3)
			min_delta[k] = (dx[k] + dy[k]) * (BC_BLOCK_SIZE - 1) - max_delta[k];
		first[k] = evaluate_edge(edges, k, (int)window.left * BC_BLOCK_SIZE,
					 (int)window.top * BC_BLOCK_SIZE) +
			   v_ramp(dx[k] * BC_BLOCK_SIZE);
	}
	const vint max_depth = v_broadcast(triangle->max_depth),
		   is_depth_exact = v_broadcast_u32(triangle->has_small_depth_slope);
	struct block_coverage coverage = {};
	uint64_t visible = 0;
	for (unsigned x = 0;; x += BC_LANES) {
		vint value[4] = { first[0], first[1], first[2], first[3] };
		const vint beyond = get_tail_mask((int)(window.left + x), (int)window.right + 1);
		unsigned block = x;
		for (const struct block_row_state *row = rows + window.top;
		     row <= rows + window.bottom; row++, block += WINDOW_SIZE) {
			vint outside = beyond;
			UNROLLED
			for (int k = 0; k < 3; k++) {
				outside |= value[k] + max_delta[k];
				coverage.partial[k] |=
					get_sign_bits(value[k] + min_delta[k], block);
			}
			const vint nearest =
				v_select_bits(is_depth_exact,
					      v_min(max_depth, value[3] + max_delta[3]), max_depth);
			coverage.touched |= get_sign_bits(~outside, block);
			visible |= get_sign_bits(
				~v_greater(v_load(&row->min_depth[window.left + x]), nearest),
				block);
			if (x == 0)
				coverage.drawn |=
					(uint64_t)(uint8_t)(get_drawn_mask(row) >> window.left)
					<< block;
			UNROLLED
			for (int k = 0; k < 4; k++) {
				v_store(&origins->values[k][block], value[k]);
				value[k] += dy[k] * BC_BLOCK_SIZE;
			}
		}
		if (BC_LANES == WINDOW_SIZE || window.left + x + BC_LANES > window.right)
			break;
		UNROLLED
		for (int k = 0; k < 4; k++)
			first[k] += dx[k] * (BC_BLOCK_SIZE * BC_LANES);
	}
	coverage.touched &= visible | ~coverage.drawn;
	return coverage;
}

#endif
