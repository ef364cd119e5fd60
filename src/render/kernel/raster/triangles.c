/* Triangle culling and set-up.
 *
 * An edge function is a (x - x0) + b (y - y0), positive inside. The top-left rule assigns the
 * samples that lie exactly on an edge. */
#include "render/kernel/raster/edge_functions.h"
#include "render/kernel/raster/small_triangles.h"
#include "render/kernel/shade/inline_normals.h"

/* Up to this extent, every pixel of the bounding box is tested. */
#define SMALL_MAX_EXTENT (26 * PIXEL)
/* Up to this extent, the area fits 32 bits. */
#define AREA32_MAX_EXTENT (128 * PIXEL - 1)
/* A triangle longer than this and under THIN_MAX_THICKNESS pixels thick is drawn by edge
 * walking. */
#define THIN_MIN_EXTENT (20 * PIXEL)
#define THIN_MAX_THICKNESS 3
/* Far exceeds the rounding error of a depth plane. */
#define OCCLUSION_MARGIN (1U << (DEPTH_BITS - 10))

struct triangle_metrics {
	vint edges[2][2]; /* from vertex 0 to vertices 1 and 2 */
	vint area;        /* twice the signed area, positive if clockwise */
	vint extent, empty;
};

BC_INLINE struct triangle_metrics
compute_triangle_metrics(const struct tile *tile, const struct vquad screen[3], vint box[4])
{
	struct triangle_metrics metrics;
	vint low[2], high[2];
	UNROLLED
	for (int axis = BC_X; axis <= BC_Y; axis++) {
		vint a = screen[0].component[axis], b = screen[1].component[axis],
		     c = screen[2].component[axis];
		low[axis] = v_min(v_min(a, b), c);
		high[axis] = v_max(v_max(a, b), c);
		metrics.edges[0][axis] = b - a;
		metrics.edges[1][axis] = c - a;
	}
	metrics.area = metrics.edges[0][BC_X] * metrics.edges[1][BC_Y] -
		       metrics.edges[0][BC_Y] * metrics.edges[1][BC_X];
	metrics.extent = v_max(high[BC_X] - low[BC_X], high[BC_Y] - low[BC_Y]);
	metrics.empty = compute_pixel_box(tile, low, high,
					  v_broadcast(SAMPLE_RADIUS(tile->sample_count)), box);
	return metrics;
}

/* With y downward, a front face is clockwise only under a mirroring transform. */
BC_INLINE vint is_back_facing(const struct draw_state *state, vint area)
{
	return state->draw->mirrored ? v_sign_mask(area) : v_greater(area, v_broadcast(0));
}

BC_INLINE vint is_face_culled(const struct draw_state *state, vint area)
{
	return v_equal(area, v_broadcast(0)) |
	       (is_back_facing(state, area) & v_broadcast(-(int)state->cull_back_faces));
}

/* Separating axis test: negative where the tile is entirely outside one edge. Products are in pixel
 * units, and margin covers their rounding error. */
BC_INLINE vint is_outside_edges(const struct tile *tile, const struct vquad screen[3],
				const struct triangle_metrics *metrics)
{
	const int bits = 2 * BC_SUBPIXEL_BITS, margin = 8;
	const vint half[2] = { v_broadcast(tile->last_x / 2 + 2),
			       v_broadcast(tile->last_y / 2 + 2) };
	const vint area = v_multiply_wide(metrics->edges[0][BC_X], metrics->edges[1][BC_Y], bits) -
			  v_multiply_wide(metrics->edges[0][BC_Y], metrics->edges[1][BC_X], bits);
	const vint minimum = v_min(area, v_broadcast(0)), maximum = v_max(area, v_broadcast(0));
	vint separated = {};
	UNROLLED
	for (int k = 0; k < 3; k++) {
		const vint *from = screen[k].component, *to = screen[(k + 1) % 3].component;
		const vint a = from[BC_Y] - to[BC_Y], b = to[BC_X] - from[BC_X];
		const vint at_center =
			v_multiply_wide(a, v_broadcast(tile->last_x * PIXEL / 2) - from[BC_X],
					bits) +
			v_multiply_wide(b, v_broadcast(tile->last_y * PIXEL / 2) - from[BC_Y],
					bits);
		const vint radius =
			((v_abs(a) * half[BC_X] + v_abs(b) * half[BC_Y]) >> BC_SUBPIXEL_BITS) +
			margin;
		separated |= (at_center + radius - minimum) | (maximum - at_center + radius);
	}
	return separated;
}

