/* evdev devices: the keyboard lock, and pointer events on a 128x96 screen. */
#include "fake/card.h"
#include "fake/client.h"

#include <linux/kd.h>
#include <stdio.h>
#include <stdlib.h>

static void add_fb(void)
{
	fake_add_fb(32, (struct bc_format){ 4, { 16, 8 }, { 8, 8 }, { 0, 8 } });
}

static int update_options(void)
{
	return bc_display_update(client.display, &client.options, &client.error);
}

static void the_lock_grabs_every_device_with_keys_while_the_vt_is_active(void **)
{
	add_fb();
	const struct fake_input *keyboard = fake_add_input(0, FAKE_KEYBOARD);
	const struct fake_input *button = fake_add_input(1, FAKE_POWER_BUTTON);
	const struct fake_input *mouse = fake_add_input(2, FAKE_MOUSE);
	client.options.lock = true;
	assert_int_equal(client_open(), 0);
	assert_true(keyboard->grabbed && button->grabbed && !mouse->fd);
	assert_int_equal(bc_display_set_power(client.display, false, nullptr), 0);
	fake_send_input(keyboard, EV_KEY, KEY_A, 1);
	assert_idle();
	assert_true(keyboard->grabbed && button->grabbed);

	fake_switch_vt(1);
	client_run(50);
	assert_false(keyboard->fd || button->fd);
	fake_switch_vt(FAKE_VT);
	client_run(50);
	assert_true(keyboard->grabbed && button->grabbed);
	client.options.lock = false;
	assert_int_equal(update_options(), 0);
	assert_false(keyboard->fd || button->fd);
}

static void a_hotplugged_keyboard_is_grabbed_and_the_vt_locked_again(void **)
{
	add_fb();
	client.options.lock = true;
	client_start();
	for (int i = 0; i < 2; i++) {
		struct fake_input *keyboard = fake_add_input(0, FAKE_KEYBOARD);
		keyboard->denied = true; /* until udev sets its group */
		client_run(50);
		fake->vt.keyboard = K_UNICODE; /* Alt-SysRq-R */
		keyboard->denied = false;
		client_run(1100);
		assert_true(keyboard->grabbed);
		assert_int_equal(fake->vt.keyboard, K_OFF);
		fake_remove_input(keyboard);
		client_run(50);
		assert_int_equal(keyboard->fd, 0);
	}
}

static void a_grab_waits_at_most_a_second_for_held_keys(void **)
{
	add_fb();
	struct fake_input *released = fake_add_input(0, FAKE_KEYBOARD);
	struct fake_input *held = fake_add_input(1, FAKE_KEYBOARD);
	client.options.lock = released->key_is_down = held->key_is_down = true;
	client_start();
	assert_false(released->grabbed);
	released->key_is_down = false;
	client_run(50);
	assert_true(released->grabbed && !held->grabbed);
	client_run(1000);
	assert_true(held->grabbed);
}

static void assert_lock_fails(int code, const char *reason)
{
	client.options.lock = true;
	assert_int_equal(client_open(), code);
	assert_contains(client.error.message, reason);
	assert_console_restored();

	client.options.lock = false;
	client_start();
	client.options.lock = client.options.override_rotation = true;
	client.options.rotation = 90;
	assert_int_equal(update_options(), code);
	assert_contains(client.error.message, reason);
	client_run(50);
	assert_int_equal(client.info.screens[0].rotation, 0);
	assert_int_equal(fake->vt.keyboard, K_UNICODE);
	client.options.override_rotation = false;
	client_close();
}

static void a_lock_that_would_leave_a_key_working_is_an_error(void **)
{
	add_fb();
	struct fake_input *button = fake_add_input(1, FAKE_POWER_BUTTON);
	button->denied = true;
	assert_lock_fails(-EACCES, "/dev/input/event1 is not readable");
	button->denied = false;
	fake->vt.forbidden = true;
	assert_lock_fails(-EPERM, "cannot lock the keyboard: cannot acquire /dev/tty3");
	fake->vt.forbidden = false;
	fake_remove_input(button);
	assert_lock_fails(-ENODEV, "load the evdev module");
	assert_non_null(freopen("/dev/null", "r", stdin));
	fake->vt.unopenable = true;
	assert_lock_fails(-EPERM, "as over SSH");
	client.options.take_console = false;
	assert_lock_fails(-EINVAL, "requires take_console");
}

