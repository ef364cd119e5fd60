/* KHR_materials_transmission and KHR_materials_volume: the backdrop, seen along the refracted ray,
 * takes the place of diffuse light. */
#include "render/kernel/pbr/shader.h"
#include "render/kernel/pbr/tone_map.h"

#define BACKDROP_IMAGE BC_MAP_COUNT

/* Where the refracted ray leaves a volume of this thickness. */
BC_INLINE struct vec3 get_exit_point(const struct fragment *fragment, float ior, vfloat thickness)
{
	const float eta = 1 / ior;
	const vfloat cosine = fragment->n_dot_v;
	const vfloat refracted = f_sqrt(f_at_least(1 - eta * eta * (1 - cosine * cosine), 0));
	const struct vec3 inside =
		vec3_add_scaled(fragment->position, fragment->view, -eta * thickness);
	return vec3_add_scaled(inside, fragment->normal, (eta * cosine - refracted) * thickness);
}

BC_INLINE vfloat project(const struct bc_pbr_view *view, struct vec3 point, int axis)
{
	const float *row = view->to_pixel[axis];
	return row[2] + (row[0] * point.c[0] + row[1] * point.c[1]) /
				(view->ortho_distance - point.c[2] * view->perspective);
}

/* The backdrop is drawn only within max_refraction of the surface, and within the frame. */
BC_INLINE vfloat get_backdrop_coordinate(const struct bc_pbr_state *state, struct vec3 entry,
					 struct vec3 exit, int axis)
{
	const struct bc_pbr_view *view = state->view;
	vfloat pixel = project(view, entry, axis);
	if (state->thickness > 0)
		pixel += f_clamp(project(view, exit, axis) - pixel, -state->max_refraction,
				 state->max_refraction);
	return (f_clamp(pixel, 0, view->last_pixel[axis]) + 0.5f) *
	       (1 / view->backdrop_sampler.size[axis]);
}

void apply_transmission(struct pbr_batch *batch)
{
	const struct bc_pbr_state *state = batch->state;
	const struct bc_pbr_view *view = state->view;
	const float blur =
		bc_pbr_get_transmitted_roughness(state->ior) * view->backdrop_blur_levels;
	EACH_FRAGMENT (fragment, batch) {
		const vfloat depth = get_scalar(state, fragment, BC_MAP_THICKNESS, 1);
		const struct vec3 exit =
			get_exit_point(fragment, state->ior, depth * state->thickness);
		for (int axis = 0; axis < 2; axis++)
			fragment->lookup.uv[axis] =
				get_backdrop_coordinate(state, fragment->position, exit, axis);
		fragment->lookup.level = get_roughness(state, fragment) * blur;
		EACH_COMPONENT (k)
			fragment->transmittance.c[k] = f_exp2(depth * state->log_transmittance[k]);
	}
	struct bc_pbr_sampler sampler = view->backdrop_sampler;
	sampler.image_mask = sampler.srgb_mask = 1U << BACKDROP_IMAGE;
	sample_images(batch, &sampler,
		      (const uint32_t *const[]){ [BACKDROP_IMAGE] = view->backdrop });
	EACH_FRAGMENT (fragment, batch) {
		const struct vec3 behind =
			invert_tone_map(decode_srgb_texel(&fragment->texels[BACKDROP_IMAGE]));
		fragment->transmission =
			get_scalar(state, fragment, BC_MAP_TRANSMISSION, state->transmission);
		EACH_COMPONENT (k)
			fragment->radiance.c[k] +=
				fragment->diffuse_weight.c[k] * fragment->transmission *
				(behind.c[k] * fragment->transmittance.c[k] * (1 / view->exposure) -
				 fragment->diffuse.c[k]);
	}
}