BC_INLINE bool is_outside_tile_range(const uint32_t *const vertices[3], int axis, int last)
{
	const uint32_t end = (uint32_t)(last + 1) * PIXEL, a = vertices[0][axis],
		       b = vertices[1][axis], c = vertices[2][axis];
	return (((a + PIXEL / 2) & (b + PIXEL / 2) & (c + PIXEL / 2)) |
		((end - a) & (end - b) & (end - c))) >>
	       31;
}

/* A cheap, conservative test, with which a scalar kernel drops most triangles of other tiles. */
[[gnu::noinline]] static struct primitives drop_distant_triangles(const struct tile *tile,
								  struct primitives triangles,
								  struct primitive_list *list)
{
	const uint32_t *positions = tile->state.vertices[SCREEN_POSITIONS];
	const int last_x = tile->last_x, last_y = tile->last_y;
	int kept = 0;
	for (int i = 0; i < triangles.count; i++) {
		const uint32_t packed = triangles.indices[i];
		const uint32_t *const vertices[3] = { positions + 4 * (packed & 0xff),
						      positions + 4 * (packed >> 8 & 0xff),
						      positions + 4 * (packed >> 16 & 0xff) };
		if (is_outside_tile_range(vertices, BC_Y, last_y) ||
		    is_outside_tile_range(vertices, BC_X, last_x))
			continue;
		list->indices[kept] = packed;
		list->normals[kept++] = triangles.normals[i];
	}
	return (struct primitives){ list->indices, list->normals, kept };
}

/* Negative where a triangle covers no sample of the tile, as far as a quick test can tell. */
BC_INLINE vint is_culled(const struct tile *tile, const struct vquad screen[3],
			 const struct triangle_metrics *metrics)
{
	const vint culled =
		metrics->empty | (is_face_culled(&tile->state, metrics->area) &
				  ~v_greater(metrics->extent, v_broadcast(AREA32_MAX_EXTENT)));
	const vint large = v_greater(metrics->extent, v_broadcast(2 * SMALL_MAX_EXTENT));
	return v_any_negative(large & ~culled)
		       ? culled | (large & is_outside_edges(tile, screen, metrics))
		       : culled;
}

/* A scalar kernel has no lanes to fill. Where no set-up data depends on the count of triangles, it
 * culls during set-up, and so computes their metrics once. */
BC_INLINE bool culls_during_set_up(const struct draw_state *state)
{
	return BC_LANES == 1 && state->has_constant_colors;
}

static bool cull_primitives(struct tile *tile, struct primitives triangles,
			    struct primitive_list *list)
{
	if (BC_LANES == 1)
		triangles = drop_distant_triangles(tile, triangles, list);
	if (culls_during_set_up(&tile->state))
		return finish_culling(tile, list, triangles.count);
	int kept = 0, large_count = 0;
	unpack_indices(list, triangles.indices, triangles.count, BC_TRIANGLES);
	for (int i = 0; i < list->count; i += BC_LANES) {
		struct vquad screen[3];
		vint box[4];
		fetch_vertices(&tile->state, SCREEN_POSITIONS, list, i, screen);
		const struct triangle_metrics metrics = compute_triangle_metrics(tile, screen, box);
		const vint culled =
			is_culled(tile, screen, &metrics) | get_tail_mask(i, list->count);
		large_count += count_lanes(v_movemask(
			v_greater(metrics.extent, v_broadcast(SMALL_MAX_EXTENT)) & ~culled));
		kept = compact_primitives(list, kept, triangles, i, culled);
	}
	/* A block with both inline normals and references is shaded twice. */
	tile->state.allows_inline_normals &= large_count * 4 < kept;
	return finish_culling(tile, list, kept);
}

