#include "app/assets.h"

#include "base/message.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

struct asset {
	atomic_int reference_count;
	void *object;
	char path[];
};

struct asset_type {
	enum option_id option;
	int (*open)(const char *path, const struct settings *settings, void **object,
		    struct bc_error *error);
	void (*destroy)(void *object);
};

static int open_font(const char *path, const struct settings *, void **object,
		     struct bc_error *error)
{
	struct bc_font *font = nullptr;
	int result = bc_font_open(path, &font, error);
	*object = font;
	return result;
}

static void destroy_font(void *font)
{
	bc_font_destroy(font);
}

static int open_environment(const char *path, const struct settings *, void **object,
			    struct bc_error *error)
{
	struct bc_environment *environment = nullptr;
	int result = bc_environment_load(path, &environment, error);
	*object = environment;
	return result;
}

static void destroy_environment(void *environment)
{
	bc_environment_destroy(environment);
}

static int open_bitmap(const char *path, const struct settings *settings, void **object,
		       struct bc_error *error)
{
	struct bc_bitmap *bitmap = nullptr;
	int result = bc_bitmap_load_bounded(path, settings->max_memory, &bitmap, error);
	*object = bitmap;
	return result;
}

static void destroy_bitmap(void *bitmap)
{
	bc_bitmap_destroy(bitmap);
}

static const struct asset_type asset_types[ASSET_KIND_COUNT] = {
	[ASSET_ENVIRONMENT] = { OPTION_ENVIRONMENT, open_environment, destroy_environment },
	[ASSET_FONT] = { OPTION_FONT, open_font, destroy_font },
	[ASSET_BACKGROUND] = { OPTION_BACKGROUND, open_bitmap, destroy_bitmap },
	[ASSET_LOGO] = { OPTION_LOGO, open_bitmap, destroy_bitmap },
};

static struct asset *add_reference(struct asset *asset)
{
	if (asset)
		asset->reference_count++;
	return asset;
}

static struct asset *find_asset(const struct assets *cache, enum asset_kind kind, const char *path)
{
	struct asset *asset = cache ? cache->items[kind] : nullptr;
	return asset && strcmp(asset->path, path) == 0 ? add_reference(asset) : nullptr;
}

static int open_asset(enum asset_kind kind, const char *path, const struct settings *settings,
		      struct asset **asset, struct bc_error *error)
{
	/* Opening a FIFO would block the event loop. */
	struct stat status;
	if (stat(path, &status) == 0 && !S_ISREG(status.st_mode))
		return bc_fail(error, -EINVAL, "%s: not a regular file", path);
	size_t path_size = strlen(path) + 1;
	struct asset *created = calloc(1, sizeof *created + path_size);
	if (!created)
		return bc_fail_memory(error);
	int result = asset_types[kind].open(path, settings, &created->object, error);
	if (result < 0) {
		free(created);
		return result == -ENOMEM ? result : -EINVAL;
	}
	memcpy(created->path, path, path_size);
	*asset = add_reference(created);
	return 0;
}

int assets_load(struct assets *assets, const struct settings *settings, const struct assets *cache,
		const struct assets *fallback_cache, struct bc_error *error)
{
	for (enum asset_kind kind = 0; kind < ASSET_KIND_COUNT; kind++) {
		const struct option *option = &options[asset_types[kind].option];
		const char *path = settings->strings[option->id];
		struct asset **asset = &assets->items[kind];
		if (!option_value_is_path(option, path))
			continue;
		*asset = find_asset(cache, kind, path);
		if (!*asset)
			*asset = find_asset(fallback_cache, kind, path);
		if (*asset)
			continue;
		int result = open_asset(kind, path, settings, asset, error);
		if (result < 0) {
			assets_finish(assets);
			return bc_fail(error, result, "%s: %s", option->name, error->message);
		}
	}
	return 0;
}

struct assets assets_copy(const struct assets *assets, const struct option_values *excluded)
{
	struct assets copy = {};
	for (enum asset_kind kind = 0; kind < ASSET_KIND_COUNT; kind++)
		if (!excluded || !excluded->strings[asset_types[kind].option])
			copy.items[kind] = add_reference(assets->items[kind]);
	return copy;
}

void *assets_get(const struct assets *assets, enum asset_kind kind)
{
	return assets->items[kind] ? assets->items[kind]->object : nullptr;
}

void assets_finish(struct assets *assets)
{
	for (enum asset_kind kind = 0; kind < ASSET_KIND_COUNT; kind++) {
		struct asset *asset = assets->items[kind];
		if (asset && --asset->reference_count == 0) {
			asset_types[kind].destroy(asset->object);
			free(asset);
		}
		assets->items[kind] = nullptr;
	}
}
