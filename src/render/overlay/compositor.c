/* Caches the layers from frame to frame, rebuilds those whose inputs change, and reports damage. */
#include "render/overlay/layers.h"

#include "base/common.h"
#include "base/message.h"
#include "render/overlay/font.h"

#include <stdlib.h>
#include <string.h>

/* The state of one call of bc_compositor_update(). */
struct update {
	struct bc_compositor *compositor;
	const struct bc_overlay *overlay;
	struct bc_layer_areas *areas;
	bool rebuild_all;
};

void bc_ascii_grid_get_size(const struct bc_frame *frame, int *columns, int *rows)
{
	struct bc_size size = bc_viewport_get_upright_size(bc_viewport_from_frame(frame));
	int cell_width = frame->cells ? 1 : bc_ascii_get_cell_width(size);
	*columns = BC_MAX(1, size.width / cell_width);
	*rows = BC_MAX(1, size.height / (2 * cell_width));
}

static struct bc_background_key get_background_key(const struct bc_scene *scene)
{
	if (scene->transparent_background)
		return (struct bc_background_key){};
	bool gradient = scene->background_gradient && !scene->background_image;
	return (struct bc_background_key){
		.color = scene->background & 0xffffff,
		.bottom_color = gradient ? scene->background_bottom & 0xffffff : 0,
		.gradient = gradient,
		.image_hash = bc_bitmap_get_hash(scene->background_image),
	};
}

static bool is_same_background(struct bc_background_key a, struct bc_background_key b)
{
	return a.color == b.color && a.bottom_color == b.bottom_color && a.gradient == b.gradient &&
	       a.image_hash == b.image_hash;
}

/* ASCII shading in a terminal is plain text, unless the scene sets a color. */
static bool uses_default_colors(const struct bc_scene *scene)
{
	bool is_default =
		scene->shading == BC_SHADING_ASCII && !scene->overlay.has_caption_color &&
		is_same_background(get_background_key(scene), (struct bc_background_key){});
	for (size_t i = 0; is_default && i < scene->object_count; i++)
		is_default = !scene->objects[i].recolor;
	return is_default;
}

static struct bc_rect get_buffer_rect(const struct bc_compositor *compositor, enum bc_layer_id id)
{
	struct bc_rect rect = compositor->layers[id].sprite.rect;
	/* The logo consists of pixels on a text screen too. */
	return id == BC_LAYER_LOGO ? bc_viewport_upright_to_buffer(compositor->viewport, rect)
				   : bc_viewport_layout_to_buffer(compositor->viewport, rect);
}

static struct bc_sprite *clear_layer(struct bc_layer *layer)
{
	bc_sprite_finish(&layer->sprite);
	free(layer->text);
	layer->text = nullptr;
	return &layer->sprite;
}

/* Damages the layer's old and new areas. */
static void finish_rebuild(const struct update *update, enum bc_layer_id id)
{
	struct bc_compositor *compositor = update->compositor;
	struct bc_rect new_rect = get_buffer_rect(compositor, id);
	struct bc_rect old_rect =
		bc_rect_intersect(compositor->layers[id].buffer_rect,
				  bc_viewport_get_buffer_rect(compositor->viewport));
	update->areas->changed[id] = bc_rect_union(old_rect, new_rect);
	if (id >= BC_FIRST_SPRITE_LAYER && !bc_rect_is_empty(new_rect))
		bc_compositor_update_palette(compositor, id);
}

static int update_background(struct update *update, const struct bc_scene *scene,
			     const struct bc_frame *frame)
{
	struct bc_compositor *compositor = update->compositor;
	struct bc_viewport viewport = bc_viewport_from_frame(frame);
	struct bc_background_key background = get_background_key(scene);
	bool default_colors = viewport.text_screen && uses_default_colors(scene);
	update->rebuild_all = !compositor->valid ||
			      !bc_viewport_equals(viewport, compositor->viewport) ||
			      !is_same_background(background, compositor->background_key) ||
			      default_colors != compositor->default_colors;
	if (!update->rebuild_all)
		return 0;
	compositor->viewport = viewport;
	compositor->background_key = background;
	compositor->default_colors = default_colors;
	bool had_background = compositor->background.pixels;
	bc_background_layer_finish(&compositor->background);
	int err = bc_background_layer_init(&compositor->background, scene, viewport);
	if (had_background || compositor->background.pixels)
		update->areas->changed[BC_LAYER_BACKGROUND] = bc_viewport_get_buffer_rect(viewport);
	return err;
}

