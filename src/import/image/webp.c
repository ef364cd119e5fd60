#include "import/image/decoder.h"

#ifdef BC_HAVE_WEBP
#include <webp/decode.h>

#define FORMAT_LOSSY 1

static VP8StatusCode read_pixels(struct bc_image_decoder *decoder, WebPDecoderConfig *config)
{
	const struct bc_image *image = decoder->output.image;
	size_t stride = image->pitch * sizeof(uint32_t);
	config->options.use_scaling =
		image->width != config->input.width || image->height != config->input.height;
	config->options.scaled_width = image->width;
	config->options.scaled_height = image->height;
	config->output.colorspace = MODE_BGRA;
	config->output.is_external_memory = 1;
	config->output.u.RGBA = (WebPRGBABuffer){
		.rgba = (uint8_t *)image->pixels,
		.stride = (int)stride,
		.size = stride * (size_t)(image->height - 1) +
			(size_t)image->width * sizeof(uint32_t),
	};
	return WebPDecode(decoder->bytes, decoder->size, config);
}

int bc_decode_webp(struct bc_image_decoder *decoder)
{
	WebPDecoderConfig config = {};
	VP8StatusCode status =
		WebPInitDecoderConfig(&config)
			? WebPGetFeatures(decoder->bytes, decoder->size, &config.input)
			: VP8_STATUS_INVALID_PARAM;
	decoder->header.width = (size_t)config.input.width;
	decoder->header.height = (size_t)config.input.height;
	/* Lossless data is decoded at full size before scaling, and so is a lossy image's alpha. */
	unsigned bytes_per_pixel = config.input.format != FORMAT_LOSSY ? 4
				   : config.input.has_alpha            ? 2
								       : 0;
	decoder->header.working_size =
		(uint64_t)decoder->header.width * decoder->header.height * bytes_per_pixel;
	if (status == VP8_STATUS_OK && decoder->output.image)
		status = read_pixels(decoder, &config);
	if (status == VP8_STATUS_OUT_OF_MEMORY)
		return bc_fail_memory(decoder->error);
	if (status != VP8_STATUS_OK)
		return bc_fail(decoder->error, -EINVAL, "damaged, truncated or animated WebP");
	return 0;
}
#endif
