#include "peer.h"

#include <EGL/egl.h>
#include <EGL/eglext.h>

#include <err.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct peer {
	struct job job;
	struct batch *batches;
	unsigned batch_count, opaque_count;
	struct program programs[FEATURE_SETS];
	GLuint render_target, resolve_target;
};

static void open_context(void)
{
	EGLDisplay display = eglGetPlatformDisplay(EGL_PLATFORM_SURFACELESS_MESA, nullptr, nullptr);
	if (!eglInitialize(display, nullptr, nullptr))
		errx(1, "no EGL display");
	const EGLint version[] = { EGL_CONTEXT_MAJOR_VERSION, 3, EGL_NONE };
	EGLContext context = eglCreateContext(display, EGL_NO_CONFIG_KHR, EGL_NO_CONTEXT, version);
	if (!context) { /* Some builds of Mesa have only desktop OpenGL, which runs the same
			   shaders. */
		eglBindAPI(EGL_OPENGL_API);
		context = eglCreateContext(display, EGL_NO_CONFIG_KHR, EGL_NO_CONTEXT, version);
	}
	if (!context || !eglMakeCurrent(display, EGL_NO_SURFACE, EGL_NO_SURFACE, context))
		errx(1, "no OpenGL context");
}

static void attach_renderbuffer(const struct job *job, GLenum point, GLenum format, int samples)
{
	GLuint buffer;
	glGenRenderbuffers(1, &buffer);
	glBindRenderbuffer(GL_RENDERBUFFER, buffer);
	glRenderbufferStorageMultisample(GL_RENDERBUFFER, samples > 1 ? samples : 0, format,
					 job->width, job->height);
	glFramebufferRenderbuffer(GL_FRAMEBUFFER, point, GL_RENDERBUFFER, buffer);
}

static GLuint create_target(const struct job *job, int samples, bool depth)
{
	GLuint target;
	glGenFramebuffers(1, &target);
	glBindFramebuffer(GL_FRAMEBUFFER, target);
	attach_renderbuffer(job, GL_COLOR_ATTACHMENT0,
			    strcmp(job->format, "rgb565") ? GL_RGBA8 : GL_RGB565, samples);
	if (depth)
		attach_renderbuffer(job, GL_DEPTH_ATTACHMENT, GL_DEPTH_COMPONENT24, samples);
	return target;
}

/* Rx Ry Rz, by rows. */
static void get_rotation(const struct job *job, int frame, float rows[9])
{
	double s[3], c[3];
	for (int k = 0; k < 3; k++)
		sincos((job->angles[k] + job->spin[k] * frame / FRAMES_PER_SECOND) * M_PI / 180,
		       s + k, c + k);
	const float rotation[3][3] = {
		{ c[1] * c[2], -c[1] * s[2], s[1] },
		{ c[0] * s[2] + s[0] * s[1] * c[2], c[0] * c[2] - s[0] * s[1] * s[2],
		  -s[0] * c[1] },
		{ s[0] * s[2] - c[0] * s[1] * c[2], s[0] * c[2] + c[0] * s[1] * s[2], c[0] * c[1] },
	};
	memcpy(rows, rotation, sizeof rotation);
}

static int compare_opaque_first(const void *a, const void *b)
{
	const struct batch *first = a, *second = b;
	return (int)(first->features & BLENDED) - (int)(second->features & BLENDED);
}

static int compare_back_to_front(const void *a, const void *b)
{
	const struct batch *first = a, *second = b;
	return (first->distance < second->distance) - (first->distance > second->distance);
}

/* The scenes keep blended meshes apart, so that sorting them whole is exact. */
static void sort_blended(struct peer *peer, const float rotation[9])
{
	struct batch *blended = peer->batches + peer->opaque_count;
	unsigned count = peer->batch_count - peer->opaque_count;
	for (struct batch *batch = blended; batch < blended + count; batch++) {
		batch->distance = 0;
		for (int k = 0; k < 3; k++) {
			float offset =
				batch->center[k] - rotation[6 + k] * (float)peer->job.distance;
			batch->distance += offset * offset;
		}
	}
	qsort(blended, count, sizeof *blended, compare_back_to_front);
}

