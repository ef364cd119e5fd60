#include "display/console/vt.h"

#include "base/message.h"
#include "base/retry.h"
#include "display/console/tty.h"
#include "display/device_node.h"

#include <barecube/display.h>

#include <fcntl.h>
#include <linux/kd.h>
#include <linux/major.h>
#include <linux/vt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#define OPEN_FLAGS (O_RDWR | O_NOCTTY | O_NONBLOCK | O_CLOEXEC)

int bc_vt_get_number(int fd)
{
	unsigned device = 0;
	if (ioctl(fd, TIOCGDEV, &device) < 0 || major(device) != TTY_MAJOR)
		return 0;
	return minor(device) <= MAX_NR_CONSOLES ? (int)minor(device) : 0;
}

static int open_vt_node(int number)
{
	char path[32];
	(void)snprintf(path, sizeof path, "/dev/tty%d", number);
	return open(path, OPEN_FLAGS);
}

bool bc_vt_is_supported(void)
{
	return access("/dev/tty0", F_OK) == 0 || access("/sys/class/tty/tty0", F_OK) == 0;
}

/* The descriptor keeps its number, which the console-restore process shares. */
bool bc_vt_reopen_descriptor(const struct bc_vt *vt, int fd)
{
	int new_fd = open_vt_node(vt->number);
	if (new_fd < 0)
		return false;
	bool succeeded = dup3(new_fd, fd, O_CLOEXEC) >= 0;
	close(new_fd);
	return succeeded;
}

static int vt_ioctl(const struct bc_vt *vt, unsigned long request, uintptr_t argument)
{
	int result = (int)TEMP_FAILURE_RETRY(ioctl(vt->fd, request, argument));
	if (result < 0 && errno == EIO && bc_vt_reopen_descriptor(vt, vt->fd))
		result = ioctl(vt->fd, request, argument);
	return result < 0 ? -errno : 0;
}

/* Takes ownership of fd. Returns whether it is a VT. */
static bool adopt_descriptor(struct bc_vt *vt, int fd)
{
	if (fd < 0)
		return false;
	vt->number = bc_vt_get_number(fd);
	if (vt->number)
		vt->fd = fd;
	else
		close(fd);
	return vt->number;
}

static bool adopt_own_terminal(struct bc_vt *vt)
{
	return adopt_descriptor(vt, fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 3)) ||
	       adopt_descriptor(vt, open("/dev/tty", OPEN_FLAGS));
}

int bc_vt_open(struct bc_vt *vt, int number, struct bc_error *error)
{
	*vt = (struct bc_vt){ .fd = -1 };
	if (number < 0 || number > MAX_NR_CONSOLES)
		return bc_fail(error, -EINVAL, "VT %d is outside the range 1 to %d", number,
			       MAX_NR_CONSOLES);
	if (adopt_own_terminal(vt) && (!number || number == vt->number)) {
		vt->controlling = tcgetsid(vt->fd) == getpid();
		return 0;
	}
	bc_vt_close(vt);
	if (!number) {
		const char *sudo_tty = secure_getenv("SUDO_TTY");
		vt->foreign = (sudo_tty && adopt_descriptor(vt, open(sudo_tty, OPEN_FLAGS))) ||
			      adopt_descriptor(vt, open_vt_node(0));
		return 0;
	}
	if (!bc_vt_is_supported())
		return 0;
	vt->number = number;
	vt->fd = open_vt_node(number);
	int err = vt->fd < 0 ? -errno : 0;
	if (err < 0)
		return bc_fail(error, err, "cannot open /dev/tty%d: %s", number, strerror(-err));
	/* Without root, VT ioctls require the controlling terminal. This never steals it. */
	vt->controlling =
		geteuid() != 0 && getsid(0) == getpid() && ioctl(vt->fd, TIOCSCTTY, 0) == 0;
	return 0;
}

void bc_vt_close(struct bc_vt *vt)
{
	if (vt->fd >= 0)
		close(vt->fd);
	*vt = (struct bc_vt){ .fd = -1 };
}

int bc_vt_reopen(struct bc_vt *vt)
{
	return bc_vt_reopen_descriptor(vt, vt->fd) &&
			       (!vt->controlling || ioctl(vt->fd, TIOCSCTTY, 0) == 0)
		       ? 0
		       : -errno;
}

static int get_active_number(const struct bc_vt *vt)
{
	struct vt_stat state = {};
	return vt_ioctl(vt, VT_GETSTATE, (uintptr_t)&state) < 0 ? 0 : state.v_active;
}

bool bc_vt_is_active(struct bc_vt *vt)
{
	int active = get_active_number(vt);
	return !active || active == vt->number;
}

static int set_switch_mode(const struct bc_vt *vt, char switch_mode, int acquire_signal)
{
	struct vt_mode mode = { .mode = switch_mode };
	if (switch_mode == VT_PROCESS) {
		mode.relsig = (short)BC_SIGNAL_RELEASE;
		mode.acqsig = (short)acquire_signal;
	}
	return vt_ioctl(vt, VT_SETMODE, (uintptr_t)&mode);
}

static bool is_in_text_mode(const struct bc_vt *vt)
{
	int mode = KD_GRAPHICS;
	return vt_ioctl(vt, KDGETMODE, (uintptr_t)&mode) == 0 && mode == KD_TEXT;
}

/* A hand-over is marked by VT_PROCESS with no acquire signal. */
static bool is_handed_over(const struct bc_vt *vt)
{
	struct vt_mode mode = {};
	return vt_ioctl(vt, VT_GETMODE, (uintptr_t)&mode) == 0 && mode.mode == VT_PROCESS &&
	       mode.relsig == BC_SIGNAL_RELEASE && !mode.acqsig;
}

