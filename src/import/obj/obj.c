/* Wavefront OBJ: merges the parsed chunks into one submesh. */
#include "import/obj/mtl.h"
#include "import/obj/parser.h"
#include "import/submesh_builder.h"

#include <stdlib.h>
#include <string.h>

static const struct {
	enum bc_stream values, indices;
	const char *name;
} attributes[BC_OBJ_ATTRIBUTE_COUNT] = {
	{ BC_POSITIONS, BC_POSITION_INDICES, "vertex" },
	{ BC_UVS, BC_UV_INDICES, "texture coordinate" },
	{ BC_NORMALS, BC_NORMAL_INDICES, "normal" },
};

/* A material applies from face until the next run. */
struct run {
	size_t face, first_index;
	uint32_t name;
	uint32_t definition; /* BC_NONE if the name was undefined at the usemtl statement */
};

struct obj {
	struct bc_import *import;
	struct bc_submesh_builder builder;
	struct bc_mtl mtl;

	struct bc_array runs, colors;
	struct bc_array indices[BC_OBJ_ATTRIBUTE_COUNT]; /* of the current chunk; all but the first
							    may be shorter */
	size_t face_count, index_count;                  /* lines and points count as faces */
	uint64_t primitive_count;
	bool has_polygons, has_free_form;
	size_t degenerate_face_count;
	/* Faces may precede their vertices, so the maximum indices are checked at the end. */
	struct {
		int64_t index;
		uint64_t offset;
	} max_indices[BC_OBJ_ATTRIBUTE_COUNT];
};

static int add_index(struct obj *obj, struct bc_chunk *chunk, const char *cursor, int k,
		     int32_t file_index)
{
	int64_t index = file_index - 1;
	if (file_index < 0)
		index = (int64_t)bc_submesh_builder_get_count(&obj->builder, attributes[k].values) +
			file_index + BC_OBJ_RELATIVE_BIAS;
	if (index < 0 && k == 0)
		return bc_chunk_fail(chunk, cursor, "a negative vertex index is out of range");
	if (index >= obj->max_indices[k].index) {
		obj->max_indices[k].index = index + 1;
		obj->max_indices[k].offset = bc_chunk_get_offset(chunk, cursor);
	}
	struct bc_array *indices = &obj->indices[k];
	size_t missing = obj->indices[0].count - indices->count + (k == 0);
	uint32_t *output = bc_array_append(indices, missing, sizeof *output);
	if (!output)
		return bc_fail_memory(obj->import->error);
	while (--missing)
		*output++ = BC_NONE;
	*output = index < 0 ? BC_NONE : (uint32_t)index;
	return 0;
}

static int add_face(struct obj *obj, struct bc_chunk *chunk, const char *cursor,
		    const struct bc_obj_face_vertex *vertices, uint32_t size)
{
	for (uint32_t i = 0; i < size; i++)
		for (int k = 0; k < BC_OBJ_ATTRIBUTE_COUNT; k++)
			if (vertices[i].index[k])
				BC_TRY(add_index(obj, chunk, cursor, k, vertices[i].index[k]));
	obj->index_count += size;
	obj->primitive_count += size > 2 ? size - 2 : 1;
	return bc_submesh_builder_set_face_size(&obj->builder, obj->face_count++, size);
}

/* In a file with polygons, lines and points are construction geometry. */
static void drop_lines_and_points(struct obj *obj)
{
	for (int k = 0; k < BC_OBJ_ATTRIBUTE_COUNT; k++) {
		obj->indices[k].count = obj->builder.submesh->streams[attributes[k].indices].count =
			0;
		obj->max_indices[k].index = 0;
	}
	obj->builder.submesh->streams[BC_FACE_SIZES].count = obj->face_count = obj->index_count = 0;
	obj->primitive_count = 0;
	struct run *runs = obj->runs.data;
	if (obj->runs.count) {
		runs[0] = runs[obj->runs.count - 1];
		runs[0].face = runs[0].first_index = 0;
		obj->runs.count = 1;
	}
}

