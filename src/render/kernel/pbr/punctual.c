/* KHR_lights_punctual: the full BRDF, evaluated for each light. */
#include "render/kernel/pbr/shader.h"

/* A point light's highlight on a mirror would be infinitely small and bright. */
#define MIN_ROUGHNESS 0.05f

struct incidence {
	struct vec3 light, half; /* unit vectors */
	struct vec3 illuminance; /* on a surface that faces the light */
	vfloat n_dot_l;
};

BC_INLINE struct incidence get_incidence(const struct bc_pbr_light *light,
					 const struct fragment *fragment)
{
	struct incidence incidence;
	const struct vec3 offset = vec3_add_scaled(vec3_from(light->position), fragment->position,
						   f_broadcast(-light->is_local));
	const vfloat square = f_at_least(vec3_dot(offset, offset), 1e-12f);
	const vfloat reach = square * light->inverse_range_squared;
	incidence.light = vec3_scale(offset, f_reciprocal_sqrt(square));
	const vfloat cone = f_saturate(vec3_dot(incidence.light, vec3_from(light->cone_axis)) +
				       light->cone_offset);
	incidence.illuminance =
		vec3_scale(vec3_from(light->intensity),
			   f_saturate(1 - reach * reach) * cone * cone * f_reciprocal(square));
	incidence.half =
		vec3_normalize(vec3_add_scaled(incidence.light, fragment->view, f_broadcast(1)));
	incidence.n_dot_l = f_saturate(vec3_dot(fragment->normal, incidence.light));
	return incidence;
}

BC_INLINE vfloat get_alpha(vfloat roughness)
{
	roughness = f_at_least(roughness, MIN_ROUGHNESS);
	return roughness * roughness;
}

/* GGX's distribution times Smith's height-correlated visibility, times N.L. The cross product keeps
 * the precision that 1 - (N.H)^2 would lose at a highlight's peak. */
BC_INLINE vfloat evaluate_ggx(struct vec3 normal, struct vec3 view, struct vec3 light,
			      struct vec3 half, vfloat roughness)
{
	const vfloat alpha = get_alpha(roughness), square = alpha * alpha;
	const vfloat n_dot_l = f_saturate(vec3_dot(normal, light));
	const vfloat n_dot_v = clamp_cosine(vec3_dot(normal, view));
	const struct vec3 cross = vec3_cross(normal, half);
	const vfloat spread = f_lerp(vec3_dot(cross, cross), f_broadcast(1), square);
	const vfloat masking = n_dot_l * f_sqrt(f_lerp(n_dot_v * n_dot_v, f_broadcast(1), square)) +
			       n_dot_v * f_sqrt(f_lerp(n_dot_l * n_dot_l, f_broadcast(1), square));
	return square * n_dot_l * (0.5f / BC_PI) * f_reciprocal(spread * spread * masking);
}

BC_INLINE vfloat evaluate_anisotropic_ggx(const struct fragment *fragment,
					  const struct incidence *incidence)
{
	const struct vec3 along = fragment->anisotropy_axis;
	const struct vec3 across = vec3_cross(fragment->geometric_normal, along);
	const vfloat alpha = get_alpha(fragment->roughness);
	const vfloat stretched =
		f_lerp(alpha, f_broadcast(1), fragment->anisotropy * fragment->anisotropy);
	const struct vec3 slope = { { vec3_dot(along, incidence->half) * f_reciprocal(stretched),
				      vec3_dot(across, incidence->half) * f_reciprocal(alpha),
				      vec3_dot(fragment->normal, incidence->half) } };
	const struct vec3 view = { { stretched * vec3_dot(along, fragment->view),
				     alpha * vec3_dot(across, fragment->view),
				     fragment->n_dot_v } };
	const struct vec3 light = { { stretched * vec3_dot(along, incidence->light),
				      alpha * vec3_dot(across, incidence->light),
				      incidence->n_dot_l } };
	const vfloat spread = vec3_dot(slope, slope);
	const vfloat masking = incidence->n_dot_l * f_sqrt(vec3_dot(view, view)) +
			       fragment->n_dot_v * f_sqrt(vec3_dot(light, light));
	return incidence->n_dot_l * (0.5f / BC_PI) *
	       f_reciprocal(1e-20f + stretched * alpha * spread * spread * masking);
}

