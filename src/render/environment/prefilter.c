/* Convolves a panorama with the GGX lobe of each slice's roughness.
 *
 * GGX's slope distribution is a mixture of Gaussians whose precision is exponentially distributed.
 * So a slice is a weighted sum of a few Gaussian blurs, each made at a resolution that suits it.
 * That keeps GGX's long tail, and has none of the noise that sampling gives around a sun. */
#include "render/environment/environment.h"

#include "base/common.h"
#include "base/pages.h"

#include <errno.h>
#include <math.h>
#include <string.h>

#define QUADRATURE_STEPS 64
/* The variance of the Gaussian that stands in for the N.L factor of the lobe. */
#define COSINE_VARIANCE 0.52f
/* Finer levels that together have less of a slice's weight are not worth blurring. */
#define MIN_LEVEL_WEIGHT 0.01f

/* Slices 0 and 1 differ by less than a texel, and share their storage. */
#define FIRST_STORED_SLICE 1
static const uint16_t slice_sizes[BC_ENVIRONMENT_SLICES] = { 257, 257, 193, 129, 97, 65, 49, 49,
							     33,  33,  33,  33,  33, 33, 33, 33 };

static const struct blur_level {
	int width;
	float sigma; /* radians */
} blur_levels[] = {
	{ BC_PANORAMA_MAX_WIDTH, 0 },
	{ 256, 0 },
	{ 256, 0.025f },
	{ 128, 0.055f },
	{ 64, 0.12f },
	{ 32, 0.26f },
	{ 32, 0.6f },
};

#define LEVEL_COUNT ((int)BC_COUNT(blur_levels))
#define IRRADIANCE_WIDTH 64

/* Box filtering adds 1/12 of a texel squared, and bilinear reconstruction 1/6. */
static float get_level_variance(int level)
{
	const float texel_angle = 2 * BC_PI / (float)blur_levels[level].width;
	return blur_levels[level].sigma * blur_levels[level].sigma + texel_angle * texel_angle / 4;
}

/* Returns the first level that has any weight. The weights add up to 1. */
static int compute_level_weights(int slice, float weights[LEVEL_COUNT])
{
	const float roughness = (float)slice / (BC_ENVIRONMENT_SLICES - 1);
	const float alpha = roughness * roughness;
	float sum = 0;
	memset(weights, 0, LEVEL_COUNT * sizeof *weights);
	for (int step = 0; step < QUADRATURE_STEPS; step++) {
		const float precision = -logf(((float)step + 0.5f) / QUADRATURE_STEPS);
		const float unclipped = 2 * alpha * alpha / precision;
		const float weight = COSINE_VARIANCE / (unclipped + COSINE_VARIANCE);
		const float variance = unclipped * weight;
		int level = 0;
		while (level < LEVEL_COUNT - 2 && variance > get_level_variance(level + 1))
			level++;
		const float low = get_level_variance(level), high = get_level_variance(level + 1);
		const float share = BC_CLAMP(logf(variance / low) / logf(high / low), 0, 1);
		weights[level] += weight * (1 - share);
		weights[level + 1] += weight * share;
		sum += weight;
	}
	for (int level = 0; level < LEVEL_COUNT; level++)
		weights[level] /= sum;
	int first = 0;
	for (; first < LEVEL_COUNT - 1 && weights[first] < MIN_LEVEL_WEIGHT; first++)
		weights[first + 1] += weights[first];
	return first;
}

static struct bc_environment_texel encode_texel(bc_rgb radiance)
{
	uint32_t bits[4];
	memcpy(bits, &radiance, sizeof bits);
	const uint32_t red = (bits[0] + 0x8000) >> 16;
	/* Green is read with red as its low bits, and is rounded knowing that. */
	const uint32_t green = (BC_MAX(bits[1], 0x800000u) + 0x8000 - red) & 0xffff0000;
	return (struct bc_environment_texel){ green | red, radiance[2] };
}

struct slice_job {
	struct bc_environment_texel *texels;
	int size, first_level;
	float weights[LEVEL_COUNT];
	const struct bc_panorama *levels;
};

static void filter_slice_row(void *context, size_t row, [[maybe_unused]] int worker)
{
	const struct slice_job *job = context;
	const float step = 2 / (float)(job->size - 1), v = (float)row * step - 1;
	for (int column = 0; column < job->size; column++) {
		const float u = (float)column * step - 1, z = 1 - fabsf(u) - fabsf(v);
		const float fold = BC_MAX(-z, 0);
		const float direction[3] = { u - copysignf(fold, u), v - copysignf(fold, v), z };
		float coordinates[2];
		bc_panorama_get_coordinates(direction, coordinates);
		bc_rgb sum = {};
		for (int level = job->first_level; level < LEVEL_COUNT; level++)
			if (job->weights[level] > 0)
				sum += bc_panorama_sample(&job->levels[level], coordinates) *
				       job->weights[level];
		job->texels[row * (size_t)job->size + (size_t)column] = encode_texel(sum);
	}
}

