/* Plays a model's animation, turns and highlights one node, and repaints one material.
 *
 *   cc posed_nodes.c $(pkg-config --cflags --libs barecube) -o posed_nodes
 *   ./posed_nodes IMAGE.png truck.glb Wheels glass
 *
 * barecube --info lists a model's nodes and materials. */
#include <barecube/barecube.h>

#include <stdio.h>

enum {
	SIZE = 320
};

static uint32_t pixels[SIZE][SIZE];

static bool change_pose(const struct bc_model *model, struct bc_pose *pose, const char *node_name,
			const char *material_name, struct bc_error *error)
{
	const int node = bc_model_find_node(model, node_name),
		  material = bc_model_find_material(model, material_name);
	if (node < 0 || material < 0) {
		snprintf(error->message, sizeof error->message, "no such %s",
			 node < 0 ? "node" : "material");
		return false;
	}
	/* The later call wins where both move the same node. bc_pose_apply_clip() plays just one
	 * clip. */
	bc_pose_play(pose, 500000000);
	const struct bc_transform rotation =
		bc_transform_rotation((struct bc_vec3){ 0, BC_FIXED(45), 0 });
	const struct bc_transform rotated =
		bc_transform_multiply(bc_model_get_node(model, node).transform, rotation);
	const struct bc_material_override paint = { .color = 0x0040ff, .roughness = BC_ONE / 4 };
	return !(bc_pose_set_node_transform(pose, node, rotated, error) ||
		 bc_pose_set_node_visible(pose, node, true, error) ||
		 bc_pose_set_node_tint(pose, node, 0xff0000, error) ||
		 bc_pose_set_node_opacity(pose, node, BC_FIXED(0.8), error) ||
		 bc_pose_set_material(pose, material, &paint, error));
}

static bool save_image(const struct bc_model *model, struct bc_pose *pose, const char *path,
		       struct bc_error *error)
{
	const struct bc_object object = { .model = model,
					  .pose = pose,
					  .transform = bc_transform_rotation((struct bc_vec3){
						  BC_FIXED(20), BC_FIXED(30), 0 }) };
	struct bc_frame frame = {
		.pixels = pixels, .stride = sizeof pixels[0], .width = SIZE, .height = SIZE
	};
	struct bc_scene scene = bc_scene_default();
	struct bc_renderer *renderer = NULL;
	bc_format_from_name("xrgb8888", &frame.format);
	scene.objects = &object;
	scene.object_count = 1;
	bool failed = bc_renderer_create(NULL, &renderer, error) ||
		      bc_render(renderer, &scene, &frame, NULL, error) ||
		      bc_frame_save(&frame, path, error);
	bc_renderer_destroy(renderer);
	return !failed;
}

int main(int argc, char **argv)
{
	if (argc != 5) {
		fprintf(stderr, "usage: posed_nodes IMAGE MODEL NODE MATERIAL\n");
		return 2;
	}
	const struct bc_load_options options = { .keep_nodes = true, .animation = "auto" };
	struct bc_model *model = NULL;
	struct bc_pose *pose = NULL;
	struct bc_error error;
	bool failed = bc_model_load(argv[2], &options, &model, &error) ||
		      bc_pose_create(model, &pose, &error) ||
		      !change_pose(model, pose, argv[3], argv[4], &error) ||
		      !save_image(model, pose, argv[1], &error);
	bc_pose_destroy(pose);
	bc_model_destroy(model);
	if (failed)
		fprintf(stderr, "%s\n", error.message);
	return failed;
}
