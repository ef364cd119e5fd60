/* A screen's buffer sequence: when the next frame is due, and the age of its buffer. */
#ifndef BC_DISPLAY_SWAPCHAIN_H
#define BC_DISPLAY_SWAPCHAIN_H

#include "base/pacer.h"
#include "display/backend.h"

/* All zeros is ready now, with undefined buffer contents. */
struct bc_swapchain {
	struct bc_pacer pacer;
	bool acquired;
	int presented_count;   /* consecutive presented frames, up to buffer_count */
	struct bc_frame frame; /* the acquired frame, else the last presented one */
};

bool bc_swapchain_is_ready(const struct bc_swapchain *swapchain, const struct bc_screen *screen,
			   int64_t now);
/* Records that the screen has become ready. Returns the next deadline, or 0 for none. */
int64_t bc_swapchain_update(struct bc_swapchain *swapchain, const struct bc_screen *screen,
			    int64_t now);

/* Returns the buffer's age. */
int bc_swapchain_begin_frame(struct bc_swapchain *swapchain, const struct bc_screen *screen,
			     int fps, int64_t now);
/* Returns the number of refresh periods missed while the frame was rendered. */
uint64_t bc_swapchain_end_frame(struct bc_swapchain *swapchain, const struct bc_screen *screen,
				int fps, int64_t now);

#endif
