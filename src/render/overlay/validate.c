#include "framebuffer/validate.h"

#include "base/message.h"
#include "render/overlay/compositor.h"

#include <string.h>

#define MAX_CAPTION_SCALE 8

static int validate_fade_frame(const struct bc_frame *fade, const struct bc_frame *frame,
			       struct bc_error *error)
{
	if (bc_frame_validate(fade, error))
		return bc_fail(error, -EINVAL, "scene.overlay.fade_%s",
			       error ? error->message : "");
	if (fade->width != frame->width || fade->height != frame->height)
		return bc_fail(error, -EINVAL,
			       "scene.overlay.fade_frame: %dx%d is not the frame's %dx%d",
			       fade->width, fade->height, frame->width, frame->height);
	const char *name = bc_format_name(fade->format);
	if (!name || strcmp(name, "xrgb8888") != 0)
		return bc_fail(error, -EINVAL,
			       "scene.overlay.fade_frame.format: %s is not xrgb8888",
			       name ? name : "an unnamed format");
	return 0;
}

int bc_overlay_validate(const struct bc_overlay *overlay, const struct bc_frame *frame,
			struct bc_error *error)
{
	if (overlay->caption_scale < 0 || overlay->caption_scale > MAX_CAPTION_SCALE * BC_ONE)
		return bc_fail(
			error, -EINVAL,
			"scene.overlay.caption_scale: %lld / BC_ONE is outside the range 0 to %d",
			(long long)overlay->caption_scale, MAX_CAPTION_SCALE);
	if (bc_check_range(error, "scene.overlay.fade_opacity", overlay->fade_opacity, 0, 255))
		return -EINVAL;
	return overlay->fade_frame ? validate_fade_frame(overlay->fade_frame, frame, error) : 0;
}
