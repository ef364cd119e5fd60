/* Reads the peer's model with Assimp, so that none of barecube's code has a part in its image. */
#include "peer.h"

#include <assimp/cimport.h>
#include <assimp/config.h>
#include <assimp/postprocess.h>
#include <assimp/scene.h>
#include <stb/stb_image.h>

#include <err.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

struct box {
	float low[3], high[3];
};

static const struct box empty_box = { { INFINITY, INFINITY, INFINITY },
				      { -INFINITY, -INFINITY, -INFINITY } };

static bool has_shading(const struct job *job, const char *name)
{
	return strcmp(job->shading, name) == 0;
}

static void *allocate(size_t count, size_t size)
{
	void *memory = calloc(count + 1, size);
	if (!memory)
		errx(1, "out of memory");
	return memory;
}

static void expand_box(struct box *box, const struct aiMesh *mesh)
{
	for (unsigned i = 0; i < mesh->mNumVertices; i++) {
		const struct aiVector3D *p = &mesh->mVertices[i];
		const float at[3] = { p->x, p->y, p->z };
		for (int k = 0; k < 3; k++) {
			box->low[k] = fminf(box->low[k], at[k]);
			box->high[k] = fmaxf(box->high[k], at[k]);
		}
	}
}

/* Scales every vertex after moving it, and returns the distance of the farthest. */
static float transform_vertices(const struct aiScene *scene, struct aiVector3D offset, float scale)
{
	float farthest = 0;
	for (unsigned m = 0; m < scene->mNumMeshes; m++)
		for (unsigned i = 0; i < scene->mMeshes[m]->mNumVertices; i++) {
			struct aiVector3D *p = &scene->mMeshes[m]->mVertices[i];
			*p = (struct aiVector3D){ (p->x + offset.x) * scale,
						  (p->y + offset.y) * scale,
						  (p->z + offset.z) * scale };
			farthest = fmaxf(farthest, p->x * p->x + p->y * p->y + p->z * p->z);
		}
	return sqrtf(farthest);
}

static void normalize_scene(const struct aiScene *scene)
{
	struct box box = empty_box;
	for (unsigned m = 0; m < scene->mNumMeshes; m++)
		expand_box(&box, scene->mMeshes[m]);
	struct aiVector3D offset = { -(box.low[0] + box.high[0]) / 2,
				     -(box.low[1] + box.high[1]) / 2,
				     -(box.low[2] + box.high[2]) / 2 };
	transform_vertices(scene, (struct aiVector3D){ 0, 0, 0 },
			   1 / transform_vertices(scene, offset, 1));
}

/* textures holds those that have been uploaded, by their numbers in the file. */
static GLuint get_texture(const struct aiScene *scene, const struct aiMaterial *material,
			  enum aiTextureType type, GLint format, GLuint *textures)
{
	struct aiString name;
	if (aiGetMaterialTexture(material, type, 0, &name, 0, 0, 0, 0, 0, 0))
		return 0;
	unsigned long index = strtoul(name.data + 1, nullptr, 10);
	if (name.data[0] != '*' || index >= scene->mNumTextures)
		errx(1, "the texture %s is not inside the model", name.data);
	if (textures[index])
		return textures[index];
	const struct aiTexture *packed = scene->mTextures[index];
	int width, height;
	stbi_uc *texels = stbi_load_from_memory((const stbi_uc *)packed->pcData,
						(int)packed->mWidth, &width, &height, 0, 4);
	if (!texels)
		errx(1, "cannot read the texture %s", name.data);
	glGenTextures(1, &textures[index]);
	glBindTexture(GL_TEXTURE_2D, textures[index]);
	glTexImage2D(GL_TEXTURE_2D, 0, format, width, height, 0, GL_RGBA, GL_UNSIGNED_BYTE, texels);
	glGenerateMipmap(GL_TEXTURE_2D);
	glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MIN_FILTER, GL_LINEAR_MIPMAP_NEAREST);
	stbi_image_free(texels);
	return textures[index];
}

