/* Morphs and skins a group of meshlets, or fetches their dynamic vertices, one vertex in each lane.
 * Then derives their face normals, bounds and normal cones. */
#include "math/fixed.h"
#include "render/kernel/tile.h"

#define BITS BC_POSITION_BITS
/* Unpacked normals are integers at this scale, which leaves room for morphing. */
#define NORMAL_SHIFT (BC_NORMAL_WEIGHT_BITS - 1)
/* In units of BC_NORMAL_ONE: more than the errors of packing a normal and the cone's axis. */
#define CONE_MARGIN 6

/* One meshlet's arrays, which whole vectors can be stored to. */
struct vertex_buffers {
	alignas(64) uint32_t quads[BC_MESHLET_VERTICES][4]; /* positions, for gathering */
	uint32_t positions[3][BC_MESHLET_VERTICES];
	uint32_t normals[BC_MESHLET_VERTICES], tangents[BC_MESHLET_VERTICES],
		colors[BC_MESHLET_VERTICES];
	uint32_t face_normals[BC_MESHLET_PRIMITIVES];
};

struct meshlet_source {
	const struct bc_deformation *deformation;
	const struct bc_meshlet *meshlet;
	struct bc_meshlet_layout layout;
	struct bc_meshlet_deformation inputs;
	const uint32_t *data, *input_data;
	bool needs_face_normals;
};

struct vbox {
	vint low[3], high[3];
};

BC_INLINE struct vbox make_empty_box(void)
{
	const vint low = v_broadcast(INT32_MAX), high = v_broadcast(INT32_MIN);
	return (struct vbox){ { low, low, low }, { high, high, high } };
}

BC_INLINE void grow_box(struct vbox *box, const vint point[3], vint active)
{
	UNROLLED
	for (int k = 0; k < 3; k++) {
		box->low[k] = v_min(box->low[k], v_select(active, point[k], box->low[k]));
		box->high[k] = v_max(box->high[k], v_select(active, point[k], box->high[k]));
	}
}

BC_INLINE vint get_active_lanes(int first, int count)
{
	return v_greater(v_broadcast(count - first), v_lane_indices());
}

BC_INLINE struct vquad gather_quads(const void *base, vint word_offsets)
{
	uint32_t offsets[BC_LANES];
	const uint32_t *addresses[BC_LANES];
	v_store(offsets, word_offsets);
	v_compute_addresses(base, offsets, addresses);
	return v_load_quads(addresses);
}

BC_INLINE vint unpack_field(vint packed, int axis)
{
	return v_shift_right_signed(packed << (22 - 10 * axis), 22);
}

/* Gives fields of up to BC_NORMAL_ONE. A zero vector becomes +Z. */
BC_INLINE void normalize_fields(const vreal vector[3], vint fields[3])
{
	const vint is_zero =
		v_equal(((vint)vector[0] | (vint)vector[1] | (vint)vector[2]) << 1, v_broadcast(0));
	const vreal nonzero[3] = { vector[0], vector[1],
				   r_select(is_zero, R_CONSTANT(1, 0), vector[2]) };
	const struct vinverse_length length = r_inverse_length(nonzero);
	UNROLLED
	for (int k = 0; k < 3; k++) {
		vint unit = r_to_int(r_normalize(nonzero[k], length), UNIT_BITS, UNIT_BITS);
		fields[k] = v_shift_right_signed(unit * BC_NORMAL_ONE + (1 << (UNIT_BITS - 1)),
						 UNIT_BITS);
	}
}

BC_INLINE vint pack_fields(const vint fields[3])
{
	return (fields[0] & 1023) | (fields[1] & 1023) << 10 | (fields[2] & 1023) << 20;
}

BC_INLINE vint pack_direction(const vreal vector[3])
{
	vint fields[3];
	normalize_fields(vector, fields);
	return pack_fields(fields);
}

/* (a - b) x (c - d) at any scale, for positions. */
BC_INLINE void cross_differences(struct vquad a, struct vquad b, struct vquad c, struct vquad d,
				 vreal out[3])
{
	vreal u[3], v[3];
	vint magnitudes = v_broadcast(1 << 15);
	UNROLLED
	for (int k = 0; k < 3; k++) {
		/* A diameter of the unit sphere would overflow without the halving. */
		const vint first = v_shift_right_signed(a.component[k], 1) -
				   v_shift_right_signed(b.component[k], 1);
		const vint second = v_shift_right_signed(c.component[k], 1) -
				    v_shift_right_signed(d.component[k], 1);
		magnitudes |= v_abs(first) | v_abs(second);
		u[k] = r_from_int(first, 15);
		v[k] = r_from_int(second, 15);
	}
	const vint shift = 32 - 2 * v_leading_sign_bits(magnitudes);
	UNROLLED
	for (int k = 0; k < 3; k++)
		out[k] = r_dot(u[(k + 1) % 3], v[(k + 2) % 3], -u[(k + 2) % 3], v[(k + 1) % 3],
			       shift);
}

