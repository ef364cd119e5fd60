/* Frames, random models and random scenes for the renderer's tests. */
#ifndef TESTS_FIXTURE_H
#define TESTS_FIXTURE_H

#include "base/common.h"
#include "support/material_spec.h"

#include <barecube/barecube.h>

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

void set_random_seed(uint64_t seed);
uint32_t random_below(uint32_t limit);
double random_between(double low, double high);
/* Returns $ITERATION_PERCENT percent of count, rounded up, or count if the variable is not set. */
int scale_iterations(int count);

/* Runs the statement with a renderer for each kernel variant in the build. It does not nest. A
 * variant is skipped, with a message, only if the CPU lacks its instruction set. */
#define FOR_EACH_KERNEL(renderer, threads)                                                         \
	for (struct bc_renderer * (renderer) = nullptr; select_next_kernel(&(renderer), threads);)
bool select_next_kernel(struct bc_renderer **renderer, int threads);
struct bc_renderer *create_renderer(enum bc_math math, const char *simd, int threads);

#define FRAME_FILL_BYTE 0x5a

/* A frame filled with FRAME_FILL_BYTE, that ends where an unmapped page begins. */
struct bc_frame create_frame(int width, int height, const char *format, size_t padding);
void destroy_frame(struct bc_frame *frame);
uint32_t get_pixel(const struct bc_frame *frame, int x, int y);
struct bc_rect render_frame(struct bc_renderer *renderer, const struct bc_scene *scene,
			    const struct bc_frame *frame);
void assert_frames_equal(const struct bc_frame *a, const struct bc_frame *b);
/* The pixels of two xrgb8888 frames in which a channel differs by more than tolerance. */
int count_different_pixels(const struct bc_frame *a, const struct bc_frame *b, int tolerance);

/* Building a model from unindexed faces, with the original coordinates. */
struct test_vertex {
	float position[3], uv[2];
	uint32_t color;
};

void begin_mesh(struct bc_mesh *mesh);
/* A checkerboard over a color gradient. */
uint32_t add_checker_image(struct bc_mesh *mesh, int width, int height, bool with_alpha);
void add_faces(struct bc_mesh *mesh, struct material_spec material, uint32_t face_size,
	       const struct test_vertex *vertices, size_t count);
/* A closed, slightly irregular sphere of 4 steps^2 triangles, some degenerate at the poles. */
void add_sphere(struct bc_mesh *mesh, struct material_spec material, int steps, float radius,
		bool colored);
struct bc_model *build_model(struct bc_mesh *mesh);

#define WHITE_MATERIAL(...)                                                                        \
	((struct material_spec){ .color = 0xffffffff, .image = BC_NONE, __VA_ARGS__ })

/* Large and small triangles, lines and points, in every kind of material. */
struct bc_model *create_mixed_model(void);
/* Any shading and projection, with the camera inside or outside the objects. */
struct bc_scene make_random_scene(const struct bc_model *model, struct bc_object objects[3]);

#endif
