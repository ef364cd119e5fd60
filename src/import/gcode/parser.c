#include "import/gcode/parser.h"

#define MAX_DIGITS 18

static const double powers_of_ten[MAX_DIGITS + 1] = {
	1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,  1e8,  1e9,
	1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18,
};

/* The enum bc_gcode_parameter of each letter, plus 1. */
static const uint8_t parameter_of_letter[26] = {
	['x' - 'a'] = 1 + BC_GCODE_X, ['y' - 'a'] = 1 + BC_GCODE_Y, ['z' - 'a'] = 1 + BC_GCODE_Z,
	['e' - 'a'] = 1 + BC_GCODE_E, ['i' - 'a'] = 1 + BC_GCODE_I, ['j' - 'a'] = 1 + BC_GCODE_J,
	['r' - 'a'] = 1 + BC_GCODE_R, ['d' - 'a'] = 1 + BC_GCODE_D, ['s' - 'a'] = 1 + BC_GCODE_S,
};

static const struct {
	char letter;
	uint16_t code;
	uint8_t opcode, argument;
} known_commands[] = {
	{ 'g', 1, BC_GCODE_LINEAR_MOVE, 0 },
	{ 'g', 0, BC_GCODE_LINEAR_MOVE, 0 },
	{ 'g', 2, BC_GCODE_CLOCKWISE_ARC, 0 },
	{ 'g', 3, BC_GCODE_COUNTERCLOCKWISE_ARC, 0 },
	{ 'g', 92, BC_GCODE_SET_POSITION, 0 },
	{ 'g', 20, BC_GCODE_SET_INCHES, true },
	{ 'g', 21, BC_GCODE_SET_INCHES, false },
	{ 'g', 28, BC_GCODE_HOME, 0 },
	{ 'g', 90, BC_GCODE_SET_RELATIVE, false },
	{ 'g', 91, BC_GCODE_SET_RELATIVE, true },
	{ 'm', 2, BC_GCODE_END_PRINT, 0 },
	{ 'm', 3, BC_GCODE_START_SPINDLE, 0 },
	{ 'm', 4, BC_GCODE_START_SPINDLE, 0 },
	{ 'm', 18, BC_GCODE_END_PRINT, 0 },
	{ 'm', 30, BC_GCODE_END_PRINT, 0 },
	{ 'm', 82, BC_GCODE_SET_RELATIVE_EXTRUSION, false },
	{ 'm', 83, BC_GCODE_SET_RELATIVE_EXTRUSION, true },
	{ 'm', 84, BC_GCODE_END_PRINT, 0 },
	{ 'm', 104, BC_GCODE_SET_TEMPERATURE, 0 },
	{ 'm', 140, BC_GCODE_SET_TEMPERATURE, 0 },
	{ 'm', 200, BC_GCODE_SET_VOLUMETRIC, 0 },
	{ 'm', 600, BC_GCODE_CHANGE_FILAMENT, 0 },
};

int bc_gcode_add_command(struct bc_chunk *chunk, const char *end, enum bc_gcode_opcode opcode,
			 uint32_t argument)
{
	const struct bc_gcode_command command = { (uint32_t)(end - chunk->start), argument,
						  (uint16_t)opcode, 0 };
	return BC_ARRAY_PUSH(&chunk->arrays[BC_GCODE_COMMANDS], struct bc_gcode_command, command)
		       ? 0
		       : bc_fail_memory(&chunk->error);
}

BC_INLINE const char *parse_digits(const char *cursor, uint64_t *mantissa)
{
	for (unsigned digit; (digit = (unsigned char)*cursor - (unsigned)'0') < 10; cursor++)
		*mantissa = *mantissa * 10 + digit;
	return cursor;
}

/* G-code has no exponent notation: "X1E2" is two parameters. Returns the end, or nullptr. */
BC_INLINE const char *parse_decimal(const char *text, double *value)
{
	const char *first = text + (*text == '-' || *text == '+');
	uint64_t mantissa = 0;
	const char *cursor = parse_digits(first, &mantissa);
	const ptrdiff_t integer_digits = cursor - first;
	ptrdiff_t fraction_digits = 0;
	if (*cursor == '.' || (*cursor == ',' && bc_is_digit(cursor[1]))) {
		const char *fraction = cursor + 1;
		const uint64_t integer = mantissa;
		cursor = parse_digits(fraction, &mantissa);
		fraction_digits = cursor - fraction;
		if (integer_digits + fraction_digits > MAX_DIGITS) {
			mantissa = integer;
			for (fraction_digits = 0; integer_digits + fraction_digits < MAX_DIGITS;
			     fraction_digits++)
				mantissa =
					mantissa * 10 + (uint64_t)(fraction[fraction_digits] - '0');
		}
	}
	if (integer_digits + fraction_digits == 0 || integer_digits > MAX_DIGITS || *cursor == '.')
		return nullptr;
	const double magnitude = (double)(int64_t)mantissa / powers_of_ten[fraction_digits];
	*value = *text == '-' ? -magnitude : magnitude;
	return cursor;
}

/* Saturates at a value that no command has. */
static uint32_t parse_code(const char **cursor)
{
	uint32_t code = 0;
	for (; bc_is_digit(**cursor); ++*cursor)
		code = BC_MIN(code * 10 + (uint32_t)(**cursor - '0'), UINT16_MAX);
	return code;
}

/* Skips whitespace and parenthesized comments. */
static const char *skip_to_word(const char *cursor)
{
	while (*(cursor = bc_skip_whitespace(cursor)) == '(') {
		while (*cursor != ')' && !bc_is_line_end(*cursor))
			cursor++;
		cursor += *cursor == ')';
	}
	return cursor;
}

