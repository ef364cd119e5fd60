#include "render/kernel/shade/patch_setup.h"

#include "render/kernel/shade/batch.h"

#define TEXEL (1 << PATCH_TEXEL_BITS)

/* Up to these sums of the relative changes of q per pixel, interpolation is within 0.1 pixel of
 * perspective: without a quadratic term, and with one. */
#define MAX_LINEAR_Q_SLOPE (1.0 / 80)
#define MAX_Q_SLOPE (1.0 / 25)
#define Q_SLOPE_BITS 20

/* How far the normal may turn across a block, in radians, for an error of about one 8-bit level.
 * The lighting curves most in the highlight, and has a crease at the terminator. */
#define MAX_ANGLE 0.16
#define MAX_HIGHLIGHT_ANGLE 0.07
#define MAX_TERMINATOR_ANGLE 0.03
#define SQUARED_SLOPE(angle)                                                                       \
	R_CONSTANT((angle) * (angle) / (BC_BLOCK_SIZE * BC_BLOCK_SIZE), 2 * UNIT_BITS)

/* Corner c is at x[c % 2] and y[c / 2]. */
struct corners {
	vreal x[2], y[2];
};

#define EACH_CORNER(c)                                                                             \
	UNROLLED                                                                                   \
	for (int(c) = 0; (c) < 4; (c)++)

BC_INLINE void store_field(struct patch *patches, size_t offset, struct vquad field)
{
	v_store_quads((uint32_t *)((char *)patches + offset), sizeof *patches / sizeof(uint32_t),
		      field);
}

BC_INLINE vint divide_by_block_size(vint delta)
{
	return v_shift_right_signed(delta + BC_BLOCK_SIZE / 2, BLOCK_SIZE_BITS);
}

/* From the corner values of each half. Returns the fields of struct interpolant. */
BC_INLINE struct vquad make_interpolant(const vint low[4], const vint high[4])
{
	const vint *const halves[2] = { low, high };
	struct vquad fields = {
		{ {}, {}, v_broadcast_u32(DELTA_BIAS + BC_BLOCK_SIZE / 2 * 0x10001) }
	};
	UNROLLED
	for (int half = 0; half < 2; half++) {
		const vint *value = halves[half], left_delta = value[2] - value[0];
		fields.component[0] += value[0] << 16 * half;
		fields.component[1] += divide_by_block_size(value[1] - value[0]) << 16 * half;
		fields.component[2] += left_delta << 16 * half;
		fields.component[3] += divide_by_block_size(value[3] - value[1] - left_delta)
				       << 16 * half;
	}
	return fields;
}

BC_INLINE vint get_minimum(const vint values[4])
{
	return v_min(v_min(values[0], values[1]), v_min(values[2], values[3]));
}

BC_INLINE vint get_maximum(const vint values[4])
{
	return v_max(v_max(values[0], values[1]), v_max(values[2], values[3]));
}

/* Replaces the light of the smooth lanes. Returns a negative value in those that are too curved. */
BC_INLINE vint set_up_lighting(const struct lane_setup *lanes, struct vquad constants,
			       const struct corners *corners, struct vquad *light)
{
	struct plane planes[3];
	fetch_normal_planes(lanes, constants, planes);
	vint diffuse[4], specular[4];
	vreal normals[4][3];
	struct vinverse_length lengths[4];
	EACH_CORNER (c) {
		UNROLLED
		for (int k = 0; k < 3; k++)
			normals[c][k] =
				evaluate_plane(planes[k], corners->x[c % 2], corners->y[c / 2]);
		lengths[c] = r_inverse_length(normals[c]);
	}
	EACH_CORNER (c) {
		const vint packed = compute_lighting(r_normalize(normals[c][0], lengths[c]),
						     r_normalize(normals[c][1], lengths[c]), true);
		diffuse[c] = v_min(packed & 0xffff, v_broadcast(0xffff - INTERPOLANT_TOLERANCE));
		specular[c] = packed >> 16;
	}

	/* The first test keeps the second from overflowing in fixed point. */
	const vreal max_step = r_multiply(
		r_max(r_max(r_abs(normals[0][0]), r_abs(normals[0][1])), r_abs(normals[0][2])),
		R_CONSTANT(1.0 / 32, 16), 16);
	vint accepted = v_broadcast(-1);
	vreal squared_slope = {};
	UNROLLED
	for (int k = 0; k < 3; k++) {
		const vreal dx = r_abs(planes[k].dx), dy = r_abs(planes[k].dy);
		const vreal slope = r_normalize(dx + dy, lengths[0]);
		accepted &= r_greater(max_step, dx) & r_greater(max_step, dy);
		squared_slope += r_multiply_short(slope, slope, 0);
	}
	const vint ambient = v_broadcast(AMBIENT_FACTOR + 1);
	const vint has_highlight = v_greater(get_maximum(specular),
					     v_broadcast(NO_SPECULAR + (1 << COLOR_FRACTION_BITS)));
	const vint has_terminator =
		v_greater(ambient, get_minimum(diffuse)) & v_greater(get_maximum(diffuse), ambient);
	accepted &= r_greater(r_select(has_terminator, SQUARED_SLOPE(MAX_TERMINATOR_ANGLE),
				       r_select(has_highlight, SQUARED_SLOPE(MAX_HIGHLIGHT_ANGLE),
						SQUARED_SLOPE(MAX_ANGLE))),
			      squared_slope);

	const vint smooth = has_bit(lanes->visibility, SMOOTH_BIT);
	const struct vquad interpolant = make_interpolant(diffuse, specular);
	UNROLLED
	for (int i = 0; i < 4; i++)
		light->component[i] =
			v_select(smooth, interpolant.component[i], light->component[i]);
	return smooth & ~accepted;
}

