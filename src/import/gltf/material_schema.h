/* Where each field of struct bc_material is in a glTF material's JSON. The tables serve both the
 * material reader and KHR_animation_pointer. */
#ifndef BC_IMPORT_GLTF_MATERIAL_SCHEMA_H
#define BC_IMPORT_GLTF_MATERIAL_SCHEMA_H

#include "import/gltf/gltf.h"

#define BC_GLTF_METALLIC_ROUGHNESS "pbrMetallicRoughness"
#define BC_GLTF_SPECULAR_GLOSSINESS "KHR_materials_pbrSpecularGlossiness"

/* A path is the keys from the material down, and ends with nullptr. */
struct bc_gltf_factor_schema {
	const char *path[5];
	size_t offset; /* in struct bc_material */
	size_t count;
};

struct bc_gltf_map_schema {
	const char *path[4];
	enum bc_map map;
};

/* Each ends with an empty path. */
extern const struct bc_gltf_factor_schema bc_gltf_factor_schemas[];
extern const struct bc_gltf_map_schema bc_gltf_map_schemas[];

/* Returns the object that holds the last key of path, and that key. The result is nullptr where the
 * material lacks the object, or where specular-glossiness overrides it. */
const json_t *bc_gltf_find_material_parent(struct bc_gltf *gltf, const json_t *material,
					   const char *const *path, const char **key);

#endif