static int update_ascii(const struct update *update, const struct bc_ascii_grid *ascii,
			bool changed)
{
	struct bc_compositor *compositor = update->compositor;
	struct bc_size size = bc_viewport_get_layout_size(compositor->viewport);
	struct bc_rect *rect = &compositor->layers[BC_LAYER_ASCII].sprite.rect;
	int err = 0;
	if (!ascii)
		*rect = (struct bc_rect){};
	else if (compositor->viewport.text_screen)
		*rect = (struct bc_rect){ 0, 0, size.width, size.height };
	else
		err = bc_ascii_glyphs_update(&compositor->glyphs, ascii, size, rect);
	if (changed || update->rebuild_all)
		finish_rebuild(update, BC_LAYER_ASCII);
	return err;
}

static int update_logo(const struct update *update)
{
	struct bc_compositor *compositor = update->compositor;
	const struct bc_bitmap *logo = update->overlay->logo;
	if (!update->rebuild_all && compositor->logo_hash == bc_bitmap_get_hash(logo))
		return 0;
	compositor->logo_hash = bc_bitmap_get_hash(logo);
	struct bc_sprite *sprite = clear_layer(&compositor->layers[BC_LAYER_LOGO]);
	struct bc_size size = bc_viewport_get_upright_size(compositor->viewport);
	int err = logo ? bc_sprite_init_logo(sprite, logo, size) : 0;
	finish_rebuild(update, BC_LAYER_LOGO);
	return err;
}

static const struct bc_sprite_builder *get_builder(struct bc_viewport viewport)
{
	return viewport.text_screen ? &bc_cell_sprite_builder : &bc_pixel_sprite_builder;
}

static int update_label(const struct update *update, enum bc_layer_id id, bool style_changed)
{
	struct bc_compositor *compositor = update->compositor;
	struct bc_layer *layer = &compositor->layers[id];
	const char *text = bc_overlay_get_text(update->overlay, id);
	if (!update->rebuild_all && !style_changed &&
	    strcmp(text, layer->text ? layer->text : "") == 0)
		return 0;
	struct bc_sprite *sprite = clear_layer(layer);
	if (*text) {
		layer->text = strdup(text);
		if (!layer->text || get_builder(compositor->viewport)
						    ->init_label(sprite, id, update->overlay,
								 bc_viewport_get_layout_size(
									 compositor->viewport)) < 0)
			return -ENOMEM;
	}
	finish_rebuild(update, id);
	return 0;
}

static int update_bar(const struct update *update, int old_percent, bool style_changed)
{
	struct bc_compositor *compositor = update->compositor;
	const struct bc_sprite_builder *builder = get_builder(compositor->viewport);
	struct bc_sprite *sprite = &compositor->layers[BC_LAYER_BAR].sprite;
	bool rebuild = update->rebuild_all || style_changed;
	if (rebuild) {
		bc_sprite_finish(sprite);
		old_percent = 0;
		if (update->overlay->show_progress &&
		    builder->init_bar(sprite, bc_viewport_get_layout_size(compositor->viewport)) <
			    0)
			return -ENOMEM;
	}
	int percent = BC_CLAMP(update->overlay->progress, 0, 100);
	if (!bc_rect_is_empty(sprite->rect) && percent != old_percent)
		update->areas->changed[BC_LAYER_BAR] = bc_viewport_layout_to_buffer(
			compositor->viewport, builder->set_progress(sprite, old_percent, percent));
	if (rebuild)
		finish_rebuild(update, BC_LAYER_BAR);
	return 0;
}

static int update_arrow(const struct update *update, enum bc_layer_id id, bool was_shown)
{
	struct bc_compositor *compositor = update->compositor;
	if (!update->rebuild_all && update->overlay->show_arrows == was_shown)
		return 0;
	struct bc_sprite *sprite = clear_layer(&compositor->layers[id]);
	struct bc_size size = bc_viewport_get_layout_size(compositor->viewport);
	if (update->overlay->show_arrows &&
	    get_builder(compositor->viewport)->init_arrow(sprite, id, size) < 0)
		return -ENOMEM;
	finish_rebuild(update, id);
	return 0;
}

