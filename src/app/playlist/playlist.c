#include "app/playlist/playlist.h"

#include "app/log.h"
#include "base/common.h"
#include "base/message.h"

#include <malloc.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>

#define MIN_RETRY_DELAY BC_SECOND
#define MAX_RETRY_DELAY (30 * BC_SECOND)
/* How often a running load is checked for a timeout. */
#define SAMPLE_INTERVAL (250 * BC_MILLISECOND)
/* A canceled load holds memory, so the next one and the exit wait for it, until it has been idle
 * this long. */
#define CANCEL_IDLE_TIMEOUT BC_SECOND
#define EXIT_TIMEOUT (5 * BC_SECOND)

int playlist_init(struct playlist *playlist, const char *control_path, struct bc_error *error)
{
	*playlist =
		(struct playlist){ .step = 1, .event_fd = eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC) };
	if (playlist->event_fd < 0)
		return bc_fail(error, -EIO, "eventfd() failed: %m");
	if (control_path)
		playlist->journal = journal_open(control_path, &playlist->origin_path);
	return 0;
}

void playlist_acknowledge_event(struct playlist *playlist)
{
	eventfd_t count;
	eventfd_read(playlist->event_fd, &count);
}

/* Returns freed heap memory to the kernel, where it counts as available for the next model. */
static void trim_heap(void)
{
#ifdef __GLIBC__
	malloc_trim(0);
#endif
}

static struct loader **find_free_slot(struct playlist *playlist)
{
	for (size_t i = 0; i < MAX_BLOCKED_PATHS; i++)
		if (!playlist->canceled[i])
			return &playlist->canceled[i];
	return nullptr;
}

/* start_load() has ensured a free slot. */
static void cancel_load(struct playlist *playlist)
{
	struct loader **slot = playlist->loader ? find_free_slot(playlist) : nullptr;
	playlist->start_failure.status = 0;
	if (!slot)
		return;
	loader_cancel(playlist->loader);
	*slot = playlist->loader;
	playlist->loader = nullptr;
}

/* Frees the canceled loads that are done. Returns whether any other is still active. */
static bool reap_canceled_loads(struct playlist *playlist, int64_t now, int64_t idle_timeout)
{
	bool is_active = false;
	for (size_t i = 0; i < MAX_BLOCKED_PATHS; i++) {
		struct loader *loader = playlist->canceled[i];
		if (loader && loader_get_status(loader).is_done) {
			loader_destroy(loader);
			playlist->canceled[i] = nullptr;
			trim_heap();
		} else if (loader) {
			is_active |= loader_sample_idle_time(loader, now) < idle_timeout;
		}
	}
	return is_active;
}

void playlist_finish(struct playlist *playlist, bool is_crash)
{
	cancel_load(playlist);
	int64_t now = bc_get_monotonic_time(), deadline = now + EXIT_TIMEOUT;
	while (reap_canceled_loads(playlist, now, CANCEL_IDLE_TIMEOUT) && now < deadline) {
		poll(&(struct pollfd){ playlist->event_fd, POLLIN, 0 }, 1,
		     SAMPLE_INTERVAL / BC_MILLISECOND);
		playlist_acknowledge_event(playlist);
		now = bc_get_monotonic_time();
	}
	for (size_t i = 0; i < MAX_BLOCKED_PATHS; i++)
		loader_destroy(playlist->canceled[i]);
	playlist_entry_finish(&playlist->current);
	free(playlist->origin_path);
	journal_close(playlist->journal, is_crash);
	if (playlist->event_fd >= 0)
		close(playlist->event_fd);
}

void playlist_request_load(struct playlist *playlist, unsigned flags)
{
	cancel_load(playlist);
	playlist->load_flags = flags | LOAD_REQUESTED;
	if (flags & LOAD_VALIDATE)
		journal_clear_quarantine(playlist->journal);
}

void playlist_request_step(struct playlist *playlist, int offset)
{
	if (!playlist->current.is_cycling)
		return;
	int step = offset + (playlist->step_requested ? playlist->step : 0);
	playlist->step_requested = step != 0;
	/* Where two requests cancel out after the model was freed, step 0 restores it. */
	playlist->step = step || !playlist->current.model ? step : 1;
	if (playlist->loader && !playlist->load_flags &&
	    loader_get_status(playlist->loader).step != playlist->step)
		cancel_load(playlist);
}

