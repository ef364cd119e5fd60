/* Matches the edges around each vertex. That tells which triangle draws an edge, whether the
 * surface is closed there, and which triangles share a generated normal. */
#include "model/build/facets.h"
#include "model/build/sort.h"
#include "model/build/union_find.h"

#include <errno.h>

#define MAX_FAST_VALENCE 16
#define COMMON_VALENCE 6 /* gets an unrolled copy of the code */
#define PREFETCH_DISTANCE 4
/* An edge of more triangles than this is a crease. */
#define MAX_SMOOTH_TRIANGLES 4

/* The first pass smooths by angle alone, and lists the pairs that facets are made of. The second
 * redoes the vertices where facets make a difference. */
struct pass {
	struct bc_build *build;
	struct bc_array *pairs;         /* for each chunk of vertices; only in the first pass */
	const struct bc_facets *facets; /* only in the second */
};

/* One triangle at a vertex. Its edges go out to next, and come in from previous. */
struct wedge {
	uint32_t triangle, corner, next, previous;
};

BC_INLINE struct wedge get_wedge(const struct bc_build *build, uint32_t entry)
{
	uint32_t triangle = entry / 4, corner = entry % 4;
	return (struct wedge){ triangle, corner,
			       build->corners[triangle][bc_get_next_corner(corner)],
			       build->corners[triangle][bc_get_previous_corner(corner)] };
}

BC_INLINE bool is_outline(const struct bc_build *build, const struct wedge *wedge, bool incoming)
{
	return build->primitive_flags[wedge->triangle] >>
		       (incoming ? bc_get_previous_corner(wedge->corner) : wedge->corner) &
	       1;
}

/* Weighting by angle makes the sum independent of the triangulation, and by area, robust to
 * slivers. */
BC_INLINE struct bc_vector get_weighted_normal(const struct bc_build *build, uint32_t vertex,
					       const struct wedge *wedge)
{
	const struct bc_position *positions = build->positions;
	double area = build->areas[wedge->triangle];
	double dot =
		bc_vector_dot(bc_vector_from_to(&positions[vertex], &positions[wedge->next]),
			      bc_vector_from_to(&positions[vertex], &positions[wedge->previous]));
	return bc_vector_scale(bc_normal_unpack(build->face_normals[wedge->triangle]),
			       area > 0 ? area * bc_estimate_angle(dot, area) : 0);
}

/* At the tip of a spike the mean is far from each face, which then keeps its own normal. */
BC_INLINE void set_generated_normal(const struct bc_build *build, const struct wedge *wedge,
				    uint32_t mean)
{
	uint32_t *normal = &build->normals[wedge->triangle][wedge->corner];
	uint32_t face = build->face_normals[wedge->triangle];
	if (!build->normal_count || !*normal || *normal & BC_NORMAL_GENERATED)
		*normal = (bc_normal_dot(mean, face) > BC_ALWAYS_CREASE ? mean : face) |
			  BC_NORMAL_GENERATED;
}

/* dot is that of the two face normals. */
BC_INLINE void list_pair(const struct pass *pass, uint32_t vertex, struct bc_triangle_pair pair,
			 int32_t dot)
{
	const uint32_t *normals = pass->build->face_normals;
	if (dot > BC_MIN_BEND &&
	    !bc_are_coplanar(normals[pair.triangles[0]], normals[pair.triangles[1]]))
		return;
	if (!BC_ARRAY_PUSH(&pass->pairs[vertex / BC_JOB_SIZE], struct bc_triangle_pair, pair))
		bc_build_fail(pass->build, -ENOMEM, "out of memory");
}

/* The common case: one closed fan, with no crease if normals are generated. Returns false, having
 * changed nothing, for any other. */
