#include "display/console/console.h"

#include "base/common.h"
#include "base/message.h"
#include "base/retry.h"
#include "display/console/restore_process.h"
#include "display/input/key_decoder.h"
#include "display/poller.h"

#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/signalfd.h>
#include <unistd.h>

/* A network can split an escape sequence, whose first byte alone is the Esc key. */
#define ESCAPE_TIMEOUT (100 * BC_MILLISECOND)

struct bc_console {
	const struct bc_backend_context *context;
	struct bc_console_state *state;
	int restore_socket, signal_fd;
	sigset_t newly_blocked;
	bool vt_failure_logged;
	struct bc_key_decoder keys;
	int64_t keys_deadline;
};

static int open_signals(struct bc_console *console)
{
	const int signals[] = { BC_SIGNAL_RELEASE, BC_SIGNAL_ACQUIRE, SIGWINCH };
	sigset_t mask, old_mask;
	sigemptyset(&mask);
	pthread_sigmask(SIG_BLOCK, nullptr, &old_mask);
	for (size_t i = 0; i < BC_COUNT(signals); i++) {
		sigaddset(&mask, signals[i]);
		if (!sigismember(&old_mask, signals[i]))
			sigaddset(&console->newly_blocked, signals[i]);
	}
	pthread_sigmask(SIG_BLOCK, &mask, nullptr);
	console->signal_fd = signalfd(-1, &mask, SFD_NONBLOCK | SFD_CLOEXEC);
	if (console->signal_fd < 0)
		return -errno;
	return bc_poller_watch(console->context->poll_fd, console->signal_fd, EPOLLIN,
			       BC_SOURCE_SIGNALS);
}

static void open_keyboards(struct bc_console *console)
{
	struct bc_console_state *state = console->state;
	const struct bc_vt *vt = &state->vt;
	if (bc_tty_is_foreground(STDIN_FILENO))
		state->ttys[0].fd = fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 3);
	if (vt->fd < 0 || vt->foreign)
		return;
	bool is_separate = vt->number != bc_vt_get_number(STDIN_FILENO);
	state->vt_keyboard = &state->ttys[is_separate];
	if (is_separate && bc_tty_is_foreground(vt->fd))
		state->ttys[1].fd = fcntl(vt->fd, F_DUPFD_CLOEXEC, 3);
}

static bool needs_vt(const struct bc_console *console)
{
	return console->context->options.output != BC_OUTPUT_TERMINAL;
}

