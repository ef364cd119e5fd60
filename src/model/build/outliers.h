/* A stray triangle or a huge ground plane must not shrink a model to nothing. Where under 1% of the
 * primitives make the bounds over 20 times larger, they get a geometry of their own, so that the
 * rest keeps its precision, and the model's fit ignores them. */
#ifndef BC_MODEL_BUILD_OUTLIERS_H
#define BC_MODEL_BUILD_OUTLIERS_H

#include "model/build/build.h"

#define BC_OUTLIER_SIZE_RATIO 20
#define BC_OUTLIER_OCTAVES 128

/* Primitives by distance from a center. Bin i holds those up to scale * 2^i, and the last the rest.
 */
struct bc_distance_histogram {
	double scale;
	uint64_t counts[BC_OUTLIER_OCTAVES];
};

void bc_histogram_add(struct bc_distance_histogram *histogram, double distance, uint64_t count);
/* Returns a distance beyond which some, but under 1%, of the primitives lie; else 0. */
double bc_histogram_find_cutoff(const struct bc_distance_histogram *histogram);

static inline bool bc_outliers_dominate(const struct bc_extent *all,
					const struct bc_extent *inliers)
{
	return !bc_extent_is_empty(inliers) && bc_extent_get_diagonal(inliers) > 0 &&
	       bc_extent_get_diagonal(all) >
		       BC_OUTLIER_SIZE_RATIO * bc_extent_get_diagonal(inliers);
}

/* If a few of the drawn faces may be outliers, sets the filter to the rest and returns true. */
bool bc_build_filter_outliers(struct bc_build *build, const struct bc_extent *extent);
bool bc_face_passes_filter(const struct bc_face_filter *filter,
			   const struct bc_mesh_instance *instance, uint32_t first_corner,
			   uint32_t size);

#endif
