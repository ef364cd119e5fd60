/* Sizes the points of a cloud by the distance from a sample of them to their neighbors. */
#include "model/build/build.h"
#include "model/build/sort.h"

#define SAMPLE_COUNT 255u
#define NEIGHBOR_RANK 4u
/* Squares of this multiple of that distance cover 98% of a randomly sampled surface. */
#define SIZE_FACTOR 1.75
/* So that a few scattered points stay dots. */
#define MAX_POINT_SIZE (BC_POSITION_ONE >> 5)
#define ISOLATED_POINT_DISTANCE (BC_POSITION_ONE >> 7)

static struct bc_position get_position(const struct bc_geometry *geometry,
				       const struct bc_meshlet *meshlet, uint32_t i)
{
	const int32_t *x = (const int32_t *)geometry->data + meshlet->data + i;
	return (struct bc_position){ { x[0], x[meshlet->vertex_count],
				       x[2 * (size_t)meshlet->vertex_count] } };
}

static uint64_t get_neighbor_distance(const struct bc_geometry *geometry,
				      const struct bc_meshlet *meshlet, uint32_t from)
{
	uint64_t nearest[NEIGHBOR_RANK + 1];
	uint32_t found = 0;
	struct bc_position origin = get_position(geometry, meshlet, from);
	for (uint32_t i = 0; i < meshlet->vertex_count; i++) {
		struct bc_position other = get_position(geometry, meshlet, i);
		nearest[found] = (uint64_t)bc_vector_length(bc_vector_from_to(&origin, &other));
		if (!nearest[found])
			continue;
		bc_sort_keys(nearest, found + 1);
		found += found < NEIGHBOR_RANK;
	}
	return found ? nearest[found - 1] : ISOLATED_POINT_DISTANCE;
}

void bc_build_point_size(struct bc_build *build)
{
	struct bc_geometry *geometry = build->geometry;
	uint32_t step = (uint32_t)BC_DIVIDE_UP(geometry->info.points, SAMPLE_COUNT), count = 0,
		 next = 0;
	uint64_t distances[SAMPLE_COUNT];
	for (uint32_t i = 0; step && i < geometry->meshlet_count; i++) {
		const struct bc_meshlet *meshlet = &geometry->meshlets[i];
		if (meshlet->topology != BC_POINTS)
			continue;
		for (; next < meshlet->vertex_count; next += step)
			distances[count++] = get_neighbor_distance(geometry, meshlet, next);
		next -= meshlet->vertex_count;
	}
	if (!count)
		return;
	bc_sort_keys(distances, count);
	uint64_t median = distances[count / 2];
	geometry->point_size = (int32_t)BC_MIN(SIZE_FACTOR * (double)median, MAX_POINT_SIZE);
}
