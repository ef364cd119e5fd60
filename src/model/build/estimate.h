#ifndef BC_MODEL_BUILD_ESTIMATE_H
#define BC_MODEL_BUILD_ESTIMATE_H

#include "model/mesh.h"

/* The most primitives that instances may be merged into: unlimited, unless the builder's working
 * memory for one large geometry would exceed the budget. */
uint64_t bc_mesh_get_merge_limit(struct bc_mesh *mesh);

#endif
