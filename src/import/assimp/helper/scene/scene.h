/* Converts Assimp's scene into records. */
#ifndef BC_IMPORT_ASSIMP_HELPER_SCENE_SCENE_H
#define BC_IMPORT_ASSIMP_HELPER_SCENE_SCENE_H

#include "import/assimp/helper/helper.h"
#include "import/uv_layout.h"

#include <assimp/scene.h>

/* What an Assimp material needs from the meshes that use it. */
struct material_binding {
	bool is_written;
	uint32_t material; /* or BC_NONE */
	struct bc_uv_layout uv_layout;
};

/* Names need not be unique: Blender gives a bone and a mesh object the same one. */
struct named_nodes {
	uint32_t with_mesh, without_mesh; /* the first of each, or BC_NONE */
};

struct node_entry {
	struct aiNode *node;
	uint32_t parent;
	uint32_t weight_count;
};

struct scene_writer {
	const struct aiScene *scene;
	bool uses_normals, is_from_blender;

	struct bc_array nodes; /* struct node_entry, in depth-first order */
	struct bc_name_table node_names;
	struct bc_array named_nodes; /* for each name */

	struct material_binding *bindings; /* for each material, and one for an invalid index */
	uint32_t *embedded_images;         /* for each texture, its index plus 1 once written */
	uint32_t image_count, material_count;
};

/* files.c. Returns nullptr if Assimp fails. Assimp treats the file as having this extension. */
const struct aiScene *import_scene(const char *path, const char *extension);

/* nodes.c */
void index_nodes(struct scene_writer *writer);
/* Returns BC_NONE if no node has this name. */
uint32_t find_node(const struct scene_writer *writer, struct bc_string_view name,
		   bool prefers_mesh);
struct bc_matrix convert_matrix(const struct aiMatrix4x4 *matrix);
/* Returns whether Z is up in the result. */
bool write_nodes(struct scene_writer *writer);

/* materials.c */
const struct material_binding *bind_material(struct scene_writer *writer, unsigned index);

/* meshes.c */
void write_instances(struct scene_writer *writer);

/* clips.c. The first runs before write_nodes(). */
void collapse_animated_pivots(struct scene_writer *writer);
void write_clips(const struct scene_writer *writer);

static inline struct node_entry *get_node_entry(const struct scene_writer *writer, size_t index)
{
	return (struct node_entry *)writer->nodes.data + index;
}

/* Returns nullptr if the key is absent, or its value has another type. */
const void *find_metadata(const struct aiScene *scene, const char *key, aiMetadataType type);

static inline uint32_t pack_opaque_color(struct aiColor4D color)
{
	return bc_pack_color(color.r, color.g, color.b, 1);
}

#endif
