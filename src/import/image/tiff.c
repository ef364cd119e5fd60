#include "import/image/decoder.h"

#ifdef BC_HAVE_TIFF
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tiffio.h>

struct source {
	struct bc_image_decoder *decoder;
	uint64_t offset;
	int status;
};

static tmsize_t read_bytes(thandle_t handle, void *out, tmsize_t requested)
{
	struct source *source = handle;
	size_t offset = (size_t)BC_MIN(source->offset, source->decoder->size);
	size_t size = BC_MIN((size_t)requested, source->decoder->size - offset);
	memcpy(out, source->decoder->bytes + offset, size);
	source->offset += size;
	return (tmsize_t)size;
}

static toff_t get_size(thandle_t handle)
{
	return ((struct source *)handle)->decoder->size;
}

static toff_t seek_to(thandle_t handle, toff_t offset, int whence)
{
	struct source *source = handle;
	source->offset = offset + (whence == SEEK_CUR   ? source->offset
				   : whence == SEEK_END ? get_size(handle)
							: 0);
	return source->offset;
}

static int close_source(thandle_t)
{
	return 0;
}

/* Keeps the first error. Returning 1 bypasses libtiff's process-wide handler. */
[[gnu::format(printf, 4, 0)]]
static int handle_error(TIFF *, void *user, [[maybe_unused]] const char *module, const char *format,
			va_list arguments)
{
	struct source *source = user;
	char message[200];
	if (source->status == 0 && errno == ENOMEM)
		source->status = bc_fail_memory(source->decoder->error);
	vsnprintf(message, sizeof message, format, arguments);
	if (source->status == 0)
		source->status =
			bc_fail(source->decoder->error, -EINVAL, "damaged TIFF: %s", message);
	return 1;
}

static int ignore_warning(TIFF *, void *, [[maybe_unused]] const char *module,
			  [[maybe_unused]] const char *format, [[maybe_unused]] va_list arguments)
{
	return 1;
}

static int get_failure(const struct source *source)
{
	return source->status ? source->status
	       : errno == ENOMEM
		       ? bc_fail_memory(source->decoder->error)
		       : bc_fail(source->decoder->error, -EINVAL, "damaged or truncated TIFF");
}

/* libtiff's RGBA interface always returns premultiplied colors. */
static void unpremultiply(uint8_t *rgba, size_t pixel_count)
{
	for (; pixel_count; pixel_count--, rgba += 4)
		for (unsigned k = 0, alpha = rgba[3]; k < 3 && alpha && alpha < 255; k++)
			rgba[k] = (uint8_t)BC_MIN((rgba[k] * 255u + alpha / 2) / alpha, 255);
}

/* Decodes one strip, or one row of tiles, at a time. */
static int read_bands(struct source *source, TIFFRGBAImage *image, uint32_t band_height,
		      uint32_t *band)
{
	struct bc_image_decoder *decoder = source->decoder;
	bool bottom_up = image->orientation == ORIENTATION_BOTLEFT ||
			 image->orientation == ORIENTATION_BOTRIGHT;
	uint32_t band_count = BC_DIVIDE_UP(image->height, band_height);
	image->req_orientation = ORIENTATION_TOPLEFT;
	BC_TRY(bc_downsampler_begin(&decoder->output, image->width, image->height, decoder->error));
	for (uint32_t i = 0; i < band_count; i++) {
		uint32_t first_row = (bottom_up ? band_count - 1 - i : i) * band_height;
		uint32_t row_count = BC_MIN(band_height, image->height - first_row);
		image->row_offset = (int)first_row;
		if (!decoder->should_continue(decoder->context))
			return -ECANCELED;
		errno = 0;
		if (!TIFFRGBAImageGet(image, band, image->width, row_count))
			return get_failure(source);
		unpremultiply((uint8_t *)band, (size_t)image->width * row_count);
		for (size_t y = 0; y < row_count; y++)
			bc_decoder_write_rgba_row(decoder, (uint8_t *)(band + y * image->width));
	}
	return 0;
}

static int read_tiff(struct source *source, TIFF *tiff)
{
	struct bc_image_decoder *decoder = source->decoder;
	TIFFRGBAImage image;
	char cause[1024];
	uint32_t band_height = 0;
	source->status = 0; /* errors in optional tags do not prevent decoding */
	if (!TIFFRGBAImageBegin(&image, tiff, 1, cause))
		return errno == ENOMEM
			       ? bc_fail_memory(decoder->error)
			       : bc_fail(decoder->error, -ENOTSUP, "unsupported TIFF: %s", cause);
	bool is_tiled = TIFFIsTiled(tiff);
	TIFFGetFieldDefaulted(tiff, is_tiled ? TIFFTAG_TILELENGTH : TIFFTAG_ROWSPERSTRIP,
			      &band_height);
	band_height = BC_CLAMP(band_height, 1, BC_MAX(image.height, 1));
	uint64_t band_size = (uint64_t)image.width * band_height * sizeof(uint32_t);
	uint64_t block_size = is_tiled ? TIFFTileSize64(tiff) : TIFFStripSize64(tiff);
	uint64_t plane_count = image.isContig ? 1 : 4;
	/* The compressed data is copied too. */
	decoder->header =
		(struct bc_image_header){ image.width, image.height,
					  band_size + plane_count * BC_MIN(block_size, UINT32_MAX) +
						  BC_MIN(block_size, decoder->size) };
	int err = 0;
	if (decoder->output.image) {
		uint32_t *band = malloc((size_t)band_size);
		err = band ? read_bands(source, &image, band_height, band)
			   : bc_fail_memory(decoder->error);
		free(band);
	}
	TIFFRGBAImageEnd(&image);
	return err;
}

int bc_decode_tiff(struct bc_image_decoder *decoder)
{
	struct source source = { .decoder = decoder };
	TIFFOpenOptions *options = TIFFOpenOptionsAlloc();
	if (!options)
		return bc_fail_memory(decoder->error);
	TIFFOpenOptionsSetErrorHandlerExtR(options, handle_error, &source);
	TIFFOpenOptionsSetWarningHandlerExtR(options, ignore_warning, nullptr);
	TIFFOpenOptionsSetMaxSingleMemAlloc(options, INT32_MAX);
	errno = 0;
	/* The write callback is mandatory, but mode "r" never calls it. */
	TIFF *tiff = TIFFClientOpenExt("image", "rm", &source, read_bytes, read_bytes, seek_to,
				       close_source, get_size, nullptr, nullptr, options);
	int err = tiff ? read_tiff(&source, tiff) : get_failure(&source);
	TIFFOpenOptionsFree(options);
	if (tiff)
		TIFFClose(tiff);
	return err;
}
#endif
