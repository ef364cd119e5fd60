/* Image-based light for BC_SHADING_PBR. An environment never changes, so any number of renderers
 * may use it at once. In a build without PBR, creating one fails with -ENOTSUP.
 *
 * A panorama is equirectangular and fixed to the camera: its center column is -Z, where the camera
 * looks, three quarters across is +X, and its top is +Y. */
#ifndef BARECUBE_ENVIRONMENT_H
#define BARECUBE_ENVIRONMENT_H

#include <barecube/base.h>

#define BC_MAX_PANORAMA_SIZE 16384

struct bc_environment;

/** Reads and prefilters a Radiance .hdr panorama. The caller owns *environment. Returns 0, -EINVAL
 *  for a damaged file, -EFBIG past BC_MAX_PANORAMA_SIZE by half that, or the error of open(). */
BC_API int bc_environment_load(const char *path, struct bc_environment **environment,
			       struct bc_error *error);

/** Prefilters a panorama of width x height pixels: three floats of linear RGB radiance each, by
 *  rows from the top. Negative and NaN values count as 0. The caller owns *environment. */
BC_API int bc_environment_from_pixels(const float *pixels, int width, int height,
				      struct bc_environment **environment, struct bc_error *error);

BC_API void bc_environment_destroy(struct bc_environment *environment);

#endif
