#include "app/reconfigure.h"

#include "app/config/arguments.h"
#include "app/frames.h"
#include "app/log.h"
#include "base/message.h"

#include <string.h>

static void log_rejection(const struct bc_error *error)
{
	log_message("%s; nothing has changed", error->message);
}

static void reject_change(struct client *client, const struct bc_error *error)
{
	if (client)
		client_reject(client, error->message);
	else
		log_rejection(error);
}

void discard_pending_change(struct app *app)
{
	config_destroy(app->pending.config);
	assets_finish(&app->pending.asset_cache);
	app->pending = (struct pending_change){};
}

static bool sets_option(const struct config_change *change, enum option_id id)
{
	return change->runtime.values.strings[id] || change->keyboard.strings[id];
}

static bool resets_view(const struct config_change *change)
{
	return sets_option(change, OPTION_ANGLES) || sets_option(change, OPTION_PRESET);
}

/* Takes ownership of config, and makes it current unless the presenter rejects it. */
static int apply_config(struct app *app, struct config *config, bool reset_view,
			const struct assets *cache, const struct assets *fallback_cache,
			struct bc_error *error)
{
	const struct settings *old = &app->config->settings, *next = &config->settings;
	int result = presenter_configure(&app->presenter, old, next, cache, fallback_cache, error);
	if (result < 0) {
		config_destroy(config);
		return result;
	}
	struct bc_motion motion = get_motion(next);
	app->view.sway = next->sway;
	if (reset_view || old->preset != next->preset ||
	    memcmp(&old->angles, &next->angles, sizeof next->angles) != 0)
		view_reset(&app->view, &motion);
	else
		view_set_motion(&app->view, &motion);
	view_set_animation_speed(&app->view, config->settings.animation_speed);
	config_destroy(app->config);
	app->config = config;
	return 0;
}

/* enum bc_textures runs from all images to none. A cycling playlist may have preloaded an entry. */
static bool needs_more_textures(const struct app *app, const struct config *next)
{
	const struct playlist_entry *current = &app->playlist.current;
	enum bc_textures required = get_required_textures(&next->settings);
	return required < get_required_textures(&app->config->settings) &&
	       (!current->model || current->is_cycling || required < current->textures);
}

static bool needs_load(const struct app *app, const struct config_change *change,
		       const struct config *next)
{
	if (change->startup || change->runtime.models.sources.count ||
	    !model_list_paths_equal(app->config->models, next->models) ||
	    needs_more_textures(app, next))
		return true;
	/* A preset may change the pending list of models. */
	if (app->pending.config && sets_option(change, OPTION_PRESET))
		return true;
	for (enum option_id id = 0; id < OPTION_COUNT; id++)
		if (options[id].reloads_model &&
		    (sets_option(change, id) ||
		     settings_differ(&app->config->settings, &next->settings, id)))
			return true;
	return false;
}

/* Applies change at once, and also to the pending configuration, which must not undo it. Takes
 * ownership of next. */
static int apply_change(struct app *app, const struct config_change *change, struct config *next,
			struct bc_error *error)
{
	struct pending_change *pending = &app->pending;
	struct config *next_pending = nullptr;
	int result =
		pending->config ? config_create(pending->config, change, &next_pending, error) : 0;
	if (result < 0) {
		config_destroy(next);
		return result;
	}
	/* A file that the change names is read again, even under the same path. */
	struct assets cache = assets_copy(&app->presenter.assets, &change->runtime.values);
	result = apply_config(app, next, resets_view(change), &cache, nullptr, error);
	assets_finish(&cache);
	if (result < 0) {
		config_destroy(next_pending);
		return result;
	}
	config_destroy(pending->config);
	pending->config = next_pending;
	presenter_expedite(&app->presenter);
	return 0;
}

/* A reload, or another list of models, cancels a pending change of models. Any other pair of
 * changes is combined, and their clients share the result. */
static int defer_change(struct app *app, const struct config_change *change, struct bc_error *error)
{
	struct pending_change *pending = &app->pending;
	bool sets_models = change->runtime.models.sources.count;
	bool supersedes = pending->config && !pending->is_reload &&
			  (change->startup || (sets_models && pending->sets_models));
	struct config *config;
	int result = config_create(pending->config && !supersedes ? pending->config : app->config,
				   change, &config, error);
	if (result < 0)
		return result;
	if (supersedes) {
		server_reject(app->server, WAIT_FOR_CHANGE, "canceled by a newer request");
		discard_pending_change(app);
	}
	struct assets cache = {};
	if (!change->startup)
		cache = assets_copy(pending->config ? &pending->asset_cache
						    : &app->presenter.assets,
				    &change->runtime.values);
	assets_finish(&pending->asset_cache);
	pending->asset_cache = cache;
	config_destroy(pending->config);
	pending->config = config;
	pending->is_reload |= change->startup != nullptr;
	pending->sets_models |= sets_models;
	pending->resets_view |= resets_view(change);

	bool has_same_models = model_list_paths_equal(config->models, app->config->models);
	playlist_request_load(&app->playlist, (has_same_models ? 0U : LOAD_FROM_START) |
						      (pending->is_reload ? LOAD_VALIDATE : 0U));
	log_reset_history();
	return 0;
}

