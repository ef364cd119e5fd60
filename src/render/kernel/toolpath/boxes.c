/* Culls a meshlet's segments one by one, and expands the survivors into a meshlet of triangles.
 *
 * A segment is a mitered box. At most three of its faces look toward the eye, so only those are
 * generated: a side, the top or bottom, and an end cap. All arithmetic here is in integers. */
#include "render/kernel/geometry/bounds.h"
#include "render/kernel/toolpath/unpack.h"

#define BATCH_SIZE 16
/* A box up to this size in pixels is tested against the depth buffer rather than the Hi-Z bounds.
 */
#define MAX_EXACT_TEST_SIZE 24

/* "Near" is the side that faces the eye, and "top" is the bottom if the eye is below. */
enum corner {
	NEAR_BOTTOM_START,
	NEAR_BOTTOM_END,
	FAR_TOP_START,
	FAR_TOP_END,
	NEAR_TOP_START,
	NEAR_TOP_END,
	FAR_BOTTOM_CAP, /* at the end that faces the eye */
	CORNER_COUNT,
};

enum face {
	SIDE_FACE,
	TOP_FACE,
	CAP_FACE,
	FACE_COUNT,
};

/* Arrays that are indexed by a segment's index in the batch. */
struct batch {
	uint32_t triangles[2 * FACE_COUNT][BATCH_SIZE], normals[FACE_COUNT][BATCH_SIZE];
	unsigned cap_mask;
};

BC_INLINE struct bounds get_bounds(const struct segments *segments)
{
	struct bounds bounds;
	vint radius = {};
	UNROLLED
	for (int axis = 0; axis < 3; axis++) {
		const vint start = v_shift_right_signed(segments->ends[0][axis], 1),
			   end = v_shift_right_signed(segments->ends[1][axis], 1);
		const vint margin = axis < 2 ? BC_SEGMENT_MAX_REACH(segments->half_width)
					     : segments->height >> 1;
		const vint half_size = v_abs(end - start) + margin;
		bounds.center[axis] = r_from_int(axis < 2 ? start + end : start + end - margin, 0);
		bounds.half_size[axis] = r_from_int(half_size, 0);
		radius += half_size;
	}
	bounds.radius = r_from_int(v_min(radius, v_broadcast(1 << BC_POSITION_BITS)), 0);
	return bounds;
}

/* An inner wall lies too close behind the outer one for the bound of a whole block to reject it. */
static bool is_behind_samples(struct tile *tile, const int box[4], int32_t max_depth)
{
	const unsigned blocks = bc_get_block_span(box[BC_LEFT], box[BC_RIGHT]);
	for (int sample = 0; sample < tile->sample_count; sample++) {
		for (int row = box[BC_TOP] / BC_BLOCK_SIZE; row <= box[BC_BOTTOM] / BC_BLOCK_SIZE;
		     row++)
			if (blocks & ~(unsigned)tile->block_rows[sample][row].expanded)
				return false;
		for (int x = box[BC_LEFT]; x <= box[BC_RIGHT]; x += BC_LANES) {
			const uint32_t *depths =
				get_samples(tile, sample, x, box[BC_TOP]) + DEPTH_OFFSET;
			vint min_depth = v_broadcast(INT32_MAX);
			for (int y = box[BC_TOP]; y <= box[BC_BOTTOM]; y++, depths += PITCH)
				min_depth = v_min(min_depth, v_load(depths));
			if (v_any_negative(
				    ~(v_greater(min_depth, v_broadcast(max_depth)) |
				      v_greater(v_lane_indices(), v_broadcast(box[BC_RIGHT] - x)))))
				return false;
		}
	}
	return true;
}

static bool is_segment_occluded(struct tile *tile, const int box[4], int32_t max_depth)
{
	return box[BC_RIGHT] - box[BC_LEFT] < MAX_EXACT_TEST_SIZE &&
			       box[BC_BOTTOM] - box[BC_TOP] < MAX_EXACT_TEST_SIZE
		       ? is_behind_samples(tile, box, max_depth)
		       : is_occluded(tile, box, max_depth);
}