/* One axis of a patch's texture positions. The last two are negative if true. */
struct texture_axis {
	vint position[4], bend[2], extent;
	vint origin; /* of the positions, in the level */
	vint low,
		high; /* the range of positions in the level that needs no wrapping, from origin */
	vint rejected, wraps;
};

BC_INLINE vint to_texel_position(vreal coordinate, vint size)
{
	return r_to_int(r_multiply(coordinate, r_from_int(size * TEXEL, 0), UV_BITS), 0, 0);
}

BC_INLINE vint get_repeat_mask(vint mode, int axis)
{
	return v_sign_mask(has_bit(mode, MODE_REPEATS_BIT(axis)));
}

/* Unless may_wrap is set, no lane has MODE_WRAPS_BIT. steep is a mask. */
BC_INLINE struct texture_axis set_up_axis(const struct uv_sample points[4], const vreal q_slope[2],
					  vint mode, vint size, int axis, bool may_wrap, vint steep)
{
	const vint bits = may_wrap ? mode & MODE_UV_BITS : v_broadcast(UV_BITS);
	const vreal one = r_shift_left(R_CONSTANT(1, 0), bits), first = points[0].uv[axis];
	vreal wrapped = r_shift_left(r_clamp(first, -one, one + one), UV_BITS - bits);
	vint inset = v_broadcast(TEXEL / 2);
	struct texture_axis result = {};
	if (may_wrap) {
		const vint repeats = get_repeat_mask(mode, axis);
		wrapped = r_select(repeats, r_fraction(first, bits, UV_BITS), wrapped);
		inset = (inset +
			 (v_sign_mask(has_bit(mode, MODE_AVOIDS_BORDER_BIT(axis))) & TEXEL / 2)) &
			~repeats;
		result.rejected = has_bit(mode, MODE_MIRRORS_BIT(axis));
	}

	/* Positions count from the center of the border texel, and are rounded to a weight. */
	vint *position = result.position;
	position[0] = v_broadcast(0);
	UNROLLED
	for (int c = 1; c < 4; c++) {
		const vreal delta = points[c].uv[axis] - first;
		result.rejected |= ~r_greater(one, r_abs(delta));
		position[c] = to_texel_position(r_shift_left(delta, UV_BITS - bits), size);
	}
	/* Perspective bends a coordinate to one side of its chord, by up to twice these. An offset
	 * halves the error, unless the patch is steep enough for a quadratic term. */
	const vint bend[2] = {
		r_to_int(r_multiply(r_from_int(position[1] + position[3] - position[2], 0),
				    q_slope[BC_X], Q_SLOPE_BITS),
			 0, 0),
		r_to_int(r_multiply(r_from_int(position[2] + position[3] - position[1], 0),
				    q_slope[BC_Y], Q_SLOPE_BITS),
			 0, 0),
	};
	vint margin = v_broadcast(INTERPOLANT_TOLERANCE);
	if (v_any_negative(steep)) {
		margin += (2 * (v_abs(bend[BC_X]) + v_abs(bend[BC_Y])) + INTERPOLANT_TOLERANCE) &
			  steep;
		result.bend[BC_X] = divide_by_block_size(bend[BC_X]) & steep;
		result.bend[BC_Y] = divide_by_block_size(bend[BC_Y]) & steep;
	}
	const vint start = to_texel_position(wrapped, size) + ((bend[BC_X] + bend[BC_Y]) & ~steep) +
			   (TEXEL / 2 + (TEXEL >> (WEIGHT_BITS + 1)));
	const vint lowest = start + get_minimum(position) - margin;
	result.origin = lowest & (uint32_t)-TEXEL;
	const vint offset = start - result.origin;
	result.extent = offset + get_maximum(position) + margin;
	result.rejected |= result.extent | (0xffff - result.extent) |
			   (0x7f00 - v_max(v_abs(position[2]), v_abs(position[3] - position[1])));
	result.low = inset - result.origin;
	result.high = size * TEXEL + (TEXEL - 1) - v_max(inset - 1, v_broadcast(0)) - result.origin;
	result.wraps = (lowest - inset) | (result.high - result.extent) | steep;
	EACH_CORNER (c)
		position[c] += offset;
	return result;
}

