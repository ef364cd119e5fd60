#include "display/console/tty.h"

#include "base/retry.h"
#include "display/console/vt.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

bool bc_tty_is_foreground(int fd)
{
	pid_t foreground = tcgetpgrp(fd);
	return isatty(fd) && (foreground < 0 || foreground == getpgrp());
}

static void set_attributes(int fd, const struct termios *settings)
{
	(void)TEMP_FAILURE_RETRY(tcsetattr(fd, TCSANOW, settings));
}

void bc_tty_acquire(struct bc_tty *tty, bool signal_keys)
{
	if (tty->fd < 0 || (!tty->acquired && tcgetattr(tty->fd, &tty->saved) < 0))
		return;
	tty->uses_extproc = tty->saved.c_lflag & EXTPROC && bc_vt_get_number(tty->fd);
	tty->acquired = true;
	if (tty->uses_extproc)
		return;
	tty->applied = tty->saved;
	tty->applied.c_lflag &= ~(tcflag_t)(ICANON | ECHO | ECHONL | IEXTEN | ISIG);
	/* Without NOFLSH, Ctrl-C discards queued output, and can cut an escape sequence in two. */
	tty->applied.c_lflag |= signal_keys ? ISIG | NOFLSH : 0;
	tty->applied.c_iflag &= ~(tcflag_t)(IXON | (signal_keys ? 0 : BRKINT));
	tty->applied.c_cc[VMIN] = 1;
	tty->applied.c_cc[VTIME] = 0;
	set_attributes(tty->fd, &tty->applied);
}

static bool are_settings_equal(const struct termios *a, const struct termios *b)
{
	return a->c_lflag == b->c_lflag && a->c_iflag == b->c_iflag &&
	       memcmp(a->c_cc, b->c_cc, sizeof a->c_cc) == 0;
}

void bc_tty_release(struct bc_tty *tty)
{
	struct termios current = {}; /* musl leaves the end of c_cc unset */
	/* After a crash the shell may already have applied its line editor's settings: keep
	 * those. */
	if (tty->acquired && tcgetattr(tty->fd, &current) == 0 &&
	    (tty->uses_extproc ? current.c_lflag & EXTPROC
			       : are_settings_equal(&current, &tty->applied))) {
		current.c_lflag &= ~(tcflag_t)EXTPROC;
		(void)tcflush(tty->fd, TCIFLUSH);
		set_attributes(tty->fd, tty->uses_extproc ? &current : &tty->saved);
	}
	tty->acquired = false;
}

void bc_tty_reset(int fd)
{
	struct termios settings;
	if (tcgetattr(fd, &settings) < 0)
		return;
	settings.c_iflag &= ~(tcflag_t)(INLCR | IGNCR | ISTRIP);
	settings.c_iflag |= ICRNL | IXON;
	settings.c_oflag |= OPOST | ONLCR;
	settings.c_lflag &= ~(tcflag_t)EXTPROC;
	settings.c_lflag |= ICANON | ECHO | ECHOE | ECHOK | ISIG | IEXTEN;
	(void)tcflush(fd, TCIFLUSH);
	set_attributes(fd, &settings);
	(void)tcflow(fd, TCOON);
}
