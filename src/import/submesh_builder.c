#include "import/submesh_builder.h"

#include "import/portable_math.h"

#include <math.h>

#define ORIGIN_SAMPLES 9

int bc_submesh_builder_init(struct bc_submesh_builder *builder, struct bc_import *import)
{
	*builder = (struct bc_submesh_builder){ .import = import };
	return bc_mesh_add_submesh(&import->mesh, &builder->submesh, import->error);
}

int bc_submesh_builder_copy(struct bc_submesh_builder *builder, enum bc_stream stream,
			    const struct bc_array *array)
{
	if (array->count == 0)
		return 0;
	return bc_mesh_append_copy(&builder->import->mesh, builder->submesh, stream, array->data,
				   array->count, builder->import->error);
}

int bc_submesh_builder_pad(struct bc_submesh_builder *builder, enum bc_stream stream, size_t count,
			   uint32_t value)
{
	size_t current_count = bc_submesh_builder_get_count(builder, stream);
	uint32_t *output;
	if (count <= current_count)
		return 0;
	BC_TRY(bc_submesh_builder_append(builder, stream, count - current_count, &output));
	for (size_t i = 0; i < count - current_count; i++)
		output[i] = value;
	return 0;
}

int bc_submesh_builder_set_face_size(struct bc_submesh_builder *builder, size_t face, uint32_t size)
{
	if (size == 3)
		return 0;
	BC_TRY(bc_submesh_builder_pad(builder, BC_FACE_SIZES, face, 3));
	return bc_submesh_builder_pad(builder, BC_FACE_SIZES, face + 1, size);
}

int bc_submesh_builder_end_faces(struct bc_submesh_builder *builder, size_t faces)
{
	return bc_submesh_builder_get_count(builder, BC_FACE_SIZES)
		       ? bc_submesh_builder_pad(builder, BC_FACE_SIZES, faces, 3)
		       : 0;
}

/* The median of a sample, so that an outlier cannot become the origin. */
static double estimate_median(const double *xyz, size_t count)
{
	double sorted[ORIGIN_SAMPLES] = {};
	size_t sorted_count = 0, sample_count = BC_MIN(count, ORIGIN_SAMPLES);
	for (size_t i = 0; i < sample_count; i++) {
		double value = xyz[3 * (i * count / sample_count)];
		if (!isfinite(value))
			continue;
		size_t index = sorted_count++;
		for (; index > 0 && sorted[index - 1] > value; index--)
			sorted[index] = sorted[index - 1];
		sorted[index] = value;
	}
	return sorted[sorted_count / 2];
}

int bc_submesh_builder_add_positions(struct bc_submesh_builder *builder, const double *xyz,
				     size_t count)
{
	float *output;
	if (count == 0)
		return 0;
	for (int k = 0; k < 3 && !builder->has_origin; k++)
		builder->origin[k] = estimate_median(xyz + k, count);
	builder->has_origin = true;
	BC_TRY(bc_submesh_builder_append(builder, BC_POSITIONS, count, &output));
	for (size_t i = 0; i < 3 * count; i += 3)
		for (size_t k = 0; k < 3; k++)
			output[i + k] = (float)(xyz[i + k] - builder->origin[k]);
	return 0;
}

int bc_submesh_builder_add_colors(struct bc_submesh_builder *builder, const struct bc_array *colors,
				  float min_full_scale, uint32_t fallback)
{
	const float *rgb = colors->data;
	float max_value = 0;
	uint32_t *output;
	if (colors->count == 0)
		return 0;
	for (size_t i = 0; i < 3 * colors->count; i++)
		max_value = rgb[i] > max_value ? rgb[i] : max_value;
	float full_scale = max_value < 2 ? 1 : max_value < 512 ? 255 : 65535;
	float scale = 1 / BC_MAX(full_scale, min_full_scale);
	BC_TRY(bc_submesh_builder_append(builder, BC_COLORS, colors->count, &output));
	for (size_t i = 0; i < colors->count; i++, rgb += 3)
		output[i] =
			isnan(rgb[0]) || max_value == 0
				? fallback
				: bc_pack_color(rgb[0] * scale, rgb[1] * scale, rgb[2] * scale, 1);
	return 0;
}

int bc_submesh_builder_add_instance(const struct bc_submesh_builder *builder,
				    const struct bc_matrix *matrix)
{
	struct bc_matrix transform = BC_IDENTITY;
	for (int k = 0; k < 3; k++)
		transform.m[k][3] = builder->origin[k];
	if (matrix)
		transform = bc_matrix_multiply(matrix, &transform);
	return bc_mesh_add_instance(&builder->import->mesh, builder->submesh, &transform,
				    builder->import->error);
}
