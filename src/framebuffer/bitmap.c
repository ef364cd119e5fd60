/* Immutable images, and scaling them with a separable triangle filter. */
#include "framebuffer/bitmap.h"

#include "base/block.h"
#include "base/common.h"
#include "base/message.h"

#include <stdlib.h>
#include <string.h>

#define WEIGHT_BITS 14
/* Fractional bits that a channel keeps between the vertical and the horizontal pass. */
#define INTERMEDIATE_BITS 8
#define POSITION_ONE (INT64_C(1) << 16)

#define FNV_OFFSET_BASIS UINT64_C(0xcbf29ce484222325)
#define FNV_PRIME UINT64_C(0x100000001b3)

static uint32_t premultiply(uint32_t pixel)
{
	uint32_t alpha = pixel >> 24, result = alpha << 24;
	if (alpha == 0xff)
		return pixel;
	for (int shift = 0; shift < 24; shift += 8)
		result |= ((pixel >> shift & 0xff) * alpha + 127) / 255 << shift;
	return result;
}

struct bc_bitmap *bc_bitmap_allocate(int width, int height)
{
	struct bc_bitmap *bitmap = bc_block_allocate(
		1, sizeof *bitmap + (size_t)width * (size_t)height * sizeof *bitmap->pixels);
	if (bitmap)
		*bitmap = (struct bc_bitmap){ .width = width, .height = height };
	return bitmap;
}

void bc_bitmap_complete(struct bc_bitmap *bitmap)
{
	uint64_t hash = FNV_OFFSET_BASIS ^ (uint64_t)bitmap->width << 32;
	const size_t count = (size_t)bitmap->width * (size_t)bitmap->height;
	for (size_t i = 0; i < count; i++) {
		hash = (hash ^ bitmap->pixels[i]) * FNV_PRIME;
		bitmap->pixels[i] = premultiply(bitmap->pixels[i]);
	}
	bitmap->hash = hash ? hash : 1;
}

int bc_bitmap_from_pixels(const uint32_t *pixels, int width, int height, size_t pitch,
			  struct bc_bitmap **bitmap, struct bc_error *error)
{
	if (!bitmap || !pixels)
		return bc_fail(error, -EINVAL, "%s is NULL", bitmap ? "pixels" : "bitmap");
	*bitmap = nullptr;
	if (bc_check_range(error, "width", width, 1, BC_MAX_BITMAP_SIZE) ||
	    bc_check_range(error, "height", height, 1, BC_MAX_BITMAP_SIZE) ||
	    bc_check_range(error, "pitch", (ptrdiff_t)pitch, width, INT32_MAX / 4 / height))
		return -EINVAL;
	struct bc_bitmap *created = bc_bitmap_allocate(width, height);
	if (!created)
		return bc_fail_memory(error);
	for (size_t y = 0; y < (size_t)height; y++)
		memcpy(created->pixels + y * (size_t)width, pixels + y * pitch,
		       (size_t)width * sizeof *pixels);
	bc_bitmap_complete(created);
	*bitmap = created;
	return 0;
}

void bc_bitmap_destroy(struct bc_bitmap *bitmap)
{
	bc_block_free(bitmap);
}

/* For each output pixel along one axis: tap_count weights, which sum to 1 << WEIGHT_BITS, for
 * consecutive source pixels. */
struct filter {
	int tap_count;
	int32_t *rows; /* the first source index, then the weights */
};

static int32_t *get_filter_row(struct filter filter, int index)
{
	return filter.rows + (ptrdiff_t)index * (1 + filter.tap_count);
}

static int64_t get_triangle_weight(int source_index, int64_t center, int64_t radius)
{
	return BC_MAX(0, radius - llabs(source_index * POSITION_ONE + POSITION_ONE / 2 - center));
}

