/* The builder's arithmetic. It uses only operations that IEEE 754 defines exactly, so every CPU
 * gets the same bits. */
#ifndef BC_MODEL_BUILD_VECTOR_H
#define BC_MODEL_BUILD_VECTOR_H

#include "base/common.h"
#include "model/model.h"

#include <float.h>
#include <math.h>

#define BC_POSITION_ONE (1 << BC_POSITION_BITS)

/* A quantized position in the unit sphere, with BC_POSITION_BITS fractional bits. */
struct bc_position {
	int32_t xyz[3];
};

struct bc_box {
	int32_t low[3], high[3];
};

#define BC_EMPTY_BOX                                                                               \
	((struct bc_box){ { INT32_MAX, INT32_MAX, INT32_MAX },                                     \
			  { INT32_MIN, INT32_MIN, INT32_MIN } })

struct bc_vector {
	double x, y, z;
};

BC_INLINE void bc_box_add(struct bc_box *box, const struct bc_position *point)
{
#pragma GCC unroll 3
	for (int k = 0; k < 3; k++) {
		box->low[k] = BC_MIN(box->low[k], point->xyz[k]);
		box->high[k] = BC_MAX(box->high[k], point->xyz[k]);
	}
}

BC_INLINE struct bc_vector bc_vector_from_to(const struct bc_position *from,
					     const struct bc_position *to)
{
	return (struct bc_vector){ (double)to->xyz[0] - from->xyz[0],
				   (double)to->xyz[1] - from->xyz[1],
				   (double)to->xyz[2] - from->xyz[2] };
}

BC_INLINE struct bc_vector bc_vector_from_floats(const float values[3])
{
	return (struct bc_vector){ values[0], values[1], values[2] };
}

BC_INLINE struct bc_vector bc_vector_subtract(struct bc_vector a, struct bc_vector b)
{
	return (struct bc_vector){ a.x - b.x, a.y - b.y, a.z - b.z };
}

/* An axis-aligned box. */
struct bc_extent {
	struct bc_vector low, high;
};

#define BC_EMPTY_EXTENT                                                                            \
	((struct bc_extent){ { DBL_MAX, DBL_MAX, DBL_MAX }, { -DBL_MAX, -DBL_MAX, -DBL_MAX } })

BC_INLINE void bc_extent_add(struct bc_extent *extent, struct bc_vector low, struct bc_vector high)
{
	extent->low =
		(struct bc_vector){ BC_MIN(extent->low.x, low.x), BC_MIN(extent->low.y, low.y),
				    BC_MIN(extent->low.z, low.z) };
	extent->high =
		(struct bc_vector){ BC_MAX(extent->high.x, high.x), BC_MAX(extent->high.y, high.y),
				    BC_MAX(extent->high.z, high.z) };
}

BC_INLINE bool bc_extent_is_empty(const struct bc_extent *extent)
{
	return extent->low.x > extent->high.x;
}

BC_INLINE struct bc_vector bc_vector_scale(struct bc_vector a, double factor)
{
	return (struct bc_vector){ a.x * factor, a.y * factor, a.z * factor };
}

BC_INLINE struct bc_vector bc_vector_add(struct bc_vector a, struct bc_vector b)
{
	return (struct bc_vector){ a.x + b.x, a.y + b.y, a.z + b.z };
}

BC_INLINE double bc_vector_dot(struct bc_vector a, struct bc_vector b)
{
	return a.x * b.x + a.y * b.y + a.z * b.z;
}

BC_INLINE struct bc_vector bc_vector_cross(struct bc_vector a, struct bc_vector b)
{
	return (struct bc_vector){ a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z,
				   a.x * b.y - a.y * b.x };
}

BC_INLINE double bc_vector_length(struct bc_vector a)
{
	return sqrt(bc_vector_dot(a, a));
}

static inline struct bc_vector bc_extent_get_center(const struct bc_extent *extent)
{
	return bc_vector_scale(bc_vector_add(extent->low, extent->high), 0.5);
}

static inline double bc_extent_get_diagonal(const struct bc_extent *extent)
{
	return bc_vector_length(bc_vector_subtract(extent->high, extent->low));
}

/* Approximates the angle between two vectors, in right angles, from their dot product and the
 * nonzero length of their cross product. Complementary angles sum to exactly 1. */
BC_INLINE double bc_estimate_angle(double dot, double cross)
{
	return 1 - dot / (fabs(dot) + cross);
}

BC_INLINE uint32_t bc_normal_from_fields(int32_t x, int32_t y, int32_t z)
{
	return ((uint32_t)x & 1023) | ((uint32_t)y & 1023) << 10 | ((uint32_t)z & 1023) << 20;
}

BC_INLINE int32_t bc_normal_get_field(uint32_t normal, int axis)
{
	return (int32_t)(normal << (22 - 10 * axis)) >> 22;
}

/* Packs a vector whose length is given. One that has no direction gives 0. */
BC_INLINE uint32_t bc_normal_pack(struct bc_vector a, double length)
{
	if (!(length > 0 && length <= DBL_MAX))
		return 0;
	a = bc_vector_scale(a, BC_NORMAL_ONE / length);
	return bc_normal_from_fields((int32_t)(a.x + 1024.5), (int32_t)(a.y + 1024.5),
				     (int32_t)(a.z + 1024.5));
}

BC_INLINE uint32_t bc_normal_from_vector(struct bc_vector a)
{
	return bc_normal_pack(a, bc_vector_length(a));
}

/* About BC_NORMAL_ONE long. */
BC_INLINE struct bc_vector bc_normal_unpack(uint32_t normal)
{
	return (struct bc_vector){ bc_normal_get_field(normal, 0), bc_normal_get_field(normal, 1),
				   bc_normal_get_field(normal, 2) };
}

BC_INLINE uint32_t bc_normal_negate(uint32_t normal)
{
	return bc_normal_from_fields(-bc_normal_get_field(normal, 0),
				     -bc_normal_get_field(normal, 1),
				     -bc_normal_get_field(normal, 2));
}

BC_INLINE int32_t bc_normal_distance_squared(uint32_t a, uint32_t b)
{
	int32_t x = bc_normal_get_field(a, 0) - bc_normal_get_field(b, 0);
	int32_t y = bc_normal_get_field(a, 1) - bc_normal_get_field(b, 1);
	int32_t z = bc_normal_get_field(a, 2) - bc_normal_get_field(b, 2);
	return x * x + y * y + z * z;
}

/* What bc_normal_dot() gives at an angle with this cosine. */
#define BC_NORMAL_COSINE(cosine) ((int32_t)((cosine) * BC_NORMAL_ONE * BC_NORMAL_ONE))

BC_INLINE int32_t bc_normal_dot(uint32_t a, uint32_t b)
{
	return bc_normal_get_field(a, 0) * bc_normal_get_field(b, 0) +
	       bc_normal_get_field(a, 1) * bc_normal_get_field(b, 1) +
	       bc_normal_get_field(a, 2) * bc_normal_get_field(b, 2);
}

#endif