/* Recomputes in 64 bits the areas that may overflow 32. Returns the right shift applied to each. */
static vint compute_wide_areas(struct triangle_metrics *metrics, unsigned lanes)
{
	uint32_t exponent[BC_LANES] = {};
	EACH_BIT (i, lanes) {
		int64_t area = (int64_t)(int32_t)metrics->edges[0][BC_X][i] *
				       (int32_t)metrics->edges[1][BC_Y][i] -
			       (int64_t)(int32_t)metrics->edges[0][BC_Y][i] *
				       (int32_t)metrics->edges[1][BC_X][i];
		int excess = BC_MAX(33 - __builtin_clrsbll(area), 0);
		metrics->area[i] = (uint32_t)(area >> excess);
		exponent[i] = (uint32_t)excess;
	}
	return v_load(exponent);
}

BC_INLINE void store_small_triangles(struct small_triangles *small,
				     const struct primitive_batch *batch,
				     const struct triangle_metrics *metrics, vint reversed,
				     const vint depth[3], int sample_count)
{
	const int i = batch->first, step_shift = sample_count > 1 ? 0 : SAMPLE_GRID_BITS;
	const int edge_shift = BC_SUBPIXEL_BITS - SAMPLE_GRID_BITS;
	const vint left = batch->box[BC_LEFT], top = batch->box[BC_TOP];
	/* Edges 0 and 2 meet at vertex 0, and the three functions add up to the area. */
	vint a[3] = { [0] = v_negate_where(~reversed, metrics->edges[0][BC_Y]),
		      [2] = v_negate_where(reversed, metrics->edges[1][BC_Y]) };
	vint b[3] = { [0] = v_negate_where(reversed, metrics->edges[0][BC_X]),
		      [2] = v_negate_where(~reversed, metrics->edges[1][BC_X]) };
	const vint x = left * PIXEL - batch->screen[0].component[BC_X],
		   y = top * PIXEL - batch->screen[0].component[BC_Y];
	vint value[3] = { [0] = a[0] * x + b[0] * y, [2] = a[2] * x + b[2] * y };
	a[1] = -(a[0] + a[2]);
	b[1] = -(b[0] + b[2]);
	value[1] = batch->area - value[0] - value[2];
	UNROLLED
	for (int k = 0; k < 3; k++) {
		v_store(&small->value[k][i], value[k] + get_edge_bias(a[k], b[k]));
		v_store(&small->dx[k][i], a[k] << (edge_shift + step_shift));
		v_store(&small->dy[k][i], b[k] << (edge_shift + step_shift));
	}
	v_store(&small->value[DEPTH_PLANE][i],
		depth[0] + ((depth[1] * left + depth[2] * top) << SAMPLE_GRID_BITS));
	v_store(&small->dx[DEPTH_PLANE][i], depth[1] << step_shift);
	v_store(&small->dy[DEPTH_PLANE][i], depth[2] << step_shift);
	v_store(&small->offset[i], top * PITCH + left);
	v_store(&small->width[i], batch->box[BC_RIGHT] - left + 1);
	v_store(&small->height[i], batch->box[BC_BOTTOM] - top + 1);
}

/* The maximum number of adjacent samples across a thin triangle; 0 for other triangles. */
BC_INLINE vint compute_thickness(vint extent, vint area, vint exponent)
{
	const vint is_long = v_greater(extent, v_broadcast(THIN_MIN_EXTENT));
	if (!v_any_negative(is_long))
		return v_broadcast(0);
	/* Thickness is twice the area divided by the extent, plus the tolerance of the walk. */
	const vint scaled_area = (area >> BC_SUBPIXEL_BITS) + (extent >> 8) + 1;
	vint thickness = v_broadcast(1);
	UNROLLED
	for (uint32_t pixels = 1; pixels < THIN_MAX_THICKNESS; pixels++)
		thickness -= ~v_greater(extent * pixels, scaled_area);
	return thickness & v_greater(extent * THIN_MAX_THICKNESS, scaled_area) & is_long &
	       v_equal(exponent, v_broadcast(0));
}

