#include "display/display.h"

#include "base/common.h"
#include "base/message.h"
#include "display/input/calibration.h"
#include "framebuffer/validate.h"

#include <linux/vt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int bc_display_validate_options(const struct bc_display_options *options, struct bc_error *error)
{
	const struct {
		const char *field;
		int64_t value, max;
	} ranges[] = {
		{ "bc_display_options.output", options->output, BC_OUTPUT_MEMORY },
		{ "bc_display_options.width", options->width, BC_MAX_FRAME_SIZE },
		{ "bc_display_options.height", options->height, BC_MAX_FRAME_SIZE },
		{ "bc_display_options.refresh", options->refresh, INT32_MAX },
		{ "bc_display_options.fps", options->fps, INT32_MAX },
		{ "bc_display_options.vt", options->vt, MAX_NR_CONSOLES },
	};
	int err = BC_CHECK_RESERVED(error, "bc_display_options", options);
	for (size_t i = 0; i < BC_COUNT(ranges) && err == 0; i++)
		err = bc_check_range(error, ranges[i].field, ranges[i].value, 0, ranges[i].max);
	for (size_t i = 0; i < BC_COUNT(options->touch_matrix) && err == 0; i++)
		err = bc_check_range(error, "bc_display_options.touch_matrix",
				     options->touch_matrix[i] / BC_ONE,
				     -BC_MAX_TOUCH_MATRIX_ELEMENT, BC_MAX_TOUCH_MATRIX_ELEMENT);
	if (err == 0 && options->format.bytes)
		err = bc_format_validate(options->format, error);
	int rotation = options->override_rotation ? options->rotation : 0;
	if (err == 0 && (rotation < 0 || rotation >= 360 || rotation % 90))
		return bc_fail(error, -EINVAL,
			       "bc_display_options.rotation: %d is not 0, 90, 180 or 270",
			       rotation);
	return err;
}

void bc_display_set_touch_connector(struct bc_display *display, const char *name)
{
	(void)snprintf(display->touch_connector, sizeof display->touch_connector, "%s",
		       name ? name : "");
	display->context.options.touch_connector = name ? display->touch_connector : nullptr;
	display->input.is_mask_stale = true;
}

int bc_display_check_lock(const struct bc_display *display, struct bc_error *error)
{
	enum bc_output output = display->context.options.output;
	if (output == BC_OUTPUT_MEMORY)
		return 0;
	if (!display->console)
		return bc_fail(error, -EINVAL, "bc_display_options.lock requires take_console");
	int err = bc_console_check_lock(display->console, error);
	return err < 0 || output == BC_OUTPUT_TERMINAL ? err : bc_input_check_grab_access(error);
}

static bool select_same_screens(const struct bc_display_options *a,
				const struct bc_display_options *b)
{
	bool same_connector = a->connector && b->connector ? strcmp(a->connector, b->connector) == 0
							   : a->connector == b->connector;
	return same_connector && a->width == b->width && a->height == b->height &&
	       a->refresh == b->refresh && memcmp(&a->format, &b->format, sizeof a->format) == 0;
}

/* While the current options find no screen either, only -EINVAL is an error. */
static int test_screen_options(const struct bc_display *display,
			       const struct bc_display_options *next, struct bc_error *error)
{
	const struct bc_backend_manager *manager = &display->manager;
	int err = bc_manager_test_options(manager, next, error);
	if (err == 0 || err == -EINVAL || bc_manager_has_screens(manager))
		return err;
	return bc_manager_test_options(manager, &display->context.options, nullptr) == 0 ? err : 0;
}

static int apply_screen_options(struct bc_display *display,
				const struct bc_display_options *options)
{
	struct bc_backend_manager *manager = &display->manager;
	display->context.options = *options;
	if (display->state != BC_DISPLAY_ACTIVE)
		return 0;
	if (manager->backend && !manager->backend->ops->can_reconfigure)
		bc_manager_close_backend(manager);
	bc_manager_schedule_scan(manager, BC_SCAN_SEARCH, 0);
	display->context.options_changed = true;
	int err = bc_display_scan(display);
	display->context.options_changed = false;
	return err;
}

static int update_screen_options(struct bc_display *display,
				 const struct bc_display_options *options, struct bc_error *error)
{
	struct bc_display_options previous = display->context.options, next = previous;
	char *connector = options->connector ? strdup(options->connector) : nullptr;
	if (options->connector && !connector)
		return bc_fail_memory(error);
	next.connector = connector;
	next.width = options->width;
	next.height = options->height;
	next.refresh = options->refresh;
	next.format = options->format;
	bool had_screens = bc_manager_has_screens(&display->manager);
	int err = test_screen_options(display, &next, error);
	/* A test scan detects neither low memory nor another DRM master. */
	int apply_err = err < 0 ? 0 : apply_screen_options(display, &next);
	if (apply_err < 0 && had_screens) {
		err = bc_fail(error, apply_err, "%s", display->manager.last_error.message);
		(void)apply_screen_options(display, &previous);
	}
	free(err < 0 ? connector : display->connector);
	if (err == 0)
		display->connector = connector;
	return err;
}

static void update_other_options(struct bc_display *display,
				 const struct bc_display_options *options)
{
	struct bc_display_options *current = &display->context.options;
	if (current->override_rotation != options->override_rotation ||
	    current->rotation != options->rotation)
		bc_display_invalidate(display);
	for (int i = 0; i < BC_MAX_SCREENS && current->fps != options->fps; i++)
		display->swapchains[i].pacer.deadline =
			BC_MIN(display->swapchains[i].pacer.deadline, bc_get_monotonic_time());
	current->override_rotation = options->override_rotation;
	current->rotation = options->rotation;
	current->fps = options->fps;
	current->pointer = options->pointer;
	memcpy(current->touch_matrix, options->touch_matrix, sizeof current->touch_matrix);
	bc_display_set_touch_connector(display, options->touch_connector);
}

static int apply_keyboard_options(struct bc_display *display,
				  const struct bc_display_options *options, struct bc_error *error)
{
	struct bc_display_options *current = &display->context.options;
	int err = options->lock && !current->lock ? bc_display_check_lock(display, error) : 0;
	if (err < 0)
		return err;
	current->lock = options->lock;
	current->ignore_signal_keys = options->ignore_signal_keys;
	return display->state >= BC_DISPLAY_SUSPENDED ? 0
						      : bc_console_acquire(display->console, error);
}

int bc_display_update(struct bc_display *display, const struct bc_display_options *options,
		      struct bc_error *error)
{
	const struct bc_display_options defaults = {}, previous = display->context.options;
	options = options ? options : &defaults;
	int err = bc_display_validate_options(options, error);
	if (err == 0)
		err = apply_keyboard_options(display, options, error);
	/* The screen options were not meant for the terminal that the display fell back to. */
	bool is_fallback = previous.output == BC_OUTPUT_TERMINAL &&
			   previous.output != display->requested_output;
	if (err == 0 && !is_fallback && !select_same_screens(&previous, options))
		err = update_screen_options(display, options, error);
	if (err == 0)
		update_other_options(display, options);
	else
		(void)apply_keyboard_options(display, &previous, nullptr);
	bc_display_wake(display);
	bc_display_rearm(display);
	return err;
}
