/* Writes Assimp's meshes, polygons included, with their skins and morph targets. */
#include "import/assimp/helper/scene/scene.h"

#include <stdlib.h>

/* A vertex keeps its strongest joints. */
#define MAX_INFLUENCES 8

static_assert(sizeof(struct aiVector3D) == sizeof(float[3]), "Assimp must be built with floats");

struct mesh_output {
	bool is_written;
	uint32_t submesh, skin; /* or BC_NONE */
};

struct mesh_writer {
	struct scene_writer *writer;
	unsigned min_face_size; /* beside surfaces, lines and points are rigging and guides */
	uint32_t submesh_count, skin_count;
};

/* Falls back on the first set. */
static const struct aiVector3D *get_uvs(const struct aiMesh *mesh,
					const struct bc_uv_layout *layout, uint32_t index)
{
	uint32_t set = layout->sets[index].set;
	if (index >= layout->set_count)
		return nullptr;
	return mesh->mTextureCoords
		[set < AI_MAX_NUMBER_OF_TEXTURECOORDS && mesh->mTextureCoords[set] ? set : 0];
}

static void write_uvs(const struct aiMesh *mesh, const struct bc_uv_layout *layout, uint32_t index)
{
	const struct aiVector3D *uvs = get_uvs(mesh, layout, index);
	for (unsigned i = 0; uvs && i < mesh->mNumVertices; i++) {
		float uv[2] = { uvs[i].x, uvs[i].y };
		bc_uv_transform_apply(&layout->sets[index].transform, uv);
		write_bytes(uv, sizeof uv);
	}
}

/* Some importers leave a set of colors that the file never filled. */
static bool has_colors(const struct aiMesh *mesh)
{
	const struct aiColor4D *colors = mesh->mColors[0];
	for (unsigned i = 0; colors && i < mesh->mNumVertices; i++)
		if (colors[i].r > 0 || colors[i].g > 0 || colors[i].b > 0)
			return true;
	return false;
}

static void add_influence(struct bc_influence influences[MAX_INFLUENCES], struct bc_influence added)
{
	for (int i = 0; i < MAX_INFLUENCES; i++) {
		if (!(added.weight > influences[i].weight))
			continue;
		struct bc_influence displaced = influences[i];
		influences[i] = added;
		added = displaced;
	}
}

/* Assimp 5.2 zeroes the bind matrices of a COLLADA skin that has no <bind_shape_matrix>. */
static bool has_valid_skin(const struct aiMesh *mesh)
{
	return mesh->mNumBones && mesh->mBones[0]->mOffsetMatrix.d4 != 0;
}

/* Writes the skin. Returns MAX_INFLUENCES for each vertex, strongest first, of which *used_count
 * are needed. A bone without a node has no influence. */
static struct bc_influence *write_skin(const struct scene_writer *writer, const struct aiMesh *mesh,
				       uint32_t *used_count)
{
	struct bc_influence *influences =
		allocate_zeroed(mesh->mNumVertices, MAX_INFLUENCES * sizeof *influences);
	begin_record(BC_RECORD_SKIN, (uint64_t)mesh->mNumBones * sizeof(struct bc_joint_record));
	for (uint32_t joint = 0; joint < mesh->mNumBones; joint++) {
		const struct aiBone *bone = mesh->mBones[joint];
		uint32_t node = find_node(writer, bc_make_string_view(bone->mName.data), false);
		struct bc_joint_record record = { convert_matrix(&bone->mOffsetMatrix),
						  node == BC_NONE ? 0 : node };
		write_bytes(&record, sizeof record);
		for (unsigned i = 0; i < bone->mNumWeights && node != BC_NONE; i++)
			if (bone->mWeights[i].mVertexId < mesh->mNumVertices)
				add_influence(
					influences + (size_t)bone->mWeights[i].mVertexId *
							     MAX_INFLUENCES,
					(struct bc_influence){ joint, bone->mWeights[i].mWeight });
	}
	*used_count = 1;
	for (size_t i = 0; i < (size_t)mesh->mNumVertices * MAX_INFLUENCES; i++)
		if (influences[i].weight > 0)
			*used_count = BC_MAX(*used_count, (uint32_t)(i % MAX_INFLUENCES) + 1);
	return influences;
}

/* Assimp's targets are absolute, and ours are displacements. */
static void write_morph_stream(const struct aiMesh *mesh, enum bc_stream stream)
{
	const struct aiVector3D *base =
		stream == BC_MORPH_NORMALS ? mesh->mNormals : mesh->mVertices;
	for (unsigned t = 0; t < mesh->mNumAnimMeshes; t++) {
		const struct aiAnimMesh *target = mesh->mAnimMeshes[t];
		const struct aiVector3D *values =
			stream == BC_MORPH_NORMALS ? target->mNormals : target->mVertices;
		if (!values || target->mNumVertices != mesh->mNumVertices)
			values = base;
		for (unsigned i = 0; i < mesh->mNumVertices; i++)
			write_bytes((float[]){ values[i].x - base[i].x, values[i].y - base[i].y,
					       values[i].z - base[i].z },
				    sizeof(float[3]));
	}
}

struct submesh_source {
	const struct aiMesh *mesh;
	const struct bc_uv_layout *uv_layout;
	struct bc_influence *influences;
	uint32_t influence_count;
	unsigned min_face_size;
};

