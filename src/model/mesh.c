#include "model/mesh.h"

#include "base/array.h"
#include "base/common.h"
#include "base/message.h"
#include "math/fixed.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define MIN_TEXTURE_SIZE_LIMIT 64

static int validate_options(const struct bc_load_options *options, struct bc_error *error)
{
	if (BC_CHECK_RESERVED(error, "options", options) ||
	    bc_check_range(error, "options.up", options->up, 0, BC_UP_NEGATIVE_Z) ||
	    bc_check_range(error, "options.textures", options->textures, 0, BC_TEXTURES_NONE) ||
	    bc_check_range(error, "options.threads", options->threads, 0, BC_MAX_THREADS))
		return -EINVAL;
	if (options->max_texture_size && options->max_texture_size < MIN_TEXTURE_SIZE_LIMIT)
		return bc_fail(error, -EINVAL, "options.max_texture_size: %lld is less than %d",
			       (long long)options->max_texture_size, MIN_TEXTURE_SIZE_LIMIT);
	if (options->bounds_radius < 0)
		return bc_fail(error, -EINVAL, "options.bounds_radius: %g is negative",
			       (double)options->bounds_radius / (double)BC_ONE);
	if (options->bounds_radius && options->keep_coordinates)
		return bc_fail(error, -EINVAL,
			       "options.bounds_radius is set together with keep_coordinates");
	return 0;
}

int bc_mesh_init(struct bc_mesh *mesh, const struct bc_load_options *options,
		 struct bc_error *error)
{
	*mesh = (struct bc_mesh){};
	if (options)
		mesh->options = *options;
	mesh->budget.limit = mesh->options.max_memory;
	if (validate_options(&mesh->options, error))
		return -EINVAL;
	mesh->workers = bc_workers_create(mesh->options.threads);
	return mesh->workers ? 0 : bc_fail_memory(error);
}

void bc_mesh_free_streams(struct bc_mesh *mesh)
{
	struct bc_submesh **submeshes = mesh->submeshes.data;
	for (size_t i = 0; i < mesh->submeshes.count; i++)
		for (int stream = 0; stream < BC_STREAM_COUNT; stream++)
			if (!(submeshes[i]->borrowed_streams >> stream & 1))
				bc_array_finish(&submeshes[i]->streams[stream]);
}

bc_fixed bc_fixed_from_double(double value)
{
	double scaled = floor(value * (double)BC_ONE + 0.5), limit = (double)BC_FIXED_MAX;
	return isnan(scaled) ? 0 : (bc_fixed)BC_CLAMP(scaled, -limit, limit);
}

int bc_mesh_copy_string(struct bc_mesh *mesh, const char **string, struct bc_error *error)
{
	if (!*string)
		return 0;
	char **slot = bc_array_append(&mesh->strings, 1, sizeof *slot);
	if (slot)
		*slot = strdup(*string);
	if (!slot || !*slot)
		return bc_fail_memory(error);
	*string = *slot;
	return 0;
}

void bc_strings_free(struct bc_array *strings)
{
	for (size_t i = 0; i < strings->count; i++)
		free(((char **)strings->data)[i]);
	bc_array_finish(strings);
}

void bc_mesh_finish(struct bc_mesh *mesh)
{
	struct bc_image *images = mesh->images.data;
	for (size_t i = 0; i < mesh->images.count; i++)
		bc_image_finish(&images[i]);
	bc_mesh_free_streams(mesh);
	for (size_t i = 0; i < mesh->submeshes.count; i++)
		free(((struct bc_submesh **)mesh->submeshes.data)[i]);
	bc_array_finish(&mesh->submeshes);
	bc_array_finish(&mesh->instances);
	bc_array_finish(&mesh->materials);
	bc_array_finish(&mesh->material_references);
	bc_strings_free(&mesh->strings);
	bc_array_finish(&mesh->nodes);
	bc_array_finish(&mesh->weights);
	bc_array_finish(&mesh->skins);
	bc_array_finish(&mesh->joints);
	bc_array_finish(&mesh->clips);
	bc_array_finish(&mesh->channels);
	bc_array_finish(&mesh->keyframes);
	bc_array_finish(&mesh->lights);
	bc_array_finish(&mesh->variants);
	bc_array_finish(&mesh->images);
	bc_workers_destroy(mesh->workers);
	*mesh = (struct bc_mesh){};
}

int bc_mesh_fail_limit(struct bc_error *error, int limit, const char *what)
{
	return bc_fail(error, -EFBIG, "the model has more than the limit of %d %s", limit, what);
}

void bc_mesh_warn(const struct bc_mesh *mesh, const char *format, ...)
{
	struct bc_error text;
	va_list arguments;
	va_start(arguments, format);
	bc_error_vformat(&text, format, arguments);
	va_end(arguments);
	bc_log(&mesh->options.log, BC_LOG_WARNING, "%s%s%s", mesh->path ? mesh->path : "",
	       mesh->path ? ": " : "", text.message);
}

