/* The state of --splash: passphrase prompts, the boot log and the progress bar. */
#ifndef APP_SPLASH_SPLASH_H
#define APP_SPLASH_SPLASH_H

#include "app/config/options.h"
#include "app/control/server.h"
#include "app/splash/boot_progress.h"
#include "app/splash/password_agent.h"

struct splash {
	struct prompt prompt;
	/* The prompt is for request if its name is set, and otherwise for a ctl client. */
	struct password_request request;
	char answered_name[NAME_MAX + 1];
	char client_message[PROMPT_MESSAGE_SIZE];
	int64_t next_poll_time, last_usable_time;
	struct boot_progress progress;
	bool caps_lock, shows_log;

	/* Outputs. Each replaces a part of the overlay, unless it is empty or UNSET. */
	char caption[PROMPT_CAPTION_SIZE];
	char log_text[1024];
	int percent;
};

struct splash_context {
	const struct settings *settings;
	struct server *server; /* may be nullptr */
	int64_t now;
	bool is_usable;     /* the screen is visible, and keys are read */
	const char *bullet; /* one that the font has */
};

enum splash_result {
	SPLASH_UNCHANGED,
	SPLASH_CHANGED,       /* an output has changed */
	SPLASH_BLOCKS_PROMPT, /* a prompt cannot be shown: exit, so that a text prompt can be */
};

void splash_init(struct splash *splash, const struct settings *settings);
/* Call it after any event, and at splash->next_poll_time. */
enum splash_result splash_update(struct splash *splash, const struct splash_context *context);
/* Esc toggles the log. Other keys go to the prompt, or are discarded. */
void splash_handle_key(struct splash *splash, uint32_t key, struct server *server, int64_t now);
/* Replies to client with the secret, once any earlier prompt and then this one are answered. */
void splash_ask_password(struct splash *splash, struct server *server, struct client *client,
			 const char *message);
/* Wipes any secret, and fails a waiting client. */
void splash_cancel_prompt(struct splash *splash, struct server *server);

#endif
