#include "render/pbr/backdrop.h"

#include "base/pages.h"

#include <errno.h>
#include <math.h>
#include <string.h>

/* The coarsest level has at least this many texels along the frame's longer side. */
#define MIN_LEVEL_SIZE 3
#define ROWS_PER_JOB 16

static int count_tile_columns(const struct bc_frame *frame)
{
	return BC_DIVIDE_UP(frame->width, BC_TILE_WIDTH);
}

static size_t get_mask_size(const struct bc_frame *frame)
{
	const int rows = BC_DIVIDE_UP(frame->height, BC_BLOCK_SIZE) + BC_TILE_BLOCK_ROWS;
	return (size_t)(rows * count_tile_columns(frame)) * sizeof(uint16_t);
}

int bc_backdrop_reserve(struct bc_backdrop *backdrop, const struct bc_frame *frame)
{
	struct bc_texture *texture = &backdrop->texture;
	int last = 0;
	while (BC_MAX(frame->width, frame->height) >> (last + 1) >= MIN_LEVEL_SIZE)
		last++;
	size_t texel_count = 0;
	texture->level_count = last + 1;
	for (int level = 0; level <= last; level++) {
		const int width = BC_DIVIDE_UP(frame->width, 1 << last) << (last - level);
		const int height = BC_DIVIDE_UP(frame->height, 1 << last) << (last - level);
		texture->levels[level] =
			(struct bc_level){ (int32_t)texel_count, width + 2, width, height };
		texel_count += (size_t)(width + 2) * (size_t)(height + 2);
	}
	const size_t size = texel_count * sizeof *texture->texels + get_mask_size(frame);
	if (size > backdrop->memory_size) {
		void *memory = bc_pages_reserve(size);
		if (!memory)
			return -ENOMEM;
		bc_pages_free(backdrop->memory, backdrop->memory_size);
		backdrop->memory = memory;
		backdrop->memory_size = size;
	}
	texture->texels = backdrop->memory;
	backdrop->needed_blocks = (uint16_t *)(texture->texels + texel_count);
	return 0;
}

void bc_backdrop_finish(struct bc_backdrop *backdrop)
{
	bc_pages_free(backdrop->memory, backdrop->memory_size);
}

struct backdrop_job {
	struct bc_backdrop *backdrop;
	const struct bc_pbr_view *view;
	const struct bc_pbr_frame *frame;
	struct bc_pass pass;
	struct bc_rect bounds; /* of the needed blocks */
	struct bc_rect tiles;  /* in tiles */
	int last_level;        /* the coarsest that any surface reads */
	int level;             /* the one being filtered */
};

static void mark_needed_blocks(struct backdrop_job *job, struct bc_rect area)
{
	const struct bc_frame *frame = &job->pass.frame;
	area = bc_rect_intersect(area, (struct bc_rect){ 0, 0, frame->width, frame->height });
	if (bc_rect_is_empty(area))
		return;
	job->bounds = bc_rect_union(job->bounds, area);
	const int right = area.x + area.width - 1, bottom = area.y + area.height - 1;
	for (int column = area.x / BC_TILE_WIDTH; column <= right / BC_TILE_WIDTH; column++) {
		const int left = column * BC_TILE_WIDTH;
		const uint16_t blocks = bc_expand_to_block_pairs(
			bc_get_block_span(BC_CLAMP(area.x - left, 0, BC_TILE_WIDTH - 1),
					  BC_CLAMP(right - left, 0, BC_TILE_WIDTH - 1)));
		for (int row = area.y / BC_BLOCK_SIZE; row <= bottom / BC_BLOCK_SIZE; row++)
			job->backdrop->needed_blocks[row * count_tile_columns(frame) + column] |=
				blocks;
	}
}

