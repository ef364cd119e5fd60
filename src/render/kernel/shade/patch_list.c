/* Finds the patches of blocks, and decides which blocks to shade by them. */
#include "render/kernel/shade/batch.h"
#include "render/kernel/shade/patch_setup.h"

/* Blocks that are ready to be shaded. */
struct block_queue {
	struct patch_block blocks[MAX_PATCH_BLOCKS];
	int count;
	vint light[MAX_PATCH_BLOCKS][BLOCK_VECTORS];
};

/* The least visibility value that is at least minimum, as unsigned numbers. Lesser values wrap
 * around, so if there is none, the result is less than minimum. */
BC_INLINE uint32_t find_next_value(const uint32_t *block, uint32_t minimum)
{
	const uint32_t bias = 0x80000000U - minimum;
	vint least = v_broadcast(INT32_MAX);
	UNROLLED
	for (int y = 0; y < BC_BLOCK_SIZE; y++)
		for (int x = 0; x < BC_BLOCK_SIZE; x += BC_LANES)
			least = v_min(least, v_load(block + y * PITCH + x) + bias);
	return (uint32_t)v_reduce_min(least) - bias;
}

/* Adds a patch for each reference in a block. Returns false, and adds none, if there are too many.
 * Sets *has_colors if some samples are not references. */
BC_INLINE bool find_patches(struct patch_list *list, const uint32_t *block, int left, int top,
			    bool *has_colors)
{
	const int first = list->count;
	uint32_t minimum = 0, value = find_next_value(block, 0);
	for (; value >= minimum && is_setup_reference(value);
	     value = find_next_value(block, minimum)) {
		if (list->count - first == MAX_BLOCK_PATCHES) {
			list->count = first;
			return false;
		}
		add_patch(list, value, left, top);
		minimum = value + 1;
	}
	*has_colors = value >= minimum;
	return true;
}

/* Sets the normals of a patch's pixels, or of all pixels if is_first is set. */
BC_INLINE void merge_normals(const struct tile *tile, const struct patch *patch,
			     const uint32_t *samples, int left, int top,
			     vreal normals[BLOCK_VECTORS][3], bool is_first)
{
	struct lane_setup lanes = { .uniform = true };
	EACH_LANE (lane)
		lanes.setup[lane] = tile->setup_data + (patch->visibility & SETUP_OFFSET_MASK);
	struct plane planes[3];
	fetch_normal_planes(&lanes, fetch_setup_field(&lanes, SETUP_CONSTANTS), planes);
	const vint visibility = v_broadcast_u32(patch->visibility);
	for (int x = 0; x < BC_BLOCK_SIZE; x += BC_LANES) {
		const vreal plane_x = (vreal)v_load(tile->coordinates + left + x);
		for (int y = 0; y < BC_BLOCK_SIZE; y++) {
			const vreal plane_y = (vreal)v_broadcast_u32(tile->coordinates[top + y]);
			vreal *normal = normals[(y * BC_BLOCK_SIZE + x) / BC_LANES];
			const vmask mask = v_test_equal(is_first ? visibility
								 : v_load(samples + y * PITCH + x),
							visibility);
			UNROLLED
			for (int k = 0; k < 3; k++) {
				const vint value =
					(vint)evaluate_plane(planes[k], plane_x, plane_y);
				normal[k] =
					(vreal)(is_first ? value
							 : v_blend(mask, value, (vint)normal[k]));
			}
		}
	}
}

/* Lights each pixel of the smooth patches. Only a block of the tile can have several. */
static void compute_block_lighting(const struct tile *tile, const struct patch_block *block,
				   int left, int top, vint light[BLOCK_VECTORS])
{
	vreal normals[BLOCK_VECTORS][3];
	const struct patch *patch = block->patches;
	while (!(patch->flags & PATCH_SMOOTH))
		patch++;
	merge_normals(tile, patch, block->samples, left, top, normals, true);
	while (++patch < block->patches + block->patch_count)
		if (patch->flags & PATCH_SMOOTH)
			merge_normals(tile, patch, block->samples, left, top, normals, false);
	compute_smooth_lighting(normals, light, BLOCK_VECTORS);
}

/* Completes the queue's next block, whose patches and first pixel are given. Returns false, and
 * drops it, if it is better shaded otherwise. */
