#include "app/config/options.h"

#include "app/config/paths.h"
#include "app/config/save_pattern.h"
#include "base/common.h"
#include "base/message.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

#define NAME_SIZE 32

/* clang-format off */
#define KEYWORDS(...) .keywords = (const struct keyword[]){ __VA_ARGS__, {} }
/* clang-format on */

const struct option options[OPTION_COUNT] = {
#define OPTION(id_, field, type_, scope_, name_, default_, ...)                                    \
	{ .id = OPTION_##id_,                                                                      \
	  .type = TYPE_##type_,                                                                    \
	  .scope = SCOPE_##scope_,                                                                 \
	  .offset = offsetof(struct settings, field),                                              \
	  .size = sizeof(option_field_##type_),                                                    \
	  .name = (name_),                                                                         \
	  .default_value = (default_),                                                             \
	  __VA_ARGS__ },
#include "app/config/options.def"
#undef OPTION
};

static void normalize_name(const char *name, char normalized[NAME_SIZE])
{
	name += strspn(name, "-");
	size_t length = strnlen(name, NAME_SIZE - 1);
	for (size_t i = 0; i < length; i++)
		normalized[i] = (char)(name[i] == '_' ? '-' : tolower((unsigned char)name[i]));
	normalized[length] = '\0';
}

const struct option *option_find(const char *name)
{
	char normalized[NAME_SIZE];
	normalize_name(name, normalized);
	for (size_t i = 0; i < OPTION_COUNT; i++)
		if (strcmp(options[i].name, normalized) == 0)
			return &options[i];
	return nullptr;
}

const struct option *option_find_negated(const char *name)
{
	char normalized[NAME_SIZE];
	normalize_name(name, normalized);
	const struct option *option =
		strncmp(normalized, "no-", 3) == 0 ? option_find(normalized + 3) : nullptr;
	return option && option->type == TYPE_BOOL ? option : nullptr;
}

/* The Damerau-Levenshtein distance, in its optimal string alignment form. */
static size_t compute_edit_distance(const char *a, const char *b)
{
	size_t cost[NAME_SIZE][NAME_SIZE], a_length = strlen(a), b_length = strlen(b);
	for (size_t i = 0; i <= a_length; i++) {
		for (size_t j = 0; j <= b_length; j++) {
			if (i == 0 || j == 0) {
				cost[i][j] = i + j;
				continue;
			}
			size_t best = BC_MIN(cost[i - 1][j], cost[i][j - 1]) + 1;
			best = BC_MIN(best, cost[i - 1][j - 1] + (a[i - 1] != b[j - 1]));
			if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
				best = BC_MIN(best, cost[i - 2][j - 2] + 1);
			cost[i][j] = best;
		}
	}
	return cost[a_length][b_length];
}

/* A typing error, or another form of the same word. */
static bool is_similar_name(const char *name, const char *candidate, size_t distance)
{
	size_t length = strlen(name), prefix_length = 0;
	while (name[prefix_length] && name[prefix_length] == candidate[prefix_length])
		prefix_length++;
	return distance <= (length > 2) + (size_t)(length > 7) || prefix_length >= 5;
}

static const struct option *find_similar_option(const char *name)
{
	static const struct keyword synonyms[] = { { "aa", OPTION_ANTIALIAS },
						   { "bg", OPTION_BACKGROUND },
						   { "caption", OPTION_TEXT },
						   { "resolution", OPTION_SIZE } };
	char normalized[NAME_SIZE];
	normalize_name(name, normalized);
	for (size_t i = 0; i < BC_COUNT(synonyms); i++)
		if (strcmp(normalized, synonyms[i].name) == 0)
			return &options[synonyms[i].value];
	const struct option *nearest = nullptr;
	size_t min_distance = SIZE_MAX, length = strlen(normalized);
	for (size_t i = 0; i < OPTION_COUNT; i++) {
		bool is_abbreviation =
			length >= 3 && strncmp(normalized, options[i].name, length) == 0;
		size_t distance =
			is_abbreviation ? 0 : compute_edit_distance(normalized, options[i].name);
		if (distance < min_distance &&
		    is_similar_name(normalized, options[i].name, distance)) {
			min_distance = distance;
			nearest = &options[i];
		}
	}
	return nearest;
}

int option_lookup(const char *name, const struct option **option, struct bc_error *error)
{
	*option = option_find(name);
	if (*option)
		return 0;
	/* Suggesting the flag itself, with the same value, would invert the meaning. */
	const struct option *flag = option_find_negated(name);
	if (flag)
		return bc_fail(error, -EINVAL, "'%.80s' takes no value; set '%s' to no instead",
			       name, flag->name);
	const struct option *similar = find_similar_option(name);
	if (!similar)
		return bc_fail(error, -EINVAL,
			       "unknown option '%.80s'; barecube --help-all lists the options",
			       name);
	return bc_fail(error, -EINVAL, "unknown option '%.80s'; did you mean '%s%s'?", name,
		       *name == '-' ? "--" : "", similar->name);
}

const char *option_get_keyword_name(enum option_id id, int value)
{
	const struct keyword *keyword = options[id].keywords;
	while (keyword->name && keyword->value != value)
		keyword++;
	return keyword->name;
}

const char *option_format_argument(const struct option *option, char buffer[OPTION_ARGUMENT_SIZE])
{
	if (option->argument || !option->keywords)
		return option->argument ? option->argument : "";
	buffer[0] = '\0';
	for (const struct keyword *keyword = option->keywords; keyword->name; keyword++) {
		size_t length = strlen(buffer);
		snprintf(buffer + length, OPTION_ARGUMENT_SIZE - length, "%s%s", length ? "|" : "",
			 keyword->name);
	}
	return buffer;
}

bool option_takes_path(const struct option *option)
{
	return option->type == TYPE_PATH || option->type == TYPE_IMAGE_PATH ||
	       option->type == TYPE_MODEL || option->type == TYPE_BACKGROUND;
}

bool option_value_is_path(const struct option *option, const char *value)
{
	if (!*value || !option_takes_path(option))
		return false;
	if (option->type == TYPE_MODEL)
		return !is_builtin_model(value);
	/* No color contains these, so a misspelled color is not reported as a missing file. */
	if (option->type == TYPE_BACKGROUND)
		return strpbrk(value, "./");
	if (option->type == TYPE_IMAGE_PATH && get_save_mode(value) == SAVE_TO_STDOUT)
		return false;
	return strcasecmp(value, option->default_value) != 0;
}
