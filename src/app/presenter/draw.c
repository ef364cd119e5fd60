/* Decides which screens need a frame, and draws it. */
#include "app/presenter/presenter.h"

#include "app/config/save_pattern.h"
#include "app/log.h"
#include "base/common.h"
#include "base/message.h"

#include <stdlib.h>
#include <string.h>

/* A dragged model that has not moved for this long is drawn at full quality. */
#define REFINE_DELAY (150 * BC_MILLISECOND)
#define REFINE_RETRY_INTERVAL (10 * BC_MILLISECOND)
/* In pixels, of the smallest characters that ASCII shading draws on a pixel screen. */
#define GLYPH_WIDTH 6
/* The greatest age of a buffer that bc_render() updates incrementally. */
#define MAX_BUFFER_AGE 4

/* Opened on first use, since most runs draw no text. */
static struct bc_font *get_system_font(struct presenter *presenter)
{
	struct bc_error error;
	if (!presenter->has_opened_system_font &&
	    bc_font_open(nullptr, &presenter->system_font, &error) < 0)
		log_message("warning: %s", error.message);
	presenter->has_opened_system_font = true;
	return presenter->system_font;
}

/* The size and orientation of the screen's frames, without a buffer. */
static struct bc_frame get_screen_layout(const struct presenter *presenter, int index)
{
	static struct bc_cell no_cells[1];
	const struct bc_screen_info *screen = &presenter->info.screens[index];
	return (struct bc_frame){
		.width = screen->width,
		.height = screen->height,
		.rotation = screen->rotation,
		.screen = index,
		.cells = presenter->info.output == BC_OUTPUT_TERMINAL ? no_cells : nullptr,
	};
}

static void compose_screen(struct presenter *presenter, int index,
			   const struct scene_inputs *inputs, struct composed_scene *composed)
{
	struct bc_overlay *overlay = &composed->scene.overlay;
	scene_compose(composed, inputs, &presenter->assets);
	if (!overlay->font && (overlay->caption || overlay->note))
		overlay->font = get_system_font(presenter);
	overlay->show_arrows = inputs->can_step && presenter->info.screens[index].has_touch;
}

/* Adds the camera's fit, the zoom and the crossfade. */
static int apply_effects(struct presenter *presenter, int index, const struct draw_request *request,
			 struct bc_scene *scene, struct bc_error *error)
{
	struct screen_effects *effects = &presenter->effects[index];
	const struct settings *settings = request->scene.settings;
	struct bc_frame layout = get_screen_layout(presenter, index);
	struct framing_request framing = { .view = request->scene.view,
					   .screen = &layout,
					   .now = request->scene_time,
					   .eases = request->has_transitions };
	int result = 0;
	if (scene->object_count && uses_auto_framing(settings))
		result = framing_apply(&effects->framing, &framing, scene, error);
	else
		effects->framing = (struct framing){};
	view_apply_zoom(request->scene.view, &scene->camera);
	bool was_fading = effects->fade.snapshot.pixels;
	crossfade_apply(&effects->fade, &layout, request->scene_time, &scene->overlay);
	/* The frame after a fade's last has to be drawn too. */
	if (was_fading)
		presenter->screens[index].needs_redraw = true;
	return result;
}

static bool is_fading(const struct presenter *presenter, int index)
{
	return presenter->effects[index].fade.snapshot.pixels;
}

static bool is_in_transition(const struct presenter *presenter, int index, int64_t scene_time)
{
	return is_fading(presenter, index) ||
	       scene_time < presenter->effects[index].framing.ease_end_time;
}

/* Composes the scene in the pose and quality of the screen's last frame. */
static void compose_last_frame(struct presenter *presenter, int index,
			       const struct scene_inputs *inputs, struct composed_scene *composed)
{
	compose_screen(presenter, index, inputs, composed);
	for (size_t i = 0; i < composed->scene.object_count; i++)
		composed->objects[i].transform = presenter->screens[index].transform;
	composed->scene.camera = presenter->screens[index].camera;
	quality_apply(presenter->screens[index].quality_level, &composed->scene);
}

static int render_offscreen(struct presenter *presenter, const struct bc_scene *scene,
			    const struct bc_frame *frame, struct bc_error *error)
{
	presenter->effects[frame->screen].full_frames_remaining = MAX_BUFFER_AGE;
	presenter_invalidate(presenter);
	return bc_render(presenter->renderer, scene, frame, nullptr, error);
}

