/* Converts one evdev pointing device's events into pointer events. */
#ifndef BC_DISPLAY_INPUT_POINTER_H
#define BC_DISPLAY_INPUT_POINTER_H

#include "base/array.h"

#include <barecube/display.h>

struct bc_pointer;

/* The events of all devices, oldest first. */
struct bc_pointer_queue {
	struct bc_array events; /* of struct bc_event */
	size_t read_index;
	uint32_t last_contact_id;
};

/* Does not take ownership of fd. Returns nullptr on failure. */
struct bc_pointer *bc_pointer_create(int fd, const struct bc_display_options *options,
				     struct bc_pointer_queue *queue);
/* Queues a cancelled BC_EVENT_POINTER_UP for each contact. Accepts nullptr. */
void bc_pointer_destroy(struct bc_pointer *pointer);
/* Returns the index of the screen that a touch device maps to, or -1 for another kind. */
int bc_pointer_find_touch_screen(struct bc_pointer *pointer, const struct bc_display_info *info);
/* Reads all pending input. Returns false if the device is gone. */
bool bc_pointer_read(struct bc_pointer *pointer, const struct bc_display_info *info);

#endif
