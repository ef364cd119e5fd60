#include "render/overlay/font_search.h"

#include "base/common.h"

#include <stdlib.h>

#define FONTS "/usr/share/fonts/"

/* The locations on Debian, Fedora, Arch, Alpine and Yocto. */
static const char *const default_paths[] = {
	FONTS "truetype/dejavu/DejaVuSans.ttf",
	FONTS "dejavu-sans-fonts/DejaVuSans.ttf",
	FONTS "TTF/DejaVuSans.ttf",
	FONTS "dejavu/DejaVuSans.ttf",
	FONTS "truetype/DejaVuSans.ttf",
	FONTS "truetype/noto/NotoSans-Regular.ttf",
	FONTS "google-noto/NotoSans-Regular.ttf",
	FONTS "noto/NotoSans-Regular.ttf",
	FONTS "truetype/liberation/LiberationSans-Regular.ttf",
	FONTS "liberation-sans/LiberationSans-Regular.ttf",
	FONTS "liberation/LiberationSans-Regular.ttf",
	FONTS "truetype/freefont/FreeSans.ttf",
	FONTS "opentype/noto/NotoSansCJK-Regular.ttc",
	FONTS "noto-cjk/NotoSansCJK-Regular.ttc",
	FONTS "noto/NotoSansCJK-Regular.ttc",
	FONTS "truetype/wqy/wqy-microhei.ttc",
	FONTS "truetype/droid/DroidSansFallbackFull.ttf",
};

struct bc_font_file bc_font_get_default_file(size_t index)
{
	return (struct bc_font_file){ .path = index < BC_COUNT(default_paths) ? default_paths[index]
									      : nullptr };
}

#ifdef BC_HAVE_RAQM

#include <fontconfig/fontconfig.h>

struct bc_font_search {
	FcConfig *config;
	FcFontSet *fonts; /* best match first; may be nullptr */
	bool *returned;   /* for each of fonts */
};

struct bc_font_search *bc_font_search_create(void)
{
	struct bc_font_search *search = calloc(1, sizeof *search);
	if (!search)
		return nullptr;
	search->config = FcInitLoadConfigAndFonts();
	FcPattern *pattern = FcNameParse((const FcChar8 *)"sans-serif:outline=true:color=false");
	if (search->config && pattern &&
	    FcConfigSubstitute(search->config, pattern, FcMatchPattern)) {
		FcResult result;
		FcDefaultSubstitute(pattern);
		search->fonts = FcFontSort(search->config, pattern, FcTrue, nullptr, &result);
	}
	if (pattern)
		FcPatternDestroy(pattern);
	search->returned =
		calloc(1 + (size_t)(search->fonts ? search->fonts->nfont : 0), sizeof(bool));
	if (search->returned)
		return search;
	bc_font_search_destroy(search);
	return nullptr;
}

struct bc_font_file bc_font_search_find_next(struct bc_font_search *search, uint32_t character)
{
	for (int i = 0; search->fonts && i < search->fonts->nfont; i++) {
		const FcPattern *font = search->fonts->fonts[i];
		FcCharSet *characters;
		FcChar8 *path;
		int face_index;
		if (!search->returned[i] &&
		    FcPatternGetCharSet(font, FC_CHARSET, 0, &characters) == FcResultMatch &&
		    FcCharSetHasChar(characters, character) &&
		    FcPatternGetString(font, FC_FILE, 0, &path) == FcResultMatch &&
		    FcPatternGetInteger(font, FC_INDEX, 0, &face_index) == FcResultMatch) {
			search->returned[i] = true;
			return (struct bc_font_file){ (const char *)path, face_index };
		}
	}
	return (struct bc_font_file){};
}

void bc_font_search_destroy(struct bc_font_search *search)
{
	if (!search)
		return;
	if (search->fonts)
		FcFontSetDestroy(search->fonts);
	if (search->config)
		FcConfigDestroy(search->config);
	free(search->returned);
	free(search);
}

#else

struct bc_font_search {
	size_t next_index;
};

struct bc_font_search *bc_font_search_create(void)
{
	return calloc(1, sizeof(struct bc_font_search));
}

struct bc_font_file bc_font_search_find_next(struct bc_font_search *search,
					     [[maybe_unused]] uint32_t character)
{
	struct bc_font_file file = bc_font_get_default_file(search->next_index);
	search->next_index += file.path != nullptr;
	return file;
}

void bc_font_search_destroy(struct bc_font_search *search)
{
	free(search);
}

#endif
