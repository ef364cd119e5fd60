/* Generates a texture's mip levels with a box filter, and their borders. */
#include "base/common.h"
#include "model/texture.h"
#include "model/transfer_function.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#define TEXELS_PER_JOB 65536
/* The sum of the box filter's weights along one axis. */
#define WEIGHT_SUM 256u
#define ALPHA_MASK 0xff000000u
#define GROUP_TEXELS 4
/* The side, in texels, of the blocks in which two levels' coverage is compared. */
#define COVERAGE_BLOCK_SIZE 8

/* The results of the alpha test in one level and in its source, summed over all threads. */
struct level_coverage {
	atomic_uint passing_count, source_passing_count, source_texel_count;
	atomic_bool has_changed_block;
};

struct pass {
	const struct bc_texture *texture;
	struct bc_mip_filter filter;
	struct bc_transfer_function transfer;
	int level, rows_per_job;
	struct level_coverage *coverage;
	void (*process_row)(const struct pass *pass, int y);
};

static void fill_border(const struct bc_texture *texture, int level)
{
	const int width = texture->levels[level].width, height = texture->levels[level].height;
	bool repeats = texture->border_repeats[0];
	for (int y = 0; y < height; y++) {
		uint32_t *row = bc_texture_get_row(texture, level, y);
		row[-1] = row[repeats ? width - 1 : 0];
		row[width] = row[repeats ? 0 : width - 1];
	}
	const size_t bytes = (size_t)(width + 2) * sizeof(uint32_t);
	repeats = texture->border_repeats[1];
	memcpy(bc_texture_get_row(texture, level, -1) - 1,
	       bc_texture_get_row(texture, level, repeats ? height - 1 : 0) - 1, bytes);
	memcpy(bc_texture_get_row(texture, level, height) - 1,
	       bc_texture_get_row(texture, level, repeats ? 0 : height - 1) - 1, bytes);
}

struct weighted_sum {
	uint64_t channels[3];
	uint32_t color_weight, alpha;
};

BC_INLINE void add_texel(const struct pass *pass, struct weighted_sum *sum, uint32_t texel,
			 uint32_t weight)
{
	const uint32_t color_weight = pass->filter.uses_alpha ? weight * (texel >> 24) : weight;
#pragma GCC unroll 3
	for (int k = 0; k < 3; k++)
		sum->channels[k] +=
			(uint64_t)color_weight * pass->transfer.decode[texel >> 8 * k & 255];
	sum->color_weight += color_weight;
	sum->alpha += weight * (texel >> 24);
}

BC_INLINE uint32_t get_mean_color(const struct pass *pass, const struct weighted_sum *sum)
{
	uint32_t color = 0;
	for (int k = 0; k < 3 && sum->color_weight; k++)
		color |=
			(uint32_t)pass->transfer.encode[(sum->channels[k] + sum->color_weight / 2) /
							sum->color_weight]
			<< 8 * k;
	return color;
}

/* The overlap of source texels 2i, 2i + 1 and 2i + 2 with texel i of the next level. */
BC_INLINE void get_box_weights(uint32_t weights[3], int i, int source_size)
{
	const uint32_t size = (uint32_t)source_size, half = size / 2, index = (uint32_t)i;
	weights[0] = size == 1  ? WEIGHT_SUM
		     : size % 2 ? (WEIGHT_SUM * (half - index) + half) / size
				: WEIGHT_SUM / 2;
	weights[2] = size > 1 && size % 2 ? (WEIGHT_SUM * (index + 1) + half) / size : 0;
	weights[1] = WEIGHT_SUM - weights[0] - weights[2];
}

/* With a cutoff, alpha becomes the result of the alpha test. */
BC_INLINE uint32_t apply_cutoff(uint32_t texel, uint32_t cutoff)
{
	if (!cutoff)
		return texel;
	return texel >> 24 >= cutoff ? texel | ALPHA_MASK : texel & ~ALPHA_MASK;
}

