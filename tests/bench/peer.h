/* The peer draws barecube's image with OpenGL ES 3, so that Mesa's llvmpipe can be timed and
 * compared on the same work. It gets every advantage: cache-ordered indices, a shader for each kind
 * of material, back-face culling wherever that is safe, and no copy to a display. */
#ifndef BC_BENCH_PEER_H
#define BC_BENCH_PEER_H

#include "job.h"

#include <GLES3/gl3.h>

enum feature {
	TEXTURED = 1 << 0,
	COLORED = 1 << 1,
	MASKED = 1 << 2,
	BLENDED = 1 << 3,
	LIT = 1 << 4,
	SMOOTH = 1 << 5,
	TWO_SIDED = 1 << 6,
	PBR = 1 << 7,
	SKINNED = 1 << 8,
	FEATURE_SETS = 1 << 9,
};

/* Also their texture units. */
enum map {
	BASE_COLOR_MAP,
	METALLIC_ROUGHNESS_MAP,
	NORMAL_MAP,
	MAP_COUNT,
};

#define MAX_JOINTS 32

struct program {
	GLuint name;
	GLint rotation, placement, base_color, cutoff, joint_matrices;
};

/* One mesh in one material. */
struct batch {
	GLuint vertices, textures[MAP_COUNT];
	GLenum mode;
	GLsizei count;
	unsigned features;
	float base_color[4], cutoff, center[3];
	float distance;              /* from the eye, in this frame */
	const struct aiScene *scene; /* this and mesh are set if it is SKINNED */
	const struct aiMesh *mesh;
};

struct program peer_create_program(const struct job *job, unsigned features);

/* Uploads the job's model, fitted as barecube fits it. Returns how many batches it has. */
unsigned peer_load(const struct job *job, struct batch **batches);

extern const char peer_pbr_vertex_source[], peer_pbr_fragment_source[];
/* Uploads the job's environment for a PBR program. */
void peer_set_up_lighting(const struct job *job, GLuint program);

/* Fills zeroed arrays that have an element for each vertex. */
void peer_list_influences(const struct aiMesh *mesh, float (*joints)[4], float (*weights)[4]);
void peer_upload_pose(const struct batch *batch, GLint location, double seconds);

#endif
