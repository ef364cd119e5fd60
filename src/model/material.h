/* One material, from importer to kernel: glTF 2.0's metallic-roughness model with its extensions.
 * Factors are linear and in bc_fixed, so that animating them needs no FPU. */
#ifndef BC_MODEL_MATERIAL_H
#define BC_MODEL_MATERIAL_H

#include <barecube/transform.h>

/* No material, no image, or a vertex without this attribute. */
#define BC_NONE UINT32_MAX
#define BC_DEFAULT_COLOR 0xffccccccu
#define BC_WHITE 0xffffffffu

struct bc_texture;

#define BC_MAX_DEPTH_LAYER 15

enum bc_wrap {
	BC_WRAP_CLAMP,
	BC_WRAP_REPEAT,
	BC_WRAP_MIRROR,
};

struct bc_sampler {
	uint8_t wrap[2]; /* enum bc_wrap, for u and v */
	bool nearest;    /* magnification filter */
};

/* A scalar map is read from its slot's channel. */
enum bc_map {
	BC_MAP_BASE_COLOR,
	BC_MAP_NORMAL,
	BC_MAP_METALLIC,
	BC_MAP_ROUGHNESS,
	BC_MAP_OCCLUSION,
	BC_MAP_EMISSIVE,
	BC_MAP_SPECULAR,
	BC_MAP_SPECULAR_COLOR,
	BC_MAP_CLEARCOAT,
	BC_MAP_CLEARCOAT_ROUGHNESS,
	BC_MAP_CLEARCOAT_NORMAL,
	BC_MAP_SHEEN_COLOR,
	BC_MAP_SHEEN_ROUGHNESS,
	BC_MAP_TRANSMISSION,
	BC_MAP_THICKNESS,
	BC_MAP_IRIDESCENCE,
	BC_MAP_IRIDESCENCE_THICKNESS,
	BC_MAP_ANISOTROPY,
	BC_MAP_COUNT,
};

/* The index of a byte within a 0xAARRGGBB texel. */
enum bc_texel_channel {
	BC_CHANNEL_BLUE,
	BC_CHANNEL_GREEN,
	BC_CHANNEL_RED,
	BC_CHANNEL_ALPHA,
};

struct bc_texture_slot {
	uint32_t image; /* or BC_NONE */
	struct bc_sampler sampler;
	uint8_t uv_set;  /* 0 or 1, of the geometry; the base color always uses 0 */
	uint8_t channel; /* enum bc_texel_channel */
	bool srgb;
	bool has_transform;
	bc_fixed transform[2][3];         /* by rows, applied to (u, v, 1) */
	const struct bc_texture *texture; /* set by the builder; nullptr without an image */
};

enum bc_alpha_mode {
	BC_ALPHA_OPAQUE, /* alpha is ignored */
	BC_ALPHA_MASK,   /* drawn opaque where alpha is at least the cutoff */
	BC_ALPHA_BLEND,
};

/* What the shaders other than PBR show of a material. */
struct bc_basic_material {
	uint32_t color;                   /* 0xAARRGGBB, sRGB */
	const struct bc_texture *texture; /* or nullptr; uses UV set 0 */
	enum bc_map map;                  /* the slot that holds the texture */
	enum bc_alpha_mode alpha;
	uint16_t cutoff; /* 0 to 255, or 256, which discards everything */
	bool unlit;
	bool ignores_texture_alpha; /* blended by the alpha of color alone */
};

struct bc_material {
	const char *name;       /* may be nullptr */
	bc_fixed base_color[4]; /* red, green, blue, alpha */
	bc_fixed metallic, roughness;
	bc_fixed normal_scale, occlusion_strength;
	bc_fixed emissive[3], emissive_strength;
	bc_fixed ior, specular, specular_color[3];
	bc_fixed clearcoat, clearcoat_roughness, clearcoat_normal_scale;
	bc_fixed sheen_color[3], sheen_roughness;
	/* Lengths are in the units of the geometry's stored positions once the model is built. */
	bc_fixed transmission, thickness;
	bc_fixed attenuation_color[3], attenuation_distance; /* a distance of 0 is infinite */
	bc_fixed iridescence, iridescence_ior;
	bc_fixed iridescence_thickness[2];        /* minimum and maximum, in nanometers */
	bc_fixed anisotropy, anisotropy_rotation; /* radians */
	bc_fixed alpha_cutoff;
	enum bc_alpha_mode alpha_mode;
	bool unlit, single_sided;
	bool display_referred; /* unlit, and neither exposed nor tone-mapped: a shadow or a logo */
	/* KHR_materials_pbrSpecularGlossiness: base_color is the diffuse color, specular_color is
	 * F0, and roughness and its map hold glossiness. */
	bool specular_glossiness;

	struct bc_texture_slot maps[BC_MAP_COUNT];

	/* Set by the builder. */
	struct bc_basic_material basic;
	uint32_t source;    /* an index into the model's source materials, or BC_NONE */
	uint32_t next_copy; /* the model's next material with that source, or BC_NONE */
	bc_fixed thickness_scale, distance_scale; /* from the file's lengths to stored ones */
	bool animated;
	/* Greater than that of every earlier material with which it has coplanar triangles. */
	uint8_t depth_layer;
};

/* An opaque, double-sided, white dielectric of roughness 0.5, with no map and no extension in
 * effect. Each slot has glTF's channel and color space, and repeats. */
struct bc_material bc_material_get_default(void);

/* The linear value of an 8-bit sRGB one. */
bc_fixed bc_decode_srgb(uint32_t byte);

/* Sets base_color from 0xAARRGGBB in sRGB. Every 8-bit value survives the round trip. */
void bc_material_set_srgb_color(struct bc_material *material, uint32_t color);

uint32_t bc_material_get_srgb_color(const struct bc_material *material);

/* The default material with a color, 0xAARRGGBB in sRGB, and a base color image or BC_NONE. */
struct bc_material bc_material_make(uint32_t color, uint32_t image);

/* Multiplies two 0xAARRGGBB colors, channel by channel. */
uint32_t bc_color_multiply(uint32_t a, uint32_t b);

/* Derives material->basic from the other fields. */
void bc_material_update_basic(struct bc_material *material);

#endif
