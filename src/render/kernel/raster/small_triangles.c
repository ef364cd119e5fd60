#include "render/kernel/raster/small_triangles.h"

BC_INLINE void rasterize_triangle(uint32_t *sample_buffers, const struct small_triangles *small,
				  size_t i, int sample_count, bool has_inline_normals)
{
	const int plane_count = VISIBILITY_PLANE + has_inline_normals;
	vint value[SMALL_PLANE_COUNT], dy[SMALL_PLANE_COUNT],
		offset[BC_MAX_SAMPLES][SMALL_PLANE_COUNT];
	int shifts[SMALL_PLANE_COUNT];
	value[VISIBILITY_PLANE] = v_broadcast_u32(small->value[VISIBILITY_PLANE][i]);
	UNROLLED
	for (int k = 0; k < plane_count; k++) {
		const vint dx = v_broadcast_u32(small->dx[k][i]);
		dy[k] = v_broadcast_u32(small->dy[k][i]);
		UNROLLED
		for (int s = 0; s < sample_count; s++)
			offset[s][k] = SAMPLE_DELTA(dx, dy[k], sample_count, s);
		shifts[k] = sample_count > 1 && k != VISIBILITY_PLANE ? SAMPLE_GRID_BITS : 0;
		dy[k] <<= shifts[k];
		value[k] = v_broadcast_u32(small->value[k][i]) + v_ramp(dx << shifts[k]);
	}
	const uint32_t height = small->height[i];
	uint32_t *column = sample_buffers + small->offset[i];
	for (int width = (int)small->width[i];; column += BC_LANES) {
		vint row[SMALL_PLANE_COUNT] = { value[0], value[1], value[2], value[3], value[4] };
		uint32_t *samples = column, *end = column + height * PITCH;
		do {
			UNROLLED
			for (int s = 0; s < sample_count; s++)
				update_visibility(samples + s * SAMPLE_BUFFER_SIZE,
						  (row[0] + offset[s][0]) |
							  (row[1] + offset[s][1]) |
							  (row[2] + offset[s][2]),
						  row[DEPTH_PLANE] + offset[s][DEPTH_PLANE],
						  row[VISIBILITY_PLANE]);
			UNROLLED
			for (int k = 0; k < plane_count; k++)
				row[k] += dy[k];
			samples += PITCH;
		} while (samples != end);
		width -= BC_LANES;
		if (width <= 0)
			break;
		/* Most triangles have one column, so these are not kept in registers. */
		UNROLLED
		for (int k = 0; k < plane_count; k++)
			value[k] += v_broadcast_u32(small->dx[k][i]) * BC_LANES << shifts[k];
	}
}

/* One lane's values of the planes, or their gradients. */
struct plane_values {
	uint32_t edges[3], depth, visibility;
};

BC_INLINE struct plane_values load_values(const uint32_t planes[SMALL_PLANE_COUNT][SMALL_CAPACITY],
					  size_t i, bool has_visibility)
{
	return (struct plane_values){ { planes[0][i], planes[1][i], planes[2][i] },
				      planes[DEPTH_PLANE][i],
				      has_visibility ? planes[VISIBILITY_PLANE][i] : 0 };
}

BC_INLINE struct plane_values add_values(struct plane_values a, struct plane_values b)
{
	return (struct plane_values){ { a.edges[0] + b.edges[0], a.edges[1] + b.edges[1],
					a.edges[2] + b.edges[2] },
				      a.depth + b.depth,
				      a.visibility + b.visibility };
}

BC_INLINE bool is_inside(struct plane_values values)
{
	return (int32_t)(values.edges[0] | values.edges[1] | values.edges[2]) >= 0;
}

/* With one lane and one sample, a row can end where it leaves the triangle. */
BC_INLINE void rasterize_span(uint32_t *sample, const uint32_t *end, struct plane_values values,
			      struct plane_values dx)
{
	for (; !is_inside(values); values = add_values(values, dx))
		if (++sample == end)
			return;
	do {
		update_visibility(sample, v_broadcast(0), v_broadcast_u32(values.depth),
				  v_broadcast_u32(values.visibility));
		values = add_values(values, dx);
	} while (is_inside(values) && ++sample != end);
}

BC_INLINE void rasterize_spans(uint32_t *sample_buffers, const struct small_triangles *small,
			       size_t i, bool has_inline_normals)
{
	const struct plane_values dx = load_values(small->dx, i, has_inline_normals),
				  dy = load_values(small->dy, i, has_inline_normals);
	struct plane_values values = load_values(small->value, i, true);
	const uint32_t width = small->width[i];
	uint32_t *row = sample_buffers + small->offset[i];
	for (uint32_t height = small->height[i];; row += PITCH, values = add_values(values, dy)) {
		rasterize_span(row, row + width, values, dx);
		if (!--height)
			break;
	}
}

BC_INLINE void rasterize_triangles(struct tile *tile, const struct small_triangles *small,
				   int sample_count, bool has_inline_normals)
{
	for (int i = 0, count = small->count; i < count; i++)
		if (BC_LANES == 1 && sample_count == 1)
			rasterize_spans(tile->sample_buffers, small, small->order[i],
					has_inline_normals);
		else
			rasterize_triangle(tile->sample_buffers, small, small->order[i],
					   sample_count, has_inline_normals);
}

void draw_small_triangles(struct tile *tile, const struct small_triangles *small)
{
#ifdef HAS_TINY_RASTERIZER
	if (small->are_all_tiny) {
		draw_tiny_triangles(tile, small);
		return;
	}
#endif
	if (tile->sample_count > 1 && small->has_inline_normals)
		rasterize_triangles(tile, small, BC_MAX_SAMPLES, true);
	else if (tile->sample_count > 1)
		rasterize_triangles(tile, small, BC_MAX_SAMPLES, false);
	else if (small->has_inline_normals)
		rasterize_triangles(tile, small, 1, true);
	else
		rasterize_triangles(tile, small, 1, false);
}
