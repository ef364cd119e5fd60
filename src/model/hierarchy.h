/* What an importer reports besides geometry: nodes, skins, animation clips, lights and material
 * variants. The builder poses skins and morph targets, and decides what to merge or instance.
 *
 * Every call copies its arguments, strings included. Indices count from 0 in the order of addition
 * and may refer to elements that are added later; bc_mesh_build() validates them. An index output
 * may be nullptr. Exceeding a limit gives -EFBIG, and any other invalid value -EINVAL. */
#ifndef BC_MODEL_HIERARCHY_H
#define BC_MODEL_HIERARCHY_H

#include "model/mesh.h"

#define BC_MAX_NODES 1000000
#define BC_MAX_SKIN_JOINTS 65536
#define BC_MAX_JOINTS 1000000 /* in all skins */
#define BC_MAX_MORPH_TARGETS 4096
#define BC_MAX_CLIPS 65536
#define BC_MAX_CHANNELS 1000000
#define BC_MAX_KEYFRAME_VALUES 25000000 /* times and components, in all channels */
#define BC_MAX_KEYFRAME_SECONDS 1e8
#define BC_MAX_LIGHTS 256 /* further lights are dropped with a warning */
#define BC_MAX_VARIANTS 65536

struct bc_mesh_node {
	const char *name;                             /* may be nullptr */
	uint32_t parent;                              /* or BC_NONE */
	double translation[3], rotation[4], scale[3]; /* rotation is a quaternion: x, y, z, w */
	/* With has_matrix, matrix replaces the three above. It is decomposed if it is animated. */
	bool has_matrix;
	struct bc_matrix matrix;
	bool hidden; /* with its descendants */
	/* The default weights of the morph targets of this node's submeshes. To animate them,
	 * weight_count must be the number of targets. */
	const float *weights; /* nullptr for zeros */
	uint32_t weight_count;
};

#define BC_DEFAULT_NODE                                                                            \
	((struct bc_mesh_node){                                                                    \
		.parent = BC_NONE, .rotation = { 0, 0, 0, 1 }, .scale = { 1, 1, 1 } })

int bc_mesh_add_node(struct bc_mesh *mesh, const struct bc_mesh_node *node, uint32_t *index,
		     struct bc_error *error);

/* joints are node indices. inverse_binds may be nullptr for identities. */
int bc_mesh_add_skin(struct bc_mesh *mesh, const uint32_t *joints,
		     const struct bc_matrix *inverse_binds, size_t joint_count, uint32_t *index,
		     struct bc_error *error);

struct bc_mesh_joint {
	uint32_t node;
	struct bc_matrix inverse_bind;
};

struct bc_mesh_skin {
	uint32_t first_joint, joint_count;
};

/* Like bc_mesh_add_instance(), with matrix (or nullptr) relative to a node. With a skin (else
 * BC_NONE), the joints place the vertices as in glTF, and the node only sets the winding, the morph
 * weights, the visibility and the position of vertices that have no influence. */
int bc_mesh_add_node_instance(struct bc_mesh *mesh, struct bc_submesh *submesh, uint32_t node,
			      uint32_t skin, const struct bc_matrix *matrix,
			      struct bc_error *error);

struct bc_mesh_channel {
	enum bc_channel_path path; /* see model/rig.h for target, property and components */
	uint32_t target, property;
	enum bc_interpolation interpolation;
	uint32_t component_count;
	size_t key_count;
	const float *times; /* seconds: finite and not decreasing */
	/* component_count for each key; a cubic spline has in-tangent, value and out-tangent. */
	const float *values;
	/* For BC_PATH_TEXTURE_*: the slot's static offset u, v, rotation, and scale u, v. Animation
	 * replaces the slot's transform, so its UV set must have no transform baked in. */
	double texture_transform[5];
};

/* A channel as the mesh stores it. Its target is still a node's index. */
struct bc_stored_channel {
	struct bc_animation_channel channel;
	bc_fixed texture_transform[BC_UV_VALUE_COUNT];
};

/* name may be nullptr. A clip lasts from 0 to its latest key. */
int bc_mesh_add_clip(struct bc_mesh *mesh, const char *name, struct bc_error *error);
/* Adds a channel to the latest clip. */
int bc_mesh_add_channel(struct bc_mesh *mesh, const struct bc_mesh_channel *channel,
			struct bc_error *error);
/* False under animation "none": an importer may then skip all clips. */
bool bc_mesh_needs_clips(const struct bc_mesh *mesh);

/* A light at its node's origin that points along the node's -Z, as in KHR_lights_punctual. */
struct bc_mesh_light {
	enum bc_light_type type; /* BC_LIGHT_DIRECTIONAL, BC_LIGHT_POINT or BC_LIGHT_SPOT */
	uint32_t node;
	double color[3], intensity;
	double range;                    /* 0 is infinite */
	double inner_angle, outer_angle; /* radians */
};

int bc_mesh_add_light(struct bc_mesh *mesh, const struct bc_mesh_light *light,
		      struct bc_error *error);

/* Records a variant's name. The importer itself applies mesh->options.variant; the builder fails
 * if no variant has that name. */
int bc_mesh_add_variant(struct bc_mesh *mesh, const char *name, struct bc_error *error);

#endif
