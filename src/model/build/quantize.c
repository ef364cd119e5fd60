/* Finds the positions that are drawn, and normalizes and quantizes them into the unit sphere. */
#include "model/build/outliers.h"
#include "model/build/spans.h"

#include <errno.h>
#include <string.h>

/* What each worker gathers, on cache lines of its own. */
struct reduction {
	alignas(64) struct bc_extent extent;
	double max_square; /* of the distance from the center */
};

struct quantizer {
	struct bc_build *build;
	struct reduction *reductions;
	struct bc_vector center;
	double scale;
};

BC_INLINE bool are_distinct(const float a[3], const float b[3])
{
	return a[0] != b[0] || a[1] != b[1] || a[2] != b[2];
}

/* Whether a face is finite and, unless it can deform, has enough distinct consecutive corners. */
BC_INLINE bool is_drawn(const struct bc_faces *faces, const float (*positions)[3], uint32_t first,
			uint32_t size, bool deformable)
{
	const float *previous = positions[bc_faces_get_position_index(faces, first + size - 1)];
	uint32_t edge_count = 0;
	double sum = 0;
#pragma GCC unroll 3
	for (uint32_t k = 0; k < size; k++) {
		const float *current = positions[bc_faces_get_position_index(faces, first + k)];
		sum += (double)current[0] + current[1] + current[2];
		edge_count += are_distinct(current, previous);
		previous = current;
	}
	return isfinite(sum) && (size == 1 || edge_count >= BC_MIN(size, 3) || deformable);
}

/* Returns false if an index is out of range. */
BC_INLINE bool mark_face(const struct bc_build *build, const struct bc_mesh_instance *instance,
			 const struct bc_faces *faces, const struct bc_array *positions,
			 atomic_uchar *drawn, uint32_t first, uint32_t size)
{
#pragma GCC unroll 3
	for (uint32_t k = 0; k < size; k++)
		if (bc_faces_get_position_index(faces, first + k) >= positions->count)
			return false;
	if (!size || !is_drawn(faces, positions->data, first, size, build->deformable))
		return true;
	if (build->filter.selection != BC_ALL_FACES &&
	    !bc_face_passes_filter(&build->filter, instance, first, size))
		return true;
#pragma GCC unroll 3
	for (uint32_t k = 0; k < size; k++)
		atomic_store_explicit(&drawn[bc_faces_get_position_index(faces, first + k)], 1,
				      memory_order_relaxed);
	return true;
}

static void mark_span(void *context, size_t index, [[maybe_unused]] int worker)
{
	struct bc_build *build = context;
	const struct bc_span span = ((struct bc_span *)build->face_spans.data)[index];
	const struct bc_faces faces = bc_submesh_get_faces(span.instance->submesh);
	const struct bc_array positions = span.instance->submesh->streams[BC_POSITIONS];
	atomic_uchar *drawn = build->drawn + span.instance->first_position;
	for (uint32_t face = span.first, corner = span.corner; face < span.end; face++) {
		uint32_t size = bc_faces_get_size(&faces, face);
		if (!(size == 3 ? mark_face(build, span.instance, &faces, &positions, drawn, corner,
					    3)
				: mark_face(build, span.instance, &faces, &positions, drawn, corner,
					    size))) {
			bc_build_fail(build, -EINVAL, "a face's vertex index is out of range");
			return;
		}
		corner += size;
	}
}

static void mark_drawn_positions(struct bc_build *build)
{
	bc_block_free(build->drawn);
	build->drawn = bc_build_allocate(build, build->position_count, sizeof *build->drawn);
	bc_build_run(build, mark_span, build, build->face_spans.count);
}

/* A span of positions, and the map that makes them relative to the fit's center. */
struct span_reader {
	const float (*positions)[3];
	const atomic_uchar *drawn;
	uint32_t count, first_position;
	struct bc_vector columns[3], offset;
};

static struct span_reader open_span(const struct quantizer *quantizer, size_t index)
{
	const struct bc_span *span =
		(struct bc_span *)quantizer->build->position_spans.data + index;
	const struct bc_mesh_instance *instance = span->instance;
	const float (*positions)[3] = instance->submesh->streams[BC_POSITIONS].data;
	struct span_reader reader = { .positions = positions + span->first,
				      .count = span->end - span->first,
				      .first_position = instance->first_position + span->first };
	reader.drawn = quantizer->build->drawn + reader.first_position;
	for (int k = 0; k < 3; k++)
		reader.columns[k] = bc_matrix_get_column(&instance->matrix, k);
	reader.offset =
		bc_vector_subtract(bc_matrix_get_column(&instance->matrix, 3), quantizer->center);
	return reader;
}

/* Returns false for a position that is not drawn. */
BC_INLINE bool read_position(const struct span_reader *reader, uint32_t i,
			     struct bc_vector *position)
{
	if (!atomic_load_explicit(&reader->drawn[i], memory_order_relaxed))
		return false;
	*position = bc_vector_add(bc_transform_by_columns(reader->columns, reader->positions[i]),
				  reader->offset);
	return true;
}

