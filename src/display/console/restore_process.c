#include "display/console/restore_process.h"

#include "base/common.h"
#include "base/retry.h"
#include "display/console/fbcon.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define TIMEOUT_MS 2000
#define NO_PIDFD_DELAY_MS 200

struct restore_process {
	struct bc_console_state *state;
	int socket_fd;    /* end of file when the parent closes it or dies */
	int parent_pidfd; /* -1 before Linux 5.3 */
};

/* Avoids _exit(), where a sanitizer would inspect the parent's memory and threads. */
[[gnu::noreturn]]
static void exit_process(int status)
{
	for (;;)
		syscall(SYS_exit_group, status);
}

static bool wait_readable(int fd, int timeout_ms)
{
	struct pollfd event = { .fd = fd, .events = POLLIN };
	return TEMP_FAILURE_RETRY(poll(&event, 1, timeout_ms)) > 0;
}

static void write_reset_sequence(const char *text)
{
	struct pollfd out = { .fd = STDOUT_FILENO, .events = POLLOUT };
	if (text && poll(&out, 1, TIMEOUT_MS) > 0)
		(void)!write(STDOUT_FILENO, text, strlen(text));
}

/* VT ioctls require root or the controlling terminal, which is lost when the session leader exits.
 * A new session can then claim the VT. */
static void restore_vt(struct bc_vt *vt)
{
	if (bc_vt_release(vt) != -EPERM || setsid() < 0 || ioctl(vt->fd, TIOCSCTTY, 0) < 0)
		return;
	(void)bc_vt_release(vt);
	/* Otherwise this process's exit would hang up the VT's next user. */
	(void)ioctl(vt->fd, TIOCNOTTY);
}

/* Owns the VT until a switch is requested, a successor acquires it, or the successor exits. Returns
 * false on SIGTERM. */
static bool wait_for_deferred_restore(struct bc_console_state *state)
{
	sigset_t signals;
	sigemptyset(&signals);
	sigaddset(&signals, BC_SIGNAL_RELEASE);
	sigaddset(&signals, SIGTERM);
	while (!bc_vt_has_successor(&state->vt) &&
	       !(state->has_successor_exited && state->has_successor_exited())) {
		int signal = sigtimedwait(&signals, nullptr, &(struct timespec){ .tv_sec = 1 });
		if (signal > 0)
			return signal != SIGTERM;
	}
	return true;
}

static void *monitor_parent(void *argument)
{
	const struct restore_process *process = argument;
	struct pollfd events[] = { { .fd = process->socket_fd, .events = POLLIN },
				   { .fd = process->parent_pidfd, .events = POLLIN } };
	while (poll(events, BC_COUNT(events), -1) <= 0)
		continue;
	char byte = 0;
	bool stopped = recv(process->socket_fd, &byte, 1, MSG_DONTWAIT) == 1;

	/* The parent may have reacquired the VT after a hangup, which invalidated this descriptor.
	 */
	struct bc_tty *keyboard = process->state->vt_keyboard;
	if (keyboard && keyboard->acquired && !isatty(keyboard->fd))
		(void)bc_vt_reopen_descriptor(&process->state->vt, keyboard->fd);
	for (int i = 0; i < BC_TTY_COUNT; i++)
		bc_tty_release(&process->state->ttys[i]);
	write_reset_sequence(process->state->reset_sequence);
	/* The parent's DRM descriptor may close after the socket, which would erase the text. */
	if (!stopped && (process->state->vt.acquired || process->state->fbcon_covered))
		wait_readable(process->parent_pidfd,
			      process->parent_pidfd < 0 ? NO_PIDFD_DELAY_MS : TIMEOUT_MS);
	if (process->state->fbcon_covered && !process->state->vt.acquired)
		bc_fbcon_redraw();
	if (process->state->vt_restore_deferred) {
		if (!bc_vt_has_successor(&process->state->vt))
			bc_vt_hand_over(&process->state->vt);
		close(process->socket_fd);
		if (!wait_for_deferred_restore(process->state))
			exit_process(0);
	}
	restore_vt(&process->state->vt);
	exit_process(0);
}

static void close_descriptor_range(int first, int last)
{
	if (first > last || syscall(SYS_close_range, first, last, 0) == 0)
		return;
	for (long fd = first, limit = sysconf(_SC_OPEN_MAX); fd <= last && fd < limit; fd++)
		close((int)fd);
}

static void close_other_descriptors(const struct restore_process *process)
{
	const struct bc_console_state *state = process->state;
	const int kept[] = {
		process->socket_fd, process->parent_pidfd,
		state->vt.fd,       state->ttys[0].fd,
		state->ttys[1].fd,  isatty(STDOUT_FILENO) ? STDOUT_FILENO : -1,
	};
	for (int first = 0, next = 0; next != INT32_MAX; first = next + (next != INT32_MAX)) {
		next = INT32_MAX;
		for (size_t i = 0; i < BC_COUNT(kept); i++)
			if (kept[i] >= first)
				next = BC_MIN(next, kept[i]);
		close_descriptor_range(first, next - 1);
	}
}

/* killall, pkill and pidof match a process's name, arguments and executable. /proc reads the last
 * two through the main thread, so that thread exits and a second one does the work. But if argv[0]
 * exempts the parent from systemd's final signals, this process must keep it too, or systemd would
 * wait for it to exit. */
[[gnu::noreturn]]
static void run_in_second_thread(struct restore_process *process)
{
	pthread_t thread;
	if (program_invocation_name[0] == '@' ||
	    pthread_create(&thread, nullptr, monitor_parent, process) != 0)
		monitor_parent(process);
	for (;;)
		syscall(SYS_exit, 0);
}

/* Stays in the session, for access to its terminal, but in a separate process group. The double
 * fork leaves no child to reap and no group leader, so setsid() remains possible. */
[[gnu::noreturn]]
static void daemonize(struct restore_process *process)
{
	(void)prctl(PR_SET_NAME, "console-guard");
	(void)setpgid(0, 0);
	(void)!chdir("/");
	close_other_descriptors(process);
	pid_t pid = fork();
	if (pid == 0)
		run_in_second_thread(process);
	exit_process(pid < 0 ? errno : 0);
}

static int spawn_process(struct restore_process *process)
{
	sigset_t all, old_mask;
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &old_mask);
	pid_t child = fork();
	if (child == 0)
		daemonize(process);
	int err = child < 0 ? -errno : 0, status = 0;
	if (child > 0 && waitpid(child, &status, 0) == child)
		err = WIFEXITED(status) ? -WEXITSTATUS(status) : -ECHILD;
	pthread_sigmask(SIG_SETMASK, &old_mask, nullptr);
	return err;
}

int bc_restore_process_start(struct bc_console_state *state)
{
	int sockets[2];
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets) < 0)
		return -errno;
	struct restore_process process = { state, sockets[1],
					   (int)syscall(SYS_pidfd_open, getpid(), 0) };
	int err = spawn_process(&process);
	close(process.socket_fd);
	if (process.parent_pidfd >= 0)
		close(process.parent_pidfd);
	if (err < 0)
		close(sockets[0]);
	return err < 0 ? err : sockets[0];
}

void bc_restore_process_stop(int socket_fd)
{
	if (send(socket_fd, "", 1, MSG_NOSIGNAL) == 1)
		wait_readable(socket_fd, TIMEOUT_MS);
	close(socket_fd);
}
