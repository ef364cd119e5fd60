#include "display/input/input.h"

#include "base/common.h"
#include "base/message.h"
#include "base/retry.h"
#include "display/input/capabilities.h"
#include "display/poller.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/input.h>
#include <stdio.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/inotify.h>
#include <sys/ioctl.h>

#define NODE_DIRECTORY "/dev/input"
#define NODE_PATH_SIZE (sizeof NODE_DIRECTORY + NAME_MAX + 1)
#define GRAB_RETRY_INTERVAL BC_SECOND
#define KEY_RELEASE_TIMEOUT BC_SECOND
#define KEY_POLL_INTERVAL (20 * BC_MILLISECOND)

struct device {
	int fd;
	char name[16];  /* such as "event3" */
	unsigned roles; /* that its capabilities allow */
	struct bc_pointer *pointer;
	bool grabbed;
	int64_t key_release_deadline; /* 0 until a grab is first attempted */
};

void bc_input_init(struct bc_input *input, const struct bc_backend_context *context)
{
	*input = (struct bc_input){ .context = context, .inotify_fd = -1 };
}

void bc_input_finish(struct bc_input *input)
{
	bc_input_set_roles(input, 0);
	bc_array_finish(&input->devices);
	bc_array_finish(&input->queue.events);
}

/* Returns the next entry that starts with prefix. directory may be nullptr. */
static const char *read_entry(DIR *directory, const char *prefix)
{
	for (const struct dirent *entry; directory && (entry = readdir(directory));)
		if (strncmp(entry->d_name, prefix, strlen(prefix)) == 0)
			return entry->d_name;
	return nullptr;
}

/* Counts the entries of path that start with prefix and have keys. If denied_path is not nullptr,
 * it receives the path of an unreadable one. */
static int count_keyboards(const char *path, const char *prefix, char *denied_path)
{
	DIR *directory = opendir(path);
	int count = 0;
	for (const char *name; (name = read_entry(directory, prefix));) {
		if (!bc_input_has_keys(name))
			continue;
		count++;
		char node[NODE_PATH_SIZE];
		(void)snprintf(node, sizeof node, NODE_DIRECTORY "/%s", name);
		if (denied_path && access(node, R_OK) < 0)
			memcpy(denied_path, node, sizeof node);
	}
	if (directory)
		closedir(directory);
	return count;
}

int bc_input_check_grab_access(struct bc_error *error)
{
	char denied_path[NODE_PATH_SIZE] = "";
	int device_count = count_keyboards("/sys/class/input", "input", nullptr);
	int node_count = count_keyboards(NODE_DIRECTORY, "event", denied_path);
	if (denied_path[0])
		return bc_fail(error, -EACCES,
			       "cannot lock the keyboard: %s is not readable; run as root, or join "
			       "the group input (sudo usermod -aG input $USER) and log in again",
			       denied_path);
	if (node_count < device_count)
		return bc_fail(
			error, -ENODEV,
			"cannot lock the keyboard: %d of %d devices with keys have no node in "
			"/dev/input; load the evdev module",
			device_count - node_count, device_count);
	return 0;
}

static struct device *get_device(const struct bc_input *input, size_t index)
{
	return (struct device *)input->devices.data + index;
}

static void close_watched(const struct bc_input *input, int fd)
{
	(void)bc_poller_watch(input->context->poll_fd, fd, 0, BC_SOURCE_INPUT);
	close(fd);
}

/* Takes ownership of fd, which may be -1. Returns fd, or -1 on failure. */
static int watch_descriptor(const struct bc_input *input, int fd)
{
	if (fd < 0 || bc_poller_watch(input->context->poll_fd, fd, EPOLLIN, BC_SOURCE_INPUT) == 0)
		return fd;
	close(fd);
	return -1;
}

/* Moves the last device to index. */
static void close_device(struct bc_input *input, size_t index)
{
	struct device *device = get_device(input, index);
	bc_pointer_destroy(device->pointer);
	close_watched(input, device->fd);
	input->is_mask_stale = true;
	*device = *get_device(input, --input->devices.count);
}

static void schedule_scan(struct bc_input *input, int64_t delay)
{
	input->scan_deadline =
		bc_min_deadline(input->scan_deadline, bc_get_monotonic_time() + delay);
}

static void open_device(struct bc_input *input, const char *name)
{
	for (size_t i = 0; i < input->devices.count; i++)
		if (strcmp(get_device(input, i)->name, name) == 0)
			return;
	unsigned roles = (bc_input_is_pointer(name) ? BC_INPUT_POINTER : 0) |
			 (bc_input_has_keys(name) ? BC_INPUT_GRAB : 0);
	if (!(roles & input->roles))
		return;
	char path[NODE_PATH_SIZE];
	(void)snprintf(path, sizeof path, NODE_DIRECTORY "/%s", name);
	int fd = watch_descriptor(input, open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC));
	struct device *device =
		fd < 0 ? nullptr : bc_array_append(&input->devices, 1, sizeof *device);
	if (device) {
		*device = (struct device){ .fd = fd, .roles = roles };
		(void)snprintf(device->name, sizeof device->name, "%s", name);
		return;
	}
	if (fd >= 0)
		close_watched(input, fd);
	if (roles & input->roles & BC_INPUT_GRAB)
		schedule_scan(input, GRAB_RETRY_INTERVAL);
}

static bool is_any_key_down(int fd)
{
	uint8_t keys[KEY_CNT / 8] = {};
	(void)ioctl(fd, EVIOCGKEY(sizeof keys), keys);
	return memcmp(keys, (uint8_t[sizeof keys]){}, sizeof keys) != 0;
}

