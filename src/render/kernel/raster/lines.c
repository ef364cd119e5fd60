/* Rasterizes lines with a DDA, and points as squares. */
#include "render/kernel/geometry/project.h"
#include "render/kernel/raster/fragment_queue.h"

#define SLOPE_BITS 30
/* Exceeds the accumulated DDA error, so that a line midway between two pixels rounds
 * consistently. */
#define TIE_BREAK (1 << (STEP_BITS - 12))

/* Lines, parameterized from the low end of their major axis. */
struct lines {
	vint steep, low, high, minor, slope;
	vint depth, depth_step, visibility;
};

/* The part of each line inside the tile, for one sample index. */
struct spans {
	alignas(32) uint32_t start[BC_LANES], pitch[BC_LANES], length[BC_LANES];
	alignas(32) uint32_t minor[BC_LANES], step[BC_LANES];
	alignas(32) uint32_t last_minor[BC_LANES], minor_pitch[BC_LANES];
	alignas(32) uint32_t depth[BC_LANES], depth_step[BC_LANES], visibility[BC_LANES];
};

/* With a line priority, endpoints move to pixel centers, as in Bresenham's algorithm. */
BC_INLINE void fetch_endpoints(const struct tile *tile, const struct primitive_list *list,
			       int first, struct vquad screen[3])
{
	UNROLLED
	for (int k = 0; k < 2; k++) {
		screen[k] = fetch_vertex(tile->state.vertices[SCREEN_POSITIONS],
					 &list->vertex_offsets[k][first]);
		for (int axis = BC_X; axis <= BC_Y && tile->state.shader->get_line_priority; axis++)
			screen[k].component[axis] =
				(screen[k].component[axis] + PIXEL / 2) & v_broadcast(-PIXEL);
	}
	screen[2] = screen[0];
}

BC_INLINE vint get_radius(const struct tile *tile, const struct vquad *end)
{
	return tile->state.topology == BC_POINTS
		       ? compute_point_radius(tile->state.draw, (vreal)end->component[BC_W])
		       : v_broadcast(PIXEL / 2);
}

BC_INLINE vint compute_bounds(const struct tile *tile, const struct vquad screen[3], vint box[4])
{
	const vint *a = screen[0].component, *b = screen[1].component;
	const vint low[2] = { v_min(a[BC_X], b[BC_X]), v_min(a[BC_Y], b[BC_Y]) };
	const vint high[2] = { v_max(a[BC_X], b[BC_X]), v_max(a[BC_Y], b[BC_Y]) };
	return compute_pixel_box(
		tile, low, high,
		get_radius(tile, screen) + v_broadcast(SAMPLE_RADIUS(tile->sample_count) + 1), box);
}

static bool cull_primitives(struct tile *tile, struct primitives primitives,
			    struct primitive_list *list)
{
	struct lane_boxes bounds = EMPTY_LANE_BOXES;
	int kept = 0;
	unpack_indices(list, primitives.indices, primitives.count, BC_LINES);
	for (int i = 0; i < list->count; i += BC_LANES) {
		struct vquad screen[3];
		vint box[4];
		fetch_endpoints(tile, list, i, screen);
		vint culled = compute_bounds(tile, screen, box) | get_tail_mask(i, list->count);
		include_boxes(&bounds, box, culled);
		kept = compact_primitives(list, kept, primitives, i, culled);
	}
	if (!finish_culling(tile, list, kept))
		return false;
	prepare_lane_boxes(tile, &bounds, true);
	return true;
}

BC_INLINE void begin_batch(const struct tile *tile, const struct primitive_list *list, int first,
			   struct primitive_batch *batch)
{
	batch->list = list;
	batch->first = first;
	batch->back_facing = v_broadcast(0);
	fetch_endpoints(tile, list, first, batch->screen);
	compute_bounds(tile, batch->screen, batch->box);
}

