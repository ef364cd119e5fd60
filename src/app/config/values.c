/* Parses option values. Integer arithmetic only, so every CPU reads the same number. Each parser's
 * error message describes the expected form, and option_parse() completes the sentence. */
#include "app/config/options.h"

#include "app/config/color_names.h"
#include "app/config/save_pattern.h"
#include "base/common.h"
#include "base/message.h"

#include <ctype.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#define MAX_STRING_LENGTH 4096

static const char *skip_whitespace(const char *text)
{
	return text + strspn(text, " \t");
}

/* If word comes next, in any letter case, consumes it and the whitespace around it. */
static bool accept_word(const char **text, const char *word)
{
	const char *start = skip_whitespace(*text);
	if (strncasecmp(start, word, strlen(word)) != 0)
		return false;
	*text = skip_whitespace(start + strlen(word));
	return true;
}

static bool matches_word(const char *text, const char *word)
{
	return accept_word(&text, word) && !*text;
}

static bool read_integer(const char **text, int64_t *number)
{
	char *end;
	*number = strtoll(*text, &end, 10);
	bool found = end != *text;
	*text = end;
	return found;
}

/* Saturates, so that the range check rejects an overflow. */
static int64_t scale_by_power_of_ten(int64_t number, int64_t power)
{
	for (; power > 0 && number; power--) {
		if (number > INT64_MAX / 10)
			return INT64_MAX;
		number *= 10;
	}
	for (; power < 0 && number; power++)
		number = (number + (power == -1 ? 5 : 0)) / 10;
	return number;
}

static bool read_billionths(const char **text, int64_t *number)
{
	const char *next = skip_whitespace(*text);
	bool negative = *next == '-', fraction = false, has_digits = false;
	next += negative || *next == '+';
	int64_t digits = 0, power = 9, exponent = 0;
	for (; isdigit((unsigned char)*next) || (*next == '.' && !fraction); next++) {
		if (*next == '.') {
			fraction = true;
			continue;
		}
		has_digits = true;
		power -= fraction;
		if (digits < INT64_MAX / 100)
			digits = 10 * digits + (*next - '0');
		else
			power++;
	}
	if (*next == 'e' || *next == 'E') {
		next++;
		has_digits &= read_integer(&next, &exponent);
	}
	digits = scale_by_power_of_ten(digits, power + BC_CLAMP(exponent, -INT_MAX, INT_MAX));
	*number = negative ? -digits : digits;
	*text = next;
	return has_digits;
}

static bool read_in_range(const struct option *option, const char **text, int64_t *number)
{
	bool (*read)(const char **, int64_t *) =
		option->type == TYPE_INTEGER ? read_integer : read_billionths;
	const char *min_text = option->min, *max_text = option->max;
	int64_t min, max;
	return read(&min_text, &min) && read(&max_text, &max) && read(text, number) &&
	       *number >= min && *number <= max;
}

static int parse_number(const struct option *option, const char *text, int64_t *number,
			struct bc_error *error)
{
	bool valid = read_in_range(option, &text, number);
	if (option->unit)
		accept_word(&text, option->unit);
	if (!valid || *skip_whitespace(text))
		return bc_fail(error, -EINVAL, "%s from %s to %s%s",
			       option->type == TYPE_INTEGER ? "an integer" : "a number",
			       option->min, option->max,
			       *text == ',' && option->type != TYPE_INTEGER
				       ? ", with a decimal point"
				       : "");
	if (option->type == TYPE_FIXED)
		*number = fixed_from_billionths(*number);
	return 0;
}

/* Units are powers of 1024, as in systemd. */
static int parse_size(const char *text, uint64_t *size, struct bc_error *error)
{
	static const char *const units[] = { "K", "M", "G", "T" };
	int64_t billionths;
	bool valid = read_billionths(&text, &billionths) && billionths > 0;
	unsigned shift = 0;
	for (unsigned i = 0; i < BC_COUNT(units) && !shift; i++)
		shift = accept_word(&text, units[i]) ? 10 * (i + 1) : 0;
	if (!accept_word(&text, "iB"))
		accept_word(&text, "B");
	uint64_t integer = (uint64_t)(billionths / BILLION);
	uint64_t fraction = ((uint64_t)(billionths % BILLION) << 10) / BILLION; /* in 1024ths */
	valid &= integer < (uint64_t)1 << (50 - shift);
	*size = (integer << shift) + (fraction << shift >> 10);
	if (!valid || *skip_whitespace(text) || *size < 1 << 20)
		return bc_fail(error, -EINVAL, "a size of at least 1M, such as 96M or 1.5G");
	return 0;
}

/* Returns whether text is exactly count numbers, separated by commas. */
static bool read_number_list(const struct option *option, const char *text, bc_fixed *numbers,
			     size_t count)
{
	for (size_t i = 0; i < count; i++) {
		int64_t billionths;
		if ((i > 0 && !accept_word(&text, ",")) ||
		    !read_in_range(option, &text, &billionths))
			return false;
		numbers[i] = fixed_from_billionths(billionths);
	}
	return !*skip_whitespace(text);
}

