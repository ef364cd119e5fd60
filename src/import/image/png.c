#include "import/image/decoder.h"

#ifdef BC_HAVE_PNG
#include <png.h>
#include <stdlib.h>
#include <string.h>

struct source {
	struct bc_image_decoder *decoder;
	size_t offset;
	bool out_of_memory;
};

static void read_bytes(png_structp png, png_bytep out, size_t size)
{
	struct source *source = png_get_io_ptr(png);
	if (size > source->decoder->size - source->offset)
		png_error(png, "truncated");
	memcpy(out, source->decoder->bytes + source->offset, size);
	source->offset += size;
}

static void *allocate_block(png_structp png, png_alloc_size_t size)
{
	struct source *source = png_get_mem_ptr(png);
	void *block = malloc(size);
	source->out_of_memory |= !block;
	return block;
}

static void handle_error(png_structp png, const char *message)
{
	struct source *source = png_get_error_ptr(png);
	bc_error_format(source->decoder->error, "damaged PNG: %s", message);
	png_longjmp(png, 1);
}

static void ignore_warning(png_structp, [[maybe_unused]] const char *message)
{
}

static int read_rows(struct bc_image_decoder *decoder, png_structp png, int pass_count)
{
	struct bc_downsampler *output = &decoder->output;
	for (int pass = 0; pass < pass_count; pass++) {
		output->input_y = 0;
		for (size_t y = 0; y < decoder->header.height; y++) {
			if (bc_decoder_is_canceled(decoder, y))
				return -ECANCELED;
			png_read_row(png, bc_downsampler_get_row(output), nullptr);
			bc_downsampler_commit_row(output);
		}
	}
	return 0;
}

/* Adam7's last pass holds every odd row in full, which is enough for half the height or less. With
 * a height of 1, the earlier passes complete the only row. */
static int read_last_pass(struct bc_image_decoder *decoder, png_structp png)
{
	struct bc_downsampler *output = &decoder->output;
	for (int pass = 1; pass <= PNG_INTERLACE_ADAM7_PASSES; pass++) {
		for (size_t y = 0; y < decoder->header.height; y++) {
			if (bc_decoder_is_canceled(decoder, y))
				return -ECANCELED;
			png_read_row(png, bc_downsampler_get_row(output), nullptr);
			if (pass == PNG_INTERLACE_ADAM7_PASSES &&
			    (y % 2 || decoder->header.height == 1))
				bc_downsampler_commit_row(output);
		}
	}
	return 0;
}

static int read_pixels(struct bc_image_decoder *decoder, png_structp png, png_infop info)
{
	png_set_expand(png);
	png_set_scale_16(png);
	png_set_gray_to_rgb(png);
	png_set_bgr(png);
	png_set_filler(png, 0xff, PNG_FILLER_AFTER);
	int pass_count = png_set_interlace_handling(png);
	png_read_update_info(png, info);
	size_t height = decoder->header.height;
	bool last_pass_only =
		pass_count > 1 && ((size_t)decoder->output.image->width < decoder->header.width ||
				   (size_t)decoder->output.image->height < height);
	BC_TRY(bc_downsampler_begin(&decoder->output, decoder->header.width,
				    last_pass_only ? BC_MAX(height / 2, 1) : height,
				    decoder->error));
	return last_pass_only ? read_last_pass(decoder, png) : read_rows(decoder, png, pass_count);
}

static int read_png(struct source *source, png_structp png, png_infop info)
{
	if (setjmp(png_jmpbuf(png)))
		return -EINVAL;
	png_set_read_fn(png, source, read_bytes);
	png_set_user_limits(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
	/* Skips ancillary chunks, and zlib's checksum, which the chunks' CRCs make redundant. */
	png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_NEVER, nullptr, -1);
#ifdef PNG_IGNORE_ADLER32
	png_set_option(png, PNG_IGNORE_ADLER32, PNG_OPTION_ON);
#endif
	png_read_info(png, info);
	source->decoder->header.width = png_get_image_width(png, info);
	source->decoder->header.height = png_get_image_height(png, info);
	return source->decoder->output.image ? read_pixels(source->decoder, png, info) : 0;
}

int bc_decode_png(struct bc_image_decoder *decoder)
{
	struct source source = { .decoder = decoder };
	png_structp png =
		png_create_read_struct_2(PNG_LIBPNG_VER_STRING, &source, handle_error,
					 ignore_warning, &source, allocate_block, nullptr);
	png_infop info = png_create_info_struct(png);
	int err = info ? read_png(&source, png, info) : -EINVAL;
	png_destroy_read_struct(&png, &info, nullptr);
	return err && source.out_of_memory ? bc_fail_memory(decoder->error) : err;
}
#endif