/* Attributes vary only along the major axis: vertex 2 is one pixel away on the minor axis. */
BC_INLINE void set_up_lines(struct tile *tile, struct primitive_batch *batch, struct lines *lines)
{
	const struct shader *shader = tile->state.shader;
	const vint *from = batch->screen[0].component, *to = batch->screen[1].component;
	const vint delta[2] = { to[BC_X] - from[BC_X], to[BC_Y] - from[BC_Y] };
	const vint steep = v_greater(v_abs(delta[BC_Y]), v_abs(delta[BC_X]));
	const vint major = v_select(steep, delta[BC_Y], delta[BC_X]), reversed = v_sign_mask(major);
	const vint start = v_select(steep, from[BC_Y], from[BC_X]);
	const vint third[2] = { steep & v_broadcast(-PIXEL), ~steep & PIXEL };
	struct vreciprocal area =
		r_reciprocal(r_from_int(v_max(v_abs(major), v_broadcast(1)) * PIXEL, 0));
	batch->gradients = compute_gradients(batch->screen, delta, third, area, reversed);
	vint minor = v_negate_where(reversed, v_select(steep, delta[BC_X], delta[BC_Y]));
	const vreal bias = r_from_int(v_broadcast(tile->state.draw->line_depth_bias), DEPTH_BITS);
	UNROLLED
	for (int k = 0; k < 3; k++) {
		vint *end = batch->screen[k].component;
		end[BC_DEPTH] =
			(vint)((vreal)end[BC_DEPTH] + r_multiply((vreal)end[BC_W], bias, Q_BITS));
	}
	vint depth[3];
	compute_depth_plane(batch, depth);
	vint depth_step = v_select(steep, depth[2], depth[1]) << SAMPLE_GRID_BITS,
	     end = v_max(start, start + major);
	if (shader->get_line_priority) {
		depth[0] = shader->get_line_priority(tile, batch);
		depth_step = v_broadcast(0);
		end += 1;
	}
	*lines = (struct lines){
		.steep = steep,
		.low = v_min(start, start + major),
		.high = end,
		/* At the low end, so that ties round alike in either direction. */
		.minor = v_select(steep, from[BC_X], from[BC_Y]) - (minor & reversed),
		.slope = r_to_int(r_divide(r_from_int(minor * PIXEL, 0), area, SLOPE_BITS),
				  SLOPE_BITS, SLOPE_BITS),
		.depth = depth[0],
		.depth_step = depth_step,
		.visibility = shader->set_up(tile, batch),
	};
}

BC_INLINE void compute_spans(const struct tile *tile, const struct lines *lines, int sample,
			     struct spans *spans)
{
	const vint steep = lines->steep, last_x = v_broadcast(tile->last_x),
		   last_y = v_broadcast(tile->last_y);
	const vint x = v_broadcast(get_sample_position(tile->sample_count, sample, BC_X));
	const vint y = v_broadcast(get_sample_position(tile->sample_count, sample, BC_Y));
	const vint low = lines->low - v_select(steep, y, x),
		   high = lines->high - v_select(steep, y, x);
	const vint first =
		v_max(v_shift_right_signed(low + (PIXEL - 1), BC_SUBPIXEL_BITS), v_broadcast(0));
	const vint last = v_min(v_shift_right_signed(high - 1, BC_SUBPIXEL_BITS),
				v_select(steep, last_y, last_x));
	const vint distance = first * PIXEL - low,
		   minor = lines->minor - v_select(steep, x, y) + PIXEL / 2;
	/* The exact start position would overflow for a line far from the tile. */
	const vint estimate = minor + v_multiply_wide(lines->slope, distance, SLOPE_BITS);
	const vint is_distant = v_greater(v_abs(estimate), v_broadcast(2 * BC_TILE_WIDTH * PIXEL));
	const int extra_bits = STEP_BITS - BC_SUBPIXEL_BITS;
	const vint pitch = v_select(steep, v_broadcast(PITCH), v_broadcast(1));
	v_store(spans->start, first * pitch + v_broadcast(sample * SAMPLE_BUFFER_SIZE));
	v_store(spans->pitch, pitch);
	v_store(spans->length, v_max(last - first + 1, v_broadcast(0)) & ~is_distant);
	v_store(spans->minor,
		(minor << extra_bits) + TIE_BREAK +
			v_multiply_wide(lines->slope, distance, SLOPE_BITS - extra_bits));
	v_store(spans->step, v_shift_right_signed(lines->slope, SLOPE_BITS - STEP_BITS));
	v_store(spans->last_minor, v_select(steep, last_x, last_y));
	v_store(spans->minor_pitch, PITCH + 1 - pitch);
	v_store(spans->depth, lines->depth + lines->depth_step * first);
	v_store(spans->depth_step, lines->depth_step);
	v_store(spans->visibility, lines->visibility);
}

