#include "app/config/config_syntax.h"

#include "app/config/paths.h"
#include "app/hash.h"
#include "app/log.h"
#include "base/common.h"
#include "base/message.h"
#include "base/retry.h"
#include "base/utf8.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#define MAX_FILE_SIZE (4 << 20)
#define WHITESPACE " \t\f"
#define NO_BREAK_SPACE "\xc2\xa0" /* common in text copied from a web page */
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

static bool starts_with(const char *text, const char *prefix)
{
	return strncmp(text, prefix, strlen(prefix)) == 0;
}

static char *skip_whitespace(char *text)
{
	for (text += strspn(text, WHITESPACE); starts_with(text, NO_BREAK_SPACE);
	     text += strspn(text, WHITESPACE))
		text += strlen(NO_BREAK_SPACE);
	return text;
}

static void trim_end(char *text)
{
	char *end = text;
	while (*(text = skip_whitespace(end)))
		end = text + 1;
	*end = '\0';
}

static bool is_comment_or_end(const char *text)
{
	return !*text || *text == '#' || *text == ';';
}

/* Returns the text between quotes that enclose the whole value, or nullptr. */
static char *strip_quotes(char *value)
{
	static const char *const pairs[][2] = {
		{ "\"", "\"" }, { "'", "'" }, { "\u201c", "\u201d" }, { "\u2018", "\u2019" }
	};
	for (size_t i = 0; i < BC_COUNT(pairs); i++) {
		if (!starts_with(value, pairs[i][0]))
			continue;
		char *content = value + strlen(pairs[i][0]);
		for (char *end = content; (end = strstr(end, pairs[i][1])); end++) {
			if (is_comment_or_end(skip_whitespace(end + strlen(pairs[i][1])))) {
				*end = '\0';
				return content;
			}
		}
	}
	return nullptr;
}

/* A comment marker follows whitespace. In a string or a path, and at the start of any value,
 * whitespace must also follow it, so that "Printer #3" and "#102030" are values. */
static char *find_comment(const struct option *option, char *value)
{
	bool is_free_text = option->type == TYPE_STRING || option_takes_path(option);
	for (char *marker = value; (marker = strpbrk(marker, "#;")); marker++) {
		bool precedes_space = !marker[1] || strchr(WHITESPACE, marker[1]);
		bool follows_space = marker > value && strchr(WHITESPACE, marker[-1]);
		if (precedes_space ? follows_space || marker == value
				   : follows_space && !is_free_text)
			return marker;
	}
	return nullptr;
}

static char *extract_value(const struct config_reader *reader, const struct option *option,
			   char *value)
{
	char *content = strip_quotes(value);
	if (content)
		return content;
	char *comment = find_comment(option, value);
	if (comment && option->id == OPTION_TEXT)
		log_once(reader->log_key,
			 "warning: %s:%d: '%s' is read as a comment; put the caption in quotes",
			 reader->path, reader->line_number, comment);
	if (comment)
		*comment = '\0';
	trim_end(value);
	return value;
}

static int validate_statement(struct config_reader *reader, struct config_statement *statement,
			      struct bc_error *error)
{
	const struct option *option = statement->option;
	const char *value = statement->value, *directory = reader->directory;
	struct settings scratch;
	if (option->scope == SCOPE_COMMAND)
		return bc_fail(error, -EINVAL, "valid on the command line only");
	if (option->type == TYPE_STRING && !bc_utf8_is_valid(value))
		return bc_fail(error, -EINVAL, "'%.80s' is not UTF-8; save the file as UTF-8",
			       value);
	if (option_value_is_path(option, value)) {
		if (starts_with(value, "~/") && getenv("HOME")) {
			directory = getenv("HOME");
			value += 2;
		}
		free(reader->resolved_path);
		statement->value = reader->resolved_path = join_path(directory, value);
		if (!statement->value)
			return bc_fail_memory(error);
	}
	return option_parse(option, statement->value, &scratch, error);
}

/* Records the statement's caption, as a further line of the previous one if appends is set. */
static int store_caption(struct config_reader *reader, struct config_statement *statement,
			 bool appends, struct bc_error *error)
{
	bool joins = appends && reader->caption;
	char *caption;
	if (asprintf(&caption, "%s%s%s", joins ? reader->caption : "", joins ? "\n" : "",
		     statement->value) < 0)
		return bc_fail_memory(error);
	free(reader->caption);
	statement->value = reader->caption = caption;
	return 0;
}

static int parse_assignment(struct config_reader *reader, char *name,
			    struct config_statement *statement, struct bc_error *error)
{
	char *name_end = name + strcspn(name, WHITESPACE NO_BREAK_SPACE "=:+");
	char *value = skip_whitespace(name_end);
	bool appends = starts_with(value, "+=");
	value += appends;
	bool has_separator = *value == '=' || *value == ':';
	value = skip_whitespace(value + has_separator);
	*name_end = '\0';

