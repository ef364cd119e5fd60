#include "app/playlist/entry.h"

#include "app/config/config_file.h"
#include "app/config/paths.h"
#include "app/hash.h"
#include "app/log.h"
#include "app/playlist/directory.h"
#include "base/common.h"
#include "base/message.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

struct search {
	const struct load_request *request;
	const struct load_observer *observer;
	struct model_list files;
	struct bc_array in_directory; /* bool for each file */
	size_t skipped_source_count;
	bool is_cycling, is_canceled;
	uint64_t log_key; /* identifies the version of the file that is being read */
};

uint64_t hash_path(const char *path)
{
	return hash_bytes(HASH_SEED, path, strlen(path));
}

void playlist_entry_finish(struct playlist_entry *entry)
{
	bc_pose_destroy(entry->pose);
	bc_model_destroy(entry->model);
	ground_shadow_finish(&entry->shadow);
	free(entry->path);
	option_values_finish(&entry->options);
	assets_finish(&entry->assets);
	*entry = (struct playlist_entry){};
}

/* Mixes the file's change time into log_key. Returns false if there is no such file. */
static bool stat_file(struct search *search, const char *path, struct stat *status)
{
	if (is_builtin_model(path) || stat(path, status) < 0)
		return false;
	const int64_t change_time[] = { status->st_ctim.tv_sec, status->st_ctim.tv_nsec };
	search->log_key = hash_bytes(search->log_key, change_time, sizeof change_time);
	return true;
}

static int begin_file(struct search *search, const char *path, struct bc_error *error)
{
	search->log_key = hash_path(path);
	for (size_t i = 0; i < MAX_BLOCKED_PATHS; i++)
		if (search->request->blocked_paths[i] == search->log_key)
			return bc_fail(
				error, -ETIMEDOUT,
				"%s: timed out: the load made no progress for %s seconds", path,
				search->request->config->settings.strings[OPTION_LOAD_TIMEOUT]);
	search->observer->begin_file(search->observer->user, path, 0);
	return 0;
}

static bool report_progress(void *user, int percent)
{
	struct search *search = user;
	search->is_canceled |= !search->observer->progress(search->observer->user, percent);
	return !search->is_canceled;
}

static void log_warning(void *user, enum bc_log_level level, const char *line)
{
	const struct search *search = user;
	log_once(search->log_key, "%s%s", log_get_level_prefix(level), line);
}

static void log_skipped(const struct search *search, const struct bc_error *error)
{
	log_once(search->log_key, "%s; skipped", error->message);
}

static int expand_source(struct search *search, const struct model_source *source,
			 struct bc_error *error)
{
	struct stat status;
	bool is_directory = begin_file(search, source->path, error) == 0 &&
			    stat_file(search, source->path, &status) && S_ISDIR(status.st_mode);
	search->is_cycling |= is_directory;
	int result = 0;
	if (is_directory)
		result = list_directory(&search->files, source->path, source->section_index, error);
	else if (model_list_add(&search->files, source->path, source->section_index) < 0)
		return bc_fail_memory(error);
	while (search->in_directory.count < search->files.sources.count)
		if (!BC_ARRAY_PUSH(&search->in_directory, bool, is_directory))
			return bc_fail_memory(error);
	return result;
}

/* Directories are listed for each load, so files can be added to a running kiosk. */
static int list_files(struct search *search, struct bc_error *error)
{
	const struct bc_array *sources = &search->request->config->models->sources;
	search->is_cycling = sources->count > 1;
	for (size_t i = 0; i < sources->count; i++) {
		int result = expand_source(search, (struct model_source *)sources->data + i, error);
		if (result == -ENOMEM || (result < 0 && sources->count == 1))
			return result;
		if (result < 0)
			log_skipped(search, error);
		search->skipped_source_count += result < 0;
	}
	return 0;
}

/* The configuration file may have the name of a model in its own directory. */
static bool is_config_file(const struct search *search, const struct stat *status)
{
	const char *path = search->request->config->settings.config;
	struct stat config_status;
	return path && stat(path, &config_status) == 0 && config_status.st_dev == status->st_dev &&
	       config_status.st_ino == status->st_ino;
}

/* path has an extension, since it comes from list_directory(). */
static int read_sidecar(struct search *search, const char *path, struct option_values *values,
			struct bc_error *error)
{
	char sidecar_path[PATH_MAX];
	struct stat status;
	snprintf(sidecar_path, sizeof sidecar_path, "%.*s.conf", (int)(strrchr(path, '.') - path),
		 path);
	if (lstat(sidecar_path, &status) < 0 ||
	    (stat_file(search, sidecar_path, &status) && is_config_file(search, &status)))
		return 0;
	return read_sidecar_file(values, sidecar_path, error);
}

