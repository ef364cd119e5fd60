#include "display/input/pointer.h"

#ifdef BC_HAVE_INPUT

#include "base/clock.h"
#include "base/common.h"
#include "display/input/calibration.h"
#include "display/input/contacts.h"

#include <errno.h>
#include <libevdev/libevdev.h>
#include <stdlib.h>

/* Mouse counts that move the cursor across the shorter side of the screen. */
#define MOUSE_COUNTS_PER_SCREEN 800

/* In pixels of the upright image. */
struct position {
	bc_fixed x, y;
};

struct active_contact {
	int32_t tracking_id;
	uint32_t id; /* 0 for an unused entry */
	struct position position;
};

struct bc_pointer {
	struct libevdev *evdev;
	const struct bc_display_options *options;
	struct bc_pointer_queue *queue;
	enum bc_pointer_kind kind;
	unsigned x_axis, y_axis;
	struct bc_protocol_a protocol_a;

	/* Constant while any contact is down. */
	struct bc_calibration calibration;
	int width, height;

	struct active_contact contacts[BC_MAX_CONTACTS];
	int contact_count;
	struct position cursor;                       /* of a mouse, relative to the center */
	int64_t pending_x, pending_y, pending_scroll; /* relative motion in the current frame */
	int64_t time_ns;
};

struct bc_pointer *bc_pointer_create(int fd, const struct bc_display_options *options,
				     struct bc_pointer_queue *queue)
{
	struct bc_pointer *pointer = calloc(1, sizeof *pointer);
	if (!pointer || libevdev_new_from_fd(fd, &pointer->evdev) < 0) {
		free(pointer);
		return nullptr;
	}
	const struct libevdev *evdev = pointer->evdev;
	(void)libevdev_set_clock_id(pointer->evdev, CLOCK_MONOTONIC);
	bool is_multitouch = libevdev_has_event_code(evdev, EV_ABS, ABS_MT_POSITION_X);
	pointer->options = options;
	pointer->queue = queue;
	pointer->x_axis = is_multitouch ? ABS_MT_POSITION_X : ABS_X;
	pointer->y_axis = is_multitouch ? ABS_MT_POSITION_Y : ABS_Y;
	pointer->protocol_a.has_touch_button = libevdev_has_event_code(evdev, EV_KEY, BTN_TOUCH);
	if (!libevdev_has_event_code(evdev, EV_ABS, pointer->x_axis))
		pointer->kind = BC_POINTER_MOUSE;
	else if (libevdev_has_property(evdev, INPUT_PROP_POINTER))
		pointer->kind = BC_POINTER_TOUCHPAD;
	else
		pointer->kind = BC_POINTER_TOUCH;
	return pointer;
}

static int clamp_to_pixel(bc_fixed coordinate, int size)
{
	return (int)BC_CLAMP(coordinate / BC_ONE, 0, size - 1);
}

/* Completes details with the fields that all events share. Drops the event if out of memory. */
static void queue_event(const struct bc_pointer *pointer, enum bc_event_type type,
			struct position position, struct bc_pointer_event details)
{
	details.kind = pointer->kind;
	details.screen = pointer->calibration.screen;
	details.x = clamp_to_pixel(position.x, pointer->width);
	details.y = clamp_to_pixel(position.y, pointer->height);
	details.time_ns = pointer->time_ns;
	struct bc_event *event = bc_array_append(&pointer->queue->events, 1, sizeof *event);
	if (event)
		*event = (struct bc_event){ .type = type, .pointer = details };
}

static void release_contact(struct bc_pointer *pointer, struct active_contact *contact,
			    bool cancelled)
{
	queue_event(pointer, BC_EVENT_POINTER_UP, contact->position,
		    (struct bc_pointer_event){ .id = contact->id, .cancelled = cancelled });
	contact->id = 0;
	pointer->contact_count--;
}

void bc_pointer_destroy(struct bc_pointer *pointer)
{
	if (!pointer)
		return;
	pointer->time_ns = bc_get_monotonic_time();
	for (int i = 0; i < BC_MAX_CONTACTS; i++)
		if (pointer->contacts[i].id)
			release_contact(pointer, &pointer->contacts[i], true);
	libevdev_free(pointer->evdev);
	free(pointer);
}

/* Runs at the start of each gesture, because udev records a device's properties only after its node
 * has become readable. */
static void update_calibration(struct bc_pointer *pointer, const struct bc_display_info *info)
{
	const struct libevdev *evdev = pointer->evdev;
	if (pointer->kind == BC_POINTER_TOUCH)
		pointer->calibration = bc_calibration_resolve(
			libevdev_get_fd(evdev), libevdev_get_abs_maximum(evdev, pointer->x_axis),
			libevdev_get_abs_maximum(evdev, pointer->y_axis), pointer->options, info);
	const struct bc_screen_info *screen = &info->screens[pointer->calibration.screen];
	pointer->width = screen->rotation % 180 ? screen->height : screen->width;
	pointer->height = screen->rotation % 180 ? screen->width : screen->height;
}

