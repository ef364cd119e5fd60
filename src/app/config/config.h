/* The resolved configuration. Each layer overrides the previous one: the defaults, the preset, the
 * command line with its files, the current model's options, ctl set, and the keyboard. */
#ifndef APP_CONFIG_CONFIG_H
#define APP_CONFIG_CONFIG_H

#include "app/config/layer.h"

/* Immutable once created. */
struct config {
	struct option_layer startup, runtime;
	struct option_values model, keyboard;
	struct model_list preset_models;
	const struct model_list *models; /* of the topmost layer that has any */
	struct settings settings;
};

/* The difference between two configurations. All zeros is none. */
struct config_change {
	/* Replaces the startup layer, and empties the runtime and keyboard layers. */
	const struct option_layer *startup;
	const struct option_values *model; /* replaces the model layer */
	struct option_layer runtime;       /* merged into the runtime layer */
	struct option_values keyboard;     /* merged into the keyboard layer */
};

/* Creates base with change applied. Either may be nullptr. The caller owns *config. */
int config_create(const struct config *base, const struct config_change *change,
		  struct config **config, struct bc_error *error);
void config_destroy(struct config *config);

/* Resolves the settings that config would have with model as its model layer. settings borrows from
 * both. */
int config_resolve(const struct config *config, const struct option_values *model,
		   struct settings *settings, struct bc_error *error);

static inline bool settings_differ(const struct settings *a, const struct settings *b,
				   enum option_id id)
{
	return __builtin_strcmp(a->strings[id], b->strings[id]) != 0;
}

/* Returns nullptr where the build, the CPU and the arithmetic allow BC_SHADING_PBR. */
const char *get_pbr_unavailable_reason(const struct settings *settings);

#endif
