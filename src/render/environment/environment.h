/* A prefiltered environment, in the camera's axes: spherical harmonics for diffuse light, and an
 * octahedral map for each of several roughnesses for specular light (the split-sum method). */
#ifndef BC_RENDER_ENVIRONMENT_ENVIRONMENT_H
#define BC_RENDER_ENVIRONMENT_ENVIRONMENT_H

#include "render/environment/panorama.h"

#include <barecube/environment.h>

/* Slice i holds roughness i / (BC_ENVIRONMENT_SLICES - 1). */
#define BC_ENVIRONMENT_SLICES 16

/* The terms of a quadratic in a unit normal, which spans the first nine spherical harmonics. */
enum bc_irradiance_term {
	BC_TERM_1,
	BC_TERM_X,
	BC_TERM_Y,
	BC_TERM_Z,
	BC_TERM_XX,
	BC_TERM_XY,
	BC_TERM_XZ,
	BC_TERM_YY,
	BC_TERM_YZ,
	BC_TERM_COUNT,
};

/* Red and green are bfloat16, so that a shift or nothing at all makes a float of each. */
struct bc_environment_texel {
	uint32_t red_green; /* red in the low half */
	float blue;
};

/* A slice is size x size texels with +Z at its center. Its outermost texels lie on the octahedron's
 * seams, so bilinear filtering needs no border. */
struct bc_environment {
	float irradiance[3][BC_TERM_COUNT]; /* divided by pi */
	uint32_t slice_offsets[BC_ENVIRONMENT_SLICES], slice_sizes[BC_ENVIRONMENT_SLICES];
	struct bc_environment_texel *texels;
	size_t texel_count;
	int first_slice; /* those before it are not filtered yet */
};

/* Fills a panorama of any width with a source's radiance. */
typedef void bc_panorama_source(struct bc_panorama *panorama, const void *context,
				struct bc_workers *workers);

/* Filters the slices from first_slice on that a zeroed or partly filtered environment lacks. A
 * slice is the same whenever it is filtered. Returns 0 or -ENOMEM. */
int bc_environment_prefilter(struct bc_environment *environment, int first_slice,
			     bc_panorama_source *source, const void *context,
			     struct bc_workers *workers);
void bc_environment_finish(struct bc_environment *environment);

/* Returns 0, -ENOMEM, or -EINVAL if image->read_row failed, which must then have set error. */
int bc_environment_create(const struct bc_radiance_image *image,
			  struct bc_environment **environment, struct bc_error *error);

/* The built-in studio. It takes no context. */
bc_panorama_source bc_draw_studio;

#endif
