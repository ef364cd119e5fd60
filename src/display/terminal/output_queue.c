/* The shell shares standard output's open file description, and would inherit O_NONBLOCK from a
 * killed process. So a terminal is reopened, and other outputs get writes small enough not to block
 * after POLLOUT. */
#include "display/terminal/output_queue.h"

#include "base/common.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/stat.h>
#include <termios.h>
#include <unistd.h>

#define TERMINAL_WRITE_SIZE 256

int bc_output_queue_open(struct bc_output_queue *queue)
{
	struct stat status;
	if (fstat(STDOUT_FILENO, &status) < 0)
		return -errno;
	queue->is_terminal = isatty(STDOUT_FILENO);
	queue->max_write_size = sizeof queue->bytes;
	if (queue->is_terminal) {
		/* After su the terminal's own node belongs to another user, but /dev/tty opens. */
		queue->fd = open(tcgetsid(STDOUT_FILENO) >= 0 ? "/dev/tty" : "/proc/self/fd/1",
				 O_WRONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
		if (queue->fd >= 0)
			return 0;
		queue->max_write_size = TERMINAL_WRITE_SIZE;
	} else if (S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode)) {
		queue->max_write_size = PIPE_BUF;
	}
	queue->fd = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
	return queue->fd < 0 ? -errno : 0;
}

void bc_output_queue_close(struct bc_output_queue *queue)
{
	close(queue->fd);
}

void bc_output_queue_append(struct bc_output_queue *queue, const char *text)
{
	while (*text)
		queue->bytes[queue->queued++] = *text++;
}

static int write_queued(struct bc_output_queue *queue, int timeout_ms)
{
	for (;;) {
		struct pollfd output = { .fd = queue->fd, .events = POLLOUT };
		int ready = poll(&output, 1, timeout_ms);
		if (ready < 0 && errno == EINTR)
			continue;
		if (ready <= 0)
			return ready < 0 ? -errno : -EAGAIN;
		if (queue->sent == queue->queued) {
			queue->sent = queue->queued = 0;
			return 0;
		}
		ssize_t count = write(queue->fd, queue->bytes + queue->sent,
				      BC_MIN(queue->max_write_size, queue->queued - queue->sent));
		if (count >= 0)
			queue->sent += (size_t)count;
		else if (errno != EINTR)
			return errno == ECONNRESET || (errno == EIO && queue->is_terminal) ? -EPIPE
											   : -errno;
	}
}

int bc_output_queue_flush(struct bc_output_queue *queue, int timeout_ms)
{
	/* A closed reader must not terminate the process with SIGPIPE. */
	sigset_t pipe_signal, old_mask;
	sigemptyset(&pipe_signal);
	sigaddset(&pipe_signal, SIGPIPE);
	pthread_sigmask(SIG_BLOCK, &pipe_signal, &old_mask);
	int err = write_queued(queue, timeout_ms);
	if (err == -EPIPE)
		sigtimedwait(&pipe_signal, nullptr, &(struct timespec){});
	pthread_sigmask(SIG_SETMASK, &old_mask, nullptr);
	return err;
}

void bc_output_queue_truncate(struct bc_output_queue *queue)
{
	const char *next = memchr(queue->bytes + queue->sent, '\033', queue->queued - queue->sent);
	if (next)
		queue->queued = (size_t)(next - queue->bytes);
}

void bc_output_queue_discard(struct bc_output_queue *queue)
{
	queue->sent = queue->queued = 0;
	tcflush(queue->fd, TCOFLUSH);
	/* TCOON only restarts output that TCOOFF has stopped. */
	tcflow(queue->fd, TCOOFF);
	tcflow(queue->fd, TCOON);
}
