/* Converts the decoded rows of a PLY body, ASCII or binary, into a submesh. */
#include "import/ply/ply.h"

#include "import/portable_math.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define SH_BAND_0 0.28209479177387814 /* 1 / (2 sqrt(pi)) */
/* The logit of 5 / 255: splat viewers discard anything more transparent. */
#define MIN_SPLAT_OPACITY_LOGIT (-3.912)
#define SEMANTIC_MASK(first, count) (((1u << (count)) - 1) << (first))

static bool has_semantics(const struct bc_ply_element *element, uint32_t semantics)
{
	return element && (element->semantics & semantics) == semantics;
}

static const struct bc_ply_element *find_element(const struct bc_ply *ply, unsigned kind)
{
	for (const struct bc_ply_element *element = ply->element; element < ply->end; element++)
		if (element->kind == kind && element->count)
			return element;
	return nullptr;
}

static int choose_elements(struct bc_ply *ply)
{
	ply->vertices = find_element(ply, BC_PLY_VERTICES);
	if (!has_semantics(ply->vertices, SEMANTIC_MASK(BC_PLY_X, 3)))
		return bc_import_fail_invalid(ply->import,
					      "the header declares no vertices with x, y and z");
	for (unsigned kind = BC_PLY_FACES; kind <= BC_PLY_EDGES && !ply->faces; kind++)
		ply->faces = find_element(ply, kind);
	bool has_edges = ply->faces && ply->faces->kind == BC_PLY_EDGES;
	if (has_edges && !has_semantics(ply->faces, SEMANTIC_MASK(BC_PLY_EDGE_VERTEX, 2)))
		ply->faces = nullptr;
	if (ply->faces && !has_edges &&
	    !has_semantics(ply->faces, SEMANTIC_MASK(BC_PLY_VERTEX_INDICES, 1)))
		return bc_import_fail_invalid(ply->import,
					      "the faces have no list named vertex_indices");
	ply->has_vertex_colors = has_semantics(ply->vertices, SEMANTIC_MASK(BC_PLY_RED, 3));
	ply->has_face_colors = has_semantics(ply->faces, SEMANTIC_MASK(BC_PLY_RED, 3));
	if (ply->header.images.count)
		ply->uv_source =
			has_semantics(ply->faces, SEMANTIC_MASK(BC_PLY_FACE_UVS, 1)) ? ply->faces
			: has_semantics(ply->vertices, SEMANTIC_MASK(BC_PLY_U, 2))   ? ply->vertices
										     : nullptr;
	if (ply->faces)
		return 0;
	ply->builder.submesh->face_size = 1;
	return bc_import_check_primitive_count(ply->import, ply->vertices->count);
}

static int add_materials(struct bc_ply *ply)
{
	const uint32_t *images = ply->header.images.data;
	for (size_t i = 0; ply->uv_source && i < ply->header.images.count; i++) {
		struct bc_material material = bc_material_make(BC_WHITE, images[i]);
		BC_TRY(bc_mesh_add_material(&ply->import->mesh, &material, nullptr,
					    ply->import->error));
		ply->builder.submesh->material = 0;
	}
	return 0;
}

static int stage_floats(struct bc_ply *ply, struct bc_array *array, const double *values,
			size_t count)
{
	float *output = bc_array_append(array, 1, count * sizeof *output);
	if (!output)
		return bc_fail_memory(ply->import->error);
	for (size_t k = 0; k < count; k++)
		output[k] = (float)values[k];
	return 0;
}

static int stage_uv(struct bc_ply *ply, const double *uv)
{
	return stage_floats(ply, &ply->staged[BC_UVS], (double[]){ uv[0], 1 - uv[1] }, 2);
}

static int stage_color(struct bc_ply *ply, struct bc_array *colors, double *rgb)
{
	for (int k = 0; k < 3 && ply->element->has_sh_colors; k++)
		rgb[k] = BC_CLAMP(0.5 + SH_BAND_0 * rgb[k], 0, 1);
	return stage_floats(ply, colors, rgb, 3);
}

static int stage_index(struct bc_ply *ply, enum bc_stream stream, size_t index)
{
	return BC_ARRAY_PUSH(&ply->staged[stream], uint32_t, (uint32_t)index)
		       ? 0
		       : bc_fail_memory(ply->import->error);
}

static bool is_uniform(const struct bc_array *colors)
{
	const float *values = colors->data;
	return colors->count < 2 ||
	       memcmp(values, values + 3, (colors->count - 1) * sizeof(float[3])) == 0;
}

