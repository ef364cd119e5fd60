/* A multicolor slicer project assigns a filament to each object, part and volume, and may paint
 * others onto faces. Filaments are 1-based, and 0 inherits the parent's. */
#ifdef BC_HAVE_3MF
#include "import/3mf/3mf.h"
#include "import/text/scanner.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define MAX_SUBDIVISION_DEPTH 32

/* Each is a list in an INI line or in JSON. A later palette overrides where it has a color. */
static const struct {
	const char *document, *key;
	char separator, end;
} palettes[] = {
	{ "Metadata/Slic3r_PE.config", "; filament_colour =", ';', '\n' },
	{ "Metadata/Slic3r_PE.config", "; extruder_colour =", ';', '\n' },
	{ "Metadata/project_settings.config", "\"filament_colour\"", ',', ']' },
};

static void parse_palette(struct bc_3mf *file, struct bc_bytes text, size_t palette_index)
{
	const char *key = palettes[palette_index].key,
		   *cursor = memmem(text.data, text.size, key, strlen(key));
	if (!cursor)
		return;
	cursor += strlen(key);
	for (size_t filament = 1;
	     cursor < text.data + text.size && *cursor != palettes[palette_index].end &&
	     filament < BC_3MF_MAX_FILAMENTS;
	     cursor++) {
		uint32_t color;
		if (*cursor == '#' && bc_parse_hex(cursor + 1, 6, &color))
			file->filaments[filament].color = color | 0xff000000u;
		filament += *cursor == palettes[palette_index].separator;
	}
}

int bc_3mf_read_filaments(struct bc_3mf *file)
{
	for (size_t i = 0; i < BC_COUNT(palettes) && file->is_multicolor; i++) {
		struct bc_bytes text;
		uint32_t entry;
		if (bc_zip_find_entry(&file->zip, palettes[i].document, &entry))
			continue;
		int err = bc_zip_read_entry(&file->zip, entry, &text);
		if (bc_is_fatal_error(err))
			return err;
		if (err) {
			bc_import_warn(file->import, "%s: %s; drawing without its colors",
				       palettes[i].document, file->import->error->message);
			return 0;
		}
		parse_palette(file, text, i);
		free(text.data);
	}
	if (file->height_rules.count && !file->filaments[1].color)
		bc_import_warn(
			file->import,
			"filaments change by height, but the project has no filament colors");
	return 0;
}

int bc_3mf_store_paint(struct bc_3mf *file, const char *digits)
{
	struct bc_3mf_resource *object = bc_3mf_get_resource(file, file->current);
	size_t faces = bc_submesh_builder_get_count(&object->builder, BC_POSITION_INDICES) / 3;
	size_t skipped = faces - 1 - object->painted_face_count, length = strlen(digits);
	char *output = bc_array_append(&object->paint, skipped + length + 1, 1);
	if (!output)
		return bc_fail_memory(file->import->error);
	memset(output, 0, skipped);
	memcpy(output + skipped, digits, length + 1);
	object->painted_face_count = faces;
	file->is_multicolor = true;
	return 0;
}

struct paint_decoder {
	struct bc_3mf *file;
	const struct bc_3mf_instance *instance;
	struct bc_submesh_builder *builder;
	struct bc_string_view digits; /* of the current face, read from the end */
	uint32_t filament;            /* for unpainted areas */
};

static uint32_t read_digit(struct paint_decoder *decoder)
{
	uint32_t digit = 0;
	if (decoder->digits.length)
		bc_parse_hex(decoder->digits.start + --decoder->digits.length, 1, &digit);
	return digit;
}

static int add_triangle(struct paint_decoder *decoder, const uint32_t vertices[3], uint32_t index)
{
	struct bc_3mf *file = decoder->file;
	struct bc_mesh *mesh = &file->import->mesh;
	if (index >= BC_3MF_MAX_FILAMENTS || !file->filaments[index].color)
		index = 1;
	struct bc_3mf_filament *filament = &file->filaments[index];
	if (!filament->is_used) {
		struct bc_material material = bc_material_make(filament->color, BC_NONE);
		BC_TRY(bc_mesh_add_material(mesh, &material, &filament->material,
					    file->import->error));
	}
	filament->is_used = true;
	BC_TRY(bc_mesh_append_copy(mesh, decoder->builder->submesh, BC_POSITION_INDICES, vertices,
				   3, file->import->error));
	return bc_mesh_append_copy(mesh, decoder->builder->submesh, BC_FACE_MATERIALS,
				   &filament->material, 1, file->import->error);
}

