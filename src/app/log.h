/* The process's log on standard error. Thread-safe. A reader that stops reading delays the caller
 * once, briefly; after that, lines are queued, then dropped and counted. */
#ifndef APP_LOG_H
#define APP_LOG_H

#include <barecube/base.h>

/* Logs one escaped line. */
[[gnu::format(printf, 1, 2)]]
void log_message(const char *format, ...);
/* Logs the line unless it has been logged with the same key since log_reset_history(). */
[[gnu::format(printf, 2, 3)]]
void log_once(uint64_t key, const char *format, ...);
void log_reset_history(void);
/* Writes text unchanged if standard error accepts it now, and otherwise discards it. */
void log_write_transient(const char *text);

/* While deferred, lines are queued, because they would corrupt an image on the same terminal. */
void log_set_deferred(bool deferred);
/* Returns the descriptor to poll for POLLOUT before log_flush(), or -1 if nothing is pending. */
int log_get_pending_fd(void);
/* Writes queued lines without blocking. */
void log_flush(void);
/* Writes queued lines for as long as the reader makes progress, and frees the history. */
void log_finish(void);

const char *log_get_level_prefix(enum bc_log_level level);
/* Forwards the library's lines to log_message(). */
extern const struct bc_log library_log;

#endif
