/* Coverage and interpolation, compared with exact arithmetic. */
#include "support/grid.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define WHITE 0xffffffff

static struct bc_model *create_primitive_model(const struct point *points, int count,
					       struct material_spec material)
{
	struct bc_mesh mesh;
	struct test_vertex vertices[3];
	for (int i = 0; i < count; i++)
		vertices[i] = make_vertex(points[i], 0);
	begin_mesh(&mesh);
	add_faces(&mesh, material, count, vertices, count);
	return build_model(&mesh);
}

static int count_covered_samples(const struct point vertices[3], int x, int y, int samples)
{
	int count = 0;
	for (int i = 0; i < samples; i++)
		count += is_covered(vertices, get_sample_point(x, y, samples, i));
	return count;
}

static void triangles_follow_the_top_left_rule(void **)
{
	static const int radii[] = { 2, 6, 18, 70, 400 };
	struct bc_frame frame = create_frame(WIDTH, HEIGHT, "xrgb8888", 0);
	uint8_t (*expected)[WIDTH] = malloc(sizeof *expected * HEIGHT);
	set_random_seed(1);
	for (int iteration = 0; iteration < scale_iterations(120); iteration++) {
		/* On a coarse grid many edges run exactly through samples. */
		const int grid = iteration % 2 ? 4 : 1, samples = iteration % 4 == 2 ? 4 : 1;
		struct point near =
			random_point((struct point){ 4 * WIDTH, 4 * HEIGHT }, HEIGHT / 2, 8);
		struct point vertices[3];
		do {
			for (int k = 0; k < 3; k++)
				vertices[k] = random_point(near, radii[iteration % BC_COUNT(radii)],
							   grid);
			if (iteration % 3 == 0)
				vertices[1].y = vertices[0].y;
			/* Long thin triangles have a separate rasterizer. */
			if (iteration >= 60)
				vertices[2] = random_point(
					(struct point){ (vertices[0].x + vertices[1].x) / 2,
							(vertices[0].y + vertices[1].y) / 2 },
					1 + iteration % 3, grid);
		} while (!cross(vertices[0], vertices[1], vertices[2]));
		/* A blended triangle has a separate rasterizer. */
		const bool blends = iteration % 7 == 0;
		struct material_spec material =
			WHITE_MATERIAL(.alpha = blends ? BC_ALPHA_BLEND : 0);
		material.color = blends ? 0xfeffffff : WHITE;
		struct bc_model *model = create_primitive_model(vertices, 3, material);
		struct bc_object object;
		struct bc_scene scene = make_pixel_scene(&object, model);
		scene.samples = samples;
		for (int i = 0; i < WIDTH * HEIGHT; i++)
			expected[i / WIDTH][i % WIDTH] =
				count_covered_samples(vertices, i % WIDTH, i / WIDTH, samples);
		FOR_EACH_KERNEL (renderer, 1) {
			render_frame(renderer, &scene, &frame);
			for (int i = 0; i < WIDTH * HEIGHT; i++) {
				int covered_count =
					((int)(get_pixel(&frame, i % WIDTH, i / WIDTH) & 255) *
						 samples +
					 127) /
					255;
				if (covered_count != expected[i / WIDTH][i % WIDTH])
					fail_msg("iteration %d at %d,%d: %d samples", iteration,
						 i % WIDTH, i / WIDTH, covered_count);
			}
		}
		bc_model_destroy(model);
	}
	free(expected);
	destroy_frame(&frame);
}

/* From inside a closed surface every sample is covered exactly once, after clipping to the near
 * plane and guard band. A gap would be darker than 50% white, and double coverage brighter. */
static void a_mesh_covers_each_sample_once(void **)
{
	static const int steps[] = { 3, 12, 70 };
	struct bc_frame frame = create_frame(WIDTH, HEIGHT, "xrgb8888", 0);
	set_random_seed(2);
	for (int iteration = 0; iteration < scale_iterations(12); iteration++) {
		const bool blends = iteration % 2;
		struct bc_mesh mesh;
		struct material_spec material =
			WHITE_MATERIAL(.alpha = blends ? BC_ALPHA_BLEND : 0);
		material.color = 0x80ffffff;
		begin_mesh(&mesh);
		add_sphere(&mesh, material, steps[iteration % 3], 1, false);
		struct bc_model *model = build_model(&mesh);
		struct bc_object objects[3];
		struct bc_scene scene = make_random_scene(model, objects);
		objects[0].recolor = false;
		for (int k = 0; k < 3; k++)
			objects[0].transform.m[k][3] /= 8;
		scene.object_count = 1;
		scene.shading = BC_SHADING_UNLIT;
		scene.background = 0;
		scene.camera.projection = BC_PROJECTION_PERSPECTIVE;
		scene.camera.distance = BC_FIXED(0.1);
		FOR_EACH_KERNEL (renderer, 2) {
			render_frame(renderer, &scene, &frame);
			for (int i = 0; i < WIDTH * HEIGHT; i++)
				if (get_pixel(&frame, i % WIDTH, i / WIDTH) !=
				    (blends ? 0xff808080 : WHITE))
					fail_msg("iteration %d at %d,%d: %08x", iteration,
						 i % WIDTH, i / WIDTH,
						 get_pixel(&frame, i % WIDTH, i / WIDTH));
		}
		bc_model_destroy(model);
	}
	destroy_frame(&frame);
}

