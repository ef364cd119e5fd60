/* The display core's state. open.c creates and destroys it, update.c changes its options,
 * dispatch.c handles events, and frames.c acquires and presents buffers. */
#ifndef BC_DISPLAY_DISPLAY_H
#define BC_DISPLAY_DISPLAY_H

#include "display/backend_manager.h"
#include "display/console/console.h"
#include "display/input/input.h"
#include "display/swapchain.h"

/*  SUSPENDED <-> ACTIVE <-> VT_INACTIVE     by bc_display_suspend() and VT switches
 *  any of these -> HANDING_OVER             by bc_display_hand_over()
 *  HANDING_OVER -> REPLACED or CLOSED       when a successor draws, or on timeout
 *  ACTIVE -> CLOSED                         when the output returns -EPIPE */
enum bc_display_state {
	BC_DISPLAY_ACTIVE, /* the only state that scans for screens */
	BC_DISPLAY_VT_INACTIVE,
	BC_DISPLAY_SUSPENDED,
	BC_DISPLAY_HANDING_OVER,
	BC_DISPLAY_REPLACED,
	BC_DISPLAY_CLOSED,
};

enum bc_wake_state {
	BC_WAKE_IDLE,
	BC_WAKE_SIGNALED,    /* wake_fd is readable */
	BC_WAKE_DISPATCHING, /* the caller is awake, so no signal is needed */
};

#define BC_EVENT_BIT(type) (1U << (type))

struct bc_display {
	struct bc_backend_context context;
	enum bc_output requested_output; /* differs from options.output after a fallback */
	char *device, *connector, touch_connector[32]; /* the copies that the options point to */
	struct bc_backend_manager manager;
	struct bc_console *console;
	struct bc_input input;
	struct bc_swapchain swapchains[BC_MAX_SCREENS];

	enum bc_display_state state;
	unsigned pending_events; /* BC_EVENT_BIT() of BC_EVENT_SCREENS and BC_EVENT_CLOSED */
	enum bc_wake_state wake_state;
	int timer_fd, wake_fd, hotplug_fd;
	int64_t timer_deadline; /* the current setting of timer_fd */
	int64_t hand_over_deadline, successor_poll_deadline;
	uint64_t flips, missed_frames;
};

/* Whether the display has released its screens permanently. */
static inline bool bc_display_is_closing(const struct bc_display *display)
{
	return display->state >= BC_DISPLAY_HANDING_OVER;
}

static inline bool bc_output_is_device(enum bc_output output)
{
	return output != BC_OUTPUT_TERMINAL && output != BC_OUTPUT_MEMORY;
}

/* Returns why nothing can be presented, or nullptr while the display is visible. */
const char *bc_display_get_invisibility_reason(const struct bc_display *display);
void bc_display_set_touch_connector(struct bc_display *display, const char *name);
/* Returns 0 if options.lock can disable every key of the current output. */
int bc_display_check_lock(const struct bc_display *display, struct bc_error *error);
int bc_display_validate_options(const struct bc_display_options *options, struct bc_error *error);
/* Sets BC_DISPLAY_ACTIVE or BC_DISPLAY_VT_INACTIVE according to the active VT. */
void bc_display_update_vt_state(struct bc_display *display);
/* Ends every call that changes state: records screen changes, and arms the timer and wake_fd. */
void bc_display_rearm(struct bc_display *display);
void bc_display_wake(struct bc_display *display);
/* Requests a full repaint of every screen. */
void bc_display_invalidate(struct bc_display *display);
/* Handles -ENODEV and -EPIPE from a backend and returns 0 for them. Returns any other err. */
int bc_display_handle_backend_error(struct bc_display *display, int err);
void bc_display_release_screens(struct bc_display *display);
/* Scans now. Returns 0 if there are screens. */
int bc_display_scan(struct bc_display *display);

#endif
