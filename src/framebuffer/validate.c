#include "framebuffer/validate.h"

#include "base/message.h"
#include "framebuffer/format.h"

#define MAX_CHANNEL_BITS 11

static int validate_channel(const char *name, struct bc_channel channel, int pixel_bytes,
			    struct bc_error *error)
{
	if (channel.bits < 1 || channel.bits > MAX_CHANNEL_BITS)
		return bc_fail(error, -EINVAL, "format.%s.bits: %d is outside the range 1 to %d",
			       name, channel.bits, MAX_CHANNEL_BITS);
	if (channel.shift + channel.bits > 8 * pixel_bytes)
		return bc_fail(error, -EINVAL,
			       "format.%s.shift: %d puts its %d bits outside a pixel of %d bytes",
			       name, channel.shift, channel.bits, pixel_bytes);
	return 0;
}

int bc_format_validate(struct bc_format format, struct bc_error *error)
{
	if (bc_check_range(error, "format.bytes", format.bytes, 1, 4) ||
	    validate_channel("red", format.red, format.bytes, error) ||
	    validate_channel("green", format.green, format.bytes, error) ||
	    validate_channel("blue", format.blue, format.bytes, error))
		return -EINVAL;
	return 0;
}

static int validate_stride(const struct bc_frame *frame, struct bc_error *error)
{
	size_t row_bytes = (size_t)frame->width * frame->format.bytes;
	/* The buffer must fit in one object, and end before the address space does. */
	size_t max_bytes = UINTPTR_MAX - (uintptr_t)frame->pixels;
	if (max_bytes > PTRDIFF_MAX)
		max_bytes = PTRDIFF_MAX;
	if (frame->stride > PTRDIFF_MAX || frame->stride < row_bytes)
		return bc_fail(error, -EINVAL, "frame.stride: %td is less than a row of %zu bytes",
			       (ptrdiff_t)frame->stride, row_bytes);
	if (frame->stride > INT32_MAX || frame->stride > max_bytes / (size_t)frame->height)
		return bc_fail(error, -EINVAL, "frame.stride: %zu is too large for %d rows",
			       frame->stride, frame->height);
	return 0;
}

int bc_frame_validate_layout(const struct bc_frame *frame, struct bc_error *error)
{
	if (!frame)
		return bc_fail(error, -EINVAL, "frame is NULL");
	if (frame->rotation < 0 || frame->rotation > 270 || frame->rotation % 90)
		return bc_fail(error, -EINVAL, "frame.rotation: %d is not 0, 90, 180 or 270",
			       frame->rotation);
	if (bc_check_range(error, "frame.width", frame->width, 1, BC_MAX_FRAME_SIZE) ||
	    bc_check_range(error, "frame.height", frame->height, 1, BC_MAX_FRAME_SIZE))
		return -EINVAL;
	return BC_CHECK_RESERVED(error, "frame", frame);
}

int bc_frame_validate(const struct bc_frame *frame, struct bc_error *error)
{
	if (bc_frame_validate_layout(frame, error))
		return -EINVAL;
	if (!frame->pixels)
		return bc_fail(error, -EINVAL, "frame.pixels is NULL");
	if (bc_format_validate(frame->format, error))
		return bc_fail(error, -EINVAL, "frame.%s", error ? error->message : "");
	if (frame->has_alpha && bc_format_get_alpha_offset(frame->format) < 0)
		return bc_fail(error, -EINVAL, "frame.has_alpha: true requires an 8888 format");
	if (bc_check_range(error, "frame.screen", frame->screen, 0, BC_MAX_SCREENS - 1))
		return -EINVAL;
	return validate_stride(frame, error);
}
