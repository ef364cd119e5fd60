/* The glTF 2.0 reader. It reads only what the default scene uses, and each object once. */
#ifndef BC_IMPORT_GLTF_GLTF_H
#define BC_IMPORT_GLTF_GLTF_H

#include "import/gltf/json.h"
#include "import/uv_layout.h"
#include "model/hierarchy.h"

#define BC_GLTF_DRACO "KHR_draco_mesh_compression"
#define BC_GLTF_MESHOPT "EXT_meshopt_compression"

enum bc_gltf_component_type {
	BC_GLTF_BYTE = 5120,
	BC_GLTF_UNSIGNED_BYTE,
	BC_GLTF_SHORT,
	BC_GLTF_UNSIGNED_SHORT,
	BC_GLTF_UNSIGNED_INT = 5125,
	BC_GLTF_FLOAT
};

enum bc_gltf_mode {
	BC_GLTF_POINTS,
	BC_GLTF_LINES,
	BC_GLTF_LINE_LOOP,
	BC_GLTF_LINE_STRIP,
	BC_GLTF_TRIANGLES,
	BC_GLTF_TRIANGLE_STRIP,
	BC_GLTF_TRIANGLE_FAN
};

/* The document's top-level arrays. */
enum bc_gltf_type {
	BC_GLTF_ACCESSOR,
	BC_GLTF_ANIMATION,
	BC_GLTF_BUFFER,
	BC_GLTF_VIEW,
	BC_GLTF_IMAGE,
	BC_GLTF_MATERIAL,
	BC_GLTF_MESH,
	BC_GLTF_NODE,
	BC_GLTF_SAMPLER,
	BC_GLTF_SCENE,
	BC_GLTF_SKIN,
	BC_GLTF_TEXTURE,
	BC_GLTF_TYPE_COUNT,
};

/* An element of a top-level array, and the result of loading it. */
struct bc_gltf_object {
	json_t *json;
	size_t index;
	enum bc_gltf_type type;
	bool is_loaded;
	/* An accessor's cached floats, or the data of a Draco accessor, data URI or meshopt view.
	 */
	struct bc_bytes bytes;
	char *path; /* of a buffer in a separate file */
	/* The index in the struct bc_mesh; for a mesh, that of its first submesh. */
	uint32_t output_index;
	/* A mesh's submeshes, or a Draco accessor's components. */
	uint32_t count;
	uint64_t size; /* a buffer's bytes; a mesh's triangles, lines and points */
};

/* What a material needs from the primitives that use it. */
struct bc_gltf_material_binding {
	uint32_t material; /* in the struct bc_mesh */
	struct bc_uv_layout uv_layout;
	bool uses_tangents, has_animated_uvs;
};

struct bc_gltf_node {
	uint32_t parent;       /* or BC_NONE */
	uint32_t weight_count; /* 0 unless its mesh's morph targets are loaded */
	bool is_in_scene, has_animated_weights;
};

struct bc_gltf {
	struct bc_import *import;
	struct bc_json_document document;
	struct bc_gltf_object *objects[BC_GLTF_TYPE_COUNT];
	size_t counts[BC_GLTF_TYPE_COUNT];
	uint64_t chunk_offset, chunk_size; /* of a GLB's binary chunk */
	struct bc_file buffer_file;        /* one is open at a time: a model may have thousands */
	const struct bc_gltf_object *open_buffer;
	uint64_t max_accessor_count, read_component_count;
	struct bc_srgb_encoder srgb;
	struct bc_gltf_material_binding *bindings; /* for each material */
	struct bc_gltf_node *nodes;
	uint64_t variant; /* the index of the selected one, or UINT64_MAX */
	struct bc_name_table reported_extensions;
	bool has_reported_ktx2;
	/* The first member that had the wrong JSON type. */
	const json_t *mistyped_parent;
	char type_error[128];
};

/* document.c */

/* Prefixes the import's message with the object's name if err is a failure. Evaluates to err. */
#define bc_gltf_add_context(gltf, object, err)                                                     \
	({                                                                                         \
		int result_ = (err);                                                               \
		if (result_ < 0)                                                                   \
			bc_gltf_prefix_error(gltf, object);                                        \
		result_;                                                                           \
	})
#define bc_gltf_fail_invalid(gltf, object, ...)                                                    \
	bc_gltf_add_context(gltf, object, bc_import_fail_invalid((gltf)->import, __VA_ARGS__))
void bc_gltf_prefix_error(struct bc_gltf *gltf, const struct bc_gltf_object *object);

/* Resolves a JSON index, which may be nullptr or invalid. */
int bc_gltf_find_object(struct bc_gltf *gltf, enum bc_gltf_type type, const json_t *index,
			struct bc_gltf_object **object);

/* Stores the address of count zeroed elements, for free(), in the pointer at out. */
int bc_gltf_allocate(struct bc_gltf *gltf, size_t count, size_t size, void *out);

/* extensions.c */

int bc_gltf_check_required_extensions(struct bc_gltf *gltf);
/* Warns about those that are not supported, once for each name. */
int bc_gltf_check_material_extensions(struct bc_gltf *gltf, const json_t *material);

/* members.c: typed access to the members of a JSON object, which may be nullptr. A null member
 * counts as absent. One of the wrong type does too, but then bc_gltf_check_types() fails. */

