/* A list of small triangles, of which every pixel in the bounding box is tested. */
#ifndef BC_RENDER_KERNEL_RASTER_SMALL_TRIANGLES_H
#define BC_RENDER_KERNEL_RASTER_SMALL_TRIANGLES_H

#include "render/kernel/tile.h"

#define SMALL_CAPACITY (BC_MESHLET_PRIMITIVES + MAX_LANES)
#define TINY_SIZE 4

/* The first three are edge functions. */
enum small_plane {
	DEPTH_PLANE = 3,
	VISIBILITY_PLANE,
	SMALL_PLANE_COUNT,
};

/* Values at the first pixel of the box. Gradients are per pixel; with multisampling, all but the
 * visibility's are per sample grid step. */
struct small_triangles {
	alignas(32) uint32_t value[SMALL_PLANE_COUNT][SMALL_CAPACITY],
		dx[SMALL_PLANE_COUNT][SMALL_CAPACITY], dy[SMALL_PLANE_COUNT][SMALL_CAPACITY];
	alignas(32) uint32_t offset[SMALL_CAPACITY], width[SMALL_CAPACITY], height[SMALL_CAPACITY];
	uint32_t order[SMALL_CAPACITY]; /* the indices of the triangles to draw */
	int count;
	/* There is one sample, order is the identity, and no box exceeds TINY_SIZE. */
	bool are_all_tiny;
	bool has_inline_normals; /* otherwise the visibility's gradients are not set */
};

void draw_small_triangles(struct tile *tile, const struct small_triangles *small)
	KERNEL(draw_small_triangles);

/* With fewer lanes, rows are as fast. Both ways draw the same image. */
#if BC_LANES == 8
#define HAS_TINY_RASTERIZER
void draw_tiny_triangles(struct tile *tile, const struct small_triangles *small)
	KERNEL(draw_tiny_triangles);
#endif

#endif
