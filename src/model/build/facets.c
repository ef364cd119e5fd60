#include "model/build/facets.h"

#include "model/build/union_find.h"

#include <stdlib.h>

/* From this angle, a machined part's edges are creases, except on a regular prism. */
#define MACHINED_CREASE BC_NORMAL_COSINE(0.77)
/* Below this angle, a small facet beside a planar face may be the start of a fillet, not a chamfer.
 */
#define MIN_CHAMFER BC_NORMAL_COSINE(0.955)
#define MIN_MACHINED_AREA_SHARE 0.3

/* The pair's angle is under 60 degrees, unless its windings disagree. */
static int32_t get_dot(const struct bc_build *build, struct bc_triangle_pair pair)
{
	return abs(bc_normal_dot(build->face_normals[pair.triangles[0]],
				 build->face_normals[pair.triangles[1]]));
}

static uint16_t get_bend(const struct bc_build *build, struct bc_triangle_pair pair)
{
	const uint32_t a = build->face_normals[pair.triangles[0]],
		       b = build->face_normals[pair.triangles[1]];
	return (uint16_t)sqrt(
		bc_normal_distance_squared(a, bc_normal_dot(a, b) < 0 ? bc_normal_negate(b) : b));
}

static bool is_chamfer(const struct bc_facet *a, const struct bc_facet *b, int32_t dot)
{
	return dot <= MIN_CHAMFER && (bc_facet_dominates(a, b) || bc_facet_dominates(b, a));
}

/* Returns whether any pair is coplanar. */
static bool join_coplanar_pairs(uint32_t *parents, const struct bc_build *build,
				const struct bc_array *pairs)
{
	bool any_joined = false;
	for (size_t i = 0; i < pairs->count; i++) {
		const uint32_t *triangles = ((struct bc_triangle_pair *)pairs->data)[i].triangles;
		if (!bc_are_coplanar(build->face_normals[triangles[0]],
				     build->face_normals[triangles[1]]))
			continue;
		bc_join_sets(parents, triangles[0], triangles[1]);
		any_joined = true;
	}
	return any_joined;
}

static void add_bend(struct bc_facet *facet, uint16_t bend, uint32_t neighbor)
{
	if (facet->max_bend && neighbor == facet->max_neighbor)
		return;
	facet->second_bend = BC_MAX(facet->second_bend, BC_MIN(facet->max_bend, bend));
	if (bend > facet->max_bend) {
		facet->max_bend = bend;
		facet->max_neighbor = neighbor;
	}
}

/* Returns whether any pair may be a crease. */
static bool add_bends(const struct bc_facets *facets, const struct bc_build *build,
		      const struct bc_array *pairs)
{
	bool any_added = false;
	for (size_t i = 0; i < pairs->count; i++) {
		const struct bc_triangle_pair pair = ((struct bc_triangle_pair *)pairs->data)[i];
		const uint32_t a = facets->facet_of_triangle[pair.triangles[0]],
			       b = facets->facet_of_triangle[pair.triangles[1]];
		struct bc_facet *first = &facets->facets[a], *second = &facets->facets[b];
		const int32_t dot = get_dot(build, pair);
		if (a == b)
			continue;
		if (dot <= BC_NEVER_CREASE)
			first->may_have_crease = second->may_have_crease = any_added = true;
		if (is_chamfer(first, second, dot))
			continue;
		const uint16_t bend = get_bend(build, pair);
		add_bend(first, bend, b);
		add_bend(second, bend, a);
	}
	return any_added;
}

static void measure_facets(struct bc_facets *facets, const struct bc_build *build)
{
	double total_area = 0, planar_area = 0;
	for (uint32_t i = 0; i < build->primitive_count; i++) {
		struct bc_facet *facet = &facets->facets[facets->facet_of_triangle[i]];
		facet->area += build->areas[i];
		facet->triangle_count++;
		total_area += build->areas[i];
		/* A facet's first triangle is counted along with its second. */
		if (facet->triangle_count > 1)
			planar_area += facet->triangle_count == 2 ? facet->area : build->areas[i];
	}
	facets->is_machined = planar_area > MIN_MACHINED_AREA_SHARE * total_area;
}

bool bc_facets_init(struct bc_facets *facets, struct bc_build *build, const struct bc_array *pairs,
		    size_t list_count)
{
	const uint32_t count = build->primitive_count;
	*facets = (struct bc_facets){ .facet_of_triangle =
					      bc_build_allocate(build, count, sizeof(uint32_t)) };
	if (!facets->facet_of_triangle)
		return false;
	for (uint32_t i = 0; i < count; i++)
		facets->facet_of_triangle[i] = i;
	bool any_coplanar = false, any_bend = false;
	for (size_t i = 0; i < list_count; i++)
		any_coplanar |= join_coplanar_pairs(facets->facet_of_triangle, build, &pairs[i]);
	if (any_coplanar)
		facets->facets = bc_build_allocate(build, count, sizeof *facets->facets);
	if (!any_coplanar || !facets->facets)
		return false;
	bc_flatten_sets(facets->facet_of_triangle, count);
	measure_facets(facets, build);
	for (size_t i = 0; i < list_count; i++)
		any_bend |= add_bends(facets, build, &pairs[i]);
	return facets->is_machined || any_bend;
}

void bc_facets_finish(struct bc_facets *facets)
{
	bc_block_free(facets->facet_of_triangle);
	bc_block_free(facets->facets);
}

/* A tessellated curve bends by a similar angle at another of the facet's edges. */
static bool continues_curve(const struct bc_facet *facet, uint32_t neighbor, uint16_t bend)
{
	return 5 * (facet->max_neighbor == neighbor ? facet->second_bend : facet->max_bend) >=
	       3 * bend;
}

/* The sides of an octagonal cylinder are equal, and meet along their length; chamfers that meet in
 * a miter do so at their ends. */
static bool are_prism_sides(const struct bc_facet *a, const struct bc_facet *b, double edge_length)
{
	return fabsf(a->area - b->area) < a->area / 50 &&
	       a->area / 2 < 3 * edge_length * edge_length;
}

/* Rounding in the file tilts a very thin triangle out of the plane that it belongs to. */
static bool is_sliver(const struct bc_facet *facet, double edge_length)
{
	return facet->triangle_count == 1 &&
	       facet->area < edge_length * BC_MIN(edge_length / 100, BC_POSITION_ONE / 512.0);
}

bool bc_facets_is_crease(const struct bc_facets *facets, const struct bc_build *build,
			 struct bc_triangle_pair pair, double edge_length)
{
	const uint32_t first = facets->facet_of_triangle[pair.triangles[0]],
		       second = facets->facet_of_triangle[pair.triangles[1]];
	const struct bc_facet *a = &facets->facets[first], *b = &facets->facets[second];
	const int32_t dot = get_dot(build, pair);
	const uint16_t bend = get_bend(build, pair);
	if (is_sliver(a, edge_length) || is_sliver(b, edge_length))
		return false;
	if (is_chamfer(a, b, dot))
		return true;
	if (bc_facet_dominates(a, b))
		return !continues_curve(b, first, bend);
	if (bc_facet_dominates(b, a))
		return !continues_curve(a, second, bend);
	if (!facets->is_machined)
		return false;
	const bool is_curve = continues_curve(a, second, bend) || continues_curve(b, first, bend);
	if (dot <= MACHINED_CREASE)
		return !is_curve || !are_prism_sides(a, b, edge_length);
	return !is_curve && BC_MAX(a->triangle_count, b->triangle_count) > 1;
}
