/* A queue for the scattered fragments of lines and thin triangles. They are appended a vector at a
 * time and depth-tested in one loop, so that no branch depends on the length of a span. */
#ifndef BC_RENDER_KERNEL_RASTER_FRAGMENT_QUEUE_H
#define BC_RENDER_KERNEL_RASTER_FRAGMENT_QUEUE_H

#include "render/kernel/geometry/primitives.h"

/* Fractional bits of a minor-axis position; the integer part spans a tile on either side. */
#define STEP_BITS 22
#define FRAGMENT_FLUSH_COUNT 512
#define FRAGMENT_CAPACITY (FRAGMENT_FLUSH_COUNT + BC_TILE_WIDTH + MAX_LANES)

struct fragment_queue {
	uint32_t offset[FRAGMENT_CAPACITY], depth[FRAGMENT_CAPACITY], visibility[FRAGMENT_CAPACITY];
	int count;
};

BC_INLINE void flush_fragments(struct tile *tile, struct fragment_queue *fragments)
{
	for (int i = 0, count = fragments->count; i < count; i++)
		update_sample(tile->sample_buffers + fragments->offset[i], fragments->depth[i],
			      fragments->visibility[i]);
	fragments->count = 0;
}

#endif