/* The general case: odd sizes, or colors with different weights. */
static uint32_t filter_box(const struct pass *pass, const uint32_t *first, int x,
			   const uint32_t y_weights[3], uint32_t cutoff)
{
	const struct bc_level *source = &pass->texture->levels[pass->level - 1];
	uint32_t x_weights[3];
	struct weighted_sum sum = {};
	get_box_weights(x_weights, x, source->width);
	for (int j = 0; j < (y_weights[2] ? 3 : 2); j++)
		for (int i = 0; i < (x_weights[2] ? 3 : 2); i++)
			add_texel(pass, &sum,
				  apply_cutoff(first[(ptrdiff_t)j * source->pitch + i], cutoff),
				  x_weights[i] * y_weights[j]);
	const uint32_t total = WEIGHT_SUM * WEIGHT_SUM;
	return (sum.alpha + total / 2) / total << 24 | get_mean_color(pass, &sum);
}

BC_INLINE uint32_t average_bytes(uint32_t a, uint32_t b, uint32_t c, uint32_t d)
{
	const uint32_t mask = 0x00ff00ff, half = 0x00020002;
	uint32_t even = (a & mask) + (b & mask) + (c & mask) + (d & mask) + half;
	uint32_t odd = (a >> 8 & mask) + (b >> 8 & mask) + (c >> 8 & mask) + (d >> 8 & mask) + half;
	return (even >> 2 & mask) | (odd >> 2 & mask) << 8;
}

BC_INLINE uint32_t average_srgb(const struct bc_transfer_function *transfer, uint32_t a, uint32_t b,
				uint32_t c, uint32_t d)
{
	const uint16_t *decode = transfer->decode;
	uint32_t color = ((a >> 24) + (b >> 24) + (c >> 24) + (d >> 24) + 2) / 4 << 24;
#pragma GCC unroll 3
	for (int shift = 0; shift < 24; shift += 8)
		color |= (uint32_t)transfer
				 ->encode[(decode[a >> shift & 255] + decode[b >> shift & 255] +
					   decode[c >> shift & 255] + decode[d >> shift & 255] +
					   2) >>
					  2]
			 << shift;
	return color;
}

/* Compilers vectorize the first loop, which gives the result unless sRGB colors differ. */
BC_INLINE void halve_group(const struct bc_transfer_function *transfer, uint32_t *restrict row,
			   const uint32_t *restrict upper, const uint32_t *restrict lower,
			   size_t count)
{
	uint32_t differences = 0;
	for (size_t i = 0; i < count; i++) {
		const uint32_t a = upper[2 * i], b = upper[2 * i + 1], c = lower[2 * i],
			       d = lower[2 * i + 1];
		row[i] = average_bytes(a, b, c, d);
		differences |= (a ^ b) | (a ^ c) | (a ^ d);
	}
	for (size_t i = 0; transfer->srgb && differences & ~ALPHA_MASK && i < count; i++)
		row[i] = average_srgb(transfer, upper[2 * i], upper[2 * i + 1], lower[2 * i],
				      lower[2 * i + 1]);
}

void bc_halve_rows(const struct bc_transfer_function *transfer, uint32_t *row,
		   const uint32_t *upper, const uint32_t *lower, size_t width)
{
	size_t x = 0;
	for (; x + GROUP_TEXELS <= width; x += GROUP_TEXELS)
		halve_group(transfer, row + x, upper + 2 * x, lower + 2 * x, GROUP_TEXELS);
	for (; x < width; x++)
		halve_group(transfer, row + x, upper + 2 * x, lower + 2 * x, 1);
}

