#include "model/texture.h"

#include "base/common.h"
#include "base/message.h"
#include "base/pages.h"
#include "model/mesh.h"

#include <string.h>

static struct bc_texture compute_layout(int width, int height)
{
	struct bc_texture texture = {};
	int32_t offset = 0;
	for (;; width = BC_MAX(width / 2, 1), height = BC_MAX(height / 2, 1)) {
		texture.levels[texture.level_count++] =
			(struct bc_level){ offset, width + 2, width, height };
		offset += (width + 2) * (height + 2);
		if (width == 1 && height == 1)
			break;
	}
	texture.bytes = ((size_t)offset + BC_DATA_PADDING) * sizeof(uint32_t);
	return texture;
}

int bc_image_init(struct bc_image *image, size_t width, size_t height, struct bc_error *error)
{
	*image = (struct bc_image){};
	if (!width || !height || width > BC_MAX_TEXTURE_SIZE || height > BC_MAX_TEXTURE_SIZE)
		return bc_fail(error, -EFBIG,
			       "the image has %zux%zu pixels, and the limit is 1 to %d on a side",
			       width, height, BC_MAX_TEXTURE_SIZE);
	struct bc_texture texture = compute_layout((int)width, (int)height);
	texture.texels = bc_pages_allocate(texture.bytes);
	if (!texture.texels)
		return bc_fail_memory(error);
	*image = (struct bc_image){ .pixels = bc_texture_get_row(&texture, 0, 0),
				    .pitch = (size_t)texture.levels[0].pitch,
				    .width = (int)width,
				    .height = (int)height };
	return 0;
}

uint64_t bc_image_get_memory_size(size_t width, size_t height)
{
	return compute_layout((int)width, (int)height).bytes;
}

void bc_texture_adopt(struct bc_texture *texture, struct bc_image *image)
{
	*texture = compute_layout(image->width, image->height);
	texture->texels = image->pixels - image->pitch - 1;
	*image = (struct bc_image){};
}

void bc_image_generate_mipmaps(struct bc_image *image, bool srgb)
{
	struct bc_image borrowed = *image;
	struct bc_texture texture;
	bc_texture_adopt(&texture, &borrowed);
	bc_texture_generate_mipmaps(&texture, (struct bc_mip_filter){ .srgb = srgb }, nullptr);
	image->has_mipmaps = true;
	image->has_srgb_mipmaps = srgb;
}

void bc_image_finish(struct bc_image *image)
{
	if (!image->pixels)
		return;
	struct bc_texture texture;
	bc_texture_adopt(&texture, image);
	bc_pages_free(texture.texels, texture.bytes);
}

uint8_t bc_image_get_min_alpha(const struct bc_image *image)
{
	uint32_t min_texel = BC_WHITE;
	for (size_t y = 0; y < (size_t)image->height && min_texel >> 24; y++)
		for (size_t x = 0; x < (size_t)image->width; x++)
			min_texel = BC_MIN(min_texel, image->pixels[y * image->pitch + x]);
	return (uint8_t)(min_texel >> 24);
}

bool bc_texture_copy(struct bc_texture *texture, const struct bc_texture *source)
{
	const struct bc_level *level = &source->levels[0];
	*texture = *source;
	texture->texels = bc_pages_allocate(texture->bytes);
	if (texture->texels)
		memcpy(texture->texels, source->texels,
		       (size_t)level->pitch * (size_t)(level->height + 1) * sizeof(uint32_t));
	return texture->texels;
}
