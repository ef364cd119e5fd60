/* Sutherland-Hodgman clipping against the near plane and the guard band. */
#include "render/kernel/geometry/project.h"

/* The near plane, then the four planes of the guard band. */
#define CLIP_PLANE_COUNT 5
#define CLIP_PLANE_MASK ((1U << CLIP_PLANE_COUNT) - 1)
#define MAX_POLYGON_VERTICES (3 + CLIP_PLANE_COUNT)
#define LERP_BITS 30

struct clipper {
	struct tile *tile;
	int next_vertex, count;
	uint32_t indices[BC_MESHLET_PRIMITIVES + BC_LANES],
		normals[BC_MESHLET_PRIMITIVES + BC_LANES];
};

/* Signed distance, negative outside the plane. */
BC_INLINE vreal get_plane_distance(int plane, const vreal clip[4])
{
	if (plane == 0)
		return clip[BC_W] - clip[BC_DEPTH];
	vreal coordinate = clip[(plane - 1) / 2];
	return plane % 2 ? clip[BC_W] + coordinate : clip[BC_W] - coordinate;
}

BC_INLINE vint get_outcode_bit(vreal distance, int bit)
{
	return r_greater(R_CONSTANT(0, 0), distance) & 1U << bit;
}

/* An outcode has a bit for each clip plane, then one for each side of the tile. The latter are used
 * only for trivial rejection. */
static void compute_outcodes(const struct tile *tile, uint32_t *codes)
{
	const struct draw_state *state = &tile->state;
	const struct bc_rect area = tile->area;
	const int size[2] = { tile->pass->frame.width, tile->pass->frame.height };
	const int margin = state->topology == BC_POINTS ? MAX_POINT_RADIUS / PIXEL + 2 : 2;
	const int sides[4] = { area.x - margin, area.y - margin, area.x + tile->last_x + margin,
			       area.y + tile->last_y + margin };
	for (int i = 0; i < state->meshlet->vertex_count; i += BC_LANES) {
		const uint32_t *from[BC_LANES];
		EACH_LANE (lane)
			from[lane] = &state->vertices[CLIP_POSITIONS][4 * (i + lane)];
		struct vquad quad = v_load_quads(from);
		const vreal clip[4] = { (vreal)quad.component[0], (vreal)quad.component[1],
					(vreal)quad.component[2], (vreal)quad.component[3] };
		vint code = {};
		UNROLLED
		for (int plane = 0; plane < CLIP_PLANE_COUNT; plane++)
			code |= get_outcode_bit(get_plane_distance(plane, clip), plane);
		UNROLLED
		for (int side = 0; side < 4; side++) {
			vreal slope = r_from_int(-get_frame_center(size[side % 2], sides[side]),
						 GUARD_SUBPIXEL_BITS);
			vreal distance =
				clip[side % 2] - r_multiply(clip[BC_W], slope, GUARD_SUBPIXEL_BITS);
			code |= get_outcode_bit(side < BC_RIGHT ? distance : -distance,
						CLIP_PLANE_COUNT + side);
		}
		v_store(codes + i, code);
	}
}

static vreal get_vertex_distance(const struct draw_state *state, int plane, int vertex)
{
	vreal clip[4];
	for (int row = 0; row < 4; row++)
		clip[row] =
			(vreal)v_broadcast_u32(state->vertices[CLIP_POSITIONS][4 * vertex + row]);
	return get_plane_distance(plane, clip);
}

/* Interpolates from the inside vertex, so that triangles sharing the edge get the same result. */
static int clip_edge(struct clipper *clipper, int plane, int inside, int outside)
{
	struct draw_state *state = &clipper->tile->state;
	vreal inside_distance = get_vertex_distance(state, plane, inside);
	vreal fraction =
		r_divide(inside_distance,
			 r_reciprocal(inside_distance - get_vertex_distance(state, plane, outside)),
			 LERP_BITS);
	const int new_vertex = clipper->next_vertex++;
	for (int array = NORMALS; array < VERTEX_ARRAY_COUNT; array++) {
		uint32_t *vertices = state->vertices[array];
		for (int i = 0; i < 4; i += BC_LANES) {
			vreal from = (vreal)v_load(&vertices[4 * inside + i]);
			vreal to = (vreal)v_load(&vertices[4 * outside + i]);
			vreal interpolated = from + r_multiply(to - from, fraction, LERP_BITS);
			memcpy(&vertices[4 * new_vertex + i], &interpolated,
			       BC_MIN(sizeof interpolated, 4 * sizeof *vertices));
		}
	}
	return new_vertex;
}

