/* Texture addressing: wrapping, mip level selection and the taps of the bilinear filter. */
#include "render/kernel/shade/sampler.h"

/* One row's texture coordinates, before the perspective division. */
struct texture_coordinates {
	vreal q, uv[2];
	vint mode, size, offset;
	uint32_t level[BC_LANES]; /* with a varying level, the index to load */
};

BC_INLINE vreal wrap_coordinate(vreal coordinate, vint mode, int axis)
{
	const vint bits = mode & MODE_UV_BITS;
	const vreal one = R_CONSTANT(1, UV_BITS);
	if (v_movemask(has_bit(mode, MODE_REPEATS_BIT(axis))) == ALL_LANES)
		return r_fraction(coordinate, bits, UV_BITS);
	vreal clamped = r_clamp(coordinate, R_CONSTANT(0, 0), r_shift_left(R_CONSTANT(1, 0), bits));
	vreal wrapped = r_select(has_bit(mode, MODE_REPEATS_BIT(axis)),
				 r_fraction(coordinate, bits, UV_BITS),
				 r_shift_left(clamped, UV_BITS - bits));
	vint mirrors = has_bit(mode, MODE_MIRRORS_BIT(axis));
	if (!v_any_negative(mirrors))
		return wrapped;
	vreal half = r_fraction(r_multiply(coordinate, R_CONSTANT(0.5, 1), 1), bits, UV_BITS);
	return r_select(mirrors, one - r_abs(half + half - one), wrapped);
}

struct level {
	vreal size[2]; /* in filter weight units */
	vint offset, pitch;
};

BC_INLINE struct level make_level(vint size, vint offset)
{
	const vint width = size & 0xffff, height = size >> 16;
	return (struct level){ { r_from_int(width << WEIGHT_BITS, 0),
				 r_from_int(height << WEIGHT_BITS, 0) },
			       offset,
			       width + 2 };
}

/* In filter weight units. The clamp keeps every address inside the level despite rounding. */
BC_INLINE vint to_texel_coordinate(const struct level *level, vreal coordinate, int axis)
{
	vreal inside = r_clamp(coordinate, R_CONSTANT(0, 0), R_CONSTANT(1, UV_BITS));
	return r_to_int(r_multiply(inside, level->size[axis], UV_BITS), 0, 0);
}

/* Minus half a texel to reach texel centers, plus one texel for the border. */
#define BORDER_OFFSET (1 << (WEIGHT_BITS - 1))

/* Moves a texel coordinate to a texel center where the sampler requires it. */
BC_INLINE vint apply_filter_mode(const struct level *level, vreal coordinate, vint position,
				 vint mode, int axis)
{
	const vint half = v_broadcast(1 << (WEIGHT_BITS - 1));
	const vint nearest =
		has_bit(mode, MODE_NEAREST_BIT) & v_equal(level->offset, v_broadcast(0));
	/* The rounding of position would visibly move the edges of large texels. */
	const vreal inside = r_clamp(coordinate, R_CONSTANT(0, 0), R_CONSTANT(1, UV_BITS));
	const vint texel = r_to_int(r_multiply(inside, level->size[axis], UV_BITS - 8), 8, 8) >>
			   (8 + WEIGHT_BITS);
	position = v_select(nearest, (texel << WEIGHT_BITS) + half, position);
	return v_select(nearest | has_bit(mode, MODE_AVOIDS_BORDER_BIT(axis)),
			v_clamp(position, half, r_to_int(level->size[axis], 0, 0) - half),
			position);
}

BC_INLINE void compute_taps(struct taps *taps, const struct level *level, const vreal uv[2],
			    vint mode, bool wraps)
{
	const uint32_t filter_bits = 1U << MODE_NEAREST_BIT | 3U << MODE_AVOIDS_BORDER_BIT(0);
	vint x = to_texel_coordinate(level, uv[BC_X], BC_X),
	     y = to_texel_coordinate(level, uv[BC_Y], BC_Y);
	if (wraps && v_any_negative(-(mode & filter_bits))) {
		x = apply_filter_mode(level, uv[BC_X], x, mode, BC_X);
		y = apply_filter_mode(level, uv[BC_Y], y, mode, BC_Y);
	}
	x += BORDER_OFFSET;
	y += BORDER_OFFSET;
	const vint upper = level->offset + (y >> WEIGHT_BITS) * level->pitch + (x >> WEIGHT_BITS);
	v_store(taps->upper, upper);
	v_store(taps->lower, upper + level->pitch);
	taps->weights = pack_weights(x, y << (31 - WEIGHT_BITS));
}