static int parse_vector(const struct option *option, const char *text, struct bc_vec3 *vector,
			struct bc_error *error)
{
	bc_fixed numbers[3];
	if (!read_number_list(option, text, numbers, BC_COUNT(numbers)))
		return bc_fail(error, -EINVAL, "three numbers X,Y,Z, each from %s to %s",
			       option->min, option->max);
	*vector = (struct bc_vec3){ numbers[0], numbers[1], numbers[2] };
	return 0;
}

/* Fills the whole array that is the option's field. */
static int parse_array(const struct option *option, const char *text, bc_fixed *numbers,
		       struct bc_error *error)
{
	size_t count = option->size / sizeof *numbers;
	if (!read_number_list(option, text, numbers, count))
		return bc_fail(error, -EINVAL, "%zu numbers %s, each from %s to %s", count,
			       option->argument, option->min, option->max);
	return 0;
}

static int parse_sphere(const struct option *option, const char *text, bc_fixed sphere[4],
			struct bc_error *error)
{
	if (!read_number_list(option, text, sphere, 4) || sphere[3] <= 0)
		return bc_fail(error, -EINVAL,
			       "four numbers X,Y,Z,R, each from %s to %s, with R above 0",
			       option->min, option->max);
	return 0;
}

static const struct keyword *find_keyword(const struct keyword *keyword, const char *text)
{
	while (keyword->name && !matches_word(text, keyword->name))
		keyword++;
	return keyword->name ? keyword : nullptr;
}

static int parse_bool(const char *text, bool *flag, struct bc_error *error)
{
	static const struct keyword keywords[] = {
		{ "no", false },  { "yes", true },  { "false", false },
		{ "true", true }, { "off", false }, { "on", true },
		{ "0", false },   { "1", true },    {}
	};
	const struct keyword *keyword = find_keyword(keywords, text);
	if (!keyword)
		return bc_fail(error, -EINVAL, "yes or no");
	*flag = keyword->value;
	return 0;
}

static int parse_keyword(const struct option *option, const char *text, void *field,
			 struct bc_error *error)
{
	char buffer[OPTION_ARGUMENT_SIZE];
	/* "+z" is the axis "z". */
	const struct keyword *keyword = find_keyword(option->keywords, text + (*text == '+'));
	if (!keyword)
		return bc_fail(error, -EINVAL, "one of %s", option_format_argument(option, buffer));
	if (option->type == TYPE_ENUM)
		*(int *)field = keyword->value;
	else
		*(const char **)field = keyword->name;
	return 0;
}

/* Consumes #RRGGBB, #RGB or a CSS color name. Six digits need no prefix, or may follow 0x. */
static bool read_color(const char **text, int64_t *color)
{
	bool has_hash = accept_word(text, "#");
	if (!has_hash)
		accept_word(text, "0x");
	const char *start = skip_whitespace(*text);
	size_t length = 0;
	while (isalnum((unsigned char)start[length]))
		length++;
	*text = start + length;
	if (strspn(start, "0123456789abcdefABCDEF") != length) {
		*color = has_hash ? -1 : find_named_color(start, length);
		return *color >= 0;
	}
	*color = strtol(start, nullptr, 16);
	if (has_hash && length == 3)
		*color = ((*color & 0xf00) << 8 | (*color & 0xf0) << 4 | (*color & 0xf)) * 0x11;
	return length == 6 || (has_hash && length == 3);
}

static int parse_color(const char *text, int64_t *color, struct bc_error *error)
{
	if (!read_color(&text, color) || *skip_whitespace(text))
		return bc_fail(error, -EINVAL, "a color such as #102030, #fff or white");
	return 0;
}

static int parse_mode(const char *text, struct mode_spec *mode, struct bc_error *error)
{
	int64_t width = 0, refresh = 0;
	bool valid = read_integer(&text, &width);
	int64_t height = width;
	if (valid && (accept_word(&text, "x") || accept_word(&text, "\u00d7")))
		valid = read_integer(&text, &height);
	if (valid && accept_word(&text, "@")) {
		valid = read_billionths(&text, &refresh) && refresh >= BILLION &&
			refresh <= 1000 * BILLION;
		accept_word(&text, "hz");
	}
	if (!valid || *skip_whitespace(text) || BC_MIN(width, height) < 1 ||
	    BC_MAX(width, height) > BC_MAX_FRAME_SIZE)
		return bc_fail(error, -EINVAL,
			       "a size such as 1920x1080, 1280x720@60 or 256, up to %dx%d",
			       BC_MAX_FRAME_SIZE, BC_MAX_FRAME_SIZE);
	*mode = (struct mode_spec){ (int)width, (int)height,
				    (int)((refresh + BILLION / 2) / BILLION) };
	return 0;
}

static bool has_image_extension(const char *path)
{
	const char *extension = strrchr(path, '.');
	return extension && (matches_word(extension, ".png") || matches_word(extension, ".ppm"));
}

