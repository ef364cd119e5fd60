#include "app/thumbnails.h"

#include "app/config/save_pattern.h"
#include "app/log.h"
#include "app/playlist/entry.h"
#include "app/presenter/presenter.h"
#include "base/message.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

struct batch {
	const struct config *config;
	struct presenter presenter;
	void *saved_paths; /* a tsearch() tree */
};

static int compare_paths(const void *a, const void *b)
{
	return strcmp(a, b);
}

/* Models in different directories can have the same name. */
static int claim_path(struct batch *batch, const char *path, struct bc_error *error)
{
	if (tfind(path, &batch->saved_paths, compare_paths))
		return bc_fail(error, -EEXIST, "%s already holds another model of this run", path);
	char *copy = strdup(path);
	if (copy && tsearch(copy, &batch->saved_paths, compare_paths))
		return 0;
	free(copy);
	return bc_fail_memory(error);
}

static int draw_and_save(struct presenter *presenter, const struct settings *settings,
			 struct playlist_entry *entry, const char *path, struct bc_error *error)
{
	/* Without a spin, the fit is that of this one orientation. */
	struct bc_motion motion = get_motion(settings);
	struct view view = {};
	motion.spin = (struct bc_vec3){};
	view_reset(&view, &motion);
	const struct bc_model *shadow =
		ground_shadow_update(&entry->shadow, entry->model, settings);
	struct draw_request request = { .scene = { .settings = settings,
						   .model = entry->model,
						   .pose = entry->pose,
						   .shadow = shadow,
						   .view = &view,
						   .caption = settings->text,
						   .progress = settings->progress,
						   .osd_text = "",
						   .load_percent = UNSET },
					.is_unpaced = true };
	struct draw_result drawn;
	struct bc_frame frame;
	void *allocation = nullptr;
	presenter_begin_model(presenter);
	int result = presenter_draw(presenter, &request, &drawn, error);
	if (result == 0)
		result = presenter_capture(presenter, &request.scene, &frame, &allocation, error);
	if (result == 0)
		result = bc_frame_save(&frame, path, error);
	free(allocation);
	return result;
}

static int save_thumbnail(void *user, struct playlist_entry *entry, struct bc_error *error)
{
	struct batch *batch = user;
	const struct settings *base = &batch->config->settings;
	const char *slash = strrchr(entry->path, '/');
	char path[PATH_MAX];
	struct settings settings;
	int result =
		expand_save_pattern(base->save, 0, slash ? slash + 1 : entry->path, path, error);
	if (result == 0)
		result = claim_path(batch, path, error);
	if (result == 0)
		result = config_resolve(batch->config, &entry->options, &settings, error);
	if (result == 0)
		result = presenter_configure(&batch->presenter, base, &settings, &entry->assets,
					     nullptr, error);
	if (result == 0)
		result = draw_and_save(&batch->presenter, &settings, entry, path, error);
	return result < 0 ? bc_fail(error, result, "%s: %s", entry->path, error->message) : 0;
}

int save_thumbnails(struct config *config)
{
	struct batch batch = { .config = config };
	struct bc_error error;
	int result = presenter_open(&batch.presenter, &config->settings, &error);
	int status = result == -EINVAL ? EXIT_USAGE : EXIT_FAILURE;
	if (result == 0) {
		struct load_request request = { .config = config,
						.asset_cache = assets_copy(&batch.presenter.assets,
									   nullptr) };
		result = load_each_entry(&request, save_thumbnail, &batch, &error);
		assets_finish(&request.asset_cache);
	}
	presenter_close(&batch.presenter);
	tdestroy(batch.saved_paths, free);
	if (result == 0)
		return EXIT_SUCCESS;
	log_message("%s", error.message);
	return status;
}
