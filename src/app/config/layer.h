/* Option layers: the options that one source sets, as validated strings. All zeros is empty. Unless
 * they take an error, functions return 0 or -ENOMEM. */
#ifndef APP_CONFIG_LAYER_H
#define APP_CONFIG_LAYER_H

#include "app/config/options.h"
#include "base/array.h"

#define NO_SECTION SIZE_MAX

struct option_values {
	char *strings[OPTION_COUNT]; /* nullptr: not set */
};

/* A file, a directory or a built-in model. */
struct model_source {
	char *path;
	size_t section_index; /* in model_list.sections, or NO_SECTION */
};

struct model_list {
	struct bc_array sources;  /* struct model_source */
	struct bc_array sections; /* struct option_values: per-model options */
};

struct option_layer {
	struct option_values values;
	struct model_list models;
};

/* Stores a copy of value, which must be valid. */
int option_values_set(struct option_values *values, enum option_id id, const char *value);
void option_values_unset(struct option_values *values, enum option_id id);
int option_values_merge(struct option_values *values, const struct option_values *overrides);
bool option_values_equal(const struct option_values *a, const struct option_values *b);
void option_values_finish(struct option_values *values);

int model_list_add(struct model_list *list, const char *path, size_t section_index);
bool model_list_paths_equal(const struct model_list *a, const struct model_list *b);
void model_list_finish(struct model_list *list);

/* Validates value and stores a copy. A model is appended. Any other option replaces its earlier
 * value, also in the layer's sections. */
int option_layer_set(struct option_layer *layer, const struct option *option, const char *value,
		     struct bc_error *error);
/* Copies overrides onto layer. If overrides has models, they replace those of layer. */
int option_layer_merge(struct option_layer *layer, const struct option_layer *overrides);
void option_layer_finish(struct option_layer *layer);

#endif