/* Lists the segments from first to end that may be visible in the tile, and returns their count. */
static int cull_segments(struct tile *tile, const struct bc_draw *draw, uint32_t first,
			 uint32_t end, uint32_t *visible)
{
	const struct bc_rect area = tile->area;
	int count = 0;
	for (; first < end; first += BC_LANES) {
		uint32_t indices[BC_LANES], boxes[4][BC_LANES], depths[BC_LANES];
		v_store(indices, v_min(v_lane_indices() + first, v_broadcast_u32(end - 1)));
		const struct segments segments = load_segments(draw->segments, indices);
		const struct bounds bounds = get_bounds(&segments);
		vint box[4], max_depth;
		project_bounds(tile->pass, draw, &bounds, box, &max_depth);
		box[BC_LEFT] = v_max(box[BC_LEFT] - v_broadcast(area.x), v_broadcast(0));
		box[BC_TOP] = v_max(box[BC_TOP] - v_broadcast(area.y), v_broadcast(0));
		box[BC_RIGHT] =
			v_min(box[BC_RIGHT] - v_broadcast(area.x), v_broadcast(area.width - 1));
		box[BC_BOTTOM] =
			v_min(box[BC_BOTTOM] - v_broadcast(area.y), v_broadcast(area.height - 1));
		UNROLLED
		for (int side = 0; side < 4; side++)
			v_store(boxes[side], box[side]);
		v_store(depths, max_depth);
		const vint culled = (box[BC_RIGHT] - box[BC_LEFT]) |
				    (box[BC_BOTTOM] - box[BC_TOP]) |
				    (v_broadcast_u32(end - 1 - first) - v_lane_indices());
		EACH_BIT (lane, v_movemask(~culled)) {
			const int lane_box[4] = { (int)boxes[0][lane], (int)boxes[1][lane],
						  (int)boxes[2][lane], (int)boxes[3][lane] };
			visible[count] = first + lane;
			count += tile->shader->draws_edges ||
				 !is_segment_occluded(tile, lane_box, (int32_t)depths[lane]);
		}
	}
	return count;
}

/* positions[axis] + corner * stride receives each corner. */
BC_INLINE void store_corners(uint32_t *const positions[3], int stride,
			     const struct segments *segments, const struct facing *facing)
{
	/* 1/127 of the half width: a unit of the direction. */
	const vint unit = (segments->half_width >> 7) + (segments->half_width >> 14);
	const vint forward[2] = { segments->direction[0] * unit, segments->direction[1] * unit };
	const vint left[2] = { -forward[1], forward[0] };
	vint far_bottom[2][3];
	UNROLLED
	for (int end = 0; end < 2; end++) {
		const vint extension = v_select(
			has_flag(segments, end ? BC_SEGMENT_END_CAP : BC_SEGMENT_START_CAP),
			v_broadcast(CAP_EXTENSION), v_broadcast(JOIN_EXTENSION));
		UNROLLED
		for (int axis = 0; axis < 2; axis++) {
			const vint inward = v_shift_right_signed(
				end ? -forward[axis] : forward[axis], BC_MITER_BITS);
			const vint center = segments->ends[end][axis] - inward * extension;
			const vint offset = v_negate_where(
				facing->from_right, left[axis] + inward * segments->miters[end]);
			v_store(positions[axis] + (NEAR_BOTTOM_START + end) * stride,
				center + offset);
			v_store(positions[axis] + (NEAR_TOP_START + end) * stride, center + offset);
			v_store(positions[axis] + (FAR_TOP_START + end) * stride, center - offset);
			far_bottom[end][axis] = center - offset;
		}
		const vint top = segments->ends[end][2] - (segments->height & facing->from_below);
		far_bottom[end][2] =
			segments->ends[end][2] - (segments->height & ~facing->from_below);
		v_store(positions[2] + (NEAR_BOTTOM_START + end) * stride, far_bottom[end][2]);
		v_store(positions[2] + (NEAR_TOP_START + end) * stride, top);
		v_store(positions[2] + (FAR_TOP_START + end) * stride, top);
	}
	for (int axis = 0; axis < 3; axis++)
		v_store(positions[axis] + FAR_BOTTOM_CAP * stride,
			v_select(facing->from_start, far_bottom[0][axis], far_bottom[1][axis]));
}