/* How many pixels around itself a surface of this material reads. */
static int get_read_radius(struct backdrop_job *job, const struct bc_draw *draw,
			   const struct bc_material *material)
{
	float roughness[2];
	bc_pbr_get_roughness_range(material, roughness);
	const float blur = roughness[1] * job->view->backdrop_blur_levels *
			   bc_pbr_get_transmitted_roughness(bc_pbr_get_ior(material));
	const int level = BC_CLAMP((int)ceilf(blur), 0, job->backdrop->texture.level_count - 1);
	job->last_level = BC_MAX(job->last_level, level);
	/* A lookup reaches one texel of its level, and that texel's filter one and a half more. */
	return (int)ceilf(bc_pbr_get_max_refraction(draw, material)) + (int)ldexpf(2.5f, level) + 1;
}

static void mark_draw(struct backdrop_job *job, const struct bc_draw *draw)
{
	const struct bc_material *previous = nullptr;
	int radius = 0;
	for (uint32_t index = 0; index < draw->geometry->meshlet_count; index++) {
		const struct bc_material *material =
			&draw->materials[draw->geometry->meshlets[index].material];
		if (!bc_is_transmissive(draw, material))
			continue;
		const struct bc_group_bounds *bounds =
			&job->pass.group_bounds[draw->first_group + index / BC_GROUP_MESHLETS];
		const uint32_t i = index % BC_GROUP_MESHLETS;
		const int left = bounds->box[BC_LEFT][i], top = bounds->box[BC_TOP][i];
		if ((int)i >= bounds->count || left > bounds->box[BC_RIGHT][i] ||
		    top > bounds->box[BC_BOTTOM][i])
			continue;
		if (material != previous)
			radius = get_read_radius(job, draw, material);
		previous = material;
		mark_needed_blocks(
			job, (struct bc_rect){ left - radius, top - radius,
					       bounds->box[BC_RIGHT][i] - left + 2 * radius + 1,
					       bounds->box[BC_BOTTOM][i] - top + 2 * radius + 1 });
	}
}

static void render_backdrop_tile(void *user, size_t index, int worker)
{
	const struct backdrop_job *job = user;
	const struct bc_pbr_frame *frame = job->frame;
	const struct bc_frame *target = &job->pass.frame;
	const int column = job->tiles.x + (int)index % job->tiles.width;
	const int top = (job->tiles.y + (int)index / job->tiles.width) * frame->tile_height;
	struct bc_block_mask needed = {};
	for (int row = 0; row < frame->tile_height / BC_BLOCK_SIZE; row++)
		needed.rows[row] = job->backdrop->needed_blocks[(top / BC_BLOCK_SIZE + row) *
									count_tile_columns(target) +
								column];
	if (!bc_block_mask_any(&needed))
		return;
	void *scratch = frame->scratch + (size_t)worker * frame->scratch_size;
	const struct bc_rect area = bc_rect_intersect(
		(struct bc_rect){ column * BC_TILE_WIDTH, top, BC_TILE_WIDTH, frame->tile_height },
		(struct bc_rect){ 0, 0, target->width, target->height });
	frame->kernel->draw_tile(scratch, &job->pass, area);
	frame->kernel->store_tile(scratch, &needed, &(struct bc_block_mask){});
}

static uint32_t *get_row(const struct bc_texture *texture, int level, int y)
{
	const struct bc_level *layout = &texture->levels[level];
	return texture->texels + layout->offset + (y + 1) * layout->pitch + 1;
}

/* The texels of a level that cover the needed blocks, and one more where the level has it. */
static struct bc_rect get_level_bounds(const struct backdrop_job *job, int level)
{
	const struct bc_rect bounds = job->bounds;
	const struct bc_level *layout = &job->backdrop->texture.levels[level];
	const int x = bounds.x >> level, y = bounds.y >> level;
	return bc_rect_intersect((struct bc_rect){ x, y,
						   ((bounds.x + bounds.width) >> level) - x + 2,
						   ((bounds.y + bounds.height) >> level) - y + 2 },
				 (struct bc_rect){ 0, 0, layout->width, layout->height });
}

