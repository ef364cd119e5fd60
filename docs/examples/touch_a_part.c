/* Draws a model with alpha over an interface of our own, finds what is under a touch, and puts a
 * marker on that point after the model has turned.
 *
 *   cc touch_a_part.c $(pkg-config --cflags --libs barecube) -o touch_a_part
 *   ./touch_a_part MODEL IMAGE.png */
#include <barecube/barecube.h>

#include <stdio.h>

enum {
	WIDTH = 320,
	HEIGHT = 240,
	TOUCH_X = 180,
	TOUCH_Y = 100,
};

static uint32_t pixels[HEIGHT][WIDTH];

/* A toolkit does this for a premultiplied image: source + destination * (1 - alpha). */
static void composite_over_checkerboard(void)
{
	for (int y = 0; y < HEIGHT; y++)
		for (int x = 0; x < WIDTH; x++) {
			uint32_t gray = (x / 16 + y / 16) % 2 ? 0x60 : 0xa0;
			uint32_t transparency = 255 - (pixels[y][x] >> 24);
			pixels[y][x] += gray * transparency / 255 * 0x010101 + (transparency << 24);
		}
}

static void draw_marker(const struct bc_camera *camera, struct bc_vec3 point)
{
	struct bc_vec3 pixel;
	if (!bc_camera_project(camera, WIDTH, HEIGHT, point, &pixel))
		return;
	int64_t center_x = pixel.x / BC_ONE, center_y = pixel.y / BC_ONE;
	for (int64_t y = center_y - 2; y <= center_y + 2; y++)
		for (int64_t x = center_x - 2; x <= center_x + 2; x++)
			if (x >= 0 && x < WIDTH && y >= 0 && y < HEIGHT)
				pixels[y][x] = 0xffffff00;
}

static int draw(struct bc_renderer *renderer, const struct bc_model *model,
		const struct bc_frame *frame, struct bc_error *error)
{
	struct bc_object object = { .model = model };
	struct bc_scene scene = bc_scene_default();
	scene.objects = &object;
	scene.object_count = 1;
	scene.transparent_background = true;

	struct bc_pick pick;
	int err = bc_renderer_pick(renderer, &scene, WIDTH, HEIGHT, TOUCH_X, TOUCH_Y, &pick, error);
	if (err)
		return err;

	object.transform = bc_transform_rotation((struct bc_vec3){ BC_FIXED(20), BC_FIXED(30), 0 });
	err = bc_render(renderer, &scene, frame, NULL, error);
	if (err)
		return err;
	composite_over_checkerboard();
	if (pick.hit) {
		printf("touched object %zu\n", pick.object);
		draw_marker(&scene.camera, bc_transform_point(object.transform, pick.position));
	}
	return 0;
}

int main(int argc, char **argv)
{
	if (argc != 3) {
		fprintf(stderr, "usage: touch_a_part MODEL IMAGE\n");
		return 2;
	}
	struct bc_frame frame = {
		.pixels = pixels, .stride = sizeof pixels[0], .width = WIDTH, .height = HEIGHT
	};
	bc_format_from_name("argb8888", &frame.format);

	struct bc_model *model = NULL;
	struct bc_renderer *renderer = NULL;
	struct bc_error error;
	bool failed = bc_model_load(argv[1], NULL, &model, &error) ||
		      bc_renderer_create(NULL, &renderer, &error) ||
		      draw(renderer, model, &frame, &error) ||
		      bc_frame_save(&frame, argv[2], &error);
	bc_renderer_destroy(renderer);
	bc_model_destroy(model);
	if (failed)
		fprintf(stderr, "%s\n", error.message);
	return failed;
}
