/* A short way to write the materials of tests. */
#ifndef BC_TESTS_MATERIAL_SPEC_H
#define BC_TESTS_MATERIAL_SPEC_H

#include "model/mesh.h"

struct material_spec {
	uint32_t color; /* 0xAARRGGBB, sRGB */
	uint32_t image; /* of the base color, or BC_NONE */
	enum bc_wrap wrap[2];
	enum bc_alpha_mode alpha;
	uint8_t cutoff;
	bool unlit, single_sided;
};

static inline int add_material_spec(struct bc_mesh *mesh, const struct material_spec *spec,
				    uint32_t *index)
{
	struct bc_material material = bc_material_make(spec->color, spec->image);
	for (int axis = 0; axis < 2; axis++)
		material.maps[BC_MAP_BASE_COLOR].sampler.wrap[axis] = (uint8_t)spec->wrap[axis];
	material.alpha_mode = spec->alpha;
	material.alpha_cutoff = spec->cutoff * BC_ONE / 255;
	material.unlit = spec->unlit;
	material.single_sided = spec->single_sided;
	return bc_mesh_add_material(mesh, &material, index, nullptr);
}

#endif
