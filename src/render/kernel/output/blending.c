/* Alpha testing and blending.
 *
 * Blended triangles are sorted back to front by centroid, which is nearly always correct, so they
 * are first blended directly. A block with an order violation is restored and redrawn with a
 * k-buffer, which keeps each sample's nearest fragments and blends the farthest on overflow. That
 * is exact for up to four layers, and any error lies behind three. */

#include "render/kernel/raster/translucent.h"

/* Neighboring tiles probably have violations too. Both passes give the same pixels. */
#define KBUFFER_TILES_AFTER_VIOLATION 7
/* The reciprocal of the plastic number, and its square, in Q0.32. */
#define R2_X 0xc13fa9a9U
#define R2_Y 0x91e10da5U

BC_INLINE int get_block_offset(int sample, int block_row, unsigned block)
{
	return get_sample_offset(sample, (int)block * BC_BLOCK_SIZE, block_row * BC_BLOCK_SIZE);
}

/* A premultiplied source color, and 1 - alpha scaled to 256. */
struct premultiplied {
	struct vcolor color;
	vint transmittance;
};

BC_INLINE struct premultiplied premultiply(vint color)
{
	const vint alpha = (color >> 24) + (color >> 31);
	const struct vcolor straight = v_unpack_u8(color | OPAQUE);
	return (struct premultiplied){ { u16x2_scale(straight.blue_red, alpha) + 0x00800080,
					 u16x2_scale(straight.green_alpha, alpha) + 0x00800080 },
				       256 - alpha };
}

BC_INLINE void blend(uint32_t *samples, struct premultiplied source, vint passed)
{
	const struct vcolor destination = v_unpack_u8(v_load(samples));
	const struct vcolor mixed = {
		source.color.blue_red + u16x2_scale(destination.blue_red, source.transmittance),
		source.color.green_alpha +
			u16x2_scale(destination.green_alpha, source.transmittance)
	};
	v_store(samples, v_select(passed, v_pack_high_bytes(mixed), v_load(samples)));
}

BC_INLINE vint has_fragment(vint depth)
{
	return v_greater(depth, v_broadcast(CLEAR_DEPTH));
}

BC_INLINE void blend_if_any(uint32_t *samples, vint color, vint depth)
{
	if (v_any_negative(has_fragment(depth)))
		blend(samples, premultiply(color), has_fragment(depth));
}

/* At equal depth, the later fragment is in front. */
BC_INLINE void insert_into_kbuffer(struct tile *tile, uint32_t offset, vint color, vint depth)
{
	UNROLLED
	for (int layer = 0; layer < KBUFFER_LAYERS; layer++) {
		uint32_t *entry = tile->kbuffer[layer] + offset;
		const vint entry_color = v_load(entry), entry_depth = v_load(entry + DEPTH_OFFSET);
		const vint nearer =
			v_greater(depth, v_max(entry_depth, v_broadcast(CLEAR_DEPTH + 1)) - 1);
		v_store(entry, v_select(nearer, color, entry_color));
		v_store(entry + DEPTH_OFFSET, v_select(nearer, depth, entry_depth));
		color = v_select(nearer, entry_color, color);
		depth = v_select(nearer, entry_depth, depth);
	}
	blend_if_any(tile->sample_buffers + offset, color, depth);
}

/* In this pass, k-buffer layer 0 holds the opaque color and the nearest blended depth. */
BC_INLINE void blend_row_directly(struct tile *tile, struct row_queue *queue, int row,
				  int sample_count)
{
	const uint32_t offset = queue->offsets[row];
	const struct premultiplied source = premultiply(queue->colors[row]);
	vint violations = {};
	UNROLLED
	for (int sample = 0; sample < sample_count; sample++) {
		uint32_t *max_depth =
			tile->kbuffer[0] + offset + sample * SAMPLE_BUFFER_SIZE + DEPTH_OFFSET;
		const vint depth = queue->depth[row][sample], old_depth = v_load(max_depth);
		violations |= has_fragment(depth) & v_greater(old_depth, depth);
		v_store(max_depth, v_max(old_depth, depth));
		blend(tile->sample_buffers + offset + sample * SAMPLE_BUFFER_SIZE, source,
		      has_fragment(depth));
	}
	if (!v_any_negative(violations))
		return;
	const unsigned block_row = offset / PITCH / BC_BLOCK_SIZE;
	EACH_BIT (lane, v_movemask(violations))
		queue->skipped.rows[block_row] |=
			(uint16_t)(tile->blended.rows[block_row] &
				   1U << (offset % PITCH + lane) / BC_BLOCK_SIZE);
}

/* Fully transparent fragments occupy no layer. */
BC_INLINE void insert_row_into_kbuffer(struct tile *tile, const struct row_queue *queue, int row,
				       int sample_count)
{
	const vint color = queue->colors[row], clear = v_equal(color >> 24, v_broadcast(0));
	if (!v_any_negative(~clear))
		return;
	UNROLLED
	for (int sample = 0; sample < sample_count; sample++)
		insert_into_kbuffer(
			tile, queue->offsets[row] + (uint32_t)sample * SAMPLE_BUFFER_SIZE, color,
			v_select(clear, v_broadcast(CLEAR_DEPTH), queue->depth[row][sample]));
}