BC_INLINE bool link_closed_fan(const struct pass *pass, uint32_t vertex, const struct wedge *wedges,
			       uint32_t count)
{
	const struct bc_build *build = pass->build;
	uint32_t neighbors[MAX_FAST_VALENCE];
	int32_t dots[MAX_FAST_VALENCE];
#pragma GCC unroll 6
	for (uint32_t i = 0; i < count; i++) {
		uint32_t found = count;
#pragma GCC unroll 6
		for (uint32_t j = 0; j < count; j++)
			found = wedges[j].previous == wedges[i].next ? j : found;
		if (found == count)
			return false;
		dots[i] = build->areas ? bc_normal_dot(build->face_normals[wedges[i].triangle],
						       build->face_normals[wedges[found].triangle])
				       : INT32_MAX;
		if (dots[i] <= BC_ALWAYS_CREASE)
			return false;
		neighbors[i] = found;
	}
	uint32_t current = 0, step_count = 0;
	do
		current = neighbors[current];
	while (++step_count < count && current);
	if (current || step_count < count)
		return false;

#pragma GCC unroll 6
	for (uint32_t i = 0; i < count; i++) {
		const struct wedge *wedge = &wedges[i];
		bool is_taken = is_outline(build, &wedges[neighbors[i]], true) & (neighbors[i] < i);
		build->owned[wedge->triangle][wedge->corner] =
			is_outline(build, wedge, false) & !is_taken;
	}
	if (!build->areas)
		return true;
	struct bc_vector sum = {};
	for (uint32_t i = 0; i < count; i++) {
		sum = bc_vector_add(sum, get_weighted_normal(build, vertex, &wedges[i]));
		if (wedges[i].next > vertex)
			list_pair(pass, vertex,
				  (struct bc_triangle_pair){
					  { wedges[i].triangle, wedges[neighbors[i]].triangle } },
				  dots[i]);
	}
	uint32_t mean = bc_normal_from_vector(sum);
	for (uint32_t i = 0; i < count; i++)
		set_generated_normal(build, &wedges[i], mean);
	return true;
}

/* Triangles that share a normal at a vertex. */
struct smoothing_group {
	struct bc_vector sum;
	const struct bc_facet *largest, *second_largest;
	uint32_t largest_member;
};

/* Any triangles at a vertex. Each is a member of two groups, as 2i with its own winding and as
 * 2i + 1 reversed, so that neighbors are smoothed even if their windings disagree. */
struct one_ring {
	const struct pass *pass;
	uint32_t vertex, count;
	const struct wedge *wedges;
	uint64_t *half_edges; /* the edge's other vertex, then 2 * wedge + whether it is incoming */
	struct smoothing_group *groups;
	uint32_t *parents; /* of a union-find over the members */
};

#define BYTES_PER_WEDGE                                                                            \
	(sizeof(struct wedge) +                                                                    \
	 2 * (sizeof(uint64_t) + sizeof(struct smoothing_group) + sizeof(uint32_t)))

static bool is_smooth(const struct one_ring *ring, struct bc_triangle_pair pair,
		      uint32_t other_vertex, bool reversed)
{
	const struct pass *pass = ring->pass;
	const struct bc_build *build = pass->build;
	const int32_t dot =
		(reversed ? -1 : 1) * bc_normal_dot(build->face_normals[pair.triangles[0]],
						    build->face_normals[pair.triangles[1]]);
	if (dot <= BC_ALWAYS_CREASE)
		return false;
	if (pass->pairs && other_vertex > ring->vertex)
		list_pair(pass, ring->vertex, pair, dot);
	return !pass->facets || dot > BC_NEVER_CREASE ||
	       !bc_facets_is_crease(
		       pass->facets, build, pair,
		       bc_vector_length(bc_vector_from_to(&build->positions[ring->vertex],
							  &build->positions[other_vertex])));
}

static void join_smooth_triangles(const struct one_ring *ring, const uint64_t *half_edges,
				  uint32_t count)
{
	for (uint32_t i = 0; i < count; i++)
		for (uint32_t j = 0; j < i; j++) {
			uint32_t a = (uint32_t)half_edges[i], b = (uint32_t)half_edges[j],
				 reversed = (a ^ b ^ 1) & 1;
			struct bc_triangle_pair pair = { { ring->wedges[a / 2].triangle,
							   ring->wedges[b / 2].triangle } };
			if ((!reversed || count == 2) &&
			    is_smooth(ring, pair, (uint32_t)(half_edges[i] >> 32), reversed)) {
				bc_join_sets(ring->parents, a & ~1u, (b & ~1u) + reversed);
				bc_join_sets(ring->parents, a | 1, (b | 1) - reversed);
			}
		}
}