/* Stores the fields that only PATCH_WRAPS needs. Returns a negative value in the lanes that are
 * rejected: those that span over two periods, or lie far outside a level that does not repeat. */
BC_INLINE vint set_up_wrapping(const struct texture_axis axes[2],
			       const struct texture_mapping *mapping, struct patch *patches)
{
	vint rejected = {}, fields[4][2];
	UNROLLED
	for (int i = BC_X; i <= BC_Y; i++) {
		const vint repeats = get_repeat_mask(mapping->mode, i);
		const vint period = mapping->size >> 16 * i & 0xffff & repeats;
		vint base = v_shift_right_signed(axes[i].origin, PATCH_TEXEL_BITS);
		base += period & v_sign_mask(base);
		fields[0][i] = base;
		fields[1][i] = period;
		fields[2][i] = v_max(axes[i].low, v_broadcast(0)) & ~repeats;
		fields[3][i] = v_min(axes[i].high, v_broadcast(0xffff)) | repeats;
		rejected |= v_select(
			repeats,
			base | (period + period - base - (axes[i].extent >> PATCH_TEXEL_BITS)),
			(0xffff - axes[i].low) | axes[i].high);
	}
	struct vquad packed;
	UNROLLED
	for (int i = 0; i < 4; i++)
		packed.component[i] = u16x2_pack(fields[i][BC_X], fields[i][BC_Y]);
	store_field(patches, offsetof(struct patch, base), packed);
	UNROLLED
	for (int i = BC_X; i <= BC_Y; i++)
		packed.component[i] = axes[BC_X].bend[i] + (axes[BC_Y].bend[i] << 16);
	store_field(patches, offsetof(struct patch, bend), packed);
	return rejected & (axes[BC_X].wraps | axes[BC_Y].wraps);
}

/* Whether |dx| + |dy| is less than limit. The sum itself could overflow in fixed point. */
BC_INLINE vint is_slope_below(struct plane plane, vreal limit)
{
	return r_greater(limit, r_abs(plane.dx)) &
	       r_greater(limit - r_abs(plane.dx), r_abs(plane.dy));
}

/* Stores the texture fields, and returns the flags that depend on them. */
BC_INLINE vint set_up_texture(const struct lane_setup *lanes, const struct corners *corners,
			      struct patch *patches)
{
	struct texture_mapping mapping = fetch_texture_mapping(lanes);
	const struct uv_planes *planes = &mapping.planes;
	const vint mode = mapping.mode;
	if (v_any_negative(has_bit(mode, MODE_LEVEL_VARIES_BIT))) {
		const vreal half_block = R_CONSTANT(BC_BLOCK_SIZE / 2.0, 0);
		const struct uv_sample center = interpolate_uv(planes, corners->x[0] + half_block,
							       corners->y[0] + half_block);
		alignas(vint) uint32_t levels[BC_LANES];
		v_store(levels, select_level(planes, &center, mode, mapping.size));
		load_levels(lanes, levels, &mapping.size, &mapping.offset);
	}
	struct uv_sample points[4];
	EACH_CORNER (c)
		points[c] = interpolate_uv(planes, corners->x[c % 2], corners->y[c / 2]);
	/* Half the relative changes of q per pixel, at the center. */
	const vreal q = evaluate_plane(planes->q, corners->x[0], corners->y[0]);
	const struct vreciprocal center =
		r_reciprocal(q + r_multiply_short(planes->q.dx + planes->q.dy,
						  R_CONSTANT(BC_BLOCK_SIZE / 2.0, 0), 0));
	const vreal q_slope[2] = {
		r_multiply(r_divide(planes->q.dx, center, Q_SLOPE_BITS), R_CONSTANT(0.5, 1), 1),
		r_multiply(r_divide(planes->q.dy, center, Q_SLOPE_BITS), R_CONSTANT(0.5, 1), 1)
	};
	const vint steep =
		~is_slope_below(planes->q, r_multiply(q, R_CONSTANT(MAX_LINEAR_Q_SLOPE, 16), 16));
	const vint width = mapping.size & 0xffff, pitch = width + 2;
	const bool may_wrap = v_any_negative(has_bit(mode, MODE_WRAPS_BIT));
	const struct texture_axis axes[2] = { set_up_axis(points, q_slope, mode, width, BC_X,
							  may_wrap, steep),
					      set_up_axis(points, q_slope, mode, mapping.size >> 16,
							  BC_Y, may_wrap, steep) },
				  *x = &axes[BC_X], *y = &axes[BC_Y];
	store_field(patches, offsetof(struct patch, position),
		    make_interpolant(x->position, y->position));

