/* Assigns a material's maps to the two UV sets of the geometry.
 *
 * A file may have any number of sets, and a transform for each map. The transform of the first map
 * on each set is baked into the vertices, and the others are made relative to it. So maps with
 * equal transforms cost nothing to sample, and quantized coordinates regain their usual range. */
#ifndef BC_IMPORT_UV_LAYOUT_H
#define BC_IMPORT_UV_LAYOUT_H

#include "import/portable_math.h"

#define BC_UV_SET_COUNT 2
#define BC_UV_IDENTITY ((struct bc_uv_transform){ { { 1, 0, 0 }, { 0, 1, 0 } } })

/* Where a map or a set of the geometry takes its coordinates from. */
struct bc_uv_source {
	uint32_t set; /* in the file */
	struct bc_uv_transform transform;
};

struct bc_uv_layout {
	uint32_t set_count;
	struct bc_uv_source sets[BC_UV_SET_COUNT];
};

/* Sets the uv_set and transform of each slot that has an image. Without bakes_transforms, as for
 * animated ones, the slots keep theirs whole. Returns false if a map needed a third set, and was
 * dropped. */
bool bc_uv_layout_assign(struct bc_uv_layout *layout, struct bc_material *material,
			 const struct bc_uv_source sources[BC_MAP_COUNT], bool bakes_transforms);

bool bc_uv_transform_is_identity(const struct bc_uv_transform *transform);

#endif
