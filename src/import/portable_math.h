/* Color and transform functions that use only basic IEEE 754 operations, whose results are the same
 * on every CPU. */
#ifndef BC_IMPORT_PORTABLE_MATH_H
#define BC_IMPORT_PORTABLE_MATH_H

#include "model/mesh.h"

#define BC_RGB_MASK 0x00ffffffu

/* Maps 0..1 to 0..255, and NaN to 0. */
static inline uint32_t bc_quantize_unorm8(float value)
{
	return value > 0 ? value < 1 ? (uint32_t)(value * 255 + 0.5f) : 255 : 0;
}

static inline uint32_t bc_pack_color(float red, float green, float blue, float alpha)
{
	return bc_quantize_unorm8(alpha) << 24 | bc_quantize_unorm8(red) << 16 |
	       bc_quantize_unorm8(green) << 8 | bc_quantize_unorm8(blue);
}

/* The minimum linear value that encodes to each sRGB byte. */
struct bc_srgb_encoder {
	float thresholds[256];
};

void bc_srgb_encoder_init(struct bc_srgb_encoder *encoder);
uint32_t bc_pack_linear_color(const struct bc_srgb_encoder *encoder, const float rgb[3],
			      float alpha);

/* An affine transform of texture coordinates, row-major. */
struct bc_uv_transform {
	double m[2][3];
};

/* Scales, rotates by angle in radians and then translates, as in KHR_texture_transform. */
struct bc_uv_transform bc_uv_transform_compose(const double scale[2], double angle,
					       const double offset[2]);

static inline void bc_uv_transform_apply(const struct bc_uv_transform *transform, float uv[2])
{
	double u = uv[0], v = uv[1];
	for (int k = 0; k < 2; k++)
		uv[k] = (float)(transform->m[k][0] * u + transform->m[k][1] * v +
				transform->m[k][2]);
}

#endif
