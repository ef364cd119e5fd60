/* The view and gestures. They are not in the library, so their source is included. */
/* NOLINTBEGIN(bugprone-suspicious-include) */
#include "app/input/gesture.c"
#include "app/input/view.c"
/* NOLINTEND(bugprone-suspicious-include) */

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

#define YEAR (31557600 * BC_SECOND)
#define FRAME_PERIOD (BC_SECOND / 60)
#define EPSILON (BC_ONE / 100000)

static const struct bc_motion turntable = { .angles = { BC_FIXED(20), BC_FIXED(30), 0 },
					    .spin = { 0, BC_FIXED(30), 0 } };

static struct view create_view(const struct bc_motion *motion)
{
	struct view view = {};
	view_reset(&view, motion);
	return view;
}

static bc_fixed get_field_of_view(const struct view *view)
{
	struct bc_camera camera = { .distance = BC_FIXED(3), .fov = BC_FIXED(40) };
	view_apply_zoom(view, &camera);
	return camera.fov;
}

static bc_fixed get_max_difference(struct bc_transform a, struct bc_transform b)
{
	bc_fixed max = 0;
	for (int i = 0; i < 12; i++)
		max = BC_MAX(max, llabs(a.m[i / 4][i % 4] - b.m[i / 4][i % 4]));
	return max;
}

static bc_fixed get_difference_from_angles(const struct view *view, int x, int y)
{
	struct bc_vec3 angles = { BC_FIXED(x), BC_FIXED(y), 0 };
	return get_max_difference(view_get_transform(view), bc_transform_rotation(angles));
}

static void advance_by(struct view *view, int64_t time)
{
	for (int64_t end = view->now + time; view->now < end;)
		view_advance(view, view->now + FRAME_PERIOD);
}

static int64_t get_random_below(uint64_t *state, int64_t limit)
{
	*state = *state * 6364136223846793005u + 1442695040888963407u;
	return (int64_t)(*state >> 4) % limit;
}

static void changing_the_motion_causes_no_jump_or_shear(void **)
{
	uint64_t seed = 1;
	struct bc_motion motion = turntable;
	motion.pivot.x = BC_ONE / 3;
	motion.position.y = BC_ONE / 2;
	struct view view = create_view(&motion);
	for (int i = 0; i < 5000; i++) {
		view_advance(&view,
			     view.now + get_random_below(&seed, i % 251 ? BC_SECOND : 10 * YEAR));
		struct bc_transform before = view_get_transform(&view);
		bc_fixed *spins[] = { &motion.spin.x, &motion.spin.y, &motion.spin.z };
		*spins[i % 3] = get_random_below(&seed, BC_FIXED(2000)) - BC_FIXED(1000);
		motion.tumble = get_random_below(&seed, 101) < 50;
		if (get_random_below(&seed, 101) < 50)
			view_set_motion(&view, &motion);
		else
			view_toggle_axis(&view, i % 3);
		view.paused = get_random_below(&seed, 101) < 10;
		assert_true(get_max_difference(before, view_get_transform(&view)) < EPSILON);
		view_rotate(&view, (struct rotation){ BC_FIXED(5), BC_FIXED(-5) });
	}
	struct bc_transform last = view_get_transform(&view);
	last.m[0][3] = last.m[1][3] = last.m[2][3] = 0;
	assert_true(get_max_difference(last, orthonormalize(last)) < EPSILON / 100);
}

static void a_pause_stops_the_motion_time(void **)
{
	struct view view = create_view(&turntable);
	view.paused = true;
	assert_true(view_get_deadline(&view) == NEVER);
	view_advance(&view, YEAR);
	view.paused = false;
	view_advance(&view, YEAR + BC_SECOND);
	assert_true(get_difference_from_angles(&view, 20, 60) < EPSILON);
}

