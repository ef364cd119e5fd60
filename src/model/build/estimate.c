/* Predicts the builder's memory, so that textures can leave enough for it and a model that cannot
 * fit is rejected before it is built. The coefficients are fitted to measured peaks. */
#include "model/build/estimate.h"

#include "base/common.h"

#define PEAK_BYTES_PER_PRIMITIVE 52
#define PEAK_BYTES_PER_VERTEX 36
#define OUTPUT_BYTES_PER_PRIMITIVE 28
/* The merge limit under memory pressure. */
#define SMALL_GEOMETRY_PRIMITIVES 65536

/* For building these as one geometry. */
static uint64_t estimate_peak(uint64_t primitive_count, uint64_t position_count)
{
	uint64_t welded_count = BC_MIN(position_count, primitive_count * 3 / 5);
	return primitive_count * PEAK_BYTES_PER_PRIMITIVE + welded_count * PEAK_BYTES_PER_VERTEX;
}

/* Welding frees the duplicate positions of a triangle soup before the peak. */
static uint64_t estimate_merged_size(const struct bc_mesh *mesh)
{
	uint64_t size =
		estimate_peak(mesh->expanded_primitive_count, mesh->expanded_position_count);
	uint64_t position_count = mesh->appended[BC_POSITIONS];
	uint64_t duplicate_count =
		position_count - BC_MIN(position_count, mesh->expanded_primitive_count);
	return size - BC_MIN(duplicate_count * sizeof(float[3]), size / 2);
}

/* A submesh is never divided. */
static uint64_t estimate_divided_size(const struct bc_mesh *mesh)
{
	struct bc_submesh *const *submeshes = mesh->submeshes.data;
	uint64_t largest_count = SMALL_GEOMETRY_PRIMITIVES;
	for (size_t i = 0; i < mesh->submeshes.count; i++) {
		if (submeshes[i]->use_count == 0)
			continue;
		size_t face_count = bc_submesh_count_faces(submeshes[i]);
		uint64_t count = bc_submesh_sum_faces(submeshes[i], 0, face_count).primitives;
		largest_count = BC_MAX(largest_count, count);
	}
	return (uint64_t)mesh->expanded_primitive_count * OUTPUT_BYTES_PER_PRIMITIVE +
	       estimate_peak(largest_count, largest_count);
}

uint64_t bc_mesh_estimate_build_size(const struct bc_mesh *mesh)
{
	uint64_t merged_size = estimate_merged_size(mesh),
		 divided_size = estimate_divided_size(mesh);
	return BC_MIN(merged_size, divided_size);
}

uint64_t bc_mesh_get_merge_limit(struct bc_mesh *mesh)
{
	if (mesh->expanded_primitive_count <= SMALL_GEOMETRY_PRIMITIVES)
		return UINT64_MAX;
	/* With a margin, since dividing costs little and the estimate may be low. */
	bool fits =
		estimate_merged_size(mesh) / 4 * 5 <= bc_memory_budget_get_available(&mesh->budget);
	return fits ? UINT64_MAX : SMALL_GEOMETRY_PRIMITIVES;
}