static int add_edge_point(struct bc_submesh_builder *builder, uint32_t from, uint32_t to,
			  float fraction, uint32_t *index)
{
	float *point;
	*index = (uint32_t)bc_submesh_builder_get_count(builder, BC_POSITIONS);
	BC_TRY(bc_submesh_builder_append(builder, BC_POSITIONS, 1, &point));
	const float (*positions)[3] = builder->submesh->streams[BC_POSITIONS].data;
	for (int k = 0; k < 3; k++)
		point[k] = positions[from][k] * (1 - fraction) + positions[to][k] * fraction;
	return 0;
}

static double get_height(const struct paint_decoder *decoder, uint32_t vertex)
{
	const float *position =
		(float *)decoder->builder->submesh->streams[BC_POSITIONS].data + 3 * (size_t)vertex;
	const double *row = decoder->instance->matrix.m[2];
	double z = row[3];
	for (int k = 0; k < 3; k++)
		z += row[k] * (position[k] + decoder->builder->origin[k]);
	return z;
}

/* Adds the part of a triangle between two heights, a convex polygon. */
static int add_slab(struct paint_decoder *decoder, const uint32_t vertices[3],
		    const double heights[3], const double bounds[2], uint32_t filament)
{
	uint32_t polygon[9], size = 0;
	for (int from = 0; from < 3; from++) {
		const int to = (from + 1) % 3;
		/* Interpolating upward gives both triangles of an edge the same point. */
		const int low = heights[from] < heights[to] ? from : to, high = from + to - low;
		if (heights[from] >= bounds[0] && heights[from] <= bounds[1])
			polygon[size++] = vertices[from];
		for (int i = 0; i < 2; i++) {
			const double z = bounds[low == from ? i : 1 - i];
			if (z > heights[low] && z < heights[high])
				BC_TRY(add_edge_point(decoder->builder, vertices[low],
						      vertices[high],
						      (float)((z - heights[low]) /
							      (heights[high] - heights[low])),
						      &polygon[size++]));
		}
	}
	for (uint32_t i = 2; i < size; i++)
		BC_TRY(add_triangle(decoder, (uint32_t[]){ polygon[0], polygon[i - 1], polygon[i] },
				    filament));
	return 0;
}

/* painted_filament is 0 if the triangle is not painted. */
static int split_by_height(struct paint_decoder *decoder, const uint32_t vertices[3],
			   uint32_t painted_filament)
{
	const uint32_t filament = painted_filament ? painted_filament : decoder->filament;
	if (decoder->file->height_rules.count == 0)
		return add_triangle(decoder, vertices, filament);
	double heights[3], min_z = INFINITY, max_z = -INFINITY;
	for (int k = 0; k < 3; k++) {
		heights[k] = get_height(decoder, vertices[k]);
		min_z = BC_MIN(min_z, heights[k]);
		max_z = BC_MAX(max_z, heights[k]);
	}
	double bounds[2] = { min_z, min_z };
	do {
		bounds[0] = bounds[1];
		const uint32_t slab_filament =
			bc_3mf_get_filament_at_height(decoder->file, decoder->instance, filament,
						      painted_filament, bounds[0], &bounds[1]);
		BC_TRY(add_slab(decoder, vertices, heights, bounds, slab_filament));
	} while (bounds[1] < max_z);
	return 0;
}

/* A digit's low 2 bits count the bisected edges. If nonzero, the high 2 bits give the first vertex.
 * Otherwise they give the filament, where 3 means that the following digits add to it. */
