#ifndef BC_BASE_COMMON_H
#define BC_BASE_COMMON_H

#include <barecube/base.h>

#define BC_COUNT(array) (sizeof(array) / sizeof((array)[0]))
/* These evaluate an argument twice. */
#define BC_MIN(a, b) ((a) < (b) ? (a) : (b))
#define BC_MAX(a, b) ((a) > (b) ? (a) : (b))
#define BC_CLAMP(value, low, high) BC_MIN(BC_MAX(value, low), high)
#define BC_DIVIDE_UP(value, unit) (((value) + (unit) - 1) / (unit))

#define BC_INLINE [[gnu::always_inline]] static inline

static inline bool bc_rect_is_empty(struct bc_rect rect)
{
	return rect.width <= 0 || rect.height <= 0;
}

static inline struct bc_rect bc_rect_union(struct bc_rect a, struct bc_rect b)
{
	if (bc_rect_is_empty(a) || bc_rect_is_empty(b))
		return bc_rect_is_empty(a) ? b : a;
	int x = BC_MIN(a.x, b.x), y = BC_MIN(a.y, b.y);
	return (struct bc_rect){ x, y, BC_MAX(a.x + a.width, b.x + b.width) - x,
				 BC_MAX(a.y + a.height, b.y + b.height) - y };
}

static inline struct bc_rect bc_rect_intersect(struct bc_rect a, struct bc_rect b)
{
	int x = BC_MAX(a.x, b.x), y = BC_MAX(a.y, b.y);
	struct bc_rect intersection = { x, y, BC_MIN(a.x + a.width, b.x + b.width) - x,
					BC_MIN(a.y + a.height, b.y + b.height) - y };
	return bc_rect_is_empty(intersection) ? (struct bc_rect){} : intersection;
}

#endif
