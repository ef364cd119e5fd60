/* Equirectangular maps of radiance, on which an environment is prefiltered. */
#ifndef BC_RENDER_ENVIRONMENT_PANORAMA_H
#define BC_RENDER_ENVIRONMENT_PANORAMA_H

#include "base/common.h"
#include "base/workers.h"

#define BC_PI 3.14159265358979f
#define BC_PANORAMA_MAX_WIDTH 512

/* Red, green, blue and one unused component. */
typedef float bc_rgb __attribute__((vector_size(16)));

/* The height is width / 2, and the width is a power of two. */
struct bc_panorama {
	bc_rgb *texels;
	int width;
};

static inline size_t bc_panorama_count_texels(int width)
{
	return (size_t)width * (size_t)width / 2;
}

/* The direction through a point given in texels from the top left corner. */
void bc_panorama_get_direction(int width, float x, float y, float direction[3]);
/* The inverse, for a direction of any length, with both coordinates from 0 to 1. */
void bc_panorama_get_coordinates(const float direction[3], float coordinates[2]);
/* Bilinear. */
BC_INLINE bc_rgb bc_panorama_sample(const struct bc_panorama *panorama, const float coordinates[2])
{
	const int width = panorama->width, height = width / 2;
	/* Offset by one texel, so that truncation rounds down. */
	const float x = coordinates[0] * (float)width + 0.5f;
	const float y = coordinates[1] * (float)height + 0.5f;
	const int column = (int)x, row = (int)y;
	const int left = (column - 1) & (width - 1), right = column & (width - 1);
	const bc_rgb *upper = panorama->texels + BC_MAX(row - 1, 0) * width;
	const bc_rgb *lower = panorama->texels + BC_MIN(row, height - 1) * width;
	const float weight_x = x - (float)column, weight_y = y - (float)row;
	const bc_rgb top = upper[left] + (upper[right] - upper[left]) * weight_x;
	const bc_rgb bottom = lower[left] + (lower[right] - lower[left]) * weight_x;
	return top + (bottom - top) * weight_y;
}

/* An image of any size. A pixel is pixel_stride floats, of which the first three are used. */
struct bc_radiance_image {
	int width, height, pixel_stride;
	const float *pixels;
	/* In place of pixels. It is called on one thread, y never decreases, and nullptr is an
	 * error. */
	const float *(*read_row)(void *context, int y);
	void *context;
};

/* Averages the image into the panorama, weighted by solid angle. Returns false if read_row failed.
 */
bool bc_panorama_resample(struct bc_panorama *panorama, const struct bc_radiance_image *image,
			  struct bc_workers *workers);
/* Convolves source, on the sphere, with a Gaussian of sigma radians. Both have the same width. */
void bc_panorama_blur(struct bc_panorama *blurred, const struct bc_panorama *source, float sigma,
		      struct bc_workers *workers);

#endif
