/* Owns the display, the renderer and the assets, and draws each screen that is out of date. */
#ifndef APP_PRESENTER_PRESENTER_H
#define APP_PRESENTER_PRESENTER_H

#include "app/presenter/framing.h"
#include "app/presenter/quality.h"
#include "app/presenter/scene.h"
#include "app/presenter/sysrq.h"
#include "app/presenter/transition.h"
#include "base/pacer.h"

/* What was last drawn on a screen. */
struct screen_state {
	struct bc_transform transform;
	struct bc_camera camera;
	size_t printed_segments;
	int64_t animation_time;
	uint64_t version, scene_version;
	int64_t scene_time;
	bool needs_redraw;
	enum quality_level quality_level;
	bool is_plane_scaled;       /* the display hardware magnifies the frame */
	int64_t end_time;           /* monotonic, of drawing */
	uint64_t presented_version; /* the last version known to have been scanned out */
};

struct screen_effects {
	struct framing framing;
	struct crossfade fade;
	/* Frames left to render in full, after an offscreen one in the screen's damage history. */
	int full_frames_remaining;
};

struct presenter {
	struct bc_display *display;
	struct bc_display_info info;
	struct bc_renderer *renderer;
	struct assets assets;
	struct bc_font *system_font;
	bool has_opened_system_font, is_powered_off;
	struct sysrq_inhibitor sysrq;

	/* version counts every change but motion. scene_version omits those of the overlay. */
	uint64_t version, scene_version;
	struct screen_state screens[BC_MAX_SCREENS];
	struct screen_effects effects[BC_MAX_SCREENS];
	struct quality_controller quality;
	struct bc_pacer pacer; /* for the rates that the display does not keep itself */
};

struct draw_request {
	struct scene_inputs scene;
	int64_t now;
	int64_t scene_time;
	bool has_transitions;
	bool is_moving;    /* more frames will follow, so this one may have a lower quality */
	bool is_unpaced;   /* ignores the frame rate limit */
	bool is_benchmark; /* draws every frame in full, even if nothing has changed */
};

struct draw_result {
	bool drew_any_screen, drew_first_screen;
	bool is_in_transition; /* more frames are due, even if nothing else moves */
	int64_t refine_time;   /* when a frame of a lower quality is due to be replaced, or NEVER */
	int64_t retry_time;    /* when the frame rate limit allows the next frame, or 0 */
};

/* Returns -EINVAL for settings that this build or CPU cannot meet. Call presenter_close() whatever
 * the result. */
int presenter_open(struct presenter *presenter, const struct settings *settings,
		   struct bc_error *error);
/* Restores the console. */
void presenter_close(struct presenter *presenter);
/* Moves from the settings old to next, or changes nothing. The caches are as for assets_load(). */
int presenter_configure(struct presenter *presenter, const struct settings *old,
			const struct settings *next, const struct assets *cache,
			const struct assets *fallback_cache, struct bc_error *error);
int presenter_set_power(struct presenter *presenter, bool on, struct bc_error *error);
void presenter_update_info(struct presenter *presenter);

void presenter_invalidate(struct presenter *presenter);
void presenter_invalidate_overlay(struct presenter *presenter);
/* Lets the next frame start at once, however low the frame rate limit is. */
void presenter_expedite(struct presenter *presenter);

/* Snapshots what each screen shows, which inputs describe, to fade it out over the next frames. */
void presenter_begin_crossfade(struct presenter *presenter, const struct scene_inputs *inputs);
/* Makes the next frame fit the camera anew, without easing. */
void presenter_begin_model(struct presenter *presenter);

int presenter_draw(struct presenter *presenter, const struct draw_request *request,
		   struct draw_result *result, struct bc_error *error);
/* Returns the latest version that every visible screen shows. */
uint64_t presenter_get_presented_version(struct presenter *presenter);
/* Gets the first screen's last frame, which is valid until the next call on the presenter. Free
 * *allocation afterwards. Returns -ENODATA if there is none. */
int presenter_capture(struct presenter *presenter, const struct scene_inputs *inputs,
		      struct bc_frame *frame, void **allocation, struct bc_error *error);

/* Like presenter_capture(), but shows the end of any transition in progress. */
int presenter_capture_still(struct presenter *presenter, const struct scene_inputs *inputs,
			    struct bc_frame *frame, void **allocation, struct bc_error *error);

/* Returns --fps in billionths, or the default rate of a memory output. */
int64_t get_memory_fps(const struct settings *settings);
/* Returns the limit that the display enforces, or 0 for none. */
int get_display_fps(const struct settings *settings);

#endif
