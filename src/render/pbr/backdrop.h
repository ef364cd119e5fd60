/* The backdrop is what transmissive surfaces refract: the frame drawn without them, with mip levels
 * for rough ones. Only the blocks that some refracted ray can reach are drawn, and the pages of the
 * others are never touched. */
#ifndef BC_RENDER_PBR_BACKDROP_H
#define BC_RENDER_PBR_BACKDROP_H

#include "render/pbr/state.h"
#include "render/pbr_context.h"

struct bc_backdrop {
	/* Padded, so that each level is exactly half the size of the one before. */
	struct bc_texture texture;
	/* For each row of blocks, a mask for each tile. */
	uint16_t *needed_blocks;
	void *memory;
	size_t memory_size;
};

/* Returns 0 or -ENOMEM. */
int bc_backdrop_reserve(struct bc_backdrop *backdrop, const struct bc_frame *frame);
/* Also points view at the result. */
void bc_backdrop_draw(struct bc_backdrop *backdrop, struct bc_pbr_view *view,
		      const struct bc_pbr_frame *frame);
void bc_backdrop_finish(struct bc_backdrop *backdrop);

#endif
