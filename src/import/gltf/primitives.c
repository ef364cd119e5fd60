/* Turns a primitive into a submesh: its faces, attributes, joint influences and morph targets. */
#include "import/gltf/gltf.h"

#include <stdio.h>
#include <string.h>

#define INFLUENCES_PER_SET 4

struct primitive {
	struct bc_gltf *gltf;
	const json_t *json, *attributes;
	struct bc_gltf_accessor positions, indices; /* indices.object is nullptr without indices */
	enum bc_gltf_mode mode;
	size_t index_count, face_count;
	uint32_t face_size, max_index;
	struct bc_submesh *submesh;
	/* Many primitives may each use a small part of one large accessor. Such a primitive gathers
	 * one vertex for each of these indices, instead of copying them all. */
	struct bc_array gather_indices;
	size_t vertex_count;
	struct bc_array scratch[2];
};

static int init_primitive(struct primitive *p, struct bc_gltf *gltf, const json_t *json)
{
	*p = (struct primitive){ .gltf = gltf,
				 .json = json,
				 .attributes = bc_gltf_get_object(gltf, json, "attributes") };
	const json_t *positions = bc_gltf_get_member(p->attributes, "POSITION");
	const json_t *indices = bc_gltf_get_member(json, "indices");
	uint64_t mode = bc_gltf_get_size(gltf, json, "mode", BC_GLTF_TRIANGLES);
	if (!positions)
		return 0;
	if (mode > BC_GLTF_TRIANGLE_FAN)
		return bc_import_fail_invalid(gltf->import, "primitive mode %.15g is unknown",
					      bc_gltf_get_number(gltf, json, "mode", 0));
	BC_TRY(bc_gltf_get_accessor(gltf, positions, 3, 4, &p->positions));
	if (indices)
		BC_TRY(bc_gltf_get_accessor(gltf, indices, 1, 1, &p->indices));
	p->mode = (enum bc_gltf_mode)mode;
	p->index_count = indices ? p->indices.count : p->positions.count;
	p->face_size = mode == BC_GLTF_POINTS ? 1 : mode < BC_GLTF_TRIANGLES ? 2 : 3;
	if (mode == BC_GLTF_POINTS || mode == BC_GLTF_LINES || mode == BC_GLTF_TRIANGLES)
		p->face_count = p->index_count / p->face_size;
	else if (p->index_count >= p->face_size)
		p->face_count = p->index_count - (p->face_size - 1) + (mode == BC_GLTF_LINE_LOOP);
	return 0;
}

int bc_gltf_count_faces(struct bc_gltf *gltf, const json_t *primitive, uint64_t *count)
{
	struct primitive p;
	BC_TRY(init_primitive(&p, gltf, primitive));
	*count = p.face_count;
	return 0;
}

/* Resizes array to count 32-bit values, and stores their address in the pointer at out. */
static int allocate_scratch(struct primitive *p, struct bc_array *array, size_t count, void *out)
{
	struct bc_import *import = p->gltf->import;
	BC_TRY(bc_memory_budget_charge(&import->mesh.budget, (uint64_t)count * sizeof(uint32_t),
				       import->error));
	array->count = 0;
	void *values = bc_array_append(array, count, sizeof(uint32_t));
	memcpy(out, &values, sizeof values);
	return values ? 0 : bc_fail_memory(import->error);
}

static int append_to_stream(struct primitive *p, enum bc_stream stream, size_t count, void *out)
{
	struct bc_import *import = p->gltf->import;
	return bc_mesh_append(&import->mesh, p->submesh, stream, count, out, import->error);
}

