/* The uniforms of the PBR shader, as floats in view space: X right, Y up, Z toward the camera. */
#ifndef BC_RENDER_PBR_STATE_H
#define BC_RENDER_PBR_STATE_H

#include "render/environment/environment.h"
#include "render/pass.h"

#define BC_PBR_LEVELS 16
static_assert(BC_MAX_LEVELS <= BC_PBR_LEVELS, "a level table holds every level");

/* Texture addressing, shared by the images that have one size, sampler and UV mapping. */
struct bc_pbr_sampler {
	uint32_t level_offsets[BC_PBR_LEVELS];
	uint32_t level_sizes[BC_PBR_LEVELS]; /* width | height << 16 */
	float size[2], last_level;
	/* The fraction of a level over which two levels are blended; 1 is trilinear filtering. */
	float blend_width;
	float transform[2][3];
	struct bc_sampler modes;
	uint8_t uv_set;
	bool has_transform;
	uint32_t image_mask; /* a bit for each of the state's images that it addresses */
	uint32_t srgb_mask;  /* those of them that hold colors */
};

/* What is the same for a whole frame. */
struct bc_pbr_view {
	const struct bc_environment *environment;
	float exposure;
	/* From a pixel's (x, y, 1) to its ray's slopes, X / W and Y / W, and back. */
	float to_ray[2][3], to_pixel[2][3];
	/* W is depth * perspective + ortho_distance. */
	float perspective, ortho_distance;
	float last_pixel[2];
	/* The scene without its transmissive surfaces. Texel (x, y) is the frame's pixel (x, y). */
	const uint32_t *backdrop;
	struct bc_pbr_sampler backdrop_sampler;
	float backdrop_blur_levels; /* the level that a roughness of 1 reads */
};

/* The attributes that a triangle's set-up data holds besides its normal. */
enum bc_pbr_attribute {
	BC_PBR_UV0 = 1 << 0,
	BC_PBR_TANGENT = 1 << 1, /* implies BC_PBR_UV0 */
	BC_PBR_UV1 = 1 << 2,     /* likewise */
	BC_PBR_COLOR = 1 << 3,
	BC_PBR_DEPTH = 1 << 4,
};

/* The stages that run besides the metallic-roughness model. */
enum bc_pbr_feature {
	BC_PBR_EMISSION = 1 << 0,
	BC_PBR_SPECULAR = 1 << 1, /* the dielectric's reflectance has a color, a weight or a map */
	BC_PBR_GLOSSINESS = 1 << 2,
	BC_PBR_CLEARCOAT = 1 << 3,
	BC_PBR_SHEEN = 1 << 4,
	BC_PBR_TRANSMISSION = 1 << 5,
	BC_PBR_IRIDESCENCE = 1 << 6,
	BC_PBR_ANISOTROPY = 1 << 7,
	BC_PBR_UNLIT = 1 << 8,
	BC_PBR_ALPHA = 1 << 9,     /* the alpha of the base color map and of vertex colors counts */
	BC_PBR_COVERAGE = 1 << 10, /* the base color map has coverage levels, and is alpha-tested */
};

struct bc_pbr_light {
	/* The vector to the light is position - surface * is_local. */
	float position[3], is_local;
	float intensity[3];
	float inverse_range_squared;
	/* The cone's factor is the square of saturate(L . cone_axis + cone_offset). */
	float cone_axis[3], cone_offset;
};

struct bc_pbr_draw {
	/* From the unit sphere of stored positions. */
	float linear[3][3], translation[3];
	float normal_matrix[3][3];
	float scale;           /* the mean of linear's */
	float pixels_per_unit; /* the most that a lateral step moves on the screen */
	const struct bc_pbr_light *lights;
	int light_count;
};

/* What determines a struct bc_pbr_state. */
struct bc_pbr_binding {
	const struct bc_draw *draw;
	const struct bc_material *material;
	unsigned attributes;
};

#define BC_PBR_NO_IMAGE UINT8_MAX

/* One material of one draw. The factors are those of struct bc_material. */
struct bc_pbr_state {
	const struct bc_pbr_view *view;
	unsigned attributes, features;

	float base_color[4], metallic, roughness, normal_scale, occlusion_strength, emissive[3];
	float alpha_cutoff, first_coverage_level;
	float ior, specular, dielectric_f0[3]; /* F0 before the specular weight and maps */
	float clearcoat, clearcoat_roughness, clearcoat_normal_scale;
	float sheen_color[3], sheen_roughness;
	float transmission, thickness, max_refraction /* in pixels */;
	float log_transmittance[3]; /* base 2, through the full thickness */
	float iridescence, iridescence_ior, iridescence_thickness[2];
	float anisotropy, anisotropy_direction[2];

	uint8_t map_images[BC_MAP_COUNT], map_channels[BC_MAP_COUNT];
	int sampler_count, light_count;
	const uint32_t *images[BC_MAP_COUNT];
	struct bc_pbr_sampler samplers[BC_MAP_COUNT];
	const struct bc_pbr_light *lights;
};

static inline float bc_fixed_to_float(bc_fixed value)
{
	return (float)value * 0x1p-32f;
}

/* glTF's index of 0 stands for infinity. */
static inline float bc_pbr_get_ior(const struct bc_material *material)
{
	return material->ior ? bc_fixed_to_float(BC_MAX(material->ior, BC_ONE)) : 1e6f;
}

/* The factor on roughness for transmitted light: an index of 1 does not bend it at all. */
static inline float bc_pbr_get_transmitted_roughness(float ior)
{
	return BC_CLAMP(2 * ior - 2, 0, 1);
}

/* The map whose UVs define the tangent frame where the geometry has none. */
static inline const struct bc_texture_slot *
bc_pbr_get_tangent_slot(const struct bc_material *material)
{
	const struct bc_texture_slot *maps = material->maps;
	return maps[BC_MAP_NORMAL].texture             ? &maps[BC_MAP_NORMAL]
	       : maps[BC_MAP_CLEARCOAT_NORMAL].texture ? &maps[BC_MAP_CLEARCOAT_NORMAL]
						       : &maps[BC_MAP_ANISOTROPY];
}

/* Draws share a state unless it depends on where they are. */
static inline bool bc_pbr_bindings_match(const struct bc_pbr_binding *a,
					 const struct bc_pbr_binding *b)
{
	if (a->material != b->material || a->attributes != b->attributes)
		return false;
	return a->draw == b->draw ||
	       (!(a->attributes & BC_PBR_DEPTH) && a->draw->tint == b->draw->tint &&
		a->draw->recolor == b->draw->recolor && a->draw->color == b->draw->color);
}

/* The attributes that material needs, of those that a meshlet with meshlet_flags has. */
unsigned bc_pbr_get_attributes(const struct bc_draw *draw, const struct bc_material *material,
			       unsigned meshlet_flags);
/* How far, in pixels, the material's volume can displace the backdrop. */
float bc_pbr_get_max_refraction(const struct bc_draw *draw, const struct bc_material *material);
/* The range of the material's roughness, over any map. */
void bc_pbr_get_roughness_range(const struct bc_material *material, float range[2]);
void bc_pbr_state_init(struct bc_pbr_state *state, const struct bc_pbr_view *view,
		       const struct bc_pbr_binding *binding);
/* Sets the sampler's size and level tables. */
void bc_pbr_sampler_set_levels(struct bc_pbr_sampler *sampler, const struct bc_texture *texture);

#endif
