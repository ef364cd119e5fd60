/* Set-up and rasterization of a box of one color under a parallel projection.
 *
 * Its outline is a hexagon: the intersection of three slabs, each parallel to one of its axes. Its
 * depth is the farthest of the planes of its three front faces. */
#ifndef BC_RENDER_KERNEL_TOOLPATH_HEXAGONS_H
#define BC_RENDER_KERNEL_TOOLPATH_HEXAGONS_H

#include "render/kernel/geometry/primitives.h"

#define MAX_HEXAGONS 128
#define HEXAGON_CAPACITY (MAX_HEXAGONS + MAX_LANES)
/* Three slab functions, then three depth planes. */
#define FIRST_DEPTH_PLANE 3
#define HEXAGON_PLANE_COUNT 6

/* One in each lane: the points center + a axes[0] + b axes[1] + c axes[2], for a, b and c from -1
 * to
 * 1. x and y are in subpixels from the tile's first pixel center, and at most 2^13 in an axis. */
struct hexagons {
	vint center[3], axes[3][3]; /* x, y and depth */
	vint normal;                /* packed */
	/* Mask: what may cover it is parallel to its face across axes[2], and not across axes[1].
	 */
	vint is_in_floor;
};

struct hexagon_queue {
	/* The value at the first pixel of the box, and gradients per subpixel. The last depth plane
	 * is the best for an occlusion test. */
	alignas(32) uint32_t value[HEXAGON_PLANE_COUNT][HEXAGON_CAPACITY],
		dx[HEXAGON_PLANE_COUNT][HEXAGON_CAPACITY],
		dy[HEXAGON_PLANE_COUNT][HEXAGON_CAPACITY];
	alignas(32) uint32_t slab_limit[FIRST_DEPTH_PLANE][HEXAGON_CAPACITY];
	alignas(32) uint32_t offset[HEXAGON_CAPACITY], width[HEXAGON_CAPACITY],
		height[HEXAGON_CAPACITY];
	uint32_t normal[HEXAGON_CAPACITY];
	int slot_count;                   /* of the arrays above, including those of culled lanes */
	uint32_t slots[HEXAGON_CAPACITY]; /* of the others */
	int count;
	struct lane_boxes bounds;
};

/* Draws with the tile's draw state. */
void draw_hexagons(struct tile *tile, struct hexagon_queue *queue) KERNEL(draw_hexagons);

BC_INLINE void init_hexagon_queue(struct hexagon_queue *queue)
{
	queue->slot_count = queue->count = 0;
	queue->bounds = EMPTY_LANE_BOXES;
}

BC_INLINE vint compute_cross_product(const vint a[2], const vint b[2])
{
	return a[BC_X] * b[BC_Y] - a[BC_Y] * b[BC_X];
}

/* A value at the origin, and its x and y gradients. */
BC_INLINE void store_plane(struct hexagon_queue *queue, int index, vint value, vint dx, vint dy)
{
	v_store(&queue->value[index][queue->slot_count], value);
	v_store(&queue->dx[index][queue->slot_count], dx);
	v_store(&queue->dy[index][queue->slot_count], dy);
}

/* areas are those of the faces across each axis, signed, and area is the hexagon's. origin is
 * relative to the center. */
