/* Blinn-Phong lighting by one directional light that is fixed to the camera. */
#ifndef BC_RENDER_KERNEL_SHADE_LIGHTING_H
#define BC_RENDER_KERNEL_SHADE_LIGHTING_H

#include "render/kernel/tile.h"

/* Color arithmetic uses 16-bit channels with this many fractional bits. */
#define COLOR_FRACTION_BITS WEIGHT_BITS
/* The specular term's bias: 0.5 for rounding, and the two top bits, so that a saturating add clamps
 * the channel at 255. */
#define NO_SPECULAR (0xc000U + (1 << (COLOR_FRACTION_BITS - 1)))

/* Lighting is a u16x2: the diffuse factor in the low half, the specular term in the high half. */
#define FULL_LIGHT (0xffffU | NO_SPECULAR << 16)

/* The final color is texel * factor + specular. */
struct lit_color {
	struct vcolor factor, specular;
};

/* A value of alpha_term that saturates alpha. */
#define OPAQUE_TERM 0xffffU

/* Like the specular term, but for the alpha channel. */
BC_INLINE uint32_t make_alpha_term(uint8_t constant_alpha)
{
	return NO_SPECULAR + ((uint32_t)constant_alpha << COLOR_FRACTION_BITS);
}

BC_INLINE struct lit_color apply_light(struct vcolor color, vint light, vint alpha_term)
{
	vint diffuse = u16x2_duplicate_low(light), specular = u16x2_duplicate_high(light);
	return (struct lit_color){
		multiply_colors(color, (struct vcolor){ diffuse, diffuse | 0xffff0000 }),
		{ specular, u16x2_pack(specular, alpha_term) },
	};
}

/* The result of filtering a white texture. Channels range up to 255 << COLOR_FRACTION_BITS. */
#define WHITE_TEXEL ((struct vcolor){ v_broadcast_u32(0x3fc03fc0), v_broadcast_u32(0x3fc03fc0) })

BC_INLINE vint compute_final_color(struct vcolor texel, struct lit_color lit)
{
	struct vcolor color = multiply_colors(texel, lit.factor);
	vint blue_red = u16x2_add_saturate(color.blue_red, lit.specular.blue_red);
	vint green_alpha = u16x2_add_saturate(color.green_alpha, lit.specular.green_alpha);
	return v_interleave_bytes(blue_red >> COLOR_FRACTION_BITS,
				  green_alpha << (8 - COLOR_FRACTION_BITS));
}

BC_INLINE vint compute_flat_color(vint color, vint light, vint alpha_term)
{
	return compute_final_color(WHITE_TEXEL,
				   apply_light(v_unpack_u16(color), light, alpha_term));
}

/* Replaces the alpha of a final color by coverage. The finer levels of texture have the material's
 * alpha, which is tested here. The coarser ones hold coverage, so the test applies only to the
 * factor. texel_offset tells the level. */
BC_INLINE vint apply_coverage(vint color, struct vcolor texel, struct lit_color lit,
			      vint texel_offset, const struct bc_texture *texture, uint16_t cutoff)
{
	const vint is_alpha =
		texel_offset - v_broadcast(texture->levels[texture->first_coverage_level].offset);
	const vint alpha = v_select(is_alpha, color, lit.factor.green_alpha) >> 24;
	const vint coverage = (texel.green_alpha + (1U << (15 + WEIGHT_BITS))) << (8 - WEIGHT_BITS);
	return (color & ~OPAQUE) | ((v_sign_mask(is_alpha) | coverage) &
				    ~v_greater(v_broadcast(cutoff), alpha) & OPAQUE);
}

#define AMBIENT_FACTOR 16384

struct normal_matrix {
	vreal m[3][3];
};

BC_INLINE struct normal_matrix load_normal_matrix(const struct bc_draw *draw)
{
	struct normal_matrix matrix;
	UNROLLED
	for (int i = 0; i < 3; i++)
		UNROLLED
	for (int j = 0; j < 3; j++)
		matrix.m[i][j] = r_from_int(v_broadcast(draw->normal_matrix[i][j]),
					    BC_NORMAL_MATRIX_BITS + 9);
	return matrix;
}

/* Unpacks a normal and transforms it to light space, without normalizing. */
BC_INLINE void transform_normal(const struct normal_matrix *matrix, vint packed, vreal normal[3])
{
	vreal stored[3];
	UNROLLED
	for (int k = 0; k < 3; k++)
		stored[k] = r_from_int(v_shift_right_signed(packed << (22 - 10 * k), 22), 0);
	UNROLLED
	for (int i = 0; i < 3; i++)
		normal[i] = r_multiply_short(matrix->m[i][0], stored[0], 0) +
			    r_multiply_short(matrix->m[i][1], stored[1], 0) +
			    r_multiply_short(matrix->m[i][2], stored[2], 0);
}

/* H in light space. */
#define H_DOT_L 0.9128709
#define H_DOT_TANGENT 0.4082483

/* The two terms of lighting, each a u16x2 for two normals. */
struct light_pairs {
	vint diffuse, specular;
};

/* Diffuse 0.25 + 0.75 N.L, and specular 0.25 (N.H)^32, from products that are not negative. N.L has
 * UNIT_BITS fractional bits, and N.H has 15. */
BC_INLINE struct light_pairs compute_light_pairs(vint n_dot_l, vint n_dot_h)
{
	UNROLLED
	for (int i = 0; i < 5; i++)
		n_dot_h = s16x2_multiply(n_dot_h, n_dot_h);
	return (struct light_pairs){
		u16x2_add_saturate(n_dot_l + n_dot_l + n_dot_l, U16X2_CONSTANT(AMBIENT_FACTOR, 0)),
		s16x2_multiply(n_dot_h, U16X2_CONSTANT(255, COLOR_FRACTION_BITS - 2)) +
			U16X2_CONSTANT(NO_SPECULAR, 0),
	};
}

/* From the first two coordinates of the unit normal in light space. */
BC_INLINE vint compute_lighting(vreal n_dot_l, vreal n_dot_tangent, bool has_specular)
{
	const vreal n_dot_h =
		r_multiply_short(n_dot_l, R_CONSTANT(H_DOT_L * 32767, 0), UNIT_BITS) +
		r_multiply_short(n_dot_tangent, R_CONSTANT(H_DOT_TANGENT * 32767, 0), UNIT_BITS);
	const struct light_pairs light = compute_light_pairs(
		r_to_int(r_max(n_dot_l, R_CONSTANT(0, 0)), UNIT_BITS, UNIT_BITS),
		r_to_int(r_clamp(n_dot_h, R_CONSTANT(0, 0), R_CONSTANT(32767, 0)), 0, 0) & 0x7fff);
	return u16x2_pack(light.diffuse,
			  has_specular ? light.specular : v_broadcast_u32(NO_SPECULAR));
}

#endif