static int read_indices(struct primitive *p, uint32_t *indices)
{
	if (!p->indices.object) {
		for (uint32_t i = 0; i < p->index_count; i++)
			indices[i] = i;
		return 0;
	}
	BC_TRY(bc_gltf_read_indices(p->gltf, &p->indices, indices));
	uint32_t max_index = 0;
	for (size_t i = 0; i < p->index_count; i++)
		max_index = BC_MAX(max_index, indices[i]);
	p->max_index = max_index;
	if (max_index < p->positions.count)
		return 0;
	return bc_gltf_fail_invalid(p->gltf, p->indices.object,
				    "vertex index %u is out of range: there are %zu", max_index,
				    p->positions.count);
}

/* Returns the offset of a face's vertex in the index list. */
static size_t get_index_offset(const struct primitive *p, size_t face, size_t vertex)
{
	switch (p->mode) {
	case BC_GLTF_LINE_LOOP:
	case BC_GLTF_LINE_STRIP:
		return (face + vertex) % p->index_count;
	case BC_GLTF_TRIANGLE_STRIP:
		return face + (vertex && face % 2 ? 3 - vertex : vertex);
	case BC_GLTF_TRIANGLE_FAN:
		return vertex == 2 ? 0 : face + vertex + 1;
	default:
		return face * p->face_size + vertex;
	}
}

static int read_faces(struct primitive *p)
{
	size_t output_count = p->face_count * p->face_size;
	bool is_list = output_count == p->index_count && p->mode != BC_GLTF_TRIANGLE_FAN;
	uint32_t *out, *indices;
	p->submesh->face_size = p->face_size;
	p->vertex_count = BC_MIN(p->positions.count, output_count);
	p->max_index = (uint32_t)p->positions.count - 1;
	if (is_list && !p->indices.object)
		return 0;
	if (output_count < p->positions.count)
		BC_TRY(allocate_scratch(p, &p->gather_indices, output_count, &out));
	else
		BC_TRY(append_to_stream(p, BC_POSITION_INDICES, output_count, &out));
	if (is_list)
		return read_indices(p, out);
	BC_TRY(allocate_scratch(p, &p->scratch[0], p->index_count, &indices));
	BC_TRY(read_indices(p, indices));
	for (size_t face = 0; face < p->face_count; face++)
		for (size_t vertex = 0; vertex < p->face_size; vertex++)
			*out++ = indices[get_index_offset(p, face, vertex)];
	return 0;
}

/* Other viewers accept surplus components, and any count that covers the indices. */
static int get_attribute(struct primitive *p, const json_t *index, size_t min_components,
			 struct bc_gltf_accessor *accessor)
{
	BC_TRY(bc_gltf_get_accessor(p->gltf, index, min_components, 4, accessor));
	if (accessor->count > p->max_index)
		return 0;
	return bc_gltf_fail_invalid(p->gltf, accessor->object,
				    "it has %zu elements, but the primitive uses vertex %u",
				    accessor->count, p->max_index);
}

/* Writes component_count floats for each vertex of the submesh. Missing components are 1. */
static int read_vertices(struct primitive *p, const struct bc_gltf_accessor *accessor,
			 size_t component_count, float *out)
{
	const uint32_t *gather_indices = p->gather_indices.data;
	size_t stride = accessor->component_count;
	const float *values;
	if (!gather_indices && accessor->count == p->vertex_count && stride == component_count)
		return bc_gltf_read_floats(p->gltf, accessor, out);
	BC_TRY(bc_gltf_get_cached_floats(p->gltf, accessor, &values));
	for (size_t i = 0; i < p->vertex_count; i++) {
		size_t index = gather_indices ? gather_indices[i] : BC_MIN(i, accessor->count - 1);
		for (size_t k = 0; k < component_count; k++)
			*out++ = k < stride ? values[index * stride + k] : 1;
	}
	return bc_gltf_charge_work(p->gltf, p->vertex_count * component_count);
}