static void measure_span(void *context, size_t index, int worker)
{
	const struct quantizer *quantizer = context;
	const struct span_reader reader = open_span(quantizer, index);
	struct reduction reduction = quantizer->reductions[worker];
	struct bc_vector position;
	for (uint32_t i = 0; i < reader.count; i++)
		if (read_position(&reader, i, &position)) {
			double square = bc_vector_dot(position, position);
			bc_extent_add(&reduction.extent, position, position);
			reduction.max_square = BC_MAX(reduction.max_square, square);
		}
	quantizer->reductions[worker] = reduction;
}

/* Measures the drawn positions, relative to the fit's center. */
static struct reduction measure_positions(struct quantizer *quantizer)
{
	struct bc_build *build = quantizer->build;
	int worker_count = bc_workers_get_count(build->workers);
	struct reduction total = { .extent = BC_EMPTY_EXTENT };
	for (int i = 0; i < worker_count; i++)
		quantizer->reductions[i] = total;
	bc_build_run(build, measure_span, quantizer, build->position_spans.count);
	for (int i = 0; i < worker_count; i++) {
		bc_extent_add(&total.extent, quantizer->reductions[i].extent.low,
			      quantizer->reductions[i].extent.high);
		total.max_square = BC_MAX(total.max_square, quantizer->reductions[i].max_square);
	}
	return total;
}

/* Rounding toward 0 stays in the sphere, and joins the tiny values that stand for 0 in a seam. */
BC_INLINE struct bc_position quantize_position(struct bc_vector position, double scale)
{
	position = bc_vector_scale(position, scale);
	return (struct bc_position){ { (int32_t)position.x, (int32_t)position.y,
				       (int32_t)position.z } };
}

static void quantize_span(void *context, size_t index, [[maybe_unused]] int worker)
{
	const struct quantizer *quantizer = context;
	const struct span_reader reader = open_span(quantizer, index);
	struct bc_position *quantized = quantizer->build->positions + reader.first_position;
	double scale = quantizer->scale;
	struct bc_vector position;
	for (uint32_t i = 0; i < reader.count; i++)
		if (read_position(&reader, i, &position)) {
			struct bc_position rounded = quantize_position(position, scale);
			memcpy(&quantized[i], &rounded,
			       sizeof rounded); /* perhaps over the floats */
		}
}

static void quantize_positions(struct quantizer *quantizer)
{
	struct bc_build *build = quantizer->build;
	struct bc_array *first_stream = &build->instances->submesh->streams[BC_POSITIONS];
	bool in_place = build->is_last && build->instance_count == 1;
	build->vertex_count = build->position_count;
	build->positions =
		in_place ? first_stream->data
			 : bc_build_allocate(build, build->vertex_count, sizeof *build->positions);
	bc_build_run(build, quantize_span, quantizer, build->position_spans.count);
	if (in_place)
		first_stream->data = nullptr;
	for (uint32_t i = 0; build->is_last && i < build->instance_count; i++)
		BC_BLOCK_RELEASE(build->instances[i].submesh->streams[BC_POSITIONS].data);
}

/* Returns the extent of the faces that this geometry takes. */
static struct bc_extent select_faces(struct quantizer *quantizer)
{
	struct bc_build *build = quantizer->build;
	mark_drawn_positions(build);
	const struct bc_extent all = measure_positions(quantizer).extent;
	if (!build->may_split || !bc_build_is_ok(build) || bc_extent_is_empty(&all) ||
	    !bc_build_filter_outliers(build, &all))
		return all;
	mark_drawn_positions(build);
	const struct bc_extent inliers = measure_positions(quantizer).extent;
	if (bc_outliers_dominate(&all, &inliers)) {
		build->is_last = false;
		return inliers;
	}
	build->filter.selection = BC_ALL_FACES;
	mark_drawn_positions(build);
	return all;
}

static void normalize_positions(struct quantizer *quantizer)
{
	struct bc_build *build = quantizer->build;
	const struct bc_extent extent = select_faces(quantizer);
	build->is_empty = bc_extent_is_empty(&extent);
	if (build->is_empty)
		return;
	build->center = quantizer->center = bc_extent_get_center(&extent);
	const struct reduction centered = measure_positions(quantizer);
	if (!bc_build_is_ok(build))
		return;
	build->radius = centered.max_square > DBL_MIN ? sqrt(centered.max_square) : 1;
	quantizer->scale = BC_POSITION_ONE / build->radius;
	struct bc_position low = quantize_position(centered.extent.low, quantizer->scale);
	struct bc_position high = quantize_position(centered.extent.high, quantizer->scale);
	for (int k = 0; k < 3; k++)
		build->geometry->half_size[k] = BC_MAX(-low.xyz[k], high.xyz[k]);
	quantize_positions(quantizer);
}

void bc_build_quantize(struct bc_build *build)
{
	size_t worker_count = (size_t)bc_workers_get_count(build->workers);
	struct quantizer quantizer = { .build = build,
				       .reductions = bc_build_allocate(
					       build, worker_count, sizeof *quantizer.reductions) };
	if (quantizer.reductions)
		normalize_positions(&quantizer);
	bc_block_free(quantizer.reductions);
}
