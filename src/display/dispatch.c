#include "display/display.h"

#include "base/common.h"
#include "base/message.h"
#include "display/console/fbcon.h"
#include "display/hotplug.h"
#include "display/poller.h"

#include <string.h>
#include <sys/eventfd.h>
#include <sys/timerfd.h>

/* One monitor or driver causes a burst of uevents. */
#define HOTPLUG_DEBOUNCE (50 * BC_MILLISECOND)
#define SUCCESSOR_POLL_INTERVAL (50 * BC_MILLISECOND)
/* Prevents a busy loop on a device that fails right after it is opened. */
#define DEVICE_LOSS_DELAY (20 * BC_MILLISECOND)

int bc_display_fd(const struct bc_display *display)
{
	return display->context.poll_fd;
}

void bc_display_wake(struct bc_display *display)
{
	if (display->wake_state != BC_WAKE_IDLE)
		return;
	(void)eventfd_write(display->wake_fd, 1);
	display->wake_state = BC_WAKE_SIGNALED;
}

void bc_display_invalidate(struct bc_display *display)
{
	memset(display->swapchains, 0, sizeof display->swapchains);
	display->input.is_mask_stale = true;
	display->pending_events |= BC_EVENT_BIT(BC_EVENT_SCREENS);
}

static void set_timer(struct bc_display *display, int64_t when)
{
	if (when == display->timer_deadline)
		return;
	struct itimerspec setting = { .it_value = { .tv_sec = (time_t)(when / BC_SECOND),
						    .tv_nsec = (long)(when % BC_SECOND) } };
	(void)timerfd_settime(display->timer_fd, TFD_TIMER_ABSTIME, &setting, nullptr);
	display->timer_deadline = when;
}

/* A hidden display holds no input device. Pointers are opened after the first frame, so that they
 * do not delay it. */
static unsigned get_input_roles(const struct bc_display *display)
{
	const struct bc_display_options *options = &display->context.options;
	if (display->state != BC_DISPLAY_ACTIVE || !bc_output_is_device(options->output))
		return 0;
	bool needs_pointer =
		options->pointer && display->flips && !bc_display_get_invisibility_reason(display);
	return (needs_pointer ? BC_INPUT_POINTER : 0) | (options->lock ? BC_INPUT_GRAB : 0);
}

static void update_input(struct bc_display *display)
{
	bc_input_set_roles(&display->input, get_input_roles(display));
	if (!display->input.is_mask_stale)
		return;
	struct bc_display_info info;
	bc_display_get_info(display, &info);
	if (bc_input_update_touch_screens(&display->input, &info))
		display->pending_events |= BC_EVENT_BIT(BC_EVENT_SCREENS);
}

void bc_display_rearm(struct bc_display *display)
{
	struct bc_backend *backend = display->manager.backend;
	if (display->manager.changed || (backend && backend->changed)) {
		bc_display_invalidate(display);
		bc_console_set_backend(display->console, backend);
	}
	display->manager.changed = false;
	int64_t next =
		bc_min_deadline(display->manager.scan_deadline, display->successor_poll_deadline);
	next = bc_min_deadline(next, bc_console_get_deadline(display->console));
	update_input(display);
	next = bc_min_deadline(next, display->input.scan_deadline);
	bool wake = display->pending_events || bc_input_has_event(&display->input);
	if (backend) {
		backend->changed = false;
		next = bc_min_deadline(next, backend->deadline);
		int64_t now = bc_get_monotonic_time();
		for (int i = 0; i < backend->screen_count; i++) {
			struct bc_swapchain *swapchain = &display->swapchains[i];
			bool was_waiting = swapchain->pacer.waiting;
			next = bc_min_deadline(
				next, bc_swapchain_update(swapchain, &backend->screens[i], now));
			wake |= was_waiting && !swapchain->pacer.waiting;
		}
	}
	set_timer(display, next);
	if (wake)
		bc_display_wake(display);
}

static void close_output(struct bc_display *display, enum bc_display_state state)
{
	display->state = state;
	display->pending_events |= BC_EVENT_BIT(BC_EVENT_CLOSED);
	display->manager.scan_deadline = display->successor_poll_deadline = 0;
}

static void schedule_scan(struct bc_display *display, enum bc_scan_depth depth, int64_t delay)
{
	if (display->state == BC_DISPLAY_ACTIVE)
		bc_manager_schedule_scan(&display->manager, depth, delay);
}

