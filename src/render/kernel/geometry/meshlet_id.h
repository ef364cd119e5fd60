/* Look-ups by the identifier that a meshlet has in a pass. */
#ifndef BC_RENDER_KERNEL_GEOMETRY_MESHLET_ID_H
#define BC_RENDER_KERNEL_GEOMETRY_MESHLET_ID_H

#include "render/kernel/tile.h"

/* A sort key has its draw stage from this bit up, and a meshlet_id in its low 32 bits. */
#define STAGE_SHIFT 56

/* meshlet_id is unique in the pass: group index * BC_GROUP_MESHLETS + index in the group. Returns
 * the index in the draw's geometry. */
BC_INLINE uint32_t get_meshlet_index(const struct bc_draw *draw, uint32_t meshlet_id)
{
	return meshlet_id - draw->first_group * BC_GROUP_MESHLETS;
}

BC_INLINE void get_box_in_tile(const struct tile *tile, uint32_t meshlet_id, int box[4])
{
	const struct bc_group_bounds *bounds =
		&tile->pass->group_bounds[meshlet_id / BC_GROUP_MESHLETS];
	const uint32_t i = meshlet_id % BC_GROUP_MESHLETS;
	const struct bc_rect area = tile->area;
	box[BC_LEFT] = BC_MAX(bounds->box[BC_LEFT][i] - area.x, 0);
	box[BC_TOP] = BC_MAX(bounds->box[BC_TOP][i] - area.y, 0);
	box[BC_RIGHT] = BC_MIN(bounds->box[BC_RIGHT][i] - area.x, area.width - 1);
	box[BC_BOTTOM] = BC_MIN(bounds->box[BC_BOTTOM][i] - area.y, area.height - 1);
}

#endif
