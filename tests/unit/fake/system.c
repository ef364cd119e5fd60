/* Routes system calls to the fake devices or to the real kernel. */
#include "fake.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/kd.h>
#include <poll.h>
#include <pty.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/timerfd.h>
#include <unistd.h>

#define VBLANK_PERIOD (BC_SECOND / 60)

/* The linker's --wrap sends the library's calls here. */
#define WRAP(type, name, ...)                                                                      \
	type __real_##name(__VA_ARGS__);                                                           \
	type __wrap_##name(__VA_ARGS__)

struct fake *fake;

static bool inject_failure(void)
{
	if (!fake || ++fake->calls != fake->failing_call)
		return false;
	errno = fake->failing_errno;
	return true;
}

/* For the calls that no signal interrupts. */
static bool inject_hard_failure(void)
{
	return inject_failure() && errno != EINTR;
}

static int set_errno(int err)
{
	errno = err < 0 ? -err : errno;
	return err < 0 ? -1 : err;
}

static struct fake_card *find_card(int fd)
{
	for (int i = 0; fake && fd > 0 && i < FAKE_CARD_COUNT; i++)
		if (fake->cards[i].fd == fd || fake->cards[i].second_fd == fd)
			return &fake->cards[i];
	return nullptr;
}

static bool is_fb(int fd)
{
	return fake && fd > 0 && (fd == fake->fb.fd || fd == fake->fb.second_fd);
}

static bool is_vt(int fd)
{
	struct stat node;
	return fake && fstat(fd, &node) == 0 && S_ISCHR(node.st_mode) &&
	       node.st_rdev == fake->vt.device;
}

/* Not wrapped but replaced, so that libdrm's calls come here too. */
[[gnu::visibility("default")]]
int ioctl(int fd, unsigned long request, ...)
{
	va_list arguments;
	va_start(arguments, request);
	void *argument = va_arg(arguments, void *);
	va_end(arguments);
	if (!find_card(fd) && !is_fb(fd) && !is_vt(fd) && !fake_find_input(fd))
		return (int)syscall(SYS_ioctl, fd, request, argument);
	if (request == TIOCGDEV ? inject_hard_failure() : inject_failure())
		return -1;
	if (fake_find_input(fd))
		return set_errno(
			fake_input_ioctl(fake_find_input(fd), (uint32_t)request, argument));
	if (find_card(fd) && fd == find_card(fd)->second_fd) {
		int err = fake_card_query(find_card(fd), (uint32_t)request, argument);
		return set_errno(err > 0 ? -EACCES : err);
	}
	if (find_card(fd))
		return set_errno(fake_card_ioctl(find_card(fd), (uint32_t)request, argument));
	return set_errno((is_fb(fd) ? fake_fb_ioctl : fake_vt_ioctl)(request, argument));
}

static int open_vt(int number)
{
	if ((number ? number : fake->vt.active) != FAKE_VT || fake->vt.unsupported)
		return set_errno(-ENOENT);
	if (fake->vt.unopenable)
		return set_errno(-EACCES);
	return inject_hard_failure() ? -1
				     : (int)syscall(SYS_openat, AT_FDCWD, fake->vt.path,
						    O_RDWR | O_NOCTTY | O_CLOEXEC);
}

static bool is_numbered(const char *path, const char *prefix, int *number)
{
	char *end = nullptr;
	if (strncmp(path, prefix, strlen(prefix)) != 0)
		return false;
	*number = (int)strtol(path + strlen(prefix), &end, 10);
	return end != path + strlen(prefix);
}

WRAP(int, open64, const char *path, int flags, mode_t mode)
{
	int number = 0;
	if (strncmp(path, "/dev/", 5) != 0 || strcmp(path, "/dev/null") == 0)
		return __real_open64(fake_redirect_path(path), flags, mode);
	if (is_numbered(path, "/dev/input/event", &number) && number < FAKE_INPUT_COUNT)
		return inject_hard_failure() ? -1
					     : set_errno(fake_input_open(&fake->inputs[number]));
	if (is_numbered(path, "/dev/dri/card", &number) && number < FAKE_CARD_COUNT &&
	    fake->cards[number].present)
		return inject_failure() ? -1 : set_errno(fake_card_open(&fake->cards[number]));
	int *fb_fd = fake->fb.fd ? &fake->fb.second_fd : &fake->fb.fd;
	if (strcmp(path, "/dev/fb0") == 0 && fake->fb.present)
		return inject_failure() ? -1 : (*fb_fd = __real_open64("/dev/null", flags, 0));
	return is_numbered(path, "/dev/tty", &number) ? open_vt(number) : set_errno(-ENOENT);
}

WRAP(int, close, int fd)
{
	struct fake_card *card = find_card(fd);
	if (card && fd == card->second_fd)
		card->second_fd = 0;
	else if (card)
		fake_card_close(card);
	if (is_fb(fd))
		*(fd == fake->fb.fd ? &fake->fb.fd : &fake->fb.second_fd) = 0;
	if (fake_find_input(fd))
		fake_input_close(fake_find_input(fd));
	return __real_close(fd);
}

