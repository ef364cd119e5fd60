/* Ear clipping with exact arithmetic. Only a reflex corner can lie inside an ear, so those are kept
 * in a bounding volume hierarchy; and only the neighbors of a clipped ear are tested again. */
#include "model/build/polygon.h"

#include "model/build/sort.h"

#define LEAF_CORNERS 8u
/* Search steps for each corner: several times what the worst simple polygons take. A polygon that
 * exhausts them is finished without tests, so that time stays linear. */
#define STEPS_PER_CORNER 1024

struct point_2d {
	int32_t x, y;
};

struct corner {
	struct point_2d position;
	uint32_t previous, next;
	uint32_t leaf; /* its node in the tree while it is reflex, else 0 */
	bool queued, postponed;
};

struct node {
	struct point_2d low, high;
	uint32_t reflex_count;
};

struct clipper {
	struct corner *corners;
	uint64_t *reflex_corners; /* in Morton order, with the corner in the low half */
	struct node *nodes;       /* the children of n are 2n and 2n + 1 */
	uint32_t *queue;
	uint32_t count, remaining_count, reflex_corner_count, first_leaf, head, queue_length,
		start_corner;
	int64_t step_budget;
	bc_triangle_callback *emit_triangle;
	void *context;
};

static uint32_t count_leaves(uint32_t reflex_corners)
{
	uint32_t leaves = 1;
	while (leaves * LEAF_CORNERS < reflex_corners)
		leaves *= 2;
	return leaves;
}

size_t bc_polygon_get_scratch_size(uint32_t count)
{
	return count * (sizeof(uint64_t) + sizeof(struct corner) + sizeof(uint32_t)) +
	       2 * sizeof(struct node) * count_leaves(count);
}

/* Positive if c lies to the left of the line from a to b. */
BC_INLINE int64_t get_orientation(struct point_2d a, struct point_2d b, struct point_2d c)
{
	return ((int64_t)b.x - a.x) * ((int64_t)c.y - a.y) -
	       ((int64_t)b.y - a.y) * ((int64_t)c.x - a.x);
}

BC_INLINE int64_t get_corner_orientation(const struct clipper *clipper, uint32_t i)
{
	const struct corner *corners = clipper->corners;
	return get_orientation(corners[corners[i].previous].position, corners[i].position,
			       corners[corners[i].next].position);
}

/* Projects along the dominant axis of the normal, so that the polygon is counter-clockwise. */
static void project_polygon(struct clipper *clipper, const struct bc_position *positions,
			    const struct bc_polygon_corner *corners)
{
	uint32_t count = clipper->count;
	const struct bc_position *origin = &positions[corners[0].position_index];
	struct bc_vector sum = {},
			 diagonal =
				 bc_vector_from_to(origin, &positions[corners[1].position_index]);
	for (uint32_t i = 2; i < count; i++) {
		struct bc_vector next =
			bc_vector_from_to(origin, &positions[corners[i].position_index]);
		sum = bc_vector_add(sum, bc_vector_cross(diagonal, next));
		diagonal = next;
	}
	double normal[3] = { sum.x, sum.y, sum.z };
	int axis = fabs(sum.y) > fabs(sum.x);
	axis = fabs(sum.z) > fabs(normal[axis]) ? 2 : axis;
	int x = (axis + (normal[axis] < 0 ? 2 : 1)) % 3, y = 3 - axis - x;
	for (uint32_t i = 0; i < count; i++) {
		const int32_t *position = positions[corners[i].position_index].xyz;
		clipper->corners[i] = (struct corner){ .position = { position[x], position[y] },
						       .previous = (i ? i : count) - 1,
						       .next = i + 1 < count ? i + 1 : 0 };
	}
}

static void add_to_node(struct node *node, const struct node *child)
{
	if (!node->reflex_count) {
		*node = *child;
	} else if (child->reflex_count) {
		node->low = (struct point_2d){ BC_MIN(node->low.x, child->low.x),
					       BC_MIN(node->low.y, child->low.y) };
		node->high = (struct point_2d){ BC_MAX(node->high.x, child->high.x),
						BC_MAX(node->high.y, child->high.y) };
		node->reflex_count += child->reflex_count;
	}
}

/* Maps a value in a range to 16 bits, interleaved with zeros for a Morton code. */
static uint64_t spread_bits(int32_t value, int32_t low, int32_t high)
{
	uint64_t bits = (uint64_t)((((int64_t)value - low) << 16) / ((int64_t)high - low + 1));
	bits = (bits | bits << 8) & 0x00ff00ff;
	bits = (bits | bits << 4) & 0x0f0f0f0f;
	bits = (bits | bits << 2) & 0x33333333;
	return (bits | bits << 1) & 0x55555555;
}

