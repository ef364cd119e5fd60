/* The set-up data of a PBR triangle: fields of four floats, of which the first three are the plane
 * of an attribute times q (origin, step in x, step in y), where q is proportional to 1 / w. The
 * fourth floats of three fields make up one more plane. */
#ifndef BC_RENDER_KERNEL_PBR_SETUP_LAYOUT_H
#define BC_RENDER_KERNEL_PBR_SETUP_LAYOUT_H

#include "render/pbr/state.h"

enum pbr_setup_field {
	PBR_NORMAL_X = 0,   /* with the origin of the normal's z */
	PBR_NORMAL_Y = 4,   /* with its step in x */
	PBR_Q = 8,          /* with its step in y */
	PBR_U = 12,         /* with the origin of the tangent's z */
	PBR_V = 16,         /* with its step in x */
	PBR_TANGENT_X = 20, /* with its step in y */
	PBR_TANGENT_Y = 24, /* with the handedness, 1 or -1 */
	PBR_MAX_SETUP_SIZE = 56,
};

/* Offsets in words of the fields that follow those above: two, four and one of them. */
struct pbr_setup_layout {
	uint32_t uv1, color, depth, size;
};

static inline struct pbr_setup_layout get_pbr_setup_layout(unsigned attributes)
{
	struct pbr_setup_layout layout;
	layout.uv1 = attributes & BC_PBR_TANGENT ? PBR_TANGENT_Y + 4
		     : attributes & BC_PBR_UV0   ? PBR_TANGENT_X
						 : PBR_U;
	layout.color = layout.uv1 + (attributes & BC_PBR_UV1 ? 8 : 0);
	layout.depth = layout.color + (attributes & BC_PBR_COLOR ? 16 : 0);
	layout.size = layout.depth + (attributes & BC_PBR_DEPTH ? 4 : 0);
	return layout;
}

#endif
