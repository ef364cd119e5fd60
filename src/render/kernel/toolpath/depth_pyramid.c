#include "render/kernel/toolpath/depth_pyramid.h"

/* Blocks outside the tile's area must not lower the minimum of a window that reaches them. */
static void init_base_level(struct tile *tile)
{
	struct depth_pyramid *pyramid = &tile->depth_pyramid;
	const vint last_column = v_broadcast(tile->last_x / BC_BLOCK_SIZE);
	for (int row = 0; row < BC_TILE_BLOCK_ROWS; row++) {
		const vint is_below = v_broadcast(row * BC_BLOCK_SIZE > tile->last_y ? -1 : 0);
		for (int column = 0; column < BLOCKS_PER_ROW; column += BC_LANES)
			v_store(&pyramid->levels[0][row * BLOCKS_PER_ROW + column],
				v_select(is_below |
						 v_greater(v_lane_indices() + v_broadcast(column),
							   last_column),
					 v_broadcast(INT32_MAX), v_broadcast(CLEAR_DEPTH)));
		pyramid->stale_blocks.rows[row] = (uint16_t)get_drawn_blocks(tile, row);
	}
}

static int32_t compute_block_min_depth(struct tile *tile, int block_row, unsigned block)
{
	vint min_depth = v_broadcast(INT32_MAX);
	for (int sample = 0; sample < tile->sample_count; sample++) {
		const struct block_row_state *row = &tile->block_rows[sample][block_row];
		if (!(row->expanded >> block & 1)) {
			min_depth = v_min(min_depth, v_broadcast(row->compressed >> block & 1
									 ? row->min_depth[block]
									 : CLEAR_DEPTH));
			continue;
		}
		const uint32_t *depths = get_samples(tile, sample, (int)block * BC_BLOCK_SIZE,
						     block_row * BC_BLOCK_SIZE) +
					 DEPTH_OFFSET;
		UNROLLED
		for (int y = 0; y < BC_BLOCK_SIZE; y++)
			for (int x = 0; x < BC_BLOCK_SIZE; x += BC_LANES)
				min_depth = v_min(min_depth, v_load(depths + y * PITCH + x));
	}
	return v_reduce_min(min_depth);
}

/* A window is cut off at the tile's edges. */
static void reduce_level(const uint32_t *source, uint32_t *destination, int step, int row_count)
{
	for (int column = 0; column < BLOCKS_PER_ROW; column += BC_LANES) {
		const vint is_cut = v_greater(v_lane_indices() + v_broadcast(column + step),
					      v_broadcast(BLOCKS_PER_ROW - 1));
		for (int row = 0; row < row_count; row++) {
			const uint32_t *upper = source + row * BLOCKS_PER_ROW + column;
			const uint32_t *lower = source +
						BC_MIN(row + step, row_count - 1) * BLOCKS_PER_ROW +
						column;
			const vint left = v_min(v_load(upper), v_load(lower));
			const vint right = v_min(v_load(upper + step), v_load(lower + step));
			v_store(destination + row * BLOCKS_PER_ROW + column,
				v_select(is_cut, left, v_min(left, right)));
		}
	}
}

void update_depth_pyramid(struct tile *tile, uint32_t min_cost)
{
	struct depth_pyramid *pyramid = &tile->depth_pyramid;
	if (!pyramid->is_valid)
		init_base_level(tile);
	else if (pyramid->stale_cost < min_cost)
		return;
	const int row_count = tile->last_y / BC_BLOCK_SIZE + 1;
	for (int row = 0; row < row_count; row++) {
		EACH_BIT (block, pyramid->stale_blocks.rows[row])
			pyramid->levels[0][(unsigned)row * BLOCKS_PER_ROW + block] =
				(uint32_t)compute_block_min_depth(tile, row, block);
		pyramid->stale_blocks.rows[row] = 0;
	}
	for (int level = 1; level < DEPTH_PYRAMID_LEVELS; level++)
		reduce_level(pyramid->levels[level - 1], pyramid->levels[level], 1 << (level - 1),
			     row_count);
	pyramid->stale_cost = 0;
	pyramid->is_valid = true;
}

void invalidate_depth_pyramid(struct tile *tile, const int box[4], int primitive_count)
{
	struct depth_pyramid *pyramid = &tile->depth_pyramid;
	for (int row = box[BC_TOP] / BC_BLOCK_SIZE; row <= box[BC_BOTTOM] / BC_BLOCK_SIZE; row++)
		pyramid->stale_blocks.rows[row] |= bc_get_block_span(box[BC_LEFT], box[BC_RIGHT]);
	pyramid->stale_cost += (uint32_t)primitive_count;
}