	vint rejected = x->rejected | y->rejected;
	const vint wraps = x->wraps | y->wraps;
	if (v_any_negative(wraps))
		rejected |= set_up_wrapping(axes, &mapping, patches);
	const vint base_offset =
		(y->origin >> PATCH_TEXEL_BITS) * pitch + (x->origin >> PATCH_TEXEL_BITS);
	store_field(patches, offsetof(struct patch, pitch),
		    (struct vquad){ { pitch, mapping.offset + (base_offset & ~v_sign_mask(wraps)),
				      x->position[3] >> PATCH_TEXEL_BITS,
				      (y->extent >> PATCH_TEXEL_BITS) + 2 } });
	EACH_LANE (lane)
		patches[lane].texels = get_texture_reference(lanes->setup[lane]).texels;

	rejected |= ~is_slope_below(planes->q, r_multiply(q, R_CONSTANT(MAX_Q_SLOPE, 16), 16)) |
		    (has_bit(mode, MODE_NEAREST_BIT) & v_equal(mapping.offset, v_broadcast(0)));
	return (v_sign_mask(rejected) & PATCH_REJECTED) | (v_sign_mask(wraps) & PATCH_WRAPS);
}

void set_up_patches(const struct tile *tile, struct patch_list *list)
{
	v_store(list->visibility + list->count, v_broadcast(0));
	v_store(list->origin + list->count, v_broadcast(0));
	for (int first = 0; first < list->count; first += BC_LANES) {
		struct patch *patches = list->patches + first;
		const vint visibility = v_load(list->visibility + first),
			   origin = v_load(list->origin + first);
		struct corners corners;
		UNROLLED
		for (uint32_t i = 0; i < 2; i++) {
			corners.x[i] =
				(vreal)to_plane_coordinate((origin & 0xffff) + i * BC_BLOCK_SIZE);
			corners.y[i] =
				(vreal)to_plane_coordinate((origin >> 16) + i * BC_BLOCK_SIZE);
		}
		alignas(vint) uint32_t offsets[BC_LANES];
		struct lane_setup lanes = { .visibility = visibility };
		v_store(offsets, visibility & SETUP_OFFSET_MASK);
		READ_BACK(offsets);
		v_compute_addresses(tile->setup_data, offsets, lanes.setup);
		const struct vquad constants = fetch_setup_field(&lanes, SETUP_CONSTANTS);

		const vint smooth = v_sign_mask(has_bit(visibility, SMOOTH_BIT)),
			   textured = v_sign_mask(has_bit(visibility, TEXTURED_BIT));
		vint flags = (v_sign_mask(has_bit(visibility, COLORED_BIT)) & PATCH_REJECTED) |
			     (smooth & PATCH_SMOOTH);
		struct vquad light = {
			{ constants.component[1], {}, v_broadcast_u32(DELTA_BIAS) }
		};
		if (v_any_negative(smooth))
			flags |= v_sign_mask(set_up_lighting(&lanes, constants, &corners, &light)) &
				 PATCH_CURVED;
		store_field(patches, offsetof(struct patch, light), light);

		if (v_any_negative(textured)) {
			v_store(offsets, visibility & SETUP_OFFSET_MASK & textured);
			READ_BACK(offsets);
			v_compute_addresses(tile->setup_data, offsets, lanes.setup);
			flags |= (set_up_texture(&lanes, &corners, patches) | PATCH_TEXTURED) &
				 textured;
		}
		store_field(patches, offsetof(struct patch, visibility),
			    (struct vquad){ { visibility, flags, constants.component[0],
					      constants.component[2] } });
	}
}
