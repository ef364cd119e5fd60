/* Groups the mesh's instances into geometries. */
#include "model/build/estimate.h"
#include "model/build/scene.h"

#include <errno.h>

static uint64_t count_primitives(const struct bc_submesh *submesh)
{
	return bc_submesh_sum_faces(submesh, 0, bc_submesh_count_faces(submesh)).primitives;
}

static bool has_default_morph(const struct bc_scene_build *scene,
			      const struct bc_mesh_instance *instance)
{
	const struct bc_mesh *mesh = scene->build.mesh;
	uint32_t count =
		BC_MIN(((struct bc_mesh_node *)mesh->nodes.data)[instance->node].weight_count,
		       instance->submesh->morph_target_count);
	for (uint32_t i = 0; i < count; i++)
		if (((float *)mesh->weights.data)[scene->nodes[instance->node].first_weight + i] !=
		    0)
			return true;
	return false;
}

static bool is_deformed(const struct bc_scene_build *scene, const struct bc_mesh_instance *instance)
{
	if (instance->node == BC_NONE)
		return false;
	const struct bc_resolved_node *node = &scene->nodes[instance->node];
	if (instance->submesh->morph_target_count && node->has_animated_weights)
		return true;
	return instance->skin != BC_NONE &&
	       (scene->dynamic_skins[instance->skin] || node->attachment.anchor != BC_NONE);
}

/* Leaves the instance's matrix relative to its anchor, or for a deformed one to its node or skin.
 * Returns false if it is never drawn. */
static bool prepare_instance(struct bc_scene_build *scene, struct bc_mesh_instance *instance)
{
	struct bc_build *build = &scene->build;
	const struct bc_mesh *mesh = build->mesh;
	if (instance->node != BC_NONE ? instance->node >= mesh->nodes.count
				      : instance->skin != BC_NONE)
		bc_build_fail(build, -EINVAL, "an instance's node index %u is out of range",
			      instance->node);
	else if (instance->skin != BC_NONE && instance->skin >= mesh->skins.count)
		bc_build_fail(build, -EINVAL, "an instance's skin index %u is out of range",
			      instance->skin);
	if (!bc_build_is_ok(build) ||
	    (instance->node != BC_NONE && scene->nodes[instance->node].removed))
		return false;
	if (instance->skin != BC_NONE &&
	    !((struct bc_mesh_skin *)mesh->skins.data)[instance->skin].joint_count)
		instance->skin = BC_NONE;
	const bool skinned = instance->skin != BC_NONE, deformed = is_deformed(scene, instance);
	const bool baked =
		!deformed &&
		(skinned || (instance->node != BC_NONE && has_default_morph(scene, instance)));
	if ((deformed || baked) && !bc_scene_check_deformation(scene, instance))
		return false;
	if (baked)
		bc_scene_bake_instance(scene, instance);
	struct bc_matrix outer = skinned || deformed
					 ? bc_scene_get_mirror(scene, instance->node)
					 : bc_scene_get_attachment(scene, instance->node).matrix;
	instance->matrix = bc_matrix_multiply(&outer, &instance->matrix);
	return bc_build_is_ok(build) && bc_matrix_is_drawable(&instance->matrix);
}

/* Under an anchor, a copy would need a draw of its own anyway. */
static bool should_instance(const struct bc_submesh *submesh, uint64_t primitive_count,
			    uint32_t anchor)
{
	return bc_is_worth_instancing(primitive_count, submesh->instance_count) ||
	       (anchor != BC_NONE && submesh->instance_count > 1 &&
		primitive_count >= BC_MIN_INSTANCED_PRIMITIVES);
}

/* merged holds, for no anchor and then for each one, the index of its geometry + 1, or 0. */
static void assign_geometry(struct bc_scene_build *scene, struct bc_mesh_instance *instance,
			    uint32_t *merged, uint64_t merge_limit)
{
	const uint32_t anchor = bc_scene_get_attachment(scene, instance->node).anchor;
	const uint64_t primitive_count = count_primitives(instance->submesh);
	struct bc_geometry_plan *plans = scene->plans.data;
	struct bc_geometry_plan plan = { BC_MERGED, anchor, instance->node,
					 .skin = instance->skin };
	uint32_t *slot = &merged[anchor == BC_NONE ? 0 : anchor + 1];
	if (is_deformed(scene, instance)) {
		plan.kind = BC_DEFORMED;
		slot = &scene->nodes[instance->node].geometry;
		if (*slot && plans[*slot - 1].skin != instance->skin)
			*slot = 0;
	} else if (should_instance(instance->submesh, primitive_count, anchor)) {
		plan.kind = BC_INSTANCED;
		slot = &instance->submesh->shared_geometry;
	} else if (*slot && plans[*slot - 1].primitive_count + primitive_count > merge_limit) {
		*slot = 0;
	}
	if (!*slot) {
		struct bc_geometry_plan *added =
			bc_build_append(&scene->build, &scene->plans, 1, sizeof *added);
		if (!added)
			return;
		*added = plan;
		*slot = (uint32_t)scene->plans.count;
	}
	instance->geometry = *slot - 1;
	struct bc_geometry_plan *assigned =
		(struct bc_geometry_plan *)scene->plans.data + instance->geometry;
	if (assigned->kind != BC_INSTANCED || !assigned->instance_count)
		assigned->primitive_count += primitive_count;
	assigned->instance_count++;
	if (assigned->node != instance->node)
		assigned->node =
			anchor == BC_NONE ? BC_NONE : scene->build.model->rig.nodes[anchor].node;
}

/* A stable counting sort by geometry, so primitives keep the file's order within each. */
static void sort_instances(struct bc_scene_build *scene)
{
	struct bc_array *instances = &scene->build.mesh->instances;
	struct bc_geometry_plan *plans = scene->plans.data;
	struct bc_mesh_instance *sorted =
		bc_build_allocate(&scene->build, instances->count, sizeof *sorted);
	if (!sorted)
		return;
	for (uint32_t i = 0, end = 0; i < scene->plans.count; i++)
		plans[i].first_instance = end += plans[i].instance_count;
	for (size_t i = instances->count; i--;) {
		const struct bc_mesh_instance *instance =
			(struct bc_mesh_instance *)instances->data + i;
		sorted[--plans[instance->geometry].first_instance] = *instance;
	}
	bc_block_free(instances->data);
	*instances =
		(struct bc_array){ sorted, instances->count, instances->count * sizeof *sorted };
}

void bc_scene_plan_geometries(struct bc_scene_build *scene)
{
	struct bc_build *build = &scene->build;
	struct bc_array *all = &build->mesh->instances;
	struct bc_mesh_instance *instances = all->data;
	size_t count = 0;
	for (size_t i = 0; i < all->count && bc_build_is_ok(build); i++)
		if (prepare_instance(scene, &instances[i])) {
			instances[i].submesh->instance_count++;
			instances[count++] = instances[i];
		}
	all->count = count;
	const uint64_t merge_limit = bc_mesh_get_merge_limit(build->mesh);
	uint32_t *merged =
		bc_build_allocate(build, build->model->rig.node_count + 1, sizeof *merged);
	for (size_t i = 0; i < count && bc_build_is_ok(build); i++)
		assign_geometry(scene, &instances[i], merged, merge_limit);
	bc_block_free(merged);
	if (bc_build_is_ok(build) && scene->plans.count > 1)
		sort_instances(scene);
}
