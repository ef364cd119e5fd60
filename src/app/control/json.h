/* Writes JSON on one line. The static build has libc alone, so no library is used. */
#ifndef APP_CONTROL_JSON_H
#define APP_CONTROL_JSON_H

#include <barecube/base.h>

#include <stdio.h>

struct json {
	FILE *stream;
	bool needs_comma;
};

/* name is nullptr in an array and at the top level. bracket is { or [, and } or ] to end. */
void json_begin(struct json *json, const char *name, char bracket);
void json_end(struct json *json, char bracket);

/* A nullptr text gives null. Bytes that are not UTF-8 are written as the text \xNN. */
void json_write_string(struct json *json, const char *name, const char *text);
void json_write_bool(struct json *json, const char *name, bool value);
void json_write_integer(struct json *json, const char *name, int64_t value);
/* value has 32 fractional bits, and is written to nine decimals at most. */
void json_write_fixed(struct json *json, const char *name, int64_t value);
/* value must not be negative. */
void json_write_millionths(struct json *json, const char *name, int64_t value);

#endif
