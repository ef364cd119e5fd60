/* Unpacks segments, one in each lane, and computes the normals that they are shaded with. */
#ifndef BC_RENDER_KERNEL_TOOLPATH_UNPACK_H
#define BC_RENDER_KERNEL_TOOLPATH_UNPACK_H

#include "render/kernel/toolpath/segments.h"

/* A cap extends past its endpoint, and a joined end overlaps its neighbor, by these fractions of
 * the half width. */
#define CAP_EXTENSION (3 << (BC_MITER_BITS - 2))
#define JOIN_EXTENSION 2

/* One segment in each lane, in stored positions. */
struct segments {
	vint ends[2][3], half_width, height;
	vint direction[2], miters[2], flags;
};

BC_INLINE vint get_signed_low_byte(vint word)
{
	return v_shift_right_signed(word << 24, 24);
}

/* Loads words first_word to first_word + 3 of each segment. */
BC_INLINE struct vquad load_words(const struct bc_toolpath *toolpath, const uint32_t *indices,
				  int first_word)
{
	const uint32_t *addresses[BC_LANES];
	EACH_LANE (lane)
		addresses[lane] =
			bc_toolpath_get_segments(toolpath)[indices[lane]].words + first_word;
	return v_load_quads(addresses);
}

BC_INLINE void unpack_point(const struct bc_toolpath *toolpath, const struct vquad *words,
			    vint point[3])
{
	UNROLLED
	for (int axis = 0; axis < 3; axis++)
		point[axis] =
			(v_shift_right_signed(words->component[axis], BC_SEGMENT_COORDINATE_SHIFT) -
			 v_broadcast(toolpath->origin[axis])) *
			(uint32_t)toolpath->scale;
}

BC_INLINE struct segments load_segments(const struct bc_toolpath_draw *draw,
					const uint32_t *indices)
{
	const struct bc_toolpath *toolpath = draw->toolpath;
	const struct vquad words[2] = { load_words(toolpath, indices, BC_SEGMENT_START_X),
					load_words(toolpath, indices, BC_SEGMENT_END_X) };
	const uint32_t scale = (uint32_t)toolpath->scale;
	const vint is_on_top =
		v_greater(v_load(indices) + 1, v_broadcast_u32(draw->first_top_segment));
	struct segments segments = {
		.half_width = (words[0].component[BC_SEGMENT_SIZE] & 0xffff) * scale,
		.height =
			BC_SEGMENT_DRAWN_HEIGHT(words[0].component[BC_SEGMENT_SIZE] >> 16) * scale,
		.flags = words[0].component[BC_SEGMENT_START_Z] | (is_on_top & BC_SEGMENT_SKIN),
	};
	UNROLLED
	for (int i = 0; i < 2; i++) {
		segments.miters[i] = get_signed_low_byte(words[0].component[i]);
		segments.direction[i] = get_signed_low_byte(words[1].component[i]);
		unpack_point(toolpath, &words[i], segments.ends[i]);
	}
	return segments;
}

/* Masks that tell from where the eye sees each segment. */
struct facing {
	vint from_right, from_below, from_start;
};

BC_INLINE struct facing get_facing(const struct bc_draw *draw, const struct segments *segments)
{
	vint to_eye[3];
	UNROLLED
	for (int axis = 0; axis < 3; axis++)
		to_eye[axis] = v_shift_right_signed(
			v_broadcast(draw->eye[axis]) - v_multiply_wide(segments->ends[0][axis],
								       v_broadcast(draw->eye[3]),
								       BC_POSITION_BITS),
			8);
	const vint *direction = segments->direction;
	return (struct facing){
		.from_right = v_sign_mask(direction[0] * to_eye[1] - direction[1] * to_eye[0]),
		.from_below = v_sign_mask(to_eye[2]),
		.from_start = v_sign_mask(direction[0] * to_eye[0] + direction[1] * to_eye[1]),
	};
}

BC_INLINE vint has_flag(const struct segments *segments, uint32_t flag)
{
	return v_greater(segments->flags & flag, v_broadcast(0));
}

/* Packs side * the near side's normal + up * Z, for weights with BC_BEAD_WEIGHT_BITS. */
BC_INLINE vint pack_normal(const struct segments *segments, const struct facing *facing, vint side,
			   vint up)
{
	side = v_negate_where(facing->from_right, side);
	const vint x =
		v_shift_right_signed(-segments->direction[1] * side, BC_BEAD_WEIGHT_BITS - 2);
	const vint y = v_shift_right_signed(segments->direction[0] * side, BC_BEAD_WEIGHT_BITS - 2);
	const vint z = v_shift_right_signed(up * BC_DIRECTION_ONE, BC_BEAD_WEIGHT_BITS - 2);
	return (x & 0x3ff) | (y & 0x3ff) << 10 | (z & 0x3ff) << 20;
}

/* The weights of the one normal that stands for all of a segment's faces at a distance. */
BC_INLINE void get_flat_normal(const struct bc_toolpath_draw *draw, const struct segments *segments,
			       const struct facing *facing, vint *side, vint *up)
{
	const vint is_skin = has_flag(segments, BC_SEGMENT_SKIN);
	*side = v_broadcast(draw->wall_normal[0]) & ~is_skin;
	*up = v_select(is_skin,
		       v_negate_where(facing->from_below, v_broadcast(1 << BC_BEAD_WEIGHT_BITS)),
		       v_broadcast(draw->wall_normal[1]));
}

#endif