#ifdef BC_HAVE_INPUT

static struct fake_input *start_with_pointer(enum fake_input_type type)
{
	add_fb();
	struct fake_input *input = fake_add_input(0, type);
	client.options.pointer = true;
	client_start();
	return input;
}

static void end_frame(const struct fake_input *input)
{
	client.pointer_event_count = 0;
	fake_send_input(input, EV_SYN, SYN_REPORT, 0);
	client_run(1);
}

/* An x of -1 releases the slot. */
static void send_slot(const struct fake_input *input, int slot, int x, int y)
{
	fake_send_input(input, EV_ABS, ABS_MT_SLOT, slot);
	fake_send_input(input, EV_ABS, ABS_MT_TRACKING_ID, x < 0 ? -1 : slot);
	if (x >= 0) {
		fake_send_input(input, EV_ABS, ABS_MT_POSITION_X, x);
		fake_send_input(input, EV_ABS, ABS_MT_POSITION_Y, y);
	}
}

static struct bc_pointer_event assert_event(int index, enum bc_event_type type, int x, int y)
{
	assert_true(index < client.pointer_event_count);
	const struct bc_event *event = &client.pointer_events[index];
	assert_int_equal(event->type, type);
	assert_int_equal(event->pointer.x, x);
	assert_int_equal(event->pointer.y, y);
	return event->pointer;
}

/* Taps at a quarter of the device's width and three quarters of its height. */
static void assert_tap_maps_to(const struct fake_input *input, int screen, int x, int y)
{
	send_slot(input, 0, input->max_x / 4, input->max_y * 3 / 4);
	fake_send_input(input, EV_SYN, SYN_REPORT, 0);
	send_slot(input, 0, -1, 0);
	end_frame(input);
	assert_int_equal(assert_event(0, BC_EVENT_POINTER_DOWN, x, y).screen, screen);
	assert_false(assert_event(1, BC_EVENT_POINTER_UP, x, y).cancelled);
}

static void pointers_are_open_only_on_request_and_while_visible(void **)
{
	const struct fake_input *keyboard = fake_add_input(1, FAKE_KEYBOARD);
	const struct fake_input *panel = start_with_pointer(FAKE_PROTOCOL_B);
	assert_true(panel->fd && !panel->grabbed && !keyboard->fd &&
		    client.info.screens[0].has_touch);
	send_slot(panel, 0, 500, 500);
	end_frame(panel);
	fake_switch_vt(1);
	client_run(50);
	assert_true(assert_event(1, BC_EVENT_POINTER_UP, 64, 48).cancelled);
	assert_int_equal(panel->fd, 0);
	fake_switch_vt(FAKE_VT);
	client_run(50);
	assert_tap_maps_to(panel, 0, 32, 72);
	client.options.pointer = false;
	assert_int_equal(update_options(), 0);
	assert_int_equal(panel->fd, 0);
	client_run(1);
	assert_false(client.info.screens[0].has_touch);
}

static void each_contact_keeps_its_id_and_unplugging_cancels_it(void **)
{
	struct fake_input *panel = start_with_pointer(FAKE_PROTOCOL_B);
	send_slot(panel, 0, 0, 0);
	send_slot(panel, 2, 1000, 1000);
	end_frame(panel);
	uint32_t first_id = assert_event(0, BC_EVENT_POINTER_DOWN, 0, 0).id;
	uint32_t second_id = assert_event(1, BC_EVENT_POINTER_DOWN, 127, 95).id;
	assert_int_not_equal(first_id, second_id);

	int64_t time = fake->now;
	send_slot(panel, 0, -1, 0);
	fake_send_input(panel, EV_ABS, ABS_MT_SLOT, 2);
	fake_send_input(panel, EV_ABS, ABS_MT_POSITION_X, 500);
	fake_send_input(panel, EV_ABS, ABS_MT_POSITION_Y, 750);
	end_frame(panel);
	assert_int_equal(assert_event(0, BC_EVENT_POINTER_UP, 0, 0).id, first_id);
	struct bc_pointer_event move = assert_event(1, BC_EVENT_POINTER_MOVE, 64, 72);
	assert_true(move.id == second_id && move.kind == BC_POINTER_TOUCH);
	assert_true(move.dx == -64 * BC_ONE && move.dy == -24 * BC_ONE);
	assert_in_range(time - move.time_ns, 0, 1000);

	fake_remove_input(panel);
	client_run(1);
	assert_true(assert_event(2, BC_EVENT_POINTER_UP, 64, 72).cancelled);
}

