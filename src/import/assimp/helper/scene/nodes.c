#include "import/assimp/helper/scene/scene.h"

#include <math.h>
#include <string.h>

#define MAX_DEPTH 4096

static void add_name(struct scene_writer *writer, const struct aiNode *node, uint32_t index)
{
	uint32_t name;
	int is_new = bc_name_table_intern(&writer->node_names,
					  bc_make_string_view(node->mName.data), &name, nullptr);
	if (is_new < 0 || (is_new && !BC_ARRAY_PUSH(&writer->named_nodes, struct named_nodes,
						    { BC_NONE, BC_NONE })))
		exit_out_of_memory();
	struct named_nodes *named = (struct named_nodes *)writer->named_nodes.data + name;
	uint32_t *first = node->mNumMeshes ? &named->with_mesh : &named->without_mesh;
	*first = BC_MIN(*first, index);
}

static void index_subtree(struct scene_writer *writer, struct aiNode *node, uint32_t parent,
			  int depth)
{
	uint32_t index = (uint32_t)writer->nodes.count;
	if (depth > MAX_DEPTH)
		exit_with_failure("nodes are nested past the limit of %d levels", MAX_DEPTH);
	for (unsigned i = 0; i < node->mNumMeshes; i++)
		if (node->mMeshes[i] >= writer->scene->mNumMeshes)
			exit_with_failure("mesh index %u is out of range", node->mMeshes[i]);
	if (!BC_ARRAY_PUSH(&writer->nodes, struct node_entry, { .node = node, .parent = parent }))
		exit_out_of_memory();
	add_name(writer, node, index);
	for (unsigned i = 0; i < node->mNumChildren; i++)
		index_subtree(writer, node->mChildren[i], index, depth + 1);
}

void index_nodes(struct scene_writer *writer)
{
	index_subtree(writer, writer->scene->mRootNode, BC_NONE, 0);
}

uint32_t find_node(const struct scene_writer *writer, struct bc_string_view name, bool prefers_mesh)
{
	uint32_t index;
	if (!bc_name_table_find(&writer->node_names, name, &index))
		return BC_NONE;
	struct named_nodes named = ((struct named_nodes *)writer->named_nodes.data)[index];
	return named.without_mesh == BC_NONE || (prefers_mesh && named.with_mesh != BC_NONE)
		       ? named.with_mesh
		       : named.without_mesh;
}

struct bc_matrix convert_matrix(const struct aiMatrix4x4 *matrix)
{
	const struct aiMatrix4x4 *m = matrix;
	return (struct bc_matrix){ { { m->a1, m->a2, m->a3, m->a4 },
				     { m->b1, m->b2, m->b3, m->b4 },
				     { m->c1, m->c2, m->c3, m->c4 } } };
}

const void *find_metadata(const struct aiScene *scene, const char *key, aiMetadataType type)
{
	const struct aiMetadata *metadata = scene->mMetaData;
	for (unsigned i = 0; metadata && i < metadata->mNumProperties; i++)
		if (strcmp(metadata->mKeys[i].data, key) == 0 && metadata->mValues[i].mType == type)
			return metadata->mValues[i].mData;
	return nullptr;
}

/* Reads one of an FBX's axis settings into a zeroed vector. Returns the axis, or -1. */
static int read_axis(const struct aiScene *scene, const char *key, const char *sign_key,
		     double vector[3])
{
	const int32_t *axis = find_metadata(scene, key, AI_INT32);
	const int32_t *sign = find_metadata(scene, sign_key, AI_INT32);
	if (!axis || *axis < 0 || *axis > 2)
		return -1;
	vector[*axis] = sign && *sign < 0 ? -1 : 1;
	return *axis;
}

/* Returns the rotation from the axes that an FBX declares to those with Y up and Z toward the
 * viewer. Sets *up_axis to the declared one, or -1. */
static struct bc_matrix get_declared_rotation(const struct aiScene *scene, int *up_axis)
{
	struct bc_matrix rotation = {};
	double *right = rotation.m[0], *up = rotation.m[1], *front = rotation.m[2];
	*up_axis = read_axis(scene, "UpAxis", "UpAxisSign", up);
	if (*up_axis < 0)
		return BC_IDENTITY;
	int front_axis = read_axis(scene, "FrontAxis", "FrontAxisSign", front);
	if (front_axis < 0 || front_axis == *up_axis)
		memcpy(front, *up_axis == 2 ? (double[]){ 0, -1, 0 } : (double[]){ 0, 0, 1 },
		       sizeof(double[3]));
	for (int k = 0; k < 3; k++)
		right[k] =
			up[(k + 1) % 3] * front[(k + 2) % 3] - up[(k + 2) % 3] * front[(k + 1) % 3];
	return rotation;
}

/* Whether matrix is expected, times a uniform scale and ignoring translation. */
static bool is_scaled_rotation(const struct bc_matrix *matrix, const struct bc_matrix *expected)
{
	double scale = matrix->m[0][0];
	for (int i = 0; i < 9; i++)
		if (!(fabs(matrix->m[i / 3][i % 3] - scale * expected->m[i / 3][i % 3]) <
		      scale / 1000))
			return false;
	return true;
}

/* Most importers rotate the root to put Y up, but that of FBX may only report the file's axes. A
 * Z-up file is returned to Z up, so that the user's choice of axis means what it does elsewhere. */
static bool orient_root(const struct aiScene *scene, struct bc_matrix *root)
{
	static const struct bc_matrix z_up_to_y_up = { { { 1, 0, 0 }, { 0, 0, 1 }, { 0, -1, 0 } } };
	static const struct bc_matrix y_up_to_z_up = { { { 1, 0, 0 }, { 0, 0, -1 }, { 0, 1, 0 } } };
	int up_axis;
	struct bc_matrix declared = get_declared_rotation(scene, &up_axis);
	if (is_scaled_rotation(root, &BC_IDENTITY))
		*root = bc_matrix_multiply(&declared, root);
	bool z_up = up_axis == 2 || is_scaled_rotation(root, &z_up_to_y_up);
	if (z_up)
		*root = bc_matrix_multiply(&y_up_to_z_up, root);
	return z_up;
}

/* Assimp splits a mesh by material, and gives each part the same morph targets. */
static const struct aiMesh *find_morphed_mesh(const struct aiScene *scene,
					      const struct aiNode *node)
{
	for (unsigned i = 0; i < node->mNumMeshes; i++)
		if (scene->mMeshes[node->mMeshes[i]]->mNumAnimMeshes)
			return scene->mMeshes[node->mMeshes[i]];
	return nullptr;
}

bool write_nodes(struct scene_writer *writer)
{
	bool z_up = false;
	for (size_t i = 0; i < writer->nodes.count; i++) {
		struct node_entry *entry = get_node_entry(writer, i);
		const struct aiMesh *mesh = find_morphed_mesh(writer->scene, entry->node);
		const char *name = entry->node->mName.data;
		entry->weight_count = mesh ? mesh->mNumAnimMeshes : 0;
		struct bc_node_record record = { convert_matrix(&entry->node->mTransformation),
						 entry->parent, entry->weight_count };
		if (i == 0)
			z_up = orient_root(writer->scene, &record.matrix);
		begin_record(BC_RECORD_NODE, sizeof record +
						     (uint64_t)record.weight_count * sizeof(float) +
						     strlen(name));
		write_bytes(&record, sizeof record);
		for (unsigned k = 0; k < record.weight_count; k++)
			write_bytes(&mesh->mAnimMeshes[k]->mWeight, sizeof(float));
		write_bytes(name, strlen(name));
	}
	return z_up;
}
