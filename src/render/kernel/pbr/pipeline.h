/* The PBR shader's entry points in the tile pipeline. */
#ifndef BC_RENDER_KERNEL_PBR_PIPELINE_H
#define BC_RENDER_KERNEL_PBR_PIPELINE_H

#include "render/kernel/geometry/primitives.h"
#include "render/kernel/output/quads.h"

/* vertices.c */
void configure_pbr(struct draw_state *state) KERNEL(configure_pbr);
void transform_pbr_attributes(struct draw_state *state) KERNEL(transform_pbr_attributes);
/* setup.c */
vint set_up_pbr(struct tile *tile, const struct primitive_batch *batch) KERNEL(set_up_pbr);
/* merge.c */
int merge_pbr_fragments(const struct tile *tile, struct fragment_array fragments)
	KERNEL(merge_pbr_fragments);
void merge_pbr_quads(const struct tile *tile, const uint32_t *block, struct quad_sources *sources)
	KERNEL(merge_pbr_quads);
/* dispatch.c */
int shade_pbr_fragments(struct tile *tile, struct fragment_array fragments, uint32_t *destination,
			bool opaque) KERNEL(shade_pbr_fragments);

#endif
