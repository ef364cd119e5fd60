/* The blocks that changed in each of a screen's recent frames. They determine what a buffer of a
 * given age needs repainted, and what a display must upload. */
#ifndef BC_RENDER_DAMAGE_RING_H
#define BC_RENDER_DAMAGE_RING_H

#include "render/pass.h"

#define BC_DAMAGE_RING_FRAMES 4

/* One block row of one tile column, with a bit for each block. */
struct bc_block_row_damage {
	uint16_t drawn;
	uint16_t changed[BC_DAMAGE_RING_FRAMES]; /* newest first */
};

struct bc_damage_ring {
	struct bc_frame frame;
	uint32_t background;
	bool valid;        /* whether the other fields describe a rendered frame */
	bool full_repaint; /* every block changes in the current frame */
	int block_row_count;
	struct bc_block_row_damage *block_rows; /* by tile column, then block row */
	size_t capacity;
	struct bc_rect drawn, changed[BC_DAMAGE_RING_FRAMES]; /* bounds of the set bits */
};

/* Allocates what the frame needs, so that the other calls cannot fail. */
int bc_damage_ring_reserve(struct bc_damage_ring *ring, const struct bc_frame *frame);
void bc_damage_ring_finish(struct bc_damage_ring *ring);

/* Returns false if the frame needs a full repaint. */
bool bc_damage_ring_begin_frame(struct bc_damage_ring *ring, const struct bc_frame *frame,
				uint32_t background);
/* Returns the area whose tiles must all be advanced. drawn bounds the objects, or is nullptr if
 * they are unchanged. */
struct bc_rect bc_damage_ring_get_update_area(struct bc_damage_ring *ring,
					      const struct bc_rect *drawn,
					      struct bc_rect overlay_changed);

/* Records one tile, on any thread, and returns the blocks that are out of date in the buffer. drawn
 * is nullptr if the objects are unchanged. Extends *damage by the changed blocks. */
struct bc_block_mask bc_damage_ring_advance_tile(struct bc_damage_ring *ring, struct bc_rect tile,
						 const struct bc_block_mask *drawn,
						 const struct bc_block_mask *overlay_changed,
						 struct bc_rect *damage);

/* The blocks of tile that overlap any of rects. */
struct bc_block_mask bc_get_overlapped_blocks(struct bc_rect tile, const struct bc_rect *rects,
					      size_t count);

#endif
