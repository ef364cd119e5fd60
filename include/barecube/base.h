/* What every part of libbarecube shares: errors, logging and rectangles.
 *
 * A call that can fail returns 0 or a negative errno value, and describes the failure in its
 * struct bc_error argument, which may be NULL. -EINVAL names the invalid field and its value.
 * Every destroy or close call accepts NULL. The library never prints and never exits. */
#ifndef BARECUBE_BASE_H
#define BARECUBE_BASE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define BC_VERSION "2.0.0"

#ifdef __cplusplus
#define BC_API extern "C" __attribute__((visibility("default")))
#else
#define BC_API __attribute__((visibility("default")))
#endif

#define BC_MAX_THREADS 256

/** The last member of each struct that can grow. Later versions take new fields from it, for which
 *  zero keeps the old behavior, so the struct's size never changes. It must be zero, as any
 *  initializer leaves it; a call that finds otherwise returns -EINVAL. */
#define BC_RESERVED(count) uint64_t reserved[count]

/** One line of printable UTF-8 that names what failed and why. */
struct bc_error {
	char message[1024];
};

enum bc_log_level {
	BC_LOG_WARNING,
	BC_LOG_INFO,
};

/** Receives lines of printable UTF-8, without a newline. A NULL write drops them. */
struct bc_log {
	void (*write)(void *user, enum bc_log_level level, const char *line);
	void *user;
};

/** In pixels from the top left corner; empty when the width or the height is 0. */
struct bc_rect {
	int x, y, width, height;
};

/** The version of the library that is running, in the form of BC_VERSION. */
BC_API const char *bc_version(void);

/** Copies text so that it is safe to print: control characters and bytes that are not UTF-8
 *  become \xNN. Truncates the copy to size bytes, which must be at least 1. Returns out. */
BC_API char *bc_escape(char *out, size_t size, const char *text);

#endif
