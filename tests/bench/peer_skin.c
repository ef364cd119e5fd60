/* Samples a model's first clip for skinning in the vertex shader. */
#include "peer.h"

#include <assimp/cimport.h>
#include <assimp/scene.h>

#include <err.h>
#include <math.h>
#include <string.h>

void peer_list_influences(const struct aiMesh *mesh, float (*joints)[4], float (*weights)[4])
{
	if (mesh->mNumBones > MAX_JOINTS)
		errx(1, "%u joints exceed the limit of %d", mesh->mNumBones, MAX_JOINTS);
	for (unsigned joint = 0; joint < mesh->mNumBones; joint++)
		for (unsigned i = 0; i < mesh->mBones[joint]->mNumWeights; i++) {
			const struct aiVertexWeight *influence = &mesh->mBones[joint]->mWeights[i];
			int slot = 0;
			while (slot < 3 && weights[influence->mVertexId][slot] > 0)
				slot++;
			joints[influence->mVertexId][slot] = (float)joint;
			weights[influence->mVertexId][slot] = influence->mWeight;
		}
}

/* The scenes animate only rotations. */
static struct aiMatrix4x4 sample_node(const struct aiAnimation *clip, const struct aiNode *node,
				      double ticks)
{
	struct aiMatrix4x4 matrix = node->mTransformation;
	for (unsigned i = 0; i < clip->mNumChannels; i++) {
		const struct aiNodeAnim *channel = clip->mChannels[i];
		if (strcmp(channel->mNodeName.data, node->mName.data) != 0)
			continue;
		const struct aiQuatKey *key = channel->mRotationKeys;
		while (key + 2 < channel->mRotationKeys + channel->mNumRotationKeys &&
		       key[1].mTime <= ticks)
			key++;
		struct aiQuaternion rotation;
		aiQuaternionInterpolate(
			&rotation, &key[0].mValue, &key[1].mValue,
			(float)((ticks - key[0].mTime) / (key[1].mTime - key[0].mTime)));
		aiMatrix4FromScalingQuaternionPosition(
			&matrix, &(struct aiVector3D){ 1, 1, 1 }, &rotation,
			&(struct aiVector3D){ matrix.a4, matrix.b4, matrix.c4 });
	}
	return matrix;
}

static void pose_subtree(const struct batch *batch, const struct aiNode *node,
			 struct aiMatrix4x4 transform, double ticks, struct aiMatrix4x4 *matrices)
{
	const struct aiMatrix4x4 local = sample_node(batch->scene->mAnimations[0], node, ticks);
	aiMultiplyMatrix4(&transform, &local);
	for (unsigned joint = 0; joint < batch->mesh->mNumBones; joint++) {
		const struct aiBone *bone = batch->mesh->mBones[joint];
		if (strcmp(bone->mName.data, node->mName.data) == 0) {
			matrices[joint] = transform;
			aiMultiplyMatrix4(&matrices[joint], &bone->mOffsetMatrix);
		}
	}
	for (unsigned i = 0; i < node->mNumChildren; i++)
		pose_subtree(batch, node->mChildren[i], transform, ticks, matrices);
}

void peer_upload_pose(const struct batch *batch, GLint location, double seconds)
{
	const struct aiAnimation *clip = batch->scene->mAnimations[0];
	struct aiMatrix4x4 identity, matrices[MAX_JOINTS];
	aiIdentityMatrix4(&identity);
	pose_subtree(batch, batch->scene->mRootNode, identity,
		     fmod(seconds * clip->mTicksPerSecond, clip->mDuration), matrices);
	glUniformMatrix4fv(location, (GLsizei)batch->mesh->mNumBones, GL_TRUE,
			   (const float *)matrices);
}
