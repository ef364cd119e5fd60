#include "app/presenter/transition.h"

#include "base/block.h"
#include "base/common.h"

#define DURATION (400 * BC_MILLISECOND)

int64_t get_transition_end_time(int64_t now)
{
	/* The frame at progress 0 is already on screen. */
	return now + DURATION - BC_SECOND / 60;
}

bc_fixed get_transition_progress(int64_t end_time, int64_t now)
{
	bc_fixed remaining = BC_CLAMP(end_time - now, 0, DURATION) * BC_ONE / DURATION;
	return BC_ONE - bc_fixed_multiply(remaining, remaining);
}

bool crossfade_init(struct crossfade *fade, const struct bc_frame *screen)
{
	*fade = (struct crossfade){ .snapshot = *screen };
	struct bc_frame *snapshot = &fade->snapshot;
	bc_format_from_name("xrgb8888", &snapshot->format);
	snapshot->stride = (size_t)screen->width * snapshot->format.bytes;
	snapshot->pixels = bc_block_allocate((size_t)screen->height, snapshot->stride);
	return snapshot->pixels;
}

void crossfade_apply(struct crossfade *fade, const struct bc_frame *screen, int64_t now,
		     struct bc_overlay *overlay)
{
	const struct bc_frame *snapshot = &fade->snapshot;
	if (!snapshot->pixels)
		return;
	if (!fade->end_time)
		fade->end_time = get_transition_end_time(now);
	if (now >= fade->end_time || snapshot->width != screen->width ||
	    snapshot->height != screen->height || snapshot->rotation != screen->rotation) {
		crossfade_finish(fade);
		return;
	}
	overlay->fade_frame = snapshot;
	overlay->fade_opacity =
		(int)(255 * (BC_ONE - get_transition_progress(fade->end_time, now)) / BC_ONE);
}

void crossfade_finish(struct crossfade *fade)
{
	bc_block_free(fade->snapshot.pixels);
	*fade = (struct crossfade){};
}
