/* Shading set-up: computes each primitive's visibility value, which is a color if the primitive has
 * only one, and otherwise a reference to the planes of its interpolants. */
#include "render/kernel/shade/setup.h"

#include "render/kernel/geometry/project.h"
#include "render/kernel/shade/lighting.h"

/* Opaque set-up data is shaded and released while it still fits the L2 cache, unless shading costs
 * so much that it pays to wait until visibility is final. */
#define OPAQUE_SETUP_LIMIT (1 << 15)

void reserve_setup_data(struct tile *tile, int count)
{
	const uint32_t end = tile->setup_end + (uint32_t)count * tile->state.setup_size;
	const bool is_full = end > SETUP_BUFFER_SIZE || tile->binding_count == MAX_BINDINGS;
	if (tile->state.alpha_mode != BC_ALPHA_BLEND) {
		if (is_full || (end > OPAQUE_SETUP_LIMIT && !tile->shader->shade_fragments))
			shade_tile(tile);
	} else if (is_full || tile->deferred_count + count > MAX_DEFERRED) {
		draw_blended(tile, false);
	}
}

/* Normalization cancels the factor 1 / w, so these planes need no perspective division. Returns the
 * y gradient of the z plane, which does not fit their two fields. */
BC_INLINE vint write_normals(const struct setup_writer *writer)
{
	const struct primitive_batch *batch = writer->batch;
	struct vquad vertices[3];
	vreal q[3];
	struct plane planes[3];
	fetch_vertices(writer->state, NORMALS, batch->list, batch->first, vertices);
	UNROLLED
	for (int k = 0; k < 3; k++)
		q[k] = r_negate_where(batch->back_facing, writer->q[k]);
	UNROLLED
	for (int k = 0; k < 3; k++)
		planes[k] = compute_perspective_plane(writer, q, vertices, k);
	write_field(writer, SETUP_NORMAL, planes[0], (vint)planes[2].origin);
	write_field(writer, SETUP_NORMAL + 4, planes[1], (vint)planes[2].dx);
	return (vint)planes[2].dy;
}

BC_INLINE vreal get_box_coordinate(const vint box[4], enum bc_box_side side)
{
	return r_from_int(box[side] - PLANE_ORIGIN, 0);
}

struct range {
	vreal minimum, maximum;
};

#define LOD_TOLERANCE 1.1
#define MAX_FOOTPRINT R_CONSTANT(1 << 26, FOOTPRINT_BITS)

BC_INLINE struct range extend_range(struct range range, vreal value)
{
	return (struct range){ r_min(value, range.minimum), r_max(value, range.maximum) };
}

/* Returns the mip level that is nearest over the whole range, within 1/14 of a level, or a negative
 * value if there is none. */
BC_INLINE vint select_uniform_level(struct range footprints)
{
	vint low = get_mip_level(r_multiply(footprints.minimum, R_CONSTANT(LOD_TOLERANCE, 16), 16));
	vint high = get_mip_level(
		r_multiply(footprints.maximum, R_CONSTANT(1 / LOD_TOLERANCE, 16), 16));
	vint middle = get_mip_level(
		r_multiply(footprints.minimum + footprints.maximum, R_CONSTANT(0.5, 16), 16));
	return v_min(v_max(middle, high), low) | v_greater(high, low);
}

static struct range get_vertex_footprints(const struct setup_writer *writer,
					  const struct uv_planes *mapping,
					  const struct vquad uvs[3], const vreal size[2])
{
	struct range range = { MAX_FOOTPRINT, R_CONSTANT(0, 0) };
	for (int k = 0; k < 3; k++) {
		const struct uv_sample point = { r_reciprocal(writer->q[k]),
						 { (vreal)uvs[k].component[0],
						   (vreal)uvs[k].component[1] } };
		range = extend_range(range, compute_footprint(mapping, &point, size));
	}
	return range;
}

/* Narrows vertex_range to the part of the primitive inside the tile. */
static struct range get_box_footprints(const struct uv_planes *mapping, const vint box[4],
				       const vreal size[2], vint is_q_positive,
				       struct range vertex_range)
{
	struct range range = { MAX_FOOTPRINT, R_CONSTANT(0, 0) };
	for (int corner = 0; corner < 4; corner++) {
		const struct uv_sample point = interpolate_uv(
			mapping, get_box_coordinate(box, corner & 1 ? BC_RIGHT : BC_LEFT),
			get_box_coordinate(box, corner & 2 ? BC_BOTTOM : BC_TOP));
		range = extend_range(range, compute_footprint(mapping, &point, size));
	}
	return (struct range){ r_select(is_q_positive, range.minimum, R_CONSTANT(0, 0)),
			       r_select(is_q_positive, r_min(range.maximum, vertex_range.maximum),
					vertex_range.maximum) };
}