static float to_srgb(float linear)
{
	return linear <= 0.0031308f ? 12.92f * linear : 1.055f * powf(linear, 1 / 2.4f) - 0.055f;
}

/* Only glTF's materials count; other formats get the default. */
static void set_material(struct batch *batch, const struct aiMaterial *material)
{
	struct aiColor4D factor;
	struct aiString mode;
	float plain = batch->features & (TEXTURED | COLORED) ? 1 : 0.8f;
	memcpy(batch->base_color, (float[]){ plain, plain, plain, 1 }, sizeof batch->base_color);
	if (aiGetMaterialColor(material, AI_MATKEY_BASE_COLOR, &factor) ||
	    aiGetMaterialString(material, "$mat.gltf.alphaMode", 0, 0, &mode))
		return;
	memcpy(batch->base_color,
	       (float[]){ to_srgb(factor.r), to_srgb(factor.g), to_srgb(factor.b), factor.a },
	       sizeof batch->base_color);
	aiGetMaterialFloatArray(material, "$mat.gltf.alphaCutoff", 0, 0, &batch->cutoff, nullptr);
	batch->features |= (strcmp(mode.data, "MASK") ? 0 : MASKED) |
			   (strcmp(mode.data, "BLEND") ? 0 : BLENDED);
}

static void upload(GLenum kind, const void *data, size_t bytes)
{
	GLuint buffer;
	glGenBuffers(1, &buffer);
	glBindBuffer(kind, buffer);
	glBufferData(kind, (GLsizeiptr)bytes, data, GL_STATIC_DRAW);
}

static void upload_attribute(GLuint slot, const void *data, int floats, size_t vertices)
{
	if (!data)
		return;
	upload(GL_ARRAY_BUFFER, data, vertices * floats * sizeof(float));
	glVertexAttribPointer(slot, floats, GL_FLOAT, GL_FALSE, 0, nullptr);
	glEnableVertexAttribArray(slot);
}

/* As lines, each edge of a closed surface is listed once, in its ascending direction. */
static GLsizei upload_indices(const struct aiMesh *mesh, bool lines)
{
	GLuint *indices = allocate(mesh->mNumFaces, 6 * sizeof *indices);
	GLsizei count = 0;
	for (unsigned f = 0; f < mesh->mNumFaces; f++)
		for (unsigned k = 0; k < mesh->mFaces[f].mNumIndices; k++) {
			const unsigned *corners = mesh->mFaces[f].mIndices;
			if (lines && corners[k] > corners[(k + 1) % 3])
				continue;
			indices[count++] = corners[k];
			if (lines)
				indices[count++] = corners[(k + 1) % 3];
		}
	upload(GL_ELEMENT_ARRAY_BUFFER, indices, count * sizeof *indices);
	free(indices);
	return count;
}

static void add_pbr_inputs(struct batch *batch, const struct aiScene *scene,
			   const struct aiMesh *mesh, GLuint *textures)
{
	const struct aiMaterial *material = scene->mMaterials[mesh->mMaterialIndex];
	batch->features |= PBR;
	batch->textures[METALLIC_ROUGHNESS_MAP] =
		get_texture(scene, material, aiTextureType_METALNESS, GL_RGBA8, textures);
	batch->textures[NORMAL_MAP] =
		get_texture(scene, material, aiTextureType_NORMALS, GL_RGBA8, textures);
	upload_attribute(4, mesh->mTangents, 3, mesh->mNumVertices);
	if (!mesh->mNumBones)
		return;
	batch->features |= SKINNED;
	batch->scene = scene;
	batch->mesh = mesh;
	float (*joints)[4] = allocate(mesh->mNumVertices, sizeof *joints);
	float (*weights)[4] = allocate(mesh->mNumVertices, sizeof *weights);
	peer_list_influences(mesh, joints, weights);
	upload_attribute(5, joints, 4, mesh->mNumVertices);
	upload_attribute(6, weights, 4, mesh->mNumVertices);
	free(joints);
	free(weights);
}

