/* Turns the faces of every instance into triangles, lines and points, with explicit attributes for
 * each corner. */
#include "model/build/polygon.h"
#include "model/build/spans.h"

#include <errno.h>

struct gather {
	struct bc_build *build;
	uint32_t *normals; /* of all instances, packed */
};

struct attribute {
	const void *values;
	const uint32_t *indices;
	size_t count, index_count;
};

/* The state of one job. */
struct writer {
	struct bc_build *build;
	const struct bc_submesh *submesh;
	struct bc_faces faces;
	const struct bc_matrix *matrix;
	struct attribute normals, uvs[2], colors, tangents;
	const uint32_t *welded;
	bool mirrored, lacks_normals;
	uint32_t primitive, material_key;
	uint32_t default_color; /* of a corner that has none */
	uint32_t tint, forced_alpha;
	uint32_t material; /* the mesh's index, for which the three above are set */
	unsigned uv_sets;
	const struct bc_polygon_corner *polygon;
	uint32_t polygon_size;
};

static void pack_normals(void *context, size_t index, [[maybe_unused]] int worker)
{
	const struct gather *gather = context;
	const struct bc_span *span = (struct bc_span *)gather->build->normal_spans.data + index;
	const struct bc_mesh_instance *instance = span->instance;
	const float (*normals)[3] = instance->submesh->streams[BC_NORMALS].data;
	uint32_t *packed = gather->normals + instance->first_normal;
	struct bc_vector cofactors[3];
	for (int k = 0; k < 3; k++)
		cofactors[k] = bc_vector_scale(
			bc_vector_cross(bc_matrix_get_column(&instance->matrix, (k + 1) % 3),
					bc_matrix_get_column(&instance->matrix, (k + 2) % 3)),
			instance->mirrored ? -1 : 1);
	for (uint32_t i = span->first, end = span->end; i < end; i++)
		packed[i] = bc_normal_from_vector(bc_transform_by_columns(cofactors, normals[i]));
}

static struct attribute get_attribute(const struct bc_submesh *submesh, enum bc_stream values,
				      enum bc_stream indices)
{
	return (struct attribute){ submesh->streams[values].data,
				   bc_submesh_get_stream(submesh, indices),
				   submesh->streams[values].count,
				   submesh->streams[indices].count };
}

/* Returns false if the corner has no value of the attribute. */
BC_INLINE bool find_attribute_index(const struct writer *writer, const struct attribute *attribute,
				    uint32_t corner, uint32_t *index)
{
	if (!attribute->indices)
		*index = bc_faces_get_position_index(&writer->faces, corner);
	else
		*index = corner < attribute->index_count ? attribute->indices[corner] : BC_NONE;
	return *index < attribute->count;
}

static uint32_t pack_tangent(const struct writer *writer, const float tangent[4])
{
	const struct bc_vector columns[3] = { bc_matrix_get_column(writer->matrix, 0),
					      bc_matrix_get_column(writer->matrix, 1),
					      bc_matrix_get_column(writer->matrix, 2) };
	uint32_t packed = bc_normal_from_vector(bc_transform_by_columns(columns, tangent));
	return packed && (tangent[3] < 0) != writer->mirrored ? packed | BC_TANGENT_NEGATIVE
							      : packed;
}

BC_INLINE void write_corner(struct writer *writer, int k, struct bc_polygon_corner corner)
{
	const struct bc_build *build = writer->build;
	uint32_t primitive = writer->primitive, index, normal = 0;
	build->corners[primitive][k] = corner.position_index;
	if (find_attribute_index(writer, &writer->normals, corner.source, &index))
		build->normals[primitive][k] = normal =
			((const uint32_t *)writer->normals.values)[index];
	writer->lacks_normals |= !normal;
	for (int set = 0; writer->uv_sets && set < 2; set++)
		if (build->uvs[set] &&
		    find_attribute_index(writer, &writer->uvs[set], corner.source, &index))
			build->uvs[set][primitive][k] =
				((const struct bc_uv *)writer->uvs[set].values)[index];
	if (build->tangents &&
	    find_attribute_index(writer, &writer->tangents, corner.source, &index))
		build->tangents[primitive][k] = pack_tangent(
			writer, (const float *)writer->tangents.values + 4 * (size_t)index);
	if (!build->colors)
		return;
	uint32_t color = find_attribute_index(writer, &writer->colors, corner.source, &index)
				 ? ((const uint32_t *)writer->colors.values)[index]
				 : writer->default_color;
	if (writer->tint != BC_WHITE)
		color = bc_color_multiply(color, writer->tint);
	build->colors[primitive][k] = color | writer->forced_alpha;
}