static void build_tree(struct clipper *clipper)
{
	struct node all = {};
	for (uint32_t n = 0, i = clipper->start_corner; n < clipper->remaining_count;
	     n++, i = clipper->corners[i].next)
		if (get_corner_orientation(clipper, i) <= 0) {
			struct point_2d position = clipper->corners[i].position;
			clipper->reflex_corners[all.reflex_count] = i;
			add_to_node(&all, &(struct node){ position, position, 1 });
		}
	for (uint32_t i = 0; i < all.reflex_count; i++) {
		struct point_2d position = clipper->corners[clipper->reflex_corners[i]].position;
		clipper->reflex_corners[i] |= spread_bits(position.x, all.low.x, all.high.x) << 32 |
					      spread_bits(position.y, all.low.y, all.high.y) << 33;
	}
	bc_sort_keys(clipper->reflex_corners, all.reflex_count);
	clipper->reflex_corner_count = all.reflex_count;
	clipper->first_leaf = count_leaves(all.reflex_count);
	for (uint32_t node = 0; node < 2 * clipper->first_leaf; node++)
		clipper->nodes[node] = (struct node){};
	for (uint32_t i = 0; i < all.reflex_count; i++) {
		struct corner *corner = &clipper->corners[(uint32_t)clipper->reflex_corners[i]];
		corner->leaf = clipper->first_leaf + i / LEAF_CORNERS;
		add_to_node(&clipper->nodes[corner->leaf],
			    &(struct node){ corner->position, corner->position, 1 });
	}
	for (uint32_t node = 2 * clipper->first_leaf - 1; node > 1; node--)
		add_to_node(&clipper->nodes[node / 2], &clipper->nodes[node]);
}

static void remove_from_tree(struct clipper *clipper, uint32_t i)
{
	for (uint32_t node = clipper->corners[i].leaf; node; node /= 2)
		clipper->nodes[node].reflex_count--;
	clipper->corners[i].leaf = 0;
}

static bool box_intersects_ear(const struct node *node, const struct point_2d ear[3])
{
	if (node->high.x < BC_MIN(BC_MIN(ear[0].x, ear[1].x), ear[2].x) ||
	    node->high.y < BC_MIN(BC_MIN(ear[0].y, ear[1].y), ear[2].y) ||
	    node->low.x > BC_MAX(BC_MAX(ear[0].x, ear[1].x), ear[2].x) ||
	    node->low.y > BC_MAX(BC_MAX(ear[0].y, ear[1].y), ear[2].y))
		return false;
	for (int k = 0; k < 3; k++) {
		struct point_2d from = ear[k], to = ear[(k + 1) % 3];
		struct point_2d innermost = { to.y > from.y ? node->low.x : node->high.x,
					      to.x > from.x ? node->high.y : node->low.y };
		if (get_orientation(from, to, innermost) < 0)
			return false;
	}
	return true;
}

/* A corner that coincides with one of the ear's is where the polygon touches itself. */
static bool is_inside_ear(struct point_2d position, const struct point_2d ear[3])
{
	for (int k = 0; k < 3; k++)
		if (get_orientation(ear[k], ear[(k + 1) % 3], position) < 0 ||
		    (position.x == ear[k].x && position.y == ear[k].y))
			return false;
	return true;
}

static bool leaf_blocks_ear(const struct clipper *clipper, uint32_t node,
			    const struct point_2d ear[3])
{
	uint32_t first = (node - clipper->first_leaf) * LEAF_CORNERS;
	for (uint32_t i = first; i < BC_MIN(first + LEAF_CORNERS, clipper->reflex_corner_count);
	     i++) {
		const struct corner *corner =
			&clipper->corners[(uint32_t)clipper->reflex_corners[i]];
		if (corner->leaf && is_inside_ear(corner->position, ear))
			return true;
	}
	return false;
}

/* The tip of a zero-width spike, or a corner that coincides with its neighbor. */
static bool is_spike(struct clipper *clipper, uint32_t i)
{
	const struct corner *corners = clipper->corners;
	struct point_2d position = corners[i].position, a = corners[corners[i].previous].position,
			b = corners[corners[i].next].position;
	return get_orientation(a, position, b) == 0 &&
	       ((int64_t)a.x - position.x) * ((int64_t)b.x - position.x) +
			       ((int64_t)a.y - position.y) * ((int64_t)b.y - position.y) >=
		       0;
}

