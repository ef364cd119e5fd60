/* Building models with nodes and clips, and drawing their poses. */
#ifndef TESTS_RIGGING_H
#define TESTS_RIGGING_H

#include "model/hierarchy.h"
#include "support/fixture.h"

#include <math.h>

#define SECOND 1000000000LL
#define ASSERT_NEAR(fixed, expected, tolerance)                                                    \
	assert_true(fabs((double)(fixed) / (double)BC_ONE - (expected)) <= (tolerance))

void begin_rig(struct bc_mesh *mesh, struct bc_load_options options);
uint32_t add_node(struct bc_mesh *mesh, const char *name, uint32_t parent, double x, double y,
		  double z);
struct bc_mesh_node *get_node(struct bc_mesh *mesh, uint32_t index);
void append_stream(struct bc_mesh *mesh, struct bc_submesh *submesh, enum bc_stream stream,
		   const void *elements, size_t count);
/* An open tube of radius 0.25 along Y, from -1 to 1, with normals and side_count^2 quads. */
struct bc_submesh *add_tube(struct bc_mesh *mesh, uint32_t side_count);
void attach_submesh(struct bc_mesh *mesh, struct bc_submesh *submesh, uint32_t node, uint32_t skin);
/* Adds a clip of one linear channel, from one value at 0 s to another at 2 s. */
void add_linear_clip(struct bc_mesh *mesh, const char *name, struct bc_mesh_channel channel,
		     const float *values);
/* Builds and finishes the mesh, expecting code and these words in the message. */
void expect_build_failure(struct bc_mesh *mesh, int code, const char *words);
struct bc_pose *create_pose(const struct bc_model *model);

/* Draws a model at 96x96, turned a little. pose may be nullptr. The caller destroys the frame. */
struct bc_frame draw_pose(struct bc_renderer *renderer, const struct bc_model *model,
			  struct bc_pose *pose, enum bc_shading shading);
int count_covered_pixels(const struct bc_frame *frame);
/* Asserts that both frames show much the same, and destroys them. */
void assert_frames_match(struct bc_frame actual, struct bc_frame expected);

#endif
