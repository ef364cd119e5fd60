/* Shaping text and rasterizing glyphs. A nullptr font is the built-in stroke font. A size is in
 * pixels per em. */
#ifndef BC_RENDER_OVERLAY_FONT_H
#define BC_RENDER_OVERLAY_FONT_H

#include <barecube/render.h>

#include "base/array.h"
#include "render/overlay/stroke_font.h"

#define BC_MIN_FONT_SIZE 9
/* Shaping does not depend on the size: its results are in these units. */
#define BC_UNITS_PER_EM 2048

struct bc_glyph {
	uint32_t index; /* in its face; for the stroke font, the character */
	int face_index;
	int cluster; /* the index of the first character that it represents */
	int advance, x_offset, y_offset;
};

/* One line or paragraph. */
struct bc_text_run {
	const uint32_t *characters;
	int length;
	/* The start of the paragraph that contains it, which decides its base direction. */
	const uint32_t *paragraph;
};

/* Distinguishes fonts even if a new one has the address of a destroyed one. */
uint64_t bc_font_get_id(const struct bc_font *font);

/* Whether bc_font_shape() interprets joiners and direction marks. */
bool bc_font_supports_complex_text(const struct bc_font *font);

/* Replaces the contents of glyphs, an array of struct bc_glyph, with run's glyphs from left to
 * right. Returns 0 or -ENOMEM. */
int bc_font_shape(struct bc_font *font, struct bc_text_run run, struct bc_array *glyphs);

int bc_font_units_to_subpixels(const struct bc_font *font, int size, int units);

/* The glyph's origin is at (x, y) subpixels from the mask's top left corner. Returns 0 or -ENOMEM.
 */
int bc_font_draw_glyph(struct bc_font *font, int size, const struct bc_glyph *glyph,
		       struct bc_mask mask, int x, int y);

#endif