int bc_mesh_add_submesh(struct bc_mesh *mesh, struct bc_submesh **submesh, struct bc_error *error)
{
	if (mesh->submeshes.count == BC_MAX_INSTANCES)
		return bc_mesh_fail_limit(error, BC_MAX_INSTANCES, "submeshes");
	struct bc_submesh *added = malloc(sizeof *added);
	struct bc_submesh **slot =
		added ? bc_array_append(&mesh->submeshes, 1, sizeof(void *)) : nullptr;
	if (!slot) {
		free(added);
		return bc_fail_memory(error);
	}
	*added = (struct bc_submesh){ .face_size = 3, .material = BC_NONE };
	*submesh = *slot = added;
	return 0;
}

int bc_mesh_append(struct bc_mesh *mesh, struct bc_submesh *submesh, enum bc_stream stream,
		   size_t count, void **elements_out, struct bc_error *error)
{
	if (count > BC_MAX_ELEMENTS - mesh->appended[stream])
		return stream < BC_POSITION_INDICES
			       ? bc_mesh_fail_limit(error, BC_MAX_ELEMENTS, "vertices")
			       : bc_mesh_fail_limit(error, BC_MAX_PRIMITIVES,
						    "triangles, lines and points");
	int err = bc_memory_budget_charge(
		&mesh->budget, (uint64_t)count * bc_stream_get_element_size(stream), error);
	if (err)
		return err;
	void *first = bc_array_append(&submesh->streams[stream], count,
				      bc_stream_get_element_size(stream));
	if (!first)
		return bc_fail_memory(error);
	mesh->appended[stream] += count;
	if (elements_out)
		*elements_out = first;
	return 0;
}

int bc_mesh_append_copy(struct bc_mesh *mesh, struct bc_submesh *submesh, enum bc_stream stream,
			const void *elements, size_t count, struct bc_error *error)
{
	void *elements_out;
	int err = bc_mesh_append(mesh, submesh, stream, count, &elements_out, error);
	if (!err)
		memcpy(elements_out, elements, count * bc_stream_get_element_size(stream));
	return err;
}

static size_t count_corners(const struct bc_submesh *submesh)
{
	size_t indices = submesh->streams[BC_POSITION_INDICES].count;
	return indices ? indices : submesh->streams[BC_POSITIONS].count;
}

size_t bc_submesh_count_faces(const struct bc_submesh *submesh)
{
	size_t listed = submesh->streams[BC_FACE_SIZES].count;
	return listed || !submesh->face_size ? listed : count_corners(submesh) / submesh->face_size;
}

struct bc_face_totals bc_submesh_sum_faces(const struct bc_submesh *submesh, size_t first,
					   size_t count)
{
	const struct bc_array *sizes = &submesh->streams[BC_FACE_SIZES];
	if (!sizes->count)
		return (struct bc_face_totals){ (uint64_t)count * submesh->face_size,
						(uint64_t)count * bc_count_face_primitives(
									  submesh->face_size),
						submesh->face_size };
	struct bc_face_totals totals = {};
	for (size_t face = first; face < first + count; face++) {
		uint32_t size = ((const uint32_t *)sizes->data)[face];
		totals.corners += size;
		totals.primitives += bc_count_face_primitives(size);
		totals.largest = BC_MAX(totals.largest, size);
	}
	return totals;
}

int bc_mesh_add_instance(struct bc_mesh *mesh, struct bc_submesh *submesh,
			 const struct bc_matrix *matrix, struct bc_error *error)
{
	struct bc_face_totals totals =
		bc_submesh_sum_faces(submesh, 0, bc_submesh_count_faces(submesh));
	size_t vertices =
		BC_MAX(submesh->streams[BC_POSITIONS].count, submesh->streams[BC_NORMALS].count);
	if (totals.corners > count_corners(submesh))
		return bc_fail(error, -EINVAL, "the faces have more corners than are listed");
	if (totals.largest > BC_MAX_POLYGON_CORNERS)
		return bc_mesh_fail_limit(error, BC_MAX_POLYGON_CORNERS, "corners in one polygon");
	if (totals.primitives > BC_MAX_PRIMITIVES - mesh->instanced_primitive_count)
		return bc_mesh_fail_limit(error, BC_MAX_PRIMITIVES, "triangles, lines and points");
	if (vertices > BC_MAX_ELEMENTS - mesh->instanced_position_count)
		return bc_mesh_fail_limit(error, BC_MAX_ELEMENTS, "vertices");
	if (mesh->instances.count == BC_MAX_INSTANCES)
		return bc_mesh_fail_limit(error, BC_MAX_INSTANCES, "instances");
	struct bc_mesh_instance *instance = bc_array_append(&mesh->instances, 1, sizeof *instance);
	if (!instance)
		return bc_fail_memory(error);
	*instance = (struct bc_mesh_instance){ .submesh = submesh,
					       .matrix = matrix ? *matrix : BC_IDENTITY,
					       .node = BC_NONE,
					       .skin = BC_NONE };
	mesh->instanced_primitive_count += (size_t)totals.primitives;
	mesh->instanced_position_count += vertices;
	if (!bc_is_worth_instancing(totals.primitives, ++submesh->use_count)) {
		mesh->expanded_primitive_count += (size_t)totals.primitives;
		mesh->expanded_position_count += vertices;
	}
	return 0;
}

