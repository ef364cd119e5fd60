/* Decides for each connected component whether its back faces can be culled. It must be opaque, and
 * each edge must be traversed equally often in both directions. Then, at the extreme vertex in any
 * direction, the angle-weighted pseudonormal points that way if the winding is outward (Baerentzen
 * and Aanaes, 2005). If the directions disagree, the surface intersects itself and exposes its
 * inside. */
#include "model/build/build.h"
#include "model/build/union_find.h"

#define AXIS_COUNT 7
/* A shorter pseudonormal belongs to two sheets that lie back to back. */
#define MIN_NORMAL_LENGTH 1e-4
/* A pseudonormal this much shorter than the longest comes from a fin so thin that it looks the same
 * from both sides. Slicers and CAD programs leave those. */
#define THIN_FIN_RATIO 0.01

static const int8_t axes[AXIS_COUNT][3] = {
	{ 1, 0, 0 },  { 0, 1, 0 },  { 0, 0, 1 },  { 1, 1, 1 },
	{ 1, 1, -1 }, { 1, -1, 1 }, { -1, 1, 1 },
};

/* The extreme vertices along each axis, in both directions. */
struct extremes {
	int32_t projection[2][AXIS_COUNT];
	uint32_t vertices[2][AXIS_COUNT];
};

struct classifier {
	struct bc_build *build;
	uint32_t *
		component_indices; /* for a closed component's root vertex, its index in extremes */
	struct extremes *extremes;
};

static void connect_vertices(const struct bc_build *build)
{
	uint32_t *parents = build->component_parents;
	bc_flatten_sets(parents, build->vertex_count);
	for (uint32_t i = 0, count = build->primitive_count; i < count; i++) {
		if (!(build->primitive_flags[i] & BC_IS_TRIANGLE))
			continue;
		const uint32_t *corners = build->corners[i];
		const struct bc_material *material =
			bc_build_get_material(build, build->primitive_materials[i]);
		if (parents[corners[0]] != parents[corners[1]])
			bc_join_sets(parents, corners[0], corners[1]);
		if (parents[corners[0]] != parents[corners[2]])
			bc_join_sets(parents, corners[0], corners[2]);
		if (material->alpha_mode != BC_ALPHA_OPAQUE || build->mesh->has_dynamic_vertices)
			build->component_flags[corners[0]] |= BC_COMPONENT_OPEN;
		if (material->single_sided)
			build->component_flags[corners[0]] |= BC_COMPONENT_SINGLE_SIDED;
	}
	bc_flatten_sets(parents, build->vertex_count);
	for (uint32_t vertex = 0, count = build->vertex_count; vertex < count; vertex++)
		if (build->component_flags[vertex] & ~build->component_flags[parents[vertex]])
			build->component_flags[parents[vertex]] |= build->component_flags[vertex];
}

BC_INLINE bool may_be_closed(const struct bc_build *build, uint32_t vertex)
{
	return !(build->component_flags[build->component_parents[vertex]] & BC_COMPONENT_OPEN) &&
	       build->adjacency_starts[vertex] < build->adjacency_starts[vertex + 1];
}

static uint32_t number_components(const struct classifier *classifier)
{
	const struct bc_build *build = classifier->build;
	uint32_t count = 0;
	for (uint32_t vertex = 0; vertex < build->vertex_count; vertex++)
		if (build->component_parents[vertex] == vertex && may_be_closed(build, vertex))
			classifier->component_indices[vertex] = count++;
	return count;
}

static void find_extremes(const struct classifier *classifier)
{
	const struct bc_build *build = classifier->build;
	for (uint32_t vertex = 0, count = build->vertex_count; vertex < count; vertex++) {
		if (!may_be_closed(build, vertex))
			continue;
		uint32_t lowest = build->component_parents[vertex];
		struct extremes *extremes =
			&classifier->extremes[classifier->component_indices[lowest]];
		const struct bc_position position = build->positions[vertex];
#pragma GCC unroll 14
		for (int k = 0; k < 2 * AXIS_COUNT; k++) {
			const int8_t *axis = axes[k / 2];
			int32_t projection = axis[0] * position.xyz[0] + axis[1] * position.xyz[1] +
					     axis[2] * position.xyz[2];
			projection = k % 2 ? -projection : projection;
			if (projection > extremes->projection[k % 2][k / 2] || vertex == lowest) {
				extremes->projection[k % 2][k / 2] = projection;
				extremes->vertices[k % 2][k / 2] = vertex;
			}
		}
	}
}

