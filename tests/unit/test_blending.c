/* Intersecting blended triangles, compared with a per-sample sort. */
#include "support/grid.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define EXACT_LAYERS 4
#define MAX_TRIANGLES 16384
/* Layers closer than this may be blended in either order. */
#define DEPTH_TOLERANCE 0.05

static const uint32_t colors[] = { 0xff606060, 0x80ffffff, 0x400000ff,
				   0xc000ff00, 0x80ff0000, 0x00ffffff };

struct sample {
	int count;
	struct layer {
		float z;
		uint32_t color;
	} layers[EXACT_LAYERS + 2]; /* the nearest, in order */
};

struct reference {
	int samples;
	struct sample at[HEIGHT][WIDTH][4];
	struct test_vertex vertices[3 * MAX_TRIANGLES];
	size_t vertex_count;
	struct bc_mesh mesh;
};

static void insert_layer(struct sample *sample, struct layer layer)
{
	for (int i = 0; i < sample->count; i++)
		if (layer.z > sample->layers[i].z) {
			const struct layer farther = sample->layers[i];
			sample->layers[i] = layer;
			layer = farther;
		}
	if (sample->count < (int)BC_COUNT(sample->layers))
		sample->layers[sample->count++] = layer;
}

static void add_triangle(struct reference *reference, const struct point p[3], const float z[3],
			 uint32_t color)
{
	const double area = (double)cross(p[0], p[1], p[2]);
	if (area == 0)
		return;
	struct point low = p[0], high = p[0];
	for (int k = 0; k < 3; k++) {
		reference->vertices[reference->vertex_count++] = make_vertex(p[k], z[k]);
		low = (struct point){ BC_MIN(low.x, p[k].x), BC_MIN(low.y, p[k].y) };
		high = (struct point){ BC_MAX(high.x, p[k].x), BC_MAX(high.y, p[k].y) };
	}
	for (int y = BC_MAX(low.y / 8, 0); y <= BC_MIN(high.y / 8, HEIGHT - 1); y++)
		for (int x = BC_MAX(low.x / 8, 0); x <= BC_MIN(high.x / 8, WIDTH - 1); x++)
			for (int i = 0; i < reference->samples; i++) {
				const struct point at =
					get_sample_point(x, y, reference->samples, i);
				double depth = 0;
				for (int k = 0; k < 3; k++)
					depth += z[k] *
						 (double)cross(p[(k + 1) % 3], p[(k + 2) % 3], at) /
						 area;
				if (is_covered(p, at) && color >> 24)
					insert_layer(&reference->at[y][x][i],
						     (struct layer){ (float)depth, color });
			}
}

static void end_material(struct reference *reference, uint32_t color)
{
	struct material_spec material =
		WHITE_MATERIAL(.alpha = color >> 24 < 255 ? BC_ALPHA_BLEND : 0);
	material.color = color;
	add_faces(&reference->mesh, material, 3, reference->vertices, reference->vertex_count);
	reference->vertex_count = 0;
}

/* Negative where the order is ambiguous, or the layers exceed the k-buffer. */
static double composite_channel(const struct sample *sample, int shift)
{
	double sum = 0, transmittance = 1;
	for (int i = 0; i < sample->count && transmittance > 0; i++) {
		const struct layer *layer = &sample->layers[i];
		const double alpha = (layer->color >> 24) / 255.0;
		if ((i == EXACT_LAYERS && alpha < 1) ||
		    (i + 1 < sample->count && layer[0].z - layer[1].z < DEPTH_TOLERANCE))
			return -1e6;
		sum += transmittance * alpha * (layer->color >> shift & 255);
		transmittance *= 1 - alpha;
	}
	return sum;
}

/* Returns how many channels of several layers it could check. */
static int compare_with_reference(const struct reference *reference, const struct bc_frame *frame)
{
	int multilayer_count = 0;
	for (int i = 0; i < WIDTH * HEIGHT * 3; i++) {
		const int x = i / 3 % WIDTH, y = i / 3 / WIDTH, shift = i % 3 * 8;
		double expected = 0;
		for (int sample = 0; sample < reference->samples; sample++)
			expected += composite_channel(&reference->at[y][x][sample], shift) /
				    reference->samples;
		if (expected >= 0 && fabs(expected - (get_pixel(frame, x, y) >> shift & 255)) > 2.5)
			fail_msg("at %d,%d: %08x has not %.1f at bit %d", x, y,
				 get_pixel(frame, x, y), expected, shift);
		multilayer_count += expected >= 0 && reference->at[y][x][0].count > 1;
	}
	return multilayer_count;
}

static void check_blending(int samples, void (*add)(struct reference *, uint32_t color, int size),
			   int size)
{
	struct reference *reference = calloc(1, sizeof *reference);
	struct bc_frame frame = create_frame(WIDTH, HEIGHT, "xrgb8888", 0);
	reference->samples = samples;
	begin_mesh(&reference->mesh);
	for (size_t i = 0; i < BC_COUNT(colors); i++) {
		add(reference, colors[i], size);
		end_material(reference, colors[i]);
	}
	struct bc_model *model = build_model(&reference->mesh);
	struct bc_object object;
	struct bc_scene scene = make_pixel_scene(&object, model);
	scene.samples = samples;
	FOR_EACH_KERNEL (renderer, 1) {
		render_frame(renderer, &scene, &frame);
		assert_true(compare_with_reference(reference, &frame) > 1000);
	}
	bc_model_destroy(model);
	destroy_frame(&frame);
	free(reference);
}

static void add_scattered_triangles(struct reference *reference, uint32_t color, int radius)
{
	for (int i = 0; i < 3 + 30000 / (radius * radius); i++) {
		const struct point near =
			random_point((struct point){ 4 * WIDTH, 4 * HEIGHT }, HEIGHT / 2, 1);
		const double middle = random_between(-30, 30);
		struct point vertices[3];
		float z[3];
		for (int k = 0; k < 3; k++) {
			vertices[k] = random_point(near, radius, 1);
			z[k] = (float)(middle + random_between(-8, 8));
		}
		add_triangle(reference, vertices, z, color);
	}
}

/* Only some blocks have order violations, and small triangles overlap both kinds. */
static void scattered_triangles_blend_in_order(void **)
{
	set_random_seed(1);
	for (int radius = 9; radius < 300; radius *= 3) {
		check_blending(1, add_scattered_triangles, radius);
		check_blending(4, add_scattered_triangles, radius);
	}
}

static void add_sheet(struct reference *reference, uint32_t color, int step)
{
	const float slope = (float)random_between(-0.03, 0.03);
	for (int y = 240; y < 720; y += step)
		for (int x = 240; x < 720; x += step)
			for (int far = 0; far <= step; far += step) {
				const struct point vertices[3] = { { x + far, y + far },
								   { x + step, y },
								   { x, y + step } };
				float z[3];
				for (int k = 0; k < 3; k++)
					z[k] = slope *
					       (float)(vertices[k].x + vertices[k].y / 2.0 - 720);
				add_triangle(reference, vertices, z, color);
			}
}

/* More triangles than fit the deferred queue. */
static void dense_sheets_blend_in_order(void **)
{
	set_random_seed(2);
	check_blending(1, add_sheet, 8);
	check_blending(4, add_sheet, 8);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(scattered_triangles_blend_in_order),
		cmocka_unit_test(dense_sheets_blend_in_order),
	};
	return cmocka_run_group_tests(tests, nullptr, nullptr);
}
