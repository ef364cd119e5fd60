/* Spatial bisection of primitives or meshlets. */
#ifndef BC_MODEL_SPLIT_H
#define BC_MODEL_SPLIT_H

#include "model/build/vector.h"

/* A key has this many fewer bits than a position. */
#define BC_KEY_SHIFT 15
/* About the side of a renderer's tile when the model fills a 1080-line screen. */
#define BC_TILE_SIDE (BC_POSITION_ONE >> 2)

struct bc_split_reference {
	int16_t keys[4]; /* the x, y and z of its center, then half its size */
	uint32_t normal; /* packed, or 0 */
	uint32_t id;
};

static inline int16_t bc_make_split_key(int32_t position)
{
	return (int16_t)BC_MIN(position >> BC_KEY_SHIFT, INT16_MAX);
}

/* Reorders more than unit references into two ranges, and returns the size of the first. That is a
 * multiple of unit, unless a few large ones were separated from many small ones. */
uint32_t bc_split_at_median(struct bc_split_reference *references, uint32_t count, uint32_t unit);

/* Likewise, but splits by normal where the normals clearly form two groups. */
uint32_t bc_split_by_normal(struct bc_split_reference *references, uint32_t count, uint32_t unit);

/* Splits at the middle of the extent, however many lie on each side. Returns 0 if all are equal. */
uint32_t bc_split_at_middle(struct bc_split_reference *references, uint32_t count);

/* The largest extent of the references, in key units. */
int32_t bc_measure_spread(const struct bc_split_reference *references, uint32_t count);

/* Splits depth first until no range exceeds a size. */
struct bc_splitter {
	struct bc_split_reference *references;
	uint32_t unit, at, depth;
	uint32_t ends[64]; /* each split halves the count, or the 16-bit range of sizes */
};

static inline void bc_splitter_init(struct bc_splitter *splitter,
				    struct bc_split_reference *references, uint32_t count,
				    uint32_t unit)
{
	*splitter = (struct bc_splitter){ references, unit, 0, 1, { count } };
}

/* Sets the start of the next range and returns its size, or 0 after the last. */
uint32_t bc_splitter_next(struct bc_splitter *splitter, struct bc_split_reference **range_start);

#endif
