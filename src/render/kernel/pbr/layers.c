/* KHR_materials_sheen and KHR_materials_clearcoat under the environment's light. Each dims what is
 * beneath it by what it reflects. */
#include "render/kernel/pbr/image_based.h"

#define MIN_SHEEN_ROUGHNESS 0.07f
#define CLEARCOAT_F0 0.04f

/* A least-squares fit to the directional albedo of the Charlie lobe. */
BC_INLINE vfloat get_sheen_albedo(vfloat n_dot_v, vfloat roughness)
{
	const vfloat slope = 6.2124f - 2.35201f * roughness -
			     (7.64287f + 0.19622f * n_dot_v) * f_reciprocal(roughness + 0.32273f);
	return f_exp2(-0.0554f - 0.41754f * roughness + n_dot_v * slope);
}

void apply_sheen(struct pbr_batch *batch)
{
	const struct bc_pbr_state *state = batch->state;
	EACH_FRAGMENT (fragment, batch) {
		fragment->sheen_color =
			get_color(state, fragment, BC_MAP_SHEEN_COLOR, state->sheen_color);
		fragment->sheen_roughness = f_at_least(
			get_scalar(state, fragment, BC_MAP_SHEEN_ROUGHNESS, state->sheen_roughness),
			MIN_SHEEN_ROUGHNESS);
		const vfloat albedo =
			get_sheen_albedo(fragment->n_dot_v, fragment->sheen_roughness);
		fragment->sheen_scale = 1 - vec3_max_component(fragment->sheen_color) * albedo;
		/* The lobe is wide enough for the irradiance to stand in for its own prefiltering.
		 */
		fragment->radiance = vec3_add_scaled(
			vec3_scale(fragment->radiance, fragment->sheen_scale),
			vec3_multiply(fragment->sheen_color, fragment->diffuse), albedo);
	}
}

void apply_clearcoat(struct pbr_batch *batch)
{
	const struct bc_pbr_state *state = batch->state;
	EACH_FRAGMENT (fragment, batch) {
		fragment->coat_normal = get_mapped_normal(state, fragment, BC_MAP_CLEARCOAT_NORMAL,
							  state->clearcoat_normal_scale);
		const vfloat roughness = get_scalar(state, fragment, BC_MAP_CLEARCOAT_ROUGHNESS,
						    state->clearcoat_roughness);
		fragment->coat_roughness = filter_roughness(fragment, roughness);
		const vfloat cosine = clamp_cosine(vec3_dot(fragment->coat_normal, fragment->view));
		fragment->coat_weight =
			get_scalar(state, fragment, BC_MAP_CLEARCOAT, state->clearcoat) *
			(CLEARCOAT_F0 + (1 - CLEARCOAT_F0) * f_pow5(1 - cosine));
		fragment->reflection = get_reflection(fragment->coat_normal, fragment->view,
						      fragment->coat_roughness);
	}
	sample_environment(batch);
	EACH_FRAGMENT (fragment, batch) {
		fragment->radiance =
			vec3_lerp(fragment->radiance, fragment->reflected, fragment->coat_weight);
	}
}
