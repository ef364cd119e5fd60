/* A finished model. It is immutable, and holds only integers. */
#ifndef BC_MODEL_MODEL_H
#define BC_MODEL_MODEL_H

#include "base/array.h"
#include "model/geometry.h"
#include "model/material.h"
#include "model/rig.h"
#include "model/texture.h"

/* What the renderer's pre-pass needs to deform a geometry into a pose. Positions, weights and
 * matrices have BC_POSITION_BITS fractional bits. */
struct bc_deformation {
	/* A morphed position is base_weight * position + the sum of weight * displacement. */
	int32_t base_weight;
	struct bc_morph_weight {
		int32_t position;
		int32_t normal; /* BC_NORMAL_WEIGHT_BITS fractional bits */
	} *weights;
	int32_t (*joints)[3][4]; /* from morphed positions into the unit sphere */

	/* For dynamic arrays instead, by source: x, y, z and the color; x, y, z and a spare word.
	 */
	uint32_t (*vertices)[4], (*normals)[4];
	bool has_normals, has_colors;
};

#define BC_NORMAL_WEIGHT_BITS 10

/* One use of a geometry: what the renderer turns into a draw. */
struct bc_drawable {
	const struct bc_geometry *geometry;
	const struct bc_material *materials;      /* indexed by a meshlet's material */
	struct bc_transform transform;            /* from stored positions to model space */
	uint32_t node;                            /* or BC_NONE where several nodes were merged */
	uint32_t tint;                            /* multiplies its colors; 0xAARRGGBB */
	const struct bc_deformation *deformation; /* or nullptr */
	struct bc_toolpath_draw *toolpath_draw;   /* for a part of a print, else nullptr */
	bool hidden;
};

enum bc_light_type {
	BC_LIGHT_DIRECTIONAL,
	BC_LIGHT_POINT,
	BC_LIGHT_SPOT,
};

/* A punctual light, as in KHR_lights_punctual, in model space. */
struct bc_punctual_light {
	enum bc_light_type type;
	uint32_t node;
	bc_fixed position[3], direction[3]; /* the light travels along the unit direction */
	bc_fixed color[3];
	/* Lux for a directional light. Else candela, for distances in the file's units: multiply a
	 * distance in model space by the model's file_scale. It is 0 while the node is hidden. */
	bc_fixed intensity, nominal_intensity;
	bc_fixed range;                    /* in the file's units; 0 is infinite */
	bc_fixed inner_angle, outer_angle; /* radians */
};

struct bc_node {
	const char *name;              /* may be nullptr */
	uint32_t parent, dynamic_node; /* or BC_NONE */
	struct bc_transform transform;
};

/* A material of the file. The model has a copy for each geometry that uses it. */
struct bc_source_material {
	const char *name;    /* may be nullptr */
	uint32_t first_copy; /* or BC_NONE */
};

struct bc_model {
	struct bc_model_info info;
	struct bc_bounds bounds, file_bounds;
	bc_fixed file_scale; /* the length, in the file's units, of 1 in model space */

	uint32_t geometry_count, drawable_count, material_count, texture_count, light_count;
	struct bc_geometry *geometries;
	struct bc_drawable *drawables; /* in the default pose, as the lights are */
	struct bc_material *materials;
	struct bc_texture *textures;
	struct bc_punctual_light *lights;

	/* info holds their counts. */
	struct bc_node *nodes;
	struct bc_source_material *source_materials;
	const char **variants;

	struct bc_rig rig;
	struct bc_pose *default_pose; /* a block that the drawables point into, or nullptr */

	/* If the fit covers an animation: the outermost point in each of many directions from the
	 * center of the bounds, over all its poses, in model space. */
	uint32_t hull_point_count;
	struct bc_vec3 *hull_points;

	struct bc_toolpath *toolpath; /* for G-code: drawn instead of the drawables */

	struct bc_array strings; /* char *: owns every name */
};

/* Frees an array of strings from malloc(). */
void bc_strings_free(struct bc_array *strings);

#endif
