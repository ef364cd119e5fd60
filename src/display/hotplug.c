#include "display/hotplug.h"

#include "base/common.h"

#include <errno.h>
#include <linux/netlink.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#define KERNEL_GROUP 1

int bc_hotplug_open(void)
{
	int fd = socket(AF_NETLINK, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC,
			NETLINK_KOBJECT_UEVENT);
	const struct sockaddr_nl address = { .nl_family = AF_NETLINK, .nl_groups = KERNEL_GROUP };
	if (fd < 0 || bind(fd, (const struct sockaddr *)&address, sizeof address) == 0)
		return fd;
	close(fd);
	return -1;
}

/* A uevent is a sequence of null-terminated strings. */
static bool has_field(const char *message, ssize_t length, const char *field)
{
	return memmem(message, (size_t)length, field, strlen(field) + 1);
}

enum bc_hotplug bc_hotplug_read(int fd)
{
	enum bc_hotplug change = BC_HOTPLUG_NONE;
	for (;;) {
		char message[4096];
		ssize_t length = recv(fd, message, sizeof message, 0);
		if (length < 0 && errno == ENOBUFS) /* uevents were dropped */
			change = BC_MAX(change, BC_HOTPLUG_DEVICE);
		else if (length <= 0)
			return change;
		else if (has_field(message, length, "SUBSYSTEM=drm") ||
			 has_field(message, length, "SUBSYSTEM=graphics"))
			change = has_field(message, length, "HOTPLUG=1")
					 ? BC_HOTPLUG_MONITOR
					 : BC_MAX(change, BC_HOTPLUG_DEVICE);
	}
}
