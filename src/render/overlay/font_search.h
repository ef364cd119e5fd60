/* Finds the system's font files. */
#ifndef BC_RENDER_OVERLAY_FONT_SEARCH_H
#define BC_RENDER_OVERLAY_FONT_SEARCH_H

#include <stddef.h>
#include <stdint.h>

struct bc_font_file {
	const char *path; /* nullptr if there are no more */
	int face_index;
};

/* Candidates for the default font, from index 0. A fixed list, because initializing Fontconfig
 * would delay the first frame. */
struct bc_font_file bc_font_get_default_file(size_t index);

struct bc_font_search;

/* Returns nullptr when out of memory. */
struct bc_font_search *bc_font_search_create(void);
/* The best file that may have character, of those that search has not returned before. */
struct bc_font_file bc_font_search_find_next(struct bc_font_search *search, uint32_t character);
/* Accepts nullptr. */
void bc_font_search_destroy(struct bc_font_search *search);

#endif
