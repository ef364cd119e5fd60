#include "app/config/config.h"

#include "base/common.h"
#include "base/message.h"

#include <stdlib.h>

struct preset_value {
	enum option_id id;
	const char *value;
};

/* Each list ends with a nullptr value. */
/* clang-format off */
static const struct preset_value presets[][9] = {
	[PRESET_NONE] = {},
	[PRESET_ASCII] = {
		{ OPTION_SHADING, "ascii" }, { OPTION_DISTANCE, "2.887" }, { OPTION_FOV, "44" },
		{ OPTION_ANGLES, "0,0,0" }, { OPTION_SPIN, "28.65,0,0" }, { OPTION_FPS, "10" } },
	[PRESET_VECTOR] = {
		{ OPTION_SHADING, "wire" }, { OPTION_PROJECTION, "ortho" },
		{ OPTION_DISTANCE, "4.759" }, { OPTION_ANGLES, "0,0,0" },
		{ OPTION_SPIN, "15,-30,0" }, { OPTION_COLOR, "#00ff32" },
		{ OPTION_BACKGROUND, "#000019" } },
	[PRESET_OUTLINE] = {
		{ OPTION_SHADING, "wire" }, { OPTION_FOV, "41.11" }, { OPTION_DISTANCE, "3.079" },
		{ OPTION_ANGLES, "0,0,0" }, { OPTION_TUMBLE, "yes" }, { OPTION_SPIN, "60,-30,0" },
		{ OPTION_COLOR, "#ffffff" } },
	[PRESET_BARYCENTRIC] = {
		{ OPTION_MODEL, "rgb-cube" }, { OPTION_SHADING, "unlit" },
		{ OPTION_DISTANCE, "4.5" }, { OPTION_PIVOT, "0.3,0,0" },
		{ OPTION_ANGLES, "0,0,0" }, { OPTION_SPIN, "20,40,0" } },
	[PRESET_FACETS] = {
		{ OPTION_SHADING, "area" }, { OPTION_DISTANCE, "4" }, { OPTION_ANGLES, "0,0,0" },
		{ OPTION_SPIN, "20,30,10" } },
};
/* clang-format on */

static const char *resolve_value(const struct config *config, const struct option_values *model,
				 int preset, bool is_splash, enum option_id id)
{
	const struct option_values *layers[] = { &config->keyboard, &config->runtime.values, model,
						 &config->startup.values };
	for (size_t i = 0; i < BC_COUNT(layers); i++)
		if (layers[i]->strings[id])
			return layers[i]->strings[id];
	if (is_splash && (id == OPTION_SERVICE || id == OPTION_KEYS))
		return id == OPTION_SERVICE ? "yes" : "no";
	for (const struct preset_value *entry = presets[preset]; entry->value; entry++)
		if (entry->id == id)
			return entry->value;
	return options[id].default_value;
}

const char *get_pbr_unavailable_reason([[maybe_unused]] const struct settings *settings)
{
#ifdef BC_HAVE_PBR
	if (settings->math == BC_MATH_FIXED)
		return "it needs floating point, and math is fixed";
	/* A build may lack the floating-point kernel of an instruction set. The presenter reports
	 * the options that no kernel serves. */
	struct bc_renderer *renderer;
	const struct bc_renderer_options renderer_options = { .math = (enum bc_math)settings->math,
							      .threads = 1,
							      .simd = settings->simd };
	if (bc_renderer_create(&renderer_options, &renderer, nullptr) < 0)
		return nullptr;
	const bool supports_pbr = bc_renderer_get_info(renderer).supports_pbr;
	bc_renderer_destroy(renderer);
	return supports_pbr
		       ? nullptr
		       : "it needs floating point, and this build has only fixed point for the "
			 "instruction set in use";
#else
	return "it was left out of this build; it needs the feature pbr and MATH=float";
#endif
}

static int resolve_shading(struct settings *settings, struct bc_error *error)
{
	const char *reason = get_pbr_unavailable_reason(settings);
	if (settings->shading == UNSET)
		settings->shading = reason ? BC_SHADING_SMOOTH : BC_SHADING_PBR;
	if (settings->shading == BC_SHADING_PBR && reason)
		return bc_fail(error, -EINVAL, "shading: pbr is unavailable: %s", reason);
	return 0;
}

int config_resolve(const struct config *config, const struct option_values *model,
		   struct settings *settings, struct bc_error *error)
{
	const char *preset = resolve_value(config, model, PRESET_NONE, false, OPTION_PRESET);
	const char *splash = resolve_value(config, model, PRESET_NONE, false, OPTION_SPLASH);
	int result = option_parse(&options[OPTION_PRESET], preset, settings, error);
	if (result == 0)
		result = option_parse(&options[OPTION_SPLASH], splash, settings, error);
	for (enum option_id id = 0; id < OPTION_COUNT && result == 0; id++)
		result = option_parse(
			&options[id],
			resolve_value(config, model, settings->preset, settings->splash, id),
			settings, error);
	return result < 0 ? result : resolve_shading(settings, error);
}

static int copy_layers(struct config *config, const struct config *base,
		       const struct config_change *change)
{
	const struct option_layer *startup = change->startup ? change->startup : &base->startup;
	if (option_layer_merge(&config->startup, startup) < 0 ||
	    option_values_merge(&config->model, change->model ? change->model : &base->model) < 0)
		return -ENOMEM;
	if (!change->startup && (option_layer_merge(&config->runtime, &base->runtime) < 0 ||
				 option_values_merge(&config->keyboard, &base->keyboard) < 0))
		return -ENOMEM;
	/* Setting an option, or a preset, cancels what a key did to it. */
	char *const *new_values = change->runtime.values.strings;
	for (enum option_id id = 0; id < OPTION_COUNT; id++)
		if (new_values[id] || new_values[OPTION_PRESET])
			option_values_unset(&config->keyboard, id);
	if (option_layer_merge(&config->runtime, &change->runtime) < 0)
		return -ENOMEM;
	return option_values_merge(&config->keyboard, &change->keyboard);
}

static int select_models(struct config *config)
{
	config->models = &config->runtime.models;
	if (!config->models->sources.count)
		config->models = &config->startup.models;
	if (config->models->sources.count)
		return 0;
	config->models = &config->preset_models;
	return model_list_add(&config->preset_models, config->settings.model, NO_SECTION);
}

int config_create(const struct config *base, const struct config_change *change,
		  struct config **config, struct bc_error *error)
{
	struct config *created = calloc(1, sizeof *created);
	if (!created)
		return bc_fail_memory(error);
	int result = copy_layers(created, base ? base : &(struct config){},
				 change ? change : &(struct config_change){});
	if (result == 0)
		result = config_resolve(created, &created->model, &created->settings, error);
	if (result == 0)
		result = select_models(created);
	if (result < 0) {
		config_destroy(created);
		return result == -ENOMEM ? bc_fail_memory(error) : result;
	}
	*config = created;
	return 0;
}

void config_destroy(struct config *config)
{
	if (!config)
		return;
	option_layer_finish(&config->startup);
	option_layer_finish(&config->runtime);
	option_values_finish(&config->model);
	option_values_finish(&config->keyboard);
	model_list_finish(&config->preset_models);
	free(config);
}
