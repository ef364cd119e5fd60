/* The queue between the rasterization and the blending of translucent triangles. */
#ifndef BC_RENDER_KERNEL_RASTER_TRANSLUCENT_H
#define BC_RENDER_KERNEL_RASTER_TRANSLUCENT_H

#include "render/kernel/tile.h"

#define QUEUE_ROWS (MAX_PATCH_BLOCKS * BC_BLOCK_SIZE)

enum blend_pass {
	PASS_ALPHA_TEST,
	PASS_DIRECT_BLEND, /* also records the blocks with an order violation */
	PASS_KBUFFER,
};

struct row_queue {
	vint colors[QUEUE_ROWS];                /* visibility values until shaded */
	vint depth[QUEUE_ROWS][BC_MAX_SAMPLES]; /* CLEAR_DEPTH where there is no fragment */
	uint32_t offsets[QUEUE_ROWS];           /* in the buffer of sample 0 */
	struct packet rows[QUEUE_ROWS], columns[QUEUE_ROWS / BC_BLOCK_SIZE];
	int count, row_packet_count, column_count;
	enum blend_pass blend_pass;
	struct bc_block_mask skipped; /* blocks that this pass leaves to another */
};

/* output/blending.c */
/* Initializes the k-buffer of expanded blocks. */
void begin_blending(struct tile *tile, int block_row, unsigned blocks, enum blend_pass blend_pass)
	KERNEL(begin_blending);
/* Shades the queued rows, applies them to the tile in order, and empties the queue. */
void flush_row_queue(struct tile *tile, struct row_queue *queue) KERNEL(flush_row_queue);
/* After PASS_DIRECT_BLEND, restores the blocks with an order violation and marks all others as
 * skipped. Returns whether any block has to be redrawn. */
bool revert_order_violations(struct tile *tile, struct row_queue *queue)
	KERNEL(revert_order_violations);
void resolve_kbuffer(struct tile *tile) KERNEL(resolve_kbuffer);

#endif
