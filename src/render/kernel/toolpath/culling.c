/* Hierarchical culling of a print against a tile and its depth buffer.
 *
 * A print is nearly all overdraw, and its paths cross many tiles. Each level tests a vector of
 * bounds at a time, and compacts the survivors for the next: meshlets, clusters, segments, and then
 * ever shorter spans of a long segment. So most of a line of infill is rejected, although its ends
 * touch the walls. */
#include "render/kernel/geometry/meshlet_id.h"
#include "render/kernel/geometry/primitives.h"
#include "render/kernel/toolpath/depth_pyramid.h"
#include "render/kernel/toolpath/projection.h"
#include "render/kernel/toolpath/unpack.h"

#define MAX_MESHLETS 16
#define MAX_CLUSTERS (MAX_MESHLETS * BC_MESHLET_SEGMENTS / BC_CLUSTER_SEGMENTS)
#define MAX_SPLIT_COUNT 8
/* Half of the queue, which is therefore at least half full when it is drawn. */
#define MAX_TESTED_SPANS (MAX_SPANS / 2)
/* The base 2 logarithms of a span's largest height in pixels, and of the inverse of the largest
 * relative change in w along it. Rows are vectors, so flat boxes waste the fewest lanes. */
#define MAX_SPAN_HEIGHT_BITS 4
#define MAX_SPAN_TAPER_BITS 3

/* The depth pyramid is rebuilt after this many impostors, and sooner between draw stages. */
#define REBUILD_COST 96
#define STAGE_REBUILD_COST 16

struct cluster_list {
	alignas(32) uint32_t first[MAX_CLUSTERS + MAX_LANES], last[MAX_CLUSTERS + MAX_LANES];
	int count;
};

struct culler {
	struct line_projection projection;
	vreal clip_radius[4];
	struct tile *tile;
	const struct bc_draw *draw;
	uint32_t material; /* of the queued spans */
	struct span_list queue;
};

struct capsule_test {
	vint culled; /* mask */
	vint radius; /* in subpixels */
	vint excess; /* how many times too long it is for an impostor, rounded down */
};

/* ends and half_radius are in stored positions. Lanes that are negative in culled stay culled. */
BC_INLINE struct capsule_test test_capsules(const struct culler *culler, vreal ends[2][3],
					    vint half_radius, vint culled)
{
	const struct line_projection *projection = &culler->projection;
	const struct projected_lines lines = project_lines(projection, ends);
	vreal radius[4];
	UNROLLED
	for (int row = 0; row < 4; row++)
		radius[row] = r_multiply(culler->clip_radius[row], r_from_int(half_radius, -1),
					 BC_POSITION_BITS - 1);
	const vreal near_w = r_max(r_min(lines.w[0], lines.w[1]) - radius[BC_W], projection->min_w);
	const struct vreciprocal inverse_w = r_reciprocal(near_w);
	struct capsule_test test = {};
	vint low[2], high[2], length[2], box[4];
	UNROLLED
	for (int axis = BC_X; axis <= BC_Y; axis++) {
		const vint margin = to_subpixels(r_min(radius[axis], near_w), inverse_w);
		const vint min = v_min(lines.ends[0][axis], lines.ends[1][axis]),
			   max = v_max(lines.ends[0][axis], lines.ends[1][axis]);
		low[axis] = min + projection->frame_center[axis] - margin;
		high[axis] = max + projection->frame_center[axis] + margin;
		length[axis] = max - min;
		test.radius = v_max(test.radius, margin);
	}
	const struct tile *tile = culler->tile;
	test.culled = v_sign_mask(
		culled | compute_pixel_box(tile, low, high,
					   v_broadcast(SAMPLE_RADIUS(tile->sample_count) + 4),
					   box));
	if (!v_any_negative(~test.culled))
		return test;
	UNROLLED
	for (int side = 0; side < 4; side++)
		box[side] &= ~test.culled;
	const vreal near_depth = r_max(lines.depth[0], lines.depth[1]) + radius[BC_DEPTH];
	test.culled |= are_boxes_occluded(&tile->depth_pyramid, box,
					  to_depth(r_min(near_depth, near_w), inverse_w));
	const vreal taper = r_divide(r_min(r_abs(lines.w[1] - lines.w[0]), near_w), inverse_w, 8);
	test.excess = v_max(v_max(length[BC_X] >> (BC_SUBPIXEL_BITS + MAX_SPAN_LENGTH_BITS),
				  length[BC_Y] >> (BC_SUBPIXEL_BITS + MAX_SPAN_HEIGHT_BITS)),
			    r_to_int(taper, 8, 8) >> (8 - MAX_SPAN_TAPER_BITS));
	return test;
}

