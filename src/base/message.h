/* Error messages and log lines. Both are escaped here, so callers pass untrusted text unchanged.
 * All of these preserve errno. */
#ifndef BC_BASE_MESSAGE_H
#define BC_BASE_MESSAGE_H

#include <barecube/base.h>

#include <errno.h>
#include <stdarg.h>

/* error may be nullptr. An argument may be error->message, to add context to it. */
[[gnu::format(printf, 2, 3)]]
void bc_error_format(struct bc_error *error, const char *format, ...);
[[gnu::format(printf, 2, 0)]]
void bc_error_vformat(struct bc_error *error, const char *format, va_list arguments);

/* Formats the message and evaluates to code, a negative errno. A macro, so that compilers and
 * static analyzers see the returned value. */
#define bc_fail(error, code, ...) (bc_error_format(error, __VA_ARGS__), (code))
#define bc_fail_memory(error) bc_fail(error, -ENOMEM, "out of memory")

/* Returns 0 if min <= value <= max, else -EINVAL with a message that names the field and value. */
int bc_check_range(struct bc_error *error, const char *field, int64_t value, int64_t min,
		   int64_t max);
/* Returns 0 if the size bytes of a public struct's reserved member are zero, else -EINVAL. */
int bc_check_reserved(struct bc_error *error, const char *name, const void *reserved, size_t size);
#define BC_CHECK_RESERVED(error, name, object)                                                     \
	bc_check_reserved(error, name, (object)->reserved, sizeof(object)->reserved)

[[gnu::format(printf, 3, 4)]]
void bc_log(const struct bc_log *log, enum bc_log_level level, const char *format, ...);

#endif