int bc_pointer_find_touch_screen(struct bc_pointer *pointer, const struct bc_display_info *info)
{
	if (!pointer->contact_count)
		update_calibration(pointer, info);
	return pointer->kind == BC_POINTER_TOUCH ? pointer->calibration.screen : -1;
}

static bc_fixed normalize_axis(const struct libevdev *evdev, unsigned axis, int32_t value)
{
	int64_t min = libevdev_get_abs_minimum(evdev, axis);
	int64_t range = BC_MAX(libevdev_get_abs_maximum(evdev, axis) - min, 1);
	/* Rounded up, so that an exact pixel boundary is not truncated to the previous pixel. */
	return (bc_fixed)BC_DIVIDE_UP((uint64_t)BC_CLAMP(value - min, 0, range) << 32,
				      (uint64_t)range);
}

static struct position get_position(const struct bc_pointer *pointer, struct bc_contact contact)
{
	struct position center = { pointer->width * BC_ONE / 2, pointer->height * BC_ONE / 2 };
	if (pointer->kind == BC_POINTER_MOUSE)
		return (struct position){ center.x + pointer->cursor.x,
					  center.y + pointer->cursor.y };
	bc_fixed x = normalize_axis(pointer->evdev, pointer->x_axis, contact.x);
	bc_fixed y = normalize_axis(pointer->evdev, pointer->y_axis, contact.y);
	/* A touchpad, taken to be 3:2, faces the user however the panel is mounted. */
	int size = BC_MIN(pointer->width, pointer->height);
	if (pointer->kind == BC_POINTER_TOUCHPAD)
		return (struct position){ center.x + (x - BC_ONE / 2) * size * 3 / 2,
					  center.y + (y - BC_ONE / 2) * size };
	const bc_fixed *m = pointer->calibration.matrix;
	return (struct position){
		(bc_fixed_multiply(m[0], x) + bc_fixed_multiply(m[1], y) + m[2]) * pointer->width,
		(bc_fixed_multiply(m[3], x) + bc_fixed_multiply(m[4], y) + m[5]) * pointer->height,
	};
}

/* During a drag the cursor may leave the screen, so that the motion is unlimited. */
static bc_fixed move_cursor(const struct bc_pointer *pointer, bc_fixed coordinate, int64_t counts,
			    int size)
{
	bc_fixed step = BC_MIN(pointer->width, pointer->height) * BC_ONE / MOUSE_COUNTS_PER_SCREEN;
	bc_fixed limit = pointer->contact_count ? INT64_MAX / 4 : size * BC_ONE / 2;
	coordinate += BC_CLAMP(counts, INT16_MIN, INT16_MAX) * step;
	return BC_CLAMP(coordinate, -limit, limit);
}

static struct bc_contact get_single_contact(const struct libevdev *evdev)
{
	return (struct bc_contact){ INT32_MAX, libevdev_get_event_value(evdev, EV_ABS, ABS_X),
				    libevdev_get_event_value(evdev, EV_ABS, ABS_Y) };
}

static struct bc_contact_set read_slots(const struct libevdev *evdev)
{
	struct bc_contact_set set = {};
	unsigned slot_count = (unsigned)libevdev_get_num_slots(evdev);
	for (unsigned slot = 0; slot < slot_count && set.count < BC_MAX_CONTACTS; slot++) {
		set.contacts[set.count] = (struct bc_contact){
			libevdev_get_slot_value(evdev, slot, ABS_MT_TRACKING_ID),
			libevdev_get_slot_value(evdev, slot, ABS_MT_POSITION_X),
			libevdev_get_slot_value(evdev, slot, ABS_MT_POSITION_Y),
		};
		set.count += set.contacts[set.count].tracking_id >= 0;
	}
	return set;
}

static struct bc_contact_set read_contacts(struct bc_pointer *pointer)
{
	const struct libevdev *evdev = pointer->evdev;
	if (libevdev_get_num_slots(evdev) > 0)
		return read_slots(evdev);
	struct bc_contact_set set = bc_protocol_a_end_frame(&pointer->protocol_a);
	bool is_pressed = libevdev_get_event_value(evdev, EV_KEY, BTN_LEFT) ||
			  libevdev_get_event_value(evdev, EV_KEY, BTN_TOUCH);
	if (!is_pressed && pointer->protocol_a.has_touch_button)
		set.count = 0;
	if (is_pressed && pointer->x_axis == ABS_X)
		set = (struct bc_contact_set){ 1, { get_single_contact(evdev) } };
	return set;
}