static int add_vertex_row(struct bc_ply *ply, struct bc_ply_row *row)
{
	if (!ply->faces && ply->vertices->has_sh_colors &&
	    has_semantics(ply->vertices, SEMANTIC_MASK(BC_PLY_OPACITY, 1)) &&
	    row->values[BC_PLY_OPACITY] < MIN_SPLAT_OPACITY_LOGIT)
		return 0;
	if (ply->has_vertex_colors)
		BC_TRY(stage_color(ply, &ply->staged[BC_COLORS], row->values + BC_PLY_RED));
	double *xyz = bc_array_append(&ply->staged[BC_POSITIONS], 1, sizeof(double[3]));
	if (!xyz)
		return bc_fail_memory(ply->import->error);
	memcpy(xyz, row->values + BC_PLY_X, sizeof(double[3]));
	if (has_semantics(ply->vertices, SEMANTIC_MASK(BC_PLY_NX, 3)))
		BC_TRY(stage_floats(ply, &ply->staged[BC_NORMALS], row->values + BC_PLY_NX, 3));
	return ply->uv_source == ply->vertices ? stage_uv(ply, row->values + BC_PLY_U) : 0;
}

static int add_face_attributes(struct bc_ply *ply, const struct bc_ply_row *row, size_t size)
{
	bool has_uvs = row->lists[1].count == 2 * size;
	for (size_t i = 0; ply->has_face_colors && i < size; i++)
		BC_TRY(stage_index(ply, BC_COLOR_INDICES, (size_t)ply->row));
	for (size_t i = 0; ply->uv_source == ply->faces && i < size; i++) {
		size_t next = bc_submesh_builder_get_count(&ply->builder, BC_UVS) +
			      ply->staged[BC_UVS].count;
		BC_TRY(stage_index(ply, BC_UV_INDICES, has_uvs ? next : BC_NONE));
		if (has_uvs)
			BC_TRY(stage_uv(ply, row->lists[1].values + 2 * i));
	}
	if (!ply->uv_source || !has_semantics(ply->faces, SEMANTIC_MASK(BC_PLY_TEXTURE, 1)))
		return 0;
	double texture = row->values[BC_PLY_TEXTURE];
	return stage_index(ply, BC_FACE_MATERIALS,
			   bc_ply_is_index(texture, ply->header.images.count) ? (size_t)texture
									      : BC_NONE);
}

static int add_face(struct bc_ply *ply, const struct bc_ply_row *row, const double *vertex_indices,
		    size_t size)
{
	uint32_t *indices =
		bc_array_append(&ply->staged[BC_POSITION_INDICES], size, sizeof *indices);
	if (!indices)
		return bc_fail_memory(ply->import->error);
	for (size_t i = 0; i < size; i++) {
		if (!bc_ply_is_index(vertex_indices[i], ply->vertices->count))
			return bc_import_fail_invalid(
				ply->import,
				"vertex index %.15g is out of range: the file has %llu",
				vertex_indices[i], (unsigned long long)ply->vertices->count);
		indices[i] = (uint32_t)vertex_indices[i];
	}
	ply->primitive_count += size > 2 ? size - 2 : 1;
	if (ply->has_face_colors || ply->uv_source)
		BC_TRY(add_face_attributes(ply, row, size));
	return bc_submesh_builder_set_face_size(&ply->builder, ply->face_count++, (uint32_t)size);
}

/* A negative index begins a new strip. */
static int add_strips(struct bc_ply *ply, const struct bc_ply_row *row)
{
	const double *vertex_indices = row->lists[0].values;
	for (size_t i = 0, length = 0; i < row->lists[0].count; i++) {
		length = vertex_indices[i] < 0 ? 0 : length + 1;
		if (length < 3)
			continue;
		size_t odd = length % 2;
		BC_TRY(add_face(ply, row,
				(double[]){ vertex_indices[i - 1 - odd],
					    vertex_indices[i - 2 + odd], vertex_indices[i] },
				3));
	}
	return 0;
}

static int add_face_row(struct bc_ply *ply, struct bc_ply_row *row)
{
	if (ply->row == 0 && ply->has_face_colors)
		ply->has_face_colors = is_uniform(&ply->staged[BC_COLORS]);
	if (ply->has_face_colors)
		BC_TRY(stage_color(ply, &ply->face_colors, row->values + BC_PLY_RED));
	if (ply->faces->kind == BC_PLY_EDGES)
		return add_face(ply, row, row->values + BC_PLY_EDGE_VERTEX, 2);
	if (ply->faces->kind == BC_PLY_STRIPS)
		return add_strips(ply, row);
	return row->lists[0].count < 3
		       ? 0
		       : add_face(ply, row, row->lists[0].values, row->lists[0].count);
}

int bc_ply_flush(struct bc_ply *ply)
{
	struct bc_array *positions = &ply->staged[BC_POSITIONS];
	BC_TRY(bc_import_check_primitive_count(ply->import, ply->primitive_count));
	BC_TRY(bc_submesh_builder_add_positions(&ply->builder, positions->data, positions->count));
	positions->count = 0;
	for (enum bc_stream stream = BC_NORMALS; stream < BC_STREAM_COUNT; stream++) {
		if (stream == BC_COLORS)
			continue; /* their full scale is known only at the end */
		BC_TRY(bc_submesh_builder_copy(&ply->builder, stream, &ply->staged[stream]));
		ply->staged[stream].count = 0;
	}
	return 0;
}

