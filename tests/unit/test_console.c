/* The VT, its keys, the console-restore process, and fault injection into every system call. */
#include "fake/card.h"
#include "fake/client.h"

#include "display/input/key_decoder.h"

#include <fcntl.h>
#include <linux/kd.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <termios.h>
#include <unistd.h>

#define TIMEOUT_MS 60000

static void add_fb(void)
{
	fake_add_fb(32, (struct bc_format){ 4, { 16, 8 }, { 8, 8 }, { 0, 8 } });
}

static void add_spi_panel(void)
{
	add_fb();
	fake->fb.bus = "spi";
}

static void add_best_device(void)
{
#ifdef BC_HAVE_DRM
	fake_add_card(0)->has_damage_clips = true;
#else
	add_fb();
#endif
}

static bool holds_device(void)
{
	return fake->cards[0].fd || fake->fb.fd;
}

static void switch_to(int number)
{
	fake_switch_vt(number);
	client_run(50);
}

static void two_hundred_switches_leak_nothing(void **)
{
	add_best_device();
	client_start();
	int descriptor_count = fake_count_descriptors();
	for (int i = 0; i < 100; i++) {
		switch_to(1);
		assert_int_equal(fake->vt.active, 1);
		assert_false(client.info.visible || holds_device());
		int frame_counts = client.frame_counts[0];
		switch_to(FAKE_VT);
		assert_true(client.info.visible && client.frame_counts[0] > frame_counts);
	}
	assert_int_equal(fake_count_descriptors(), descriptor_count);
}

static void a_hidden_display_never_wakes(void **)
{
	add_best_device();
	client_start();
	switch_to(1);
	fake_switch_vt(FAKE_VT);
	switch_to(2);
	assert_int_equal(fake->vt.active, 2);
	assert_contains(client.info.state, "another console");
	fake_send_uevent("drm", true);
	client_run(100);
	client.wakeup_count = 0;
	client_run(60000);
	assert_int_equal(client.wakeup_count, 0);
	assert_false(holds_device());
}

static void the_vt_is_activated_and_the_previous_one_restored(void **)
{
	add_best_device();
	fake->vt.active = 1;
	client_start();
	assert_int_equal(fake->vt.active, FAKE_VT);
	assert_int_equal(fake->vt.mode, KD_GRAPHICS);
	client_close();
	assert_int_equal(fake->vt.active, 1);
}

static void a_switch_that_is_pending_at_exit_happens(void **)
{
	add_best_device();
	client_start();
	fake_switch_vt(5);
	client_close();
	assert_int_equal(fake->vt.active, 5);
}

static void detach_stdin(void)
{
	assert_non_null(freopen("/dev/null", "r", stdin));
}

static tcflag_t get_local_flags(void)
{
	struct termios settings;
	assert_int_equal(tcgetattr(fake->vt.terminal_fd, &settings), 0);
	return settings.c_lflag;
}

static void a_foreign_vt_is_acquired_only_in_text_mode(void **)
{
	add_best_device();
	detach_stdin();
	client_start();
	assert_int_equal(fake->vt.mode, KD_GRAPHICS);
	assert_true(get_local_flags() & ECHO);
	client_close();
	assert_console_restored();
	fake->vt.mode = KD_GRAPHICS;
	client.options.output = fake->fb.present ? BC_OUTPUT_FBDEV : BC_OUTPUT_DRM;
	client_start();
	assert_true(client.info.visible);
	client_close();
	assert_int_equal(fake->vt.mode, KD_GRAPHICS);
	fake->vt.mode = KD_TEXT;
}

static void auto_never_draws_over_a_desktop(void **)
{
	add_fb();
	detach_stdin();
	fake->vt.mode = KD_GRAPHICS;
	assert_int_equal(client_open(), -EBUSY);
	add_best_device();
	assert_int_equal(client_open(), -EBUSY);
	assert_contains(client.error.message, "switch to a text console");

	/* A user who cannot inspect the VT has only the environment to go by. */
	fake->vt.mode = KD_TEXT;
	fake->vt.unopenable = true;
	setenv("DISPLAY", ":0", 1);
	assert_int_equal(client_open(), -EBUSY);
	setenv("DISPLAY", "localhost:10.0", 1);
	client_start();
	client_close();
	setenv("DISPLAY", ":0", 1);
	fake->vt.unopenable = false;
	client_start();
	assert_true(client.info.visible);
}

