#include "app/playlist/loader.h"

#include "app/config/paths.h"
#include "base/common.h"
#include "base/message.h"

#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>

struct loader {
	struct load_request request;
	struct load_result result;
	pthread_t thread;
	int event_fd;

	pthread_mutex_t mutex; /* protects this group */
	struct loader_status status;
	struct journal *journal;
	int64_t heartbeat_count;
	bool is_canceled, is_detached;

	/* Used by the event loop only. */
	int64_t sample_time, sampled_activity, idle_time;
};

static void free_loader(struct loader *loader)
{
	playlist_entry_finish(&loader->result.entry);
	config_destroy(loader->request.config);
	assets_finish(&loader->request.asset_cache);
	free(loader->request.origin_path);
	pthread_mutex_destroy(&loader->mutex);
	free(loader);
}

static void record_file(void *user, const char *path, uint64_t file_version)
{
	struct loader *loader = user;
	pthread_mutex_lock(&loader->mutex);
	loader->heartbeat_count++;
	loader->status.path_hash = hash_path(path);
	loader->status.reads_files = !is_builtin_model(path);
	journal_record(loader->journal, JOURNAL_LOADING, file_version ? path : nullptr,
		       file_version);
	pthread_mutex_unlock(&loader->mutex);
}

static bool record_progress(void *user, int percent)
{
	struct loader *loader = user;
	pthread_mutex_lock(&loader->mutex);
	loader->heartbeat_count++;
	loader->status.percent = percent;
	bool is_canceled = loader->is_canceled;
	pthread_mutex_unlock(&loader->mutex);
	return !is_canceled;
}

static void *run_thread(void *argument)
{
	struct loader *loader = argument;
	struct load_observer observer = { record_file, record_progress, loader };
	load_next_entry(&loader->request, &observer, &loader->result);

	pthread_mutex_lock(&loader->mutex);
	journal_record(loader->journal, JOURNAL_LOADING, nullptr, 0);
	loader->status.is_done = true;
	bool is_detached = loader->is_detached;
	if (!is_detached)
		eventfd_write(loader->event_fd, 1);
	pthread_mutex_unlock(&loader->mutex);
	if (is_detached)
		free_loader(loader);
	return nullptr;
}

/* The thread blocks every signal: the event loop handles them. */
static int start_thread(struct loader *loader, struct bc_error *error)
{
	sigset_t all, old_mask;
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &old_mask);
	int result = pthread_create(&loader->thread, nullptr, run_thread, loader);
	pthread_sigmask(SIG_SETMASK, &old_mask, nullptr);
	return result ? bc_fail(error, -result, "failed to start a thread for loading: %s",
				strerror(result))
		      : 0;
}

int loader_start(const struct load_request *request, struct journal *journal, int event_fd,
		 struct loader **loader, struct bc_error *error)
{
	struct loader *created = malloc(sizeof *created);
	if (!created)
		return bc_fail_memory(error);
	int64_t now = bc_get_monotonic_time();
	*created = (struct loader){ .request = *request,
				    .event_fd = event_fd,
				    .mutex = PTHREAD_MUTEX_INITIALIZER,
				    .status = { .step = request->step, .start_time = now },
				    .journal = journal,
				    .sample_time = now };
	struct load_request *copy = &created->request;
	copy->config = nullptr;
	copy->asset_cache = assets_copy(&request->asset_cache, nullptr);
	copy->origin_path = request->origin_path ? strdup(request->origin_path) : nullptr;
	int result = request->origin_path && !copy->origin_path
			     ? bc_fail_memory(error)
			     : config_create(request->config, nullptr, &copy->config, error);
	if (result == 0)
		result = start_thread(created, error);
	if (result < 0) {
		free_loader(created);
		return result;
	}
	*loader = created;
	return 0;
}

struct loader_status loader_get_status(struct loader *loader)
{
	pthread_mutex_lock(&loader->mutex);
	struct loader_status status = loader->status;
	pthread_mutex_unlock(&loader->mutex);
	return status;
}

int64_t loader_sample_idle_time(struct loader *loader, int64_t now)
{
	pthread_mutex_lock(&loader->mutex);
	int64_t activity = loader->heartbeat_count;
	clockid_t clock;
	struct timespec cpu_time;
	if (!loader->status.is_done && pthread_getcpuclockid(loader->thread, &clock) == 0 &&
	    clock_gettime(clock, &cpu_time) == 0)
		activity += cpu_time.tv_sec * BC_SECOND + cpu_time.tv_nsec;
	pthread_mutex_unlock(&loader->mutex);

	if (activity == loader->sampled_activity)
		loader->idle_time += BC_CLAMP(now - loader->sample_time, 0, BC_SECOND);
	else
		loader->idle_time = 0;
	loader->sampled_activity = activity;
	loader->sample_time = now;
	return loader->idle_time;
}

struct load_result *loader_get_result(struct loader *loader)
{
	return &loader->result;
}

void loader_cancel(struct loader *loader)
{
	pthread_mutex_lock(&loader->mutex);
	journal_record(loader->journal, JOURNAL_LOADING, nullptr, 0);
	loader->journal = nullptr;
	loader->is_canceled = true;
	pthread_mutex_unlock(&loader->mutex);
}

void loader_destroy(struct loader *loader)
{
	if (!loader)
		return;
	loader_cancel(loader);
	pthread_t thread = loader->thread;
	pthread_mutex_lock(&loader->mutex);
	bool is_done = loader->status.is_done;
	loader->is_detached = !is_done;
	pthread_mutex_unlock(&loader->mutex);
	if (is_done) {
		pthread_join(thread, nullptr);
		free_loader(loader);
	} else {
		pthread_detach(thread);
	}
}
