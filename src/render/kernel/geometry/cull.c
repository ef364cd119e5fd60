/* Meshlet culling: computes screen-space bounds, and applies the frustum and normal cone tests. */
#include "render/kernel/geometry/bounds.h"

#define EYE_BITS 28

/* Normal cone test. With d from the eye to the center, every triangle is back-facing if axis.d >=
 * sine |d| + radius. */
BC_INLINE vint is_cone_back_facing(const struct bc_draw *draw, const struct bc_meshlet_group *group,
				   int i)
{
	const int bits = BC_POSITION_BITS;
	vreal weight = r_from_int(v_broadcast(draw->eye[3]), EYE_BITS), cone_term = {};
	vreal axis_term = -r_multiply(r_from_int(v_load(&group->radius[i]), bits), weight, bits);
	vreal sine = r_from_int(v_load(&group->cone_sine[i]), bits);
	UNROLLED
	for (int k = 0; k < 3; k++) {
		vreal d = r_multiply(r_from_int(v_load(&group->center[k][i]), bits), weight, bits) -
			  r_from_int(v_broadcast(draw->eye[k]), EYE_BITS);
		axis_term += r_multiply(d, r_from_int(v_load(&group->cone_axis[k][i]), bits), bits);
		d = r_multiply(d, sine, bits);
		cone_term += r_multiply(d, d, bits);
	}
	return r_greater(axis_term, R_CONSTANT(0, 0)) &
	       r_greater(r_multiply(axis_term, axis_term, bits), cone_term + R_CONSTANT(1e-7, 26));
}

BC_INLINE vint get_cullable_mask(const struct shader *shader, const struct bc_draw *draw,
				 uint32_t first)
{
	uint32_t mask[BC_LANES];
	EACH_LANE (lane) {
		uint32_t index = BC_MIN(first + (uint32_t)lane, draw->geometry->meshlet_count - 1);
		mask[lane] =
			culls_back_faces(shader, draw, &draw->geometry->meshlets[index]) ? ~0U : 0;
	}
	return v_load(mask);
}

static void cull_group(const struct bc_pass *pass, uint32_t index)
{
	struct bc_group_bounds *screen_bounds = &pass->group_bounds[index];
	const struct bc_draw *draw = &pass->draws[screen_bounds->draw];
	const struct bc_meshlet_group *group = &draw->geometry->groups[index - draw->first_group];
	const uint32_t first = (index - draw->first_group) * BC_GROUP_MESHLETS;
	const int count = (int)BC_MIN(draw->geometry->meshlet_count - first, BC_GROUP_MESHLETS);
	const vint empty_box[4] = { v_broadcast(INT16_MAX), v_broadcast(INT16_MAX), v_broadcast(-1),
				    v_broadcast(-1) };
	vint group_box[4] = { empty_box[0], empty_box[1], empty_box[2], empty_box[3] };
	screen_bounds->count = count;
	screen_bounds->needs_clipping = 0;
	for (int i = 0; i < count; i += BC_LANES) {
		struct bounds bounds = { .radius = r_from_int(v_load(&group->radius[i]), 0) };
		for (int k = 0; k < 3; k++) {
			bounds.center[k] = r_from_int(v_load(&group->center[k][i]), 0);
			bounds.half_size[k] = r_from_int(v_load(&group->half_size[k][i]), 0);
		}
		vint box[4], max_depth;
		screen_bounds->needs_clipping |=
			v_movemask(project_bounds(pass, draw, &bounds, box, &max_depth)) << i;
		vint culled =
			v_greater(box[BC_LEFT], box[BC_RIGHT]) |
			v_greater(box[BC_TOP], box[BC_BOTTOM]) |
			v_greater(v_lane_indices(), v_broadcast(count - 1 - i)) |
			(get_cullable_mask(&shaders[pass->shading], draw, first + (uint32_t)i) &
			 is_cone_back_facing(draw, group, i));
		v_store(&screen_bounds->max_depth[i], max_depth);
		for (int side = 0; side < 4; side++) {
			vint edge = v_select(culled, empty_box[side], box[side]);
			v_store(&screen_bounds->box[side][i], edge);
			group_box[side] = side < BC_RIGHT ? v_min(group_box[side], edge)
							  : v_max(group_box[side], edge);
		}
	}
	for (int side = 0; side < 4; side++)
		pass->group_box[side][index] = side < BC_RIGHT ? v_reduce_min(group_box[side])
							       : v_reduce_max(group_box[side]);
}

void cull_groups(const struct bc_pass *pass, uint32_t first, uint32_t count)
{
	for (uint32_t index = first; index < first + count; index++)
		cull_group(pass, index);
}
