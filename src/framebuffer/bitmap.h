#ifndef BC_FRAMEBUFFER_BITMAP_H
#define BC_FRAMEBUFFER_BITMAP_H

#include <barecube/frame.h>

struct bc_bitmap {
	int width, height;
	/* Of the contents, and never 0. Identifies the bitmap in caches, where its address could
	 * be that of a destroyed one. */
	uint64_t hash;
	uint32_t pixels[]; /* premultiplied 0xAARRGGBB, in rows from the top */
};

/* Returns nullptr when out of memory. The caller fills the pixels with straight alpha, and then
 * bc_bitmap_complete() premultiplies and hashes them. */
struct bc_bitmap *bc_bitmap_allocate(int width, int height);
void bc_bitmap_complete(struct bc_bitmap *bitmap);

/* A rectangle of pixels whose axes may be rotated in memory. */
struct bc_canvas {
	struct bc_rect rect;
	uint32_t *origin;         /* the pixel at (rect.x, rect.y) */
	ptrdiff_t x_step, y_step; /* in pixels */
};

static inline uint32_t *bc_canvas_get_pixel(struct bc_canvas canvas, int x, int y)
{
	return canvas.origin + (x - canvas.rect.x) * canvas.x_step +
	       (y - canvas.rect.y) * canvas.y_step;
}

static inline uint64_t bc_bitmap_get_hash(const struct bc_bitmap *bitmap)
{
	return bitmap ? bitmap->hash : 0;
}

/* Scales the source rectangle of bitmap to fill canvas. Returns 0 or -ENOMEM. */
int bc_bitmap_resample(const struct bc_bitmap *bitmap, struct bc_rect source,
		       struct bc_canvas canvas);

#endif
