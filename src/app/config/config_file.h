/* The meaning of configuration files: includes, sections and sidecar files. */
#ifndef APP_CONFIG_CONFIG_FILE_H
#define APP_CONFIG_CONFIG_FILE_H

#include "app/config/config_syntax.h"
#include "app/config/layer.h"

/* Merges the file and its includes into layer. If two or more sections each name a model, the
 * per-model options in those sections apply to that section's models only. Otherwise section
 * headers have no effect. */
int read_config_file(struct option_layer *layer, const char *path, enum read_mode mode,
		     struct bc_error *error);
/* Merges a model's sidecar file into values. It may set per-model options only. */
int read_sidecar_file(struct option_values *values, const char *path, struct bc_error *error);

#endif
