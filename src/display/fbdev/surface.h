/* The render target of a framebuffer.
 *
 * Accessing the mapping of an unplugged device raises SIGBUS. For such devices, frames are rendered
 * into a shadow buffer that the kernel copies, which returns an error instead. */
#ifndef BC_DISPLAY_FBDEV_SURFACE_H
#define BC_DISPLAY_FBDEV_SURFACE_H

#include "display/fbdev/layout.h"

enum bc_fb_transfer {
	BC_FB_DIRECT, /* no shadow buffer */
	BC_FB_WRITE,  /* pwrite() to the device */
	/* pread() from a memfd into the mapping: after write(), an SPI driver sends the full
	 * panel. */
	BC_FB_READ_INTO_MAPPING,
};

struct bc_fb_surface {
	uint8_t *origin; /* of row 0 */
	enum bc_fb_transfer transfer;
	size_t size, page_offset; /* of the device memory within the mapping */
	uint8_t *mapping, *shadow;
	int shadow_fd;
};

/* These return 0 or a negative errno. */
int bc_fb_surface_init(struct bc_fb_surface *surface, int fd, const struct fb_fix_screeninfo *fix,
		       enum bc_fb_transfer transfer);
/* Transfers the bytes from start to end to a device that does not scan out the surface. */
int bc_fb_surface_flush(const struct bc_fb_surface *surface, int fd, size_t start, size_t end);
/* Accepts a zeroed or partially initialized surface. */
void bc_fb_surface_finish(struct bc_fb_surface *surface);

#endif