static int update_overlay(const struct update *update)
{
	struct bc_compositor *compositor = update->compositor;
	const struct bc_overlay old = compositor->overlay, *new = update->overlay;
	uint64_t font_id = bc_font_get_id(new->font);
	bool bar_toggled = new->show_progress != old.show_progress;
	bool color_changed = new->has_caption_color != old.has_caption_color ||
			     new->caption_color != old.caption_color ||
			     new->hide_plate != old.hide_plate;
	/* On a text screen the bar takes the last row away from the labels. */
	bool layout_changed =
		compositor->viewport.text_screen ? bar_toggled : font_id != compositor->font_id;
	compositor->overlay = *new;
	compositor->font_id = font_id;
	if (bc_overlay_is_fading(&old) || bc_overlay_is_fading(new))
		update->areas->changed[BC_LAYER_FADE] =
			bc_viewport_get_buffer_rect(compositor->viewport);
	bool failed =
		update_logo(update) ||
		update_label(update, BC_LAYER_CAPTION,
			     layout_changed || color_changed ||
				     new->caption_scale != old.caption_scale) ||
		update_bar(update, BC_CLAMP(old.progress, 0, 100), bar_toggled || color_changed) ||
		update_arrow(update, BC_LAYER_LEFT_ARROW, old.show_arrows) ||
		update_arrow(update, BC_LAYER_RIGHT_ARROW, old.show_arrows) ||
		update_label(update, BC_LAYER_NOTE, layout_changed);
	return failed ? -ENOMEM : 0;
}

int bc_compositor_update(struct bc_compositor **cached, const struct bc_scene *scene,
			 const struct bc_ascii_grid *ascii, const struct bc_frame *frame,
			 struct bc_layer_areas *areas, struct bc_error *error)
{
	*areas = (struct bc_layer_areas){};
	if (!*cached)
		*cached = calloc(1, sizeof **cached);
	struct bc_compositor *compositor = *cached;
	if (!compositor)
		return bc_fail_memory(error);
	struct update update = { .compositor = compositor,
				 .overlay = &scene->overlay,
				 .areas = areas };
	compositor->valid = update_background(&update, scene, frame) == 0 &&
			    update_ascii(&update, ascii, !scene->only_overlay_changed) == 0 &&
			    update_overlay(&update) == 0;
	if (!compositor->valid)
		return bc_fail_memory(error);
	for (enum bc_layer_id id = 0; id < BC_LAYER_COUNT; id++) {
		compositor->layers[id].buffer_rect = get_buffer_rect(compositor, id);
		if (!frame->cells || id == BC_LAYER_LOGO)
			areas->covered[id] = compositor->layers[id].buffer_rect;
	}
	if (bc_overlay_is_fading(&scene->overlay))
		areas->covered[BC_LAYER_FADE] = bc_viewport_get_buffer_rect(compositor->viewport);
	if (frame->cells)
		bc_compositor_fill_cells(compositor, ascii, frame->cells);
	return 0;
}

const struct bc_background_layer *
bc_compositor_get_background(const struct bc_compositor *compositor)
{
	return compositor && compositor->background.pixels ? &compositor->background : nullptr;
}

void bc_compositor_destroy(struct bc_compositor *compositor)
{
	if (!compositor)
		return;
	for (int id = 0; id < BC_LAYER_COUNT; id++)
		clear_layer(&compositor->layers[id]);
	bc_background_layer_finish(&compositor->background);
	bc_ascii_glyphs_finish(&compositor->glyphs);
	free(compositor);
}

int bc_overlay_get_free_area(const struct bc_overlay *overlay, struct bc_viewport viewport,
			     struct bc_rect *area)
{
	const struct bc_sprite_builder *builder = get_builder(viewport);
	struct bc_size size = bc_viewport_get_layout_size(viewport);
	struct bc_sprite caption = {}, bar = {};
	bool failed = (*bc_overlay_get_text(overlay, BC_LAYER_CAPTION) &&
		       builder->init_label(&caption, BC_LAYER_CAPTION, overlay, size)) ||
		      (overlay->show_progress && builder->init_bar(&bar, size));
	struct bc_rect occupied = bc_rect_union(caption.rect, bar.rect);
	bc_sprite_finish(&caption);
	bc_sprite_finish(&bar);
	/* On a screen of a few pixels, the image keeps at least one row. */
	int height = bc_rect_is_empty(occupied) ? size.height : BC_MAX(1, occupied.y);
	*area = bc_viewport_buffer_to_upright(
		viewport, bc_viewport_layout_to_buffer(
				  viewport, (struct bc_rect){ 0, 0, size.width, height }));
	return failed ? -ENOMEM : 0;
}
