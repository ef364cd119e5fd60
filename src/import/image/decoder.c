#include "import/image/decoder.h"

#include <string.h>

#ifndef BC_HAVE_PNG
#define bc_decode_png nullptr
#endif
#ifndef BC_HAVE_JPEG
#define bc_decode_jpeg nullptr
#endif
#ifndef BC_HAVE_WEBP
#define bc_decode_webp nullptr
#endif
#ifndef BC_HAVE_TIFF
#define bc_decode_tiff nullptr
#endif
#ifndef BC_HAVE_STB
#define bc_decode_with_stb nullptr
#endif

#define MIN_HEADER_SIZE 18

static const struct codec {
	const char *signature; /* nullptr for TGA, which has none */
	size_t signature_offset;
	/* The best possible compression ratio, which exposes a false header before allocation. */
	uint64_t max_pixels_per_byte;
	int (*decode)(struct bc_image_decoder *decoder);
	const char *unsupported_message;
} codecs[] = {
	{ "\x89PNG", 0, 8 * 1032, bc_decode_png, BC_FEATURE_DISABLED("PNG", "libpng-dev") },
	{ "\xff\xd8\xff", 0, 8 * 1024, bc_decode_jpeg, BC_FEATURE_DISABLED("JPEG", "libjpeg-dev") },
	{ "WEBP", 8, BC_MAX_TEXELS, bc_decode_webp, BC_FEATURE_DISABLED("WebP", "libwebp-dev") },
	{ "II", 0, 8 * 4096, bc_decode_tiff, BC_FEATURE_DISABLED("TIFF", "libtiff-dev") },
	{ "MM", 0, 8 * 4096, bc_decode_tiff, BC_FEATURE_DISABLED("TIFF", "libtiff-dev") },
	{ "\xabKTX", 0, 0, nullptr, BC_KTX2_MESSAGE },
	{ "BM", 0, 8, bc_decode_with_stb, BC_FEATURE_DISABLED("BMP", "libstb-dev") },
	{ nullptr, 0, 64, bc_decode_with_stb, BC_FEATURE_DISABLED("TGA", "libstb-dev") },
};

static bool matches_signature(const struct codec *codec, const uint8_t *bytes)
{
	if (codec->signature)
		return memcmp(bytes + codec->signature_offset, codec->signature,
			      strlen(codec->signature)) == 0;
	int color_map_type = bytes[1], image_type = bytes[2] & ~8; /* 8 is run-length encoding */
	return color_map_type <= 1 && image_type >= 1 && image_type <= 3;
}

static int find_codec(const struct bc_image_decoder *decoder, const struct codec **codec)
{
	for (size_t i = 0; i < BC_COUNT(codecs) && decoder->size >= MIN_HEADER_SIZE; i++) {
		if (!matches_signature(&codecs[i], decoder->bytes))
			continue;
		*codec = &codecs[i];
		return codecs[i].decode ? 0
					: bc_fail(decoder->error, -ENOTSUP, "%s",
						  codecs[i].unsupported_message);
	}
	return bc_fail(decoder->error, -EINVAL, "not a PNG, JPEG, WebP, TIFF, TGA or BMP image");
}

int bc_image_read_header(struct bc_image_decoder *decoder, uint64_t file_size)
{
	const struct codec *codec;
	BC_TRY(find_codec(decoder, &codec));
	BC_TRY(codec->decode(decoder));
	size_t width = decoder->header.width, height = decoder->header.height;
	if (width > BC_MAX_TEXTURE_SIZE || height > BC_MAX_TEXTURE_SIZE)
		return bc_fail(decoder->error, -EFBIG,
			       "%zux%zu pixels exceeds the limit of %d per side", width, height,
			       BC_MAX_TEXTURE_SIZE);
	if (width * height == 0 || width * height / codec->max_pixels_per_byte > file_size)
		return bc_fail(decoder->error, -EINVAL,
			       "truncated: %llu bytes cannot hold %zux%zu pixels",
			       (unsigned long long)file_size, width, height);
	return 0;
}

int bc_image_decode(struct bc_image_decoder *decoder)
{
	struct bc_image_decoder probe = { decoder->bytes, decoder->size, .error = decoder->error };
	const struct codec *codec;
	BC_TRY(bc_image_read_header(&probe, decoder->size));
	if (probe.header.width != decoder->header.width ||
	    probe.header.height != decoder->header.height)
		return bc_fail(decoder->error, -EIO, "the file changed while it was being read");
	BC_TRY(find_codec(decoder, &codec));
	int err = codec->decode(decoder);
	bc_downsampler_finish(&decoder->output);
	return err;
}

void bc_decoder_write_rgba_row(struct bc_image_decoder *decoder, const uint8_t *rgba)
{
	uint8_t *bgra = bc_downsampler_get_row(&decoder->output);
	for (size_t x = 0; x < decoder->header.width; x++, rgba += 4, bgra += 4)
		memcpy(bgra, (uint8_t[]){ rgba[2], rgba[1], rgba[0], rgba[3] }, 4);
	bc_downsampler_commit_row(&decoder->output);
}
