/* Models and vertex updates from the caller's arrays. */
#include "animation/pose.h"
#include "base/array.h"
#include "base/common.h"
#include "base/message.h"
#include "model/mesh.h"

#include <math.h>

#define OPAQUE 0xff000000u

/* Appends an attribute. Fixed-point values become floats relative to origin. */
static int add_attribute(struct bc_mesh *mesh, struct bc_submesh *submesh, enum bc_stream stream,
			 const struct bc_mesh_arrays *arrays, const void *numbers,
			 const double origin[3], struct bc_error *error)
{
	if (!numbers)
		return 0;
	if (arrays->number == BC_NUMBER_FLOAT)
		return bc_mesh_append_copy(mesh, submesh, stream, numbers, arrays->vertex_count,
					   error);
	void *elements;
	int err = bc_mesh_append(mesh, submesh, stream, arrays->vertex_count, &elements, error);
	size_t size = stream == BC_UVS ? 2 : 3;
	for (size_t i = 0; !err && i < size * arrays->vertex_count; i++)
		((float *)elements)[i] =
			(float)((double)((const bc_fixed *)numbers)[i] / (double)BC_ONE -
				origin[i % size]);
	return err;
}

static int add_colors(struct bc_mesh *mesh, struct bc_submesh *submesh,
		      const struct bc_mesh_arrays *arrays, struct bc_error *error)
{
	void *elements;
	int err = bc_mesh_append(mesh, submesh, BC_COLORS, arrays->vertex_count, &elements, error);
	for (size_t i = 0; !err && i < arrays->vertex_count; i++)
		((uint32_t *)elements)[i] = arrays->colors[i] | OPAQUE;
	return err;
}

static int add_texture(struct bc_mesh *mesh, struct bc_submesh *submesh,
		       const struct bc_mesh_arrays *arrays, struct bc_error *error)
{
	size_t width = (size_t)arrays->texture_width, height = (size_t)arrays->texture_height;
	struct bc_image image;
	int err = bc_image_init(&image, width, height, error);
	if (err)
		return err;
	for (size_t y = 0; y < height; y++)
		for (size_t x = 0; x < width; x++)
			image.pixels[y * image.pitch + x] = arrays->texture[y * width + x] | OPAQUE;
	struct bc_material material = bc_material_get_default();
	err = bc_mesh_add_image(mesh, &image, &material.maps[BC_MAP_BASE_COLOR].image, error);
	return err ? err : bc_mesh_add_material(mesh, &material, &submesh->material, error);
}

static size_t count_indices(const struct bc_mesh_arrays *arrays)
{
	if (arrays->primitive_type == BC_PRIMITIVE_TRIANGLES)
		return 3 * arrays->triangle_count;
	return arrays->indices ? arrays->index_count : arrays->vertex_count;
}

static int add_indices(struct bc_mesh *mesh, struct bc_submesh *submesh,
		       const struct bc_mesh_arrays *arrays, struct bc_error *error)
{
	static const uint32_t face_sizes[] = { 3, 2, 2, 1 };
	bool is_strip = arrays->primitive_type == BC_PRIMITIVE_LINE_STRIP;
	size_t count = is_strip ? 2 * (count_indices(arrays) - 1) : count_indices(arrays);
	submesh->face_size = face_sizes[arrays->primitive_type];
	if (!is_strip && !arrays->indices && count == arrays->vertex_count)
		return 0;
	void *elements;
	int err = bc_mesh_append(mesh, submesh, BC_POSITION_INDICES, count, &elements, error);
	for (size_t i = 0; !err && i < count; i++) {
		size_t source = is_strip ? (i + 1) / 2 : i;
		((uint32_t *)elements)[i] =
			arrays->indices ? arrays->indices[source] : (uint32_t)source;
	}
	return err;
}