/* Of the triangles that have an edge as an outline, the first draws it. */
static void link_edge(const struct one_ring *ring, const uint64_t *half_edges, uint32_t count)
{
	const struct bc_build *build = ring->pass->build;
	uint32_t incoming_count = 0;
	bool is_taken = false;
	for (uint32_t i = 0; i < count; i++) {
		const struct wedge *wedge = &ring->wedges[(uint32_t)half_edges[i] / 2];
		bool incoming = half_edges[i] & 1, outline = is_outline(build, wedge, incoming);
		if (!incoming)
			build->owned[wedge->triangle][wedge->corner] = outline && !is_taken;
		is_taken |= outline;
		incoming_count += incoming;
	}
	if (2 * incoming_count != count)
		build->component_flags[ring->vertex] = BC_COMPONENT_OPEN;
	if (build->areas && count <= MAX_SMOOTH_TRIANGLES)
		join_smooth_triangles(ring, half_edges, count);
}

static void add_facet(struct smoothing_group *group, const struct bc_facet *facet, uint32_t member)
{
	if (facet == group->largest)
		return;
	if (!group->largest || facet->area > group->largest->area) {
		group->second_largest = group->largest;
		group->largest = facet;
		group->largest_member = member;
	} else if (!group->second_largest || facet->area > group->second_largest->area) {
		group->second_largest = facet;
	}
}

/* A planar face stays planar up to its edge, where a fillet is tangent to it. */
static uint32_t get_group_normal(const struct one_ring *ring, const struct smoothing_group *group)
{
	if (!group->second_largest || !bc_facet_dominates(group->largest, group->second_largest))
		return bc_normal_from_vector(group->sum);
	uint32_t normal =
		ring->pass->build->face_normals[ring->wedges[group->largest_member / 2].triangle];
	return group->largest_member % 2 ? bc_normal_negate(normal) : normal;
}

static void generate_normals(const struct one_ring *ring)
{
	const struct pass *pass = ring->pass;
	bc_flatten_sets(ring->parents, 2 * ring->count);
	for (uint32_t i = 0; i < ring->count; i++) {
		struct bc_vector normal =
			get_weighted_normal(pass->build, ring->vertex, &ring->wedges[i]);
		for (uint32_t member = 2 * i; member < 2 * i + 2; member++) {
			struct smoothing_group *group = &ring->groups[ring->parents[member]];
			group->sum = bc_vector_add(group->sum,
						   bc_vector_scale(normal, member % 2 ? -1 : 1));
			if (pass->facets)
				add_facet(group,
					  bc_facets_get(pass->facets, ring->wedges[i].triangle),
					  member);
		}
	}
	for (size_t i = 0; i < ring->count; i++)
		set_generated_normal(pass->build, &ring->wedges[i],
				     get_group_normal(ring, &ring->groups[ring->parents[2 * i]]));
}

static void link_one_ring(const struct pass *pass, uint32_t vertex, struct wedge *wedges,
			  uint32_t count)
{
	const uint32_t half_edge_count = 2 * count;
	struct one_ring ring = { pass, vertex, count, wedges,
				 .half_edges = (void *)(wedges + count) };
	ring.groups = (void *)(ring.half_edges + half_edge_count);
	ring.parents = (void *)(ring.groups + half_edge_count);
	for (uint32_t i = 0; i < half_edge_count; i++) {
		const struct wedge *wedge = &wedges[i / 2];
		ring.half_edges[i] = (uint64_t)(i % 2 ? wedge->previous : wedge->next) << 32 | i;
		ring.groups[i] = (struct smoothing_group){};
		ring.parents[i] = i;
	}
	bc_sort_keys(ring.half_edges, half_edge_count);
	for (uint32_t first = 0, end = 1; first < half_edge_count; first = end++) {
		while (end < half_edge_count &&
		       ring.half_edges[end] >> 32 == ring.half_edges[first] >> 32)
			end++;
		link_edge(&ring, ring.half_edges + first, end - first);
	}
	if (pass->build->areas)
		generate_normals(&ring);
}

