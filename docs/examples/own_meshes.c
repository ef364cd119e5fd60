/* Builds two meshes from arrays and draws a ring of pyramids on a floor, under our own camera.
 * There is no floating point here, so it suits a CPU without an FPU.
 *
 *   cc own_meshes.c $(pkg-config --cflags --libs barecube) -o own_meshes
 *   ./own_meshes PICTURE.ppm */
#include <barecube/barecube.h>

#include <stdio.h>

enum {
	WIDTH = 640,
	HEIGHT = 360,
	PYRAMIDS = 6,
};

/* The first four corners alone make the floor. */
static const bc_fixed corners[][3] = {
	{ -BC_ONE, 0, BC_ONE },  { BC_ONE, 0, BC_ONE }, { BC_ONE, 0, -BC_ONE },
	{ -BC_ONE, 0, -BC_ONE }, { 0, 2 * BC_ONE, 0 },
};

static const struct bc_mesh_arrays pyramid_arrays = {
	.number = BC_NUMBER_FIXED,
	.vertex_count = 5,
	.positions = corners,
	.triangle_count = 6,
	.indices = (const uint32_t[]){ 0, 1, 4, 1, 2, 4, 2, 3, 4, 3, 0, 4, 0, 2, 1, 0, 3, 2 },
};

static const struct bc_mesh_arrays floor_arrays = {
	.number = BC_NUMBER_FIXED,
	.vertex_count = 4,
	.positions = corners,
	.colors = (const uint32_t[]){ 0xc0c0c0, 0xc0c0c0, 0x404040, 0x404040 },
	.triangle_count = 2,
	.indices = (const uint32_t[]){ 0, 1, 2, 0, 2, 3 },
};

static uint32_t pixels[HEIGHT][WIDTH];

static struct bc_vec3 vector(int x, int y, int z)
{
	return (struct bc_vec3){ BC_FIXED(x), BC_FIXED(y), BC_FIXED(z) };
}

static int draw(struct bc_renderer *renderer, const struct bc_model *floor,
		const struct bc_model *pyramid, const struct bc_frame *frame,
		struct bc_error *error)
{
	static const uint32_t colors[PYRAMIDS] = { 0xff0000, 0xffff00, 0x00ff00,
						   0x00ffff, 0x0000ff, 0xff00ff };
	struct bc_object objects[PYRAMIDS + 1] = {
		[PYRAMIDS] = { .model = floor, .transform = bc_transform_scaling(vector(6, 1, 6)) },
	};
	for (int i = 0; i < PYRAMIDS; i++) {
		struct bc_transform outward = bc_transform_translation(vector(4, 0, 0));
		struct bc_transform turn = bc_transform_rotation(vector(0, 360 * i / PYRAMIDS, 0));
		objects[i] = (struct bc_object){ .model = pyramid,
						 .transform = bc_transform_multiply(turn, outward),
						 .recolor = true,
						 .color = colors[i] };
	}
	struct bc_scene scene = bc_scene_default();
	scene.objects = objects;
	scene.object_count = PYRAMIDS + 1;
	scene.camera = bc_camera_look_at(vector(4, 9, 14), vector(0, 0, 0), vector(0, 1, 0));
	scene.shading = BC_SHADING_FLAT;
	return bc_render(renderer, &scene, frame, nullptr, error);
}

int main(int argc, char **argv)
{
	if (argc != 2) {
		fprintf(stderr, "usage: own_meshes PICTURE\n");
		return 2;
	}
	struct bc_frame frame = {
		.pixels = pixels, .stride = sizeof pixels[0], .width = WIDTH, .height = HEIGHT
	};
	bc_format_from_name("xrgb8888", &frame.format);

	struct bc_renderer_options options = { .math = BC_MATH_FIXED };
	struct bc_renderer *renderer = nullptr;
	struct bc_model *floor = nullptr, *pyramid = nullptr;
	struct bc_error error;
	bool failed = bc_model_from_arrays(&floor_arrays, &floor, &error) ||
		      bc_model_from_arrays(&pyramid_arrays, &pyramid, &error) ||
		      bc_renderer_create(&options, &renderer, &error) ||
		      draw(renderer, floor, pyramid, &frame, &error) ||
		      bc_frame_save(&frame, argv[1], &error);
	bc_renderer_destroy(renderer);
	bc_model_destroy(pyramid);
	bc_model_destroy(floor);
	if (failed)
		fprintf(stderr, "%s\n", error.message);
	return failed;
}
