/* Adds the default scene to the mesh. Node i of the file becomes node i there. */
#include "import/gltf/gltf.h"

#include <stdlib.h>

struct scene {
	struct bc_gltf *gltf;
	struct bc_gltf_mesh_usage *usages; /* for each mesh */
	uint64_t face_count, instance_count, finished_face_count;
};

/* The transforms of EXT_mesh_gpu_instancing. A node without it has one instance. */
struct instances {
	size_t count;
	const float *translations, *rotations, *scales;
};

static int read_instance_attribute(struct bc_gltf *gltf, const json_t *index,
				   size_t component_count, const float **values, size_t *count)
{
	struct bc_gltf_accessor accessor;
	if (!index)
		return 0;
	BC_TRY(bc_gltf_get_accessor(gltf, index, component_count, component_count, &accessor));
	*count = BC_MIN(*count, accessor.count);
	return bc_gltf_get_cached_floats(gltf, &accessor, values);
}

static int read_instances(struct bc_gltf *gltf, const json_t *node, struct instances *instances)
{
	const json_t *attributes = bc_gltf_get_object(
		gltf, bc_gltf_get_extension(gltf, node, "EXT_mesh_gpu_instancing"), "attributes");
	size_t count = SIZE_MAX;
	*instances = (struct instances){};
	BC_TRY(read_instance_attribute(gltf, bc_gltf_get_member(attributes, "TRANSLATION"), 3,
				       &instances->translations, &count));
	BC_TRY(read_instance_attribute(gltf, bc_gltf_get_member(attributes, "ROTATION"), 4,
				       &instances->rotations, &count));
	BC_TRY(read_instance_attribute(gltf, bc_gltf_get_member(attributes, "SCALE"), 3,
				       &instances->scales, &count));
	instances->count = count == SIZE_MAX ? 1 : count;
	return 0;
}

static struct bc_matrix get_instance_matrix(const struct instances *instances, size_t index)
{
	struct bc_mesh_node node = BC_DEFAULT_NODE;
	for (size_t k = 0; k < 3 && instances->translations; k++)
		node.translation[k] = instances->translations[3 * index + k];
	for (size_t k = 0; k < 4 && instances->rotations; k++)
		node.rotation[k] = instances->rotations[4 * index + k];
	for (size_t k = 0; k < 3 && instances->scales; k++)
		node.scale[k] = instances->scales[3 * index + k];
	return bc_matrix_compose(node.translation, node.rotation, node.scale);
}

/* Sets the mesh's size and the number of its morph targets. */
static int measure_mesh(struct scene *scene, struct bc_gltf_object *mesh)
{
	struct bc_gltf *gltf = scene->gltf;
	struct bc_gltf_mesh_usage *usage = &scene->usages[mesh->index];
	const json_t *primitives = bc_gltf_get_array(gltf, mesh->json, "primitives"), *primitive;
	size_t i;
	usage->is_measured = true;
	json_array_foreach (primitives, i, primitive) {
		uint64_t face_count;
		size_t target_count =
			json_array_size(bc_gltf_get_array(gltf, primitive, "targets"));
		BC_TRY(bc_gltf_count_faces(gltf, primitive, &face_count));
		if (target_count > BC_MAX_MORPH_TARGETS)
			return bc_import_fail_limit(gltf->import,
						    "%zu morph targets exceed the limit of %d",
						    target_count, BC_MAX_MORPH_TARGETS);
		mesh->size += face_count;
		usage->target_count = BC_MAX(usage->target_count, (uint32_t)target_count);
	}
	return 0;
}

/* Reads the node's default morph weights, or else its mesh's. Missing ones are zero. Returns
 * whether any is not. */
static bool read_weights(struct scene *scene, const json_t *node, const struct bc_gltf_object *mesh,
			 float weights[BC_MAX_MORPH_TARGETS])
{
	struct bc_gltf *gltf = scene->gltf;
	size_t target_count = scene->usages[mesh->index].target_count;
	const json_t *owner = bc_gltf_get_array(gltf, node, "weights") ? node : mesh->json;
	size_t count =
		BC_MIN(json_array_size(bc_gltf_get_array(gltf, owner, "weights")), target_count);
	double values[BC_MAX_MORPH_TARGETS];
	bool has_weight = false;
	if (!bc_gltf_get_numbers(gltf, owner, "weights", values, count))
		count = 0;
	for (size_t i = 0; i < target_count; i++) {
		weights[i] = i < count ? (float)values[i] : 0;
		has_weight |= weights[i] != 0;
	}
	return has_weight;
}

/* A file without nodes shows each mesh through a node of its own, whose JSON is nullptr. */
struct node {
	uint32_t index;
	const json_t *json;
	struct bc_gltf_node *state;
	struct bc_gltf_object *mesh; /* nullptr if it shows none */
	struct instances instances;
};

static int get_node(struct bc_gltf *gltf, size_t index, struct node *node)
{
	*node = (struct node){ .index = (uint32_t)index, .instances.count = 1 };
	if (gltf->counts[BC_GLTF_NODE] == 0) {
		node->mesh = &gltf->objects[BC_GLTF_MESH][index];
		return 0;
	}
	const struct bc_gltf_object *object = &gltf->objects[BC_GLTF_NODE][index];
	const json_t *mesh_index = bc_gltf_get_member(object->json, "mesh");
	node->json = object->json;
	node->state = &gltf->nodes[index];
	if (!mesh_index || !node->state->is_in_scene)
		return 0;
	BC_TRY(bc_gltf_add_context(
		gltf, object, bc_gltf_find_object(gltf, BC_GLTF_MESH, mesh_index, &node->mesh)));
	BC_TRY(bc_gltf_add_context(gltf, object,
				   read_instances(gltf, node->json, &node->instances)));
	if (node->instances.count == 0)
		node->mesh = nullptr;
	return 0;
}