static bool is_ear(struct clipper *clipper, uint32_t i)
{
	const struct corner *corners = clipper->corners;
	struct point_2d ear[3] = { corners[corners[i].previous].position, corners[i].position,
				   corners[corners[i].next].position };
	if (get_orientation(ear[0], ear[1], ear[2]) <= 0)
		return is_spike(clipper, i);
	uint32_t node = 1;
	do {
		clipper->step_budget--;
		if (clipper->nodes[node].reflex_count &&
		    box_intersects_ear(&clipper->nodes[node], ear)) {
			if (node < clipper->first_leaf) {
				node *= 2;
				continue;
			}
			if (leaf_blocks_ear(clipper, node, ear))
				return false;
		}
		node++;
		node >>= __builtin_ctz(node);
	} while (node > 1);
	return true;
}

static void enqueue_corner(struct clipper *clipper, uint32_t i)
{
	if (clipper->corners[i].queued)
		return;
	clipper->corners[i].queued = true;
	clipper->queue[(clipper->head + clipper->queue_length++) % clipper->count] = i;
}

static void clip_ear(struct clipper *clipper, uint32_t i)
{
	struct corner *corners = clipper->corners;
	uint32_t neighbors[2] = { corners[i].previous, corners[i].next };
	clipper->emit_triangle(clipper->context, neighbors[0], i, neighbors[1]);
	corners[neighbors[0]].next = neighbors[1];
	corners[neighbors[1]].previous = neighbors[0];
	remove_from_tree(clipper, i);
	clipper->start_corner = neighbors[1];
	clipper->remaining_count--;
	for (int k = 0; k < 2; k++) {
		if (get_corner_orientation(clipper, neighbors[k]) > 0)
			remove_from_tree(clipper, neighbors[k]);
		corners[neighbors[k]].postponed = corners[neighbors[k]].queued;
		enqueue_corner(clipper, neighbors[k]);
	}
}

/* A corner whose neighbor was clipped waits for the next round; continuing from it would make a fan
 * of slivers. */
static void clip_all(struct clipper *clipper, bool (*can_clip)(struct clipper *clipper, uint32_t i))
{
	for (uint32_t n = 0, i = clipper->start_corner; n < clipper->remaining_count; n++)
		enqueue_corner(clipper, i = clipper->corners[i].next);
	clipper->step_budget -= clipper->remaining_count;
	while (clipper->queue_length && clipper->remaining_count > 3 && clipper->step_budget > 0) {
		uint32_t i = clipper->queue[clipper->head];
		struct corner *corner = &clipper->corners[i];
		clipper->head = (clipper->head + 1) % clipper->count;
		clipper->queue_length--;
		corner->queued = false;
		if (corner->postponed) {
			corner->postponed = false;
			enqueue_corner(clipper, i);
		} else if (can_clip(clipper, i)) {
			clip_ear(clipper, i);
		}
	}
}

/* With no ear left, the polygon is degenerate here or intersects itself. */
static uint32_t find_flattest_corner(const struct clipper *clipper)
{
	uint32_t best = clipper->start_corner;
	for (uint32_t n = 0, i = best; n < clipper->remaining_count;
	     n++, i = clipper->corners[i].next)
		if (llabs(get_corner_orientation(clipper, i)) <
		    llabs(get_corner_orientation(clipper, best)))
			best = i;
	return best;
}

/* Splits from the first corner, as other programs do, unless that diagonal lies outside. */
static void split_quad(const struct clipper *clipper)
{
	uint32_t from =
		get_corner_orientation(clipper, 1) <= 0 || get_corner_orientation(clipper, 3) <= 0;
	clipper->emit_triangle(clipper->context, from, from + 1, from + 2);
	clipper->emit_triangle(clipper->context, from, from + 2, (from + 3) % 4);
}

void bc_polygon_triangulate(const struct bc_position *positions,
			    const struct bc_polygon_corner *corners, uint32_t count, void *scratch,
			    bc_triangle_callback *emit_triangle, void *context)
{
	struct clipper clipper = { .reflex_corners = scratch,
				   .count = count,
				   .remaining_count = count,
				   .step_budget = (int64_t)count * STEPS_PER_CORNER,
				   .emit_triangle = emit_triangle,
				   .context = context };
	clipper.corners = (struct corner *)(clipper.reflex_corners + count);
	clipper.queue = (uint32_t *)(clipper.corners + count);
	clipper.nodes = (struct node *)(clipper.queue + count);
	project_polygon(&clipper, positions, corners);
	if (count == 4) {
		split_quad(&clipper);
		return;
	}
	clip_all(&clipper, is_spike);
	build_tree(&clipper);
	while (clipper.remaining_count > 3 && clipper.step_budget > 0) {
		uint32_t previous_count = clipper.remaining_count;
		clip_all(&clipper, is_ear);
		if (clipper.remaining_count == previous_count)
			clip_ear(&clipper, find_flattest_corner(&clipper));
	}
	while (clipper.remaining_count > 2)
		clip_ear(&clipper, clipper.corners[clipper.start_corner].next);
}
