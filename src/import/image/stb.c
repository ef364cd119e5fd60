/* TGA and BMP. */
#include "import/image/decoder.h"

#ifdef BC_HAVE_STB
#include <stb_image.h>
#include <stdlib.h>
#include <string.h>

/* stb reads zeros past the end of memory, so it gets a stream that detects truncation. */
struct source {
	const struct bc_image_decoder *decoder;
	size_t offset;
	bool is_truncated;
};

/* The size of stb's read-ahead: any other request is for bytes that it needs. */
#define READ_AHEAD 128

static int read_bytes(void *user, char *out, int requested)
{
	struct source *source = user;
	size_t size = BC_MIN((size_t)requested, source->decoder->size - source->offset);
	memcpy(out, source->decoder->bytes + source->offset, size);
	source->offset += size;
	source->is_truncated |= size < (size_t)requested && (size == 0 || requested != READ_AHEAD);
	return (int)size;
}

static void skip_bytes(void *user, int count)
{
	struct source *source = user;
	source->offset += BC_MIN((size_t)count, source->decoder->size - source->offset);
}

static int is_at_end(void *user)
{
	const struct source *source = user;
	return source->offset == source->decoder->size;
}

int bc_decode_with_stb(struct bc_image_decoder *decoder)
{
	static const stbi_io_callbacks callbacks = { read_bytes, skip_bytes, is_at_end };
	struct source source = { .decoder = decoder };
	int width, height, channels;
	if (!stbi_info_from_memory(decoder->bytes, (int)BC_MIN(decoder->size, INT_MAX), &width,
				   &height, &channels))
		return bc_fail(decoder->error, -EINVAL, "damaged or unsupported TGA or BMP");
	decoder->header.width = (size_t)llabs(width);
	decoder->header.height = (size_t)llabs(height); /* negative in a BMP stored top-down */
	/* stb holds the full image twice while it adds an alpha channel. */
	decoder->header.working_size = (uint64_t)decoder->header.width * decoder->header.height *
				       (4 + (unsigned)channels % 4);
	if (!decoder->output.image)
		return 0;
	BC_TRY(bc_downsampler_begin(&decoder->output, decoder->header.width, decoder->header.height,
				    decoder->error));

	errno = 0;
	uint8_t *rgba =
		stbi_load_from_callbacks(&callbacks, &source, &width, &height, &channels, 4);
	if (!rgba && errno == ENOMEM)
		return bc_fail_memory(decoder->error);
	bool is_complete = rgba && !source.is_truncated && (size_t)width == decoder->header.width &&
			   (size_t)height == decoder->header.height;
	for (size_t y = 0; is_complete && y < decoder->header.height; y++)
		bc_decoder_write_rgba_row(decoder, rgba + 4 * y * decoder->header.width);
	stbi_image_free(rgba);
	return is_complete ? 0
			   : bc_fail(decoder->error, -EINVAL, "damaged or truncated TGA or BMP");
}
#endif
