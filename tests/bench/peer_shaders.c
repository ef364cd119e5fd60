#include "peer.h"

#include <err.h>
#include <math.h>
#include <stdio.h>

static const char vertex_source[] =
	"layout(location = 0) in vec3 position;\n"
	"layout(location = 1) in vec3 normal;\n"
	"layout(location = 2) in vec2 uv;\n"
	"layout(location = 3) in vec4 color;\n"
	"uniform mat3 rotation; uniform mat4 projection; uniform vec4 placement;\n"
	"out vec3 n; out vec2 t; out vec4 c;\n"
	"void main() {\n"
	"  n = rotation * normal; t = uv; c = color;\n"
	"  vec3 world_position = INSTANCED ? position * placement.w + placement.xyz : position;\n"
	"  gl_Position = projection * vec4(rotation * world_position, 1.0);\n"
	"#ifdef POINT_SIZE\n"
	"  gl_PointSize = POINT_SIZE / gl_Position.w;\n"
	"#endif\n"
	"}\n";

static const char fragment_source[] =
	"uniform sampler2D image; uniform vec4 base_color; uniform float cutoff;\n"
	"in vec3 n; in vec2 t; in vec4 c; out vec4 pixel;\n"
	"const vec3 L = vec3(-1.0, 2.0, 2.0) / 3.0;\n"
	"const vec3 H = normalize(L + vec3(0, 0, 1));\n"
	"void main() {\n"
	"  vec4 base = base_color;\n"
	"  if (TEXTURED) base *= texture(image, t);\n"
	"  if (COLORED) base *= c;\n"
	"  if (MASKED && base.a < cutoff) discard;\n"
	"  if (LIT) {\n"
	"    vec3 N = SMOOTH ? normalize(n) : n;\n"
	"    if (TWO_SIDED && !gl_FrontFacing) N = -N;\n"
	"    base.rgb *= 0.25 + 0.75 * max(0.0, dot(N, L));\n"
	"    if (SMOOTH) {\n"
	"      float s = max(0.0, dot(N, H));\n"
	"      s *= s; s *= s; s *= s; s *= s;\n"
	"      base.rgb += 0.25 * s * s;\n"
	"    }\n"
	"  }\n"
	"  pixel = vec4(base.rgb, BLENDED ? base.a : 1.0);\n"
	"}\n";

/* Twice the focal length in pixels. */
static double get_focal_length(const struct job *job)
{
	return fmin(job->width, job->height) / tan(job->fov * M_PI / 360);
}

static void set_projection(const struct job *job, GLuint program)
{
	double near = fmax(0.02, job->distance - 1.01), far = job->distance + 1.01;
	double a = (far + near) / (near - far), b = 2 * far * near / (near - far);
	double x = get_focal_length(job) / job->width, y = get_focal_length(job) / job->height;
	double sine = round(sin(job->rotation * M_PI / 180)),
	       cosine = round(cos(job->rotation * M_PI / 180));
	const float columns[4][4] = {
		{ x * cosine, -y * sine, 0, 0 },
		{ x * sine, y * cosine, 0, 0 },
		{ 0, 0, a, -1 },
		{ 0, 0, b - a * job->distance, job->distance },
	};
	glUseProgram(program);
	glUniformMatrix4fv(glGetUniformLocation(program, "projection"), 1, GL_FALSE, columns[0]);
}

struct program peer_create_program(const struct job *job, unsigned features)
{
	char head[512], points[64] = "";
	snprintf(head, sizeof head,
		 "#version 300 es\nprecision highp float;\n"
		 "const bool TEXTURED = bool(%u), COLORED = bool(%u), MASKED = bool(%u),\n"
		 "  BLENDED = bool(%u), LIT = bool(%u), SMOOTH = bool(%u), TWO_SIDED = bool(%u),\n"
		 "  SKINNED = bool(%u), INSTANCED = bool(%d);\n#define MAX_JOINTS %d\n",
		 features & TEXTURED, features & COLORED, features & MASKED, features & BLENDED,
		 features & LIT, features & SMOOTH, features & TWO_SIDED, features & SKINNED,
		 job->grid > 1, MAX_JOINTS);
	if (job->point_size > 0)
		snprintf(points, sizeof points, "#define POINT_SIZE %f\n",
			 job->point_size * get_focal_length(job) / 2);
	const char *sources[2] = { features & PBR ? peer_pbr_vertex_source : vertex_source,
				   features & PBR ? peer_pbr_fragment_source : fragment_source };
	GLuint program = glCreateProgram();
	for (int i = 0; i < 2; i++) {
		GLuint shader = glCreateShader(i ? GL_FRAGMENT_SHADER : GL_VERTEX_SHADER);
		const char *parts[] = { head, points, sources[i] };
		glShaderSource(shader, 3, parts, nullptr);
		glCompileShader(shader);
		glAttachShader(program, shader);
	}
	GLint linked;
	glLinkProgram(program);
	glGetProgramiv(program, GL_LINK_STATUS, &linked);
	if (!linked)
		errx(1, "the shaders do not link");
	set_projection(job, program);
	if (features & PBR)
		peer_set_up_lighting(job, program);
	return (struct program){ program,
				 glGetUniformLocation(program, "rotation"),
				 glGetUniformLocation(program, "placement"),
				 glGetUniformLocation(program, "base_color"),
				 glGetUniformLocation(program, "cutoff"),
				 glGetUniformLocation(program, "joint_matrices") };
}
