/* Lays out each meshlet's joint influences and morph displacements for the renderer's pre-pass. */
#include "model/build/scene.h"

#include <errno.h>
#include <string.h>

#define WEIGHT_ONE (1u << BC_INFLUENCE_WEIGHT_BITS)

/* One position of one of the geometry's instances. */
struct source {
	const struct bc_mesh_instance *instance;
	size_t index;
};

struct encoder {
	struct bc_scene_build *scene;
	struct bc_build *build;
	const struct bc_geometry_plan *plan;
	struct bc_drawable_plan *drawable;
	struct bc_array words;
	/* For each joint of the skin, and last for the node: its index in the drawable + 1, or 0.
	 */
	uint32_t *joint_indices;
	uint32_t skin_joint_count;
	double *target_lengths;
	struct source sources[BC_MESHLET_VERTICES];
};

static uint64_t hash_words(uint64_t hash, const void *data, size_t size)
{
	for (size_t i = 0; i < size; i += sizeof(uint32_t)) {
		uint32_t word;
		memcpy(&word, (const char *)data + i, sizeof word);
		hash = (hash ^ hash >> 29 ^ word) * 0x9e3779b97f4a7c15u + 1;
	}
	return hash;
}

static void hash_span(void *context, size_t span_index, [[maybe_unused]] int worker)
{
	const struct bc_build *build = context;
	const struct bc_span *span = (struct bc_span *)build->position_spans.data + span_index;
	const struct bc_submesh *submesh = span->instance->submesh;
	const struct bc_influence *influences = submesh->streams[BC_INFLUENCES].data;
	const size_t count = submesh->streams[BC_POSITIONS].count;
	uint64_t *keys = build->deformation_keys + span->instance->first_position;
	for (size_t i = span->first; i < span->end; i++) {
		keys[i] = build->mesh->has_dynamic_vertices ? i : 0;
		if (submesh->influence_count)
			keys[i] = hash_words(0, influences + i * submesh->influence_count,
					     submesh->influence_count * sizeof *influences);
		for (enum bc_stream stream = BC_MORPH_POSITIONS; stream <= BC_MORPH_NORMALS;
		     stream++) {
			const float (*deltas)[3] = submesh->streams[stream].data;
			for (size_t k = i; k < submesh->streams[stream].count; k += count)
				keys[i] = hash_words(keys[i], deltas[k], sizeof deltas[k]);
		}
	}
}

void bc_build_deformation_keys(struct bc_build *build)
{
	build->deformation_keys = bc_build_allocate(build, build->position_count, sizeof(uint64_t));
	bc_build_run(build, hash_span, build, build->position_spans.count);
}

static struct source find_source(const struct bc_build *build, uint32_t position)
{
	const struct bc_mesh_instance *instance = build->instances;
	for (uint32_t count = build->instance_count; count > 1; count -= count / 2)
		instance += instance[count / 2].first_position <= position ? count / 2 : 0;
	return (struct source){ instance, position - instance->first_position };
}

/* Adds the joint to the drawable on first use. skin_joint_count stands for the node itself. */
static uint32_t get_joint_index(struct encoder *encoder, uint32_t joint)
{
	struct bc_scene_build *scene = encoder->scene;
	const struct bc_mesh *mesh = encoder->build->mesh;
	const struct bc_geometry_plan *plan = encoder->plan;
	if (encoder->joint_indices[joint])
		return encoder->joint_indices[joint] - 1;
	struct bc_mesh_joint source = { plan->node, BC_IDENTITY };
	struct bc_matrix matrix =
		bc_matrix_from_sphere(encoder->build->center, encoder->build->radius);
	const struct bc_matrix mirror = bc_scene_get_mirror(scene, plan->node);
	matrix = bc_matrix_multiply(&mirror, &matrix);
	if (joint < encoder->skin_joint_count) {
		const struct bc_mesh_skin *skin =
			(struct bc_mesh_skin *)mesh->skins.data + plan->skin;
		source = ((struct bc_mesh_joint *)mesh->joints.data)[skin->first_joint + joint];
	}
	const struct bc_exact_attachment *outer = &scene->nodes[source.node].attachment;
	matrix = bc_matrix_multiply(&source.inverse_bind, &matrix);
	struct bc_exact_attachment *added =
		bc_build_append(encoder->build, &scene->joints, 1, sizeof *added);
	if (added)
		*added =
			(struct bc_exact_attachment){ outer->anchor,
						      bc_matrix_multiply(&outer->matrix, &matrix) };
	encoder->joint_indices[joint] = ++encoder->drawable->joint_count;
	return encoder->drawable->joint_count - 1;
}

/* Keeps a vertex's heaviest influences, heaviest first, with weights that add up to exactly 1.
 * Returns how many there are. */