WRAP(pid_t, fork, void)
{
	return inject_hard_failure() ? -1 : __real_fork();
}

WRAP(void *, mmap64, void *address, size_t size, int protection, int flags, int fd, off_t offset)
{
	if (inject_hard_failure())
		return MAP_FAILED;
	if (find_card(fd)) {
		struct fake_buffer *buffer = &find_card(fd)->buffers[(offset >> 32) - 1];
		buffer->mapped = size == buffer->size;
		return buffer->mapped ? buffer->pixels : MAP_FAILED;
	}
	if (!is_fb(fd))
		return __real_mmap64(address, size, protection, flags, fd, offset);
	fake->fb.mapped = true;
	return fake->fb.memory;
}

WRAP(int, munmap, void *address, size_t size)
{
	bool *mapped = fake && address == fake->fb.memory ? &fake->fb.mapped : nullptr;
	for (int i = 0; fake && i < FAKE_CARD_COUNT * FAKE_BUFFER_COUNT; i++) {
		struct fake_buffer *buffer =
			&fake->cards[i % FAKE_CARD_COUNT].buffers[i / FAKE_CARD_COUNT];
		if (buffer->pixels == address)
			mapped = &buffer->mapped;
	}
	if (!mapped)
		return __real_munmap(address, size);
	*mapped = false;
	return 0;
}

/* The fake's buffers are on the heap, which a child needs. */
WRAP(int, madvise, void *address, size_t size, int advice)
{
	return advice == MADV_DONTFORK ? 0 : __real_madvise(address, size, advice);
}

WRAP(ssize_t, pwrite64, int fd, const void *data, size_t size, off_t offset)
{
	if (!is_fb(fd))
		return __real_pwrite64(fd, data, size, offset);
	if (inject_failure())
		return -1;
	if (!fake->fb.present || offset + size > fake->fb.fix.smem_len)
		return set_errno(-ENODEV);
	memcpy(fake->fb.memory + offset, data, size);
	return (ssize_t)size;
}

WRAP(ssize_t, pread64, int fd, void *data, size_t size, off_t offset)
{
	if (!is_fb(fd))
		return __real_pread64(fd, data, size, offset);
	memcpy(data, fake->fb.memory + fake->fb.fix.smem_start % 4096 + offset, size);
	return (ssize_t)size;
}

WRAP(int, access, const char *path, int mode)
{
	int number = 0;
	if (strcmp(path, "/dev/tty0") == 0)
		return set_errno(fake->vt.unsupported ? -ENOENT : 0);
	if (is_numbered(path, "/dev/input/event", &number) && fake->inputs[number].denied)
		return set_errno(-EACCES);
	return __real_access(fake_redirect_path(path), mode);
}

WRAP(DIR *, opendir, const char *path)
{
	return __real_opendir(fake_redirect_path(path));
}

WRAP(int, inotify_add_watch, int fd, const char *path, uint32_t mask)
{
	return inject_hard_failure() ? -1
				     : __real_inotify_add_watch(fd, fake_redirect_path(path), mask);
}

WRAP(ssize_t, readlink, const char *path, char *target, size_t size)
{
	if (strncmp(path, "/sys/", 5) != 0)
		return __real_readlink(path, target, size);
	if (!fake->fb.bus || strcmp(path, "/sys/class/graphics/fb0/device/subsystem") != 0)
		return set_errno(-ENOENT);
	return snprintf(target, size, "../../../bus/%s", fake->fb.bus);
}

WRAP(int, isatty, int fd)
{
	return fd != STDOUT_FILENO && __real_isatty(fd);
}

WRAP(int, socket, int domain, int type, int protocol)
{
	int ends[2];
	if (domain != AF_NETLINK)
		return __real_socket(domain, type, protocol);
	if (inject_hard_failure() || socketpair(AF_UNIX, type, 0, ends) < 0)
		return -1;
	dup2(ends[1], fake->hotplug_fd);
	close(ends[1]);
	return ends[0];
}

WRAP(int, bind, int fd, const struct sockaddr *address, socklen_t size)
{
	return address->sa_family == AF_NETLINK ? -inject_hard_failure()
						: __real_bind(fd, address, size);
}

void fake_send_uevent(const char *subsystem, bool monitor)
{
	char message[128];
	int length = snprintf(message, sizeof message, "change@/devices/x%cSUBSYSTEM=%s%c%s", 0,
			      subsystem, 0, monitor ? "HOTPLUG=1" : "SEQNUM=1");
	send(fake->hotplug_fd, message, (size_t)length + 1, MSG_NOSIGNAL);
}

