#include "app/splash/prompt.h"

#include "base/clock.h"

#include <barecube/display.h>

#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>

/* Longer than a key derivation takes on a slow board. */
#define RETRY_WINDOW (60 * BC_SECOND)
#define MAX_BULLET_COUNT 40
#define KEY_CTRL_U 0x15
#define KEY_DELETE 0x7f

void prompt_begin(struct prompt *prompt, const char *message, int64_t now)
{
	char escaped[PROMPT_MESSAGE_SIZE];
	bc_escape(escaped, sizeof escaped, message);
	prctl(PR_SET_DUMPABLE, 0);
	mlock(prompt->secret, sizeof prompt->secret);
	prompt->is_active = true;
	prompt->is_retry = prompt->answer_time && now - prompt->answer_time < RETRY_WINDOW &&
			   strcmp(escaped, prompt->message) == 0;
	memcpy(prompt->message, escaped, strlen(escaped) + 1);
}

static void truncate_secret(struct prompt *prompt, size_t length)
{
	explicit_bzero(prompt->secret + length, sizeof prompt->secret - length);
	prompt->length = length;
}

void prompt_end(struct prompt *prompt, bool was_answered, int64_t now)
{
	truncate_secret(prompt, 0);
	prompt->is_active = false;
	prompt->answer_time = was_answered ? now : 0;
}

static bool is_continuation_byte(char byte)
{
	return (byte & 0xc0) == 0x80;
}

/* Returns the number of bytes. */
static size_t encode_utf8(uint32_t code_point, char bytes[4])
{
	size_t count = 1U + (code_point >= 0x80) + (code_point >= 0x800) + (code_point >= 0x10000);
	for (size_t i = count - 1; i > 0; i--, code_point >>= 6)
		bytes[i] = (char)(0x80 | (code_point & 0x3f));
	bytes[0] = (char)(count == 1 ? code_point : (0xf00U >> count | code_point) & 0xff);
	return count;
}

bool prompt_handle_key(struct prompt *prompt, uint32_t key)
{
	if (key == KEY_DELETE || key == '\b') {
		size_t length = prompt->length ? prompt->length - 1 : 0;
		while (length > 0 && is_continuation_byte(prompt->secret[length]))
			length--;
		truncate_secret(prompt, length);
	} else if (key == KEY_CTRL_U) {
		truncate_secret(prompt, 0);
	} else if ((key >= ' ' || key == '\t') && key < BC_KEY_UP) {
		char bytes[4];
		size_t count = encode_utf8(key, bytes);
		if (prompt->length + count < sizeof prompt->secret) {
			memcpy(prompt->secret + prompt->length, bytes, count);
			prompt->length += count;
		}
		explicit_bzero(bytes, sizeof bytes);
	}
	return key == '\n' || key == '\r';
}

void prompt_format_caption(const struct prompt *prompt, const char *bullet, bool caps_lock,
			   char caption[PROMPT_CAPTION_SIZE])
{
	char bullets[4 * MAX_BULLET_COUNT + 1] = "_", *end = bullets;
	for (size_t i = 0, count = 0; i < prompt->length && count < MAX_BULLET_COUNT; i++) {
		if (!is_continuation_byte(prompt->secret[i])) {
			end = stpcpy(end, bullet);
			count++;
		}
	}
	snprintf(caption, PROMPT_CAPTION_SIZE, "%s\n%s%s%s", prompt->message, bullets,
		 prompt->is_retry ? "\nThat was not accepted. Try again." : "",
		 caps_lock ? "\nCaps Lock is on" : "");
}
