/* Finds and loads the next playlist entry. This is the blocking work of the loader thread. */
#ifndef APP_PLAYLIST_ENTRY_H
#define APP_PLAYLIST_ENTRY_H

#include "app/assets.h"
#include "app/config/config.h"
#include "app/playlist/journal.h"
#include "app/shadow.h"

#define MAX_BLOCKED_PATHS 32

/* Owns all of its members. All zeros is empty. */
struct playlist_entry {
	struct bc_model *model;
	struct bc_pose *pose; /* nullptr unless the model is animated */
	char *path;
	uint64_t file_version;        /* changes with the file, its sidecar file or its section */
	struct option_values options; /* from its section and its sidecar file */
	struct assets assets;
	struct ground_shadow shadow;
	enum bc_textures textures; /* that the model was loaded with */
	size_t index, count;       /* among the files, with directories expanded */
	bool is_cycling;           /* there are other entries, or a directory that may gain some */
};

struct load_request {
	struct config *config;
	struct assets asset_cache;
	/* The search starts step entries from the origin, and continues in that direction. */
	char *origin_path; /* nullptr: the first entry */
	size_t origin_index;
	int step;
	uint64_t loaded_version; /* the file version that need not be loaded again, or 0 */
	bool validates_options;  /* fails if the options or assets of any entry are invalid */
	/* Another model is in memory. If an entry does not fit beside it at full quality, the
	 * load ends with needs_memory. */
	bool shares_memory;
	struct quarantine quarantine;
	uint64_t blocked_paths[MAX_BLOCKED_PATHS]; /* hash_path() of those whose loads timed out */
};

struct load_result {
	int status; /* 0 or a negative errno */
	bool needs_memory;
	struct bc_error error;
	struct playlist_entry entry; /* model is nullptr if it has loaded_version */
};

struct load_observer {
	/* Called before any access to path. file_version is nonzero once the model is being read.
	 */
	void (*begin_file)(void *user, const char *path, uint64_t file_version);
	/* Returning false cancels the load. */
	bool (*progress)(void *user, int percent);
	void *user;
};

/* With several files, logs and skips those that fail. Each error is logged once per file version.
 */
void load_next_entry(const struct load_request *request, const struct load_observer *observer,
		     struct load_result *result);

/* The images that these settings sample. */
enum bc_textures get_required_textures(const struct settings *settings);
/* Loads the entries one at a time, in order, and calls visit for each. Logs those that fail to load
 * or that visit fails for, continues, and in the end returns an error that counts them. */
int load_each_entry(const struct load_request *request,
		    int (*visit)(void *user, struct playlist_entry *entry, struct bc_error *error),
		    void *user, struct bc_error *error);

/* The load options that come from the settings alone. */
struct bc_load_options get_model_options(const struct settings *settings);
uint64_t hash_path(const char *path);
void playlist_entry_finish(struct playlist_entry *entry);

#endif
