/* Decoding and transforming stored directions. */
#ifndef BC_RENDER_KERNEL_PBR_VERTICES_H
#define BC_RENDER_KERNEL_PBR_VERTICES_H

#include "model/geometry.h"
#include "render/kernel/pbr/vector.h"

BC_INLINE struct vec3 unpack_direction(vint packed)
{
	struct vec3 direction;
	EACH_COMPONENT (k)
		direction.c[k] = f_from_int(v_shift_right_signed(packed << (22 - 10 * k), 22)) *
				 (1.0f / BC_NORMAL_ONE);
	return direction;
}

BC_INLINE struct vec3 transform_direction(const float matrix[3][3], struct vec3 direction)
{
	struct vec3 result;
	EACH_COMPONENT (k)
		result.c[k] = vec3_dot(vec3_from(matrix[k]), direction);
	return result;
}

#endif
