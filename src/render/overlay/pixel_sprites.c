/* The overlay's elements on a pixel screen. Sizes are proportional to the screen's shorter side. */
#include "render/overlay/sprite.h"

#include "base/common.h"
#include "render/overlay/text_block.h"

#include <errno.h>

/* Of the unfilled part of the bar. */
#define TRACK_COVERAGE 64
#define ARROW_DISK_COVERAGE 40
/* Two lines at BC_MIN_FONT_SIZE, with padding. */
#define MIN_CAPTION_HEIGHT 26

static int get_shorter_side(struct bc_size screen)
{
	return BC_MIN(screen.width, screen.height);
}

/* Allows for the overscan of televisions. */
static int get_margin(struct bc_size screen)
{
	return get_shorter_side(screen) / 32;
}

/* corner_radius is in subpixels. */
static int get_rounded_box_coverage(struct bc_rect box, int corner_radius, int x, int y)
{
	int64_t dx = abs(2 * (x - box.x) + 1 - box.width) - box.width;
	int64_t dy = abs(2 * (y - box.y) + 1 - box.height) - box.height;
	if (dx > 0 || dy > 0)
		return 0;
	dx = dx * BC_SUBPIXELS / 2 + corner_radius;
	dy = dy * BC_SUBPIXELS / 2 + corner_radius;
	return dx <= 0 || dy <= 0 ? 255 : bc_get_disk_coverage(corner_radius, dx * dx + dy * dy);
}

/* Encodes the foreground's coverage at (x, y), on a plate that fills the sprite. */
static uint8_t encode_level(const struct bc_sprite *sprite, int corner_radius, int x, int y,
			    int coverage)
{
	if (coverage)
		return (uint8_t)(BC_PLATE_LEVEL + coverage * (255 - BC_PLATE_LEVEL) / 255);
	struct bc_rect plate = { 0, 0, sprite->rect.width, sprite->rect.height };
	return (uint8_t)(get_rounded_box_coverage(plate, corner_radius, x, y) * BC_PLATE_LEVEL /
			 255);
}

/* Converts a sprite that holds the foreground's coverage to levels. */
static void add_plate(struct bc_sprite *sprite, int corner_radius)
{
	uint8_t *level = sprite->levels;
	for (int y = 0; y < sprite->rect.height; y++)
		for (int x = 0; x < sprite->rect.width; x++, level++)
			*level = encode_level(sprite, corner_radius, x, y, *level);
}

static struct bc_mask get_mask(const struct bc_sprite *sprite)
{
	return (struct bc_mask){ sprite->levels, sprite->rect.width, sprite->rect.height };
}

static struct bc_rect get_bar_rect(struct bc_size screen)
{
	int height = BC_MIN(screen.height, BC_MAX(4, get_shorter_side(screen) / 160 * 4));
	int width = BC_DIVIDE_UP(get_shorter_side(screen) * 5, 8);
	return (struct bc_rect){ (screen.width - width) / 2,
				 screen.height - get_margin(screen) - height, width, height };
}

static struct bc_rect get_track_rect(const struct bc_sprite *bar)
{
	int border = BC_MIN(bar->rect.width, bar->rect.height) / 4;
	return (struct bc_rect){ border, border, bar->rect.width - 2 * border,
				 bar->rect.height - 2 * border };
}

static void draw_bar_columns(struct bc_sprite *bar, int start, int end, int fill_end)
{
	struct bc_rect track = get_track_rect(bar);
	for (int y = 0; y < bar->rect.height; y++)
		for (int x = start; x < end; x++) {
			int coverage = get_rounded_box_coverage(
				track, track.height * BC_SUBPIXELS / 2, x, y);
			if (x >= fill_end)
				coverage = coverage * TRACK_COVERAGE / 255;
			bar->levels[y * bar->rect.width + x] = encode_level(
				bar, bar->rect.height * BC_SUBPIXELS / 2, x, y, coverage);
		}
}

static int init_bar(struct bc_sprite *sprite, struct bc_size screen)
{
	if (!bc_sprite_allocate(sprite, get_bar_rect(screen), 1))
		return -ENOMEM;
	draw_bar_columns(sprite, 0, sprite->rect.width, 0);
	return 0;
}

static struct bc_rect set_progress(struct bc_sprite *bar, int old_percent, int new_percent)
{
	struct bc_rect track = get_track_rect(bar);
	int old_end = track.x + track.width * old_percent / 100;
	int end = track.x + track.width * new_percent / 100;
	int left = BC_MIN(old_end, end), right = BC_MAX(old_end, end);
	draw_bar_columns(bar, left, right, end);
	return (struct bc_rect){ bar->rect.x + left, bar->rect.y + track.y, right - left,
				 track.height };
}

