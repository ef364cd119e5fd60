/* Fragments packed together for shading, wherever in the tile they lie. */
#ifndef BC_RENDER_KERNEL_FRAGMENT_ARRAY_H
#define BC_RENDER_KERNEL_FRAGMENT_ARRAY_H

#include <stdint.h>

#define MAX_FRAGMENTS 2304

/* A location is the offset to which the color goes, then 7 bits each of x and y in the tile. */
#define LOCATION_X_SHIFT 18
#define LOCATION_Y_SHIFT 25
#define LOCATION_OFFSET_MASK ((1U << LOCATION_X_SHIFT) - 1)

/* Both arrays are padded for a vector load or store at count. */
struct fragment_array {
	uint32_t *references, *locations;
	int count;
};

#endif
