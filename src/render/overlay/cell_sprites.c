/* The overlay's elements on a text screen. */
#include "render/overlay/sprite.h"

#include "base/common.h"
#include "render/overlay/text_layout.h"

#include <errno.h>
#include <locale.h>
#include <wchar.h>

static int allocate_cells(struct bc_sprite *sprite, struct bc_rect rect)
{
	if (!bc_sprite_allocate(sprite, rect, sizeof *sprite->cells))
		return -ENOMEM;
	for (int i = 0; i < rect.width * rect.height; i++)
		sprite->cells[i].character = ' ';
	return 0;
}

static int init_bar(struct bc_sprite *sprite, struct bc_size screen)
{
	int width = BC_MIN(screen.width, BC_MAX(12, screen.width / 2));
	if (width < 3 || screen.height < 1)
		return 0;
	struct bc_rect rect = { (screen.width - width) / 2, screen.height - 1, width, 1 };
	if (allocate_cells(sprite, rect) < 0)
		return -ENOMEM;
	sprite->cells[0].character = '[';
	sprite->cells[width - 1].character = ']';
	return 0;
}

static struct bc_rect set_progress(struct bc_sprite *bar, int old_percent, int new_percent)
{
	int track_width = bar->rect.width - 2;
	int old_end = 1 + track_width * old_percent / 100,
	    end = 1 + track_width * new_percent / 100;
	int left = BC_MIN(old_end, end), right = BC_MAX(old_end, end);
	for (int x = left; x < right; x++)
		bar->cells[x].character = x < end ? '#' : ' ';
	return (struct bc_rect){ bar->rect.x + left, bar->rect.y, right - left, 1 };
}

/* Labels leave the first and last columns blank, so an arrow cannot split a wide character. */
static int init_arrow(struct bc_sprite *sprite, enum bc_layer_id id, struct bc_size screen)
{
	bool left = id == BC_LAYER_LEFT_ARROW;
	if (screen.height < 1)
		return 0;
	struct bc_rect rect = { left ? 0 : screen.width - 1, screen.height / 2, 1, 1 };
	if (allocate_cells(sprite, rect) < 0)
		return -ENOMEM;
	sprite->cells[0].character = left ? '<' : '>';
	return 0;
}

/* wcwidth() needs a UTF-8 locale. On a system with none, all but ASCII becomes '?'. */
static void measure_characters(struct bc_text_layout *layout)
{
	locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr), saved = uselocale(utf8);
	for (int i = 0; i < layout->length; i++) {
		int width = wcwidth((wchar_t)layout->characters[i]);
		if (width < 0 && layout->characters[i] != '\n')
			layout->characters[i] = '?';
		layout->advances[i] = width < 0 ? 1 : width;
	}
	layout->period_advance = 1;
	uselocale(saved);
	if (utf8)
		freelocale(utf8);
}

static void write_line(struct bc_cell *cell, const struct bc_text_layout *layout,
		       struct bc_text_line line)
{
	struct bc_cell *base = nullptr;
	for (int i = line.start; i < line.end; i++) {
		if (layout->advances[i] == 0) {
			if (base && !base->mark)
				base->mark = layout->characters[i];
			continue;
		}
		base = cell++;
		/* NOLINTNEXTLINE(clang-analyzer-security.ArrayBound): the line was measured */
		base->character = layout->characters[i];
		if (layout->advances[i] > 1)
			cell++->character = BC_CELL_COVERED;
	}
}

static int write_label(struct bc_sprite *sprite, bool is_caption, struct bc_text_layout *layout,
		       struct bc_size area)
{
	measure_characters(layout);
	int max_lines = is_caption ? BC_MIN(area.height, BC_MAX(2, area.height / 3)) : area.height;
	if (!bc_text_layout_wrap(layout, area.width - 2, max_lines))
		bc_text_layout_ellipsize(layout, area.width - 2);
	struct bc_rect rect = { 0, 0, layout->width + 2, layout->line_count };
	if (rect.height == 0 || rect.width > area.width)
		return 0;
	if (is_caption) {
		rect.x = (area.width - rect.width) / 2;
		rect.y = area.height - rect.height;
	}
	int err = allocate_cells(sprite, rect);
	for (int row = 0; err == 0 && row < rect.height; row++) {
		int indent = 1 + (is_caption ? (layout->width - layout->lines[row].width) / 2 : 0);
		write_line(&sprite->cells[row * rect.width + indent], layout, layout->lines[row]);
	}
	return err;
}

static int init_label(struct bc_sprite *sprite, enum bc_layer_id id,
		      const struct bc_overlay *overlay, struct bc_size screen)
{
	struct bc_text_layout *layout =
		bc_text_layout_create(bc_overlay_get_text(overlay, id), false);
	if (!layout)
		return -ENOMEM;
	screen.height -= overlay->show_progress;
	int err = write_label(sprite, id == BC_LAYER_CAPTION, layout, screen);
	free(layout);
	return err;
}

const struct bc_sprite_builder bc_cell_sprite_builder = { init_label, init_arrow, init_bar,
							  set_progress };
