#include "app/input/gesture.h"

#include "base/common.h"

#include <stdlib.h>

#define DEGREES_PER_SHORTER_SIDE 180
/* Below this distance, the ratio of a pinch is too noisy. */
#define MIN_PINCH_DISTANCE (BC_ONE / 50)
#define ZOOM_PER_SCROLL_STEP (BC_ONE * 9 / 8)
#define MAX_SCROLL_STEPS 32
/* The velocity is averaged over this time, and a contact that rests this long has stopped. */
#define VELOCITY_WINDOW (100 * BC_MILLISECOND)

#define EDGE_WIDTH_PERCENT 15
#define MAX_TAP_DURATION (600 * BC_MILLISECOND)
#define MAX_TAP_DISTANCE (BC_ONE / 25)

/* Newton's method, from the Manhattan distance. Never less than MIN_PINCH_DISTANCE. */
static bc_fixed get_distance(struct point a, struct point b)
{
	bc_fixed x = a.x - b.x, y = a.y - b.y;
	bc_fixed square = bc_fixed_multiply(x, x) + bc_fixed_multiply(y, y);
	bc_fixed length = llabs(x) + llabs(y);
	if (length < MIN_PINCH_DISTANCE)
		return MIN_PINCH_DISTANCE;
	for (int i = 0; i < 3; i++)
		length = (length + bc_fixed_divide(square, length)) / 2;
	return length;
}

/* An exponential moving average. */
static bc_fixed filter_velocity(bc_fixed velocity, bc_fixed movement, int64_t duration)
{
	bc_fixed window = fixed_from_billionths(VELOCITY_WINDOW / 2);
	return bc_fixed_divide(bc_fixed_multiply(velocity, window) + movement,
			       window + fixed_from_billionths(duration));
}

static int get_shorter_side(const struct bc_screen_info *screen)
{
	return BC_MAX(BC_MIN(screen->width, screen->height), 1);
}

/* A mouse or a touchpad has no visible cursor, so it cannot aim at an edge. */
static enum edge_tap find_edge(const struct bc_pointer_event *event,
			       const struct bc_screen_info *screen)
{
	int width = screen->rotation % 180 ? screen->height : screen->width;
	int edge_width = width * EDGE_WIDTH_PERCENT / 100;
	if (event->kind != BC_POINTER_TOUCH)
		return TAP_NONE;
	if (event->x < edge_width)
		return TAP_LEFT_EDGE;
	return event->x >= width - edge_width ? TAP_RIGHT_EDGE : TAP_NONE;
}

static struct contact *find_contact(struct gesture *gesture, uint32_t id)
{
	for (int i = 0; i < gesture->contact_count; i++)
		if (gesture->contacts[i].id == id)
			return &gesture->contacts[i];
	return nullptr;
}

static void add_contact(struct gesture *gesture, const struct bc_pointer_event *event,
			const struct bc_screen_info *screen, struct view *view)
{
	int side = get_shorter_side(screen);
	struct point position = { BC_FIXED(event->x) / side, BC_FIXED(event->y) / side };
	gesture->tap = gesture->contact_count ? TAP_NONE : find_edge(event, screen);
	gesture->start_position = position;
	gesture->start_time = event->time_ns;
	gesture->velocity = (struct rotation){};
	/* contact_count is never negative. */
	/* NOLINTNEXTLINE(clang-analyzer-security.ArrayBound) */
	gesture->contacts[gesture->contact_count++] = (struct contact){ event->id, position };
	view_drag(view, (struct rotation){}, BC_ONE);
}

static void move_contact(struct gesture *gesture, struct contact *contact, struct point movement,
			 int64_t duration, struct view *view)
{
	struct point old_position = contact->position;
	contact->position.x += movement.x;
	contact->position.y += movement.y;
	if (gesture->contact_count == 2) {
		struct point other = gesture->contacts[contact == gesture->contacts].position;
		view_drag(view, (struct rotation){},
			  bc_fixed_divide(get_distance(contact->position, other),
					  get_distance(old_position, other)));
		return;
	}
	if (gesture->tap &&
	    get_distance(contact->position, gesture->start_position) > MAX_TAP_DISTANCE)
		gesture->tap = TAP_NONE;
	struct rotation rotation = { movement.x * DEGREES_PER_SHORTER_SIDE,
				     movement.y * DEGREES_PER_SHORTER_SIDE };
	struct rotation *velocity = &gesture->velocity;
	velocity->right = filter_velocity(velocity->right, rotation.right, duration);
	velocity->down = filter_velocity(velocity->down, rotation.down, duration);
	view_drag(view, rotation, BC_ONE);
}

static enum edge_tap remove_contact(struct gesture *gesture, struct contact *contact,
				    const struct bc_pointer_event *event, int64_t rest_duration,
				    struct view *view)
{
	*contact = gesture->contacts[--gesture->contact_count];
	if (gesture->contact_count)
		return TAP_NONE;
	bool is_tap = gesture->tap && !event->cancelled &&
		      event->time_ns - gesture->start_time <= MAX_TAP_DURATION;
	bool has_inertia = !is_tap && !event->cancelled && rest_duration < VELOCITY_WINDOW;
	view_release(view, has_inertia ? gesture->velocity : (struct rotation){});
	return is_tap ? gesture->tap : TAP_NONE;
}

static void scroll(int steps, struct view *view)
{
	bc_fixed zoom = BC_ONE;
	for (int i = 0; i < abs(BC_CLAMP(steps, -MAX_SCROLL_STEPS, MAX_SCROLL_STEPS)); i++)
		zoom = (steps > 0 ? bc_fixed_multiply : bc_fixed_divide)(zoom,
									 ZOOM_PER_SCROLL_STEP);
	view_drag(view, (struct rotation){}, zoom);
	view_release(view, (struct rotation){});
}

enum edge_tap gesture_handle_event(struct gesture *gesture, const struct bc_event *event,
				   const struct bc_screen_info *screen, struct view *view)
{
	const struct bc_pointer_event *pointer = &event->pointer;
	struct contact *contact = find_contact(gesture, pointer->id);
	int64_t duration = BC_MAX(pointer->time_ns - gesture->last_event_time, 0);
	int side = get_shorter_side(screen);
	gesture->last_event_time = pointer->time_ns;
	if (event->type == BC_EVENT_POINTER_SCROLL)
		scroll(pointer->scroll_steps, view);
	else if (event->type == BC_EVENT_POINTER_DOWN && gesture->contact_count < MAX_CONTACT_COUNT)
		add_contact(gesture, pointer, screen, view);
	else if (event->type == BC_EVENT_POINTER_MOVE && contact)
		move_contact(gesture, contact,
			     (struct point){ pointer->dx / side, pointer->dy / side }, duration,
			     view);
	else if (event->type == BC_EVENT_POINTER_UP && contact)
		return remove_contact(gesture, contact, pointer, duration, view);
	return TAP_NONE;
}
