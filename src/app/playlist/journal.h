/* The crash journal: a shared file mapping that records which models are being loaded and drawn. It
 * survives SIGKILL and is removed on a clean exit, so the next process can name the model that
 * killed this one, continue after it, and quarantine it. All functions accept a nullptr journal. */
#ifndef APP_PLAYLIST_JOURNAL_H
#define APP_PLAYLIST_JOURNAL_H

#include <stdint.h>

enum journal_activity {
	JOURNAL_LOADING,
	JOURNAL_DRAWING,
	JOURNAL_ACTIVITY_COUNT
};

/* The versions of files that were active when a process was killed. All zeros is empty. */
struct quarantine {
	struct quarantine_record {
		uint64_t file_version;
		int64_t expiry_time; /* monotonic */
		int32_t strike_count;
		int32_t killed_loading;
	} records[32];
};

struct journal;

/* Opens or creates control_path + ".state". Logs a warning and returns nullptr on failure. If the
 * previous process was killed, logs the model and sets *suspect_path to a new string. */
struct journal *journal_open(const char *control_path, char **suspect_path);
/* Removes the file, unless the next process is to treat this exit like a kill. */
void journal_close(struct journal *journal, bool is_crash);

/* A nullptr path ends the activity. Calls for one activity must not overlap. */
void journal_record(struct journal *journal, enum journal_activity activity, const char *path,
		    uint64_t file_version);
struct quarantine journal_get_quarantine(const struct journal *journal);
void journal_clear_quarantine(struct journal *journal);

/* Returns the file version's unexpired record, or nullptr. */
const struct quarantine_record *quarantine_find(const struct quarantine *quarantine,
						uint64_t file_version);

#endif
