#include "render/overlay/viewport.h"

#include "base/common.h"

struct bc_viewport bc_viewport_from_frame(const struct bc_frame *frame)
{
	return (struct bc_viewport){ { frame->width, frame->height },
				     frame->rotation,
				     frame->cells != nullptr };
}

bool bc_viewport_equals(struct bc_viewport a, struct bc_viewport b)
{
	return a.size.width == b.size.width && a.size.height == b.size.height &&
	       a.rotation == b.rotation && a.text_screen == b.text_screen;
}

struct bc_rect bc_viewport_get_buffer_rect(struct bc_viewport viewport)
{
	return (struct bc_rect){ 0, 0, viewport.size.width, viewport.size.height };
}

struct bc_size bc_viewport_get_upright_size(struct bc_viewport viewport)
{
	struct bc_size size = viewport.size;
	return viewport.rotation % 180 ? (struct bc_size){ size.height, size.width } : size;
}

struct bc_size bc_viewport_get_layout_size(struct bc_viewport viewport)
{
	return viewport.text_screen
		       ? (struct bc_size){ viewport.size.width, viewport.size.height / 2 }
		       : bc_viewport_get_upright_size(viewport);
}

/* Maps rect as the image of image_size that contains it is rotated clockwise. */
static struct bc_rect rotate_rect(struct bc_rect rect, struct bc_size image_size, int degrees)
{
	int right = image_size.width - rect.x - rect.width;
	int below = image_size.height - rect.y - rect.height;
	switch (degrees) {
	case 90:
		return (struct bc_rect){ below, rect.x, rect.height, rect.width };
	case 180:
		return (struct bc_rect){ right, below, rect.width, rect.height };
	case 270:
		return (struct bc_rect){ rect.y, right, rect.height, rect.width };
	default:
		return rect;
	}
}

struct bc_rect bc_viewport_buffer_to_upright(struct bc_viewport viewport, struct bc_rect rect)
{
	return rotate_rect(rect, viewport.size, 360 - viewport.rotation);
}

struct bc_rect bc_viewport_upright_to_buffer(struct bc_viewport viewport, struct bc_rect rect)
{
	rect = rotate_rect(rect, bc_viewport_get_upright_size(viewport), viewport.rotation);
	return bc_rect_intersect(rect, bc_viewport_get_buffer_rect(viewport));
}

struct bc_rect bc_viewport_layout_to_buffer(struct bc_viewport viewport, struct bc_rect rect)
{
	if (!viewport.text_screen)
		return bc_viewport_upright_to_buffer(viewport, rect);
	return bc_rect_intersect(
		(struct bc_rect){ rect.x, 2 * rect.y, rect.width, 2 * rect.height },
		bc_viewport_get_buffer_rect(viewport));
}

struct bc_canvas bc_viewport_get_canvas(struct bc_viewport viewport, struct bc_rect area,
					uint32_t *pixels, ptrdiff_t pitch)
{
	struct bc_rect rect = bc_viewport_buffer_to_upright(viewport, area);
	ptrdiff_t last_column = area.width - 1, last_row = (area.height - 1) * pitch;
	switch (viewport.rotation) {
	case 90:
		return (struct bc_canvas){ rect, pixels + last_column, pitch, -1 };
	case 180:
		return (struct bc_canvas){ rect, pixels + last_row + last_column, -1, -pitch };
	case 270:
		return (struct bc_canvas){ rect, pixels + last_row, -pitch, 1 };
	default:
		return (struct bc_canvas){ rect, pixels, 1, pitch };
	}
}
