/* What can move in a model: its dynamic nodes, skins, morph targets and animation clips. */
#ifndef BC_MODEL_RIG_H
#define BC_MODEL_RIG_H

#include "model/material.h"

/* Offsets of a dynamic node's values in a pose. Its morph weights follow. */
enum {
	BC_VALUE_TRANSLATION = 0,
	BC_VALUE_ROTATION = 3, /* a quaternion of any length: x, y, z, w */
	BC_VALUE_SCALE = 7,
	BC_VALUE_VISIBILITY = 10,
	BC_VALUE_WEIGHTS = 11,
};

/* Offsets of an animated texture transform's values. */
enum {
	BC_VALUE_UV_OFFSET = 0,
	BC_VALUE_UV_ROTATION = 2, /* radians */
	BC_VALUE_UV_SCALE = 3,
	BC_UV_VALUE_COUNT = 5,
};

enum bc_interpolation {
	BC_INTERPOLATION_STEP,
	BC_INTERPOLATION_LINEAR,
	BC_INTERPOLATION_CUBIC_SPLINE,
};

enum bc_channel_path {
	/* The target is a node. */
	BC_PATH_TRANSLATION, /* 3 components */
	BC_PATH_ROTATION,    /* 4 */
	BC_PATH_SCALE,       /* 3 */
	BC_PATH_WEIGHTS,     /* any number; property is the index of the first weight */
	BC_PATH_VISIBILITY,  /* 1; 0 hides */
	/* The target is a material. */
	BC_PATH_MATERIAL_FACTOR,  /* 1 to 4; property is offsetof(struct bc_material, FIELD) */
	BC_PATH_TEXTURE_OFFSET,   /* 2; property is an enum bc_map */
	BC_PATH_TEXTURE_ROTATION, /* 1 */
	BC_PATH_TEXTURE_SCALE,    /* 2 */
};

struct bc_animation_channel {
	enum bc_channel_path path;
	enum bc_interpolation interpolation;
	uint32_t target; /* a dynamic node, or a source material */
	uint32_t property;
	uint32_t first_value; /* of the target's values in a pose; unused for a material factor */
	uint32_t component_count, key_count;
	/* In the rig's keyframes: key_count times in nanoseconds, then the values of each key. */
	size_t first_keyframe;
};

struct bc_clip {
	const char *name;
	int64_t duration_ns;
	uint32_t first_channel, channel_count;
	bool selected;
};

/* A transform into the space of a dynamic node, or with BC_NONE into model space. The static nodes
 * in between are folded into it. */
struct bc_attachment {
	uint32_t anchor;
	struct bc_transform transform;
};

/* A node that a clip or the caller can change. Each comes after its anchor. */
struct bc_dynamic_node {
	struct bc_attachment parent;
	uint32_t node; /* its index among the model's nodes */
	uint32_t first_value;
	bool has_parent_transform; /* parent.transform is not the identity */
};

/* How a drawable follows a pose. */
struct bc_binding {
	/* From stored positions. Joints replace its transform, but its anchor still supplies the
	 * morph weights, visibility and tint. */
	struct bc_attachment attachment;
	uint32_t first_joint, joint_count;   /* joint_count is 0 for a rigid drawable */
	uint32_t first_target, target_count; /* of morph targets */
};

struct bc_morph_target {
	uint32_t weight; /* an index into a pose's values */
	bc_fixed length; /* of the longest displacement, in units of the geometry's radius */
};

struct bc_rig {
	uint32_t node_count, binding_count, joint_count, target_count, value_count;
	struct bc_dynamic_node *nodes;
	struct bc_binding *bindings;  /* for the model's first drawables */
	struct bc_attachment *joints; /* from stored positions */
	struct bc_attachment *lights; /* for each of the model's lights */
	struct bc_morph_target *targets;
	bc_fixed *default_values;

	struct bc_clip *clips;
	struct bc_animation_channel *channels;
	int64_t *keyframes;

	uint32_t dynamic_vertex_count; /* of a model that was made of dynamic arrays, else 0 */
};

#endif
