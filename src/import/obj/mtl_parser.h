/* Parses the statements of an MTL file. */
#ifndef BC_IMPORT_OBJ_MTL_PARSER_H
#define BC_IMPORT_OBJ_MTL_PARSER_H

#include "import/obj/mtl.h"

/* Of two types that share a material slot, the first has precedence. */
enum bc_mtl_map_type {
	BC_MTL_MAP_DIFFUSE,
	BC_MTL_MAP_EMISSIVE,
	BC_MTL_MAP_ALPHA,
	BC_MTL_MAP_NORMAL,
	BC_MTL_MAP_BUMP, /* a normal map or a height map */
	BC_MTL_MAP_ROUGHNESS,
	BC_MTL_MAP_METALLIC,
	BC_MTL_MAP_COUNT,
};

struct bc_mtl_map {
	uint32_t file_name; /* an index into bc_mtl.map_names, or BC_NONE */
	int8_t channel;     /* enum bc_texel_channel, or -1 for the slot's default */
	bool is_clamped;
	double scale[2], offset[2], bump_multiplier;
};

/* A scalar, or a color's first component, is NaN where the file does not give it. */
struct bc_mtl_definition {
	uint32_t name, library;
	double diffuse[3], specular[3], emissive[3];
	double dissolve, transparency, specular_exponent, illumination_model, roughness, metallic;
	struct bc_mtl_map maps[BC_MTL_MAP_COUNT];
};

/* Appends the materials in text to mtl->definitions. */
int bc_mtl_parse(struct bc_mtl *mtl, struct bc_string_view text, uint32_t library);

#endif
