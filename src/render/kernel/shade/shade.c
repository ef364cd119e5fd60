/* The Blinn-Phong shader: computes colors from set-up data. */
#include "render/kernel/shade/sampler.h"

/* The values that are constant across each lane's primitive. */
struct surface {
	struct vcolor color;
	vint light, alpha_term, smooth;
};

/* Interpolated values, one entry for each row of the batch. */
struct varyings {
	vreal normal[BATCH_ROWS][3];
	vint light[BATCH_ROWS];
	struct vcolor color[BATCH_ROWS];
};

BC_INLINE void fetch_surfaces(const struct shading_batch *batch, bool smooth, bool opaque,
			      struct surface *surfaces, struct varyings *varyings)
{
	const int rows = get_row_count(batch->kind);
	for (int i = 0; i < batch->count; i++) {
		const struct packet *packet = &batch->packets[i];
		const struct lane_setup lanes = get_lane_setup(batch, i);
		const struct vquad constants = fetch_setup_field(&lanes, SETUP_CONSTANTS);
		surfaces[i].color = v_unpack_u16(constants.component[0]);
		surfaces[i].light = constants.component[1];
		surfaces[i].alpha_term =
			opaque ? v_broadcast_u32(OPAQUE_TERM) : constants.component[2];
		if (!smooth)
			continue;
		surfaces[i].smooth = has_bit(lanes.visibility, SMOOTH_BIT);
		struct plane planes[3];
		fetch_normal_planes(&lanes, constants, planes);
		const vreal x = get_packet_x(batch, packet);
		for (int row = 0; row < rows; row++) {
			const vreal y = get_packet_y(batch, packet, row);
			UNROLLED
			for (int k = 0; k < 3; k++)
				varyings->normal[i * rows + row][k] =
					evaluate_plane(planes[k], x, y);
		}
	}
}

/* Software pipelining: the square roots and divisions overlap the multiplications of earlier
 * rows. */
void compute_smooth_lighting(vreal normals[][3], vint *light, int count)
{
	const int lookahead = 4;
	struct vinverse_length lengths[BATCH_ROWS];
	for (int n = 0; n < count + lookahead; n++) {
		const int i = n - lookahead;
		if (n < count)
			lengths[n] = r_inverse_length(normals[n]);
		if (i >= 0)
			light[i] = compute_lighting(r_normalize(normals[i][0], lengths[i]),
						    r_normalize(normals[i][1], lengths[i]), true);
	}
}

BC_INLINE void interpolate_colors(const struct shading_batch *batch, int i, struct vcolor flat,
				  struct vcolor *colors)
{
	const struct packet *packet = &batch->packets[i];
	const struct lane_setup lanes = get_lane_setup(batch, i);
	const vint colored = has_bit(lanes.visibility, COLORED_BIT);
	const struct plane q_plane = to_plane(fetch_setup_field(&lanes, SETUP_Q));
	struct plane planes[4];
	UNROLLED
	for (int k = 0; k < 4; k++)
		planes[k] = to_plane(fetch_setup_field(&lanes, SETUP_COLORS + 4 * k));
	const vreal x = get_packet_x(batch, packet);
	for (int row = 0; row < get_row_count(batch->kind); row++) {
		const vreal y = get_packet_y(batch, packet, row);
		const struct vreciprocal q = r_reciprocal(evaluate_plane(q_plane, x, y));
		vint channels[4];
		UNROLLED
		for (int k = 0; k < 4; k++) {
			vreal value = r_clamp(
				r_divide(evaluate_plane(planes[k], x, y), q, ATTRIBUTE_BITS),
				R_CONSTANT(0, 0), R_CONSTANT(65535.0 / 65536, ATTRIBUTE_BITS));
			channels[k] = r_to_int(value, ATTRIBUTE_BITS, 16);
		}
		colors[row] = (struct vcolor){
			v_select(colored, u16x2_pack(channels[0], channels[2]), flat.blue_red),
			v_select(colored, u16x2_pack(channels[1], channels[3]), flat.green_alpha)
		};
	}
}

/* Stores final colors, or if lit is not null, stores the lighting there for texturing. */
BC_INLINE void apply_lighting_rows(const struct shading_batch *batch,
				   const struct surface *surfaces, const struct varyings *varyings,
				   bool smooth, bool colored, struct lit_color *lit)
{
	const int rows = lit && !smooth && !colored ? 1 : get_row_count(batch->kind);
	for (int i = 0; i < batch->count; i++)
		for (int row = 0, n = i * rows; row < rows; row++, n++) {
			vint light = surfaces[i].light;
			if (smooth)
				light = v_select(surfaces[i].smooth, varyings->light[n], light);
			const struct lit_color row_color =
				apply_light(colored ? varyings->color[n] : surfaces[i].color, light,
					    surfaces[i].alpha_term);
			if (lit)
				lit[n] = row_color;
			else
				store_pixels(batch,
					     batch->target.samples + batch->packets[i].offset +
						     row * batch->target.pitch,
					     compute_final_color(WHITE_TEXEL, row_color));
		}
}

