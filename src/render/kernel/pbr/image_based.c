/* Image-based lighting: the prefiltered environment and its irradiance. */
#include "render/kernel/pbr/image_based.h"

/* Within this fraction of a slice, one lookup serves: an error of 0.01 in roughness. */
#define SLICE_TOLERANCE 0.15f

struct environment_taps {
	alignas(vint) uint32_t upper[BC_LANES], lower[BC_LANES]; /* in words */
	vfloat weight[2];
};

/* From 0 to 1. */
BC_INLINE void encode_octahedral(struct vec3 direction, vfloat uv[2])
{
	const vfloat scale = 0.5f * f_reciprocal(f_abs(direction.c[0]) + f_abs(direction.c[1]) +
						 f_abs(direction.c[2]));
	const vfloat fold = f_at_least(-direction.c[2], 0);
	UNROLLED
	for (int k = 0; k < 2; k++)
		uv[k] = f_saturate((direction.c[k] + f_apply_sign(fold, direction.c[k])) * scale +
				   0.5f);
}

BC_INLINE void compute_taps(struct environment_taps *taps, const struct bc_environment *environment,
			    const vfloat uv[2], vint slice)
{
	const vint size = v_lookup16(environment->slice_sizes, slice);
	vint texel[2];
	UNROLLED
	for (int k = 0; k < 2; k++) {
		const vfloat position = uv[k] * f_from_int(size - 1);
		texel[k] = f_truncate(position);
		taps->weight[k] = position - f_from_int(texel[k]);
	}
	const vint upper =
		v_lookup16(environment->slice_offsets, slice) + texel[1] * size + texel[0];
	v_store(taps->upper, upper * 2);
	v_store(taps->lower, (upper + size) * 2);
}

BC_INLINE struct vec3 filter_row(const struct bc_environment *environment, const uint32_t *offsets,
				 vfloat weight)
{
	const uint32_t *addresses[BC_LANES];
	v_compute_addresses((const uint32_t *)environment->texels, offsets, addresses);
	const struct vquad pair = v_load_quads(addresses);
	struct vec3 texels[2];
	UNROLLED
	for (int i = 0; i < 2; i++)
		texels[i] = (struct vec3){ { (vfloat)(pair.component[2 * i] << 16),
					     (vfloat)pair.component[2 * i],
					     (vfloat)pair.component[2 * i + 1] } };
	return vec3_lerp(texels[0], texels[1], weight);
}

BC_INLINE struct vec3 filter_slice(const struct bc_environment *environment,
				   const struct environment_taps *taps)
{
	return vec3_lerp(filter_row(environment, taps->upper, taps->weight[0]),
			 filter_row(environment, taps->lower, taps->weight[0]), taps->weight[1]);
}

void sample_environment(struct pbr_batch *batch)
{
	const struct bc_environment *environment = batch->state->view->environment;
	struct environment_taps smoother[BATCH_VECTORS], rougher[BATCH_VECTORS];
	vfloat rougher_weights[BATCH_VECTORS];
	unsigned blended = 0;
	for (int i = 0; i < batch->count; i++) {
		vfloat uv[2];
		encode_octahedral(batch->fragments[i].reflection.direction, uv);
		const vfloat shifted = f_clamp(batch->fragments[i].reflection.roughness *
							       (BC_ENVIRONMENT_SLICES - 1) +
						       SLICE_TOLERANCE,
					       0, BC_ENVIRONMENT_SLICES - 1);
		const vint slice = f_truncate(shifted);
		const vfloat weight =
			f_at_least(shifted - f_from_int(slice) - 2 * SLICE_TOLERANCE, 0) *
			(1 / (1 - 2 * SLICE_TOLERANCE));
		compute_taps(&smoother[i], environment, uv, slice);
		const vint has_weight = -(vint)weight;
		if (!v_any_negative(has_weight))
			continue;
		blended |= 1U << i;
		rougher_weights[i] = weight;
		compute_taps(&rougher[i], environment, uv, slice + (has_weight >> 31));
	}
	READ_BACK(smoother);
	READ_BACK(rougher);
	for (int i = 0; i < batch->count; i++)
		batch->fragments[i].reflected = filter_slice(environment, &smoother[i]);
	EACH_BIT (i, blended)
		batch->fragments[i].reflected =
			vec3_lerp(batch->fragments[i].reflected,
				  filter_slice(environment, &rougher[i]), rougher_weights[i]);
}

/* Harmonics ring below 0 opposite a sun. */
BC_INLINE vfloat get_irradiance(const float terms[BC_TERM_COUNT], struct vec3 normal)
{
	const vfloat x = normal.c[0], y = normal.c[1], z = normal.c[2];
	const vfloat along_x = terms[BC_TERM_X] + terms[BC_TERM_XX] * x + terms[BC_TERM_XY] * y +
			       terms[BC_TERM_XZ] * z;
	const vfloat along_y = terms[BC_TERM_Y] + terms[BC_TERM_YY] * y + terms[BC_TERM_YZ] * z;
	return f_at_least(terms[BC_TERM_1] + terms[BC_TERM_Z] * z + along_x * x + along_y * y, 0);
}

/* Sets the direction along which highlights stretch, and returns the bent normal whose reflection
 * stands in for the stretched lobe. */
BC_INLINE struct vec3 evaluate_anisotropy(const struct bc_pbr_state *state,
					  struct fragment *fragment)
{
	const float cosine = state->anisotropy_direction[0], sine = state->anisotropy_direction[1];
	vfloat x = f_broadcast(1), y = {};
	fragment->anisotropy = f_broadcast(state->anisotropy);
	if (has_map(state, BC_MAP_ANISOTROPY)) {
		const struct vec3 texel = get_direction(state, fragment, BC_MAP_ANISOTROPY);
		x = texel.c[0];
		y = texel.c[1];
		fragment->anisotropy *= 0.5f + 0.5f * texel.c[2];
	}
	fragment->anisotropy_axis =
		vec3_normalize(vec3_add_scaled(vec3_scale(fragment->tangent, cosine * x - sine * y),
					       fragment->bitangent, sine * x + cosine * y));
	const struct vec3 across =
		vec3_cross(fragment->geometric_normal, fragment->anisotropy_axis);
	const struct vec3 facing =
		vec3_add_scaled(fragment->view, across, -vec3_dot(across, fragment->view));
	vfloat kept = 1 - fragment->anisotropy * (1 - fragment->roughness);
	kept *= kept;
	return vec3_normalize(vec3_lerp(facing, fragment->normal, kept * kept));
}

void gather_environment_light(struct pbr_batch *batch)
{
	const struct bc_pbr_state *state = batch->state;
	const struct bc_environment *environment = state->view->environment;
	EACH_FRAGMENT (fragment, batch) {
		const struct vec3 normal = state->features & BC_PBR_ANISOTROPY
						   ? evaluate_anisotropy(state, fragment)
						   : fragment->normal;
		fragment->reflection = get_reflection(normal, fragment->view, fragment->roughness);
	}
	sample_environment(batch);
	EACH_FRAGMENT (fragment, batch) {
		EACH_COMPONENT (k) {
			fragment->diffuse.c[k] =
				get_irradiance(environment->irradiance[k], fragment->normal);
			fragment->radiance.c[k] =
				fragment->specular_weight.c[k] * fragment->reflected.c[k] +
				fragment->diffuse_weight.c[k] * fragment->diffuse.c[k];
		}
	}
}
