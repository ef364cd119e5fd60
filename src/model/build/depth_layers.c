/* Finds materials whose triangles overlap in one plane, such as a decal on a wall, and gives the
 * later material a higher depth layer so that it wins the depth test. Sample points on each
 * material are tested against the triangles of the others. */
#include "model/build/build.h"

#include <stdlib.h>

#define SAMPLES_PER_MESHLET 8
#define MESHLETS_PER_MATERIAL 64
/* In stored positions: a few times the rounding error of single-precision input. */
#define PLANE_TOLERANCE (1 << (BC_POSITION_BITS - 19))
/* Keeps the search linear: box and triangle tests for each triangle, and for any geometry. */
#define TESTS_PER_TRIANGLE 32
#define MIN_TEST_BUDGET (1 << 22)

struct material_state {
	uint32_t meshlet_count, visited_count;
	uint32_t last_partner; /* the last material + 1 that was found to overlap it */
};

struct search {
	struct bc_build *build;
	const struct bc_geometry *geometry;
	struct material_state *materials;
	struct bc_box *group_boxes;
	struct bc_array overlaps; /* uint64_t: later material << 32 | earlier material */
	int64_t test_budget;
};

struct sample {
	double position[3];
	uint32_t normal, material;
};

static void get_triangle(const struct bc_geometry *geometry, const struct bc_meshlet *meshlet,
			 uint32_t index, double vertices[3][3])
{
	const uint32_t *data = geometry->data + meshlet->data;
	const struct bc_meshlet_layout layout = bc_meshlet_get_layout(meshlet);
	for (int i = 0; i < 3; i++)
		for (int k = 0; k < 3; k++)
			vertices[i][k] =
				(int32_t)data[layout.position[k] +
					      (data[layout.primitives + index] >> 8 * i & 255)];
}

static const uint32_t *get_face_normals(const struct bc_geometry *geometry,
					const struct bc_meshlet *meshlet)
{
	return geometry->data + meshlet->data + bc_meshlet_get_layout(meshlet).face_normals;
}

/* Within about 8 degrees, in either direction. */
BC_INLINE bool are_parallel(uint32_t a, uint32_t b)
{
	return abs(bc_normal_dot(a, b)) > BC_NORMAL_ONE * BC_NORMAL_ONE / 100 * 99;
}

static struct bc_vector get_offset(const double to[3], const double from[3])
{
	return (struct bc_vector){ to[0] - from[0], to[1] - from[1], to[2] - from[2] };
}

static bool is_on_triangle(const double point[3], double vertices[3][3])
{
	const struct bc_vector normal = bc_vector_cross(get_offset(vertices[1], vertices[0]),
							get_offset(vertices[2], vertices[0]));
	const double distance = bc_vector_dot(normal, get_offset(point, vertices[0]));
	if (distance * distance >=
	    bc_vector_dot(normal, normal) * PLANE_TOLERANCE * PLANE_TOLERANCE)
		return false;
	for (int i = 0; i < 3; i++)
		if (bc_vector_dot(normal,
				  bc_vector_cross(get_offset(vertices[(i + 1) % 3], vertices[i]),
						  get_offset(point, vertices[i]))) < 0)
			return false;
	return true;
}

BC_INLINE struct bc_box get_meshlet_box(const struct bc_geometry *geometry, uint32_t index)
{
	const struct bc_meshlet_group *group = &geometry->groups[index / BC_GROUP_MESHLETS];
	struct bc_box box;
#pragma GCC unroll 3
	for (int k = 0; k < 3; k++) {
		const int32_t center = group->center[k][index % BC_GROUP_MESHLETS];
		const int32_t extent =
			group->half_size[k][index % BC_GROUP_MESHLETS] + PLANE_TOLERANCE;
		box.low[k] = center - extent;
		box.high[k] = center + extent;
	}
	return box;
}

BC_INLINE bool is_in_box(const double point[3], struct bc_box box)
{
#pragma GCC unroll 3
	for (int k = 0; k < 3; k++)
		if (point[k] < box.low[k] || point[k] > box.high[k])
			return false;
	return true;
}

static void test_meshlet(struct search *search, const struct sample *sample, uint32_t index)
{
	const struct bc_geometry *geometry = search->geometry;
	const struct bc_meshlet *meshlet = &geometry->meshlets[index];
	uint32_t *last_partner = &search->materials[meshlet->material].last_partner;
	search->test_budget--;
	if (meshlet->material == sample->material || meshlet->topology != BC_TRIANGLES ||
	    *last_partner == sample->material + 1 ||
	    !is_in_box(sample->position, get_meshlet_box(geometry, index)))
		return;
	const uint32_t *normals = get_face_normals(geometry, meshlet);
	search->test_budget -= meshlet->primitive_count;
	for (uint32_t i = 0; i < meshlet->primitive_count; i++) {
		if (!are_parallel(normals[i], sample->normal))
			continue;
		double vertices[3][3];
		get_triangle(geometry, meshlet, i, vertices);
		if (!is_on_triangle(sample->position, vertices))
			continue;
		uint64_t *overlap =
			bc_build_append(search->build, &search->overlaps, 1, sizeof *overlap);
		if (overlap)
			*overlap = (uint64_t)BC_MAX(meshlet->material, sample->material) << 32 |
				   BC_MIN(meshlet->material, sample->material);
		*last_partner = sample->material + 1;
		return;
	}
}

