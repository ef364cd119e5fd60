/* Parses a text file in parallel, through a sliding window.
 *
 * The window is split into chunks at line boundaries. Workers parse each chunk into its arrays, and
 * the loading thread merges the chunks in file order. The split depends only on the file, so the
 * thread count affects neither the model nor which error is reported. */
#ifndef BC_IMPORT_TEXT_LINE_READER_H
#define BC_IMPORT_TEXT_LINE_READER_H

#include "import/import.h"
#include "import/text/scanner.h"

#define BC_MAX_LINE_MIB 64
#define BC_CHUNK_ARRAY_COUNT 8

struct [[gnu::aligned(64)]] bc_chunk {
	const char *start, *end; /* complete lines, followed by scanner.h's sentinels */
	uint64_t offset;         /* of start in the file */
	struct bc_array arrays[BC_CHUNK_ARRAY_COUNT]; /* empty when parsing begins */
	const char *error_position;                   /* of a failure, or nullptr */
	int status;
	struct bc_error error;
};

#define bc_chunk_fail(chunk, cursor, ...)                                                          \
	((chunk)->error_position = (cursor), bc_fail(&(chunk)->error, -EINVAL, __VA_ARGS__))

/* Fails with a message that names what was expected and quotes the token at cursor. */
int bc_chunk_fail_expected(struct bc_chunk *chunk, const char *cursor, const char *expected);

struct bc_line_format {
	/* Parses the non-blank line at *cursor, and leaves *cursor anywhere within it. */
	int (*parse_line)(struct bc_chunk *chunk, const char **cursor);
	/* May fail through bc_chunk_fail(), or without a position through the import's error. */
	int (*merge_chunk)(void *context, struct bc_chunk *chunk);
	/* Called for a line that begins with '#'; may be nullptr. */
	int (*parse_comment)(struct bc_chunk *chunk, const char *cursor);
	/* The format has an end marker, so trailing NULs do not indicate truncation. */
	bool may_be_padded;
	/* merge_chunk() may run on a worker, while later windows are read and parsed. It must then
	 * use neither the workers nor the chunk's text. */
	bool is_pipelined;
	/* In a pipeline, called once for each window, concurrently with merge_chunk(); may be
	 * nullptr. */
	void (*prefetch)(void *context);
};

/* Reads from offset to the end of the file. */
int bc_read_lines(struct bc_import *import, uint64_t offset, const struct bc_line_format *format,
		  void *context);

static inline uint64_t bc_chunk_get_offset(const struct bc_chunk *chunk, const char *cursor)
{
	return chunk->offset + (uint64_t)(cursor - chunk->start);
}

/* Prefixes the import's error with the number of the line that contains offset, and returns err.
 * Lines are counted only here, so valid files do not pay for it. */
int bc_add_line_context(struct bc_import *import, uint64_t offset, int err);

#endif
