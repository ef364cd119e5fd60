#include "render/engine.h"

#include "animation/pose.h"
#include "base/message.h"
#include "base/pages.h"
#include "render/deformation.h"
#include "render/pbr_context.h"
#include "render/toolpath/draws.h"

#define MAX_GROUPS (1 << 20)
/* A job takes tens of microseconds; less would not repay waking a worker. */
#define DRAWS_PER_JOB 64
#define GROUPS_PER_JOB 64
#define PAGE_BYTES 4096

/* Per-thread partial results, padded to a cache line. */
struct reduction {
	alignas(64) bc_fixed min_distance;
	bc_fixed max_distance;
	struct bc_rect drawn, damage;
};

struct frame_context {
	const struct bc_engine *engine;
	const struct bc_render_task *task;
	struct bc_pass pass;
	struct bc_frustum frustum;
	uint32_t draw_count;
	const struct bc_drawable **drawables; /* for each draw */
	struct bc_deformation_pass deformation;
	uint32_t toolpath_draw_count;
	struct bc_toolpath_draw *toolpath_draws;
	struct bc_model_view *model_views;
	struct reduction *reductions;
	char *scratch;
	size_t scratch_size;
	bool objects_changed;
	struct bc_rect tiles; /* in tiles, not pixels */
	int tile_height;
};

struct scene_size {
	uint64_t draw_count, group_count, deformation_size, toolpath_draw_count;
};

/* Updates the poses. Hidden drawables count too, so that showing one allocates nothing. */
static struct scene_size measure_scene(const struct bc_scene *scene)
{
	struct scene_size size = {};
	for (size_t i = 0; i < scene->object_count && size.group_count <= MAX_GROUPS; i++) {
		const struct bc_model *model = scene->objects[i].model;
		struct bc_pose *pose = scene->objects[i].pose;
		if (pose)
			bc_pose_update(pose);
		const struct bc_drawable *drawables = bc_pose_get_drawables(model, pose);
#ifdef BC_HAVE_GCODE
		if (model->toolpath) {
			size.draw_count += BC_MAX_TOOLPATH_DRAWS;
			size.toolpath_draw_count += BC_MAX_TOOLPATH_DRAWS;
			size.group_count += bc_toolpath_count_groups(model->toolpath);
			continue;
		}
#endif
		size.draw_count += model->drawable_count;
		for (uint32_t k = 0; k < model->drawable_count; k++) {
			size.group_count += bc_geometry_count_groups(drawables[k].geometry);
			size.deformation_size += bc_deformation_get_size(&drawables[k]);
		}
	}
	return size;
}

static void *arena_allocate(char *memory, uint64_t *used, uint64_t bytes)
{
	void *block = memory ? memory + *used : nullptr;
	*used += BC_DIVIDE_UP(bytes, PAGE_BYTES) * PAGE_BYTES;
	return block;
}

/* Allocates the frame's arrays from memory, or with nullptr only computes their total size. */
static uint64_t allocate_frame_data(struct frame_context *context, char *memory)
{
	struct bc_pass *pass = &context->pass;
	uint64_t used = 0, draws = context->draw_count, groups = pass->group_count;
	uint64_t workers = (uint64_t)bc_workers_get_count(context->engine->workers);
	context->scratch_size =
		BC_DIVIDE_UP(context->engine->kernel->get_scratch_size(pass->group_count),
			     PAGE_BYTES) *
		PAGE_BYTES;
	context->scratch = arena_allocate(memory, &used, workers * context->scratch_size);
	context->reductions = arena_allocate(memory, &used, workers * sizeof *context->reductions);
	context->drawables = arena_allocate(memory, &used, draws * sizeof(void *));
	context->deformation.memory = arena_allocate(memory, &used, context->deformation.size);
	context->toolpath_draws = arena_allocate(memory, &used,
						 (uint64_t)context->toolpath_draw_count *
							 sizeof *context->toolpath_draws);
	context->model_views = arena_allocate(memory, &used, draws * sizeof *context->model_views);
	pass->draws = arena_allocate(memory, &used, draws * sizeof *pass->draws);
	pass->group_bounds = arena_allocate(memory, &used, groups * sizeof *pass->group_bounds);
	for (int side = 0; side < 4; side++)
		pass->group_box[side] =
			arena_allocate(memory, &used, (groups + BC_GROUP_PADDING) * 4);
	return used;
}

