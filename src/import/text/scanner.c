#include "import/text/scanner.h"

#include "base/common.h"
#include "base/message.h"

#include <math.h>
#include <string.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define EXACT_DIGITS 19
#define EXACT_POWER 22

const char *bc_skip_special_whitespace(const char *cursor)
{
	static const char *const sequences[] = { "\f", "\v", "\xc2\xa0", BYTE_ORDER_MARK };
	if (*cursor == '\\') {
		const char *end = cursor + 1;
		while (*end == ' ' || *end == '\t')
			end++;
		if (!bc_is_line_end(*end))
			return cursor;
		return end + (end[0] == '\r' && end[1] == '\n' ? 2 : 1);
	}
	for (size_t i = 0; i < BC_COUNT(sequences); i++) {
		size_t length = 0;
		while (sequences[i][length] && sequences[i][length] == cursor[length])
			length++;
		if (!sequences[i][length])
			return cursor + length;
	}
	return cursor;
}

static bool is_whitespace(const char *cursor)
{
	return *cursor == ' ' || *cursor == '\t' || bc_is_line_end(*cursor) ||
	       bc_skip_special_whitespace(cursor) != cursor;
}

struct bc_string_view bc_scan_token(const char **cursor)
{
	const char *start = bc_skip_whitespace(*cursor), *end = start;
	while ((signed char)*end > ' ' || !is_whitespace(end))
		end++;
	*cursor = end;
	return (struct bc_string_view){ start, (size_t)(end - start) };
}

struct bc_string_view bc_scan_name(const char **cursor)
{
	const char *start = bc_scan_token(cursor).start, *end = *cursor;
	for (struct bc_string_view token; (token = bc_scan_token(cursor)).length; end = *cursor) {
		/* 3ds Max names its materials like "Material #25". */
		if (token.start[0] == '#' && !bc_is_digit(token.start[1]))
			break;
	}
	return (struct bc_string_view){ start, (size_t)(end - start) };
}

bool bc_starts_with_ignore_case(struct bc_string_view text, const char *prefix)
{
	for (size_t i = 0; prefix[i]; i++)
		if (i == text.length || bc_to_lower(text.start[i]) != bc_to_lower(prefix[i]))
			return false;
	return true;
}

bool bc_equals_ignore_case(struct bc_string_view text, const char *string)
{
	return text.length == strlen(string) && bc_starts_with_ignore_case(text, string);
}

bool bc_parse_hex(const char *text, int digits, uint32_t *value)
{
	*value = 0;
	for (int i = 0; i < digits; i++) {
		char c = bc_to_lower(text[i]);
		if (!bc_is_digit(c) && (c < 'a' || c > 'f'))
			return false;
		*value = *value << 4 | (uint32_t)(bc_is_digit(c) ? c - '0' : c - 'a' + 10);
	}
	return true;
}

/* Parses "nan", "-nan(ind)", "inf", and MSVC's "1.#QNAN0" and "-1.#IND00". */
static const char *parse_not_finite(const char *cursor, double *value)
{
	static const char *const spellings[] = { "nan",    "inf",     "1.#ind",
						 "1.#inf", "1.#qnan", "1.#snan" };
	for (size_t i = 0; i < BC_COUNT(spellings); i++) {
		if (!bc_starts_with_ignore_case((struct bc_string_view){ cursor, SIZE_MAX },
						spellings[i]))
			continue;
		while ((unsigned char)*cursor > ' ')
			cursor++;
		*value = NAN;
		return cursor;
	}
	return nullptr;
}

static double scale_by_ten(double value, ptrdiff_t exponent)
{
	static const double powers[EXACT_POWER + 1] = {
		1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,  1e8,  1e9,  1e10, 1e11,
		1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22,
	};
	exponent = BC_CLAMP(exponent, -400, 400);
	for (; exponent > EXACT_POWER; exponent -= EXACT_POWER)
		value *= powers[EXACT_POWER];
	for (; exponent < -EXACT_POWER; exponent += EXACT_POWER)
		value /= powers[EXACT_POWER];
	return exponent < 0 ? value / powers[-exponent] : value * powers[exponent];
}

static const char *accumulate_digits(const char *cursor, uint64_t *number)
{
	uint64_t sum = *number;
	for (; bc_is_digit(*cursor); cursor++)
		sum = sum * 10 + (uint64_t)(*cursor - '0');
	*number = sum;
	return cursor;
}

/* Keeps the leading digits that fit in 64 bits, and adds the count of the others to *exponent. */
static uint64_t parse_leading_digits(const char *cursor, const char *end, ptrdiff_t *exponent)
{
	uint64_t sum = 0;
	for (int digit_count = 0; cursor < end; cursor++) {
		if (bc_is_digit(*cursor) && digit_count == EXACT_DIGITS) {
			++*exponent;
		} else if (bc_is_digit(*cursor)) {
			sum = sum * 10 + (uint64_t)(*cursor - '0');
			digit_count += sum != 0;
		}
	}
	return sum;
}

static const char *parse_exponent(const char *letter, ptrdiff_t *exponent)
{
	const char *cursor = letter + 1 + (letter[1] == '-' || letter[1] == '+');
	if (!bc_is_digit(*cursor))
		return letter;
	ptrdiff_t power = 0;
	for (; bc_is_digit(*cursor); cursor++)
		power = BC_MIN(power * 10 + (*cursor - '0'), 100000000);
	*exponent += letter[1] == '-' ? -power : power;
	return cursor;
}

/* strtod() depends on the locale and is several times slower. The results are identical up to 15
 * digits. */
const char *bc_parse_number(const char *text, double *value)
{
	const char *first = text + (*text == '-' || *text == '+');
	uint64_t mantissa = 0;
	const char *cursor = accumulate_digits(first, &mantissa);
	ptrdiff_t digits = cursor - first, exponent = 0;
	if (*cursor == '.' || (*cursor == ',' && bc_is_digit(cursor[1]))) {
		const char *fraction = cursor + 1;
		cursor = accumulate_digits(fraction, &mantissa);
		exponent = fraction - cursor;
		digits -= exponent;
	}
	if (digits == 0 || (*cursor == '#' && cursor[-1] == '.'))
		return parse_not_finite(first, value);
	if (digits > EXACT_DIGITS)
		mantissa = parse_leading_digits(first, cursor, &exponent);
	if ((*cursor | 0x20) == 'e')
		cursor = parse_exponent(cursor, &exponent);
	double magnitude = scale_by_ten((double)mantissa, exponent);
	*value = *text == '-' ? -magnitude : magnitude;
	return cursor;
}

size_t bc_get_bom_length(struct bc_string_view bytes)
{
	return bc_starts_with_ignore_case(bytes, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0;
}

int bc_reject_wide_text(struct bc_string_view bytes, struct bc_error *error)
{
	const char *data = bytes.start;
	bool has_bom = bc_starts_with_ignore_case(bytes, "\xff\xfe") ||
		       bc_starts_with_ignore_case(bytes, "\xfe\xff");
	bool has_alternating_nuls = bytes.length >= 128;
	for (size_t i = 0; has_alternating_nuls && i < 128; i++)
		has_alternating_nuls = !data[i] != !data[i ^ 1];
	if (!has_bom && !has_alternating_nuls)
		return 0;
	bool is_utf32 = bytes.length >= 4 && !data[2] && !data[3];
	return bc_fail(error, -EINVAL, "the text is in UTF-%d; save it as UTF-8",
		       is_utf32 ? 32 : 16);
}
