/* The overlay's elements, rasterized in layout coordinates (see viewport.h). */
#ifndef BC_RENDER_OVERLAY_SPRITE_H
#define BC_RENDER_OVERLAY_SPRITE_H

#include "render/overlay/compositor.h"

#include <stdlib.h>

/* Text, the bar and the arrows lie on a translucent plate. It has the background's color, so it is
 * invisible over the background and dims the model. A level up to this one encodes the plate's
 * coverage, and a level above it the foreground's. */
#define BC_PLATE_LEVEL 32

struct bc_sprite {
	struct bc_rect rect;
	union {
		void *data;
		uint8_t *levels;
		struct bc_cell *cells; /* on a text screen; without colors */
		uint32_t *pixels;      /* the logo; premultiplied */
	};
};

/* Each init function fills an empty sprite, which stays empty if screen is too small. It returns 0
 * or -ENOMEM; in both cases the caller finishes the sprite. */
struct bc_sprite_builder {
	int (*init_label)(struct bc_sprite *sprite, enum bc_layer_id id,
			  const struct bc_overlay *overlay, struct bc_size screen);
	int (*init_arrow)(struct bc_sprite *sprite, enum bc_layer_id id, struct bc_size screen);
	int (*init_bar)(struct bc_sprite *sprite, struct bc_size screen); /* at 0 percent */
	/* Returns the damage. */
	struct bc_rect (*set_progress)(struct bc_sprite *bar, int old_percent, int new_percent);
};

extern const struct bc_sprite_builder bc_pixel_sprite_builder, bc_cell_sprite_builder;

int bc_sprite_init_logo(struct bc_sprite *sprite, const struct bc_bitmap *logo,
			struct bc_size screen);

/* Gives an empty sprite zeroed data. Returns false when out of memory. */
static inline bool bc_sprite_allocate(struct bc_sprite *sprite, struct bc_rect rect,
				      size_t element_size)
{
	sprite->data = calloc((size_t)rect.width * (size_t)rect.height, element_size);
	if (sprite->data)
		sprite->rect = rect;
	return sprite->data;
}

static inline void bc_sprite_finish(struct bc_sprite *sprite)
{
	free(sprite->data);
	*sprite = (struct bc_sprite){};
}

static inline int bc_sprite_get_index(const struct bc_sprite *sprite, int x, int y)
{
	return (y - sprite->rect.y) * sprite->rect.width + x - sprite->rect.x;
}

/* id is the caption's or the note's. Never returns nullptr. */
static inline const char *bc_overlay_get_text(const struct bc_overlay *overlay, enum bc_layer_id id)
{
	const char *text = id == BC_LAYER_CAPTION ? overlay->caption : overlay->note;
	return text ? text : "";
}

static inline bool bc_overlay_is_fading(const struct bc_overlay *overlay)
{
	return overlay->fade_frame && overlay->fade_opacity;
}

#endif
