/* The node hierarchy, and the skins and lights that are attached to it. Nothing here recurses. */
#include "import/gltf/gltf.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static int link_children(struct bc_gltf *gltf, const struct bc_gltf_object *parent)
{
	const json_t *children = bc_gltf_get_array(gltf, parent->json, "children"), *index;
	size_t i;
	json_array_foreach (children, i, index) {
		struct bc_gltf_object *child;
		BC_TRY(bc_gltf_find_object(gltf, BC_GLTF_NODE, index, &child));
		if (gltf->nodes[child->index].parent != BC_NONE)
			return bc_import_fail_invalid(
				gltf->import,
				"its child, node %zu, already has a parent: the "
				"nodes form a cycle or share a subtree",
				child->index);
		gltf->nodes[child->index].parent = (uint32_t)parent->index;
	}
	return 0;
}

/* In a file without scenes, every node is shown. */
static int mark_scene_roots(struct bc_gltf *gltf)
{
	const json_t *index = bc_gltf_get_member(gltf->document.root, "scene");
	struct bc_gltf_object *scene = gltf->objects[BC_GLTF_SCENE], *node;
	size_t i;
	if (gltf->counts[BC_GLTF_SCENE] == 0) {
		for (i = 0; i < gltf->counts[BC_GLTF_NODE]; i++)
			gltf->nodes[i].is_in_scene = true;
		return 0;
	}
	if (index)
		BC_TRY(bc_gltf_find_object(gltf, BC_GLTF_SCENE, index, &scene));
	const json_t *roots = bc_gltf_get_array(gltf, scene->json, "nodes");
	json_array_foreach (roots, i, index) {
		BC_TRY(bc_gltf_add_context(gltf, scene,
					   bc_gltf_find_object(gltf, BC_GLTF_NODE, index, &node)));
		gltf->nodes[node->index].is_in_scene = true;
	}
	return 0;
}

/* A breadth-first traversal. Each node has one parent, so it is queued at most once. */
static int mark_descendants(struct bc_gltf *gltf)
{
	size_t count = gltf->counts[BC_GLTF_NODE], queued_count = 0;
	size_t *queue;
	BC_TRY(bc_gltf_allocate(gltf, count, sizeof *queue, &queue));
	for (size_t i = 0; i < count; i++)
		if (gltf->nodes[i].parent == BC_NONE)
			queue[queued_count++] = i;
	for (size_t head = 0; head < queued_count; head++) {
		const json_t *json = gltf->objects[BC_GLTF_NODE][queue[head]].json;
		const json_t *children = bc_gltf_get_array(gltf, json, "children");
		for (size_t i = 0; i < json_array_size(children) && queued_count < count; i++) {
			size_t child = (size_t)bc_gltf_to_size(json_array_get(children, i));
			gltf->nodes[child].is_in_scene |= gltf->nodes[queue[head]].is_in_scene;
			queue[queued_count++] = child;
		}
	}
	free(queue);
	return queued_count == count
		       ? 0
		       : bc_import_fail_invalid(gltf->import, "the nodes form a cycle");
}

int bc_gltf_link_nodes(struct bc_gltf *gltf)
{
	const struct bc_gltf_object *objects = gltf->objects[BC_GLTF_NODE];
	size_t count = gltf->counts[BC_GLTF_NODE];
	BC_TRY(bc_gltf_allocate(gltf, count, sizeof *gltf->nodes, &gltf->nodes));
	for (size_t i = 0; i < count; i++)
		gltf->nodes[i].parent = BC_NONE;
	for (size_t i = 0; i < count; i++)
		BC_TRY(bc_gltf_add_context(gltf, &objects[i], link_children(gltf, &objects[i])));
	BC_TRY(mark_scene_roots(gltf));
	return mark_descendants(gltf);
}

/* glTF stores a matrix by columns. */
#define MATRIX_ROW(columns, row)                                                                   \
	{ (columns)[row], (columns)[4 + (row)], (columns)[8 + (row)], (columns)[12 + (row)] }
#define MATRIX_FROM_COLUMNS(columns)                                                               \
	((struct bc_matrix){                                                                       \
		{ MATRIX_ROW(columns, 0), MATRIX_ROW(columns, 1), MATRIX_ROW(columns, 2) } })

struct bc_mesh_node bc_gltf_parse_node(struct bc_gltf *gltf, const json_t *json)
{
	struct bc_mesh_node node = BC_DEFAULT_NODE;
	const json_t *visibility = bc_gltf_get_extension(gltf, json, "KHR_node_visibility");
	double columns[16];
	node.name = json_string_value(json_object_get(json, "name"));
	node.hidden = !bc_gltf_get_bool(gltf, visibility, "visible", true);
	node.has_matrix = bc_gltf_get_numbers(gltf, json, "matrix", columns, 16);
	if (node.has_matrix)
		node.matrix = MATRIX_FROM_COLUMNS(columns);
	bc_gltf_get_numbers(gltf, json, "translation", node.translation, 3);
	bc_gltf_get_numbers(gltf, json, "rotation", node.rotation, 4);
	bc_gltf_get_numbers(gltf, json, "scale", node.scale, 3);
	return node;
}