void submit_change(struct app *app, struct client *client, const struct config_change *change)
{
	struct bc_error error;
	struct config *next = nullptr;
	int result = config_create(app->config, change, &next, &error);
	bool is_deferred = result == 0 && needs_load(app, change, next);
	if (is_deferred) {
		config_destroy(next);
		result = defer_change(app, change, &error);
	} else if (result == 0) {
		result = apply_change(app, change, next, &error);
	}
	if (result < 0)
		reject_change(client, &error);
	else if (!client)
		app->pending.logs_failure |= is_deferred;
	else if (is_deferred)
		client_defer(client, WAIT_FOR_CHANGE);
	else
		client_reply_at_version(client, app->presenter.version);
}

/* Options that are read once keep their values. */
static int keep_startup_options(const struct app *app, struct option_values *values,
				struct bc_error *error)
{
	for (enum option_id id = 0; id < OPTION_COUNT; id++) {
		const char *current = app->config->startup.values.strings[id],
			   *next = values->strings[id];
		const char *default_value = options[id].default_value;
		if (option_is_live(&options[id]) ||
		    strcmp(current ? current : default_value, next ? next : default_value) == 0)
			continue;
		log_message("warning: %s changes only at the next start", options[id].name);
		option_values_unset(values, id);
		if (current && option_values_set(values, id, current) < 0)
			return bc_fail_memory(error);
	}
	return 0;
}

void submit_reload(struct app *app, struct client *client)
{
	struct bc_error error;
	struct option_layer startup = {};
	int result = parse_arguments(&startup, app->arguments, READ_NONBLOCKING, &error);
	if (result == 0)
		result = keep_startup_options(app, &startup.values, &error);
	if (result == 0)
		submit_change(app, client, &(struct config_change){ .startup = &startup });
	else
		reject_change(client, &error);
	option_layer_finish(&startup);
}

/* Switches to the entry's options, just before the playlist makes it current. The previous model
 * still exists here, unless it was freed to make space. */
static int show_entry(struct app *app, const struct playlist_entry *entry, struct bc_error *error)
{
	const struct pending_change *pending = &app->pending;
	if (!entry->model && option_values_equal(&entry->options, &app->config->model))
		return 0;
	struct config *config;
	int result =
		config_create(pending->config ? pending->config : app->config,
			      &(struct config_change){ .model = &entry->options }, &config, error);
	if (result < 0)
		return result;
	/* The motion continues from one model to the next, unless that has its own orientation. */
	bool reset_view = pending->resets_view || !app->playlist.current.path ||
			  entry->options.strings[OPTION_ANGLES];
	/* Only a pending change has read its assets more recently than the presenter. */
	const struct assets *open_assets = &app->presenter.assets;
	if (entry->model)
		begin_crossfade(app);
	result = apply_config(app, config, reset_view,
			      pending->config ? &entry->assets : open_assets,
			      pending->config ? open_assets : &entry->assets, error);
	if (result < 0)
		return result;
	if (entry->model)
		presenter_begin_model(&app->presenter);
	presenter_invalidate(&app->presenter);
	if (entry->model)
		view_start_animation(&app->view, entry->pose,
				     app->config->settings.animation_speed);
	app->is_entry_presented = false;
	return 0;
}

/* For a load that no change asked for. A service retries, since its disk may be mounted later. */
static void handle_load_error(struct app *app, int result, const struct bc_error *error)
{
	const struct playlist *playlist = &app->playlist;
	server_reject(app->server, WAIT_FOR_STEP, error->message);
	if (!playlist->current.model && !app->config->settings.service)
		app_fail(app, result, error);
	else if (strcmp(playlist->last_error.message, error->message) != 0)
		log_message("%s", error->message);
}

void collect_load(struct app *app)
{
	struct playlist *playlist = &app->playlist;
	struct playlist_context context = get_playlist_context(app);
	const struct load_result *load = playlist_poll(playlist, &context);
	if (!load)
		return;
	struct bc_error error = load->error;
	int result = load->status < 0 ? load->status : show_entry(app, &load->entry, &error);
	if (result == 0) {
		if (app->pending.config || playlist->step_requested)
			presenter_expedite(&app->presenter);
		playlist_commit(playlist, &context);
		server_reply_at_version(app->server, WAIT_FOR_CHANGE, app->presenter.version);
		if (!playlist->step_requested)
			server_reply_at_version(app->server, WAIT_FOR_STEP, app->presenter.version);
	} else {
		if (!app->pending.config)
			handle_load_error(app, result, &error);
		else if (!server_reject(app->server, WAIT_FOR_CHANGE, error.message) ||
			 app->pending.logs_failure)
			log_rejection(&error);
		playlist_reject(playlist, &context, &error);
	}
	discard_pending_change(app);
}
