/* Bins the meshlets that overlap a tile, and draws them in the order that occludes the most. */
#include "base/sort.h"
#include "render/kernel/geometry/meshlet_id.h"
#include "render/kernel/shade/texture.h"
#include "render/kernel/toolpath/segments.h"

#define INSERTION_SORT_LIMIT 40

/* The top byte of a sort key. */
enum draw_stage {
	STAGE_OPAQUE,
	STAGE_INTERIOR, /* a print's infill, which its walls mostly occlude */
	STAGE_BLENDED,
	STAGE_GHOST = 128, /* plus opacity / 4 * 2, plus 1 for the interior */
};

uint64_t *sort_keys(uint64_t *keys, uint64_t *scratch, size_t count)
{
	if (count <= INSERTION_SORT_LIMIT) {
		bc_insertion_sort(keys, count);
		return keys;
	}
	uint64_t varying = 0;
	for (size_t i = 0; i < count; i++)
		varying |= keys[i] ^ keys[0];
	for (int shift = 32; shift < 64; shift += 8) {
		if (!(varying >> shift & 0xff))
			continue;
		uint32_t starts[257] = {};
		for (size_t i = 0; i < count; i++)
			starts[(keys[i] >> shift & 0xff) + 1]++;
		for (int digit = 1; digit < 256; digit++)
			starts[digit] += starts[digit - 1];
		for (size_t i = 0; i < count; i++)
			scratch[starts[keys[i] >> shift & 0xff]++] = keys[i];
		uint64_t *sorted = scratch;
		scratch = keys;
		keys = sorted;
	}
	return keys;
}

BC_INLINE unsigned get_overlap_mask(struct bc_rect area, const int32_t *left, const int32_t *top,
				    const int32_t *right, const int32_t *bottom)
{
	vint disjoint = (v_broadcast(area.x + area.width - 1) - v_load(left)) |
			(v_broadcast(area.y + area.height - 1) - v_load(top)) |
			(v_load(right) - v_broadcast(area.x)) |
			(v_load(bottom) - v_broadcast(area.y));
	return v_movemask(~disjoint);
}

/* Opaque meshlets sort front to back, then blended ones back to front. */
static uint64_t make_sort_key(const struct bc_pass *pass, uint32_t meshlet_id)
{
	const struct bc_group_bounds *bounds = &pass->group_bounds[meshlet_id / BC_GROUP_MESHLETS];
	const struct bc_draw *draw = &pass->draws[bounds->draw];
	const struct bc_meshlet *meshlet =
		&draw->geometry->meshlets[get_meshlet_index(draw, meshlet_id)];
	uint32_t depth = (uint32_t)BC_CLAMP(bounds->max_depth[meshlet_id % BC_GROUP_MESHLETS], 0,
					    (1 << DEPTH_BITS) - 1) >>
			 15 << 8;
	bool blended = get_alpha_mode(&shaders[pass->shading], draw, meshlet) == BC_ALPHA_BLEND;
	uint64_t stage = blended ? STAGE_BLENDED : meshlet->topology == BC_INTERIOR_SEGMENTS;
	if (draw->segments && draw->segments->opacity < 255)
		stage += STAGE_GHOST + draw->segments->opacity / 4U * 2;
	return stage << STAGE_SHIFT | (uint64_t)(blended ? depth : 0x7fff00 - depth) << 32 |
	       meshlet_id;
}