static void the_largest_frame_is_covered_from_inside(void **)
{
	struct bc_mesh mesh;
	begin_mesh(&mesh);
	add_sphere(&mesh, WHITE_MATERIAL(), 5, 1, false);
	struct bc_model *model = build_model(&mesh);
	struct bc_object object;
	struct bc_scene scene = make_pixel_scene(&object, model);
	scene.camera = (struct bc_camera){
		bc_transform_rotation((struct bc_vec3){ BC_FIXED(20), BC_FIXED(30), 0 }),
		BC_FIXED(0.5), BC_FIXED(120), BC_PROJECTION_PERSPECTIVE
	};
	struct bc_frame frame = create_frame(BC_MAX_FRAME_SIZE, BC_MAX_FRAME_SIZE, "xrgb8888", 4);
	struct bc_renderer *renderer = create_renderer(BC_MATH_FIXED, nullptr, 2);
	render_frame(renderer, &scene, &frame);
	static uint32_t white[BC_MAX_FRAME_SIZE];
	memset(white, 0xff, sizeof white);
	for (int y = 0; y < frame.height; y++)
		assert_false(memcmp((char *)frame.pixels + y * frame.stride, white, sizeof white));
	bc_renderer_destroy(renderer);
	destroy_frame(&frame);
	bc_model_destroy(model);
}

static void check_line(const struct bc_frame *frame, struct point a, struct point b)
{
	const bool steep = abs(b.y - a.y) > abs(b.x - a.x);
	if (steep) {
		a = (struct point){ a.y, a.x };
		b = (struct point){ b.y, b.x };
	}
	const int length = steep ? HEIGHT : WIDTH, minor_size = steep ? WIDTH : HEIGHT;
	for (int major = 0; major < length; major++) {
		const int center = 8 * major + 4;
		const bool within = center >= BC_MIN(a.x, b.x) && center < BC_MAX(a.x, b.x);
		const double exact = (a.y + (double)(b.y - a.y) * (center - a.x) / (b.x - a.x)) / 8;
		int count = 0;
		for (int minor = 0; minor < minor_size; minor++)
			if (get_pixel(frame, steep ? minor : major, steep ? major : minor) ==
			    WHITE) {
				assert_true(within && fabs(minor + 0.5 - exact) < 0.501);
				count++;
			}
		if (within && exact > 0.001 && exact < minor_size - 0.001)
			assert_int_equal(count, 1);
	}
}

static void lines_cover_one_pixel_per_major_step(void **)
{
	struct bc_frame frame = create_frame(WIDTH, HEIGHT, "xrgb8888", 0);
	set_random_seed(3);
	for (int iteration = 0; iteration < scale_iterations(30); iteration++) {
		struct point ends[2] = { random_point((struct point){ 4 * WIDTH, 4 * HEIGHT }, 150,
						      1) };
		ends[1] = random_point(ends[0], iteration % 2 ? 400 : 9, 1);
		struct bc_model *model = create_primitive_model(ends, 2, WHITE_MATERIAL());
		struct bc_object object;
		struct bc_scene scene = make_pixel_scene(&object, model);
		FOR_EACH_KERNEL (renderer, 1) {
			render_frame(renderer, &scene, &frame);
			check_line(&frame, ends[0], ends[1]);
		}
		bc_model_destroy(model);
	}
	destroy_frame(&frame);
}

static void add_square(struct bc_mesh *mesh, struct material_spec material, struct bc_vec3 degrees,
		       float half, float z, int first_vertex)
{
	struct test_vertex vertices[4] = {};
	for (int i = 0; i < 4; i++) {
		const int k = (i + first_vertex) % 4;
		struct bc_vec3 at = { BC_FIXED(k == 1 || k == 2 ? half : -half),
				      BC_FIXED(k < 2 ? -half : half), 0 };
		at = bc_transform_point(bc_transform_rotation(degrees), at);
		vertices[i].position[0] = (float)at.x / BC_ONE;
		vertices[i].position[1] = (float)at.y / BC_ONE;
		vertices[i].position[2] = (float)at.z / BC_ONE + z;
	}
	add_faces(mesh, material, 4, vertices, 4);
}