static uint32_t pack_influences(struct encoder *encoder, struct source source,
				uint32_t packed[BC_MAX_INFLUENCES])
{
	const struct bc_submesh *submesh = source.instance->submesh;
	const size_t available = encoder->plan->skin == BC_NONE ? 0 : submesh->influence_count;
	struct bc_influence kept[BC_MAX_INFLUENCES + 1] = { { encoder->skin_joint_count, 1 } };
	uint32_t count = 0;
	for (size_t i = 0; i < available; i++) {
		struct bc_influence influence =
			((struct bc_influence *)submesh->streams[BC_INFLUENCES]
				 .data)[source.index * available + i];
		if (influence.weight <= 0)
			continue;
		uint32_t slot = count;
		for (; slot && kept[slot - 1].weight < influence.weight; slot--)
			kept[slot] = kept[slot - 1];
		kept[slot] = influence;
		count += count < BC_MAX_INFLUENCES;
	}
	count = BC_MAX(count, 1);
	double total = 0;
	for (uint32_t i = 0; i < count; i++)
		total += kept[i].weight;
	for (uint32_t i = count, remainder = WEIGHT_ONE; i--;) {
		uint32_t weight =
			i ? (uint32_t)(kept[i].weight / total * WEIGHT_ONE + 0.5) : remainder;
		packed[i] = get_joint_index(encoder, kept[i].joint) << 16 | weight;
		remainder -= weight;
	}
	return count;
}

static uint16_t encode_influences(struct encoder *encoder, uint32_t vertex_count)
{
	uint32_t packed[BC_MESHLET_VERTICES][BC_MAX_INFLUENCES] = {}, max_count = 0;
	for (uint32_t i = 0; i < vertex_count; i++) {
		uint32_t count = pack_influences(encoder, encoder->sources[i], packed[i]);
		max_count = BC_MAX(max_count, count);
	}
	uint32_t *words = bc_build_append(encoder->build, &encoder->words,
					  (size_t)max_count * vertex_count, sizeof *words);
	for (uint32_t k = 0; words && k < max_count; k++)
		for (uint32_t i = 0; i < vertex_count; i++)
			*words++ = packed[i][k];
	return (uint16_t)max_count;
}

/* In the geometry's space. A displacement that is absent or not finite is 0. */
static struct bc_vector get_displacement(struct source source, enum bc_stream stream,
					 uint32_t target)
{
	const struct bc_array *streams = source.instance->submesh->streams;
	const uint64_t index = (uint64_t)target * streams[BC_POSITIONS].count + source.index;
	if (index >= streams[stream].count)
		return (struct bc_vector){};
	struct bc_vector delta = bc_matrix_transform_vector(
		&source.instance->matrix,
		bc_vector_from_floats((const float *)streams[stream].data + 3 * index));
	if (stream == BC_MORPH_NORMALS)
		delta = bc_vector_scale(delta,
					1 / bc_matrix_get_mean_scale(&source.instance->matrix));
	return isfinite(delta.x + delta.y + delta.z) ? delta : (struct bc_vector){};
}

static int32_t quantize_normal_delta(double value)
{
	return (int32_t)floor(BC_CLAMP(value, -2, 2) * BC_NORMAL_DELTA_ONE + 0.5);
}

/* Returns false, and adds nothing, if the target moves none of the meshlet's vertices. */
static bool encode_target(struct encoder *encoder, uint32_t target, uint32_t count)
{
	const double length = encoder->target_lengths[target];
	uint32_t block[1 + 4 * BC_MESHLET_VERTICES], any_bits = 0;
	block[0] = target;
	for (uint32_t i = 0; i < count; i++) {
		struct bc_vector delta = bc_vector_scale(
			get_displacement(encoder->sources[i], BC_MORPH_POSITIONS, target),
			length > 0 ? BC_POSITION_ONE / length : 0);
		struct bc_vector normal =
			get_displacement(encoder->sources[i], BC_MORPH_NORMALS, target);
		any_bits |= block[1 + i] = (uint32_t)(int32_t)delta.x;
		any_bits |= block[1 + count + i] = (uint32_t)(int32_t)delta.y;
		any_bits |= block[1 + 2 * count + i] = (uint32_t)(int32_t)delta.z;
		any_bits |= block[1 + 3 * count + i] = bc_normal_from_fields(
			quantize_normal_delta(normal.x), quantize_normal_delta(normal.y),
			quantize_normal_delta(normal.z));
	}
	uint32_t *words = any_bits ? bc_build_append(encoder->build, &encoder->words, 1 + 4 * count,
						     sizeof *words)
				   : nullptr;
	if (words)
		memcpy(words, block, (1 + 4 * count) * sizeof *words);
	return words;
}

