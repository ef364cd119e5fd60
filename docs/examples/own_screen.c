/* Takes the screen and spins a model from our own poll loop, until a key is pressed.
 *
 *   cc own_screen.c $(pkg-config --cflags --libs barecube) -o own_screen
 *   ./own_screen [MODEL] */
#include <barecube/barecube.h>

#include <poll.h>
#include <stdio.h>
#include <time.h>

static int spin(struct bc_display *display, struct bc_renderer *renderer,
		const struct bc_model *model, struct bc_error *error)
{
	struct bc_motion motion = { .angles.x = BC_FIXED(20), .spin.y = BC_FIXED(30) };
	struct bc_object object = { .model = model };
	struct bc_scene scene = bc_scene_default();
	scene.objects = &object;
	scene.object_count = 1;

	for (;;) {
		struct bc_event event;
		int result;
		while ((result = bc_display_dispatch(display, &event, error)) > 0)
			if (event.type == BC_EVENT_KEY || event.type == BC_EVENT_CLOSED)
				return 0;

		struct timespec now;
		clock_gettime(CLOCK_MONOTONIC, &now);
		object.transform = bc_motion_at(&motion, now.tv_sec * 1000000000LL + now.tv_nsec);
		struct bc_frame frame;
		struct bc_rect damage;
		for (int screen = 0; screen < BC_MAX_SCREENS && result == 0; screen++)
			if (bc_display_acquire(display, screen, &frame) == 0)
				result = bc_render(renderer, &scene, &frame, &damage, error) ||
					 bc_display_present(display, screen, &damage, error);
		if (result)
			return result;
		/* A program's own descriptors go beside the display's. */
		poll(&(struct pollfd){ .fd = bc_display_fd(display), .events = POLLIN }, 1, -1);
	}
}

int main(int argc, char **argv)
{
	struct bc_display_options options = { .take_console = true };
	struct bc_display *display = nullptr;
	struct bc_renderer *renderer = nullptr;
	struct bc_model *model = nullptr;
	struct bc_error error;
	bool failed = bc_model_load(argc > 1 ? argv[1] : "cube", nullptr, &model, &error) ||
		      bc_renderer_create(nullptr, &renderer, &error) ||
		      bc_display_open(&options, &display, &error) ||
		      spin(display, renderer, model, &error);
	bc_display_close(display);
	bc_renderer_destroy(renderer);
	bc_model_destroy(model);
	if (failed)
		fprintf(stderr, "%s\n", error.message);
	return failed;
}
