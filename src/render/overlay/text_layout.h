/* Decodes an untrusted string, and breaks it into lines. Widths are in the caller's units. */
#ifndef BC_RENDER_OVERLAY_TEXT_LAYOUT_H
#define BC_RENDER_OVERLAY_TEXT_LAYOUT_H

#include <barecube/base.h>

/* Longer text ends in an ellipsis. */
#define BC_TEXT_MAX_CHARACTERS 4096
#define BC_TEXT_MAX_LINES 128
#define BC_TEXT_CAPACITY (BC_TEXT_MAX_CHARACTERS + sizeof "...")

struct bc_text_line {
	int start, end; /* character indices */
	int width;
};

struct bc_text_layout {
	uint32_t characters[BC_TEXT_CAPACITY]; /* terminated by 0 */
	int length;
	/* The caller sets these two before wrapping. */
	int advances[BC_TEXT_CAPACITY];
	int period_advance;

	struct bc_text_line lines[BC_TEXT_MAX_LINES];
	int line_count;
	int width; /* of the widest line */
};

/* Returns nullptr when out of memory; the caller frees the result. Control characters other than
 * newline and tab, and invalid UTF-8, become U+FFFD. Format characters such as joiners and
 * direction marks are kept only if for_shaping. */
struct bc_text_layout *bc_text_layout_create(const char *utf8, bool for_shaping);

/* The index of the first newline at or after start, or the length. */
int bc_text_layout_find_paragraph_end(const struct bc_text_layout *layout, int start);

/* Breaks lines between words where possible. Returns whether all of the text fits. */
bool bc_text_layout_wrap(struct bc_text_layout *layout, int max_width, int max_lines);

/* After a wrap that returned false: drops the remainder, and ends the last line in an ellipsis. */
void bc_text_layout_ellipsize(struct bc_text_layout *layout, int max_width);

#endif