void presenter_begin_crossfade(struct presenter *presenter, const struct scene_inputs *inputs)
{
	/* A terminal would have to send every cell of every frame. */
	if (!presenter->info.visible || presenter->info.output == BC_OUTPUT_TERMINAL)
		return;
	for (int i = 0; i < presenter->info.screen_count; i++) {
		struct crossfade *fade = &presenter->effects[i].fade, next;
		struct bc_frame layout = get_screen_layout(presenter, i);
		struct composed_scene composed;
		compose_last_frame(presenter, i, inputs, &composed);
		crossfade_apply(fade, &layout, presenter->screens[i].scene_time,
				&composed.scene.overlay);
		/* Without memory for a snapshot, the change is a cut. */
		if (!crossfade_init(&next, &layout) || !presenter->screens[i].version ||
		    render_offscreen(presenter, &composed.scene, &next.snapshot, nullptr) < 0)
			crossfade_finish(&next);
		crossfade_finish(fade);
		*fade = next;
	}
}

void presenter_begin_model(struct presenter *presenter)
{
	presenter->quality = (struct quality_controller){};
	for (int i = 0; i < BC_MAX_SCREENS; i++)
		presenter->effects[i].framing = (struct framing){};
	presenter_invalidate(presenter);
}

/* Returns 0 unless the model is G-code. */
static size_t count_printed_segments(const struct composed_scene *composed)
{
	const struct bc_object *object = &composed->objects[0];
	return object->model ? bc_model_get_print_status(object->model, object->print.progress)
				       .printed_segments
			     : 0;
}

static bool has_moved(const struct screen_state *screen, const struct composed_scene *composed)
{
	const struct bc_camera *camera = &composed->scene.camera;
	return screen->animation_time != composed->animation_time ||
	       screen->printed_segments != count_printed_segments(composed) ||
	       screen->camera.distance != camera->distance || screen->camera.fov != camera->fov ||
	       memcmp(&screen->camera.view, &camera->view, sizeof camera->view) != 0 ||
	       memcmp(&screen->transform, &composed->objects[0].transform,
		      sizeof screen->transform) != 0;
}

/* The plane's scaler magnifies the whole frame, so it would blur text and images. */
static bool has_full_resolution_layers(const struct bc_scene *scene)
{
	const struct bc_overlay *overlay = &scene->overlay;
	return (overlay->caption && *overlay->caption) || overlay->note || overlay->show_progress ||
	       overlay->logo || overlay->show_arrows || overlay->fade_frame ||
	       scene->background_image;
}

/* Returns 0, -EAGAIN while the screen is busy, or another error. */
static int draw_screen(struct presenter *presenter, int index,
		       const struct composed_scene *composed, int64_t scene_time,
		       struct bc_error *error)
{
	struct screen_effects *effects = &presenter->effects[index];
	struct screen_state *screen = &presenter->screens[index];
	struct bc_frame frame;
	struct bc_rect damage;
	struct bc_scene scene = composed->scene;
	int result = bc_display_acquire_scaled(
		presenter->display, index,
		has_full_resolution_layers(&scene) ? 1 : scene.render_scale, &frame);
	if (result == -EAGAIN)
		return result;
	if (result < 0)
		return bc_fail(error, result, "failed to acquire a buffer: %s", strerror(-result));
	if (composed->objects[0].pose)
		bc_pose_play(composed->objects[0].pose, composed->animation_time);
	bool is_full = effects->full_frames_remaining;
	effects->full_frames_remaining -= is_full;
	if (is_full)
		frame.age = 0;
	bool is_plane_scaled = frame.width < presenter->info.screens[index].width;
	if (is_plane_scaled)
		scene.render_scale = 1;
	scene.only_overlay_changed &= is_plane_scaled == screen->is_plane_scaled;
	result = bc_render(presenter->renderer, &scene, &frame, &damage, error);
	if (result == 0)
		result = bc_display_present(presenter->display, index, is_full ? nullptr : &damage,
					    error);
	if (result < 0)
		return result;
	*screen = (struct screen_state){ .transform = composed->objects[0].transform,
					 .camera = composed->scene.camera,
					 .animation_time = composed->animation_time,
					 .scene_time = scene_time,
					 .is_plane_scaled = is_plane_scaled,
					 .printed_segments = count_printed_segments(composed),
					 .version = presenter->version,
					 .scene_version = presenter->scene_version,
					 .presented_version = screen->version };
	return 0;
}

