/* Writes one meshlet's data and computes its bounds. */
#include "model/build/batch.h"

#include <string.h>

#define UV_RANGE_BITS 27
#define MIN_UV_BITS 12
/* In radians: more than the errors of packing a normal and the cone's axis. */
#define CONE_MARGIN 0.004

static const struct bc_batch_vertex *
get_vertex(const struct bc_batch *batch, const struct bc_meshlet_selection *selection, uint32_t i)
{
	return &batch->vertices[selection->vertices[i]];
}

static uint8_t get_attribute_flags(const struct bc_batch *batch,
				   const struct bc_meshlet_selection *selection)
{
	uint32_t colors = BC_WHITE, flat = BC_TRIANGLE_FLAT, tangents = 0;
	bool all_have_normals = true;
	for (uint32_t i = 0; i < selection->vertex_count; i++) {
		tangents |= get_vertex(batch, selection, i)->tangent;
		colors &= get_vertex(batch, selection, i)->color;
		all_have_normals &= get_vertex(batch, selection, i)->normal != 0;
	}
	for (uint32_t i = 0; i < selection->count; i++)
		flat &= selection->primitives[i];
	return (uint8_t)((all_have_normals && !flat ? BC_MESHLET_NORMALS : 0) |
			 (tangents ? BC_MESHLET_TANGENTS : 0) |
			 (colors != BC_WHITE ? BC_MESHLET_COLORS : 0));
}

static void write_positions(const struct bc_batch *batch,
			    const struct bc_meshlet_selection *selection,
			    struct bc_staged_meshlet *staged, uint32_t *words)
{
	uint32_t count = selection->vertex_count;
	struct bc_position positions[BC_MESHLET_VERTICES], center;
	struct bc_box box = BC_EMPTY_BOX;
	for (uint32_t i = 0; i < count; i++) {
		positions[i] =
			batch->build->positions[get_vertex(batch, selection, i)->position_index];
		bc_box_add(&box, &positions[i]);
#pragma GCC unroll 3
		for (uint32_t k = 0; k < 3; k++)
			words[k * count + i] = (uint32_t)positions[i].xyz[k];
	}
	for (int k = 0; k < 3; k++) {
		center.xyz[k] = staged->center[k] =
			(int32_t)(((int64_t)box.low[k] + box.high[k]) >> 1);
		staged->half_size[k] = box.high[k] - center.xyz[k];
	}
	double max_square = 0;
	for (uint32_t i = 0; i < count; i++) {
		struct bc_vector offset = bc_vector_from_to(&center, &positions[i]);
		double distance = bc_vector_dot(offset, offset);
		max_square = BC_MAX(max_square, distance);
	}
	staged->radius = (int32_t)sqrt(max_square) + 1;
}

/* The center of the normals' bounding box gives a narrower cone than their mean. */
static void find_cone(const struct bc_meshlet_selection *selection,
		      struct bc_staged_meshlet *staged)
{
	struct bc_box box = BC_EMPTY_BOX;
	for (uint32_t i = 0; i < selection->count; i++) {
		uint32_t normal = selection->references[i].normal;
		bc_box_add(&box, &(struct bc_position){ { bc_normal_get_field(normal, 0),
							  bc_normal_get_field(normal, 1),
							  bc_normal_get_field(normal, 2) } });
	}
	struct bc_vector axis = { box.low[0] + box.high[0], box.low[1] + box.high[1],
				  box.low[2] + box.high[2] };
	double length = bc_vector_length(axis), min_square_cosine = 1;
	if (length == 0)
		return;
	axis = bc_vector_scale(axis, 1 / length);
	for (uint32_t i = 0; i < selection->count; i++) {
		struct bc_vector normal = bc_normal_unpack(selection->references[i].normal);
		double dot = bc_vector_dot(normal, axis);
		double signed_square = dot * fabs(dot) / bc_vector_dot(normal, normal);
		min_square_cosine = BC_MIN(min_square_cosine, signed_square);
	}
	if (min_square_cosine <= CONE_MARGIN)
		return;
	double sine = sqrt(1 - min_square_cosine) + CONE_MARGIN * sqrt(min_square_cosine);
	axis = bc_vector_scale(axis, BC_POSITION_ONE);
	staged->cone_axis[0] = (int32_t)axis.x;
	staged->cone_axis[1] = (int32_t)axis.y;
	staged->cone_axis[2] = (int32_t)axis.z;
	staged->cone_sine = (int32_t)(sine * BC_POSITION_ONE);
}

/* The smallest shift of one axis of a UV set that changes none of the material's maps, or 0. */
static int get_uv_period(const struct bc_material *material, int set, int axis)
{
	int period = 1;
	for (enum bc_map map = 0; map < BC_MAP_COUNT; map++) {
		const struct bc_texture_slot *slot = &material->maps[map];
		if (slot->image == BC_NONE || slot->uv_set != set)
			continue;
		if (slot->has_transform || slot->sampler.wrap[axis] == BC_WRAP_CLAMP)
			return 0;
		if (slot->sampler.wrap[axis] == BC_WRAP_MIRROR)
			period = 2;
	}
	return period;
}

