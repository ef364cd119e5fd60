/* Parses a glTF's JSON with jansson, within the load's memory budget. */
#ifndef BC_IMPORT_GLTF_JSON_H
#define BC_IMPORT_GLTF_JSON_H

#include "import/import.h"

#include <jansson.h>

/* The tree lives in an arena: nothing may add to it, remove from it or call json_decref() on it.
 * Every number is a real, and the value of every "extras" member is replaced by 0. */
struct bc_json_document {
	json_t *root;
	struct bc_json_block *blocks;
};

/* Parses size bytes at offset in import->file. Call bc_json_finish() even on failure. */
int bc_json_parse(struct bc_json_document *document, struct bc_import *import, uint64_t offset,
		  uint64_t size);
void bc_json_finish(struct bc_json_document *document);

/* Writes the path of value, such as "nodes[3].scale", or "" if it is not in the tree. */
void bc_json_find_path(const json_t *root, const json_t *value, char *path, size_t capacity);

#endif
