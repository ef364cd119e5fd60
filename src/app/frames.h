/* Connects the playlist, the view and the statistics to the presenter. */
#ifndef APP_FRAMES_H
#define APP_FRAMES_H

#include "app/state.h"

struct playlist_context get_playlist_context(const struct app *app);

/* These return the monotonic time at which to call them again. */
int64_t update_osd(struct app *app);
int64_t update_splash(struct app *app);
int64_t draw_frame(struct app *app);
/* Call it while the previous model and its settings are still current. */
void begin_crossfade(struct app *app);

bool has_drawn_all_frames(const struct app *app);
/* As presenter_capture(). */
int capture_frame(struct app *app, struct bc_frame *frame, void **allocation,
		  struct bc_error *error);
/* Call it while a VT in graphics mode is active. See fbcon_buffer.h. */
void copy_frame_to_fbcon(struct app *app);
/* Writes the --save file, if there is one, on the first call. */
void save_last_frame(struct app *app);

#endif
