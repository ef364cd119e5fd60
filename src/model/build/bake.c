/* Applies a skin and morph targets that never change to a copy of a submesh, once. */
#include "model/build/scene.h"

#include <errno.h>
#include <string.h>

#define MAX_DEFORMATION_COST 200000000

bool bc_scene_check_deformation(struct bc_scene_build *scene,
				const struct bc_mesh_instance *instance)
{
	struct bc_build *build = &scene->build;
	const struct bc_submesh *submesh = instance->submesh;
	const struct bc_array *streams = submesh->streams;
	const uint64_t position_count = streams[BC_POSITIONS].count;
	const uint64_t delta_count = position_count * submesh->morph_target_count;
	if (streams[BC_INFLUENCES].count != position_count * submesh->influence_count ||
	    streams[BC_MORPH_POSITIONS].count != delta_count ||
	    (streams[BC_MORPH_NORMALS].count && streams[BC_MORPH_NORMALS].count != delta_count))
		bc_build_fail(
			build, -EINVAL,
			"a mesh's joint influences or morph targets do not match its %zu positions",
			streams[BC_POSITIONS].count);
	else if (submesh->morph_target_count > BC_MAX_MORPH_TARGETS)
		bc_build_fail(build, -EFBIG, "a mesh has %u morph targets, over the limit of %d",
			      submesh->morph_target_count, BC_MAX_MORPH_TARGETS);
	scene->deformation_cost +=
		delta_count + streams[BC_INFLUENCES].count + submesh->morph_target_count;
	if (scene->deformation_cost > MAX_DEFORMATION_COST)
		bc_build_fail(build, -EFBIG,
			      "the model has more than the limit of %d joint influences and morph "
			      "displacements",
			      MAX_DEFORMATION_COST);
	if (instance->skin == BC_NONE || !bc_build_is_ok(build))
		return bc_build_is_ok(build);
	const uint32_t joint_count =
		((struct bc_mesh_skin *)build->mesh->skins.data)[instance->skin].joint_count;
	const struct bc_influence *influences = streams[BC_INFLUENCES].data;
	for (size_t i = 0; i < streams[BC_INFLUENCES].count && bc_build_is_ok(build); i++)
		if (!isfinite(influences[i].weight))
			bc_build_fail(build, -EINVAL,
				      "the joint weight of vertex %zu is not finite",
				      i / submesh->influence_count);
		else if (influences[i].weight > 0 && influences[i].joint >= joint_count)
			bc_build_fail(build, -EINVAL,
				      "joint index %u is out of range: skin %u has %u joints",
				      influences[i].joint, instance->skin, joint_count);
	return bc_build_is_ok(build);
}

/* The copy owns its positions, normals and tangents, and borrows the other streams. */
static struct bc_submesh *copy_submesh(struct bc_build *build, const struct bc_submesh *source)
{
	static const enum bc_stream owned[] = { BC_POSITIONS, BC_NORMALS, BC_TANGENTS };
	struct bc_submesh *copy;
	int err = bc_mesh_add_submesh(build->mesh, &copy, build->error);
	if (err) {
		build->status = err;
		return nullptr;
	}
	*copy = *source;
	copy->borrowed_streams = ~0u;
	copy->instance_count = copy->morph_target_count = copy->influence_count = 0;
	for (size_t i = 0; i < BC_COUNT(owned); i++) {
		const struct bc_array *from = &source->streams[owned[i]];
		const size_t size = bc_stream_get_element_size(owned[i]);
		copy->streams[owned[i]] = (struct bc_array){};
		copy->borrowed_streams &= ~(1u << owned[i]);
		void *to = from->count ? bc_build_append(build, &copy->streams[owned[i]],
							 from->count, size)
				       : nullptr;
		if (to)
			memcpy(to, from->data, from->count * size);
	}
	return bc_build_is_ok(build) ? copy : nullptr;
}

static void add_displacements(struct bc_array *stream, const struct bc_array *deltas, size_t first,
			      size_t count, float weight)
{
	float *values = stream->data;
	for (size_t i = 0; deltas->count && i < 3 * BC_MIN(count, stream->count); i++)
		values[i] += weight * ((const float *)deltas->data)[3 * first + i];
}