static void auto_can_fall_back_to_memory_in_the_requested_size(void **)
{
	client.options.fallback_to_memory = true;
	client.options.width = client.options.height = 48;
	assert_int_equal(client_open(), 0);
	bc_display_get_info(client.display, &client.info);
	assert_int_equal(client.info.output, BC_OUTPUT_MEMORY);
	assert_int_equal(client.info.screens[0].width, 48);
	assert_console_restored();
}

static void a_kernel_without_vts_ignores_the_vt_number(void **)
{
	add_best_device();
	detach_stdin();
	const struct fake_input *keyboard = fake_add_input(0, FAKE_KEYBOARD);
	client.options.vt = FAKE_VT;
	client.options.lock = fake->vt.unsupported = true;
	client_start();
	assert_true(client.info.visible && keyboard->grabbed);
}

static void a_forbidden_vt_is_an_error_only_when_named(void **)
{
	add_best_device();
	fake->vt.forbidden = true;
	client_start();
	assert_true(client.info.visible);
	assert_contains(client.log, "controlling terminal");
	client_close();
	client.options.vt = FAKE_VT;
	assert_int_equal(client_open(), -EPERM);
	client.options.vt = 64;
	assert_int_equal(client_open(), -EINVAL);
}

static void type_text(const char *text)
{
	struct pollfd terminal = { .fd = fake->vt.terminal_fd, .events = POLLIN };
	assert_int_equal(write(fake->vt.keyboard_fd, text, strlen(text)), strlen(text));
	assert_int_equal(poll(&terminal, 1, TIMEOUT_MS), 1);
}

static void keys_arrive_and_none_is_left_for_the_shell(void **)
{
	add_fb();
	client_start();
	const char *const chunks[] = { "q", "\033", "[A", "\033" };
	for (int i = 0; i < 4; i++) {
		type_text(chunks[i]);
		client_run(i < 3 ? 20 : 200);
	}
	const uint32_t expected[] = { 'q', BC_KEY_UP, BC_KEY_ESCAPE };
	assert_int_equal(client.key_count, 3);
	assert_memory_equal(client.keys, expected, sizeof expected);
	type_text("reboot\n");
	client_close();
	assert_int_equal(poll(&(struct pollfd){ fake->vt.terminal_fd, POLLIN, 0 }, 1, 0), 0);
}

static void a_named_vt_is_reacquired_after_a_hangup(void **)
{
	add_fb();
	client.options.vt = FAKE_VT;
	client_start();
	for (int count = 1; count < 4; count++) {
		fake_hang_up();
		client_run(50);
		assert_int_equal(get_local_flags() & (ICANON | ECHO), 0);
		type_text("q");
		client_run(50);
		assert_int_equal(client.key_count, count);
	}
	fake_hang_up();
	fake->vt.unopenable = true;
	struct bc_event event;
	assert_int_equal(bc_display_dispatch(client.display, &event, &client.error), -EACCES);
	assert_contains(client.error.message, "/dev/tty3 was hung up");
	fake->vt.unopenable = false;
}

static void any_other_vt_leaves_its_keys_to_the_next_login(void **)
{
	add_fb();
	client_start();
	fake_hang_up();
	client_run(50);
	type_text("root\n");
	assert_true(count_frames(50) > 0);
	assert_int_equal(client.key_count, 0);
	assert_true(get_local_flags() & ECHO);
}

static void sequences_decode_alike_however_they_are_split(void **)
{
	const char text[] = "a\033[B\033OC\033[1;5D\033[[A\033[15~\033qé\xff€\033\033[Az\033\033";
	const uint32_t expected[] = { 'a',           BC_KEY_DOWN,  BC_KEY_RIGHT, BC_KEY_LEFT,
				      0xe9,          0x20ac,       BC_KEY_UP,    'z',
				      BC_KEY_ESCAPE, BC_KEY_ESCAPE };
	for (size_t chunk_size = 1; chunk_size < sizeof text; chunk_size++) {
		struct bc_key_decoder keys = {};
		uint32_t result[sizeof text];
		size_t count = 0;
		for (size_t i = 0; i < sizeof text - 1; i++) {
			keys.bytes[keys.count++] = text[i];
			bool last = i == sizeof text - 2;
			while ((last || i % chunk_size == 0) &&
			       bc_key_decoder_pop(&keys, !last, &result[count]))
				count++;
		}
		assert_int_equal(count * sizeof *result, sizeof expected);
		assert_memory_equal(result, expected, sizeof expected);
	}
}