static int add_polygon(struct obj *obj, struct bc_chunk *chunk, const struct bc_obj_statement *face,
		       const struct bc_obj_face_vertex *vertices)
{
	if (face->vertex_count < 3) {
		obj->degenerate_face_count++;
		bool is_truncated = bc_chunk_get_offset(chunk, bc_find_next_line(face->arguments)) >
				    obj->import->file.size;
		return is_truncated ? bc_chunk_fail(chunk, face->arguments,
						    "a face has fewer than 3 vertices")
				    : 0;
	}
	if (!obj->has_polygons)
		drop_lines_and_points(obj);
	obj->has_polygons = true;
	return add_face(obj, chunk, face->arguments, vertices, face->vertex_count);
}

static int use_material(struct obj *obj, struct bc_string_view name)
{
	struct run run = { .face = obj->face_count, .first_index = obj->index_count };
	const struct run *runs = obj->runs.data;
	BC_TRY(bc_mtl_intern_name(&obj->mtl, name, &run.name));
	run.definition = bc_mtl_find_definition(&obj->mtl, run.name);
	if (obj->runs.count && runs[obj->runs.count - 1].face == run.face)
		obj->runs.count--;
	return BC_ARRAY_PUSH(&obj->runs, struct run, run) ? 0 : bc_fail_memory(obj->import->error);
}

static int merge_statement(struct obj *obj, struct bc_chunk *chunk,
			   const struct bc_obj_statement *statement,
			   const struct bc_obj_face_vertex *vertices)
{
	const char *cursor = statement->arguments;
	uint32_t size = statement->type == BC_OBJ_POLYLINE ? 2 : 1;
	switch (statement->type) {
	case BC_OBJ_FACE:
		return add_polygon(obj, chunk, statement, vertices);
	case BC_OBJ_POLYLINE:
	case BC_OBJ_POINTS:
		for (uint32_t i = 0; i + size <= statement->vertex_count && !obj->has_polygons; i++)
			BC_TRY(add_face(obj, chunk, cursor, vertices + i, size));
		break;
	case BC_OBJ_USE_MATERIAL:
		return use_material(obj, bc_scan_name(&cursor));
	case BC_OBJ_LIBRARY:
		return bc_mtl_load_libraries(&obj->mtl, bc_scan_name(&cursor));
	case BC_OBJ_FREE_FORM:
		obj->has_free_form = true;
		break;
	}
	return 0;
}

static int merge_indices(struct obj *obj)
{
	size_t first = obj->index_count - obj->indices[0].count;
	for (int k = 0; k < BC_OBJ_ATTRIBUTE_COUNT; k++) {
		if (obj->indices[k].count)
			BC_TRY(bc_submesh_builder_pad(&obj->builder, attributes[k].indices, first,
						      BC_NONE));
		BC_TRY(bc_submesh_builder_copy(&obj->builder, attributes[k].indices,
					       &obj->indices[k]));
		obj->indices[k].count = 0;
	}
	return bc_import_check_primitive_count(obj->import, obj->primitive_count);
}

static int merge_vertices(struct obj *obj, const struct bc_array *arrays)
{
	const struct bc_array *colors = &arrays[BC_OBJ_COLORS],
			      *positions = &arrays[BC_OBJ_POSITIONS];
	if (colors->count) {
		void *output = nullptr;
		if (bc_obj_pad_colors(&obj->colors,
				      bc_submesh_builder_get_count(&obj->builder, BC_POSITIONS)))
			output = bc_array_append(&obj->colors, colors->count, sizeof(float[3]));
		if (!output)
			return bc_fail_memory(obj->import->error);
		memcpy(output, colors->data, colors->count * sizeof(float[3]));
	}
	BC_TRY(bc_submesh_builder_add_positions(&obj->builder, positions->data, positions->count));
	BC_TRY(bc_submesh_builder_copy(&obj->builder, BC_COLORS, &arrays[BC_OBJ_POLYPAINT]));
	BC_TRY(bc_submesh_builder_copy(&obj->builder, BC_UVS, &arrays[BC_OBJ_UVS]));
	return bc_submesh_builder_copy(&obj->builder, BC_NORMALS, &arrays[BC_OBJ_NORMALS]);
}

