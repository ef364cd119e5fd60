#include "import/portable_math.h"

#include <math.h>

void bc_srgb_encoder_init(struct bc_srgb_encoder *encoder)
{
	/* x^2.4 is x^2 times the fifth root of x^2. Newton's method starts from the previous root.
	 */
	double root = 1;
	for (int byte = 255; byte > 0; byte--) {
		double encoded = (byte - 0.5) / 255, base = (encoded + 0.055) / 1.055;
		for (int i = 0; i < 4; i++)
			root = (4 * root + base * base / (root * root * root * root)) / 5;
		encoder->thresholds[byte] =
			(float)(encoded <= 0.04045 ? encoded / 12.92 : base * base * root);
	}
	encoder->thresholds[0] = 0;
}

uint32_t bc_pack_linear_color(const struct bc_srgb_encoder *encoder, const float rgb[3],
			      float alpha)
{
	uint32_t color = bc_quantize_unorm8(alpha);
	for (int k = 0; k < 3; k++) {
		uint32_t byte = 0;
		for (uint32_t step = 128; step; step /= 2)
			byte += rgb[k] >= encoder->thresholds[byte + step] ? step : 0;
		color = color << 8 | byte;
	}
	return color;
}

struct bc_uv_transform bc_uv_transform_compose(const double scale[2], double angle,
					       const double offset[2])
{
	/* A Taylor series, because the last bit of sin() and cos() depends on the C library. */
	double x = fmod(angle, 2 * M_PI), sine = 0, cosine = 0, term = 1;
	for (int n = 0; n < 40; n += 2) {
		cosine += term;
		term *= x / (n + 1);
		sine += term;
		term *= -x / (n + 2);
	}
	return (struct bc_uv_transform){ { { cosine * scale[0], sine * scale[1], offset[0] },
					   { -sine * scale[0], cosine * scale[1], offset[1] } } };
}
