/* Projects center lines of segments, one in each lane. */
#ifndef BC_RENDER_KERNEL_TOOLPATH_PROJECTION_H
#define BC_RENDER_KERNEL_TOOLPATH_PROJECTION_H

#include "render/kernel/geometry/project.h"
#include "render/kernel/toolpath/segments.h"

/* Constant for a draw and a tile. */
struct line_projection {
	struct clip_row rows[4];
	vreal min_w;
	vint frame_center[2];
};

struct projected_lines {
	vint ends[2][2];      /* in subpixels from the frame center */
	vreal depth[2], w[2]; /* clip coordinates */
	struct vreciprocal inverse_w[2];
};

BC_INLINE void init_line_projection(struct line_projection *projection, const struct tile *tile,
				    const struct bc_draw *draw)
{
	for (int row = 0; row < 4; row++)
		projection->rows[row] = load_clip_row(draw, row);
	projection->min_w = load_clip_constant(draw->min_w);
	projection->frame_center[BC_X] = get_frame_center(tile->pass->frame.width, tile->area.x);
	projection->frame_center[BC_Y] = get_frame_center(tile->pass->frame.height, tile->area.y);
}

/* Shortens lines to the spans from index first on. */
BC_INLINE void trim_lines(vreal ends[2][3], const struct span_list *spans, int first)
{
	const vint start = v_load(spans->start + first);
	const vreal fractions[2] = { r_from_int(start, SPAN_BITS),
				     r_from_int(start + v_load(spans->length + first), SPAN_BITS) };
	UNROLLED
	for (int axis = 0; axis < 3; axis++) {
		const vreal origin = ends[0][axis], change = ends[1][axis] - origin;
		UNROLLED
		for (int end = 0; end < 2; end++)
			ends[end][axis] = origin + r_multiply(change, fractions[end], SPAN_BITS);
	}
}

BC_INLINE struct projected_lines project_lines(const struct line_projection *projection,
					       vreal ends[2][3])
{
	struct projected_lines lines;
	UNROLLED
	for (int end = 0; end < 2; end++) {
		vreal clip[4];
		UNROLLED
		for (int row = 0; row < 4; row++)
			clip[row] = dot_position(projection->rows[row].factor, ends[end]) +
				    projection->rows[row].offset;
		lines.depth[end] = clip[BC_DEPTH];
		lines.w[end] = r_max(clip[BC_W], projection->min_w);
		lines.inverse_w[end] = r_reciprocal(lines.w[end]);
		lines.ends[end][BC_X] = to_subpixels(clip[BC_X], lines.inverse_w[end]);
		lines.ends[end][BC_Y] = to_subpixels(clip[BC_Y], lines.inverse_w[end]);
	}
	return lines;
}

BC_INLINE vint to_depth(vreal coordinate, struct vreciprocal w)
{
	return r_to_int(r_divide(coordinate, w, DEPTH_BITS), DEPTH_BITS, DEPTH_BITS);
}

#endif
