/* Inline normals: a small, smooth triangle of one opaque color needs no set-up data, because the
 * rasterizer can interpolate its normal in the visibility value itself.
 *
 * The normal is in Lambert's azimuthal projection around H: two coordinates of the unit vector
 * halfway between N and H, with u toward L. They are nearly linear across a triangle, and any value
 * decodes to a unit normal. */
#ifndef BC_RENDER_KERNEL_SHADE_INLINE_NORMALS_H
#define BC_RENDER_KERNEL_SHADE_INLINE_NORMALS_H

#include "render/kernel/geometry/primitives.h"

/* Fractional bits of u and v, which range from -1 to 1. */
#define INLINE_BITS 13
/* The visibility value of u = v = 0. Set-up offsets are even, so bit 0 tells it from a reference.
 */
#define INLINE_ORIGIN 0x40000001U

/* The largest range of u or v in a triangle. The first is for an error of about two 8-bit levels.
 * A triangle of a few pixels may have up to the second, which displaces its shading by less than a
 * quarter of a pixel. */
#define MAX_INLINE_SPREAD (16 * (1 << UNIT_BITS) / 100)
#define MAX_POINT_SPREAD (33 * (1 << UNIT_BITS) / 100)
/* The largest change of u or v in a pixel. Beyond it, the value at the corner of the box could
 * overflow, or with multisampling the one at the pixel center, which may be outside the triangle.
 */
#define MAX_INLINE_SLOPE(sample_count)                                                             \
	((sample_count) > 1 ? R_CONSTANT(1, UNIT_BITS) : R_CONSTANT(16, UNIT_BITS))

/* Visibility values at the first pixel of each box, and their gradients. */
struct visibility_plane {
	vint value, dx, dy;
};

/* Fills the post-transform cache's INLINE_NORMALS. */
void transform_inline_normals(struct draw_state *state) KERNEL(transform_inline_normals);

struct inline_blocks {
	unsigned shaded; /* they hold only colors */
	unsigned equal;  /* of those, the ones that have each pixel's color in sample 0 alone */
};

/* Replaces the inline normals of one block row by colors. */
struct inline_blocks shade_inline_normals(struct tile *tile, int block_row, unsigned blocks)
	KERNEL(shade_inline_normals);

/* Sets the planes of those triangles that can have inline normals, and returns their mask. */
BC_INLINE vint set_up_inline_normals(const struct tile *tile, const struct primitive_batch *batch,
				     vint extent, vint excluded, struct visibility_plane *result)
{
	const struct vquad *screen = batch->screen;
	struct vquad vertices[3];
	fetch_vertices(&tile->state, INLINE_NORMALS, batch->list, batch->first, vertices);

	/* The interpolation is not perspective-correct, so q must be nearly constant. */
	const vreal q[3] = { (vreal)screen[0].component[BC_W], (vreal)screen[1].component[BC_W],
			     (vreal)screen[2].component[BC_W] };
	vint accepted =
		r_greater(r_min(r_min(q[0], q[1]), q[2]),
			  r_multiply(r_max(r_max(q[0], q[1]), q[2]), R_CONSTANT(0.875, 16), 16)) &
		v_equal(v_load(&batch->list->indices[batch->first]) & BC_TRIANGLE_FLAT,
			v_broadcast(0)) &
		~excluded;

	const vint left = batch->box[BC_LEFT] * PIXEL - screen[0].component[BC_X],
		   top = batch->box[BC_TOP] * PIXEL - screen[0].component[BC_Y];
	const vreal max_spread = r_from_int(
		v_max(v_broadcast(MAX_INLINE_SPREAD), MAX_POINT_SPREAD - extent), UNIT_BITS);
	*result = (struct visibility_plane){ .value = v_broadcast_u32(INLINE_ORIGIN) };
	UNROLLED
	for (int axis = 0; axis < 2; axis++) {
		vreal values[3];
		UNROLLED
		for (int k = 0; k < 3; k++)
			values[k] =
				(vreal)v_select(batch->back_facing, vertices[k].component[2 + axis],
						vertices[k].component[axis]);
		const struct plane plane =
			compute_attribute_plane(&batch->gradients, values[0], values[1], values[2]);
		accepted &= r_greater(max_spread,
				      r_max(r_max(values[0], values[1]), values[2]) -
					      r_min(r_min(values[0], values[1]), values[2])) &
			    r_greater(MAX_INLINE_SLOPE(tile->sample_count), r_abs(plane.dx)) &
			    r_greater(MAX_INLINE_SLOPE(tile->sample_count) - r_abs(plane.dx),
				      r_abs(plane.dy));
		const vint dx = r_to_int(plane.dx, UNIT_BITS, INLINE_BITS),
			   dy = r_to_int(plane.dy, UNIT_BITS, INLINE_BITS);
		const int shift = axis ? 16 : 1;
		result->value += (r_to_int(values[0], UNIT_BITS, INLINE_BITS) +
				  v_shift_right_signed(dx * left + dy * top, BC_SUBPIXEL_BITS))
				 << shift;
		result->dx += dx << shift;
		result->dy += dy << shift;
	}
	return accepted;
}

#endif
