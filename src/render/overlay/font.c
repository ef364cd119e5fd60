#include "render/overlay/font.h"

#include "base/common.h"

#include <errno.h>

#ifdef BC_HAVE_FREETYPE

#include "render/overlay/faces.h"

#include FT_ADVANCES_H
#include FT_OUTLINE_H

/* A corrupt font's metrics are clamped to this, so that sums of them cannot overflow. */
#define MAX_METRIC (8 * BC_UNITS_PER_EM)
/* Hinting is slow to initialize, and only improves small text. */
#define MIN_UNHINTED_SIZE 24

static FT_Error set_face_size(FT_Face face, int size)
{
	return face->size->metrics.y_ppem == size ? 0 : FT_Set_Pixel_Sizes(face, 0, (FT_UInt)size);
}

static int take_memory_error(struct bc_font *font)
{
	int err = font->out_of_memory ? -ENOMEM : 0;
	font->out_of_memory = false;
	return err;
}

#ifdef BC_HAVE_RAQM

#include <fribidi.h>
#include <raqm.h>

/* By the first strong character: rules P2 and P3 of the Unicode Bidirectional Algorithm. */
static raqm_direction_t get_base_direction(const uint32_t *paragraph)
{
	for (; *paragraph && *paragraph != '\n'; paragraph++) {
		FriBidiCharType type = fribidi_get_bidi_type(*paragraph);
		if (FRIBIDI_IS_LETTER(type))
			return FRIBIDI_IS_RTL(type) ? RAQM_DIRECTION_RTL : RAQM_DIRECTION_LTR;
	}
	return RAQM_DIRECTION_LTR;
}

/* A change of face ends a shaping run, so marks and joiners stay in the face of their base. */
static int choose_face(struct bc_font *font, uint32_t character, int previous_face)
{
	FriBidiCharType type = fribidi_get_bidi_type(character);
	if (FRIBIDI_IS_EXPLICIT_OR_BN(type) ||
	    (type == FRIBIDI_TYPE_NSM && FT_Get_Char_Index(font->faces[previous_face], character)))
		return previous_face;
	return bc_font_find_face(font, character);
}

static bool assign_faces(struct bc_font *font, raqm_t *shaper, struct bc_text_run run)
{
	int face_index = 0;
	for (int i = 0; i < run.length; i++) {
		face_index = choose_face(font, run.characters[i], face_index);
		/* Positions come back in 26.6 pixels, which at this size are font units. */
		set_face_size(font->faces[face_index], BC_UNITS_PER_EM / 64);
		if (!raqm_set_freetype_face_range(shaper, font->faces[face_index], (size_t)i, 1))
			return false;
	}
	return true;
}

static bool copy_glyphs(const struct bc_font *font, raqm_t *shaper, struct bc_array *glyphs)
{
	size_t count = 0;
	const raqm_glyph_t *shaped = raqm_get_glyphs(shaper, &count);
	if (!shaped)
		return false;
	struct bc_glyph *copies = bc_array_append(glyphs, count, sizeof *copies);
	for (size_t i = 0; copies && i < count; i++) {
		int face_index = 0;
		while (font->faces[face_index] != shaped[i].ftface)
			face_index++;
		copies[i] = (struct bc_glyph){
			.index = shaped[i].index,
			.face_index = face_index,
			.cluster = (int)shaped[i].cluster,
			.advance = BC_CLAMP(shaped[i].x_advance, 0, MAX_METRIC),
			.x_offset = BC_CLAMP(shaped[i].x_offset, -MAX_METRIC, MAX_METRIC),
			.y_offset = BC_CLAMP(shaped[i].y_offset, -MAX_METRIC, MAX_METRIC),
		};
	}
	return copies;
}

static bool shape_run(struct bc_font *font, struct bc_text_run run, struct bc_array *glyphs)
{
	raqm_t *shaper = raqm_create();
	bool succeeded = shaper && raqm_set_text(shaper, run.characters, (size_t)run.length) &&
			 raqm_set_par_direction(shaper, get_base_direction(run.paragraph)) &&
			 assign_faces(font, shaper, run) &&
			 raqm_set_freetype_load_flags(shaper, FT_LOAD_NO_HINTING) &&
			 raqm_layout(shaper) &&
			 (run.length == 0 || copy_glyphs(font, shaper, glyphs));
	raqm_destroy(shaper);
	return succeeded;
}

#else

