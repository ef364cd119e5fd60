#include "import/image/downsample.h"

#include "base/common.h"
#include "base/message.h"

#include <stdlib.h>
#include <string.h>

struct bc_texel_sum {
	uint64_t color[3];
	uint32_t alpha, count;
};

int bc_downsampler_begin(struct bc_downsampler *downsampler, size_t input_width,
			 size_t input_height, struct bc_error *error)
{
	size_t width = (size_t)downsampler->image->width;
	size_t height = (size_t)downsampler->image->height;
	downsampler->input_width = input_width;
	downsampler->input_height = input_height;
	if (input_width == width && input_height == height)
		return 0;
	bc_transfer_function_init(&downsampler->transfer, downsampler->srgb);
	const int level = __builtin_ctz((unsigned)(input_width / width));
	if (!downsampler->uses_alpha && width << level == input_width &&
	    height << level == input_height) {
		downsampler->level = level;
		downsampler->input_row = calloc(4 * input_width, sizeof *downsampler->input_row);
		return downsampler->input_row ? 0 : bc_fail_memory(error);
	}
	downsampler->input_row = calloc(input_width, sizeof *downsampler->input_row);
	downsampler->sums = calloc(width, sizeof *downsampler->sums);
	return downsampler->input_row && downsampler->sums ? 0 : bc_fail_memory(error);
}

static uint32_t *get_level_row(const struct bc_downsampler *downsampler, int level, size_t y)
{
	const size_t width = downsampler->input_width >> level;
	if (level == downsampler->level)
		return downsampler->image->pixels + y * downsampler->image->pitch;
	return downsampler->input_row + 4 * (downsampler->input_width - width) + y % 2 * width;
}

uint8_t *bc_downsampler_get_row(const struct bc_downsampler *downsampler)
{
	return (uint8_t *)(downsampler->sums ? downsampler->input_row
					     : get_level_row(downsampler, 0, downsampler->input_y));
}

/* Each odd row completes a row of the next level. */
static void halve_completed_rows(const struct bc_downsampler *downsampler, size_t y)
{
	for (int level = 0; level < downsampler->level && y % 2; level++, y /= 2)
		bc_halve_rows(&downsampler->transfer, get_level_row(downsampler, level + 1, y / 2),
			      get_level_row(downsampler, level, 0),
			      get_level_row(downsampler, level, 1),
			      downsampler->input_width >> (level + 1));
}

BC_INLINE void accumulate_row(struct bc_downsampler *downsampler, bool uses_alpha)
{
	const size_t width = (size_t)downsampler->image->width;
	const size_t quotient = downsampler->input_width / width,
		     remainder = downsampler->input_width % width;
	const uint16_t *decode = downsampler->transfer.decode;
	const uint32_t *input = downsampler->input_row;
	struct bc_texel_sum *sum = downsampler->sums;
	/* Output x ends at input (x + 1) * input_width / width, stepped without a division. */
	for (size_t x = 0, fraction = 0; x < width; x++, sum++) {
		fraction += remainder;
		const size_t count = quotient + (fraction >= width);
		fraction -= fraction >= width ? width : 0;
		struct bc_texel_sum span = {};
		for (const uint32_t *end = input + count; input < end; input++) {
			/* A weight of at least 1 gives a fully transparent region its mean color.
			 */
			const uint64_t weight = uses_alpha ? 256 * (*input >> 24) + 1 : 1;
#pragma GCC unroll 3
			for (int channel = 0; channel < 3; channel++)
				span.color[channel] += weight * decode[*input >> 8 * channel & 255];
			span.alpha += *input >> 24;
		}
#pragma GCC unroll 3
		for (int channel = 0; channel < 3; channel++)
			sum->color[channel] += span.color[channel];
		sum->alpha += span.alpha;
		sum->count += (uint32_t)count;
	}
}

BC_INLINE uint32_t divide_rounded(uint64_t dividend, uint64_t divisor)
{
	dividend += divisor / 2;
	return (uint32_t)(divisor & (divisor - 1) ? dividend / divisor
						  : dividend >> __builtin_ctzll(divisor));
}

static void store_row(struct bc_downsampler *downsampler, size_t y)
{
	const struct bc_image *image = downsampler->image;
	uint32_t *row = image->pixels + y * image->pitch;
	for (size_t x = 0; x < (size_t)image->width; x++) {
		const struct bc_texel_sum *sum = &downsampler->sums[x];
		const uint64_t weight =
			sum->count + (downsampler->uses_alpha ? 256 * (uint64_t)sum->alpha : 0);
		uint32_t texel = divide_rounded(sum->alpha, sum->count);
#pragma GCC unroll 3
		for (int channel = 2; channel >= 0; channel--)
			texel = texel << 8 |
				downsampler->transfer
					.encode[divide_rounded(sum->color[channel], weight)];
		row[x] = texel;
	}
	memset(downsampler->sums, 0, (size_t)image->width * sizeof *downsampler->sums);
}

void bc_downsampler_commit_row(struct bc_downsampler *downsampler)
{
	size_t height = (size_t)downsampler->image->height;
	size_t input_y = downsampler->input_y++, y = input_y * height / downsampler->input_height;
	if (!downsampler->sums) {
		halve_completed_rows(downsampler, input_y);
		return;
	}
	if (downsampler->uses_alpha)
		accumulate_row(downsampler, true);
	else
		accumulate_row(downsampler, false);
	if (downsampler->input_y * height / downsampler->input_height > y)
		store_row(downsampler, y);
}

void bc_downsampler_finish(struct bc_downsampler *downsampler)
{
	free(downsampler->input_row);
	free(downsampler->sums);
	downsampler->input_row = nullptr;
	downsampler->sums = nullptr;
}