/* Alpha to coverage. The samples divide the range of alpha into equal parts, which the R2
 * low-discrepancy sequence subdivides; a periodic dither would cause moire on regular textures.
 * Returns the lowest threshold of each pixel. */
BC_INLINE vint get_coverage_threshold(const struct tile *tile, uint32_t offset, int sample_count)
{
	const struct bc_frame *frame = &tile->pass->frame;
	vint x = v_lane_indices() + (offset % PITCH + (uint32_t)tile->area.x);
	vint y = v_broadcast_u32(offset / PITCH + (uint32_t)tile->area.y);
	/* The pattern is fixed to the upright image. */
	if (frame->rotation == 90 || frame->rotation == 180)
		x = v_broadcast(frame->width - 1) - x;
	if (frame->rotation >= 180)
		y = v_broadcast(frame->height - 1) - y;
	const vint noise = frame->rotation % 180 ? y * R2_X + x * R2_Y : x * R2_X + y * R2_Y;
	return noise >> (sample_count > 1 ? 26 : 24) | 1;
}

/* A quarter turn maps each sample position to the next in the order 0, 2, 3, 1. */
BC_INLINE uint32_t get_upright_sample_rank(const struct tile *tile, int sample)
{
	static const int ranks[BC_MAX_SAMPLES] = { 0, 3, 1, 2 };
	return (uint32_t)(ranks[sample] - tile->pass->frame.rotation / 90) % BC_MAX_SAMPLES;
}

BC_INLINE void alpha_test_row(struct tile *tile, const struct row_queue *queue, int row,
			      int sample_count)
{
	const vint color = queue->colors[row];
	const uint32_t offset = queue->offsets[row];
	const bool is_coverage = tile->state.alpha_is_coverage;
	const vint first = is_coverage ? get_coverage_threshold(tile, offset, sample_count)
				       : v_broadcast(tile->state.alpha_cutoff);
	const uint32_t step = is_coverage && sample_count > 1 ? 256 / BC_MAX_SAMPLES : 0;
	UNROLLED
	for (int sample = 0; sample < sample_count; sample++)
		update_visibility(tile->sample_buffers + offset + sample * SAMPLE_BUFFER_SIZE,
				  (color >> 24) - first -
					  step * get_upright_sample_rank(tile, sample),
				  queue->depth[row][sample], color | OPAQUE);
}

BC_INLINE void process_rows(struct tile *tile, struct row_queue *queue, int sample_count)
{
	const int count = queue->count;
	if (queue->blend_pass == PASS_ALPHA_TEST)
		for (int row = 0; row < count; row++)
			alpha_test_row(tile, queue, row, sample_count);
	else if (queue->blend_pass == PASS_DIRECT_BLEND)
		for (int row = 0; row < count; row++)
			blend_row_directly(tile, queue, row, sample_count);
	else
		for (int row = 0; row < count; row++)
			insert_row_into_kbuffer(tile, queue, row, sample_count);
}

/* Appends the covered fragments of each packet with PBR_BIT to fragments, and removes that packet.
 * Returns the remaining packet count. */
static int pack_fragments(const struct tile *tile, const struct row_queue *queue,
			  struct packet *packets, int count, int row_count,
			  struct fragment_array *fragments)
{
	int kept = 0;
	for (int i = 0; i < count; i++) {
		const struct packet packet = packets[i];
		const uint32_t first_row = packet.offset / BC_LANES;
		if (!(queue->colors[first_row][0] >> PBR_BIT & 1)) {
			packets[kept++] = packet;
			continue;
		}
		const vint x = v_lane_indices() + packet.x;
		vint location = v_lane_indices() + packet.offset + (x << LOCATION_X_SHIFT) +
				((uint32_t)packet.y << LOCATION_Y_SHIFT);
		for (uint32_t row = first_row; row < first_row + (uint32_t)row_count; row++) {
			vint covered = {};
			for (int sample = 0; sample < tile->sample_count; sample++)
				covered |= has_fragment(queue->depth[row][sample]);
			const unsigned lanes = v_movemask(covered & (x - BC_TILE_WIDTH));
			v_store(fragments->references + fragments->count, queue->colors[first_row]);
			v_compress_store(fragments->locations + fragments->count, location, lanes);
			fragments->count += count_lanes(lanes);
			location += 1U << LOCATION_Y_SHIFT | BC_LANES;
		}
	}
	return kept;
}