/* Returns 0 where the display keeps the rate itself. */
static int64_t get_pacer_period(const struct presenter *presenter,
				const struct draw_request *request)
{
	const struct settings *settings = request->scene.settings;
	int64_t fps = get_memory_fps(settings);
	bool display_paces = presenter->info.output != BC_OUTPUT_MEMORY &&
			     (settings->fps == UNSET || fps == get_display_fps(settings) * BILLION);
	return request->is_unpaced || display_paces ? 0 : BC_SECOND * BILLION / fps;
}

/* Returns the time that each frame may take, or 0 if this frame must have full quality. */
static int64_t get_quality_period(const struct presenter *presenter, int index,
				  const struct draw_request *request)
{
	const struct settings *settings = request->scene.settings;
	int64_t fps = get_memory_fps(settings),
		refresh = presenter->info.screens[index].refresh * BILLION;
	if (!settings->adapts_quality || !request->is_moving || request->is_unpaced ||
	    presenter->info.output == BC_OUTPUT_TERMINAL || saves_every_frame(settings->save))
		return 0;
	if (refresh && (settings->fps == UNSET || refresh < fps))
		fps = refresh;
	return BC_SECOND * BILLION / fps;
}

static enum quality_level select_quality_level(const struct presenter *presenter, int index,
					       const struct draw_request *request,
					       bool is_same_scene)
{
	const struct screen_state *screen = &presenter->screens[index];
	if (!get_quality_period(presenter, index, request))
		return QUALITY_FULL;
	/* A crossfade keeps the old model's level, or its first frames could take all its time. */
	enum bc_shading shading = (enum bc_shading)request->scene.settings->shading;
	if (is_fading(presenter, index) &&
	    quality_get_level_mask(shading) >> screen->quality_level & 1)
		return screen->quality_level;
	if (!is_same_scene)
		return presenter->quality.level;
	return request->now - screen->end_time < REFINE_DELAY ? screen->quality_level
							      : QUALITY_FULL;
}

/* Draws the screen at level, and passes the frame time on to the quality controller. */
static int draw_at_level(struct presenter *presenter, int index, const struct draw_request *request,
			 struct composed_scene *composed, enum quality_level level,
			 struct bc_error *error)
{
	struct screen_state *screen = &presenter->screens[index];
	unsigned level_mask = quality_get_level_mask(composed->scene.shading);
	int64_t period = get_quality_period(presenter, index, request);
	int64_t start_time = bc_get_monotonic_time();
	quality_apply(level, &composed->scene);
	int result = draw_screen(presenter, index, composed, request->scene_time, error);
	if (result < 0)
		return result;
	screen->quality_level = level;
	screen->end_time = bc_get_monotonic_time();
	/* The screens share one period, since they are drawn one after another. */
	if (period && level == presenter->quality.level && !composed->scene.only_overlay_changed &&
	    !is_fading(presenter, index))
		quality_add_frame(&presenter->quality,
				  (screen->end_time - start_time) * presenter->info.screen_count,
				  period, level_mask);
	return 0;
}

static int64_t get_refine_time(const struct presenter *presenter, int64_t now)
{
	for (int i = 0; i < presenter->info.screen_count; i++)
		if (presenter->screens[i].quality_level != QUALITY_FULL)
			return BC_MAX(presenter->screens[i].end_time + REFINE_DELAY,
				      now + REFINE_RETRY_INTERVAL);
	return NEVER;
}

int presenter_draw(struct presenter *presenter, const struct draw_request *request,
		   struct draw_result *result, struct bc_error *error)
{
	*result = (struct draw_result){ .refine_time = NEVER };
	for (int i = 0; i < presenter->info.screen_count; i++) {
		const struct screen_state *screen = &presenter->screens[i];
		struct composed_scene composed;
		compose_screen(presenter, i, &request->scene, &composed);
		int status = apply_effects(presenter, i, request, &composed.scene, error);
		if (status < 0)
			return status;
		result->is_in_transition |= is_in_transition(presenter, i, request->scene_time);
		bool is_same_scene = !request->is_benchmark &&
				     screen->scene_version == presenter->scene_version &&
				     !has_moved(screen, &composed);
		enum quality_level level =
			select_quality_level(presenter, i, request, is_same_scene);
		composed.scene.only_overlay_changed =
			is_same_scene && level == screen->quality_level;
		if (composed.scene.only_overlay_changed && screen->version == presenter->version &&
		    !screen->needs_redraw)
			continue;
		if (!bc_pacer_is_due(&presenter->pacer, request->now)) {
			result->retry_time = presenter->pacer.deadline;
			return 0;
		}
		status = draw_at_level(presenter, i, request, &composed, level, error);
		if (status < 0 && status != -EAGAIN)
			return status;
		result->drew_any_screen |= status == 0;
		result->drew_first_screen |= status == 0 && i == 0;
	}
	result->refine_time = get_refine_time(presenter, request->now);
	if (result->drew_any_screen) {
		int64_t period = get_pacer_period(presenter, request);
		bc_pacer_begin_frame(&presenter->pacer, period, request->now);
		bc_pacer_end_frame(&presenter->pacer, period, request->now);
	}
	return 0;
}

