#include "app/splash/console_monitor.h"

#include "app/splash/vt_state.h"
#include "app/units.h"
#include "base/clock.h"

#include <errno.h>
#include <linux/kd.h>
#include <poll.h>
#include <string.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

#define POLL_INTERVAL_MS 100
/* Longer than systemd's query of the terminal's size, which also changes its settings. */
#define CONFIRMATION_DELAY (500 * BC_MILLISECOND)
#define LINE_MODE (ICANON | ECHO)

static void set_extproc(int fd, struct termios settings, bool is_set)
{
	if (!(settings.c_lflag & EXTPROC) == is_set) {
		settings.c_lflag ^= EXTPROC;
		tcsetattr(fd, TCSANOW, &settings);
	}
}

static bool is_in_line_mode(const struct termios *settings)
{
	return (settings->c_lflag & LINE_MODE) == LINE_MODE;
}

void console_monitor_init(struct console_monitor *monitor, int vt)
{
	struct termios settings;
	*monitor = (struct console_monitor){ .fd = open_vt(vt) };
	if (monitor->fd < 0)
		return;
	monitor->vt = vt;
	if (tcgetattr(monitor->fd, &settings) == 0)
		set_extproc(monitor->fd, settings, true);
}

/* A process that is blocked in read() holds a lock, for which even an empty read must wait. */
static bool has_blocked_reader(int fd)
{
	char byte;
	return read(fd, &byte, 0) < 0 && errno == EAGAIN;
}

/* Tests for printk's timestamp. Reports such as that of an RCU stall have lines that end with a
 * colon, and the console's log level may hide the rest. */
static bool is_kernel_message(const char *line)
{
	size_t length = line[0] == '[' ? strspn(line + 1, " 0123456789.") : 0;
	return length >= strlen("0.000000") && line[length + 1] == ']';
}

/* The only sign of a process that waits in poll() with the settings unchanged, as BusyBox's shell
 * does for "read". An unfinished line that ends with a period is a progress message. */
static bool has_prompt_text(struct console_monitor *monitor)
{
	char line[sizeof monitor->last_line];
	bool is_unfinished = read_last_vt_line(monitor->vt, line, sizeof line);
	bool is_unchanged = strcmp(line, monitor->last_line) == 0;
	size_t length = strlen(line);
	memcpy(monitor->last_line, line, length + 1);
	return is_unchanged && length > 0 && !is_kernel_message(line) &&
	       (is_unfinished ? line[length - 1] != '.' : line[length - 1] == ':');
}

int64_t console_monitor_update(struct console_monitor *monitor, int64_t now, bool reads_text)
{
	if (!monitor->vt)
		return NEVER;
	if (now < monitor->next_poll_time)
		return monitor->next_poll_time;
	struct termios settings;
	int mode = KD_TEXT;
	/* A getty hangs up the VT, which fails these calls, and selects text mode. */
	bool is_taken = tcgetattr(monitor->fd, &settings) < 0 ||
			ioctl(monitor->fd, KDGETMODE, &mode) < 0 || mode == KD_TEXT;
	bool is_idle = !is_taken && is_in_line_mode(&settings) &&
		       !has_blocked_reader(monitor->fd) &&
		       !(reads_text && has_prompt_text(monitor));
	/* systemd resets the settings when it starts. */
	if (is_idle)
		set_extproc(monitor->fd, settings, true);
	/* Counted from the first busy poll, since on a slow CPU polls are further apart than the
	 * delay. */
	if (is_idle || !monitor->busy_since)
		monitor->busy_since = is_idle ? 0 : now;
	monitor->has_competitor =
		is_taken || (!is_idle && now - monitor->busy_since >= CONFIRMATION_DELAY);
	monitor->next_poll_time = now + POLL_INTERVAL_MS * BC_MILLISECOND;
	return monitor->next_poll_time;
}

void console_monitor_finish(struct console_monitor *monitor, int signal_fd)
{
	if (!monitor->vt)
		return;
	struct pollfd signals = { signal_fd, POLLIN, 0 };
	for (struct termios settings; tcgetattr(monitor->fd, &settings) == 0;) {
		set_extproc(monitor->fd, settings, false);
		if (!monitor->has_competitor || is_in_line_mode(&settings) ||
		    poll(&signals, 1, POLL_INTERVAL_MS) > 0)
			break;
	}
	close(monitor->fd);
	monitor->vt = 0;
}