/* Reads one axis of a UV set, less the whole periods that bring it nearest to 0..1. Returns the
 * largest magnitude. */
static double read_uvs(const struct bc_batch *batch, const struct bc_meshlet_selection *selection,
		       int set, int axis, double *values)
{
	int period = get_uv_period(bc_build_get_material(batch->build, batch->prototype.material),
				   set, axis);
	double low = DBL_MAX, high = -DBL_MAX;
	for (uint32_t i = 0; i < selection->vertex_count; i++) {
		float value;
		memcpy(&value, &get_vertex(batch, selection, i)->uv[set][axis], sizeof value);
		values[i] = isfinite(value) ? value : 0;
		low = BC_MIN(low, values[i]);
		high = BC_MAX(high, values[i]);
	}
	double middle = (low + high) / 2, repeats = 0;
	if (period)
		repeats = period == 2 ? 2 * floor((middle + 0.5) / 2) : floor(middle);
	for (uint32_t i = 0; i < selection->vertex_count; i++)
		values[i] -= repeats;
	return BC_MAX(high - repeats, repeats - low);
}

static void write_uvs(const struct bc_batch *batch, const struct bc_meshlet_selection *selection,
		      int set, struct bc_meshlet *meshlet, uint32_t *words)
{
	const double limit = 1 << UV_RANGE_BITS;
	double values[2][BC_MESHLET_VERTICES];
	double u = read_uvs(batch, selection, set, 0, values[0]),
	       v = read_uvs(batch, selection, set, 1, values[1]);
	int bits = UV_RANGE_BITS;
	while (bits > MIN_UV_BITS && BC_MAX(u, v) * (1 << bits) > limit)
		bits--;
	*(set ? &meshlet->second_uv_bits : &meshlet->uv_bits) = (uint8_t)bits;
	for (int axis = 0; axis < 2; axis++)
		for (uint32_t i = 0; i < selection->vertex_count; i++) {
			double scaled = values[axis][i] * (1 << bits);
			int32_t value = (int32_t)BC_CLAMP(scaled, -limit, limit);
			if (set == 0 && (value < 0 || value > 1 << bits))
				meshlet->flags |= BC_MESHLET_UVS_WRAP;
			*words++ = (uint32_t)value;
		}
}

bool bc_encode_meshlet(const struct bc_batch *batch, const struct bc_meshlet_selection *selection,
		       struct bc_staging_buffers *out)
{
	struct bc_meshlet meshlet = batch->prototype;
	meshlet.data = (uint32_t)out->words.count;
	meshlet.vertex_count = (uint8_t)selection->vertex_count;
	meshlet.primitive_count = (uint8_t)(meshlet.topology == BC_POINTS ? 0 : selection->count);
	meshlet.flags |= get_attribute_flags(batch, selection);
	struct bc_meshlet_layout layout = bc_meshlet_get_layout(&meshlet);
	uint32_t *words = bc_array_append(&out->words, layout.size, sizeof *words);
	struct bc_staged_meshlet *staged =
		bc_array_append(&out->staged_meshlets, 1, sizeof *staged);
	if (!words || !staged)
		return false;
	*staged = (struct bc_staged_meshlet){ .meshlet = meshlet, .cone_sine = BC_POSITION_ONE };
	write_positions(batch, selection, staged, words);
	memcpy(words + layout.primitives, selection->primitives,
	       meshlet.primitive_count * sizeof *words);
	for (uint32_t i = 0; meshlet.flags & BC_MESHLET_NORMALS && i < meshlet.vertex_count; i++)
		words[layout.normals + i] = get_vertex(batch, selection, i)->normal;
	for (uint32_t i = 0; meshlet.flags & BC_MESHLET_COLORS && i < meshlet.vertex_count; i++)
		words[layout.colors + i] = get_vertex(batch, selection, i)->color;
	if (meshlet.flags & BC_MESHLET_UVS)
		write_uvs(batch, selection, 0, &staged->meshlet, words + layout.uv[0]);
	if (meshlet.flags & BC_MESHLET_SECOND_UVS)
		write_uvs(batch, selection, 1, &staged->meshlet, words + layout.second_uv[0]);
	for (uint32_t i = 0; meshlet.flags & BC_MESHLET_TANGENTS && i < meshlet.vertex_count; i++)
		words[layout.tangents + i] = get_vertex(batch, selection, i)->tangent;
	for (uint32_t i = 0; meshlet.deformable && i < meshlet.vertex_count; i++)
		words[layout.sources + i] = get_vertex(batch, selection, i)->position_index;
	if (meshlet.topology == BC_TRIANGLES) {
		for (uint32_t i = 0; i < selection->count; i++)
			words[layout.face_normals + i] = selection->references[i].normal;
		find_cone(selection, staged);
	}
	return true;
}