/* For a scalar kernel, testing the few pixels of a box costs far less than a triangle's set-up. */
BC_INLINE bool is_first_lane_occluded(struct tile *tile, const struct primitive_batch *batch)
{
	vreal nearest = (vreal)batch->screen[0].component[BC_DEPTH];
	UNROLLED
	for (int k = 1; k < 3; k++)
		nearest = r_max(nearest, (vreal)batch->screen[k].component[BC_DEPTH]);
	const int32_t limit =
		v_extract(r_to_int(nearest, DEPTH_BITS, DEPTH_BITS) + OCCLUSION_MARGIN, 0);
	const int left = v_extract(batch->box[BC_LEFT], 0),
		  right = v_extract(batch->box[BC_RIGHT], 0);
	const unsigned blocks = bc_get_block_span(left, right);
	for (uint32_t y = batch->box[BC_TOP][0]; y <= batch->box[BC_BOTTOM][0]; y++) {
		if (blocks & ~(unsigned)tile->block_rows[0][y / BC_BLOCK_SIZE].expanded)
			return false;
		const uint32_t *depths = get_samples(tile, 0, 0, (int)y) + DEPTH_OFFSET;
		for (int x = left; x <= right; x++)
			if ((int32_t)depths[x] <= limit)
				return false;
	}
	return true;
}

/* Returns the visibility values, and stores them with their gradients. Sets *uses_setup_data unless
 * every visible triangle has inline normals. */
BC_INLINE vint set_up_shading(struct tile *tile, struct primitive_batch *batch, vint extent,
			      vint culled, vint large, struct small_triangles *small,
			      bool *uses_setup_data)
{
	struct draw_state *state = &tile->state;
	struct visibility_plane plane = {};
	vint inlined = {};
	if (state->allows_inline_normals) {
		inlined = set_up_inline_normals(tile, batch, extent, v_sign_mask(culled) | large,
						&plane);
		small->has_inline_normals |= v_any_negative(inlined);
		v_store(&small->dx[VISIBILITY_PLANE][batch->first], plane.dx & inlined);
		v_store(&small->dy[VISIBILITY_PLANE][batch->first], plane.dy & inlined);
	}
	if (!state->allows_inline_normals || v_any_negative(~(inlined | culled))) {
		*uses_setup_data = true;
		if (state->allows_inline_normals)
			transform_attributes(state);
		batch->has_inline_normal = inlined;
		plane.value = v_select(inlined, plane.value, state->shader->set_up(tile, batch));
	} else {
		tile->setup_end += state->setup_size *
				   (uint32_t)BC_MIN(batch->list->count - batch->first, BC_LANES);
	}
	v_store(&small->value[VISIBILITY_PLANE][batch->first], plane.value);
	return plane.value;
}

static void prepare_small_triangles(struct tile *tile, const struct lane_boxes *bounds,
				    bool has_inline_normals)
{
	int box[4];
	reduce_lane_boxes(bounds, box);
	prepare_box(tile, box, true);
	if (!has_inline_normals)
		return;
	if (tile->inline_color != tile->state.color)
		flush_inline_normals(tile);
	tile->inline_color = tile->state.color;
	for (int row = box[BC_TOP] / BC_BLOCK_SIZE; row <= box[BC_BOTTOM] / BC_BLOCK_SIZE; row++)
		tile->inline_normals.rows[row] |= bc_get_block_span(box[BC_LEFT], box[BC_RIGHT]);
}

