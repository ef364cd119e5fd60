/* KHR_materials_iridescence: thin-film interference, integrated against the eye's sensitivity in
 * Fourier space (Belcour and Barla, 2017). */
#include "render/kernel/pbr/shader.h"

#define INTERFERENCE_ORDERS 2
#define LOG2_E 1.44269504f

/* The Gaussians that fit the CIE 1931 color matching functions over frequency; X has two. */
static const struct matching_lobe {
	int component;
	float amplitude; /* normalized, so that white light gives Y = 1 */
	float frequency; /* in turns for each nanometer of path difference */
	float variance;  /* for each square nanometer */
} matching_lobes[] = {
	{ 0, 0.846590f, 1.6810e-3f, 1.70855e-7f },
	{ 0, 0.153868f, 2.2399e-3f, 1.78766e-7f },
	{ 1, 1.000221f, 1.7953e-3f, 3.67331e-7f },
	{ 2, 1.001122f, 2.2084e-3f, 2.61035e-7f },
};

static const float xyz_to_rgb[3][3] = { { 3.2404542f, -1.5371385f, -0.4985314f },
					{ -0.9692660f, 1.8760108f, 0.0415560f },
					{ 0.0556434f, -0.2040259f, 1.0572252f } };

/* For a path difference in nanometers, and no phase shift. */
BC_INLINE struct vec3 get_sensitivity(vfloat path)
{
	struct vec3 xyz = {}, rgb;
	UNROLLED
	for (size_t i = 0; i < BC_COUNT(matching_lobes); i++) {
		const struct matching_lobe *lobe = &matching_lobes[i];
		xyz.c[lobe->component] += lobe->amplitude * f_cos_turns(lobe->frequency * path) *
					  f_exp2(-LOG2_E * lobe->variance * path * path);
	}
	EACH_COMPONENT (k)
		rgb.c[k] = vec3_dot(vec3_from(xyz_to_rgb[k]), xyz);
	return rgb;
}

BC_INLINE vfloat get_interface_fresnel(vfloat amplitude, vfloat cosine)
{
	return f_lerp(amplitude * amplitude, f_broadcast(1), f_pow5(1 - cosine));
}

/* The reflectance of a film, of an index of at least 1, on a base whose own is base_f0. */
BC_INLINE struct vec3 get_film_fresnel(float film_ior, vfloat thickness, vfloat n_dot_v,
				       struct vec3 base_f0)
{
	const vfloat refracted =
		clamp_cosine(f_sqrt(1 - (1 - n_dot_v * n_dot_v) * (1 / (film_ior * film_ior))));
	const vfloat outer =
		get_interface_fresnel(f_broadcast((film_ior - 1) / (film_ior + 1)), n_dot_v);
	const vfloat entering = 1 - outer;
	struct vec3 fresnel, term, decay;
	EACH_COMPONENT (k) {
		const vfloat root = f_sqrt(f_clamp(base_f0.c[k], 0, 0.9999f));
		const vfloat amplitude = (1 + root - film_ior * (1 - root)) *
					 f_reciprocal(1 + root + film_ior * (1 - root));
		const vfloat inner = get_interface_fresnel(amplitude, refracted);
		const vfloat both = f_clamp(outer * inner, 1e-5f, 0.9999f);
		const vfloat escaping = entering * entering * inner * f_reciprocal(1 - both);
		fresnel.c[k] = outer + escaping;
		term.c[k] = 2 * (escaping - entering);
		/* Over a denser base the phase shifts add up to half a turn, which negates odd
		 * orders. */
		decay.c[k] = f_apply_sign(f_sqrt(both), -amplitude);
	}
	for (int order = 1; order <= INTERFERENCE_ORDERS; order++) {
		const struct vec3 sensitivity =
			get_sensitivity(2 * film_ior * (float)order * thickness * refracted);
		term = vec3_multiply(term, decay);
		EACH_COMPONENT (k)
			fresnel.c[k] += term.c[k] * sensitivity.c[k];
	}
	EACH_COMPONENT (k)
		fresnel.c[k] = f_saturate(fresnel.c[k]);
	return fresnel;
}

void apply_iridescence(struct pbr_batch *batch)
{
	const struct bc_pbr_state *state = batch->state;
	const float *range = state->iridescence_thickness;
	EACH_FRAGMENT (fragment, batch) {
		const vfloat thickness =
			range[0] + get_scalar(state, fragment, BC_MAP_IRIDESCENCE_THICKNESS,
					      range[1] - range[0]);
		const struct vec3 fresnel =
			get_film_fresnel(state->iridescence_ior, thickness, fragment->n_dot_v,
					 vec3_lerp(fragment->dielectric_f0, fragment->base_color,
						   fragment->metallic));
		/* A film that is not there has no effect. */
		const vfloat weight =
			get_scalar(state, fragment, BC_MAP_IRIDESCENCE, state->iridescence) *
			f_saturate(thickness);
		const struct vec3 diffuse_weight =
			vec3_scale(fragment->base_color,
				   (1 - fragment->metallic) * (1 - vec3_max_component(fresnel)));
		fragment->iridescence = weight;
		fragment->film_fresnel = fresnel;
		fragment->specular_weight = vec3_lerp(fragment->specular_weight, fresnel, weight);
		fragment->diffuse_weight =
			vec3_lerp(fragment->diffuse_weight, diffuse_weight, weight);
	}
}
