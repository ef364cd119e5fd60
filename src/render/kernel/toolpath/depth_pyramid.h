/* An occlusion test for a vector of boxes, in constant time.
 *
 * An entry of level n is the minimum depth of the 2^n x 2^n blocks that start at its block, so four
 * entries cover any box (a sparse table). Depths only grow, so a stale entry stays conservative,
 * and the table is rebuilt only when enough has been drawn to repay that. */
#ifndef BC_RENDER_KERNEL_TOOLPATH_DEPTH_PYRAMID_H
#define BC_RENDER_KERNEL_TOOLPATH_DEPTH_PYRAMID_H

#include "render/kernel/tile.h"

/* Rebuilds the table if at least min_cost primitives were drawn since the last time. Must precede
 * the first test in a tile. */
void update_depth_pyramid(struct tile *tile, uint32_t min_cost) KERNEL(update_depth_pyramid);
/* Records that primitive_count primitives were drawn within box. */
void invalidate_depth_pyramid(struct tile *tile, const int box[4], int primitive_count)
	KERNEL(invalidate_depth_pyramid);

/* Returns the mask of boxes that lie behind the depth buffer. Every side of box must be within the
 * tile. */
BC_INLINE vint are_boxes_occluded(const struct depth_pyramid *pyramid, const vint box[4],
				  vint max_depth)
{
	const vint left = box[BC_LEFT] / BC_BLOCK_SIZE, right = box[BC_RIGHT] / BC_BLOCK_SIZE;
	const vint top = box[BC_TOP] / BC_BLOCK_SIZE, bottom = box[BC_BOTTOM] / BC_BLOCK_SIZE;
	const vint span = v_max(right - left, bottom - top);
	vint level_offset = {}, window_span = {};
	UNROLLED
	for (int level = 1; level < DEPTH_PYRAMID_LEVELS; level++) {
		const vint needs_level = v_greater(span, v_broadcast((1 << level) - 1));
		level_offset += needs_level & (uint32_t)BC_COUNT(pyramid->levels[0]);
		window_span |= needs_level & 1U << (level - 1);
	}
	const vint columns[2] = { left, v_max(right - window_span, left) };
	const vint rows[2] = { top, v_max(bottom - window_span, top) };
	const uint32_t *entries = (const uint32_t *)&pyramid->levels;
	vint min_depth = v_broadcast(INT32_MAX);
	UNROLLED
	for (int corner = 0; corner < 4; corner++) {
		uint32_t offsets[BC_LANES];
		vint depths = {};
		v_store(offsets,
			level_offset + rows[corner / 2] * BLOCKS_PER_ROW + columns[corner % 2]);
		READ_BACK(offsets);
		EACH_LANE (lane)
			depths[lane] = entries[offsets[lane]];
		min_depth = v_min(min_depth, depths);
	}
	return v_greater(min_depth, max_depth);
}

#endif
