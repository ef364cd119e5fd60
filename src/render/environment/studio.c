/* The built-in environment: a neutral photo studio, scaled so that a matte surface that faces the
 * camera shows its base color. */
#include "render/environment/environment.h"

#include "base/common.h"

#include <math.h>
#include <string.h>

#define DEGREES (BC_PI / 180)

/* Azimuth 0 is behind the camera and 90 is to its right. Sizes are tangents of half angles. */
static const struct soft_box {
	float azimuth, elevation, half_width, half_height, radiance;
} soft_boxes[] = {
	{ -38, 36, 0.36f, 0.30f, 6.4f },  /* key */
	{ 58, 10, 0.26f, 0.52f, 1.5f },   /* fill */
	{ 180, 72, 0.70f, 0.20f, 2.2f },  /* overhead strip */
	{ -138, 16, 0.13f, 0.58f, 4.5f }, /* rim lights, which outline a dark product */
	{ 142, 22, 0.13f, 0.58f, 5.5f },
};

#define BOX_COUNT BC_COUNT(soft_boxes)

struct studio_job {
	struct bc_panorama *panorama;
	float axes[BOX_COUNT][3][3];             /* right, up, and toward the box */
	float horizon[BC_PANORAMA_MAX_WIDTH][3]; /* the direction of each column */
};

BC_INLINE float smoothstep(float low, float high, float value)
{
	const float t = BC_CLAMP((value - low) / (high - low), 0, 1);
	return t * t * (3 - 2 * t);
}

BC_INLINE float dot(const float a[3], const float b[3])
{
	return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

/* A floor that is darkest below the horizon, which gives chrome its contrast, and walls that are
 * brightest behind the camera. */
static float get_room_radiance(const float direction[3], float softness)
{
	const float height = direction[1], front = 0.5f + 0.5f * direction[2];
	const float behind = front * front * front;
	const float floor = 0.07f + 0.26f * smoothstep(0, 0.9f, -height) + 0.10f * front;
	const float wall =
		0.24f + 0.10f * height + 0.18f * front + 0.42f * behind * behind * behind;
	return floor + (wall - floor) * smoothstep(-0.12f - softness, -0.12f + softness, height);
}

static float get_box_radiance(const struct soft_box *box, const float axes[3][3],
			      const float direction[3], float softness)
{
	const float depth = dot(axes[2], direction);
	if (depth < 0.5f)
		return 0;
	const float x = fabsf(dot(axes[0], direction)) / depth;
	const float y = fabsf(dot(axes[1], direction)) / depth;
	if (x >= box->half_width + softness || y >= box->half_height + softness)
		return 0;
	return box->radiance * smoothstep(-softness, softness, box->half_width - x) *
	       smoothstep(-softness, softness, box->half_height - y);
}

static void draw_row(void *context, size_t row, [[maybe_unused]] int worker)
{
	const struct studio_job *job = context;
	const int width = job->panorama->width;
	/* Edges span at least a texel, so that a coarse panorama has the same power as a fine one.
	 */
	const float softness = BC_MAX(0.05f, 2 * BC_PI / (float)width);
	const float colatitude = ((float)row + 0.5f) * 2 * BC_PI / (float)width;
	const float sine = sinf(colatitude), cosine = cosf(colatitude);
	for (int column = 0; column < width; column++) {
		const float direction[3] = { sine * job->horizon[column][0], cosine,
					     sine * job->horizon[column][2] };
		float radiance = get_room_radiance(direction, softness);
		for (size_t i = 0; i < BOX_COUNT; i++)
			radiance +=
				get_box_radiance(&soft_boxes[i], job->axes[i], direction, softness);
		job->panorama->texels[row * (size_t)width + (size_t)column] = (bc_rgb){} + radiance;
	}
}

void bc_draw_studio(struct bc_panorama *panorama, const void *, struct bc_workers *workers)
{
	struct studio_job job = { .panorama = panorama };
	for (size_t i = 0; i < BOX_COUNT; i++) {
		const float azimuth = soft_boxes[i].azimuth * DEGREES;
		const float elevation = soft_boxes[i].elevation * DEGREES;
		const float x = sinf(azimuth), z = cosf(azimuth);
		const float sine = sinf(elevation), cosine = cosf(elevation);
		const float axes[3][3] = { { z, 0, -x },
					   { -x * sine, cosine, -z * sine },
					   { x * cosine, sine, z * cosine } };
		memcpy(job.axes[i], axes, sizeof axes);
	}
	for (int column = 0; column < panorama->width; column++)
		bc_panorama_get_direction(panorama->width, (float)column + 0.5f,
					  (float)panorama->width / 4, job.horizon[column]);
	bc_workers_run(workers, draw_row, &job, (size_t)panorama->width / 2);
}
