/* Files other than models that options name, such as the font. They are reference counted, so that
 * the loader thread can prepare a model's assets and share those that are already open. */
#ifndef APP_ASSETS_H
#define APP_ASSETS_H

#include "app/config/layer.h"

/* Each has a row in asset_types[] in assets.c. */
enum asset_kind {
	ASSET_FONT,        /* struct bc_font */
	ASSET_ENVIRONMENT, /* struct bc_environment */
	ASSET_BACKGROUND,  /* struct bc_bitmap */
	ASSET_LOGO,        /* struct bc_bitmap */
	ASSET_KIND_COUNT
};

struct asset;

/* All zeros is empty. */
struct assets {
	struct asset *items[ASSET_KIND_COUNT];
};

/* Fills the empty *assets with what settings names. Shares an asset with the same path from cache,
 * else from fallback_cache, else opens it. Either cache may be nullptr. Empty after a failure. */
int assets_load(struct assets *assets, const struct settings *settings, const struct assets *cache,
		const struct assets *fallback_cache, struct bc_error *error);
/* Returns new references to the assets, except those whose options are set in excluded, which may
 * be nullptr. */
struct assets assets_copy(const struct assets *assets, const struct option_values *excluded);
/* Returns nullptr if the option names no file. */
void *assets_get(const struct assets *assets, enum asset_kind kind);
void assets_finish(struct assets *assets);

#endif
