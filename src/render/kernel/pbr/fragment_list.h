/* The interface of the PBR fragment shader. It has no vector type, because the shader's vectors may
 * be wider than the rasterizer's. */
#ifndef BC_RENDER_KERNEL_PBR_FRAGMENT_LIST_H
#define BC_RENDER_KERNEL_PBR_FRAGMENT_LIST_H

#include "render/kernel/fragment_array.h"
#include "render/kernel/variant.h"
#include "render/pbr/state.h"

/* The widest shader's lanes. */
#define PBR_LIST_PADDING 16

/* Both arrays repeat a valid entry for PBR_LIST_PADDING entries past count. */
struct pbr_fragment_list {
	const uint32_t *setup_data;
	const uint32_t *setup_offsets, *locations;
	int count;
	int plane_origin; /* the x and y in the tile from which planes are measured */
	int tile_position[2];
	uint32_t *destination;
	bool opaque;
	bool coarse; /* each fragment is shaded for its whole 2x2 quad */
};

/* Writes 0xAARRGGBB, tone-mapped and not premultiplied, to each fragment's location. */
void run_pbr_shader(const struct bc_pbr_state *state, const struct pbr_fragment_list *list)
	KERNEL(run_pbr_shader);

#endif
