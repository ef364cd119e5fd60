/* Primitive assembly, culling and set-up shared by all topologies, with one primitive per lane. */
#ifndef BC_RENDER_KERNEL_GEOMETRY_PRIMITIVES_H
#define BC_RENDER_KERNEL_GEOMETRY_PRIMITIVES_H

#include "render/kernel/shade/texture.h"

/* Padded for a full vector store at the end. */
#define LIST_CAPACITY (MAX_PRIMITIVES + MAX_LANES)

/* Primitives, with their indices unpacked into offsets within a vertex array. */
struct primitive_list {
	alignas(32) uint32_t vertex_offsets[3][LIST_CAPACITY];
	alignas(32) uint32_t indices[LIST_CAPACITY], normals[LIST_CAPACITY];
	int count;
};

/* Planes of the barycentric weights of vertices 1 and 2, with shift fractional bits. */
struct barycentric_gradients {
	struct plane weight[2];
	vint shift;
};

struct primitive_batch {
	const struct primitive_list *list;
	int first;
	struct vquad screen[3];
	struct barycentric_gradients gradients;
	vint box[4];
	vint back_facing, has_inline_normal; /* lane masks */
	vint area, area_exponent; /* of triangles: area << area_exponent is twice the area */
};

/* shade/setup.c */
/* Ensures capacity for the set-up data of count primitives, flushing earlier ones if necessary. */
void reserve_setup_data(struct tile *tile, int count) KERNEL(reserve_setup_data);
/* The set_up function of the Blinn-Phong shader. */
vint set_up_blinn_phong(struct tile *tile, const struct primitive_batch *batch)
	KERNEL(set_up_blinn_phong);

/* For lines and points, vertex 2 repeats vertex 0. */
BC_INLINE void unpack_indices(struct primitive_list *list, const uint32_t *indices, int count,
			      enum bc_topology topology)
{
	list->count = count;
	for (int i = 0; i < count; i += BC_LANES) {
		vint packed =
			v_load(indices + i) & v_greater(v_broadcast(count - i), v_lane_indices());
		v_store(&list->vertex_offsets[0][i], packed << 2 & 0x3fc);
		v_store(&list->vertex_offsets[1][i], packed >> 6 & 0x3fc);
		v_store(&list->vertex_offsets[2][i],
			(topology == BC_TRIANGLES ? packed >> 14 : packed << 2) & 0x3fc);
	}
}

BC_INLINE struct vquad fetch_vertex(const uint32_t *vertices, const uint32_t *offsets)
{
	const uint32_t *from[BC_LANES];
	v_compute_addresses(vertices, offsets, from);
	return v_load_quads(from);
}

BC_INLINE void fetch_vertices(const struct draw_state *state, enum vertex_array array,
			      const struct primitive_list *list, int first,
			      struct vquad vertices[3])
{
	/* Loading the offsets again is cheaper than spilling those of an earlier fetch. */
	if (BC_LANES > 1)
		KEEP_IN_REGISTER(list);
	UNROLLED
	for (int k = 0; k < 3; k++)
		vertices[k] = fetch_vertex(state->vertices[array], &list->vertex_offsets[k][first]);
}

/* A running union of bounding boxes in each lane. */
struct lane_boxes {
	vint sides[4];
};

#define EMPTY_LANE_BOXES                                                                           \
	((struct lane_boxes){ { v_broadcast(BC_TILE_WIDTH), v_broadcast(BC_TILE_WIDTH),            \
				v_broadcast(0), v_broadcast(0) } })

/* Ignores the lanes that are negative in skipped. */
BC_INLINE void include_boxes(struct lane_boxes *bounds, const vint box[4], vint skipped)
{
	vint mask = v_sign_mask(skipped);
	UNROLLED
	for (int side = BC_LEFT; side <= BC_TOP; side++) {
		bounds->sides[side] = v_min(bounds->sides[side], (box[side] | mask) & INT32_MAX);
		bounds->sides[side + 2] = v_max(bounds->sides[side + 2], box[side + 2] | mask);
	}
}

BC_INLINE void reduce_lane_boxes(const struct lane_boxes *bounds, int box[4])
{
	box[BC_LEFT] = v_reduce_min(bounds->sides[BC_LEFT]);
	box[BC_TOP] = v_reduce_min(bounds->sides[BC_TOP]);
	box[BC_RIGHT] = v_reduce_max(bounds->sides[BC_RIGHT]);
	box[BC_BOTTOM] = v_reduce_max(bounds->sides[BC_BOTTOM]);
}

BC_INLINE void prepare_lane_boxes(struct tile *tile, const struct lane_boxes *bounds,
				  bool fragmented)
{
	int box[4];
	reduce_lane_boxes(bounds, box);
	prepare_box(tile, box, fragmented);
}

/* Appends the primitives that are not culled, so that later stages run on full vectors. Returns the
 * new count. */
BC_INLINE int compact_primitives(struct primitive_list *list, int kept,
				 struct primitives primitives, int first, vint culled)
{
	const unsigned lanes = v_movemask(culled) ^ ALL_LANES;
	v_compress_store(list->indices + kept, v_load(primitives.indices + first), lanes);
	v_compress_store(list->normals + kept, v_load(primitives.normals + first), lanes);
	return kept + count_lanes(lanes);
}

/* Unpacks the compacted list, transforms vertex attributes and reserves set-up data. Returns false
 * if the list is empty. */
