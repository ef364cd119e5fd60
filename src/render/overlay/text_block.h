/* Fits text into a box, and rasterizes it. */
#ifndef BC_RENDER_OVERLAY_TEXT_BLOCK_H
#define BC_RENDER_OVERLAY_TEXT_BLOCK_H

#include "render/overlay/font.h"
#include "render/overlay/text_layout.h"
#include "render/overlay/viewport.h"

struct bc_text_block {
	struct bc_font *font;
	struct bc_text_layout *layout; /* in subpixels */
	int font_size;
	int title_length;    /* in characters; 0 if there is no title */
	struct bc_size size; /* in pixels, with padding; empty if nothing fits */
	struct bc_array glyphs;
};

struct bc_text_style {
	struct bc_font *font;
	int max_font_size;
	bool allow_title; /* the first of several paragraphs is larger than the rest */
};

/* Wraps text, reduces the font size until it fits max_size, and as a last resort truncates it.
 * Returns 0 or -ENOMEM; in both cases the caller finishes block. */
int bc_text_block_init(struct bc_text_block *block, const char *text, struct bc_text_style style,
		       struct bc_size max_size);
/* mask has the size of block. Returns 0 or -ENOMEM. */
int bc_text_block_draw(struct bc_text_block *block, struct bc_mask mask, bool centered);
void bc_text_block_finish(struct bc_text_block *block);

#endif
