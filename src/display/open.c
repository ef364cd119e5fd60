#include "display/display.h"

#include "base/common.h"
#include "base/message.h"
#include "display/hotplug.h"
#include "display/poller.h"

#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/timerfd.h>
#include <unistd.h>

/* For the previous VT's owner to acknowledge the switch and drop DRM master. */
#define SWITCH_TIMEOUT (2 * BC_SECOND)
#define SWITCH_STEP_MS 10

static int copy_options(struct bc_display *display, const struct bc_display_options *options,
			struct bc_error *error)
{

	display->device = options->device ? strdup(options->device) : nullptr;
	display->connector = options->connector ? strdup(options->connector) : nullptr;
	if (!display->device != !options->device || !display->connector != !options->connector)
		return bc_fail_memory(error);
	display->context.options = *options;
	display->requested_output = options->output;
	display->context.options.device = display->device;
	display->context.options.connector = display->connector;
	bc_display_set_touch_connector(display, options->touch_connector);
	return bc_display_validate_options(options, error);
}

static int watch_new_descriptor(const struct bc_display *display, int fd,
				enum bc_poll_source source)
{
	return fd < 0 ? -errno : bc_poller_watch(display->context.poll_fd, fd, EPOLLIN, source);
}

static int open_descriptors(struct bc_display *display)
{
	display->context.poll_fd = epoll_create1(EPOLL_CLOEXEC);
	if (display->context.poll_fd < 0)
		return -errno;
	display->timer_fd = timerfd_create(CLOCK_MONOTONIC, TFD_NONBLOCK | TFD_CLOEXEC);
	int err = watch_new_descriptor(display, display->timer_fd, BC_SOURCE_TIMER);
	if (err < 0)
		return err;
	display->wake_fd = eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC);
	err = watch_new_descriptor(display, display->wake_fd, BC_SOURCE_WAKE);
	if (err < 0 || !bc_output_is_device(display->context.options.output))
		return err;
	/* Optional: periodic scans also detect changes. */
	display->hotplug_fd = bc_hotplug_open();
	(void)watch_new_descriptor(display, display->hotplug_fd, BC_SOURCE_HOTPLUG);
	return 0;
}

/* The owner of the active VT holds DRM master until the switch has completed. */
static int switch_and_scan(struct bc_display *display)
{
	int err = bc_console_acquire(display->console, &display->manager.last_error);
	if (err < 0) {
		display->context.options.wait = false;
		return err;
	}
	for (int64_t end = bc_get_monotonic_time() + SWITCH_TIMEOUT;
	     bc_get_monotonic_time() < end;) {
		bc_display_update_vt_state(display);
		bool is_active = display->state == BC_DISPLAY_ACTIVE;
		err = is_active ? bc_display_scan(display) : 0;
		if (is_active && (err != -EBUSY || display->context.options.wait))
			break;
		(void)poll(nullptr, 0, SWITCH_STEP_MS);
	}
	return err;
}

static int fall_back(struct bc_display *display, int err)
{
	struct bc_display_options *options = &display->context.options;
	if (options->output != BC_OUTPUT_AUTO || options->connector || options->vt ||
	    options->lock || err == -EINVAL || err == -ENOMEM)
		return err;
	if (options->fallback_to_memory) {
		bc_console_close(display->console);
		display->console = nullptr;
		options->output = BC_OUTPUT_MEMORY;
	} else if (isatty(STDOUT_FILENO)) {
		bc_console_release(display->console);
		bc_log(&options->log, BC_LOG_WARNING, "drawing in the terminal: %s",
		       display->manager.last_error.message);
		options->output = BC_OUTPUT_TERMINAL;
		options->width = options->height = options->refresh = 0;
		options->format = (struct bc_format){};
	} else {
		return err;
	}
	return bc_display_scan(display);
}

/* An active VT is acquired only after a screen is found, so that a second instance, which finds the
 * card busy, does not disturb the first one's console. */
static int find_screens(struct bc_display *display, struct bc_error *error)
{
	struct bc_backend_context *context = &display->context;
	context->options.wait &= bc_output_is_device(context->options.output);
	context->strict = !context->options.wait;
	context->keep_mode = true;
	display->manager.depth = BC_SCAN_PROBE;
	int err = bc_console_needs_switch(display->console) ? switch_and_scan(display)
							    : bc_display_scan(display);
	if (err < 0 && context->options.wait) {
		bc_manager_schedule_scan(&display->manager, BC_SCAN_SEARCH, 0);
		err = 0;
	}
	if (err < 0)
		err = fall_back(display, err);
	context->strict = false;
	if (err < 0)
		return bc_fail(error, err == -ENOLINK ? -ENODEV : err, "%s",
			       display->manager.last_error.message);
	err = bc_console_acquire(display->console, error);
	/* A switch before the acquisition has sent no signal. */
	bc_display_update_vt_state(display);
	if (display->state == BC_DISPLAY_VT_INACTIVE)
		bc_manager_close_backend(&display->manager);
	return err;
}

static int init_display(struct bc_display *display, const struct bc_display_options *options,
			struct bc_error *error)
{
	int err = copy_options(display, options, error);
	if (err < 0)
		return err;
	err = open_descriptors(display);
	if (err < 0)
		return bc_fail(error, err, "cannot open the display: %s", strerror(-err));
	if (options->take_console && options->output != BC_OUTPUT_MEMORY)
		err = bc_console_open(&display->context, &display->console, error);
	if (err == 0 && options->lock)
		err = bc_display_check_lock(display, error);
	return err < 0 ? err : find_screens(display, error);
}

int bc_display_open(const struct bc_display_options *options, struct bc_display **display,
		    struct bc_error *error)
{
	if (!display)
		return bc_fail(error, -EINVAL, "display is NULL");
	struct bc_display *new = *display = calloc(1, sizeof *new);
	if (!new)
		return bc_fail_memory(error);
	new->context.poll_fd = new->timer_fd = new->wake_fd = new->hotplug_fd = -1;
	new->manager.context = &new->context;
	bc_input_init(&new->input, &new->context);
	int err = init_display(new, options ? options : &(struct bc_display_options){}, error);
	if (err < 0) {
		bc_display_close(new);
		*display = nullptr;
		return err;
	}
	bc_display_invalidate(new);
	bc_display_rearm(new);
	return 0;
}

void bc_display_close(struct bc_display *display)
{
	if (!display)
		return;
	bc_display_release_screens(display);
	bc_console_close(display->console);
	bc_input_finish(&display->input);
	const int fds[] = { display->hotplug_fd, display->wake_fd, display->timer_fd,
			    display->context.poll_fd };
	for (size_t i = 0; i < BC_COUNT(fds); i++)
		if (fds[i] >= 0)
			close(fds[i]);
	free(display->device);
	free(display->connector);
	free(display);
}