/* A chevron on a faint disk. */
static int init_arrow(struct bc_sprite *sprite, enum bc_layer_id id, struct bc_size screen)
{
	int diameter = BC_MAX(16, get_shorter_side(screen) / 14), margin = get_margin(screen);
	if (2 * (margin + diameter) > get_shorter_side(screen))
		return 0;
	bool left = id == BC_LAYER_LEFT_ARROW;
	struct bc_rect rect = { left ? margin : screen.width - margin - diameter,
				(screen.height - diameter) / 2, diameter, diameter };
	if (!bc_sprite_allocate(sprite, rect, 1))
		return -ENOMEM;
	int radius = diameter * BC_SUBPIXELS / 2, center = radius - BC_SUBPIXELS / 2;
	struct bc_stroke_point middle = { center, center };
	bc_stroke_draw_segment(get_mask(sprite), middle, middle, radius - BC_SUBPIXELS);
	for (int i = 0; i < diameter * diameter; i++)
		sprite->levels[i] = (uint8_t)(sprite->levels[i] * ARROW_DISK_COVERAGE / 255);
	int step = (left ? -radius : radius) / 8;
	struct bc_stroke_point tip = { center + 2 * step, center };
	for (int side = -1; side <= 1; side += 2) {
		struct bc_stroke_point end = { center - step, center + side * 3 * step };
		bc_stroke_draw_segment(get_mask(sprite), tip, end, radius / 13);
	}
	add_plate(sprite, radius);
	return 0;
}

/* Scales value by overlay->caption_scale, for which 0 means 1. */
static int apply_caption_scale(const struct bc_overlay *overlay, int value)
{
	return overlay->caption_scale
		       ? (int)((value * overlay->caption_scale + BC_ONE / 2) / BC_ONE)
		       : value;
}

/* The caption does not move when the bar appears. */
static struct bc_rect get_caption_area(const struct bc_overlay *overlay, struct bc_size screen)
{
	int margin = get_margin(screen), bottom = get_bar_rect(screen).y;
	int height = BC_CLAMP(apply_caption_scale(overlay, screen.height / 4), screen.height / 4,
			      screen.height / 2);
	height = BC_MIN(bottom, BC_MAX(height, MIN_CAPTION_HEIGHT));
	return (struct bc_rect){ margin, bottom - height, screen.width - 2 * margin, height };
}

static int draw_label(struct bc_sprite *sprite, struct bc_text_block *block, struct bc_rect area,
		      bool is_caption)
{
	struct bc_rect rect = { area.x, area.y, block->size.width, block->size.height };
	if (bc_rect_is_empty(rect))
		return 0;
	if (is_caption) {
		rect.x += (area.width - rect.width) / 2;
		rect.y += area.height - rect.height;
	}
	if (!bc_sprite_allocate(sprite, rect, 1) ||
	    bc_text_block_draw(block, get_mask(sprite), is_caption) < 0)
		return -ENOMEM;
	add_plate(sprite, block->font_size * BC_SUBPIXELS / 3);
	return 0;
}

static int init_label(struct bc_sprite *sprite, enum bc_layer_id id,
		      const struct bc_overlay *overlay, struct bc_size screen)
{
	bool is_caption = id == BC_LAYER_CAPTION;
	int margin = get_margin(screen), side = get_shorter_side(screen);
	struct bc_rect area = { margin, margin, screen.width - 2 * margin,
				screen.height - 2 * margin };
	struct bc_text_style style = { overlay->font, BC_MAX(11, side / 45), is_caption };
	if (is_caption) {
		area = get_caption_area(overlay, screen);
		style.max_font_size = apply_caption_scale(overlay, BC_MAX(14, side / 22));
	}
	struct bc_text_block block;
	int err = bc_text_block_init(&block, bc_overlay_get_text(overlay, id), style,
				     (struct bc_size){ area.width, area.height });
	if (err == 0)
		err = draw_label(sprite, &block, area, is_caption);
	bc_text_block_finish(&block);
	return err;
}

/* In the top right corner, which the note and the caption leave free. Never enlarged, since that
 * would blur it. */
struct bc_rect bc_overlay_get_logo_rect(const struct bc_bitmap *logo, struct bc_size screen)
{
	int max_width = get_shorter_side(screen) / 3, max_height = get_shorter_side(screen) / 7;
	if (max_height == 0)
		return (struct bc_rect){};
	int width = BC_CLAMP(logo->width * max_height / logo->height, 1,
			     BC_MIN(logo->width, max_width));
	int height =
		BC_CLAMP((logo->height * width + logo->width / 2) / logo->width, 1, max_height);
	return (struct bc_rect){ screen.width - get_margin(screen) - width, get_margin(screen),
				 width, height };
}

int bc_sprite_init_logo(struct bc_sprite *sprite, const struct bc_bitmap *logo,
			struct bc_size screen)
{
	struct bc_rect rect = bc_overlay_get_logo_rect(logo, screen);
	if (bc_rect_is_empty(rect))
		return 0;
	if (!bc_sprite_allocate(sprite, rect, sizeof *sprite->pixels))
		return -ENOMEM;
	return bc_bitmap_resample(logo, (struct bc_rect){ 0, 0, logo->width, logo->height },
				  (struct bc_canvas){ rect, sprite->pixels, 1, rect.width });
}

const struct bc_sprite_builder bc_pixel_sprite_builder = { init_label, init_arrow, init_bar,
							   set_progress };