static void touch_follows_the_rotation(void **)
{
	const int expected[4][2] = { { 32, 72 }, { 72, 96 }, { 96, 24 }, { 24, 32 } };
	const struct fake_input *panel = start_with_pointer(FAKE_PROTOCOL_B);
	client.options.override_rotation = true;
	for (int i = 0; i < 4; i++) {
		client.options.rotation = 90 * i;
		assert_int_equal(update_options(), 0);
		assert_tap_maps_to(panel, 0, expected[i][0], expected[i][1]);
	}
}

static void udev_replaces_the_rotation_and_the_option_replaces_udev(void **)
{
	client.options.override_rotation = true;
	client.options.rotation = 180;
	struct fake_input *panel = start_with_pointer(FAKE_PROTOCOL_B);
	panel->calibration_matrix = "0 1 0 1 0 0";
	assert_tap_maps_to(panel, 0, 96, 24);
	panel->calibration_matrix = "-0.500000 0 +.75  0.0 2.5e-1 0.1250000000000000000001";
	assert_tap_maps_to(panel, 0, 80, 30);
	assert_string_equal(client.log, "");

	const char *const invalid[] = { "1 0 0 0 1", "1 0 0 0 1 0 0", "1e99 0 0 0 1 0",
					"nan 0 0 0 1 0" };
	for (int i = 0; i < 4; i++) {
		panel->calibration_matrix = invalid[i];
		assert_tap_maps_to(panel, 0, 96, 24);
		assert_contains(client.log, invalid[i]);
	}

	panel->calibration_matrix = "0 1 0 1 0 0";
	client.options.touch_matrix[0] = client.options.touch_matrix[4] = BC_ONE / 2;
	assert_int_equal(update_options(), 0);
	assert_tap_maps_to(panel, 0, 16, 36);
	client.options.touch_matrix[2] = 2000 * BC_ONE;
	assert_int_equal(update_options(), -EINVAL);
	assert_contains(client.error.message, "touch_matrix");
}

#ifdef BC_HAVE_DRM
static void touch_maps_to_the_named_then_the_matching_then_the_built_in_screen(void **)
{
	struct fake_card *card = fake_add_card(0);
	card->connectors[1].connection = card->connectors[2].connection = DRM_MODE_CONNECTED;
	card->connectors[1].modes[0] = (struct fake_mode){ 80, 60, 60, DRM_MODE_TYPE_PREFERRED };
	card->connectors[2].modes[0] = (struct fake_mode){ 48, 64, 60, DRM_MODE_TYPE_PREFERRED };
	card->connectors[2].type = DRM_MODE_CONNECTOR_DSI;
	card->connectors[2].orientation = "Right Side Up";
	struct fake_input *panel = start_with_pointer(FAKE_PROTOCOL_B);
	assert_tap_maps_to(panel, 2, 48, 36);
	client_close();
	panel->max_x = 80;
	panel->max_y = 60;
	client_start();
	assert_tap_maps_to(panel, 1, 20, 45);
	panel->output = "HDMI-A-1";
	assert_tap_maps_to(panel, 0, 32, 72);
	client.options.touch_connector = "dsi-1";
	assert_int_equal(update_options(), 0);
	client_run(1);
	assert_true(client.info.screens[2].has_touch && !client.info.screens[1].has_touch);
	assert_tap_maps_to(panel, 2, 48, 36);
}
#endif

static void send_protocol_a_contact(const struct fake_input *input, int x, int y, int size)
{
	fake_send_input(input, EV_ABS, ABS_MT_POSITION_X, x);
	fake_send_input(input, EV_ABS, ABS_MT_POSITION_Y, y);
	fake_send_input(input, EV_ABS, ABS_MT_TOUCH_MAJOR, size);
	fake_send_input(input, EV_SYN, SYN_MT_REPORT, 0);
}

