#include "client.h"

#include "base/common.h"

#include <errno.h>
#include <linux/kd.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <termios.h>
#include <unistd.h>

#define BACKGROUND 0x11
#define FOREGROUND 0xee

struct client client;

static void append_log_line(void *, enum bc_log_level, const char *line)
{
	size_t used = strlen(client.log);
	snprintf(client.log + used, sizeof client.log - used, "%s\n", line);
}

int client_set_up(void **)
{
	fake_reset();
	dup2(fake->vt.terminal_fd, STDIN_FILENO);
	client = (struct client){ .options = { .take_console = true, .log.write = append_log_line },
				  .descriptor_count = fake_count_descriptors() };
	return 0;
}

void client_close(void)
{
	bc_display_close(client.display);
	client.display = nullptr;
	assert_int_equal(fake_count_descriptors(), client.descriptor_count);
	assert_false(fake->fb.mapped);
	sigset_t blocked;
	pthread_sigmask(SIG_BLOCK, nullptr, &blocked);
	assert_false(sigismember(&blocked, SIGWINCH));
}

void assert_console_restored(void)
{
	struct termios settings;
	assert_int_equal(fake->vt.mode, KD_TEXT);
	assert_int_equal(fake->vt.keyboard, K_UNICODE);
	assert_int_equal(fake->vt.switching.mode, VT_AUTO);
	assert_int_equal(tcgetattr(fake->vt.terminal_fd, &settings), 0);
	assert_int_equal(~settings.c_lflag & (ICANON | ECHO | ISIG), 0);
}

int client_tear_down(void **)
{
	client_close();
	assert_console_restored();
	return 0;
}

int client_open(void)
{
	return bc_display_open(&client.options, &client.display, &client.error);
}

void client_start(void)
{
	if (client_open() < 0)
		fail_msg("%s", client.error.message);
	client_run(100);
}

static struct bc_rect get_square(int number)
{
	return (struct bc_rect){ (number + 100) * 3 % 40, (number + 100) * 5 % 32, 8, 8 };
}

static void fill(const struct bc_frame *frame, struct bc_rect area, int value)
{
	area = bc_rect_intersect(area, (struct bc_rect){ 0, 0, frame->width, frame->height });
	size_t bytes = frame->format.bytes;
	for (int y = area.y; y < area.y + area.height; y++)
		memset((uint8_t *)frame->pixels + y * frame->stride + area.x * bytes, value,
		       area.width * bytes);
}

static void assert_off_screen(const struct bc_frame *frame)
{
	for (int i = 0; frame->age == 2 && i < FAKE_CARD_COUNT * FAKE_CONNECTOR_COUNT; i++) {
		const struct fake_card *card = &fake->cards[i % FAKE_CARD_COUNT];
		const struct fake_crtc *crtc = &card->crtcs[i / FAKE_CARD_COUNT];
		if (crtc->framebuffer > FAKE_CONSOLE_FB)
			assert_ptr_not_equal(
				frame->pixels,
				card->buffers[crtc->framebuffer - FAKE_CONSOLE_FB - 1].pixels);
	}
}

static void draw(int screen)
{
	struct bc_frame frame;
	if ((client.is_static && !client.needs_redraw[screen]) ||
	    bc_display_acquire_scaled(client.display, screen, BC_MAX(client.scale, 1), &frame) < 0)
		return;
	assert_off_screen(&frame);
	int number = ++client.frame_counts[screen];
	struct bc_rect all = { 0, 0, frame.width, frame.height };
	fill(&frame, frame.age ? get_square(number - frame.age) : all, BACKGROUND);
	fill(&frame, get_square(number), FOREGROUND);
	struct bc_rect damage = bc_rect_union(get_square(number - 1), get_square(number));
	for (int64_t end = fake->now + client.draw_time; fake->now < end;)
		fake_advance(end);
	assert_int_equal(bc_display_present(client.display, screen, &damage, &client.error), 0);
	client.frames[screen] = frame;
	client.needs_redraw[screen] = false;
}

static void dispatch_and_draw(void)
{
	struct bc_event event;
	int result = 0;
	while ((result = bc_display_dispatch(client.display, &event, &client.error)) > 0) {
		if (event.type == BC_EVENT_KEY)
			client.keys[client.key_count++] = event.key;
		if (event.type >= BC_EVENT_POINTER_DOWN) {
			assert_true(client.pointer_event_count <
				    (int)BC_COUNT(client.pointer_events));
			client.pointer_events[client.pointer_event_count++] = event;
		}
		if (event.type == BC_EVENT_SCREENS)
			memset(client.needs_redraw, true, sizeof client.needs_redraw);
		client.closed |= event.type == BC_EVENT_CLOSED;
	}
	assert_int_equal(result, 0);
	bc_display_get_info(client.display, &client.info);
	for (int i = 0; i < client.info.screen_count; i++)
		draw(i);
}

void client_run(int milliseconds)
{
	struct pollfd display = { .fd = bc_display_fd(client.display), .events = POLLIN };
	int busy_iterations = 0;
	for (int64_t end = fake->now + milliseconds * BC_MILLISECOND; fake->now < end;) {
		int64_t before = fake->now;
		if (poll(&display, 1, 0) > 0) {
			client.wakeup_count++;
			dispatch_and_draw();
		} else {
			fake_advance(end);
		}
		busy_iterations = fake->now == before ? busy_iterations + 1 : 0;
		assert_in_range(busy_iterations, 0, 20);
	}
	bc_display_get_info(client.display, &client.info);
}

int count_frames(int milliseconds)
{
	int before = client.frame_counts[0];
	client_run(milliseconds);
	return client.frame_counts[0] - before;
}

void assert_idle(void)
{
	client_run(10000);
	int before = client.wakeup_count;
	assert_int_equal(count_frames(60000), 0);
	assert_in_range(client.wakeup_count - before, 0, 12);
}

bool client_frame_equals(int screen, const uint8_t *pixels, size_t stride)
{
	const struct bc_frame *frame = &client.frames[screen];
	struct bc_rect square_rect = get_square(client.frame_counts[screen]);
	const int width = client.info.screens[screen].width,
		  height = client.info.screens[screen].height;
	for (int y = 0; y < height; y++) {
		for (int byte = 0; byte < width * frame->format.bytes; byte++) {
			struct bc_rect pixel = { byte / frame->format.bytes * frame->width / width,
						 y * frame->height / height, 1, 1 };
			bool is_foreground =
				!bc_rect_is_empty(bc_rect_intersect(square_rect, pixel));
			if (pixels[y * stride + byte] != (is_foreground ? FOREGROUND : BACKGROUND))
				return false;
		}
	}
	return frame->width > 0;
}

void assert_panel_shows(struct fake_card *card, int crtc, int screen)
{
	const struct bc_frame *frame = &client.frames[screen];
	const struct fake_crtc *panel = &card->crtcs[crtc];
	fake_card_vblank(card);
	assert_true(client.info.visible);
	assert_true(panel->framebuffer > FAKE_CONSOLE_FB);
	assert_false(card->connectors[panel->connector].off);
	assert_int_equal(panel->mode.width, client.info.screens[screen].width);
	assert_true(client_frame_equals(screen, panel->scanout,
					(size_t)panel->mode.width * frame->format.bytes));
}

void assert_contains(const char *text, const char *part)
{
	if (!strstr(text, part))
		fail_msg("\"%s\" is not in \"%s\"", part, text);
}
