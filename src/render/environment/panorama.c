#include "render/environment/panorama.h"

#include "base/common.h"

#include <float.h>
#include <math.h>
#include <string.h>

/* Far above the sun of any panorama, and low enough that no sum overflows. */
#define MAX_RADIANCE 1e7f
/* In standard deviations. The tail beyond it holds 1% of a Gaussian. */
#define BLUR_RADIUS 3

static float get_texel_angle(int width)
{
	return 2 * BC_PI / (float)width;
}

void bc_panorama_get_direction(int width, float x, float y, float direction[3])
{
	const float longitude = x * get_texel_angle(width) - BC_PI;
	const float colatitude = y * get_texel_angle(width);
	direction[0] = sinf(colatitude) * sinf(longitude);
	direction[1] = cosf(colatitude);
	direction[2] = -sinf(colatitude) * cosf(longitude);
}

/* atan2f() to 1e-5 radians, a thousandth of a texel, in a fraction of its time. */
BC_INLINE float approximate_atan2(float y, float x)
{
	const float ratio =
		BC_MIN(fabsf(x), fabsf(y)) / BC_MAX(BC_MAX(fabsf(x), fabsf(y)), FLT_MIN);
	const float square = ratio * ratio;
	float angle =
		ratio *
		(0.9998660f +
		 square * (-0.3302995f +
			   square * (0.1801410f + square * (-0.0851330f + square * 0.0208351f))));
	if (fabsf(y) > fabsf(x))
		angle = BC_PI / 2 - angle;
	return copysignf(signbit(x) ? BC_PI - angle : angle, y);
}

void bc_panorama_get_coordinates(const float direction[3], float coordinates[2])
{
	const float radius = sqrtf(direction[0] * direction[0] + direction[2] * direction[2]);
	coordinates[0] = approximate_atan2(direction[0], -direction[2]) / (2 * BC_PI) + 0.5f;
	coordinates[1] = approximate_atan2(radius, direction[1]) / BC_PI;
}

struct resample_job {
	struct bc_panorama *panorama;
	const struct bc_radiance_image *image;
	bool has_failed;
};

/* Cell index of a row of count cells covers index / count to (index + 1) / count. Returns its
 * overlap with cell target of target_count, in units of 1 / (count * target_count). */
static int get_overlap(int index, int count, int target, int target_count)
{
	return BC_MIN((index + 1) * target_count, (target + 1) * count) -
	       BC_MAX(index * target_count, target * count);
}

static bc_rgb load_radiance(const float *pixel)
{
	bc_rgb radiance = {};
	for (int channel = 0; channel < 3; channel++)
		radiance[channel] = pixel[channel] > 0 ? BC_MIN(pixel[channel], MAX_RADIANCE) : 0;
	return radiance;
}

static void resample_row(void *context, size_t index, [[maybe_unused]] int worker)
{
	struct resample_job *job = context;
	const struct bc_radiance_image *image = job->image;
	if (job->has_failed)
		return;
	const int row = (int)index, width = job->panorama->width, height = width / 2;
	bc_rgb *output = job->panorama->texels + row * width;
	float weight_sum = 0;
	memset(output, 0, (size_t)width * sizeof *output);
	for (int y = row * image->height / height; y * height < (row + 1) * image->height; y++) {
		const float weight = (float)get_overlap(y, image->height, row, height) *
				     sinf(((float)y + 0.5f) * BC_PI / (float)image->height);
		const float *pixels =
			image->read_row ? image->read_row(image->context, y)
					: image->pixels + (size_t)y * (size_t)(image->width *
									       image->pixel_stride);
		if (!pixels) {
			job->has_failed = true;
			return;
		}
		weight_sum += weight * (float)image->width;
		for (int column = 0; column < width; column++)
			for (int x = column * image->width / width;
			     x * width < (column + 1) * image->width; x++)
				output[column] += load_radiance(pixels + x * image->pixel_stride) *
						  (weight * (float)get_overlap(x, image->width,
									       column, width));
	}
	for (int column = 0; column < width; column++)
		output[column] *= 1 / weight_sum;
}

bool bc_panorama_resample(struct bc_panorama *panorama, const struct bc_radiance_image *image,
			  struct bc_workers *workers)
{
	struct resample_job job = { .panorama = panorama, .image = image };
	bc_workers_run(image->read_row ? nullptr : workers, resample_row, &job,
		       (size_t)panorama->width / 2);
	return !job.has_failed;
}

struct blur_job {
	struct bc_panorama *blurred;
	const struct bc_panorama *source;
	float sigma;
};

/* Adds source, rotated by offset texels, to output. */
static void accumulate_row(bc_rgb *restrict output, const bc_rgb *restrict source, int width,
			   int offset, float weight)
{
	for (int x = 0; x < width; x++)
		output[x] += source[(x + offset) & (width - 1)] * weight;
}

/* The weight between two rows depends only on the difference in longitude, so one weight serves a
 * whole row. The kernel is von Mises-Fisher's, the Gaussian of the sphere. */
static void blur_row(void *context, size_t index, [[maybe_unused]] int worker)
{
	const struct blur_job *job = context;
	const int row = (int)index, width = job->source->width;
	const float texel_angle = get_texel_angle(width);
	const float colatitude = ((float)row + 0.5f) * texel_angle;
	const float sharpness = 1 / (job->sigma * job->sigma);
	const float min_cosine = 1 - BLUR_RADIUS * BLUR_RADIUS / (2 * sharpness);
	bc_rgb *output = job->blurred->texels + row * width;
	float weight_sum = 0;
	memset(output, 0, (size_t)width * sizeof *output);
	for (int y = 0; y < width / 2; y++) {
		const float other = ((float)y + 0.5f) * texel_angle;
		const float axial = cosf(colatitude) * cosf(other);
		const float radial = sinf(colatitude) * sinf(other);
		for (int offset = 0; offset <= width / 2; offset++) {
			const float cosine = axial + radial * cosf((float)offset * texel_angle);
			if (cosine < min_cosine)
				break;
			const float weight = expf(sharpness * (cosine - 1)) * sinf(other);
			const int side_count = offset % (width / 2) ? 2 : 1;
			for (int side = 0; side < side_count; side++)
				accumulate_row(output, job->source->texels + y * width, width,
					       side ? -offset : offset, weight);
			weight_sum += weight * (float)side_count;
		}
	}
	for (int x = 0; x < width; x++)
		output[x] *= 1 / weight_sum;
}

void bc_panorama_blur(struct bc_panorama *blurred, const struct bc_panorama *source, float sigma,
		      struct bc_workers *workers)
{
	struct blur_job job = { blurred, source, sigma };
	bc_workers_run(workers, blur_row, &job, (size_t)source->width / 2);
}
