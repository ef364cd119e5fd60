#ifndef BC_RENDER_KERNEL_TOOLPATH_SEGMENTS_H
#define BC_RENDER_KERNEL_TOOLPATH_SEGMENTS_H

#include "render/kernel/tile.h"
#include "render/toolpath/draws.h"

/* culling.c: draws the meshlets of the leading sort keys that share draw and a stage, and returns
 * their count. */
size_t draw_segment_meshlets(struct tile *tile, const struct bc_draw *draw, const uint64_t *keys,
			     size_t key_count) KERNEL(draw_segment_meshlets);

/* boxes.c: draws segments first to end, at most BC_MESHLET_SEGMENTS, as triangles. */
void draw_boxes(struct tile *tile, const struct bc_draw *draw, uint32_t material, uint32_t first,
		uint32_t end, bool needs_clipping) KERNEL(draw_boxes);

/* Fractional bits of a position along a segment. */
#define SPAN_BITS 22
#define MAX_SPANS 64
#define SPAN_CAPACITY (MAX_SPANS + MAX_LANES)
/* Limits of a span that is drawn as an impostor, which keep its edge functions within 32 bits: the
 * base 2 logarithm of its length in pixels, and its bead's radius in subpixels. */
#define MAX_SPAN_LENGTH_BITS 5
#define MAX_SPAN_RADIUS (16 * PIXEL)

/* Parts of segments. */
struct span_list {
	alignas(32) uint32_t segment[SPAN_CAPACITY], start[SPAN_CAPACITY], length[SPAN_CAPACITY];
	int count;
};

/* Fills the lanes past the end with a valid span. */
BC_INLINE void pad_span_list(struct span_list *spans)
{
	v_store(spans->segment + spans->count, v_broadcast_u32(spans->segment[0]));
	v_store(spans->start + spans->count, v_broadcast(0));
	v_store(spans->length + spans->count, v_broadcast(0));
}

/* impostors.c */
/* Returns whether the draw's beads and the tile's shader allow impostors. */
bool supports_impostors(struct tile *tile, const struct bc_draw *draw, uint32_t material)
	KERNEL(supports_impostors);
/* spans must not be empty or need clipping. */
void draw_impostors(struct tile *tile, const struct bc_draw *draw, uint32_t material,
		    struct span_list *spans) KERNEL(draw_impostors);

/* ghost.c. What is drawn in blocks between these two calls is blended as a single layer. The tile
 * must hold only colors. */
void begin_ghost_layer(struct tile *tile, const struct bc_block_mask *blocks)
	KERNEL(begin_ghost_layer);
void blend_ghost_layer(struct tile *tile, const struct bc_block_mask *blocks, uint8_t opacity)
	KERNEL(blend_ghost_layer);

#endif
