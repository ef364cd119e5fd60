/* A renderer's state for BC_SHADING_PBR, and the steps that this shading adds to a frame. */
#ifndef BC_RENDER_PBR_CONTEXT_H
#define BC_RENDER_PBR_CONTEXT_H

#include "base/workers.h"
#include "render/camera.h"

struct bc_pbr_context;

/* A frame whose draws are projected and culled. */
struct bc_pbr_frame {
	struct bc_pass *pass;
	const struct bc_frustum *frustum;
	const struct bc_model_view *model_views;
	uint32_t draw_count;

	const struct bc_kernel *kernel;
	struct bc_workers *workers;
	char *scratch;
	size_t scratch_size; /* of each worker */
	int tile_height;
};

/* Creates the context if *slot is nullptr, and does all of the frame's work that can fail. */
int bc_pbr_reserve(struct bc_pbr_context **slot, const struct bc_scene *scene,
		   const struct bc_frame *frame, uint32_t draw_count, struct bc_workers *workers,
		   struct bc_error *error);
/* Sets the uniforms of the pass and its draws, and draws the backdrop of any transmission. */
void bc_pbr_begin_frame(struct bc_pbr_context *context, const struct bc_pbr_frame *frame);
void bc_pbr_destroy(struct bc_pbr_context *context);

#endif
