#include "render/overlay/background.h"

#include "base/block.h"
#include "base/common.h"
#include "framebuffer/pixel.h"

#include <errno.h>

#define DITHER_ORDER 3
static_assert(BC_BACKGROUND_ROWS % (1 << DITHER_ORDER) == 0);

static int allocate_pixels(struct bc_background_layer *background, struct bc_size size)
{
	background->pitch = BC_DIVIDE_UP(size.width, BC_BACKGROUND_SPAN) * BC_BACKGROUND_SPAN;
	int row_count = BC_DIVIDE_UP(size.height, BC_BACKGROUND_ROWS) * BC_BACKGROUND_ROWS;
	background->x_mask = background->y_mask = -1;
	background->pixels =
		bc_block_allocate((size_t)background->pitch * (size_t)row_count, sizeof(uint32_t));
	return background->pixels ? 0 : -ENOMEM;
}

/* An 8x8 Bayer matrix, as a fraction of 256. */
static int get_dither_threshold(int x, int y)
{
	int index = 0;
	for (int bit = 0; bit < DITHER_ORDER; bit++)
		index = index << 2 | ((x ^ y) >> bit & 1) << 1 | (y >> bit & 1);
	return 4 * index + 2;
}

/* Dithered, because a slow gradient changes by one 8-bit step over many rows. A terminal is too
 * coarse to show bands, and sends uniform rows in fewer bytes. */
static int init_gradient(struct bc_background_layer *background, uint32_t top, uint32_t bottom,
			 struct bc_viewport viewport)
{
	bool sideways = viewport.rotation % 180;
	/* Where x runs backward, the stored period is the right end of the row. */
	int x_phase = viewport.rotation >= 180 ? bc_viewport_get_upright_size(viewport).width : 0;
	if (sideways)
		viewport.size.height = BC_BACKGROUND_ROWS;
	else
		viewport.size.width = BC_BACKGROUND_SPAN;
	if (allocate_pixels(background, viewport.size) < 0)
		return -ENOMEM;
	if (sideways)
		background->y_mask = BC_BACKGROUND_ROWS - 1;
	else
		background->x_mask = BC_BACKGROUND_SPAN - 1;
	struct bc_canvas canvas =
		bc_viewport_get_canvas(viewport, bc_viewport_get_buffer_rect(viewport),
				       background->pixels, background->pitch);
	for (int y = 0; y < canvas.rect.height; y++) {
		int levels[3]; /* Q8.8 */
		for (int c = 0; c < 3; c++) {
			int from = (int)(top >> 8 * c & 0xff), to = (int)(bottom >> 8 * c & 0xff);
			levels[c] = 256 * from +
				    256 * (to - from) * y / BC_MAX(1, canvas.rect.height - 1);
		}
		for (int x = 0; x < canvas.rect.width; x++) {
			int threshold =
				viewport.text_screen ? 128 : get_dither_threshold(x + x_phase, y);
			uint32_t pixel = BC_PIXEL_OPAQUE;
			for (int c = 0; c < 3; c++)
				pixel |= (uint32_t)(levels[c] + threshold) >> 8 << 8 * c;
			*bc_canvas_get_pixel(canvas, x, y) = pixel;
		}
	}
	return 0;
}

/* The largest centered part of image with the aspect ratio of screen. */
static struct bc_rect crop_to_cover(const struct bc_bitmap *image, struct bc_size screen)
{
	int width = BC_CLAMP((image->height * screen.width + screen.height / 2) / screen.height, 1,
			     image->width);
	int height = BC_CLAMP((image->width * screen.height + screen.width / 2) / screen.width, 1,
			      image->height);
	return (struct bc_rect){ (image->width - width) / 2, (image->height - height) / 2, width,
				 height };
}

static int init_image(struct bc_background_layer *background, const struct bc_bitmap *image,
		      uint32_t color, struct bc_viewport viewport)
{
	if (allocate_pixels(background, viewport.size) < 0)
		return -ENOMEM;
	struct bc_canvas canvas =
		bc_viewport_get_canvas(viewport, bc_viewport_get_buffer_rect(viewport),
				       background->pixels, background->pitch);
	int err = bc_bitmap_resample(
		image, crop_to_cover(image, bc_viewport_get_upright_size(viewport)), canvas);
	for (int i = 0; i < background->pitch * viewport.size.height; i++)
		background->pixels[i] =
			bc_pixel_over(background->pixels[i], color | BC_PIXEL_OPAQUE);
	return err;
}

int bc_background_layer_init(struct bc_background_layer *background, const struct bc_scene *scene,
			     struct bc_viewport viewport)
{
	if (!bc_scene_has_background_layer(scene))
		return 0;
	if (scene->background_image)
		return init_image(background, scene->background_image, scene->background, viewport);
	return init_gradient(background, scene->background, scene->background_bottom, viewport);
}

void bc_background_layer_finish(struct bc_background_layer *background)
{
	bc_block_free(background->pixels);
	*background = (struct bc_background_layer){};
}

uint32_t bc_background_layer_get_average(const struct bc_background_layer *background,
					 struct bc_rect area)
{
	uint64_t sums[3] = {};
	for (int y = area.y; y < area.y + area.height; y++)
		for (int x = area.x; x < area.x + area.width; x++)
			for (int c = 0; c < 3; c++)
				sums[c] +=
					*bc_background_layer_get_pixel(background, x, y) >> 8 * c &
					0xff;
	uint32_t color = BC_PIXEL_OPAQUE;
	for (int c = 0; c < 3; c++)
		color |= (uint32_t)(sums[c] / (uint64_t)(area.width * area.height)) << 8 * c;
	return color;
}