json_t *bc_gltf_get_member(const json_t *json, const char *key);
json_t *bc_gltf_get_object(struct bc_gltf *gltf, const json_t *json, const char *key);
json_t *bc_gltf_get_array(struct bc_gltf *gltf, const json_t *json, const char *key);
json_t *bc_gltf_get_objects(struct bc_gltf *gltf, const json_t *json, const char *key);
json_t *bc_gltf_get_extension(struct bc_gltf *gltf, const json_t *json, const char *name);
/* "" if absent. */
const char *bc_gltf_get_string(struct bc_gltf *gltf, const json_t *json, const char *key);
bool bc_gltf_get_bool(struct bc_gltf *gltf, const json_t *json, const char *key,
		      bool default_value);
double bc_gltf_get_number(struct bc_gltf *gltf, const json_t *json, const char *key,
			  double default_value);
/* Returns false, and leaves values unchanged, if the member is absent. */
bool bc_gltf_get_numbers(struct bc_gltf *gltf, const json_t *json, const char *key, double *values,
			 size_t count);
uint64_t bc_gltf_get_size(struct bc_gltf *gltf, const json_t *json, const char *key,
			  uint64_t default_value);
/* A number that is not a count or an offset gives a value that fails every range check, yet can be
 * multiplied by a stride. */
uint64_t bc_gltf_to_size(const json_t *number);
int bc_gltf_check_types(struct bc_gltf *gltf);

/* buffers.c */

struct bc_gltf_view {
	struct bc_gltf_object *source; /* a buffer, or the object that holds decompressed data */
	uint64_t offset, size, stride;
};

int bc_gltf_get_view(struct bc_gltf *gltf, const json_t *index, struct bc_gltf_view *view);
/* The range must lie within the view. */
int bc_gltf_read_view(struct bc_gltf *gltf, const struct bc_gltf_view *view, uint64_t offset,
		      void *out, size_t size);
/* Copies the whole view. The caller finishes bytes. */
int bc_gltf_copy_view(struct bc_gltf *gltf, const struct bc_gltf_view *view,
		      struct bc_bytes *bytes);
/* Requests the image from the texture loader, once, and sets its output_index. */
int bc_gltf_request_image(struct bc_gltf *gltf, struct bc_gltf_object *image);
int bc_gltf_close_buffer(struct bc_gltf *gltf);

/* meshopt.c. The caller finishes decoded, even on failure. */
int bc_gltf_decode_meshopt(struct bc_gltf *gltf, const json_t *extension, struct bc_bytes encoded,
			   struct bc_bytes *decoded);

/* draco.c: turns Draco primitives into ordinary ones. Invalidates pointers to accessors. */
int bc_gltf_decode_draco(struct bc_gltf *gltf);

/* accessors.c */

struct bc_gltf_accessor {
	struct bc_gltf_object *object;
	size_t count, component_count;
	uint64_t component_type;
	bool normalized;
	struct bc_gltf_view view; /* from the first element; without a source, all are zero */
};

/* For a type such as "VEC3"; 0 if it is unknown. */
size_t bc_gltf_count_components(const char *type);
/* Checks the accessor's bounds, and that it has min_components to max_components. */
int bc_gltf_get_accessor(struct bc_gltf *gltf, const json_t *index, size_t min_components,
			 size_t max_components, struct bc_gltf_accessor *accessor);
int bc_gltf_read_floats(struct bc_gltf *gltf, const struct bc_gltf_accessor *accessor, float *out);
int bc_gltf_read_indices(struct bc_gltf *gltf, const struct bc_gltf_accessor *accessor,
			 uint32_t *out);
/* *values stays valid until the load ends. */
int bc_gltf_get_cached_floats(struct bc_gltf *gltf, const struct bc_gltf_accessor *accessor,
			      const float **values);
/* Charges components against the limit on work, since a small file can reference many. */
int bc_gltf_charge_work(struct bc_gltf *gltf, uint64_t component_count);

/* materials.c */

/* Records the names of KHR_materials_variants, and selects the one that the options name. */
int bc_gltf_read_variants(struct bc_gltf *gltf);
/* Loads the primitive's material, once. *binding stays valid until the load ends. */
int bc_gltf_bind_material(struct bc_gltf *gltf, const json_t *primitive,
			  const struct bc_gltf_material_binding **binding);
/* Reads a textureInfo's offset (u, v), rotation and scale (u, v). */
void bc_gltf_get_texture_transform(struct bc_gltf *gltf, const json_t *info, double values[5]);

/* primitives.c */

/* How the scene's nodes use a mesh. Only what they use is read. */
struct bc_gltf_mesh_usage {
	uint32_t target_count;
	bool is_measured, is_skinned, is_morphed;
};

/* The triangles, lines or points that a primitive declares. */
int bc_gltf_count_faces(struct bc_gltf *gltf, const json_t *primitive, uint64_t *count);
/* Adds one submesh, unless the primitive is empty. */
int bc_gltf_read_primitive(struct bc_gltf *gltf, const json_t *primitive,
			   const struct bc_gltf_mesh_usage *usage);

/* nodes.c */

/* Creates gltf->nodes, and checks that they form a forest. */
int bc_gltf_link_nodes(struct bc_gltf *gltf);
/* Reads the name, transform and visibility. json may be nullptr. */
struct bc_mesh_node bc_gltf_parse_node(struct bc_gltf *gltf, const json_t *json);
/* Loads the node's skin, once. *output_index is BC_NONE if it has none. */
int bc_gltf_get_skin(struct bc_gltf *gltf, const json_t *node, uint32_t *output_index);
int bc_gltf_read_light(struct bc_gltf *gltf, const struct bc_gltf_object *node);

/* scene.c */
int bc_gltf_read_scene(struct bc_gltf *gltf);

/* animations.c. The first runs before the scene is read, and the second after. */
int bc_gltf_mark_animation_targets(struct bc_gltf *gltf);
int bc_gltf_read_animations(struct bc_gltf *gltf);

#endif