/* The Charlie distribution with Ashikhmin's visibility, times N.L. */
BC_INLINE vfloat evaluate_sheen(const struct fragment *fragment, const struct incidence *incidence)
{
	const vfloat sharpness = f_reciprocal(get_alpha(fragment->sheen_roughness));
	const vfloat n_dot_h = vec3_dot(fragment->normal, incidence->half);
	const vfloat n_dot_l = incidence->n_dot_l, n_dot_v = fragment->n_dot_v;
	const vfloat falloff =
		f_exp2(0.5f * sharpness * f_log2(f_at_least(1 - n_dot_h * n_dot_h, 1e-6f)));
	return (2 + sharpness) * falloff * n_dot_l * (1 / (8 * BC_PI)) *
	       f_reciprocal(n_dot_l + n_dot_v - n_dot_l * n_dot_v);
}

/* Light from behind a thin wall is the highlight of its mirror image. */
BC_INLINE vfloat evaluate_transmitted(const struct bc_pbr_state *state,
				      const struct fragment *fragment, struct vec3 light)
{
	const struct vec3 mirrored =
		vec3_add_scaled(light, fragment->normal, -2 * vec3_dot(light, fragment->normal));
	const struct vec3 half =
		vec3_normalize(vec3_add_scaled(mirrored, fragment->view, f_broadcast(1)));
	return evaluate_ggx(fragment->normal, fragment->view, mirrored, half,
			    fragment->roughness * bc_pbr_get_transmitted_roughness(state->ior));
}

/* The BRDF of the layers under sheen and clearcoat, times N.L. */
BC_INLINE struct vec3 evaluate_base(const struct bc_pbr_state *state,
				    const struct fragment *fragment,
				    const struct incidence *incidence)
{
	const vfloat grazing = f_pow5(1 - clamp_cosine(vec3_dot(fragment->view, incidence->half)));
	struct vec3 dielectric, fresnel, diffuse;
	EACH_COMPONENT (k) {
		dielectric.c[k] =
			f_lerp(fragment->dielectric_f0.c[k], fragment->dielectric_f90, grazing);
		fresnel.c[k] = f_lerp(dielectric.c[k],
				      f_lerp(fragment->base_color.c[k], f_broadcast(1), grazing),
				      fragment->metallic);
		diffuse.c[k] = incidence->n_dot_l * (1 / BC_PI);
	}
	vfloat reflected = vec3_max_component(dielectric);
	if (state->features & BC_PBR_IRIDESCENCE) {
		fresnel = vec3_lerp(fresnel, fragment->film_fresnel, fragment->iridescence);
		reflected = f_lerp(reflected, vec3_max_component(fragment->film_fresnel),
				   fragment->iridescence);
	}
	if (state->features & BC_PBR_TRANSMISSION)
		diffuse = vec3_lerp(
			diffuse,
			vec3_scale(fragment->transmittance,
				   evaluate_transmitted(state, fragment, incidence->light)),
			fragment->transmission);
	const vfloat specular =
		state->features & BC_PBR_ANISOTROPY
			? evaluate_anisotropic_ggx(fragment, incidence)
			: evaluate_ggx(fragment->normal, fragment->view, incidence->light,
				       incidence->half, fragment->roughness);
	return vec3_add_scaled(vec3_scale(fresnel, specular),
			       vec3_multiply(fragment->base_color, diffuse),
			       (1 - fragment->metallic) * (1 - reflected));
}

static void add_light(struct pbr_batch *batch, const struct bc_pbr_light *light)
{
	const struct bc_pbr_state *state = batch->state;
	EACH_FRAGMENT (fragment, batch) {
		const struct incidence incidence = get_incidence(light, fragment);
		struct vec3 brdf = evaluate_base(state, fragment, &incidence);
		if (state->features & BC_PBR_SHEEN)
			brdf = vec3_add_scaled(vec3_scale(brdf, fragment->sheen_scale),
					       fragment->sheen_color,
					       evaluate_sheen(fragment, &incidence));
		if (state->features & BC_PBR_CLEARCOAT) {
			const vfloat coat =
				evaluate_ggx(fragment->coat_normal, fragment->view, incidence.light,
					     incidence.half, fragment->coat_roughness);
			brdf = vec3_lerp(brdf, (struct vec3){ { coat, coat, coat } },
					 fragment->coat_weight);
		}
		EACH_COMPONENT (k)
			fragment->radiance.c[k] += brdf.c[k] * incidence.illuminance.c[k];
	}
}

void add_punctual_lights(struct pbr_batch *batch)
{
	for (int i = 0; i < batch->state->light_count; i++)
		add_light(batch, &batch->state->lights[i]);
}
