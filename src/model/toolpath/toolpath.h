/* A print, as its extrusion segments in print order.
 *
 * It belongs to a model whose own geometry is only a point cloud of the print's hull. That gives
 * the model its bounds and its framing, and the renderer draws the toolpath in its place. */
#ifndef BC_MODEL_TOOLPATH_TOOLPATH_H
#define BC_MODEL_TOOLPATH_TOOLPATH_H

#include "model/model.h"
#include "model/toolpath/segment.h"

#define BC_MESHLET_SEGMENTS 32

struct bc_toolpath {
	/* Each meshlet holds primitive_count consecutive segments; data is struct bc_segment. */
	struct bc_geometry geometry;
	struct bc_material *materials;
	/* A stored position is (coordinate - origin) * scale, for a coordinate in micrometers. */
	int32_t origin[3], scale;
	struct bc_transform stored_to_model, millimeters_to_model;
	int32_t hull_center[3], typical_height; /* stored positions */

	uint32_t segment_count, layer_count, file_size;
	uint32_t *layer_starts; /* the index of each layer's first segment */

	/* In millimeters. The nozzle has its tip at the origin. */
	struct bc_model *bed, *nozzle;
};

static inline const struct bc_segment *bc_toolpath_get_segments(const struct bc_toolpath *toolpath)
{
	return (const struct bc_segment *)toolpath->geometry.data;
}

/* Returns how many segments lie within the first progress of the file, a fraction from 0 to 1. */
uint32_t bc_toolpath_count_printed(const struct bc_toolpath *toolpath, bc_fixed progress);
/* Returns the nozzle's position, in millimeters, after printed_count segments. */
struct bc_vec3 bc_toolpath_get_nozzle_position(const struct bc_toolpath *toolpath,
					       uint32_t printed_count);
/* Returns the 1-based layer of the last of printed_count segments, or 0 before the first layer. */
uint32_t bc_toolpath_find_layer(const struct bc_toolpath *toolpath, uint32_t printed_count);
/* Accepts nullptr. */
void bc_toolpath_destroy(struct bc_toolpath *toolpath);

#endif
