/* Resolves the node hierarchy, without recursion, and lists the dynamic nodes. */
#include "model/build/scene.h"

#include <errno.h>
#include <string.h>

enum visit_state {
	UNVISITED,
	ON_STACK,
	RESOLVED,
};

struct bc_exact_attachment bc_scene_get_attachment(const struct bc_scene_build *scene,
						   uint32_t node)
{
	return node == BC_NONE ? (struct bc_exact_attachment){ BC_NONE, scene->upright }
			       : scene->nodes[node].attachment;
}

struct bc_matrix bc_scene_get_default_matrix(const struct bc_scene_build *scene,
					     const struct bc_exact_attachment *attachment)
{
	if (attachment->anchor == BC_NONE)
		return attachment->matrix;
	uint32_t node = scene->build.model->rig.nodes[attachment->anchor].node;
	return bc_matrix_multiply(&scene->nodes[node].world, &attachment->matrix);
}

/* Returns the number of dynamic nodes. */
static uint32_t mark_dynamic_nodes(struct bc_scene_build *scene)
{
	const struct bc_mesh *mesh = scene->build.mesh;
	for (size_t i = 0; i < mesh->channels.count; i++) {
		const struct bc_animation_channel *channel =
			&((struct bc_stored_channel *)mesh->channels.data)[i].channel;
		if (channel->path > BC_PATH_VISIBILITY)
			continue;
		struct bc_resolved_node *node = &scene->nodes[channel->target];
		node->dynamic = true;
		node->has_animated_weights |= channel->path == BC_PATH_WEIGHTS;
		node->has_animated_visibility |= channel->path == BC_PATH_VISIBILITY;
	}
	uint32_t count = 0, weight_count = 0;
	for (size_t i = 0; i < mesh->nodes.count; i++) {
		scene->nodes[i].dynamic |= mesh->options.keep_nodes;
		scene->nodes[i].first_weight = weight_count;
		weight_count += ((struct bc_mesh_node *)mesh->nodes.data)[i].weight_count;
		count += scene->nodes[i].dynamic;
	}
	return count;
}

static void add_default_values(struct bc_scene_build *scene, uint32_t index)
{
	const struct bc_mesh *mesh = scene->build.mesh;
	struct bc_mesh_node node = ((struct bc_mesh_node *)mesh->nodes.data)[index];
	const float *weights = (float *)mesh->weights.data + scene->nodes[index].first_weight;
	bc_fixed *values = bc_build_append(&scene->build, &scene->values,
					   BC_VALUE_WEIGHTS + node.weight_count, sizeof *values);
	if (!values)
		return;
	if (node.has_matrix)
		bc_matrix_decompose(&node.matrix, node.translation, node.rotation, node.scale);
	for (int k = 0; k < 3; k++) {
		values[BC_VALUE_TRANSLATION + k] = bc_fixed_from_double(node.translation[k]);
		values[BC_VALUE_SCALE + k] = bc_fixed_from_double(node.scale[k]);
	}
	for (int k = 0; k < 4; k++)
		values[BC_VALUE_ROTATION + k] = bc_fixed_from_double(node.rotation[k]);
	values[BC_VALUE_VISIBILITY] = node.hidden ? 0 : BC_ONE;
	for (uint32_t k = 0; k < node.weight_count; k++)
		values[BC_VALUE_WEIGHTS + k] = bc_fixed_from_double(weights[k]);
}

