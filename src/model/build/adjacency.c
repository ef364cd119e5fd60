/* Computes face normals, and lists the triangles around each vertex. */
#include "model/build/build.h"

#define MIN_VERTICES_PER_THREAD 16384

static void measure_faces(void *context, uint32_t first, uint32_t end, [[maybe_unused]] int worker)
{
	const struct bc_build *build = context;
	const struct bc_position *positions = build->positions;
	for (uint32_t i = first; i < end; i++) {
		if (!(build->primitive_flags[i] & BC_IS_TRIANGLE))
			continue;
		const uint32_t *corners = build->corners[i];
		struct bc_vector normal = bc_vector_cross(
			bc_vector_from_to(&positions[corners[0]], &positions[corners[1]]),
			bc_vector_from_to(&positions[corners[0]], &positions[corners[2]]));
		double area = bc_vector_length(normal);
		build->face_normals[i] = bc_normal_pack(normal, area);
		if (build->areas)
			build->areas[i] = (float)area;
	}
}

/* A counting sort in which each thread reads all triangles and handles one range of vertices. */
struct counting_sort {
	const struct bc_build *build;
	uint32_t range_size;
};

BC_INLINE void visit_corners(const struct counting_sort *counting_sort, size_t index, bool stores)
{
	const struct bc_build *build = counting_sort->build;
	const uint8_t *primitive_flags = build->primitive_flags;
	uint32_t (*corners)[3] = build->corners;
	uint32_t *starts = build->adjacency_starts, *adjacency = build->adjacency;
	uint32_t range_size = counting_sort->range_size, first = (uint32_t)index * range_size;
	for (uint32_t i = build->primitive_count; i--;) {
		if (!(primitive_flags[i] & BC_IS_TRIANGLE))
			continue;
#pragma GCC unroll 3
		for (uint32_t k = 0; k < 3; k++) {
			uint32_t vertex = corners[i][k];
			if (vertex - first >= range_size)
				continue;
			if (stores)
				adjacency[--starts[vertex]] = 4 * i + k;
			else
				starts[vertex]++;
		}
	}
}

static void count_corners(void *context, size_t index, [[maybe_unused]] int worker)
{
	visit_corners(context, index, false);
}

static void store_corners(void *context, size_t index, [[maybe_unused]] int worker)
{
	visit_corners(context, index, true);
}

void bc_build_adjacency(struct bc_build *build)
{
	uint32_t count = build->primitive_count, vertex_count = build->vertex_count;
	if (!build->geometry->info.triangles)
		return;
	build->face_normals = bc_build_allocate(build, count, sizeof *build->face_normals);
	if (build->lacks_normals)
		build->areas = bc_build_allocate(build, count, sizeof *build->areas);
	build->adjacency_starts =
		bc_build_allocate(build, vertex_count + 1, sizeof *build->adjacency_starts);
	build->adjacency =
		bc_build_allocate(build, build->geometry->info.triangles, 3 * sizeof(uint32_t));
	bc_build_run_chunks(build, measure_faces, build, count);

	uint32_t range_size =
		BC_DIVIDE_UP(vertex_count, (uint32_t)bc_workers_get_count(build->workers));
	struct counting_sort counting_sort = { build, BC_MAX(range_size, MIN_VERTICES_PER_THREAD) };
	if (!bc_build_run(build, count_corners, &counting_sort,
			  BC_DIVIDE_UP(vertex_count, counting_sort.range_size)))
		return;
	for (uint32_t vertex = 0, total = 0; vertex <= vertex_count; vertex++)
		build->adjacency_starts[vertex] = total += build->adjacency_starts[vertex];
	bc_build_run(build, store_corners, &counting_sort,
		     BC_DIVIDE_UP(vertex_count, counting_sort.range_size));
}