static size_t bin_meshlets(const struct bc_pass *pass, struct bc_rect area, uint64_t *keys)
{
	int32_t *const *boxes = pass->group_box;
	size_t count = 0;
	for (uint32_t first = 0; first < pass->group_count; first += BC_LANES)
		EACH_BIT (lane, get_overlap_mask(area, boxes[0] + first, boxes[1] + first,
						 boxes[2] + first, boxes[3] + first)) {
			if (first + lane >= pass->group_count)
				break;
			const struct bc_group_bounds *bounds = &pass->group_bounds[first + lane];
			unsigned overlap_mask = 0;
			for (int i = 0; i < bounds->count; i += BC_LANES)
				overlap_mask |=
					get_overlap_mask(area, bounds->box[0] + i,
							 bounds->box[1] + i, bounds->box[2] + i,
							 bounds->box[3] + i)
					<< i;
			EACH_BIT (i, overlap_mask)
				keys[count++] =
					make_sort_key(pass, (first + lane) * BC_GROUP_MESHLETS + i);
		}
	return count;
}

static void draw_unless_occluded(struct tile *tile, uint32_t meshlet_id)
{
	const struct bc_group_bounds *bounds =
		&tile->pass->group_bounds[meshlet_id / BC_GROUP_MESHLETS];
	const struct bc_draw *draw = &tile->pass->draws[bounds->draw];
	const uint32_t i = meshlet_id % BC_GROUP_MESHLETS;
	int box[4];
	get_box_in_tile(tile, meshlet_id, box);
	const uint32_t index = get_meshlet_index(draw, meshlet_id);
	const bool lines =
		tile->shader->draws_edges || draw->geometry->meshlets[index].topology == BC_LINES;
	if (tile->pass->skips_transmission &&
	    bc_is_transmissive(draw, get_material(draw, &draw->geometry->meshlets[index])))
		return;
	if (lines || !is_occluded(tile, box, bounds->max_depth[i]))
		draw_meshlet(tile, draw, index, bounds->needs_clipping >> i & 1);
}

static void draw_meshlets(struct tile *tile, const uint64_t *keys, size_t count)
{
	for (size_t i = 0; i < count;) {
#ifdef BC_HAVE_GCODE
		const struct bc_pass *pass = tile->pass;
		const struct bc_draw *draw =
			&pass->draws[pass->group_bounds[(uint32_t)keys[i] / BC_GROUP_MESHLETS]
					     .draw];
		if (draw->segments) {
			i += draw_segment_meshlets(tile, draw, keys + i, count - i);
			continue;
		}
#endif
		draw_unless_occluded(tile, (uint32_t)keys[i++]);
	}
}

#ifdef BC_HAVE_GCODE
/* Draws the leading keys that share an opacity, and returns their count. */
static size_t draw_ghost_layer(struct tile *tile, const uint64_t *keys, size_t key_count)
{
	const struct bc_pass *pass = tile->pass;
	struct bc_block_mask blocks = {};
	size_t count = 0;
	for (; count < key_count && !((keys[count] ^ keys[0]) >> (STAGE_SHIFT + 1)); count++) {
		int box[4];
		get_box_in_tile(tile, (uint32_t)keys[count], box);
		for (int row = box[BC_TOP] / BC_BLOCK_SIZE; row <= box[BC_BOTTOM] / BC_BLOCK_SIZE;
		     row++)
			blocks.rows[row] |= bc_get_block_span(box[BC_LEFT], box[BC_RIGHT]);
	}
	begin_ghost_layer(tile, &blocks);
	draw_meshlets(tile, keys, count);
	const uint32_t draw = pass->group_bounds[(uint32_t)keys[0] / BC_GROUP_MESHLETS].draw;
	blend_ghost_layer(tile, &blocks, pass->draws[draw].segments->opacity);
	return count;
}
#endif

static void init_constants(struct tile *tile)
{
	static const uint32_t white[4] = { ~0U, ~0U, ~0U, ~0U };
	static const struct bc_level empty;
	const struct texture_reference texture = { white, &empty };
	memset(tile->setup_data, 0, SETUP_MAX_SIZE * sizeof *tile->setup_data);
	tile->setup_data[SETUP_Q + 3] = UV_BITS;
	memcpy(tile->setup_data + SETUP_TEXTURE, &texture, sizeof texture);
	for (int i = 0; i < (int)BC_COUNT(tile->coordinates); i += BC_LANES)
		v_store(tile->coordinates + i,
			to_plane_coordinate(v_lane_indices() + v_broadcast(i)));
}

