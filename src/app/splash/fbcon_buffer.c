#include "app/splash/fbcon_buffer.h"

#include <fcntl.h>
#include <linux/fb.h>
#include <sys/ioctl.h>
#include <unistd.h>

static bool is_same_channel(struct fb_bitfield field, struct bc_channel channel)
{
	return field.offset == channel.shift && field.length == channel.bits;
}

static bool is_same_layout(const struct fb_var_screeninfo *mode, const struct bc_frame *frame)
{
	return (int)mode->xres == frame->width && (int)mode->yres == frame->height &&
	       mode->bits_per_pixel == 8U * frame->format.bytes &&
	       is_same_channel(mode->red, frame->format.red) &&
	       is_same_channel(mode->green, frame->format.green) &&
	       is_same_channel(mode->blue, frame->format.blue);
}

static void write_rows(int fd, size_t stride, const struct bc_frame *frame)
{
	/* Each write() may cost the kernel a flush to the device. */
	size_t rows_per_write = stride == frame->stride ? (size_t)frame->height : 1;
	size_t size = (rows_per_write - 1) * stride + (size_t)frame->width * frame->format.bytes;
	for (size_t row = 0; row < (size_t)frame->height; row += rows_per_write)
		if (pwrite(fd, (const char *)frame->pixels + row * frame->stride, size,
			   (off_t)(row * stride)) < 0)
			return;
	fsync(fd);
}

void write_fbcon_buffer(const struct bc_frame *frame)
{
	struct fb_var_screeninfo mode;
	struct fb_fix_screeninfo memory;
	int fd = open("/dev/fb0", O_WRONLY | O_CLOEXEC);
	if (fd < 0)
		return;
	if (ioctl(fd, FBIOGET_VSCREENINFO, &mode) == 0 &&
	    ioctl(fd, FBIOGET_FSCREENINFO, &memory) == 0 && is_same_layout(&mode, frame))
		write_rows(fd, memory.line_length, frame);
	close(fd);
}
