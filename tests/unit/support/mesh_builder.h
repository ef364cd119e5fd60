/* Making meshes for tests of the builder, and reading back the models. */
#ifndef TESTS_MESH_BUILDER_H
#define TESTS_MESH_BUILDER_H

#include "model/build/vector.h"
#include "support/material_spec.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

/* A mesh, and the submesh that is being filled. */
struct mesh_builder {
	struct bc_mesh mesh;
	struct bc_submesh *submesh;
};

void begin_builder(struct mesh_builder *builder, int threads);
void add_elements(struct mesh_builder *builder, enum bc_stream stream, const void *elements,
		  size_t count);
uint32_t add_vertex(struct mesh_builder *builder, double x, double y, double z);
void add_face(struct mesh_builder *builder, const uint32_t *corners, uint32_t count);
#define ADD_FACE(builder, ...)                                                                     \
	add_face(builder, (uint32_t[]){ __VA_ARGS__ },                                             \
		 sizeof((uint32_t[]){ __VA_ARGS__ }) / sizeof(uint32_t))
/* A face of the vertices from first to the latest. */
void add_polygon(struct mesh_builder *builder, uint32_t first);
/* Six quads. A negative half turns it inside out. */
void add_box(struct mesh_builder *builder, double x, double y, double z, double half);
/* Quads around the Z axis, on radii of 2 and 1. */
void add_torus(struct mesh_builder *builder, uint32_t along, uint32_t around);
/* Reverses the winding of one face of a mesh that has only quads. */
void reverse_quad(struct mesh_builder *builder, size_t quad);
/* Also makes it the submesh's material. */
uint32_t add_material(struct mesh_builder *builder, struct material_spec material);
uint32_t add_image(struct mesh_builder *builder, int width, int height, const uint32_t *pixels);

/* Instantiates the submesh unless there is an instance, builds the model and finishes the mesh.
 * Checks the invariants in geometry.h. */
struct bc_model *build_and_check(struct mesh_builder *builder);
/* Likewise, but expects a failure with these words in its message. */
void expect_failure(struct mesh_builder *builder, int code, const char *words);

/* From 0 to below 1. */
double get_random(uint64_t *state);

struct decoded_triangle {
	const struct bc_meshlet *meshlet;
	uint32_t word;
	struct bc_vector positions[3], normals[3], face;
	double uvs[3][2];
	uint32_t colors[3];
};

/* Steps through a model's triangles, from a cursor of zeros. */
struct triangle_cursor {
	uint32_t meshlet, primitive;
};
bool get_next_triangle(const struct bc_model *model, struct triangle_cursor *cursor,
		       struct decoded_triangle *triangle);
#define FOR_EACH_TRIANGLE(triangle, model)                                                         \
	for (struct triangle_cursor cursor = {}; get_next_triangle(model, &cursor, &(triangle));)

/* Along the triangle's normal, and as long as its area. */
struct bc_vector get_area_vector(const struct decoded_triangle *triangle);
double get_angle_degrees(struct bc_vector a, struct bc_vector b);
/* How many edges have the flag that is given for edge 0. */
size_t count_edges(const struct bc_model *model, uint32_t flag);
/* How many triangles lie in meshlets with a flag. */
size_t count_triangles_with(const struct bc_model *model, enum bc_meshlet_flags flag);
uint64_t hash_model(const struct bc_model *model);
void check_model(const struct bc_model *model);

#endif