static void draw_batch(const struct peer *peer, const struct batch *batch, const float rotation[9],
		       int frame)
{
	const struct program *program = &peer->programs[batch->features];
	glUseProgram(program->name);
	glUniformMatrix3fv(program->rotation, 1, GL_TRUE, rotation);
	glUniform4fv(program->base_color, 1, batch->base_color);
	glUniform1f(program->cutoff, batch->cutoff);
	if (batch->features & SKINNED)
		peer_upload_pose(batch, program->joint_matrices, (double)frame / FRAMES_PER_SECOND);
	for (GLenum map = 0; map < MAP_COUNT && batch->textures[map]; map++) {
		glActiveTexture(GL_TEXTURE0 + map);
		glBindTexture(GL_TEXTURE_2D, batch->textures[map]);
	}
	glBindVertexArray(batch->vertices);
	for (int i = 0; i < job_count_objects(&peer->job); i++) {
		double at[3], scale = job_get_placement(&peer->job, i, at);
		glUniform4f(program->placement, at[0], at[1], at[2], scale);
		if (batch->mode == GL_POINTS)
			glDrawArrays(GL_POINTS, 0, batch->count);
		else
			glDrawElements(batch->mode, batch->count, GL_UNSIGNED_INT, nullptr);
	}
}

static void draw(void *context, int frame)
{
	struct peer *peer = context;
	const struct job *job = &peer->job;
	float rotation[9];
	get_rotation(job, frame, rotation);
	sort_blended(peer, rotation);
	glBindFramebuffer(GL_FRAMEBUFFER, peer->render_target);
	glDisable(GL_BLEND);
	glDepthMask(GL_TRUE);
	glClear(GL_COLOR_BUFFER_BIT | GL_DEPTH_BUFFER_BIT);
	for (unsigned i = 0; i < peer->batch_count; i++) {
		if (i == peer->opaque_count) {
			glEnable(GL_BLEND);
			glDepthMask(GL_FALSE);
		}
		draw_batch(peer, &peer->batches[i], rotation, frame);
	}
	if (peer->resolve_target != peer->render_target) {
		glBindFramebuffer(GL_DRAW_FRAMEBUFFER, peer->resolve_target);
		glBlitFramebuffer(0, 0, job->width, job->height, 0, 0, job->width, job->height,
				  GL_COLOR_BUFFER_BIT, GL_NEAREST);
	}
	glFinish();
}

static void save_ppm(const struct peer *peer)
{
	const struct job *job = &peer->job;
	unsigned char *row = calloc((size_t)job->width, 4);
	FILE *file = fopen(job->save, "wb");
	if (!row || !file)
		err(1, "%s", job->save);
	fprintf(file, "P6\n%d %d\n255\n", job->width, job->height);
	glBindFramebuffer(GL_READ_FRAMEBUFFER, peer->resolve_target);
	for (int y = job->height - 1; y >= 0; y--) {
		glReadPixels(0, y, job->width, 1, GL_RGBA, GL_UNSIGNED_BYTE, row);
		for (int x = 1; x < job->width; x++)
			memmove(row + 3 * x, row + 4 * x, 3);
		fwrite(row, 3, (size_t)job->width, file);
	}
	free(row);
	if (fclose(file))
		err(1, "%s", job->save);
}

static void prepare(struct peer *peer)
{
	const struct job *job = &peer->job;
	peer->batch_count = peer_load(job, &peer->batches);
	qsort(peer->batches, peer->batch_count, sizeof *peer->batches, compare_opaque_first);
	for (unsigned i = 0; i < peer->batch_count; i++) {
		unsigned features = peer->batches[i].features;
		peer->opaque_count += !(features & BLENDED);
		if (!peer->programs[features].name)
			peer->programs[features] = peer_create_program(job, features);
	}
	peer->render_target = create_target(job, job->samples, strcmp(job->shading, "wire") != 0);
	peer->resolve_target =
		job->samples > 1 ? create_target(job, 1, false) : peer->render_target;
	glViewport(0, 0, job->width, job->height);
	glBlendFunc(GL_SRC_ALPHA, GL_ONE_MINUS_SRC_ALPHA);
	glEnable(GL_DEPTH_TEST);
	if (job->cull)
		glEnable(GL_CULL_FACE);
}

int main(int argc, char **argv)
{
	static struct peer peer;
	peer.job = job_parse(argc, argv);
	open_context();
	prepare(&peer);
	char renderer[256];
	snprintf(renderer, sizeof renderer, "%s, %s", glGetString(GL_RENDERER),
		 glGetString(GL_VERSION));
	job_run(&peer.job, draw, &peer, renderer);
	if (peer.job.save)
		save_ppm(&peer);
	if (glGetError())
		errx(1, "OpenGL reported an error");
	return 0;
}