static void set_up_triangles(struct tile *tile, const struct primitive_list *list,
			     struct small_triangles *small)
{
	struct draw_state *state = &tile->state;
	const uint32_t setup_start = tile->setup_end;
	const vint opaque = v_broadcast(state->alpha_mode == BC_ALPHA_OPAQUE ? -1 : 0);
	struct lane_boxes small_bounds = EMPTY_LANE_BOXES, thin_bounds = EMPTY_LANE_BOXES;
	const bool tests_occlusion = BC_LANES == 1 && tile->sample_count == 1 &&
				     state->has_constant_colors && !state->depth_layer;
	bool has_occluded = false, uses_setup_data = !state->allows_inline_normals;
	vint all_spans = {};
	small->count = 0;
	small->has_inline_normals = false;
	if (state->allows_inline_normals)
		transform_inline_normals(state);
	for (int i = 0; i < list->count; i += BC_LANES) {
		struct primitive_batch batch;
		batch.list = list;
		batch.first = i;
		fetch_vertices(state, SCREEN_POSITIONS, list, i, batch.screen);
		struct triangle_metrics metrics =
			compute_triangle_metrics(tile, batch.screen, batch.box);
		if (culls_during_set_up(state) &&
		    v_any_negative(is_culled(tile, batch.screen, &metrics)))
			continue;
		if (tests_occlusion && metrics.extent[0] <= THIN_MIN_EXTENT &&
		    is_first_lane_occluded(tile, &batch)) {
			/* Everything else must be as in a vector kernel. */
			include_boxes(&small_bounds, batch.box, v_broadcast(0));
			has_occluded = true;
			continue;
		}
		const vint has_wide_area =
			v_greater(metrics.extent, v_broadcast(AREA32_MAX_EXTENT));
		vint exponent = v_any_negative(has_wide_area)
					? compute_wide_areas(&metrics, v_movemask(has_wide_area))
					: v_broadcast(0);
		vint reversed = v_sign_mask(metrics.area), area = v_abs(metrics.area), depth[3];
		batch.back_facing = is_back_facing(state, metrics.area);
		batch.gradients = compute_gradients(
			batch.screen, metrics.edges[0], metrics.edges[1],
			r_reciprocal_shift_right(r_reciprocal(r_from_int(area, 0)), exponent),
			reversed);
		compute_depth_plane(&batch, depth);
		if (state->depth_layer)
			depth[0] += compute_depth_bias(depth, state->depth_layer);
		batch.area = area;
		batch.area_exponent = exponent;

		/* Only a wide area can have escaped the test of the face. */
		const vint culled =
			get_tail_mask(i, list->count) |
			(v_any_negative(has_wide_area) ? is_face_culled(state, metrics.area)
						       : v_broadcast(0));
		const vint thickness = compute_thickness(metrics.extent, area, exponent) & opaque;
		const vint thin = v_greater(thickness, v_broadcast(0));
		const vint large = v_greater(metrics.extent, v_broadcast(SMALL_MAX_EXTENT)) | thin;
		const vint visibility = set_up_shading(tile, &batch, metrics.extent, culled, large,
						       small, &uses_setup_data);
		const unsigned visible = v_movemask(~culled),
			       deferred = v_movemask(large | ~opaque);
		include_boxes(&small_bounds, batch.box, culled | large);
		all_spans |= ((batch.box[BC_RIGHT] - batch.box[BC_LEFT]) |
			      (batch.box[BC_BOTTOM] - batch.box[BC_TOP])) &
			     ~v_sign_mask(culled);
		if (visible & deferred) {
			include_boxes(&thin_bounds, batch.box, culled | ~thin);
			defer_triangles(tile, &batch, visible & deferred, reversed, depth,
					visibility, thickness, has_wide_area);
		}
		if (visible & ~deferred) {
			store_small_triangles(small, &batch, &metrics, reversed, depth,
					      tile->sample_count);
			v_compress_store(small->order + small->count,
					 v_lane_indices() + v_broadcast(i), visible & ~deferred);
			small->count += count_lanes(visible & ~deferred);
		}
	}
	small->are_all_tiny = BC_LANES > 1 && tile->sample_count == 1 &&
			      small->count == list->count &&
			      !v_any_negative(TINY_SIZE - 1 - all_spans);
	if (!uses_setup_data)
		tile->setup_end = setup_start;
	if (small->count || has_occluded)
		prepare_small_triangles(tile, &small_bounds, small->has_inline_normals);
	if (tile->deferred_count)
		prepare_lane_boxes(tile, &thin_bounds, false);
}

void draw_triangles(struct tile *tile, struct primitives triangles)
{
	struct primitive_list list;
	struct small_triangles small;
	if (!cull_primitives(tile, triangles, &list))
		return;
	set_up_triangles(tile, &list, &small);
	draw_small_triangles(tile, &small);
	if (!tile->deferred_count || tile->state.alpha_mode == BC_ALPHA_BLEND)
		return;
	if (tile->state.alpha_mode == BC_ALPHA_MASK) {
		draw_alpha_tested(tile);
	} else {
		draw_thin_triangles(tile);
		draw_large_triangles(tile);
	}
}
