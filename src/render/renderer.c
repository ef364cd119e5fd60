#include "base/message.h"
#include "framebuffer/validate.h"
#include "render/engine.h"
#include "render/scene.h"

#include <stdlib.h>

/* A frame in BC_TILE_FORMAT that the renderer owns. */
struct offscreen_frame {
	struct bc_frame frame;
	struct bc_damage_ring damage_ring;
	size_t capacity; /* in pixels */
};

struct screen {
	struct bc_damage_ring damage_ring;
	struct offscreen_frame scaled; /* for a render_scale above 1 */
	struct bc_compositor *compositor;
};

struct bc_renderer {
	struct bc_engine engine;
	struct screen screens[BC_MAX_SCREENS];
	/* ASCII shading first renders a small frame with one pixel for each character cell. */
	struct offscreen_frame grid;
};

static int resize_offscreen_frame(struct offscreen_frame *offscreen, int width, int height)
{
	const size_t pixel_count = (size_t)width * (size_t)height + 1;
	struct bc_frame *frame = &offscreen->frame;
	if (pixel_count > offscreen->capacity) {
		void *pixels = calloc(pixel_count, sizeof(uint32_t));
		if (!pixels)
			return -ENOMEM;
		free(frame->pixels);
		frame->pixels = pixels;
		offscreen->capacity = pixel_count;
		offscreen->damage_ring.valid = false;
	}
	*frame = (struct bc_frame){
		.pixels = frame->pixels,
		.stride = (size_t)width * sizeof(uint32_t),
		.width = width,
		.height = height,
		.format = BC_TILE_FORMAT,
		.age = 1,
	};
	return bc_damage_ring_reserve(&offscreen->damage_ring, frame);
}

static void finish_offscreen_frame(struct offscreen_frame *offscreen)
{
	bc_damage_ring_finish(&offscreen->damage_ring);
	free(offscreen->frame.pixels);
}

int bc_renderer_create(const struct bc_renderer_options *options, struct bc_renderer **renderer,
		       struct bc_error *error)
{
	static const struct bc_renderer_options defaults;
	options = options ? options : &defaults;
	if (!renderer)
		return bc_fail(error, -EINVAL, "renderer is NULL");
	*renderer = nullptr;
	if (bc_check_range(error, "options.threads", options->threads, 0, BC_MAX_THREADS) ||
	    bc_check_range(error, "options.math", options->math, 0, BC_MATH_FIXED) ||
	    BC_CHECK_RESERVED(error, "options", options))
		return -EINVAL;
	const struct bc_kernel *kernel;
	int err = bc_kernel_select(options, &kernel, error);
	if (err < 0)
		return err;
	struct bc_renderer *created = calloc(1, sizeof *created);
	if (created)
		created->engine =
			(struct bc_engine){ .kernel = kernel,
					    .workers = bc_workers_create(options->threads) };
	if (!created || !created->engine.workers) {
		free(created);
		return bc_fail_memory(error);
	}
	*renderer = created;
	return 0;
}

struct bc_renderer_info bc_renderer_get_info(const struct bc_renderer *renderer)
{
	const struct bc_engine *engine = &renderer->engine;
	return (struct bc_renderer_info){ .math = engine->kernel->math,
					  .threads = bc_workers_get_count(engine->workers),
					  .simd = engine->kernel->simd,
					  .supports_pbr = engine->kernel->supports_pbr };
}

void bc_renderer_destroy(struct bc_renderer *renderer)
{
	if (!renderer)
		return;
	bc_engine_finish(&renderer->engine);
	for (int i = 0; i < BC_MAX_SCREENS; i++) {
		bc_damage_ring_finish(&renderer->screens[i].damage_ring);
		finish_offscreen_frame(&renderer->screens[i].scaled);
		bc_compositor_destroy(renderer->screens[i].compositor);
	}
	finish_offscreen_frame(&renderer->grid);
	free(renderer);
}

static int draw_ascii_grid(struct bc_renderer *renderer, const struct bc_scene *scene,
			   const struct bc_frame *frame, struct bc_ascii_grid *grid)
{
	bc_ascii_grid_get_size(frame, &grid->columns, &grid->rows);
	if (resize_offscreen_frame(&renderer->grid, grid->columns, grid->rows) < 0)
		return -ENOMEM;
	grid->cells = renderer->grid.frame.pixels;
	if (!grid->columns || !grid->rows)
		return 0;
	struct bc_scene grid_scene = *scene;
	grid_scene.samples = 1;
	grid_scene.transparent_background = false;
	grid_scene.only_overlay_changed = false;
	bc_engine_run(&renderer->engine,
		      &(struct bc_render_task){ .scene = &grid_scene,
						.frame = &renderer->grid.frame,
						.pixel_height = 2,
						.damage_ring = &renderer->grid.damage_ring });
	return 0;
}

