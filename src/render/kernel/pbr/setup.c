/* Computes the attribute planes of PBR triangles, one triangle in each lane. */
#include "render/kernel/shade/setup.h"
#include "render/kernel/pbr/pipeline.h"
#include "render/kernel/pbr/setup_layout.h"
#include "render/kernel/pbr/vertices.h"

/* How many of a tile's latest bindings are searched for an equal one. */
#define BINDING_SEARCH_DEPTH 24

static_assert((BC_LANES - 1) * PBR_MAX_SETUP_SIZE <= (BC_LANES + 1) * SETUP_MAX_SIZE,
	      "a vector's unused lanes fit the padding of setup_data");
static_assert(SETUP_BUFFER_SIZE < 1 << BINDING_SHIFT &&
		      MAX_BINDINGS << BINDING_SHIFT == 1 << PBR_BIT,
	      "a reference holds an offset, a binding and PBR_BIT");

static uint32_t bind_material(struct tile *tile)
{
	const struct draw_state *state = &tile->state;
	struct pbr_bindings *bindings = &tile->bindings;
	const struct bc_pbr_binding binding = { state->draw,
						get_material(state->draw, state->meshlet),
						state->attributes };
	for (uint32_t age = 1; age <= BC_MIN(tile->binding_count, BINDING_SEARCH_DEPTH); age++)
		if (bc_pbr_bindings_match(&bindings->entries[tile->binding_count - age], &binding))
			return tile->binding_count - age;
	bindings->entries[tile->binding_count] = binding;
	bindings->cached_indices[tile->binding_count % STATE_CACHE_SIZE] = BC_NONE;
	return tile->binding_count++;
}

BC_INLINE struct vec3 get_xyz(const struct vquad *vertex)
{
	return (struct vec3){ { (vfloat)vertex->component[0], (vfloat)vertex->component[1],
				(vfloat)vertex->component[2] } };
}

BC_INLINE void load_vertices(const struct setup_writer *writer, enum vertex_array array,
			     struct vquad vertices[3])
{
	fetch_vertices(writer->state, array, writer->batch->list, writer->batch->first, vertices);
}

/* A back face has the opposite normal, tangent and bitangent. */
BC_INLINE void compute_direction_planes(const struct setup_writer *writer,
					const struct vquad vertices[3], struct plane planes[3])
{
	vreal q[3];
	EACH_COMPONENT (k)
		q[k] = r_negate_where(writer->batch->back_facing, writer->q[k]);
	EACH_COMPONENT (k)
		planes[k] = compute_perspective_plane(writer, q, vertices, k);
}

static void write_normal(const struct setup_writer *writer)
{
	const struct primitive_batch *batch = writer->batch;
	const struct draw_state *state = writer->state;
	struct vquad vertices[3] = {};
	vint flat = v_broadcast(-1);
	if (state->meshlet->flags & BC_MESHLET_NORMALS) {
		load_vertices(writer, NORMALS, vertices);
		flat = v_load(&batch->list->indices[batch->first])
		       << __builtin_clz(BC_TRIANGLE_FLAT);
	}
	if (v_any_negative(flat)) {
		const struct vec3 face = transform_direction(
			state->draw->pbr->normal_matrix,
			unpack_direction(v_load(&batch->list->normals[batch->first])));
		EACH_COMPONENT (vertex)
			EACH_COMPONENT (k)
				vertices[vertex].component[k] = v_select(
					flat, (vint)face.c[k], vertices[vertex].component[k]);
	}
	struct plane planes[3];
	compute_direction_planes(writer, vertices, planes);
	write_field(writer, PBR_NORMAL_X, planes[0], (vint)planes[2].origin);
	write_field(writer, PBR_NORMAL_Y, planes[1], (vint)planes[2].dx);
	write_field(writer, PBR_Q,
		    compute_attribute_plane(&batch->gradients, writer->q[0], writer->q[1],
					    writer->q[2]),
		    (vint)planes[2].dy);
}

/* The direction in which the normal map's u grows across the triangle. The handedness is negative
 * where the map is mirrored. */