/* Does nothing if the primitive lacks the attribute. */
static int read_stream(struct primitive *p, const char *name, enum bc_stream stream)
{
	const json_t *index = bc_gltf_get_member(p->attributes, name);
	size_t component_count = bc_stream_get_element_size(stream) / sizeof(float);
	struct bc_gltf_accessor accessor;
	float *values;
	if (!index)
		return 0;
	BC_TRY(get_attribute(p, index, BC_MIN(component_count, 3), &accessor));
	BC_TRY(append_to_stream(p, stream, p->vertex_count, &values));
	return read_vertices(p, &accessor, component_count, values);
}

static int read_uvs(struct primitive *p, const struct bc_uv_source *source, enum bc_stream stream)
{
	const struct bc_array *uvs = &p->submesh->streams[stream];
	char name[32];
	snprintf(name, sizeof name, "TEXCOORD_%u", source->set);
	BC_TRY(read_stream(p, name, stream));
	if (!bc_uv_transform_is_identity(&source->transform))
		for (size_t i = 0; i < uvs->count; i++)
			bc_uv_transform_apply(&source->transform, (float *)uvs->data + 2 * i);
	return 0;
}

static int read_colors(struct primitive *p)
{
	const json_t *index = bc_gltf_get_member(p->attributes, "COLOR_0");
	struct bc_gltf_accessor accessor;
	float *linear;
	uint32_t *colors;
	if (!index)
		return 0;
	BC_TRY(get_attribute(p, index, 3, &accessor));
	accessor.normalized = true; /* required, but some exporters omit it */
	size_t component_count = accessor.component_count;
	BC_TRY(allocate_scratch(p, &p->scratch[0], p->vertex_count * component_count, &linear));
	BC_TRY(read_vertices(p, &accessor, component_count, linear));
	BC_TRY(append_to_stream(p, BC_COLORS, p->vertex_count, &colors));
	for (size_t i = 0; i < p->vertex_count; i++, linear += component_count)
		colors[i] = bc_pack_linear_color(&p->gltf->srgb, linear,
						 component_count == 4 ? linear[3] : 1);
	return 0;
}

static const json_t *find_attribute_set(const struct primitive *p, const char *semantic,
					uint32_t set)
{
	char name[32];
	snprintf(name, sizeof name, "%s_%u", semantic, set);
	return bc_gltf_get_member(p->attributes, name);
}

static int read_influence_set(struct primitive *p, uint32_t set, struct bc_influence *influences)
{
	static const char *const semantics[] = { "JOINTS", "WEIGHTS" };
	float *values[2];
	for (int k = 0; k < 2; k++) {
		struct bc_gltf_accessor accessor;
		BC_TRY(get_attribute(p, find_attribute_set(p, semantics[k], set),
				     INFLUENCES_PER_SET, &accessor));
		BC_TRY(allocate_scratch(p, &p->scratch[k], p->vertex_count * INFLUENCES_PER_SET,
					&values[k]));
		BC_TRY(read_vertices(p, &accessor, INFLUENCES_PER_SET, values[k]));
	}
	for (size_t i = 0; i < p->vertex_count * INFLUENCES_PER_SET; i++) {
		float weight = values[1][i], joint = weight == 0 ? 0 : values[0][i];
		if (!(joint >= 0 && joint < BC_MAX_SKIN_JOINTS))
			return bc_import_fail_invalid(p->gltf->import,
						      "joint index %g is out of range", joint);
		influences[i / INFLUENCES_PER_SET * p->submesh->influence_count +
			   set * INFLUENCES_PER_SET + i % INFLUENCES_PER_SET] =
			(struct bc_influence){ (uint32_t)joint, weight };
	}
	return 0;
}

/* For streams with several elements per vertex, whose product may not fit a 32-bit size_t. */
static int append_per_vertex(struct primitive *p, enum bc_stream stream, uint32_t count, void *out)
{
	return append_to_stream(p, stream,
				(size_t)BC_MIN((uint64_t)p->vertex_count * count, SIZE_MAX), out);
}

