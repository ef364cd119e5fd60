/* Radiance .hdr files. They are decoded a row at a time, which stb cannot do: an 8K panorama would
 * take it 400 MiB. */
#include "base/message.h"
#include "render/environment/environment.h"

#include <fcntl.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define MAX_HEADER_BYTES 65536
/* Run-length encoding takes at least 8 bytes for 127 pixels. */
#define MAX_PIXELS_PER_BYTE 16
/* A count above this repeats one byte; any other precedes as many bytes. */
#define RUN_BASE 128

struct decoder {
	FILE *file;
	int width, height, next_row;
	struct bc_error *error;
	float scales[256]; /* for each exponent byte */
	uint8_t rgbe[BC_MAX_PANORAMA_SIZE][4];
	float pixels[BC_MAX_PANORAMA_SIZE][3];
};

/* Parses a label and a number, and advances *text. Returns 0 if they are not there. */
static long parse_dimension(char **text, const char *label)
{
	*text += strspn(*text, " ");
	return strncmp(*text, label, 2) == 0 ? strtol(*text + 2, text, 10) : 0;
}

static int read_header(struct decoder *decoder)
{
	char line[256];
	if (!fgets(line, sizeof line, decoder->file) || strncmp(line, "#?", 2) != 0)
		return bc_fail(decoder->error, -EINVAL,
			       "not a Radiance .hdr file; ImageMagick converts other panoramas");
	bool is_rgbe = true, was_line_complete = true;
	while (ftell(decoder->file) < MAX_HEADER_BYTES && fgets(line, sizeof line, decoder->file)) {
		if (was_line_complete && line[strspn(line, "\r")] == '\n')
			break;
		if (strncmp(line, "FORMAT=", 7) == 0)
			is_rgbe = strstr(line, "32-bit_rle_rgbe");
		was_line_complete = strchr(line, '\n');
	}
	char *text = fgets(line, sizeof line, decoder->file);
	const long height = text ? parse_dimension(&text, "-Y") : 0,
		   width = text ? parse_dimension(&text, "+X") : 0;
	if (!is_rgbe || width < 1 || height < 1)
		return bc_fail(decoder->error, -EINVAL,
			       "invalid Radiance header: expected FORMAT=32-bit_rle_rgbe and a "
			       "resolution line of -Y height +X width");
	if (width > BC_MAX_PANORAMA_SIZE || height > BC_MAX_PANORAMA_SIZE / 2)
		return bc_fail(decoder->error, -EFBIG, "%ldx%ld pixels exceed the limit of %dx%d",
			       width, height, BC_MAX_PANORAMA_SIZE, BC_MAX_PANORAMA_SIZE / 2);
	decoder->width = (int)width;
	decoder->height = (int)height;
	return 0;
}

static bool decode_runs(struct decoder *decoder, int channel)
{
	for (int x = 0; x < decoder->width;) {
		const int code = getc_unlocked(decoder->file);
		const bool is_run = code > RUN_BASE;
		const int end = x + (is_run ? code - RUN_BASE : code);
		if (end <= x || end > decoder->width)
			return false;
		const int repeated = is_run ? getc_unlocked(decoder->file) : 0;
		for (; x < end; x++)
			decoder->rgbe[x][channel] =
				(uint8_t)(is_run ? repeated : getc_unlocked(decoder->file));
	}
	return true;
}

/* A row is run-length encoded if it starts with 2, 2 and its width, which no normalized pixel does.
 */
static bool decode_row(struct decoder *decoder)
{
	const uint8_t *first = decoder->rgbe[0];
	const size_t rest = (size_t)decoder->width - 1;
	if (fread(decoder->rgbe, sizeof *decoder->rgbe, 1, decoder->file) != 1)
		return false;
	if (first[0] != 2 || first[1] != 2 || first[2] >= 128 || decoder->width < 8)
		return fread(decoder->rgbe + 1, sizeof *decoder->rgbe, rest, decoder->file) == rest;
	bool is_valid = (first[2] << 8 | first[3]) == decoder->width;
	for (int channel = 0; is_valid && channel < 4; channel++)
		is_valid = decode_runs(decoder, channel);
	return is_valid && !feof(decoder->file) && !ferror(decoder->file);
}

static const float *get_row(void *context, int y)
{
	struct decoder *decoder = context;
	for (; decoder->next_row <= y; decoder->next_row++) {
		if (!decode_row(decoder)) {
			if (feof(decoder->file))
				bc_error_format(decoder->error, "the file is truncated");
			else
				bc_error_format(decoder->error, "invalid pixel data in row %d",
						decoder->next_row);
			return nullptr;
		}
		for (int x = 0; x < decoder->width; x++)
			for (int k = 0; k < 3; k++)
				decoder->pixels[x][k] = (float)decoder->rgbe[x][k] *
							decoder->scales[decoder->rgbe[x][3]];
	}
	return decoder->pixels[0];
}

static int decode_file(FILE *file, struct bc_environment **environment, struct bc_error *error)
{
	struct stat status;
	if (fstat(fileno(file), &status) < 0 || !S_ISREG(status.st_mode))
		return bc_fail(error, -EINVAL, "not a regular file");
	struct decoder *decoder = calloc(1, sizeof *decoder);
	if (!decoder)
		return bc_fail_memory(error);
	decoder->file = file;
	decoder->error = error;
	for (int exponent = 1; exponent < (int)BC_COUNT(decoder->scales); exponent++)
		decoder->scales[exponent] = ldexpf(1, exponent - 128 - 8);
	int result = read_header(decoder);
	if (result == 0 && decoder->width * decoder->height / MAX_PIXELS_PER_BYTE > status.st_size)
		result = bc_fail(error, -EINVAL, "the file is truncated");
	if (result == 0)
		result = bc_environment_create(
			&(struct bc_radiance_image){ .width = decoder->width,
						     .height = decoder->height,
						     .pixel_stride = 3,
						     .read_row = get_row,
						     .context = decoder },
			environment, error);
	free(decoder);
	return result;
}

int bc_environment_load(const char *path, struct bc_environment **environment,
			struct bc_error *error)
{
	if (!environment)
		return bc_fail(error, -EINVAL, "environment is NULL");
	*environment = nullptr;
	if (!path)
		return bc_fail(error, -EINVAL, "path is NULL");
	/* Without O_NONBLOCK, opening a FIFO waits for a writer. */
	const int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
	FILE *file = fd < 0 ? nullptr : fdopen(fd, "rb");
	if (!file) {
		const int code = errno;
		if (fd >= 0)
			close(fd);
		return bc_fail(error, -code, "%s: %s", path, strerror(code));
	}
	struct bc_error cause;
	const int result = decode_file(file, environment, &cause);
	fclose(file);
	return result < 0 ? bc_fail(error, result, "%s: %s", path, cause.message) : 0;
}