/* vertex_normals is nullptr if the roundness is 0. */
BC_INLINE void store_normals(struct batch *batch, int first, uint32_t *vertex_normals, int stride,
			     const struct bc_toolpath_draw *draw, const struct segments *segments,
			     const struct facing *facing)
{
	const int32_t one = 1 << BC_BEAD_WEIGHT_BITS;
	const vint is_skin = has_flag(segments, BC_SEGMENT_SKIN);
	vint side, up;
	get_flat_normal(draw, segments, facing, &side, &up);
	if (!vertex_normals) {
		const vint normal = pack_normal(segments, facing, side, up);
		for (int face = 0; face < FACE_COUNT; face++)
			v_store(&batch->normals[face][first], normal);
		return;
	}
	side = v_shift_right_signed(side * (uint32_t)(one - draw->roundness), BC_BEAD_WEIGHT_BITS);
	up = v_shift_right_signed(up * (uint32_t)(one - draw->roundness), BC_BEAD_WEIGHT_BITS);
	const vint round_side = v_broadcast(draw->roundness);
	const vint round_up = v_negate_where(facing->from_below, round_side);
	v_store(&batch->normals[SIDE_FACE][first],
		pack_normal(segments, facing, side + round_side, up));
	v_store(&batch->normals[TOP_FACE][first],
		pack_normal(segments, facing, side, up + round_up));
	v_store(&batch->normals[CAP_FACE][first], v_load(&batch->normals[SIDE_FACE][first]));
	/* Each corner leans by 27 degrees from the face that its role exposes. */
	const vint corner_side = v_select(is_skin, round_side >> 1, round_side);
	const vint corner_up = v_select(is_skin, round_up, v_shift_right_signed(round_up, 1));
	const vint normals[3] = {
		pack_normal(segments, facing, side + corner_side, up - (corner_up & ~is_skin)),
		pack_normal(segments, facing, side - (corner_side & is_skin), up + round_up),
		pack_normal(segments, facing, side + corner_side, up + corner_up),
	};
	for (int corner = 0; corner < CORNER_COUNT; corner++)
		v_store(vertex_normals + corner * stride, normals[corner / 2 % 3]);
}

BC_INLINE vint make_triangle(vint a, vint b, vint c, vint is_reversed)
{
	return a | v_select(is_reversed, c << 8 | b << 16, b << 8 | c << 16);
}

BC_INLINE void store_triangles(struct batch *batch, int first, int stride,
			       const struct segments *segments, const struct facing *facing)
{
	vint index[CORNER_COUNT];
	UNROLLED
	for (int corner = 0; corner < CORNER_COUNT; corner++)
		index[corner] = v_lane_indices() + v_broadcast(first + corner * stride);
	const vint reversed = facing->from_right ^ facing->from_below,
		   cap_reversed = reversed ^ facing->from_start;
	const vint cap_offset = v_broadcast(stride) & ~facing->from_start;
	const vint triangles[2 * FACE_COUNT] = {
		/* A shader that draws edges gets one line for each segment. */
		make_triangle(index[NEAR_BOTTOM_START], index[NEAR_TOP_START], index[NEAR_TOP_END],
			      reversed) |
			BC_EDGE_OUTLINE(1) | BC_EDGE_OWNED(1),
		make_triangle(index[NEAR_BOTTOM_START], index[NEAR_TOP_END], index[NEAR_BOTTOM_END],
			      reversed),
		make_triangle(index[NEAR_TOP_START], index[FAR_TOP_START], index[FAR_TOP_END],
			      reversed),
		make_triangle(index[NEAR_TOP_START], index[FAR_TOP_END], index[NEAR_TOP_END],
			      reversed),
		make_triangle(index[NEAR_BOTTOM_START] + cap_offset,
			      index[NEAR_TOP_START] + cap_offset, index[FAR_TOP_START] + cap_offset,
			      cap_reversed),
		make_triangle(index[NEAR_BOTTOM_START] + cap_offset,
			      index[FAR_TOP_START] + cap_offset, index[FAR_BOTTOM_CAP],
			      cap_reversed),
	};
	UNROLLED
	for (int i = 0; i < 2 * FACE_COUNT; i++)
		v_store(&batch->triangles[i][first], triangles[i]);
	batch->cap_mask |=
		v_movemask(v_select(facing->from_start, has_flag(segments, BC_SEGMENT_START_CAP),
				    has_flag(segments, BC_SEGMENT_END_CAP)))
		<< first;
}