static int merge_chunk(void *context, struct bc_chunk *chunk)
{
	struct obj *obj = context;
	const struct bc_obj_statement *statements = chunk->arrays[BC_OBJ_STATEMENTS].data;
	const struct bc_obj_face_vertex *vertices = chunk->arrays[BC_OBJ_FACE_VERTICES].data;
	for (size_t i = 0; i < chunk->arrays[BC_OBJ_STATEMENTS].count; i++) {
		BC_TRY(merge_statement(obj, chunk, &statements[i], vertices));
		if (statements[i].vertex_count)
			vertices += statements[i].vertex_count;
	}
	BC_TRY(merge_indices(obj));
	return merge_vertices(obj, chunk->arrays);
}

static int check_indices(struct obj *obj, int k)
{
	struct bc_array *values = &obj->builder.submesh->streams[attributes[k].values];
	struct bc_array *indices = &obj->builder.submesh->streams[attributes[k].indices];
	/* Some exporters write 1/1/1 even if the file has no such attribute. */
	if (k > 0 && (values->count == 0 || indices->count == 0)) {
		values->count = indices->count = 0;
		return 0;
	}
	if (obj->max_indices[k].index <= (int64_t)values->count)
		return 0;
	int err = bc_import_fail_invalid(
		obj->import, "%s index %lld is out of range: the file has %zu", attributes[k].name,
		(long long)obj->max_indices[k].index, values->count);
	return bc_add_line_context(obj->import, obj->max_indices[k].offset, err);
}

/* Other materials may share the coordinates, so each face vertex gets a copy. */
static int transform_uvs(struct obj *obj, const struct bc_uv_transform *transform, size_t first,
			 size_t end)
{
	struct bc_array *streams = obj->builder.submesh->streams;
	uint32_t *indices = streams[BC_UV_INDICES].data;
	for (size_t i = first; i < BC_MIN(end, streams[BC_UV_INDICES].count); i++) {
		float *copy;
		if (indices[i] == BC_NONE)
			continue;
		BC_TRY(bc_submesh_builder_append(&obj->builder, BC_UVS, 1, &copy));
		memcpy(copy, (float *)streams[BC_UVS].data + 2 * indices[i], sizeof(float[2]));
		bc_uv_transform_apply(transform, copy);
		indices[i] = (uint32_t)streams[BC_UVS].count - 1;
	}
	return 0;
}

struct used_material {
	bool is_added;
	struct bc_mtl_material material;
};

static int apply_runs(struct obj *obj, struct used_material *used)
{
	const struct run *runs = obj->runs.data;
	const struct run end = { .face = obj->face_count, .first_index = obj->index_count };
	for (size_t i = 0; i < obj->runs.count && runs[i].face < end.face; i++) {
		const struct run *run = &runs[i], *next = i + 1 < obj->runs.count ? run + 1 : &end;
		const uint32_t definition = run->definition != BC_NONE
						    ? run->definition
						    : bc_mtl_find_definition(&obj->mtl, run->name);
		if (definition == BC_NONE) {
			bc_mtl_warn_undefined(&obj->mtl, run->name);
			continue;
		}
		struct bc_mtl_material *material = &used[definition].material;
		if (!used[definition].is_added)
			BC_TRY(bc_mtl_add_material(&obj->mtl, definition,
						   obj->colors.count ? BC_WHITE : BC_DEFAULT_COLOR,
						   material));
		used[definition].is_added = true;
		if (material->has_uv_transform)
			BC_TRY(transform_uvs(obj, &material->uv_transform, run->first_index,
					     next->first_index));
		if (run->face == 0 && next->face == end.face) {
			obj->builder.submesh->material = material->index;
		} else {
			BC_TRY(bc_submesh_builder_pad(&obj->builder, BC_FACE_MATERIALS, run->face,
						      BC_NONE));
			BC_TRY(bc_submesh_builder_pad(&obj->builder, BC_FACE_MATERIALS, next->face,
						      material->index));
		}
	}
	return 0;
}

