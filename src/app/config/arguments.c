#include "app/config/arguments.h"

#include "base/message.h"

#include <stdio.h>
#include <string.h>

/* Reads the option at **cursor and its value, and leaves *cursor on the last argument consumed. */
static int read_option(char *const **cursor, const struct option **option, const char **value,
		       struct bc_error *error)
{
	const char *argument = strcmp(**cursor, "-h") == 0 ? "--help" : **cursor;
	const char *equals = strchr(argument, '=');
	char name[80], buffer[OPTION_ARGUMENT_SIZE];
	snprintf(name, sizeof name, "%.*s", (int)strcspn(argument, "="), argument);

	*option = equals ? nullptr : option_find_negated(name);
	if (*option) {
		*value = "no";
		return 0;
	}
	int result = option_lookup(name, option, error);
	if (result < 0)
		return result;
	if (equals) {
		*value = equals + 1;
	} else if ((*option)->type == TYPE_BOOL) {
		*value = "yes";
	} else if ((*cursor)[1]) {
		*value = *++*cursor;
	} else {
		const char *placeholder = option_format_argument(*option, buffer);
		return bc_fail(
			error, -EINVAL, "--%s needs a value: %s%s", (*option)->name, placeholder,
			strstr(placeholder, "COLOR") ? "; put a # in quotes for the shell" : "");
	}
	return 0;
}

static int read_arguments(struct option_layer *layer, struct option_layer *models,
			  char *const *cursor, enum read_mode mode, struct bc_error *error)
{
	for (bool options_ended = false; *cursor; cursor++) {
		const struct option *option = &options[OPTION_MODEL];
		const char *value = *cursor;
		if (!options_ended && strcmp(value, "--") == 0) {
			options_ended = true;
			continue;
		}
		int result = 0;
		if (!options_ended && value[0] == '-' && value[1])
			result = read_option(&cursor, &option, &value, error);
		if (result < 0)
			return result;
		result = option_layer_set(option->id == OPTION_MODEL ? models : layer, option,
					  value, error);
		if (result < 0)
			return bc_fail(error, result, "--%s: %s", option->name, error->message);
		if (option->id == OPTION_CONFIG && option_value_is_path(option, value))
			result = read_config_file(layer, value, mode, error);
		if (result < 0)
			return result;
	}
	return 0;
}

int parse_arguments(struct option_layer *layer, char *const *arguments, enum read_mode mode,
		    struct bc_error *error)
{
	/* Models on the command line replace those of the files, regardless of their position. */
	struct option_layer models = {};
	int result = read_arguments(layer, &models, arguments, mode, error);
	if (result == 0 && option_layer_merge(layer, &models) < 0)
		result = bc_fail_memory(error);
	option_layer_finish(&models);
	return result;
}