/* Orders triangles by face and then by segment, whatever the vector width. */
static uint8_t compact_triangles(const struct batch *batch, int count, uint32_t *triangles,
				 uint32_t *normals)
{
	int total = 0;
	for (int i = 0; i < 2 * FACE_COUNT; i++) {
		const unsigned mask =
			((1U << count) - 1) & (i / 2 == CAP_FACE ? batch->cap_mask : ~0U);
		for (int first = 0; mask >> first; first += BC_LANES) {
			const unsigned lanes = mask >> first & ALL_LANES;
			v_compress_store(triangles + total, v_load(&batch->triangles[i][first]),
					 lanes);
			v_compress_store(normals + total, v_load(&batch->normals[i / 2][first]),
					 lanes);
			total += count_lanes(lanes);
		}
	}
	return (uint8_t)total;
}

/* indices is padded to a whole vector. */
static void draw_batch(struct tile *tile, const struct bc_draw *draw, uint32_t material,
		       const uint32_t *indices, int count, bool needs_clipping)
{
	enum {
		MAX_VERTICES_PER_BATCH = CORNER_COUNT * BATCH_SIZE,
		MAX_TRIANGLES = 2 * FACE_COUNT * BATCH_SIZE,
	};
	const int stride = BC_DIVIDE_UP(count, BC_LANES) * BC_LANES;
	const bool is_round = draw->segments->roundness > 0;
	/* The layout is for the most triangles, and padding lets vector stores overrun. */
	struct bc_meshlet meshlet = {
		.material = material,
		.vertex_count = (uint8_t)(CORNER_COUNT * stride),
		.primitive_count = MAX_TRIANGLES + MAX_LANES,
		.topology = BC_TRIANGLES,
		.flags = BC_MESHLET_SINGLE_SIDED | (is_round ? BC_MESHLET_NORMALS : 0),
	};
	const struct bc_meshlet_layout layout = bc_meshlet_get_layout(&meshlet);
	uint32_t data[4 * MAX_VERTICES_PER_BATCH + 2 * (MAX_TRIANGLES + MAX_LANES) +
		      BC_DATA_PADDING];
	struct batch batch;
	batch.cap_mask = 0;
	for (int first = 0; first < count; first += BC_LANES) {
		const struct segments segments = load_segments(draw->segments, indices + first);
		const struct facing facing = get_facing(draw, &segments);
		uint32_t *const positions[3] = { data + layout.position[0] + first,
						 data + layout.position[1] + first,
						 data + layout.position[2] + first };
		store_corners(positions, stride, &segments, &facing);
		store_normals(&batch, first, is_round ? data + layout.normals + first : nullptr,
			      stride, draw->segments, &segments, &facing);
		store_triangles(&batch, first, stride, &segments, &facing);
	}
	meshlet.primitive_count = compact_triangles(&batch, count, data + layout.primitives,
						    data + layout.face_normals);
	draw_meshlet_data(tile, draw, &meshlet, data, &layout, needs_clipping);
}

void draw_boxes(struct tile *tile, const struct bc_draw *draw, uint32_t material, uint32_t first,
		uint32_t end, bool needs_clipping)
{
	uint32_t visible[BC_MESHLET_SEGMENTS + MAX_LANES];
	const int count = cull_segments(tile, draw, first, end, visible);
	if (count)
		v_store(visible + count, v_broadcast_u32(visible[count - 1]));
	for (int i = 0; i < count; i += BATCH_SIZE)
		draw_batch(tile, draw, material, visible + i, BC_MIN(count - i, BATCH_SIZE),
			   needs_clipping);
}
