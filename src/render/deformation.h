/* The pre-pass that deforms skinned, morphed and dynamic geometry. It makes a copy in the usual
 * layout, with new bounds, so culling and the tiles treat it like any other. */
#ifndef BC_RENDER_DEFORMATION_H
#define BC_RENDER_DEFORMATION_H

#include "render/pass.h"

/* A frame's copies. They fill the memory from the front, and their jobs fill it from the back. */
struct bc_deformation_pass {
	char *memory;
	uint64_t size, used;
	uint32_t job_count;
};

/* The memory that a drawable's copy takes; 0 if it is rigid. */
uint64_t bc_deformation_get_size(const struct bc_drawable *drawable);

/* Returns the drawable itself if it is rigid, or else a copy, which bc_deformation_run() fills. */
const struct bc_drawable *bc_deformation_add(struct bc_deformation_pass *pass,
					     const struct bc_drawable *drawable);

void bc_deformation_run(struct bc_deformation_pass *pass, const struct bc_kernel *kernel,
			enum bc_shading shading, struct bc_workers *workers);

#endif
