/* Keeps the point farthest from the print's vertical axis in each cell of a cylindrical grid. */
#include "model/toolpath/hull.h"

#include "base/common.h"
#include "base/message.h"

#include <stdlib.h>

#define MAX_JOBS 8
#define MIN_SEGMENTS_PER_JOB 16384
#define SLAB_COUNT 32
#define SECTORS_PER_QUADRANT 8
#define SECTOR_COUNT (4 * SECTORS_PER_QUADRANT)

/* An end of a segment, in micrometers. */
struct endpoint {
	int32_t position[3], half_width, height;
};

struct cell {
	struct endpoint endpoint;
	int64_t rank; /* 0 while the cell is empty */
};

/* The minimum and maximum along each axis, and then the grid. */
#define CELL_COUNT (6 + SLAB_COUNT * SECTOR_COUNT)

struct hull {
	const struct bc_toolpath_source *source;
	bool includes_auxiliary;
	int32_t center[2], min_z;
	double slabs_per_micrometer;
	struct bc_workers *workers;
	size_t job_count;
	struct cell cells[][CELL_COUNT]; /* for each job; the first has the result */
};

BC_INLINE void update_cell(struct cell *cell, const struct endpoint *endpoint, int64_t rank)
{
	if (__builtin_expect(rank > cell->rank, false))
		*cell = (struct cell){ *endpoint, rank };
}

BC_INLINE void update_extremes(const struct hull *, struct cell *cells,
			       const struct endpoint *endpoint)
{
#pragma GCC unroll 3
	for (size_t axis = 0; axis < 3; axis++) {
		const int64_t position = endpoint->position[axis];
		update_cell(&cells[2 * axis], endpoint,
			    INT32_MAX - position +
				    (axis < 2 ? endpoint->half_width : endpoint->height));
		update_cell(&cells[2 * axis + 1], endpoint,
			    INT32_MAX + position + (axis < 2 ? endpoint->half_width : 0));
	}
}

BC_INLINE void update_grid(const struct hull *hull, struct cell *cells,
			   const struct endpoint *endpoint)
{
	const int32_t x = endpoint->position[0] - hull->center[0],
		      y = endpoint->position[1] - hull->center[1];
	const int32_t sector = ((x < 0) + 2 * (y < 0)) * SECTORS_PER_QUADRANT +
			       (int32_t)((SECTORS_PER_QUADRANT - 0.01F) * (float)abs(y) /
					 (float)(abs(x) + abs(y) + 1));
	const int32_t slab =
		(int32_t)((endpoint->position[2] - hull->min_z) * hull->slabs_per_micrometer);
	/* Of equally distant points, the highest wins in the upper half and the lowest in the
	 * lower. */
	const int64_t tie_break =
		slab < SLAB_COUNT / 2 ? -endpoint->position[2] : endpoint->position[2];
	update_cell(&cells[6 + BC_CLAMP(slab, 0, SLAB_COUNT - 1) * SECTOR_COUNT + sector], endpoint,
		    (int64_t)x * x + (int64_t)y * y + tie_break + INT32_MAX);
}

BC_INLINE void visit_endpoints(struct hull *hull, size_t job,
			       void (*visit)(const struct hull *, struct cell *,
					     const struct endpoint *))
{
	const struct bc_toolpath_source *source = hull->source;
	const struct bc_toolpath_run *runs = source->runs.data;
	const struct bc_segment *segments = source->segments.data;
	const size_t job_size = BC_DIVIDE_UP(source->segments.count, hull->job_count);
	/* Copies, which stores to the cells cannot alias. */
	const bool includes_auxiliary = hull->includes_auxiliary;
	const int32_t excluded_max_z = includes_auxiliary ? INT32_MIN : source->auxiliary_max_z;
	for (size_t run = 0; run < source->runs.count; run++) {
		if (runs[run].is_auxiliary && !includes_auxiliary)
			continue;
		const size_t end =
			BC_MIN(bc_toolpath_get_run_end(source, run), (job + 1) * job_size);
		for (const struct bc_segment *segment =
			     segments + BC_MAX(runs[run].first_segment, job * job_size);
		     segment < segments + end; segment++) {
			if (bc_segment_get_coordinate(segment, BC_SEGMENT_END_Z) <= excluded_max_z)
				continue;
			for (int word = bc_segment_get_first_new_point(segment);
			     word <= BC_SEGMENT_END_X; word += BC_SEGMENT_END_X)
				visit(hull, hull->cells[job],
				      &(struct endpoint){
					      { bc_segment_get_coordinate(segment, word),
						bc_segment_get_coordinate(segment, word + 1),
						bc_segment_get_coordinate(segment, word + 2) },
					      bc_segment_get_half_width(segment),
					      bc_segment_get_height(segment) });
		}
	}
}

