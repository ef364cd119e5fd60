/* Block decompression and the Hi-Z occlusion test. */
#include "render/kernel/tile.h"

BC_INLINE void decompress_block(uint32_t *samples, struct compressed_block plane)
{
	for (uint32_t x = 0; x < BC_BLOCK_SIZE; x += BC_LANES) {
		vint depth = v_ramp(v_broadcast_u32(plane.dx)) + (plane.depth + x * plane.dx);
		UNROLLED
		for (int y = 0; y < BC_BLOCK_SIZE; y++, depth += plane.dy) {
			v_store(samples + y * PITCH + x, v_broadcast_u32(plane.visibility));
			v_store(samples + y * PITCH + x + DEPTH_OFFSET, depth);
		}
	}
}

void decompress_blocks(struct tile *tile, int sample, int block_row, unsigned blocks)
{
	const uint32_t color = tile->pass->background;
	const struct compressed_block background = { color ? color : TRANSPARENT_SAMPLE,
						     (uint32_t)CLEAR_DEPTH, 0, 0 };
	struct block_row_state *row = &tile->block_rows[sample][block_row];
	uint32_t *samples = get_samples(tile, sample, 0, block_row * BC_BLOCK_SIZE);
	EACH_BIT (block, blocks & ~(unsigned)row->compressed) {
		decompress_block(samples + block * BC_BLOCK_SIZE, background);
		row->min_depth[block] = CLEAR_DEPTH;
	}
	EACH_BIT (block, blocks & row->compressed)
		decompress_block(samples + block * BC_BLOCK_SIZE, row->compressed_blocks[block]);
	row->compressed &= (uint16_t)~blocks;
	row->expanded |= (uint16_t)blocks;
}

void clear_transparent_samples(struct tile *tile, int sample, int block_row, unsigned blocks)
{
	EACH_BIT (block, blocks) {
		uint32_t *samples = get_samples(tile, sample, (int)block * BC_BLOCK_SIZE,
						block_row * BC_BLOCK_SIZE);
		for (int y = 0; y < BC_BLOCK_SIZE; y++, samples += PITCH)
			for (int x = 0; x < BC_BLOCK_SIZE; x += BC_LANES) {
				const vint color = v_load(samples + x);
				v_store(samples + x,
					color & ~v_equal(color,
							 v_broadcast_u32(TRANSPARENT_SAMPLE)));
			}
	}
}

void prepare_box(struct tile *tile, const int box[4], bool fragmented)
{
	if (box[BC_LEFT] > box[BC_RIGHT])
		return;
	const uint16_t blocks = bc_get_block_span(box[BC_LEFT], box[BC_RIGHT]);
	for (int block_row = box[BC_TOP] / BC_BLOCK_SIZE;
	     block_row <= box[BC_BOTTOM] / BC_BLOCK_SIZE; block_row++) {
		tile->unshaded.rows[block_row] |= blocks;
		tile->fragmented.rows[block_row] |= fragmented ? blocks : 0;
		for (int sample = 0; sample < tile->sample_count; sample++)
			expand_blocks(tile, sample, block_row, blocks);
	}
}

static int32_t compute_min_depth(const uint32_t *depths)
{
	vint min_depth = v_broadcast(INT32_MAX);
	UNROLLED
	for (int y = 0; y < BC_BLOCK_SIZE; y++)
		for (int x = 0; x < BC_BLOCK_SIZE; x += BC_LANES)
			min_depth = v_min(min_depth, v_load(depths + y * PITCH + x));
	return v_reduce_min(min_depth);
}

static bool is_block_row_occluded(struct tile *tile, int sample, int block_row, unsigned blocks,
				  int32_t max_depth)
{
	struct block_row_state *row = &tile->block_rows[sample][block_row];
	if (blocks & ~get_drawn_mask(row))
		return false;
	unsigned occluded = 0;
	for (int block = 0; block < BLOCKS_PER_ROW; block += BC_LANES)
		occluded |= v_movemask(v_greater(v_load(&row->min_depth[block]),
						 v_broadcast(max_depth)))
			    << block;
	/* Small primitives do not update the Hi-Z bound, so a failed test recomputes it. */
	if (blocks & ~occluded & row->compressed)
		return false;
	EACH_BIT (block, blocks & ~occluded) {
		row->min_depth[block] =
			compute_min_depth(get_samples(tile, sample, (int)block * BC_BLOCK_SIZE,
						      block_row * BC_BLOCK_SIZE) +
					  DEPTH_OFFSET);
		if (row->min_depth[block] <= max_depth)
			return false;
	}
	return true;
}

bool is_occluded(struct tile *tile, const int box[4], int32_t max_depth)
{
	const unsigned blocks = bc_get_block_span(box[BC_LEFT], box[BC_RIGHT]);
	max_depth = BC_MIN(max_depth, 1 << DEPTH_BITS) + BC_MAX_DEPTH_LAYER * DEPTH_LAYER_BIAS;
	for (int sample = 0; sample < tile->sample_count; sample++)
		for (int block_row = box[BC_TOP] / BC_BLOCK_SIZE;
		     block_row <= box[BC_BOTTOM] / BC_BLOCK_SIZE; block_row++)
			if (!is_block_row_occluded(tile, sample, block_row, blocks, max_depth))
				return false;
	return true;
}
