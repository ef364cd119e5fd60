/* Mipmapped textures, and their construction from images. */
#ifndef BC_MODEL_TEXTURE_H
#define BC_MODEL_TEXTURE_H

#include "base/workers.h"
#include "model/material.h"

#define BC_MAX_TEXTURE_SIZE 16384
#define BC_MAX_LEVELS 15

/* Texel (x, y) is texels[offset + (y + 1) * pitch + x + 1]. Each level has a border of one texel,
 * so that the bilinear filter never has to wrap. */
struct bc_level {
	int32_t offset, pitch, width, height; /* the pitch is width + 2 */
};

struct bc_texture {
	uint32_t *texels; /* 0xAARRGGBB, not premultiplied, top row first */
	size_t bytes;
	/* For u and v, whether the border holds the opposite edge, as it does if any sampler
	 * repeats. Other samplers then clamp to the outermost texel centers. Otherwise it repeats
	 * the edge. */
	bool border_repeats[2];
	/* If not 0, alpha from this level on is the fraction of texels that pass the alpha test. */
	int first_coverage_level;
	int level_count; /* each half the size of the previous, rounded down, to 1x1 */
	struct bc_level levels[BC_MAX_LEVELS];
};

/* y ranges from -1 to the level's height, and an index in the row from -1 to its width. */
static inline uint32_t *bc_texture_get_row(const struct bc_texture *texture, int level_index, int y)
{
	const struct bc_level *level = &texture->levels[level_index];
	return texture->texels + level->offset + (ptrdiff_t)(y + 1) * level->pitch + 1;
}

struct bc_mip_filter {
	bool srgb; /* averages colors in linear light */
	/* Weights colors by alpha, and dilates them into fully transparent texels. */
	bool uses_alpha;
	uint8_t alpha_cutoff; /* if not 0, levels whose alpha test loses coverage hold coverage */
};

struct bc_image;

uint8_t bc_image_get_min_alpha(const struct bc_image *image);

/* Takes ownership of the image's memory, and leaves *image empty. */
void bc_texture_adopt(struct bc_texture *texture, struct bc_image *image);
/* Copies level 0 of a texture that has no mipmaps yet. Returns false when out of memory. */
bool bc_texture_copy(struct bc_texture *texture, const struct bc_texture *source);

/* Generates the other levels and all borders. border_repeats must be set. */
void bc_texture_generate_mipmaps(struct bc_texture *texture, struct bc_mip_filter filter,
				 struct bc_workers *workers);
/* For a texture whose levels exist. border_repeats must be set. */
void bc_texture_fill_borders(const struct bc_texture *texture);
/* Generates the levels of the image's future texture on the calling thread, ignoring alpha. */
void bc_image_generate_mipmaps(struct bc_image *image, bool srgb);

#endif