/* When minifying, the triangle widens to cover every source pixel. */
static struct filter create_filter(int source_size, int output_size)
{
	int64_t radius = BC_MAX(POSITION_ONE, source_size * POSITION_ONE / output_size);
	struct filter filter = { .tap_count = BC_MIN(source_size,
						     (int)(2 * radius / POSITION_ONE) + 1) };
	filter.rows = calloc((size_t)output_size, (size_t)(1 + filter.tap_count) * sizeof(int32_t));
	for (int i = 0; filter.rows && i < output_size; i++) {
		int64_t center = (2 * i + 1) * (POSITION_ONE / 2) * source_size / output_size;
		int first = (int)BC_CLAMP((center - radius + POSITION_ONE / 2) / POSITION_ONE, 0,
					  source_size - filter.tap_count);
		int64_t total = 0, sum = 0, assigned = 0;
		for (int tap = 0; tap < filter.tap_count; tap++)
			total += get_triangle_weight(first + tap, center, radius);
		int32_t *row = get_filter_row(filter, i);
		row[0] = first;
		/* Rounding the running sum makes the total exact. */
		for (int tap = 0; total && tap < filter.tap_count; tap++) {
			sum += get_triangle_weight(first + tap, center, radius);
			row[1 + tap] = (int32_t)((sum << WEIGHT_BITS) / total - assigned);
			assigned += row[1 + tap];
		}
	}
	return filter;
}

/* With 16-bit factors and a constant count, compilers vectorize this for any instruction set. */
BC_INLINE void add_weighted_channels(int32_t *restrict sums, const uint8_t *restrict channels,
				     int16_t weight, int count)
{
	for (int i = 0; i < count; i++)
		sums[i] += (int16_t)channels[i] * weight;
}

/* All four channels are filtered alike, so their order in memory does not matter. */
static void filter_vertically(const struct bc_bitmap *bitmap, struct bc_rect source,
			      struct filter filter, int y, int32_t *sums)
{
	const int32_t *row = get_filter_row(filter, y);
	memset(sums, 0, 4 * (size_t)source.width * sizeof *sums);
	for (int tap = 0; tap < filter.tap_count; tap++) {
		ptrdiff_t offset = (ptrdiff_t)(source.y + row[0] + tap) * bitmap->width + source.x;
		const uint8_t *channels = (const uint8_t *)&bitmap->pixels[offset];
		const int16_t weight = (int16_t)row[1 + tap];
		const int count = weight ? 4 * source.width : 0;
		int i = 0;
		for (; i + 16 <= count; i += 16)
			add_weighted_channels(sums + i, channels + i, weight, 16);
		add_weighted_channels(sums + i, channels + i, weight, count - i);
	}
}

static void filter_horizontally(const int32_t *sums, struct filter filter, struct bc_canvas canvas,
				int y)
{
	const int shift = WEIGHT_BITS + INTERMEDIATE_BITS;
	for (int x = 0; x < canvas.rect.width; x++) {
		const int32_t *row = get_filter_row(filter, x);
		int32_t totals[4] = {};
		for (int tap = 0; tap < filter.tap_count; tap++)
			for (int c = 0; c < 4; c++)
				totals[c] += (sums[4 * (row[0] + tap) + c] >>
					      (WEIGHT_BITS - INTERMEDIATE_BITS)) *
					     row[1 + tap];
		uint8_t *channels = (uint8_t *)bc_canvas_get_pixel(canvas, canvas.rect.x + x,
								   canvas.rect.y + y);
		for (int c = 0; c < 4; c++)
			channels[c] = (uint8_t)((totals[c] + (1 << (shift - 1))) >> shift);
	}
}

int bc_bitmap_resample(const struct bc_bitmap *bitmap, struct bc_rect source,
		       struct bc_canvas canvas)
{
	struct filter horizontal = create_filter(source.width, canvas.rect.width);
	struct filter vertical = create_filter(source.height, canvas.rect.height);
	int32_t *sums = calloc((size_t)source.width, 4 * sizeof *sums);
	int err = horizontal.rows && vertical.rows && sums ? 0 : -ENOMEM;
	for (int y = 0; err == 0 && y < canvas.rect.height; y++) {
		filter_vertically(bitmap, source, vertical, y, sums);
		filter_horizontally(sums, horizontal, canvas, y);
	}
	free(horizontal.rows);
	free(vertical.rows);
	free(sums);
	return err;
}
