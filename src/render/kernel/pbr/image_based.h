/* What the layers of a material ask of the environment. */
#ifndef BC_RENDER_KERNEL_PBR_IMAGE_BASED_H
#define BC_RENDER_KERNEL_PBR_IMAGE_BASED_H

#include "render/kernel/pbr/shader.h"

/* A rough lobe leans from the mirror direction toward the normal. */
BC_INLINE struct environment_lookup get_reflection(struct vec3 normal, struct vec3 view,
						   vfloat roughness)
{
	const vfloat alpha = roughness * roughness, lean = alpha * alpha;
	const vfloat along_normal = 2 * vec3_dot(normal, view) * (1 - lean) + lean;
	return (struct environment_lookup){
		vec3_add_scaled(vec3_scale(normal, along_normal), view, lean - 1), roughness
	};
}

#endif