static void find_extremes(void *hull, size_t job, [[maybe_unused]] int worker)
{
	visit_endpoints(hull, job, update_extremes);
}

static void fill_grid(void *hull, size_t job, [[maybe_unused]] int worker)
{
	visit_endpoints(hull, job, update_grid);
}

/* Merging in order keeps the first of equal ranks, as one job would. */
static void run_and_merge(struct hull *hull, bc_job *job)
{
	bc_workers_run(hull->workers, job, hull, hull->job_count);
	for (size_t i = 1; i < hull->job_count; i++)
		for (size_t k = 0; k < CELL_COUNT; k++)
			update_cell(&hull->cells[0][k], &hull->cells[i][k].endpoint,
				    hull->cells[i][k].rank);
}

/* Adds the outer top and bottom corners of the bead at an endpoint. */
static int add_corners(struct bc_mesh *mesh, struct bc_submesh *submesh, const struct hull *hull,
		       const struct endpoint *endpoint, struct bc_error *error)
{
	float corners[2][3];
	for (int axis = 0; axis < 2; axis++) {
		const int32_t position = endpoint->position[axis];
		corners[0][axis] = corners[1][axis] =
			(float)(position + (position < hull->center[axis] ? -endpoint->half_width
									  : endpoint->half_width)) /
			1000;
	}
	/* Where the first layer was left out, the print still stands on the bed. */
	const bool is_lowest = endpoint->position[2] == hull->min_z && !hull->includes_auxiliary &&
			       hull->source->auxiliary_max_z != INT32_MIN;
	const int32_t bottom = endpoint->position[2] - endpoint->height;
	corners[0][2] = (float)endpoint->position[2] / 1000;
	corners[1][2] =
		(float)(is_lowest ? BC_MIN(bottom, hull->source->first_layer_bottom) : bottom) /
		1000;
	return bc_mesh_append_copy(mesh, submesh, BC_POSITIONS, corners, 2, error);
}

static int add_points(struct bc_mesh *mesh, struct hull *hull, struct bc_error *error)
{
	const struct cell *cells = hull->cells[0];
	for (int attempt = 0; attempt < 2 && !cells[0].rank; attempt++) {
		hull->includes_auxiliary = attempt;
		run_and_merge(hull, find_extremes);
	}
	for (size_t axis = 0; axis < 2; axis++)
		hull->center[axis] = (cells[2 * axis].endpoint.position[axis] +
				      cells[2 * axis + 1].endpoint.position[axis]) /
				     2;
	hull->min_z = cells[4].endpoint.position[2];
	hull->slabs_per_micrometer =
		SLAB_COUNT / (BC_MAX(cells[5].endpoint.position[2] - hull->min_z, 0) + 1000.0);
	run_and_merge(hull, fill_grid);

	struct bc_submesh *submesh;
	int err = bc_mesh_add_submesh(mesh, &submesh, error);
	if (err)
		return err;
	submesh->face_size = 1;
	for (size_t i = 0; i < CELL_COUNT && !err; i++)
		err = cells[i].rank ? add_corners(mesh, submesh, hull, &cells[i].endpoint, error)
				    : 0;
	return err ? err : bc_mesh_add_instance(mesh, submesh, nullptr, error);
}

int bc_toolpath_add_hull(struct bc_mesh *mesh, const struct bc_toolpath_source *source,
			 struct bc_error *error)
{
	const size_t job_count =
		BC_CLAMP(source->segments.count / MIN_SEGMENTS_PER_JOB, 1, MAX_JOBS);
	struct hull *hull = calloc(1, sizeof *hull + job_count * sizeof *hull->cells);
	if (!hull)
		return bc_fail_memory(error);
	hull->source = source;
	hull->workers = mesh->workers;
	hull->job_count = job_count;
	const int err = add_points(mesh, hull, error);
	free(hull);
	return err;
}