/* Projected on two bands, max(N.L, 0) is 3/32 + N.L / 2 + 15/32 (N.L)^2. */
static void compute_irradiance(struct bc_environment *environment,
			       const struct bc_panorama *panorama)
{
	const int width = panorama->width;
	bc_rgb sums[BC_TERM_COUNT] = {};
	float solid_angle = 0;
	for (int i = 0; i < (int)bc_panorama_count_texels(width); i++) {
		const int row = i / width;
		float light[3];
		bc_panorama_get_direction(width, (float)(i % width) + 0.5f, (float)row + 0.5f,
					  light);
		const float x = light[0], y = light[1], z = light[2], quadratic = 15.0f / 32;
		const float terms[BC_TERM_COUNT] = {
			[BC_TERM_1] = 3.0f / 32 + quadratic * z * z,
			[BC_TERM_X] = x / 2,
			[BC_TERM_Y] = y / 2,
			[BC_TERM_Z] = z / 2,
			[BC_TERM_XX] = quadratic * (x * x - z * z),
			[BC_TERM_XY] = quadratic * 2 * x * y,
			[BC_TERM_XZ] = quadratic * 2 * x * z,
			[BC_TERM_YY] = quadratic * (y * y - z * z),
			[BC_TERM_YZ] = quadratic * 2 * y * z,
		};
		const float weight = sqrtf(x * x + z * z);
		for (int term = 0; term < BC_TERM_COUNT; term++)
			sums[term] += panorama->texels[i] * (terms[term] * weight);
		solid_angle += weight;
	}
	for (int channel = 0; channel < 3; channel++)
		for (int term = 0; term < BC_TERM_COUNT; term++)
			environment->irradiance[channel][term] =
				sums[term][channel] * 4 / solid_angle;
}

static bool allocate_slices(struct bc_environment *environment)
{
	/* Filtering at a slice's last texel reads the next row with a weight of 0. */
	const size_t padding = slice_sizes[0] + 1u;
	size_t offset = 0;
	for (int slice = 0; slice < BC_ENVIRONMENT_SLICES; slice++) {
		environment->slice_offsets[slice] = (uint32_t)offset;
		environment->slice_sizes[slice] = slice_sizes[slice];
		if (slice >= FIRST_STORED_SLICE)
			offset += (size_t)slice_sizes[slice] * slice_sizes[slice];
	}
	environment->texel_count = offset + padding;
	environment->first_slice = BC_ENVIRONMENT_SLICES;
	environment->texels =
		bc_pages_reserve(environment->texel_count * sizeof *environment->texels);
	return environment->texels;
}

static void filter_slices(struct bc_environment *environment, int first_slice,
			  const struct bc_panorama *levels, struct bc_workers *workers)
{
	for (int slice = first_slice; slice < environment->first_slice; slice++) {
		struct slice_job job = {
			.texels = environment->texels + environment->slice_offsets[slice],
			.size = slice_sizes[slice],
			.levels = levels,
		};
		job.first_level = compute_level_weights(slice, job.weights);
		bc_workers_run(workers, filter_slice_row, &job, (size_t)job.size);
	}
}

int bc_environment_prefilter(struct bc_environment *environment, int first_slice,
			     bc_panorama_source *source, const void *context,
			     struct bc_workers *workers)
{
	if (!environment->texels && !allocate_slices(environment))
		return -ENOMEM;
	first_slice = BC_MAX(first_slice, FIRST_STORED_SLICE);
	if (first_slice >= environment->first_slice)
		return 0;
	/* One panorama for each level, and one for the unblurred source. */
	const size_t capacity = bc_panorama_count_texels(BC_PANORAMA_MAX_WIDTH);
	const size_t bytes = (LEVEL_COUNT + 1) * capacity * sizeof(bc_rgb);
	bc_rgb *memory = bc_pages_reserve(bytes);
	if (!memory)
		return -ENOMEM;

	struct bc_panorama levels[LEVEL_COUNT], sharp = { memory + LEVEL_COUNT * capacity, 0 };
	float weights[LEVEL_COUNT];
	for (int level = compute_level_weights(first_slice, weights); level < LEVEL_COUNT;
	     level++) {
		const int width = blur_levels[level].width;
		levels[level] = (struct bc_panorama){ memory + (size_t)level * capacity, width };
		if (sharp.width != width) {
			sharp.width = width;
			source(&sharp, context, workers);
		}
		if (blur_levels[level].sigma > 0)
			bc_panorama_blur(&levels[level], &sharp, blur_levels[level].sigma, workers);
		else
			memcpy(levels[level].texels, sharp.texels,
			       bc_panorama_count_texels(width) * sizeof(bc_rgb));
	}
	filter_slices(environment, first_slice, levels, workers);
	sharp.width = IRRADIANCE_WIDTH;
	source(&sharp, context, workers);
	compute_irradiance(environment, &sharp);
	environment->first_slice = first_slice > FIRST_STORED_SLICE ? first_slice : 0;
	bc_pages_free(memory, bytes);
	return 0;
}

void bc_environment_finish(struct bc_environment *environment)
{
	bc_pages_free(environment->texels, environment->texel_count * sizeof *environment->texels);
	*environment = (struct bc_environment){};
}
