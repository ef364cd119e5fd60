/* The characters of ASCII shading on a pixel screen, in the stroke font. */
#ifndef BC_RENDER_OVERLAY_ASCII_GLYPHS_H
#define BC_RENDER_OVERLAY_ASCII_GLYPHS_H

#include "render/overlay/compositor.h"

struct bc_ascii_glyphs {
	struct bc_ascii_grid grid;
	int cell_width; /* a cell is twice as tall */
	int left, top;
	uint8_t *atlas; /* one cell of coverage for each character, rasterized on first use */
	bool rasterized[128];
};

int bc_ascii_get_cell_width(struct bc_size screen);
/* Sets *covered to the bounding box of the cells that are not empty. Returns 0 or -ENOMEM. */
int bc_ascii_glyphs_update(struct bc_ascii_glyphs *glyphs, const struct bc_ascii_grid *grid,
			   struct bc_size screen, struct bc_rect *covered);
void bc_ascii_glyphs_paint(const struct bc_ascii_glyphs *glyphs, struct bc_canvas canvas);
void bc_ascii_glyphs_finish(struct bc_ascii_glyphs *glyphs);

/* Returns 0 for an empty cell. */
static inline uint32_t bc_ascii_get_character(uint32_t cell)
{
	uint32_t character = cell >> 24;
	return character > ' ' && character < 0x7f ? character : 0;
}

#endif
