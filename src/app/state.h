/* The running command. The parts do not include this file or know of each other: only the files in
 * this directory connect them. */
#ifndef APP_STATE_H
#define APP_STATE_H

#include "app/control/server.h"
#include "app/frame_clock.h"
#include "app/frame_writer.h"
#include "app/input/gesture.h"
#include "app/playlist/playlist.h"
#include "app/presenter/osd.h"
#include "app/presenter/presenter.h"
#include "app/service/notify.h"
#include "app/service/root.h"
#include "app/splash/console_monitor.h"
#include "app/splash/login_wait.h"
#include "app/splash/splash.h"
#include "app/statistics.h"

/* A configuration that takes effect once its model has loaded. All zeros is none. */
struct pending_change {
	struct config *config;
	struct assets asset_cache; /* the open assets that it may share */
	bool is_reload, sets_models, resets_view;
	bool logs_failure; /* a key or a signal asked for it, so no client receives the error */
};

enum run_state {
	RUN_ACTIVE,
	RUN_HANDING_OVER, /* the last frame stays up for the next program */
	RUN_DONE,
};

struct app {
	char *const *arguments;
	struct config *config;
	struct pending_change pending;

	struct playlist playlist;
	struct presenter presenter;
	struct statistics statistics;
	struct frame_clock clock;
	struct frame_writer frame_writer;
	struct view view;
	struct osd osd;
	struct splash splash;
	struct console_monitor console_monitor;
	struct login_wait login_wait;
	enum root_state root_state;
	struct gesture gesture;
	struct server *server; /* nullptr without --control */
	struct notifier notifier;

	bool is_entry_presented;     /* a frame has been drawn since playlist.current changed */
	uint64_t prompt_end_version; /* of the presenter, when the last prompt left the overlay */
	bool has_saved;
	enum run_state run_state;
	int result; /* the error that ended the run */
	struct bc_error error;
};

/* Ends the run. The first error is the one reported. */
static inline void app_fail(struct app *app, int result, const struct bc_error *error)
{
	if (app->result == 0) {
		app->result = result;
		app->error = *error;
	}
	app->run_state = RUN_DONE;
}

#endif