static void a_rotation_is_in_screen_space_for_any_orientation(void **)
{
	for (int i = 0; i < 8; i++) {
		struct bc_motion motion = { .angles = { i & 1 ? BC_FIXED(180) : 0, 0, 0 },
					    .spin = { i & 2 ? BC_ONE : 0, 0, 0 },
					    .tumble = i & 4 };
		struct view view = create_view(&motion);
		view_rotate(&view, (struct rotation){ BC_FIXED(10), BC_FIXED(10) });
		struct bc_vec3 near = { 0, 0, i & 1 ? -BC_ONE : BC_ONE };
		near = bc_transform_point(view_get_transform(&view), near);
		assert_true(near.x > BC_ONE / 10 && near.y < -BC_ONE / 10);
	}
}

static const struct bc_screen_info landscape = { .width = 800, .height = 400 };

static enum edge_tap send_event(struct gesture *gesture, struct view *view, enum bc_event_type type,
				struct bc_pointer_event pointer)
{
	pointer.time_ns = view->now;
	return gesture_handle_event(gesture, &(struct bc_event){ .type = type, .pointer = pointer },
				    &landscape, view);
}

/* Drags a finger from the center in ten frames, right and down by distance pixels. */
static void swipe(struct gesture *gesture, struct view *view, int distance)
{
	struct bc_pointer_event finger = {
		.x = 400, .y = 200, .dx = BC_FIXED(distance) / 10, .dy = BC_FIXED(distance) / 10
	};
	for (int i = 0; i <= 10; i++) {
		send_event(gesture, view, i ? BC_EVENT_POINTER_MOVE : BC_EVENT_POINTER_DOWN,
			   finger);
		advance_by(view, FRAME_PERIOD);
	}
}

static void lift_finger(struct gesture *gesture, struct view *view)
{
	assert_int_equal(
		send_event(gesture, view, BC_EVENT_POINTER_UP, (struct bc_pointer_event){}),
		TAP_NONE);
}

static void a_drag_across_the_shorter_side_rotates_by_180_degrees(void **)
{
	struct view view = create_view(&turntable);
	swipe(&(struct gesture){}, &view, 100);
	assert_true(get_difference_from_angles(&view, 65, 75) < EPSILON);
}

static void only_a_short_still_touch_at_an_edge_is_a_tap(void **)
{
	static const struct {
		enum edge_tap expected;
		int x, rotation, movement, duration_ms;
		enum bc_pointer_kind kind;
		bool cancelled;
	} cases[] = {
		{ TAP_LEFT_EDGE, .x = 0 },
		{ TAP_LEFT_EDGE, .x = 119, .movement = 10, .duration_ms = 300 },
		{ TAP_NONE, .x = 120 },
		{ TAP_NONE, .x = 679 },
		{ TAP_RIGHT_EDGE, .x = 680 },
		{ TAP_RIGHT_EDGE, .x = 340, .rotation = 90 },
		{ TAP_NONE, .x = 100, .rotation = 270 },
		{ TAP_NONE, .movement = 30 },
		{ TAP_NONE, .duration_ms = 1000 },
		{ TAP_NONE, .kind = BC_POINTER_MOUSE },
		{ TAP_NONE, .cancelled = true },
	};
	for (size_t i = 0; i < BC_COUNT(cases); i++) {
		struct view view = create_view(&turntable);
		struct gesture gesture = {};
		struct bc_screen_info screen = landscape;
		screen.rotation = cases[i].rotation;
		struct bc_event event = { .type = BC_EVENT_POINTER_DOWN,
					  .pointer = { .kind = cases[i].kind,
						       .x = cases[i].x,
						       .dy = BC_FIXED(cases[i].movement),
						       .cancelled = cases[i].cancelled } };
		gesture_handle_event(&gesture, &event, &screen, &view);
		event.type = BC_EVENT_POINTER_MOVE;
		gesture_handle_event(&gesture, &event, &screen, &view);
		event.type = BC_EVENT_POINTER_UP;
		event.pointer.time_ns = cases[i].duration_ms * BC_MILLISECOND;
		assert_int_equal(gesture_handle_event(&gesture, &event, &screen, &view),
				 cases[i].expected);
	}
}