/* The angle-weighted mean of the face normals around a vertex. */
static struct bc_vector compute_pseudonormal(const struct bc_build *build, uint32_t vertex)
{
	const struct bc_position *positions = build->positions;
	struct bc_vector sum = {};
	double total = DBL_MIN;
	for (uint32_t i = build->adjacency_starts[vertex]; i < build->adjacency_starts[vertex + 1];
	     i++) {
		const uint32_t *corners = build->corners[build->adjacency[i] / 4];
		uint32_t k = build->adjacency[i] % 4;
		struct bc_vector next_edge = bc_vector_from_to(
			&positions[vertex], &positions[corners[bc_get_next_corner(k)]]);
		struct bc_vector previous_edge = bc_vector_from_to(
			&positions[vertex], &positions[corners[bc_get_previous_corner(k)]]);
		struct bc_vector normal = bc_vector_cross(next_edge, previous_edge);
		double area = bc_vector_length(normal);
		if (area > 0) {
			double angle =
				bc_estimate_angle(bc_vector_dot(next_edge, previous_edge), area);
			sum = bc_vector_add(sum, bc_vector_scale(normal, angle / area));
			total += angle;
		}
	}
	return bc_vector_scale(sum, 1 / total);
}

static void classify_components(void *context, uint32_t first, uint32_t end,
				[[maybe_unused]] int worker)
{
	const struct classifier *classifier = context;
	const struct bc_build *build = classifier->build;
	for (const struct extremes *entry = classifier->extremes + first;
	     entry < classifier->extremes + end; entry++) {
		double outward = 0, inward = 0;
		for (int side = 0; side < 2; side++)
			for (int k = 0; k < AXIS_COUNT; k++) {
				struct bc_vector axis = { axes[k][0], axes[k][1], axes[k][2] };
				double alignment = bc_vector_dot(
					compute_pseudonormal(build, entry->vertices[side][k]),
					bc_vector_scale(axis, side ? -1 : 1));
				outward = BC_MAX(outward, alignment);
				inward = BC_MAX(inward, -alignment);
			}
		uint8_t *flags =
			&build->component_flags[build->component_parents[entry->vertices[0][0]]];
		if (inward < MIN_NORMAL_LENGTH || inward < THIN_FIN_RATIO * outward)
			continue;
		bool may_reverse =
			outward < THIN_FIN_RATIO * inward && !(*flags & BC_COMPONENT_SINGLE_SIDED);
		*flags = may_reverse ? BC_COMPONENT_INSIDE_OUT : BC_COMPONENT_OPEN;
	}
}

static void classify_closed_components(struct bc_build *build)
{
	struct classifier classifier = { build,
					 .component_indices = bc_build_allocate(
						 build, build->vertex_count, sizeof(uint32_t)) };
	if (!classifier.component_indices)
		return;
	uint32_t count = number_components(&classifier);
	classifier.extremes = bc_build_allocate(build, count, sizeof *classifier.extremes);
	if (classifier.extremes && count) {
		find_extremes(&classifier);
		bc_build_run_chunks(build, classify_components, &classifier, count);
	}
	bc_block_free(classifier.extremes);
	bc_block_free(classifier.component_indices);
}

void bc_build_components(struct bc_build *build)
{
	if (!build->adjacency)
		return;
	connect_vertices(build);
	classify_closed_components(build);
	uint8_t *component_flags = build->component_flags;
	const uint32_t *parents = build->component_parents;
	for (uint32_t vertex = 0, count = build->vertex_count; vertex < count; vertex++)
		component_flags[vertex] = component_flags[parents[vertex]];
	BC_BLOCK_RELEASE(build->component_parents);
	BC_BLOCK_RELEASE(build->adjacency_starts);
	BC_BLOCK_RELEASE(build->adjacency);
}