int bc_display_handle_backend_error(struct bc_display *display, int err)
{
	if (err == -ENODEV) {
		display->manager.device_lost = true;
		schedule_scan(display, BC_SCAN_SEARCH, DEVICE_LOSS_DELAY);
	} else if (err == -EPIPE) {
		close_output(display, BC_DISPLAY_CLOSED);
	}
	return err == -ENODEV || err == -EPIPE ? 0 : err;
}

static void apply_power(const struct bc_display *display)
{
	struct bc_backend *backend = display->manager.backend;
	if (backend && backend->ops->set_power && !bc_display_is_closing(display))
		backend->ops->set_power(backend, !display->context.powered_off);
}

int bc_display_scan(struct bc_display *display)
{
	struct bc_error previous_error = display->manager.last_error;
	const struct bc_display_options *options = &display->context.options;
	display->context.is_desktop_active =
		options->output == BC_OUTPUT_AUTO && !options->device && !options->connector &&
		!display->manager.backend && bc_console_is_desktop_active(display->console);
	int err = bc_manager_scan(&display->manager);
	if (display->manager.device_lost ||
	    (err < 0 && strcmp(previous_error.message, display->manager.last_error.message) != 0))
		bc_display_invalidate(display);
	display->manager.device_lost = false;
	if (display->context.powered_off)
		apply_power(display);
	return err;
}

void bc_display_update_vt_state(struct bc_display *display)
{
	enum bc_display_state state = bc_console_is_inactive(display->console)
					      ? BC_DISPLAY_VT_INACTIVE
					      : BC_DISPLAY_ACTIVE;
	if (state != display->state)
		display->pending_events |= BC_EVENT_BIT(BC_EVENT_SCREENS);
	display->state = state;
}

static void update_visibility(struct bc_display *display)
{
	bc_display_update_vt_state(display);
	if (!display->manager.backend)
		schedule_scan(display, BC_SCAN_PROBE, 0);
}

static void handle_console_signals(struct bc_display *display)
{
	for (enum bc_console_signal signal; (signal = bc_console_read_signal(display->console));) {
		if (signal == BC_CONSOLE_RESIZE) {
			schedule_scan(display, BC_SCAN_CHECK, 0);
			continue;
		}
		if (signal == BC_CONSOLE_RELEASE) {
			if (!bc_display_is_closing(display))
				bc_manager_close_backend(&display->manager);
			bc_console_acknowledge_release(display->console);
		}
		if (display->state <= BC_DISPLAY_VT_INACTIVE)
			update_visibility(display);
	}
}

static void handle_hotplug(struct bc_display *display)
{
	enum bc_hotplug change = bc_hotplug_read(display->hotplug_fd);
	if (change == BC_HOTPLUG_MONITOR)
		display->context.keep_mode = false;
	if (change != BC_HOTPLUG_NONE)
		schedule_scan(display, BC_SCAN_PROBE, HOTPLUG_DEBOUNCE);
}

/* No event reports that another program has drawn. */
static void poll_successor(struct bc_display *display, int64_t now)
{
	struct bc_backend *backend = display->manager.backend;
	bool holds_image = bc_manager_has_screens(&display->manager) && backend->ops->is_replaced;
	display->successor_poll_deadline = now + SUCCESSOR_POLL_INTERVAL;
	if (holds_image && backend->ops->is_replaced(backend)) {
		bc_console_defer_restore(display->console, backend->ops->has_successor_exited);
		close_output(display, BC_DISPLAY_REPLACED);
	} else if (!holds_image || now >= display->hand_over_deadline) {
		close_output(display, BC_DISPLAY_CLOSED);
	}
}

static bool is_due(int64_t when, int64_t now)
{
	return when && now >= when;
}

static void handle_input(struct bc_display *display)
{
	struct bc_display_info info;
	bc_display_get_info(display, &info);
	/* Before its grab, a new keyboard could have cleared K_OFF with Alt-SysRq-R. */
	if (bc_input_dispatch(&display->input, &info))
		(void)bc_console_acquire(display->console, nullptr);
}

