/* The IPC protocol of barecube-assimp. A request or reply is a sequence of records: a header, then
 * header.size bytes. The helper may have been corrupted by its input, so a reply is validated like
 * any other file. */
#ifndef BC_IMPORT_ASSIMP_PROTOCOL_H
#define BC_IMPORT_ASSIMP_PROTOCOL_H

#include "import/import.h"

#define BC_HELPER_NAME "barecube-assimp"
/* Changes whenever the arguments or the records do. */
#define BC_HELPER_PROTOCOL "2"
/* The format argument that makes the helper serve a Draco request from its standard input. */
#define BC_HELPER_DRACO "glTF/Draco"
/* Of the helper's memory limit, what its code and libraries occupy. */
#define BC_HELPER_CODE_MIB 12
#define BC_HELPER_MIN_MEMORY_MIB (BC_HELPER_CODE_MIB + 4)

enum bc_helper_argument {
	BC_HELPER_ARGUMENT_PROTOCOL = 1,
	BC_HELPER_ARGUMENT_PATH,
	BC_HELPER_ARGUMENT_FORMAT,
	BC_HELPER_ARGUMENT_CPU_SECONDS,
	BC_HELPER_ARGUMENT_MEMORY_MIB,
	BC_HELPER_ARGUMENT_COUNT,
};

enum bc_record_type {
	/* Each of these three ends a reply. */
	BC_RECORD_END = 1, /* one byte: whether Z is up */
	BC_RECORD_FAILURE, /* the cause, as text */
	BC_RECORD_OUT_OF_MEMORY,

	BC_RECORD_DRACO_DATA,  /* request: a compressed primitive */
	BC_RECORD_DRACO_QUERY, /* request: an array of the last primitive */
	BC_RECORD_DRACO_ARRAY, /* reply to each query: floats, or uint32_t indices */

	/* A scene. Objects are indexed from 0 in order, and precede their uses. */
	BC_RECORD_IMAGE_NAME,  /* as the model spells it */
	BC_RECORD_IMAGE_BYTES, /* an image file */
	BC_RECORD_MATERIAL,
	BC_RECORD_NODE,
	BC_RECORD_SKIN, /* an array of struct bc_joint_record */
	BC_RECORD_SUBMESH,
	BC_RECORD_INSTANCE,
	BC_RECORD_CLIP,    /* its name */
	BC_RECORD_CHANNEL, /* of the last clip */
};

struct bc_record_header {
	uint32_t type, size;
};

struct bc_draco_query_record {
	uint32_t attribute_id; /* BC_NONE for the indices */
	uint16_t component_count, normalized;
};

#define BC_RECORD_MAP_COUNT (BC_MAP_EMISSIVE + 1)

struct bc_map_record {
	bc_fixed transform[2][3];
	uint32_t image;
	uint8_t wrap[2], uv_set, has_transform;
};

/* The name follows. */
struct bc_material_record {
	bc_fixed base_color[4], emissive[3], metallic, roughness;
	uint64_t alpha_mode;
	struct bc_map_record maps[BC_RECORD_MAP_COUNT];
};

/* The morph weights follow as floats, and then the name. */
struct bc_node_record {
	struct bc_matrix matrix;
	uint32_t parent, weight_count;
};

struct bc_joint_record {
	struct bc_matrix inverse_bind;
	uint64_t node;
};

/* The elements of each stream follow in turn. */
struct bc_submesh_record {
	uint32_t material, influence_count, morph_target_count;
	uint32_t counts[BC_STREAM_COUNT];
};

struct bc_instance_record {
	uint32_t submesh, node, skin;
};

/* Floats follow: the times in seconds, and then the values. */
struct bc_channel_record {
	uint32_t path, node, weight_index, component_count, key_count;
};

/* Reads a reply. */
struct bc_reply {
	struct bc_import *import;
	const struct bc_file *file;
	uint64_t offset, end; /* of the unread part of the current record */
	bool ran_out_of_memory;
};

/* Advances to the next record and returns its type. A failure record becomes an error. */
int bc_reply_next_record(struct bc_reply *reply);
/* Reads size bytes of the current record. */
int bc_reply_read(struct bc_reply *reply, void *out, uint64_t size);
/* Reads the rest of the current record. The caller finishes bytes. */
int bc_reply_read_rest(struct bc_reply *reply, struct bc_bytes *bytes);

#define bc_reply_fail_malformed(reply)                                                             \
	bc_import_fail_invalid((reply)->import, "the reply of " BC_HELPER_NAME " is malformed")

#endif
