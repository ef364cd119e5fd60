/* The state behind a struct bc_pose. It is one block, so it needs no cleanup but freeing. */
#ifndef BC_ANIMATION_POSE_H
#define BC_ANIMATION_POSE_H

#include "model/model.h"

#include <barecube/animation.h>

struct bc_node_state {
	struct bc_transform local, to_model;
	uint32_t tint, inherited_tint; /* 0xAARRGGBB; the second includes the ancestors' */
	bool hidden;                   /* by itself or by an ancestor */
	bool needs_composing;          /* local is older than the node's values */
};

struct bc_pose {
	const struct bc_model *model;
	bool needs_update;
	bc_fixed *values;
	struct bc_node_state *nodes;
	struct bc_material *materials;

	/* Results of bc_pose_update(), which replace the model's. */
	struct bc_drawable *drawables;
	struct bc_punctual_light *lights;

	struct bc_deformation *deformations; /* for each binding, if any has joints */
	struct bc_morph_weight *morph_weights;
	int32_t (*joint_matrices)[3][4];
	bc_fixed (*joint_transforms)[3][4]; /* scratch */
	struct bc_deformation dynamic_vertices;
};

/* Like bc_pose_apply_clip(), for a valid clip and without wrapping time_ns. */
void bc_pose_sample_clip(struct bc_pose *pose, const struct bc_clip *clip, int64_t time_ns);

/* Brings the drawables and lights up to date, if anything has changed. */
void bc_pose_update(struct bc_pose *pose);

/* The drawables of a model in an updated pose, or with nullptr in its default pose. */
static inline const struct bc_drawable *bc_pose_get_drawables(const struct bc_model *model,
							      const struct bc_pose *pose)
{
	return pose ? pose->drawables : model->drawables;
}

static inline const struct bc_punctual_light *bc_pose_get_lights(const struct bc_model *model,
								 const struct bc_pose *pose)
{
	return pose ? pose->lights : model->lights;
}

#endif
