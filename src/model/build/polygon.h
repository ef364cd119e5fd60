/* Polygon triangulation. */
#ifndef BC_MODEL_POLYGON_H
#define BC_MODEL_POLYGON_H

#include "model/build/vector.h"

struct bc_polygon_corner {
	uint32_t position_index;
	uint32_t source; /* the caller's index for it */
};

/* Receives three indices into the polygon's corners, in the polygon's winding. */
typedef void bc_triangle_callback(void *context, uint32_t a, uint32_t b, uint32_t c);

size_t bc_polygon_get_scratch_size(uint32_t count);

/* Makes count - 2 triangles of at least three corners. They cover exactly a polygon that does not
 * cross itself, as seen along the axis that it faces most; it may touch itself, as one with a hole
 * does. scratch is aligned for any type. */
void bc_polygon_triangulate(const struct bc_position *positions,
			    const struct bc_polygon_corner *corners, uint32_t count, void *scratch,
			    bc_triangle_callback *emit_triangle, void *context);

#endif
