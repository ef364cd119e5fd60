/* Builds a model from extrusion segments in print order. */
#ifndef BC_MODEL_TOOLPATH_BUILDER_H
#define BC_MODEL_TOOLPATH_BUILDER_H

#include "model/mesh.h"
#include "model/toolpath/segment.h"

/* Consecutive segments with one material and role. A run ends where the next begins. */
struct bc_toolpath_run {
	uint32_t first_segment;
	uint16_t material;
	bool is_interior;  /* probably occluded, so drawn after the exterior */
	bool is_auxiliary; /* does not affect the fit */
};

struct bc_toolpath_source {
	struct bc_array segments;     /* struct bc_segment; at least one */
	struct bc_array runs;         /* struct bc_toolpath_run */
	struct bc_array layer_starts; /* uint32_t: the index of each layer's first segment */
	struct bc_array colors;       /* uint32_t: 0xAARRGGBB in sRGB, for each material */
	uint32_t file_size;
	/* Segments up to this Z, in micrometers, do not affect the fit. */
	int32_t auxiliary_max_z, first_layer_bottom;
};

static inline size_t bc_toolpath_get_run_end(const struct bc_toolpath_source *source, size_t run)
{
	const struct bc_toolpath_run *runs = source->runs.data;
	return run + 1 < source->runs.count ? runs[run + 1].first_segment : source->segments.count;
}

/* mesh must be empty, and supplies the load options. Moves arrays out of source. The caller
 * destroys *model, if it was set, even after a failure.
 */
int bc_toolpath_build(struct bc_mesh *mesh, struct bc_toolpath_source *source,
		      struct bc_model **model, struct bc_error *error);
void bc_toolpath_source_finish(struct bc_toolpath_source *source);

#endif
