/* The PBR fragment shader. It takes a packed list of one material's fragments, so that every lane
 * works and no branch depends on a pixel. A batch goes through one stage at a time: short loops
 * overlap their iterations, and a material skips the stages that it does not use.
 *
 * No fragment's color depends on which others share its vector. */
#ifndef BC_RENDER_KERNEL_PBR_SHADER_H
#define BC_RENDER_KERNEL_PBR_SHADER_H

/* Selects the widest vectors of the instruction set. */
#define BC_WIDE_VECTORS

#include "render/kernel/pbr/fragment_list.h"
#include "render/kernel/pbr/vector.h"

#define BATCH_VECTORS 8
/* What a filtered texel's channel holds at full intensity. */
#define TEXEL_MAX ((255 << WEIGHT_BITS) - 1.0f)

/* Texture coordinates, and how they change from one pixel to the next. */
struct uv_gradients {
	vfloat uv[2], dx[2], dy[2];
};

struct texture_lookup {
	vfloat uv[2], level;
};

struct environment_lookup {
	struct vec3 direction; /* of any length */
	vfloat roughness;
};

/* One vector of fragments. */
struct fragment {
	/* Interpolated. */
	struct vec3 geometric_normal, view;
	vfloat min_roughness; /* filters highlights that are narrower than a pixel */
	struct uv_gradients uv_sets[2];
	struct vec3 tangent, bitangent;

	/* The surface. */
	struct vec3 base_color, normal;
	vfloat alpha, metallic, roughness, n_dot_v;

	/* The specular and diffuse albedos, and the diffuse light from the environment. */
	struct vec3 specular_weight, diffuse_weight, diffuse;
	struct vec3 radiance;

	/* The input of sample_images(), and the input and output of sample_environment(). */
	struct texture_lookup lookup;
	struct environment_lookup reflection;
	struct vec3 reflected;

	/* Set only where the material has the feature. */
	struct vcolor texels[BC_MAP_COUNT + 1]; /* for each image, then the backdrop */
	struct vec3 position, vertex_color;
	vfloat vertex_alpha;
	vint reads_alpha; /* rather than coverage, from the base color map */
	struct vec3 dielectric_f0, film_fresnel, sheen_color, coat_normal, anisotropy_axis;
	struct vec3 transmittance;
	vfloat dielectric_f90, iridescence, sheen_roughness, sheen_scale, coat_weight,
		coat_roughness;
	vfloat anisotropy, transmission;
};

struct pbr_batch {
	const struct bc_pbr_state *state;
	int count;        /* of vectors */
	float level_bias; /* log2 of a fragment's side in pixels */
	struct fragment fragments[BATCH_VECTORS];
};