/* Returns whether coordinates has levels to load. */
BC_INLINE bool interpolate_coordinates(const struct shading_batch *batch, int i,
				       struct texture_coordinates *coordinates)
{
	const struct packet *packet = &batch->packets[i];
	const struct lane_setup lanes = get_lane_setup(batch, i);
	const struct texture_mapping mapping = fetch_texture_mapping(&lanes);
	const struct uv_planes *planes = &mapping.planes;
	const vreal x = get_packet_x(batch, packet);
	const bool varies = v_any_negative(has_bit(mapping.mode, MODE_LEVEL_VARIES_BIT));
	for (int row = 0; row < get_row_count(batch->kind); row++) {
		const vreal y = get_packet_y(batch, packet, row);
		if (varies) {
			const struct uv_sample position = interpolate_uv(planes, x, y);
			v_store(coordinates[row].level,
				select_level(planes, &position, mapping.mode, mapping.size));
		}
		coordinates[row].q = evaluate_plane(planes->q, x, y);
		coordinates[row].uv[0] = evaluate_plane(planes->uv[0], x, y);
		coordinates[row].uv[1] = evaluate_plane(planes->uv[1], x, y);
		coordinates[row].mode = mapping.mode;
		coordinates[row].size = mapping.size;
		coordinates[row].offset = mapping.offset;
	}
	return varies;
}

static void compute_perspective_taps(struct taps *taps, struct texture_coordinates *coordinates,
				     int count)
{
	for (struct texture_coordinates *row = coordinates; row < coordinates + count; row++) {
		const struct vreciprocal q = r_reciprocal(row->q);
		row->uv[0] = r_divide(row->uv[0], q, ATTRIBUTE_BITS);
		row->uv[1] = r_divide(row->uv[1], q, ATTRIBUTE_BITS);
	}
	for (int n = 0; n < count; n++) {
		const struct texture_coordinates *row = &coordinates[n];
		const struct level level = make_level(row->size, row->offset);
		vreal uv[2] = { row->uv[0], row->uv[1] };
		const bool wraps = v_any_negative(has_bit(row->mode, MODE_WRAPS_BIT));
		if (wraps) {
			uv[0] = wrap_coordinate(uv[0], row->mode, 0);
			uv[1] = wrap_coordinate(uv[1], row->mode, 1);
		}
		compute_taps(&taps[n], &level, uv, row->mode, wraps);
	}
}

BC_INLINE int interpolate_batch(struct shading_batch copy, enum packet_kind kind,
				struct texture_coordinates *coordinates)
{
	copy.kind = kind;
	const struct shading_batch *batch = &copy;
	int varying[BATCH_ROWS], varying_count = 0;
	const int rows = get_row_count(kind);
	for (int i = 0; i < batch->count; i++)
		if (interpolate_coordinates(batch, i, &coordinates[i * rows]))
			varying[varying_count++] = i;
	for (int n = 0; n < varying_count; n++) {
		const struct lane_setup lanes = get_lane_setup(batch, varying[n]);
		struct texture_coordinates *first = &coordinates[varying[n] * rows];
		for (struct texture_coordinates *row = first; row < first + rows; row++)
			load_levels(&lanes, row->level, &row->size, &row->offset);
	}
	return batch->count * rows;
}

void compute_batch_taps(const struct shading_batch *batch, struct taps taps[BATCH_ROWS])
{
	struct texture_coordinates coordinates[BATCH_ROWS];
	int count;
	if (batch->kind == UNIFORM_COLUMN)
		count = interpolate_batch(*batch, UNIFORM_COLUMN, coordinates);
	else if (batch->kind == UNIFORM_ROW)
		count = interpolate_batch(*batch, UNIFORM_ROW, coordinates);
	else
		count = interpolate_batch(*batch, MIXED_ROW, coordinates);
	compute_perspective_taps(taps, coordinates, count);
}