/* Returns whether the device is now grabbed. EBUSY means that another program has grabbed it. */
static bool try_grab(struct bc_input *input, struct device *device)
{
	/* The VT would miss the release of a key that is down, such as the Alt of Alt-F11. */
	int64_t now = bc_get_monotonic_time();
	if (!device->key_release_deadline)
		device->key_release_deadline = now + KEY_RELEASE_TIMEOUT;
	bool must_wait = now < device->key_release_deadline && is_any_key_down(device->fd);
	device->grabbed = !must_wait && TEMP_FAILURE_RETRY(ioctl(device->fd, EVIOCGRAB, 1L)) == 0;
	if (!device->grabbed)
		schedule_scan(input, must_wait ? KEY_POLL_INTERVAL : GRAB_RETRY_INTERVAL);
	return device->grabbed;
}

/* Returns whether it grabbed the device. */
static bool apply_roles(struct bc_input *input, struct device *device)
{
	unsigned roles = device->roles & input->roles;
	if (!(roles & BC_INPUT_POINTER)) {
		bc_pointer_destroy(device->pointer);
		device->pointer = nullptr;
	} else if (!device->pointer) {
		device->pointer =
			bc_pointer_create(device->fd, &input->context->options, &input->queue);
	}
	if (roles & BC_INPUT_GRAB)
		return !device->grabbed && try_grab(input, device);
	if (device->grabbed)
		(void)TEMP_FAILURE_RETRY(ioctl(device->fd, EVIOCGRAB, 0L));
	device->grabbed = false;
	device->key_release_deadline = 0;
	return false;
}

static void open_devices(struct bc_input *input)
{
	if (input->inotify_fd < 0)
		input->inotify_fd =
			watch_descriptor(input, inotify_init1(IN_NONBLOCK | IN_CLOEXEC));
	/* The directory appears with the first device, and udev sets a node's group afterward. */
	bool is_watched =
		inotify_add_watch(input->inotify_fd, "/dev", IN_CREATE) >= 0 &&
		(inotify_add_watch(input->inotify_fd, NODE_DIRECTORY, IN_CREATE | IN_ATTRIB) >= 0 ||
		 errno == ENOENT);
	DIR *directory = opendir(NODE_DIRECTORY);
	if (!is_watched || (!directory && errno != ENOENT))
		schedule_scan(input, GRAB_RETRY_INTERVAL);
	for (const char *name; (name = read_entry(directory, "event"));)
		open_device(input, name);
	if (directory)
		closedir(directory);
}

/* Returns whether it grabbed a device. */
static bool scan_devices(struct bc_input *input)
{
	input->scan_deadline = 0;
	input->is_mask_stale = true;
	if (input->roles) {
		open_devices(input);
	} else if (input->inotify_fd >= 0) {
		close_watched(input, input->inotify_fd);
		input->inotify_fd = -1;
	}
	bool grabbed = false;
	for (size_t i = input->devices.count; i-- > 0;) {
		if (get_device(input, i)->roles & input->roles)
			grabbed |= apply_roles(input, get_device(input, i));
		else
			close_device(input, i);
	}
	return grabbed;
}

void bc_input_set_roles(struct bc_input *input, unsigned roles)
{
#ifndef BC_HAVE_INPUT
	roles &= ~(unsigned)BC_INPUT_POINTER;
#endif
	if (roles == input->roles)
		return;
	input->roles = roles;
	(void)scan_devices(input);
}

/* Returns false if the device is gone. */
static bool discard_input(int fd)
{
	struct input_event events[32];
	ssize_t length = 0;
	while ((length = TEMP_FAILURE_RETRY(read(fd, events, sizeof events))) > 0)
		continue;
	return length < 0 && errno == EAGAIN;
}

bool bc_input_dispatch(struct bc_input *input, const struct bc_display_info *info)
{
	bool must_scan = input->scan_deadline && bc_get_monotonic_time() >= input->scan_deadline;
	char changes[4096];
	must_scan |= input->inotify_fd >= 0 && read(input->inotify_fd, changes, sizeof changes) > 0;
	/* Before the scan, since a new device can reuse the name of an unplugged one. */
	for (size_t i = input->devices.count; i-- > 0;) {
		struct device *device = get_device(input, i);
		if (device->pointer ? !bc_pointer_read(device->pointer, info)
				    : !discard_input(device->fd))
			close_device(input, i);
	}
	return must_scan && scan_devices(input);
}

bool bc_input_update_touch_screens(struct bc_input *input, const struct bc_display_info *info)
{
	unsigned previous_mask = input->touch_screen_mask;
	input->touch_screen_mask = 0;
	input->is_mask_stale = false;
	for (size_t i = 0; i < input->devices.count; i++) {
		struct bc_pointer *pointer = get_device(input, i)->pointer;
		int screen = pointer ? bc_pointer_find_touch_screen(pointer, info) : -1;
		if (screen >= 0)
			input->touch_screen_mask |= 1U << screen;
	}
	return input->touch_screen_mask != previous_mask;
}

bool bc_input_pop_event(struct bc_input *input, struct bc_event *event)
{
	struct bc_pointer_queue *queue = &input->queue;
	if (!bc_input_has_event(input))
		return false;
	*event = ((const struct bc_event *)queue->events.data)[queue->read_index++];
	if (queue->read_index == queue->events.count)
		queue->read_index = queue->events.count = 0;
	return true;
}