/* The node's parent is resolved already. */
static void resolve_node(struct bc_scene_build *scene, uint32_t index)
{
	struct bc_build *build = &scene->build;
	struct bc_rig *rig = &build->model->rig;
	const struct bc_mesh_node *node = (struct bc_mesh_node *)build->mesh->nodes.data + index;
	const struct bc_resolved_node *parent =
		node->parent == BC_NONE ? nullptr : &scene->nodes[node->parent];
	const struct bc_exact_attachment outer = bc_scene_get_attachment(scene, node->parent);
	const struct bc_matrix local =
		node->has_matrix
			? node->matrix
			: bc_matrix_compose(node->translation, node->rotation, node->scale);
	struct bc_resolved_node *resolved = &scene->nodes[index];
	resolved->world = bc_matrix_multiply(parent ? &parent->world : &scene->upright, &local);
	resolved->removed = (parent && parent->removed) ||
			    (node->hidden && !resolved->has_animated_visibility &&
			     !build->mesh->options.keep_nodes);
	build->model->nodes[index] =
		(struct bc_node){ node->name, node->parent,
				  resolved->dynamic ? rig->node_count : BC_NONE,
				  bc_matrix_to_fixed(&local) };
	if (!resolved->dynamic) {
		resolved->attachment =
			(struct bc_exact_attachment){ outer.anchor,
						      bc_matrix_multiply(&outer.matrix, &local) };
		return;
	}
	resolved->attachment = (struct bc_exact_attachment){ rig->node_count, BC_IDENTITY };
	rig->nodes[rig->node_count++] =
		(struct bc_dynamic_node){ .node = index,
					  .first_value = (uint32_t)scene->values.count,
					  .has_parent_transform = !parent || !parent->dynamic };
	struct bc_exact_attachment *stored =
		bc_build_append(build, &scene->dynamic_nodes, 1, sizeof *stored);
	if (stored)
		*stored = outer;
	add_default_values(scene, index);
}

/* Resolves a node after those of its ancestors that are still unvisited. */
static void resolve_ancestry(struct bc_scene_build *scene, uint32_t index, uint8_t *states,
			     uint32_t *stack)
{
	const struct bc_array *nodes = &scene->build.mesh->nodes;
	uint32_t depth = 0;
	for (; index != BC_NONE; index = ((struct bc_mesh_node *)nodes->data)[index].parent) {
		if (index >= nodes->count) {
			bc_build_fail(&scene->build, -EINVAL,
				      "a node's parent index %u is out of range", index);
			return;
		}
		if (states[index] == RESOLVED)
			break;
		if (states[index] == ON_STACK) {
			bc_build_fail(&scene->build, -EINVAL,
				      "the nodes form a cycle through node %u", index);
			return;
		}
		states[index] = ON_STACK;
		stack[depth++] = index;
	}
	while (depth--) {
		resolve_node(scene, stack[depth]);
		states[stack[depth]] = RESOLVED;
	}
}

static void resolve_skins(struct bc_scene_build *scene)
{
	struct bc_build *build = &scene->build;
	const struct bc_mesh *mesh = build->mesh;
	const struct bc_mesh_joint *joints = mesh->joints.data;
	scene->dynamic_skins = bc_build_allocate(build, mesh->skins.count, sizeof(bool));
	for (size_t i = 0; i < mesh->skins.count && bc_build_is_ok(build); i++) {
		const struct bc_mesh_skin *skin = (struct bc_mesh_skin *)mesh->skins.data + i;
		for (uint32_t k = 0; k < skin->joint_count; k++) {
			uint32_t node = joints[skin->first_joint + k].node;
			if (node >= mesh->nodes.count)
				bc_build_fail(
					build, -EINVAL,
					"skin %zu: the node index %u of joint %u is out of range",
					i, node, k);
			else
				scene->dynamic_skins[i] |=
					scene->nodes[node].attachment.anchor != BC_NONE;
		}
	}
}

void bc_scene_resolve_nodes(struct bc_scene_build *scene)
{
	struct bc_build *build = &scene->build;
	struct bc_model *model = build->model;
	const size_t count = model->info.node_count = build->mesh->nodes.count;
	scene->nodes = bc_build_allocate(build, count, sizeof *scene->nodes);
	if (!scene->nodes)
		return;
	model->nodes = bc_build_allocate(build, count, sizeof *model->nodes);
	model->rig.nodes =
		bc_build_allocate(build, mark_dynamic_nodes(scene), sizeof *model->rig.nodes);
	uint8_t *states = bc_build_allocate(build, count, sizeof *states);
	uint32_t *stack = bc_build_allocate(build, count, sizeof *stack);
	for (uint32_t i = 0; i < count && bc_build_is_ok(build); i++)
		resolve_ancestry(scene, i, states, stack);
	bc_block_free(states);
	bc_block_free(stack);
	resolve_skins(scene);
}
