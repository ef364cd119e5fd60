/* The syntax of configuration files: lines of name = value, and [section] headers. No INI library
 * is used, because the static build has libc alone, and because whether # starts a comment depends
 * on the option's type. */
#ifndef APP_CONFIG_CONFIG_SYNTAX_H
#define APP_CONFIG_CONFIG_SYNTAX_H

#include "app/config/options.h"

enum read_mode {
	READ_BLOCKING,    /* at startup: the file may be a pipe */
	READ_NONBLOCKING, /* while running: a pipe is rejected */
};

struct config_reader {
	const char *path;
	int line_number; /* of the last statement */
	char *text, *cursor, *directory;
	char *caption;       /* the last one in this section, which "text +=" extends */
	char *resolved_path; /* backs config_statement.value */
	uint64_t log_key;
};

struct config_statement {
	const struct option *option; /* nullptr for a section header */
	const char *value; /* validated, with a relative path resolved; valid until the next call */
};

/* Borrows path. Call config_reader_finish() whatever the result. */
int config_reader_init(struct config_reader *reader, const char *path, enum read_mode mode,
		       struct bc_error *error);
/* Returns 1 with a statement, 0 at the end, or a negative errno and the file and line. */
int config_reader_next(struct config_reader *reader, struct config_statement *statement,
		       struct bc_error *error);
void config_reader_finish(struct config_reader *reader);

#endif