/* lit has an entry for each row if lit_by_row is set, else for each packet. */
BC_INLINE void apply_packet_textures(struct shading_batch batch, enum packet_kind kind,
				     const struct taps *taps, const struct lit_color *lit,
				     bool lit_by_row)
{
	const struct draw_state *coverage = kind == MIXED_ROW ? nullptr : batch.coverage_state;
	const int rows = get_row_count(kind);
	batch.kind = kind;
	batch.feature_bit = TEXTURED_BIT;
	for (int i = 0; i < batch.count; i++) {
		const struct lane_setup lanes = get_lane_setup(&batch, i);
		const uint32_t *texels = get_texture_reference(lanes.setup[0]).texels;
		uint32_t *samples = batch.target.samples + batch.packets[i].offset;
		for (int n = i * rows; n < (i + 1) * rows; n++, samples += batch.target.pitch) {
			const struct lit_color *light = &lit[lit_by_row ? n : i];
			const struct vcolor texel = sample_texture(&lanes, texels, &taps[n]);
			vint color = compute_final_color(texel, *light);
			if (coverage)
				color = apply_coverage(color, texel, *light, v_load(taps[n].upper),
						       coverage->texture, coverage->alpha_cutoff);
			store_pixels(&batch, samples, color);
		}
	}
}

static void apply_textures(const struct shading_batch *batch, const struct lit_color *lit,
			   bool lit_by_row)
{
	struct taps taps[BATCH_ROWS];
	compute_batch_taps(batch, taps);
	if (batch->kind == MIXED_ROW)
		apply_packet_textures(*batch, MIXED_ROW, taps, lit, true);
	else if (batch->kind == UNIFORM_ROW)
		apply_packet_textures(*batch, UNIFORM_ROW, taps, lit, true);
	else
		apply_packet_textures(*batch, UNIFORM_COLUMN, taps, lit, lit_by_row);
}

BC_INLINE void shade_batch(struct shading_batch *batch, uint32_t features, bool smooth, bool opaque)
{
	const bool colored = features >> COLORED_BIT & 1;
	struct surface surfaces[BATCH_ROWS];
	struct varyings varyings;
	struct lit_color lit[BATCH_ROWS];
	select_setup_data(batch, ANY_FEATURE);
	fetch_surfaces(batch, smooth, opaque, surfaces, &varyings);
	if (smooth)
		compute_smooth_lighting(varyings.normal, varyings.light,
					batch->count * get_row_count(batch->kind));
	if (colored)
		select_setup_data(batch, COLORED_BIT);
	for (int i = 0; colored && i < batch->count; i++)
		interpolate_colors(batch, i, surfaces[i].color,
				   &varyings.color[i * get_row_count(batch->kind)]);
	if (features >> TEXTURED_BIT & 1) {
		apply_lighting_rows(batch, surfaces, &varyings, smooth, colored, lit);
		select_setup_data(batch, TEXTURED_BIT);
		const struct shading_batch copy = *batch;
		apply_textures(&copy, lit, smooth || colored);
	} else if (colored) {
		apply_lighting_rows(batch, surfaces, &varyings, smooth, true, nullptr);
	} else {
		apply_lighting_rows(batch, surfaces, &varyings, smooth, false, nullptr);
	}
}

BC_INLINE uint32_t get_batch_features(const struct shading_batch *batch)
{
	vint all = {};
	for (int i = 0; i < batch->count; i++) {
		const uint32_t *samples = batch->target.samples + batch->packets[i].offset;
		all |= batch->kind == MIXED_ROW ? v_max(v_load(samples), v_broadcast(0))
						: v_broadcast_u32(samples[0]);
	}
	uint32_t features = 0;
	UNROLLED
	for (int bit = SMOOTH_BIT; bit <= COLORED_BIT; bit++)
		features |= (uint32_t)v_any_negative(has_bit(all, bit)) << bit;
	return features;
}

BC_INLINE void shade_packets(const struct tile *tile, enum packet_kind kind,
			     const struct shading_target *target, const struct packet *packets,
			     int count, bool opaque)
{
	/* If the tile has a single feature, nearly every primitive has it. */
	const uint32_t tile_features = tile->setup_features;
	const bool has_mixed_features = tile_features & (tile_features - 1);
	const int max_packets = BATCH_ROWS / get_row_count(kind);
	for (int first = 0; first < count; first += max_packets) {
		alignas(32) uint32_t offsets[BATCH_ROWS][BC_LANES];
		struct shading_batch batch = { tile->setup_data,
					       *target,
					       packets + first,
					       BC_MIN(count - first, max_packets),
					       kind,
					       ANY_FEATURE,
					       offsets,
					       !opaque && tile->state.alpha_is_coverage
						       ? &tile->state
						       : nullptr };
		const uint32_t features =
			has_mixed_features ? get_batch_features(&batch) : tile_features;
		if (features >> SMOOTH_BIT & 1)
			shade_batch(&batch, features, true, opaque);
		else
			shade_batch(&batch, features, false, opaque);
	}
}

void shade_blinn_phong(const struct tile *tile, enum packet_kind kind,
		       const struct shading_target *target, const struct packet *packets, int count,
		       bool opaque)
{
	if (kind == UNIFORM_COLUMN)
		shade_packets(tile, UNIFORM_COLUMN, target, packets, count, opaque);
	else if (kind == UNIFORM_ROW)
		shade_packets(tile, UNIFORM_ROW, target, packets, count, opaque);
	else
		shade_packets(tile, MIXED_ROW, target, packets, count, opaque);
}
