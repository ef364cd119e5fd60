#include "support/mesh_builder.h"

#include <string.h>

void begin_builder(struct mesh_builder *builder, int threads)
{
	struct bc_load_options options = { .threads = threads };
	assert_int_equal(bc_mesh_init(&builder->mesh, &options, nullptr), 0);
	assert_int_equal(bc_mesh_add_submesh(&builder->mesh, &builder->submesh, nullptr), 0);
}

void add_elements(struct mesh_builder *builder, enum bc_stream stream, const void *elements,
		  size_t count)
{
	assert_int_equal(bc_mesh_append_copy(&builder->mesh, builder->submesh, stream, elements,
					     count, nullptr),
			 0);
}

static uint32_t count_vertices(const struct mesh_builder *builder)
{
	return (uint32_t)builder->submesh->streams[BC_POSITIONS].count;
}

uint32_t add_vertex(struct mesh_builder *builder, double x, double y, double z)
{
	add_elements(builder, BC_POSITIONS, (float[]){ (float)x, (float)y, (float)z }, 1);
	return count_vertices(builder) - 1;
}

void add_face(struct mesh_builder *builder, const uint32_t *corners, uint32_t count)
{
	add_elements(builder, BC_POSITION_INDICES, corners, count);
	add_elements(builder, BC_FACE_SIZES, &count, 1);
}

void add_polygon(struct mesh_builder *builder, uint32_t first)
{
	for (uint32_t i = first; i < count_vertices(builder); i++)
		add_elements(builder, BC_POSITION_INDICES, &i, 1);
	add_elements(builder, BC_FACE_SIZES, &(uint32_t){ count_vertices(builder) - first }, 1);
}

void add_box(struct mesh_builder *builder, double x, double y, double z, double half)
{
	uint32_t at = count_vertices(builder);
	for (int i = 0; i < 8; i++)
		add_vertex(builder, x + (i & 1 ? half : -half), y + (i & 2 ? half : -half),
			   z + (i & 4 ? half : -half));
	for (uint32_t axis = 0; axis < 3; axis++) {
		uint32_t u = 1u << (axis + 1) % 3, v = 1u << (axis + 2) % 3,
			 far = at + (1u << axis);
		ADD_FACE(builder, at, at + v, at + u + v, at + u);
		ADD_FACE(builder, far, far + u, far + u + v, far + v);
	}
}

void add_torus(struct mesh_builder *builder, uint32_t along, uint32_t around)
{
	uint32_t at = count_vertices(builder);
	for (uint32_t i = 0; i < along; i++)
		for (uint32_t j = 0; j < around; j++) {
			double a = 2 * M_PI * i / along, b = 2 * M_PI * j / around;
			uint32_t here = at + i * around, there = at + (i + 1) % along * around;
			add_vertex(builder, (2 + cos(b)) * cos(a), (2 + cos(b)) * sin(a), sin(b));
			ADD_FACE(builder, here + j, there + j, there + (j + 1) % around,
				 here + (j + 1) % around);
		}
}

void reverse_quad(struct mesh_builder *builder, size_t quad)
{
	uint32_t *corners =
		(uint32_t *)builder->submesh->streams[BC_POSITION_INDICES].data + 4 * quad;
	uint32_t second = corners[1];
	corners[1] = corners[3];
	corners[3] = second;
}

uint32_t add_material(struct mesh_builder *builder, struct material_spec material)
{
	assert_int_equal(add_material_spec(&builder->mesh, &material, &builder->submesh->material),
			 0);
	return builder->submesh->material;
}

uint32_t add_image(struct mesh_builder *builder, int width, int height, const uint32_t *pixels)
{
	struct bc_image image;
	uint32_t index;
	assert_int_equal(bc_image_init(&image, (size_t)width, (size_t)height, nullptr), 0);
	for (int y = 0; y < height; y++)
		memcpy(image.pixels + y * image.pitch, pixels + y * width, width * sizeof *pixels);
	assert_int_equal(bc_mesh_add_image(&builder->mesh, &image, &index, nullptr), 0);
	return index;
}

static int build_mesh(struct mesh_builder *builder, struct bc_model **model, struct bc_error *error)
{
	int err = 0;
	if (!builder->mesh.instances.count)
		err = bc_mesh_add_instance(&builder->mesh, builder->submesh, nullptr, error);
	if (!err)
		err = bc_mesh_build(&builder->mesh, model, error);
	bc_mesh_finish(&builder->mesh);
	return err;
}

struct bc_model *build_and_check(struct mesh_builder *builder)
{
	struct bc_model *model = nullptr;
	struct bc_error error;
	if (build_mesh(builder, &model, &error))
		fail_msg("%s", error.message);
	else
		check_model(model);
	return model;
}

void expect_failure(struct mesh_builder *builder, int code, const char *words)
{
	struct bc_model *model = nullptr;
	struct bc_error error = { "" };
	assert_int_equal(build_mesh(builder, &model, &error), code);
	assert_null(model);
	assert_non_null(strstr(error.message, words));
}

double get_random(uint64_t *state)
{
	*state = *state * 6364136223846793005u + 1442695040888963407u;
	return (double)(*state >> 40) / (1 << 24);
}
