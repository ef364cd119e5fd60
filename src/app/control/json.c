#include "app/control/json.h"

#include "base/utf8.h"

#include <inttypes.h>
#include <string.h>

static void begin_value(struct json *json, const char *name)
{
	if (json->needs_comma)
		fputs(", ", json->stream);
	if (name)
		fprintf(json->stream, "\"%s\": ", name);
	json->needs_comma = true;
}

void json_begin(struct json *json, const char *name, char bracket)
{
	begin_value(json, name);
	fputc(bracket, json->stream);
	json->needs_comma = false;
}

void json_end(struct json *json, char bracket)
{
	fputc(bracket, json->stream);
	json->needs_comma = true;
}

/* Writes the character at *text and advances past it. */
static void write_character(FILE *stream, const char **text)
{
	const char *start = *text;
	int32_t code_point = bc_utf8_decode(text);
	char character[5] = {}, escaped[4 * sizeof character];
	memcpy(character, start, (size_t)(*text - start));
	bool is_printable = strcmp(bc_escape(escaped, sizeof escaped, character), character) == 0;
	if (code_point < 0)
		fprintf(stream, "\\%s", escaped);
	else if (!is_printable)
		fprintf(stream, "\\u%04x", (unsigned)code_point);
	else
		fprintf(stream, "%s%s", code_point == '"' || code_point == '\\' ? "\\" : "",
			character);
}

void json_write_string(struct json *json, const char *name, const char *text)
{
	begin_value(json, name);
	if (!text) {
		fputs("null", json->stream);
		return;
	}
	fputc('"', json->stream);
	while (*text)
		write_character(json->stream, &text);
	fputc('"', json->stream);
}

void json_write_bool(struct json *json, const char *name, bool value)
{
	begin_value(json, name);
	fputs(value ? "true" : "false", json->stream);
}

void json_write_integer(struct json *json, const char *name, int64_t value)
{
	begin_value(json, name);
	fprintf(json->stream, "%" PRId64, value);
}

void json_write_millionths(struct json *json, const char *name, int64_t value)
{
	begin_value(json, name);
	fprintf(json->stream, "%" PRId64 ".%06" PRId64, value / 1000000, value % 1000000);
}

void json_write_fixed(struct json *json, const char *name, int64_t value)
{
	const uint64_t magnitude = value < 0 ? -(uint64_t)value : (uint64_t)value;
	const uint64_t billionths = (magnitude >> 32) * 1000000000 +
				    (((magnitude & UINT32_MAX) * 1000000000 + (1u << 31)) >> 32);
	char text[32];
	int length = snprintf(text, sizeof text, "%s%" PRIu64 ".%09" PRIu64,
			      value < 0 && billionths ? "-" : "", billionths / 1000000000,
			      billionths % 1000000000);
	while (text[length - 1] == '0' && text[length - 2] != '.')
		length--;
	begin_value(json, name);
	fprintf(json->stream, "%.*s", length, text);
}
