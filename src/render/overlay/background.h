/* A gradient or image background, rendered once at the buffer's size and orientation. Tiles are
 * rendered with a transparent background and composited over it. */
#ifndef BC_RENDER_OVERLAY_BACKGROUND_H
#define BC_RENDER_OVERLAY_BACKGROUND_H

#include <barecube/render.h>

#include "render/overlay/viewport.h"

/* A row may be read in whole spans of this many pixels, which begin at multiples of it. */
#define BC_BACKGROUND_SPAN 128
/* Likewise, this many rows lie pitch apart, from each multiple of it. */
#define BC_BACKGROUND_ROWS 8

struct bc_background_layer {
	uint32_t *pixels; /* opaque; nullptr for a solid or transparent background */
	int pitch;
	/* A gradient repeats along one axis, so only one period of that axis is stored. */
	int x_mask, y_mask;
};

static inline bool bc_scene_has_background_layer(const struct bc_scene *scene)
{
	return !scene->transparent_background &&
	       (scene->background_image || scene->background_gradient);
}

/* Fills an empty background, if the scene has one. Returns 0 or -ENOMEM. */
int bc_background_layer_init(struct bc_background_layer *background, const struct bc_scene *scene,
			     struct bc_viewport viewport);
void bc_background_layer_finish(struct bc_background_layer *background);

/* x and y are buffer coordinates. */
static inline const uint32_t *
bc_background_layer_get_pixel(const struct bc_background_layer *background, int x, int y)
{
	return background->pixels + (ptrdiff_t)(y & background->y_mask) * background->pitch +
	       (x & background->x_mask);
}

/* The mean color of an area of the buffer that is not empty. */
uint32_t bc_background_layer_get_average(const struct bc_background_layer *background,
					 struct bc_rect area);

#endif
