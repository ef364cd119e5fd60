#include "model/build/outliers.h"

#include "model/build/spans.h"

#include <stdlib.h>

#define SAMPLE_COUNT 127u

void bc_histogram_add(struct bc_distance_histogram *histogram, double distance, uint64_t count)
{
	int bin = 0;
	double limit = histogram->scale;
	for (; distance > limit && bin < BC_OUTLIER_OCTAVES - 1; bin++)
		limit *= 2;
	histogram->counts[bin] += count;
}

double bc_histogram_find_cutoff(const struct bc_distance_histogram *histogram)
{
	const uint64_t *counts = histogram->counts;
	uint64_t total = 0;
	for (int bin = 0; bin < BC_OUTLIER_OCTAVES; bin++)
		total += counts[bin];
	uint64_t beyond = total - counts[0];
	int bin = 0;
	while (100 * beyond >= total && beyond)
		beyond -= counts[++bin];
	/* The thin end of the model itself is no outlier. */
	if (bin + 1 < BC_OUTLIER_OCTAVES && counts[bin + 1] && counts[bin + 1] < beyond)
		beyond -= counts[++bin];
	return beyond ? ldexp(histogram->scale, bin) : 0;
}

static struct bc_vector get_position(const struct bc_mesh_instance *instance, uint32_t index)
{
	const float (*positions)[3] = instance->submesh->streams[BC_POSITIONS].data;
	return bc_matrix_transform_point(&instance->matrix,
					 bc_vector_from_floats(positions[index]));
}

/* The distance from center to a face's farthest corner; NaN if a corner is not finite. */
static double get_face_distance(struct bc_vector center, const struct bc_mesh_instance *instance,
				uint32_t first_corner, uint32_t size)
{
	const struct bc_faces faces = bc_submesh_get_faces(instance->submesh);
	double max_square = 0;
	for (uint32_t k = 0; k < size; k++) {
		struct bc_vector offset = bc_vector_subtract(
			get_position(instance,
				     bc_faces_get_position_index(&faces, first_corner + k)),
			center);
		double square = bc_vector_dot(offset, offset);
		if (!isfinite(square))
			return NAN;
		max_square = BC_MAX(max_square, square);
	}
	return sqrt(max_square);
}

bool bc_face_passes_filter(const struct bc_face_filter *filter,
			   const struct bc_mesh_instance *instance, uint32_t first_corner,
			   uint32_t size)
{
	bool is_inlier = get_face_distance(filter->center, instance, first_corner, size) <=
			 filter->max_distance;
	return is_inlier == (filter->selection == BC_INLIER_FACES);
}

/* Takes drawn positions at jittered intervals, which follow no period of the file. Returns how
 * many. */
static uint32_t sample_positions(const struct bc_build *build, double samples[3][SAMPLE_COUNT])
{
	const uint32_t step = BC_DIVIDE_UP(build->position_count, SAMPLE_COUNT);
	const struct bc_mesh_instance *instance = build->instances;
	uint32_t count = 0;
	for (uint32_t first = 0; first < build->position_count; first += step) {
		const uint32_t end = BC_MIN(first + step, build->position_count);
		uint32_t index =
			first + (uint32_t)((uint64_t)(count * 0x9e3779b9u) * (end - first) >> 32);
		while (index < end &&
		       !atomic_load_explicit(&build->drawn[index], memory_order_relaxed))
			index++;
		if (index == end)
			continue;
		while (index - instance->first_position >=
		       instance->submesh->streams[BC_POSITIONS].count)
			instance++;
		struct bc_vector position =
			get_position(instance, index - instance->first_position);
		samples[0][count] = position.x;
		samples[1][count] = position.y;
		samples[2][count++] = position.z;
	}
	return count;
}

static int compare_doubles(const void *a, const void *b)
{
	double first = *(const double *)a, second = *(const double *)b;
	return (first > second) - (first < second);
}

static void add_faces(const struct bc_build *build, struct bc_vector center,
		      struct bc_distance_histogram *histogram)
{
	for (size_t i = 0; i < build->face_spans.count; i++) {
		const struct bc_span *span = (struct bc_span *)build->face_spans.data + i;
		const struct bc_faces faces = bc_submesh_get_faces(span->instance->submesh);
		for (uint32_t face = span->first, corner = span->corner; face < span->end; face++) {
			uint32_t size = bc_faces_get_size(&faces, face);
			double distance = get_face_distance(center, span->instance, corner, size);
			if (size && !isnan(distance))
				bc_histogram_add(histogram, distance,
						 bc_count_face_primitives(size));
			corner += size;
		}
	}
}

bool bc_build_filter_outliers(struct bc_build *build, const struct bc_extent *extent)
{
	if (build->primitive_count <= 100)
		return false;
	/* The middle 80% of a sample on each axis is smaller than any set of inliers, so this test
	 * spares ordinary models the pass over their faces. */
	double samples[3][SAMPLE_COUNT];
	const uint32_t count = sample_positions(build, samples), low = count / 10,
		       high = count - 1 - low;
	if (count == 0)
		return false;
	for (int k = 0; k < 3; k++)
		qsort(samples[k], count, sizeof samples[k][0], compare_doubles);
	const struct bc_extent core = { { samples[0][low], samples[1][low], samples[2][low] },
					{ samples[0][high], samples[1][high], samples[2][high] } };
	if (!bc_outliers_dominate(extent, &core))
		return false;
	struct bc_distance_histogram histogram = { .scale = bc_extent_get_diagonal(&core) };
	add_faces(build, bc_extent_get_center(&core), &histogram);
	double cutoff = bc_histogram_find_cutoff(&histogram);
	if (cutoff > 0)
		build->filter = (struct bc_face_filter){ BC_INLIER_FACES,
							 bc_extent_get_center(&core), cutoff };
	return cutoff > 0;
}