static void write_stream(const struct submesh_source *source, enum bc_stream stream)
{
	const struct aiMesh *mesh = source->mesh;
	switch (stream) {
	case BC_POSITIONS:
	case BC_NORMALS:
		write_bytes(stream == BC_NORMALS ? mesh->mNormals : mesh->mVertices,
			    mesh->mNumVertices * sizeof *mesh->mVertices);
		break;
	case BC_UVS:
	case BC_SECOND_UVS:
		write_uvs(mesh, source->uv_layout, stream == BC_SECOND_UVS);
		break;
	case BC_COLORS:
		for (unsigned i = 0; i < mesh->mNumVertices; i++)
			write_bytes(&(uint32_t){ pack_opaque_color(mesh->mColors[0][i]) },
				    sizeof(uint32_t));
		break;
	case BC_INFLUENCES:
		for (size_t i = 0; i < mesh->mNumVertices; i++)
			write_bytes(source->influences + i * MAX_INFLUENCES,
				    source->influence_count * sizeof *source->influences);
		break;
	case BC_MORPH_POSITIONS:
	case BC_MORPH_NORMALS:
		write_morph_stream(mesh, stream);
		break;
	default:
		for (const struct aiFace *face = mesh->mFaces;
		     face < mesh->mFaces + mesh->mNumFaces; face++) {
			if (face->mNumIndices < source->min_face_size)
				continue;
			if (stream == BC_FACE_SIZES)
				write_bytes(&face->mNumIndices, sizeof(uint32_t));
			else
				write_bytes(face->mIndices, face->mNumIndices * sizeof(uint32_t));
		}
	}
}

static void write_submesh(const struct submesh_source *source, uint32_t material,
			  const uint64_t counts[BC_STREAM_COUNT])
{
	struct bc_submesh_record record = { .material = material,
					    .influence_count = source->influence_count,
					    .morph_target_count = source->mesh->mNumAnimMeshes };
	uint64_t size = sizeof record;
	for (enum bc_stream stream = 0; stream < BC_STREAM_COUNT; stream++) {
		if (counts[stream] > BC_MAX_ELEMENTS)
			exit_with_failure("a mesh exceeds the limit of %d vertices",
					  BC_MAX_ELEMENTS);
		record.counts[stream] = (uint32_t)counts[stream];
		size += counts[stream] * bc_stream_get_element_size(stream);
	}
	begin_record(BC_RECORD_SUBMESH, size);
	write_bytes(&record, sizeof record);
	for (enum bc_stream stream = 0; stream < BC_STREAM_COUNT; stream++)
		if (counts[stream])
			write_stream(source, stream);
}

static struct mesh_output write_mesh(struct mesh_writer *meshes, const struct aiMesh *mesh)
{
	struct mesh_output output = { true, BC_NONE, BC_NONE };
	uint64_t face_count = 0, index_count = 0, vertex_count = mesh->mNumVertices;
	for (unsigned i = 0; i < mesh->mNumFaces; i++) {
		bool is_drawn = mesh->mFaces[i].mNumIndices >= meshes->min_face_size;
		face_count += is_drawn;
		index_count += is_drawn ? mesh->mFaces[i].mNumIndices : 0;
	}
	if (face_count == 0 || !mesh->mVertices)
		return output;
	const struct material_binding *binding =
		bind_material(meshes->writer, mesh->mMaterialIndex);
	struct submesh_source source = { mesh, &binding->uv_layout,
					 .min_face_size = meshes->min_face_size };
	if (has_valid_skin(mesh)) {
		source.influences = write_skin(meshes->writer, mesh, &source.influence_count);
		output.skin = meshes->skin_count++;
	}
	uint64_t normal_count = mesh->mNormals && meshes->writer->uses_normals ? vertex_count : 0;
	const uint64_t counts[BC_STREAM_COUNT] = {
		[BC_POSITIONS] = vertex_count,
		[BC_NORMALS] = normal_count,
		[BC_UVS] = get_uvs(mesh, source.uv_layout, 0) ? vertex_count : 0,
		[BC_SECOND_UVS] = get_uvs(mesh, source.uv_layout, 1) ? vertex_count : 0,
		[BC_COLORS] = has_colors(mesh) ? vertex_count : 0,
		[BC_INFLUENCES] = vertex_count * source.influence_count,
		[BC_MORPH_POSITIONS] = vertex_count * mesh->mNumAnimMeshes,
		[BC_MORPH_NORMALS] = normal_count * mesh->mNumAnimMeshes,
		[BC_POSITION_INDICES] = index_count,
		[BC_FACE_SIZES] = face_count,
	};
	write_submesh(&source, binding->material, counts);
	free(source.influences);
	output.submesh = meshes->submesh_count++;
	return output;
}

static bool has_polygons(const struct aiScene *scene)
{
	for (unsigned i = 0; i < scene->mNumMeshes; i++)
		if (scene->mMeshes[i]->mPrimitiveTypes &
		    (aiPrimitiveType_TRIANGLE | aiPrimitiveType_POLYGON))
			return true;
	return false;
}

void write_instances(struct scene_writer *writer)
{
	const struct aiScene *scene = writer->scene;
	struct mesh_writer meshes = { writer, .min_face_size = has_polygons(scene) ? 3 : 1 };
	struct mesh_output *outputs = allocate_zeroed(scene->mNumMeshes, sizeof *outputs);
	for (uint32_t index = 0; index < writer->nodes.count; index++) {
		const struct aiNode *node = get_node_entry(writer, index)->node;
		for (unsigned i = 0; i < node->mNumMeshes; i++) {
			struct mesh_output *output = &outputs[node->mMeshes[i]];
			if (!output->is_written)
				*output = write_mesh(&meshes, scene->mMeshes[node->mMeshes[i]]);
			struct bc_instance_record record = { output->submesh, index, output->skin };
			if (output->submesh != BC_NONE)
				write_record(BC_RECORD_INSTANCE, &record, sizeof record);
		}
	}
	free(outputs);
}