static void assert_center_color(const struct bc_frame *frame, int radius, uint32_t color,
				int tolerance)
{
	for (int y = HEIGHT / 2 - radius; y < HEIGHT / 2 + radius; y++)
		for (int x = WIDTH / 2 - radius; x < WIDTH / 2 + radius; x++)
			for (int shift = 0; shift < 24; shift += 8)
				if (abs((int)(get_pixel(frame, x, y) >> shift & 255) -
					(int)(color >> shift & 255)) > tolerance)
					fail_msg("at %d,%d: %08x", x, y, get_pixel(frame, x, y));
}

/* Close tilted quads, split along different diagonals: no ordering of the triangles by centroid
 * is right for them. */
static void blended_layers_are_ordered_at_each_sample(void **)
{
	static const uint32_t colors[] = { 0x80ffffff, 0x800000ff, 0x8000ff00, 0x80ff0000 };
	struct bc_frame frame = create_frame(WIDTH, HEIGHT, "xrgb8888", 0);
	set_random_seed(5);
	for (int iteration = 0; iteration < scale_iterations(8); iteration++) {
		struct bc_mesh mesh;
		struct bc_vec3 tilt = { BC_FIXED(random_between(-40, 40)), 0, 0 };
		tilt.y = BC_FIXED(random_between(-40, 40));
		begin_mesh(&mesh);
		for (int i = 0; i < 4; i++) {
			struct material_spec material = WHITE_MATERIAL(.alpha = BC_ALPHA_BLEND);
			material.color = colors[(i + iteration) % 4];
			add_square(&mesh, material, tilt, 70, (float)((i + iteration) % 4),
				   (int)random_below(4));
		}
		struct bc_model *model = build_model(&mesh);
		struct bc_object object;
		struct bc_scene scene = make_pixel_scene(&object, model);
		scene.samples = iteration % 2 ? 4 : 1;
		FOR_EACH_KERNEL (renderer, 1) {
			render_frame(renderer, &scene, &frame);
			assert_center_color(&frame, 25, 0xff905030, 2);
		}
		bc_model_destroy(model);
	}
	destroy_frame(&frame);
}

/* Depth changes across such a face by more than 32 bits hold, from one pixel to the next. */
static void edge_on_faces_stay_occluded(void **)
{
	struct bc_frame frame = create_frame(WIDTH, HEIGHT, "xrgb8888", 0);
	set_random_seed(6);
	for (int iteration = 0; iteration < scale_iterations(12); iteration++) {
		struct bc_mesh mesh;
		struct material_spec edge_on = WHITE_MATERIAL();
		edge_on.color = 0xffff0000;
		begin_mesh(&mesh);
		add_square(&mesh, WHITE_MATERIAL(), (struct bc_vec3){}, 45, 45, 0);
		add_square(&mesh, edge_on,
			   (struct bc_vec3){ 0, BC_FIXED(90 + random_between(0.02, 0.3)), 0 },
			   iteration % 2 ? 40 : 8, 0, 0);
		struct bc_model *model = build_model(&mesh);
		struct bc_object object;
		struct bc_scene scene = make_pixel_scene(&object, model);
		object.transform = bc_transform_rotation(
			(struct bc_vec3){ 0, 0, BC_FIXED(random_between(0, 90)) });
		scene.samples = 4;
		FOR_EACH_KERNEL (renderer, 1) {
			render_frame(renderer, &scene, &frame);
			assert_center_color(&frame, 30, WHITE, 0);
		}
		bc_model_destroy(model);
	}
	destroy_frame(&frame);
}

/* A horizontal line has a total intensity of one pixel per column, across tile borders and also
 * in a steep black surface. */