/* One glyph for each character, from left to right, with pair kerning. */
static bool shape_run(struct bc_font *font, struct bc_text_run run, struct bc_array *glyphs)
{
	struct bc_glyph *glyph = bc_array_append(glyphs, (size_t)run.length, sizeof *glyph);
	for (int i = 0; glyph && i < run.length; i++) {
		int face_index = bc_font_find_face(font, run.characters[i]);
		FT_Face face = font->faces[face_index];
		FT_UInt index = FT_Get_Char_Index(face, run.characters[i]);
		FT_Fixed advance = 0;
		FT_Vector kerning = {};
		FT_Get_Advance(face, index, FT_LOAD_NO_SCALE, &advance);
		if (i + 1 < run.length)
			FT_Get_Kerning(face, index, FT_Get_Char_Index(face, run.characters[i + 1]),
				       FT_KERNING_UNSCALED, &kerning);
		advance = FT_MulDiv(advance + kerning.x, BC_UNITS_PER_EM, face->units_per_EM);
		glyph[i] = (struct bc_glyph){ .index = index,
					      .face_index = face_index,
					      .cluster = i,
					      .advance = (int)BC_CLAMP(advance, 0, MAX_METRIC) };
	}
	return glyph;
}

#endif

static void fill_spans(int y, int count, const FT_Span *spans, void *user)
{
	const struct bc_mask *mask = user;
	uint8_t *row = mask->values + (ptrdiff_t)(mask->height - 1 - y) * mask->width;
	for (const FT_Span *span = spans; span < spans + count; span++)
		for (int x = span->x; x < span->x + span->len; x++)
			row[x] = BC_MAX(row[x], span->coverage);
}

/* A corrupt glyph is skipped, so that the rest of the text is still drawn. */
static void draw_outline(struct bc_font *font, int size, const struct bc_glyph *glyph,
			 struct bc_mask mask, int x, int y)
{
	FT_Face face = font->faces[glyph->face_index];
	FT_Int32 hinting = size < MIN_UNHINTED_SIZE ? FT_LOAD_TARGET_LIGHT : FT_LOAD_NO_HINTING;
	if (set_face_size(face, size) ||
	    FT_Load_Glyph(face, glyph->index, FT_LOAD_NO_BITMAP | hinting))
		return;
	FT_Raster_Params parameters = {
		.flags = FT_RASTER_FLAG_AA | FT_RASTER_FLAG_DIRECT | FT_RASTER_FLAG_CLIP,
		.gray_spans = fill_spans,
		.user = &mask,
		.clip_box = { 0, 0, mask.width, mask.height },
	};
	FT_Outline_Translate(&face->glyph->outline, x, mask.height * BC_SUBPIXELS - y);
	FT_Outline_Render(font->library, &face->glyph->outline, &parameters);
}

#endif

static int get_stroke_font_advance(int size)
{
	return BC_MAX(6, size * 3 / 5);
}

uint64_t bc_font_get_id([[maybe_unused]] const struct bc_font *font)
{
#ifdef BC_HAVE_FREETYPE
	if (font)
		return font->id;
#endif
	return 0;
}

bool bc_font_supports_complex_text([[maybe_unused]] const struct bc_font *font)
{
#ifdef BC_HAVE_RAQM
	return font;
#else
	return false;
#endif
}

int bc_font_shape([[maybe_unused]] struct bc_font *font, struct bc_text_run run,
		  struct bc_array *glyphs)
{
	glyphs->count = 0;
	if (run.length == 0)
		return 0;
#ifdef BC_HAVE_FREETYPE
	if (font) {
		if (!shape_run(font, run, glyphs))
			font->out_of_memory = true;
		return take_memory_error(font);
	}
#endif
	for (int i = 0; i < run.length; i++)
		if (!BC_ARRAY_PUSH(glyphs, struct bc_glyph,
				   { .index = run.characters[i],
				     .cluster = i,
				     .advance = BC_UNITS_PER_EM }))
			return -ENOMEM;
	return 0;
}

int bc_font_units_to_subpixels(const struct bc_font *font, int size, int units)
{
	/* The stroke font's advance is a whole number of pixels, which keeps its stems sharp. */
	int64_t em = (int64_t)(font ? size : get_stroke_font_advance(size)) * BC_SUBPIXELS;
	return (int)((units * em + BC_UNITS_PER_EM / 2) / BC_UNITS_PER_EM);
}

int bc_font_draw_glyph([[maybe_unused]] struct bc_font *font, int size,
		       const struct bc_glyph *glyph, struct bc_mask mask, int x, int y)
{
#ifdef BC_HAVE_FREETYPE
	if (font) {
		draw_outline(font, size, glyph, mask, x, y);
		return take_memory_error(font);
	}
#endif
	bc_stroke_font_draw(glyph->index, mask, x / BC_SUBPIXELS, y / BC_SUBPIXELS,
			    get_stroke_font_advance(size), (size * 3 + 2) / 4);
	return 0;
}
