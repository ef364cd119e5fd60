/* Environments from the caller's panoramas. */
#include "render/environment/environment.h"

#include "base/message.h"

#include <stdlib.h>

static void draw_resampled(struct bc_panorama *panorama, const void *context,
			   struct bc_workers *workers)
{
	const struct bc_panorama *base = context;
	bc_panorama_resample(panorama,
			     &(struct bc_radiance_image){ .width = base->width,
							  .height = base->width / 2,
							  .pixel_stride = 4,
							  .pixels = (const float *)base->texels },
			     workers);
}

int bc_environment_create(const struct bc_radiance_image *image,
			  struct bc_environment **environment, struct bc_error *error)
{
	const size_t bytes = bc_panorama_count_texels(BC_PANORAMA_MAX_WIDTH) * sizeof(bc_rgb);
	struct bc_panorama base = { aligned_alloc(sizeof(bc_rgb), bytes), BC_PANORAMA_MAX_WIDTH };
	struct bc_environment *created = calloc(1, sizeof *created);
	struct bc_workers *workers = bc_workers_create(0);
	int result = -ENOMEM;
	if (base.texels && created && workers)
		result = bc_panorama_resample(&base, image, workers)
				 ? bc_environment_prefilter(created, 0, draw_resampled, &base,
							    workers)
				 : -EINVAL;
	bc_workers_destroy(workers);
	free(base.texels);
	if (result < 0) {
		bc_environment_destroy(created);
		return result == -ENOMEM ? bc_fail_memory(error) : result;
	}
	*environment = created;
	return 0;
}

int bc_environment_from_pixels(const float *pixels, int width, int height,
			       struct bc_environment **environment, struct bc_error *error)
{
	if (!environment)
		return bc_fail(error, -EINVAL, "environment is NULL");
	*environment = nullptr;
	if (!pixels)
		return bc_fail(error, -EINVAL, "pixels is NULL");
	if (width < 1 || height < 1 || width > BC_MAX_PANORAMA_SIZE ||
	    height > BC_MAX_PANORAMA_SIZE)
		return bc_fail(error, -EINVAL, "width and height must be 1 to %d, not %d and %d",
			       BC_MAX_PANORAMA_SIZE, width, height);
	return bc_environment_create(
		&(struct bc_radiance_image){
			.width = width, .height = height, .pixel_stride = 3, .pixels = pixels },
		environment, error);
}

void bc_environment_destroy(struct bc_environment *environment)
{
	if (environment)
		bc_environment_finish(environment);
	free(environment);
}
