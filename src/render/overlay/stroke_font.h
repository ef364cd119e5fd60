/* The built-in font: ASCII as strokes of a round pen, so that one small table serves every size. */
#ifndef BC_RENDER_OVERLAY_STROKE_FONT_H
#define BC_RENDER_OVERLAY_STROKE_FONT_H

#include <stdint.h>

#define BC_SUBPIXELS 64 /* per pixel */

/* Coverage from 0 to 255, in rows. Drawing is clipped to it, and keeps the maximum. */
struct bc_mask {
	uint8_t *values;
	int width, height;
};

/* Draws character centered in a cell that begins at column left. Arguments are in pixels. */
void bc_stroke_font_draw(uint32_t character, struct bc_mask mask, int left, int baseline,
			 int cell_width, int cap_height);

/* In subpixels from the center of the mask's first pixel. */
struct bc_stroke_point {
	int x, y;
};

/* Draws a line segment with round caps. radius is in subpixels. */
void bc_stroke_draw_segment(struct bc_mask mask, struct bc_stroke_point from,
			    struct bc_stroke_point to, int radius);

/* The coverage of a pixel at a squared distance from the center of a disk, both in subpixels. */
static inline int bc_get_disk_coverage(int64_t radius, int64_t squared_distance)
{
	int64_t outer = radius + BC_SUBPIXELS / 2, ramp = 2 * radius * BC_SUBPIXELS;
	int64_t inside = outer * outer - squared_distance;
	return inside <= 0 ? 0 : inside >= ramp ? 255 : (int)(255 * inside / ramp);
}

#endif