static void flush_spans(struct culler *culler)
{
	if (!culler->queue.count)
		return;
	draw_impostors(culler->tile, culler->draw, culler->material, &culler->queue);
	culler->queue.count = 0;
	update_depth_pyramid(culler->tile, REBUILD_COST);
}

/* to may be from, since no store passes the vector that is being read. */
BC_INLINE void copy_spans(struct span_list *to, const struct span_list *from, int first,
			  unsigned lanes)
{
	v_compress_store(to->segment + to->count, v_load(from->segment + first), lanes);
	v_compress_store(to->start + to->count, v_load(from->start + first), lanes);
	v_compress_store(to->length + to->count, v_load(from->length + first), lanes);
	to->count += count_lanes(lanes);
}

/* Queues the visible spans that are short enough. Leaves the longer ones in spans, with their
 * excesses. A whole segment that is too thick for an impostor is left with an excess of 0. */
BC_INLINE void cull_spans(struct culler *culler, struct span_list *spans, bool are_whole,
			  uint32_t *excesses)
{
	const int count = spans->count;
	pad_span_list(spans);
	spans->count = 0;
	for (int i = 0; i < count; i += BC_LANES) {
		const struct segments segments =
			load_segments(culler->draw->segments, spans->segment + i);
		vreal ends[2][3];
		UNROLLED
		for (int k = 0; k < 6; k++)
			ends[k / 3][k % 3] =
				r_from_int(segments.ends[k / 3][k % 3] -
						   (k % 3 == 2 ? segments.height >> 1 : (vint){}),
					   0);
		if (!are_whole)
			trim_lines(ends, spans, i);
		const vint half_radius =
			(BC_SEGMENT_MAX_REACH(segments.half_width) >> 1) + (segments.height >> 2);
		const struct capsule_test test =
			test_capsules(culler, ends, half_radius, get_tail_mask(i, count));
		const vint is_thick =
			are_whole ? v_greater(test.radius, v_broadcast(MAX_SPAN_RADIUS)) : (vint){};
		const unsigned visible = v_movemask(~test.culled);
		const unsigned remaining = visible & v_movemask(is_thick | -test.excess);
		copy_spans(&culler->queue, spans, i, visible & ~remaining);
		if (remaining) {
			v_compress_store(excesses + spans->count, test.excess & ~is_thick,
					 remaining);
			copy_spans(spans, spans, i, remaining);
		}
	}
}

/* A span that needs many parts gets few, so that each can be culled before it is split again. */
BC_INLINE void split_span(const struct span_list *spans, int index, uint32_t excess,
			  struct span_list *parts)
{
	const uint32_t count =
		excess < MAX_SPLIT_COUNT ? excess + 1 : BC_MIN(excess / 4 + 1, MAX_SPLIT_COUNT);
	const uint32_t length = BC_DIVIDE_UP(spans->length[index], count);
	for (uint32_t i = 0; i < count; i += BC_LANES) {
		const uint32_t first = (uint32_t)parts->count + i;
		v_store(parts->segment + first, v_broadcast_u32(spans->segment[index]));
		v_store(parts->start + first,
			v_ramp(v_broadcast_u32(length)) + (spans->start[index] + i * length));
		v_store(parts->length + first, v_broadcast_u32(length));
	}
	parts->count += (int)count;
}

/* The recursion ends because each split at least halves the length. */
static void draw_spans(struct culler *culler, struct span_list *spans, bool are_whole)
{
	uint32_t excesses[SPAN_CAPACITY];
	if (culler->queue.count + spans->count > MAX_SPANS)
		flush_spans(culler);
	if (are_whole)
		cull_spans(culler, spans, true, excesses);
	else
		cull_spans(culler, spans, false, excesses);
	struct span_list parts;
	for (int i = 0; i < spans->count;) {
		for (parts.count = 0;
		     i < spans->count && parts.count <= MAX_TESTED_SPANS - MAX_SPLIT_COUNT; i++) {
			if (!excesses[i])
				draw_boxes(culler->tile, culler->draw, culler->material,
					   spans->segment[i], spans->segment[i] + 1, false);
			else if (spans->length[i] > 1)
				split_span(spans, i, excesses[i], &parts);
		}
		if (parts.count)
			draw_spans(culler, &parts, false);
	}
}