static void sample_meshlet(struct search *search, const struct bc_meshlet *meshlet)
{
	static const double weights[4][3] = {
		{ 0.31, 0.33, 0.36 }, { 0.9, 0.04, 0.06 }, { 0.06, 0.9, 0.04 }, { 0.04, 0.06, 0.9 }
	};
	const struct bc_geometry *geometry = search->geometry;
	for (uint32_t i = 0; i < SAMPLES_PER_MESHLET; i++) {
		const uint32_t triangle = i * meshlet->primitive_count / SAMPLES_PER_MESHLET;
		struct sample sample = { .normal = get_face_normals(geometry, meshlet)[triangle],
					 .material = meshlet->material };
		double vertices[3][3];
		get_triangle(geometry, meshlet, triangle, vertices);
		for (int k = 0; k < 9; k++)
			sample.position[k % 3] += weights[i % 4][k / 3] * vertices[k / 3][k % 3];
		for (uint32_t first = 0; first < geometry->meshlet_count;
		     first += BC_GROUP_MESHLETS) {
			search->test_budget--;
			if (!is_in_box(sample.position,
				       search->group_boxes[first / BC_GROUP_MESHLETS]))
				continue;
			for (uint32_t other = first;
			     other < BC_MIN(first + BC_GROUP_MESHLETS, geometry->meshlet_count);
			     other++)
				test_meshlet(search, &sample, other);
		}
	}
}

static void find_overlaps(struct search *search)
{
	const struct bc_geometry *geometry = search->geometry;
	for (uint32_t i = 0; i < geometry->meshlet_count; i++) {
		const struct bc_box box = get_meshlet_box(geometry, i);
		struct bc_box *group_box = &search->group_boxes[i / BC_GROUP_MESHLETS];
		if (i % BC_GROUP_MESHLETS == 0)
			*group_box = box;
		for (int k = 0; k < 3; k++) {
			group_box->low[k] = BC_MIN(group_box->low[k], box.low[k]);
			group_box->high[k] = BC_MAX(group_box->high[k], box.high[k]);
		}
		search->materials[geometry->meshlets[i].material].meshlet_count++;
	}
	for (uint32_t i = 0; i < geometry->meshlet_count && search->test_budget > 0; i++) {
		const struct bc_meshlet *meshlet = &geometry->meshlets[i];
		struct material_state *material = &search->materials[meshlet->material];
		const uint32_t stride =
			BC_DIVIDE_UP(material->meshlet_count, MESHLETS_PER_MATERIAL);
		if (meshlet->topology == BC_TRIANGLES && material->visited_count++ % stride == 0)
			sample_meshlet(search, meshlet);
	}
}

static int compare_overlaps(const void *a, const void *b)
{
	const uint64_t x = *(const uint64_t *)a, y = *(const uint64_t *)b;
	return (x > y) - (x < y);
}

void bc_build_depth_layers(struct bc_build *build)
{
	const struct bc_geometry *geometry = build->geometry;
	if (geometry->material_count < 2)
		return;
	struct search search = {
		.build = build,
		.geometry = geometry,
		.materials = bc_build_allocate(build, geometry->material_count,
					       sizeof *search.materials),
		.group_boxes = bc_build_allocate(build, bc_geometry_count_groups(geometry),
						 sizeof *search.group_boxes),
		.test_budget =
			MIN_TEST_BUDGET + (int64_t)geometry->info.triangles * TESTS_PER_TRIANGLE,
	};
	if (search.materials && search.group_boxes)
		find_overlaps(&search);
	const uint64_t *overlaps = search.overlaps.data;
	if (search.overlaps.count)
		qsort(search.overlaps.data, search.overlaps.count, sizeof *overlaps,
		      compare_overlaps);
	for (size_t i = 0; i < search.overlaps.count; i++) {
		struct bc_material *later =
			bc_build_get_material(build, (uint32_t)(overlaps[i] >> 32));
		const int layer =
			bc_build_get_material(build, (uint32_t)overlaps[i])->depth_layer + 1;
		later->depth_layer =
			(uint8_t)BC_CLAMP(layer, later->depth_layer, BC_MAX_DEPTH_LAYER);
	}
	bc_array_finish(&search.overlaps);
	bc_block_free(search.group_boxes);
	bc_block_free(search.materials);
}