/* The first pass finds how each mesh is used, and rejects a scene that exceeds a limit before any
 * vertex is read. */
static int measure_node(struct scene *scene, const struct node *node)
{
	struct bc_gltf *gltf = scene->gltf;
	float weights[BC_MAX_MORPH_TARGETS];
	if (!node->mesh)
		return 0;
	struct bc_gltf_mesh_usage *usage = &scene->usages[node->mesh->index];
	scene->instance_count +=
		(uint64_t)node->instances.count *
		json_array_size(bc_gltf_get_array(gltf, node->mesh->json, "primitives"));
	if (scene->instance_count > BC_MAX_INSTANCES)
		return bc_import_fail_limit(gltf->import,
					    "the scene exceeds the limit of %d instances",
					    BC_MAX_INSTANCES);
	if (!usage->is_measured)
		BC_TRY(bc_gltf_add_context(gltf, node->mesh, measure_mesh(scene, node->mesh)));
	BC_TRY(bc_gltf_charge_work(gltf, 16 * (uint64_t)usage->target_count));
	usage->is_skinned |= bc_gltf_get_member(node->json, "skin") != nullptr;
	usage->is_morphed |= read_weights(scene, node->json, node->mesh, weights) ||
			     (node->state && node->state->has_animated_weights);
	scene->face_count += node->mesh->size * node->instances.count;
	return bc_import_check_primitive_count(gltf->import, scene->face_count);
}

/* Sets the mesh's output_index and count to its new submeshes. */
static int load_mesh(struct scene *scene, struct bc_gltf_object *mesh)
{
	struct bc_gltf *gltf = scene->gltf;
	const json_t *primitives = bc_gltf_get_array(gltf, mesh->json, "primitives"), *primitive;
	size_t i;
	mesh->is_loaded = true;
	mesh->output_index = (uint32_t)gltf->import->mesh.submeshes.count;
	json_array_foreach (primitives, i, primitive)
		BC_TRY(bc_gltf_read_primitive(gltf, primitive, &scene->usages[mesh->index]));
	mesh->count = (uint32_t)gltf->import->mesh.submeshes.count - mesh->output_index;
	return 0;
}

static int add_instances(struct scene *scene, const struct node *node)
{
	struct bc_gltf *gltf = scene->gltf;
	struct bc_import *import = gltf->import;
	struct bc_gltf_object *mesh = node->mesh;
	uint32_t skin;
	BC_TRY(bc_gltf_get_skin(gltf, node->json, &skin));
	if (!mesh->is_loaded)
		BC_TRY(bc_gltf_add_context(gltf, mesh, load_mesh(scene, mesh)));
	for (size_t i = 0; i < node->instances.count && mesh->count; i++) {
		struct bc_submesh **submeshes =
			(struct bc_submesh **)import->mesh.submeshes.data + mesh->output_index;
		struct bc_matrix matrix = get_instance_matrix(&node->instances, i);
		for (size_t k = 0; k < mesh->count; k++)
			BC_TRY(bc_mesh_add_node_instance(&import->mesh, submeshes[k], node->index,
							 skin, &matrix, import->error));
	}
	scene->finished_face_count += mesh->size * node->instances.count;
	return bc_import_report_progress(import, scene->finished_face_count, scene->face_count);
}

static int add_node(struct scene *scene, const struct node *node)
{
	struct bc_gltf *gltf = scene->gltf;
	struct bc_mesh_node output = bc_gltf_parse_node(gltf, node->json);
	float weights[BC_MAX_MORPH_TARGETS];
	if (node->mesh && scene->usages[node->mesh->index].is_morphed) {
		read_weights(scene, node->json, node->mesh, weights);
		output.weights = weights;
		output.weight_count = scene->usages[node->mesh->index].target_count;
	}
	if (node->state) {
		output.parent = node->state->parent;
		node->state->weight_count = output.weight_count;
	}
	BC_TRY(bc_mesh_add_node(&gltf->import->mesh, &output, nullptr, gltf->import->error));
	if (node->state && node->state->is_in_scene) {
		const struct bc_gltf_object *object = &gltf->objects[BC_GLTF_NODE][node->index];
		BC_TRY(bc_gltf_add_context(gltf, object, bc_gltf_read_light(gltf, object)));
	}
	return node->mesh ? add_instances(scene, node) : 0;
}

static int visit_nodes(struct scene *scene,
		       int (*visit)(struct scene *scene, const struct node *node))
{
	const size_t *counts = scene->gltf->counts;
	size_t count = counts[BC_GLTF_NODE] ? counts[BC_GLTF_NODE] : counts[BC_GLTF_MESH];
	for (size_t i = 0; i < count; i++) {
		struct node node;
		BC_TRY(get_node(scene->gltf, i, &node));
		BC_TRY(visit(scene, &node));
	}
	return 0;
}

int bc_gltf_read_scene(struct bc_gltf *gltf)
{
	struct scene scene = { .gltf = gltf };
	BC_TRY(bc_gltf_allocate(gltf, gltf->counts[BC_GLTF_MESH], sizeof *scene.usages,
				&scene.usages));
	int err = visit_nodes(&scene, measure_node);
	if (err == 0)
		err = visit_nodes(&scene, add_node);
	free(scene.usages);
	return err;
}
