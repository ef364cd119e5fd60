#include "app/config/config_file.h"

#include "base/message.h"

#include <stdlib.h>
#include <string.h>

/* Also ends a cycle of includes. */
#define MAX_FILE_COUNT 16

/* The models of an included file replace the including file's earlier ones. Where sections apply,
 * they replace only those since the last section header. */
struct assignment {
	enum option_id id;
	char *value;
	size_t section_index; /* 0 before the first header */
	bool replaced_in_file, replaced_in_section;
};

struct parser {
	enum read_mode mode;
	int file_count;
	struct bc_array assignments; /* struct assignment, in file order, includes expanded */
	size_t section_count, model_count;
};

static int parse_file(struct parser *parser, const char *path, size_t section_index,
		      struct bc_error *error);

static int add_assignment(struct parser *parser, const struct config_statement *statement,
			  size_t section_index, struct bc_error *error)
{
	struct assignment *assignment =
		bc_array_append(&parser->assignments, 1, sizeof *assignment);
	if (!assignment)
		return bc_fail_memory(error);
	*assignment = (struct assignment){ .id = statement->option->id,
					   .value = strdup(statement->value),
					   .section_index = section_index };
	parser->model_count += assignment->id == OPTION_MODEL;
	return assignment->value ? 0 : bc_fail_memory(error);
}

static int parse_include(struct parser *parser, const char *path, size_t section_index,
			 size_t file_start, size_t section_start, struct bc_error *error)
{
	size_t include_start = parser->assignments.count, model_count = parser->model_count;
	int result = parse_file(parser, path, section_index, error);
	struct assignment *assignments = parser->assignments.data;
	for (size_t i = file_start; i < include_start && parser->model_count > model_count; i++) {
		assignments[i].replaced_in_file = true;
		assignments[i].replaced_in_section |= i >= section_start;
	}
	return result;
}

static int parse_file(struct parser *parser, const char *path, size_t section_index,
		      struct bc_error *error)
{
	if (++parser->file_count > MAX_FILE_COUNT)
		return bc_fail(error, -EINVAL, "%s: more than %d files include one another", path,
			       MAX_FILE_COUNT);
	size_t file_start = parser->assignments.count, section_start = file_start;
	struct config_reader reader;
	struct config_statement statement;
	int result = config_reader_init(&reader, path, parser->mode, error);
	while (result == 0 && (result = config_reader_next(&reader, &statement, error)) > 0) {
		if (!statement.option) {
			section_index = parser->section_count++;
			section_start = parser->assignments.count;
			result = 0;
			continue;
		}
		result = add_assignment(parser, &statement, section_index, error);
		if (result == 0 && statement.option->id == OPTION_CONFIG &&
		    option_value_is_path(statement.option, statement.value))
			result = parse_include(parser, statement.value, section_index, file_start,
					       section_start, error);
	}
	config_reader_finish(&reader);
	return result;
}

/* Gives each section that names a model an index in model_list.sections, and the others NO_SECTION.
 * Returns the number of such sections, or 0 if there are fewer than two. */
static size_t map_sections(const struct parser *parser, size_t *section_map)
{
	const struct assignment *assignments = parser->assignments.data;
	size_t count = 0;
	for (size_t i = 0; i < parser->section_count; i++)
		section_map[i] = NO_SECTION;
	for (size_t i = 0; i < parser->assignments.count; i++) {
		size_t index = assignments[i].section_index;
		if (assignments[i].id == OPTION_MODEL && !assignments[i].replaced_in_section &&
		    index > 0 && section_map[index] == NO_SECTION)
			section_map[index] = count++;
	}
	return count >= 2 ? count : 0;
}

static int build_layer(const struct parser *parser, size_t *section_map, struct option_layer *layer)
{
	size_t section_count = map_sections(parser, section_map);
	struct option_values *sections =
		section_count
			? bc_array_append(&layer->models.sections, section_count, sizeof *sections)
			: nullptr;
	if (section_count && !sections)
		return -ENOMEM;
	int result = 0;
	for (size_t i = 0; i < parser->assignments.count && result == 0; i++) {
		const struct assignment *entry = (struct assignment *)parser->assignments.data + i;
		size_t index = sections ? section_map[entry->section_index] : NO_SECTION;
		bool is_per_model = index != NO_SECTION && options[entry->id].scope == SCOPE_MODEL;
		if (entry->id != OPTION_MODEL)
			result = option_values_set(is_per_model ? &sections[index] : &layer->values,
						   entry->id, entry->value);
		else if (!(sections ? entry->replaced_in_section : entry->replaced_in_file))
			result = model_list_add(&layer->models, entry->value, index);
	}
	return result;
}

int read_config_file(struct option_layer *layer, const char *path, enum read_mode mode,
		     struct bc_error *error)
{
	struct parser parser = { .mode = mode, .section_count = 1 };
	struct option_layer file_layer = {};
	int result = parse_file(&parser, path, 0, error);
	size_t *section_map = calloc(parser.section_count, sizeof *section_map);
	if (result == 0 && (!section_map || build_layer(&parser, section_map, &file_layer) < 0 ||
			    option_layer_merge(layer, &file_layer) < 0))
		result = bc_fail_memory(error);
	free(section_map);
	option_layer_finish(&file_layer);
	for (size_t i = 0; i < parser.assignments.count; i++)
		free(((struct assignment *)parser.assignments.data)[i].value);
	bc_array_finish(&parser.assignments);
	return result;
}

int read_sidecar_file(struct option_values *values, const char *path, struct bc_error *error)
{
	struct config_reader reader;
	struct config_statement statement;
	int result = config_reader_init(&reader, path, READ_NONBLOCKING, error);
	while (result >= 0 && (result = config_reader_next(&reader, &statement, error)) > 0) {
		if (!statement.option)
			continue;
		if (statement.option->scope != SCOPE_MODEL)
			result = bc_fail(error, -EINVAL, "%s:%d: %s: not a per-model option", path,
					 reader.line_number, statement.option->name);
		else if (option_values_set(values, statement.option->id, statement.value) < 0)
			result = bc_fail_memory(error);
	}
	config_reader_finish(&reader);
	return result;
}
