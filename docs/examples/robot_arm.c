/* Assembles a robot arm from one file for each link. Each file has its joint at the origin and its
 * link along +Z, as CAD programs export them, so the links are loaded with their own coordinates.
 *
 *   cc robot_arm.c $(pkg-config --cflags --libs barecube) -o robot_arm
 *   ./robot_arm IMAGE.png base.stl shoulder.stl elbow.stl wrist.stl */
#include <barecube/barecube.h>

#include <stdio.h>

enum {
	SIZE = 320,
	MAX_LINKS = 8
};

static uint32_t pixels[SIZE][SIZE];

/* Puts each link at the end of the previous one, bent by 25 degrees. Returns the total length. */
static bc_fixed assemble_arm(struct bc_object *links, int count)
{
	const struct bc_transform bend =
		bc_transform_rotation((struct bc_vec3){ 0, BC_FIXED(25), 0 });
	struct bc_transform joint = bc_transform_identity();
	bc_fixed total_length = 0;
	for (int i = 0; i < count; i++) {
		const bc_fixed length = bc_model_get_bounds(links[i].model).max.z;
		links[i].transform = joint;
		joint = bc_transform_multiply(
			joint, bc_transform_translation((struct bc_vec3){ 0, 0, length }));
		joint = bc_transform_multiply(joint, bend);
		total_length += length;
	}
	return total_length;
}

int main(int argc, char **argv)
{
	const int count = argc - 2;
	if (count < 1 || count > MAX_LINKS) {
		fprintf(stderr, "usage: robot_arm IMAGE LINK...\n");
		return 2;
	}
	/* bc_model_load_memory() takes the same options, for files that are built into a program.
	 */
	const struct bc_load_options options = { .keep_coordinates = true };
	struct bc_model *models[MAX_LINKS] = {};
	struct bc_object links[MAX_LINKS] = {};
	struct bc_renderer *renderer = NULL;
	struct bc_error error;
	bool failed = bc_renderer_create(NULL, &renderer, &error);
	for (int i = 0; i < count && !failed; i++) {
		failed = bc_model_load(argv[i + 2], &options, &models[i], &error);
		links[i] = (struct bc_object){ .model = models[i],
					       .recolor = true,
					       .color = i % 2 ? 0xff8000 : 0x0080ff };
	}
	if (!failed) {
		const bc_fixed length = assemble_arm(links, count);
		const struct bc_vec3 target = { length / 4, 0, length / 2 },
				     eye = { target.x, -2 * length, target.z };
		struct bc_frame frame = {
			.pixels = pixels, .stride = sizeof pixels[0], .width = SIZE, .height = SIZE
		};
		struct bc_scene scene = bc_scene_default();
		bc_format_from_name("xrgb8888", &frame.format);
		scene.objects = links;
		scene.object_count = (size_t)count;
		scene.camera = bc_camera_look_at(eye, target, (struct bc_vec3){ 0, 0, BC_ONE });
		failed = bc_render(renderer, &scene, &frame, NULL, &error) ||
			 bc_frame_save(&frame, argv[1], &error);
	}
	for (int i = 0; i < count; i++)
		bc_model_destroy(models[i]);
	bc_renderer_destroy(renderer);
	if (failed)
		fprintf(stderr, "%s\n", error.message);
	return failed;
}
