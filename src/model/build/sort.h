#ifndef BC_MODEL_SORT_H
#define BC_MODEL_SORT_H

#include "base/sort.h"

#include <stdint.h>
#include <stdlib.h>

static inline int bc_compare_keys(const void *a, const void *b)
{
	uint64_t first = *(const uint64_t *)a, second = *(const uint64_t *)b;
	return (first > second) - (first < second);
}

/* Keys are distinct or identical, so every C library gives the same order. The builder sorts a
 * dozen keys millions of times, where qsort() would cost more than the sorting. */
static inline void bc_sort_keys(uint64_t *keys, size_t count)
{
	if (count > 48)
		qsort(keys, count, sizeof *keys, bc_compare_keys);
	else
		bc_insertion_sort(keys, count);
}

#endif
