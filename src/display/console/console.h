/* The process's VT and terminal: acquisition, keys, signals and release. Every function accepts a
 * null console, for a display without take_console. */
#ifndef BC_DISPLAY_CONSOLE_CONSOLE_H
#define BC_DISPLAY_CONSOLE_CONSOLE_H

#include "display/backend.h"

struct bc_console;

enum bc_console_signal {
	BC_CONSOLE_NO_SIGNAL,
	BC_CONSOLE_RELEASE, /* close the backend, then call bc_console_acknowledge_release() */
	BC_CONSOLE_ACQUIRE,
	BC_CONSOLE_RESIZE,
};

/* Forks the console-restore process, so call it before opening any device. Changes no state. */
int bc_console_open(const struct bc_backend_context *context, struct bc_console **console,
		    struct bc_error *error);
void bc_console_close(struct bc_console *console);

/* Acquires the keyboard, and the VT unless the output is a terminal. Call it again after the
 * options change. Fails only under options.vt or options.lock. */
int bc_console_acquire(struct bc_console *console, struct bc_error *error);
void bc_console_release(struct bc_console *console);
/* Stops the process with SIGTTOU until its job is in the foreground. */
void bc_console_wait_for_foreground(struct bc_console *console);
/* Records what the console-restore process must undo. backend may be nullptr. */
void bc_console_set_backend(struct bc_console *console, const struct bc_backend *backend);

/* Returns 0 unless options.lock is known to be ineffective on this console. */
int bc_console_check_lock(const struct bc_console *console, struct bc_error *error);
/* Whether the process has no VT of its own, and a graphical session is using the active one. */
bool bc_console_is_desktop_active(const struct bc_console *console);
/* Whether bc_console_acquire() will activate another VT. */
bool bc_console_needs_switch(struct bc_console *console);
/* Whether the VT is acquired and another one is active. */
bool bc_console_is_inactive(struct bc_console *console);
enum bc_console_signal bc_console_read_signal(struct bc_console *console);
void bc_console_acknowledge_release(struct bc_console *console);

/* Fails if the VT of options.vt was hung up and cannot be reopened. */
int bc_console_read_keys(struct bc_console *console, struct bc_error *error);
bool bc_console_pop_key(struct bc_console *console, uint32_t *key);
/* When an incomplete escape sequence times out; 0: none is pending. */
int64_t bc_console_get_deadline(const struct bc_console *console);

void bc_console_hand_over(struct bc_console *console);
/* Called when a successor has drawn: text mode must not be restored over its image. */
void bc_console_defer_restore(struct bc_console *console, bool (*has_successor_exited)(void));

#endif