static void protocol_a_contacts_are_tracked_by_distance_also_under_the_lock(void **)
{
	client.options.lock = true;
	const struct fake_input *panel = start_with_pointer(FAKE_PROTOCOL_A);
	assert_true(panel->grabbed);
	send_protocol_a_contact(panel, 250, 250, 9);
	end_frame(panel);
	uint32_t first_id = assert_event(0, BC_EVENT_POINTER_DOWN, 32, 24).id;

	send_protocol_a_contact(panel, 750, 750, 9);
	send_protocol_a_contact(panel, 250, 375, 9);
	end_frame(panel);
	uint32_t second_id = assert_event(0, BC_EVENT_POINTER_DOWN, 96, 72).id;
	assert_int_equal(assert_event(1, BC_EVENT_POINTER_MOVE, 32, 36).id, first_id);

	send_protocol_a_contact(panel, 250, 375, 0);
	send_protocol_a_contact(panel, 750, 750, 9);
	end_frame(panel);
	assert_int_equal(client.pointer_event_count, 1);
	assert_int_equal(assert_event(0, BC_EVENT_POINTER_UP, 32, 36).id, first_id);

	fake_send_input(panel, EV_SYN, SYN_MT_REPORT, 0);
	end_frame(panel);
	assert_int_equal(assert_event(0, BC_EVENT_POINTER_UP, 96, 72).id, second_id);
}

static void single_touch_panels_rotate_and_touchpads_do_not(void **)
{
	const struct fake_input *pad = fake_add_input(1, FAKE_TOUCHPAD);
	client.options.override_rotation = true;
	client.options.rotation = 180;
	const struct fake_input *inputs[] = { start_with_pointer(FAKE_SINGLE_TOUCH), pad };
	for (int i = 0; i < 2; i++) {
		fake_send_input(inputs[i], EV_ABS, ABS_X, 500);
		fake_send_input(inputs[i], EV_ABS, ABS_Y, 250);
		fake_send_input(inputs[i], EV_KEY, BTN_TOUCH, 1);
		end_frame(inputs[i]);
		assert_int_equal(assert_event(0, BC_EVENT_POINTER_DOWN, 64, i ? 24 : 72).kind,
				 i ? BC_POINTER_TOUCHPAD : BC_POINTER_TOUCH);
	}
}

static void a_mouse_drags_past_the_edge_and_scrolls_without_allocating(void **)
{
	const struct fake_input *mouse = start_with_pointer(FAKE_MOUSE);
	fake_send_input(mouse, EV_REL, REL_Y, -5000);
	end_frame(mouse);
	assert_int_equal(client.pointer_event_count, 0);
	fake_send_input(mouse, EV_KEY, BTN_LEFT, 1);
	end_frame(mouse);
	assert_int_equal(assert_event(0, BC_EVENT_POINTER_DOWN, 64, 0).kind, BC_POINTER_MOUSE);
	int allocation_count = fake->allocations;
	for (int i = 0; i < 100; i++) {
		fake_send_input(mouse, EV_REL, REL_X, 800);
		fake_send_input(mouse, EV_REL, REL_WHEEL, -2);
		end_frame(mouse);
		assert_true(llabs(assert_event(0, BC_EVENT_POINTER_MOVE, 127, 0).dx - 96 * BC_ONE) <
			    800);
		assert_int_equal(assert_event(1, BC_EVENT_POINTER_SCROLL, 127, 0).scroll_steps, -2);
	}
	assert_int_equal(fake->allocations, allocation_count);
}

#endif

int main(void)
{
	const struct CMUnitTest tests[] = {
		CLIENT_TEST(the_lock_grabs_every_device_with_keys_while_the_vt_is_active),
		CLIENT_TEST(a_hotplugged_keyboard_is_grabbed_and_the_vt_locked_again),
		CLIENT_TEST(a_grab_waits_at_most_a_second_for_held_keys),
		CLIENT_TEST(a_lock_that_would_leave_a_key_working_is_an_error),
#ifdef BC_HAVE_INPUT
		CLIENT_TEST(pointers_are_open_only_on_request_and_while_visible),
		CLIENT_TEST(each_contact_keeps_its_id_and_unplugging_cancels_it),
		CLIENT_TEST(touch_follows_the_rotation),
		CLIENT_TEST(udev_replaces_the_rotation_and_the_option_replaces_udev),
#ifdef BC_HAVE_DRM
		CLIENT_TEST(touch_maps_to_the_named_then_the_matching_then_the_built_in_screen),
#endif
		CLIENT_TEST(protocol_a_contacts_are_tracked_by_distance_also_under_the_lock),
		CLIENT_TEST(single_touch_panels_rotate_and_touchpads_do_not),
		CLIENT_TEST(a_mouse_drags_past_the_edge_and_scrolls_without_allocating),
#endif
	};
	return cmocka_run_group_tests(tests, nullptr, nullptr);
}