static int init_console(struct bc_console *console, struct bc_error *error)
{
	struct bc_console_state *state = mmap(nullptr, sizeof *state, PROT_READ | PROT_WRITE,
					      MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	if (state == MAP_FAILED)
		return bc_fail_memory(error);
	*state = (struct bc_console_state){ .ttys = { { .fd = -1 }, { .fd = -1 } }, .vt.fd = -1 };
	console->state = state;
	int err =
		needs_vt(console) ? bc_vt_open(&state->vt, console->context->options.vt, error) : 0;
	if (err < 0)
		return err;
	open_keyboards(console);
	err = open_signals(console);
	if (err == 0)
		err = console->restore_socket = bc_restore_process_start(state);
	if (err < 0)
		return bc_fail(error, err, "cannot start the console-restore process: %s",
			       strerror(-err));
	return 0;
}

int bc_console_open(const struct bc_backend_context *context, struct bc_console **console,
		    struct bc_error *error)
{
	*console = malloc(sizeof **console);
	if (!*console)
		return bc_fail_memory(error);
	**console =
		(struct bc_console){ .context = context, .restore_socket = -1, .signal_fd = -1 };
	sigemptyset(&(*console)->newly_blocked);
	int err = init_console(*console, error);
	if (err < 0) {
		bc_console_close(*console);
		*console = nullptr;
	}
	return err;
}

void bc_console_close(struct bc_console *console)
{
	if (!console)
		return;
	if (console->state) {
		bc_console_release(console);
		if (console->restore_socket >= 0)
			bc_restore_process_stop(console->restore_socket);
		for (int i = 0; i < BC_TTY_COUNT; i++)
			if (console->state->ttys[i].fd >= 0)
				close(console->state->ttys[i].fd);
		struct bc_vt vt = console->state->vt; /* a copy: the state is shared */
		bc_vt_close(&vt);
		munmap(console->state, sizeof *console->state);
	}
	if (console->signal_fd >= 0) {
		/* A pending VT signal would terminate the process once unblocked. */
		while (bc_console_read_signal(console) != BC_CONSOLE_NO_SIGNAL)
			continue;
		close(console->signal_fd);
	}
	pthread_sigmask(SIG_UNBLOCK, &console->newly_blocked, nullptr);
	free(console);
}

static int acquire_vt(struct bc_console *console, struct bc_error *error)
{
	const struct bc_display_options *options = &console->context->options;
	struct bc_vt *vt = &console->state->vt;
	int err = vt->fd < 0 || vt->acquired ? 0 : bc_vt_acquire(vt);
	int lock_err = bc_vt_set_locked(vt, options->lock);
	if (lock_err < 0)
		return bc_fail(error, lock_err, "cannot set the keyboard mode of /dev/tty%d: %s",
			       vt->number, strerror(-lock_err));
	if (err == 0 || (vt->foreign && !options->lock))
		return 0;
	bc_error_format(error, "cannot acquire /dev/tty%d: %s%s", vt->number, strerror(-err),
			err == -EPERM ? "; it must be the controlling terminal, except for root"
				      : "");
	if (options->lock)
		return bc_fail(error, err, "cannot lock the keyboard: %s", error->message);
	if (!options->vt && !console->vt_failure_logged)
		bc_log(&options->log, BC_LOG_WARNING, "%s", error->message);
	console->vt_failure_logged = true;
	return options->vt ? err : 0;
}

int bc_console_acquire(struct bc_console *console, struct bc_error *error)
{
	if (!console)
		return 0;
	const struct bc_backend_context *context = console->context;
	for (int i = 0; i < BC_TTY_COUNT; i++) {
		struct bc_tty *tty = &console->state->ttys[i];
		bc_tty_acquire(tty, !context->options.lock && !context->options.ignore_signal_keys);
		if (tty->acquired)
			(void)bc_poller_watch(context->poll_fd, tty->fd, EPOLLIN, BC_SOURCE_KEYS);
	}
	struct bc_error cause;
	int err = needs_vt(console) ? acquire_vt(console, &cause) : 0;
	return err < 0 ? bc_fail(error, err, "%s", cause.message) : 0;
}

static void release_keyboard(const struct bc_console *console, struct bc_tty *tty)
{
	if (tty->acquired)
		(void)bc_poller_watch(console->context->poll_fd, tty->fd, 0, BC_SOURCE_KEYS);
	bc_tty_release(tty);
}

static void release_keyboards(struct bc_console *console)
{
	for (int i = 0; i < BC_TTY_COUNT; i++)
		release_keyboard(console, &console->state->ttys[i]);
	console->keys.count = 0;
}

void bc_console_release(struct bc_console *console)
{
	if (!console)
		return;
	release_keyboards(console);
	if (!console->state->vt_restore_deferred)
		(void)bc_vt_release(&console->state->vt);
}

void bc_console_wait_for_foreground(struct bc_console *console)
{
	for (int i = 0; console && i < BC_TTY_COUNT; i++) {
		int fd = console->state->ttys[i].fd;
		if (fd >= 0 && !bc_tty_is_foreground(fd))
			(void)TEMP_FAILURE_RETRY(tcdrain(fd));
	}
}

void bc_console_set_backend(struct bc_console *console, const struct bc_backend *backend)
{
	if (!console)
		return;
	console->state->reset_sequence =
		backend && isatty(STDOUT_FILENO) ? backend->ops->reset_sequence : nullptr;
	console->state->fbcon_covered = backend && backend->ops->covers_fbcon;
}

int bc_console_check_lock(const struct bc_console *console, struct bc_error *error)
{
	if (!needs_vt(console) && bc_vt_get_number(STDIN_FILENO))
		return bc_fail(error, -ENOTSUP,
			       "cannot lock the keyboard of a VT with the terminal output; use drm "
			       "or fbdev");
	if (needs_vt(console) && console->state->vt.fd < 0 && bc_vt_is_supported())
		return bc_fail(error, -EPERM,
			       "cannot lock the keyboard without access to a VT, as over SSH; run "
			       "as root, on a text console, or as barecube.service");
	return 0;
}

bool bc_console_is_desktop_active(const struct bc_console *console)
{
	const struct bc_vt *vt = console ? &console->state->vt : nullptr;
	return vt && !vt->acquired && (vt->fd < 0 || vt->foreign) && bc_vt_is_desktop_active();
}

bool bc_console_needs_switch(struct bc_console *console)
{
	struct bc_vt *vt = console ? &console->state->vt : nullptr;
	return vt && vt->fd >= 0 && !vt->foreign && !bc_vt_is_active(vt);
}

bool bc_console_is_inactive(struct bc_console *console)
{
	return console && console->state->vt.acquired && !bc_vt_is_active(&console->state->vt);
}

enum bc_console_signal bc_console_read_signal(struct bc_console *console)
{
	struct signalfd_siginfo info;
	if (!console || read(console->signal_fd, &info, sizeof info) != sizeof info)
		return BC_CONSOLE_NO_SIGNAL;
	if (info.ssi_signo == SIGWINCH)
		return BC_CONSOLE_RESIZE;
	/* No VT_ACKACQ is sent: the kernel does not wait for it, and would treat it as the
	 * acknowledgment of a release that was requested since. */
	return (int)info.ssi_signo == BC_SIGNAL_RELEASE ? BC_CONSOLE_RELEASE : BC_CONSOLE_ACQUIRE;
}

void bc_console_acknowledge_release(struct bc_console *console)
{
	if (console && console->state->vt.acquired)
		bc_vt_acknowledge_release(&console->state->vt);
}

/* The VT of options.vt is reacquired. Any other terminal belongs to the next login. */
static int handle_hangup(struct bc_console *console, struct bc_tty *tty, struct bc_error *error)
{
	struct bc_vt *vt = &console->state->vt;
	release_keyboard(console, tty);
	if (tty != console->state->vt_keyboard || !console->context->options.vt)
		return 0;
	int err = bc_vt_reopen(vt);
	if (err == 0 && dup3(vt->fd, tty->fd, O_CLOEXEC) < 0)
		err = -errno;
	if (err < 0)
		return bc_fail(error, err, "/dev/tty%d was hung up and cannot be reopened: %s",
			       vt->number, strerror(-err));
	return bc_console_acquire(console, error);
}

/* Standard input is shared with the shell, so it cannot be made non-blocking. */
static int read_keyboard(struct bc_console *console, struct bc_tty *tty, struct bc_error *error)
{
	struct bc_key_decoder *keys = &console->keys;
	struct pollfd input = { .fd = tty->fd, .events = POLLIN };
	if (!tty->acquired || keys->count == sizeof keys->bytes || poll(&input, 1, 0) <= 0)
		return 0;
	ssize_t length = read(tty->fd, keys->bytes + keys->count, sizeof keys->bytes - keys->count);
	if (length > 0 && !console->context->options.lock) {
		keys->count += (size_t)length;
		console->keys_deadline = bc_get_monotonic_time() + ESCAPE_TIMEOUT;
	}
	if (input.revents & (POLLHUP | POLLERR) || (length < 0 && errno == EIO))
		return handle_hangup(console, tty, error);
	return 0;
}

int bc_console_read_keys(struct bc_console *console, struct bc_error *error)
{
	int err = 0;
	for (int i = 0; console && i < BC_TTY_COUNT && err == 0; i++)
		err = read_keyboard(console, &console->state->ttys[i], error);
	return err;
}

bool bc_console_pop_key(struct bc_console *console, uint32_t *key)
{
	return console && console->keys.count &&
	       bc_key_decoder_pop(&console->keys, bc_get_monotonic_time() < console->keys_deadline,
				  key);
}

int64_t bc_console_get_deadline(const struct bc_console *console)
{
	return console && console->keys.count ? console->keys_deadline : 0;
}

void bc_console_hand_over(struct bc_console *console)
{
	if (!console)
		return;
	release_keyboards(console);
	bc_vt_hand_over(&console->state->vt);
}

void bc_console_defer_restore(struct bc_console *console, bool (*has_successor_exited)(void))
{
	if (!console)
		return;
	struct bc_vt *vt = &console->state->vt;
	console->state->has_successor_exited = has_successor_exited;
	console->state->vt_restore_deferred =
		vt->handed_over && bc_vt_is_active(vt) && !bc_vt_has_successor(vt);
}
