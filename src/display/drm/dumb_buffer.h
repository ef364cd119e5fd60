/* A mapped dumb buffer with its DRM framebuffer. */
#ifndef BC_DISPLAY_DRM_DUMB_BUFFER_H
#define BC_DISPLAY_DRM_DUMB_BUFFER_H

#include "display/drm/card.h"

struct bc_dumb_buffer {
	uint32_t handle, framebuffer, pitch;
	void *pixels;
	size_t size;
};

/* Returns 0 or a negative errno. */
int bc_dumb_buffer_init(struct bc_dumb_buffer *buffer, int fd, const drmModeModeInfo *mode,
			struct bc_scanout_format format);
/* Accepts a zeroed buffer. Removing a buffer that is being scanned out disables its plane. */
void bc_dumb_buffer_finish(struct bc_dumb_buffer *buffer, int fd);

#endif
