/* Writes Assimp's animations. It has already resampled their curves to linear keyframes. */
#include "import/assimp/helper/scene/scene.h"

#include <assimp/cimport.h>
#include <stdlib.h>
#include <string.h>

#define DEFAULT_TICKS_PER_SECOND 25
/* Assimp expands an FBX node with pivots into a chain of nodes named NAME_$AssimpFbx$_STEP. */
#define PIVOT_MARKER "_$AssimpFbx$_"

static uint32_t find_channel_node(const struct scene_writer *writer,
				  const struct aiNodeAnim *channel)
{
	return find_node(writer, bc_make_string_view(channel->mNodeName.data), false);
}

static bool is_pivot_of(const struct aiNode *pivot, const struct aiNode *node)
{
	size_t length = strlen(node->mName.data);
	return pivot && strncmp(pivot->mName.data, node->mName.data, length) == 0 &&
	       strncmp(pivot->mName.data + length, PIVOT_MARKER, strlen(PIVOT_MARKER)) == 0;
}

/* A channel on the end of such a chain holds the chain's whole transform, as for the pre-rotations
 * of a Mixamo rig. Left in place, the chain would apply it twice. */
void collapse_animated_pivots(struct scene_writer *writer)
{
	for (unsigned a = 0; a < writer->scene->mNumAnimations; a++) {
		const struct aiAnimation *animation = writer->scene->mAnimations[a];
		for (unsigned i = 0; i < animation->mNumChannels; i++) {
			uint32_t index = find_channel_node(writer, animation->mChannels[i]);
			if (index == BC_NONE)
				continue;
			struct aiNode *node = get_node_entry(writer, index)->node;
			for (struct aiNode *pivot = node->mParent; is_pivot_of(pivot, node);
			     pivot = pivot->mParent) {
				aiMultiplyMatrix4(&pivot->mTransformation, &node->mTransformation);
				node->mTransformation = pivot->mTransformation;
				aiIdentityMatrix4(&pivot->mTransformation);
			}
		}
	}
}

struct keyframe {
	double ticks;
	float value[4];
};

static void write_channel(const struct aiAnimation *animation, struct bc_channel_record record,
			  const struct keyframe *keys)
{
	double rate = animation->mTicksPerSecond > 0 ? animation->mTicksPerSecond
						     : DEFAULT_TICKS_PER_SECOND;
	if (record.key_count == 0)
		return;
	begin_record(BC_RECORD_CHANNEL, sizeof record + (uint64_t)record.key_count *
								(1 + record.component_count) *
								sizeof(float));
	write_bytes(&record, sizeof record);
	for (size_t i = 0; i < record.key_count; i++)
		write_bytes(&(float){ keys[i].ticks < 0 ? 0 : (float)(keys[i].ticks / rate) },
			    sizeof(float));
	for (size_t i = 0; i < record.key_count; i++)
		write_bytes(keys[i].value, record.component_count * sizeof(float));
}

static void write_vector_channel(const struct aiAnimation *animation, uint32_t node,
				 enum bc_channel_path path, const struct aiVectorKey *source,
				 unsigned count)
{
	struct keyframe *keys = allocate_zeroed(count, sizeof *keys);
	for (unsigned i = 0; i < count; i++)
		keys[i] = (struct keyframe){ source[i].mTime,
					     { source[i].mValue.x, source[i].mValue.y,
					       source[i].mValue.z } };
	write_channel(animation, (struct bc_channel_record){ path, node, 0, 3, count }, keys);
	free(keys);
}

static void write_transform_channels(const struct scene_writer *writer,
				     const struct aiAnimation *animation,
				     const struct aiNodeAnim *channel)
{
	uint32_t node = find_channel_node(writer, channel);
	if (node == BC_NONE)
		return;
	write_vector_channel(animation, node, BC_PATH_TRANSLATION, channel->mPositionKeys,
			     channel->mNumPositionKeys);
	write_vector_channel(animation, node, BC_PATH_SCALE, channel->mScalingKeys,
			     channel->mNumScalingKeys);
	struct keyframe *keys = allocate_zeroed(channel->mNumRotationKeys, sizeof *keys);
	for (unsigned i = 0; i < channel->mNumRotationKeys; i++) {
		const struct aiQuatKey *key = &channel->mRotationKeys[i];
		keys[i] = (struct keyframe){
			key->mTime, { key->mValue.x, key->mValue.y, key->mValue.z, key->mValue.w }
		};
	}
	write_channel(animation,
		      (struct bc_channel_record){ BC_PATH_ROTATION, node, 0, 4,
						  channel->mNumRotationKeys },
		      keys);
	free(keys);
}

/* A key lists only the targets that it sets, so each target gets a channel of its own. */
static void write_weight_channels(const struct scene_writer *writer,
				  const struct aiAnimation *animation,
				  const struct aiMeshMorphAnim *channel)
{
	const char *name = channel->mName.data, *suffix = strrchr(name, '*'); /* FBX: "NODE*0" */
	uint32_t node = find_node(
		writer,
		(struct bc_string_view){ name, suffix ? (size_t)(suffix - name) : strlen(name) },
		true);
	if (node == BC_NONE)
		return;
	uint32_t target_count = get_node_entry(writer, node)->weight_count;
	struct bc_array *keys = allocate_zeroed(target_count, sizeof *keys);
	for (const struct aiMeshMorphKey *key = channel->mKeys;
	     key < channel->mKeys + channel->mNumKeys; key++)
		for (unsigned i = 0; i < key->mNumValuesAndWeights; i++)
			if (key->mValues[i] < target_count &&
			    !BC_ARRAY_PUSH(&keys[key->mValues[i]], struct keyframe,
					   { key->mTime, { (float)key->mWeights[i] } }))
				exit_out_of_memory();
	for (uint32_t target = 0; target < target_count; target++) {
		write_channel(animation,
			      (struct bc_channel_record){ BC_PATH_WEIGHTS, node, target, 1,
							  (uint32_t)keys[target].count },
			      keys[target].data);
		bc_array_finish(&keys[target]);
	}
	free(keys);
}

void write_clips(const struct scene_writer *writer)
{
	for (unsigned a = 0; a < writer->scene->mNumAnimations; a++) {
		const struct aiAnimation *animation = writer->scene->mAnimations[a];
		write_record(BC_RECORD_CLIP, animation->mName.data, strlen(animation->mName.data));
		for (unsigned i = 0; i < animation->mNumChannels; i++)
			write_transform_channels(writer, animation, animation->mChannels[i]);
		for (unsigned i = 0; i < animation->mNumMorphMeshChannels; i++)
			write_weight_channels(writer, animation, animation->mMorphMeshChannels[i]);
	}
}