static void add_targets(struct encoder *encoder)
{
	struct bc_build *build = encoder->build;
	const uint32_t node = encoder->plan->node,
		       dynamic_node = build->model->nodes[node].dynamic_node;
	const uint32_t weight_count =
		((struct bc_mesh_node *)build->mesh->nodes.data)[node].weight_count;
	struct bc_scene_build *scene = encoder->scene;
	encoder->drawable->first_target = (uint32_t)scene->targets.count;
	encoder->drawable->target_count = weight_count;
	encoder->target_lengths = bc_build_allocate(build, weight_count, sizeof(double));
	struct bc_morph_target *targets =
		bc_build_append(build, &scene->targets, weight_count, sizeof *targets);
	/* A static node has no values of its own, so its constant weights are appended. */
	uint32_t first_weight =
		dynamic_node == BC_NONE
			? (uint32_t)scene->values.count
			: build->model->rig.nodes[dynamic_node].first_value + BC_VALUE_WEIGHTS;
	bc_fixed *constants =
		dynamic_node == BC_NONE
			? bc_build_append(build, &scene->values, weight_count, sizeof *constants)
			: nullptr;
	for (uint32_t i = 0; i < build->instance_count && bc_build_is_ok(build); i++) {
		const struct bc_submesh *submesh = build->instances[i].submesh;
		for (uint32_t target = 0;
		     target < BC_MIN(weight_count, submesh->morph_target_count); target++)
			for (size_t k = 0; k < submesh->streams[BC_POSITIONS].count; k++) {
				double length = bc_vector_length(
					get_displacement((struct source){ &build->instances[i], k },
							 BC_MORPH_POSITIONS, target));
				encoder->target_lengths[target] =
					BC_MAX(encoder->target_lengths[target], length);
			}
	}
	for (uint32_t i = 0; i < weight_count && bc_build_is_ok(build); i++) {
		targets[i] = (struct bc_morph_target){
			first_weight + i,
			bc_fixed_from_double(encoder->target_lengths[i] / build->radius)
		};
		if (constants)
			constants[i] = bc_fixed_from_double(
				((float *)build->mesh->weights
					 .data)[scene->nodes[node].first_weight + i]);
	}
}

static void encode_meshlet(struct encoder *encoder, uint32_t index)
{
	const struct bc_geometry *geometry = encoder->build->geometry;
	const struct bc_meshlet *meshlet = &geometry->meshlets[index];
	const uint32_t *positions =
		geometry->data + meshlet->data + bc_meshlet_get_layout(meshlet).sources;
	struct bc_meshlet_deformation *deformation = &geometry->deformations[index];
	uint32_t target_count = 0;
	for (uint32_t i = 0; i < meshlet->vertex_count; i++) {
		encoder->sources[i] = find_source(encoder->build, positions[i]);
		target_count = BC_MAX(target_count,
				      encoder->sources[i].instance->submesh->morph_target_count);
	}
	deformation->offset = (uint32_t)encoder->words.count;
	deformation->influence_count = encode_influences(encoder, meshlet->vertex_count);
	for (uint32_t target = 0; target < BC_MIN(target_count, encoder->drawable->target_count);
	     target++)
		deformation->target_count += encode_target(encoder, target, meshlet->vertex_count);
	if (encoder->words.count > 1u << 29)
		bc_build_fail(encoder->build, -EFBIG,
			      "a mesh's morph targets need more than the limit of 2 GiB");
}

void bc_scene_build_deformation(struct bc_scene_build *scene, const struct bc_geometry_plan *plan,
				struct bc_drawable_plan *drawable)
{
	struct bc_build *build = &scene->build;
	struct bc_geometry *geometry = build->geometry;
	struct encoder encoder = {
		.scene = scene, .build = build, .plan = plan, .drawable = drawable
	};
	if (plan->skin != BC_NONE)
		encoder.skin_joint_count =
			((struct bc_mesh_skin *)build->mesh->skins.data)[plan->skin].joint_count;
	encoder.joint_indices =
		bc_build_allocate(build, encoder.skin_joint_count + 1, sizeof(uint32_t));
	geometry->deformations =
		bc_build_allocate(build, geometry->meshlet_count, sizeof *geometry->deformations);
	drawable->first_joint = (uint32_t)scene->joints.count;
	add_targets(&encoder);
	for (uint32_t i = 0; i < geometry->meshlet_count && bc_build_is_ok(build); i++)
		encode_meshlet(&encoder, i);
	if (scene->joints.count > BC_MAX_JOINTS)
		bc_build_fail(
			build, -EFBIG,
			"the model has more than the limit of %d joints over all its skinned nodes",
			BC_MAX_JOINTS);
	bc_build_append(build, &encoder.words, BC_DATA_PADDING, sizeof(uint32_t));
	geometry->deformation_data = encoder.words.data;
	bc_block_free(encoder.joint_indices);
	bc_block_free(encoder.target_lengths);
}
