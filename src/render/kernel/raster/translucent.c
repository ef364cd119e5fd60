/* Rasterizes alpha-tested and blended triangles, which must be shaded before the depth buffer is
 * updated. Rows of fragments are queued, so that they are shaded in batches. */
#include "render/kernel/raster/translucent.h"

#include "render/kernel/raster/block_coverage.h"
#include "render/kernel/shade/lighting.h"

/* Below this size in pixels, the whole bounding box is tested, without the coarse pass. */
#define SMALL_MAX_SIZE 20

/* A triangle's visibility value, or its color if that is constant. */
struct color_source {
	vint color;
	int needs_shading;
};

BC_INLINE struct color_source get_color_source(const struct tile *tile, uint32_t visibility)
{
	if (visibility > SETUP_OFFSET_MASK)
		return (struct color_source){ v_broadcast_u32(visibility), 1 };
	const uint32_t *constants = tile->setup_data + visibility + SETUP_CONSTANTS;
	return (struct color_source){ compute_flat_color(v_broadcast_u32(constants[0]),
							 v_broadcast_u32(constants[1]),
							 v_broadcast_u32(constants[2])),
				      0 };
}

BC_INLINE void queue_column(struct tile *tile, struct row_queue *queue,
			    const struct edge_functions *edges, struct color_source source, int x,
			    int top, int bottom, int sample_count)
{
	vint values[BC_MAX_SAMPLES][4];
	UNROLLED
	for (int sample = 0; sample < sample_count; sample++)
		UNROLLED
	for (int k = 0; k < 4; k++)
		values[sample][k] = evaluate_edge_row(&edges[sample], k, x, top);
	int count = queue->count, row_packets = queue->row_packet_count;
	for (int y = top; y <= bottom; y++) {
		vint any = {};
		UNROLLED
		for (int sample = 0; sample < sample_count; sample++) {
			vint *value = values[sample],
			     old_depth = v_load(get_samples(tile, sample, x, y) + DEPTH_OFFSET);
			vint passed =
				v_greater(value[3], old_depth) & ~(value[0] | value[1] | value[2]);
			queue->depth[count][sample] =
				v_select(passed, value[3], v_broadcast(CLEAR_DEPTH));
			any |= passed;
			UNROLLED
			for (int k = 0; k < 4; k++)
				value[k] += edges[0].dy[k];
		}
		queue->colors[count] = source.color;
		queue->offsets[count] = (uint32_t)get_sample_offset(0, x, y);
		queue->rows[row_packets] =
			(struct packet){ (uint32_t)count * BC_LANES, (uint16_t)x, (uint16_t)y };
		count += v_any_negative(any);
		row_packets += v_any_negative(any) & source.needs_shading;
	}
	queue->count = count;
	queue->row_packet_count = row_packets;
}

BC_INLINE void queue_box(struct tile *tile, struct row_queue *queue,
			 const struct edge_functions *edges, struct color_source source,
			 const int box[4], int sample_count)
{
	for (int x = box[BC_LEFT]; x <= box[BC_RIGHT]; x += BC_LANES) {
		if (queue->count + box[BC_BOTTOM] - box[BC_TOP] >= QUEUE_ROWS)
			flush_row_queue(tile, queue);
		queue_column(tile, queue, edges, source, x, box[BC_TOP], box[BC_BOTTOM],
			     sample_count);
	}
}

/* A fully covered block needs no edge tests, and is shaded as column packets. */
static void queue_covered_block(struct tile *tile, struct row_queue *queue,
				const struct edge_functions *edges,
				const struct color_source *source, int left, int top)
{
	for (int x = left; x < left + BC_BLOCK_SIZE; x += BC_LANES) {
		if (queue->count + BC_BLOCK_SIZE > QUEUE_ROWS)
			flush_row_queue(tile, queue);
		const int first = queue->count;
		vint any = {};
		for (int sample = 0; sample < tile->sample_count; sample++) {
			const uint32_t *old_depth =
				get_samples(tile, sample, x, top) + DEPTH_OFFSET;
			const vint step = v_broadcast_u32(edges[sample].dy[3]);
			vint depth = evaluate_edge_row(&edges[sample], 3, x, top);
			UNROLLED
			for (int y = 0; y < BC_BLOCK_SIZE; y++, depth += step) {
				const vint passed = v_greater(depth, v_load(old_depth + y * PITCH));
				queue->depth[first + y][sample] =
					v_select(passed, depth, v_broadcast(CLEAR_DEPTH));
				any |= passed;
			}
		}
		if (!v_any_negative(any))
			continue;
		const vint color = source->color;
		UNROLLED
		for (int y = 0; y < BC_BLOCK_SIZE; y++) {
			queue->colors[first + y] = color;
			queue->offsets[first + y] = (uint32_t)get_sample_offset(0, x, top + y);
		}
		if (source->needs_shading)
			queue->columns[queue->column_count++] =
				(struct packet){ (uint32_t)first * BC_LANES, (uint16_t)x,
						 (uint16_t)top };
		queue->count += BC_BLOCK_SIZE;
	}
}

BC_INLINE bool is_skipped(const struct row_queue *queue, const int box[4])
{
	unsigned skipped = ~0U;
	for (int block_row = box[BC_TOP] / BC_BLOCK_SIZE;
	     block_row <= box[BC_BOTTOM] / BC_BLOCK_SIZE; block_row++)
		skipped &= queue->skipped.rows[block_row];
	return !(bc_get_block_span(box[BC_LEFT], box[BC_RIGHT]) & ~skipped);
}