static void cull_clusters(const struct culler *culler, struct cluster_list *clusters)
{
	const struct bc_toolpath *toolpath = culler->draw->segments->toolpath;
	const int count = clusters->count;
	v_store(clusters->first + count, v_broadcast_u32(clusters->first[0]));
	v_store(clusters->last + count, v_broadcast_u32(clusters->last[0]));
	clusters->count = 0;
	for (int i = 0; i < count; i += BC_LANES) {
		const struct vquad words[2] = {
			load_words(toolpath, clusters->first + i, BC_SEGMENT_START_X),
			load_words(toolpath, clusters->last + i, BC_SEGMENT_END_X)
		};
		vreal ends[2][3];
		UNROLLED
		for (int end = 0; end < 2; end++) {
			vint point[3];
			unpack_point(toolpath, &words[end], point);
			UNROLLED
			for (int axis = 0; axis < 3; axis++)
				ends[end][axis] = r_from_int(point[axis], 0);
		}
		const vint code = words[1].component[BC_SEGMENT_END_Z - BC_SEGMENT_END_X] & 0xff;
		const vint half_radius =
			(BC_DECODE_CLUSTER_RADIUS(code) + 1) / 2 * (uint32_t)toolpath->scale;
		const unsigned visible = v_movemask(
			~test_capsules(culler, ends, half_radius, get_tail_mask(i, count)).culled);
		v_compress_store(clusters->first + clusters->count, v_load(clusters->first + i),
				 visible);
		v_compress_store(clusters->last + clusters->count, v_load(clusters->last + i),
				 visible);
		clusters->count += count_lanes(visible);
	}
}

/* Empties clusters. */
static void draw_clusters(struct culler *culler, struct cluster_list *clusters)
{
	if (!clusters->count)
		return;
	cull_clusters(culler, clusters);
	const struct bc_toolpath_draw *draw = culler->draw->segments;
	struct span_list spans;
	for (int i = 0; i < clusters->count;) {
		for (spans.count = 0;
		     i < clusters->count && spans.count <= MAX_TESTED_SPANS - BC_CLUSTER_SEGMENTS;
		     i++) {
			const uint32_t first = BC_MAX(clusters->first[i], draw->first_segment);
			const uint32_t end =
				BC_MAX(BC_MIN(clusters->last[i] + 1, draw->end_segment), first);
			for (int k = 0; k < BC_CLUSTER_SEGMENTS; k += BC_LANES) {
				v_store(spans.segment + spans.count + k,
					v_lane_indices() + (first + (uint32_t)k));
				v_store(spans.start + spans.count + k, v_broadcast(0));
				v_store(spans.length + spans.count + k,
					v_broadcast(1 << SPAN_BITS));
			}
			spans.count += (int)(end - first);
		}
		if (spans.count)
			draw_spans(culler, &spans, true);
	}
	clusters->count = 0;
}

static void add_clusters(struct cluster_list *clusters, const struct bc_geometry *geometry,
			 const struct bc_meshlet *meshlet)
{
	const uint32_t start = meshlet->data / BC_SEGMENT_WORDS,
		       end = start + meshlet->primitive_count;
	for (uint32_t first = start; first < end; first += BC_CLUSTER_SEGMENTS) {
		const uint32_t last = BC_MIN(first + BC_CLUSTER_SEGMENTS, end) - 1;
		__builtin_prefetch(geometry->data + (size_t)first * BC_SEGMENT_WORDS);
		__builtin_prefetch(geometry->data + (size_t)last * BC_SEGMENT_WORDS);
		clusters->first[clusters->count] = first;
		clusters->last[clusters->count++] = last;
	}
}