static bool contains_contact(const struct bc_contact_set *set, int32_t tracking_id)
{
	for (int i = 0; i < set->count; i++)
		if (set->contacts[i].tracking_id == tracking_id)
			return true;
	return false;
}

static void update_contact(struct bc_pointer *pointer, struct bc_contact contact)
{
	struct position position = get_position(pointer, contact);
	struct active_contact *unused = nullptr;
	for (int i = 0; i < BC_MAX_CONTACTS; i++) {
		struct active_contact *active = &pointer->contacts[i];
		if (!active->id) {
			unused = active;
		} else if (active->tracking_id == contact.tracking_id) {
			struct bc_pointer_event move = { .id = active->id,
							 .dx = position.x - active->position.x,
							 .dy = position.y - active->position.y };
			active->position = position;
			if (move.dx || move.dy)
				queue_event(pointer, BC_EVENT_POINTER_MOVE, position, move);
			return;
		}
	}
	if (!unused)
		return;
	uint32_t *id = &pointer->queue->last_contact_id;
	*id = *id % UINT32_MAX + 1;
	*unused = (struct active_contact){ contact.tracking_id, *id, position };
	pointer->contact_count++;
	queue_event(pointer, BC_EVENT_POINTER_DOWN, position,
		    (struct bc_pointer_event){ .id = *id });
}

static void end_frame(struct bc_pointer *pointer, const struct bc_display_info *info)
{
	struct bc_contact_set set = read_contacts(pointer);
	if (!pointer->contact_count &&
	    (set.count || pointer->pending_scroll || pointer->kind == BC_POINTER_MOUSE))
		update_calibration(pointer, info);
	struct position *cursor = &pointer->cursor;
	cursor->x = move_cursor(pointer, cursor->x, pointer->pending_x, pointer->width);
	cursor->y = move_cursor(pointer, cursor->y, pointer->pending_y, pointer->height);
	for (int i = 0; i < BC_MAX_CONTACTS; i++) {
		struct active_contact *active = &pointer->contacts[i];
		if (active->id && !contains_contact(&set, active->tracking_id))
			release_contact(pointer, active, false);
	}
	for (int i = 0; i < set.count; i++)
		update_contact(pointer, set.contacts[i]);
	int steps = (int)BC_CLAMP(pointer->pending_scroll, INT16_MIN, INT16_MAX);
	if (steps)
		queue_event(pointer, BC_EVENT_POINTER_SCROLL,
			    get_position(pointer, get_single_contact(pointer->evdev)),
			    (struct bc_pointer_event){ .scroll_steps = steps });
	pointer->pending_x = pointer->pending_y = pointer->pending_scroll = 0;
}

static void handle_event(struct bc_pointer *pointer, const struct input_event *event,
			 const struct bc_display_info *info)
{
	if (libevdev_event_is_code(event, EV_SYN, SYN_REPORT)) {
		pointer->time_ns = (int64_t)event->input_event_sec * BC_SECOND +
				   (int64_t)event->input_event_usec * 1000;
		end_frame(pointer, info);
	} else if (event->type == EV_REL) {
		pointer->pending_x += event->code == REL_X ? event->value : 0;
		pointer->pending_y += event->code == REL_Y ? event->value : 0;
		pointer->pending_scroll += event->code == REL_WHEEL ? event->value : 0;
	} else {
		bc_protocol_a_add_event(&pointer->protocol_a, event);
	}
}

bool bc_pointer_read(struct bc_pointer *pointer, const struct bc_display_info *info)
{
	/* After SYN_DROPPED, libevdev synthesizes the events that lead to the current state. */
	for (unsigned mode = LIBEVDEV_READ_FLAG_NORMAL;;) {
		struct input_event event;
		int status = libevdev_next_event(pointer->evdev, mode, &event);
		if (status < 0 && mode == LIBEVDEV_READ_FLAG_NORMAL)
			return status == -EAGAIN;
		mode = status == LIBEVDEV_READ_STATUS_SYNC ? LIBEVDEV_READ_FLAG_SYNC
							   : LIBEVDEV_READ_FLAG_NORMAL;
		if (status >= 0)
			handle_event(pointer, &event, info);
	}
}

#else

struct bc_pointer *bc_pointer_create(int, const struct bc_display_options *,
				     struct bc_pointer_queue *)
{
	return nullptr;
}

void bc_pointer_destroy(struct bc_pointer *)
{
}

int bc_pointer_find_touch_screen(struct bc_pointer *, const struct bc_display_info *)
{
	return -1;
}

bool bc_pointer_read(struct bc_pointer *, const struct bc_display_info *)
{
	return false;
}

#endif
