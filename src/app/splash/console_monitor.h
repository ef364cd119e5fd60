/* Detects another program that prompts on the VT behind the splash, where nobody would see it.
 *
 * Such a program saves the terminal's settings, and clears ECHO to read a secret. If the splash had
 * cleared ECHO too, it could not tell whether to turn it on again. So it sets EXTPROC instead,
 * which passes on each key without editing or echo, and leaves all other flags as they are. */
#ifndef APP_SPLASH_CONSOLE_MONITOR_H
#define APP_SPLASH_CONSOLE_MONITOR_H

#include <stdint.h>

struct console_monitor {
	int vt, fd; /* vt is 0 if the monitor is inactive */
	bool has_competitor;
	int64_t next_poll_time;
	int64_t busy_since; /* 0 while the console is idle */
	char last_line[256];
};

/* Call it before the display acquires the VT. */
void console_monitor_init(struct console_monitor *monitor, int vt);
/* Sets has_competitor once another program needs the VT. With reads_text, a line that looks like a
 * prompt also counts. Returns the monotonic time of the next update. */
int64_t console_monitor_update(struct console_monitor *monitor, int64_t now, bool reads_text);
/* Call it after the display has released the VT. If a competitor has saved settings that include
 * EXTPROC, blocks until it has restored them or signal_fd is readable, and clears that flag. */
void console_monitor_finish(struct console_monitor *monitor, int signal_fd);

#endif