static bool is_image_path(const char *path)
{
	static const char *const extensions[] = { ".png", ".jpg", ".jpeg", ".webp" };
	const char *extension = strrchr(path, '.');
	for (size_t i = 0; extension && i < BC_COUNT(extensions); i++)
		if (strcasecmp(extension, extensions[i]) == 0)
			return true;
	return false;
}

static bool is_option_set(const struct config *config, const struct playlist_entry *entry,
			  enum option_id id)
{
	return config->startup.values.strings[id] || entry->options.strings[id] ||
	       config->runtime.values.strings[id];
}

/* In the splash, a logo faces the camera and sways, because a spin would mirror its text. Its
 * faces are unlit, so PBR would only delay the first frame by filtering an environment. */
static int add_logo_defaults(const struct config *config, struct playlist_entry *entry)
{
	if (!config->settings.splash || !is_image_path(entry->path) ||
	    is_option_set(config, entry, OPTION_PRESET))
		return 0;
	if (!is_option_set(config, entry, OPTION_SHADING) &&
	    !is_option_set(config, entry, OPTION_ENVIRONMENT) &&
	    option_values_set(&entry->options, OPTION_SHADING, "smooth") < 0)
		return -ENOMEM;
	if (is_option_set(config, entry, OPTION_SPIN))
		return 0;
	if (!is_option_set(config, entry, OPTION_ANGLES) &&
	    option_values_set(&entry->options, OPTION_ANGLES, "0,0,0") < 0)
		return -ENOMEM;
	if (is_option_set(config, entry, OPTION_SWAY))
		return 0;
	return option_values_set(&entry->options, OPTION_SWAY, "20");
}

/* Fills everything in the empty entry but its model. settings borrows from entry. */
static int prepare_entry(struct search *search, size_t index, const struct assets *extra_cache,
			 struct playlist_entry *entry, struct settings *settings,
			 struct bc_error *error)
{
	const struct config *config = search->request->config;
	const struct model_source *file = (struct model_source *)search->files.sources.data + index;
	const struct option_values *sections = config->models->sections.data;
	struct stat status;
	int result = begin_file(search, file->path, error);
	if (result < 0)
		return result;
	stat_file(search, file->path, &status);
	*entry = (struct playlist_entry){ .path = strdup(file->path),
					  .index = index,
					  .count = search->files.sources.count,
					  .is_cycling = search->is_cycling };
	if (!entry->path ||
	    (file->section_index != NO_SECTION &&
	     option_values_merge(&entry->options, &sections[file->section_index]) < 0))
		return bc_fail_memory(error);
	if (((bool *)search->in_directory.data)[index])
		result = read_sidecar(search, file->path, &entry->options, error);
	if (result == 0 && add_logo_defaults(config, entry) < 0)
		return bc_fail_memory(error);
	entry->file_version =
		hash_bytes(search->log_key, &file->section_index, sizeof file->section_index);
	if (result == 0)
		result = config_resolve(config, &entry->options, settings, error);
	if (result == 0)
		result = assets_load(&entry->assets, settings, &search->request->asset_cache,
				     extra_cache, error);
	return result ? bc_fail(error, result, "%s: %s", file->path, error->message) : 0;
}

static int validate_entries(struct search *search, struct bc_error *error)
{
	struct playlist_entry previous = {};
	int result = 0;
	for (size_t i = 0; i < search->files.sources.count && result == 0; i++) {
		struct playlist_entry entry = {};
		struct settings settings;
		result = prepare_entry(search, i, &previous.assets, &entry, &settings, error);
		if (result == -ETIMEDOUT) /* a problem of the model, which the search skips */
			result = 0;
		if (!report_progress(search, 0))
			result = bc_fail(error, -ECANCELED, "canceled");
		playlist_entry_finish(&previous);
		previous = entry;
	}
	playlist_entry_finish(&previous);
	return result;
}

static int check_quarantine(const struct search *search, const struct playlist_entry *entry,
			    struct bc_error *error)
{
	const struct quarantine_record *record =
		quarantine_find(&search->request->quarantine, entry->file_version);
	/* A sole model is being drawn at every kill, whatever the cause. */
	if (!record || is_builtin_model(entry->path) ||
	    (entry->count == 1 && !record->killed_loading))
		return 0;
	return bc_fail(error, -EPERM, "%s: quarantined: a previous process was killed while %s it",
		       entry->path, record->killed_loading ? "loading" : "drawing");
}

enum bc_textures get_required_textures(const struct settings *settings)
{
	if (settings->color != UNSET)
		return BC_TEXTURES_NONE;
	bool is_basic =
		(settings->shading >= BC_SHADING_SMOOTH && settings->shading <= BC_SHADING_ASCII) ||
		settings->math == BC_MATH_FIXED;
	return is_basic ? BC_TEXTURES_BASE_COLOR : BC_TEXTURES_ALL;
}

