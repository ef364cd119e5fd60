/* Draws many objects through the library's calls, placing each anew in every frame. */
#include "job.h"

#include <barecube/barecube.h>

#include <err.h>
#include <stdlib.h>
#include <string.h>

struct benchmark {
	struct job job;
	struct bc_renderer *renderer;
	struct bc_scene scene;
	struct bc_object *objects;
	struct bc_transform *transforms;
	struct bc_frame frames[2];
};

static struct bc_vec3 to_fixed(const double v[3])
{
	return (struct bc_vec3){ BC_FIXED(v[0]), BC_FIXED(v[1]), BC_FIXED(v[2]) };
}

static void draw(void *context, int index)
{
	struct benchmark *benchmark = context;
	struct bc_motion motion = { .angles = to_fixed(benchmark->job.angles),
				    .spin = to_fixed(benchmark->job.spin) };
	struct bc_transform rotation =
		bc_motion_at(&motion, index * 1000000000LL / FRAMES_PER_SECOND);
	for (size_t i = 0; i < benchmark->scene.object_count; i++)
		benchmark->objects[i].transform =
			bc_transform_multiply(rotation, benchmark->transforms[i]);
	struct bc_frame *frame = &benchmark->frames[index % 2];
	struct bc_error error;
	if (bc_render(benchmark->renderer, &benchmark->scene, frame, nullptr, &error))
		errx(1, "%s", error.message);
	frame->age = 2;
}

static void *allocate(size_t count, size_t size)
{
	void *memory = aligned_alloc(64, (count * size + 63) / 64 * 64);
	if (!memory)
		errx(1, "out of memory");
	return memory;
}

static void set_scene(struct benchmark *benchmark, const struct bc_model *model)
{
	const struct job *job = &benchmark->job;
	benchmark->scene = bc_scene_default();
	benchmark->scene.object_count = (size_t)job_count_objects(job);
	benchmark->scene.objects = benchmark->objects =
		allocate(benchmark->scene.object_count, sizeof *benchmark->objects);
	benchmark->transforms =
		allocate(benchmark->scene.object_count, sizeof *benchmark->transforms);
	benchmark->scene.samples = job->samples;
	benchmark->scene.camera.distance = BC_FIXED(job->distance);
	benchmark->scene.camera.fov = BC_FIXED(job->fov);
	for (int i = 0; i < job_count_objects(job); i++) {
		double position[3], scale = job_get_placement(job, i, position);
		benchmark->objects[i] = (struct bc_object){ .model = model };
		benchmark->transforms[i] = bc_transform_multiply(
			bc_transform_translation(to_fixed(position)),
			bc_transform_scaling(to_fixed((double[]){ scale, scale, scale })));
	}
}

static void create_frames(struct benchmark *benchmark)
{
	const struct job *job = &benchmark->job;
	for (struct bc_frame *frame = benchmark->frames; frame < benchmark->frames + 2; frame++) {
		*frame = (struct bc_frame){ .width = job->width,
					    .height = job->height,
					    .rotation = job->rotation };
		if (bc_format_from_name(job->format, &frame->format))
			errx(2, "unknown format %s", job->format);
		frame->stride = (size_t)job->width * frame->format.bytes;
		frame->pixels = allocate((size_t)job->height, frame->stride);
	}
}

int main(int argc, char **argv)
{
	static struct benchmark benchmark;
	const struct job *job = &benchmark.job;
	benchmark.job = job_parse(argc, argv);
	if (strcmp(job->shading, "smooth"))
		errx(2, "only smooth shading is supported");
	struct bc_renderer_options options = { .threads = job->threads, .simd = job->simd };
	if (job->math)
		options.math = strcmp(job->math, "fixed") ? BC_MATH_FLOAT : BC_MATH_FIXED;
	struct bc_model *model;
	struct bc_error error;
	if (bc_model_load(job->model, nullptr, &model, &error) ||
	    bc_renderer_create(&options, &benchmark.renderer, &error))
		errx(1, "%s", error.message);
	set_scene(&benchmark, model);
	create_frames(&benchmark);
	job_run(job, draw, &benchmark, "libbarecube " BC_VERSION);
	if (job->save && bc_frame_save(&benchmark.frames[(job->frames - 1) % 2], job->save, &error))
		errx(1, "%s", error.message);
	bc_renderer_destroy(benchmark.renderer);
	bc_model_destroy(model);
	return 0;
}