static struct batch create_batch(const struct job *job, const struct aiScene *scene,
				 const struct aiMesh *mesh, GLuint *textures)
{
	const struct aiMaterial *material = scene->mMaterials[mesh->mMaterialIndex];
	struct batch batch = { .mode = has_shading(job, "wire") ? GL_LINES : GL_TRIANGLES };
	const bool has_lines = mesh->mPrimitiveTypes == aiPrimitiveType_LINE;
	if (has_lines)
		batch.mode = GL_LINES;
	if (job->point_size > 0)
		batch.mode = GL_POINTS;
	if (mesh->mTextureCoords[0] && batch.mode == GL_TRIANGLES)
		batch.textures[BASE_COLOR_MAP] =
			get_texture(scene, material, aiTextureType_DIFFUSE,
				    has_shading(job, "pbr") ? GL_SRGB8_ALPHA8 : GL_RGBA8, textures);
	batch.features =
		(batch.textures[BASE_COLOR_MAP] ? TEXTURED : 0) | (mesh->mColors[0] ? COLORED : 0);
	if (batch.mode == GL_TRIANGLES && !has_shading(job, "unlit"))
		batch.features |= LIT | (has_shading(job, "smooth") ? SMOOTH : 0) |
				  (job->cull ? 0 : TWO_SIDED);
	set_material(&batch, material);
	struct box box = empty_box;
	expand_box(&box, mesh);
	for (int k = 0; k < 3; k++)
		batch.center[k] = (box.low[k] + box.high[k]) / 2;

	glGenVertexArrays(1, &batch.vertices);
	glBindVertexArray(batch.vertices);
	upload_attribute(0, mesh->mVertices, 3, mesh->mNumVertices);
	upload_attribute(1, mesh->mNormals, 3, mesh->mNumVertices);
	upload_attribute(2, mesh->mTextureCoords[0], 3, mesh->mNumVertices);
	upload_attribute(3, mesh->mColors[0], 4, mesh->mNumVertices);
	if (has_shading(job, "pbr"))
		add_pbr_inputs(&batch, scene, mesh, textures);
	batch.count = batch.mode == GL_POINTS
			      ? (GLsizei)mesh->mNumVertices
			      : upload_indices(mesh, batch.mode == GL_LINES && !has_lines);
	return batch;
}

unsigned peer_load(const struct job *job, struct batch **batches)
{
	struct aiPropertyStore *settings = aiCreatePropertyStore();
	aiSetImportPropertyFloat(settings, AI_CONFIG_PP_GSN_MAX_SMOOTHING_ANGLE, 60);
	aiSetImportPropertyInteger(settings, AI_CONFIG_PP_SBP_REMOVE, aiPrimitiveType_POINT);
	unsigned steps = aiProcess_Triangulate | aiProcess_PreTransformVertices |
			 aiProcess_SortByPType | aiProcess_JoinIdenticalVertices |
			 aiProcess_ImproveCacheLocality | aiProcess_FlipUVs |
			 (has_shading(job, "wire") ? 0 : aiProcess_GenSmoothNormals);
	/* A PBR scene is within the unit sphere as it is, and may have joints. */
	const bool is_pbr = has_shading(job, "pbr");
	if (is_pbr)
		steps &= ~(unsigned)(aiProcess_PreTransformVertices |
				     aiProcess_JoinIdenticalVertices);
	/* Those steps would throw a point cloud away. */
	const struct aiScene *scene = aiImportFileExWithProperties(
		job->model, job->point_size > 0 ? 0 : steps, nullptr, settings);
	if (!scene)
		errx(1, "%s: %s", job->model, aiGetErrorString());
	if (!is_pbr)
		normalize_scene(scene);
	unsigned count = scene->mNumMeshes;
	GLuint *textures = allocate(scene->mNumTextures, sizeof *textures);
	*batches = allocate(count, sizeof **batches);
	for (unsigned m = 0; m < count; m++)
		(*batches)[m] = create_batch(job, scene, scene->mMeshes[m], textures);
	free(textures);
	if (!scene->mNumAnimations)
		aiReleaseImport(scene);
	aiReleasePropertyStore(settings);
	return count;
}
