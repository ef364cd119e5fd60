#include "base/message.h"

#include "base/utf8.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

const char *bc_version(void)
{
	return BC_VERSION;
}

static bool is_printable(int32_t c)
{
	bool is_separator_or_bidi_control =
		(c >= 0x2028 && c <= 0x202e) || (c >= 0x2066 && c <= 0x2069);
	return c >= 0x20 && (c < 0x7f || c >= 0xa0) && !is_separator_or_bidi_control;
}

char *bc_escape(char *out, size_t size, const char *text)
{
	size_t offset = 0;
	while (*text) {
		const char *start = text;
		bool printable = is_printable(bc_utf8_decode(&text));
		size_t length = (size_t)(text - start);
		if (offset + (printable ? length : 4 * length) >= size)
			break;
		for (; start < text; start++)
			if (printable)
				out[offset++] = *start;
			else
				offset += (size_t)snprintf(out + offset, 5, "\\x%02x",
							   (uint8_t)*start);
	}
	out[offset] = 0;
	return out;
}

void bc_error_vformat(struct bc_error *error, const char *format, va_list arguments)
{
	if (!error)
		return;
	int saved_errno = errno;
	char unescaped[sizeof error->message];
	(void)vsnprintf(unescaped, sizeof unescaped, format, arguments);
	bc_escape(error->message, sizeof error->message, unescaped);
	errno = saved_errno;
}

void bc_error_format(struct bc_error *error, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	bc_error_vformat(error, format, arguments);
	va_end(arguments);
}

int bc_check_range(struct bc_error *error, const char *field, int64_t value, int64_t min,
		   int64_t max)
{
	if (value >= min && value <= max)
		return 0;
	return bc_fail(error, -EINVAL,
		       "%s: %" PRId64 " is outside the range %" PRId64 " to %" PRId64, field, value,
		       min, max);
}

int bc_check_reserved(struct bc_error *error, const char *name, const void *reserved, size_t size)
{
	const uint8_t *bytes = reserved;
	for (size_t i = 0; i < size; i++)
		if (bytes[i])
			return bc_fail(error, -EINVAL, "%s.reserved: byte %zu is %d, not 0", name,
				       i, bytes[i]);
	return 0;
}

void bc_log(const struct bc_log *log, enum bc_log_level level, const char *format, ...)
{
	if (!log || !log->write)
		return;
	struct bc_error line;
	va_list arguments;
	va_start(arguments, format);
	bc_error_vformat(&line, format, arguments);
	va_end(arguments);
	int saved_errno = errno;
	log->write(log->user, level, line.message);
	errno = saved_errno;
}
