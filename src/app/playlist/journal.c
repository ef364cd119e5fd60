#include "app/playlist/journal.h"

#include "app/log.h"
#include "base/clock.h"
#include "base/common.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

/* A load is brief, so a kill during one implicates the file at once. Some model is always being
 * drawn, so that takes two kills. */
#define QUARANTINE_STRIKE_COUNT 2
/* Doubles with each further strike, up to MAX_DOUBLINGS times. */
#define QUARANTINE_DURATION (600 * BC_SECOND)
#define MAX_DOUBLINGS 7

struct journal_file {
	struct activity_record {
		uint64_t file_version;
		char path[PATH_MAX]; /* empty while the activity is not in progress */
	} activities[JOURNAL_ACTIVITY_COUNT];
	struct quarantine quarantine;
};

struct journal {
	struct journal_file *file;
	char *path;
};

/* Does not reuse a file of another owner, size or type, such as one planted in /tmp. */
static int prepare_file(int fd)
{
	struct stat status;
	if (fstat(fd, &status) < 0)
		return errno;
	if (!S_ISREG(status.st_mode) || status.st_uid != geteuid() ||
	    (status.st_size && status.st_size != sizeof(struct journal_file)))
		return EEXIST;
	/* Without allocated blocks, a store could raise SIGBUS on a full file system. */
	return posix_fallocate(fd, 0, sizeof(struct journal_file));
}

static struct journal_file *map_file(const char *path)
{
	int fd = open(path, O_RDWR | O_CREAT | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC, 0600);
	if (fd < 0)
		return nullptr;
	void *mapping = MAP_FAILED;
	int error_number = prepare_file(fd);
	if (!error_number) {
		mapping = mmap(nullptr, sizeof(struct journal_file), PROT_READ | PROT_WRITE,
			       MAP_SHARED, fd, 0);
		error_number = errno;
	}
	close(fd);
	errno = error_number;
	return mapping == MAP_FAILED ? nullptr : mapping;
}

static void add_strike(struct quarantine *quarantine, uint64_t file_version, bool killed_loading)
{
	/* The file's own record, or else the one that expires first. */
	struct quarantine_record *record = quarantine->records;
	for (size_t i = 0; i < BC_COUNT(quarantine->records); i++) {
		struct quarantine_record *other = &quarantine->records[i];
		if (record->file_version != file_version &&
		    (other->file_version == file_version ||
		     other->expiry_time < record->expiry_time))
			record = other;
	}
	int strike_count = record->file_version == file_version ? record->strike_count : 0;
	strike_count = BC_CLAMP(strike_count, 0, MAX_DOUBLINGS) +
		       (killed_loading ? QUARANTINE_STRIKE_COUNT : 1);
	int doublings = strike_count - QUARANTINE_STRIKE_COUNT;
	int64_t duration = doublings < 0 ? 0 : QUARANTINE_DURATION << doublings;
	*record = (struct quarantine_record){ file_version, bc_get_monotonic_time() + duration,
					      strike_count, killed_loading };
}

static char *recover_from_kill(struct journal_file *file)
{
	for (size_t i = 0; i < JOURNAL_ACTIVITY_COUNT; i++)
		file->activities[i].path[PATH_MAX - 1] = '\0';
	const struct activity_record *loading = &file->activities[JOURNAL_LOADING];
	const struct activity_record *drawing = &file->activities[JOURNAL_DRAWING];
	const struct activity_record *suspect = loading->path[0] ? loading : drawing;
	if (!suspect->path[0])
		return nullptr;
	bool has_both = loading->path[0] && drawing->path[0];
	log_message(
		"%s: the previous process was killed while %s this model%s%s; continuing after it",
		suspect->path, suspect == loading ? "loading" : "drawing",
		has_both ? " and drawing " : "", has_both ? drawing->path : "");
	add_strike(&file->quarantine, suspect->file_version, suspect == loading);
	char *path = strdup(suspect->path);
	memset(file->activities, 0, sizeof file->activities);
	return path;
}

struct journal *journal_open(const char *control_path, char **suspect_path)
{
	struct journal *journal = calloc(1, sizeof *journal);
	char *path = nullptr;
	if (journal && asprintf(&path, "%s.state", control_path) >= 0) {
		*journal = (struct journal){ map_file(path), path };
		if (journal->file) {
			*suspect_path = recover_from_kill(journal->file);
			return journal;
		}
	}
	log_message("warning: %s.state: %m; a model that kills the process will not be skipped",
		    control_path);
	if (journal)
		free(journal->path);
	free(journal);
	return nullptr;
}

void journal_close(struct journal *journal, bool is_crash)
{
	if (!journal)
		return;
	munmap(journal->file, sizeof *journal->file);
	if (!is_crash)
		unlink(journal->path);
	free(journal->path);
	free(journal);
}

void journal_record(struct journal *journal, enum journal_activity activity, const char *path,
		    uint64_t file_version)
{
	if (!journal)
		return;
	struct activity_record *record = &journal->file->activities[activity];
	record->file_version = file_version;
	snprintf(record->path, sizeof record->path, "%s", path ? path : "");
}

struct quarantine journal_get_quarantine(const struct journal *journal)
{
	return journal ? journal->file->quarantine : (struct quarantine){};
}

void journal_clear_quarantine(struct journal *journal)
{
	if (journal)
		journal->file->quarantine = (struct quarantine){};
}

const struct quarantine_record *quarantine_find(const struct quarantine *quarantine,
						uint64_t file_version)
{
	for (size_t i = 0; i < BC_COUNT(quarantine->records); i++) {
		const struct quarantine_record *record = &quarantine->records[i];
		if (record->file_version == file_version &&
		    bc_get_monotonic_time() < record->expiry_time)
			return record;
	}
	return nullptr;
}
