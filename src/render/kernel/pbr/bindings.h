/* The materials that a tile's PBR triangles refer to. A reference holds its binding's index, so
 * that fragments can be sorted by material without reading their set-up data: the set-up offset
 * is below BINDING_SHIFT, and the binding index is between that and PBR_BIT. */
#ifndef BC_RENDER_KERNEL_PBR_BINDINGS_H
#define BC_RENDER_KERNEL_PBR_BINDINGS_H

#include "render/kernel/variant.h"

#define BINDING_SHIFT 18
#define MAX_BINDINGS 512
#define STATE_CACHE_SIZE 16
/* A triangle's set-up data has more than 1 << MERGE_KEY_SHIFT words. */
#define MERGE_KEY_SHIFT 3

#ifdef HAS_PBR_SHADER
#include "render/pbr/state.h"

struct pbr_bindings {
	/* Of the triangle list that is being set up. */
	uint32_t current, list_id;
	/* By a triangle's set-up offset: its three vertex indices, 7 bits of its list's id, and a
	 * top bit if it is flat, in which case it uses the face normal and never merges. */
	uint32_t merge_keys[1 << (BINDING_SHIFT - MERGE_KEY_SHIFT)];
	struct bc_pbr_binding entries[MAX_BINDINGS];
	/* Direct-mapped by a binding's index, and filled when it first has a visible fragment. */
	uint32_t cached_indices[STATE_CACHE_SIZE];
	struct bc_pbr_state cached_states[STATE_CACHE_SIZE];
};
#endif

#endif