/* Four 16-bit channels, in the order blue, red, green, alpha. */
static uint64_t widen_texel(uint32_t texel)
{
	return (texel | (uint64_t)texel << 24) & 0x00ff00ff00ff00ff;
}

static uint64_t filter_column(const uint32_t *const rows[4], int x)
{
	return widen_texel(rows[0][x]) + widen_texel(rows[3][x]) +
	       3 * (widen_texel(rows[1][x]) + widen_texel(rows[2][x]));
}

/* With weights of 1, 3, 3, 1, since a box filter's blur would pulse as the scene moves across it.
 */
static void downsample_rows(void *user, size_t index, [[maybe_unused]] int worker)
{
	const struct backdrop_job *job = user;
	const struct bc_texture *texture = &job->backdrop->texture;
	const struct bc_rect bounds = get_level_bounds(job, job->level);
	const int last_x = (job->pass.frame.width - 1) >> (job->level - 1);
	const int last_y = (job->pass.frame.height - 1) >> (job->level - 1);
	const int top = bounds.y + (int)index * ROWS_PER_JOB;
	for (int y = top; y < BC_MIN(top + ROWS_PER_JOB, bounds.y + bounds.height); y++) {
		const uint32_t *rows[4];
		for (int i = 0; i < 4; i++)
			rows[i] = get_row(texture, job->level - 1,
					  BC_CLAMP(2 * y - 1 + i, 0, last_y));
		uint32_t *output = get_row(texture, job->level, y);
		uint64_t carried = filter_column(rows, BC_CLAMP(2 * bounds.x - 1, 0, last_x)) +
				   3 * filter_column(rows, BC_MIN(2 * bounds.x, last_x));
		for (int x = bounds.x; x < bounds.x + bounds.width; x++) {
			const uint64_t near = filter_column(rows, BC_MIN(2 * x + 1, last_x));
			const uint64_t far = filter_column(rows, BC_MIN(2 * x + 2, last_x));
			const uint64_t mean = (carried + 3 * near + far + 0x0020002000200020) >> 6 &
					      0x00ff00ff00ff00ff;
			output[x] = (uint32_t)(mean | mean >> 24);
			carried = near + 3 * far;
		}
	}
}

void bc_backdrop_draw(struct bc_backdrop *backdrop, struct bc_pbr_view *view,
		      const struct bc_pbr_frame *frame)
{
	const struct bc_texture *texture = &backdrop->texture;
	struct backdrop_job job = { backdrop, view, frame, .pass = *frame->pass };
	struct bc_frame *target = &job.pass.frame;
	target->pixels = get_row(texture, 0, 0);
	target->stride = (size_t)texture->levels[0].pitch * sizeof *texture->texels;
	target->format = BC_TILE_FORMAT;
	job.pass.skips_transmission = true;
	view->backdrop = texture->texels;
	view->backdrop_blur_levels = log2f((float)BC_MAX(target->width, target->height));
	view->backdrop_sampler = (struct bc_pbr_sampler){ .blend_width = 1 };
	bc_pbr_sampler_set_levels(&view->backdrop_sampler, texture);

	memset(backdrop->needed_blocks, 0, get_mask_size(target));
	for (uint32_t i = 0; i < frame->draw_count; i++)
		mark_draw(&job, &frame->pass->draws[i]);
	if (bc_rect_is_empty(job.bounds))
		return;
	job.tiles = bc_get_overlapped_tiles(job.bounds, frame->tile_height);
	bc_workers_run(frame->workers, render_backdrop_tile, &job,
		       (size_t)job.tiles.width * (size_t)job.tiles.height);
	for (job.level = 1; job.level <= job.last_level; job.level++)
		bc_workers_run(frame->workers, downsample_rows, &job,
			       (size_t)BC_DIVIDE_UP(get_level_bounds(&job, job.level).height,
						    ROWS_PER_JOB));
}