static int parse_output(const struct option *option, const char *text, struct output_spec *output,
			struct bc_error *error)
{
	for (const struct keyword *keyword = option->keywords; keyword->name; keyword++) {
		enum bc_output kind = (enum bc_output)keyword->value;
		bool takes_device = kind == BC_OUTPUT_DRM || kind == BC_OUTPUT_FBDEV;
		const char *rest = text;
		if (accept_word(&rest, keyword->name) &&
		    (!*rest || (takes_device && accept_word(&rest, ":") && *rest))) {
			*output = (struct output_spec){ kind, *rest ? rest : nullptr };
			return 0;
		}
	}
	return bc_fail(error, -EINVAL, "one of %s", option->argument);
}

static int parse_format(const char *text, struct bc_format *format, struct bc_error *error)
{
	if (bc_format_from_name(text, format) == 0)
		return 0;
	bc_error_format(error, "one of %s", bc_format_name_at(0));
	for (int i = 1; bc_format_name_at(i); i++)
		bc_error_format(error, "%s|%s", error->message, bc_format_name_at(i));
	return -EINVAL;
}

static int parse_string(const struct option *option, const char *text, const char **string,
			struct bc_error *error)
{
	if (strlen(text) > MAX_STRING_LENGTH)
		return bc_fail(error, -EINVAL, "at most %d bytes", MAX_STRING_LENGTH);
	if (option_takes_path(option) && !*text)
		return bc_fail(error, -EINVAL, "a path");
	if (option->type == TYPE_IMAGE_PATH && !has_image_extension(text) &&
	    get_save_mode(text) != SAVE_TO_STDOUT)
		return bc_fail(error, -EINVAL, "a name that ends in .png or .ppm, or -");
	*string = *text ? text : nullptr;
	return 0;
}

static int parse_background(const struct option *option, const char *text,
			    struct background_spec *background, struct bc_error *error)
{
	*background =
		(struct background_spec){ .is_transparent = matches_word(text, "transparent") };
	const char *path;
	if (option_value_is_path(option, text))
		return parse_string(option, text, &path, error);
	if (background->is_transparent)
		return 0;
	int64_t top = 0, bottom = 0;
	bool valid = read_color(&text, &top);
	background->is_gradient = accept_word(&text, ",");
	if (!valid || (background->is_gradient && !read_color(&text, &bottom)) ||
	    *skip_whitespace(text))
		return bc_fail(error, -EINVAL,
			       "a color such as #102030, #fff or white, two colors TOP,BOTTOM, an "
			       "image file, or transparent");
	background->color = (uint32_t)top;
	background->bottom_color = (uint32_t)bottom;
	return 0;
}

static int parse_value(const struct option *option, const char *text, void *field,
		       struct bc_error *error)
{
	switch (option->type) {
	case TYPE_BOOL:
		return parse_bool(text, field, error);
	case TYPE_ENUM:
	case TYPE_KEYWORD:
		return parse_keyword(option, text, field, error);
	case TYPE_INTEGER:
	case TYPE_DECIMAL:
	case TYPE_FIXED:
		return parse_number(option, text, field, error);
	case TYPE_SIZE:
		return parse_size(text, field, error);
	case TYPE_VECTOR:
		return parse_vector(option, text, field, error);
	case TYPE_SPHERE:
		return parse_sphere(option, text, field, error);
	case TYPE_MATRIX:
		return parse_array(option, text, field, error);
	case TYPE_COLOR:
		return parse_color(text, field, error);
	case TYPE_BACKGROUND:
		return parse_background(option, text, field, error);
	case TYPE_MODE:
		return parse_mode(text, field, error);
	case TYPE_OUTPUT:
		return parse_output(option, text, field, error);
	case TYPE_FORMAT:
		return parse_format(text, field, error);
	case TYPE_STRING:
	case TYPE_PATH:
	case TYPE_IMAGE_PATH:
	case TYPE_MODEL:
		break;
	}
	return parse_string(option, text, field, error);
}

/* Returns whether the default, "auto" or "none", is a value in addition to those of the type. */
static bool can_be_unset(const struct option *option)
{
	return (!strcmp(option->default_value, "auto") || !strcmp(option->default_value, "none")) &&
	       option->type != TYPE_ENUM && option->type != TYPE_OUTPUT;
}

static void unset_field(const struct option *option, void *field)
{
	if (option->type == TYPE_INTEGER || option->type == TYPE_DECIMAL ||
	    option->type == TYPE_FIXED || option->type == TYPE_COLOR)
		*(int64_t *)field = UNSET;
	else
		memset(field, 0, option->size);
}

int option_parse(const struct option *option, const char *value, struct settings *settings,
		 struct bc_error *error)
{
	void *field = (char *)settings + option->offset;
	settings->strings[option->id] = value;
	if (can_be_unset(option) && matches_word(value, option->default_value)) {
		unset_field(option, field);
		return 0;
	}
	if (parse_value(option, value, field, error) == 0)
		return 0;
	bool names_default = can_be_unset(option) && !option->keywords;
	bool meant_save = option->type == TYPE_OUTPUT && has_image_extension(value);
	return bc_fail(error, -EINVAL, "expected %s%s%s, not '%.80s'%s",
		       names_default ? option->default_value : "", names_default ? " or " : "",
		       error->message, value, meant_save ? "; to write an image, use --save" : "");
}
