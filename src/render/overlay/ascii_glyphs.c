#include "render/overlay/ascii_glyphs.h"

#include "base/common.h"
#include "framebuffer/pixel.h"
#include "render/overlay/stroke_font.h"

#include <errno.h>
#include <stdlib.h>

/* 45 rows on a landscape screen, and fewer where the characters would be too small to read. */
int bc_ascii_get_cell_width(struct bc_size screen)
{
	return BC_MAX(6, (BC_MIN(screen.width, screen.height) + 45) / 90);
}

static struct bc_mask get_glyph_mask(const struct bc_ascii_glyphs *glyphs, uint32_t character)
{
	int width = glyphs->cell_width;
	return (struct bc_mask){ glyphs->atlas + character * (size_t)(2 * width * width), width,
				 2 * width };
}

static struct bc_rect get_cell_rect(const struct bc_ascii_glyphs *glyphs, int column, int row)
{
	int width = glyphs->cell_width;
	return (struct bc_rect){ glyphs->left + column * width, glyphs->top + row * 2 * width,
				 width, 2 * width };
}

int bc_ascii_glyphs_update(struct bc_ascii_glyphs *glyphs, const struct bc_ascii_grid *grid,
			   struct bc_size screen, struct bc_rect *covered)
{
	int width = bc_ascii_get_cell_width(screen);
	if (width != glyphs->cell_width) {
		bc_ascii_glyphs_finish(glyphs);
		glyphs->atlas =
			calloc(BC_COUNT(glyphs->rasterized), (size_t)(2 * width) * (size_t)width);
		if (!glyphs->atlas)
			return -ENOMEM;
		glyphs->cell_width = width;
	}
	glyphs->grid = *grid;
	glyphs->left = (screen.width - grid->columns * width) / 2;
	glyphs->top = (screen.height - grid->rows * 2 * width) / 2;
	*covered = (struct bc_rect){};
	const uint32_t *cell = grid->cells;
	for (int row = 0; row < grid->rows; row++)
		for (int column = 0; column < grid->columns; column++) {
			uint32_t character = bc_ascii_get_character(*cell++);
			if (!character)
				continue;
			if (!glyphs->rasterized[character])
				bc_stroke_font_draw(character, get_glyph_mask(glyphs, character), 0,
						    width * 5 / 3, width, width * 4 / 3 - 1);
			glyphs->rasterized[character] = true;
			*covered = bc_rect_union(*covered, get_cell_rect(glyphs, column, row));
		}
	return 0;
}

static void paint_glyph(struct bc_mask mask, struct bc_rect cell, uint32_t color,
			struct bc_canvas canvas)
{
	struct bc_rect clip = bc_rect_intersect(cell, canvas.rect);
	for (int y = clip.y; y < clip.y + clip.height; y++) {
		const uint8_t *coverage = &mask.values[(y - cell.y) * mask.width + clip.x - cell.x];
		uint32_t *pixels = bc_canvas_get_pixel(canvas, clip.x, y);
		for (int x = 0; x < clip.width; x++)
			if (coverage[x])
				pixels[x * canvas.x_step] =
					bc_pixel_lerp(pixels[x * canvas.x_step],
						      color | BC_PIXEL_OPAQUE, coverage[x]);
	}
}

void bc_ascii_glyphs_paint(const struct bc_ascii_glyphs *glyphs, struct bc_canvas canvas)
{
	const struct bc_ascii_grid *grid = &glyphs->grid;
	int width = glyphs->cell_width;
	int x = canvas.rect.x - glyphs->left, y = canvas.rect.y - glyphs->top;
	int columns = BC_MIN(grid->columns, BC_DIVIDE_UP(x + canvas.rect.width, width));
	int rows = BC_MIN(grid->rows, BC_DIVIDE_UP(y + canvas.rect.height, 2 * width));
	for (int row = BC_MAX(0, y / (2 * width)); row < rows; row++)
		for (int column = BC_MAX(0, x / width); column < columns; column++) {
			uint32_t cell = grid->cells[row * grid->columns + column];
			uint32_t character = bc_ascii_get_character(cell);
			if (character)
				paint_glyph(get_glyph_mask(glyphs, character),
					    get_cell_rect(glyphs, column, row), cell, canvas);
		}
}

void bc_ascii_glyphs_finish(struct bc_ascii_glyphs *glyphs)
{
	free(glyphs->atlas);
	*glyphs = (struct bc_ascii_glyphs){};
}
