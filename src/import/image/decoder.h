/* Decodes image files, identified by content. Color profiles and gamma are ignored, as glTF
 * specifies. */
#ifndef BC_IMPORT_IMAGE_DECODER_H
#define BC_IMPORT_IMAGE_DECODER_H

#include "import/image/downsample.h"
#include "import/import.h"

#define BC_KTX2_MESSAGE                                                                            \
	"KTX2 (Basis Universal) is not supported; convert the textures to PNG with "               \
	"`gltf-transform ktxdecompress`, or export them as PNG, JPEG or WebP"

struct bc_image_header {
	size_t width, height;
	uint64_t working_size; /* bytes that the codec allocates at any output size */
};

struct bc_image_decoder {
	const uint8_t *bytes;
	size_t size;
	struct bc_error *error;
	struct bc_image_header header;

	/* The rest is for decoding pixels. The output may be smaller than the header's size. */
	struct bc_downsampler output;
	bool (*should_continue)(void *context);
	void *context;
};

/* Sets decoder->header. decoder->bytes may be a prefix of a file of file_size bytes. */
int bc_image_read_header(struct bc_image_decoder *decoder, uint64_t file_size);
/* Fills decoder->output.image. Fails unless the file still has the size in decoder->header. */
int bc_image_decode(struct bc_image_decoder *decoder);

/* The codecs. Each sets decoder->header, and decodes pixels unless output.image is nullptr. */
int bc_decode_png(struct bc_image_decoder *decoder);
int bc_decode_jpeg(struct bc_image_decoder *decoder);
int bc_decode_webp(struct bc_image_decoder *decoder);
int bc_decode_tiff(struct bc_image_decoder *decoder);
int bc_decode_with_stb(struct bc_image_decoder *decoder);

/* For the codecs. Polls for cancellation once in 128 steps. */
static inline bool bc_decoder_is_canceled(const struct bc_image_decoder *decoder, size_t step)
{
	return step % 128 == 0 && !decoder->should_continue(decoder->context);
}

/* For the codecs: emits the next row from pixels in R, G, B, A byte order. */
void bc_decoder_write_rgba_row(struct bc_image_decoder *decoder, const uint8_t *rgba);

#endif
