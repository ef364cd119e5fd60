#include "import/obj/parser.h"

#include <math.h>
#include <string.h>

#define MAX_INDEX_DIGITS 9

bool bc_obj_pad_colors(struct bc_array *colors, size_t count)
{
	while (colors->count < count)
		if (!BC_ARRAY_PUSH(colors, struct { float rgb[3]; }, { { NAN, NAN, NAN } }))
			return false;
	return true;
}

static int parse_numbers(struct bc_chunk *chunk, const char **cursor, double *values, int min_count,
			 int max_count)
{
	int count = bc_scan_numbers(cursor, values, max_count);
	if (count < min_count || (count < max_count && bc_seek_token(cursor)))
		return bc_chunk_fail_expected(chunk, *cursor, "a number");
	return count;
}

static int add_floats(struct bc_chunk *chunk, enum bc_obj_array array, const double *values,
		      size_t count)
{
	float *output = bc_array_append(&chunk->arrays[array], 1, count * sizeof *output);
	if (!output)
		return bc_fail_memory(&chunk->error);
	for (size_t k = 0; k < count; k++)
		output[k] = (float)values[k];
	return 0;
}

/* x y z, optionally followed by a weight or by r g b [a]. */
static int parse_position(struct bc_chunk *chunk, const char **cursor)
{
	double values[6] = {};
	int count = parse_numbers(chunk, cursor, values, 3, 6);
	BC_TRY(count);
	struct bc_array *positions = &chunk->arrays[BC_OBJ_POSITIONS];
	double *output = bc_array_append(positions, 1, sizeof(double[3]));
	if (!output)
		return bc_fail_memory(&chunk->error);
	memcpy(output, values, sizeof(double[3]));
	if (count < 6)
		return 0;
	if (!bc_obj_pad_colors(&chunk->arrays[BC_OBJ_COLORS], positions->count - 1))
		return bc_fail_memory(&chunk->error);
	return add_floats(chunk, BC_OBJ_COLORS, values + 3, 3);
}

static int parse_uv(struct bc_chunk *chunk, const char **cursor)
{
	double uv[2] = { 0, 0 };
	BC_TRY(parse_numbers(chunk, cursor, uv, 1, 2));
	uv[1] = 1 - uv[1];
	return add_floats(chunk, BC_OBJ_UVS, uv, 2);
}

static int parse_normal(struct bc_chunk *chunk, const char **cursor)
{
	double normal[3] = {};
	BC_TRY(parse_numbers(chunk, cursor, normal, 3, 3));
	return add_floats(chunk, BC_OBJ_NORMALS, normal, 3);
}

/* Sets *index to 0 if there are no digits. Returns nullptr if there are too many. */
static const char *parse_index(const char *cursor, const struct bc_array *array, int32_t *index)
{
	bool is_relative = *cursor == '-';
	const char *digits = cursor += is_relative || *cursor == '+';
	uint32_t value = 0;
	for (; bc_is_digit(*cursor); cursor++)
		value = value * 10 + (uint32_t)(*cursor - '0');
	if (cursor - digits > MAX_INDEX_DIGITS)
		return nullptr;
	*index = is_relative && value
			 ? (int32_t)array->count - (int32_t)value - BC_OBJ_RELATIVE_BIAS
			 : (int32_t)value;
	return cursor;
}

static int parse_face_vertex(struct bc_chunk *chunk, const char **cursor)
{
	struct bc_obj_face_vertex *vertex =
		bc_array_append(&chunk->arrays[BC_OBJ_FACE_VERTICES], 1, sizeof *vertex);
	if (!vertex)
		return bc_fail_memory(&chunk->error);
	*vertex = (struct bc_obj_face_vertex){};
	const char *next = parse_index(*cursor, &chunk->arrays[0], &vertex->index[0]);
	for (int k = 1; k < BC_OBJ_ATTRIBUTE_COUNT && next && *next == '/'; k++)
		next = parse_index(next + 1, &chunk->arrays[k], &vertex->index[k]);
	if (next && (next == *cursor || !bc_is_token_end(next)))
		return bc_chunk_fail_expected(chunk, *cursor, "an index");
	if (!next || vertex->index[0] == 0) {
		struct bc_string_view token = bc_scan_token(cursor);
		return bc_chunk_fail(chunk, token.start, "index %.*s is out of range",
				     BC_QUOTE(token));
	}
	*cursor = next;
	return 0;
}

static int parse_statement(struct bc_chunk *chunk, const char **cursor,
			   enum bc_obj_statement_type type)
{
	struct bc_obj_statement statement = { type, 0, *cursor };
	for (; type <= BC_OBJ_POINTS && bc_seek_token(cursor); statement.vertex_count++)
		BC_TRY(parse_face_vertex(chunk, cursor));
	if (!BC_ARRAY_PUSH(&chunk->arrays[BC_OBJ_STATEMENTS], struct bc_obj_statement, statement))
		return bc_fail_memory(&chunk->error);
	return 0;
}

/* ZBrush stores vertex colors in "#MRGB" comments, as hexadecimal mask, red, green and blue. */
int bc_obj_parse_comment(struct bc_chunk *chunk, const char *cursor)
{
	uint32_t color;
	if (!bc_scan_keyword(&cursor, "#mrgb"))
		return 0;
	for (cursor = bc_skip_whitespace(cursor); bc_parse_hex(cursor, 8, &color); cursor += 8)
		if (!BC_ARRAY_PUSH(&chunk->arrays[BC_OBJ_POLYPAINT], uint32_t, color | 0xff000000u))
			return bc_fail_memory(&chunk->error);
	return 0;
}

int bc_obj_parse_line(struct bc_chunk *chunk, const char **cursor)
{
	static const struct {
		const char *keyword;
		enum bc_obj_statement_type type;
	} statements[] = {
		{ "f", BC_OBJ_FACE },
		{ "fo", BC_OBJ_FACE },
		{ "l", BC_OBJ_POLYLINE },
		{ "p", BC_OBJ_POINTS },
		{ "usemtl", BC_OBJ_USE_MATERIAL },
		{ "mtllib", BC_OBJ_LIBRARY },
		{ "cstype", BC_OBJ_FREE_FORM },
	};
	if (bc_to_lower(**cursor) == 'v') {
		if (bc_scan_keyword(cursor, "v"))
			return parse_position(chunk, cursor);
		if (bc_scan_keyword(cursor, "vt"))
			return parse_uv(chunk, cursor);
		if (bc_scan_keyword(cursor, "vn"))
			return parse_normal(chunk, cursor);
	}
	for (size_t i = 0; i < BC_COUNT(statements); i++)
		if (bc_scan_keyword(cursor, statements[i].keyword))
			return parse_statement(chunk, cursor, statements[i].type);
	return 0;
}
