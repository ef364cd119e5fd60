#include "app/status.h"

#include "app/control/json.h"
#include "base/message.h"

#include <stdlib.h>

static void write_keyword(struct json *json, enum option_id id, int value)
{
	json_write_string(json, options[id].name, option_get_keyword_name(id, value));
}

static void write_statistics(struct json *json, const struct app *app)
{
	const struct statistics *statistics = &app->statistics;
	const struct bc_display_info *info = &app->presenter.info;
	const struct bc_model *model = app->playlist.current.model;
	struct bc_renderer_info renderer = bc_renderer_get_info(app->presenter.renderer);
	json_write_integer(json, "frames", statistics->frame_count);
	json_write_millionths(json, "first_frame_ms", statistics_get_startup_duration(statistics));
	json_write_millionths(json, "frame_ms_mean",
			      statistics_get_mean_frame_duration(statistics));
	json_write_integer(json, "triangles",
			   model ? (int64_t)bc_model_get_info(model).triangles : 0);
	if (model && bc_model_get_info(model).segments)
		json_write_integer(json, "segments", (int64_t)bc_model_get_info(model).segments);
	write_keyword(json, OPTION_OUTPUT, (int)info->output);
	json_write_integer(json, "width", info->screen_count ? info->screens[0].width : 0);
	json_write_integer(json, "height", info->screen_count ? info->screens[0].height : 0);
	write_keyword(json, OPTION_MATH, (int)renderer.math);
	json_write_string(json, "simd", renderer.simd);
	json_write_integer(json, "threads", renderer.threads);
	enum quality_level quality_level = app->presenter.screens[0].quality_level;
	json_write_string(json, "quality", quality_get_name(quality_level));
	json_write_integer(json, "quality_level", quality_get_number(quality_level));
	json_write_bool(json, "plane_scaling", app->presenter.screens[0].is_plane_scaled);
	if (info->output != BC_OUTPUT_MEMORY) {
		json_write_integer(json, "flips", (int64_t)info->flips);
		json_write_integer(json, "missed_frames", (int64_t)info->missed_frames);
	}
}

static void write_screens(struct json *json, const struct bc_display_info *info)
{
	json_begin(json, "screens", '[');
	for (int i = 0; i < info->screen_count; i++) {
		json_begin(json, nullptr, '{');
		json_write_string(json, "name", info->screens[i].name);
		json_write_integer(json, "width", info->screens[i].width);
		json_write_integer(json, "height", info->screens[i].height);
		json_write_integer(json, "rotation", info->screens[i].rotation);
		json_end(json, '}');
	}
	json_end(json, ']');
}

static void write_options(struct json *json, const struct settings *settings)
{
	json_begin(json, "options", '{');
	for (enum option_id id = 0; id < OPTION_COUNT; id++)
		if (options[id].scope != SCOPE_COMMAND && id != OPTION_MODEL)
			json_write_string(json, options[id].name, settings->strings[id]);
	json_end(json, '}');
}

static void write_layers(struct json *json, const struct bc_model *model,
			 const struct settings *settings)
{
	if (!model || !bc_model_get_info(model).segments) {
		json_write_string(json, "layer", nullptr);
		json_write_string(json, "layer_count", nullptr);
		return;
	}
	const struct bc_print_status status =
		bc_model_get_print_status(model, get_print_view(settings).progress);
	json_write_integer(json, "layer", status.layer);
	json_write_integer(json, "layer_count", status.layer_count);
}

static void write_state(struct json *json, const struct app *app)
{
	const struct presenter *presenter = &app->presenter;
	const struct settings *settings = &app->config->settings;
	struct bc_error line;
	format_status_line(app, &line);
	json_write_string(json, "version", bc_version());
	json_write_string(json, "state", line.message);
	json_write_bool(json, "visible", presenter->info.visible);
	json_write_string(json, "screen", presenter->is_powered_off ? "off" : "on");
	write_screens(json, &presenter->info);
	json_write_string(json, "model", app->playlist.current.path);
	json_write_integer(json, "model_count", (int64_t)app->playlist.current.count);
	json_write_bool(json, "loading", playlist_is_loading(&app->playlist));
	json_write_bool(json, "paused", app->view.paused);
	json_write_bool(json, "touched", app->view.now < app->view.resume_time);
	write_keyword(json, OPTION_SHADING, settings->shading);
	json_write_string(json, "text", settings->text);
	if (app->splash.percent != UNSET)
		json_write_integer(json, "progress", app->splash.percent);
	else if (settings->progress == UNSET)
		json_write_string(json, "progress", nullptr);
	else if (settings->progress % BILLION)
		json_write_millionths(json, "progress", settings->progress / 1000);
	else
		json_write_integer(json, "progress", settings->progress / BILLION);
	write_layers(json, app->playlist.current.model, settings);
	if (settings->splash)
		json_write_string(json, "prompt",
				  app->splash.prompt.is_active ? app->splash.prompt.message
							       : nullptr);
	write_options(json, settings);
}

char *format_status_json(const struct app *app, enum status_detail detail)
{
	char *text = nullptr;
	size_t length;
	struct json json = { .stream = open_memstream(&text, &length) };
	if (!json.stream)
		return nullptr;
	json_begin(&json, nullptr, '{');
	write_statistics(&json, app);
	if (detail == STATUS_FULL)
		write_state(&json, app);
	json_end(&json, '}');
	fputc('\n', json.stream);
	bool has_failed = ferror(json.stream);
	if (fclose(json.stream) == 0 && !has_failed)
		return text;
	free(text);
	return nullptr;
}

void format_status_line(const struct app *app, struct bc_error *line)
{
	const struct bc_display_info *info = &app->presenter.info;
	const struct playlist *playlist = &app->playlist;
	if (!info->visible) {
		bc_error_format(line, "Not visible: %s", info->state);
	} else if (playlist->current.model) {
		bc_error_format(line, "Showing %.512s", playlist->current.path);
		for (int i = 0; i < info->screen_count; i++)
			bc_error_format(line, "%s%s %s at %dx%d", line->message, i ? "," : " on",
					info->screens[i].name, info->screens[i].width,
					info->screens[i].height);
	} else if (playlist->last_error.message[0]) {
		bc_error_format(line, "No model: %s", playlist->last_error.message);
	} else {
		bc_error_format(line, "Loading");
	}
}
