/* From a pose's values to its drawables: the node hierarchy, joint matrices and morph weights. */
#include "animation/pose.h"

#include "base/common.h"
#include "math/fixed.h"

#include <string.h>

#define MAX_NORMAL_WEIGHT (16 * BC_ONE)

static struct bc_transform compose_transform(const bc_fixed *values)
{
	const bc_fixed *scale = values + BC_VALUE_SCALE;
	bc_fixed q[4], norm = 0;
	memcpy(q, values + BC_VALUE_ROTATION, sizeof q);
	bc_rescale(q, 4, 32);
	for (int k = 0; k < 4; k++)
		norm += bc_product(q[k], q[k]);
	const bc_fixed factor = norm ? bc_fixed_divide(2 * BC_ONE, norm) : 0;
	const bc_fixed scaled[3] = { bc_product(q[0], factor), bc_product(q[1], factor),
				     bc_product(q[2], factor) };
	struct bc_transform transform;
	for (int i = 0; i < 3; i++) {
		int j = (i + 1) % 3, k = (i + 2) % 3;
		bc_fixed symmetric = bc_product(scaled[i], q[j]),
			 skew = bc_product(scaled[k], q[3]);
		transform.m[i][i] = bc_product(BC_ONE - bc_product(scaled[j], q[j]) -
						       bc_product(scaled[k], q[k]),
					       scale[i]);
		transform.m[i][j] = bc_product(symmetric - skew, scale[j]);
		transform.m[j][i] = bc_product(symmetric + skew, scale[i]);
		transform.m[i][3] = values[BC_VALUE_TRANSLATION + i];
	}
	return transform;
}

static struct bc_transform resolve_attachment(const struct bc_pose *pose,
					      const struct bc_attachment *attachment)
{
	if (attachment->anchor == BC_NONE)
		return attachment->transform;
	return bc_transform_multiply(pose->nodes[attachment->anchor].to_model,
				     attachment->transform);
}

static bool is_hidden(const struct bc_pose *pose, uint32_t anchor)
{
	return anchor != BC_NONE && pose->nodes[anchor].hidden;
}

static uint32_t get_tint(const struct bc_pose *pose, uint32_t anchor)
{
	return anchor == BC_NONE ? BC_WHITE : pose->nodes[anchor].inherited_tint;
}

static void update_node(struct bc_pose *pose, const struct bc_dynamic_node *node,
			struct bc_node_state *state)
{
	const bc_fixed *values = pose->values + node->first_value;
	const uint32_t anchor = node->parent.anchor, parent_tint = get_tint(pose, anchor);
	if (state->needs_composing)
		state->local = compose_transform(values);
	state->needs_composing = false;
	state->to_model = bc_transform_multiply(node->has_parent_transform
							? resolve_attachment(pose, &node->parent)
							: pose->nodes[anchor].to_model,
						state->local);
	state->hidden = !values[BC_VALUE_VISIBILITY] || is_hidden(pose, anchor);
	state->inherited_tint =
		parent_tint == BC_WHITE ? state->tint : bc_color_multiply(parent_tint, state->tint);
}

static int32_t quantize_position(bc_fixed value)
{
	return (int32_t)(value / (BC_ONE >> BC_POSITION_BITS));
}

/* Scales the weights so that morphed positions stay in the unit sphere, and returns the radius that
 * this sphere then stands for. */
static bc_fixed update_morph_weights(const struct bc_pose *pose, const struct bc_binding *binding,
				     struct bc_deformation *deformation)
{
	const struct bc_morph_target *targets = pose->model->rig.targets;
	const uint32_t first = binding->first_target, end = first + binding->target_count;
	bc_fixed radius = BC_ONE;
	for (uint32_t i = first; i < end; i++)
		radius = bc_saturate(
			radius + bc_product((bc_fixed)bc_magnitude(pose->values[targets[i].weight]),
					    targets[i].length));
	for (uint32_t i = first; i < end; i++) {
		bc_fixed weight = pose->values[targets[i].weight];
		pose->morph_weights[i] = (struct bc_morph_weight){
			weight ? quantize_position(bc_fixed_divide(
					 bc_product(weight, targets[i].length), radius))
			       : 0,
			(int32_t)(BC_CLAMP(weight, -MAX_NORMAL_WEIGHT, MAX_NORMAL_WEIGHT) /
				  (BC_ONE >> BC_NORMAL_WEIGHT_BITS)),
		};
	}
	deformation->weights = pose->morph_weights + first;
	deformation->base_weight = quantize_position(bc_fixed_divide(BC_ONE, radius));
	return radius;
}

/* Returns the radius of a sphere around 0 that holds the image of the unit sphere. The transform's
 * elements are below 1. Gershgorin's theorem bounds the largest scale, exactly if there is no
 * shear. */
static bc_fixed bound_image(bc_fixed transform[3][4])
{
	int64_t columns[4][3], sums[3] = {}, max_sum = 0, offset = 0;
	for (int i = 0; i < 12; i++)
		columns[i % 4][i / 4] = transform[i / 4][i % 4] / 16;
	for (int i = 0; i < 3; i++) {
		for (int j = 0; j < 3; j++)
			sums[i] += (int64_t)bc_magnitude(columns[i][0] * columns[j][0] +
							 columns[i][1] * columns[j][1] +
							 columns[i][2] * columns[j][2]);
		max_sum = BC_MAX(max_sum, sums[i]);
		offset += columns[3][i] * columns[3][i];
	}
	return 16 *
	       (bc_fixed)(bc_square_root((uint64_t)max_sum) + bc_square_root((uint64_t)offset));
}

