/* Paints the compositor's layers on pixels, or writes them to a text screen's cells. */
#include "render/overlay/layers.h"

#include "base/common.h"
#include "framebuffer/pixel.h"

#include <endian.h>
#include <string.h>

#define PLATE_OPACITY 216

/* Black or white. Squaring approximates the sRGB transfer function. */
static uint32_t get_contrasting_color(uint32_t color)
{
	uint32_t red = color >> 16 & 0xff, green = color >> 8 & 0xff, blue = color & 0xff;
	uint32_t luminance = 21 * red * red + 72 * green * green + 7 * blue * blue;
	return luminance > 100 * 120 * 120 ? BC_PIXEL_BLACK : BC_PIXEL_WHITE;
}

static struct bc_level_blend compute_blend(uint32_t level, uint32_t plate,
					   const struct bc_palette *palette)
{
	const uint32_t foreground = palette->foreground;
	uint32_t plate_level = BC_MIN(level, BC_PLATE_LEVEL);
	uint32_t opacity = plate_level * palette->plate_opacity / BC_PLATE_LEVEL;
	uint32_t coverage = (level - plate_level) * 255 / (255 - BC_PLATE_LEVEL);
	uint32_t weight = (256 - bc_coverage_to_weight(opacity)) *
			  (256 - bc_coverage_to_weight(coverage)) / 256;
	uint32_t color = bc_pixel_lerp(bc_pixel_lerp(0, plate, opacity), foreground, coverage);
	uint32_t alpha = 255 - 255 * weight / 256; /* so that an opaque destination stays opaque */
	return (struct bc_level_blend){ weight, alpha << 24 | (color & 0xffffff),
					bc_pixel_lerp(plate, foreground, coverage) };
}

void bc_compositor_update_palette(struct bc_compositor *compositor, enum bc_layer_id id)
{
	struct bc_palette *palette = &compositor->palettes[id - BC_FIRST_SPRITE_LAYER];
	const struct bc_overlay *overlay = &compositor->overlay;
	struct bc_rect area = bc_viewport_layout_to_buffer(compositor->viewport,
							   compositor->layers[id].sprite.rect);
	palette->plate = compositor->background.pixels
				 ? bc_background_layer_get_average(&compositor->background, area)
				 : compositor->background_key.color | BC_PIXEL_OPAQUE;
	palette->foreground = get_contrasting_color(palette->plate);
	const bool is_caption_or_bar = id == BC_LAYER_CAPTION || id == BC_LAYER_BAR;
	palette->plate_opacity = overlay->hide_plate && is_caption_or_bar ? 0 : PLATE_OPACITY;
	if (overlay->has_caption_color && is_caption_or_bar)
		palette->foreground = overlay->caption_color | BC_PIXEL_OPAQUE;
	/* An image can have any color behind the text, so its plate has to provide the contrast. */
	if (compositor->background_key.image_hash)
		palette->plate = bc_pixel_lerp(palette->plate,
					       get_contrasting_color(palette->foreground), 176);
	for (uint32_t level = 0; level < BC_COUNT(palette->blends); level++)
		palette->blends[level] = compute_blend(level, palette->plate, palette);
}

static uint32_t apply_blend(struct bc_level_blend blend, uint32_t plate, uint32_t destination)
{
	return destination == plate ? blend.over_plate
				    : bc_pixel_scale(destination, blend.weight) + blend.source;
}

/* The gradient's color at an upright position. */
static uint32_t sample_gradient(const struct bc_compositor *compositor, int x, int y)
{
	struct bc_rect position =
		bc_viewport_upright_to_buffer(compositor->viewport, (struct bc_rect){ x, y, 1, 1 });
	return *bc_background_layer_get_pixel(&compositor->background, position.x, position.y);
}

static void paint_sprite(const struct bc_compositor *compositor, enum bc_layer_id id,
			 struct bc_canvas canvas)
{
	const struct bc_sprite *sprite = &compositor->layers[id].sprite;
	const struct bc_palette *palette = &compositor->palettes[id - BC_FIRST_SPRITE_LAYER];
	struct bc_rect clip = bc_rect_intersect(sprite->rect, canvas.rect);
	for (int y = clip.y; y < clip.y + clip.height; y++) {
		const uint8_t *levels = &sprite->levels[bc_sprite_get_index(sprite, clip.x, y)];
		uint32_t *pixel = bc_canvas_get_pixel(canvas, clip.x, y);
		for (int i = 0; i < clip.width; i++, pixel += canvas.x_step)
			if (compositor->background_key.gradient) {
				uint32_t plate = sample_gradient(compositor, clip.x + i, y);
				*pixel = apply_blend(compute_blend(levels[i], plate, palette),
						     plate, *pixel);
			} else {
				*pixel = apply_blend(palette->blends[levels[i]], palette->plate,
						     *pixel);
			}
	}
}

static void paint_logo(const struct bc_sprite *sprite, struct bc_canvas canvas)
{
	struct bc_rect clip = bc_rect_intersect(sprite->rect, canvas.rect);
	for (int y = clip.y; y < clip.y + clip.height; y++)
		for (int x = clip.x; x < clip.x + clip.width; x++) {
			uint32_t *pixel = bc_canvas_get_pixel(canvas, x, y);
			*pixel = bc_pixel_over(sprite->pixels[bc_sprite_get_index(sprite, x, y)],
					       *pixel);
		}
}

