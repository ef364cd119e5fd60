/* A patch is the part of a primitive inside one block. Where its texture coordinates and its
 * lighting are nearly linear, they are computed at the block's corners only, and pixels interpolate
 * them in 16-bit integers. */
#ifndef BC_RENDER_KERNEL_SHADE_PATCH_H
#define BC_RENDER_KERNEL_SHADE_PATCH_H

#include "render/kernel/tile.h"

/* Fractional bits of a patch's texel coordinates, which therefore span up to 32 texels. */
#define PATCH_TEXEL_BITS 11

#define BLOCK_VECTORS (BC_BLOCK_SIZE * BC_BLOCK_SIZE / BC_LANES)
#define BLOCK_SIZE_BITS 3
static_assert(1 << BLOCK_SIZE_BITS == BC_BLOCK_SIZE);

/* Keeps both halves of a signed u16x2 positive. */
#define DELTA_BIAS 0x80008000U
/* Exceeds the rounding error of an interpolant. */
#define INTERPOLANT_TOLERANCE 16

/* A u16x2 that is bilinear over a block. Signed pairs are held as low + high * 2^16, so that 32-bit
 * arithmetic serves both halves. */
struct interpolant {
	uint32_t origin, dx;
	uint32_t column_delta, column_delta_dx; /* from top to bottom, plus DELTA_BIAS */
};

enum patch_flag {
	PATCH_REJECTED = 1 << 0, /* has vertex colors, or too much perspective or minification */
	PATCH_SMOOTH = 1 << 1,
	PATCH_CURVED = 1 << 2, /* needs lighting for each pixel */
	PATCH_TEXTURED = 1 << 3,
	PATCH_WRAPS = 1 << 4, /* reaches the edge of its mip level, or has a bend */
};

struct patch {
	struct interpolant light; /* see compute_lighting() */
	uint32_t visibility, flags, color, alpha_term;

	struct interpolant position; /* relative to base */
	/* These four are u16x2, for x and y, and valid only with PATCH_WRAPS. */
	uint32_t base;                       /* in texels, modulo 2^16, from the border */
	uint32_t period;                     /* in texels; 0 on an axis that clamps */
	uint32_t min_position, max_position; /* of position */
	uint32_t pitch;
	uint32_t offset; /* of position 0, or with PATCH_WRAPS of the mip level */
	uint32_t prefetch_x, prefetch_rows; /* in texels */
	/* With PATCH_WRAPS: x (8 - x) times the first and y (8 - y) times the second are added to
	 * position, for strong perspective. */
	alignas(16) uint32_t bend[2];
	const uint32_t *texels;
};

/* A block, or one vector's width of it. Either no patch is textured, or all have one material. */
struct patch_block {
	const struct patch *patches;
	int patch_count;
	uint32_t flags;        /* the union of the patches' */
	uint32_t *samples;     /* at the first pixel to shade */
	const uint32_t *light; /* with PATCH_CURVED, that of the smooth patches, for each pixel */
	int left;              /* of the first pixel to shade, within the block */
	bool is_mixed;         /* a patch has only the samples that hold its visibility value */
	bool has_colors;       /* some samples belong to no patch */
};

struct patch_target {
	int pitch, column_count; /* a column is one vector wide */
	bool opaque;
	/* If not nullptr, the texture of every patch, whose alpha is coverage from some level on.
	 */
	const struct bc_texture *coverage_texture;
	uint16_t alpha_cutoff;
};

void shade_patches(const struct patch_block *blocks, int count, const struct patch_target *target,
		   struct deferred_stores *stores) KERNEL(shade_patches);

#endif