BC_INLINE void morph_vertices(const struct meshlet_source *source, int first, vreal position[3],
			      vint normal[3])
{
	const size_t count = source->meshlet->vertex_count;
	const uint32_t *target = source->input_data + source->inputs.influence_count * count;
	if (source->deformation->base_weight != 1 << BITS) {
		UNROLLED
		for (int k = 0; k < 3; k++)
			position[k] = r_multiply(
				position[k],
				r_from_int(v_broadcast(source->deformation->base_weight), BITS),
				BITS);
	}
	for (int i = 0; i < source->inputs.target_count; i++, target += 1 + 4 * count) {
		const struct bc_morph_weight weight = source->deformation->weights[*target];
		if (!weight.position && !weight.normal)
			continue;
		const vint normal_delta = v_load(target + 1 + 3 * count + first);
		UNROLLED
		for (int k = 0; k < 3; k++) {
			position[k] += r_multiply(
				r_from_int(v_load(target + 1 + (size_t)k * count + first), 0),
				r_from_int(v_broadcast(weight.position), BITS), BITS);
			normal[k] += unpack_field(normal_delta, k) * (uint32_t)weight.normal;
		}
	}
}

/* The weighted sum of each lane's joint matrices. Its translation is at the scale of positions. */
BC_INLINE void blend_joints(const struct meshlet_source *source, int first, vint active,
			    vreal matrix[3][4])
{
	const size_t count = source->meshlet->vertex_count;
	for (size_t i = 0; i < source->inputs.influence_count; i++) {
		const vint influence = v_load(source->input_data + i * count + first) & active;
		if (!v_any_negative(-(influence & 0xffff)))
			continue;
		const vreal weight = r_from_int(influence & 0xffff, BC_INFLUENCE_WEIGHT_BITS);
		UNROLLED
		for (uint32_t row = 0; row < 3; row++) {
			const struct vquad joint = gather_quads(source->deformation->joints,
								(influence >> 16) * 12 + 4 * row);
			UNROLLED
			for (int k = 0; k < 4; k++)
				matrix[row][k] += r_multiply(r_from_int(joint.component[k], 0),
							     weight, BC_INFLUENCE_WEIGHT_BITS);
		}
	}
	UNROLLED
	for (int row = 0; row < 3; row++) {
		UNROLLED
		for (int k = 0; k < 3; k++)
			matrix[row][k] = r_multiply_short(matrix[row][k],
							  r_from_int(v_broadcast(1), BITS), 0);
	}
}

BC_INLINE vreal dot_row(const vreal row[4], const vreal vector[3])
{
	return r_dot(row[0], vector[0], row[1], vector[1], v_broadcast(BITS)) +
	       r_multiply(row[2], vector[2], BITS);
}

BC_INLINE vint skin_direction(vreal matrix[3][4], const vint direction[3])
{
	const vreal vector[3] = { r_from_int(direction[0], 0), r_from_int(direction[1], 0),
				  r_from_int(direction[2], 0) };
	return pack_direction((const vreal[]){ dot_row(matrix[0], vector),
					       dot_row(matrix[1], vector),
					       dot_row(matrix[2], vector) });
}

BC_INLINE void unpack_direction(vint packed, vint direction[3])
{
	UNROLLED
	for (int k = 0; k < 3; k++)
		direction[k] = unpack_field(packed, k) << NORMAL_SHIFT;
}

