#include "app/config/layer.h"

#include "app/config/paths.h"
#include "base/message.h"

#include <stdlib.h>
#include <string.h>

int option_values_set(struct option_values *values, enum option_id id, const char *value)
{
	char *copy = strdup(value);
	if (!copy)
		return -ENOMEM;
	free(values->strings[id]);
	values->strings[id] = copy;
	return 0;
}

void option_values_unset(struct option_values *values, enum option_id id)
{
	free(values->strings[id]);
	values->strings[id] = nullptr;
}

int option_values_merge(struct option_values *values, const struct option_values *overrides)
{
	for (enum option_id id = 0; id < OPTION_COUNT; id++)
		if (overrides->strings[id] &&
		    option_values_set(values, id, overrides->strings[id]) < 0)
			return -ENOMEM;
	return 0;
}

bool option_values_equal(const struct option_values *a, const struct option_values *b)
{
	for (enum option_id id = 0; id < OPTION_COUNT; id++)
		if (!strings_equal(a->strings[id], b->strings[id]))
			return false;
	return true;
}

void option_values_finish(struct option_values *values)
{
	for (enum option_id id = 0; id < OPTION_COUNT; id++)
		option_values_unset(values, id);
}

int model_list_add(struct model_list *list, const char *path, size_t section_index)
{
	char *copy = strdup(path);
	if (copy && BC_ARRAY_PUSH(&list->sources, struct model_source, { copy, section_index }))
		return 0;
	free(copy);
	return -ENOMEM;
}

static int copy_model_list(struct model_list *copy, const struct model_list *list)
{
	const struct model_source *sources = list->sources.data;
	const struct option_values *sections = list->sections.data;
	for (size_t i = 0; i < list->sources.count; i++)
		if (model_list_add(copy, sources[i].path, sources[i].section_index) < 0)
			return -ENOMEM;
	for (size_t i = 0; i < list->sections.count; i++) {
		struct option_values *section =
			bc_array_append(&copy->sections, 1, sizeof *section);
		if (!section || option_values_merge(section, &sections[i]) < 0)
			return -ENOMEM;
	}
	return 0;
}

bool model_list_paths_equal(const struct model_list *a, const struct model_list *b)
{
	const struct model_source *a_sources = a->sources.data, *b_sources = b->sources.data;
	if (a->sources.count != b->sources.count)
		return false;
	for (size_t i = 0; i < a->sources.count; i++)
		if (strcmp(a_sources[i].path, b_sources[i].path) != 0)
			return false;
	return true;
}

void model_list_finish(struct model_list *list)
{
	struct model_source *sources = list->sources.data;
	struct option_values *sections = list->sections.data;
	for (size_t i = 0; i < list->sources.count; i++)
		free(sources[i].path);
	for (size_t i = 0; i < list->sections.count; i++)
		option_values_finish(&sections[i]);
	bc_array_finish(&list->sources);
	bc_array_finish(&list->sections);
}

static void unset_in_sections(struct model_list *list, enum option_id id)
{
	struct option_values *sections = list->sections.data;
	for (size_t i = 0; i < list->sections.count; i++)
		option_values_unset(&sections[i], id);
}

int option_layer_set(struct option_layer *layer, const struct option *option, const char *value,
		     struct bc_error *error)
{
	struct settings scratch;
	int result = option_parse(option, value, &scratch, error);
	if (result < 0)
		return result;
	if (option->type == TYPE_MODEL) {
		result = model_list_add(&layer->models, value, NO_SECTION);
	} else {
		result = option_values_set(&layer->values, option->id, value);
		unset_in_sections(&layer->models, option->id);
	}
	return result < 0 ? bc_fail_memory(error) : 0;
}

int option_layer_merge(struct option_layer *layer, const struct option_layer *overrides)
{
	if (overrides->models.sources.count) {
		model_list_finish(&layer->models);
		if (copy_model_list(&layer->models, &overrides->models) < 0)
			return -ENOMEM;
	}
	return option_values_merge(&layer->values, &overrides->values);
}

void option_layer_finish(struct option_layer *layer)
{
	option_values_finish(&layer->values);
	model_list_finish(&layer->models);
}
