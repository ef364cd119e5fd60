/* Runs the stages that build one geometry. */
#include "model/build/build.h"

#include "base/message.h"

#include <stdlib.h>

#define REPORTS_PER_RUN 8
#define MIN_JOBS_PER_REPORT 64 /* for each thread */

void bc_build_fail(struct bc_build *build, int code, const char *format, ...)
{
	int no_failure = 0;
	if (!atomic_compare_exchange_strong(&build->status, &no_failure, code))
		return;
	va_list arguments;
	va_start(arguments, format);
	bc_error_vformat(build->error, format, arguments);
	va_end(arguments);
}

static void *check_allocation(struct bc_build *build, void *memory)
{
	if (!memory)
		bc_build_fail(build, -ENOMEM, "out of memory");
	return memory;
}

void *bc_build_allocate(struct bc_build *build, size_t count, size_t size)
{
	return check_allocation(build, bc_block_allocate(count, size));
}

void *bc_build_append(struct bc_build *build, struct bc_array *array, size_t count, size_t size)
{
	return check_allocation(build, bc_array_append(array, count, size));
}

bool bc_build_reserve(struct bc_build *build, struct bc_array *array, size_t count, size_t size)
{
	return check_allocation(build, bc_array_reserve(array, count, size) ? array : nullptr);
}

bool bc_build_report_progress(struct bc_build *build)
{
	if (bc_build_is_ok(build))
		build->status = bc_mesh_report_progress(build->mesh, build->percent, build->error);
	return bc_build_is_ok(build);
}

struct job_batch {
	struct bc_build *build;
	bc_job *job;
	void *context;
	size_t first, count, worker_count;
};

/* Maps consecutive indices to distant jobs. Threads that filled adjacent ranges of a new array
 * would all wait for the kernel to clear the same huge page. */
static void run_in_batch(void *context, size_t index, int worker)
{
	const struct job_batch *batch = context;
	size_t range = index % batch->worker_count, length = batch->count / batch->worker_count;
	size_t job = range * length + BC_MIN(range, batch->count % batch->worker_count) +
		     index / batch->worker_count;
	if (bc_build_is_ok(batch->build))
		batch->job(batch->context, batch->first + job, worker);
}

bool bc_build_run(struct bc_build *build, bc_job *job, void *context, size_t count)
{
	struct job_batch batch = { build, job, context,
				   .worker_count = (size_t)bc_workers_get_count(build->workers) };
	size_t size = BC_MAX(MIN_JOBS_PER_REPORT * batch.worker_count,
			     BC_DIVIDE_UP(count, REPORTS_PER_RUN));
	for (; batch.first < count && bc_build_report_progress(build); batch.first += size) {
		batch.count = BC_MIN(size, count - batch.first);
		bc_workers_run(build->workers, run_in_batch, &batch, batch.count);
	}
	return bc_build_is_ok(build);
}

struct chunks {
	bc_chunk_job *job;
	void *context;
	uint32_t count;
};

static void run_chunk(void *context, size_t index, int worker)
{
	const struct chunks *chunks = context;
	uint32_t first = (uint32_t)index * BC_JOB_SIZE;
	chunks->job(chunks->context, first, BC_MIN(first + BC_JOB_SIZE, chunks->count), worker);
}

bool bc_build_run_chunks(struct bc_build *build, bc_chunk_job *job, void *context, uint32_t count)
{
	struct chunks chunks = { job, context, count };
	return bc_build_run(build, run_chunk, &chunks, BC_DIVIDE_UP(count, BC_JOB_SIZE));
}

struct scratch_run {
	bc_scratch_job *job;
	void *context;
	struct bc_array *arrays;
};

static void run_with_scratch(void *context, size_t index, int worker)
{
	const struct scratch_run *run = context;
	run->job(run->context, index, &run->arrays[worker]);
}

bool bc_build_run_with_scratch(struct bc_build *build, bc_scratch_job *job, void *context,
			       size_t count)
{
	size_t workers = (size_t)bc_workers_get_count(build->workers);
	struct scratch_run run = { job, context,
				   bc_build_allocate(build, workers, sizeof *run.arrays) };
	if (!run.arrays)
		return false;
	bc_build_run(build, run_with_scratch, &run, count);
	for (size_t i = 0; i < workers; i++)
		bc_array_finish(&run.arrays[i]);
	bc_block_free(run.arrays);
	return bc_build_is_ok(build);
}

void bc_build_release(struct bc_build *build)
{
	bc_array_finish(&build->position_spans);
	bc_array_finish(&build->normal_spans);
	bc_array_finish(&build->face_spans);
	BC_BLOCK_RELEASE(build->deformation_keys);
	BC_BLOCK_RELEASE(build->drawn);
	BC_BLOCK_RELEASE(build->welded);
	BC_BLOCK_RELEASE(build->positions);
	BC_BLOCK_RELEASE(build->adjacency_starts);
	BC_BLOCK_RELEASE(build->component_parents);
	BC_BLOCK_RELEASE(build->component_flags);
	BC_BLOCK_RELEASE(build->adjacency);
	BC_BLOCK_RELEASE(build->primitive_flags);
	BC_BLOCK_RELEASE(build->primitive_materials);
	BC_BLOCK_RELEASE(build->corners);
	BC_BLOCK_RELEASE(build->normals);
	BC_BLOCK_RELEASE(build->colors);
	BC_BLOCK_RELEASE(build->uvs[0]);
	BC_BLOCK_RELEASE(build->uvs[1]);
	BC_BLOCK_RELEASE(build->tangents);
	BC_BLOCK_RELEASE(build->owned);
	BC_BLOCK_RELEASE(build->face_normals);
	BC_BLOCK_RELEASE(build->areas);
}

void bc_build_geometry(struct bc_build *build, int end_percent)
{
	static const struct {
		void (*run)(struct bc_build *build);
		int percent_after;
	} stages[] = {
		{ bc_build_spans, 0 },
		{ bc_build_quantize, 8 },
		{ bc_build_weld, 18 },
		{ bc_build_primitives, 26 },
		{ bc_build_materials, 30 },
		{ bc_build_adjacency, 40 },
		{ bc_build_edges_and_normals, 56 },
		{ bc_build_components, 62 },
		{ bc_build_meshlets, 98 },
		{ bc_build_depth_layers, 99 },
		{ bc_build_point_size, 100 },
	};
	const int start_percent = build->percent;
	build->position_count = build->normal_count = build->primitive_count = 0;
	build->lacks_normals = build->is_empty = false;
	for (size_t i = 0;
	     i < BC_COUNT(stages) && !build->is_empty && bc_build_report_progress(build); i++) {
		stages[i].run(build);
		build->percent = start_percent +
				 (end_percent - start_percent) * stages[i].percent_after / 100;
	}
	bc_build_release(build);
}