BC_INLINE void emit_fragments(struct fragment_queue *fragments, const struct spans *spans, int i)
{
	vint offset = v_broadcast_u32(spans->start[i]) + v_ramp(v_broadcast_u32(spans->pitch[i]));
	vint position = v_broadcast_u32(spans->minor[i]) + v_ramp(v_broadcast_u32(spans->step[i]));
	vint depth =
		v_broadcast_u32(spans->depth[i]) + v_ramp(v_broadcast_u32(spans->depth_step[i]));
	int next = fragments->count;
	fragments->count += (int)spans->length[i];
	for (const int end = fragments->count;;) {
		const vint minor = position >> STEP_BITS;
		const vint outside = v_greater(minor, v_broadcast_u32(spans->last_minor[i]));
		/* Fragments outside the tile are redirected to the padding of row 0. */
		v_store(&fragments->offset[next], v_select(outside, v_broadcast(BC_TILE_WIDTH),
							   offset + minor * spans->minor_pitch[i]));
		v_store(&fragments->depth[next], depth);
		v_store(&fragments->visibility[next], v_broadcast_u32(spans->visibility[i]));
		next += BC_LANES;
		if (next >= end)
			return;
		offset += spans->pitch[i] * BC_LANES;
		position += spans->step[i] * BC_LANES;
		depth += spans->depth_step[i] * BC_LANES;
	}
}

void draw_lines(struct tile *tile, struct primitives primitives)
{
	struct primitive_list list;
	struct fragment_queue fragments;
	if (!cull_primitives(tile, primitives, &list))
		return;
	fragments.count = 0;
	for (int first = 0; first < list.count; first += BC_LANES) {
		struct primitive_batch batch;
		struct lines lines;
		struct spans spans;
		begin_batch(tile, &list, first, &batch);
		set_up_lines(tile, &batch, &lines);
		for (int sample = 0; sample < tile->sample_count; sample++) {
			compute_spans(tile, &lines, sample, &spans);
			for (int i = 0; i < BC_MIN(list.count - first, BC_LANES); i++) {
				emit_fragments(&fragments, &spans, i);
				if (fragments.count >= FRAGMENT_FLUSH_COUNT)
					flush_fragments(tile, &fragments);
			}
		}
	}
	flush_fragments(tile, &fragments);
}

/* Coverage includes the left and top sides of a square, and excludes the right and bottom. */
static void rasterize_points(struct tile *tile, const struct primitive_batch *batch,
			     vint visibility, int sample)
{
	const vint *center = batch->screen[0].component, radius = get_radius(tile, batch->screen);
	const vint depth = r_to_int((vreal)center[BC_DEPTH], DEPTH_BITS, DEPTH_BITS);
	vint low[2], high[2], box[4];
	for (int axis = BC_X; axis <= BC_Y; axis++) {
		low[axis] = center[axis] - radius -
			    v_broadcast(get_sample_position(tile->sample_count, sample, axis));
		high[axis] = low[axis] + 2 * radius - 1;
	}
	vint culled = compute_pixel_box(tile, low, high, v_broadcast(0), box) |
		      get_tail_mask(batch->first, batch->list->count);
	EACH_BIT (i, v_movemask(~culled)) {
		const int right = (int)box[BC_RIGHT][i], bottom = (int)box[BC_BOTTOM][i];
		for (int x = (int)box[BC_LEFT][i]; x <= right; x += BC_LANES)
			for (int y = (int)box[BC_TOP][i]; y <= bottom; y++)
				update_visibility(get_samples(tile, sample, x, y),
						  get_tail_mask(x, right + 1),
						  v_broadcast_u32(depth[i]),
						  v_broadcast_u32(visibility[i]));
	}
}

void draw_points(struct tile *tile, struct primitives points)
{
	struct primitive_list list;
	if (!cull_primitives(tile, points, &list))
		return;
	for (int first = 0; first < list.count; first += BC_LANES) {
		struct primitive_batch batch = { .gradients.shift =
							 v_broadcast(ORIGIN_OFFSET_BITS) };
		begin_batch(tile, &list, first, &batch);
		vint visibility = tile->state.shader->set_up(tile, &batch);
		for (int sample = 0; sample < tile->sample_count; sample++)
			rasterize_points(tile, &batch, visibility, sample);
	}
}
