#include "display/display.h"

#include "base/common.h"
#include "base/message.h"

#include <stdio.h>

static int get_rotation(const struct bc_display *display, const struct bc_screen *screen)
{
	const struct bc_display_options *options = &display->context.options;
	return options->override_rotation ? options->rotation : screen->orientation;
}

const char *bc_display_get_invisibility_reason(const struct bc_display *display)
{
	static const char *const reasons[] = {
		[BC_DISPLAY_VT_INACTIVE] = "another console is active",
		[BC_DISPLAY_SUSPENDED] = "suspended",
		[BC_DISPLAY_HANDING_OVER] = "handing the screen over",
		[BC_DISPLAY_REPLACED] = "another program has replaced the image",
		[BC_DISPLAY_CLOSED] = "the output has closed",
	};
	if (display->state != BC_DISPLAY_ACTIVE)
		return reasons[display->state];
	if (!bc_manager_has_screens(&display->manager))
		return display->manager.last_error.message;
	return display->context.powered_off ? "the screen is switched off" : nullptr;
}

static const struct bc_screen *get_screen(const struct bc_display *display, int index)
{
	const struct bc_backend *backend = display->manager.backend;
	return backend && index >= 0 && index < backend->screen_count ? &backend->screens[index]
								      : nullptr;
}

void bc_display_get_info(const struct bc_display *display, struct bc_display_info *info)
{
	const struct bc_backend *backend = display->manager.backend;
	const char *reason = bc_display_get_invisibility_reason(display);
	*info = (struct bc_display_info){
		.output = display->manager.output,
		.screen_count = backend ? backend->screen_count : 0,
		.visible = !reason,
		.flips = display->flips,
		.missed_frames = display->missed_frames,
	};
	if (reason)
		bc_escape(info->state, sizeof info->state, reason);
	for (int i = 0; backend && i < backend->screen_count; i++) {
		const struct bc_screen *screen = &backend->screens[i];
		struct bc_screen_info *out = &info->screens[i];
		(void)snprintf(out->name, sizeof out->name, "%s", screen->name);
		out->width = screen->width;
		out->height = screen->height;
		out->rotation = get_rotation(display, screen);
		out->refresh = screen->period
				       ? (int)((BC_SECOND + screen->period / 2) / screen->period)
				       : 0;
		out->presenting = screen->presenting;
		out->has_touch = display->input.touch_screen_mask >> i & 1;
	}
}

int bc_display_acquire(struct bc_display *display, int index, struct bc_frame *frame)
{
	return bc_display_acquire_scaled(display, index, 1, frame);
}

int bc_display_acquire_scaled(struct bc_display *display, int index, int scale,
			      struct bc_frame *frame)
{
	if (scale < 1 || scale > BC_MAX_DISPLAY_SCALE)
		return -EINVAL;
	const struct bc_screen *screen = get_screen(display, index);
	if (!screen || bc_display_get_invisibility_reason(display) ||
	    display->manager.device_lost ||
	    !bc_swapchain_is_ready(&display->swapchains[index], screen, bc_get_monotonic_time()))
		return -EAGAIN;
	*frame = (struct bc_frame){
		.width = screen->width,
		.height = screen->height,
		.format = screen->format,
		.rotation = get_rotation(display, screen),
		.screen = index,
	};
	struct bc_backend *backend = display->manager.backend;
	int err = backend->ops->acquire(backend, index, frame);
	if (err < 0) {
		err = bc_display_handle_backend_error(display, err);
		bc_display_rearm(display);
		return err < 0 ? err : -EAGAIN;
	}
	if (scale > 1 && backend->ops->set_scale &&
	    backend->ops->set_scale(backend, index, scale)) {
		frame->width = BC_DIVIDE_UP(frame->width, scale);
		frame->height = BC_DIVIDE_UP(frame->height, scale);
	}
	struct bc_swapchain *swapchain = &display->swapchains[index];
	if (frame->width != swapchain->frame.width || frame->height != swapchain->frame.height)
		swapchain->presented_count = 0;
	frame->age = bc_swapchain_begin_frame(swapchain, screen, display->context.options.fps,
					      bc_get_monotonic_time());
	swapchain->frame = *frame;
	return 0;
}

int bc_display_present(struct bc_display *display, int index, const struct bc_rect *damage,
		       struct bc_error *error)
{
	const struct bc_screen *screen = get_screen(display, index);
	if (!screen || !display->swapchains[index].acquired || bc_display_is_closing(display))
		return bc_fail(error, -EINVAL, "screen %d has no acquired buffer", index);
	struct bc_swapchain *swapchain = &display->swapchains[index];
	struct bc_rect clipped = { 0, 0, swapchain->frame.width, swapchain->frame.height };
	if (damage && swapchain->presented_count)
		clipped = bc_rect_intersect(clipped, *damage);
	uint64_t missed = bc_swapchain_end_frame(swapchain, screen, display->context.options.fps,
						 bc_get_monotonic_time());
	struct bc_backend *backend = display->manager.backend;
	int err = backend->ops->present(backend, index, clipped, error);
	if (err == 0) {
		display->flips++;
		display->missed_frames += missed;
	} else {
		swapchain->presented_count = 0;
	}
	err = bc_display_handle_backend_error(display, err);
	bc_display_rearm(display);
	return err;
}

int bc_display_last_frame(struct bc_display *display, int index, struct bc_frame *frame)
{
	if (!get_screen(display, index) || !display->swapchains[index].presented_count ||
	    display->swapchains[index].acquired || display->manager.device_lost)
		return -ENODATA;
	*frame = display->swapchains[index].frame;
	return 0;
}
