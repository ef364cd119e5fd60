/* The three coordinate systems of the overlay:
 *   buffer   pixels as they lie in the frame's memory
 *   upright  pixels as the viewer sees them, before the frame's rotation
 *   layout   what sprites are positioned in: upright pixels, or on a text screen unrotated cells,
 *            because a terminal cannot rotate its characters */
#ifndef BC_RENDER_OVERLAY_VIEWPORT_H
#define BC_RENDER_OVERLAY_VIEWPORT_H

#include "framebuffer/bitmap.h"

struct bc_size {
	int width, height;
};

struct bc_viewport {
	struct bc_size size; /* of the buffer */
	int rotation;
	bool text_screen;
};

struct bc_viewport bc_viewport_from_frame(const struct bc_frame *frame);
bool bc_viewport_equals(struct bc_viewport a, struct bc_viewport b);

struct bc_rect bc_viewport_get_buffer_rect(struct bc_viewport viewport);
struct bc_size bc_viewport_get_upright_size(struct bc_viewport viewport);
struct bc_size bc_viewport_get_layout_size(struct bc_viewport viewport);

struct bc_rect bc_viewport_buffer_to_upright(struct bc_viewport viewport, struct bc_rect rect);
/* These two clip to the buffer. */
struct bc_rect bc_viewport_upright_to_buffer(struct bc_viewport viewport, struct bc_rect rect);
struct bc_rect bc_viewport_layout_to_buffer(struct bc_viewport viewport, struct bc_rect rect);

/* Addresses pixels, which hold the buffer's area in rows pitch apart, by upright coordinates. */
struct bc_canvas bc_viewport_get_canvas(struct bc_viewport viewport, struct bc_rect area,
					uint32_t *pixels, ptrdiff_t pitch);

#endif