int bc_engine_reserve(struct bc_engine *engine, const struct bc_scene *scene,
		      const struct bc_frame *frame, struct bc_error *error)
{
	struct scene_size size = measure_scene(scene);
	if (size.group_count > MAX_GROUPS)
		return bc_fail(
			error, -E2BIG,
			"scene.objects: more than %d meshlet groups; each object has at least "
			"one, and one for every 4096 triangles",
			MAX_GROUPS);
	if (scene->shading == BC_SHADING_PBR) {
		const int result =
			engine->kernel->math != BC_MATH_FLOAT
				? bc_fail(error, -ENOTSUP,
					  "PBR shading needs floating-point arithmetic, and the "
					  "renderer's is fixed-point")
				: bc_pbr_reserve(&engine->pbr, scene, frame,
						 (uint32_t)size.draw_count, engine->workers, error);
		if (result < 0)
			return result;
	}
	struct frame_context context = { .engine = engine,
					 .draw_count = (uint32_t)size.draw_count,
					 .toolpath_draw_count = (uint32_t)size.toolpath_draw_count,
					 .deformation.size = size.deformation_size,
					 .pass.group_count = (uint32_t)size.group_count };
	uint64_t bytes = allocate_frame_data(&context, nullptr);
	if (bytes <= engine->memory_size)
		return 0;
	char *memory = bytes == (size_t)bytes ? bc_pages_reserve((size_t)bytes) : nullptr;
	if (!memory)
		return bc_fail_memory(error);
	bc_pages_free(engine->memory, engine->memory_size);
	engine->memory = memory;
	engine->memory_size = (size_t)bytes;
	return 0;
}

void bc_engine_finish(struct bc_engine *engine)
{
	bc_pages_free(engine->memory, engine->memory_size);
	bc_pbr_destroy(engine->pbr);
	bc_workers_destroy(engine->workers);
}

static size_t get_job_end(const struct frame_context *context, size_t job)
{
	return BC_MIN((job + 1) * DRAWS_PER_JOB, context->draw_count);
}

static void transform_draws(void *user, size_t job, int worker)
{
	struct frame_context *context = user;
	const struct bc_scene *scene = context->task->scene;
	struct reduction *reduction = &context->reductions[worker];
	for (size_t i = job * DRAWS_PER_JOB; i < get_job_end(context, job); i++) {
		context->model_views[i] = bc_compute_model_view(
			&scene->camera, &scene->objects[context->pass.draws[i].object],
			context->drawables[i]);
		reduction->min_distance =
			BC_MIN(reduction->min_distance, context->model_views[i].min_distance);
		reduction->max_distance =
			BC_MAX(reduction->max_distance, context->model_views[i].max_distance);
	}
}

static void project_draws(void *user, size_t job, [[maybe_unused]] int worker)
{
	struct frame_context *context = user;
	for (size_t i = job * DRAWS_PER_JOB; i < get_job_end(context, job); i++) {
		struct bc_draw *draw = &context->pass.draws[i];
		bc_draw_init(draw, &context->frustum, &context->task->scene->objects[draw->object],
			     &context->model_views[i]);
#ifdef BC_HAVE_GCODE
		if (context->drawables[i]->toolpath_draw)
			bc_toolpath_complete_draw(context->drawables[i]->toolpath_draw, draw,
						  context->task->frame);
#endif
		for (uint32_t group = 0; group < bc_geometry_count_groups(draw->geometry); group++)
			context->pass.group_bounds[draw->first_group + group].draw = (uint32_t)i;
	}
}

static void run_cull_job(void *user, size_t job, int worker)
{
	struct frame_context *context = user;
	int32_t *const *box = context->pass.group_box;
	uint32_t first = (uint32_t)job * GROUPS_PER_JOB;
	uint32_t count = BC_MIN(context->pass.group_count - first, GROUPS_PER_JOB);
	context->engine->kernel->cull_groups(&context->pass, first, count);
	for (uint32_t i = first; i < first + count; i++) {
		struct bc_rect rect = { box[BC_LEFT][i], box[BC_TOP][i],
					box[BC_RIGHT][i] - box[BC_LEFT][i] + 1,
					box[BC_BOTTOM][i] - box[BC_TOP][i] + 1 };
		context->reductions[worker].drawn =
			bc_rect_union(context->reductions[worker].drawn, rect);
	}
}

static struct reduction reduce_all(const struct frame_context *context)
{
	struct reduction sum = context->reductions[0];
	for (int i = 1; i < bc_workers_get_count(context->engine->workers); i++) {
		sum.min_distance = BC_MIN(sum.min_distance, context->reductions[i].min_distance);
		sum.max_distance = BC_MAX(sum.max_distance, context->reductions[i].max_distance);
		sum.drawn = bc_rect_union(sum.drawn, context->reductions[i].drawn);
		sum.damage = bc_rect_union(sum.damage, context->reductions[i].damage);
	}
	return sum;
}

