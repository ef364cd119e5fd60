#include "support/rigging.h"

#include <string.h>

void begin_rig(struct bc_mesh *mesh, struct bc_load_options options)
{
	options.threads = 1;
	assert_int_equal(bc_mesh_init(mesh, &options, nullptr), 0);
}

uint32_t add_node(struct bc_mesh *mesh, const char *name, uint32_t parent, double x, double y,
		  double z)
{
	struct bc_mesh_node node = BC_DEFAULT_NODE;
	uint32_t index;
	node.name = name;
	node.parent = parent;
	memcpy(node.translation, (double[]){ x, y, z }, sizeof node.translation);
	assert_int_equal(bc_mesh_add_node(mesh, &node, &index, nullptr), 0);
	return index;
}

struct bc_mesh_node *get_node(struct bc_mesh *mesh, uint32_t index)
{
	return (struct bc_mesh_node *)mesh->nodes.data + index;
}

void append_stream(struct bc_mesh *mesh, struct bc_submesh *submesh, enum bc_stream stream,
		   const void *elements, size_t count)
{
	assert_int_equal(bc_mesh_append_copy(mesh, submesh, stream, elements, count, nullptr), 0);
}

struct bc_submesh *add_tube(struct bc_mesh *mesh, uint32_t side_count)
{
	struct bc_submesh *submesh;
	assert_int_equal(bc_mesh_add_submesh(mesh, &submesh, nullptr), 0);
	submesh->face_size = 4;
	for (uint32_t row = 0; row <= side_count; row++)
		for (uint32_t i = 0; i < side_count; i++) {
			const float angle = (float)(2 * M_PI * i / side_count), x = sinf(angle),
				    z = cosf(angle);
			const uint32_t here = row * side_count + i,
				       next = row * side_count + (i + 1) % side_count;
			append_stream(mesh, submesh, BC_POSITIONS,
				      (float[]){ x / 4, 2.0f * (float)row / (float)side_count - 1,
						 z / 4 },
				      1);
			append_stream(mesh, submesh, BC_NORMALS, (float[]){ x, 0, z }, 1);
			if (row < side_count)
				append_stream(mesh, submesh, BC_POSITION_INDICES,
					      (uint32_t[]){ here, next, next + side_count,
							    here + side_count },
					      4);
		}
	return submesh;
}

void attach_submesh(struct bc_mesh *mesh, struct bc_submesh *submesh, uint32_t node, uint32_t skin)
{
	assert_int_equal(bc_mesh_add_node_instance(mesh, submesh, node, skin, nullptr, nullptr), 0);
}

void add_linear_clip(struct bc_mesh *mesh, const char *name, struct bc_mesh_channel channel,
		     const float *values)
{
	channel.interpolation = BC_INTERPOLATION_LINEAR;
	channel.key_count = 2;
	channel.times = (const float[]){ 0, 2 };
	channel.values = values;
	assert_int_equal(bc_mesh_add_clip(mesh, name, nullptr), 0);
	assert_int_equal(bc_mesh_add_channel(mesh, &channel, nullptr), 0);
}

void expect_build_failure(struct bc_mesh *mesh, int code, const char *words)
{
	struct bc_model *model = nullptr;
	struct bc_error error = { "" };
	assert_int_equal(bc_mesh_build(mesh, &model, &error), code);
	assert_null(model);
	if (!strstr(error.message, words))
		fail_msg("\"%s\" lacks \"%s\"", error.message, words);
	bc_mesh_finish(mesh);
}

struct bc_pose *create_pose(const struct bc_model *model)
{
	struct bc_pose *pose;
	assert_int_equal(bc_pose_create(model, &pose, nullptr), 0);
	return pose;
}

struct bc_frame draw_pose(struct bc_renderer *renderer, const struct bc_model *model,
			  struct bc_pose *pose, enum bc_shading shading)
{
	struct bc_frame frame = create_frame(96, 96, "xrgb8888", 0);
	struct bc_object object = { .model = model,
				    .pose = pose,
				    .transform = bc_transform_rotation(
					    (struct bc_vec3){ BC_FIXED(20), BC_FIXED(30), 0 }) };
	struct bc_scene scene = bc_scene_default();
	scene.objects = &object;
	scene.object_count = 1;
	scene.samples = 1;
	scene.shading = shading;
	scene.camera.distance = BC_FIXED(4.5);
	render_frame(renderer, &scene, &frame);
	return frame;
}

int count_covered_pixels(const struct bc_frame *frame)
{
	int count = 0;
	for (int y = 0; y < frame->height; y++)
		for (int x = 0; x < frame->width; x++)
			count += (get_pixel(frame, x, y) & 0xffffff) != 0;
	return count;
}

void assert_frames_match(struct bc_frame actual, struct bc_frame expected)
{
	const int covered_count = count_covered_pixels(&expected);
	assert_true(covered_count > 100);
	assert_in_range(count_different_pixels(&actual, &expected, 6), 0, 2 + covered_count / 100);
	destroy_frame(&actual);
	destroy_frame(&expected);
}
