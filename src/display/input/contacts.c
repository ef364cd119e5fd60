#include "display/input/contacts.h"

#include <stdlib.h>

static void end_contact(struct bc_protocol_a *protocol)
{
	struct bc_contact_set *set = &protocol->current;
	if (!protocol->has_tracking_id)
		protocol->pending.tracking_id = -1;
	if (protocol->has_position && !protocol->is_released && set->count < BC_MAX_CONTACTS)
		set->contacts[set->count++] = protocol->pending;
	protocol->has_position = protocol->has_tracking_id = protocol->is_released = false;
}

void bc_protocol_a_add_event(struct bc_protocol_a *protocol, const struct input_event *event)
{
	if (event->type == EV_SYN && event->code == SYN_MT_REPORT)
		end_contact(protocol);
	if (event->type != EV_ABS)
		return;
	switch (event->code) {
	case ABS_MT_POSITION_X:
		protocol->pending.x = event->value;
		protocol->has_position = true;
		break;
	case ABS_MT_POSITION_Y:
		protocol->pending.y = event->value;
		break;
	case ABS_MT_TRACKING_ID:
		protocol->pending.tracking_id = event->value;
		protocol->has_tracking_id = true;
		protocol->is_released |= event->value < 0;
		break;
	case ABS_MT_TOUCH_MAJOR:
	case ABS_MT_PRESSURE:
		protocol->is_released |= event->value == 0 && !protocol->has_touch_button;
		break;
	default:
		break;
	}
}

/* Pairs the closest unmatched current and previous contacts. Returns false if no pair is left. */
static bool match_nearest_pair(struct bc_contact_set *current, struct bc_contact_set *previous)
{
	struct bc_contact *target = nullptr, *source = nullptr;
	int64_t min_distance = INT64_MAX;
	for (int i = 0; i < current->count; i++) {
		for (int j = 0; j < previous->count; j++) {
			struct bc_contact *a = &current->contacts[i], *b = &previous->contacts[j];
			int64_t distance =
				llabs((int64_t)a->x - b->x) + llabs((int64_t)a->y - b->y);
			if (a->tracking_id < 0 && b->tracking_id >= 0 && distance < min_distance) {
				min_distance = distance;
				target = a;
				source = b;
			}
		}
	}
	if (!target)
		return false;
	target->tracking_id = source->tracking_id;
	source->tracking_id = -1;
	return true;
}

struct bc_contact_set bc_protocol_a_end_frame(struct bc_protocol_a *protocol)
{
	end_contact(protocol);
	struct bc_contact_set *current = &protocol->current;
	while (match_nearest_pair(current, &protocol->previous))
		continue;
	for (int i = 0; i < current->count; i++)
		if (current->contacts[i].tracking_id < 0)
			current->contacts[i].tracking_id = protocol->next_tracking_id++;
	protocol->previous = *current;
	current->count = 0;
	return protocol->previous;
}