static void add_draw(struct frame_context *context, uint32_t object,
		     const struct bc_drawable *drawable)
{
	struct bc_draw *draw = &context->pass.draws[context->draw_count];
	context->drawables[context->draw_count++] = drawable;
	draw->geometry = drawable->geometry;
	draw->materials = drawable->materials;
	draw->object = object;
	draw->node = drawable->node;
	draw->tint = drawable->tint;
	draw->first_group = context->pass.group_count;
	context->pass.group_count += bc_geometry_count_groups(drawable->geometry);
}

static void list_draws(struct frame_context *context)
{
	const struct bc_scene *scene = context->task->scene;
	context->draw_count = context->toolpath_draw_count = context->pass.group_count = 0;
	for (uint32_t i = 0; i < scene->object_count; i++) {
		const struct bc_model *model = scene->objects[i].model;
		const struct bc_drawable *drawables =
			bc_pose_get_drawables(model, scene->objects[i].pose);
#ifdef BC_HAVE_GCODE
		if (model->toolpath) {
			struct bc_toolpath_draw *draws =
				context->toolpath_draws + context->toolpath_draw_count;
			const uint32_t count = bc_toolpath_list_draws(&scene->objects[i],
								      drawables[0].tint, draws);
			for (uint32_t k = 0; k < count; k++)
				add_draw(context, i, &draws[k].drawable);
			context->toolpath_draw_count += count;
			continue;
		}
#endif
		for (uint32_t k = 0; k < model->drawable_count; k++)
			if (!drawables[k].hidden)
				add_draw(context, i,
					 bc_deformation_add(&context->deformation, &drawables[k]));
	}
	bc_deformation_run(&context->deformation, context->engine->kernel, scene->shading,
			   context->engine->workers);
}

static void prepare_draws(struct frame_context *context)
{
	const struct bc_scene *scene = context->task->scene;
	struct bc_workers *workers = context->engine->workers;

	for (int i = 0; i < bc_workers_get_count(workers); i++)
		context->reductions[i] = (struct reduction){ .min_distance = INT64_MAX };
	list_draws(context);
	const size_t jobs = BC_DIVIDE_UP(context->draw_count, DRAWS_PER_JOB);
	bc_workers_run(workers, transform_draws, context, jobs);
	struct reduction depths = reduce_all(context);
	context->frustum =
		bc_compute_frustum(scene, context->task->frame, context->task->pixel_height,
				   depths.min_distance, depths.max_distance);
	bc_workers_run(workers, project_draws, context, jobs);
	bc_workers_run(workers, run_cull_job, context,
		       BC_DIVIDE_UP(context->pass.group_count, GROUPS_PER_JOB));
}

static void render_tile(void *user, size_t job, int worker)
{
	const struct frame_context *context = user;
	const struct bc_render_task *task = context->task;
	const struct bc_kernel *kernel = context->engine->kernel;
	void *scratch = context->scratch + (size_t)worker * context->scratch_size;
	int x = (context->tiles.x + (int)job % context->tiles.width) * BC_TILE_WIDTH;
	int y = (context->tiles.y + (int)job / context->tiles.width) * context->tile_height;
	struct bc_rect tile = { x, y, BC_MIN(task->frame->width - x, BC_TILE_WIDTH),
				BC_MIN(task->frame->height - y, context->tile_height) };

	typeof(kernel->draw_tile) draw =
		task->scaled_image.pixels ? kernel->upscale_tile : kernel->draw_tile;
	struct bc_block_mask drawn,
		overlay = bc_get_overlapped_blocks(tile, task->overlay.changed, BC_LAYER_COUNT);
	if (context->objects_changed)
		drawn = draw(scratch, &context->pass, tile);
	struct bc_block_mask dirty = bc_damage_ring_advance_tile(
		task->damage_ring, tile, context->objects_changed ? &drawn : nullptr, &overlay,
		&context->reductions[worker].damage);
	if (!bc_block_mask_any(&dirty))
		return;
	if (!context->objects_changed)
		draw(scratch, &context->pass, tile);
	overlay = bc_get_overlapped_blocks(tile, task->overlay.covered, BC_LAYER_COUNT);
	kernel->store_tile(scratch, &dirty, &overlay);
}

