#include "render/damage_ring.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

static size_t count_block_rows(const struct bc_frame *frame)
{
	return (size_t)BC_DIVIDE_UP(frame->width, BC_TILE_WIDTH) *
	       (size_t)BC_DIVIDE_UP(frame->height, BC_BLOCK_SIZE);
}

int bc_damage_ring_reserve(struct bc_damage_ring *ring, const struct bc_frame *frame)
{
	if (count_block_rows(frame) <= ring->capacity)
		return 0;
	struct bc_block_row_damage *block_rows =
		calloc(count_block_rows(frame), sizeof *block_rows);
	if (!block_rows)
		return -ENOMEM;
	free(ring->block_rows);
	*ring = (struct bc_damage_ring){ .block_rows = block_rows,
					 .capacity = count_block_rows(frame) };
	return 0;
}

void bc_damage_ring_finish(struct bc_damage_ring *ring)
{
	free(ring->block_rows);
}

static bool has_same_layout(const struct bc_frame *a, const struct bc_frame *b)
{
	return a->width == b->width && a->height == b->height && a->rotation == b->rotation &&
	       !a->cells == !b->cells && memcmp(&a->format, &b->format, sizeof a->format) == 0;
}

bool bc_damage_ring_begin_frame(struct bc_damage_ring *ring, const struct bc_frame *frame,
				uint32_t background)
{
	ring->full_repaint = !ring->valid || background != ring->background ||
			     !has_same_layout(frame, &ring->frame);
	ring->valid = true;
	ring->frame = *frame;
	ring->background = background;
	ring->block_row_count = BC_DIVIDE_UP(frame->height, BC_BLOCK_SIZE);
	return !ring->full_repaint;
}

static bool is_too_old(int age)
{
	return age < 1 || age > BC_DAMAGE_RING_FRAMES;
}

struct bc_rect bc_damage_ring_get_update_area(struct bc_damage_ring *ring,
					      const struct bc_rect *drawn,
					      struct bc_rect overlay_changed)
{
	struct bc_rect full_frame = { 0, 0, ring->frame.width, ring->frame.height };
	struct bc_rect changed = ring->full_repaint ? full_frame : overlay_changed;
	if (drawn) {
		changed = bc_rect_union(changed, bc_rect_union(*drawn, ring->drawn));
		ring->drawn = *drawn;
	}
	/* The oldest frame's tiles are included, so that their bits are shifted out of the ring. */
	struct bc_rect update_area = is_too_old(ring->frame.age) ? full_frame : changed;
	for (int i = BC_DAMAGE_RING_FRAMES - 1; i >= 0; i--) {
		update_area = bc_rect_union(update_area, ring->changed[i]);
		ring->changed[i] = i ? ring->changed[i - 1] : changed;
	}
	return bc_rect_intersect(update_area, full_frame);
}

struct bc_block_mask bc_damage_ring_advance_tile(struct bc_damage_ring *ring, struct bc_rect tile,
						 const struct bc_block_mask *drawn,
						 const struct bc_block_mask *overlay_changed,
						 struct bc_rect *damage)
{
	struct bc_block_row_damage *block_rows =
		&ring->block_rows[tile.x / BC_TILE_WIDTH * ring->block_row_count +
				  tile.y / BC_BLOCK_SIZE];
	const int age = ring->frame.age;
	const unsigned all = bc_get_block_span(0, tile.width - 1);
	struct bc_block_mask dirty = {};
	unsigned columns = 0, rows = 0;
	for (int i = 0; i < BC_DIVIDE_UP(tile.height, BC_BLOCK_SIZE); i++) {
		struct bc_block_row_damage *row = &block_rows[i];
		unsigned changed = ring->full_repaint ? all : overlay_changed->rows[i];
		if (drawn) {
			changed |= (row->drawn | drawn->rows[i]) & all;
			row->drawn = drawn->rows[i];
		}
		unsigned outdated = is_too_old(age) ? all : changed;
		for (int older = BC_DAMAGE_RING_FRAMES - 1; older > 0; older--) {
			row->changed[older] = row->changed[older - 1];
			outdated |= older < age ? row->changed[older] & all : 0;
		}
		row->changed[0] = (uint16_t)changed;
		dirty.rows[i] = bc_expand_to_block_pairs(outdated);
		columns |= changed;
		rows |= (unsigned)(changed != 0) << i;
	}
	if (rows) {
		int left = __builtin_ctz(columns), right = 32 - __builtin_clz(columns);
		int top = __builtin_ctz(rows), bottom = 32 - __builtin_clz(rows);
		struct bc_rect box = { tile.x + left * BC_BLOCK_SIZE, tile.y + top * BC_BLOCK_SIZE,
				       (right - left) * BC_BLOCK_SIZE,
				       (bottom - top) * BC_BLOCK_SIZE };
		*damage = bc_rect_union(*damage, bc_rect_intersect(box, tile));
	}
	return dirty;
}

struct bc_block_mask bc_get_overlapped_blocks(struct bc_rect tile, const struct bc_rect *rects,
					      size_t count)
{
	struct bc_block_mask blocks = {};
	for (size_t i = 0; i < count; i++) {
		struct bc_rect part = bc_rect_intersect(tile, rects[i]);
		if (bc_rect_is_empty(part))
			continue;
		int x = part.x - tile.x, y = part.y - tile.y;
		for (int block_row = y / BC_BLOCK_SIZE;
		     block_row <= (y + part.height - 1) / BC_BLOCK_SIZE; block_row++)
			blocks.rows[block_row] |= bc_get_block_span(x, x + part.width - 1);
	}
	return blocks;
}