#define FAILABLE(type, failure, name, parameters, arguments)                                       \
	type __real_##name parameters;                                                             \
	type __wrap_##name parameters                                                              \
	{                                                                                          \
		if (fake)                                                                          \
			fake->allocations++;                                                       \
		return inject_hard_failure() ? (failure) : __real_##name arguments;                \
	}

FAILABLE(void *, nullptr, malloc, (size_t size), (size))
FAILABLE(void *, nullptr, calloc, (size_t count, size_t size), (count, size))
FAILABLE(char *, nullptr, strdup, (const char *text), (text))
FAILABLE(int, -1, epoll_create1, (int flags), (flags))
FAILABLE(int, -1, eventfd, (unsigned count, int flags), (count, flags))
FAILABLE(int, -1, timerfd_create, (int clock, int flags), (clock, flags))
FAILABLE(int, -1, signalfd, (int fd, const sigset_t *set, int flags), (fd, set, flags))

WRAP(int, clock_gettime, clockid_t clock, struct timespec *time)
{
	if (!fake || clock != CLOCK_MONOTONIC)
		return __real_clock_gettime(clock, time);
	*time = (struct timespec){ fake->now / BC_SECOND, fake->now % BC_SECOND };
	return 0;
}

WRAP(int, poll, struct pollfd *fds, nfds_t count, int timeout)
{
	if (count)
		return __real_poll(fds, count, timeout);
	fake->now += timeout * BC_MILLISECOND;
	return 0;
}

int __real_timerfd_settime(int fd, int flags, const struct itimerspec *setting,
			   struct itimerspec *old);

/* The real timerfd is either disarmed or expired. */
static void sync_timer(void)
{
	bool due = fake->timer && fake->timer <= fake->now;
	struct itimerspec setting = { .it_value.tv_nsec = due };
	struct pollfd timer = { .fd = fake->timer_fd, .events = POLLIN };
	if (__real_timerfd_settime(fake->timer_fd, TFD_TIMER_ABSTIME, &setting, nullptr) == 0 &&
	    due)
		poll(&timer, 1, -1);
}

int __wrap_timerfd_settime(int fd, [[maybe_unused]] int flags, const struct itimerspec *setting,
			   struct itimerspec *)
{
	fake->timer_fd = fd;
	fake->timer = setting->it_value.tv_sec * BC_SECOND + setting->it_value.tv_nsec;
	sync_timer();
	return 0;
}

void fake_advance(int64_t limit)
{
	int64_t vblank = 0;
	for (int i = 0; i < FAKE_CARD_COUNT * FAKE_CONNECTOR_COUNT; i++)
		if (fake->cards[i % FAKE_CARD_COUNT].crtcs[i / FAKE_CARD_COUNT].pending)
			vblank = (fake->now / VBLANK_PERIOD + 1) * VBLANK_PERIOD;
	int64_t timer = fake->timer > fake->now ? fake->timer : 0;
	fake->now = bc_min_deadline(limit, bc_min_deadline(vblank, timer));
	for (int i = 0; i < FAKE_CARD_COUNT && fake->now == vblank; i++)
		if (fake->cards[i].fd)
			fake_card_vblank(&fake->cards[i]);
	sync_timer();
}

static void create_terminal(void)
{
	struct stat node;
	fake->vt.device = 0;
	if (openpty(&fake->vt.keyboard_fd, &fake->vt.terminal_fd, fake->vt.path, nullptr, nullptr) <
		    0 ||
	    fstat(fake->vt.terminal_fd, &node) < 0)
		abort();
	fake->vt.device = node.st_rdev;
}

void fake_hang_up(void)
{
	struct fake_vt old = fake->vt;
	create_terminal();
	close(old.keyboard_fd);
	close(old.terminal_fd);
}

void fake_reset(void)
{
	if (fake) {
		close(fake->vt.keyboard_fd);
		close(fake->vt.terminal_fd);
		fake_reset_files();
		close(fake->hotplug_fd);
	} else {
		fake = mmap(nullptr, sizeof *fake, PROT_READ | PROT_WRITE,
			    MAP_SHARED | MAP_ANONYMOUS, -1, 0);
		unsetenv("SUDO_TTY");
		fake_reset_files();
	}
	unsetenv("DISPLAY");
	unsetenv("WAYLAND_DISPLAY");
	memset(fake, 0, sizeof *fake);
	fake->now = 1000 * BC_SECOND;
	fake->timer_fd = -1;
	fake->vt = (struct fake_vt){ .active = FAKE_VT, .mode = KD_TEXT, .keyboard = K_UNICODE };
	fake->hotplug_fd = open("/dev/null", O_RDWR);
	if (fake->hotplug_fd < 0)
		abort();
	dup2(fake->hotplug_fd, STDIN_FILENO);
	create_terminal();
}

int fake_count_descriptors(void)
{
	int count = 0;
	for (int fd = 0; fd < 256; fd++)
		count += fcntl(fd, F_GETFD) >= 0;
	return count;
}
