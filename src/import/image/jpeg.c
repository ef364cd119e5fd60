#include "import/image/decoder.h"

#ifdef BC_HAVE_JPEG
#include <setjmp.h>
#include <stdio.h>

#include <jpeglib.h>

#include <jerror.h>

/* Each scan of a progressive image passes over all of it, and may take only a few bytes. */
#define MAX_SCANS 100

struct reader {
	struct jpeg_decompress_struct jpeg; /* first, so that callbacks can downcast */
	struct jpeg_error_mgr errors;
	struct jpeg_progress_mgr progress;
	struct bc_image_decoder *decoder;
	size_t step_count;
	int status;
	jmp_buf error_jump;
};

static void abort_decoding(struct reader *reader, int status)
{
	reader->status = status;
	longjmp(reader->error_jump, 1);
}

static void handle_error(j_common_ptr jpeg)
{
	struct reader *reader = (struct reader *)jpeg;
	char message[JMSG_LENGTH_MAX];
	if (jpeg->err->msg_code == JERR_OUT_OF_MEMORY)
		abort_decoding(reader, bc_fail_memory(reader->decoder->error));
	jpeg->err->format_message(jpeg, message);
	abort_decoding(reader,
		       bc_fail(reader->decoder->error, -EINVAL, "damaged JPEG: %s", message));
}

/* libjpeg would only warn of missing data, and fill the rest with gray. */
static void handle_message(j_common_ptr jpeg, int level)
{
	int code = jpeg->err->msg_code;
	if (level < 0 && (code == JWRN_JPEG_EOF || code == JWRN_HIT_MARKER))
		handle_error(jpeg);
}

static void handle_progress(j_common_ptr jpeg)
{
	struct reader *reader = (struct reader *)jpeg;
	if (reader->jpeg.input_scan_number > MAX_SCANS)
		abort_decoding(reader,
			       bc_fail(reader->decoder->error, -EFBIG,
				       "the JPEG exceeds the limit of %d scans", MAX_SCANS));
	if (bc_decoder_is_canceled(reader->decoder, reader->step_count++))
		abort_decoding(reader, -ECANCELED);
}

/* Adobe's programs, the only source of CMYK JPEGs, store the channels inverted. */
static void convert_cmyk_row(uint8_t *pixel, size_t width)
{
	for (; width; width--, pixel += 4) {
		unsigned inverse_black = pixel[3], red = pixel[0];
		pixel[0] = (uint8_t)(pixel[2] * inverse_black / 255);
		pixel[1] = (uint8_t)(pixel[1] * inverse_black / 255);
		pixel[2] = (uint8_t)(red * inverse_black / 255);
		pixel[3] = 255;
	}
}

static void read_pixels(struct reader *reader)
{
	struct jpeg_decompress_struct *jpeg = &reader->jpeg;
	bool is_cmyk = jpeg->out_color_space == JCS_CMYK;
	if (!is_cmyk)
		jpeg->out_color_space = JCS_EXT_BGRA;
	jpeg->dct_method = JDCT_ISLOW; /* the only one whose SIMD and C results are identical */
	jpeg->progress = &reader->progress;
	/* The inverse DCT drops up to three mip levels, and saves their time too. */
	struct bc_downsampler *output = &reader->decoder->output;
	jpeg->scale_num = jpeg->scale_denom = 1;
	while (jpeg->scale_denom < DCTSIZE &&
	       jpeg->image_width / (2 * jpeg->scale_denom) >= (unsigned)output->image->width &&
	       jpeg->image_height / (2 * jpeg->scale_denom) >= (unsigned)output->image->height)
		jpeg->scale_denom *= 2;
	jpeg_start_decompress(jpeg);
	reader->status = bc_downsampler_begin(output, jpeg->output_width, jpeg->output_height,
					      reader->decoder->error);
	while (reader->status == 0 && jpeg->output_scanline < jpeg->output_height) {
		JSAMPROW row = bc_downsampler_get_row(output);
		jpeg_read_scanlines(jpeg, &row, 1);
		if (is_cmyk)
			convert_cmyk_row(row, jpeg->output_width);
		bc_downsampler_commit_row(output);
	}
}

/* With several scans, libjpeg buffers every coefficient whatever the output scale. */
static uint64_t get_coefficient_buffer_size(struct jpeg_decompress_struct *jpeg)
{
	uint64_t size = 0;
	for (int i = 0; i < jpeg->num_components && jpeg_has_multiple_scans(jpeg); i++)
		size += (uint64_t)jpeg->comp_info[i].width_in_blocks *
			jpeg->comp_info[i].height_in_blocks * sizeof(JBLOCK);
	return size;
}

static void read_jpeg(struct reader *reader)
{
	if (setjmp(reader->error_jump))
		return;
	jpeg_create_decompress(&reader->jpeg);
	jpeg_mem_src(&reader->jpeg, reader->decoder->bytes, reader->decoder->size);
	jpeg_read_header(&reader->jpeg, TRUE);
	reader->decoder->header.width = reader->jpeg.image_width;
	reader->decoder->header.height = reader->jpeg.image_height;
	reader->decoder->header.working_size = get_coefficient_buffer_size(&reader->jpeg);
	if (reader->decoder->output.image)
		read_pixels(reader);
}

int bc_decode_jpeg(struct bc_image_decoder *decoder)
{
	struct reader reader = { .decoder = decoder, .progress.progress_monitor = handle_progress };
	reader.jpeg.err = jpeg_std_error(&reader.errors);
	reader.errors.error_exit = handle_error;
	reader.errors.emit_message = handle_message;
	read_jpeg(&reader);
	jpeg_destroy_decompress(&reader.jpeg);
	return reader.status;
}
#endif