static void apply_morph_targets(const struct bc_scene_build *scene,
				const struct bc_mesh_instance *instance, struct bc_submesh *copy)
{
	const struct bc_mesh *mesh = scene->build.mesh;
	const struct bc_submesh *source = instance->submesh;
	const size_t count = source->streams[BC_POSITIONS].count;
	const float *weights =
		(float *)mesh->weights.data + scene->nodes[instance->node].first_weight;
	const uint32_t weight_count =
		((struct bc_mesh_node *)mesh->nodes.data)[instance->node].weight_count;
	for (size_t i = 0; i < BC_MIN(weight_count, source->morph_target_count); i++) {
		if (weights[i] == 0)
			continue;
		add_displacements(&copy->streams[BC_POSITIONS],
				  &source->streams[BC_MORPH_POSITIONS], i * count, count,
				  weights[i]);
		add_displacements(&copy->streams[BC_NORMALS], &source->streams[BC_MORPH_NORMALS],
				  i * count, count, weights[i]);
	}
}

/* Returns the weighted mean of a vertex's joint matrices, to scene space. */
static struct bc_matrix blend_joints(const struct bc_scene_build *scene,
				     const struct bc_mesh_instance *instance, size_t vertex)
{
	const struct bc_mesh *mesh = scene->build.mesh;
	const struct bc_mesh_skin *skin = (struct bc_mesh_skin *)mesh->skins.data + instance->skin;
	const struct bc_influence *influences = instance->submesh->streams[BC_INFLUENCES].data;
	const size_t count = instance->submesh->influence_count;
	struct bc_matrix sum = {};
	double total = 0;
	for (size_t i = vertex * count; i < (vertex + 1) * count; i++) {
		if (influences[i].weight <= 0)
			continue;
		const struct bc_mesh_joint *joint = (struct bc_mesh_joint *)mesh->joints.data +
						    skin->first_joint + influences[i].joint;
		struct bc_matrix matrix =
			bc_matrix_multiply(&scene->nodes[joint->node].world, &joint->inverse_bind);
		for (int k = 0; k < 12; k++)
			sum.m[k / 4][k % 4] += influences[i].weight * matrix.m[k / 4][k % 4];
		total += influences[i].weight;
	}
	for (int k = 0; total > 0 && k < 12; k++)
		sum.m[k / 4][k % 4] /= total;
	return total > 0 ? sum : scene->nodes[instance->node].world;
}

static void transform_element(struct bc_submesh *submesh, enum bc_stream stream, size_t index,
			      const struct bc_matrix *matrix)
{
	if (index >= submesh->streams[stream].count)
		return;
	float *values =
		(float *)submesh->streams[stream].data + index * (stream == BC_TANGENTS ? 4 : 3);
	struct bc_vector result =
		stream == BC_POSITIONS
			? bc_matrix_transform_point(matrix, bc_vector_from_floats(values))
			: bc_matrix_transform_vector(matrix, bc_vector_from_floats(values));
	values[0] = (float)result.x;
	values[1] = (float)result.y;
	values[2] = (float)result.z;
}

void bc_scene_bake_instance(struct bc_scene_build *scene, struct bc_mesh_instance *instance)
{
	struct bc_submesh *copy = copy_submesh(&scene->build, instance->submesh);
	if (!copy)
		return;
	apply_morph_targets(scene, instance, copy);
	const struct bc_matrix mirror = bc_scene_get_mirror(scene, instance->node);
	for (size_t i = 0; instance->skin != BC_NONE && i < copy->streams[BC_POSITIONS].count;
	     i++) {
		struct bc_matrix matrix = blend_joints(scene, instance, i);
		matrix = bc_matrix_multiply(&mirror, &matrix);
		transform_element(copy, BC_POSITIONS, i, &matrix);
		transform_element(copy, BC_NORMALS, i, &matrix);
		transform_element(copy, BC_TANGENTS, i, &matrix);
	}
	instance->submesh = copy;
	instance->skin = BC_NONE;
}
