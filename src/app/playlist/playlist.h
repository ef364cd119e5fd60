/* The current model, and the schedule for loading the next. One load is active at a time.
 *
 * Each iteration of the event loop calls playlist_poll(), answers any result with playlist_commit()
 * or playlist_reject(), draws, and then calls playlist_schedule(). */
#ifndef APP_PLAYLIST_PLAYLIST_H
#define APP_PLAYLIST_PLAYLIST_H

#include "app/playlist/loader.h"

/* How a requested load proceeds. */
enum load_flags {
	LOAD_REQUESTED = 1 << 0,  /* loads the current entry again, with the context's config */
	LOAD_FROM_START = 1 << 1, /* the config has another list of models */
	LOAD_VALIDATE = 1 << 2,   /* checks the options of every entry first */
};

/* The inputs of one iteration. */
struct playlist_context {
	struct config *
		config; /* for the next load; only playlist_poll() and playlist_schedule() use it */
	const struct assets *asset_cache;
	int64_t now;        /* monotonic */
	int64_t scene_time; /* the clock of the interval and of the times below */
	int64_t interval;   /* of the current entry */
	int64_t hold_time;  /* the interval does not end before this; may be NEVER */
	int64_t end_time;   /* of the run's last frame, or NEVER */
	bool is_fixed_step; /* scene_time does not follow now */
	bool is_presented;  /* a frame of the current entry has been drawn */
};

struct playlist {
	/* current.model is nullptr before the first load, and after it was freed to make space for
	 * the next. current.path remains set then. */
	struct playlist_entry current;
	struct bc_error
		last_error; /* of the last load that was not requested; empty after success */
	unsigned load_flags;
	bool step_requested;

	/* Private. */
	int step;
	char *origin_path;
	size_t origin_index;
	int64_t start_time;              /* of the current interval, in scene time */
	int64_t retry_time, retry_delay; /* monotonic */
	struct loader *loader;
	struct loader *canceled[MAX_BLOCKED_PATHS]; /* threads that have yet to return */
	struct load_result start_failure;
	struct journal *journal;
	int event_fd; /* readable when a load is done */
};

/* Keeps a crash journal beside control_path, unless that is nullptr. Call playlist_finish()
 * whatever the result. */
int playlist_init(struct playlist *playlist, const char *control_path, struct bc_error *error);
/* Waits briefly for loads to stop, and abandons those that are blocked. is_crash keeps the journal.
 */
void playlist_finish(struct playlist *playlist, bool is_crash);
void playlist_acknowledge_event(struct playlist *playlist);

/* Cancels the active load and requests one with flags, a set of enum load_flags. */
void playlist_request_load(struct playlist *playlist, unsigned flags);
/* Moves by offset entries as soon as possible. Does nothing with a single model. */
void playlist_request_step(struct playlist *playlist, int offset);

/* Returns a finished load whose time has come, or nullptr. */
struct load_result *playlist_poll(struct playlist *playlist,
				  const struct playlist_context *context);
/* Makes the polled entry current, and frees the previous model. */
void playlist_commit(struct playlist *playlist, const struct playlist_context *context);
/* Discards the polled result. Unless the load was requested, records error and retries later. */
void playlist_reject(struct playlist *playlist, const struct playlist_context *context,
		     const struct bc_error *error);
/* Starts a load if one is needed. Returns the monotonic time of the next call. */
int64_t playlist_schedule(struct playlist *playlist, const struct playlist_context *context);

/* Returns whether there is no model, or its interval has ended. */
bool playlist_is_due(const struct playlist *playlist, const struct playlist_context *context);
bool playlist_is_loading(const struct playlist *playlist);
/* Returns whether a user waits for a load, as opposed to a preload, and then sets *status. */
bool playlist_get_awaited_load(const struct playlist *playlist, struct loader_status *status);

#endif
