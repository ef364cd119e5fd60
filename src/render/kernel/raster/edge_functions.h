/* Edge functions and depth planes of triangles. */
#ifndef BC_RENDER_KERNEL_RASTER_EDGE_FUNCTIONS_H
#define BC_RENDER_KERNEL_RASTER_EDGE_FUNCTIONS_H

#include "render/kernel/geometry/primitives.h"

/* Polygon offset. The slope term, 1/128 pixel for each layer, exceeds the error that snapping the
 * vertices to subpixels adds to the difference of two planes. */
BC_INLINE vint compute_depth_bias(const vint depth[3], uint32_t layer)
{
	const vint slope = (v_abs(depth[1]) >> (7 - SAMPLE_GRID_BITS)) +
			   (v_abs(depth[2]) >> (7 - SAMPLE_GRID_BITS));
	return (v_min(slope, v_broadcast(1 << 20)) + DEPTH_LAYER_BIAS) * layer;
}

/* 0 where an edge with the gradients a and b owns the samples that lie on it, else -1. */
BC_INLINE vint get_edge_bias(vint a, vint b)
{
	return ~v_greater(a, v_greater(b, v_broadcast(0)));
}

/* raster/deferred_triangles.c: appends the given lanes to tile->deferred. */
void defer_triangles(struct tile *tile, const struct primitive_batch *batch, unsigned lanes,
		     vint reversed, const vint depth[3], vint visibility, vint thickness,
		     vint has_wide_area) KERNEL(defer_triangles);

BC_INLINE struct edge_functions get_sample_edges(const struct deferred_triangle *triangle,
						 int sample_count, int sample)
{
	struct edge_functions edges = triangle->edges;
	if (sample_count == 1)
		return edges;
	UNROLLED
	for (int k = 0; k < 3; k++) {
		const uint32_t steps =
			SAMPLE_DELTA(edges.dx[k], edges.dy[k], BC_MAX_SAMPLES, sample) +
			(triangle->edge_fractions >> 8 * k & 0xff);
		edges.value[k] += (uint32_t)((int32_t)steps >> SAMPLE_GRID_BITS);
	}
	edges.value[3] += SAMPLE_DELTA(triangle->depth_steps[BC_X], triangle->depth_steps[BC_Y],
				       BC_MAX_SAMPLES, sample);
	return edges;
}

BC_INLINE uint32_t evaluate_edge(const struct edge_functions *edges, int k, int x, int y)
{
	return edges->value[k] + edges->dx[k] * (uint32_t)x + edges->dy[k] * (uint32_t)y;
}

BC_INLINE vint evaluate_edge_row(const struct edge_functions *edges, int k, int x, int y)
{
	return v_broadcast_u32(evaluate_edge(edges, k, x, y)) +
	       v_ramp(v_broadcast_u32(edges->dx[k]));
}

/* Returns sorted keys whose low 32 bits index tile->deferred. */
BC_INLINE const uint64_t *sort_deferred(struct tile *tile, bool front_to_back)
{
	for (int i = 0; i < tile->deferred_count; i++) {
		uint32_t depth = (uint32_t)BC_MAX(tile->deferred[i].sort_depth, 0) >> 6;
		tile->deferred_keys[0][i] =
			(uint64_t)(front_to_back ? ~depth : depth) << 32 | (uint32_t)i;
	}
	return sort_keys(tile->deferred_keys[0], tile->deferred_keys[1],
			 (size_t)tile->deferred_count);
}

#endif
