/* The interface between the display core and a backend.
 *
 * The core owns frame pacing, buffer ages, rotation, the console and input. A backend only finds
 * screens, provides buffers and presents them. It is closed whenever the console is released, and a
 * new one is created when the console is acquired again. */
#ifndef BC_DISPLAY_BACKEND_H
#define BC_DISPLAY_BACKEND_H

#include <barecube/display.h>

#include "base/clock.h"

enum bc_scan_depth {
	BC_SCAN_CHECK,  /* only the open devices */
	BC_SCAN_SEARCH, /* also other device nodes */
	BC_SCAN_PROBE,  /* also force a connector probe, which may flicker */
};

/* State that the core shares with its backends. It outlives each of them. */
struct bc_backend_context {
	struct bc_display_options options;
	int poll_fd;
	bool powered_off;
	bool is_desktop_active; /* so every device counts as busy, even if it has no DRM master */
	bool strict;            /* an unsupported option is an error instead of a warning */
	bool test_only;         /* the scan validates the options and changes nothing */
	bool options_changed;   /* since the last scan */
	bool keep_mode;         /* no hotplug has occurred, so the current mode is valid */
	bool has_drm_card;      /* so fbdev emulation is not a separate screen */
	const struct bc_error *previous_busy_error; /* if the last scan returned -EBUSY */
	/* Connectors on which every mode has failed since the last probe. */
	char rejected_connectors[BC_MAX_SCREENS][32];
	int rejected_count;
};

struct bc_screen {
	char name[32];
	int width, height;
	struct bc_format format;
	int buffer_count; /* each buffer keeps its contents */
	int orientation;  /* the rotation that makes the image upright */
	int64_t period;   /* nanoseconds per frame; 0: unpaced */
	bool has_vblank;  /* presenting blocks the screen until the next vblank */
	bool presenting;  /* a flip is pending, so no buffer can be acquired */
};

/* The first member of each backend's struct, which the core allocates and zeroes. */
struct bc_backend {
	const struct bc_backend_ops *ops;
	struct bc_backend_context *context;
	int screen_count;
	struct bc_screen screens[BC_MAX_SCREENS];
	bool changed;      /* the screens changed or lost their contents */
	bool holds_device; /* keep the backend although its scan has failed */
	int64_t deadline;  /* for dispatch without a ready descriptor; 0: none */
};

/* From dispatch, acquire and present, -ENODEV requests a rescan and -EPIPE means that the output is
 * permanently gone. Any other error is returned to the caller. */
struct bc_backend_ops {
	enum bc_output output;
	size_t size;
	/* Written to a terminal on standard output if the process dies before close. */
	const char *reset_sequence;
	bool covers_fbcon;    /* the kernel's text console */
	bool can_reconfigure; /* if false, changed options require a new backend */

	/* Updates the screens from the current devices: at open, and after a hotplug, a device loss
	 * or a terminal resize. Fails unless there is a screen. -ENODEV: no device; -ENOLINK: no
	 * monitor; -EBUSY: another program owns the device; -EINVAL: an invalid option. */
	int (*scan)(struct bc_backend *backend, enum bc_scan_depth scan, struct bc_error *error);
	/* Restores the device state. Does not free the struct. */
	void (*close)(struct bc_backend *backend);
	/* Sets frame->pixels, stride and cells. -EAGAIN: the screen has just changed. */
	int (*acquire)(struct bc_backend *backend, int screen, struct bc_frame *frame);
	/* damage lies within the frame, and may be empty. */
	int (*present)(struct bc_backend *backend, int screen, struct bc_rect damage,
		       struct bc_error *error);

	/* The remaining operations may be nullptr. */

	/* After acquire: has present magnify the buffer's top left 1 / scale, rounded up, to the
	 * screen. Returns false if the hardware cannot. */
	bool (*set_scale)(struct bc_backend *backend, int screen, int scale);
	/* A watched descriptor is ready, or the deadline has passed. */
	int (*dispatch)(struct bc_backend *backend, struct bc_error *error);
	/* Also called after each scan while powered off. */
	void (*set_power)(struct bc_backend *backend, bool on);
	/* Lets another program acquire the screens while the last frame stays on them. */
	void (*release_screens)(struct bc_backend *backend);
	/* After release_screens: whether another program has drawn. */
	bool (*is_replaced)(struct bc_backend *backend);
	/* For the console-restore process: whether that program has exited. */
	bool (*has_successor_exited)(void);
};

extern const struct bc_backend_ops bc_drm_ops, bc_fbdev_ops, bc_terminal_ops, bc_memory_ops;

#define BC_DEFAULT_PERIOD (BC_SECOND / 60)

/* Returns the earlier of two deadlines, where 0 means none. */
static inline int64_t bc_min_deadline(int64_t a, int64_t b)
{
	return !a || (b && b < a) ? b : a;
}

/* Calls dispatch while fd is ready for events (EPOLLIN or EPOLLOUT). Pass events 0 before closing
 * fd. Returns 0 or a negative errno: -EPERM for a regular file. */
int bc_backend_watch(const struct bc_backend *backend, int fd, uint32_t events);

#endif