static int decode_painted_triangle(struct paint_decoder *decoder, const uint32_t vertices[3],
				   int depth)
{
	/* 0 to 2 are the vertices, and 3 to 5 the midpoints of the edges that follow them. */
	static const uint8_t children[3][4][3] = {
		{ { 4, 2, 0 }, { 0, 1, 4 } },
		{ { 1, 2, 5 }, { 3, 1, 5 }, { 0, 3, 5 } },
		{ { 3, 4, 5 }, { 4, 2, 5 }, { 3, 1, 4 }, { 0, 3, 5 } },
	};
	uint32_t digit = read_digit(decoder), split_count = digit & 3, high = digit >> 2, points[6];
	if (split_count == 0 || depth == MAX_SUBDIVISION_DEPTH) {
		for (uint32_t more = high == 3 ? 15 : 0; more == 15; high += more)
			more = read_digit(decoder);
		return split_by_height(decoder, vertices, high);
	}
	for (uint32_t k = 0; k < 3; k++) {
		points[k] = vertices[(high + k) % 3];
		BC_TRY(add_edge_point(decoder->builder, points[k], vertices[(high + k + 1) % 3],
				      0.5F, &points[3 + k]));
	}
	for (uint32_t i = 0; i <= split_count; i++) {
		const uint8_t *child = children[split_count - 1][i];
		BC_TRY(decode_painted_triangle(
			decoder,
			(uint32_t[]){ points[child[0]], points[child[1]], points[child[2]] },
			depth + 1));
	}
	return 0;
}

static int make_colored_copy(struct bc_3mf *file, const struct bc_3mf_resource *object,
			     const struct bc_3mf_instance *instance,
			     struct bc_submesh_builder *copy)
{
	const struct bc_array *streams = object->builder.submesh->streams;
	const uint8_t *volume_filaments = object->face_filaments.data;
	const char *paint = object->paint.data;
	struct paint_decoder decoder = { .file = file, .instance = instance, .builder = copy };
	*copy = object->builder;
	BC_TRY(bc_mesh_add_submesh(&file->import->mesh, &copy->submesh, file->import->error));
	BC_TRY(bc_mesh_append_copy(&file->import->mesh, copy->submesh, BC_POSITIONS,
				   streams[BC_POSITIONS].data, streams[BC_POSITIONS].count,
				   file->import->error));
	BC_TRY(bc_import_charge_budget(file->import, object->paint.count));
	for (size_t face = 0; face < streams[BC_POSITION_INDICES].count / 3; face++) {
		bool has_volume_filament =
			face < object->face_filaments.count && volume_filaments[face];
		decoder.filament =
			has_volume_filament ? volume_filaments[face] : instance->filament;
		decoder.digits =
			bc_make_string_view(face < object->painted_face_count ? paint : "");
		if (face < object->painted_face_count)
			paint += decoder.digits.length + 1;
		const uint32_t *vertices = (uint32_t *)streams[BC_POSITION_INDICES].data + 3 * face;
		if (vertices[0] != vertices[1]) /* an unprinted volume uses no filament */
			BC_TRY(decode_painted_triangle(&decoder, vertices, 0));
	}
	return bc_import_check_canceled(file->import);
}

int bc_3mf_add_instance(struct bc_3mf *file, struct bc_3mf_resource *object,
			const struct bc_3mf_instance *instance)
{
	const struct bc_matrix *matrix = &instance->matrix;
	bool has_colors = bc_submesh_builder_get_count(&object->builder, BC_COLORS) ||
			  bc_submesh_builder_get_count(&object->builder, BC_FACE_MATERIALS);
	if (has_colors || !file->filaments[1].color)
		return bc_submesh_builder_add_instance(&object->builder, matrix);
	if (object->colored_filament != instance->filament || file->height_rules.count)
		BC_TRY(make_colored_copy(file, object, instance, &object->colored));
	object->colored_filament = (uint8_t)instance->filament;
	return bc_submesh_builder_get_count(&object->colored, BC_POSITION_INDICES)
		       ? bc_submesh_builder_add_instance(&object->colored, matrix)
		       : 0;
}

void bc_3mf_reset_single_filament(struct bc_3mf *file)
{
	size_t used = 0, material = 0;
	for (size_t i = 0; i < BC_3MF_MAX_FILAMENTS; i++) {
		used += file->filaments[i].is_used;
		material = file->filaments[i].is_used ? file->filaments[i].material : material;
	}
	if (used == 1)
		bc_material_set_srgb_color(
			bc_mesh_get_material(&file->import->mesh, (uint32_t)material),
			BC_DEFAULT_COLOR);
}
#endif
