#include "import/text/line_reader.h"

#include "base/pages.h"

#include <string.h>

#define CHUNK_COUNT 16
#define CHUNK_BYTES ((size_t)128 << 10)
/* A pipeline has one window in each of its stages: reading, parsing and merging. */
#define PIPELINE_DEPTH 3
#define PIPELINED_CHUNK_BYTES (CHUNK_BYTES / 4)
#define SENTINEL_BYTES 2

struct window {
	struct bc_chunk chunks[CHUNK_COUNT];
	const struct bc_line_format *format;
	char *text;
	size_t capacity, chunk_bytes, chunk_count;
	bool is_prefetched; /* text already holds what fill_window() will read first */
};

/* One step of a pipeline. */
struct pipeline {
	struct bc_import *import;
	void *context;
	struct window *prefetched, *parsed, *merged;
	uint64_t prefetch_offset;
	int merge_status;
};

enum pipeline_job {
	MERGE_JOB,
	PREFETCH_JOB,
	FIRST_PARSE_JOB,
};

int bc_chunk_fail_expected(struct bc_chunk *chunk, const char *cursor, const char *expected)
{
	const char *end = cursor;
	struct bc_string_view token = bc_scan_token(&end);
	if (token.length == 0)
		return bc_chunk_fail(chunk, cursor, "expected %s, found the end of the line",
				     expected);
	return bc_chunk_fail(chunk, cursor, "expected %s, found \"%.*s\"", expected,
			     BC_QUOTE(token));
}

/* Sets *is_last if the file ends within that line. */
static uint64_t find_line_number(const struct bc_file *file, uint64_t offset, bool *is_last)
{
	char block[16384], previous = 0;
	uint64_t line = 1;
	*is_last = false;
	for (uint64_t start = 0; start < file->size; start += sizeof block) {
		size_t size = (size_t)BC_MIN(sizeof block, file->size - start);
		if (bc_file_read(file, start, block, size, nullptr))
			return line;
		for (size_t i = 0; i < size; previous = block[i++]) {
			if (!bc_is_line_end(block[i]))
				continue;
			if (start + i >= offset)
				return line;
			line += previous != '\r' || block[i] != '\n';
		}
	}
	*is_last = !bc_is_line_end(previous);
	return line;
}

int bc_add_line_context(struct bc_import *import, uint64_t offset, int err)
{
	bool is_last;
	unsigned long long line = find_line_number(&import->file, offset, &is_last);
	return bc_fail(import->error, err, "line %llu: %s%s", line, import->error->message,
		       is_last ? "; the file ends here and may be truncated" : "");
}

/* Returns the last line boundary up to end that is not a continuation, or start. */
static const char *find_line_boundary(const char *start, const char *end)
{
	for (;;) {
		while (end > start && !bc_is_line_end(end[-1]))
			end--;
		const char *token = end;
		while (token > start && (unsigned char)token[-1] <= ' ')
			token--;
		if (token == start || token[-1] != '\\')
			return end;
		end = token;
	}
}

static void parse_chunk(void *context, size_t index, [[maybe_unused]] int worker)
{
	struct window *window = context;
	struct bc_chunk *chunk = &window->chunks[index];
	for (size_t i = 0; i < BC_CHUNK_ARRAY_COUNT; i++)
		chunk->arrays[i].count = 0;
	for (const char *cursor = chunk->start; cursor < chunk->end;
	     cursor = bc_find_next_line(cursor)) {
		if (!bc_seek_token(&cursor))
			chunk->status = *cursor == '#' && window->format->parse_comment
						? window->format->parse_comment(chunk, cursor)
						: 0;
		else if ((unsigned char)*cursor < ' ')
			chunk->status = bc_chunk_fail(chunk, cursor, "binary data in a text file");
		else
			chunk->status = window->format->parse_line(chunk, &cursor);
		if (chunk->status)
			return;
	}
}

static void split_window(struct window *window, uint64_t offset, const char *end)
{
	size_t count = 0;
	for (const char *cursor = window->text; cursor < end; count++) {
		bool is_last =
			count == CHUNK_COUNT - 1 || (size_t)(end - cursor) <= window->chunk_bytes;
		struct bc_chunk *chunk = &window->chunks[count];
		chunk->start = cursor;
		chunk->offset = offset + (uint64_t)(cursor - window->text);
		chunk->end = cursor =
			is_last ? end : find_line_boundary(cursor, cursor + window->chunk_bytes);
	}
	window->chunk_count = count;
}

static int merge_parsed_chunk(struct bc_import *import, const struct bc_line_format *format,
			      void *context, struct bc_chunk *chunk)
{
	int err = chunk->status ? chunk->status : format->merge_chunk(context, chunk);
	if (err == 0 || (!chunk->status && !chunk->error_position))
		return err;
	*import->error = chunk->error;
	return chunk->error_position
		       ? bc_add_line_context(import,
					     bc_chunk_get_offset(chunk, chunk->error_position), err)
		       : err;
}

static int resize_window(struct bc_import *import, struct window *window, size_t capacity)
{
	bc_pages_free(window->text, window->capacity + SENTINEL_BYTES);
	window->capacity = capacity;
	window->text = bc_pages_reserve(capacity + SENTINEL_BYTES);
	return window->text ? 0 : bc_fail_memory(import->error);
}