/* A meshlet is transformed once for each tile that it overlaps, which favors tall tiles. Short
 * tiles fit a lower cache level and balance a small image across more workers. The worker count is
 * not an input, so that it cannot change a pixel. */
static int choose_tile_height(const struct frame_context *context, struct bc_rect drawn)
{
	const struct bc_pass *pass = &context->pass;
	const int min_height = 2 * BC_BLOCK_SIZE;
	/* A simple model on a small screen finishes before many workers could wake, and
	 * fixed point is for CPUs with few cores. A print's meshlets each cross many tiles. */
	const bool needs_many_tiles = pass->group_count > 1 && !context->toolpath_draw_count &&
				      context->engine->kernel->math == BC_MATH_FLOAT;
	const int min_tile_count = needs_many_tiles ? 24 : 6;
	int height = BC_TILE_BLOCK_ROWS * BC_BLOCK_SIZE;
	if (pass->sample_count > 1)
		height /= 2;

	while (height > min_height &&
	       drawn.width * drawn.height < min_tile_count * BC_TILE_WIDTH * height)
		height /= 2;
	return height;
}

/* Transforms and culls the scene. */
static void begin_pass(struct frame_context *context, struct bc_engine *engine,
		       const struct bc_render_task *task)
{
	const struct bc_scene *scene = task->scene;
	struct scene_size size = measure_scene(scene);
	*context = (struct frame_context){
		.engine = engine,
		.task = task,
		.draw_count = (uint32_t)size.draw_count,
		.toolpath_draw_count = (uint32_t)size.toolpath_draw_count,
		.deformation.size = size.deformation_size,
		.pass = { .frame = *task->frame,
			  .shading = scene->shading,
			  .sample_count = scene->samples,
			  .background = scene->transparent_background
						? 0
						: scene->background | 0xff000000,
			  .scaled_image = task->scaled_image,
			  .coarse_shading =
				  scene->coarse_shading && scene->shading == BC_SHADING_PBR,
			  .group_count = (uint32_t)size.group_count,
			  .compositor = task->compositor },
	};
	allocate_frame_data(context, engine->memory);
	prepare_draws(context);
}

struct bc_pick bc_engine_pick(struct bc_engine *engine, const struct bc_render_task *task, int x,
			      int y)
{
	struct frame_context context;
	begin_pass(&context, engine, task);
	const struct bc_pick_sample sample =
		engine->kernel->pick_pixel(context.scratch, &context.pass, x, y);
	if (sample.draw == BC_NONE)
		return (struct bc_pick){ .node = BC_NONE };
	const struct bc_draw *draw = &context.pass.draws[sample.draw];
	return (struct bc_pick){
		.hit = true,
		.object = draw->object,
		.node = draw->node,
		.position = bc_unproject_pixel(&context.frustum, task->frame, x, y, sample.depth),
	};
}

struct bc_rect bc_engine_run(struct bc_engine *engine, const struct bc_render_task *task)
{
	const struct bc_scene *scene = task->scene;
	struct frame_context context;
	begin_pass(&context, engine, task);

	struct bc_rect drawn = bc_rect_union(reduce_all(&context).drawn, task->scaled_image.drawn);
	struct bc_rect overlay = {};
	for (int i = 0; i < BC_LAYER_COUNT; i++)
		overlay = bc_rect_union(overlay, task->overlay.changed[i]);
	bool is_ring_valid =
		bc_damage_ring_begin_frame(task->damage_ring, task->frame, context.pass.background);
	context.objects_changed = !is_ring_valid || !scene->only_overlay_changed;
	struct bc_rect update_area = bc_damage_ring_get_update_area(
		task->damage_ring, context.objects_changed ? &drawn : nullptr, overlay);

	context.tile_height =
		choose_tile_height(&context, bc_rect_is_empty(drawn) ? update_area : drawn);
	context.tiles = bc_get_overlapped_tiles(update_area, context.tile_height);
	if (scene->shading == BC_SHADING_PBR)
		bc_pbr_begin_frame(engine->pbr, &(struct bc_pbr_frame){
							.pass = &context.pass,
							.frustum = &context.frustum,
							.model_views = context.model_views,
							.draw_count = context.draw_count,
							.kernel = engine->kernel,
							.workers = engine->workers,
							.scratch = context.scratch,
							.scratch_size = context.scratch_size,
							.tile_height = context.tile_height,
						});
	bc_workers_run(engine->workers, render_tile, &context,
		       (size_t)context.tiles.width * (size_t)context.tiles.height);
	return reduce_all(&context).damage;
}
