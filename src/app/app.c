#include "app/app.h"

#include "app/config/save_pattern.h"
#include "app/control/protocol.h"
#include "app/frames.h"
#include "app/keys.h"
#include "app/log.h"
#include "app/reconfigure.h"
#include "app/requests.h"
#include "app/service/signals.h"
#include "app/status.h"
#include "base/common.h"
#include "base/message.h"

#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* How often a fixed-step run without a control socket polls for signals. */
#define FIXED_STEP_POLL_INTERVAL (10 * BC_MILLISECOND)
#define MAX_POLL_TIMEOUT (86400 * BC_SECOND)

/* What the event loop alone uses. */
struct event_sources {
	int signal_fd;
	bool hangup_reloads;
};

static int64_t get_earlier(int64_t a, int64_t b)
{
	return BC_MIN(a, b);
}

/* The service is ready once its first frame is on screen, or the screen is not visible. */
static void report_presentation(struct app *app)
{
	uint64_t version = presenter_get_presented_version(&app->presenter);
	server_set_presented_version(app->server, version);
	if (app->notifier.fd >= 0 && (app->notifier.ready || version > 0)) {
		struct bc_error line;
		format_status_line(app, &line);
		notifier_set_status(&app->notifier, &line);
	}
}

static int64_t monitor_console(struct app *app)
{
	bool reads_text = app->root_state == ROOT_INITRAMFS && !app->splash.prompt.is_active;
	int64_t deadline =
		console_monitor_update(&app->console_monitor, app->clock.now, reads_text);
	if (app->console_monitor.has_competitor)
		app->run_state = RUN_DONE;
	return deadline;
}

static int64_t update_login_wait(struct app *app)
{
	struct login_wait *wait = &app->login_wait;
	if (login_wait_poll_switch(wait)) {
		/* The getty starts meanwhile. */
		server_reply(app->server, WAIT_FOR_SPARE_VT, "");
		copy_frame_to_fbcon(app);
	}
	return login_wait_update(wait, app->clock.now);
}

/* Does all work that is due. Returns the monotonic time at which more will be. */
static int64_t run_iteration(struct app *app)
{
	int64_t deadline = notifier_ping_watchdog(&app->notifier, app->clock.now);
	if (app->run_state == RUN_ACTIVE)
		collect_load(app);
	if (app->run_state == RUN_ACTIVE)
		deadline = get_earlier(deadline, monitor_console(app));
	if (app->run_state != RUN_ACTIVE)
		return get_earlier(deadline, update_login_wait(app));
	deadline = get_earlier(deadline, update_osd(app));
	deadline = get_earlier(deadline, update_splash(app));
	deadline = get_earlier(deadline, draw_frame(app));

	const struct bc_display_info *info = &app->presenter.info;
	presenter_update_info(&app->presenter);
	report_presentation(app);
	if (has_drawn_all_frames(app)) {
		if (!info->visible || !info->screens[0].presenting)
			app->run_state = RUN_DONE;
		return deadline;
	}
	struct playlist_context context = get_playlist_context(app);
	return get_earlier(deadline, playlist_schedule(&app->playlist, &context));
}

static void handle_pointer_event(struct app *app, const struct bc_event *event)
{
	presenter_update_info(&app->presenter);
	const struct bc_screen_info *screen = &app->presenter.info.screens[event->pointer.screen];
	enum edge_tap tap = gesture_handle_event(&app->gesture, event, screen, &app->view);
	if (tap != TAP_NONE && app->playlist.current.is_cycling) {
		playlist_request_step(&app->playlist, tap == TAP_LEFT_EDGE ? -1 : 1);
		view_resume(&app->view);
	}
}

static void dispatch_display(struct app *app)
{
	struct bc_event event;
	struct bc_error error;
	int result = 0;
	while (app->run_state != RUN_DONE &&
	       (result = bc_display_dispatch(app->presenter.display, &event, &error)) > 0) {
		if (event.type == BC_EVENT_KEY)
			handle_key(app, event.key);
		else if (event.type == BC_EVENT_SCREENS)
			presenter_invalidate(&app->presenter);
		else if (event.type == BC_EVENT_CLOSED)
			app->run_state = RUN_DONE;
		else
			handle_pointer_event(app, &event);
	}
	if (result < 0)
		app_fail(app, result, &error);
	else if (app->run_state != RUN_DONE)
		presenter_update_info(&app->presenter);
}