static void downsample_row(const struct pass *pass, int y)
{
	const struct bc_level source = pass->texture->levels[pass->level - 1];
	const uint32_t *upper = bc_texture_get_row(pass->texture, pass->level - 1, 2 * y);
	uint32_t *row = bc_texture_get_row(pass->texture, pass->level, y), y_weights[3];
	const bool is_even = source.width % 2 == 0 && source.height % 2 == 0;
	const uint32_t weight_mask = pass->filter.uses_alpha ? ALPHA_MASK : 0;
	const uint32_t cutoff =
		pass->level == pass->texture->first_coverage_level ? pass->filter.alpha_cutoff : 0;
	const int width = BC_MAX(source.width / 2, 1);
	if (is_even && !weight_mask && !cutoff) {
		bc_halve_rows(&pass->transfer, row, upper, upper + source.pitch, (size_t)width);
		return;
	}
	get_box_weights(y_weights, y, source.height);
	for (int x = 0; x < width; x++, upper += 2) {
		const uint32_t above[] = { apply_cutoff(upper[0], cutoff),
					   apply_cutoff(upper[1], cutoff) };
		const uint32_t below[] = { apply_cutoff(upper[source.pitch], cutoff),
					   apply_cutoff(upper[source.pitch + 1], cutoff) };
		const uint32_t differences =
			(above[0] ^ above[1]) | (above[0] ^ below[0]) | (above[0] ^ below[1]);
		if (!is_even || differences & weight_mask)
			row[x] = filter_box(pass, upper, x, y_weights, cutoff);
		else
			halve_group(&pass->transfer, &row[x], above, below, 1);
	}
}

/* Gives each fully transparent texel the mean color of its neighbors, which the bilinear filter
 * mixes it with. Other threads write adjacent rows, but only texels whose weight is 0. */
static void dilate_row(const struct pass *pass, int y)
{
	const struct bc_level level = pass->texture->levels[pass->level];
	uint32_t *row = bc_texture_get_row(pass->texture, pass->level, y);
	for (int x = 0; x < level.width; x++) {
		if (row[x] >> 24)
			continue;
		uint32_t neighbors[9], any = 0;
#pragma GCC unroll 9
		for (int i = 0; i < 9; i++) {
			neighbors[i] = __atomic_load_n(
				&row[x + (i / 3 - 1) * level.pitch + i % 3 - 1], __ATOMIC_RELAXED);
			any |= neighbors[i];
		}
		if (!(any >> 24))
			continue;
		struct weighted_sum sum = {};
		for (int i = 0; i < 9; i++)
			add_texel(pass, &sum, neighbors[i], 1);
		__atomic_store_n(&row[x], get_mean_color(pass, &sum), __ATOMIC_RELAXED);
	}
}

static void process_rows(void *context, size_t job, [[maybe_unused]] int worker)
{
	const struct pass *pass = context;
	const int first = (int)job * pass->rows_per_job;
	const int end =
		BC_MIN(first + pass->rows_per_job, pass->texture->levels[pass->level].height);
	for (int y = first; y < end; y++)
		pass->process_row(pass, y);
}

static void run_pass(struct pass *pass, void (*process_row)(const struct pass *pass, int y),
		     struct bc_workers *workers)
{
	const struct bc_level *level = &pass->texture->levels[pass->level];
	pass->rows_per_job = BC_DIVIDE_UP(TEXELS_PER_JOB / level->width, COVERAGE_BLOCK_SIZE) *
			     COVERAGE_BLOCK_SIZE;
	pass->process_row = process_row;
	bc_workers_run(workers, process_rows, pass,
		       (size_t)BC_DIVIDE_UP(level->height, pass->rows_per_job));
	fill_border(pass->texture, pass->level);
}

struct block_coverage {
	uint32_t passing_count, texel_count;
};

/* Applies the alpha test to a square, which is clipped to the level. */
static struct block_coverage measure_block(const struct pass *pass, int level_index, int left,
					   int top, int size)
{
	const struct bc_level *level = &pass->texture->levels[level_index];
	const int width = BC_MIN(size, level->width - left),
		  height = BC_MIN(size, level->height - top);
	const uint32_t cutoff = pass->filter.alpha_cutoff;
	uint32_t count = 0;
	for (int y = top; y < top + height; y++) {
		const uint32_t *row = bc_texture_get_row(pass->texture, level_index, y) + left;
		for (int x = 0; x < width; x++)
			count += row[x] >> 24 >= cutoff;
	}
	return (struct block_coverage){ count, (uint32_t)(width * height) };
}

