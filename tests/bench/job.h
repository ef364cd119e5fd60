/* What the benchmark's programs are asked to draw, under the barecube command's option names. */
#ifndef BC_BENCH_JOB_H
#define BC_BENCH_JOB_H

#define FRAMES_PER_SECOND 60

struct job {
	const char *model, *shading, *format, *save, *math, *simd;
	const char *environment; /* for the peer, as environment.py prefilters it */
	int width, height, frames, samples, rotation, threads;
	double angles[3], spin[3], distance, fov;
	/* These three are not the command's. */
	bool cull;         /* back faces need not be drawn */
	double point_size; /* in model radii */
	int grid;          /* the model is drawn as grid x grid x grid objects */
};

/* Exits on invalid arguments. */
struct job job_parse(int argc, char **argv);

static inline int job_count_objects(const struct job *job)
{
	return job->grid * job->grid * job->grid;
}

/* Stores an object's position before the scene's rotation, and returns its scale. */
double job_get_placement(const struct job *job, int object, double position[3]);

/* Draws every frame, and prints the figures that `barecube --stats` would. */
void job_run(const struct job *job, void (*draw)(void *context, int frame), void *context,
	     const char *renderer);

#endif
