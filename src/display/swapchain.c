#include "display/swapchain.h"

#include "base/common.h"

/* Without vblank the reported refresh rate is nominal, so fps may exceed it. */
static int64_t get_frame_period(const struct bc_screen *screen, int fps)
{
	if (!screen->period || fps <= 0)
		return screen->period;
	return BC_MAX(BC_SECOND / fps, screen->has_vblank ? screen->period : 1);
}

bool bc_swapchain_is_ready(const struct bc_swapchain *swapchain, const struct bc_screen *screen,
			   int64_t now)
{
	return !screen->presenting && bc_pacer_is_due(&swapchain->pacer, now);
}

int64_t bc_swapchain_update(struct bc_swapchain *swapchain, const struct bc_screen *screen,
			    int64_t now)
{
	return screen->presenting ? 0 : bc_pacer_update(&swapchain->pacer, now);
}

int bc_swapchain_begin_frame(struct bc_swapchain *swapchain, const struct bc_screen *screen,
			     int fps, int64_t now)
{
	/* A frame that was acquired but not presented invalidates the buffer ages. */
	if (swapchain->acquired)
		swapchain->presented_count = 0;
	swapchain->acquired = true;
	bc_pacer_begin_frame(&swapchain->pacer, get_frame_period(screen, fps), now);
	return swapchain->presented_count >= screen->buffer_count ? screen->buffer_count : 0;
}

uint64_t bc_swapchain_end_frame(struct bc_swapchain *swapchain, const struct bc_screen *screen,
				int fps, int64_t now)
{
	int64_t period = get_frame_period(screen, fps);
	bool first = !swapchain->presented_count;
	swapchain->acquired = false;
	swapchain->presented_count = BC_MIN(swapchain->presented_count + 1, screen->buffer_count);
	/* A timer beside vblank, at nearly its rate, would drift across it and drop a frame. */
	bool paced_by_vblank = screen->has_vblank && period < screen->period + screen->period / 64;
	int64_t elapsed = bc_pacer_end_frame(&swapchain->pacer, paced_by_vblank ? 0 : period, now);
	return period && !first ? (uint64_t)(elapsed / BC_MAX(period, screen->period)) : 0;
}
