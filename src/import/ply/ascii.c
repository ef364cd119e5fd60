/* Decodes the body of an ASCII PLY or an OFF into rows. */
#include "import/ply/ply.h"

#include "import/text/line_reader.h"

#include <string.h>

enum {
	NUMBERS,
	LINES
};

struct line {
	const char *start;
	size_t number_count;
};

/* How to read numbers that remain on a line when a row is complete. */
enum layout {
	LAYOUT_UNKNOWN,
	LAYOUT_ROW_PER_LINE, /* they are undeclared properties */
	LAYOUT_STREAM,       /* they begin the next row */
};

struct ascii_reader {
	struct bc_ply *ply;
	enum layout layout;
	uint64_t row_offset; /* of the line on which the current row begins */
	size_t row_length;   /* a lower bound until its list lengths are known */
	uint64_t rows_read;
};

static int parse_line(struct bc_chunk *chunk, const char **cursor)
{
	struct line line = { *cursor, 0 };
	if (!bc_is_digit(**cursor) && bc_scan_keyword(cursor, "comment"))
		return 0;
	for (; bc_seek_token(cursor); line.number_count++) {
		double *number = bc_array_append(&chunk->arrays[NUMBERS], 1, sizeof *number);
		if (!number)
			return bc_fail_memory(&chunk->error);
		if (!bc_scan_number(cursor, number))
			return bc_chunk_fail_expected(chunk, *cursor, "a number");
	}
	return BC_ARRAY_PUSH(&chunk->arrays[LINES], struct line, line)
		       ? 0
		       : bc_fail_memory(&chunk->error);
}

static int skip_line(struct bc_chunk *chunk, const char **cursor)
{
	return bc_scan_keyword(cursor, "comment") || BC_ARRAY_PUSH(&chunk->arrays[LINES], char, 0)
		       ? 0
		       : bc_fail_memory(&chunk->error);
}

static int add_line_count(void *line_count, struct bc_chunk *chunk)
{
	*(uint64_t *)line_count += chunk->arrays[LINES].count;
	return 0;
}

/* Rows share lines if there are fewer lines than rows, or if the first row wraps and ends within a
 * line. Only files that have surplus numbers on a line pay for this extra pass. */
static int detect_layout(struct ascii_reader *reader)
{
	static const struct bc_line_format format = { skip_line, .merge_chunk = add_line_count };
	const struct bc_ply *ply = reader->ply;
	uint64_t line_count = 0, row_count = 0;
	BC_TRY(bc_read_lines(ply->import, ply->header.size, &format, &line_count));
	for (const struct bc_ply_element *element = ply->header.elements.data; element < ply->end;
	     element++)
		row_count += element->count;
	const bool first_row_wraps = reader->rows_read == 0 && ply->numbers.count;
	reader->layout =
		line_count < row_count || first_row_wraps ? LAYOUT_STREAM : LAYOUT_ROW_PER_LINE;
	return 0;
}

static int fail_short_row(struct bc_ply *ply)
{
	return bc_import_fail_invalid(ply->import,
				      "truncated: it has fewer numbers than the header declares");
}

/* Consumes numbers of one line, up to the end of the current row. A row may span lines, as in
 * RealSense's files: its numbers then accumulate in ply->numbers. */
static int consume_numbers(struct ascii_reader *reader, const double **numbers, size_t *count,
			   struct bc_ply_row *row)
{
	struct bc_ply *ply = reader->ply;
	struct bc_array *pending = &ply->numbers;
	if (pending->count == 0)
		reader->row_length = bc_ply_decode_row(ply, *numbers, *count, row);
	const bool spans_lines = pending->count || reader->row_length > *count;
	if (reader->row_length == SIZE_MAX)
		return fail_short_row(ply);
	const size_t consumed = BC_MIN(*count, reader->row_length - pending->count);
	*numbers += consumed;
	*count -= consumed;
	if (spans_lines) {
		double *output = bc_array_append(pending, consumed, sizeof *output);
		if (!output)
			return bc_fail_memory(ply->import->error);
		memcpy(output, *numbers - consumed, consumed * sizeof *output);
		if (pending->count == reader->row_length)
			reader->row_length =
				bc_ply_decode_row(ply, pending->data, pending->count, row);
		if (pending->count < reader->row_length)
			return 0;
	}
	if (*count && reader->layout == LAYOUT_UNKNOWN)
		BC_TRY(detect_layout(reader));
	if (*count && reader->layout == LAYOUT_ROW_PER_LINE) {
		/* A short row has consumed the start of the next one. */
		if (spans_lines)
			return fail_short_row(ply);
		*count = 0;
	}
	pending->count = 0;
	reader->rows_read++;
	return bc_ply_add_row(ply, row);
}

static int add_error_context(const struct ascii_reader *reader, int err)
{
	return bc_add_line_context(reader->ply->import, reader->row_offset,
				   bc_ply_add_row_context(reader->ply, err));
}

static int merge_chunk(void *context, struct bc_chunk *chunk)
{
	struct ascii_reader *reader = context;
	const struct bc_ply *ply = reader->ply;
	const struct line *lines = chunk->arrays[LINES].data;
	const double *line_numbers = chunk->arrays[NUMBERS].data;
	struct bc_ply_row row = {};
	for (size_t i = 0; i < chunk->arrays[LINES].count;
	     line_numbers += lines[i++].number_count) {
		const double *numbers = line_numbers;
		for (size_t count = lines[i].number_count; count;) {
			if (ply->element == ply->end)
				return bc_chunk_fail(
					chunk, lines[i].start,
					"there are more rows than the header declares");
			if (ply->numbers.count == 0)
				reader->row_offset = bc_chunk_get_offset(chunk, lines[i].start);
			int err = consume_numbers(reader, &numbers, &count, &row);
			if (err)
				return add_error_context(reader, err);
		}
	}
	return 0;
}

int bc_ply_read_ascii(struct bc_ply *ply)
{
	static const struct bc_line_format format = { parse_line, .merge_chunk = merge_chunk };
	/* An OFF row has optional trailing values, so only a line end can delimit it. */
	struct ascii_reader reader = { ply, .layout = ply->header.is_off ? LAYOUT_ROW_PER_LINE
									 : LAYOUT_UNKNOWN };
	BC_TRY(bc_read_lines(ply->import, ply->header.size, &format, &reader));
	if (ply->numbers.count)
		return add_error_context(&reader, fail_short_row(ply));
	return ply->element == ply->end ? 0
					: bc_ply_add_row_context(ply, bc_ply_fail_truncated(ply));
}
