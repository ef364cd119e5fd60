/* The console-restore process: restores the console when the main process cannot, as after
 * SIGKILL. */
#ifndef BC_DISPLAY_CONSOLE_RESTORE_PROCESS_H
#define BC_DISPLAY_CONSOLE_RESTORE_PROCESS_H

#include "display/console/tty.h"
#include "display/console/vt.h"

/* Standard input, and the VT if that is a different terminal. */
#define BC_TTY_COUNT 2

/* The changes to undo, in memory that both processes share. */
struct bc_console_state {
	struct bc_tty ttys[BC_TTY_COUNT];
	struct bc_vt vt;
	struct bc_tty *vt_keyboard; /* the entry of ttys that is the VT, or nullptr */
	const char *reset_sequence; /* a static string for standard output, or nullptr */
	bool fbcon_covered;
	/* A successor that does not manage the VT owns the screen, so text mode must wait. */
	bool vt_restore_deferred;
	bool (*has_successor_exited)(void); /* may be nullptr */
};

/* The descriptors in state must be open. Returns a socket for bc_restore_process_stop(), or a
 * negative errno. */
int bc_restore_process_start(struct bc_console_state *state);
/* Waits until the process has restored the console or deferred the VT's restoration. */
void bc_restore_process_stop(int socket_fd);

#endif
