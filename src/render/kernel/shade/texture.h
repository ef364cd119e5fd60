/* Texture coordinate interpolation and mip level selection, which set-up does once for a primitive
 * if possible, and the sampler otherwise does for each pixel. */
#ifndef BC_RENDER_KERNEL_SHADE_TEXTURE_H
#define BC_RENDER_KERNEL_SHADE_TEXTURE_H

#include "render/kernel/tile.h"

/* Interpolation uses this many more fractional bits than storage. */
#define UV_EXTRA_BITS 2
#define UV_BITS (27 + UV_EXTRA_BITS)
#define FOOTPRINT_BITS 4

/* The texture mode: the fractional bit count of the coordinates, and these flags. */
#define MODE_UV_BITS 0xff
#define MODE_REPEATS_BIT(axis) (8 + (axis))
#define MODE_MIRRORS_BIT(axis) (10 + (axis))
#define MODE_LAST_LEVEL_SHIFT 12                   /* four bits; 0 unless the level varies */
#define MODE_AVOIDS_BORDER_BIT(axis) (16 + (axis)) /* clamps to the outermost texel centers */
#define MODE_NEAREST_BIT 18                        /* applies to level 0 */
#define MODE_WRAPS_BIT 30                          /* anything but a clamp at UV_BITS */
#define MODE_LEVEL_VARIES_BIT 31                   /* the set-up data describes level 0 */

struct texture_reference {
	const uint32_t *texels;
	const struct bc_level *levels; /* starts at the level that the set-up data describes */
};

BC_INLINE struct texture_reference get_texture_reference(const uint32_t *setup)
{
	struct texture_reference reference;
	memcpy(&reference, setup + SETUP_TEXTURE, sizeof reference);
	return reference;
}

/* The fields of struct bc_level, as vquad components. */
enum {
	LEVEL_OFFSET,
	LEVEL_PITCH,
	LEVEL_WIDTH,
	LEVEL_HEIGHT
};

struct plane {
	vreal origin, dx, dy;
};

BC_INLINE vreal evaluate_plane(struct plane plane, vreal x, vreal y)
{
	return plane.origin + r_multiply_short(plane.dx, x, 0) + r_multiply_short(plane.dy, y, 0);
}

/* Moves the bit into the sign position. */
BC_INLINE vint has_bit(vint flags, int bit)
{
	return flags << (31 - bit);
}

struct uv_planes {
	struct plane q, uv[2];
	vint bits; /* fractional bits of u and v */
};

struct uv_sample {
	struct vreciprocal q;
	vreal uv[2];
};

BC_INLINE struct uv_sample interpolate_uv(const struct uv_planes *mapping, vreal x, vreal y)
{
	struct vreciprocal q = r_reciprocal(evaluate_plane(mapping->q, x, y));
	return (struct uv_sample){
		q,
		{ r_divide(evaluate_plane(mapping->uv[0], x, y), q, ATTRIBUTE_BITS),
		  r_divide(evaluate_plane(mapping->uv[1], x, y), q, ATTRIBUTE_BITS) }
	};
}

/* The derivative of one coordinate in texels, by the quotient rule, with 8 fractional bits. */
BC_INLINE vreal compute_texel_derivative(const struct uv_planes *mapping,
					 const struct uv_sample *point, int axis, vreal uv_step,
					 vreal q_step, vreal size)
{
	const vreal zero = R_CONSTANT(0, 0);
	vreal step = r_divide(uv_step - r_multiply(point->uv[axis], q_step, ATTRIBUTE_BITS),
			      point->q, ATTRIBUTE_BITS);
	step = r_min(r_abs(step), r_shift_left(R_CONSTANT(1, 0), mapping->bits));
	return r_min(r_dot(step, size, zero, zero, mapping->bits - 8), R_CONSTANT(4096, 8));
}

/* The squared major axis of a pixel's footprint in level 0, whose size is given. */
BC_INLINE vreal compute_footprint(const struct uv_planes *mapping, const struct uv_sample *point,
				  const vreal size[2])
{
	vreal x_derivative[2], y_derivative[2];
	UNROLLED
	for (int axis = 0; axis < 2; axis++) {
		const struct plane *uv = &mapping->uv[axis];
		x_derivative[axis] = compute_texel_derivative(mapping, point, axis, uv->dx,
							      mapping->q.dx, size[axis]);
		y_derivative[axis] = compute_texel_derivative(mapping, point, axis, uv->dy,
							      mapping->q.dy, size[axis]);
	}
	const vint shift = v_broadcast(16 - FOOTPRINT_BITS);
	return r_max(
		r_dot(x_derivative[0], x_derivative[0], x_derivative[1], x_derivative[1], shift),
		r_dot(y_derivative[0], y_derivative[0], y_derivative[1], y_derivative[1], shift));
}

/* The nearest mip level, not clamped to the texture's last. */
BC_INLINE vint get_mip_level(vreal footprint)
{
	return (r_log2(r_max(footprint, R_CONSTANT(1, FOOTPRINT_BITS)), FOOTPRINT_BITS) + 1) >> 1;
}

BC_INLINE vint select_level(const struct uv_planes *mapping, const struct uv_sample *position,
			    vint mode, vint size)
{
	const vreal first[2] = { r_from_int(size & 0xffff, 0), r_from_int(size >> 16, 0) };
	return v_min(get_mip_level(compute_footprint(mapping, position, first)),
		     mode >> MODE_LAST_LEVEL_SHIFT & 15);
}

#endif