#define EACH_FRAGMENT(fragment, batch)                                                             \
	for (struct fragment *restrict(fragment) = (batch)->fragments,                             \
			     *fragment##_end = (fragment) + (batch)->count;                        \
	     (fragment) < fragment##_end; (fragment)++)

/* The stages, in order. */
void interpolate_attributes(struct pbr_batch *batch, const struct pbr_fragment_list *list,
			    int first) KERNEL(interpolate_attributes);
void sample_maps(struct pbr_batch *batch) KERNEL(sample_maps);
void evaluate_surface(struct pbr_batch *batch) KERNEL(evaluate_surface);
void apply_iridescence(struct pbr_batch *batch) KERNEL(apply_iridescence);
void gather_environment_light(struct pbr_batch *batch) KERNEL(gather_environment_light);
void apply_transmission(struct pbr_batch *batch) KERNEL(apply_transmission);
void apply_sheen(struct pbr_batch *batch) KERNEL(apply_sheen);
void apply_clearcoat(struct pbr_batch *batch) KERNEL(apply_clearcoat);
void add_punctual_lights(struct pbr_batch *batch) KERNEL(add_punctual_lights);

/* Filters images[i] into each fragment's texels[i], for each bit i of the sampler's image_mask. */
void sample_images(struct pbr_batch *batch, const struct bc_pbr_sampler *sampler,
		   const uint32_t *const *images) KERNEL(sample_images);
void sample_environment(struct pbr_batch *batch) KERNEL(sample_environment);

BC_INLINE bool has_map(const struct bc_pbr_state *state, enum bc_map map)
{
	return state->map_images[map] != BC_PBR_NO_IMAGE;
}

/* From 0 to TEXEL_MAX. */
BC_INLINE vfloat get_channel(const struct vcolor *texel, unsigned channel)
{
	const vint pair = *(channel & 1 ? &texel->green_alpha : &texel->blue_red);
	return f_from_int(channel & 2 ? pair >> 16 : pair & 0xffff);
}

/* Filtering leaves the squares of an sRGB image's 8-bit values. */
BC_INLINE struct vec3 decode_srgb_texel(const struct vcolor *texel)
{
	struct vec3 color;
	EACH_COMPONENT (k) {
		const vfloat square = get_channel(texel, BC_CHANNEL_RED - (unsigned)k);
		color.c[k] = decode_srgb(square * f_reciprocal_sqrt(square + 1e-6f), 255);
	}
	return color;
}

/* A factor times its map, if it has one. */
BC_INLINE vfloat get_scalar(const struct bc_pbr_state *state, const struct fragment *fragment,
			    enum bc_map map, float factor)
{
	if (!has_map(state, map))
		return f_broadcast(factor);
	return get_channel(&fragment->texels[state->map_images[map]], state->map_channels[map]) *
	       (factor * (1 / TEXEL_MAX));
}

BC_INLINE struct vec3 get_color(const struct bc_pbr_state *state, const struct fragment *fragment,
				enum bc_map map, const float factor[3])
{
	if (!has_map(state, map))
		return vec3_from(factor);
	return vec3_multiply(decode_srgb_texel(&fragment->texels[state->map_images[map]]),
			     vec3_from(factor));
}

/* As the material gives it, without min_roughness. */
BC_INLINE vfloat get_roughness(const struct bc_pbr_state *state, const struct fragment *fragment)
{
	const vfloat value = get_scalar(state, fragment, BC_MAP_ROUGHNESS, state->roughness);
	return state->features & BC_PBR_GLOSSINESS ? 1 - value : value;
}

BC_INLINE vfloat filter_roughness(const struct fragment *fragment, vfloat roughness)
{
	return f_min(f_max(fragment->min_roughness, roughness), f_broadcast(1));
}

/* Red, green and blue as a vector with components from -1 to 1. */
BC_INLINE struct vec3 get_direction(const struct bc_pbr_state *state,
				    const struct fragment *fragment, enum bc_map map)
{
	const struct vcolor *texel = &fragment->texels[state->map_images[map]];
	struct vec3 direction;
	EACH_COMPONENT (k)
		direction.c[k] =
			get_channel(texel, BC_CHANNEL_RED - (unsigned)k) * (2 / TEXEL_MAX) - 1;
	return direction;
}

BC_INLINE struct vec3 get_mapped_normal(const struct bc_pbr_state *state,
					const struct fragment *fragment, enum bc_map map,
					float scale)
{
	if (!has_map(state, map) || !(state->attributes & BC_PBR_TANGENT))
		return fragment->geometric_normal;
	const struct vec3 local = get_direction(state, fragment, map);
	struct vec3 normal = vec3_scale(fragment->geometric_normal, local.c[2]);
	normal = vec3_add_scaled(normal, fragment->tangent, local.c[0] * scale);
	return vec3_normalize(vec3_add_scaled(normal, fragment->bitangent, local.c[1] * scale));
}

/* Keeps 1 - N.V, whose fifth power Fresnel's term takes, clear of denormals. */
BC_INLINE vfloat clamp_cosine(vfloat cosine)
{
	return f_clamp(cosine, 1e-3f, 1 - 1e-3f);
}

#endif
