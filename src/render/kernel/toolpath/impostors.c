/* Draws spans that are only a few pixels thick, without triangles.
 *
 * All faces of such a span have one color, and it is so short that its projection is nearly
 * parallel. So one hexagon, the outline of its box, replaces up to six triangles. */
#include "render/kernel/toolpath/hexagons.h"
#include "render/kernel/toolpath/projection.h"
#include "render/kernel/toolpath/unpack.h"

/* The center line of a box, and half of its width and height as vectors, in stored positions. */
struct boxes {
	vreal ends[2][3], left[2], half_height;
};

BC_INLINE struct boxes get_boxes(const struct segments *segments)
{
	struct boxes boxes = { .half_height = r_from_int(segments->height >> 1, 0) };
	const vreal scaled_width =
		r_from_int(segments->half_width + (segments->half_width >> 7), 0);
	vreal forward[2];
	UNROLLED
	for (int axis = 0; axis < 2; axis++)
		forward[axis] =
			r_multiply(scaled_width, r_from_int(segments->direction[axis], 7), 7);
	boxes.left[0] = -forward[1];
	boxes.left[1] = forward[0];
	UNROLLED
	for (int end = 0; end < 2; end++) {
		/* A square end fills the join. It stops short of the outer corner of the miter,
		 * where it would be coplanar with the side of its neighbor. */
		const vint extension = v_select(
			has_flag(segments, end ? BC_SEGMENT_END_CAP : BC_SEGMENT_START_CAP),
			v_broadcast(CAP_EXTENSION),
			v_abs(segments->miters[end]) * 3 / 4 + JOIN_EXTENSION);
		const vreal factor = r_from_int(end ? extension : -extension, BC_MITER_BITS);
		UNROLLED
		for (int axis = 0; axis < 2; axis++)
			boxes.ends[end][axis] = r_from_int(segments->ends[end][axis], 0) +
						r_multiply(forward[axis], factor, BC_MITER_BITS);
		boxes.ends[end][2] = r_from_int(segments->ends[end][2], 0) - boxes.half_height;
	}
	return boxes;
}

/* Lengthens an axis by a subpixel, so that rounding opens no cracks between neighbors. */
BC_INLINE vint round_outward(vint component)
{
	return component + (v_sign_mask(component) | 1);
}

/* Sets the center and axes of hexagons. */
BC_INLINE void project_boxes(const struct line_projection *projection, struct boxes *boxes,
			     struct hexagons *hexagons)
{
	const struct clip_row *rows = projection->rows;
	const struct projected_lines lines = project_lines(projection, boxes->ends);
	vreal left[4], up[4];
	UNROLLED
	for (int row = 0; row < 4; row++) {
		left[row] = r_multiply(rows[row].factor[0], boxes->left[0], BC_POSITION_BITS) +
			    r_multiply(rows[row].factor[1], boxes->left[1], BC_POSITION_BITS);
		up[row] = r_multiply(rows[row].factor[2], boxes->half_height, BC_POSITION_BITS);
	}

	/* The cross section is projected by the derivative at the nearer end, where it is largest.
	 */
	const struct vreciprocal inverse_w = r_reciprocal(r_min(lines.w[0], lines.w[1]));
	UNROLLED
	for (int axis = BC_X; axis <= BC_Y; axis++) {
		const vint half_change =
			v_shift_right_signed(lines.ends[1][axis] - lines.ends[0][axis], 1);
		const vint center = lines.ends[0][axis] + half_change;
		const vreal slope = r_from_int(center, GUARD_SUBPIXEL_BITS);
		hexagons->center[axis] = center + projection->frame_center[axis];
		hexagons->axes[0][axis] = round_outward(half_change);
		hexagons->axes[1][axis] = to_subpixels(
			left[axis] - r_multiply(slope, left[BC_W], GUARD_SUBPIXEL_BITS), inverse_w);
		hexagons->axes[2][axis] = round_outward(to_subpixels(
			up[axis] - r_multiply(slope, up[BC_W], GUARD_SUBPIXEL_BITS), inverse_w));
	}
	const vint start_depth = to_depth(lines.depth[0], lines.inverse_w[0]);
	hexagons->axes[0][BC_DEPTH] =
		v_shift_right_signed(to_depth(lines.depth[1], lines.inverse_w[1]) - start_depth, 1);
	hexagons->center[BC_DEPTH] = start_depth + hexagons->axes[0][BC_DEPTH];
	const vreal depth = r_from_int(hexagons->center[BC_DEPTH], DEPTH_BITS);
	hexagons->axes[1][BC_DEPTH] =
		to_depth(left[BC_DEPTH] - r_multiply(depth, left[BC_W], DEPTH_BITS), inverse_w);
	hexagons->axes[2][BC_DEPTH] =
		to_depth(up[BC_DEPTH] - r_multiply(depth, up[BC_W], DEPTH_BITS), inverse_w);
}

/* The tile's state refers to triangles, which must outlive its use. */
static void set_draw_state(struct tile *tile, const struct bc_draw *draw, uint32_t material,
			   struct bc_meshlet *triangles)
{
	struct draw_state *state = &tile->state;
	*triangles = (struct bc_meshlet){ .material = material, .topology = BC_TRIANGLES };
	state->draw = draw;
	state->meshlet = triangles;
	state->shader = tile->shader;
	state->attributes = 0;
	resolve_draw_state(state);
}

bool supports_impostors(struct tile *tile, const struct bc_draw *draw, uint32_t material)
{
	if (draw->segments->roundness > 0 || tile->pass->shading == BC_SHADING_AREA)
		return false;
	struct bc_meshlet triangles;
	set_draw_state(tile, draw, material, &triangles);
	return tile->state.topology == BC_TRIANGLES && !tile->state.attributes;
}

void draw_impostors(struct tile *tile, const struct bc_draw *draw, uint32_t material,
		    struct span_list *spans)
{
	static_assert(MAX_SPANS <= MAX_HEXAGONS, "a list of spans fits the queue");
	struct line_projection projection;
	struct hexagon_queue queue;
	init_line_projection(&projection, tile, draw);
	init_hexagon_queue(&queue);
	pad_span_list(spans);
	for (int i = 0; i < spans->count; i += BC_LANES) {
		const struct segments segments = load_segments(draw->segments, spans->segment + i);
		const struct facing facing = get_facing(draw, &segments);
		struct boxes boxes = get_boxes(&segments);
		struct hexagons hexagons;
		vint side, up;
		trim_lines(boxes.ends, spans, i);
		project_boxes(&projection, &boxes, &hexagons);
		get_flat_normal(draw->segments, &segments, &facing, &side, &up);
		hexagons.normal = pack_normal(&segments, &facing, side, up);
		hexagons.is_in_floor = has_flag(&segments, BC_SEGMENT_SKIN);
		queue_hexagons(tile, &queue, &hexagons, get_tail_mask(i, spans->count));
	}
	struct bc_meshlet triangles;
	set_draw_state(tile, draw, material, &triangles);
	draw_hexagons(tile, &queue);
}