/* Returns the new vertex count. A polygon of two vertices is a line, with no closing edge. */
static int clip_polygon(struct clipper *clipper, int plane, int polygon[MAX_POLYGON_VERTICES],
			int count)
{
	int kept[2 * MAX_POLYGON_VERTICES], kept_count = 0, crossing_count = 0;
	bool outside[MAX_POLYGON_VERTICES];
	for (int i = 0; i < count; i++)
		outside[i] = v_any_negative(
			r_greater(R_CONSTANT(0, 0),
				  get_vertex_distance(&clipper->tile->state, plane, polygon[i])));
	for (int i = 0; i < count; i++) {
		int next = (i + 1) % count;
		if (!outside[i])
			kept[kept_count++] = polygon[i];
		if (outside[i] == outside[next] || (count == 2 && next == 0))
			continue;
		/* More crossings mean a degenerate polygon that rounding made concave. */
		if (++crossing_count > 2)
			return 0;
		kept[kept_count++] = outside[i]
					     ? clip_edge(clipper, plane, polygon[next], polygon[i])
					     : clip_edge(clipper, plane, polygon[i], polygon[next]);
	}
	memcpy(polygon, kept, (size_t)kept_count * sizeof *kept);
	return kept_count;
}

static void emit_primitive(struct clipper *clipper, uint32_t packed, uint32_t normal)
{
	clipper->indices[clipper->count] = packed;
	clipper->normals[clipper->count++] = normal;
}

static void clip_primitive(struct clipper *clipper, uint32_t packed, uint32_t normal)
{
	struct draw_state *state = &clipper->tile->state;
	const int first_new_vertex = clipper->next_vertex;
	int polygon[MAX_POLYGON_VERTICES] = { packed & 0xff, packed >> 8 & 0xff,
					      packed >> 16 & 0xff };
	int count = state->topology == BC_TRIANGLES ? 3 : 2;
	transform_attributes(state);
	for (int plane = 0; plane < CLIP_PLANE_COUNT; plane++)
		count = clip_polygon(clipper, plane, polygon, count);
	for (int i = 0; i < count; i++)
		if (polygon[i] >= first_new_vertex)
			project_vertex(clipper->tile, polygon[i]);
	if (count == 2)
		emit_primitive(clipper, (uint32_t)(polygon[0] | polygon[1] << 8), normal);
	for (int i = 2; i < count; i++)
		emit_primitive(
			clipper,
			(packed & 0xff000000) | TRIANGLE_CLIPPED |
				(uint32_t)(polygon[0] | polygon[i - 1] << 8 | polygon[i] << 16),
			normal);
}

static void flush_clipper(struct clipper *clipper)
{
	if (clipper->count)
		draw_primitives(
			clipper->tile,
			(struct primitives){ clipper->indices, clipper->normals, clipper->count });
	clipper->count = 0;
	clipper->next_vertex = BC_MESHLET_VERTICES;
}

void clip_and_draw(struct tile *tile, struct primitives primitives)
{
	uint32_t codes[BC_MESHLET_VERTICES];
	struct clipper clipper;
	clipper.tile = tile;
	clipper.count = 0;
	clipper.next_vertex = BC_MESHLET_VERTICES;
	compute_outcodes(tile, codes);
	const int last_index_shift = tile->state.topology == BC_TRIANGLES ? 16 : 8;
	for (int i = 0; i < primitives.count; i++) {
		const uint32_t packed = primitives.indices[i];
		const uint32_t a = codes[packed & 0xff], b = codes[packed >> 8 & 0xff];
		const uint32_t c = codes[packed >> last_index_shift & 0xff];
		if (a & b & c)
			continue;
		if (clipper.next_vertex + 2 * CLIP_PLANE_COUNT >= MAX_VERTICES ||
		    clipper.count + MAX_POLYGON_VERTICES > BC_MESHLET_PRIMITIVES)
			flush_clipper(&clipper);
		if ((a | b | c) & CLIP_PLANE_MASK)
			clip_primitive(&clipper, packed, primitives.normals[i]);
		else
			emit_primitive(&clipper, packed, primitives.normals[i]);
	}
	flush_clipper(&clipper);
}