/* A change of any option that is used here must reload the model: see needs_load(). */
struct bc_load_options get_model_options(const struct settings *settings)
{
	return (struct bc_load_options){
		.up = (enum bc_up)settings->up,
		.threads = (int)BC_MAX(settings->threads, 0),
		.textures = get_required_textures(settings),
		.max_memory = settings->max_memory,
		.max_texture_size = BC_MAX(settings->max_texture_size, 0),
		.animation = settings->animation ? settings->animation : "auto",
		.variant = settings->variant,
		.bounds_center = { settings->bounds[0], settings->bounds[1], settings->bounds[2] },
		.bounds_radius = settings->bounds[3],
	};
}

static int load_entry(struct search *search, size_t index, struct load_result *out)
{
	struct playlist_entry *entry = &out->entry;
	struct settings settings = {};
	int result = prepare_entry(search, index, nullptr, entry, &settings, &out->error);
	if (result < 0 || entry->file_version == search->request->loaded_version)
		return result;
	result = check_quarantine(search, entry, &out->error);
	if (result < 0)
		return result;
	search->observer->begin_file(search->observer->user, entry->path, entry->file_version);
	struct bc_load_options load_options = get_model_options(&settings);
	load_options.log = (struct bc_log){ log_warning, search };
	load_options.progress = report_progress;
	load_options.user = search;
	load_options.require_full_quality = search->request->shares_memory;
	entry->textures = load_options.textures;
	result = bc_model_load(entry->path, &load_options, &entry->model, &out->error);
	if (result == 0 && bc_model_get_info(entry->model).clip_count)
		result = bc_pose_create(entry->model, &entry->pose, &out->error);
	out->needs_memory =
		search->request->shares_memory && (result == -ENOBUFS || result == -ENOMEM);
	return result;
}

/* The list may have changed since the origin was found. */
static size_t find_start_index(const struct search *search)
{
	const struct load_request *request = search->request;
	const struct model_source *files = search->files.sources.data;
	size_t count = search->files.sources.count;
	size_t offset = (size_t)(request->step % (ptrdiff_t)count + (ptrdiff_t)count);
	for (size_t i = 0; request->origin_path && i < count; i++) {
		size_t index = (request->origin_index + i) % count;
		if (strcmp(files[index].path, request->origin_path) == 0)
			return (index + offset) % count;
	}
	/* The origin was removed, so its successor has its index. */
	if (request->origin_path && request->step)
		return (request->origin_index + offset - (request->step > 0)) % count;
	return 0;
}

static int load_first_valid_entry(struct search *search, struct load_result *out)
{
	size_t count = search->files.sources.count;
	if (!count)
		return bc_fail(&out->error, -ENOENT, "none of the models can be shown");
	size_t index = find_start_index(search);
	for (size_t i = 0; i < count; i++) {
		int result = load_entry(search, index, out);
		if (result == 0)
			return 0;
		playlist_entry_finish(&out->entry);
		if (count == 1 || out->needs_memory || !report_progress(search, 0))
			return result;
		log_skipped(search, &out->error);
		index = (index + (search->request->step < 0 ? count - 1 : 1)) % count;
	}
	return bc_fail(&out->error, -ENOENT, "none of the models can be shown; the last: %s",
		       out->error.message);
}

void load_next_entry(const struct load_request *request, const struct load_observer *observer,
		     struct load_result *result)
{
	struct search search = { .request = request, .observer = observer };
	result->status = list_files(&search, &result->error);
	if (result->status == 0 && request->validates_options)
		result->status = validate_entries(&search, &result->error);
	if (result->status == 0)
		result->status = load_first_valid_entry(&search, result);
	model_list_finish(&search.files);
	bc_array_finish(&search.in_directory);
}

static void ignore_file(void *, const char *, [[maybe_unused]] uint64_t file_version)
{
}

static bool ignore_progress(void *, [[maybe_unused]] int percent)
{
	return true;
}

int load_each_entry(const struct load_request *request,
		    int (*visit)(void *user, struct playlist_entry *entry, struct bc_error *error),
		    void *user, struct bc_error *error)
{
	const struct load_observer observer = { ignore_file, ignore_progress, nullptr };
	struct search search = { .request = request, .observer = &observer };
	int result = list_files(&search, error);
	size_t count = search.files.sources.count, failure_count = search.skipped_source_count;
	for (size_t i = 0; result == 0 && i < count; i++) {
		struct load_result loaded = {};
		if (load_entry(&search, i, &loaded) < 0 ||
		    visit(user, &loaded.entry, &loaded.error) < 0) {
			log_message("%s; skipped", loaded.error.message);
			failure_count++;
		}
		playlist_entry_finish(&loaded.entry);
	}
	model_list_finish(&search.files);
	bc_array_finish(&search.in_directory);
	if (result == 0 && failure_count)
		return bc_fail(error, -EIO, "%zu of %zu models failed", failure_count,
			       count + search.skipped_source_count);
	return result;
}
