#include "support/mesh_builder.h"

#include <stdlib.h>

static struct bc_position get_position(const struct bc_model *model,
				       const struct bc_meshlet *meshlet, uint32_t vertex)
{
	struct bc_position point;
	for (int k = 0; k < 3; k++)
		point.xyz[k] = (int32_t)model->geometries
				       ->data[meshlet->data +
					      bc_meshlet_get_layout(meshlet).position[k] + vertex];
	return point;
}

static struct bc_vector dequantize_position(struct bc_position point)
{
	return bc_vector_scale(bc_vector_from_to(&(struct bc_position){ {} }, &point),
			       1.0 / BC_POSITION_ONE);
}

bool get_next_triangle(const struct bc_model *model, struct triangle_cursor *cursor,
		       struct decoded_triangle *triangle)
{
	for (;; cursor->meshlet++, cursor->primitive = 0) {
		if (cursor->meshlet == model->geometries->meshlet_count)
			return false;
		if (model->geometries->meshlets[cursor->meshlet].topology == BC_TRIANGLES &&
		    cursor->primitive <
			    model->geometries->meshlets[cursor->meshlet].primitive_count)
			break;
	}
	const struct bc_meshlet *meshlet = &model->geometries->meshlets[cursor->meshlet];
	const uint32_t *words = model->geometries->data + meshlet->data;
	struct bc_meshlet_layout at = bc_meshlet_get_layout(meshlet);
	*triangle = (struct decoded_triangle){ meshlet,
					       .word = words[at.primitives + cursor->primitive] };
	triangle->face = bc_normal_unpack(words[at.face_normals + cursor->primitive++]);
	for (int k = 0; k < 3; k++) {
		uint32_t vertex = triangle->word >> 8 * k & 255;
		assert_true(vertex < meshlet->vertex_count);
		triangle->positions[k] = dequantize_position(get_position(model, meshlet, vertex));
		triangle->normals[k] = meshlet->flags & BC_MESHLET_NORMALS
					       ? bc_normal_unpack(words[at.normals + vertex])
					       : triangle->face;
		triangle->colors[k] =
			meshlet->flags & BC_MESHLET_COLORS ? words[at.colors + vertex] : BC_WHITE;
		for (int axis = 0; axis < 2 && meshlet->flags & BC_MESHLET_UVS; axis++)
			triangle->uvs[k][axis] =
				ldexp((int32_t)words[at.uv[axis] + vertex], -meshlet->uv_bits);
	}
	return true;
}

struct bc_vector get_area_vector(const struct decoded_triangle *triangle)
{
	struct bc_vector back = bc_vector_scale(triangle->positions[0], -1);
	return bc_vector_scale(bc_vector_cross(bc_vector_add(triangle->positions[1], back),
					       bc_vector_add(triangle->positions[2], back)),
			       0.5);
}

double get_angle_degrees(struct bc_vector a, struct bc_vector b)
{
	return atan2(bc_vector_length(bc_vector_cross(a, b)), bc_vector_dot(a, b)) * 180 / M_PI;
}

size_t count_edges(const struct bc_model *model, uint32_t flag)
{
	size_t count = 0;
	struct decoded_triangle triangle;
	FOR_EACH_TRIANGLE (triangle, model)
		count += (size_t)__builtin_popcount(triangle.word & 7 * flag);
	return count;
}

size_t count_triangles_with(const struct bc_model *model, enum bc_meshlet_flags flag)
{
	size_t count = 0;
	for (uint32_t i = 0; i < model->geometries->meshlet_count; i++)
		count += model->geometries->meshlets[i].flags & flag
				 ? model->geometries->meshlets[i].primitive_count
				 : 0;
	return count;
}

static void hash_words(uint64_t *digest, const void *words, size_t bytes)
{
	for (size_t i = 0; i < bytes / sizeof(uint32_t); i++)
		*digest = (*digest ^ *digest >> 29 ^ ((const uint32_t *)words)[i]) * 0x100000001b3u;
}

uint64_t hash_model(const struct bc_model *model)
{
	uint64_t digest = model->geometries->point_size;
	hash_words(&digest, model->geometries->half_size, sizeof model->geometries->half_size);
	hash_words(&digest, model->geometries->data,
		   model->geometries->data_words * sizeof *model->geometries->data);
	hash_words(&digest, model->geometries->groups,
		   BC_DIVIDE_UP(model->geometries->meshlet_count, BC_GROUP_MESHLETS) *
			   sizeof *model->geometries->groups);
	for (uint32_t i = 0; i < model->geometries->meshlet_count; i++) {
		const struct bc_meshlet *at = &model->geometries->meshlets[i];
		uint32_t fields[] = { at->data,         at->material,
				      at->vertex_count, at->primitive_count,
				      at->topology,     at->flags,
				      at->uv_bits };
		hash_words(&digest, fields, sizeof fields);
	}
	for (uint32_t i = 0; i < model->texture_count; i++)
		hash_words(&digest, model->textures[i].texels, model->textures[i].bytes);
	return digest;
}