BC_INLINE void store_depth_planes(struct hexagon_queue *queue, const struct hexagons *hexagons,
				  const vint areas[3], vint area, const vint origin[2])
{
	enum {
		SLOPE_BITS = 14
	};
	vreal axes[3][3], depth_range = {};
	UNROLLED
	for (int k = 0; k < 3; k++) {
		UNROLLED
		for (int axis = 0; axis < 3; axis++)
			axes[k][axis] = r_from_int(hexagons->axes[k][axis], 0);
		depth_range += r_abs(r_from_int(hexagons->axes[k][BC_DEPTH], DEPTH_BITS - 1));
	}
	/* A face that is nearly edge-on is flattened, so that its plane stays within 32 bits. */
	const vreal min_area =
		r_multiply(r_from_int(area + (1 << 13), 0), depth_range, DEPTH_BITS - 1) +
		r_from_int(v_broadcast(1), 0);
	vint planes[3][3];
	UNROLLED
	for (int k = 0; k < 3; k++) {
		const int i = (k + 1) % 3, j = (k + 2) % 3;
		const struct vreciprocal inverse_area =
			r_reciprocal(r_max(r_from_int(v_abs(areas[k]), 0), min_area));
		vreal slopes[3], distance = {};
		UNROLLED
		for (int m = 0; m < 3; m++) {
			slopes[m] = r_divide(axes[m][BC_DEPTH], inverse_area, SLOPE_BITS);
			distance += r_multiply(slopes[m], r_from_int(areas[m], 0), SLOPE_BITS);
		}
		const vint is_reversed = v_sign_mask(areas[k]);
		UNROLLED
		for (int axis = BC_X; axis <= BC_Y; axis++) {
			const vreal gradient =
				r_multiply(slopes[i], axes[j][1 - axis], SLOPE_BITS) -
				r_multiply(slopes[j], axes[i][1 - axis], SLOPE_BITS);
			planes[k][1 + axis] = r_to_int(
				r_negate_where(axis == BC_X ? is_reversed : ~is_reversed, gradient),
				0, 0);
		}
		planes[k][0] = hexagons->center[BC_DEPTH] + r_to_int(r_abs(distance), 0, 0) +
			       planes[k][1] * origin[BC_X] + planes[k][2] * origin[BC_Y];
	}
	store_plane(queue, FIRST_DEPTH_PLANE, planes[0][0], planes[0][1], planes[0][2]);
	UNROLLED
	for (int k = 1; k < 3; k++)
		store_plane(queue, FIRST_DEPTH_PLANE + k,
			    v_select(hexagons->is_in_floor, planes[k][0], planes[3 - k][0]),
			    v_select(hexagons->is_in_floor, planes[k][1], planes[3 - k][1]),
			    v_select(hexagons->is_in_floor, planes[k][2], planes[3 - k][2]));
}

/* Appends the lanes that are not negative in culled and may cover a sample of the tile. */
BC_INLINE void queue_hexagons(const struct tile *tile, struct hexagon_queue *queue,
			      const struct hexagons *hexagons, vint culled)
{
	const vint(*axes)[3] = hexagons->axes;
	vint low[2], high[2], box[4], areas[3];
	UNROLLED
	for (int axis = BC_X; axis <= BC_Y; axis++) {
		const vint extent =
			v_abs(axes[0][axis]) + v_abs(axes[1][axis]) + v_abs(axes[2][axis]);
		low[axis] = hexagons->center[axis] - extent;
		high[axis] = hexagons->center[axis] + extent;
	}
	culled |= compute_pixel_box(tile, low, high, v_broadcast(SAMPLE_RADIUS(tile->sample_count)),
				    box);
	if (!v_any_negative(~culled))
		return;
	UNROLLED
	for (int k = 0; k < 3; k++)
		areas[k] = compute_cross_product(axes[(k + 1) % 3], axes[(k + 2) % 3]);
	const vint area = v_abs(areas[0]) + v_abs(areas[1]) + v_abs(areas[2]);
	culled |= area - 1;

	const int i = queue->slot_count;
	const vint origin[2] = { box[BC_LEFT] * PIXEL - hexagons->center[BC_X],
				 box[BC_TOP] * PIXEL - hexagons->center[BC_Y] };
	/* A slab's function is biased by INT32_MIN, so that one signed comparison tests both edges.
	 */
	UNROLLED
	for (int k = 0; k < 3; k++) {
		const vint half_width = area - v_abs(areas[k]);
		store_plane(queue, k,
			    compute_cross_product(axes[k], origin) + half_width +
				    (uint32_t)INT32_MIN,
			    -axes[k][BC_Y], axes[k][BC_X]);
		v_store(&queue->slab_limit[k][i], 2 * half_width + (uint32_t)INT32_MIN);
	}
	store_depth_planes(queue, hexagons, areas, area, origin);
	v_store(&queue->offset[i], box[BC_TOP] * PITCH + box[BC_LEFT]);
	v_store(&queue->width[i], box[BC_RIGHT] - box[BC_LEFT] + 1);
	v_store(&queue->height[i], box[BC_BOTTOM] - box[BC_TOP] + 1);
	v_store(&queue->normal[i], hexagons->normal);
	include_boxes(&queue->bounds, box, culled);
	const unsigned lanes = v_movemask(culled) ^ ALL_LANES;
	v_compress_store(queue->slots + queue->count, v_lane_indices() + v_broadcast(i), lanes);
	queue->count += count_lanes(lanes);
	queue->slot_count += BC_LANES;
}

#endif
