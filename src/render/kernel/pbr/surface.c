/* The metallic-roughness surface, and its specular and diffuse albedos. */
#include "render/kernel/pbr/shader.h"

/* The directional albedo of the GGX lobe with Smith's height-correlated visibility is
 * F0 * scale + F90 * bias. Both are least-squares fits to its integral. */
struct split_sum {
	vfloat scale, bias;
	vfloat missing; /* 1 - scale - bias: the energy that single scattering loses */
};

BC_INLINE struct split_sum get_split_sum(vfloat n_dot_v, vfloat roughness)
{
	const vfloat alpha = roughness * roughness, t = 1 - n_dot_v, c = n_dot_v;
	const vfloat constant = 2.40567f + c * (-6.10109f + c * 2.80588f);
	const vfloat linear = -5.1484f + c * (17.83206f + c * -9.30934f);
	const vfloat quadratic = 2.94494f + c * (-10.87593f + c * 6.1378f);
	const vfloat missing =
		f_at_least(alpha * (constant + roughness * linear + alpha * quadratic), 0);
	const vfloat bias = t * t * t * (t * t + alpha * (7.74242f - 4.73335f * t)) *
			    f_reciprocal(1 + alpha * (7.29358f + 99.02239f * alpha));
	return (struct split_sum){ 1 - missing - bias, bias, missing };
}

/* With the light that scatters more than once (Fdez-Aguera, 2019). */
BC_INLINE vfloat get_specular_albedo(const struct split_sum *sum, vfloat f0, vfloat f90)
{
	const vfloat average_fresnel = f0 * (20.0f / 21) + f90 * (1.0f / 21);
	return (f0 * sum->scale + f90 * sum->bias) *
	       f_reciprocal(1 - average_fresnel * sum->missing);
}

static void evaluate_inputs(struct pbr_batch *batch)
{
	const struct bc_pbr_state *state = batch->state;
	EACH_FRAGMENT (fragment, batch) {
		struct vec3 color =
			get_color(state, fragment, BC_MAP_BASE_COLOR, state->base_color);
		vfloat alpha = f_broadcast(state->base_color[3]);
		if (state->features & BC_PBR_ALPHA && has_map(state, BC_MAP_BASE_COLOR))
			alpha *=
				get_channel(&fragment->texels[state->map_images[BC_MAP_BASE_COLOR]],
					    BC_CHANNEL_ALPHA) *
				(1 / TEXEL_MAX);
		if (state->attributes & BC_PBR_COLOR)
			color = vec3_multiply(color, fragment->vertex_color);
		if (state->features & BC_PBR_ALPHA && state->attributes & BC_PBR_COLOR)
			alpha *= fragment->vertex_alpha;
		fragment->base_color = color;
		fragment->alpha = alpha;
		fragment->metallic = get_scalar(state, fragment, BC_MAP_METALLIC, state->metallic);
		fragment->roughness = filter_roughness(fragment, get_roughness(state, fragment));
		fragment->normal =
			get_mapped_normal(state, fragment, BC_MAP_NORMAL, state->normal_scale);
		fragment->n_dot_v = clamp_cosine(vec3_dot(fragment->normal, fragment->view));
	}
}

/* Replaces alpha by coverage. The base color map's coarse levels hold coverage already, so there
 * the alpha test applies only to the factors. */
static void apply_alpha_test(struct pbr_batch *batch)
{
	const struct bc_pbr_state *state = batch->state;
	EACH_FRAGMENT (fragment, batch) {
		const vfloat texel =
			get_channel(&fragment->texels[state->map_images[BC_MAP_BASE_COLOR]],
				    BC_CHANNEL_ALPHA) *
			(1 / TEXEL_MAX);
		const vfloat factor = state->base_color[3] * (state->attributes & BC_PBR_COLOR
								      ? fragment->vertex_alpha
								      : f_broadcast(1));
		const vfloat tested = (vfloat)v_select_bits(fragment->reads_alpha,
							    (vint)fragment->alpha, (vint)factor);
		fragment->alpha = (vfloat)(v_select_bits(fragment->reads_alpha,
							 (vint)f_broadcast(1), (vint)texel) &
					   (vint)(tested >= state->alpha_cutoff));
	}
}

static void evaluate_dielectric_fresnel(struct pbr_batch *batch)
{
	const struct bc_pbr_state *state = batch->state;
	EACH_FRAGMENT (fragment, batch) {
		const struct vec3 f0 =
			get_color(state, fragment, BC_MAP_SPECULAR_COLOR, state->dielectric_f0);
		fragment->dielectric_f90 =
			get_scalar(state, fragment, BC_MAP_SPECULAR, state->specular);
		EACH_COMPONENT (k)
			fragment->dielectric_f0.c[k] =
				f_min(f0.c[k], f_broadcast(1)) * fragment->dielectric_f90;
	}
}

BC_INLINE void compute_weights(struct pbr_batch *batch, bool colored)
{
	const vfloat one = f_broadcast(1), gray_f0 = f_broadcast(batch->state->dielectric_f0[0]);
	EACH_FRAGMENT (fragment, batch) {
		const struct split_sum sum = get_split_sum(fragment->n_dot_v, fragment->roughness);
		struct vec3 dielectric, metal;
		EACH_COMPONENT (k) {
			dielectric.c[k] =
				colored ? get_specular_albedo(&sum, fragment->dielectric_f0.c[k],
							      fragment->dielectric_f90)
					: get_specular_albedo(&sum, gray_f0, one);
			metal.c[k] = get_specular_albedo(&sum, fragment->base_color.c[k], one);
		}
		const vfloat reflected = colored ? vec3_max_component(dielectric) : dielectric.c[0];
		fragment->specular_weight = vec3_lerp(dielectric, metal, fragment->metallic);
		fragment->diffuse_weight = vec3_scale(fragment->base_color,
						      (1 - fragment->metallic) * (1 - reflected));
	}
}

void evaluate_surface(struct pbr_batch *batch)
{
	const struct bc_pbr_state *state = batch->state;
	evaluate_inputs(batch);
	if (state->features & BC_PBR_COVERAGE && has_map(state, BC_MAP_BASE_COLOR))
		apply_alpha_test(batch);
	if (state->features & BC_PBR_UNLIT)
		return;
	if (state->features & (BC_PBR_SPECULAR | BC_PBR_IRIDESCENCE) || state->light_count)
		evaluate_dielectric_fresnel(batch);
	if (state->features & BC_PBR_SPECULAR)
		compute_weights(batch, true);
	else
		compute_weights(batch, false);
}