static void the_lock_disables_the_vt_keyboard_until_cleared(void **)
{
	add_fb();
	client.options.lock = true;
	client_start();
	assert_int_equal(fake->vt.keyboard, K_OFF);
	type_text("q");
	client_run(100);
	assert_int_equal(client.key_count, 0);
	client.options.lock = false;
	for (int ignore = 1; ignore >= 0; ignore--) {
		client.options.ignore_signal_keys = ignore;
		assert_int_equal(bc_display_update(client.display, &client.options, nullptr), 0);
		assert_int_equal(fake->vt.keyboard, K_UNICODE);
		assert_int_equal(get_local_flags() & ISIG, ignore ? 0 : ISIG);
	}
}

static void suspending_releases_the_console_until_resumed(void **)
{
	add_best_device();
	client.options.lock = true;
	client_start();
	bc_display_suspend(client.display, true);
	client_run(10000);
	assert_console_restored();
	assert_false(holds_device());
	bc_display_suspend(client.display, false);
	client_run(100);
	assert_true(client.info.visible && holds_device());
	assert_int_equal(fake->vt.keyboard, K_OFF);
}

static void wait_for_restore(void)
{
	const volatile char *switching = &fake->vt.switching.mode;
	for (int waited = 0; *switching != VT_AUTO && waited < TIMEOUT_MS; waited++)
		usleep(1000);
	assert_console_restored();
}

static void the_console_is_restored_after_the_process_group_is_killed(void **)
{
	add_fb();
	client.options.lock = true;
	pid_t child = fork();
	if (child == 0) {
		if (setpgid(0, 0) == 0 && client_open() == 0 && fake->vt.keyboard == K_OFF)
			kill(0, SIGKILL);
		_exit(1);
	}
	int status = 0;
	assert_int_equal(waitpid(child, &status, 0), child);
	assert_true(WIFSIGNALED(status));
	fake->fb.fd = fake->fb.mapped = 0;
	wait_for_restore();
}

static void termios_is_restored_after_a_hangup_and_sigkill(void **)
{
	add_fb();
	client.options.vt = FAKE_VT;
	int channel[2];
	char byte = 0;
	assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM, 0, channel), 0);
	pid_t child = fork();
	if (child == 0) {
		struct bc_event event;
		close(fake->vt.keyboard_fd);
		if (client_open() < 0 || write(channel[1], "", 1) != 1 ||
		    read(channel[1], &byte, 1) != 1)
			_exit(1);
		while (bc_display_dispatch(client.display, &event, nullptr) > 0)
			continue;
		if (write(channel[1], "", 1) == 1)
			pause();
		_exit(1);
	}
	close(channel[1]);
	assert_int_equal(read(channel[0], &byte, 1), 1);
	fake_hang_up();
	assert_int_equal(write(channel[0], "", 1), 1);
	assert_int_equal(read(channel[0], &byte, 1), 1);
	tcflag_t flags_while_running = get_local_flags();
	kill(child, SIGKILL);
	assert_int_equal(waitpid(child, nullptr, 0), child);
	close(channel[0]);
	assert_int_equal(flags_while_running & (ICANON | ECHO), 0);
	fake->fb.fd = fake->fb.mapped = 0;
	wait_for_restore();
}

static void text_mode_is_deferred_for_a_successor_without_a_vt(void **)
{
	add_fb();
	client_start();
	bc_display_hand_over(client.display, 5000);
	memset(fake->fb.memory, 0, sizeof fake->fb.memory);
	client_run(100);
	assert_true(client.closed);
	client_close();
	assert_int_equal(fake->vt.mode, KD_GRAPHICS);
	fake_switch_vt(2);
	wait_for_restore();
	assert_int_equal(fake->vt.active, 2);
}

static void restore_resets_an_unusable_console(void **)
{
	struct termios raw;
	tcgetattr(fake->vt.terminal_fd, &raw);
	cfmakeraw(&raw);
	tcsetattr(fake->vt.terminal_fd, TCSANOW, &raw);
	fake->vt.mode = KD_GRAPHICS;
	fake->vt.keyboard = K_RAW;
	fake->vt.forbidden = true;
	assert_int_equal(bc_console_restore(0, &client.error), -EPERM);
	assert_contains(client.error.message, "as root");
	fake->vt.forbidden = false;
	detach_stdin();
	assert_int_equal(bc_console_restore(0, &client.error), 0);
	assert_console_restored();
}

