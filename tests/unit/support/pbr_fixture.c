#include "support/pbr_fixture.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>

#define PANORAMA_WIDTH 64
#define FRAME_SIZE 33

void add_quad(struct bc_mesh *mesh, const struct bc_material *material, struct quad_spec spec)
{
	static const float corners[4][2] = { { -1, 1 }, { -1, -1 }, { 1, -1 }, { 1, 1 } };
	const float direction = spec.mirrors_u ? -1 : 1;
	struct bc_submesh *quad;
	assert_int_equal(bc_mesh_add_submesh(mesh, &quad, nullptr), 0);
	assert_int_equal(bc_mesh_add_material(mesh, material, &quad->material, nullptr), 0);
	quad->face_size = 4;
	for (int i = 0; i < 4; i++) {
		const float x = corners[i][0], y = corners[i][1];
		const float values[BC_STREAM_COUNT][4] = {
			[BC_POSITIONS] = { x * spec.half_size, y * spec.half_size, spec.z },
			[BC_NORMALS] = { 0, 0, 1 },
			[BC_UVS] = { (1 + direction * x) / 2, (1 - y) / 2 },
			[BC_SECOND_UVS] = { (1 - direction * x) / 2, (1 - y) / 2 },
			[BC_TANGENTS] = { direction, 0, 0, direction },
		};
		const enum bc_stream streams[] = { BC_POSITIONS, BC_NORMALS, BC_UVS, BC_SECOND_UVS,
						   BC_TANGENTS };
		for (size_t k = 0; k < BC_COUNT(streams) - !spec.has_tangents; k++)
			assert_int_equal(bc_mesh_append_copy(mesh, quad, streams[k],
							     values[streams[k]], 1, nullptr),
					 0);
	}
	assert_int_equal(bc_mesh_add_instance(mesh, quad, nullptr, nullptr), 0);
}

struct bc_model *create_quad_model(const struct bc_material *material)
{
	struct bc_mesh mesh;
	begin_mesh(&mesh);
	add_quad(&mesh, material, (struct quad_spec){ 1, .has_tangents = true });
	return build_model(&mesh);
}

uint32_t add_strip_image(struct bc_mesh *mesh, const uint32_t *texels, int width)
{
	struct bc_image image;
	uint32_t index;
	assert_int_equal(bc_image_init(&image, width, 1, nullptr), 0);
	for (int x = 0; x < width; x++)
		image.pixels[x] = texels[x];
	assert_int_equal(bc_mesh_add_image(mesh, &image, &index, nullptr), 0);
	return index;
}

struct bc_environment *create_environment(double (*radiance)(const double direction[3],
							     const void *context),
					  const void *context)
{
	static float pixels[PANORAMA_WIDTH / 2][PANORAMA_WIDTH][3];
	for (int y = 0; y < PANORAMA_WIDTH / 2; y++)
		for (int x = 0; x < PANORAMA_WIDTH; x++) {
			const double longitude = (x + 0.5) * 2 * M_PI / PANORAMA_WIDTH - M_PI;
			const double latitude = M_PI / 2 - (y + 0.5) * 2 * M_PI / PANORAMA_WIDTH;
			const double direction[3] = { cos(latitude) * sin(longitude), sin(latitude),
						      -cos(latitude) * cos(longitude) };
			pixels[y][x][0] = pixels[y][x][1] = pixels[y][x][2] =
				radiance(direction, context);
		}
	struct bc_environment *environment;
	assert_int_equal(bc_environment_from_pixels(pixels[0][0], PANORAMA_WIDTH,
						    PANORAMA_WIDTH / 2, &environment, nullptr),
			 0);
	return environment;
}

static double get_uniform_radiance(const double *, const void *context)
{
	return *(const double *)context;
}

struct bc_environment *create_uniform_environment(double radiance)
{
	return create_environment(get_uniform_radiance, &radiance);
}

struct bc_scene make_pbr_scene(struct bc_object *object, const struct bc_model *model,
			       const struct bc_environment *environment)
{
	struct bc_scene scene = bc_scene_default();
	*object = (struct bc_object){ .model = model, .transform = bc_transform_identity() };
	scene.objects = object;
	scene.object_count = 1;
	scene.shading = BC_SHADING_PBR;
	scene.environment = environment;
	scene.camera.projection = BC_PROJECTION_ORTHO;
	scene.camera.distance = BC_FIXED(4);
	scene.camera.fov = BC_FIXED(2 * atan(0.25) * 180 / M_PI);
	return scene;
}

uint32_t render_pixel(struct bc_renderer *renderer, const struct bc_scene *scene, double x)
{
	struct bc_frame frame = create_frame(FRAME_SIZE, FRAME_SIZE, "xrgb8888", 0);
	render_frame(renderer, scene, &frame);
	const uint32_t pixel = get_pixel(&frame, (int)((x + 1) / 2 * FRAME_SIZE), FRAME_SIZE / 2);
	destroy_frame(&frame);
	return pixel & 0xffffff;
}

int get_color_distance(uint32_t a, uint32_t b)
{
	int distance = 0;
	for (int shift = 0; shift < 24; shift += 8)
		distance = BC_MAX(distance, abs((int)(a >> shift & 255) - (int)(b >> shift & 255)));
	return distance;
}

static void pbr_is_refused_where_it_is_not_supported(void **)
{
	struct bc_frame frame = create_frame(8, 8, "xrgb8888", 0);
	struct bc_scene scene = bc_scene_default();
	scene.shading = BC_SHADING_PBR;
	FOR_EACH_KERNEL (renderer, 1)
		assert_int_equal(bc_render(renderer, &scene, &frame, nullptr, nullptr),
				 bc_renderer_get_info(renderer).supports_pbr ? 0 : -ENOTSUP);
	destroy_frame(&frame);
}

int run_pbr_tests([[maybe_unused]] const struct CMUnitTest *tests, [[maybe_unused]] size_t count)
{
	const struct CMUnitTest common[] = { cmocka_unit_test(
		pbr_is_refused_where_it_is_not_supported) };
	int failure_count = cmocka_run_group_tests(common, nullptr, nullptr);
#ifdef BC_HAVE_PBR
	failure_count += _cmocka_run_group_tests("pbr", tests, count, nullptr, nullptr);
#endif
	return failure_count;
}