BC_INLINE void skin_vertices(const struct meshlet_source *source, int first, vint active,
			     vint result[3], struct vertex_buffers *buffers)
{
	const uint32_t *data = source->data + first;
	vreal position[3], matrix[3][4] = {};
	vint normal[3];
	UNROLLED
	for (int k = 0; k < 3; k++)
		position[k] = r_from_int(v_load(data + source->layout.position[k]), 0);
	const bool has_normals = source->meshlet->flags & BC_MESHLET_NORMALS;
	unpack_direction(has_normals ? v_load(data + source->layout.normals) : v_broadcast(0),
			 normal);
	morph_vertices(source, first, position, normal);
	blend_joints(source, first, active, matrix);
	UNROLLED
	for (int k = 0; k < 3; k++)
		result[k] = r_to_int(dot_row(matrix[k], position) + matrix[k][3], 0, 0);
	if (has_normals)
		v_store(buffers->normals + first, skin_direction(matrix, normal));
	if (source->meshlet->flags & BC_MESHLET_TANGENTS) {
		const vint packed = v_load(data + source->layout.tangents);
		vint tangent[3];
		unpack_direction(packed, tangent);
		v_store(buffers->tangents + first,
			(skin_direction(matrix, tangent) | (packed & BC_TANGENT_NEGATIVE)) &
				~v_equal(packed, v_broadcast(0)));
	}
}

BC_INLINE void fetch_vertices(const struct meshlet_source *source, int first, vint active,
			      vint result[3], struct vertex_buffers *buffers)
{
	const struct bc_deformation *deformation = source->deformation;
	const vint offsets = (v_load(source->data + source->layout.sources + first) & active) * 4;
	const struct vquad vertex = gather_quads(deformation->vertices, offsets);
	UNROLLED
	for (int k = 0; k < 3; k++)
		result[k] = vertex.component[k];
	v_store(buffers->colors + first, vertex.component[3]);
	if (!(source->meshlet->flags & BC_MESHLET_NORMALS))
		return;
	vreal normal[3];
	if (deformation->has_normals) {
		const struct vquad given = gather_quads(deformation->normals, offsets);
		UNROLLED
		for (int k = 0; k < 3; k++)
			normal[k] = r_from_int(given.component[k], 0);
	} else if (source->meshlet->topology == BC_TRIANGLES) {
		struct vquad ring[4];
		UNROLLED
		for (size_t k = 0; k < 4; k++)
			ring[k] = gather_quads(deformation->vertices,
					       (v_load(source->input_data +
						       k * source->meshlet->vertex_count + first) &
						active) *
						       4);
		cross_differences(ring[0], ring[2], ring[1], ring[3], normal);
	} else {
		v_store(buffers->normals + first,
			v_load(source->data + source->layout.normals + first));
		return;
	}
	v_store(buffers->normals + first, pack_direction(normal));
}

static void deform_vertices(const struct meshlet_source *source, struct vertex_buffers *buffers,
			    struct bc_meshlet_group *group, uint32_t column)
{
	const int count = source->meshlet->vertex_count;
	struct vbox box = make_empty_box();
	for (int i = 0; i < count; i += BC_LANES) {
		const vint active = get_active_lanes(i, count);
		vint position[3];
		if (source->deformation->joints)
			skin_vertices(source, i, active, position, buffers);
		else
			fetch_vertices(source, i, active, position, buffers);
		grow_box(&box, position, active);
		UNROLLED
		for (int k = 0; k < 3; k++)
			v_store(buffers->positions[k] + i, position[k]);
		v_store_quads(buffers->quads[i], 4,
			      (struct vquad){ { position[0], position[1], position[2] } });
	}
	int64_t sum = 0, longest = 0;
	for (int k = 0; k < 3; k++) {
		const int64_t high = v_reduce_max(box.high[k]),
			      center = (v_reduce_min(box.low[k]) + high) >> 1;
		group->center[k][column] = (int32_t)center;
		group->half_size[k][column] = (int32_t)(high - center);
		sum += high - center;
		longest = BC_MAX(longest, high - center);
	}
	/* At least the length of the half diagonal. */
	group->radius[column] = (int32_t)BC_MIN((sum + longest) / 2 + 1, INT32_MAX);
}

/* Returns the box around the normals. */
static struct vbox compute_face_normals(const struct meshlet_source *source,
					struct vertex_buffers *buffers)
{
	const int count = source->meshlet->primitive_count;
	struct vbox box = make_empty_box();
	for (int i = 0; i < count; i += BC_LANES) {
		const vint active = get_active_lanes(i, count);
		const vint indices = v_load(source->data + source->layout.primitives + i) & active;
		struct vquad corners[3];
		UNROLLED
		for (int k = 0; k < 3; k++)
			corners[k] = gather_quads(buffers->quads, (indices >> 8 * k & 255) * 4);
		vreal normal[3];
		vint fields[3];
		cross_differences(corners[1], corners[0], corners[2], corners[0], normal);
		normalize_fields(normal, fields);
		grow_box(&box, fields, active);
		v_store(buffers->face_normals + i, pack_fields(fields));
	}
	return box;
}

