/* Scans tokens and numbers in lines of text, independently of the locale and the CPU.
 *
 * The text must end in two newline sentinels. No function advances past the end of the line, except
 * over a backslash line continuation. */
#ifndef BC_IMPORT_TEXT_SCANNER_H
#define BC_IMPORT_TEXT_SCANNER_H

#include "import/text/string_view.h"

#include <barecube/base.h>

/* Arguments for "%.*s" that quote at most 200 bytes of a string view. */
#define BC_QUOTE(text) (int)((text).length < 200 ? (text).length : 200), (text).start

static inline bool bc_is_line_end(char c)
{
	return c == '\n' || c == '\r';
}

static inline bool bc_is_digit(char c)
{
	return (unsigned char)(c - '0') < 10;
}

static inline char bc_to_lower(char c)
{
	return c >= 'A' && c <= 'Z' ? (char)(c | 0x20) : c;
}

/* Skips one line continuation, no-break space or stray byte-order mark, if present. */
const char *bc_skip_special_whitespace(const char *cursor);

static inline const char *bc_skip_whitespace(const char *cursor)
{
	for (;;) {
		while (*cursor == ' ' || *cursor == '\t')
			cursor++;
		if (((signed char)*cursor > ' ' && *cursor != '\\') || bc_is_line_end(*cursor))
			return cursor;
		const char *next = bc_skip_special_whitespace(cursor);
		if (next == cursor)
			return cursor;
		cursor = next;
	}
}

static inline bool bc_is_token_end(const char *cursor)
{
	return (unsigned char)*cursor <= ' ' || *cursor == '#' ||
	       bc_skip_special_whitespace(cursor) != cursor;
}

/* Skips whitespace. Returns false at a comment or the end of the line. */
static inline bool bc_seek_token(const char **cursor)
{
	*cursor = bc_skip_whitespace(*cursor);
	return !bc_is_line_end(**cursor) && **cursor != '#';
}

static inline const char *bc_find_next_line(const char *cursor)
{
	while (!bc_is_line_end(*cursor))
		cursor++;
	return cursor + 1;
}

/* Consumes the token at *cursor if it equals keyword, which is lowercase, ignoring case. */
static inline bool bc_scan_keyword(const char **cursor, const char *keyword)
{
	const char *next = *cursor;
	for (; *keyword; keyword++, next++)
		/* NOLINTNEXTLINE(clang-analyzer-security.ArrayBound): a newline ends the text */
		if (bc_to_lower(*next) != *keyword)
			return false;
	if (!bc_is_token_end(next))
		return false;
	*cursor = next;
	return true;
}

/* Consumes the next token, which is empty at the end of the line. */
struct bc_string_view bc_scan_token(const char **cursor);
/* Consumes the rest of the line, trimming whitespace and a trailing comment. */
struct bc_string_view bc_scan_name(const char **cursor);
/* These ignore the case of ASCII letters. */
bool bc_equals_ignore_case(struct bc_string_view text, const char *string);
bool bc_starts_with_ignore_case(struct bc_string_view text, const char *prefix);

/* Parses a number, which may have a decimal comma. Infinity and NaN give NaN. Returns the end of
 * the number, or nullptr. text may be NUL-terminated instead. */
const char *bc_parse_number(const char *text, double *value);
/* Parses exactly this many hexadecimal digits. */
bool bc_parse_hex(const char *text, int digits, uint32_t *value);

/* Consumes the next token if it is a number. */
static inline bool bc_scan_number(const char **cursor, double *value)
{
	const char *end = bc_parse_number(*cursor, value);
	if (end && *end == ',' && (end[1] == ' ' || end[1] == '\t'))
		end++;
	if (!end || !bc_is_token_end(end))
		return false;
	*cursor = end;
	return true;
}

/* Consumes up to max_count numbers and returns their count, leaving *cursor at the next token. */
static inline int bc_scan_numbers(const char **cursor, double *values, int max_count)
{
	int count = 0;
	while (bc_seek_token(cursor) && count < max_count && bc_scan_number(cursor, &values[count]))
		count++;
	return count;
}

/* Returns the length of a leading UTF-8 byte-order mark: 3 or 0. */
size_t bc_get_bom_length(struct bc_string_view bytes);
/* Fails if bytes begins like UTF-16 or UTF-32 text. */
int bc_reject_wide_text(struct bc_string_view bytes, struct bc_error *error);

#endif
