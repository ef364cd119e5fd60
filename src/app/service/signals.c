#include "app/service/signals.h"

#include "base/common.h"
#include "base/message.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/signalfd.h>
#include <unistd.h>

static bool is_ignored(int number)
{
	struct sigaction action;
	return sigaction(number, nullptr, &action) == 0 && action.sa_handler == SIG_IGN;
}

int signals_open(struct bc_error *error)
{
	static const int handled[] = { SIGINT, SIGTERM, SIGQUIT, SIGTSTP, SIGCONT, SIGHUP };
	sigset_t set;
	sigemptyset(&set);
	for (size_t i = 0; i < BC_COUNT(handled); i++)
		sigaddset(&set, handled[i]);
	if (is_ignored(SIGHUP)) /* under nohup */
		sigdelset(&set, SIGHUP);
	signal(SIGPIPE, SIG_IGN);
	pthread_sigmask(SIG_BLOCK, &set, nullptr);
	int fd = signalfd(-1, &set, SFD_NONBLOCK | SFD_CLOEXEC);
	return fd < 0 ? bc_fail(error, -EIO, "signalfd() failed: %m") : fd;
}

enum signal_action signals_read(int fd)
{
	struct signalfd_siginfo info;
	if (read(fd, &info, sizeof info) != sizeof info)
		return SIGNAL_NONE;
	switch (info.ssi_signo) {
	case SIGTSTP:
		return SIGNAL_STOP;
	case SIGCONT:
		return SIGNAL_CONTINUE;
	case SIGHUP:
		return info.ssi_code == SI_KERNEL ? SIGNAL_HANGUP : SIGNAL_HANGUP_BY_USER;
	default:
		return SIGNAL_QUIT;
	}
}

static void change_mask(int how, int number)
{
	sigset_t set;
	sigemptyset(&set);
	sigaddset(&set, number);
	pthread_sigmask(how, &set, nullptr);
}

void signals_unblock_termination(void)
{
	change_mask(SIG_UNBLOCK, SIGINT);
	change_mask(SIG_UNBLOCK, SIGTERM);
}

void stop_process(void)
{
	raise(SIGTSTP);
	change_mask(SIG_UNBLOCK, SIGTSTP);
	change_mask(SIG_BLOCK, SIGTSTP);
}

bool has_controlling_terminal(void)
{
	int fd = open("/dev/tty", O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	if (fd >= 0)
		close(fd);
	return fd >= 0;
}
