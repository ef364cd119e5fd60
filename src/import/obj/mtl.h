/* The material libraries of an OBJ file. An error in a library is only a warning. */
#ifndef BC_IMPORT_OBJ_MTL_H
#define BC_IMPORT_OBJ_MTL_H

#include "import/import.h"
#include "import/portable_math.h"

/* Zero-initialize it and set import. */
struct bc_mtl {
	struct bc_import *import;
	struct bc_name_table statements; /* the arguments of mtllib statements */
	uint32_t statement_count, last_statement;
	struct bc_name_table paths, material_names, map_names;
	struct bc_array libraries;   /* indexed as paths is */
	struct bc_array bindings;    /* indexed as material_names is */
	struct bc_array definitions; /* struct bc_mtl_definition */
};

struct bc_mtl_material {
	uint32_t index; /* in the mesh */
	bool has_uv_transform;
	struct bc_uv_transform uv_transform; /* for the caller to bake into the coordinates */
};

/* Executes an mtllib statement. Its libraries take precedence over those of earlier statements. */
int bc_mtl_load_libraries(struct bc_mtl *mtl, struct bc_string_view file_names);
/* Sets *name_index, whether or not a library defines name. */
int bc_mtl_intern_name(struct bc_mtl *mtl, struct bc_string_view name, uint32_t *name_index);
/* Returns the index of the definition that a name is now bound to, or BC_NONE. */
uint32_t bc_mtl_find_definition(const struct bc_mtl *mtl, uint32_t name_index);
/* Warns, once for each name, that no library defines it. */
void bc_mtl_warn_undefined(struct bc_mtl *mtl, uint32_t name_index);
void bc_mtl_finish(struct bc_mtl *mtl);

/* Adds a definition's material to the mesh. default_color applies if it has no Kd. */
int bc_mtl_add_material(struct bc_mtl *mtl, uint32_t definition_index, uint32_t default_color,
			struct bc_mtl_material *result);

#endif