	bool is_bare_name = !has_separator && is_comment_or_end(value);
	const struct option *option = is_bare_name ? option_find_negated(name) : nullptr;
	const char *flag_value = option ? "no" : "yes";
	int result = option ? 0 : option_lookup(name, &option, error);
	if (result < 0)
		return result;

	char buffer[OPTION_ARGUMENT_SIZE];
	bool is_flag = option->type == TYPE_BOOL;
	if (is_bare_name && is_flag)
		*statement = (struct config_statement){ option, flag_value };
	else if (has_separator || *name == '-')
		*statement =
			(struct config_statement){ option, extract_value(reader, option, value) };
	else
		return bc_fail(error, -EINVAL, "%s: expected '%s = %s'", option->name, option->name,
			       is_flag ? "yes|no" : option_format_argument(option, buffer));
	if (option->id == OPTION_TEXT)
		result = store_caption(reader, statement, appends, error);
	else if (appends)
		result = bc_fail(error, -EINVAL, "+= is valid for text only");
	if (result == 0)
		result = validate_statement(reader, statement, error);
	return result < 0 ? bc_fail(error, result, "%s: %s", option->name, error->message) : 0;
}

int config_reader_next(struct config_reader *reader, struct config_statement *statement,
		       struct bc_error *error)
{
	while (*reader->cursor) {
		char *line = reader->cursor, *end = line + strcspn(line, "\r\n");
		reader->cursor = end + (starts_with(end, "\r\n") ? 2 : *end != '\0');
		reader->line_number++;
		*end = '\0';
		/* Concatenated files have byte-order marks in the middle. */
		if (starts_with(line, BYTE_ORDER_MARK))
			line += strlen(BYTE_ORDER_MARK);
		line = skip_whitespace(line);
		if (is_comment_or_end(line))
			continue;
		*statement = (struct config_statement){};
		if (*line == '[' && strchr(line, ']')) {
			free(reader->caption);
			reader->caption = nullptr;
			return 1;
		}
		int result = parse_assignment(reader, line, statement, error);
		if (result < 0)
			return bc_fail(error, result, "%s:%d: %s", reader->path,
				       reader->line_number, error->message);
		return 1;
	}
	return 0;
}

/* text has a capacity of MAX_FILE_SIZE + 1. */
static int read_text(int fd, enum read_mode mode, char *text, struct bc_error *error)
{
	struct stat status;
	if (mode == READ_NONBLOCKING && fstat(fd, &status) == 0 && S_ISFIFO(status.st_mode))
		return bc_fail(error, -EINVAL, "a pipe, not a regular file");
	size_t length = 0;
	ssize_t count = 1;
	while (count > 0 && length <= MAX_FILE_SIZE) {
		count = TEMP_FAILURE_RETRY(read(fd, text + length, MAX_FILE_SIZE + 1 - length));
		length += (size_t)BC_MAX(count, 0);
	}
	if (count < 0)
		return bc_fail(error, -EINVAL, "%m");
	if (length > MAX_FILE_SIZE)
		return bc_fail(error, -EINVAL, "a configuration file may have %d MiB at most",
			       MAX_FILE_SIZE >> 20);
	if (memchr(text, '\0', length))
		return bc_fail(error, -EINVAL, "UTF-16 or binary data; save the file as UTF-8");
	text[length] = '\0';
	return 0;
}

int config_reader_init(struct config_reader *reader, const char *path, enum read_mode mode,
		       struct bc_error *error)
{
	const char *slash = strrchr(path, '/');
	*reader = (struct config_reader){
		.path = path,
		.text = malloc(MAX_FILE_SIZE + 1),
		.directory = strndup(path, slash ? (size_t)(slash - path) + 1 : 0),
	};
	if (!reader->text || !reader->directory)
		return bc_fail_memory(error);
	int flags = O_RDONLY | O_CLOEXEC | O_NOCTTY | (mode == READ_NONBLOCKING ? O_NONBLOCK : 0);
	int fd = open(path, flags);
	if (fd < 0)
		return bc_fail(error, -EINVAL, "%s: %m", path);
	int result = read_text(fd, mode, reader->text, error);
	close(fd);
	if (result < 0)
		return bc_fail(error, result, "%s: %s", path, error->message);
	reader->cursor = reader->text;
	reader->log_key = hash_bytes(HASH_SEED, reader->text, strlen(reader->text));
	return 0;
}

void config_reader_finish(struct config_reader *reader)
{
	free(reader->text);
	free(reader->directory);
	free(reader->caption);
	free(reader->resolved_path);
}
