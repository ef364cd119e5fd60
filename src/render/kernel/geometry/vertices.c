/* Transforms a meshlet's vertices into the post-transform cache, one vertex per lane. */
#include "render/kernel/geometry/primitives.h"
#include "render/kernel/geometry/project.h"
#include "render/kernel/shade/lighting.h"

struct viewport {
	vint center[2];
	vreal min_w;
};

BC_INLINE struct viewport get_viewport(const struct tile *tile)
{
	const struct bc_frame *frame = &tile->pass->frame;
	return (struct viewport){
		{ get_frame_center(frame->width, tile->area.x),
		  get_frame_center(frame->height, tile->area.y) },
		load_clip_constant(tile->state.draw->min_w),
	};
}

BC_INLINE struct vquad project(const struct viewport *viewport, const vreal clip[4])
{
	struct vreciprocal w = r_reciprocal(r_max(clip[BC_W], viewport->min_w));
	return (struct vquad){ {
		to_subpixels(clip[BC_X], w) + viewport->center[BC_X],
		to_subpixels(clip[BC_Y], w) + viewport->center[BC_Y],
		(vint)r_divide(clip[BC_DEPTH], w, DEPTH_BITS),
		(vint)r_divide(viewport->min_w, w, Q_BITS),
	} };
}

BC_INLINE void store_reals(uint32_t *vertices, const vreal values[4])
{
	v_store_quads(vertices, 4,
		      (struct vquad){ { (vint)values[0], (vint)values[1], (vint)values[2],
					(vint)values[3] } });
}

/* Screen-space bounds of the vertices. */
struct extent {
	vint low[2], high[2];
	vreal max_depth;
};

static bool may_be_visible(struct tile *tile, const struct extent *extent)
{
	const vint low[2] = { v_broadcast(v_reduce_min(extent->low[BC_X])),
			      v_broadcast(v_reduce_min(extent->low[BC_Y])) };
	const vint high[2] = { v_broadcast(v_reduce_max(extent->high[BC_X])),
			       v_broadcast(v_reduce_max(extent->high[BC_Y])) };
	vint sides[4];
	if (v_any_negative(compute_pixel_box(
		    tile, low, high, v_broadcast(SAMPLE_RADIUS(tile->sample_count)), sides)))
		return false;
	const int box[4] = { v_extract(sides[0], 0), v_extract(sides[1], 0), v_extract(sides[2], 0),
			     v_extract(sides[3], 0) };
	return !is_occluded(tile, box,
			    v_reduce_max(r_to_int(extent->max_depth, DEPTH_BITS, DEPTH_BITS)));
}

bool transform_positions(struct tile *tile, bool keep_clip_space)
{
	struct draw_state *state = &tile->state;
	const struct viewport viewport = get_viewport(tile);
	const uint32_t *data = state->data;
	const struct bc_meshlet_layout layout = state->layout;
	const int count = state->meshlet->vertex_count;
	struct clip_row rows[4];
	UNROLLED
	for (int row = 0; row < 4; row++)
		rows[row] = load_clip_row(state->draw, row);
	struct extent extent = { { v_broadcast(INT32_MAX / 2), v_broadcast(INT32_MAX / 2) },
				 { v_broadcast(INT32_MIN / 2), v_broadcast(INT32_MIN / 2) },
				 R_CONSTANT(0, 0) };
	for (int next = 0; next < count; next += BC_LANES) {
		/* The last vector overlaps the previous one, so that every lane is a valid
		 * vertex. */
		const int i = BC_LANES > 1 ? BC_MAX(BC_MIN(next, count - BC_LANES), 0) : next;
		vreal position[3], clip[4];
		UNROLLED
		for (int k = 0; k < 3; k++)
			position[k] = r_from_int(v_load(data + layout.position[k] + i), 0);
		UNROLLED
		for (int row = 0; row < 4; row++)
			clip[row] = dot_position(rows[row].factor, position) + rows[row].offset;
		const struct vquad screen = project(&viewport, clip);
		v_store_quads(&state->vertices[SCREEN_POSITIONS][4 * i], 4, screen);
		UNROLLED
		for (int axis = BC_X; axis <= BC_Y; axis++) {
			extent.low[axis] = v_min(extent.low[axis], screen.component[axis]);
			extent.high[axis] = v_max(extent.high[axis], screen.component[axis]);
		}
		extent.max_depth = r_max((vreal)screen.component[BC_DEPTH], extent.max_depth);
		if (keep_clip_space)
			store_reals(&state->vertices[CLIP_POSITIONS][4 * i], clip);
	}
	return keep_clip_space || count < MAX_LANES || state->topology != BC_TRIANGLES ||
	       may_be_visible(tile, &extent);
}

