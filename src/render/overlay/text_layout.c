#include "render/overlay/text_layout.h"

#include "base/common.h"
#include "base/utf8.h"

#include <stdlib.h>

#define REPLACEMENT_CHARACTER 0xfffd
#define FIRST_IDEOGRAPH 0x2e80
#define ELLIPSIS_LENGTH 3

/* Joiners, direction marks, variation selectors and tags: they have no glyph of their own. */
static bool is_format_character(int32_t c)
{
	return c == 0xad || c == 0x61c || (c >= 0x200b && c <= 0x200f) ||
	       (c >= 0x202a && c <= 0x202e) || (c >= 0x2060 && c <= 0x206f) ||
	       (c >= 0xfe00 && c <= 0xfe0f) || c == 0xfeff || (c >= 0xe0000 && c <= 0xe0fff);
}

static uint32_t sanitize_character(int32_t c)
{
	if (c == '\n' || c == 0x2028 || c == 0x2029)
		return '\n';
	if (c == '\t')
		return ' ';
	return c < 0x20 || (c >= 0x7f && c < 0xa0) ? REPLACEMENT_CHARACTER : (uint32_t)c;
}

static void terminate_with_periods(struct bc_text_layout *layout, int period_count)
{
	while (period_count-- > 0) {
		layout->advances[layout->length] = layout->period_advance;
		layout->characters[layout->length++] = '.';
	}
	layout->characters[layout->length] = 0;
}

struct bc_text_layout *bc_text_layout_create(const char *utf8, bool for_shaping)
{
	struct bc_text_layout *layout = calloc(1, sizeof *layout);
	if (!layout)
		return nullptr;
	while (*utf8 && layout->length < BC_TEXT_MAX_CHARACTERS) {
		int32_t character = bc_utf8_decode(&utf8);
		if (character != '\r' && (for_shaping || !is_format_character(character)))
			layout->characters[layout->length++] = sanitize_character(character);
	}
	while (layout->length > 0 && layout->characters[layout->length - 1] <= ' ')
		layout->length--;
	terminate_with_periods(layout, *utf8 ? ELLIPSIS_LENGTH : 0);
	return layout;
}

int bc_text_layout_find_paragraph_end(const struct bc_text_layout *layout, int start)
{
	while (start < layout->length && layout->characters[start] != '\n')
		start++;
	return start;
}

/* A line has at least one character, so that wrapping terminates. It never ends before a character
 * with no advance, which belongs to the preceding cluster. */
static struct bc_text_line break_line(const struct bc_text_layout *layout, int start, int max_width)
{
	struct bc_text_line line = { start, start, 0 }, last_opportunity = line;
	for (; line.end < layout->length && layout->characters[line.end] != '\n'; line.end++) {
		uint32_t character = layout->characters[line.end];
		int advance = layout->advances[line.end];
		bool may_break = character == ' ' || (character >= FIRST_IDEOGRAPH && advance > 0 &&
						      character != REPLACEMENT_CHARACTER);
		if (may_break && line.end > start && layout->characters[line.end - 1] != ' ')
			last_opportunity = line;
		if (advance > 0 && line.width + advance > max_width && line.end > start)
			return last_opportunity.end > start ? last_opportunity : line;
		line.width += advance;
	}
	return line;
}

bool bc_text_layout_wrap(struct bc_text_layout *layout, int max_width, int max_lines)
{
	layout->line_count = layout->width = 0;
	int index = 0;
	while (index < layout->length &&
	       layout->line_count < BC_MIN(max_lines, BC_TEXT_MAX_LINES)) {
		struct bc_text_line line = break_line(layout, index, max_width);
		layout->lines[layout->line_count++] = line;
		layout->width = BC_MAX(layout->width, line.width);
		for (index = line.end; layout->characters[index] == ' ';)
			index++;
		index += layout->characters[index] == '\n';
	}
	return index == layout->length;
}

void bc_text_layout_ellipsize(struct bc_text_layout *layout, int max_width)
{
	if (layout->line_count == 0)
		return;
	struct bc_text_line *line = &layout->lines[layout->line_count - 1];
	int period_count =
		ELLIPSIS_LENGTH * layout->period_advance < max_width ? ELLIPSIS_LENGTH : 0;
	int ellipsis_width = period_count * layout->period_advance;
	while (line->end > line->start &&
	       (line->width + ellipsis_width > max_width || line->end > BC_TEXT_MAX_CHARACTERS))
		line->width -= layout->advances[--line->end];
	layout->length = line->end;
	terminate_with_periods(layout, period_count);
	line->end = layout->length;
	line->width += ellipsis_width;
	layout->width = BC_MAX(layout->width, line->width);
}
