/* Decodes a terminal's input bytes into keys. */
#ifndef BC_DISPLAY_INPUT_KEY_DECODER_H
#define BC_DISPLAY_INPUT_KEY_DECODER_H

#include <barecube/display.h>

struct bc_key_decoder {
	char bytes[64];
	size_t count;
};

/* Removes the next key, and discards unknown sequences. An incomplete sequence is kept while
 * expect_more is set. Returns false if there is no key. */
bool bc_key_decoder_pop(struct bc_key_decoder *keys, bool expect_more, uint32_t *key);

#endif
