/* Rasterizes long thin triangles, which are common in CAD meshes and cover little of any block, by
 * walking the longest edge and testing the few samples next to it. */
#include "render/kernel/raster/edge_functions.h"
#include "render/kernel/raster/fragment_queue.h"

#include <stdlib.h>

/* Exceeds the accumulated error of the walk. */
#define STEP_TOLERANCE (1 << (STEP_BITS - 10))

/* A walk along the major axis. The minor axis points inward from the longest edge. */
struct walk {
	int first, last, last_minor, direction;
	uint32_t position, step;
	/* Three edge functions, depth, and the offset in the sample buffers. */
	uint32_t value[5], major[5], minor[5];
};

/* Trims the walk to the tile, given the edge's minor-axis start and step. Returns the number of
 * steps skipped at the start. */
static int clip_walk_to_tile(struct walk *walk, int64_t start, int64_t step, int thickness)
{
	const int64_t margin = (int64_t)(thickness + 1) << STEP_BITS;
	const int64_t width = ((int64_t)walk->last_minor << STEP_BITS) + 2 * margin;
	const int64_t from = step < 0 ? width - (start + margin) : start + margin;
	const int64_t step_size = llabs(step), steps = walk->last - walk->first;
	if (from > width || from + step_size * steps < 0) {
		walk->last = -1;
		return 0;
	}
	if (from + step_size * steps > width)
		walk->last = walk->first + (int)((uint32_t)(width - from) / (uint32_t)step_size);
	const int skipped = from < 0 ? (int)((uint32_t)-from / (uint32_t)step_size) : 0;
	walk->first += skipped;
	return skipped;
}

/* Returns false if the triangle misses the tile. */
static bool begin_walk(const struct tile *tile, const struct deferred_triangle *triangle,
		       int sample, struct walk *walk)
{
	const struct edge_functions edges = get_sample_edges(triangle, tile->sample_count, sample);
	int longest = 0, length = 0;
	UNROLLED
	for (int i = 0; i < 6; i++) {
		const int span = abs((int32_t)(i % 2 ? edges.dx : edges.dy)[i / 2]);
		longest = span > length ? i : longest;
		length = BC_MAX(span, length);
	}
	const int steep = longest % 2;
	longest /= 2;
	const uint32_t *major = steep ? edges.dy : edges.dx, *minor = steep ? edges.dx : edges.dy;
	walk->first = triangle->box[BC_LEFT + steep];
	walk->last = triangle->box[BC_RIGHT + steep];
	walk->last_minor = steep ? tile->last_x : tile->last_y;
	walk->direction = (int32_t)minor[longest] < 0 ? -1 : 1;

	const int32_t first_value =
		(int32_t)(edges.value[longest] + major[longest] * (uint32_t)walk->first);
	const int64_t start = -(int64_t)first_value * (1 << STEP_BITS) / length;
	const int64_t step = -(int64_t)(int32_t)major[longest] * (1 << STEP_BITS) / length;
	const int skipped = clip_walk_to_tile(walk, walk->direction * start, walk->direction * step,
					      triangle->thickness);
	if (walk->first > walk->last)
		return false;
	walk->position = (uint32_t)(start + step * skipped + (1 << STEP_BITS) - STEP_TOLERANCE);
	walk->step = (uint32_t)step;
	UNROLLED
	for (int k = 0; k < 4; k++) {
		walk->value[k] = edges.value[k];
		walk->major[k] = major[k];
		walk->minor[k] = minor[k] * (uint32_t)walk->direction;
	}
	walk->value[4] = (uint32_t)(sample * SAMPLE_BUFFER_SIZE);
	walk->major[4] = steep ? PITCH : 1;
	walk->minor[4] = (uint32_t)((steep ? 1 : PITCH) * walk->direction);
	return true;
}

BC_INLINE void emit_fragments(struct fragment_queue *fragments, const struct walk *walk, int row,
			      uint32_t visibility)
{
	vint position = v_ramp(v_broadcast_u32(walk->step)) +
			(walk->position + ((uint32_t)row << STEP_BITS));
	vint base[5];
	UNROLLED
	for (int k = 0; k < 5; k++)
		base[k] = v_ramp(v_broadcast_u32(walk->major[k])) +
			  (walk->value[k] + walk->major[k] * (uint32_t)walk->first);
	const vint min_minor = v_broadcast(walk->direction < 0 ? -walk->last_minor : 0);
	const vint max_minor = min_minor + v_broadcast(walk->last_minor);
	int count = fragments->count;
	for (int major = walk->first; major <= walk->last; major += BC_LANES) {
		const vint minor = v_shift_right_signed(position, STEP_BITS);
		vint value[5];
		UNROLLED
		for (int k = 0; k < 5; k++) {
			value[k] = base[k] + minor * walk->minor[k];
			base[k] += walk->major[k] * BC_LANES;
		}
		vint outside = value[0] | value[1] | value[2] | (minor - min_minor) |
			       (max_minor - minor) | get_tail_mask(major, walk->last + 1);
		const unsigned inside = v_movemask(outside) ^ ALL_LANES;
		v_compress_store(&fragments->depth[count], value[3], inside);
		v_compress_store(&fragments->offset[count], value[4], inside);
		v_store(&fragments->visibility[count], v_broadcast_u32(visibility));
		count += count_lanes(inside);
		position += walk->step * BC_LANES;
	}
	fragments->count = count;
}

void draw_thin_triangles(struct tile *tile)
{
	struct fragment_queue fragments;
	int remaining_count = 0;
	fragments.count = 0;
	for (int i = 0; i < tile->deferred_count; i++) {
		const struct deferred_triangle *triangle = &tile->deferred[i];
		if (!triangle->thickness) {
			tile->deferred[remaining_count++] = *triangle;
			continue;
		}
		for (int sample = 0; sample < tile->sample_count; sample++) {
			struct walk walk;
			if (!begin_walk(tile, triangle, sample, &walk))
				continue;
			for (int row = 0; row < triangle->thickness; row++) {
				emit_fragments(&fragments, &walk, row, triangle->visibility);
				if (fragments.count >= FRAGMENT_FLUSH_COUNT)
					flush_fragments(tile, &fragments);
			}
		}
	}
	flush_fragments(tile, &fragments);
	tile->deferred_count = remaining_count;
}
