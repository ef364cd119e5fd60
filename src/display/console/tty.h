/* A terminal's line discipline, whether it is a VT, a pseudo-terminal or a serial port. */
#ifndef BC_DISPLAY_CONSOLE_TTY_H
#define BC_DISPLAY_CONSOLE_TTY_H

#include <termios.h>

struct bc_tty {
	int fd; /* -1 if there is none */
	bool acquired;
	bool uses_extproc; /* a VT that had EXTPROC set, which already passes on each key */
	struct termios saved, applied;
};

/* Whether fd is a terminal on which this process is not a background job. */
bool bc_tty_is_foreground(int fd);

/* Sets noncanonical mode without echo. May be called again to change signal_keys. */
void bc_tty_acquire(struct bc_tty *tty, bool signal_keys);
/* Also discards unread input, which would reach the shell. */
void bc_tty_release(struct bc_tty *tty);

/* Applies canonical settings to a terminal whose original ones are unknown. */
void bc_tty_reset(int fd);

#endif
