#ifndef BC_IMPORT_TEXT_STRING_VIEW_H
#define BC_IMPORT_TEXT_STRING_VIEW_H

#include <stddef.h>

/* A borrowed range of bytes, not necessarily NUL-terminated. */
struct bc_string_view {
	const char *start;
	size_t length;
};

static inline struct bc_string_view bc_make_string_view(const char *string)
{
	return (struct bc_string_view){ string, __builtin_strlen(string) };
}

#endif