BC_INLINE vfloat derive_tangent(const struct setup_writer *writer, const struct vquad uvs[3],
				const struct vquad positions[3], struct plane planes[3])
{
	const struct bc_texture_slot *slot =
		bc_pbr_get_tangent_slot(get_material(writer->state->draw, writer->state->meshlet));
	const bool second_set = slot->uv_set && writer->state->attributes & BC_PBR_UV1;
	struct vec3 edges[2];
	vfloat steps[2][2];
	UNROLLED
	for (int i = 0; i < 2; i++) {
		const int u = second_set ? 2 : 0;
		const vfloat du = (vfloat)uvs[i + 1].component[u] - (vfloat)uvs[0].component[u];
		const vfloat dv =
			(vfloat)uvs[i + 1].component[u + 1] - (vfloat)uvs[0].component[u + 1];
		steps[i][0] = du;
		steps[i][1] = dv;
		for (int k = 0; slot->has_transform && k < 2; k++)
			steps[i][k] = bc_fixed_to_float(slot->transform[k][0]) * du +
				      bc_fixed_to_float(slot->transform[k][1]) * dv;
		edges[i] = vec3_add_scaled(get_xyz(&positions[i + 1]), get_xyz(&positions[0]),
					   f_broadcast(-1));
	}
	const vfloat determinant = steps[0][0] * steps[1][1] - steps[1][0] * steps[0][1];
	const vfloat sign = r_negate_where(writer->batch->back_facing, determinant);
	const struct vec3 tangent = vec3_normalize(
		vec3_add_scaled(vec3_scale(edges[0], steps[1][1]), edges[1], -steps[0][1]));
	EACH_COMPONENT (k)
		planes[k] = (struct plane){ .origin = f_apply_sign(tangent.c[k], sign) };
	/* v grows downward in an image, and the bitangent points up. */
	return f_apply_sign(-(vfloat)positions[0].component[3], determinant);
}

static void write_uvs_and_tangent(const struct setup_writer *writer, struct pbr_setup_layout layout)
{
	const unsigned attributes = writer->state->attributes;
	struct vquad uvs[3];
	struct plane tangent[3] = {};
	load_vertices(writer, UVS, uvs);
	if (attributes & BC_PBR_TANGENT) {
		struct vquad vertices[3];
		load_vertices(writer, TANGENTS, vertices);
		vfloat handedness = (vfloat)vertices[0].component[3];
		if (writer->state->meshlet->flags & BC_MESHLET_TANGENTS)
			compute_direction_planes(writer, vertices, tangent);
		else
			handedness = derive_tangent(writer, uvs, vertices, tangent);
		write_field(writer, PBR_TANGENT_X, tangent[0], (vint)tangent[2].dy);
		write_field(writer, PBR_TANGENT_Y, tangent[1],
			    (vint)r_negate_where(writer->batch->back_facing, handedness));
	}
	write_field(writer, PBR_U, compute_perspective_plane(writer, writer->q, uvs, 0),
		    (vint)tangent[2].origin);
	write_field(writer, PBR_V, compute_perspective_plane(writer, writer->q, uvs, 1),
		    (vint)tangent[2].dx);
	for (int k = 0; attributes & BC_PBR_UV1 && k < 2; k++)
		write_field(writer, (int)layout.uv1 + 4 * k,
			    compute_perspective_plane(writer, writer->q, uvs, 2 + k),
			    v_broadcast(0));
}

static void write_components(const struct setup_writer *writer, uint32_t offset,
			     enum vertex_array array, int first_component)
{
	struct vquad vertices[3];
	load_vertices(writer, array, vertices);
	for (int k = first_component; k < 4; k++, offset += 4)
		write_field(writer, (int)offset,
			    compute_perspective_plane(writer, writer->q, vertices, k),
			    v_broadcast(0));
}

static void write_merge_keys(struct tile *tile, const struct primitive_batch *batch)
{
	const vint indices = v_load(&batch->list->indices[batch->first]);
	const vint keys = (indices & 0xffffff) | (tile->bindings.list_id & 127) << 24 |
			  (indices & BC_TRIANGLE_FLAT) << __builtin_clz(BC_TRIANGLE_FLAT);
	EACH_LANE (lane)
		tile->bindings
			.merge_keys[(tile->setup_end + (uint32_t)lane * tile->state.setup_size) >>
				    MERGE_KEY_SHIFT] = keys[lane];
}

vint set_up_pbr(struct tile *tile, const struct primitive_batch *batch)
{
	const struct draw_state *state = &tile->state;
	const struct pbr_setup_layout layout = get_pbr_setup_layout(state->attributes);
	struct setup_writer writer = {
		state, batch, tile->setup_data + tile->setup_end, layout.size, {}
	};
	EACH_COMPONENT (k)
		writer.q[k] = (vreal)batch->screen[k].component[BC_W];
	write_normal(&writer);
	if (state->attributes & BC_PBR_UV0)
		write_uvs_and_tangent(&writer, layout);
	if (state->attributes & BC_PBR_COLOR)
		write_components(&writer, layout.color, COLORS, 0);
	if (state->attributes & BC_PBR_DEPTH)
		write_components(&writer, layout.depth, NORMALS, 3);

	if (batch->first == 0) {
		tile->bindings.current = bind_material(tile);
		tile->bindings.list_id++;
	}
	if (tile->sample_count > 1 || tile->pass->coarse_shading)
		write_merge_keys(tile, batch);
	const vint references =
		v_ramp(v_broadcast_u32(layout.size)) +
		(1U << PBR_BIT | tile->bindings.current << BINDING_SHIFT | tile->setup_end);
	tile->setup_features |= 1U << PBR_BIT;
	tile->setup_end +=
		layout.size * (uint32_t)BC_MIN(batch->list->count - batch->first, BC_LANES);
	return references;
}