/* Reads the complete lines from offset that fit, growing the window if none does. */
static int fill_window(struct bc_import *import, struct window *window, uint64_t offset,
		       size_t *length)
{
	uint64_t remaining = import->file.size - offset;
	for (;;) {
		size_t size = (size_t)BC_MIN(remaining, window->capacity);
		if (!window->is_prefetched)
			BC_TRY(bc_file_read(&import->file, offset, window->text, size,
					    import->error));
		window->is_prefetched = false;
		char *end = window->text + size;
		memset(end, '\n', SENTINEL_BYTES);
		if (size == remaining && (end[-1] == 0 || end[-1] == '\x1a'))
			end[-1] = '\n'; /* a NUL terminator or a DOS end-of-file marker */
		if (size == remaining && window->format->may_be_padded)
			for (end--; end > window->text && end[-1] == 0; end--)
				end[-1] = '\n';
		*length = size == remaining
				  ? size
				  : (size_t)(find_line_boundary(window->text, end) - window->text);
		if (*length)
			return 0;
		if (window->capacity >= (size_t)BC_MAX_LINE_MIB << 20)
			return bc_add_line_context(
				import, offset,
				bc_import_fail_limit(import,
						     "the line length exceeds the limit of %d MiB",
						     BC_MAX_LINE_MIB));
		BC_TRY(resize_window(import, window, 2 * window->capacity));
	}
}

static int merge_window(struct bc_import *import, struct window *window, void *context)
{
	const size_t count = window->chunk_count;
	window->chunk_count = 0;
	for (size_t i = 0; i < count; i++)
		BC_TRY(merge_parsed_chunk(import, window->format, context, &window->chunks[i]));
	return 0;
}

/* Fills and splits the window at *offset, and advances *offset past it. */
static int load_window(struct bc_import *import, struct window *window, uint64_t *offset)
{
	size_t length;
	BC_TRY(bc_import_report_progress(import, *offset, import->file.size));
	BC_TRY(fill_window(import, window, *offset, &length));
	split_window(window, *offset, window->text + length);
	*offset += length;
	return 0;
}

static int read_sequentially(struct bc_import *import, struct window *window, uint64_t offset,
			     void *context)
{
	while (offset < import->file.size) {
		BC_TRY(load_window(import, window, &offset));
		bc_workers_run(import->mesh.workers, parse_chunk, window, window->chunk_count);
		BC_TRY(merge_window(import, window, context));
	}
	return 0;
}

static void run_pipeline_job(void *context, size_t job, int worker)
{
	struct pipeline *pipeline = context;
	const struct bc_file *file = &pipeline->import->file;
	if (job == MERGE_JOB) {
		pipeline->merge_status =
			merge_window(pipeline->import, pipeline->merged, pipeline->context);
	} else if (job == PREFETCH_JOB) {
		struct window *window = pipeline->prefetched;
		if (window->format->prefetch)
			window->format->prefetch(pipeline->context);
		/* After a failure, fill_window() reads again and reports it. */
		const size_t size =
			(size_t)BC_MIN(file->size - pipeline->prefetch_offset, window->capacity);
		window->is_prefetched = bc_file_read(file, pipeline->prefetch_offset, window->text,
						     size, nullptr) == 0;
	} else {
		parse_chunk(pipeline->parsed, job - FIRST_PARSE_JOB, worker);
	}
}

static int read_pipelined(struct bc_import *import, struct window windows[PIPELINE_DEPTH],
			  uint64_t offset, void *context)
{
	size_t step = 0;
	for (; offset < import->file.size; step++) {
		struct pipeline pipeline = { .import = import,
					     .context = context,
					     .merged = &windows[step % PIPELINE_DEPTH],
					     .parsed = &windows[(step + 1) % PIPELINE_DEPTH],
					     .prefetched = &windows[(step + 2) % PIPELINE_DEPTH] };
		BC_TRY(load_window(import, pipeline.parsed, &offset));
		pipeline.prefetch_offset = offset;
		bc_workers_run(import->mesh.workers, run_pipeline_job, &pipeline,
			       FIRST_PARSE_JOB + pipeline.parsed->chunk_count);
		BC_TRY(pipeline.merge_status);
	}
	return merge_window(import, &windows[step % PIPELINE_DEPTH], context);
}

static void finish_window(struct window *window)
{
	for (size_t i = 0; i < CHUNK_COUNT; i++)
		for (size_t k = 0; k < BC_CHUNK_ARRAY_COUNT; k++)
			bc_array_finish(&window->chunks[i].arrays[k]);
	bc_pages_free(window->text, window->capacity + SENTINEL_BYTES);
}

int bc_read_lines(struct bc_import *import, uint64_t offset, const struct bc_line_format *format,
		  void *context)
{
	const size_t window_count = format->is_pipelined ? PIPELINE_DEPTH : 1;
	struct window *windows = bc_pages_reserve(window_count * sizeof *windows);
	if (!windows)
		return bc_fail_memory(import->error);
	int err = 0;
	for (size_t i = 0; i < window_count && !err; i++) {
		windows[i].format = format;
		windows[i].chunk_bytes = format->is_pipelined ? PIPELINED_CHUNK_BYTES : CHUNK_BYTES;
		err = resize_window(import, &windows[i], CHUNK_COUNT * windows[i].chunk_bytes);
	}
	if (!err)
		err = (format->is_pipelined ? read_pipelined : read_sequentially)(import, windows,
										  offset, context);
	for (size_t i = 0; i < window_count; i++)
		finish_window(&windows[i]);
	bc_pages_free(windows, window_count * sizeof *windows);
	return err;
}