/* Returns a bit for each of count meshlets that may be visible. */
static unsigned cull_meshlets(const struct tile *tile, const uint64_t *keys, int count)
{
	uint32_t boxes[4][MAX_MESHLETS] = {}, depths[MAX_MESHLETS] = {};
	for (int i = 0; i < count; i++) {
		const uint32_t meshlet_id = (uint32_t)keys[i];
		int box[4];
		get_box_in_tile(tile, meshlet_id, box);
		UNROLLED
		for (int side = 0; side < 4; side++)
			boxes[side][i] = (uint32_t)box[side];
		depths[i] = (uint32_t)tile->pass->group_bounds[meshlet_id / BC_GROUP_MESHLETS]
				    .max_depth[meshlet_id % BC_GROUP_MESHLETS];
	}
	unsigned visible = (1U << count) - 1;
	for (int i = 0; i < count; i += BC_LANES) {
		const vint box[4] = { v_load(boxes[0] + i), v_load(boxes[1] + i),
				      v_load(boxes[2] + i), v_load(boxes[3] + i) };
		visible &= ~(v_movemask(are_boxes_occluded(&tile->depth_pyramid, box,
							   v_load(depths + i)))
			     << i);
	}
	return visible;
}

static void draw_meshlet_as_boxes(struct tile *tile, const struct bc_draw *draw,
				  uint32_t meshlet_id)
{
	const struct bc_group_bounds *bounds =
		&tile->pass->group_bounds[meshlet_id / BC_GROUP_MESHLETS];
	const struct bc_meshlet *meshlet =
		&draw->geometry->meshlets[get_meshlet_index(draw, meshlet_id)];
	const uint32_t i = meshlet_id % BC_GROUP_MESHLETS, start = meshlet->data / BC_SEGMENT_WORDS;
	int box[4];
	get_box_in_tile(tile, meshlet_id, box);
	if (tile->shader->draws_edges || !is_occluded(tile, box, bounds->max_depth[i]))
		draw_boxes(tile, draw, meshlet->material,
			   BC_MAX(start, draw->segments->first_segment),
			   BC_MIN(start + meshlet->primitive_count, draw->segments->end_segment),
			   bounds->needs_clipping >> i & 1);
}

static void draw_meshlets_as_impostors(struct culler *culler, const uint64_t *keys, int count)
{
	const struct bc_draw *draw = culler->draw;
	struct cluster_list clusters;
	clusters.count = 0;
	EACH_BIT (i, cull_meshlets(culler->tile, keys, count)) {
		const uint32_t meshlet_id = (uint32_t)keys[i];
		const struct bc_meshlet *meshlet =
			&draw->geometry->meshlets[get_meshlet_index(draw, meshlet_id)];
		if (culler->tile->pass->group_bounds[meshlet_id / BC_GROUP_MESHLETS]
				    .needs_clipping >>
			    meshlet_id % BC_GROUP_MESHLETS &
		    1) {
			draw_meshlet_as_boxes(culler->tile, draw, meshlet_id);
			continue;
		}
		if (meshlet->material != culler->material) {
			draw_clusters(culler, &clusters);
			flush_spans(culler);
			culler->material = meshlet->material;
		}
		add_clusters(&clusters, draw->geometry, meshlet);
	}
	draw_clusters(culler, &clusters);
}

size_t draw_segment_meshlets(struct tile *tile, const struct bc_draw *draw, const uint64_t *keys,
			     size_t key_count)
{
	size_t count = 0;
	while (count < key_count && !((keys[count] ^ keys[0]) >> STAGE_SHIFT) &&
	       get_meshlet_index(draw, (uint32_t)keys[count]) < draw->geometry->meshlet_count)
		count++;
	const struct bc_meshlet *first =
		&draw->geometry->meshlets[get_meshlet_index(draw, (uint32_t)keys[0])];
	if (!supports_impostors(tile, draw, first->material)) {
		for (size_t i = 0; i < count; i++)
			draw_meshlet_as_boxes(tile, draw, (uint32_t)keys[i]);
		return count;
	}
	struct culler culler;
	culler.tile = tile;
	culler.draw = draw;
	culler.material = first->material;
	culler.queue.count = 0;
	init_line_projection(&culler.projection, tile, draw);
	for (int row = 0; row < 4; row++)
		culler.clip_radius[row] = load_position_factor(draw->segments->clip_radius[row]);
	update_depth_pyramid(tile, STAGE_REBUILD_COST);
	for (size_t i = 0; i < count; i += MAX_MESHLETS)
		draw_meshlets_as_impostors(&culler, keys + i, (int)BC_MIN(count - i, MAX_MESHLETS));
	flush_spans(&culler);
	return count;
}
