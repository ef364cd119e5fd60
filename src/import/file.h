/* Files are read rather than mapped, so their pages do not stay resident, and truncation during a
 * load gives an error instead of SIGBUS. Error messages omit the file name. */
#ifndef BC_IMPORT_FILE_H
#define BC_IMPORT_FILE_H

#include "import/paths.h"

#include <barecube/base.h>

#include <time.h>

struct bc_file {
	int fd; /* -1 when closed */
	uint64_t size;
	struct timespec modified;
};

#define BC_NO_FILE ((struct bc_file){ .fd = -1 })

/* Rejects anything but a regular file before opening it. */
int bc_file_open(struct bc_file *file, const char *path, struct bc_error *error);
/* Creates an empty file in memory, for bc_file_append() to fill. */
int bc_file_create_anonymous(struct bc_file *file, struct bc_error *error);
int bc_file_append(struct bc_file *file, const void *data, size_t size, struct bc_error *error);
void bc_file_close(struct bc_file *file);
/* Reads exactly size bytes. Thread-safe. */
int bc_file_read(const struct bc_file *file, uint64_t offset, void *out, size_t size,
		 struct bc_error *error);
/* Fails if the size or modification time changed since bc_file_open(). */
int bc_file_check_unchanged(const struct bc_file *file, struct bc_error *error);

#endif