static int process_sources(struct bc_display *display, struct bc_error *error)
{
	unsigned ready = bc_poller_get_ready(display->context.poll_fd);
	if (ready & BC_SOURCE_TIMER) /* force a timerfd_settime(), which clears it */
		display->timer_deadline = -1;
	int err = ready & BC_SOURCE_KEYS ? bc_console_read_keys(display->console, error) : 0;
	if (err < 0)
		return err;
	/* Before any screen can change, since an open pointer requires a screen. */
	if (ready & BC_SOURCE_INPUT ||
	    is_due(display->input.scan_deadline, bc_get_monotonic_time()))
		handle_input(display);
	if (ready & BC_SOURCE_HOTPLUG)
		handle_hotplug(display);
	if (ready & BC_SOURCE_SIGNALS)
		handle_console_signals(display);

	int64_t now = bc_get_monotonic_time();
	struct bc_backend *backend = display->manager.backend;
	if (backend && backend->ops->dispatch &&
	    (ready & BC_SOURCE_BACKEND || is_due(backend->deadline, now)))
		err = bc_display_handle_backend_error(display,
						      backend->ops->dispatch(backend, error));
	if (is_due(display->successor_poll_deadline, now))
		poll_successor(display, now);
	if (is_due(display->manager.scan_deadline, now) && bc_display_scan(display) == -EPIPE)
		close_output(display, BC_DISPLAY_CLOSED);
	return err;
}

static bool pop_event(struct bc_display *display, struct bc_event *event)
{
	*event = (struct bc_event){ .type = BC_EVENT_KEY };
	if (bc_console_pop_key(display->console, &event->key) ||
	    bc_input_pop_event(&display->input, event))
		return true;
	if (!display->pending_events)
		return false;
	event->type = (enum bc_event_type)__builtin_ctz(display->pending_events);
	display->pending_events &= ~BC_EVENT_BIT(event->type);
	return true;
}

int bc_display_dispatch(struct bc_display *display, struct bc_event *event, struct bc_error *error)
{
	if (pop_event(display, event))
		return 1;
	eventfd_t count = 0;
	if (display->wake_state == BC_WAKE_SIGNALED)
		(void)eventfd_read(display->wake_fd, &count);
	display->wake_state = BC_WAKE_DISPATCHING;
	int err = process_sources(display, error);
	bc_display_rearm(display);
	display->wake_state = BC_WAKE_IDLE;
	return err < 0 ? err : pop_event(display, event);
}

int bc_display_set_power(struct bc_display *display, bool on, struct bc_error *error)
{
	const struct bc_backend *backend = display->manager.backend;
	if (display->context.powered_off == !on)
		return 0;
	if (backend && backend->ops->output == BC_OUTPUT_TERMINAL && !backend->ops->set_power)
		return bc_fail(error, -ENOTSUP, "a terminal cannot be powered off");
	display->context.powered_off = !on;
	apply_power(display);
	bc_display_invalidate(display);
	bc_display_rearm(display);
	return 0;
}

void bc_display_release_screens(struct bc_display *display)
{
	bool covered = display->manager.backend && display->manager.backend->ops->covers_fbcon;
	bc_manager_close_backend(&display->manager);
	if (covered && display->state != BC_DISPLAY_REPLACED)
		bc_fbcon_redraw();
	bc_console_set_backend(display->console, nullptr);
}

void bc_display_suspend(struct bc_display *display, bool suspended)
{
	if (suspended == (display->state == BC_DISPLAY_SUSPENDED) ||
	    bc_display_is_closing(display) || display->context.options.output == BC_OUTPUT_MEMORY)
		return;
	if (suspended) {
		display->state = BC_DISPLAY_SUSPENDED;
		bc_display_release_screens(display);
		bc_console_release(display->console);
	} else {
		bc_console_wait_for_foreground(display->console);
		(void)bc_console_acquire(display->console, nullptr);
		update_visibility(display);
	}
	bc_display_rearm(display);
}

void bc_display_hand_over(struct bc_display *display, int timeout_ms)
{
	struct bc_backend *backend = display->manager.backend;
	if (display->hand_over_deadline)
		return;
	display->state = BC_DISPLAY_HANDING_OVER;
	display->successor_poll_deadline = bc_get_monotonic_time();
	display->hand_over_deadline =
		display->successor_poll_deadline + BC_MAX(timeout_ms, 0) * BC_MILLISECOND;
	display->manager.scan_deadline = 0;
	bc_console_hand_over(display->console);
	if (backend && backend->ops->release_screens)
		backend->ops->release_screens(backend);
	bc_display_rearm(display);
}
