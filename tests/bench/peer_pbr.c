/* glTF's metallic-roughness material under image-based light, as a real-time GL renderer draws it:
 * three maps, one prefiltered cube map, spherical harmonics and an analytic split-sum term, with
 * multiple scattering and Khronos PBR Neutral tone mapping. */
#include "peer.h"

#include <err.h>
#include <stdio.h>

/* As in environment.py. */
#define CUBE_SIZE 128
#define LEVEL_COUNT 6
#define IRRADIANCE_TERM_COUNT 9

const char peer_pbr_vertex_source[] =
	"layout(location = 0) in vec3 position;\n"
	"layout(location = 1) in vec3 normal;\n"
	"layout(location = 2) in vec2 uv;\n"
	"layout(location = 4) in vec3 tangent;\n"
	"layout(location = 5) in vec4 joints;\n"
	"layout(location = 6) in vec4 weights;\n"
	"uniform mat3 rotation; uniform mat4 projection, joint_matrices[MAX_JOINTS];\n"
	"uniform float eye_distance;\n"
	"out vec3 n, tx, to_eye; out vec2 t;\n"
	"void main() {\n"
	"  vec3 p = position; n = normal; tx = tangent; t = uv;\n"
	"  if (SKINNED) {\n"
	"    ivec4 j = ivec4(joints);\n"
	"    mat4 skin = joint_matrices[j.x] * weights.x + joint_matrices[j.y] * weights.y +\n"
	"      joint_matrices[j.z] * weights.z + joint_matrices[j.w] * weights.w;\n"
	"    p = (skin * vec4(p, 1.0)).xyz; n = mat3(skin) * n; tx = mat3(skin) * tx;\n"
	"  }\n"
	"  p = rotation * p; n = rotation * n; tx = rotation * tx;\n"
	"  to_eye = vec3(0, 0, eye_distance) - p;\n"
	"  gl_Position = projection * vec4(p, 1.0);\n"
	"}\n";

const char peer_pbr_fragment_source[] =
	"uniform sampler2D image, metallic_roughness_map, normal_map;\n"
	"uniform samplerCube environment; uniform float last_level; uniform vec3 irradiance[9];\n"
	"in vec3 n, tx, to_eye; in vec2 t; out vec4 pixel;\n"
	"vec3 get_specular_albedo(vec3 f0, vec2 split_sum) {\n"
	"  float missing = 1.0 - split_sum.x - split_sum.y;\n"
	"  return (f0 * split_sum.x + split_sum.y) / (1.0 - mix(f0, vec3(1), 1.0 / 21.0) * "
	"missing);\n"
	"}\n"
	"vec2 get_split_sum(float c, float roughness) {\n"
	"  float a = roughness * roughness, s = 1.0 - c;\n"
	"  vec3 fit = vec3(2.40567, -5.1484, 2.94494) +\n"
	"    c * (vec3(-6.10109, 17.83206, -10.87593) + c * vec3(2.80588, -9.30934, 6.1378));\n"
	"  float missing = max(a * dot(fit, vec3(1.0, roughness, a)), 0.0);\n"
	"  float bias = s * s * s * (s * s + a * (7.74242 - 4.73335 * s)) /\n"
	"    (1.0 + a * (7.29358 + 99.02239 * a));\n"
	"  return vec2(1.0 - missing - bias, bias);\n"
	"}\n"
	"vec3 tone_map(vec3 color) {\n"
	"  float toe = min(min(color.r, color.g), min(color.b, 0.08));\n"
	"  color -= toe - 6.25 * toe * toe;\n"
	"  float peak = max(max(color.r, color.g), max(color.b, 0.76));\n"
	"  float compressed = 1.0 - 0.0576 / (peak - 0.52);\n"
	"  return mix(vec3(compressed), color * (compressed / peak), 1.0 / (0.15 * (peak - "
	"compressed) + 1.0));\n"
	"}\n"
	"void main() {\n"
	"  vec3 base = texture(image, t).rgb, bump = texture(normal_map, t).rgb * 2.0 - 1.0;\n"
	"  vec3 surface = texture(metallic_roughness_map, t).rgb;\n"
	"  float roughness = surface.g, metallic = surface.b;\n"
	"  vec3 G = normalize(n), T = normalize(tx), V = normalize(to_eye);\n"
	"  vec3 N = normalize(T * bump.x + cross(G, T) * bump.y + G * bump.z);\n"
	"  vec2 split_sum = get_split_sum(clamp(dot(N, V), 0.0, 1.0), roughness);\n"
	"  vec3 dielectric = get_specular_albedo(vec3(0.04), split_sum);\n"
	"  vec3 R = mix(reflect(-V, N), N, roughness * roughness * roughness * roughness);\n"
	"  vec3 diffuse = irradiance[0] + irradiance[3] * N.z +\n"
	"    (irradiance[1] + irradiance[4] * N.x + irradiance[5] * N.y + irradiance[6] * N.z) * "
	"N.x +\n"
	"    (irradiance[2] + irradiance[7] * N.y + irradiance[8] * N.z) * N.y;\n"
	"  vec3 color = tone_map(base * (1.0 - metallic) * (1.0 - dielectric) * diffuse +\n"
	"    mix(dielectric, get_specular_albedo(base, split_sum), metallic) *\n"
	"    textureLod(environment, R, roughness * last_level).rgb);\n"
	"  pixel = vec4(mix(1.055 * pow(color, vec3(1.0 / 2.4)) - 0.055, 12.92 * color,\n"
	"    lessThan(color, vec3(0.0031308))), 1.0);\n"
	"}\n";