/* Returns the scene time at which the next entry is needed. */
static int64_t get_switch_time(const struct playlist *playlist,
			       const struct playlist_context *context)
{
	if (!playlist->current.model || playlist->step_requested || playlist->load_flags)
		return 0;
	if (!playlist->current.is_cycling)
		return NEVER;
	return BC_MAX(playlist->start_time + context->interval, context->hold_time);
}

bool playlist_is_due(const struct playlist *playlist, const struct playlist_context *context)
{
	return context->scene_time >= get_switch_time(playlist, context);
}

bool playlist_is_loading(const struct playlist *playlist)
{
	return playlist->load_flags || playlist->step_requested ||
	       (playlist->loader && !loader_get_status(playlist->loader).is_done);
}

bool playlist_get_awaited_load(const struct playlist *playlist, struct loader_status *status)
{
	if (!playlist->loader ||
	    (playlist->current.model && !playlist->load_flags && !playlist->step_requested))
		return false;
	*status = loader_get_status(playlist->loader);
	return true;
}

static void discard_result(struct playlist *playlist)
{
	loader_destroy(playlist->loader);
	playlist->loader = nullptr;
	playlist->start_failure.status = 0;
}

static void evict_model(struct playlist *playlist)
{
	bc_pose_destroy(playlist->current.pose);
	bc_model_destroy(playlist->current.model);
	playlist->current.pose = nullptr;
	playlist->current.model = nullptr;
	ground_shadow_finish(&playlist->current.shadow);
	playlist->last_error.message[0] = '\0';
	playlist->retry_time = 0;
	journal_record(playlist->journal, JOURNAL_DRAWING, nullptr, 0);
	trim_heap();
}

struct load_result *playlist_poll(struct playlist *playlist, const struct playlist_context *context)
{
	if (playlist->start_failure.status < 0)
		return playlist_is_due(playlist, context) ? &playlist->start_failure : nullptr;
	struct loader *loader = playlist->loader;
	if (!loader)
		return nullptr;
	if (!loader_get_status(loader).is_done) {
		/* The next load finds this one's path among the blocked, and skips it. */
		if (loader_sample_idle_time(loader, context->now) >=
		    context->config->settings.load_timeout)
			cancel_load(playlist);
		return nullptr;
	}
	if (!playlist_is_due(playlist, context))
		return nullptr;
	if (!loader_get_result(loader)->needs_memory)
		return loader_get_result(loader);
	discard_result(playlist);
	evict_model(playlist);
	return nullptr;
}

static void restart_interval(struct playlist *playlist, const struct playlist_context *context)
{
	/* A punctual switch keeps the phase, so that frame times do not accumulate as drift. */
	int64_t switch_time = get_switch_time(playlist, context);
	bool is_punctual =
		switch_time > 0 && context->scene_time - switch_time < context->interval / 2;
	playlist->start_time = is_punctual ? switch_time : context->scene_time;
}

static void set_origin(struct playlist *playlist, const struct playlist_entry *entry)
{
	free(playlist->origin_path);
	playlist->origin_path = strdup(entry->path);
	playlist->origin_index = entry->index;
	if (!playlist->origin_path)
		log_message("warning: out of memory; the playlist restarts from its first entry");
}

void playlist_commit(struct playlist *playlist, const struct playlist_context *context)
{
	struct playlist_entry *entry = &loader_get_result(playlist->loader)->entry;
	struct playlist_entry previous = playlist->current;
	restart_interval(playlist, context);
	set_origin(playlist, entry);
	playlist->current = *entry;
	*entry = (struct playlist_entry){};
	if (!playlist->current.model) {
		playlist->current.model = previous.model;
		playlist->current.pose = previous.pose;
		playlist->current.textures = previous.textures;
		previous.model = nullptr;
		previous.pose = nullptr;
	}
	bool frees_model = previous.model;
	playlist_entry_finish(&previous);
	assets_finish(&playlist->current.assets);
	discard_result(playlist);
	if (frees_model)
		trim_heap();

	/* A step that arrived during a requested load is still to be taken. */
	playlist->step_requested &= playlist->load_flags && playlist->current.is_cycling;
	if (!playlist->step_requested)
		playlist->step = 1;
	playlist->load_flags = 0;
	playlist->last_error.message[0] = '\0';
	playlist->retry_time = playlist->retry_delay = 0;
	journal_record(playlist->journal, JOURNAL_DRAWING, playlist->current.path,
		       playlist->current.file_version);
}

