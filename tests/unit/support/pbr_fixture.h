/* Small scenes for the tests of PBR shading. */
#ifndef TESTS_PBR_FIXTURE_H
#define TESTS_PBR_FIXTURE_H

#include "support/fixture.h"
#include "support/reference_brdf.h"

#define FOR_EACH_PBR_KERNEL(renderer, threads)                                                     \
	FOR_EACH_KERNEL (renderer, threads)                                                        \
		if (bc_renderer_get_info(renderer).supports_pbr)

/* A square in the plane at z that faces +Z, with (0, 0) of the UVs at its top left corner. The
 * second UV set is the first with u reversed. */
struct quad_spec {
	float half_size, z;
	bool mirrors_u, has_tangents;
};

void add_quad(struct bc_mesh *mesh, const struct bc_material *material, struct quad_spec spec);
struct bc_model *create_quad_model(const struct bc_material *material);
/* An image of width x 1 texels. */
uint32_t add_strip_image(struct bc_mesh *mesh, const uint32_t *texels, int width);

/* A gray panorama of radiance(direction, context). */
struct bc_environment *create_environment(double (*radiance)(const double direction[3],
							     const void *context),
					  const void *context);
struct bc_environment *create_uniform_environment(double radiance);

/* One object under an orthographic camera that shows -1 to 1 across the frame's shorter side. */
struct bc_scene make_pbr_scene(struct bc_object *object, const struct bc_model *model,
			       const struct bc_environment *environment);
/* The color, as 0xRRGGBB, at x on the horizontal axis of a small frame. */
uint32_t render_pixel(struct bc_renderer *renderer, const struct bc_scene *scene, double x);
int get_color_distance(uint32_t a, uint32_t b);
#define assert_color_near(actual, expected, tolerance)                                             \
	do {                                                                                       \
		const uint32_t actual_color = (actual), expected_color = (expected);               \
		if (get_color_distance(actual_color, expected_color) > (tolerance))                \
			fail_msg("got %06x, expected %06x", actual_color, expected_color);         \
	} while (0)

/* Returns 0 after running the tests, or after checking that a build without PBR refuses it. */
int run_pbr_tests(const struct CMUnitTest *tests, size_t count);

#endif