BC_INLINE bool is_command_end(char c)
{
	return bc_is_line_end(c) || c == ';' || c == '*';
}

/* Only a move needs a value for each parameter: "G28 X" is valid. A slicer placeholder that was
 * never expanded, such as "Y{machine_depth}", is ignored, as the firmware ignores it. */
static int parse_parameters(struct bc_chunk *chunk, const char **line, enum bc_gcode_opcode opcode)
{
	double values[BC_GCODE_PARAMETER_COUNT + 1];
	unsigned mask = 0;
	const char *cursor = *line;
	/* Slicers write each parameter as a space, an uppercase letter and a number. */
	for (unsigned letter;
	     *cursor == ' ' && (letter = (unsigned char)cursor[1] - (unsigned)'A') < 26;) {
		const unsigned slot = parameter_of_letter[letter];
		const char *end = parse_decimal(cursor + 2, &values[slot]);
		if (!end)
			break;
		mask |= 1U << slot;
		cursor = end;
	}
	while (*cursor != '\n' && !is_command_end(*(cursor = skip_to_word(cursor)))) {
		const unsigned letter = (unsigned)(*cursor | 0x20) - 'a';
		const unsigned slot = letter < 26 ? parameter_of_letter[letter] : 0;
		const char *number = bc_skip_whitespace(cursor + 1);
		const char *end = letter < 26 ? parse_decimal(number, &values[slot]) : nullptr;
		if (end) {
			mask |= 1U << slot;
			cursor = end;
		} else if (*number == '{' || *number == '[') {
			for (cursor = number; (*cursor | 0x20) != '}' && !is_command_end(*cursor);)
				cursor++;
		} else if (slot && opcode <= BC_GCODE_COUNTERCLOCKWISE_ARC) {
			return bc_chunk_fail_expected(chunk, number, "a number");
		} else if ((unsigned char)*cursor < ' ') {
			return bc_chunk_fail(chunk, cursor, "binary data in a text file");
		} else {
			values[slot] = 0;
			mask |= 1U << slot;
			cursor++;
		}
	}
	*line = cursor;
	mask >>= 1;

	struct bc_array *stored = &chunk->arrays[BC_GCODE_VALUES];
	double *output = bc_array_append(stored, BC_GCODE_PARAMETER_COUNT, sizeof *output);
	const struct bc_gcode_command command = { (uint32_t)(cursor - chunk->start), 0,
						  (uint16_t)opcode, (uint16_t)mask };
	if (!output ||
	    !BC_ARRAY_PUSH(&chunk->arrays[BC_GCODE_COMMANDS], struct bc_gcode_command, command))
		return bc_fail_memory(&chunk->error);
	for (; mask; mask &= mask - 1)
		*output++ = values[1 + __builtin_ctz(mask)];
	stored->count = (size_t)(output - (double *)stored->data);
	return 0;
}

/* Klipper's extended commands and macros. All but these are ignored. */
static int parse_extended_command(struct bc_chunk *chunk, const char *cursor)
{
	static const char extruder_prefix[] = "extruder=extruder";
	if (bc_scan_keyword(&cursor, "print_end") || bc_scan_keyword(&cursor, "end_print"))
		return bc_gcode_add_command(chunk, cursor, BC_GCODE_END_PRINT, 0);
	if (!bc_scan_keyword(&cursor, "activate_extruder"))
		return 0;
	const struct bc_string_view argument = bc_scan_token(&cursor);
	if (!bc_starts_with_ignore_case(argument, extruder_prefix))
		return 0;
	const char *digits = argument.start + sizeof extruder_prefix - 1;
	return bc_gcode_add_command(chunk, cursor, BC_GCODE_SELECT_TOOL, parse_code(&digits));
}

/* Returns 1 if another command may follow on the line, as in "G21 G90". */
static int parse_command(struct bc_chunk *chunk, const char **cursor)
{
	const char letter = bc_to_lower(**cursor);
	if (!bc_is_digit((*cursor)[1]))
		return parse_extended_command(chunk, *cursor);
	++*cursor;
	const uint32_t code = parse_code(cursor);
	if (letter == 'n')
		return 1;
	if (letter == 't')
		return bc_gcode_add_command(chunk, *cursor, BC_GCODE_SELECT_TOOL, code);
	/* A subcode, as in "G92.1", makes it a different command. */
	for (size_t i = 0; i < BC_COUNT(known_commands) && **cursor != '.'; i++) {
		if (known_commands[i].code != code || known_commands[i].letter != letter)
			continue;
		if (known_commands[i].opcode < BC_GCODE_SET_RELATIVE)
			return parse_parameters(chunk, cursor, known_commands[i].opcode);
		BC_TRY(bc_gcode_add_command(chunk, *cursor, known_commands[i].opcode,
					    known_commands[i].argument));
		break;
	}
	return letter == 'g' && code >= 17 && code <= 91;
}

int bc_gcode_parse_line(struct bc_chunk *chunk, const char **cursor)
{
	if (**cursor == ';')
		return bc_gcode_parse_annotation(chunk, *cursor + 1);
	if ((*cursor)[0] == 'G' && (*cursor)[1] == '1' && (*cursor)[2] == ' ') {
		*cursor += 2;
		return parse_parameters(chunk, cursor, BC_GCODE_LINEAR_MOVE);
	}
	int result = 1;
	while (result > 0 && !is_command_end(*(*cursor = skip_to_word(*cursor))))
		result = parse_command(chunk, cursor);
	return BC_MIN(result, 0);
}