void playlist_reject(struct playlist *playlist, const struct playlist_context *context,
		     const struct bc_error *error)
{
	if (playlist->load_flags) {
		/* Restore a model that was freed in vain. */
		if (!playlist->current.model && playlist->current.path && !playlist->step_requested)
			playlist->step = 0;
		playlist->load_flags = 0;
	} else {
		const struct load_result *result =
			playlist->loader ? loader_get_result(playlist->loader) : nullptr;
		if (result && result->status == 0)
			set_origin(playlist, &result->entry);
		restart_interval(playlist, context);
		playlist->step = 1;
		playlist->step_requested = false;
		playlist->last_error = *error;
		playlist->retry_delay =
			BC_CLAMP(2 * playlist->retry_delay, MIN_RETRY_DELAY, MAX_RETRY_DELAY);
		playlist->retry_time = context->now + playlist->retry_delay;
	}
	discard_result(playlist);
}

static int start_load(struct playlist *playlist, const struct playlist_context *context,
		      struct bc_error *error)
{
	if (!find_free_slot(playlist))
		return bc_fail(error, -EBUSY, "%d earlier loads are still blocked",
			       MAX_BLOCKED_PATHS);
	unsigned flags = playlist->load_flags;
	bool has_model = playlist->current.model;
	struct load_request request = {
		.config = context->config,
		.asset_cache = *context->asset_cache,
		.origin_path = flags & LOAD_FROM_START ? nullptr : playlist->origin_path,
		.origin_index = playlist->origin_index,
		.step = flags ? 0 : playlist->step,
		.loaded_version = has_model && !flags ? playlist->current.file_version : 0,
		.validates_options = flags & LOAD_VALIDATE,
		.shares_memory = has_model,
		.quarantine = journal_get_quarantine(playlist->journal),
	};
	for (size_t i = 0; i < MAX_BLOCKED_PATHS; i++) {
		struct loader *loader = playlist->canceled[i];
		if (loader && loader_sample_idle_time(loader, context->now) >=
				      context->config->settings.load_timeout)
			request.blocked_paths[i] = loader_get_status(loader).path_hash;
	}
	return loader_start(&request, playlist->journal, playlist->event_fd, &playlist->loader,
			    error);
}

int64_t playlist_schedule(struct playlist *playlist, const struct playlist_context *context)
{
	int64_t idle_timeout = BC_MIN(CANCEL_IDLE_TIMEOUT, context->config->settings.load_timeout);
	if (reap_canceled_loads(playlist, context->now, idle_timeout) ||
	    (playlist->loader && !loader_get_status(playlist->loader).is_done))
		return context->now + SAMPLE_INTERVAL;

	int64_t switch_time = get_switch_time(playlist, context);
	bool is_due = context->scene_time >= switch_time;
	if (!playlist->loader && playlist->start_failure.status == 0) {
		if (!playlist->current.model && !playlist->load_flags &&
		    context->now < playlist->retry_time)
			return playlist->retry_time;
		/* Preloading waits for the first frame, so that the memory for drawing is allocated
		 * and the journal attributes a crash in that frame to the right model. */
		if (is_due || (context->is_presented && switch_time < NEVER &&
			       switch_time <= context->end_time))
			playlist->start_failure.status =
				start_load(playlist, context, &playlist->start_failure.error);
		if (playlist->loader)
			return context->now + SAMPLE_INTERVAL;
	}
	if (is_due)
		return context->now;
	return context->is_fixed_step ? NEVER : switch_time;
}
