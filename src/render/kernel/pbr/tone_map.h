/* Khronos PBR Neutral tone mapping, which keeps base colors under white light. */
#ifndef BC_RENDER_KERNEL_PBR_TONE_MAP_H
#define BC_RENDER_KERNEL_PBR_TONE_MAP_H

#include "render/kernel/pbr/vector.h"

#define FRESNEL_OFFSET 0.04f
#define COMPRESSION_START (0.8f - FRESNEL_OFFSET)
#define COMPRESSION_RANGE (1 - COMPRESSION_START)
#define DESATURATION 0.15f

/* From any radiance to linear values of 0 to 1. Below the compression, the peak's clamp makes the
 * scale 1 and the desaturation 0. */
BC_INLINE struct vec3 tone_map(struct vec3 color)
{
	EACH_COMPONENT (k)
		color.c[k] = f_clamp(color.c[k], 0, 1e6f);
	const vfloat toe = f_min(f_min(color.c[0], color.c[1]),
				 f_min(color.c[2], f_broadcast(2 * FRESNEL_OFFSET)));
	const vfloat offset = toe - toe * toe * (1 / (4 * FRESNEL_OFFSET));
	const vfloat peak = f_at_least(vec3_max_component(color) - offset, COMPRESSION_START);
	const vfloat compressed =
		1 - COMPRESSION_RANGE * COMPRESSION_RANGE *
			    f_reciprocal(peak + (COMPRESSION_RANGE - COMPRESSION_START));
	const vfloat white = DESATURATION * f_at_least(peak - compressed, 0);
	const vfloat scale = compressed * f_reciprocal(peak + peak * white);
	const vfloat shift = (white * peak - offset) * scale;
	EACH_COMPONENT (k)
		color.c[k] = color.c[k] * scale + shift;
	return color;
}

/* The radiance that tone_map() shows as color, up to about 1, above which the curve is too flat
 * to invert. */
BC_INLINE struct vec3 invert_tone_map(struct vec3 color)
{
	const vfloat peak = f_clamp(vec3_max_component(color), COMPRESSION_START, 0.87f);
	const vfloat expanded = COMPRESSION_RANGE * COMPRESSION_RANGE * f_reciprocal(1 - peak) -
				(COMPRESSION_RANGE - COMPRESSION_START);
	const vfloat scale = expanded * f_reciprocal(peak);
	const vfloat toe =
		f_clamp(f_min(f_min(color.c[0], color.c[1]), color.c[2]), 0, FRESNEL_OFFSET);
	const vfloat offset = f_sqrt(toe * (4 * FRESNEL_OFFSET)) - toe;
	EACH_COMPONENT (k)
		color.c[k] = color.c[k] * scale + offset;
	return color;
}

#endif
