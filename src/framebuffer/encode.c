#include "framebuffer/encode.h"

#include "base/common.h"
#include "framebuffer/format.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#ifdef BC_HAVE_PNG
#include <png.h>
#include <zlib.h>
#endif

/* Converts a frame's rows to RGB888, or to RGBA8888 with straight alpha. */
struct row_reader {
	const struct bc_frame *frame;
	struct bc_channel channels[3]; /* reduced to their top 8 bits */
	bool is_xrgb8888;
	uint8_t expanded[3][256];
	uint8_t row[4 * BC_MAX_FRAME_SIZE];
	char file_buffer[1 << 18];
};

/* Returns 0 or a negative errno. */
typedef int stream_encoder(struct row_reader *reader, FILE *file);

/* Bit replication, as in display hardware: all ones become 255. */
static uint8_t expand_to_8_bits(unsigned value, int bits)
{
	unsigned result = 0;
	for (int filled = 0; filled < 8; filled += bits)
		result |= value << (8 - bits) >> filled;
	return (uint8_t)result;
}

static struct row_reader *create_row_reader(const struct bc_frame *frame)
{
	struct row_reader *reader = malloc(sizeof *reader);
	if (!reader)
		return nullptr;
	reader->frame = frame;
	reader->is_xrgb8888 = frame->format.bytes == 4;
	const struct bc_channel channels[] = { frame->format.red, frame->format.green,
					       frame->format.blue };
	for (int c = 0; c < 3; c++) {
		uint8_t bits = BC_MIN(channels[c].bits, 8);
		reader->channels[c] =
			(struct bc_channel){ (uint8_t)(channels[c].shift + channels[c].bits - bits),
					     bits };
		reader->is_xrgb8888 &= bits == 8 && reader->channels[c].shift == 16 - 8 * c;
		for (unsigned value = 0; value < 256; value++)
			reader->expanded[c][value] =
				expand_to_8_bits(value & ((1U << bits) - 1), bits);
	}
	return reader;
}

BC_INLINE void unpack_row(struct row_reader *reader, const uint8_t *pixel, int bytes)
{
	const int red = reader->channels[0].shift, green = reader->channels[1].shift,
		  blue = reader->channels[2].shift;
	uint8_t *out = reader->row;
	for (int remaining = reader->frame->width; remaining > 0;
	     remaining--, pixel += bytes, out += 3) {
		uint32_t word = 0;
#pragma GCC unroll 4
		for (int i = 0; i < bytes; i++)
			word |= (uint32_t)pixel[i] << 8 * i;
		out[0] = reader->expanded[0][word >> red & 0xff];
		out[1] = reader->expanded[1][word >> green & 0xff];
		out[2] = reader->expanded[2][word >> blue & 0xff];
	}
}

/* For XRGB8888. Each store overlaps the next, within the row's capacity. */
static void pack_row(struct row_reader *reader, const uint8_t *pixel)
{
	uint8_t *out = reader->row;
	for (int remaining = reader->frame->width; remaining > 0;
	     remaining--, pixel += 4, out += 3) {
		uint32_t word;
		memcpy(&word, pixel, sizeof word);
		word = __builtin_bswap32(word) >> 8;
		memcpy(out, &word, sizeof word);
	}
}

static const uint8_t *read_row(struct row_reader *reader, int y)
{
	const struct bc_frame *frame = reader->frame;
	const uint8_t *source = (const uint8_t *)frame->pixels + (size_t)y * frame->stride;
	if (reader->is_xrgb8888)
		pack_row(reader, source);
	else if (frame->format.bytes == 4)
		unpack_row(reader, source, 4);
	else
		unpack_row(reader, source, frame->format.bytes);
	return reader->row;
}

static int encode_ppm(struct row_reader *reader, FILE *file)
{
	const struct bc_frame *frame = reader->frame;
	if (fprintf(file, "P6\n%d %d\n255\n", frame->width, frame->height) < 0)
		return -errno;
	for (int y = 0; y < frame->height; y++)
		if (fwrite(read_row(reader, y), 3 * (size_t)frame->width, 1, file) != 1)
			return -errno;
	return 0;
}

#ifdef BC_HAVE_PNG
static const uint8_t *read_row_with_alpha(struct row_reader *reader, int y)
{
	const struct bc_frame *frame = reader->frame;
	const uint8_t *pixel = (const uint8_t *)frame->pixels + (size_t)y * frame->stride;
	const int alpha_offset = bc_format_get_alpha_offset(frame->format);
	uint8_t *out = reader->row;
	for (int x = 0; x < frame->width; x++, pixel += 4, out += 4) {
		const unsigned alpha = out[3] = pixel[alpha_offset];
		for (int c = 0; c < 3; c++) {
			unsigned value = BC_MIN(pixel[reader->channels[c].shift / 8], alpha);
			if (alpha != 0 && alpha != 255)
				value = (value * 255 + alpha / 2) / alpha;
			out[c] = (uint8_t)value;
		}
	}
	return reader->row;
}

static void handle_png_error(png_structp png, png_const_charp)
{
	png_longjmp(png, 1);
}

static void ignore_png_warning(png_structp, png_const_charp)
{
}

static int write_png(struct row_reader *reader, FILE *file, png_structp png, png_infop info)
{
	if (setjmp(png_jmpbuf(png)))
		return ferror(file) ? -errno : -ENOMEM;
	const struct bc_frame *frame = reader->frame;
	png_init_io(png, file);
	png_set_IHDR(png, info, (uint32_t)frame->width, (uint32_t)frame->height, 8,
		     frame->has_alpha ? PNG_COLOR_TYPE_RGBA : PNG_COLOR_TYPE_RGB,
		     PNG_INTERLACE_NONE, PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
	/* Rendered rows differ little from the one above, which leaves runs of zeros. */
	png_set_filter(png, PNG_FILTER_TYPE_BASE, PNG_FILTER_UP);
	png_set_compression_strategy(png, Z_RLE);
	png_write_info(png, info);
	for (int y = 0; y < frame->height; y++)
		png_write_row(png, frame->has_alpha ? read_row_with_alpha(reader, y)
						    : read_row(reader, y));
	png_write_end(png, nullptr);
	return 0;
}

static int encode_png(struct row_reader *reader, FILE *file)
{
	png_structp png = png_create_write_struct(PNG_LIBPNG_VER_STRING, nullptr, handle_png_error,
						  ignore_png_warning);
	png_infop info = png_create_info_struct(png);
	int err = info ? write_png(reader, file, png, info) : -ENOMEM;
	png_destroy_write_struct(&png, &info);
	return err;
}
#endif

static int encode_to_fd(const struct bc_frame *frame, int fd, stream_encoder *encode)
{
	struct row_reader *reader = create_row_reader(frame);
	FILE *file = reader ? fdopen(fd, "w") : nullptr;
	int err = -ENOMEM;
	if (file) {
		(void)setvbuf(file, reader->file_buffer, _IOFBF, sizeof reader->file_buffer);
		err = encode(reader, file);
		if (fclose(file) != 0 && err == 0)
			err = -errno;
	} else {
		close(fd);
	}
	free(reader);
	return err;
}

int bc_encode_ppm(const struct bc_frame *frame, int fd)
{
	return encode_to_fd(frame, fd, encode_ppm);
}

#ifdef BC_HAVE_PNG
int bc_encode_png(const struct bc_frame *frame, int fd)
{
	return encode_to_fd(frame, fd, encode_png);
}
#endif
