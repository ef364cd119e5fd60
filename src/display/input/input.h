/* The evdev devices, across hotplugs: pointing devices are read, and under options.lock devices
 * with keys are grabbed.
 *
 * K_OFF disables only the VT's keyboard handler. EVIOCGRAB also hides a device from the kernel's
 * SysRq handler and from logind, which acts on the power key. */
#ifndef BC_DISPLAY_INPUT_INPUT_H
#define BC_DISPLAY_INPUT_INPUT_H

#include "display/backend.h"
#include "display/input/pointer.h"

enum bc_input_role {
	BC_INPUT_POINTER = 1,
	BC_INPUT_GRAB = 2,
};

struct bc_input {
	const struct bc_backend_context *context;
	unsigned roles; /* a mask of enum bc_input_role */
	int inotify_fd;
	struct bc_array devices;
	struct bc_pointer_queue queue;
	unsigned touch_screen_mask;
	bool is_mask_stale;
	int64_t scan_deadline; /* 0 unless a grab is outstanding */
};

void bc_input_init(struct bc_input *input, const struct bc_backend_context *context);
void bc_input_finish(struct bc_input *input);

/* Returns 0 if every device with keys can be opened. */
int bc_input_check_grab_access(struct bc_error *error);

/* Opens and closes devices as roles requires. No device is open while roles is 0. */
void bc_input_set_roles(struct bc_input *input, unsigned roles);
/* Call when BC_SOURCE_INPUT is ready or scan_deadline has passed. Returns whether it grabbed a
 * device, whose keys have been live until now. */
bool bc_input_dispatch(struct bc_input *input, const struct bc_display_info *info);

/* Recomputes touch_screen_mask. Returns whether it changed. */
bool bc_input_update_touch_screens(struct bc_input *input, const struct bc_display_info *info);

static inline bool bc_input_has_event(const struct bc_input *input)
{
	return input->queue.events.count;
}

bool bc_input_pop_event(struct bc_input *input, struct bc_event *event);

#endif
