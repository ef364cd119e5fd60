/* A passphrase prompt: the line editor, and the caption that shows it. */
#ifndef APP_SPLASH_PROMPT_H
#define APP_SPLASH_PROMPT_H

#include <barecube/base.h>

#define PROMPT_MESSAGE_SIZE 512
/* cryptsetup's limit for an interactive passphrase, and a NUL. */
#define PROMPT_SECRET_SIZE 513
#define PROMPT_CAPTION_SIZE 1024

/* All zeros is inactive. */
struct prompt {
	bool is_active, is_retry;
	char message[PROMPT_MESSAGE_SIZE];
	char secret[PROMPT_SECRET_SIZE]; /* UTF-8 */
	size_t length;
	int64_t answer_time; /* monotonic, of the last answer to message; 0 if there was none */
};

/* Also keeps the secret out of swap and the process out of core dumps. The same message soon after
 * an answer is a retry. */
void prompt_begin(struct prompt *prompt, const char *message, int64_t now);
/* Wipes the secret. */
void prompt_end(struct prompt *prompt, bool was_answered, int64_t now);
/* Returns true for Enter. */
bool prompt_handle_key(struct prompt *prompt, uint32_t key);
/* bullet stands for each character of the secret. */
void prompt_format_caption(const struct prompt *prompt, const char *bullet, bool caps_lock,
			   char caption[PROMPT_CAPTION_SIZE]);

#endif
