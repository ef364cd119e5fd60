/* The FreeType faces behind a struct bc_font. */
#ifndef BC_RENDER_OVERLAY_FACES_H
#define BC_RENDER_OVERLAY_FACES_H

#include <barecube/render.h>

#include <ft2build.h>
#include FT_FREETYPE_H

#define BC_MAX_FACES 32

struct bc_font_search;

struct bc_font {
	/* When an allocation fails, FreeType may continue without a table or a module, and may
	 * leak. So its allocator records the failure and keeps a list of live allocations. */
	struct FT_MemoryRec_ memory;
	struct {
		void *next, *previous;
	} allocations;
	bool out_of_memory;

	FT_Library library;
	FT_Face faces[BC_MAX_FACES]; /* the primary face, then fallbacks */
	int face_count;
	struct bc_font_search *search;
	uint64_t id;
};

/* Returns the index of the first face that has character, opening a system font if needed, or 0 if
 * there is none. Sets font->out_of_memory if an allocation fails. */
int bc_font_find_face(struct bc_font *font, uint32_t character);

#endif