uint64_t presenter_get_presented_version(struct presenter *presenter)
{
	uint64_t version = presenter->version;
	for (int i = 0; presenter->info.visible && i < presenter->info.screen_count; i++) {
		struct screen_state *screen = &presenter->screens[i];
		if (!presenter->info.screens[i].presenting)
			screen->presented_version = screen->version;
		version = BC_MIN(version, screen->presented_version);
	}
	return version;
}

/* Gives frame new pixels of its size, in *allocation, which is freed first. */
static int allocate_pixels(struct bc_frame *frame, void **allocation, struct bc_error *error)
{
	free(*allocation);
	frame->stride = (size_t)frame->width * frame->format.bytes;
	frame->pixels = *allocation = malloc(frame->stride * (size_t)frame->height);
	frame->cells = nullptr;
	frame->age = 0;
	return frame->pixels ? 0 : bc_fail_memory(error);
}

/* Renders the first screen's last frame again, at the size of frame. */
static int render_last_frame(struct presenter *presenter, const struct scene_inputs *inputs,
			     struct bc_frame *frame, void **allocation, struct bc_error *error)
{
	int result = allocate_pixels(frame, allocation, error);
	if (result < 0)
		return result;
	struct composed_scene composed;
	compose_last_frame(presenter, 0, inputs, &composed);
	return render_offscreen(presenter, &composed.scene, frame, error);
}

int presenter_capture(struct presenter *presenter, const struct scene_inputs *inputs,
		      struct bc_frame *frame, void **allocation, struct bc_error *error)
{
	*allocation = nullptr;
	if (bc_display_last_frame(presenter->display, 0, frame) < 0)
		return bc_fail(error, -ENODATA, "no frame is on screen");
	const char *format_name = bc_format_name(frame->format);
	frame->has_alpha = inputs->settings->background.is_transparent && format_name &&
			   strstr(format_name, "8888");
	if (frame->cells && inputs->settings->shading == BC_SHADING_ASCII) {
		/* A terminal's characters are not in its pixels, so they are drawn as glyphs. */
		int scale = BC_MIN(GLYPH_WIDTH,
				   BC_MAX_FRAME_SIZE / BC_MAX(frame->width, frame->height));
		frame->width *= scale;
		frame->height *= scale;
	} else if (presenter->screens[0].is_plane_scaled) {
		frame->width = presenter->info.screens[0].width;
		frame->height = presenter->info.screens[0].height;
	} else {
		return 0;
	}
	return render_last_frame(presenter, inputs, frame, allocation, error);
}

int presenter_capture_still(struct presenter *presenter, const struct scene_inputs *inputs,
			    struct bc_frame *frame, void **allocation, struct bc_error *error)
{
	int result = presenter_capture(presenter, inputs, frame, allocation, error);
	bool is_final = presenter->screens[0].quality_level == QUALITY_FULL &&
			!is_in_transition(presenter, 0, presenter->screens[0].scene_time);
	if (result < 0 || presenter->info.output == BC_OUTPUT_TERMINAL || is_final ||
	    !inputs->model)
		return result;
	result = allocate_pixels(frame, allocation, error);
	if (result < 0)
		return result;
	struct draw_request request = { .scene = *inputs, .scene_time = NEVER };
	struct composed_scene composed;
	crossfade_finish(&presenter->effects[0].fade);
	compose_screen(presenter, 0, inputs, &composed);
	result = apply_effects(presenter, 0, &request, &composed.scene, error);
	return result < 0 ? result : render_offscreen(presenter, &composed.scene, frame, error);
}