static void handle_signal(struct app *app, enum signal_action action, bool hangup_reloads)
{
	struct presenter *presenter = &app->presenter;
	/* During a handover, the next program may hang up the VT before it draws. */
	if (app->run_state == RUN_HANDING_OVER && action != SIGNAL_QUIT)
		return;
	if (action == SIGNAL_STOP) {
		bc_display_suspend(presenter->display, true);
		stop_process();
	}
	if (action == SIGNAL_STOP || action == SIGNAL_CONTINUE) {
		bc_display_suspend(presenter->display, false);
		presenter_update_info(presenter);
		presenter_invalidate(presenter);
	} else if (action == SIGNAL_QUIT || !hangup_reloads) {
		app->run_state = RUN_DONE;
	} else if (action == SIGNAL_HANGUP_BY_USER) {
		submit_reload(app, nullptr);
	}
}

static void dispatch_signals(struct app *app, const struct event_sources *sources)
{
	enum signal_action action;
	while (app->run_state != RUN_DONE && (action = signals_read(sources->signal_fd)))
		handle_signal(app, action, sources->hangup_reloads);
}

static void advance_time(struct app *app)
{
	frame_clock_update(&app->clock);
	view_advance(&app->view, app->clock.scene_time);
}

static void wait_and_dispatch(struct app *app, struct event_sources *sources, int64_t deadline)
{
	enum {
		SIGNALS,
		DISPLAY,
		PLAYLIST,
		SERVER,
		LOG,
		FD_COUNT
	};
	struct pollfd fds[FD_COUNT] = {
		[SIGNALS] = { sources->signal_fd, POLLIN, 0 },
		[DISPLAY] = { bc_display_fd(app->presenter.display), POLLIN, 0 },
		[PLAYLIST] = { app->playlist.event_fd, POLLIN, 0 },
		[SERVER] = { app->server ? server_get_fd(app->server) : -1, POLLIN, 0 },
		[LOG] = { log_get_pending_fd(), POLLOUT, 0 },
	};
	int64_t remaining = deadline - bc_get_monotonic_time();
	remaining = BC_CLAMP(remaining, 0, MAX_POLL_TIMEOUT);
	struct timespec timeout = { (time_t)(remaining / BC_SECOND),
				    (long)(remaining % BC_SECOND) };
	ppoll(fds, FD_COUNT, &timeout, nullptr);
	root_follow_switch(&app->root_state);
	advance_time(app);

	if (fds[LOG].revents)
		log_flush();
	if (fds[PLAYLIST].revents)
		playlist_acknowledge_event(&app->playlist);
	if (fds[DISPLAY].revents)
		dispatch_display(app);
	if (fds[SIGNALS].revents)
		dispatch_signals(app, sources);
	if (fds[SERVER].revents && app->run_state != RUN_DONE)
		server_dispatch(app->server, handle_request, app);
}

static void run_loop(struct app *app, struct event_sources *sources)
{
	advance_time(app);
	for (int64_t poll_time = app->clock.now; app->run_state != RUN_DONE;) {
		int64_t deadline = run_iteration(app);
		if (app->run_state == RUN_DONE)
			break;
		if (app->clock.is_fixed_step && !app->server && deadline == 0 &&
		    app->clock.now - poll_time < FIXED_STEP_POLL_INTERVAL) {
			advance_time(app);
			continue;
		}
		wait_and_dispatch(app, sources, deadline);
		poll_time = app->clock.now;
	}
}

static void init_clock(struct app *app)
{
	const struct settings *settings = &app->config->settings;
	bool in_memory = app->presenter.info.output == BC_OUTPUT_MEMORY;
	app->clock.frame_limit = settings->frames;
	if (settings->frames == UNSET)
		app->clock.frame_limit = in_memory && !settings->control && !settings->service;
	app->clock.is_fixed_step = in_memory && app->clock.frame_limit;
}

/* The units' dependencies keep other programs off the VT, except in an initramfs. A splash that
 * outlives systemd may see the return to one at shutdown. */
static bool needs_console_monitor(const struct app *app)
{
	const struct settings *settings = &app->config->settings;
	enum bc_output output = settings->output.kind;
	return (app->root_state == ROOT_INITRAMFS || root_has_requested_survival()) &&
	       (settings->splash || !settings->keys) && !settings->lock && settings->vt > 0 &&
	       output != BC_OUTPUT_MEMORY && output != BC_OUTPUT_TERMINAL;
}

