/* Arithmetic on premultiplied 0xAARRGGBB pixels, two channels at a time. */
#ifndef BC_FRAMEBUFFER_PIXEL_H
#define BC_FRAMEBUFFER_PIXEL_H

#include <stdint.h>

#define BC_PIXEL_OPAQUE 0xff000000U
#define BC_PIXEL_BLACK BC_PIXEL_OPAQUE
#define BC_PIXEL_WHITE 0xffffffffU

/* Maps a coverage of 0 to 255 to a weight of 0 to 256. */
static inline uint32_t bc_coverage_to_weight(uint32_t coverage)
{
	return coverage + (coverage >> 7);
}

/* Returns from at coverage 0, and to at coverage 255. */
static inline uint32_t bc_pixel_lerp(uint32_t from, uint32_t to, uint32_t coverage)
{
	uint32_t to_weight = bc_coverage_to_weight(coverage), from_weight = 256 - to_weight;
	uint32_t red_blue = (to & 0xff00ff) * to_weight + (from & 0xff00ff) * from_weight;
	uint32_t alpha_green =
		(to >> 8 & 0xff00ff) * to_weight + (from >> 8 & 0xff00ff) * from_weight;
	return (red_blue >> 8 & 0xff00ff) | (alpha_green & 0xff00ff00);
}

/* weight is 0 to 256. */
static inline uint32_t bc_pixel_scale(uint32_t pixel, uint32_t weight)
{
	return ((pixel & 0xff00ff) * weight >> 8 & 0xff00ff) |
	       ((pixel >> 8 & 0xff00ff) * weight & 0xff00ff00);
}

/* Porter-Duff source over. An opaque destination stays opaque. */
static inline uint32_t bc_pixel_over(uint32_t source, uint32_t destination)
{
	return source + bc_pixel_scale(destination, 256 - (source >> 24));
}

#endif
