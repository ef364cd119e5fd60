/* Single-layer transparency. A print is nearly all overdraw, so blending every surface would make
 * it opaque. Instead it is drawn opaque over a saved copy of the colors, with depth testing and
 * occlusion culling, and the two images are mixed. */
#include "render/kernel/toolpath/segments.h"

/* The k-buffer is idle by now, and has the layout of the sample buffers. */
BC_INLINE uint32_t *get_saved_colors(struct tile *tile, const uint32_t *samples)
{
	return tile->kbuffer[0] + (samples - tile->sample_buffers);
}

static void save_block(struct tile *tile, uint32_t *samples)
{
	uint32_t *saved = get_saved_colors(tile, samples);
	for (int y = 0; y < BC_BLOCK_SIZE * PITCH; y += PITCH) {
		copy_block_row(saved + y, samples + y);
		fill_block_row(samples + y, TRANSPARENT_SAMPLE);
	}
}

/* weight is the opacity, from 0 to 256. */
static void blend_block(struct tile *tile, uint32_t *samples, uint32_t weight)
{
	const uint32_t *saved = get_saved_colors(tile, samples);
	const vint clear = v_broadcast_u32(TRANSPARENT_SAMPLE);
	const vint source_weight = v_broadcast_u32(weight),
		   saved_weight = v_broadcast_u32(256 - weight);
	for (int y = 0; y < BC_BLOCK_SIZE * PITCH; y += PITCH) {
		for (int x = 0; x < BC_BLOCK_SIZE; x += BC_LANES) {
			const vint source = v_load(samples + y + x), old = v_load(saved + y + x);
			const vint destination = old & ~v_equal(old, clear);
			const struct vcolor a = v_unpack_u8(source), b = v_unpack_u8(destination);
			const vint mixed = v_pack_high_bytes((struct vcolor){
				u16x2_scale(a.blue_red, source_weight) +
					u16x2_scale(b.blue_red, saved_weight) + 0x00800080,
				u16x2_scale(a.green_alpha, source_weight) +
					u16x2_scale(b.green_alpha, saved_weight) + 0x00800080 });
			v_store(samples + y + x,
				v_select(v_equal(source, clear), destination, mixed));
		}
	}
}

void begin_ghost_layer(struct tile *tile, const struct bc_block_mask *blocks)
{
	for (int block_row = 0; block_row < BC_TILE_BLOCK_ROWS; block_row++) {
		for (int sample = 0; sample < tile->sample_count; sample++) {
			expand_blocks(tile, sample, block_row, blocks->rows[block_row]);
			EACH_BIT (block, blocks->rows[block_row])
				save_block(tile,
					   get_samples(tile, sample, (int)block * BC_BLOCK_SIZE,
						       block_row * BC_BLOCK_SIZE));
		}
	}
}

void blend_ghost_layer(struct tile *tile, const struct bc_block_mask *blocks, uint8_t opacity)
{
	shade_tile(tile);
	for (int block_row = 0; block_row < BC_TILE_BLOCK_ROWS; block_row++) {
		for (int sample = 0; sample < tile->sample_count; sample++) {
			expand_blocks(tile, sample, block_row, blocks->rows[block_row]);
			EACH_BIT (block, blocks->rows[block_row])
				blend_block(tile,
					    get_samples(tile, sample, (int)block * BC_BLOCK_SIZE,
							block_row * BC_BLOCK_SIZE),
					    opacity + (opacity >> 7U));
		}
	}
}
