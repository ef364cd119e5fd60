/* The 2D layers of a frame: the background under the 3D image, and the overlay above it. Rectangles
 * are in buffer coordinates. Integer arithmetic only. */
#ifndef BC_RENDER_OVERLAY_COMPOSITOR_H
#define BC_RENDER_OVERLAY_COMPOSITOR_H

#include "render/overlay/background.h"

/* From back to front. */
enum bc_layer_id {
	BC_LAYER_BACKGROUND,
	BC_LAYER_ASCII,
	BC_LAYER_LOGO,
	BC_LAYER_CAPTION,
	BC_LAYER_BAR,
	BC_LAYER_LEFT_ARROW,
	BC_LAYER_RIGHT_ARROW,
	BC_LAYER_NOTE,
	BC_LAYER_FADE,
	BC_LAYER_COUNT,
};

/* The output of ASCII shading, in upright rows: 0xCCRRGGBB with the character in CC, or 0xffRRGGBB
 * for an empty cell. */
struct bc_ascii_grid {
	const uint32_t *cells;
	int columns, rows;
};

/* One screen's layers, cached from frame to frame. */
struct bc_compositor;

struct bc_layer_areas {
	struct bc_rect covered[BC_LAYER_COUNT]; /* where bc_compositor_paint() has an effect */
	struct bc_rect changed[BC_LAYER_COUNT]; /* the damage since the previous update */
};

/* The size of the grid that ASCII shading fills for frame. Cells are twice as tall as wide. */
void bc_ascii_grid_get_size(const struct bc_frame *frame, int *columns, int *rows);

/* Returns 0, or -EINVAL with a message that names the field. frame is valid. */
int bc_overlay_validate(const struct bc_overlay *overlay, const struct bc_frame *frame,
			struct bc_error *error);

/* Rebuilds the layers that have changed, and fills a text screen's cells. Creates *compositor if it
 * is nullptr. ascii is nullptr under other shadings; it and scene must outlive the painting. */
int bc_compositor_update(struct bc_compositor **cached, const struct bc_scene *scene,
			 const struct bc_ascii_grid *ascii, const struct bc_frame *frame,
			 struct bc_layer_areas *areas, struct bc_error *error);

/* Returns nullptr if there is none. Accepts nullptr. */
const struct bc_background_layer *
bc_compositor_get_background(const struct bc_compositor *compositor);

/* Paints the overlay on premultiplied pixels, which hold area in rows pitch apart. Thread-safe. */
void bc_compositor_paint(const struct bc_compositor *compositor, struct bc_rect area,
			 uint32_t *pixels, int pitch);

void bc_compositor_destroy(struct bc_compositor *compositor);

/* In the upright image of size screen. Empty if that is too small for a logo. */
struct bc_rect bc_overlay_get_logo_rect(const struct bc_bitmap *logo, struct bc_size screen);
/* Finds the part of the upright image above the caption and the bar. Returns 0 or -ENOMEM. */
int bc_overlay_get_free_area(const struct bc_overlay *overlay, struct bc_viewport viewport,
			     struct bc_rect *area);

#endif
