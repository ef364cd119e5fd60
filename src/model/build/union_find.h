/* Union-find. No parent exceeds its child, so a set's root is its lowest member. */
#ifndef BC_MODEL_BUILD_UNION_FIND_H
#define BC_MODEL_BUILD_UNION_FIND_H

#include "base/common.h"

BC_INLINE uint32_t bc_find_root(uint32_t *parents, uint32_t member)
{
	while (parents[member] != member)
		member = parents[member] = parents[parents[member]];
	return member;
}

BC_INLINE void bc_join_sets(uint32_t *parents, uint32_t a, uint32_t b)
{
	a = bc_find_root(parents, a);
	b = bc_find_root(parents, b);
	parents[BC_MAX(a, b)] = BC_MIN(a, b);
}

/* Makes every member's parent the root of its set. */
static inline void bc_flatten_sets(uint32_t *parents, uint32_t count)
{
	for (uint32_t member = 0; member < count; member++)
		parents[member] = parents[parents[member]];
}

#endif