size_t bc_ply_decode_row(const struct bc_ply *ply, const double *numbers, size_t count,
			 struct bc_ply_row *row)
{
	const struct bc_ply_property *property = bc_ply_get_properties(ply);
	size_t consumed = 0;

	for (size_t remaining = ply->element->properties; remaining; remaining--, property++) {
		if (consumed >= count) {
			for (int k = 0; k < 3; k++)
				row->values[BC_PLY_RED + k] = NAN;
			return ply->header.is_off && ply->element == ply->faces
				       ? consumed
				       : consumed + remaining;
		}
		double value = numbers[consumed++];
		if (!property->is_list) {
			row->values[property->semantic] = value;
			continue;
		}
		if (!bc_ply_is_index(value, BC_MAX_ELEMENTS))
			return SIZE_MAX;
		if (property->semantic != BC_PLY_UNUSED) {
			row->lists[property->semantic - BC_PLY_VERTEX_INDICES].values =
				numbers + consumed;
			row->lists[property->semantic - BC_PLY_VERTEX_INDICES].count =
				(uint32_t)value;
		}
		consumed += (uint32_t)value;
	}
	return consumed;
}

static void skip_finished_elements(struct bc_ply *ply)
{
	for (; ply->element < ply->end && ply->row == ply->element->count; ply->element++)
		ply->row = 0;
}

int bc_ply_add_row_context(struct bc_ply *ply, int err)
{
	return bc_fail(ply->import->error, err, "%s %llu of %llu: %s", ply->element->name,
		       (unsigned long long)ply->row + 1, (unsigned long long)ply->element->count,
		       ply->import->error->message);
}

int bc_ply_add_row(struct bc_ply *ply, struct bc_ply_row *row)
{
	const struct bc_ply_element *element = ply->element;
	if (element == ply->vertices || element == ply->faces)
		BC_TRY(element == ply->vertices ? add_vertex_row(ply, row)
						: add_face_row(ply, row));
	if (ply->row % BC_PLY_FLUSH_ROWS == BC_PLY_FLUSH_ROWS - 1)
		BC_TRY(bc_ply_flush(ply));
	ply->row++;
	skip_finished_elements(ply);
	return 0;
}

/* Exporters that write both kinds of color fill the unused kind with a constant, usually gray. */
static bool prefers_face_colors(const struct bc_ply *ply)
{
	const float *vertex = ply->staged[BC_COLORS].data, *face = ply->face_colors.data;
	if (!ply->has_face_colors || !ply->has_vertex_colors)
		return ply->has_face_colors;
	if (!is_uniform(&ply->staged[BC_COLORS]))
		return false;
	if (!is_uniform(&ply->face_colors))
		return true;
	return vertex[0] == vertex[1] && vertex[1] == vertex[2] && !isnan(face[0]) &&
	       (face[0] != face[1] || face[1] != face[2]);
}

static int add_colors(struct bc_ply *ply)
{
	if (prefers_face_colors(ply))
		return bc_submesh_builder_add_colors(&ply->builder, &ply->face_colors,
						     ply->faces->min_full_scale, BC_DEFAULT_COLOR);
	ply->builder.submesh->streams[BC_COLOR_INDICES].count = 0;
	return bc_submesh_builder_add_colors(&ply->builder, &ply->staged[BC_COLORS],
					     ply->vertices->min_full_scale, BC_DEFAULT_COLOR);
}

static int read_ply(struct bc_ply *ply)
{
	BC_TRY(bc_ply_read_header(ply->import, &ply->header));
	if (ply->header.elements.count == 0)
		return bc_import_fail_invalid(ply->import, "the header declares no elements");
	ply->element = ply->header.elements.data;
	ply->end = ply->element + ply->header.elements.count;
	BC_TRY(bc_submesh_builder_init(&ply->builder, ply->import));
	BC_TRY(choose_elements(ply));
	BC_TRY(add_materials(ply));
	skip_finished_elements(ply);
	BC_TRY(ply->header.ascii ? bc_ply_read_ascii(ply) : bc_ply_read_binary(ply));
	BC_TRY(bc_ply_flush(ply));
	if (ply->faces && ply->face_count == 0)
		return bc_import_fail_invalid(ply->import, "no face has at least 3 vertices");
	BC_TRY(bc_submesh_builder_end_faces(&ply->builder, ply->face_count));
	BC_TRY(add_colors(ply));
	return bc_submesh_builder_add_instance(&ply->builder, nullptr);
}

int bc_read_ply(struct bc_import *import)
{
	struct bc_ply ply = { .import = import };
	int err = read_ply(&ply);
	bc_ply_finish_header(&ply.header);
	for (size_t i = 0; i < BC_STREAM_COUNT; i++)
		bc_array_finish(&ply.staged[i]);
	bc_array_finish(&ply.numbers);
	bc_array_finish(&ply.face_colors);
	free(ply.block);
	return err;
}
