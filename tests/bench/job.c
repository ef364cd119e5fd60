#include "job.h"

#include <err.h>
#include <getopt.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

/* Reads numbers with any one character between them. */
static void read_numbers(double *numbers, int count)
{
	char *end = optarg - 1;
	for (int i = 0; i < count; i++) {
		const char *start = end + 1;
		numbers[i] = strtod(start, &end);
		if (end == start || (*end == 0) != (i == count - 1))
			errx(2, "'%s' is not %d numbers", optarg, count);
	}
}

static int read_integer(void)
{
	double value;
	read_numbers(&value, 1);
	return (int)value;
}

static void set_option(struct job *job, int letter)
{
	double size[2];
	switch (letter) {
	case 's':
		read_numbers(size, 2);
		job->width = (int)size[0];
		job->height = (int)size[1];
		break;
	case 'n':
		job->frames = read_integer();
		break;
	case 'a':
		job->samples = read_integer();
		break;
	case 'r':
		job->rotation = read_integer();
		break;
	case 't':
		job->threads = read_integer();
		break;
	case 'g':
		job->grid = read_integer();
		break;
	case 'A':
		read_numbers(job->angles, 3);
		break;
	case 'S':
		read_numbers(job->spin, 3);
		break;
	case 'd':
		read_numbers(&job->distance, 1);
		break;
	case 'v':
		read_numbers(&job->fov, 1);
		break;
	case 'p':
		read_numbers(&job->point_size, 1);
		break;
	case 'h':
		job->shading = optarg;
		break;
	case 'f':
		job->format = optarg;
		break;
	case 'o':
		job->save = optarg;
		break;
	case 'm':
		job->math = optarg;
		break;
	case 'i':
		job->simd = optarg;
		break;
	case 'e':
		job->environment = optarg;
		break;
	case 'c':
		job->cull = true;
		break;
	default:
		exit(2);
	}
}

struct job job_parse(int argc, char **argv)
{
	static const struct option names[] = {
		{ "size", 1, 0, 's' },
		{ "frames", 1, 0, 'n' },
		{ "antialias", 1, 0, 'a' },
		{ "rotate", 1, 0, 'r' },
		{ "threads", 1, 0, 't' },
		{ "grid", 1, 0, 'g' },
		{ "angles", 1, 0, 'A' },
		{ "spin", 1, 0, 'S' },
		{ "distance", 1, 0, 'd' },
		{ "fov", 1, 0, 'v' },
		{ "point-size", 1, 0, 'p' },
		{ "shading", 1, 0, 'h' },
		{ "format", 1, 0, 'f' },
		{ "save", 1, 0, 'o' },
		{ "math", 1, 0, 'm' },
		{ "simd", 1, 0, 'i' },
		{ "cull", 0, 0, 'c' },
		{ "environment", 1, 0, 'e' },
		{},
	};
	struct job job = { .shading = "smooth",
			   .format = "xrgb8888",
			   .width = 1920,
			   .height = 1080,
			   .frames = 1,
			   .samples = 1,
			   .distance = 3.2,
			   .fov = 40,
			   .grid = 1 };
	for (int letter; (letter = getopt_long(argc, argv, "", names, nullptr)) != -1;)
		set_option(&job, letter);
	if (optind != argc - 1)
		errx(2, "expected options and one model");
	job.model = argv[optind];
	return job;
}

double job_get_placement(const struct job *job, int object, double position[3])
{
	double step = 2 / sqrt(3) / job->grid;
	for (int k = 0; k < 3; k++, object /= job->grid)
		position[k] = (object % job->grid - (job->grid - 1) / 2.0) * step;
	return job->grid == 1 ? 1 : 0.45 * step;
}

static double get_time_ms(void)
{
	struct timespec now;
	clock_gettime(CLOCK_MONOTONIC, &now);
	return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

void job_run(const struct job *job, void (*draw)(void *context, int frame), void *context,
	     const char *renderer)
{
	draw(context, 0);
	double start = get_time_ms();
	for (int frame = 1; frame < job->frames; frame++)
		draw(context, frame);
	printf("{\"frame_ms_mean\": %.4f, \"renderer\": \"%s\"}\n",
	       job->frames > 1 ? (get_time_ms() - start) / (job->frames - 1) : 0, renderer);
}
