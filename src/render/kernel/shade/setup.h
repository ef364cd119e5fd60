/* Writing the set-up data of a batch of primitives, for every shader. */
#ifndef BC_RENDER_KERNEL_SHADE_SETUP_H
#define BC_RENDER_KERNEL_SHADE_SETUP_H

#include "render/kernel/geometry/primitives.h"

struct setup_writer {
	const struct draw_state *state;
	const struct primitive_batch *batch;
	uint32_t *setup_data;
	size_t size;
	vreal q[3];
};

BC_INLINE void write_field(const struct setup_writer *writer, int field, struct plane plane,
			   vint extra)
{
	v_store_quads(
		writer->setup_data + field, writer->size,
		(struct vquad){ { (vint)plane.origin, (vint)plane.dx, (vint)plane.dy, extra } });
}

/* attribute / w is linear in screen space. */
BC_INLINE struct plane compute_perspective_plane(const struct setup_writer *writer,
						 const vreal q[3], const struct vquad vertices[3],
						 int component)
{
	vreal values[3];
	UNROLLED
	for (int k = 0; k < 3; k++)
		values[k] =
			r_multiply((vreal)vertices[k].component[component], q[k], ATTRIBUTE_BITS);
	return compute_attribute_plane(&writer->batch->gradients, values[0], values[1], values[2]);
}

#endif
