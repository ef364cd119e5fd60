/* UTF-8 decoding. libc decodes only in the process's locale, which a library must not set and an
 * initramfs does not have. */
#ifndef BC_BASE_UTF8_H
#define BC_BASE_UTF8_H

#include <stdint.h>

/* Returns the code point at *text and advances past it. For an invalid sequence, returns -1 and
 * advances by one byte. */
int32_t bc_utf8_decode(const char **text);
bool bc_utf8_is_valid(const char *text);

#endif
