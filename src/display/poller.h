/* The epoll set behind bc_display_fd(). */
#ifndef BC_DISPLAY_POLLER_H
#define BC_DISPLAY_POLLER_H

#include <stdint.h>

enum bc_poll_source {
	BC_SOURCE_TIMER = 1,
	BC_SOURCE_WAKE = 2,
	BC_SOURCE_HOTPLUG = 4,
	BC_SOURCE_SIGNALS = 8,
	BC_SOURCE_KEYS = 16,
	BC_SOURCE_BACKEND = 32,
	BC_SOURCE_INPUT = 64,
};

/* Adds or modifies fd, or removes it if events is 0. Returns 0 or a negative errno. */
int bc_poller_watch(int poll_fd, int fd, uint32_t events, enum bc_poll_source source);
/* Returns a mask of enum bc_poll_source. Does not block. */
unsigned bc_poller_get_ready(int poll_fd);

#endif