static void assert_invalid(struct bc_display_options invalid)
{
	struct bc_display *other = nullptr;
	invalid.output = BC_OUTPUT_MEMORY;
	assert_int_equal(bc_display_open(&invalid, &other, nullptr), -EINVAL);
	assert_int_equal(bc_display_update(client.display, &invalid, nullptr), -EINVAL);
}

static void invalid_options_are_rejected_and_null_means_the_defaults(void **)
{
	client.options = (struct bc_display_options){ .output = BC_OUTPUT_MEMORY, .width = 8 };
	assert_int_equal(client_open(), 0);
	assert_invalid((struct bc_display_options){ .width = -4 });
	assert_invalid((struct bc_display_options){ .height = BC_MAX_FRAME_SIZE + 1 });
	assert_invalid((struct bc_display_options){ .format.bytes = 7 });
	assert_int_equal(bc_display_update(client.display, nullptr, nullptr), 0);
	bc_display_get_info(client.display, &client.info);
	assert_int_equal(client.info.screens[0].width, 1920);
}

/* Returns false if the run made fewer than call system calls. */
static bool run_failing(void (*add_device)(void), int call, int code)
{
	client_set_up(nullptr);
	add_device();
	if (add_device == add_fb) {
		fake_add_input(0, FAKE_KEYBOARD);
		fake_add_input(1, FAKE_MOUSE);
	}
	client.options.pointer = client.options.lock = client.is_static = true;
	fake->calls = 0;
	fake->failing_call = call;
	fake->failing_errno = code;
	int err = client_open();
	assert_true(err == 0 || (code != EINTR && client.error.message[0]));
	if (err == 0) {
		client.is_static = false;
		client_run(40);
		client.is_static = true;
		fake_send_uevent("drm", true);
		client_run(60);
		assert_int_equal(bc_format_from_name("xbgr8888", &client.options.format), 0);
		(void)bc_display_update(client.display, &client.options, nullptr);
		client_run(40);
		/* The display recovers from any failure. */
		if (fake->calls >= call)
			client_run(7000);
		assert_true(client.info.visible && !client.needs_redraw[0]);
#ifdef BC_HAVE_DRM
		if (fake->cards[0].present && code == EINTR)
			assert_panel_shows(&fake->cards[0], 0, 0);
#endif
	}
	client_tear_down(nullptr);
	return fake->calls >= call;
}

static void any_call_may_fail(void **)
{
	void (*const devices[])(void) = { add_best_device, add_fb, add_spi_panel };
	const int codes[] = { ENOMEM, EINTR };
	for (int i = 0; i < 6; i++) {
		int call = 1;
		while (run_failing(devices[i / 2], call, codes[i % 2]))
			call++;
		assert_true(call > 20);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		CLIENT_TEST(two_hundred_switches_leak_nothing),
		CLIENT_TEST(a_hidden_display_never_wakes),
		CLIENT_TEST(the_vt_is_activated_and_the_previous_one_restored),
		CLIENT_TEST(a_switch_that_is_pending_at_exit_happens),
		CLIENT_TEST(a_foreign_vt_is_acquired_only_in_text_mode),
		CLIENT_TEST(auto_never_draws_over_a_desktop),
		CLIENT_TEST(auto_can_fall_back_to_memory_in_the_requested_size),
		CLIENT_TEST(a_kernel_without_vts_ignores_the_vt_number),
		CLIENT_TEST(a_forbidden_vt_is_an_error_only_when_named),
		CLIENT_TEST(keys_arrive_and_none_is_left_for_the_shell),
		CLIENT_TEST(a_named_vt_is_reacquired_after_a_hangup),
		CLIENT_TEST(any_other_vt_leaves_its_keys_to_the_next_login),
		CLIENT_TEST(sequences_decode_alike_however_they_are_split),
		CLIENT_TEST(the_lock_disables_the_vt_keyboard_until_cleared),
		CLIENT_TEST(suspending_releases_the_console_until_resumed),
		CLIENT_TEST(the_console_is_restored_after_the_process_group_is_killed),
		CLIENT_TEST(termios_is_restored_after_a_hangup_and_sigkill),
		CLIENT_TEST(text_mode_is_deferred_for_a_successor_without_a_vt),
		CLIENT_TEST(restore_resets_an_unusable_console),
		CLIENT_TEST(invalid_options_are_rejected_and_null_means_the_defaults),
		CLIENT_TEST(any_call_may_fail),
	};
	return cmocka_run_group_tests(tests, nullptr, nullptr);
}
