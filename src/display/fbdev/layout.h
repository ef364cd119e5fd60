/* A framebuffer's geometry, pixel format and bus. */
#ifndef BC_DISPLAY_FBDEV_LAYOUT_H
#define BC_DISPLAY_FBDEV_LAYOUT_H

#include <barecube/frame.h>

#include <linux/fb.h>
#include <sys/ioctl.h>

struct bc_fb_layout {
	struct fb_fix_screeninfo fix;
	struct fb_var_screeninfo var;
};

/* Returns 0 or a negative errno. */
int bc_fb_ioctl(int fd, unsigned long request, uintptr_t argument);
int bc_fb_read_layout(int fd, struct bc_fb_layout *layout);

/* Whether the framebuffer is a DRM driver's fbdev emulation. */
bool bc_fb_is_emulated(const char *path, const struct fb_fix_screeninfo *fix);
/* Whether the driver sends modified pages over USB, SPI, I2C or HID. */
bool bc_fb_uses_deferred_io(const char *path);
/* Returns nullptr, or a description of the unsupported pixel layout. */
const char *bc_fb_get_format(const struct bc_fb_layout *layout, struct bc_format *format);
/* Returns nanoseconds per frame, never 0. */
int64_t bc_fb_get_period(const struct fb_var_screeninfo *var);

#endif
