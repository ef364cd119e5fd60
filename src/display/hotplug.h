/* Kernel uevents for cards, framebuffers and monitors. They do not require udev. */
#ifndef BC_DISPLAY_HOTPLUG_H
#define BC_DISPLAY_HOTPLUG_H

enum bc_hotplug {
	BC_HOTPLUG_NONE,
	BC_HOTPLUG_DEVICE,
	BC_HOTPLUG_MONITOR,
};

/* Returns a descriptor, or -1 if a sandbox forbids netlink. */
int bc_hotplug_open(void);
/* Drains the socket and returns the most significant change. */
enum bc_hotplug bc_hotplug_read(int fd);

#endif
