#include "support/grid.h"

struct bc_scene make_pixel_scene(struct bc_object *object, const struct bc_model *model)
{
	*object = (struct bc_object){ model, bc_transform_identity(), false, 0 };
	struct bc_scene scene = bc_scene_default();
	scene.objects = object;
	scene.object_count = 1;
	scene.shading = BC_SHADING_UNLIT;
	scene.samples = 1;
	scene.camera = (struct bc_camera){ bc_transform_identity(), BC_FIXED(HEIGHT / 2),
					   BC_FIXED(90), BC_PROJECTION_ORTHO };
	return scene;
}

struct test_vertex make_vertex(struct point point, float z)
{
	return (struct test_vertex){ .position = { point.x / 8.0F - WIDTH / 2.0F,
						   HEIGHT / 2.0F - point.y / 8.0F, z } };
}

struct point get_sample_point(int x, int y, int samples, int sample)
{
	static const struct point rotated_grid[4] = { { 3, 7 }, { 7, 5 }, { 1, 3 }, { 5, 1 } };
	const struct point within = samples > 1 ? rotated_grid[sample] : (struct point){ 4, 4 };
	return (struct point){ 8 * x + within.x, 8 * y + within.y };
}

struct point random_point(struct point near, int radius, int grid)
{
	near.x += ((int)random_below(2 * radius) - radius) * 8 + (int)random_below(8) / grid * grid;
	near.y += ((int)random_below(2 * radius) - radius) * 8 + (int)random_below(8) / grid * grid;
	return near;
}

int64_t cross(struct point a, struct point b, struct point p)
{
	return (int64_t)(b.x - a.x) * (p.y - a.y) - (int64_t)(b.y - a.y) * (p.x - a.x);
}

/* The top-left rule equals offsetting the sample by epsilon in x and epsilon^2 in y. */
bool is_covered(const struct point vertices[3], struct point sample)
{
	const int sign = cross(vertices[0], vertices[1], vertices[2]) > 0 ? 1 : -1;
	for (int k = 0; k < 3; k++) {
		struct point a = vertices[k], b = vertices[(k + 1) % 3];
		int64_t side = cross(a, b, sample);
		side = side ? side : a.y != b.y ? a.y - b.y : b.x - a.x;
		if (side * sign < 0)
			return false;
	}
	return true;
}
