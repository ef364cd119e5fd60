/* A display client like the command: it sleeps until the descriptor is readable, and draws a moving
 * square, updating only what the buffer age requires. */
#ifndef FAKE_CLIENT_H
#define FAKE_CLIENT_H

#include "fake.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

struct client {
	struct bc_display_options options;
	struct bc_display *display;
	struct bc_display_info info;
	struct bc_error error;
	char log[4096];
	bool is_static;    /* draws only after BC_EVENT_SCREENS */
	int64_t draw_time; /* per frame */
	int scale;         /* for bc_display_acquire_scaled(); 0 means 1 */

	struct bc_frame frames[BC_MAX_SCREENS]; /* the last of each screen */
	int frame_counts[BC_MAX_SCREENS];
	bool needs_redraw[BC_MAX_SCREENS];
	int wakeup_count, descriptor_count;
	bool closed;
	uint32_t keys[32];
	int key_count;
	struct bc_event pointer_events[32];
	int pointer_event_count;
};

extern struct client client;

/* cmocka fixtures. The client starts on FAKE_VT, and must not leak a descriptor or mapping or leave
 * the console changed. */
int client_set_up(void **state);
int client_tear_down(void **state);
#define CLIENT_TEST(test) cmocka_unit_test_setup_teardown(test, client_set_up, client_tear_down)

int client_open(void);
/* Opens the display and runs for 100 ms. */
void client_start(void);
void client_run(int milliseconds);
void client_close(void);
/* Runs, and returns the number of frames presented on screen 0. */
int count_frames(int milliseconds);
/* Asserts that, after 10 s, a minute passes with no frame and at most 12 wakeups. */
void assert_idle(void);

/* Whether pixels equals the screen's last frame, magnified to the screen's size. */
bool client_frame_equals(int screen, const uint8_t *pixels, size_t stride);
/* Lets a pending flip finish, and checks that the panel on a CRTC shows the screen's last frame. */
void assert_panel_shows(struct fake_card *card, int crtc, int screen);
void assert_console_restored(void);
void assert_contains(const char *text, const char *part);

#endif