BC_INLINE void link_vertex(const struct pass *pass, uint32_t vertex, struct wedge *wedges,
			   uint32_t count)
{
	const struct bc_build *build = pass->build;
	const uint32_t *entries = build->adjacency + build->adjacency_starts[vertex];
	uint32_t lowest = vertex;
#pragma GCC unroll 6
	for (uint32_t i = 0; i < count; i++) {
		wedges[i] = get_wedge(build, entries[i]);
		lowest = BC_MIN(lowest, wedges[i].next);
	}
	build->component_parents[vertex] = lowest;
	if (count && (pass->facets || count > MAX_FAST_VALENCE ||
		      !link_closed_fan(pass, vertex, wedges, count)))
		link_one_ring(pass, vertex, wedges, count);
}

/* Whether facets may make a crease at a vertex, or keep a planar face planar there. */
static bool is_affected_by_facets(const struct pass *pass, uint32_t vertex)
{
	const struct bc_build *build = pass->build;
	const struct bc_facet *largest = nullptr;
	float min_area = FLT_MAX;
	bool may_have_crease = false;
	for (uint32_t i = build->adjacency_starts[vertex]; i < build->adjacency_starts[vertex + 1];
	     i++) {
		const struct bc_facet *facet = bc_facets_get(pass->facets, build->adjacency[i] / 4);
		may_have_crease |= facet->may_have_crease;
		min_area = BC_MIN(min_area, facet->area);
		if (facet->triangle_count > 1 && (!largest || facet->area > largest->area))
			largest = facet;
	}
	return (may_have_crease && pass->facets->is_machined) ||
	       (largest && bc_facet_dominates(largest, &(struct bc_facet){ .area = min_area }));
}

/* The triangles of a scan can lie anywhere in its file. */
BC_INLINE void prefetch_triangles(const struct bc_build *build, uint32_t vertex)
{
	for (uint32_t i = build->adjacency_starts[vertex]; i < build->adjacency_starts[vertex + 1];
	     i++) {
		uint32_t triangle = build->adjacency[i] / 4;
		__builtin_prefetch(build->corners[triangle]);
		__builtin_prefetch(&build->face_normals[triangle]);
	}
}

static void link_vertices(void *context, size_t index, struct bc_array *scratch)
{
	const struct pass *pass = context;
	struct bc_build *build = pass->build;
	uint32_t first = (uint32_t)index * BC_JOB_SIZE,
		 end = BC_MIN(first + BC_JOB_SIZE, build->vertex_count);
	for (uint32_t vertex = first; vertex < end; vertex++) {
		uint32_t count =
			build->adjacency_starts[vertex + 1] - build->adjacency_starts[vertex];
		if (pass->facets && !is_affected_by_facets(pass, vertex))
			continue;
		if (count > scratch->bytes / BYTES_PER_WEDGE &&
		    !bc_build_reserve(build, scratch, count, BYTES_PER_WEDGE))
			return;
		if (build->areas && vertex + PREFETCH_DISTANCE < end)
			prefetch_triangles(build, vertex + PREFETCH_DISTANCE);
		if (count == COMMON_VALENCE)
			link_vertex(pass, vertex, scratch->data, COMMON_VALENCE);
		else
			link_vertex(pass, vertex, scratch->data, count);
	}
}

void bc_build_edges_and_normals(struct bc_build *build)
{
	if (!build->adjacency)
		return;
	const size_t chunk_count = BC_DIVIDE_UP(build->vertex_count, BC_JOB_SIZE);
	struct bc_array *pairs = bc_build_allocate(build, chunk_count, sizeof *pairs);
	struct bc_facets facets = {};
	build->owned = bc_build_allocate(build, build->primitive_count, sizeof *build->owned);
	build->component_flags =
		bc_build_allocate(build, build->vertex_count, sizeof *build->component_flags);
	build->component_parents = bc_build_allocate(build, build->vertex_count, sizeof(uint32_t));
	bool has_facets =
		bc_build_run_with_scratch(build, link_vertices,
					  &(struct pass){ build, .pairs = pairs }, chunk_count) &&
		build->areas && bc_facets_init(&facets, build, pairs, chunk_count);
	for (size_t i = 0; pairs && i < chunk_count; i++)
		bc_array_finish(&pairs[i]);
	bc_block_free(pairs);
	if (has_facets)
		bc_build_run_with_scratch(build, link_vertices,
					  &(struct pass){ build, .facets = &facets }, chunk_count);
	bc_facets_finish(&facets);
	BC_BLOCK_RELEASE(build->areas);
}
