/* Queues large, thin and translucent triangles, with their edge functions. */
#include "render/kernel/raster/edge_functions.h"

/* The depth of the centroid, or of the box center if the centroid may be far from the tile. */
BC_INLINE vint compute_sort_depth(const struct primitive_batch *batch, const vint vertex_depths[3],
				  const vint plane[3], vint has_wide_area)
{
	const vint *box = batch->box;
	const vint in_box = plane[0] + ((plane[1] * (box[BC_LEFT] + box[BC_RIGHT]) +
					 plane[2] * (box[BC_TOP] + box[BC_BOTTOM]))
					<< (SAMPLE_GRID_BITS - 1));
	vint sum = {};
	UNROLLED
	for (int k = 0; k < 3; k++)
		sum += v_shift_right_signed(v_select(has_wide_area, in_box, vertex_depths[k]), 2);
	return sum;
}

/* The function of the edge through a vertex, at the tile's first pixel. It is shifted to pixel
 * units, which preserves its sign. Within the guard band it changes by less than 2^30 across a
 * tile, so it is clamped to that. */
BC_INLINE vint evaluate_at_origin(vint a, vint b, const vint vertex[2], bool may_overflow,
				  vint *fraction)
{
	const vint x = v_shift_right_signed(PIXEL / 2 - vertex[BC_X], BC_SUBPIXEL_BITS),
		   y = v_shift_right_signed(PIXEL / 2 - vertex[BC_Y], BC_SUBPIXEL_BITS);
	const vint rest = get_edge_bias(a, b) - a * (vertex[BC_X] + x * PIXEL) -
			  b * (vertex[BC_Y] + y * PIXEL);
	*fraction = (rest & (PIXEL - 1)) >> (BC_SUBPIXEL_BITS - SAMPLE_GRID_BITS);
	const vint value = a * x + b * y + v_shift_right_signed(rest, BC_SUBPIXEL_BITS);
	if (!may_overflow)
		return value;
	const vint estimate = v_dot_wide(a, x, b, y, v_broadcast(8));
	return v_select(v_greater(v_abs(estimate), v_broadcast((1 << 22) - 1)),
			v_negate_where(v_sign_mask(estimate), v_broadcast(1 << 30)), value);
}

void defer_triangles(struct tile *tile, const struct primitive_batch *batch, unsigned lanes,
		     vint reversed, const vint depth[3], vint visibility, vint thickness,
		     vint has_wide_area)
{
	const struct vquad *screen = batch->screen;
	vint vertex_depths[3];
	for (int k = 0; k < 3; k++)
		vertex_depths[k] =
			r_to_int((vreal)screen[k].component[BC_DEPTH], DEPTH_BITS, DEPTH_BITS);
	vint max_depth = v_max(v_max(vertex_depths[0], vertex_depths[1]), vertex_depths[2]);
	vint sort_depth = compute_sort_depth(batch, vertex_depths, depth, has_wide_area);
	if (tile->state.depth_layer)
		max_depth += compute_depth_bias(depth, tile->state.depth_layer);
	struct deferred_triangle *first = &tile->deferred[tile->deferred_count];
	struct vquad value, dx, dy;
	vint fractions = {};
	UNROLLED
	for (int k = 0; k < 3; k++) {
		const vint *from = screen[k].component, *to = screen[(k + 1) % 3].component;
		const vint a = dx.component[k] = v_negate_where(reversed, from[BC_Y] - to[BC_Y]);
		const vint b = dy.component[k] = v_negate_where(reversed, to[BC_X] - from[BC_X]);
		vint fraction;
		value.component[k] =
			evaluate_at_origin(a, b, from, v_any_negative(has_wide_area), &fraction);
		fractions |= fraction << 8 * k;
	}
	value.component[3] = depth[0];
	dx.component[3] = depth[1] << SAMPLE_GRID_BITS;
	dy.component[3] = depth[2] << SAMPLE_GRID_BITS;
	const uint32_t max_step = 1 << (24 - SAMPLE_GRID_BITS);
	const vint has_small_depth_slope =
		v_equal(((depth[1] + max_step) | (depth[2] + max_step)) & ~(2 * max_step - 1),
			v_broadcast(0));
	const struct vquad fields[] = {
		value,
		dx,
		dy,
		{ { batch->box[0], batch->box[1], batch->box[2], batch->box[3] } },
		{ { max_depth, sort_depth, visibility, thickness } },
		{ { depth[1], depth[2], fractions, has_small_depth_slope } },
	};
	static_assert(sizeof *first == BC_COUNT(fields) * 4 * sizeof(uint32_t));
	UNROLLED
	for (size_t i = 0; i < BC_COUNT(fields); i++)
		v_store_quads((uint32_t *)first + 4 * i, sizeof *first / sizeof(uint32_t),
			      fields[i]);
	tile->deferred_count += count_lanes(lanes);
	struct deferred_triangle *next = first;
	EACH_BIT (lane, lanes & (lanes + 1) && BC_LANES > 1 ? lanes : 0)
		*next++ = first[lane];
}
