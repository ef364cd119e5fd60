#include "app/frames.h"

#include "app/config/save_pattern.h"
#include "app/log.h"
#include "app/splash/fbcon_buffer.h"
#include "base/common.h"
#include "base/message.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

/* A load shows its progress once it has taken this long. */
#define PROGRESS_DELAY (500 * BC_MILLISECOND)
#define PROGRESS_INTERVAL (100 * BC_MILLISECOND)
/* How often a motion that is too slow to change every frame is checked. */
#define MOTION_POLL_INTERVAL (50 * BC_MILLISECOND)
/* At lower rates a transition would have too few frames to look like one. */
#define MIN_TRANSITION_FPS 10
#define SPLASH_NICENESS 5

struct playlist_context get_playlist_context(const struct app *app)
{
	const struct pending_change *pending = &app->pending;
	bool is_held = !app->presenter.info.visible || app->view.paused;
	return (struct playlist_context){
		.config = pending->config ? pending->config : app->config,
		.asset_cache = pending->config ? &pending->asset_cache : &app->presenter.assets,
		.now = app->clock.now,
		.scene_time = app->clock.scene_time,
		.interval = app->config->settings.interval,
		.hold_time = is_held ? NEVER : app->view.resume_time,
		.end_time = frame_clock_get_end_time(&app->clock,
						     get_memory_fps(&app->config->settings),
						     app->statistics.frame_count),
		.is_fixed_step = app->clock.is_fixed_step,
		.is_presented = app->is_entry_presented,
	};
}

static int64_t update_load_progress(struct app *app)
{
	struct loader_status load;
	int percent = UNSET;
	int64_t deadline = NEVER;
	if (playlist_get_awaited_load(&app->playlist, &load)) {
		deadline = load.start_time + PROGRESS_DELAY;
		if (app->clock.now >= deadline) {
			/* A built-in model is slow only on a busy machine, as during boot. */
			percent = load.reads_files ? load.percent : UNSET;
			deadline = app->clock.now + PROGRESS_INTERVAL;
		}
	}
	/* Frames in memory must not depend on timing. */
	if (app->presenter.info.output == BC_OUTPUT_MEMORY)
		osd_print_progress(&app->osd, percent);
	else
		app->osd.load_percent = percent;
	return deadline;
}

int64_t update_osd(struct app *app)
{
	const struct playlist *playlist = &app->playlist;
	int64_t deadline = update_load_progress(app);
	if (app->clock.is_fixed_step)
		return deadline;
	if (app->osd.shows_rate && app->presenter.info.visible) {
		int64_t window_end = statistics_update_rate(&app->statistics, app->clock.now);
		deadline = BC_MIN(deadline, window_end);
	}
	struct osd_inputs inputs = {
		.rate_tenths = app->statistics.rate_tenths,
		.can_quit = !app->config->settings.service,
		.can_step = playlist->current.is_cycling,
		.error = playlist->current.model ? "" : playlist->last_error.message,
	};
	if (osd_update_text(&app->osd, &inputs))
		presenter_invalidate_overlay(&app->presenter);
	return deadline;
}

int64_t update_splash(struct app *app)
{
	const struct settings *settings = &app->config->settings;
	struct presenter *presenter = &app->presenter;
	if (!settings->splash)
		return NEVER;
	/* The built-in font is ASCII only. */
	bool has_font = presenter->system_font || settings->font;
	struct splash_context context = { .settings = settings,
					  .server = app->server,
					  .now = app->clock.now,
					  .is_usable = presenter->info.visible && !settings->lock,
					  .bullet = has_font ? "\u2022" : "*" };
	bool had_prompt = app->splash.caption[0];
	enum splash_result result = splash_update(&app->splash, &context);
	if (result == SPLASH_BLOCKS_PROMPT) {
		log_message("cannot show the passphrase prompt; exiting in favor of a text prompt");
		app->run_state = RUN_DONE;
	} else if (result == SPLASH_CHANGED) {
		presenter_invalidate_overlay(presenter);
		presenter_expedite(presenter);
	}
	if (had_prompt && !app->splash.caption[0])
		app->prompt_end_version = presenter->version;
	return app->splash.next_poll_time;
}

static struct scene_inputs get_scene_inputs(struct app *app)
{
	struct playlist_entry *entry = &app->playlist.current;
	struct scene_inputs inputs = { .settings = &app->config->settings,
				       .model = entry->model,
				       .shadow = ground_shadow_update(&entry->shadow, entry->model,
								      &app->config->settings),
				       .pose = entry->pose,
				       .view = &app->view,
				       .osd_text = app->osd.text,
				       .can_step = entry->is_cycling,
				       .load_percent = app->osd.load_percent };
	const struct splash *splash = &app->splash;
	inputs.caption = splash->caption[0] ? splash->caption : inputs.settings->text;
	inputs.progress =
		splash->percent != UNSET ? splash->percent * BILLION : inputs.settings->progress;
	if (splash->log_text[0]) {
		inputs.osd_text = splash->log_text;
		inputs.model = nullptr;
	}
	return inputs;
}

bool has_drawn_all_frames(const struct app *app)
{
	return app->clock.frame_limit && app->statistics.frame_count >= app->clock.frame_limit;
}

static bool should_draw(const struct app *app)
{
	const struct playlist *playlist = &app->playlist;
	if (!app->presenter.info.visible || has_drawn_all_frames(app))
		return false;
	if (app->clock.is_fixed_step) {
		struct playlist_context context = get_playlist_context(app);
		return !playlist_is_due(playlist, &context);
	}
	if (playlist->current.model || playlist->last_error.message[0] || app->splash.caption[0])
		return true;
	/* The last frame of a model that was freed stays up. Before the first model, an empty scene
	 * is drawn only with text, since it would otherwise be a black frame. */
	return !playlist->current.path && (app->osd.text[0] || app->presenter.screens[0].version);
}