/* If a splash from the initramfs has the control socket, makes it the unit's main process. */
static bool adopt_running_splash(const struct app *app)
{
	const struct settings *settings = &app->config->settings;
	pid_t pid = settings->splash ? get_server_pid(settings->control) : 0;
	return pid > 0 && notifier_set_main_pid(&app->notifier, pid);
}

static int start_app(struct app *app, struct event_sources *sources, struct bc_error *error)
{
	const struct settings *settings = &app->config->settings;
	struct bc_motion motion = get_motion(settings);
	app->view.sway = settings->sway;
	view_reset(&app->view, &motion);
	osd_init(&app->osd);
	splash_init(&app->splash, settings);
	notifier_init(&app->notifier);
#ifndef BC_HAVE_INPUT
	if (settings->pointer && app->config->startup.values.strings[OPTION_POINTER])
		log_message("warning: this build reads no mouse or touch screen; that needs "
			    "libevdev-dev");
#endif
	app->root_state = settings->service ? root_get_initial_state() : ROOT_PERMANENT;
	/* Without a terminal to hang up, SIGHUP has its conventional meaning for daemons. */
	sources->hangup_reloads =
		settings->service || (settings->config && !has_controlling_terminal());
	sources->signal_fd = signals_open(error);
	int result = BC_MIN(sources->signal_fd, 0);
	/* The socket comes first, so that a second instance leaves the journal and screen alone. */
	if (result == 0 && settings->control)
		result = server_open(settings->control, &app->server, error);
	if (result == -EADDRINUSE && adopt_running_splash(app)) {
		app->run_state = RUN_DONE;
		return 0;
	}
	if (result == 0 && needs_console_monitor(app))
		console_monitor_init(&app->console_monitor, (int)settings->vt);
	if (result == 0)
		result = presenter_open(&app->presenter, settings, error);
	/* After the fork of the console-restore process, which must not match this one by name. */
	if (settings->splash && app->root_state == ROOT_INITRAMFS)
		root_request_survival();
	if (result == 0)
		result = playlist_init(&app->playlist,
				       settings->service ? settings->control : nullptr, error);
	/* A stalled reader must not make the process unkillable. There is no console to restore. */
	if (get_save_mode(settings->save) == SAVE_TO_STDOUT)
		signals_unblock_termination();
	init_clock(app);
	return result;
}

static void print_statistics(const char *json)
{
	/* A full pipe must not make the process unkillable. */
	if (poll(&(struct pollfd){ STDOUT_FILENO, POLLOUT, 0 }, 1, 0) == 0)
		signals_unblock_termination();
	fputs(json, stdout);
}

/* Restores the console before anything that prints or may be slow. */
static void finish_app(struct app *app, const struct event_sources *sources)
{
	struct bc_error error;
	save_last_frame(app);
	bool prints_statistics = app->config->settings.stats && app->result == 0;
	char *statistics = prints_statistics ? format_status_json(app, STATUS_STATISTICS) : nullptr;
	if (prints_statistics && !statistics)
		app_fail(app, bc_fail_memory(&error), &error);
	login_wait_finish(&app->login_wait);
	presenter_close(&app->presenter);
	if (statistics)
		print_statistics(statistics);
	free(statistics);
	if (app->result < 0)
		log_message("%s", app->error.message);

	/* The journal goes before the socket, which guards it against the next instance. */
	playlist_finish(&app->playlist, app->result == -ENOMEM);
	splash_cancel_prompt(&app->splash, app->server);
	server_close(app->server);
	notifier_finish(&app->notifier);
	console_monitor_finish(&app->console_monitor, sources->signal_fd);
	if (sources->signal_fd >= 0)
		close(sources->signal_fd);
	discard_pending_change(app);
	config_destroy(app->config);
}

int app_run(struct config *config, char *const *arguments, int64_t start_time)
{
	struct app app = { .arguments = arguments,
			   .config = config,
			   .playlist.event_fd = -1,
			   .statistics.start_time = start_time };
	struct event_sources sources;
	app.result = start_app(&app, &sources, &app.error);
	bool is_usage_error = app.result == -EINVAL;
	if (app.result == 0 && app.run_state == RUN_ACTIVE)
		run_loop(&app, &sources);
	finish_app(&app, &sources);
	if (is_usage_error)
		return EXIT_USAGE;
	return app.result < 0 ? EXIT_FAILURE : EXIT_SUCCESS;
}