static void shade_packed_fragments(struct tile *tile, struct row_queue *queue)
{
	static_assert(QUEUE_ROWS * BC_LANES <= MAX_FRAGMENTS, "the shader takes a whole queue");
	uint32_t references[(QUEUE_ROWS + 1) * BC_LANES], locations[(QUEUE_ROWS + 1) * BC_LANES];
	struct fragment_array fragments = { references, locations, 0 };
	queue->column_count = pack_fragments(tile, queue, queue->columns, queue->column_count,
					     BC_BLOCK_SIZE, &fragments);
	queue->row_packet_count =
		pack_fragments(tile, queue, queue->rows, queue->row_packet_count, 1, &fragments);
	tile->shader->shade_fragments(tile, fragments, (uint32_t *)queue->colors, false);
}

void flush_row_queue(struct tile *tile, struct row_queue *queue)
{
	if (tile->shader->shade_fragments)
		shade_packed_fragments(tile, queue);
	const struct shading_target target = { (uint32_t *)queue->colors, tile->coordinates,
					       tile->coordinates, BC_LANES };
	const int column_count =
		shade_columns(tile, target.samples, queue->columns, queue->column_count);
	tile->shader->shade(tile, UNIFORM_COLUMN, &target, queue->columns, column_count, false);
	tile->shader->shade(tile, UNIFORM_ROW, &target, queue->rows, queue->row_packet_count,
			    false);
	if (tile->sample_count == 1)
		process_rows(tile, queue, 1);
	else
		process_rows(tile, queue, BC_MAX_SAMPLES);
	queue->count = queue->row_packet_count = queue->column_count = 0;
}

static void fill_block(uint32_t *buffer, int first, int32_t value)
{
	UNROLLED
	for (int y = 0; y < BC_BLOCK_SIZE; y++)
		fill_block_row(buffer + first + y * PITCH, (uint32_t)value);
}

static void copy_block(uint32_t *to, const uint32_t *from, int first)
{
	UNROLLED
	for (int y = 0; y < BC_BLOCK_SIZE; y++)
		copy_block_row(to + first + y * PITCH, from + first + y * PITCH);
}

void begin_blending(struct tile *tile, int block_row, unsigned blocks, enum blend_pass blend_pass)
{
	EACH_BIT (block, blocks & ~(unsigned)tile->blended.rows[block_row])
		for (int sample = 0; sample < tile->sample_count; sample++) {
			const int first = get_block_offset(sample, block_row, block);
			if (!tile->pass->background)
				clear_transparent_samples(tile, sample, block_row, 1U << block);
			for (int layer = 0;
			     layer < (blend_pass == PASS_KBUFFER ? KBUFFER_LAYERS : 1); layer++)
				fill_block(tile->kbuffer[layer] + DEPTH_OFFSET, first, CLEAR_DEPTH);
			if (blend_pass == PASS_DIRECT_BLEND)
				copy_block(tile->kbuffer[0], tile->sample_buffers, first);
		}
	tile->blended.rows[block_row] |= (uint16_t)blocks;
}

bool revert_order_violations(struct tile *tile, struct row_queue *queue)
{
	const struct bc_block_mask blended = tile->blended;
	memset(&tile->blended, 0, sizeof tile->blended);
	if (!bc_block_mask_any(&queue->skipped))
		return false;
	int balance = 0;
	for (int block_row = 0; block_row < BC_TILE_BLOCK_ROWS; block_row++) {
		const unsigned violated = queue->skipped.rows[block_row];
		balance += 2 * __builtin_popcount(violated) -
			   __builtin_popcount(blended.rows[block_row]);
		for (int sample = 0; sample < tile->sample_count; sample++) {
			EACH_BIT (block, violated)
				copy_block(tile->sample_buffers, tile->kbuffer[0],
					   get_block_offset(sample, block_row, block));
			/* Makes finished blocks fail the depth test during the redraw. */
			EACH_BIT (block, blended.rows[block_row] & ~violated)
				fill_block(tile->sample_buffers + DEPTH_OFFSET,
					   get_block_offset(sample, block_row, block), INT32_MAX);
		}
		queue->skipped.rows[block_row] = (uint16_t)~violated;
	}
	tile->kbuffer_tiles_remaining = balance > 0 ? KBUFFER_TILES_AFTER_VIOLATION : 0;
	return true;
}

static void resolve_kbuffer_block(struct tile *tile, int first)
{
	for (int layer = KBUFFER_LAYERS - 1; layer >= 0; layer--)
		for (int y = 0; y < BC_BLOCK_SIZE; y++)
			for (int x = 0; x < BC_BLOCK_SIZE; x += BC_LANES) {
				const int offset = first + y * PITCH + x;
				const uint32_t *entry = tile->kbuffer[layer] + offset;
				blend_if_any(tile->sample_buffers + offset, v_load(entry),
					     v_load(entry + DEPTH_OFFSET));
			}
}

void resolve_kbuffer(struct tile *tile)
{
	for (int block_row = 0; block_row < BC_TILE_BLOCK_ROWS; block_row++)
		EACH_BIT (block, tile->blended.rows[block_row])
			for (int sample = 0; sample < tile->sample_count; sample++)
				resolve_kbuffer_block(tile,
						      get_block_offset(sample, block_row, block));
}
