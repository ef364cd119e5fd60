/* Jansson's lexer ignores a failed allocation, and then drops bytes or overruns its buffer. So
 * while it parses, it allocates from an arena that leaves the parser with longjmp() on failure. */
#include "import/gltf/json.h"

#include "base/pages.h"

#include <pthread.h>
#include <setjmp.h>
#include <stdio.h>
#include <string.h>

#define MAX_JSON_MIB 1024
#define READ_SIZE 16384
#define SHARED_BLOCK_SIZE ((size_t)256 << 10)
/* Allocations from this size up get a block of their own, so that they can be freed. */
#define MIN_DEDICATED_SIZE (SHARED_BLOCK_SIZE / 4)

struct bc_json_block {
	struct bc_json_block *next, **link; /* link points to this block */
	size_t size, used_size;
	uint64_t data[]; /* allocations, each after a word that holds its size */
};

/* Finds the values of "extras", which may be large and are never read. */
struct extras_filter {
	bool in_string, after_backslash;
	size_t matched_length; /* of the last string against "extras"; SIZE_MAX after a mismatch */
	size_t depth;          /* 0 outside such a value, else 1 plus its open brackets */
	bool wrote_placeholder;
};

struct parser {
	struct bc_json_document *document;
	struct bc_import *import;
	struct bc_json_block *shared_block;
	uint64_t offset, end;
	char buffer[READ_SIZE];
	size_t buffer_offset, buffer_size;
	struct extras_filter filter;
	int status;
	jmp_buf failure_jump;
};

/* Jansson's allocator is process-wide. It is replaced only during a parse, and passes the calls of
 * other threads on. */
static struct {
	pthread_mutex_t mutex;
	size_t parser_count;
	json_malloc_t allocate;
	json_free_t release;
} host = { .mutex = PTHREAD_MUTEX_INITIALIZER };
static _Thread_local struct parser *current_parser;

static void check_status(struct parser *parser, int status)
{
	parser->status = status;
	if (status)
		longjmp(parser->failure_jump, 1);
}

static struct bc_json_block *add_block(struct parser *parser, size_t size)
{
	struct bc_import *import = parser->import;
	struct bc_json_block **head = &parser->document->blocks;
	check_status(parser, bc_memory_budget_charge(&import->mesh.budget, size, import->error));
	struct bc_json_block *block = bc_pages_reserve(size);
	check_status(parser, block ? 0 : bc_fail_memory(import->error));
	*block = (struct bc_json_block){ *head, head, size, sizeof *block };
	if (block->next)
		block->next->link = &block->next;
	return *head = block;
}

static void free_block(struct bc_json_block *block)
{
	*block->link = block->next;
	if (block->next)
		block->next->link = block->link;
	bc_pages_free(block, block->size);
}

static void *allocate(size_t requested_size)
{
	struct parser *parser = current_parser;
	if (!parser)
		return host.allocate(requested_size);
	size_t size = (1 + BC_DIVIDE_UP(requested_size, sizeof(uint64_t))) * sizeof(uint64_t);
	struct bc_json_block *block = parser->shared_block;
	if (size >= MIN_DEDICATED_SIZE)
		block = add_block(parser, sizeof *block + size);
	else if (!block || size > block->size - block->used_size)
		block = parser->shared_block = add_block(parser, SHARED_BLOCK_SIZE);
	const size_t word_index = (block->used_size - sizeof *block) / sizeof *block->data;
	uint64_t *header = block->data + word_index;
	block->used_size += size;
	*header = size;
	return header + 1;
}

static void release(void *pointer)
{
	if (!current_parser) {
		host.release(pointer);
		return;
	}
	uint64_t *header = (uint64_t *)pointer - 1;
	if (*header >= MIN_DEDICATED_SIZE)
		free_block((struct bc_json_block *)header - 1);
}

static void enter_arena(struct parser *parser)
{
	pthread_mutex_lock(&host.mutex);
	if (host.parser_count++ == 0) {
		json_get_alloc_funcs(&host.allocate, &host.release);
		json_set_alloc_funcs(allocate, release);
	}
	pthread_mutex_unlock(&host.mutex);
	current_parser = parser;
}

static void leave_arena(void)
{
	current_parser = nullptr;
	pthread_mutex_lock(&host.mutex);
	if (--host.parser_count == 0)
		json_set_alloc_funcs(host.allocate, host.release);
	pthread_mutex_unlock(&host.mutex);
}