BC_INLINE void write_primitive(struct writer *writer, struct bc_polygon_corner a,
			       struct bc_polygon_corner b, struct bc_polygon_corner c,
			       unsigned primitive_flags)
{
	write_corner(writer, 0, a);
	write_corner(writer, 1, b);
	write_corner(writer, 2, c);
	writer->build->primitive_materials[writer->primitive] = writer->material_key;
	writer->build->primitive_flags[writer->primitive++] = (uint8_t)primitive_flags;
}

BC_INLINE void write_triangle(struct writer *writer, struct bc_polygon_corner a,
			      struct bc_polygon_corner b, struct bc_polygon_corner c,
			      unsigned outlines)
{
	if (a.position_index == b.position_index || b.position_index == c.position_index ||
	    c.position_index == a.position_index)
		return;
	bool mirrored = writer->mirrored;
	write_primitive(writer, a, mirrored ? c : b, mirrored ? b : c,
			BC_IS_TRIANGLE | (mirrored ? bc_reverse_edges(outlines) : outlines));
}

static void write_ear(void *context, uint32_t a, uint32_t b, uint32_t c)
{
	struct writer *writer = context;
	uint32_t indices[4] = { a, b, c, a };
	unsigned outlines = 0;
	for (int k = 0; k < 3; k++)
		if (indices[k + 1] == (indices[k] + 1 == writer->polygon_size ? 0 : indices[k] + 1))
			outlines |= 1u << k;
	write_triangle(writer, writer->polygon[a], writer->polygon[b], writer->polygon[c],
		       outlines);
}

BC_INLINE struct bc_polygon_corner get_corner(const struct writer *writer, uint32_t corner)
{
	return (struct bc_polygon_corner){
		writer->welded[bc_faces_get_position_index(&writer->faces, corner)], corner
	};
}

static void write_polygon(struct writer *writer, uint32_t first, uint32_t size,
			  struct bc_array *scratch)
{
	size_t bytes = size * sizeof(struct bc_polygon_corner) + bc_polygon_get_scratch_size(size);
	if (bytes > scratch->bytes && !bc_build_reserve(writer->build, scratch, bytes, 1))
		return;
	struct bc_polygon_corner *polygon = scratch->data;
	uint32_t count = 0, previous = get_corner(writer, first + size - 1).position_index;
	for (uint32_t k = 0; k < size; k++) {
		struct bc_polygon_corner corner = get_corner(writer, first + k);
		if (corner.position_index == BC_NONE)
			return;
		if (corner.position_index != previous)
			polygon[count++] = corner;
		previous = corner.position_index;
	}
	writer->polygon = polygon;
	writer->polygon_size = count;
	if (count >= 3)
		bc_polygon_triangulate(writer->build->positions, polygon, count, polygon + size,
				       write_ear, writer);
}

BC_INLINE void write_small_face(struct writer *writer, uint32_t first, uint32_t size)
{
	struct bc_polygon_corner a = get_corner(writer, first);
	struct bc_polygon_corner b = get_corner(writer, first + (size > 1));
	struct bc_polygon_corner c = get_corner(writer, first + size - 1);
	if (a.position_index == BC_NONE || b.position_index == BC_NONE ||
	    c.position_index == BC_NONE)
		return;
	if (size == 3)
		write_triangle(writer, a, b, c, BC_OUTLINE_FLAGS);
	else if (size == 1 || a.position_index != b.position_index)
		write_primitive(writer, a, b, c, size == 1 ? BC_IS_POINT : BC_IS_LINE);
}

/* Returns false if the index is out of range. */
static bool select_material(struct writer *writer, uint32_t index)
{
	const struct bc_mesh *mesh = writer->build->mesh;
	const struct bc_material_reference *references = mesh->material_references.data;
	writer->material = index;
	writer->default_color = writer->tint = BC_WHITE;
	writer->forced_alpha = 0xff000000;
	writer->uv_sets = 0;
	if (index == BC_NONE) {
		bool colored = writer->colors.count;
		writer->material_key =
			bc_make_material_key((uint32_t)mesh->materials.count + colored, false);
		writer->default_color = colored ? BC_DEFAULT_COLOR : BC_WHITE;
		return true;
	}
	if (index >= bc_mesh_count_materials(mesh))
		return false;
	const struct bc_material *material = bc_mesh_get_material(mesh, index);
	writer->material_key = bc_make_material_key(references[index].material, false);
	writer->tint = references[index].color;
	writer->uv_sets = mesh->images.count ? bc_material_get_uv_sets(material) : 0;
	if (material->alpha_mode != BC_ALPHA_OPAQUE)
		writer->forced_alpha = 0;
	return true;
}