static const float *read_colors(FILE *file, int count, const char *path)
{
	static float colors[CUBE_SIZE * CUBE_SIZE][3];
	if (!file || fread(colors, sizeof *colors, (size_t)count, file) != (size_t)count)
		errx(1, "cannot read the prefiltered environment %s", path);
	return colors[0];
}

void peer_set_up_lighting(const struct job *job, GLuint program)
{
	FILE *file = fopen(job->environment, "rb");
	glUseProgram(program);
	glUniform3fv(glGetUniformLocation(program, "irradiance"), IRRADIANCE_TERM_COUNT,
		     read_colors(file, IRRADIANCE_TERM_COUNT, job->environment));
	glUniform1f(glGetUniformLocation(program, "last_level"), LEVEL_COUNT - 1);
	glUniform1f(glGetUniformLocation(program, "eye_distance"), (float)job->distance);
	glUniform1i(glGetUniformLocation(program, "metallic_roughness_map"),
		    METALLIC_ROUGHNESS_MAP);
	glUniform1i(glGetUniformLocation(program, "normal_map"), NORMAL_MAP);
	glUniform1i(glGetUniformLocation(program, "environment"), MAP_COUNT);
	GLuint texture;
	glGenTextures(1, &texture);
	glActiveTexture(GL_TEXTURE0 + MAP_COUNT);
	glBindTexture(GL_TEXTURE_CUBE_MAP, texture);
	for (int level = 0; level < LEVEL_COUNT; level++) {
		const int size = CUBE_SIZE >> level;
		for (GLenum face = 0; face < 6; face++)
			glTexImage2D(GL_TEXTURE_CUBE_MAP_POSITIVE_X + face, level,
				     GL_R11F_G11F_B10F, size, size, 0, GL_RGB, GL_FLOAT,
				     read_colors(file, size * size, job->environment));
	}
	glTexParameteri(GL_TEXTURE_CUBE_MAP, GL_TEXTURE_MAX_LEVEL, LEVEL_COUNT - 1);
	glTexParameteri(GL_TEXTURE_CUBE_MAP, GL_TEXTURE_MIN_FILTER, GL_LINEAR_MIPMAP_LINEAR);
	fclose(file);
}