BC_INLINE bool queue_block(const struct tile *tile, struct block_queue *queue,
			   const struct patch *first, int patch_count, int x, int y)
{
	struct patch_block *block = &queue->blocks[queue->count];
	uint32_t flags = first->flags;
	for (const struct patch *patch = first + 1; patch < first + patch_count; patch++) {
		flags |= patch->flags;
		if (flags & PATCH_TEXTURED &&
		    !(patch->flags & first->flags & PATCH_TEXTURED &&
		      patch->texels == first->texels && patch->color == first->color))
			return false;
	}
	block->patches = first;
	block->patch_count = patch_count;
	block->flags = flags;
	block->left = x % BC_BLOCK_SIZE;
	if (flags & (PATCH_REJECTED | PATCH_CURVED)) {
		if (flags & PATCH_REJECTED || !(flags & PATCH_TEXTURED))
			return false;
		if (queue->count && block[-1].patches == first) {
			block->light = block[-1].light;
		} else {
			compute_block_lighting(tile, block, x - block->left, y,
					       queue->light[queue->count]);
			block->light = (const uint32_t *)queue->light[queue->count];
		}
	}
	queue->count++;
	return true;
}

struct unshaded_blocks shade_blocks(struct tile *tile, int block_row, unsigned uniform,
				    unsigned others)
{
	const int top = block_row * BC_BLOCK_SIZE;
	struct patch_list list;
	int counts[BLOCKS_PER_ROW];
	unsigned listed = uniform, mixed = 0, colored = 0, crowded = 0;
	list.count = 0;
	EACH_BIT (block, uniform | others) {
		const int left = (int)block * BC_BLOCK_SIZE;
		const uint32_t *samples = get_samples(tile, 0, left, top);
		counts[block] = 1;
		if (uniform >> block & 1) {
			add_patch(&list, samples[0], left, top);
			continue;
		}
		const int first = list.count;
		bool has_colors = false;
		crowded |= (unsigned)!find_patches(&list, samples, left, top, &has_colors) << block;
		counts[block] = list.count - first;
		listed |= (unsigned)(counts[block] > 0) << block;
		mixed |= (unsigned)(has_colors || counts[block] > 1) << block;
		colored |= (unsigned)has_colors << block;
	}
	if (!listed)
		return (struct unshaded_blocks){ .mixed = crowded };
	set_up_patches(tile, &list);
	const struct patch *patches = list.patches;
	struct block_queue queue;
	queue.count = 0;
	unsigned rejected = 0;
	EACH_BIT (block, listed) {
		const int left = (int)block * BC_BLOCK_SIZE;
		queue.blocks[queue.count].samples = get_samples(tile, 0, left, top);
		queue.blocks[queue.count].is_mixed = mixed >> block & 1;
		queue.blocks[queue.count].has_colors = colored >> block & 1;
		if (!queue_block(tile, &queue, patches, counts[block], left, top))
			rejected |= 1U << block;
		patches += counts[block];
	}
	shade_patches(queue.blocks, queue.count,
		      &(struct patch_target){ .pitch = PITCH,
					      .column_count = BC_BLOCK_SIZE / BC_LANES,
					      .opaque = true },
		      &tile->deferred_stores);
	return (struct unshaded_blocks){ rejected & ~mixed, (rejected & mixed) | crowded };
}

int shade_columns(const struct tile *tile, uint32_t *samples, struct packet *columns, int count)
{
	struct patch_list list;
	int patch_indices[MAX_PATCH_BLOCKS], remaining_count = 0;
	list.count = 0;
	for (int i = 0; i < count; i++) {
		const uint32_t visibility = samples[columns[i].offset];
		const int left = columns[i].x / BC_BLOCK_SIZE * BC_BLOCK_SIZE;
		if (!i || visibility != list.visibility[list.count - 1] ||
		    columns[i].y != columns[i - 1].y ||
		    columns[i - 1].x / BC_BLOCK_SIZE * BC_BLOCK_SIZE != left)
			add_patch(&list, visibility, left, columns[i].y);
		patch_indices[i] = list.count - 1;
	}
	set_up_patches(tile, &list);
	struct block_queue queue;
	queue.count = 0;
	for (int i = 0; i < count; i++) {
		queue.blocks[queue.count].samples = samples + columns[i].offset;
		queue.blocks[queue.count].is_mixed = queue.blocks[queue.count].has_colors = false;
		if (!queue_block(tile, &queue, &list.patches[patch_indices[i]], 1, columns[i].x,
				 columns[i].y))
			columns[remaining_count++] = columns[i];
	}
	const struct draw_state *state = &tile->state;
	shade_patches(
		queue.blocks, queue.count,
		&(struct patch_target){
			.pitch = BC_LANES,
			.column_count = 1,
			.coverage_texture = state->alpha_is_coverage ? state->texture : nullptr,
			.alpha_cutoff = state->alpha_cutoff,
		},
		&(struct deferred_stores){});
	return remaining_count;
}
