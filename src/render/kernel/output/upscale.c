/* Fills a tile by bilinear magnification of an image that was rendered at a lower resolution. */
#include "render/kernel/tile.h"

/* The source position of each pixel along one axis of the tile, with WEIGHT_BITS fractional bits.
 */
static void map_axis(const struct bc_pass *pass, int first, int count, int frame_size,
		     int source_size, uint32_t *positions)
{
	const struct bc_scaled_image *source = &pass->scaled_image;
	/* Both projections share their center, and are scaled to their frame's shorter side. */
	const int64_t step = ((int64_t)BC_MIN(source->width, source->height) << 32) /
			     BC_MIN(pass->frame.width, pass->frame.height);
	const int64_t last = (int64_t)(source_size - 1) << 32;
	int64_t position = ((2 * first + 1 - frame_size) * step + last) / 2;
	for (int i = 0; i < count; i++, position += step)
		positions[i] =
			(uint32_t)((BC_CLAMP(position, 0, last) + (1 << (31 - WEIGHT_BITS))) >>
				   (32 - WEIGHT_BITS));
}

/* xs and ys are the positions of one block's columns and rows. */
static bool is_background(const struct bc_pass *pass, const uint32_t *xs, const uint32_t *ys)
{
	const struct bc_scaled_image *source = &pass->scaled_image;
	const uint32_t right = BC_DIVIDE_UP(xs[BC_BLOCK_SIZE - 1], 1 << WEIGHT_BITS);
	const uint32_t bottom = BC_DIVIDE_UP(ys[BC_BLOCK_SIZE - 1], 1 << WEIGHT_BITS);
	for (uint32_t y = ys[0] >> WEIGHT_BITS; y <= bottom; y++) {
		uint32_t differences = 0;
		for (uint32_t x = xs[0] >> WEIGHT_BITS; x <= right; x++)
			differences |=
				source->pixels[y * (uint32_t)source->width + x] ^ pass->background;
		if (differences)
			return false;
	}
	return true;
}

BC_INLINE struct vcolor filter_row(const struct bc_scaled_image *source, const uint32_t *xs,
				   uint32_t y)
{
	const uint32_t *row =
		source->pixels + BC_MIN(y, (uint32_t)source->height - 1) * (uint32_t)source->width;
	const uint32_t *pairs[BC_LANES];
	EACH_LANE (lane)
		pairs[lane] = row + (xs[lane] >> WEIGHT_BITS);
	return v_lerp_texel_pairs(pairs, v_load(xs) & ((1 << WEIGHT_BITS) - 1));
}

/* Channels of 0 to 255 << WEIGHT_BITS to a rounded value in the high byte. */
BC_INLINE vint lerp_channels(vint upper, vint lower, vint weight)
{
	return (u16x2_mulhi(upper, ~weight) + u16x2_mulhi(lower, weight) + 0x00210021)
	       << (8 - WEIGHT_BITS);
}

/* The filter is separable, so each source row is filtered horizontally once. */
static void upscale_column(const struct bc_scaled_image *source, const uint32_t *xs,
			   const uint32_t *ys, uint32_t *samples)
{
	uint32_t row = ys[0] >> WEIGHT_BITS;
	struct vcolor upper = filter_row(source, xs, row), lower = filter_row(source, xs, row + 1);
	for (int y = 0; y < BC_BLOCK_SIZE; y++) {
		if (ys[y] >> WEIGHT_BITS != row) {
			row++;
			upper = lower;
			lower = filter_row(source, xs, row + 1);
		}
		const vint weight =
			v_broadcast_u32((ys[y] << (16 - WEIGHT_BITS) & 0xffff) * 0x10001);
		v_store(samples + y * PITCH,
			v_pack_high_bytes((struct vcolor){
				lerp_channels(upper.blue_red, lower.blue_red, weight),
				lerp_channels(upper.green_alpha, lower.green_alpha, weight) }));
	}
}

struct bc_block_mask upscale_tile(void *scratch, const struct bc_pass *pass, struct bc_rect area)
{
	struct tile *tile = scratch;
	const struct bc_scaled_image *source = &pass->scaled_image;
	struct bc_block_mask drawn = {};
	begin_tile(tile, pass, area);
	if (bc_rect_is_empty(bc_rect_intersect(area, source->drawn)))
		return drawn;
	uint32_t xs[BC_TILE_WIDTH] = {}, ys[TILE_HEIGHT] = {};
	map_axis(pass, area.x, tile->last_x + 1, pass->frame.width, source->width, xs);
	map_axis(pass, area.y, tile->last_y + 1, pass->frame.height, source->height, ys);
	for (int top = 0; top < area.height; top += BC_BLOCK_SIZE) {
		uint16_t *blocks = &drawn.rows[top / BC_BLOCK_SIZE];
		for (int left = 0; left < area.width; left += BC_BLOCK_SIZE) {
			if (is_background(pass, xs + left, ys + top))
				continue;
			*blocks |= (uint16_t)(1U << left / BC_BLOCK_SIZE);
			for (int x = left; x < left + BC_BLOCK_SIZE; x += BC_LANES)
				upscale_column(source, xs + x, ys + top,
					       get_samples(tile, 0, x, top));
		}
		tile->block_rows[0][top / BC_BLOCK_SIZE].expanded = *blocks;
	}
	return drawn;
}