static bool is_untextured(const struct bc_material *material)
{
	for (enum bc_map map = 0; map < BC_MAP_COUNT; map++)
		if (material->maps[map].image != BC_NONE)
			return false;
	return true;
}

static bool have_equal_factors(const struct bc_material *a, const struct bc_material *b)
{
	size_t size =
		offsetof(struct bc_material, alpha_mode) - offsetof(struct bc_material, base_color);
	return memcmp((const char *)a + offsetof(struct bc_material, base_color),
		      (const char *)b + offsetof(struct bc_material, base_color), size) == 0 &&
	       a->alpha_mode == b->alpha_mode && a->unlit == b->unlit &&
	       a->single_sided == b->single_sided &&
	       a->specular_glossiness == b->specular_glossiness;
}

/* Returns the index of a recent shared material that equals material, or BC_NONE. */
static uint32_t find_shared_material(const struct bc_mesh *mesh, const struct bc_material *material)
{
	enum {
		SEARCH_DEPTH = 16
	};
	const struct bc_material *materials = mesh->materials.data;
	size_t end = mesh->materials.count;
	for (size_t i = BC_MAX(end - SEARCH_DEPTH, BC_UNSHARED_MATERIALS); i < end; i++)
		if (have_equal_factors(&materials[i], material) && is_untextured(&materials[i]))
			return (uint32_t)i;
	return BC_NONE;
}

int bc_mesh_add_material(struct bc_mesh *mesh, const struct bc_material *material, uint32_t *index,
			 struct bc_error *error)
{
	if (bc_mesh_count_materials(mesh) == BC_MAX_INSTANCES)
		return bc_mesh_fail_limit(error, BC_MAX_INSTANCES, "materials");
	struct bc_material copy = *material; /* it may lie in the array that grows */
	struct bc_material_reference reference = { BC_NONE, BC_WHITE };
	if (mesh->materials.count >= BC_UNSHARED_MATERIALS && is_untextured(&copy) &&
	    !(copy.emissive[0] | copy.emissive[1] | copy.emissive[2])) {
		reference.color = bc_material_get_srgb_color(&copy);
		bc_material_set_srgb_color(&copy, BC_WHITE);
		copy.name = nullptr;
		reference.material = find_shared_material(mesh, &copy);
		mesh->has_shared_materials = true;
	}
	if (reference.material == BC_NONE) {
		if (mesh->materials.count == BC_MAX_MATERIALS)
			return bc_mesh_fail_limit(error, BC_MAX_MATERIALS,
						  "materials that differ in more than color");
		reference.material = copy.source = (uint32_t)mesh->materials.count;
		if (bc_mesh_copy_string(mesh, &copy.name, error) ||
		    !BC_ARRAY_PUSH(&mesh->materials, struct bc_material, copy))
			return bc_fail_memory(error);
	}
	if (!BC_ARRAY_PUSH(&mesh->material_references, struct bc_material_reference, reference))
		return bc_fail_memory(error);
	if (index)
		*index = (uint32_t)bc_mesh_count_materials(mesh) - 1;
	return 0;
}

struct bc_material *bc_mesh_get_material(const struct bc_mesh *mesh, uint32_t index)
{
	const struct bc_material_reference *references = mesh->material_references.data;
	return (struct bc_material *)mesh->materials.data + references[index].material;
}

int bc_mesh_add_image(struct bc_mesh *mesh, struct bc_image *image, uint32_t *index,
		      struct bc_error *error)
{
	size_t texels = (size_t)image->width * (size_t)image->height;
	bool fits = texels <= BC_MAX_TEXELS - mesh->texels;
	struct bc_image *slot = fits ? bc_array_append(&mesh->images, 1, sizeof *slot) : nullptr;
	if (!slot) {
		bc_image_finish(image);
		return fits ? bc_fail_memory(error)
			    : bc_mesh_fail_limit(error, BC_MAX_TEXELS, "texture pixels");
	}
	*slot = *image;
	*image = (struct bc_image){};
	mesh->texels += texels;
	if (index)
		*index = (uint32_t)mesh->images.count - 1;
	return 0;
}

int bc_mesh_report_progress(struct bc_mesh *mesh, int percent, struct bc_error *error)
{
	if (mesh->options.progress && !mesh->options.progress(mesh->options.user, percent))
		return bc_fail(error, -ECANCELED, "loading was canceled");
	return bc_memory_budget_poll(&mesh->budget, error);
}

int bc_mesh_report_read_progress(struct bc_mesh *mesh, uint64_t done, uint64_t total,
				 struct bc_error *error)
{
	return bc_mesh_report_progress(mesh, done < total ? (int)(done * 50 / total) : 50, error);
}
