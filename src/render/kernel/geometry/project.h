/* Projection of quantized positions, shared by the vertex transform and meshlet culling. */
#ifndef BC_RENDER_KERNEL_GEOMETRY_PROJECT_H
#define BC_RENDER_KERNEL_GEOMETRY_PROJECT_H

#include "render/kernel/tile.h"

#define GUARD_SUBPIXEL_BITS (BC_GUARD_BITS + BC_SUBPIXEL_BITS)
/* Fractional bits of q = min_w / w at a vertex. */
#define Q_BITS 28
#define MAX_POINT_RADIUS (64 * PIXEL)

/* Includes the dequantization scale, which saves floats a multiplication per position. */
BC_INLINE vreal load_position_factor(int32_t factor)
{
	return r_from_int(v_broadcast(factor), BC_CLIP_BITS + BC_POSITION_BITS);
}

BC_INLINE vreal load_clip_constant(int32_t value)
{
	return r_from_int(v_broadcast(value), BC_CLIP_BITS);
}

struct clip_row {
	vreal factor[3], offset;
};

BC_INLINE struct clip_row load_clip_row(const struct bc_draw *draw, int row)
{
	const int32_t *m = draw->clip_matrix[row];
	return (struct clip_row){
		{ load_position_factor(m[0]), load_position_factor(m[1]),
		  load_position_factor(m[2]) },
		load_clip_constant(m[3]),
	};
}

BC_INLINE vreal dot_position(const vreal factor[3], const vreal position[3])
{
	return r_multiply(factor[0], position[0], BC_POSITION_BITS) +
	       r_multiply(factor[1], position[1], BC_POSITION_BITS) +
	       r_multiply(factor[2], position[2], BC_POSITION_BITS);
}

/* Relative to the frame center. */
BC_INLINE vint to_subpixels(vreal coordinate, struct vreciprocal w)
{
	return r_to_int(r_divide(coordinate, w, GUARD_SUBPIXEL_BITS), GUARD_SUBPIXEL_BITS,
			GUARD_SUBPIXEL_BITS);
}

/* In subpixels, relative to the center of the given pixel. */
BC_INLINE vint get_frame_center(int frame_size, int pixel)
{
	return v_broadcast((frame_size - 1) * (PIXEL / 2) - pixel * PIXEL);
}

/* In subpixels; at least half a pixel. */
BC_INLINE vint compute_point_radius(const struct bc_draw *draw, vreal q)
{
	vreal radius = r_multiply(r_from_int(v_broadcast(draw->point_radius), 0), q, Q_BITS);
	return v_clamp(r_to_int(radius, 0, 0), v_broadcast(PIXEL / 2),
		       v_broadcast(MAX_POINT_RADIUS));
}

#endif
