/* A batch of packets, which passes through one shading stage at a time: short independent
 * dependency chains pipeline much better than one long chain. */
#ifndef BC_RENDER_KERNEL_SHADE_BATCH_H
#define BC_RENDER_KERNEL_SHADE_BATCH_H

#include "render/kernel/shade/lighting.h"
#include "render/kernel/shade/texture.h"

#define BATCH_ROWS 64

struct shading_batch {
	const uint32_t *setup_data;
	struct shading_target target;
	const struct packet *packets;
	int count;
	enum packet_kind kind;
	int feature_bit;
	/* For MIXED_ROW, each lane's offset in setup_data. */
	uint32_t (*offsets)[BC_LANES];
	/* The state of all packets, if it has alpha_is_coverage set; else nullptr. */
	const struct draw_state *coverage_state;
};

/* shade.c: lights up to BATCH_ROWS vectors of normals. */
void compute_smooth_lighting(vreal normals[][3], vint *light, int count)
	KERNEL(compute_smooth_lighting);

BC_INLINE int get_row_count(enum packet_kind kind)
{
	return kind == UNIFORM_COLUMN ? BC_BLOCK_SIZE : 1;
}

#define ANY_FEATURE (-1)

/* Each lane's set-up data. */
struct lane_setup {
	const uint32_t *setup[BC_LANES];
	vint visibility;
	bool uniform;
};

/* Selects the default set-up data for lanes that hold a color or lack the feature bit. */
BC_INLINE void select_setup_data(struct shading_batch *batch, int bit)
{
	batch->feature_bit = bit;
	for (int i = 0; batch->kind == MIXED_ROW && i < batch->count; i++) {
		const vint visibility = v_load(batch->target.samples + batch->packets[i].offset);
		const vint excluded =
			bit == ANY_FEATURE ? visibility : visibility | ~has_bit(visibility, bit);
		v_store(batch->offsets[i], ~v_sign_mask(excluded) & visibility & SETUP_OFFSET_MASK);
	}
}

BC_INLINE struct lane_setup get_lane_setup(const struct shading_batch *batch, int packet)
{
	struct lane_setup lanes = { .uniform = batch->kind != MIXED_ROW };
	const uint32_t *samples = batch->target.samples + batch->packets[packet].offset;
	if (lanes.uniform) {
		bool has_feature =
			batch->feature_bit == ANY_FEATURE || samples[0] >> batch->feature_bit & 1;
		lanes.visibility = v_broadcast_u32(samples[0]);
		EACH_LANE (lane)
			lanes.setup[lane] = batch->setup_data +
					    (has_feature ? samples[0] & SETUP_OFFSET_MASK : 0);
		return lanes;
	}
	lanes.visibility = v_load(samples);
	v_compute_addresses(batch->setup_data, batch->offsets[packet], lanes.setup);
	return lanes;
}

BC_INLINE struct vquad fetch_setup_field(const struct lane_setup *lanes, int field)
{
	const uint32_t *from[BC_LANES];
	EACH_LANE (lane)
		from[lane] = lanes->setup[lane] + field;
	if (!lanes->uniform)
		return v_load_quads(from);
	return (struct vquad){ { v_broadcast_u32(from[0][0]), v_broadcast_u32(from[0][1]),
				 v_broadcast_u32(from[0][2]), v_broadcast_u32(from[0][3]) } };
}

BC_INLINE struct plane to_plane(struct vquad field)
{
	return (struct plane){ (vreal)field.component[0], (vreal)field.component[1],
			       (vreal)field.component[2] };
}

BC_INLINE void fetch_normal_planes(const struct lane_setup *lanes, struct vquad constants,
				   struct plane planes[3])
{
	const struct vquad x = fetch_setup_field(lanes, SETUP_NORMAL);
	const struct vquad y = fetch_setup_field(lanes, SETUP_NORMAL + 4);
	planes[0] = to_plane(x);
	planes[1] = to_plane(y);
	planes[2] = (struct plane){ (vreal)x.component[3], (vreal)y.component[3],
				    (vreal)constants.component[3] };
}

struct texture_mapping {
	struct uv_planes planes;
	vint mode;
	vint size, offset; /* of the mip level; size is width | height << 16 */
};

BC_INLINE struct texture_mapping fetch_texture_mapping(const struct lane_setup *lanes)
{
	const struct vquad q = fetch_setup_field(lanes, SETUP_Q);
	const struct vquad u = fetch_setup_field(lanes, SETUP_U),
			   v = fetch_setup_field(lanes, SETUP_V);
	return (struct texture_mapping){
		{ to_plane(q), { to_plane(u), to_plane(v) }, q.component[3] & MODE_UV_BITS },
		q.component[3],
		u.component[3],
		v.component[3],
	};
}

/* Indices are relative to the level in the set-up data, so they are 0 where that is uniform. */
BC_INLINE void load_levels(const struct lane_setup *lanes, const uint32_t indices[BC_LANES],
			   vint *size, vint *offset)
{
	const uint32_t *from[BC_LANES];
	EACH_LANE (lane)
		from[lane] = (const uint32_t *)&get_texture_reference(lanes->setup[lane])
				     .levels[indices[lane]];
	const struct vquad selected = v_load_quads(from);
	*size = selected.component[LEVEL_WIDTH] | selected.component[LEVEL_HEIGHT] << 16;
	*offset = selected.component[LEVEL_OFFSET];
}

BC_INLINE vreal get_packet_x(const struct shading_batch *batch, const struct packet *packet)
{
	return (vreal)v_load(batch->target.x + packet->x);
}

BC_INLINE vreal get_packet_y(const struct shading_batch *batch, const struct packet *packet,
			     int row)
{
	if (batch->kind == MIXED_ROW)
		return (vreal)v_load(batch->target.y + packet->y * BC_LANES);
	return (vreal)v_broadcast_u32(batch->target.y[packet->y + row]);
}

/* Preserves the lanes that already hold a color. */
BC_INLINE void store_pixels(const struct shading_batch *batch, uint32_t *samples, vint pixels)
{
	if (batch->kind == MIXED_ROW)
		pixels = v_select(v_load(samples), v_load(samples), pixels);
	v_store(samples, pixels);
}

#endif
