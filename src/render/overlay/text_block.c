#include "render/overlay/text_block.h"

#include "base/common.h"

#include <errno.h>
#include <stdlib.h>

static int get_line_height(int font_size)
{
	return (font_size * 5 + 2) / 4;
}

static int get_vertical_padding(int font_size)
{
	return font_size / 8;
}

static int get_horizontal_padding(int font_size)
{
	return font_size / 3;
}

/* The font size of the character at index. */
static int get_font_size(const struct bc_text_block *block, int index)
{
	if (!block->title_length)
		return block->font_size;
	return index <= block->title_length ? block->font_size * 5 / 4
					    : BC_MAX(BC_MIN_FONT_SIZE, block->font_size * 13 / 16);
}

static int shape_range(struct bc_text_block *block, int start, int end)
{
	const uint32_t *characters = block->layout->characters;
	struct bc_text_run run = { characters + start, end - start, characters + start };
	while (run.paragraph > characters && run.paragraph[-1] != '\n')
		run.paragraph--;
	return bc_font_shape(block->font, run, &block->glyphs);
}

/* In font units. A cluster's advance belongs to its first character. */
struct metrics {
	int advances[BC_TEXT_CAPACITY];
	int period_advance;
};

static int measure_text(struct bc_text_block *block, struct metrics *metrics)
{
	for (int start = 0, end; start < block->layout->length; start = end + 1) {
		end = bc_text_layout_find_paragraph_end(block->layout, start);
		if (shape_range(block, start, end) < 0)
			return -ENOMEM;
		const struct bc_glyph *glyphs = block->glyphs.data;
		for (size_t i = 0; i < block->glyphs.count; i++) {
			int *advance = &metrics->advances[start + glyphs[i].cluster];
			*advance = BC_MIN(*advance + glyphs[i].advance, 64 * BC_UNITS_PER_EM);
		}
	}
	static const uint32_t period[] = { '.', 0 };
	if (bc_font_shape(block->font, (struct bc_text_run){ period, 1, period }, &block->glyphs) <
	    0)
		return -ENOMEM;
	if (block->glyphs.count)
		metrics->period_advance = ((const struct bc_glyph *)block->glyphs.data)->advance;
	return 0;
}

static int get_block_height(const struct bc_text_block *block)
{
	int height = 2 * get_vertical_padding(block->font_size);
	for (int i = 0; i < block->layout->line_count; i++)
		height += get_line_height(get_font_size(block, block->layout->lines[i].start));
	return height;
}

static void scale_metrics(struct bc_text_block *block, const struct metrics *metrics)
{
	struct bc_text_layout *layout = block->layout;
	for (int i = 0; i < layout->length; i++)
		layout->advances[i] = bc_font_units_to_subpixels(
			block->font, get_font_size(block, i), metrics->advances[i]);
	layout->period_advance =
		bc_font_units_to_subpixels(block->font, block->font_size, metrics->period_advance);
}

static void fit_text(struct bc_text_block *block, const struct metrics *metrics,
		     struct bc_size max_size)
{
	for (;; block->font_size = block->font_size * 9 / 10) {
		bool is_last_attempt = block->font_size <= BC_MIN_FONT_SIZE;
		if (is_last_attempt) {
			block->font_size = BC_MIN_FONT_SIZE;
			block->title_length = 0;
		}
		scale_metrics(block, metrics);
		int max_width = (max_size.width - 2 * get_horizontal_padding(block->font_size)) *
				BC_SUBPIXELS;
		int max_lines = (max_size.height - 2 * get_vertical_padding(block->font_size)) /
				get_line_height(get_font_size(block, block->layout->length));
		if (max_width < get_font_size(block, 0) * BC_SUBPIXELS)
			max_lines = 0;
		if (bc_text_layout_wrap(block->layout, max_width, max_lines) &&
		    get_block_height(block) <= max_size.height)
			return;
		if (is_last_attempt) {
			bc_text_layout_ellipsize(block->layout, max_width);
			return;
		}
	}
}

int bc_text_block_init(struct bc_text_block *block, const char *text, struct bc_text_style style,
		       struct bc_size max_size)
{
	*block = (struct bc_text_block){
		.font = style.font,
		.layout = bc_text_layout_create(text, bc_font_supports_complex_text(style.font)),
		.font_size = style.max_font_size,
	};
	struct metrics *metrics = calloc(1, sizeof *metrics);
	int err = block->layout && metrics ? measure_text(block, metrics) : -ENOMEM;
	if (err == 0) {
		int first_paragraph_end = bc_text_layout_find_paragraph_end(block->layout, 0);
		if (style.allow_title && first_paragraph_end < block->layout->length)
			block->title_length = first_paragraph_end;
		fit_text(block, metrics, max_size);
		int width = BC_DIVIDE_UP(block->layout->width, BC_SUBPIXELS) +
			    2 * get_horizontal_padding(block->font_size);
		if (block->layout->line_count)
			block->size = (struct bc_size){ BC_MIN(width, max_size.width),
							get_block_height(block) };
	}
	free(metrics);
	return err;
}

/* Each line is shaped again, because reordering and joining depend on where it breaks. */
static int draw_line(struct bc_text_block *block, struct bc_text_line line, struct bc_mask mask,
		     int x, int top)
{
	int size = get_font_size(block, line.start);
	int baseline = (top + (size * 15 + 4) / 16) * BC_SUBPIXELS;
	int err = shape_range(block, line.start, line.end);
	const struct bc_glyph *glyph = block->glyphs.data;
	for (size_t i = 0; err == 0 && i < block->glyphs.count && x < mask.width * BC_SUBPIXELS;
	     i++, glyph++) {
		err = bc_font_draw_glyph(
			block->font, size, glyph, mask,
			x + bc_font_units_to_subpixels(block->font, size, glyph->x_offset),
			baseline - bc_font_units_to_subpixels(block->font, size, glyph->y_offset));
		x += bc_font_units_to_subpixels(block->font, size, glyph->advance);
	}
	return err;
}

int bc_text_block_draw(struct bc_text_block *block, struct bc_mask mask, bool centered)
{
	const struct bc_text_layout *layout = block->layout;
	int top = get_vertical_padding(block->font_size), err = 0;
	for (int i = 0; err == 0 && i < layout->line_count; i++) {
		struct bc_text_line line = layout->lines[i];
		int x = get_horizontal_padding(block->font_size) * BC_SUBPIXELS +
			(centered ? (layout->width - line.width) / 2 : 0);
		err = draw_line(block, line, mask, x, top);
		top += get_line_height(get_font_size(block, line.start));
	}
	return err;
}

void bc_text_block_finish(struct bc_text_block *block)
{
	free(block->layout);
	bc_array_finish(&block->glyphs);
}
