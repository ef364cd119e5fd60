/* A core has buffers for about ten non-temporal stores, so a block row's 64 cache lines would stall
 * it. They are instead stored a few at a time, while the next block row is shaded. */
#ifndef BC_RENDER_KERNEL_OUTPUT_DEFERRED_STORES_H
#define BC_RENDER_KERNEL_OUTPUT_DEFERRED_STORES_H

#include "render/kernel/tile.h"

/* ARM's write combining needs sequential stores. */
#define CAN_DEFER_STORES (BC_LANES == 8)
#define CACHE_LINE 64
#define LINE_PIXELS (CACHE_LINE / (int)sizeof(uint32_t))

/* Stores the upper half of an aligned pair of blocks for its first, and the lower for its second.
 */
BC_INLINE void advance_deferred_stores(struct deferred_stores *stores)
{
	if (!CAN_DEFER_STORES || !stores->blocks)
		return;
	const size_t block = (size_t)__builtin_ctz(stores->blocks), stride = stores->stride;
	const size_t left = block / 2 * LINE_PIXELS, top = block % 2 * (BC_BLOCK_SIZE / 2);
	uint8_t *to = stores->to + top * stride + left * sizeof(uint32_t);
	const uint32_t *from = stores->from + top * PITCH + left;
	stores->blocks &= stores->blocks - 1;
	UNROLLED
	for (int y = 0; y < BC_BLOCK_SIZE / 2; y++, to += stride, from += PITCH)
		UNROLLED
	for (size_t x = 0; x < LINE_PIXELS; x += BC_LANES)
		v_stream(to + x * sizeof(uint32_t), v_load(from + x));
}

BC_INLINE void finish_deferred_stores(struct deferred_stores *stores)
{
	while (CAN_DEFER_STORES && stores->blocks)
		advance_deferred_stores(stores);
}

#endif
