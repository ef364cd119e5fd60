#include "app/requests.h"

#include "app/control/protocol.h"
#include "app/frames.h"
#include "app/reconfigure.h"
#include "app/status.h"
#include "base/message.h"

#include <stdlib.h>
#include <string.h>

static int parse_assignments(struct option_layer *layer, char *const *words, struct bc_error *error)
{
	bool has_equals = strchr(words[1], '=');
	for (size_t i = has_equals ? 1 : 2; words[i]; i++) {
		char name[ASSIGNMENT_NAME_SIZE];
		const char *value = get_assignment(words, i, name);
		const struct option *option;
		int result = option_lookup(name, &option, error);
		if (result < 0)
			return result;
		if (!option_is_live(option))
			return bc_fail(error, -EINVAL, "%s cannot change while running",
				       option->name);
		if (!has_equals && i > 2 && option->id != OPTION_MODEL)
			return bc_fail(error, -EINVAL, "%s takes one value; put it in quotes",
				       option->name);
		result = option_layer_set(layer, option, value, error);
		if (result < 0)
			return bc_fail(error, result, "%s: %s", option->name, error->message);
	}
	return 0;
}

static void set_options(struct app *app, struct client *client, char *const *words)
{
	struct config_change change = {};
	struct bc_error error;
	if (parse_assignments(&change.runtime, words, &error) < 0)
		client_reject(client, error.message);
	else
		submit_change(app, client, &change);
	option_layer_finish(&change.runtime);
}

static void send_status(const struct app *app, struct client *client)
{
	char *status = format_status_json(app, STATUS_FULL);
	if (status)
		client_reply(client, status);
	else
		client_reject(client, "out of memory");
	free(status);
}

static void send_screenshot(struct app *app, struct client *client)
{
	struct bc_frame frame;
	struct bc_error error;
	void *allocation = nullptr;
	/* The bullets would give away the length of the passphrase. */
	if (app->splash.prompt.is_active || app->splash.caption[0] ||
	    presenter_get_presented_version(&app->presenter) < app->prompt_end_version)
		client_reject(client, "a passphrase prompt is on screen");
	else if (capture_frame(app, &frame, &allocation, &error) < 0)
		client_reject(client, error.message);
	else
		client_reply_frame(client, &frame);
	free(allocation);
}

static void step_playlist(struct app *app, struct client *client, int offset)
{
	client_defer(client, WAIT_FOR_STEP);
	playlist_request_step(&app->playlist, offset);
	if (!app->playlist.step_requested)
		server_reply_at_version(app->server, WAIT_FOR_STEP, app->presenter.version);
}

/* Replies once the screen shows the view as it is now. */
static void reply_after_next_frame(struct app *app, struct client *client)
{
	presenter_invalidate_overlay(&app->presenter);
	presenter_expedite(&app->presenter);
	client_reply_at_version(client, app->presenter.version);
}

static void set_power(struct app *app, struct client *client, bool on)
{
	struct bc_error error;
	if (presenter_set_power(&app->presenter, on, &error) < 0)
		client_reject(client, error.message);
	else
		reply_after_next_frame(app, client);
}

/* Releases the screen but leaves the last frame. The run ends once another program has drawn. */
static void hand_over(struct app *app, bool waits_for_login)
{
	app->run_state = RUN_HANDING_OVER;
	splash_cancel_prompt(&app->splash, app->server);
	if (app->config->settings.splash && app->config->settings.boot_timing)
		boot_progress_save(&app->splash.progress, app->config->settings.boot_timing);
	save_last_frame(app);
	notifier_send(&app->notifier, "STATUS=Keeping the last frame for the next program\n");
	bc_display_hand_over(app->presenter.display,
			     (int)(app->config->settings.keep_timeout / BC_MILLISECOND));
	if (waits_for_login && app->presenter.info.visible)
		login_wait_begin(&app->login_wait, (int)app->config->settings.vt);
}

static void quit(struct app *app, struct client *client, const char *keep_option)
{
	if (keep_option) {
		if (app->run_state == RUN_ACTIVE)
			hand_over(app, strcmp(keep_option, KEEP_UNTIL_LOGIN) == 0);
		if (app->login_wait.is_leaving_vt)
			client_defer(client, WAIT_FOR_SPARE_VT);
		else
			client_reply(client, "");
	} else {
		app->run_state = RUN_DONE;
		/* server_close() replies, after the console is restored. */
		client_reply_at_version(client, UINT64_MAX);
	}
}

static void execute_verb(struct app *app, struct client *client, enum verb verb, char *const *words)
{
	switch (verb) {
	case VERB_SET:
		set_options(app, client, words);
		break;
	case VERB_STATUS:
		send_status(app, client);
		break;
	case VERB_RELOAD:
		submit_reload(app, client);
		break;
	case VERB_NEXT:
	case VERB_PREVIOUS:
		step_playlist(app, client, verb == VERB_NEXT ? 1 : -1);
		break;
	case VERB_PAUSE:
	case VERB_RESUME:
		app->view.paused = verb == VERB_PAUSE;
		reply_after_next_frame(app, client);
		break;
	case VERB_SCREENSHOT:
		send_screenshot(app, client);
		break;
	case VERB_ASK_PASSWORD:
		if (app->config->settings.splash)
			splash_ask_password(&app->splash, app->server, client, words[1]);
		else
			client_reject(client, "ask-password needs --splash");
		break;
	case VERB_SCREEN:
		set_power(app, client, strcmp(words[1], "on") == 0);
		break;
	case VERB_QUIT:
		quit(app, client, words[1]);
		break;
	}
}

static bool is_verb_allowed(const struct app *app, enum verb verb)
{
	return app->run_state == RUN_ACTIVE || verb == VERB_STATUS ||
	       (verb == VERB_QUIT && app->run_state == RUN_HANDING_OVER);
}

void handle_request(void *user, struct client *client, char *const *words)
{
	struct app *app = user;
	struct bc_error error;
	enum verb verb;
	if (parse_verb(words, &verb, &error) < 0)
		client_reject(client, error.message);
	else if (!is_verb_allowed(app, verb))
		client_reject(client, "barecube is quitting");
	else
		execute_verb(app, client, verb, words);
}
