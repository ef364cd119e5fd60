#include "display/input/key_decoder.h"

#include "base/common.h"
#include "base/message.h"
#include "base/utf8.h"

#include <string.h>

/* The decoders return the sequence's length, or 0 if it is incomplete. They leave *key at 0 for an
 * unknown sequence. */

static size_t decode_character(const char *bytes, size_t count, uint32_t *key)
{
	char text[5] = {};
	memcpy(text, bytes, BC_MIN(count, sizeof text - 1));
	const char *end = text;
	int32_t character = bc_utf8_decode(&end);
	if (character < 0 && count < sizeof text - 1)
		return 0;
	*key = (uint32_t)BC_MAX(character, 0);
	return (size_t)(end - text);
}

static size_t decode_escape(const char *bytes, size_t count, uint32_t *key)
{
	if (count < 2)
		return 0;
	if (bytes[1] == BC_KEY_ESCAPE) /* Alt with a special key, or Esc twice */
		return count < 3 ? 0 : 1;
	if (bytes[1] != '[' && bytes[1] != 'O') { /* Alt with a character */
		uint32_t ignored = 0;
		size_t length = decode_character(bytes + 1, count - 1, &ignored);
		return length ? length + 1 : 0;
	}
	if (count > 2 && bytes[2] == '[') /* F1 to F5 on a VT */
		return count < 4 ? 0 : 4;
	size_t last = 2;
	while (last < count && bytes[last] >= ' ' && bytes[last] < '@')
		last++;
	if (last == count)
		return 0;
	if (bytes[last] >= 'A' && bytes[last] <= 'D')
		*key = BC_KEY_UP + (uint32_t)(bytes[last] - 'A');
	return last + 1;
}

bool bc_key_decoder_pop(struct bc_key_decoder *keys, bool expect_more, uint32_t *key)
{
	for (*key = 0; keys->count && !*key;) {
		const char *bytes = keys->bytes;
		bool escape = bytes[0] == BC_KEY_ESCAPE;
		size_t length =
			(escape ? decode_escape : decode_character)(bytes, keys->count, key);
		if (!length && expect_more && keys->count < sizeof keys->bytes)
			break;
		if (!length && escape && (keys->count == 1 || bytes[1] == BC_KEY_ESCAPE))
			*key = BC_KEY_ESCAPE;
		if (!length)
			length = escape && !*key ? keys->count : 1;
		keys->count -= length;
		memmove(keys->bytes, bytes + length, keys->count);
		/* The bytes may be part of a passphrase. */
		memset(keys->bytes + keys->count, 0, length);
	}
	return *key;
}
