/* A streaming box filter between a codec and its output, so that a texture without its largest mip
 * levels is never held at full size. */
#ifndef BC_IMPORT_IMAGE_DOWNSAMPLE_H
#define BC_IMPORT_IMAGE_DOWNSAMPLE_H

#include "model/mesh.h"
#include "model/transfer_function.h"

struct bc_downsampler {
	struct bc_image *image;
	bool srgb;       /* averages colors in linear light, as the mip levels do */
	bool uses_alpha; /* weights colors by alpha */

	size_t input_width, input_height, input_y;
	uint32_t *input_row; /* nullptr if rows go straight into the image */
	/* If not 0, the image is exactly this mip level of the input, and input_row has a pair of
	 * rows for each larger level. */
	int level;
	struct bc_texel_sum *sums; /* otherwise, for the current output row */
	struct bc_transfer_function transfer;
};

/* Starts an input that is at least as large as the image. */
int bc_downsampler_begin(struct bc_downsampler *downsampler, size_t input_width,
			 size_t input_height, struct bc_error *error);
/* Returns the buffer for the next input row, of 0xAARRGGBB texels. */
uint8_t *bc_downsampler_get_row(const struct bc_downsampler *downsampler);
void bc_downsampler_commit_row(struct bc_downsampler *downsampler);
void bc_downsampler_finish(struct bc_downsampler *downsampler);

#endif