static void check_bounds(const struct bc_model *model, uint32_t index)
{
	const struct bc_meshlet *meshlet = &model->geometries->meshlets[index];
	const struct bc_meshlet_group *group =
		&model->geometries->groups[index / BC_GROUP_MESHLETS];
	uint32_t column = index % BC_GROUP_MESHLETS;
	for (uint32_t i = 0; i < meshlet->vertex_count; i++) {
		struct bc_position point = get_position(model, meshlet, i), center;
		for (int k = 0; k < 3; k++) {
			center.xyz[k] = group->center[k][column];
			assert_true(llabs((int64_t)point.xyz[k] - center.xyz[k]) <=
				    group->half_size[k][column]);
			assert_true(abs(point.xyz[k]) <= model->geometries->half_size[k]);
		}
		assert_true(bc_vector_length(bc_vector_from_to(&center, &point)) <=
			    group->radius[column]);
		assert_true(bc_vector_length(dequantize_position(point)) <= 1 + 1e-12);
	}
}

static void check_meshlet(const struct bc_model *model, const struct bc_meshlet *meshlet)
{
	struct bc_meshlet_layout at = bc_meshlet_get_layout(meshlet);
	assert_in_range(meshlet->vertex_count, 1, BC_MESHLET_VERTICES);
	assert_in_range(meshlet->primitive_count, meshlet->topology != BC_POINTS,
			meshlet->topology == BC_POINTS ? 0 : BC_MESHLET_PRIMITIVES);
	assert_true(meshlet->data + at.size <= model->geometries->data_words);
	assert_true(meshlet->material < model->material_count);
	const struct bc_basic_material *material = &model->materials[meshlet->material].basic;
	assert_int_equal(!material->texture, !(meshlet->flags & BC_MESHLET_UVS));
	assert_true(material->alpha == BC_ALPHA_OPAQUE || !(meshlet->flags & BC_MESHLET_CLOSED));
	if (!material->texture)
		return;
	int32_t largest = 0;
	bool outside = false;
	for (uint32_t i = at.uv[0]; i < at.colors; i++) {
		int32_t value = (int32_t)model->geometries->data[meshlet->data + i];
		largest = BC_MAX(largest, abs(value));
		outside |= value < 0 || value > 1 << meshlet->uv_bits;
	}
	assert_in_range(meshlet->uv_bits, 12, 27);
	assert_in_range(largest, meshlet->uv_bits < 27 ? 1 << 26 : 0, 1 << 27);
	assert_int_equal(outside, !!(meshlet->flags & BC_MESHLET_UVS_WRAP));
}

static void check_triangle(const struct bc_model *model, const struct decoded_triangle *triangle)
{
	size_t index = (size_t)(triangle->meshlet - model->geometries->meshlets),
	       column = index % BC_GROUP_MESHLETS;
	const struct bc_meshlet_group *group =
		&model->geometries->groups[index / BC_GROUP_MESHLETS];
	struct bc_vector area = get_area_vector(triangle);
	struct bc_vector axis = { group->cone_axis[0][column], group->cone_axis[1][column],
				  group->cone_axis[2][column] };
	double sine = (double)group->cone_sine[column] / BC_POSITION_ONE;
	assert_true(fabs(bc_vector_length(axis) - (sine < 1 ? BC_POSITION_ONE : 0)) < 4);
	assert_true(sine == 1 || bc_vector_length(area) == 0 ||
		    get_angle_degrees(area, axis) <= asin(sine) * 180 / M_PI);
	assert_true(bc_vector_length(area) == 0 || get_angle_degrees(area, triangle->face) < 0.11);
	assert_true(triangle->word & BC_TRIANGLE_FLAT ||
		    triangle->meshlet->flags & BC_MESHLET_NORMALS);
	for (int k = 0; k < 3; k++) {
		assert_true(fabs(bc_vector_length(triangle->normals[k]) - BC_NORMAL_ONE) < 1);
		assert_true(triangle->word & BC_EDGE_OUTLINE(k) ||
			    !(triangle->word & BC_EDGE_OWNED(k)));
		if (triangle->word & BC_TRIANGLE_FLAT)
			assert_true(get_angle_degrees(triangle->normals[k], triangle->face) < 0.31);
	}
}

void check_model(const struct bc_model *model)
{
	size_t counts[3] = {};
	for (uint32_t i = 0; i < model->geometries->meshlet_count; i++) {
		const struct bc_meshlet *meshlet = &model->geometries->meshlets[i];
		check_meshlet(model, meshlet);
		check_bounds(model, i);
		counts[meshlet->topology] += meshlet->topology == BC_POINTS
						     ? meshlet->vertex_count
						     : meshlet->primitive_count;
	}
	assert_int_equal(counts[BC_TRIANGLES], model->info.triangles);
	assert_int_equal(counts[BC_LINES], model->info.lines);
	assert_int_equal(counts[BC_POINTS], model->info.points);
	struct decoded_triangle triangle;
	FOR_EACH_TRIANGLE (triangle, model)
		check_triangle(model, &triangle);
}
