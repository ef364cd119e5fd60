/* Runs one pass on all workers: transforms the objects, culls their meshlets, draws the tiles. */
#ifndef BC_RENDER_ENGINE_H
#define BC_RENDER_ENGINE_H

#include "base/workers.h"
#include "render/damage_ring.h"

struct bc_engine {
	const struct bc_kernel *kernel;
	struct bc_workers *workers;
	/* The frame arena, reallocated only when a scene needs more than any previous one. */
	char *memory;
	size_t memory_size;
	struct bc_pbr_context *pbr; /* nullptr until a scene needs it */
};

struct bc_render_task {
	const struct bc_scene *scene;
	const struct bc_frame *frame;
	int pixel_height; /* in pixel widths */
	struct bc_damage_ring *damage_ring;
	struct bc_scaled_image scaled_image;    /* if set, the scene must have no objects */
	const struct bc_compositor *compositor; /* or nullptr */
	struct bc_layer_areas overlay;
};

/* Allocates what the scene needs, so that bc_engine_run() cannot fail. */
int bc_engine_reserve(struct bc_engine *engine, const struct bc_scene *scene,
		      const struct bc_frame *frame, struct bc_error *error);
/* Returns the damage rectangle. */
struct bc_rect bc_engine_run(struct bc_engine *engine, const struct bc_render_task *task);
/* Uses only the scene, the frame's size and pixel_height of task. */
struct bc_pick bc_engine_pick(struct bc_engine *engine, const struct bc_render_task *task, int x,
			      int y);
void bc_engine_finish(struct bc_engine *engine);

#endif