/* Decompresses the blocks, and initializes their k-buffer on first use. */
BC_INLINE void prepare_blocks(struct tile *tile, const struct row_queue *queue, int block_row,
			      unsigned blocks, int sample_count)
{
	for (int sample = 0; sample < sample_count; sample++)
		expand_blocks(tile, sample, block_row, blocks);
	if (queue->blend_pass != PASS_ALPHA_TEST &&
	    blocks & ~(unsigned)tile->blended.rows[block_row])
		begin_blending(tile, block_row, blocks, queue->blend_pass);
}

BC_INLINE void queue_block_row(struct tile *tile, struct row_queue *queue, const int box[4],
			       const struct edge_functions *edges, struct color_source source,
			       int block_row, unsigned blocks, unsigned partial, int sample_count)
{
	blocks &= ~(unsigned)queue->skipped.rows[block_row];
	prepare_blocks(tile, queue, block_row, blocks, sample_count);
	EACH_BIT (block, blocks & ~partial)
		queue_covered_block(tile, queue, edges, &source, (int)block * BC_BLOCK_SIZE,
				    block_row * BC_BLOCK_SIZE);
	EACH_BIT (block, blocks & partial) {
		const int left = (int)block * BC_BLOCK_SIZE, top = block_row * BC_BLOCK_SIZE;
		const int part[4] = { left, BC_MAX(top, box[BC_TOP]), left + BC_BLOCK_SIZE - 1,
				      BC_MIN(top + BC_BLOCK_SIZE - 1, box[BC_BOTTOM]) };
		queue_box(tile, queue, edges, source, part, sample_count);
	}
}

BC_INLINE void queue_window(struct tile *tile, struct row_queue *queue,
			    const struct deferred_triangle *triangle,
			    const struct edge_functions *edges, struct color_source source,
			    struct window window, int sample_count)
{
	uint64_t blocks = 0, partial = 0;
	for (int sample = 0; sample < sample_count; sample++) {
		struct block_origins origins;
		const struct block_coverage coverage = classify_blocks(
			tile->block_rows[sample], triangle, &edges[sample], window, &origins);
		blocks |= coverage.touched;
		partial |= get_partial_blocks(&coverage);
	}
	for (int block_row = (int)window.top; blocks;
	     blocks >>= WINDOW_SIZE, partial >>= WINDOW_SIZE, block_row++)
		queue_block_row(tile, queue, triangle->box, edges, source, block_row,
				get_first_row(window, blocks), get_first_row(window, partial),
				sample_count);
}

BC_INLINE void queue_triangle(struct tile *tile, struct row_queue *queue,
			      const struct deferred_triangle *triangle, bool has_skipped,
			      int sample_count)
{
	const int box[4] = { triangle->box[BC_LEFT], triangle->box[BC_TOP], triangle->box[BC_RIGHT],
			     triangle->box[BC_BOTTOM] };
	if (has_skipped && is_skipped(queue, box))
		return;
	const struct color_source source = get_color_source(tile, triangle->visibility);
	struct edge_functions edges[BC_MAX_SAMPLES];
	UNROLLED
	for (int sample = 0; sample < sample_count; sample++)
		edges[sample] = get_sample_edges(triangle, sample_count, sample);
	if (box[BC_RIGHT] - box[BC_LEFT] >= SMALL_MAX_SIZE ||
	    box[BC_BOTTOM] - box[BC_TOP] >= SMALL_MAX_SIZE) {
		EACH_WINDOW(window, box)
		queue_window(tile, queue, triangle, edges, source, window, sample_count);
		return;
	}
	for (int block_row = box[BC_TOP] / BC_BLOCK_SIZE;
	     block_row <= box[BC_BOTTOM] / BC_BLOCK_SIZE; block_row++)
		prepare_blocks(tile, queue, block_row,
			       bc_get_block_span(box[BC_LEFT], box[BC_RIGHT]), sample_count);
	queue_box(tile, queue, edges, source, box, sample_count);
}

static void draw_in_order(struct tile *tile, struct row_queue *queue, const uint64_t *order,
			  enum blend_pass blend_pass)
{
	const bool has_skipped = bc_block_mask_any(&queue->skipped);
	queue->blend_pass = blend_pass;
	for (int i = 0; i < tile->deferred_count; i++)
		if (tile->sample_count == 1)
			queue_triangle(tile, queue, &tile->deferred[(uint32_t)order[i]],
				       has_skipped, 1);
		else
			queue_triangle(tile, queue, &tile->deferred[(uint32_t)order[i]],
				       has_skipped, BC_MAX_SAMPLES);
	flush_row_queue(tile, queue);
}

static void draw_deferred(struct tile *tile, enum blend_pass blend_pass)
{
	const uint64_t *order = sort_deferred(tile, blend_pass == PASS_ALPHA_TEST);
	struct row_queue queue;
	queue.count = queue.row_packet_count = queue.column_count = 0;
	memset(&queue.skipped, 0, sizeof queue.skipped);
	draw_in_order(tile, &queue, order, blend_pass);
	if (blend_pass == PASS_DIRECT_BLEND && revert_order_violations(tile, &queue))
		draw_in_order(tile, &queue, order, PASS_KBUFFER);
	tile->deferred_count = 0;
}

void draw_alpha_tested(struct tile *tile)
{
	draw_deferred(tile, PASS_ALPHA_TEST);
}

void draw_blended(struct tile *tile, bool last)
{
	/* Direct blending may have to redraw blocks, so it needs all of the tile's triangles at
	 * once. */
	const bool is_direct =
		last && !bc_block_mask_any(&tile->blended) && !tile->kbuffer_tiles_remaining;
	if (last && tile->kbuffer_tiles_remaining)
		tile->kbuffer_tiles_remaining--;
	draw_deferred(tile, is_direct ? PASS_DIRECT_BLEND : PASS_KBUFFER);
	reset_setup_data(tile);
	if (last)
		resolve_kbuffer(tile);
}