void begin_tile(struct tile *tile, const struct bc_pass *pass, struct bc_rect area)
{
	tile->pass = pass;
	tile->shader = &shaders[pass->shading];
	tile->area = area;
	tile->last_x = (area.width - 1) | (BC_BLOCK_SIZE - 1);
	tile->last_y = (area.height - 1) | (BC_BLOCK_SIZE - 1);
	tile->sample_count = pass->sample_count;
	tile->deferred_count = 0;
	tile->deferred_stores.blocks = 0;
	tile->depth_pyramid.is_valid = false;
	for (int sample = 0; sample < tile->sample_count; sample++)
		for (int block_row = 0; block_row < BC_TILE_BLOCK_ROWS; block_row++)
			tile->block_rows[sample][block_row].compressed =
				tile->block_rows[sample][block_row].expanded = 0;
	memset(&tile->fragmented, 0, sizeof tile->fragmented);
	memset(&tile->inline_normals, 0, sizeof tile->inline_normals);
	memset(&tile->unshaded, 0, sizeof tile->unshaded);
	reset_setup_data(tile);
}

struct bc_block_mask draw_tile(void *scratch, const struct bc_pass *pass, struct bc_rect area)
{
	struct tile *tile = scratch;
	begin_tile(tile, pass, area);
	size_t count = bin_meshlets(pass, area, tile->meshlet_keys), next = 0;
	if (!count)
		return (struct bc_block_mask){};
	init_constants(tile);
	const uint64_t *keys = sort_keys(tile->meshlet_keys, tile->meshlet_keys + count, count);
	while (next < count && keys[next] >> STAGE_SHIFT < STAGE_BLENDED)
		next++;
	draw_meshlets(tile, keys, next);
	if (next < count)
		shade_tile(tile);
	if (next < count && keys[next] >> STAGE_SHIFT == STAGE_BLENDED) {
		memset(&tile->blended, 0, sizeof tile->blended);
		for (; next < count && keys[next] >> STAGE_SHIFT == STAGE_BLENDED; next++)
			draw_unless_occluded(tile, (uint32_t)keys[next]);
		draw_blended(tile, true);
	}
#ifdef BC_HAVE_GCODE
	while (next < count && tile->shader->supports_alpha)
		next += draw_ghost_layer(tile, keys + next, count - next);
#endif

	struct bc_block_mask drawn;
	for (int block_row = 0; block_row < BC_TILE_BLOCK_ROWS; block_row++)
		drawn.rows[block_row] = (uint16_t)get_drawn_blocks(tile, block_row);
	return drawn;
}

struct bc_pick_sample pick_pixel(void *scratch, const struct bc_pass *pass, int x, int y)
{
	struct tile *tile = scratch;
	struct bc_pick_sample nearest = { BC_NONE, CLEAR_DEPTH };
	begin_tile(tile, pass, (struct bc_rect){ x, y, 1, 1 });
	tile->shader = &pick_shader;
	init_constants(tile);
	expand_blocks(tile, 0, 0, 1);
	const size_t count = bin_meshlets(pass, tile->area, tile->meshlet_keys);
	const uint64_t *keys = sort_keys(tile->meshlet_keys, tile->meshlet_keys + count, count);
	for (size_t i = 0; i < count; i++) {
		const uint32_t meshlet_id = (uint32_t)keys[i];
		draw_meshlets(tile, keys + i, 1);
		const int32_t depth = (int32_t)get_samples(tile, 0, 0, 0)[DEPTH_OFFSET];
		if (depth > nearest.depth)
			nearest = (struct bc_pick_sample){
				pass->group_bounds[meshlet_id / BC_GROUP_MESHLETS].draw, depth
			};
	}
	return nearest;
}