static int apply_materials(struct obj *obj)
{
	/* Some scanners write a library with one material, and no usemtl statement. */
	const bool has_implicit_material =
		obj->runs.count == 0 && obj->mtl.definitions.count == 1 &&
		(obj->colors.count == 0 || bc_submesh_builder_get_count(&obj->builder, BC_UVS));
	if (has_implicit_material && !BC_ARRAY_PUSH(&obj->runs, struct run, { .definition = 0 }))
		return bc_fail_memory(obj->import->error);
	struct used_material *used = calloc(obj->mtl.definitions.count + 1, sizeof *used);
	int err = used ? apply_runs(obj, used) : bc_fail_memory(obj->import->error);
	free(used);
	/* A single black material would multiply the vertex colors to zero, so it means no color.
	 */
	struct bc_material *material = obj->import->mesh.materials.data;
	if (obj->colors.count && obj->import->mesh.materials.count == 1 &&
	    !(bc_material_get_srgb_color(material) & BC_RGB_MASK))
		material->base_color[0] = material->base_color[1] = material->base_color[2] =
			BC_ONE;
	return err;
}

/* Vertices alone are a point cloud, unless other statements imply missing faces. */
static int handle_missing_faces(struct obj *obj)
{
	struct bc_import *import = obj->import;
	if (obj->has_free_form)
		return bc_import_fail_invalid(
			import, "free-form curves and surfaces are not supported; export polygons");
	if (bc_submesh_builder_get_count(&obj->builder, BC_POSITIONS) == 0)
		return bc_import_fail_invalid(import,
					      "not a model: there are no OBJ vertices in it");
	if (bc_submesh_builder_get_count(&obj->builder, BC_UVS))
		return bc_import_fail_invalid(
			import, "truncated: there are texture coordinates but no faces");
	bc_import_warn(import, "there are no faces; drawing the vertices as points");
	obj->builder.submesh->face_size = 1;
	return 0;
}

static int read_obj(struct obj *obj)
{
	static const struct bc_line_format format = { bc_obj_parse_line, merge_chunk,
						      .parse_comment = bc_obj_parse_comment };
	BC_TRY(bc_submesh_builder_init(&obj->builder, obj->import));
	BC_TRY(bc_read_lines(obj->import, 0, &format, obj));
	if (obj->face_count == 0)
		BC_TRY(handle_missing_faces(obj));
	else if (obj->has_free_form)
		bc_import_warn(obj->import, "free-form curves and surfaces are ignored");
	if (obj->degenerate_face_count)
		bc_import_warn(obj->import, "ignoring %zu faces of fewer than 3 vertices",
			       obj->degenerate_face_count);
	for (int k = 0; k < BC_OBJ_ATTRIBUTE_COUNT; k++)
		BC_TRY(check_indices(obj, k));
	BC_TRY(bc_submesh_builder_end_faces(&obj->builder, obj->face_count));
	BC_TRY(apply_materials(obj));
	/* Polypaint applies only as the sole source of color: a texture beside it was baked from
	 * it. */
	if (obj->colors.count || obj->import->textures.requests.count ||
	    bc_submesh_builder_get_count(&obj->builder, BC_COLORS) !=
		    bc_submesh_builder_get_count(&obj->builder, BC_POSITIONS))
		obj->builder.submesh->streams[BC_COLORS].count = 0;
	uint32_t fallback = obj->import->mesh.materials.count ? BC_WHITE : BC_DEFAULT_COLOR;
	BC_TRY(bc_submesh_builder_add_colors(&obj->builder, &obj->colors, 1, fallback));
	return bc_submesh_builder_add_instance(&obj->builder, nullptr);
}

int bc_read_obj(struct bc_import *import)
{
	struct obj obj = { .import = import, .mtl.import = import };
	int err = read_obj(&obj);
	bc_mtl_finish(&obj.mtl);

	bc_array_finish(&obj.runs);
	bc_array_finish(&obj.colors);
	for (int k = 0; k < BC_OBJ_ATTRIBUTE_COUNT; k++)
		bc_array_finish(&obj.indices[k]);
	return err;
}