void project_vertex(struct tile *tile, int vertex)
{
	const struct viewport viewport = get_viewport(tile);
	vreal clip[4];
	for (int row = 0; row < 4; row++)
		clip[row] = (vreal)v_broadcast_u32(
			tile->state.vertices[CLIP_POSITIONS][4 * vertex + row]);
	/* Rounding may leave a clipped vertex slightly outside the guard band. */
	vreal w = r_max(clip[BC_W], viewport.min_w);
	clip[BC_X] = r_clamp(clip[BC_X], -w, w);
	clip[BC_Y] = r_clamp(clip[BC_Y], -w, w);
	struct vquad projected = project(&viewport, clip);
	for (int i = 0; i < 4; i++)
		tile->state.vertices[SCREEN_POSITIONS][4 * vertex + i] = projected.component[i][0];
}

static void transform_normals(struct draw_state *state, int count)
{
	const struct normal_matrix matrix = load_normal_matrix(state->draw);
	const uint32_t *packed = state->data + state->layout.normals;
	for (int i = 0; i < count; i += BC_LANES) {
		vreal normal[4] = {};
		transform_normal(&matrix, v_load(packed + i), normal);
		store_reals(&state->vertices[NORMALS][4 * i], normal);
	}
}

static void load_uvs(struct draw_state *state, int count)
{
	const vint bits = v_broadcast_u32((state->texture_mode & MODE_UV_BITS) - UV_EXTRA_BITS);
	for (int i = 0; i < count; i += BC_LANES) {
		const vint stored[2] = { v_load(state->data + state->layout.uv[0] + i),
					 v_load(state->data + state->layout.uv[1] + i) };
		vreal uv[4] = {};
		UNROLLED
		for (int k = 0; k < 2; k++) {
			const int32_t *row = state->uv_matrix[k];
			vint value = stored[k];
			if (state->has_uv_transform)
				value = v_dot_wide(stored[0], v_broadcast(row[0]), stored[1],
						   v_broadcast(row[1]),
						   v_broadcast(state->uv_shift)) +
					v_broadcast(row[2]);
			uv[k] = r_shift_left(r_from_int_per_lane(value, bits),
					     v_broadcast(UV_EXTRA_BITS));
		}
		store_reals(&state->vertices[UVS][4 * i], uv);
	}
}

static void load_colors(struct draw_state *state, int count)
{
	const struct vcolor material = v_unpack_u16(v_broadcast_u32(state->color));
	for (int i = 0; i < count; i += BC_LANES) {
		struct vcolor color = multiply_colors(
			v_unpack_u16(v_load(state->data + state->layout.colors + i)), material);
		const vint channels[4] = { color.blue_red & 0xffff, color.green_alpha & 0xffff,
					   color.blue_red >> 16, color.green_alpha >> 16 };
		vreal values[4];
		UNROLLED
		for (int k = 0; k < 4; k++)
			values[k] =
				r_from_int(channels[k] << (ATTRIBUTE_BITS - 16), ATTRIBUTE_BITS);
		store_reals(&state->vertices[COLORS][4 * i], values);
	}
}

void transform_attributes(struct draw_state *state)
{
	if (state->has_attributes)
		return;
	state->has_attributes = true;
	if (state->shader->transform_attributes) {
		state->shader->transform_attributes(state);
		return;
	}
	if (state->lighting == LIGHTING_SMOOTH)
		transform_normals(state, state->meshlet->vertex_count);
	if (state->texture)
		load_uvs(state, state->meshlet->vertex_count);
	if (state->has_vertex_colors)
		load_colors(state, state->meshlet->vertex_count);
}
