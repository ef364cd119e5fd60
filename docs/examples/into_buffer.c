/* Draws a model into a buffer of our own, as an LVGL or SDL program would. No display is opened.
 *
 *   cc into_buffer.c $(pkg-config --cflags --libs barecube) -o into_buffer
 *   ./into_buffer MODEL PICTURE.ppm */
#include <barecube/barecube.h>

#include <stdio.h>

enum {
	WIDTH = 320,
	HEIGHT = 240,
	ROW_PIXELS = 336, /* rows may be padded */
	FRAMES = 5,
	NANOSECONDS_PER_FRAME = 100000000,
};

static uint16_t canvas[HEIGHT][ROW_PIXELS];

static int animate(struct bc_renderer *renderer, const struct bc_model *model,
		   struct bc_frame *frame, struct bc_error *error)
{
	struct bc_motion motion = { .angles.x = BC_FIXED(20), .spin.y = BC_FIXED(90) };
	struct bc_object object = { .model = model };
	struct bc_scene scene = bc_scene_default();
	scene.objects = &object;
	scene.object_count = 1;
	scene.background = 0x202830;

	for (int64_t i = 0; i < FRAMES; i++) {
		struct bc_rect damage;
		object.transform = bc_motion_at(&motion, i * NANOSECONDS_PER_FRAME);
		int err = bc_render(renderer, &scene, frame, &damage, error);
		if (err)
			return err;
		/* Here a toolkit would call lv_obj_invalidate_area() or SDL_UpdateTexture(). */
		printf("changed %dx%d at %d,%d\n", damage.width, damage.height, damage.x, damage.y);
		frame->age = 1; /* the canvas now holds the previous frame */
	}
	return 0;
}

int main(int argc, char **argv)
{
	if (argc != 3) {
		fprintf(stderr, "usage: into_buffer MODEL PICTURE\n");
		return 2;
	}
	struct bc_frame frame = {
		.pixels = canvas, .stride = sizeof canvas[0], .width = WIDTH, .height = HEIGHT
	};
	bc_format_from_name("rgb565", &frame.format);

	struct bc_model *model = nullptr;
	struct bc_renderer *renderer = nullptr;
	struct bc_error error;
	bool failed = bc_model_load(argv[1], nullptr, &model, &error) ||
		      bc_renderer_create(nullptr, &renderer, &error) ||
		      animate(renderer, model, &frame, &error) ||
		      bc_frame_save(&frame, argv[2], &error);
	bc_renderer_destroy(renderer);
	bc_model_destroy(model);
	if (failed)
		fprintf(stderr, "%s\n", error.message);
	return failed;
}
