/* Plots a surface whose vertices change in every frame, with axes made of lines.
 *
 *   cc live_surface.c $(pkg-config --cflags --libs barecube) -o live_surface
 *   ./live_surface IMAGE.png */
#include <barecube/barecube.h>

#include <stdio.h>

enum {
	SIZE = 320,
	SIDE = 64,
	VERTEX_COUNT = SIDE * SIDE,
	QUAD_COUNT = (SIDE - 1) * (SIDE - 1),
	FRAME_COUNT = 3
};

static uint32_t pixels[SIZE][SIZE];
static float positions[VERTEX_COUNT][3];
static uint32_t indices[QUAD_COUNT][6];

static void compute_saddle(float amplitude)
{
	for (int row = 0; row < SIDE; row++)
		for (int column = 0; column < SIDE; column++) {
			float *position = positions[row * SIDE + column];
			position[0] = 2.0f * (float)column / (SIDE - 1) - 1;
			position[2] = 2.0f * (float)row / (SIDE - 1) - 1;
			position[1] = amplitude * position[0] * position[2];
		}
}

static int create_surface(struct bc_model **model, struct bc_error *error)
{
	static const uint32_t offsets[6] = { 0, SIDE, SIDE + 1, 0, SIDE + 1, 1 };
	for (uint32_t quad = 0; quad < QUAD_COUNT; quad++)
		for (int k = 0; k < 6; k++)
			indices[quad][k] = quad + quad / (SIDE - 1) + offsets[k];
	compute_saddle(0);
	const struct bc_mesh_arrays arrays = { .vertex_count = VERTEX_COUNT,
					       .positions = positions,
					       .triangle_count = (size_t)2 * QUAD_COUNT,
					       .indices = indices[0],
					       .dynamic = true };
	return bc_model_from_arrays(&arrays, model, error);
}

static int create_axes(struct bc_model **model, struct bc_error *error)
{
	static const float ends[6][3] = {
		{}, { 1.5f, 0, 0 }, {}, { 0, 1.5f, 0 }, {}, { 0, 0, 1.5f }
	};
	static const uint32_t colors[6] = { 0xff0000, 0xff0000, 0x00ff00,
					    0x00ff00, 0x0000ff, 0x0000ff };
	const struct bc_mesh_arrays arrays = { .primitive_type = BC_PRIMITIVE_LINES,
					       .vertex_count = 6,
					       .positions = ends,
					       .colors = colors };
	return bc_model_from_arrays(&arrays, model, error);
}

int main(int argc, char **argv)
{
	if (argc != 2) {
		fprintf(stderr, "usage: live_surface IMAGE\n");
		return 2;
	}
	struct bc_model *surface = NULL, *axes = NULL;
	struct bc_pose *pose = NULL;
	struct bc_renderer *renderer = NULL;
	struct bc_error error;
	bool failed = create_surface(&surface, &error) || create_axes(&axes, &error) ||
		      bc_pose_create(surface, &pose, &error) ||
		      bc_renderer_create(NULL, &renderer, &error);

	const struct bc_object objects[] = { { .model = surface, .pose = pose },
					     { .model = axes } };
	struct bc_frame frame = {
		.pixels = pixels, .stride = sizeof pixels[0], .width = SIZE, .height = SIZE
	};
	struct bc_scene scene = bc_scene_default();
	bc_format_from_name("xrgb8888", &frame.format);
	scene.objects = objects;
	scene.object_count = 2;
	scene.camera = bc_camera_look_at((struct bc_vec3){ BC_FIXED(2), BC_FIXED(3), BC_FIXED(4) },
					 (struct bc_vec3){}, (struct bc_vec3){ 0, BC_ONE, 0 });
	for (int i = 1; i <= FRAME_COUNT && !failed; i++) {
		const struct bc_vertex_arrays update = { .vertex_count = VERTEX_COUNT,
							 .positions = positions };
		compute_saddle(0.2f * (float)i);
		failed = bc_pose_set_vertices(pose, &update, &error) ||
			 bc_render(renderer, &scene, &frame, NULL, &error);
		frame.age = 1;
	}
	failed = failed || bc_frame_save(&frame, argv[1], &error);

	bc_renderer_destroy(renderer);
	bc_pose_destroy(pose);
	bc_model_destroy(surface);
	bc_model_destroy(axes);
	if (failed)
		fprintf(stderr, "%s\n", error.message);
	return failed;
}