/* A skinned position is a convex combination of its images under the joints. So the joint matrices
 * are normalized to a sphere that holds all of those, and the drawable's transform restores it. */
static struct bc_transform update_joints(struct bc_pose *pose, const struct bc_binding *binding,
					 bc_fixed morph_radius)
{
	const uint32_t count = binding->joint_count;
	bc_fixed(*transforms)[3][4] = pose->joint_transforms + binding->first_joint;
	struct bc_transform sphere = {};
	for (uint32_t i = 0; i < count; i++) {
		struct bc_transform joint = resolve_attachment(
			pose, &pose->model->rig.joints[binding->first_joint + i]);
		for (int k = 0; morph_radius != BC_ONE && k < 9; k++)
			joint.m[k / 3][k % 3] = bc_product(joint.m[k / 3][k % 3], morph_radius);
		memcpy(transforms[i], joint.m, sizeof joint.m);
	}
	for (int row = 0; row < 3; row++) {
		bc_fixed low = INT64_MAX, high = INT64_MIN;
		for (uint32_t i = 0; i < count; i++) {
			low = BC_MIN(low, transforms[i][row][3]);
			high = BC_MAX(high, transforms[i][row][3]);
		}
		sphere.m[row][3] = (low + high) / 2;
		for (uint32_t i = 0; i < count; i++)
			transforms[i][row][3] -= sphere.m[row][3];
	}
	const int exponent = bc_rescale((bc_fixed *)transforms, 12 * (int)count, 32);
	bc_fixed radius = 0;
	for (uint32_t i = 0; i < count; i++) {
		bc_fixed bound = bound_image(transforms[i]);
		radius = BC_MAX(radius, bound);
	}
	radius += radius / 1024; /* for rounding errors */
	const bc_fixed inverse = bc_fixed_divide(BC_ONE, radius);
	for (uint32_t i = 0; i < count; i++)
		for (int k = 0; k < 12; k++)
			pose->joint_matrices[binding->first_joint + i][k / 4][k % 4] =
				quantize_position(bc_product(transforms[i][k / 4][k % 4], inverse));
	for (int k = 0; k < 3; k++)
		sphere.m[k][k] =
			bc_saturate(bc_scale_by_power_of_two(radius, BC_MIN(-exponent, 27)));
	return sphere;
}

/* Animations hide a node by scaling it to 0. */
static bool has_volume_in_range(const struct bc_transform *transform)
{
	uint64_t max_scale = 0, max_offset = 0;
	for (int row = 0; row < 3; row++) {
		for (int k = 0; k < 3; k++)
			max_scale = BC_MAX(max_scale, bc_magnitude(transform->m[row][k]));
		max_offset = BC_MAX(max_offset, bc_magnitude(transform->m[row][3]));
	}
	return max_scale && BC_MAX(max_scale, max_offset) <= 4 * BC_MAX_COORDINATE;
}

static void update_drawable(struct bc_pose *pose, uint32_t index)
{
	const struct bc_binding *binding = &pose->model->rig.bindings[index];
	struct bc_drawable *drawable = &pose->drawables[index];
	if (binding->joint_count) {
		struct bc_deformation *deformation = &pose->deformations[index];
		deformation->joints = pose->joint_matrices + binding->first_joint;
		drawable->transform = update_joints(
			pose, binding, update_morph_weights(pose, binding, deformation));
		drawable->deformation = deformation;
	} else if (drawable->deformation != &pose->dynamic_vertices) {
		drawable->transform = resolve_attachment(pose, &binding->attachment);
	}
	drawable->tint = get_tint(pose, binding->attachment.anchor);
	drawable->hidden = is_hidden(pose, binding->attachment.anchor) ||
			   drawable->tint >> 24 == 0 || !has_volume_in_range(&drawable->transform);
}

static void update_light(struct bc_pose *pose, uint32_t index)
{
	const struct bc_attachment *attachment = &pose->model->rig.lights[index];
	const struct bc_transform transform = resolve_attachment(pose, attachment);
	struct bc_punctual_light *light = &pose->lights[index];
	for (int k = 0; k < 3; k++) {
		light->position[k] = transform.m[k][3];
		light->direction[k] = -transform.m[k][2];
	}
	if (!bc_normalize(light->direction))
		light->direction[2] = -BC_ONE;
	light->intensity = is_hidden(pose, attachment->anchor) ? 0 : light->nominal_intensity;
}

void bc_pose_update(struct bc_pose *pose)
{
	const struct bc_rig *rig = &pose->model->rig;
	if (!pose->needs_update)
		return;
	pose->needs_update = false;
	for (uint32_t i = 0; i < rig->node_count; i++)
		update_node(pose, &rig->nodes[i], &pose->nodes[i]);
	for (uint32_t i = 0; i < rig->binding_count; i++)
		update_drawable(pose, i);
	for (uint32_t i = 0; i < pose->model->light_count; i++)
		update_light(pose, i);
}
