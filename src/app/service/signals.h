/* Signals, read from a signalfd and translated into actions for the event loop. */
#ifndef APP_SERVICE_SIGNALS_H
#define APP_SERVICE_SIGNALS_H

#include <barecube/base.h>

enum signal_action {
	SIGNAL_NONE,
	SIGNAL_QUIT,
	SIGNAL_HANGUP,         /* SIGHUP from the kernel: the terminal is gone */
	SIGNAL_HANGUP_BY_USER, /* SIGHUP from a process */
	SIGNAL_STOP,
	SIGNAL_CONTINUE,
};

/* Blocks the signals in the calling thread. Returns the descriptor, or a negative errno. */
int signals_open(struct bc_error *error);
enum signal_action signals_read(int fd);
/* Lets SIGINT and SIGTERM end the process again. */
void signals_unblock_termination(void);
/* Stops the process with SIGTSTP, so that the shell reports an ordinary Ctrl-Z. Returns once it is
 * continued. */
void stop_process(void);
bool has_controlling_terminal(void);

#endif