/* In units of 2^-16. */
static int64_t get_fraction(uint32_t passing_count, uint32_t texel_count)
{
	return ((int64_t)passing_count << 16) / texel_count;
}

/* After the last row of each row of blocks, compares those blocks with their source texels, while
 * both are in the cache. */
static void downsample_and_compare_row(const struct pass *pass, int y)
{
	const struct bc_level *level = &pass->texture->levels[pass->level];
	downsample_row(pass, y);
	if ((y + 1) % COVERAGE_BLOCK_SIZE && y + 1 < level->height)
		return;
	const int top = y - y % COVERAGE_BLOCK_SIZE;
	struct block_coverage source_sum = {};
	uint32_t passing_count = 0;
	for (int x = 0; x < level->width; x += COVERAGE_BLOCK_SIZE) {
		const struct block_coverage block =
			measure_block(pass, pass->level, x, top, COVERAGE_BLOCK_SIZE);
		const struct block_coverage source = measure_block(
			pass, pass->level - 1, 2 * x, 2 * top, 2 * COVERAGE_BLOCK_SIZE);
		if (llabs(get_fraction(block.passing_count, block.texel_count) -
			  get_fraction(source.passing_count, source.texel_count)) > (1 << 16) / 8)
			pass->coverage->has_changed_block = true;
		passing_count += block.passing_count;
		source_sum.passing_count += source.passing_count;
		source_sum.texel_count += source.texel_count;
	}
	pass->coverage->passing_count += passing_count;
	pass->coverage->source_passing_count += source_sum.passing_count;
	pass->coverage->source_texel_count += source_sum.texel_count;
}

/* Generates the level, and returns whether the alpha test gives it the coverage of level 0 within
 * 1/16 of that, and each block that of the previous level within 1/8 of its area. If so, it needs
 * no dither at its edges. Level 1 sets *base_coverage. */
static bool downsample_and_check_coverage(struct pass *pass, int64_t *base_coverage,
					  struct bc_workers *workers)
{
	const struct bc_level *level = &pass->texture->levels[pass->level];
	struct level_coverage coverage = {};
	pass->coverage = &coverage;
	run_pass(pass, downsample_and_compare_row, workers);
	pass->coverage = nullptr;
	if (pass->level == 1)
		*base_coverage =
			get_fraction(coverage.source_passing_count, coverage.source_texel_count);
	const int64_t fraction =
		get_fraction(coverage.passing_count, (uint32_t)(level->width * level->height));
	return !coverage.has_changed_block &&
	       llabs(fraction - *base_coverage) <= *base_coverage / 16;
}

void bc_texture_generate_mipmaps(struct bc_texture *texture, struct bc_mip_filter filter,
				 struct bc_workers *workers)
{
	struct pass pass = { .texture = texture, .filter = filter };
	bc_transfer_function_init(&pass.transfer, filter.srgb);
	texture->first_coverage_level = 0;
	int64_t base_coverage = 0;
	fill_border(texture, 0);
	for (; pass.level < texture->level_count; pass.level++) {
		if (pass.level && filter.alpha_cutoff && !texture->first_coverage_level &&
		    !downsample_and_check_coverage(&pass, &base_coverage, workers))
			texture->first_coverage_level = pass.level;
		if (pass.level && (!filter.alpha_cutoff || texture->first_coverage_level))
			run_pass(&pass, downsample_row, workers);
		if (filter.uses_alpha)
			run_pass(&pass, dilate_row, workers);
	}
}

void bc_texture_fill_borders(const struct bc_texture *texture)
{
	for (int level = 0; level < texture->level_count; level++)
		fill_border(texture, level);
}
