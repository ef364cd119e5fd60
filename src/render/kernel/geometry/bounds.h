/* Projects bounding volumes to conservative screen-space boxes, one volume per lane. */
#ifndef BC_RENDER_KERNEL_GEOMETRY_BOUNDS_H
#define BC_RENDER_KERNEL_GEOMETRY_BOUNDS_H

#include "render/kernel/geometry/project.h"

struct interval {
	vreal low, high;
};

struct bounds {
	vreal center[3], half_size[3], radius;
};

BC_INLINE struct interval compute_clip_interval(const struct bc_draw *draw, int row_index,
						const struct bounds *bounds)
{
	enum {
		ROUNDING = 512
	}; /* the rounding error of a float near 1 */
	struct clip_row row = load_clip_row(draw, row_index);
	vreal sizes[3] = { r_abs(row.factor[0]), r_abs(row.factor[1]), r_abs(row.factor[2]) };
	vreal sphere = r_multiply(load_position_factor(draw->row_length[row_index]), bounds->radius,
				  BC_POSITION_BITS);
	vreal extent = r_min(dot_position(sizes, bounds->half_size), sphere) +
		       load_clip_constant(ROUNDING);
	vreal center = dot_position(row.factor, bounds->center) + row.offset;
	return (struct interval){ center - extent, center + extent };
}

/* An end that points outward from the frame center projects farthest at the minimum w. */
BC_INLINE vint project_interval_end(vreal end, vint outward, struct interval w)
{
	vreal divisor = r_select(outward, w.low, w.high);
	return to_subpixels(r_clamp(end, -divisor, divisor), r_reciprocal(divisor));
}

/* Returns the mask of volumes that need clipping. */
BC_INLINE vint project_bounds(const struct bc_pass *pass, const struct bc_draw *draw,
			      const struct bounds *bounds, vint box[4], vint *max_depth)
{
	const vreal zero = R_CONSTANT(0, 0), min_w = load_clip_constant(draw->min_w);
	struct interval w = compute_clip_interval(draw, BC_W, bounds);
	struct interval depth = compute_clip_interval(draw, BC_DEPTH, bounds);
	vint needs_clipping =
		     r_greater(depth.high, w.low) & v_broadcast(-(int)draw->crosses_near_plane),
	     behind = r_greater(depth.low, w.high);
	w = (struct interval){ r_max(w.low, min_w), r_max(w.high, min_w) };
	struct vreciprocal inverse_min_w = r_reciprocal(w.low);
	*max_depth = r_to_int(r_divide(r_min(depth.high, w.low), inverse_min_w, DEPTH_BITS),
			      DEPTH_BITS, DEPTH_BITS);

	/* Covers half a line's width, the sample positions and rounding error. */
	vint margin = v_broadcast(PIXEL / 2 + SAMPLE_RADIUS(pass->sample_count) + 8);
	if (draw->point_radius)
		margin += compute_point_radius(draw, r_divide(min_w, inverse_min_w, Q_BITS));
	const int size[2] = { pass->frame.width, pass->frame.height };
	for (int axis = BC_X; axis <= BC_Y; axis++) {
		struct interval span = compute_clip_interval(draw, axis, bounds);
		vint center = get_frame_center(size[axis], 0);
		vint low = project_interval_end(span.low, r_greater(zero, span.low), w) + center -
			   margin;
		vint high = project_interval_end(span.high, r_greater(span.high, zero), w) +
			    center + margin;
		needs_clipping |= r_greater(r_max(-span.low, span.high), w.low);
		box[BC_LEFT + axis] = v_max(
			v_shift_right_signed(low + (PIXEL - 1), BC_SUBPIXEL_BITS), v_broadcast(0));
		box[BC_RIGHT + axis] = v_min(v_shift_right_signed(high, BC_SUBPIXEL_BITS),
					     v_broadcast(size[axis] - 1)) |
				       behind;
	}
	return needs_clipping;
}

#endif
