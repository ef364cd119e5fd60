/* Evaluates each fragment's attribute planes, with perspective correction. */
#include "render/kernel/pbr/setup_layout.h"
#include "render/kernel/pbr/shader.h"

/* The fourth root of this times the normal's squared change per fragment is the least roughness. */
#define SPECULAR_FILTER_VARIANCE 0.12f

struct group {
	vfloat origin, dx, dy, extra;
};

struct interpolator {
	const uint32_t *setup[BC_LANES];
	vfloat x, y, w;
	struct group q;
};

BC_INLINE struct group load_group(const struct interpolator *interpolator, uint32_t offset)
{
	const uint32_t *addresses[BC_LANES];
	EACH_LANE (lane)
		addresses[lane] = interpolator->setup[lane] + offset;
	const struct vquad quad = v_load_quads(addresses);
	return (struct group){ (vfloat)quad.component[0], (vfloat)quad.component[1],
			       (vfloat)quad.component[2], (vfloat)quad.component[3] };
}

BC_INLINE vfloat evaluate(const struct interpolator *interpolator, struct group plane)
{
	return plane.origin + plane.dx * interpolator->x + plane.dy * interpolator->y;
}

BC_INLINE vfloat interpolate(const struct interpolator *interpolator, uint32_t offset)
{
	return evaluate(interpolator, load_group(interpolator, offset)) * interpolator->w;
}

/* Differentiates by the quotient rule. */
BC_INLINE void interpolate_uv(const struct interpolator *interpolator, struct group plane, int axis,
			      struct uv_gradients *gradients)
{
	const vfloat value = evaluate(interpolator, plane) * interpolator->w;
	gradients->uv[axis] = value;
	gradients->dx[axis] = (plane.dx - value * interpolator->q.dx) * interpolator->w;
	gradients->dy[axis] = (plane.dy - value * interpolator->q.dy) * interpolator->w;
}

BC_INLINE void interpolate_normal(struct interpolator *interpolator, float filter_variance,
				  struct fragment *fragment)
{
	const struct group x = load_group(interpolator, PBR_NORMAL_X);
	const struct group y = load_group(interpolator, PBR_NORMAL_Y);
	interpolator->q = load_group(interpolator, PBR_Q);
	const struct group z = { x.extra, y.extra, interpolator->q.extra, {} };
	const struct vec3 normal = { { evaluate(interpolator, x), evaluate(interpolator, y),
				       evaluate(interpolator, z) } };
	const vfloat inverse_length = vec3_inverse_length(normal);
	fragment->geometric_normal = vec3_scale(normal, inverse_length);

	const struct vec3 dx = { { x.dx, y.dx, z.dx } }, dy = { { x.dy, y.dy, z.dy } };
	const vfloat variance = (vec3_dot(dx, dx) + vec3_dot(dy, dy)) *
				(inverse_length * inverse_length * filter_variance);
	/* A quarter of the exponent is about the fourth root. */
	fragment->min_roughness =
		(vfloat)(((vint)variance >> 2) + (0x3f800000 - (0x3f800000 >> 2)));
}

BC_INLINE void interpolate_tangent_frame(const struct interpolator *interpolator, vfloat z_origin,
					 vfloat z_dx, struct fragment *fragment)
{
	const struct group x = load_group(interpolator, PBR_TANGENT_X);
	const struct group y = load_group(interpolator, PBR_TANGENT_Y);
	const struct group z = { z_origin, z_dx, x.extra, {} };
	const struct vec3 normal = fragment->geometric_normal;
	const struct vec3 tangent = { { evaluate(interpolator, x), evaluate(interpolator, y),
					evaluate(interpolator, z) } };
	fragment->tangent =
		vec3_normalize(vec3_add_scaled(tangent, normal, -vec3_dot(tangent, normal)));
	fragment->bitangent = vec3_scale(vec3_cross(normal, fragment->tangent), y.extra);
}

BC_INLINE void interpolate_optional(const struct interpolator *interpolator, unsigned attributes,
				    struct fragment *fragment)
{
	const struct pbr_setup_layout layout = get_pbr_setup_layout(attributes);
	if (attributes & BC_PBR_UV0) {
		const struct group u = load_group(interpolator, PBR_U);
		const struct group v = load_group(interpolator, PBR_V);
		interpolate_uv(interpolator, u, 0, &fragment->uv_sets[0]);
		interpolate_uv(interpolator, v, 1, &fragment->uv_sets[0]);
		if (attributes & BC_PBR_TANGENT)
			interpolate_tangent_frame(interpolator, u.extra, v.extra, fragment);
	}
	for (int axis = 0; attributes & BC_PBR_UV1 && axis < 2; axis++)
		interpolate_uv(interpolator,
			       load_group(interpolator, layout.uv1 + 4 * (uint32_t)axis), axis,
			       &fragment->uv_sets[1]);
	for (uint32_t k = 0; attributes & BC_PBR_COLOR && k < 4; k++)
		*(k < 3 ? &fragment->vertex_color.c[k] : &fragment->vertex_alpha) =
			f_saturate(interpolate(interpolator, layout.color + 4 * k));
	if (attributes & BC_PBR_DEPTH)
		fragment->position.c[2] = -interpolate(interpolator, layout.depth);
}

void interpolate_attributes(struct pbr_batch *batch, const struct pbr_fragment_list *list,
			    int first)
{
	const struct bc_pbr_view *view = batch->state->view;
	const unsigned attributes = batch->state->attributes;
	/* A coarse fragment is evaluated at the center of its quad. */
	const uint32_t position_mask = list->coarse ? 126 : 127;
	const float center = list->coarse ? 0.5f : 0;
	const float filter_variance = SPECULAR_FILTER_VARIANCE * (list->coarse ? 4 : 1);
	const float to_plane = center - (float)list->plane_origin;
	const float to_frame[2] = { center + (float)list->tile_position[0],
				    center + (float)list->tile_position[1] };
	EACH_FRAGMENT (fragment, batch) {
		struct interpolator interpolator;
		const vint location = v_load(list->locations + first);
		const vfloat x = f_from_int(location >> LOCATION_X_SHIFT & position_mask);
		const vfloat y = f_from_int(location >> LOCATION_Y_SHIFT & position_mask);
		v_compute_addresses(list->setup_data, list->setup_offsets + first,
				    interpolator.setup);
		first += BC_LANES;
		interpolator.x = x + to_plane;
		interpolator.y = y + to_plane;
		interpolate_normal(&interpolator, filter_variance, fragment);
		if (attributes) {
			/* A sliver's plane may reach 0 at the pixel's center, which lies outside
			 * it. */
			interpolator.w =
				1 / f_at_least(evaluate(&interpolator, interpolator.q), 1e-6f);
			interpolate_optional(&interpolator, attributes, fragment);
		}

		vfloat ray[2];
		UNROLLED
		for (int k = 0; k < 2; k++)
			ray[k] = view->to_ray[k][2] + view->to_ray[k][0] * (x + to_frame[0]) +
				 view->to_ray[k][1] * (y + to_frame[1]);
		fragment->view = vec3_normalize(
			(struct vec3){ { ray[0] * -view->perspective, ray[1] * -view->perspective,
					 f_broadcast(1) } });
		for (int k = 0; attributes & BC_PBR_DEPTH && k < 2; k++)
			fragment->position.c[k] =
				ray[k] * (view->ortho_distance -
					  fragment->position.c[2] * view->perspective);
	}
}