/* The axis goes through the middle of the normals' box. */
static void compute_cone(const struct vbox *box, const uint32_t *normals, int count,
			 struct bc_meshlet_group *group, uint32_t column)
{
	vreal middle[3];
	vint axis[3], min_dot = v_broadcast(BC_NORMAL_ONE * BC_NORMAL_ONE);
	for (int k = 0; k < 3; k++)
		middle[k] = r_from_int(
			v_broadcast(v_reduce_min(box->low[k]) + v_reduce_max(box->high[k])), 0);
	normalize_fields(middle, axis);
	for (int i = 0; i < count; i += BC_LANES) {
		const vint packed = v_load(normals + i);
		const vint dot = unpack_field(packed, 0) * axis[0] +
				 unpack_field(packed, 1) * axis[1] +
				 unpack_field(packed, 2) * axis[2];
		min_dot = v_min(min_dot, v_select(get_active_lanes(i, count), dot, min_dot));
	}
	const int32_t cosine = v_reduce_min(min_dot) / BC_NORMAL_ONE - CONE_MARGIN;
	if (cosine <= CONE_MARGIN)
		return;
	const int32_t unit = (1 << BITS) / BC_NORMAL_ONE;
	for (int k = 0; k < 3; k++)
		group->cone_axis[k][column] = v_extract(axis[k], 0) * unit;
	group->cone_sine[column] =
		((int32_t)bc_square_root(
			 (uint64_t)(BC_NORMAL_ONE * BC_NORMAL_ONE - cosine * cosine)) +
		 1) *
		unit;
}

static void deform_meshlet(const struct meshlet_source *source, uint32_t *data,
			   struct bc_meshlet_group *group, uint32_t column)
{
	const struct bc_meshlet *meshlet = source->meshlet;
	const struct bc_meshlet_layout *layout = &source->layout;
	const size_t array_size = meshlet->vertex_count * sizeof *data;
	struct vertex_buffers buffers;
	memcpy(data + layout->primitives, source->data + layout->primitives,
	       (layout->sources - layout->primitives) * sizeof *data);
	deform_vertices(source, &buffers, group, column);
	for (int k = 0; k < 3; k++) {
		memcpy(data + layout->position[k], buffers.positions[k], array_size);
		group->cone_axis[k][column] = 0;
	}
	group->cone_sine[column] = 1 << BITS;
	if (meshlet->flags & BC_MESHLET_NORMALS)
		memcpy(data + layout->normals, buffers.normals, array_size);
	if (meshlet->flags & BC_MESHLET_TANGENTS)
		memcpy(data + layout->tangents, buffers.tangents, array_size);
	if (source->deformation->has_colors)
		memcpy(data + layout->colors, buffers.colors, array_size);
	if (!source->needs_face_normals)
		return;
	const struct vbox box = compute_face_normals(source, &buffers);
	memcpy(data + layout->face_normals, buffers.face_normals,
	       meshlet->primitive_count * sizeof *data);
	compute_cone(&box, buffers.face_normals, meshlet->primitive_count, group, column);
}

void deform_group(const struct bc_drawable *drawable, const struct bc_geometry *copy,
		  uint32_t group, bool uses_face_normals)
{
	const struct bc_geometry *geometry = drawable->geometry;
	const uint32_t first = group * BC_GROUP_MESHLETS;
	const uint32_t count = BC_MIN(geometry->meshlet_count - first, BC_GROUP_MESHLETS);
	if (count < BC_GROUP_MESHLETS)
		copy->groups[group] = (struct bc_meshlet_group){};
	for (uint32_t column = 0; column < count; column++) {
		const struct bc_meshlet *meshlet = &geometry->meshlets[first + column];
		const struct bc_meshlet_deformation inputs = geometry->deformations[first + column];
		const struct meshlet_source source = {
			drawable->deformation,
			meshlet,
			bc_meshlet_get_layout(meshlet),
			inputs,
			geometry->data + meshlet->data,
			geometry->deformation_data + inputs.offset,
			/* Dynamic arrays have no flat triangles, and no normal cones to cull by. */
			meshlet->topology == BC_TRIANGLES &&
				(uses_face_normals || drawable->deformation->joints),
		};
		deform_meshlet(&source, copy->data + meshlet->data, &copy->groups[group], column);
	}
}
