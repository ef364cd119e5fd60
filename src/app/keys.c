#include "app/keys.h"

#include "app/reconfigure.h"

#include <ctype.h>
#include <string.h>

#define ROTATION_STEP BC_FIXED(5)
#define ZOOM_STEP (BC_ONE * 9 / 8)

/* Returns the keyword after the one with value, cyclically and skipping "auto". */
static char *get_next_keyword(enum option_id id, int value)
{
	const struct keyword *first = options[id].keywords, *keyword = first;
	while (keyword[1].name && keyword->value != value)
		keyword++;
	do
		keyword = keyword[1].name ? keyword + 1 : first;
	while (strcmp(keyword->name, "auto") == 0);
	return (char *)keyword->name;
}

/* A key that is pressed again during a load continues from the pending value. */
static const struct settings *get_latest_settings(const struct app *app)
{
	return &(app->pending.config ? app->pending.config : app->config)->settings;
}

static void select_next_shading(struct app *app)
{
	struct config_change change = {};
	const struct settings *settings = get_latest_settings(app);
	char *next = get_next_keyword(OPTION_SHADING, settings->shading);
	if (strcmp(next, "pbr") == 0 && get_pbr_unavailable_reason(settings))
		next = get_next_keyword(OPTION_SHADING, BC_SHADING_PBR);
	change.keyboard.strings[OPTION_SHADING] = next;
	submit_change(app, nullptr, &change);
}

static void select_next_preset(struct app *app)
{
	struct config_change change = {};
	change.runtime.values.strings[OPTION_PRESET] =
		get_next_keyword(OPTION_PRESET, get_latest_settings(app)->preset);
	submit_change(app, nullptr, &change);
}

static void handle_view_key(struct view *view, uint32_t key)
{
	switch (key) {
	case BC_KEY_LEFT:
		view_rotate(view, (struct rotation){ .right = -ROTATION_STEP });
		break;
	case BC_KEY_RIGHT:
		view_rotate(view, (struct rotation){ .right = ROTATION_STEP });
		break;
	case BC_KEY_UP:
		view_rotate(view, (struct rotation){ .down = -ROTATION_STEP });
		break;
	case BC_KEY_DOWN:
		view_rotate(view, (struct rotation){ .down = ROTATION_STEP });
		break;
	case '+':
	case '=':
		view_zoom(view, ZOOM_STEP);
		break;
	case '-':
		view_zoom(view, bc_fixed_divide(BC_ONE, ZOOM_STEP));
		break;
	case ' ':
		view->paused = !view->paused;
		break;
	case 'x':
	case 'y':
	case 'z':
		view_toggle_axis(view, (int)(key - 'x'));
		break;
	case 'r':
		view_reset(view, &view->configured);
		view->paused = false;
		break;
	default:
		break;
	}
}

void handle_key(struct app *app, uint32_t key)
{
	if (app->config->settings.splash && app->run_state == RUN_ACTIVE) {
		bool is_consumed = app->splash.prompt.is_active || key == BC_KEY_ESCAPE;
		splash_handle_key(&app->splash, key, app->server, app->clock.now);
		if (is_consumed)
			return;
	}
	if (app->config->settings.lock || !app->config->settings.keys ||
	    app->run_state != RUN_ACTIVE)
		return;
	if (key < 128)
		key = (uint32_t)tolower((int)key);
	switch (key) {
	case 'q':
	case BC_KEY_ESCAPE:
		if (!app->config->settings.service)
			app->run_state = RUN_DONE;
		break;
	case 's':
		select_next_shading(app);
		break;
	case 'p':
		select_next_preset(app);
		break;
	case 'n':
	case 'm':
	case 'b':
		playlist_request_step(&app->playlist, key == 'b' ? -1 : 1);
		break;
	case 'f':
		app->osd.shows_rate = !app->osd.shows_rate;
		statistics_reset_rate(&app->statistics, app->clock.now);
		break;
	case '?':
	case 'h':
		app->osd.shows_keys = !app->osd.shows_keys;
		break;
	default:
		handle_view_key(&app->view, key);
	}
}