static void paint_fade(const struct bc_overlay *overlay, struct bc_rect area, uint32_t *pixels,
		       int pitch)
{
	const struct bc_frame *frame = overlay->fade_frame;
	const uint32_t opacity = (uint32_t)overlay->fade_opacity;
	for (int y = area.y; y < area.y + area.height; y++, pixels += pitch) {
		const char *row = (const char *)frame->pixels + (size_t)y * frame->stride;
		for (int i = 0; i < area.width; i++) {
			uint32_t faded;
			memcpy(&faded, row + (size_t)(area.x + i) * sizeof faded, sizeof faded);
			pixels[i] = bc_pixel_lerp(pixels[i], le32toh(faded), opacity);
		}
	}
}

void bc_compositor_paint(const struct bc_compositor *compositor, struct bc_rect area,
			 uint32_t *pixels, int pitch)
{
	if (bc_rect_is_empty(area))
		return;
	const bool has_pixel_sprites = !compositor->viewport.text_screen;
	struct bc_canvas canvas = bc_viewport_get_canvas(compositor->viewport, area, pixels, pitch);
	if (has_pixel_sprites && !bc_rect_is_empty(compositor->layers[BC_LAYER_ASCII].sprite.rect))
		bc_ascii_glyphs_paint(&compositor->glyphs, canvas);
	paint_logo(&compositor->layers[BC_LAYER_LOGO].sprite, canvas);
	for (enum bc_layer_id id = BC_FIRST_SPRITE_LAYER;
	     has_pixel_sprites && id <= BC_LAST_SPRITE_LAYER; id++)
		paint_sprite(compositor, id, canvas);
	if (bc_overlay_is_fading(&compositor->overlay))
		paint_fade(&compositor->overlay, area, pixels, pitch);
}

static struct bc_cell set_cell_colors(const struct bc_compositor *compositor, struct bc_cell cell,
				      uint32_t foreground, uint32_t background)
{
	cell.color = compositor->default_colors ? BC_CELL_PLAIN : foreground & 0xffffff;
	cell.background = compositor->default_colors ? BC_CELL_PLAIN : background & 0xffffff;
	return cell;
}

/* Under a rotation of 90 or 270 degrees, a terminal's cell overlaps two cells of the grid. */
static struct bc_cell get_ascii_cell(const struct bc_compositor *compositor,
				     const struct bc_ascii_grid *ascii, int column, int row)
{
	struct bc_rect upright = bc_viewport_buffer_to_upright(
		compositor->viewport, (struct bc_rect){ column, 2 * row, 1, 2 });
	const uint32_t *cells =
		&ascii->cells[BC_MIN(upright.y / 2, ascii->rows - 1) * ascii->columns + upright.x];
	uint32_t source = bc_ascii_get_character(cells[0]) ? cells[0] : cells[upright.width - 1];
	uint32_t background =
		compositor->background.pixels
			? *bc_background_layer_get_pixel(&compositor->background, column, 2 * row)
			: compositor->background_key.color;
	struct bc_cell cell = { .character = BC_MAX(' ', bc_ascii_get_character(source)) };
	return set_cell_colors(compositor, cell, source, background);
}

static void copy_sprite_cells(const struct bc_compositor *compositor, enum bc_layer_id id,
			      struct bc_cell *cells)
{
	const struct bc_sprite *sprite = &compositor->layers[id].sprite;
	const struct bc_palette *palette = &compositor->palettes[id - BC_FIRST_SPRITE_LAYER];
	const struct bc_cell *source = sprite->cells;
	int column_count = compositor->viewport.size.width;
	int end = sprite->rect.x + sprite->rect.width;
	for (int y = sprite->rect.y; y < sprite->rect.y + sprite->rect.height; y++) {
		struct bc_cell *row = cells + (ptrdiff_t)y * column_count;
		for (int x = sprite->rect.x; x < end; x++)
			row[x] = set_cell_colors(compositor, *source++, palette->foreground,
						 palette->plate);
		/* The note may end in the middle of one of the caption's wide characters. */
		if (end < column_count && row[end].character == BC_CELL_COVERED)
			row[end].character = ' ';
	}
}

void bc_compositor_fill_cells(const struct bc_compositor *compositor,
			      const struct bc_ascii_grid *ascii, struct bc_cell *cells)
{
	struct bc_size size = bc_viewport_get_layout_size(compositor->viewport);
	memset(cells, 0, (size_t)size.width * (size_t)size.height * sizeof *cells);
	for (int row = 0; ascii && row < size.height; row++)
		for (int column = 0; column < size.width; column++)
			cells[row * size.width + column] =
				get_ascii_cell(compositor, ascii, column, row);
	for (enum bc_layer_id id = BC_FIRST_SPRITE_LAYER; id <= BC_LAST_SPRITE_LAYER; id++)
		copy_sprite_cells(compositor, id, cells);
}