/* A joint past the end of inverseBindMatrices has the identity. */
static int read_joints(struct bc_gltf *gltf, const json_t *skin, const json_t *indices,
		       uint32_t *joints, struct bc_matrix *inverse_binds)
{
	const json_t *matrices = bc_gltf_get_member(skin, "inverseBindMatrices");
	struct bc_gltf_accessor accessor = {};
	const float *values = nullptr;
	if (matrices) {
		BC_TRY(bc_gltf_get_accessor(gltf, matrices, 16, 16, &accessor));
		BC_TRY(bc_gltf_get_cached_floats(gltf, &accessor, &values));
	}
	for (size_t i = 0; i < json_array_size(indices); i++) {
		struct bc_gltf_object *node;
		BC_TRY(bc_gltf_find_object(gltf, BC_GLTF_NODE, json_array_get(indices, i), &node));
		joints[i] = (uint32_t)node->index;
		inverse_binds[i] =
			i < accessor.count ? MATRIX_FROM_COLUMNS(values + 16 * i) : BC_IDENTITY;
	}
	return 0;
}

static int load_skin(struct bc_gltf *gltf, struct bc_gltf_object *skin)
{
	const json_t *indices = bc_gltf_get_array(gltf, skin->json, "joints");
	size_t count = json_array_size(indices);
	struct bc_matrix *inverse_binds;
	skin->is_loaded = true;
	skin->output_index = BC_NONE;
	if (count == 0)
		return 0;
	BC_TRY(bc_gltf_allocate(gltf, count, sizeof *inverse_binds + sizeof(uint32_t),
				&inverse_binds));
	uint32_t *joints = (uint32_t *)(inverse_binds + count);
	int err = read_joints(gltf, skin->json, indices, joints, inverse_binds);
	if (err == 0)
		err = bc_mesh_add_skin(&gltf->import->mesh, joints, inverse_binds, count,
				       &skin->output_index, gltf->import->error);
	free(inverse_binds);
	return err;
}

int bc_gltf_get_skin(struct bc_gltf *gltf, const json_t *node, uint32_t *output_index)
{
	const json_t *index = bc_gltf_get_member(node, "skin");
	struct bc_gltf_object *skin;
	*output_index = BC_NONE;
	if (!index)
		return 0;
	BC_TRY(bc_gltf_find_object(gltf, BC_GLTF_SKIN, index, &skin));
	if (!skin->is_loaded)
		BC_TRY(bc_gltf_add_context(gltf, skin, load_skin(gltf, skin)));
	*output_index = skin->output_index;
	return 0;
}

int bc_gltf_read_light(struct bc_gltf *gltf, const struct bc_gltf_object *node)
{
	static const char extension[] = "KHR_lights_punctual";
	const json_t *index =
		bc_gltf_get_member(bc_gltf_get_extension(gltf, node->json, extension), "light");
	if (!index)
		return 0;
	const json_t *lights = bc_gltf_get_array(
		gltf, bc_gltf_get_extension(gltf, gltf->document.root, extension), "lights");
	if (bc_gltf_to_size(index) >= json_array_size(lights))
		return bc_import_fail_invalid(gltf->import,
					      "its light index is out of range: the file has %zu",
					      json_array_size(lights));
	const json_t *json = json_array_get(lights, (size_t)bc_gltf_to_size(index));
	const json_t *spot = bc_gltf_get_object(gltf, json, "spot");
	const char *type = bc_gltf_get_string(gltf, json, "type");
	struct bc_mesh_light light = {
		.type = strcmp(type, "point") == 0  ? BC_LIGHT_POINT
			: strcmp(type, "spot") == 0 ? BC_LIGHT_SPOT
						    : BC_LIGHT_DIRECTIONAL,
		.node = (uint32_t)node->index,
		.color = { 1, 1, 1 },
		.intensity = bc_gltf_get_number(gltf, json, "intensity", 1),
		.range = bc_gltf_get_number(gltf, json, "range", 0),
		.inner_angle = bc_gltf_get_number(gltf, spot, "innerConeAngle", 0),
		.outer_angle = bc_gltf_get_number(gltf, spot, "outerConeAngle", M_PI_4),
	};
	bc_gltf_get_numbers(gltf, json, "color", light.color, 3);
	if (light.type != BC_LIGHT_DIRECTIONAL || strcmp(type, "directional") == 0)
		return bc_mesh_add_light(&gltf->import->mesh, &light, gltf->import->error);
	bc_import_warn(gltf->import,
		       "node %zu: the light type \"%.40s\" is unknown; drawing without it",
		       node->index, type);
	return 0;
}