BC_INLINE bool begin_face(struct writer *writer, uint32_t face, uint32_t corner)
{
	const struct bc_array *face_materials = &writer->submesh->streams[BC_FACE_MATERIALS];
	uint32_t index, material = face < face_materials->count
					   ? ((const uint32_t *)face_materials->data)[face]
					   : writer->submesh->material;
	if (material != writer->material && !select_material(writer, material))
		return false;
	if (writer->uv_sets)
		writer->material_key = bc_make_material_key(
			writer->material_key / 2,
			find_attribute_index(writer, &writer->uvs[writer->uv_sets == 2], corner,
					     &index));
	return true;
}

static void write_faces(void *context, size_t index, struct bc_array *scratch)
{
	const struct gather *gather = context;
	struct bc_build *build = gather->build;
	const struct bc_span span = ((struct bc_span *)build->face_spans.data)[index];
	const struct bc_submesh *submesh = span.instance->submesh;
	struct writer writer = { .build = build,
				 .submesh = submesh,
				 .faces = bc_submesh_get_faces(submesh),
				 .normals = get_attribute(submesh, BC_NORMALS, BC_NORMAL_INDICES),
				 .matrix = &span.instance->matrix,
				 .uvs = { get_attribute(submesh, BC_UVS, BC_UV_INDICES),
					  get_attribute(submesh, BC_SECOND_UVS, BC_UV_INDICES) },
				 .tangents = get_attribute(submesh, BC_TANGENTS, BC_NORMAL_INDICES),
				 .colors = get_attribute(submesh, BC_COLORS, BC_COLOR_INDICES),
				 .welded = build->welded + span.instance->first_position,
				 .mirrored = span.instance->mirrored,
				 .primitive = span.primitive };
	select_material(&writer, BC_NONE);
	writer.normals.values = gather->normals + span.instance->first_normal;
	for (uint32_t face = span.first, corner = span.corner; face < span.end; face++) {
		uint32_t size = bc_faces_get_size(&writer.faces, face);
		if (!size)
			continue;
		if (!begin_face(&writer, face, corner)) {
			bc_build_fail(build, -EINVAL, "a face's material index is out of range");
			return;
		}
		if (size <= 3)
			write_small_face(&writer, corner, size);
		else
			write_polygon(&writer, corner, size, scratch);
		corner += size;
	}
	if (writer.lacks_normals)
		build->lacks_normals = true;
}

/* Anisotropy needs a direction even without a map. */
static bool uses_tangents(const struct bc_mesh *mesh)
{
	const struct bc_material *materials = mesh->materials.data;
	for (size_t i = 0; i < mesh->materials.count; i++)
		if (materials[i].anisotropy)
			return true;
	return mesh->images.count;
}

void bc_build_primitives(struct bc_build *build)
{
	struct bc_mesh *mesh = build->mesh;
	uint32_t count = build->primitive_count;
	struct gather gather = { build,
				 bc_build_allocate(build, build->normal_count, sizeof(uint32_t)) };
	build->primitive_flags = bc_build_allocate(build, count, sizeof *build->primitive_flags);
	build->primitive_materials = bc_build_allocate(build, count, sizeof(uint32_t));
	build->corners = bc_build_allocate(build, count, sizeof *build->corners);
	build->normals = bc_build_allocate(build, count, sizeof *build->normals);
	if (mesh->appended[BC_COLORS] || mesh->has_shared_materials)
		build->colors = bc_build_allocate(build, count, sizeof *build->colors);
	if (mesh->appended[BC_UVS] && mesh->images.count)
		build->uvs[0] = bc_build_allocate(build, count, sizeof *build->uvs[0]);
	if (mesh->appended[BC_SECOND_UVS] && mesh->images.count)
		build->uvs[1] = bc_build_allocate(build, count, sizeof *build->uvs[1]);
	if (mesh->appended[BC_TANGENTS] && uses_tangents(mesh))
		build->tangents = bc_build_allocate(build, count, sizeof *build->tangents);
	bc_build_run(build, pack_normals, &gather, build->normal_spans.count);
	bc_build_run_with_scratch(build, write_faces, &gather, build->face_spans.count);
	bc_block_free(gather.normals);
	BC_BLOCK_RELEASE(build->welded);
	if (build->is_last && !build->deformable)
		bc_mesh_free_streams(mesh);
	build->keeps_vertex_normals =
		build->deformable && (!build->lacks_normals || mesh->has_dynamic_vertices);
}
