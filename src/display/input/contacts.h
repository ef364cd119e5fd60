/* The contacts of one evdev frame, and their assembly from multi-touch protocol A. */
#ifndef BC_DISPLAY_INPUT_CONTACTS_H
#define BC_DISPLAY_INPUT_CONTACTS_H

#include <barecube/base.h>

#include <linux/input.h>

#define BC_MAX_CONTACTS 10

struct bc_contact {
	int32_t tracking_id; /* -1 if the device assigns none */
	int32_t x, y;        /* in device units */
};

struct bc_contact_set {
	int count;
	struct bc_contact contacts[BC_MAX_CONTACTS];
};

/* Protocol A is stateless: each frame lists every contact, terminated by SYN_MT_REPORT. */
struct bc_protocol_a {
	bool has_touch_button; /* BTN_TOUCH signals a release; otherwise a size or pressure of 0
				  does */
	struct bc_contact pending;
	bool has_position, has_tracking_id, is_released;
	struct bc_contact_set current, previous;
	uint16_t next_tracking_id;
};

void bc_protocol_a_add_event(struct bc_protocol_a *protocol, const struct input_event *event);
/* Call at SYN_REPORT. A contact without a tracking id gets that of the nearest previous contact. */
struct bc_contact_set bc_protocol_a_end_frame(struct bc_protocol_a *protocol);

#endif