/* ":0" is a local X server; SSH forwarding sets "localhost:10". */
static bool has_desktop_environment(void)
{
	const char *x11 = getenv("DISPLAY"), *wayland = getenv("WAYLAND_DISPLAY");
	return (x11 && x11[0] == ':') || (wayland && wayland[0]);
}

bool bc_vt_is_desktop_active(void)
{
	/* Only root can open /dev/tty0, but logind gives a session's VT to its user. */
	struct bc_vt vt = { .fd = -1 };
	char name[16];
	if (!adopt_descriptor(&vt, open_vt_node(0)) &&
	    !(bc_read_attribute("/sys/class/tty/tty0/active", name, sizeof name) &&
	      adopt_descriptor(&vt, open_vt_node((int)strtol(name + strcspn(name, "0123456789"),
							     nullptr, 10)))))
		return has_desktop_environment();
	bool is_active = !is_in_text_mode(&vt) && !is_handed_over(&vt);
	bc_vt_close(&vt);
	return is_active;
}

int bc_vt_acquire(struct bc_vt *vt)
{
	if (vt->foreign && !is_in_text_mode(vt) && !is_handed_over(vt))
		return -EBUSY;
	/* Set first, so that a crash between the following calls is also undone. */
	vt->acquired = true;
	vt->previous_number = vt->foreign ? vt->number : get_active_number(vt);
	/* In graphics mode the kernel ignores switch requests unless the mode is VT_PROCESS. */
	int err = set_switch_mode(vt, VT_PROCESS, BC_SIGNAL_ACQUIRE);
	if (err < 0) {
		vt->acquired = false;
		return err;
	}
	err = vt_ioctl(vt, KDSETMODE, KD_GRAPHICS);
	if (err == 0 && vt->previous_number != vt->number)
		err = vt_ioctl(vt, VT_ACTIVATE, (uintptr_t)vt->number);
	if (err < 0)
		(void)bc_vt_release(vt);
	return err;
}

/* Returns the current keyboard mode if a shell can use it, else K_UNICODE. */
static int get_cooked_keyboard_mode(const struct bc_vt *vt)
{
	int mode = K_UNICODE;
	(void)vt_ioctl(vt, KDGKBMODE, (uintptr_t)&mode);
	return mode == K_XLATE ? K_XLATE : K_UNICODE;
}

int bc_vt_set_locked(struct bc_vt *vt, bool locked)
{
	if (!vt->acquired || (!locked && !vt->locked))
		return 0;
	if (!vt->locked)
		vt->keyboard_mode = get_cooked_keyboard_mode(vt);
	vt->locked = true;
	int err = vt_ioctl(vt, KDSKBMODE, (uintptr_t)(locked ? K_OFF : vt->keyboard_mode));
	if (err == 0)
		vt->locked = locked;
	return err;
}

void bc_vt_acknowledge_release(struct bc_vt *vt)
{
	(void)vt_ioctl(vt, VT_RELDISP, 1);
}

int bc_vt_release(struct bc_vt *vt)
{
	(void)bc_vt_set_locked(vt, false);
	if (!vt->acquired)
		return 0;
	if (vt->handed_over && bc_vt_has_successor(vt) && !is_in_text_mode(vt)) {
		vt->acquired = false;
		return 0;
	}
	/* The kernel redraws the text only on a transition from graphics mode. */
	(void)vt_ioctl(vt, KDSETMODE, KD_GRAPHICS);
	int err = vt_ioctl(vt, KDSETMODE, KD_TEXT);
	/* VT_SETMODE discards a pending switch, which would block chvt forever. */
	bc_vt_acknowledge_release(vt);
	int switch_err = set_switch_mode(vt, VT_AUTO, 0);
	if (vt->previous_number && vt->previous_number != vt->number && bc_vt_is_active(vt))
		(void)vt_ioctl(vt, VT_ACTIVATE, (uintptr_t)vt->previous_number);
	err = err < 0 ? err : switch_err;
	vt->acquired = err < 0 || vt->locked;
	return err;
}

void bc_vt_hand_over(struct bc_vt *vt)
{
	(void)bc_vt_set_locked(vt, false);
	vt->handed_over = vt->acquired && set_switch_mode(vt, VT_PROCESS, 0) == 0;
}

bool bc_vt_has_successor(struct bc_vt *vt)
{
	return vt->handed_over && (is_in_text_mode(vt) || !is_handed_over(vt));
}

int bc_console_restore(int number, struct bc_error *error)
{
	struct bc_vt vt = { .fd = -1 };
	int err = 0;
	if (!number && adopt_descriptor(&vt, open_vt_node(0)))
		number = vt.number;
	bc_vt_close(&vt);
	err = bc_vt_open(&vt, number, error);
	if (err < 0)
		return err;
	if (vt.fd < 0)
		return bc_fail(error, -ENODEV,
			       "no VT can be opened; run this as root, or on the console itself");
	vt.acquired = vt.locked = true;
	vt.keyboard_mode = get_cooked_keyboard_mode(&vt);
	(void)vt_ioctl(&vt, VT_UNLOCKSWITCH, 0);
	bc_tty_reset(vt.fd);
	err = bc_vt_release(&vt);
	if (err < 0)
		bc_error_format(error, "cannot restore /dev/tty%d: %s%s", vt.number, strerror(-err),
				err == -EPERM ? "; run this as root, or on that console" : "");
	bc_vt_close(&vt);
	return err;
}