static int add_arrays(struct bc_mesh *mesh, const struct bc_mesh_arrays *arrays,
		      struct bc_error *error)
{
	const double zero[3] = {};
	double origin[3] = {};
	struct bc_matrix matrix = BC_IDENTITY;
	for (int k = 0; k < 3 && arrays->number == BC_NUMBER_FIXED; k++)
		matrix.m[k][3] = origin[k] =
			(double)((const bc_fixed *)arrays->positions)[k] / (double)BC_ONE;
	struct bc_submesh *submesh;
	int err = bc_mesh_add_submesh(mesh, &submesh, error);
	if (!err)
		err = add_attribute(mesh, submesh, BC_POSITIONS, arrays, arrays->positions, origin,
				    error);
	if (!err)
		err = add_attribute(mesh, submesh, BC_NORMALS, arrays, arrays->normals, zero,
				    error);
	if (!err)
		err = add_attribute(mesh, submesh, BC_UVS, arrays, arrays->uvs, zero, error);
	if (!err && arrays->colors)
		err = add_colors(mesh, submesh, arrays, error);
	if (!err && arrays->texture)
		err = add_texture(mesh, submesh, arrays, error);
	if (!err)
		err = add_indices(mesh, submesh, arrays, error);
	return err ? err : bc_mesh_add_instance(mesh, submesh, &matrix, error);
}

static int validate_arrays(const struct bc_mesh_arrays *arrays, struct bc_error *error)
{
	if (!arrays)
		return bc_fail(error, -EINVAL, "arrays is NULL");
	if (BC_CHECK_RESERVED(error, "arrays", arrays) ||
	    bc_check_range(error, "arrays.number", arrays->number, 0, BC_NUMBER_FIXED) ||
	    bc_check_range(error, "arrays.primitive_type", arrays->primitive_type, 0,
			   BC_PRIMITIVE_POINTS))
		return -EINVAL;
	bool triangles = arrays->primitive_type == BC_PRIMITIVE_TRIANGLES;
	if (!arrays->positions)
		return bc_fail(error, -EINVAL, "arrays.positions is NULL");
	if (!arrays->vertex_count)
		return bc_fail(error, -EINVAL, "arrays.vertex_count: 0 is below the minimum of 1");
	if (triangles && arrays->triangle_count > BC_MAX_PRIMITIVES)
		return bc_fail(error, -EFBIG, "arrays.triangle_count: %zu exceeds the limit of %d",
			       arrays->triangle_count, BC_MAX_PRIMITIVES);
	if (count_indices(arrays) > BC_MAX_ELEMENTS)
		return bc_fail(error, -EFBIG, "arrays: %zu indices exceed the limit of %d",
			       count_indices(arrays), BC_MAX_ELEMENTS);
	if (!count_indices(arrays))
		return bc_fail(error, -EINVAL, "arrays.%s: 0 is below the minimum of 1",
			       triangles ? "triangle_count" : "index_count");
	if (!arrays->indices && count_indices(arrays) > arrays->vertex_count)
		return bc_fail(
			error, -EINVAL,
			"arrays.vertex_count: %zu is too few for %zu triangles without indices",
			arrays->vertex_count, arrays->triangle_count);
	if (arrays->texture && !arrays->uvs)
		return bc_fail(error, -EINVAL, "arrays.uvs is NULL, but there is a texture");
	if (arrays->texture &&
	    (bc_check_range(error, "arrays.texture_width", arrays->texture_width, 1, INT32_MAX) ||
	     bc_check_range(error, "arrays.texture_height", arrays->texture_height, 1, INT32_MAX)))
		return -EINVAL;
	return 0;
}

int bc_model_from_arrays(const struct bc_mesh_arrays *arrays, struct bc_model **model,
			 struct bc_error *error)
{
	if (!model)
		return bc_fail(error, -EINVAL, "model is NULL");
	*model = nullptr;
	int err = validate_arrays(arrays, error);
	if (err)
		return err;
	struct bc_mesh mesh;
	err = bc_mesh_init(&mesh, &(struct bc_load_options){ .keep_coordinates = true }, error);
	mesh.has_dynamic_vertices = arrays->dynamic;
	if (!err)
		err = add_arrays(&mesh, arrays, error);
	if (!err)
		err = bc_mesh_build(&mesh, model, error);
	bc_mesh_finish(&mesh);
	return err;
}

BC_INLINE double read_number(const void *numbers, size_t index, enum bc_number type)
{
	return type == BC_NUMBER_FLOAT
		       ? (double)((const float *)numbers)[index]
		       : (double)((const bc_fixed *)numbers)[index] / (double)BC_ONE;
}

