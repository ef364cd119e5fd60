#include "app/splash/splash.h"

#include "app/splash/vt_state.h"
#include "base/common.h"

#include <stdio.h>
#include <string.h>

/* Polling, unlike inotify, survives switch_root and a directory that is created later. */
#define POLL_INTERVAL (100 * BC_MILLISECOND)
/* Long enough for a native driver to replace the firmware's framebuffer. */
#define UNUSABLE_TIMEOUT (5 * BC_SECOND)

void splash_init(struct splash *splash, const struct settings *settings)
{
	*splash = (struct splash){ .percent = UNSET };
	if (settings->splash && settings->boot_timing)
		boot_progress_init(&splash->progress);
}

static void end_prompt(struct splash *splash, bool was_answered, int64_t now)
{
	prompt_end(&splash->prompt, was_answered, now);
	splash->request.name[0] = '\0';
}

void splash_cancel_prompt(struct splash *splash, struct server *server)
{
	end_prompt(splash, false, 0);
	server_reject(server, WAIT_FOR_PASSWORD, "the splash has ended");
}

void splash_ask_password(struct splash *splash, struct server *server, struct client *client,
			 const char *message)
{
	if (server_has_deferred_client(server, WAIT_FOR_PASSWORD)) {
		client_reject(client, "another client is waiting for a passphrase");
		return;
	}
	/* What was typed for a client that has disconnected must not reach this one. */
	if (splash->prompt.is_active && !splash->request.name[0])
		end_prompt(splash, false, 0);
	snprintf(splash->client_message, sizeof splash->client_message, "%s", message);
	client_defer(client, WAIT_FOR_PASSWORD);
	splash->next_poll_time = 0;
}

void splash_handle_key(struct splash *splash, uint32_t key, struct server *server, int64_t now)
{
	if (key == BC_KEY_ESCAPE) {
		splash->shows_log = !splash->shows_log;
		splash->next_poll_time = 0;
	} else if (splash->prompt.is_active && prompt_handle_key(&splash->prompt, key)) {
		if (splash->request.name[0]) {
			password_request_answer(&splash->request, splash->prompt.secret);
			memcpy(splash->answered_name, splash->request.name,
			       sizeof splash->answered_name);
		} else {
			server_reply(server, WAIT_FOR_PASSWORD, splash->prompt.secret);
		}
		end_prompt(splash, true, now);
	}
}

static void poll_requests(struct splash *splash, const struct splash_context *context)
{
	const char *directory = context->settings->ask_directory;
	bool has_client = server_has_deferred_client(context->server, WAIT_FOR_PASSWORD);
	struct password_request request;
	if (splash->prompt.is_active) {
		const char *name = splash->request.name;
		if (!(name[0] ? password_request_read(&request, directory, name) : has_client))
			end_prompt(splash, false, context->now);
	} else if (has_client) {
		prompt_begin(&splash->prompt, splash->client_message, context->now);
	} else if (password_request_find(&request, directory, splash->answered_name)) {
		splash->request = request;
		prompt_begin(&splash->prompt, request.message, context->now);
	}
}

/* Returns whether the text has changed. destination is at least as large as source. */
static bool replace_text(char *destination, const char *source)
{
	bool differs = strcmp(destination, source) != 0;
	memcpy(destination, source, strlen(source) + 1);
	return differs;
}

static bool poll_vt(struct splash *splash, int vt)
{
	char text[sizeof splash->log_text] = "";
	splash->caps_lock = splash->prompt.is_active && vt > 0 && is_caps_lock_on(vt);
	if (splash->shows_log && vt > 0)
		read_vt_text(vt, text, sizeof text);
	if (splash->shows_log && !text[0])
		snprintf(text, sizeof text, "%s",
			 vt > 0 ? "The boot log is empty." : "The boot log needs --vt.");
	return replace_text(splash->log_text, text);
}

static bool update_progress(struct splash *splash, const struct splash_context *context)
{
	const struct settings *settings = context->settings;
	int old_percent = splash->percent;
	if (settings->boot_timing) {
		/* The file is stale or missing until its file system is mounted. */
		if (context->now >= splash->next_poll_time)
			boot_progress_load(&splash->progress, settings->boot_timing);
		boot_progress_update(&splash->progress, (int)(settings->progress / BILLION),
				     splash->prompt.is_active);
		splash->percent = splash->progress.percent;
	}
	return splash->percent != old_percent;
}

enum splash_result splash_update(struct splash *splash, const struct splash_context *context)
{
	bool has_changed = update_progress(splash, context);
	if (context->is_usable || !splash->prompt.is_active)
		splash->last_usable_time = context->now;
	if (context->now >= splash->next_poll_time) {
		poll_requests(splash, context);
		has_changed |= poll_vt(splash, (int)context->settings->vt);
		splash->next_poll_time = context->now + POLL_INTERVAL;
	}
	char caption[PROMPT_CAPTION_SIZE] = "";
	if (splash->prompt.is_active)
		prompt_format_caption(&splash->prompt, context->bullet, splash->caps_lock, caption);
	has_changed |= replace_text(splash->caption, caption);
	if (context->now - splash->last_usable_time >= UNUSABLE_TIMEOUT)
		return SPLASH_BLOCKS_PROMPT;
	return has_changed ? SPLASH_CHANGED : SPLASH_UNCHANGED;
}