static void inertia_decays_and_the_spin_resumes_upright(void **)
{
	struct view view = create_view(&turntable);
	struct gesture gesture = {};
	swipe(&gesture, &view, 100);
	lift_finger(&gesture, &view);
	struct bc_transform at_release = view_get_transform(&view);
	advance_by(&view, 3 * BC_SECOND);
	assert_true(get_max_difference(at_release, view_get_transform(&view)) > BC_ONE / 4);
	assert_true(view_get_deadline(&view) > view.now);

	for (int i = 0; i < 600; i++) {
		struct bc_transform before = view_get_transform(&view);
		advance_by(&view, FRAME_PERIOD);
		assert_true(get_max_difference(before, view_get_transform(&view)) < BC_ONE / 10);
	}
	assert_true(view_get_deadline(&view) == view.now);
	assert_true(llabs(view_get_transform(&view).m[1][1] - bc_motion_at(&turntable, 0).m[1][1]) <
		    EPSILON);
}

static void a_release_at_rest_has_no_inertia(void **)
{
	struct view view = create_view(&(struct bc_motion){});
	struct gesture gesture = {};
	swipe(&gesture, &view, 100);
	advance_by(&view, BC_SECOND);
	lift_finger(&gesture, &view);
	advance_by(&view, 10 * BC_SECOND);
	assert_true(get_difference_from_angles(&view, 45, 45) < EPSILON);
	assert_true(view_get_deadline(&view) == NEVER);
}

static void a_stuck_contact_times_out(void **)
{
	struct view view = create_view(&turntable);
	swipe(&(struct gesture){}, &view, 0);
	assert_true(view_get_deadline(&view) > view.now);
	advance_by(&view, 60 * BC_SECOND);
	assert_true(view_get_deadline(&view) == view.now);
}

static void a_pinch_zooms_and_other_contacts_have_no_effect(void **)
{
	struct view view = create_view(&turntable);
	struct gesture gesture = {};
	const struct {
		enum bc_event_type type;
		struct bc_pointer_event pointer;
	} steps[] = {
		{ BC_EVENT_POINTER_DOWN, { .id = 1 } },
		{ BC_EVENT_POINTER_DOWN, { .id = 2, .x = 100 } },
		{ BC_EVENT_POINTER_MOVE, { .id = 2, .dx = BC_FIXED(20), .dy = BC_FIXED(160) } },
		{ BC_EVENT_POINTER_DOWN, { .id = 3, .x = 700 } },
		{ BC_EVENT_POINTER_MOVE, { .id = 3, .dx = BC_FIXED(50) } },
		{ BC_EVENT_POINTER_UP, { .id = 2 } },
		{ BC_EVENT_POINTER_UP, { .id = 3 } },
		{ BC_EVENT_POINTER_UP, { .id = 1 } },
	};
	for (size_t i = 0; i < BC_COUNT(steps); i++)
		assert_int_equal(send_event(&gesture, &view, steps[i].type, steps[i].pointer),
				 TAP_NONE);
	assert_true(llabs(get_field_of_view(&view) - BC_FIXED(20)) < BC_ONE / 1000);
	assert_true(get_difference_from_angles(&view, 20, 30) < EPSILON);

	send_event(&gesture, &view, BC_EVENT_POINTER_SCROLL,
		   (struct bc_pointer_event){ .scroll_steps = INT32_MAX });
	assert_true(get_field_of_view(&view) == BC_FIXED(5));
	advance_by(&view, 10 * BC_SECOND);
	assert_true(get_field_of_view(&view) == BC_FIXED(40));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(changing_the_motion_causes_no_jump_or_shear),
		cmocka_unit_test(a_pause_stops_the_motion_time),
		cmocka_unit_test(a_rotation_is_in_screen_space_for_any_orientation),
		cmocka_unit_test(a_drag_across_the_shorter_side_rotates_by_180_degrees),
		cmocka_unit_test(only_a_short_still_touch_at_an_edge_is_a_tap),
		cmocka_unit_test(inertia_decays_and_the_spin_resumes_upright),
		cmocka_unit_test(a_release_at_rest_has_no_inertia),
		cmocka_unit_test(a_stuck_contact_times_out),
		cmocka_unit_test(a_pinch_zooms_and_other_contacts_have_no_effect),
	};
	return cmocka_run_group_tests_name("view", tests, nullptr, nullptr);
}
