/* Loads an image file as a struct bc_bitmap. */
#include "framebuffer/bitmap.h"

#include "base/block.h"
#include "import/image/decoder.h"
#include "import/image/exif.h"

#define MAX_FILE_MIB 256
/* A larger image is halved as it is decoded, which leaves enough for a 4K screen. */
#define MAX_PIXELS (32 << 20)
/* Above this, an image is also halved to fit its share of the memory limit. */
#define MIN_REDUCED_PIXELS (1 << 20)
#define MEMORY_SHARE_DIVISOR 6

static bool never_cancel(void *)
{
	return true;
}

static uint64_t get_max_pixels(uint64_t pixel_count, uint64_t max_memory)
{
	if (pixel_count <= MIN_REDUCED_PIXELS)
		return pixel_count;
	struct bc_memory_budget budget = { .limit = max_memory };
	bc_memory_budget_get_available(&budget); /* derives a limit of 0 from the system */
	const uint64_t share = budget.limit / MEMORY_SHARE_DIVISOR / sizeof(uint32_t);
	return BC_CLAMP(share, MIN_REDUCED_PIXELS, MAX_PIXELS);
}

/* Replaces *bitmap with an upright copy, unless it is upright. */
static int orient_bitmap(struct bc_bitmap **bitmap, struct bc_orientation orientation,
			 struct bc_error *error)
{
	if (!orientation.flips_x && !orientation.flips_y && !orientation.transposes)
		return 0;
	const int width = (*bitmap)->width, height = (*bitmap)->height;
	struct bc_bitmap *upright = orientation.transposes ? bc_bitmap_allocate(height, width)
							   : bc_bitmap_allocate(width, height);
	if (!upright)
		return bc_fail_memory(error);
	const ptrdiff_t x_step = orientation.transposes ? height : 1,
			y_step = orientation.transposes ? 1 : width;
	const uint32_t *pixel = (*bitmap)->pixels;
	for (int y = 0; y < height; y++)
		for (int x = 0; x < width; x++)
			upright->pixels[(orientation.flips_x ? width - 1 - x : x) * x_step +
					(orientation.flips_y ? height - 1 - y : y) * y_step] =
				*pixel++;
	bc_bitmap_destroy(*bitmap);
	*bitmap = upright;
	return 0;
}

static int decode_bitmap(struct bc_image_decoder *decoder, uint64_t max_memory,
			 struct bc_bitmap **bitmap)
{
	BC_TRY(bc_image_read_header(decoder, decoder->size));
	size_t width = decoder->header.width, height = decoder->header.height;
	const uint64_t max_pixels = get_max_pixels((uint64_t)width * height, max_memory);
	while ((uint64_t)width * height > max_pixels ||
	       BC_MAX(width, height) > BC_MAX_BITMAP_SIZE) {
		width = BC_MAX(width / 2, 1);
		height = BC_MAX(height / 2, 1);
	}
	struct bc_bitmap *created = bc_bitmap_allocate((int)width, (int)height);
	if (!created)
		return bc_fail_memory(decoder->error);
	struct bc_image image = { .pixels = created->pixels,
				  .pitch = width,
				  .width = created->width,
				  .height = created->height };
	struct bc_image_decoder pixel_decoder = *decoder;
	pixel_decoder.output = (struct bc_downsampler){ .image = &image, .uses_alpha = true };
	int err = bc_image_decode(&pixel_decoder);
	if (err == 0)
		err = orient_bitmap(&created,
				    bc_read_exif_orientation(decoder->bytes, decoder->size),
				    decoder->error);
	if (err) {
		bc_bitmap_destroy(created);
		return err;
	}
	bc_bitmap_complete(created);
	*bitmap = created;
	return 0;
}

static int read_bitmap(const struct bc_file *file, uint64_t max_memory, struct bc_bitmap **bitmap,
		       struct bc_error *error)
{
	if (file->size > MAX_FILE_MIB << 20)
		return bc_fail(error, -EFBIG, "%llu bytes exceeds the limit of %d MiB for an image",
			       (unsigned long long)file->size, MAX_FILE_MIB);
	uint8_t *bytes = bc_block_allocate((size_t)file->size, 1);
	if (!bytes)
		return bc_fail_memory(error);
	struct bc_image_decoder decoder = { .bytes = bytes,
					    .size = (size_t)file->size,
					    .should_continue = never_cancel,
					    .error = error };
	int err = bc_file_read(file, 0, bytes, decoder.size, error);
	if (err == 0)
		err = decode_bitmap(&decoder, max_memory, bitmap);
	bc_block_free(bytes);
	return err;
}

int bc_bitmap_load_bounded(const char *path, uint64_t max_memory, struct bc_bitmap **bitmap,
			   struct bc_error *error)
{
	if (!bitmap)
		return bc_fail(error, -EINVAL, "bitmap is NULL");
	*bitmap = nullptr;
	if (!path)
		return bc_fail(error, -EINVAL, "path is NULL");
	struct bc_file file = BC_NO_FILE;
	struct bc_error cause = { "" };
	int err = bc_file_open(&file, path, &cause);
	if (err == 0)
		err = read_bitmap(&file, max_memory, bitmap, &cause);
	bc_file_close(&file);
	return err < 0 ? bc_fail(error, err, "%s: %s", path, cause.message) : 0;
}

int bc_bitmap_load(const char *path, struct bc_bitmap **bitmap, struct bc_error *error)
{
	return bc_bitmap_load_bounded(path, 0, bitmap, error);
}
