/* Runs one load_next_entry() on a thread, so that the event loop never blocks on a file. */
#ifndef APP_PLAYLIST_LOADER_H
#define APP_PLAYLIST_LOADER_H

#include "app/playlist/entry.h"

struct loader;

struct loader_status {
	bool is_done;
	bool reads_files; /* it is not loading a built-in model */
	int percent, step;
	int64_t start_time;
	uint64_t path_hash; /* of the file that it is accessing */
};

/* Copies what request points to. Writes to event_fd, an eventfd, when it is done. */
int loader_start(const struct load_request *request, struct journal *journal, int event_fd,
		 struct loader **loader, struct bc_error *error);
struct loader_status loader_get_status(struct loader *loader);
/* Returns how long the thread has neither reported progress nor used CPU time. Call it regularly:
 * a gap between calls, as while the process is stopped, counts as a second at most. */
int64_t loader_sample_idle_time(struct loader *loader, int64_t now);
/* Valid once the loader is done. The caller may move the entry out. */
struct load_result *loader_get_result(struct loader *loader);

/* Asks the thread to stop, without waiting. It no longer uses the journal. */
void loader_cancel(struct loader *loader);
/* Cancels the load. A thread that is not done is detached, frees the loader when it is, and no
 * longer uses event_fd. */
void loader_destroy(struct loader *loader);

#endif