/* Renders the objects at 1 / render_scale of the frame's size. */
static int draw_scaled_image(struct bc_renderer *renderer, const struct bc_scene *scene,
			     const struct bc_frame *frame, struct bc_scaled_image *image)
{
	struct offscreen_frame *scaled = &renderer->screens[frame->screen].scaled;
	const int scale = scene->render_scale;
	const int width = BC_DIVIDE_UP(frame->width, scale),
		  height = BC_DIVIDE_UP(frame->height, scale);
	if (resize_offscreen_frame(scaled, width, height) < 0)
		return -ENOMEM;
	scaled->frame.rotation = frame->rotation;
	bc_engine_run(&renderer->engine,
		      &(struct bc_render_task){ .scene = scene,
						.frame = &scaled->frame,
						.pixel_height = 1,
						.damage_ring = &scaled->damage_ring });

	*image = (struct bc_scaled_image){ scaled->frame.pixels, width, height, {} };
	const struct bc_rect drawn = scaled->damage_ring.drawn;
	if (bc_rect_is_empty(drawn))
		return 0;
	/* The margin covers the filter, rounding, and the rest of each block. */
	const int side = BC_MIN(frame->width, frame->height), scaled_side = BC_MIN(width, height);
	const int margin = BC_BLOCK_SIZE + 2 * scale;
	const struct bc_rect bounds = {
		(frame->width + (2 * drawn.x - width) * side / scaled_side) / 2 - margin,
		(frame->height + (2 * drawn.y - height) * side / scaled_side) / 2 - margin,
		drawn.width * side / scaled_side + 2 * margin,
		drawn.height * side / scaled_side + 2 * margin,
	};
	image->drawn =
		bc_rect_intersect(bounds, (struct bc_rect){ 0, 0, frame->width, frame->height });
	return 0;
}

int bc_renderer_pick(struct bc_renderer *renderer, const struct bc_scene *scene, int width,
		     int height, int x, int y, struct bc_pick *pick, struct bc_error *error)
{
	if (!renderer || !pick)
		return bc_fail(error, -EINVAL, "%s is NULL", renderer ? "pick" : "renderer");
	*pick = (struct bc_pick){ .node = BC_NONE };
	if (bc_check_range(error, "width", width, 1, BC_MAX_FRAME_SIZE) ||
	    bc_check_range(error, "height", height, 1, BC_MAX_FRAME_SIZE) ||
	    bc_scene_validate(scene, error))
		return -EINVAL;
	if (x < 0 || x >= width || y < 0 || y >= height)
		return 0;
	struct bc_scene unlit = *scene;
	unlit.shading = BC_SHADING_UNLIT;
	unlit.samples = 1;
	const struct bc_frame frame = { .width = width, .height = height };
	int err = bc_engine_reserve(&renderer->engine, &unlit, &frame, error);
	if (err < 0)
		return err;
	const struct bc_render_task task = { .scene = &unlit, .frame = &frame, .pixel_height = 1 };
	*pick = bc_engine_pick(&renderer->engine, &task, x, y);
	return 0;
}

int bc_render(struct bc_renderer *renderer, const struct bc_scene *scene,
	      const struct bc_frame *frame, struct bc_rect *damage, struct bc_error *error)
{
	if (!renderer || !frame)
		return bc_fail(error, -EINVAL, "%s is NULL", renderer ? "frame" : "renderer");
	if (bc_frame_validate(frame, error) || bc_scene_validate(scene, error) ||
	    bc_overlay_validate(&scene->overlay, frame, error))
		return -EINVAL;
	struct screen *screen = &renderer->screens[frame->screen];
	/* The caller's buffer age may count a failed frame, so a failure invalidates the ring. */
	bool was_valid = screen->damage_ring.valid;
	screen->damage_ring.valid = false;
	int err = bc_engine_reserve(&renderer->engine, scene, frame, error);
	if (err < 0)
		return err;

	bool ascii = scene->shading == BC_SHADING_ASCII;
	bool scaled = !ascii && scene->render_scale > 1;
	struct bc_ascii_grid grid;
	struct bc_scaled_image scaled_image = {};
	struct bc_scene pixel_scene = *scene;
	pixel_scene.transparent_background |= bc_scene_has_background_layer(scene);
	if (bc_damage_ring_reserve(&screen->damage_ring, frame) < 0 ||
	    (ascii && draw_ascii_grid(renderer, scene, frame, &grid) < 0) ||
	    (scaled && draw_scaled_image(renderer, &pixel_scene, frame, &scaled_image) < 0))
		return bc_fail_memory(error);
	if (ascii || scaled) {
		pixel_scene.object_count = 0;
		pixel_scene.shading = BC_SHADING_UNLIT;
		pixel_scene.samples = 1;
	}
	struct bc_render_task task = { &pixel_scene, frame, .pixel_height = 1,
				       .damage_ring = &screen->damage_ring,
				       .scaled_image = scaled_image };
	err = bc_compositor_update(&screen->compositor, scene, ascii ? &grid : nullptr, frame,
				   &task.overlay, error);
	if (err < 0)
		return err;
	task.compositor = screen->compositor;
	screen->damage_ring.valid = was_valid;
	struct bc_rect changed = bc_engine_run(&renderer->engine, &task);
	if (damage)
		*damage = changed;
	return 0;
}