/* The display's descriptor also wakes the loop, whenever a screen is ready for another frame. */
static int64_t get_next_frame_time(const struct app *app, bool is_in_transition)
{
	if (!app->playlist.current.model)
		return NEVER;
	if (app->clock.is_fixed_step)
		return 0;
	int64_t now = app->clock.now;
	int64_t motion_time =
		app->clock.frame_limit || is_in_transition ? now : view_get_deadline(&app->view);
	if (motion_time > now)
		return motion_time;
	int64_t pacer_time = app->presenter.pacer.deadline;
	return pacer_time > now ? pacer_time : now + MOTION_POLL_INTERVAL;
}

/* A fixed-step run that keeps at most its last frame is a still or a measurement. */
static bool has_transitions(const struct app *app)
{
	const struct settings *settings = &app->config->settings;
	return get_memory_fps(settings) >= MIN_TRANSITION_FPS * BILLION &&
	       (!app->clock.is_fixed_step || saves_every_frame(settings->save));
}

void begin_crossfade(struct app *app)
{
	struct scene_inputs inputs = get_scene_inputs(app);
	if (inputs.model && app->is_entry_presented && has_transitions(app))
		presenter_begin_crossfade(&app->presenter, &inputs);
}

static int write_frame(struct app *app, const struct bc_frame *frame, struct bc_error *error)
{
	const char *pattern = app->config->settings.save;
	if (get_save_mode(pattern) == SAVE_TO_STDOUT) {
		int result = bc_frame_write_ppm(frame, STDOUT_FILENO, nullptr);
		return result < 0 ? bc_fail(error, result, "standard output: %s", strerror(-result))
				  : 0;
	}
	char path[PATH_MAX];
	int result = expand_save_pattern(pattern, app->statistics.frame_count - 1, "", path, error);
	return result < 0 ? result : frame_writer_submit(&app->frame_writer, frame, path, error);
}

static void save_sequence_frame(struct app *app)
{
	struct bc_frame frame;
	struct bc_error error;
	void *allocation;
	int result = capture_frame(app, &frame, &allocation, &error);
	if (result == 0)
		result = write_frame(app, &frame, &error);
	free(allocation);
	if (result == -EPIPE) /* the reader has all that it needs */
		app->run_state = RUN_DONE;
	else if (result < 0)
		app_fail(app, result, &error);
}

int64_t draw_frame(struct app *app)
{
	if (!should_draw(app))
		return NEVER;
	bool has_model = app->playlist.current.model;
	bool is_moving =
		view_get_deadline(&app->view) <= app->view.now || app->gesture.contact_count;
	struct draw_request request = { .scene = get_scene_inputs(app),
					.now = app->clock.now,
					.scene_time = app->clock.scene_time,
					.has_transitions = has_transitions(app),
					.is_moving = is_moving,
					.is_unpaced = app->clock.is_fixed_step,
					.is_benchmark = app->clock.frame_limit && has_model };
	struct draw_result result;
	struct bc_error error;
	int status = presenter_draw(&app->presenter, &request, &result, &error);
	if (status < 0)
		app_fail(app, status, &error);
	if (result.drew_first_screen && has_model) {
		statistics_add_frame(&app->statistics, bc_get_monotonic_time());
		/* The boot has priority over all but the first frame. */
		if (app->config->settings.splash && app->statistics.frame_count == 1 &&
		    getpriority(PRIO_PROCESS, 0) < SPLASH_NICENESS)
			setpriority(PRIO_PROCESS, 0, SPLASH_NICENESS);
		app->is_entry_presented = true;
		if (saves_every_frame(app->config->settings.save))
			save_sequence_frame(app);
	}
	if (result.drew_any_screen)
		frame_clock_step(&app->clock, get_memory_fps(&app->config->settings));
	if (result.retry_time)
		return result.retry_time;
	int64_t next_frame_time = get_next_frame_time(app, result.is_in_transition);
	return BC_MIN(next_frame_time, result.refine_time);
}

int capture_frame(struct app *app, struct bc_frame *frame, void **allocation,
		  struct bc_error *error)
{
	struct scene_inputs inputs = get_scene_inputs(app);
	return presenter_capture(&app->presenter, &inputs, frame, allocation, error);
}

void copy_frame_to_fbcon(struct app *app)
{
	struct bc_frame frame;
	struct bc_error error;
	void *allocation = nullptr;
	if (app->presenter.info.output == BC_OUTPUT_DRM &&
	    capture_frame(app, &frame, &allocation, &error) == 0)
		write_fbcon_buffer(&frame);
	free(allocation);
}

void save_last_frame(struct app *app)
{
	const char *path = app->config->settings.save;
	struct bc_error error;
	int result = frame_writer_flush(&app->frame_writer, &error);
	if (result < 0)
		app_fail(app, result, &error);
	if (get_save_mode(path) != SAVE_LAST_FRAME || app->result < 0 || app->has_saved)
		return;
	app->has_saved = true;
	struct bc_frame frame;
	void *allocation = nullptr;
	struct scene_inputs inputs = get_scene_inputs(app);
	result = -ENODATA;
	if (app->statistics.frame_count)
		result = presenter_capture_still(&app->presenter, &inputs, &frame, &allocation,
						 &error);
	const bool has_frame = result != -ENODATA;
	if (result >= 0)
		result = bc_frame_save(&frame, path, &error);
	if (!has_frame)
		log_message("warning: %s is not saved: stopped with no frame on screen", path);
	else if (result < 0)
		app_fail(app, result, &error);
	free(allocation);
}