BC_INLINE bool finish_culling(struct tile *tile, struct primitive_list *list, int kept)
{
	if (!kept)
		return false;
	v_store(list->indices + kept, v_broadcast(0));
	v_store(list->normals + kept, v_broadcast(0));
	unpack_indices(list, list->indices, kept, tile->state.topology);
	if (!tile->state.allows_inline_normals)
		transform_attributes(&tile->state);
	reserve_setup_data(tile, kept);
	return true;
}

/* Sets box to the tile's pixels whose centers are within radius of [low, high]. Returns a negative
 * value in lanes where it is empty. */
BC_INLINE vint compute_pixel_box(const struct tile *tile, const vint low[2], const vint high[2],
				 vint radius, vint box[4])
{
	const vint last[2] = { v_broadcast(tile->last_x), v_broadcast(tile->last_y) };
	UNROLLED
	for (int axis = BC_X; axis <= BC_Y; axis++) {
		box[BC_LEFT + axis] = v_max(
			v_shift_right_signed(low[axis] + (PIXEL - 1 - radius), BC_SUBPIXEL_BITS),
			v_broadcast(0));
		box[BC_RIGHT + axis] = v_min(
			v_shift_right_signed(high[axis] + radius, BC_SUBPIXEL_BITS), last[axis]);
	}
	return (box[BC_RIGHT] - box[BC_LEFT]) | (box[BC_BOTTOM] - box[BC_TOP]);
}

BC_INLINE vint get_tail_mask(int first, int count)
{
	return v_broadcast(count - 1 - first) - v_lane_indices();
}

/* The width of the offset from a vertex to PLANE_ORIGIN, in subpixels. */
#define ORIGIN_OFFSET_BITS 23

/* edge1 and edge2 run from vertex 0, in subpixels; area is the reciprocal of their cross
 * product. */
BC_INLINE struct barycentric_gradients compute_gradients(const struct vquad *vertex,
							 const vint edge1[2], const vint edge2[2],
							 struct vreciprocal area, vint reversed)
{
	const vint edge_normals[2][2] = { { edge2[BC_Y], -edge2[BC_X] },
					  { -edge1[BC_Y], edge1[BC_X] } };
	vint headroom = v_leading_sign_bits(v_abs(edge1[0]) | v_abs(edge1[1]) | v_abs(edge2[0]) |
					    v_abs(edge2[1]) | 1) -
			1;
	vreal scale = r_negate_where(reversed, area.value);
	vreal origin_offset[2];
	UNROLLED
	for (int axis = BC_X; axis <= BC_Y; axis++)
		origin_offset[axis] = r_from_int(PLANE_ORIGIN * PIXEL - vertex->component[axis],
						 BC_SUBPIXEL_BITS);
	struct barycentric_gradients gradients = {
		.shift = r_shift_amount(
			v_clamp(headroom + area.shift - (30 + BC_SUBPIXEL_BITS),
				v_broadcast(ORIGIN_OFFSET_BITS - BC_SUBPIXEL_BITS + 1),
				v_broadcast(62 - SAMPLE_GRID_BITS))),
	};
	UNROLLED
	for (int i = 0; i < 2; i++) {
		struct plane *weight = &gradients.weight[i];
		weight->dx = r_multiply(
			r_shift_left(r_from_int(edge_normals[i][0], -BC_SUBPIXEL_BITS), headroom),
			scale, 30);
		weight->dy = r_multiply(
			r_shift_left(r_from_int(edge_normals[i][1], -BC_SUBPIXEL_BITS), headroom),
			scale, 30);
		weight->origin = r_dot(weight->dx, origin_offset[BC_X], weight->dy,
				       origin_offset[BC_Y], v_broadcast(ORIGIN_OFFSET_BITS));
	}
	return gradients;
}

/* The plane that interpolates the vertex values a, b and c. In fixed point it may overflow outside
 * the primitive, but is correct modulo 2^32. */
BC_INLINE struct plane compute_attribute_plane(const struct barycentric_gradients *gradients,
					       vreal a, vreal b, vreal c)
{
	const struct plane *weight = gradients->weight;
	b -= a;
	c -= a;
	return (struct plane){
		a + r_dot(b, weight[0].origin, c, weight[1].origin,
			  gradients->shift - (ORIGIN_OFFSET_BITS - BC_SUBPIXEL_BITS)),
		r_dot(b, weight[0].dx, c, weight[1].dx, gradients->shift),
		r_dot(b, weight[0].dy, c, weight[1].dy, gradients->shift),
	};
}

/* Integer depth modulo 2^32: the value at the tile's first pixel, then the x and y gradients. These
 * are per sample grid step (1/8 pixel), since a gradient that has overflowed cannot be divided. */
BC_INLINE void compute_depth_plane(const struct primitive_batch *batch, vint depth[3])
{
	const vreal a = (vreal)batch->screen[0].component[BC_DEPTH],
		    b = (vreal)batch->screen[1].component[BC_DEPTH];
	const vreal c = (vreal)batch->screen[2].component[BC_DEPTH];
	struct barycentric_gradients fine_gradients = batch->gradients;
	fine_gradients.shift += SAMPLE_GRID_BITS;
	const struct plane steps = compute_attribute_plane(&fine_gradients, a, b, c);
	depth[1] = r_to_int_wrapping(steps.dx, DEPTH_BITS - SAMPLE_GRID_BITS);
	depth[2] = r_to_int_wrapping(steps.dy, DEPTH_BITS - SAMPLE_GRID_BITS);
	depth[0] = r_to_int_wrapping(compute_attribute_plane(&batch->gradients, a, b, c).origin,
				     DEPTH_BITS) -
		   (depth[1] + depth[2]) * (PLANE_ORIGIN << SAMPLE_GRID_BITS);
}

#endif