static vreal get_min_in_box(struct plane plane, const vint box[4])
{
	const vreal zero = R_CONSTANT(0, 0);
	return evaluate_plane(plane,
			      r_select(r_greater(plane.dx, zero), get_box_coordinate(box, BC_LEFT),
				       get_box_coordinate(box, BC_RIGHT)),
			      r_select(r_greater(plane.dy, zero), get_box_coordinate(box, BC_TOP),
				       get_box_coordinate(box, BC_BOTTOM)));
}

static void write_texture(const struct setup_writer *writer, struct plane q)
{
	const struct primitive_batch *batch = writer->batch;
	const struct bc_texture *texture = writer->state->texture;
	const uint32_t mode = writer->state->texture_mode;
	struct vquad vertices[3];
	fetch_vertices(writer->state, UVS, batch->list, batch->first, vertices);
	const struct uv_planes mapping = {
		q,
		{ compute_perspective_plane(writer, writer->q, vertices, 0),
		  compute_perspective_plane(writer, writer->q, vertices, 1) },
		v_broadcast_u32(mode & MODE_UV_BITS),
	};
	const vreal size[2] = { r_from_int(v_broadcast(texture->levels[0].width), 0),
				r_from_int(v_broadcast(texture->levels[0].height), 0) };
	const struct range vertex_range = get_vertex_footprints(writer, &mapping, vertices, size);
	vint uniform_level = select_uniform_level(vertex_range);
	/* A wide primitive's interior may have smaller footprints than any of its vertices. */
	const vint wide = uniform_level | v_greater(batch->box[BC_RIGHT] - batch->box[BC_LEFT],
						    v_broadcast(BC_TILE_WIDTH - 2));
	if (v_any_negative(wide))
		uniform_level =
			v_select(wide,
				 select_uniform_level(get_box_footprints(
					 &mapping, batch->box, size,
					 r_greater(get_min_in_box(q, batch->box), R_CONSTANT(0, 0)),
					 vertex_range)),
				 uniform_level);
	vint level_index =
		v_clamp(uniform_level, v_broadcast(0), v_broadcast(texture->level_count - 1));
	const uint32_t *levels[BC_LANES];
	EACH_LANE (lane) {
		const struct bc_level *level = &texture->levels[level_index[lane]];
		const struct texture_reference reference = { texture->texels, level };
		memcpy(writer->setup_data + (size_t)lane * writer->size + SETUP_TEXTURE, &reference,
		       sizeof reference);
		levels[lane] = (const uint32_t *)level;
	}
	const uint32_t varying = 1U << MODE_LEVEL_VARIES_BIT | (uint32_t)(texture->level_count - 1)
								       << MODE_LAST_LEVEL_SHIFT;
	struct vquad level = v_load_quads(levels);
	write_field(writer, SETUP_Q, q, mode | (v_sign_mask(uniform_level) & varying));
	write_field(writer, SETUP_U, mapping.uv[0],
		    level.component[LEVEL_WIDTH] | level.component[LEVEL_HEIGHT] << 16);
	write_field(writer, SETUP_V, mapping.uv[1], level.component[LEVEL_OFFSET]);
}

static void write_colors(const struct setup_writer *writer)
{
	struct vquad vertices[3];
	fetch_vertices(writer->state, COLORS, writer->batch->list, writer->batch->first, vertices);
	for (int k = 0; k < 4; k++)
		write_field(writer, SETUP_COLORS + 4 * k,
			    compute_perspective_plane(writer, writer->q, vertices, k),
			    v_broadcast(0));
}

/* Sets *varies to the mask of primitives whose vertex colors differ. */
static vint get_first_vertex_color(const struct draw_state *state,
				   const struct primitive_batch *batch, vint *varies)
{
	struct vquad vertices[3];
	vint color = {}, differences = {};
	fetch_vertices(state, COLORS, batch->list, batch->first, vertices);
	UNROLLED
	for (int k = 0; k < 4; k++) {
		vint first = vertices[0].component[k];
		differences |=
			(first ^ vertices[1].component[k]) | (first ^ vertices[2].component[k]);
		vint channel = r_to_int((vreal)first, ATTRIBUTE_BITS, 16);
		color |= (channel - (channel >> 8) + 128) >> 8 << 8 * k;
	}
	*varies = ~v_equal(differences, v_broadcast(0));
	return color;
}

