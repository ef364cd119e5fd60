/* Poses. A model is immutable; a pose holds what moves and changes in one use of it. Give the pose
 * to a struct bc_object to draw it. A pose belongs to one thread at a time, and drawing counts as
 * using it. Only bc_pose_create() allocates. */
#ifndef BARECUBE_ANIMATION_H
#define BARECUBE_ANIMATION_H

#include <barecube/model.h>

struct bc_pose;

/** Replaces a material's factors. Its maps still multiply them. */
struct bc_material_override {
	uint32_t color;               /**< 0xRRGGBB */
	bc_fixed metallic, roughness; /**< 0 to BC_ONE */
	uint32_t emission;            /**< 0xRRGGBB */
	BC_RESERVED(8);
};

/** New values for all vertices of a model that was made of dynamic arrays. */
struct bc_vertex_arrays {
	enum bc_number number; /**< the type of positions and normals */
	size_t vertex_count;   /**< the model's */
	const void *positions;
	const void *normals;    /**< NULL to have smooth ones computed */
	const uint32_t *colors; /**< 0xRRGGBB, if the model has colors; NULL for the model's own */
	BC_RESERVED(8);
};

/** Starts in the file's default pose. The caller owns *pose; the model must outlive it. */
BC_API int bc_pose_create(const struct bc_model *model, struct bc_pose **pose,
			  struct bc_error *error);
BC_API void bc_pose_destroy(struct bc_pose *pose);
/** Undoes every change since bc_pose_create(). */
BC_API void bc_pose_reset(struct bc_pose *pose);

/** Applies the clips that bc_load_options.animation selected, each wrapped to its own duration. */
BC_API void bc_pose_play(struct bc_pose *pose, int64_t time_ns);
/** Sets what one clip animates to its value at time_ns, wrapped to the clip's duration, and leaves
 *  the rest. Returns -EINVAL if clip is out of range. */
BC_API int bc_pose_apply_clip(struct bc_pose *pose, int clip, int64_t time_ns,
			      struct bc_error *error);

/* The calls on a node also affect its descendants. They return -EINVAL if node is out of range, or
 * was merged because the model was loaded without keep_nodes. */

/** Replaces the transform that bc_model_get_node() reports. */
BC_API int bc_pose_set_node_transform(struct bc_pose *pose, int node, struct bc_transform transform,
				      struct bc_error *error);
BC_API int bc_pose_set_node_visible(struct bc_pose *pose, int node, bool visible,
				    struct bc_error *error);
/** Multiplies the node's colors by color, 0xRRGGBB. White is no tint. */
BC_API int bc_pose_set_node_tint(struct bc_pose *pose, int node, uint32_t color,
				 struct bc_error *error);
/** opacity is 0 to BC_ONE. */
BC_API int bc_pose_set_node_opacity(struct bc_pose *pose, int node, bc_fixed opacity,
				    struct bc_error *error);
/** Gives the current transform from the node's space to model space. */
BC_API int bc_pose_get_node_to_model(struct bc_pose *pose, int node, struct bc_transform *transform,
				     struct bc_error *error);

/** Overrides a material wherever it is used; a NULL override restores it. Returns -EINVAL if
 *  material is out of range. */
BC_API int bc_pose_set_material(struct bc_pose *pose, int material,
				const struct bc_material_override *override,
				struct bc_error *error);

/** Copies the arrays. Returns -EINVAL, with the pose unchanged, if the model is not dynamic or a
 *  coordinate is not finite or exceeds BC_MAX_COORDINATE. */
BC_API int bc_pose_set_vertices(struct bc_pose *pose, const struct bc_vertex_arrays *arrays,
				struct bc_error *error);

#endif