/* Returns whether c belongs to the value of an "extras" member. */
static bool advance_filter(struct extras_filter *filter, char c)
{
	static const char key[] = "extras";
	if (filter->in_string) {
		filter->in_string = filter->after_backslash || c != '"';
		filter->after_backslash = !filter->after_backslash && c == '\\';
		bool matches =
			filter->matched_length < strlen(key) && c == key[filter->matched_length];
		if (filter->in_string)
			filter->matched_length = matches ? filter->matched_length + 1 : SIZE_MAX;
	} else if (c == '"') {
		filter->in_string = true;
		filter->matched_length = 0;
	} else if (filter->depth == 0) {
		filter->depth = c == ':' && filter->matched_length == strlen(key);
		filter->wrote_placeholder = false;
		return false;
	} else if (c == '{' || c == '[') {
		filter->depth++;
	} else if (c == '}' || c == ']' || (c == ',' && filter->depth == 1)) {
		filter->depth--;
	}
	return filter->depth;
}

/* Overwrites in place, so that lines and columns in messages stay right. */
static void erase_extras(struct extras_filter *filter, char *text, size_t size)
{
	for (size_t i = 0; i < size; i++) {
		if (!advance_filter(filter, text[i]) || text[i] == '\n')
			continue;
		text[i] = filter->wrote_placeholder ? ' ' : '0';
		filter->wrote_placeholder = true;
	}
}

static void fill_buffer(struct parser *parser)
{
	struct bc_import *import = parser->import;
	size_t size = (size_t)BC_MIN(sizeof parser->buffer, parser->end - parser->offset);
	current_parser = nullptr; /* the progress callback may use jansson too */
	check_status(parser, bc_import_check_canceled(import));
	current_parser = parser;
	check_status(parser, bc_file_read(&import->file, parser->offset, parser->buffer, size,
					  import->error));
	erase_extras(&parser->filter, parser->buffer, size);
	parser->offset += size;
	parser->buffer_offset = 0;
	parser->buffer_size = size;
}

static size_t read_text(void *out, size_t capacity, void *context)
{
	struct parser *parser = context;
	if (parser->buffer_offset == parser->buffer_size)
		fill_buffer(parser);
	size_t size = BC_MIN(capacity, parser->buffer_size - parser->buffer_offset);
	memcpy(out, parser->buffer + parser->buffer_offset, size);
	parser->buffer_offset += size;
	return size;
}

static void run_parser(struct parser *parser, json_error_t *syntax_error)
{
	/* Without the EOF check, since some writers pad a GLB's chunk with NULs. */
	if (!setjmp(parser->failure_jump))
		parser->document->root = json_load_callback(
			read_text, parser,
			JSON_DISABLE_EOF_CHECK | JSON_DECODE_INT_AS_REAL | JSON_ALLOW_NUL,
			syntax_error);
}

int bc_json_parse(struct bc_json_document *document, struct bc_import *import, uint64_t offset,
		  uint64_t size)
{
	*document = (struct bc_json_document){};
	if (size > MAX_JSON_MIB * BC_MIB)
		return bc_import_fail_limit(import, "the JSON exceeds the limit of %d MiB",
					    MAX_JSON_MIB);
	struct parser parser = { document, import, .offset = offset, .end = offset + size };
	json_error_t syntax_error = {};
	enter_arena(&parser);
	run_parser(&parser, &syntax_error);
	leave_arena();
	if (parser.status || document->root)
		return parser.status;
	enum json_error_code code = json_error_code(&syntax_error);
	const char *cause = code == json_error_premature_end_of_input ? "truncated JSON"
			    : code == json_error_invalid_utf8   ? "the JSON must be saved as UTF-8"
			    : code == json_error_stack_overflow ? "JSON nested past the limit"
								: "not valid JSON";
	return bc_import_fail_invalid(import, "line %d, column %d: %s: %s", syntax_error.line,
				      syntax_error.column, cause, syntax_error.text);
}

void bc_json_finish(struct bc_json_document *document)
{
	while (document->blocks)
		free_block(document->blocks);
	document->root = nullptr;
}

/* path holds length bytes, the path of parent. A path that outgrows it is not searched. */
static bool search_path(json_t *parent, const json_t *value, char *path, size_t length,
			size_t capacity)
{
	const char *key;
	json_t *child;
	size_t index;
	if (length >= capacity)
		return false;
	if (parent == value)
		return true;
	json_object_foreach (parent, key, child) {
		int added =
			snprintf(path + length, capacity - length, "%s%s", length ? "." : "", key);
		if (search_path(child, value, path, length + (size_t)added, capacity))
			return true;
	}
	json_array_foreach (parent, index, child) {
		int added = snprintf(path + length, capacity - length, "[%zu]", index);
		if (search_path(child, value, path, length + (size_t)added, capacity))
			return true;
	}
	path[length] = 0;
	return false;
}

void bc_json_find_path(const json_t *root, const json_t *value, char *path, size_t capacity)
{
	*path = 0;
	search_path((json_t *)root, value, path, 0, capacity);
}
