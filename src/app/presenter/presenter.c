/* The presenter's devices and their configuration. draw.c has the frames. */
#include "app/presenter/presenter.h"

#include "app/config/config.h"
#include "app/config/save_pattern.h"
#include "app/log.h"
#include "base/common.h"
#include "base/message.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Lower rates are paced here and not by the display, so that a change need not wait for them. */
#define MIN_DISPLAY_FPS 10

int64_t get_memory_fps(const struct settings *settings)
{
	return settings->fps == UNSET ? 60 * BILLION : settings->fps;
}

int get_display_fps(const struct settings *settings)
{
	if (settings->fps == UNSET)
		return 0;
	return (int)BC_MAX(BC_DIVIDE_UP(settings->fps, BILLION), MIN_DISPLAY_FPS);
}

/* Every live option that is used here has .updates_display in options.def. */
static struct bc_display_options get_display_options(const struct settings *settings)
{
	struct bc_display_options display_options = {
		.output = settings->output.kind,
		.device = settings->output.device,
		.connector = settings->connector,
		.width = settings->size.width,
		.height = settings->size.height,
		.refresh = settings->size.refresh,
		.override_rotation = settings->rotate != UNSET,
		.rotation = BC_MAX(settings->rotate, 0),
		.format = settings->format,
		.fps = get_display_fps(settings),
		.wait = settings->service,
		.take_console = true,
		.vt = (int)BC_MAX(settings->vt, 0),
		.lock = settings->lock,
		.ignore_signal_keys = settings->service || !settings->keys,
		.fallback_to_memory = settings->save && !settings->service,
		.pointer = settings->pointer,
		.touch_connector = settings->touch_connector,
		.log = library_log,
	};
	enum save_mode save_mode = get_save_mode(settings->save);
	if (save_mode == SAVE_TO_STDOUT || save_mode == SAVE_EVERY_MODEL)
		display_options.output = BC_OUTPUT_MEMORY;
	memcpy(display_options.touch_matrix, settings->touch_matrix, sizeof settings->touch_matrix);
	return display_options;
}

static int create_renderer(const struct settings *settings, struct bc_renderer **renderer,
			   struct bc_error *error)
{
	struct bc_renderer_options renderer_options = { .math = (enum bc_math)settings->math,
							.threads =
								(int)BC_MAX(settings->threads, 0),
							.simd = settings->simd };
	int result = bc_renderer_create(&renderer_options, renderer, error);
	return result < 0 && result != -ENOMEM ? -EINVAL : result;
}

static void update_sysrq(struct presenter *presenter, const struct settings *settings)
{
	enum bc_output output = presenter->info.output;
	sysrq_set_inhibited(&presenter->sysrq, settings->lock && output != BC_OUTPUT_TERMINAL &&
						       output != BC_OUTPUT_MEMORY);
}

int presenter_open(struct presenter *presenter, const struct settings *settings,
		   struct bc_error *error)
{
	struct bc_display_options display_options = get_display_options(settings);
	int result = create_renderer(settings, &presenter->renderer, error);
	if (result == 0)
		result = assets_load(&presenter->assets, settings, nullptr, nullptr, error);
	if (result == 0)
		result = bc_display_open(&display_options, &presenter->display, error);
	if (result < 0)
		return result;
	presenter_update_info(presenter);
	presenter_invalidate(presenter);
	update_sysrq(presenter, settings);
	log_set_deferred(presenter->info.output == BC_OUTPUT_TERMINAL && isatty(STDOUT_FILENO) &&
			 isatty(STDERR_FILENO));
	return 0;
}

void presenter_close(struct presenter *presenter)
{
	bc_display_close(presenter->display);
	sysrq_set_inhibited(&presenter->sysrq, false);
	log_set_deferred(false);
	bc_renderer_destroy(presenter->renderer);
	bc_font_destroy(presenter->system_font);
	for (int i = 0; i < BC_MAX_SCREENS; i++)
		crossfade_finish(&presenter->effects[i].fade);
	assets_finish(&presenter->assets);
}

void presenter_update_info(struct presenter *presenter)
{
	bc_display_get_info(presenter->display, &presenter->info);
}

static int update_display(struct presenter *presenter, const struct settings *old,
			  const struct settings *next, struct bc_error *error)
{
	bool differs = false;
	for (enum option_id id = 0; id < OPTION_COUNT; id++)
		differs |= options[id].updates_display && settings_differ(old, next, id);
	if (!differs)
		return 0;
	struct bc_display_options display_options = get_display_options(next);
	int result = bc_display_update(presenter->display, &display_options, error);
	presenter_update_info(presenter);
	return result;
}

static bool differs_in_overlay_only(const struct settings *old, const struct settings *next)
{
	for (enum option_id id = 0; id < OPTION_COUNT; id++)
		if (!options[id].overlay_only && settings_differ(old, next, id))
			return false;
	return true;
}

int presenter_configure(struct presenter *presenter, const struct settings *old,
			const struct settings *next, const struct assets *cache,
			const struct assets *fallback_cache, struct bc_error *error)
{
	struct bc_renderer *renderer = nullptr;
	struct assets assets = {};
	int result = assets_load(&assets, next, cache, fallback_cache, error);
	if (result == 0 && (old->math != next->math || old->threads != next->threads ||
			    settings_differ(old, next, OPTION_SIMD)))
		result = create_renderer(next, &renderer, error);
	if (result == 0)
		result = update_display(presenter, old, next, error);
	if (result < 0) {
		bc_renderer_destroy(renderer);
		assets_finish(&assets);
		return result;
	}
	update_sysrq(presenter, next);
	if (renderer) {
		bc_renderer_destroy(presenter->renderer);
		presenter->renderer = renderer;
	}
	if (differs_in_overlay_only(old, next) &&
	    memcmp(&assets, &presenter->assets, sizeof assets) == 0)
		presenter_invalidate_overlay(presenter);
	else
		presenter_invalidate(presenter);
	if (old->shading != next->shading || old->fps != next->fps ||
	    settings_differ(old, next, OPTION_SIZE))
		presenter->quality = (struct quality_controller){};
	if (old->fps != next->fps)
		presenter_expedite(presenter);
	assets_finish(&presenter->assets);
	presenter->assets = assets;
	return 0;
}

int presenter_set_power(struct presenter *presenter, bool on, struct bc_error *error)
{
	int result = bc_display_set_power(presenter->display, on, error);
	if (result < 0)
		return result;
	presenter->is_powered_off = !on;
	presenter_update_info(presenter);
	presenter_invalidate(presenter);
	return 0;
}

void presenter_invalidate(struct presenter *presenter)
{
	presenter->scene_version = ++presenter->version;
}

void presenter_invalidate_overlay(struct presenter *presenter)
{
	presenter->version++;
}

void presenter_expedite(struct presenter *presenter)
{
	presenter->pacer = (struct bc_pacer){};
}
