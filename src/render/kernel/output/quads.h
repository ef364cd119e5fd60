/* Coarse shading: in each 2x2 quad, pixels of one surface copy the color of the first. */
#ifndef BC_RENDER_KERNEL_OUTPUT_QUADS_H
#define BC_RENDER_KERNEL_OUTPUT_QUADS_H

#include "render/kernel/tile.h"

/* For one block: negative for each pixel that takes the color of that neighbor in its quad. */
struct quad_sources {
	uint32_t copies_left[BC_BLOCK_SIZE][BC_BLOCK_SIZE];
	uint32_t copies_above[BC_BLOCK_SIZE / 2][BC_BLOCK_SIZE]; /* for the odd rows */
};

BC_INLINE bool uses_coarse_shading([[maybe_unused]] const struct tile *tile)
{
#ifdef HAS_PBR_SHADER
	return tile->pass->coarse_shading;
#else
	return false;
#endif
}

/* Loads the value in the left column of each pixel's quad, for the pixels of row from x. */
BC_INLINE vint load_quad_lefts(const uint32_t *row, int x)
{
	if (BC_LANES == 1)
		return v_load(row + (x & ~1));
	const vint values = v_load(row + x);
	uint32_t lefts[BC_LANES];
	EACH_LANE (lane)
		lefts[lane] = values[lane & ~1];
	return v_load(lefts);
}

/* All ones for the pixels from (x, y) that are not shaded themselves. */
BC_INLINE vint get_copied_pixels(const struct quad_sources *sources, int x, int y)
{
	const vint copies_left = v_load(&sources->copies_left[y][x]);
	return v_sign_mask(y % 2 ? copies_left | v_load(&sources->copies_above[y / 2][x])
				 : copies_left);
}

/* Call when the block's other pixels are shaded. */
BC_INLINE void copy_quad_colors(const struct quad_sources *sources, uint32_t *block)
{
	UNROLLED
	for (int y = 0; y < BC_BLOCK_SIZE; y++) {
		uint32_t *row = block + y * PITCH;
		UNROLLED
		for (int x = 0; x < BC_BLOCK_SIZE; x += BC_LANES) {
			if (y % 2)
				v_store(row + x,
					v_select(v_load(&sources->copies_above[y / 2][x]),
						 v_load(row + x - PITCH), v_load(row + x)));
			v_store(row + x, v_select(v_load(&sources->copies_left[y][x]),
						  load_quad_lefts(row, x), v_load(row + x)));
		}
	}
}

#endif