static vint compute_face_lighting(const struct tile *tile, const struct primitive_batch *batch)
{
	const vint packed = v_load(&batch->list->normals[batch->first]);
	if (tile->state.lighting == LIGHTING_DEPTH_CUE)
		return compute_lighting(r_from_int(packed, UNIT_BITS), R_CONSTANT(0, 0), false);
	const struct normal_matrix matrix = load_normal_matrix(tile->state.draw);
	vreal normal[3];
	transform_normal(&matrix, packed, normal);
	const struct vinverse_length length = r_inverse_length(normal);
	return compute_lighting(r_negate_where(batch->back_facing, r_normalize(normal[0], length)),
				r_negate_where(batch->back_facing, r_normalize(normal[1], length)),
				tile->state.lighting >= LIGHTING_SPECULAR);
}

BC_INLINE void write_setup_data(struct tile *tile, const struct primitive_batch *batch, vint color,
				vint light, vint smooth, vint colored)
{
	const struct draw_state *state = &tile->state;
	struct setup_writer writer = {
		state, batch, tile->setup_data + tile->setup_end, state->setup_size, { {} }
	};
	/* Only the ratios of q matter, so each primitive's values are scaled to use all bits. */
	const struct vquad *screen = batch->screen;
	vint leading_sign_bits =
		v_leading_sign_bits((screen[0].component[BC_W] | screen[1].component[BC_W] |
				     screen[2].component[BC_W] | 1) &
				    INT32_MAX);
	UNROLLED
	for (int k = 0; k < 3; k++)
		writer.q[k] = r_shift_left((vreal)screen[k].component[BC_W],
					   v_max(leading_sign_bits - 2, v_broadcast(0)));

	vint last_normal_term = {};
	if (v_any_negative(smooth))
		last_normal_term = write_normals(&writer);
	v_store_quads(writer.setup_data + SETUP_CONSTANTS, writer.size,
		      (struct vquad){ { color, light,
					v_broadcast_u32(make_alpha_term(state->constant_alpha)),
					last_normal_term } });
	if (!state->texture && !v_any_negative(colored))
		return;
	struct plane q =
		compute_attribute_plane(&batch->gradients, writer.q[0], writer.q[1], writer.q[2]);
	if (state->texture)
		write_texture(&writer, q);
	else
		write_field(&writer, SETUP_Q, q, v_broadcast(0));
	if (v_any_negative(colored))
		write_colors(&writer);
}

vint set_up_blinn_phong(struct tile *tile, const struct primitive_batch *batch)
{
	const struct draw_state *state = &tile->state;
	const vint in_use = ~v_sign_mask(get_tail_mask(batch->first, batch->list->count));
	vint color = v_broadcast_u32(state->color), light = v_broadcast_u32(FULL_LIGHT);
	vint smooth = {}, colored = {};
	if (state->has_vertex_colors)
		color = get_first_vertex_color(state, batch, &colored);
	if (state->lighting == LIGHTING_SMOOTH)
		smooth = v_equal(v_load(&batch->list->indices[batch->first]) & BC_TRIANGLE_FLAT,
				 v_broadcast(0)) &
			 ~batch->has_inline_normal;
	if (state->lighting != LIGHTING_NONE && v_any_negative(~smooth))
		light = compute_face_lighting(tile, batch);

	const uint32_t textured = state->texture ? 1U << TEXTURED_BIT : 0;
	vint visibility = (smooth & 1U << SMOOTH_BIT) | (colored & 1U << COLORED_BIT) | textured;
	const uint32_t size = state->setup_size;
	vint is_constant = state->alpha_mode == BC_ALPHA_OPAQUE
				   ? v_equal(visibility, v_broadcast(0))
				   : v_broadcast(0);
	if (v_any_negative(~is_constant & in_use)) {
		write_setup_data(tile, batch, color, light, smooth, colored);
		visibility |= v_ramp(v_broadcast_u32(size)) + tile->setup_end;

		tile->setup_features |= textured |
					(uint32_t)v_any_negative(smooth & in_use) << SMOOTH_BIT |
					(uint32_t)v_any_negative(colored & in_use) << COLORED_BIT;
	}
	/* Constant primitives also consume capacity, so that flushes do not depend on BC_LANES. */
	tile->setup_end += size * (uint32_t)BC_MIN(batch->list->count - batch->first, BC_LANES);
	if (v_any_negative(is_constant))
		visibility = v_select(
			is_constant, compute_flat_color(color, light, v_broadcast_u32(OPAQUE_TERM)),
			visibility);
	return visibility;
}
