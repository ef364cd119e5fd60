/* Decides which edges are creases, for generated normals. One threshold cannot: a scan is smooth
 * across 50 degrees of noise, and a countersink is sharp at 30. What tells them apart is facets,
 * connected sets of coplanar triangles, which machined parts consist of and scans lack. */
#ifndef BC_MODEL_BUILD_FACETS_H
#define BC_MODEL_BUILD_FACETS_H

#include "model/build/build.h"

/* Thresholds on the dot product of two face normals. From 60 degrees every edge is a crease; the
 * margin exceeds the error of packing, so that a hexagonal nut keeps its edges. */
#define BC_ALWAYS_CREASE BC_NORMAL_COSINE(0.504)
#define BC_NEVER_CREASE BC_NORMAL_COSINE(0.985)
/* A smaller angle than this is no evidence that a possible crease is part of a curve. */
#define BC_MIN_BEND BC_NORMAL_COSINE(0.996)

/* Two triangles with a common edge. */
struct bc_triangle_pair {
	uint32_t triangles[2];
};

/* Its arrays are indexed by triangle. A facet is named by its lowest triangle. */
struct bc_facets {
	uint32_t *facet_of_triangle;
	struct bc_facet {
		float area; /* doubled */
		/* The two largest angles to other facets that are not always creases, as distances
		 * between packed normals, and the facet across the largest. */
		uint16_t max_bend, second_bend;
		uint32_t max_neighbor;
		uint32_t triangle_count : 31;
		uint32_t may_have_crease : 1;
	} *facets;
	bool is_machined; /* much of the surface lies in facets of several triangles */
};

/* For normals that are wound alike. */
BC_INLINE bool bc_are_coplanar(uint32_t a, uint32_t b)
{
	return bc_normal_distance_squared(a, b) <= 3;
}

/* pairs has list_count arrays of the pairs that are coplanar or bent. Returns false if
 * the facets cannot change any normal, or on failure. */
bool bc_facets_init(struct bc_facets *facets, struct bc_build *build, const struct bc_array *pairs,
		    size_t list_count);
void bc_facets_finish(struct bc_facets *facets);

static inline const struct bc_facet *bc_facets_get(const struct bc_facets *facets,
						   uint32_t triangle)
{
	return &facets->facets[facets->facet_of_triangle[triangle]];
}

/* For a pair whose normals have a dot product between the two thresholds. */
bool bc_facets_is_crease(const struct bc_facets *facets, const struct bc_build *build,
			 struct bc_triangle_pair pair, double edge_length);

/* Whether a facet is a planar face beside a much smaller one, such as a fillet's. */
static inline bool bc_facet_dominates(const struct bc_facet *facet, const struct bc_facet *other)
{
	return facet->triangle_count > 1 && facet->area > 4 * other->area;
}

#endif
