#ifndef BC_BASE_SORT_H
#define BC_BASE_SORT_H

#include <stddef.h>
#include <stdint.h>

/* Ascending. Quadratic, so only for a few dozen keys. */
static inline void bc_insertion_sort(uint64_t *keys, size_t count)
{
	for (size_t i = 1; i < count; i++) {
		uint64_t key = keys[i];
		size_t slot = i;
		for (; slot && keys[slot - 1] > key; slot--)
			keys[slot] = keys[slot - 1];
		keys[slot] = key;
	}
}

#endif
