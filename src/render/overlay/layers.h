/* The compositor's state: compositor.c updates it, and paint.c reads it. */
#ifndef BC_RENDER_OVERLAY_LAYERS_H
#define BC_RENDER_OVERLAY_LAYERS_H

#include "render/overlay/ascii_glyphs.h"
#include "render/overlay/sprite.h"

#define BC_FIRST_SPRITE_LAYER BC_LAYER_CAPTION
#define BC_LAST_SPRITE_LAYER BC_LAYER_NOTE

/* The effect of one sprite level: destination * weight / 256 + source. */
struct bc_level_blend {
	uint32_t weight, source;
	uint32_t over_plate; /* the exact result where the destination has the plate's color */
};

struct bc_palette {
	uint32_t foreground, plate, plate_opacity;
	struct bc_level_blend blends[256];
};

struct bc_layer {
	struct bc_sprite sprite;
	char *text;                 /* a label's source string */
	struct bc_rect buffer_rect; /* as of the last successful update */
};

struct bc_background_key {
	uint32_t color, bottom_color;
	bool gradient;
	uint64_t image_hash;
};

struct bc_compositor {
	bool valid; /* false after a failed update */
	/* What the layers were built from. */
	struct bc_viewport viewport;
	struct bc_background_key background_key;
	struct bc_overlay overlay; /* of its pointers, only fade_frame may be used, for painting */
	uint64_t font_id, logo_hash;
	bool default_colors; /* a text screen's cells use the terminal's own colors */

	struct bc_background_layer background;
	struct bc_ascii_glyphs glyphs;
	struct bc_layer layers[BC_LAYER_COUNT];
	struct bc_palette palettes[1 + BC_LAST_SPRITE_LAYER - BC_FIRST_SPRITE_LAYER];
};

/* Chooses the colors of a sprite layer that is not empty, from what lies behind it. */
void bc_compositor_update_palette(struct bc_compositor *compositor, enum bc_layer_id id);
void bc_compositor_fill_cells(const struct bc_compositor *compositor,
			      const struct bc_ascii_grid *ascii, struct bc_cell *cells);

#endif