static int read_influences(struct primitive *p)
{
	uint32_t set_count = 0;
	struct bc_influence *influences;
	while (find_attribute_set(p, "JOINTS", set_count) &&
	       find_attribute_set(p, "WEIGHTS", set_count))
		set_count++;
	if (set_count == 0)
		return 0;
	p->submesh->influence_count = set_count * INFLUENCES_PER_SET;
	BC_TRY(append_per_vertex(p, BC_INFLUENCES, p->submesh->influence_count, &influences));
	for (uint32_t set = 0; set < set_count; set++)
		BC_TRY(read_influence_set(p, set, influences));
	return 0;
}

/* A target that lacks the attribute keeps the zeros of the new stream. */
static int read_morph_stream(struct primitive *p, const json_t *targets, const char *name,
			     enum bc_stream stream)
{
	uint32_t target_count = p->submesh->morph_target_count;
	bool is_present = stream == BC_MORPH_POSITIONS;
	float *displacements;
	for (size_t i = 0; i < target_count; i++)
		is_present |= bc_gltf_get_member(json_array_get(targets, i), name) != nullptr;
	if (!is_present)
		return 0;
	BC_TRY(append_per_vertex(p, stream, target_count, &displacements));
	for (size_t i = 0; i < target_count; i++, displacements += 3 * p->vertex_count) {
		const json_t *index = bc_gltf_get_member(json_array_get(targets, i), name);
		struct bc_gltf_accessor accessor;
		if (!index)
			continue;
		BC_TRY(get_attribute(p, index, 3, &accessor));
		BC_TRY(read_vertices(p, &accessor, 3, displacements));
	}
	return 0;
}

static int read_morph_targets(struct primitive *p)
{
	const json_t *targets = bc_gltf_get_objects(p->gltf, p->json, "targets");
	p->submesh->morph_target_count = (uint32_t)json_array_size(targets);
	if (p->submesh->morph_target_count == 0)
		return 0;
	BC_TRY(read_morph_stream(p, targets, "POSITION", BC_MORPH_POSITIONS));
	if (p->submesh->streams[BC_NORMALS].count)
		BC_TRY(read_morph_stream(p, targets, "NORMAL", BC_MORPH_NORMALS));
	return 0;
}

static int fill_submesh(struct primitive *p, const struct bc_gltf_mesh_usage *usage)
{
	struct bc_import *import = p->gltf->import;
	const struct bc_gltf_material_binding *binding;
	BC_TRY(bc_gltf_bind_material(p->gltf, p->json, &binding));
	BC_TRY(bc_mesh_add_submesh(&import->mesh, &p->submesh, import->error));
	p->submesh->material = binding->material;
	BC_TRY(read_faces(p));
	BC_TRY(read_stream(p, "POSITION", BC_POSITIONS));
	BC_TRY(read_stream(p, "NORMAL", BC_NORMALS));
	/* The specification requires ignoring tangents if there are no normals. */
	if (binding->uses_tangents && p->submesh->streams[BC_NORMALS].count)
		BC_TRY(read_stream(p, "TANGENT", BC_TANGENTS));
	for (uint32_t set = 0; set < binding->uv_layout.set_count; set++)
		BC_TRY(read_uvs(p, &binding->uv_layout.sets[set], set ? BC_SECOND_UVS : BC_UVS));
	BC_TRY(read_colors(p));
	if (usage->is_skinned)
		BC_TRY(read_influences(p));
	return usage->is_morphed ? read_morph_targets(p) : 0;
}

int bc_gltf_read_primitive(struct bc_gltf *gltf, const json_t *primitive,
			   const struct bc_gltf_mesh_usage *usage)
{
	struct primitive p;
	BC_TRY(init_primitive(&p, gltf, primitive));
	int err = p.face_count ? fill_submesh(&p, usage) : 0;
	bc_array_finish(&p.gather_indices);
	for (size_t i = 0; i < BC_COUNT(p.scratch); i++)
		bc_array_finish(&p.scratch[i]);
	return err;
}
