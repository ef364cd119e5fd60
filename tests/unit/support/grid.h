/* A view in which expected coverage can be computed exactly. */
#ifndef TESTS_GRID_H
#define TESTS_GRID_H

#include "support/fixture.h"

#define WIDTH 300
#define HEIGHT 200

/* Orthographic, with one unit per pixel. */
struct bc_scene make_pixel_scene(struct bc_object *object, const struct bc_model *model);

/* In eighths of a pixel from the top left corner, the grid of the sample positions. */
struct point {
	int x, y;
};

struct test_vertex make_vertex(struct point point, float z);
struct point get_sample_point(int x, int y, int samples, int sample);
/* Within radius pixels, on multiples of grid eighths. */
struct point random_point(struct point near, int radius, int grid);
int64_t cross(struct point a, struct point b, struct point p);
bool is_covered(const struct point vertices[3], struct point sample);

#endif