/* Finds a sphere around the positions. Returns false if a coordinate is out of range. */
BC_INLINE bool measure_positions(const struct bc_vertex_arrays *arrays, enum bc_number type,
				 double center[3], double *radius)
{
	const double limit = (double)BC_MAX_COORDINATE / (double)BC_ONE;
	double low[3] = { limit, limit, limit }, high[3] = { -limit, -limit, -limit };
	double sums[3] = {}, square = 0;
	for (size_t i = 0; i < arrays->vertex_count; i++)
#pragma GCC unroll 3
		for (size_t k = 0; k < 3; k++) {
			double value = read_number(arrays->positions, 3 * i + k, type);
			low[k] = BC_MIN(low[k], value);
			high[k] = BC_MAX(high[k], value);
			sums[k] += value;
		}
	for (int k = 0; k < 3; k++) {
		if (isnan(sums[k]) || low[k] < -limit || high[k] > limit)
			return false;
		center[k] = (low[k] + high[k]) / 2;
		square += (high[k] - center[k]) * (high[k] - center[k]);
	}
	*radius = sqrt(square) + 1 / (double)BC_ONE;
	return true;
}

BC_INLINE bool store_positions(struct bc_pose *pose, const struct bc_vertex_arrays *arrays,
			       enum bc_number type)
{
	double center[3], radius;
	if (!measure_positions(arrays, type, center, &radius))
		return false;
	uint32_t (*vertices)[4] = pose->dynamic_vertices.vertices;
	const double scale = (1 << BC_POSITION_BITS) / radius;
	const void *positions = arrays->positions;
	for (size_t i = 0, count = arrays->vertex_count; i < count; i++)
#pragma GCC unroll 3
		for (size_t k = 0; k < 3; k++)
			vertices[i][k] =
				(uint32_t)(int32_t)((read_number(positions, 3 * i + k, type) -
						     center[k]) *
						    scale);
	struct bc_drawable *drawable = pose->drawables;
	drawable->deformation = &pose->dynamic_vertices;
	drawable->transform = (struct bc_transform){};
	for (int k = 0; k < 3; k++) {
		drawable->transform.m[k][k] = bc_fixed_from_double(radius);
		drawable->transform.m[k][3] = bc_fixed_from_double(center[k]);
	}
	return true;
}

/* The renderer normalizes them, so any scale that fits will do. */
static void store_normals(uint32_t (*normals)[4], const struct bc_vertex_arrays *arrays)
{
	for (size_t i = 0; i < arrays->vertex_count; i++) {
		double normal[3], sum = 0;
		for (size_t k = 0; k < 3; k++) {
			normal[k] = read_number(arrays->normals, 3 * i + k, arrays->number);
			sum += fabs(normal[k]);
		}
		bool is_valid = sum > 0 && isfinite(sum);
		double scale = is_valid ? (1 << 20) / sum : 0;
		for (size_t k = 0; k < 3; k++)
			normals[i][k] = is_valid ? (uint32_t)(int32_t)(normal[k] * scale) : 0;
	}
}

int bc_pose_set_vertices(struct bc_pose *pose, const struct bc_vertex_arrays *arrays,
			 struct bc_error *error)
{
	uint32_t count = pose->model->rig.dynamic_vertex_count;
	if (!count)
		return bc_fail(error, -EINVAL,
			       "the pose's model was not made of arrays with dynamic set");
	if (!arrays || !arrays->positions)
		return bc_fail(error, -EINVAL, "%s is NULL",
			       arrays ? "arrays.positions" : "arrays");
	if (BC_CHECK_RESERVED(error, "arrays", arrays) ||
	    bc_check_range(error, "arrays.number", arrays->number, 0, BC_NUMBER_FIXED))
		return -EINVAL;
	if (arrays->vertex_count != count)
		return bc_fail(error, -EINVAL, "arrays.vertex_count: %zu is not the model's %u",
			       arrays->vertex_count, count);
	if (arrays->colors && !(pose->drawables->geometry->meshlets->flags & BC_MESHLET_COLORS))
		return bc_fail(error, -EINVAL,
			       "arrays.colors is set, but the model was made without colors");
	if (!(arrays->number == BC_NUMBER_FLOAT ? store_positions(pose, arrays, BC_NUMBER_FLOAT)
						: store_positions(pose, arrays, BC_NUMBER_FIXED)))
		return bc_fail(error, -EINVAL,
			       "arrays.positions: a coordinate is not finite or exceeds the limit "
			       "of 1000000");
	struct bc_deformation *deformation = &pose->dynamic_vertices;
	deformation->has_normals = arrays->normals;
	deformation->has_colors = arrays->colors;
	if (arrays->normals)
		store_normals(deformation->normals, arrays);
	for (uint32_t i = 0; arrays->colors && i < count; i++)
		deformation->vertices[i][3] = arrays->colors[i] | OPAQUE;
	return 0;
}
