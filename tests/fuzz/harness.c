#include "harness.h"

#include <barecube/render.h>

#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MAX_PROGRESS_CALLS 300

const uint8_t fuzz_png[] = { 0x89, 0x50, 0x4e, 0x47, 0x0d, 0x0a, 0x1a, 0x0a, 0x00, 0x00, 0x00, 0x0d,
			     0x49, 0x48, 0x44, 0x52, 0x00, 0x00, 0x00, 0x02, 0x00, 0x00, 0x00, 0x01,
			     0x08, 0x06, 0x00, 0x00, 0x00, 0xf4, 0x22, 0x7f, 0x8a, 0x00, 0x00, 0x00,
			     0x0e, 0x49, 0x44, 0x41, 0x54, 0x78, 0x9c, 0x63, 0xf8, 0xcf, 0xc0, 0x00,
			     0x42, 0x0d, 0x00, 0x0f, 0x7a, 0x03, 0x7e, 0x77, 0xe9, 0x7f, 0x97, 0x00,
			     0x00, 0x00, 0x00, 0x49, 0x45, 0x4e, 0x44, 0xae, 0x42, 0x60, 0x82 };
const size_t fuzz_png_size = sizeof fuzz_png;

static char work_directory[PATH_MAX / 2];
static int progress_calls;

static int remove_entry(const char *path, const struct stat *, [[maybe_unused]] int kind,
			struct FTW *)
{
	return remove(path);
}

static void remove_work_directory(void)
{
	nftw(work_directory, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
}

static const char *write_file(const char *name, const void *data, size_t size)
{
	static char path[PATH_MAX];
	snprintf(path, sizeof path, "%s/%s", work_directory, name);
	remove(path); /* some file systems flush a file that is truncated and rewritten */
	FILE *file = fopen(path, "wb");
	if (!file || fwrite(data, 1, size, file) != size || fclose(file))
		abort();
	return path;
}

const char *fuzz_write_file(const char *name, const void *data, size_t size)
{
	static const char library[] = "newmtl skin\nmap_Kd -s 2 2 texture.png\n";
	if (!*work_directory) {
		const char *parent = getenv("TMPDIR");
		snprintf(work_directory, sizeof work_directory, "%s/barecube-fuzz-XXXXXX",
			 parent ? parent : "/tmp");
		if (!mkdtemp(work_directory) || atexit(remove_work_directory))
			abort();
		write_file("texture.png", fuzz_png, fuzz_png_size);
		write_file("model.mtl", library, strlen(library));
	}
	return write_file(name, data, size);
}

static bool on_progress(void *, int percent)
{
	if (percent < 0 || percent > 100)
		abort();
	return ++progress_calls < MAX_PROGRESS_CALLS;
}

struct bc_load_options fuzz_get_load_options(void)
{
	progress_calls = 0;
	return (struct bc_load_options){ .threads = 1,
					 .animation = "auto",
					 .progress = on_progress };
}

/* Poses the model at a few times, and draws a small one so that the deformation pre-pass runs. */
static void play_animation(const struct bc_model *model)
{
	static struct bc_renderer *renderer;
	static uint32_t pixels[16][16];
	const struct bc_model_info info = bc_model_get_info(model);
	struct bc_object object = { .model = model };
	struct bc_frame frame = {
		.pixels = pixels, .stride = sizeof pixels[0], .width = 16, .height = 16
	};
	struct bc_scene scene = bc_scene_default();
	scene.objects = &object;
	scene.object_count = 1;
	if (bc_format_from_name("xrgb8888", &frame.format) ||
	    bc_pose_create(model, &object.pose, nullptr) ||
	    (!renderer && bc_renderer_create(&(struct bc_renderer_options){ .math = BC_MATH_FIXED,
									    .threads = 1 },
					     &renderer, nullptr)))
		abort();
	for (int64_t time_ns = 0; time_ns < 2000000000; time_ns += 700000000) {
		bc_pose_play(object.pose, time_ns);
		if (info.triangles + info.lines + info.points < 1000 &&
		    bc_render(renderer, &scene, &frame, nullptr, nullptr))
			abort();
	}
	bc_pose_destroy(object.pose);
}

void fuzz_check_result(int err, struct bc_model *model, const struct bc_error *error)
{
	if (err) {
		if (err > 0 || model || !*error->message || strpbrk(error->message, "\n\r\x1b"))
			abort();
		return;
	}
	struct bc_model_info info = bc_model_get_info(model);
	if (info.triangles + info.lines + info.points + info.segments == 0)
		abort();
	if (info.clip_count)
		play_animation(model);
	bc_model_destroy(model);
}

int fuzz_load(const char *path)
{
	struct bc_load_options options = fuzz_get_load_options();
	struct bc_model *model = nullptr;
	struct bc_error error = { "" };
	int err = bc_model_load(path, &options, &model, &error);
	fuzz_check_result(err, model, &error);
	return 0;
}

int fuzz_load_square(void)
{
	static const char square[] =
		"mtllib model.mtl\nusemtl skin\nv 0 0 0\nv 1 0 0\nv 1 1 0\nv 0 1 0\n"
		"vt 0 0\nvt 1 1\nf 1/1 2/2 3/1 4/2\n";
	return fuzz_load(fuzz_write_file("model.obj", square, strlen(square)));
}