static void multisampled_lines_have_constant_intensity(void **)
{
	const struct test_vertex ends[2] = { { .position = { -50, 0, 0 } },
					     { .position = { 50, 0, 0 } } };
	struct bc_frame frame = create_frame(WIDTH, HEIGHT, "xrgb8888", 0);
	for (int on_surface = 0; on_surface < 2; on_surface++) {
		struct bc_mesh mesh;
		struct material_spec black = WHITE_MATERIAL();
		black.color = 0xff000000;
		begin_mesh(&mesh);
		add_faces(&mesh, WHITE_MATERIAL(), 2, ends, 2);
		if (on_surface)
			add_square(&mesh, black, (struct bc_vec3){ BC_FIXED(55), 0, 0 }, 60, 0, 0);
		struct bc_model *model = build_model(&mesh);
		struct bc_object object;
		struct bc_scene scene = make_pixel_scene(&object, model);
		scene.samples = 4;
		FOR_EACH_KERNEL (renderer, 1)
			for (int step = 0; step < 20; step++) {
				/* Across row 96, where tiles of this frame meet. */
				object.transform.m[1][3] = BC_FIXED(3.01 + step / 10.0);
				render_frame(renderer, &scene, &frame);
				int sum = 0;
				for (int y = 0; y < HEIGHT; y++)
					sum += (int)(get_pixel(&frame, WIDTH / 2, y) & 255);
				assert_in_range(sum, 254, 256);
			}
		bc_model_destroy(model);
	}
	destroy_frame(&frame);
}

/* A floor that runs from behind the eye into the distance, with a texture whose red and green are
 * its coordinates, so each pixel can be checked against the ray through it. */
static void check_floor(int width, int height, double repeats)
{
	const float far = 2, eye_height = 1 / 64.0F;
	struct test_vertex vertices[4];
	for (int i = 0; i < 4; i++) {
		const float x = i == 1 || i == 2 ? far : -far, z = i < 2 ? far : -far;
		vertices[i] = (struct test_vertex){ { x, -eye_height, z },
						    { (x / far + 1) / 2 * repeats,
						      (z / far + 1) / 2 * repeats } };
	}
	struct bc_mesh mesh;
	begin_mesh(&mesh);
	struct material_spec material = WHITE_MATERIAL(.wrap = { BC_WRAP_REPEAT, BC_WRAP_REPEAT });
	material.image = add_checker_image(&mesh, 64, 64, false);
	add_faces(&mesh, material, 4, vertices, 4);
	struct bc_model *model = build_model(&mesh);
	struct bc_object object;
	struct bc_scene scene = make_pixel_scene(&object, model);
	scene.camera = (struct bc_camera){ bc_transform_identity(), 0, BC_FIXED(90),
					   BC_PROJECTION_PERSPECTIVE };
	struct bc_frame frame = create_frame(width, height, "xrgb8888", 0);
	const double focal = BC_MIN(width, height) / 2.0, per_unit = repeats / (2 * far);
	FOR_EACH_KERNEL (renderer, 2) {
		int checked = 0;
		render_frame(renderer, &scene, &frame);
		for (int y = height / 2; y < height; y++)
			for (int x = width / 2 - 100; x < width / 2 + 100; x += 7) {
				const double down = y + 0.5 - height / 2.0,
					     depth = eye_height * focal / down;
				const double uv[2] = { (depth * (x + 0.5 - width / 2.0) / focal +
							far) * per_unit,
						       (far - depth) * per_unit };
				const uint32_t pixel = get_pixel(&frame, x, y);
				if (depth < 0.0199)
					assert_int_equal(pixel, 0xff000000);
				if (depth < 0.0201 || depth > 1 || depth / down * per_unit > 0.04)
					continue;
				for (int k = 0; k < 2; k++) {
					double within = uv[k] - floor(uv[k]),
					       level = pixel >> (16 - 8 * k) & 255;
					if (within > 0.08 && within < 0.92 && ++checked &&
					    fabs(level - (255 * within - 2.5)) > 2.5)
						fail_msg("at %d,%d: %g, not %g", x, y, level,
							 255 * within - 2.5);
				}
			}
		assert_true(checked > 200);
	}
	destroy_frame(&frame);
	bc_model_destroy(model);
}

static void textures_are_perspective_correct(void **)
{
	check_floor(640, 480, 9);
}

static void a_texture_repeats_a_thousand_times(void **)
{
	check_floor(1200, 1000, 1000);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(triangles_follow_the_top_left_rule),
		cmocka_unit_test(a_mesh_covers_each_sample_once),
		cmocka_unit_test(the_largest_frame_is_covered_from_inside),
		cmocka_unit_test(lines_cover_one_pixel_per_major_step),
		cmocka_unit_test(blended_layers_are_ordered_at_each_sample),
		cmocka_unit_test(edge_on_faces_stay_occluded),
		cmocka_unit_test(multisampled_lines_have_constant_intensity),
		cmocka_unit_test(textures_are_perspective_correct),
		cmocka_unit_test(a_texture_repeats_a_thousand_times),
	};
	return cmocka_run_group_tests(tests, nullptr, nullptr);
}
