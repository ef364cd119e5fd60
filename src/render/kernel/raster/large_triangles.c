/* Hierarchical rasterization of large opaque triangles, by 8x8 blocks. */
#include "render/kernel/raster/block_coverage.h"

/* One triangle in one window of one sample buffer. */
struct window_context {
	struct block_origins origins;
	vint ramps[4]; /* of each function, along a row */
	const struct edge_functions *edges;
	uint32_t *samples;            /* of the window's first pixel */
	struct block_row_state *rows; /* from the window's first */
	unsigned left;
	uint32_t visibility;
};

/* Tests count edges, starting at index first, and updates the block's Hi-Z bound. */
BC_INLINE void rasterize_block(const struct window_context *context, size_t block, size_t first,
			       int count)
{
	const size_t column = block % WINDOW_SIZE, row = block / WINDOW_SIZE;
	const struct edge_functions *edges = context->edges;
	const vint visibility = v_broadcast_u32(context->visibility),
		   depth_step = v_broadcast_u32(edges->dy[3]);
	uint32_t *samples = context->samples + (row * PITCH + column) * BC_BLOCK_SIZE;
	KEEP_IN_REGISTER(samples);
	vint min_depth = v_broadcast(INT32_MAX),
	     depth = context->ramps[3] + context->origins.values[3][block];
	vint edge[3] = {}, edge_step[3] = {};
	UNROLLED
	for (int k = 0; k < count; k++) {
		edge[k] = context->ramps[first + (size_t)k] +
			  context->origins.values[first + (size_t)k][block];
		edge_step[k] = v_broadcast_u32(edges->dy[first + (size_t)k]);
	}
	for (int x = 0; x < BC_BLOCK_SIZE; x += BC_LANES) {
		UNROLLED
		for (int y = 0; y < BC_BLOCK_SIZE; y++) {
			vint outside = {};
			UNROLLED
			for (int k = 0; k < count; k++) {
				outside |= edge[k];
				edge[k] += edge_step[k];
			}
			min_depth = v_min(min_depth, update_visibility(samples + y * PITCH + x,
								       outside, depth, visibility));
			depth += depth_step;
		}
		UNROLLED
		for (int k = 0; k < count; k++)
			edge[k] += edges->dx[first + (size_t)k] * BC_LANES -
				   edge_step[k] * BC_BLOCK_SIZE;
		depth += edges->dx[3] * BC_LANES - depth_step * BC_BLOCK_SIZE;
	}
	context->rows[row].min_depth[context->left + column] = v_reduce_min(min_depth);
}

/* Most blocks are crossed by at most one edge, and skip the other two tests. */
BC_INLINE void rasterize_blocks(const struct window_context *context, uint64_t blocks,
				const uint64_t partial[3])
{
	const uint64_t multi_edge =
		(partial[0] & partial[1]) | (partial[1] & partial[2]) | (partial[2] & partial[0]);
	EACH_WINDOW_BLOCK(block, blocks & ~multi_edge)
	rasterize_block(context, (size_t)block,
			(size_t)((partial[1] >> block & 1) + 2 * (partial[2] >> block & 1)), 1);
	EACH_WINDOW_BLOCK(block, blocks & multi_edge)
	rasterize_block(context, (size_t)block, 0, 3);
}

BC_INLINE void store_compressed_blocks(const struct window_context *context, uint64_t blocks)
{
	const uint32_t dx = context->edges->dx[3], dy = context->edges->dy[3];
	const uint32_t min_delta =
		-get_max_block_delta(v_broadcast_u32(-dx), v_broadcast_u32(-dy))[0];
	EACH_WINDOW_BLOCK(block, blocks)
	{
		struct block_row_state *row = &context->rows[block / WINDOW_SIZE];
		const size_t column = context->left + block % WINDOW_SIZE;
		const uint32_t depth = context->origins.values[3][block];
		row->compressed_blocks[column] =
			(struct compressed_block){ context->visibility, depth, dx, dy };
		row->min_depth[column] = (int32_t)(depth + min_delta);
	}
}

/* Not inlined, or the compiler would hoist and spill dozens of terms for each triangle. */
[[gnu::noinline]] static void rasterize_window(struct tile *tile,
					       const struct deferred_triangle *triangle,
					       const struct edge_functions *edges, int sample,
					       struct window window)
{
	struct window_context context;
	const struct block_coverage coverage = classify_blocks(tile->block_rows[sample], triangle,
							       edges, window, &context.origins);
	if (!coverage.touched)
		return;
	const uint64_t compressible =
		triangle->has_small_depth_slope
			? coverage.touched & ~get_partial_blocks(&coverage) & ~coverage.drawn
			: 0;
	const unsigned is_unshaded = -(unsigned)is_setup_reference(triangle->visibility);
	int block_row = (int)window.top;
	for (uint64_t touched = coverage.touched, compressed = compressible; touched;
	     touched >>= WINDOW_SIZE, compressed >>= WINDOW_SIZE, block_row++) {
		tile->block_rows[sample][block_row].compressed |=
			(uint16_t)get_first_row(window, compressed);
		tile->unshaded.rows[block_row] |=
			(uint16_t)(get_first_row(window, touched) & is_unshaded);
		expand_blocks(tile, sample, block_row,
			      get_first_row(window, touched & ~compressed));
	}

	UNROLLED
	for (int k = 0; k < 4; k++)
		context.ramps[k] = v_ramp(v_broadcast_u32(edges->dx[k]));
	context.edges = edges;
	context.visibility = triangle->visibility;
	context.samples = get_samples(tile, sample, (int)window.left * BC_BLOCK_SIZE,
				      (int)window.top * BC_BLOCK_SIZE);
	context.rows = &tile->block_rows[sample][window.top];
	context.left = window.left;
	store_compressed_blocks(&context, compressible);
	rasterize_blocks(&context, coverage.touched & ~compressible, coverage.partial);
}

void draw_large_triangles(struct tile *tile)
{
	const uint64_t *order = sort_deferred(tile, true);
	for (int i = 0; i < tile->deferred_count; i++) {
		const struct deferred_triangle *triangle = &tile->deferred[(uint32_t)order[i]];
		for (int sample = 0; sample < tile->sample_count; sample++) {
			const struct edge_functions edges =
				get_sample_edges(triangle, tile->sample_count, sample);
			EACH_WINDOW(window, triangle->box)
			rasterize_window(tile, triangle, &edges, sample, window);
		}
	}
	tile->deferred_count = 0;
}
