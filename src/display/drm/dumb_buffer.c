#include "display/drm/dumb_buffer.h"

#include <errno.h>
#include <sys/mman.h>

static int map_buffer(struct bc_dumb_buffer *buffer, int fd)
{
	struct drm_mode_map_dumb request = { .handle = buffer->handle };
	if (drmIoctl(fd, DRM_IOCTL_MODE_MAP_DUMB, &request) < 0)
		return -errno;
	void *pixels = mmap(nullptr, buffer->size, PROT_READ | PROT_WRITE, MAP_SHARED, fd,
			    (off_t)request.offset);
	if (pixels == MAP_FAILED)
		return -errno;
	/* An inherited mapping would keep the card open after this process exits. */
	(void)madvise(pixels, buffer->size, MADV_DONTFORK);
	buffer->pixels = pixels;
	return 0;
}

int bc_dumb_buffer_init(struct bc_dumb_buffer *buffer, int fd, const drmModeModeInfo *mode,
			struct bc_scanout_format format)
{
	*buffer = (struct bc_dumb_buffer){};
	struct drm_mode_create_dumb dumb = { .width = mode->hdisplay,
					     .height = mode->vdisplay,
					     .bpp = 8U * format.format.bytes };
	if (drmIoctl(fd, DRM_IOCTL_MODE_CREATE_DUMB, &dumb) < 0)
		return -errno;
	buffer->handle = dumb.handle;
	buffer->pitch = dumb.pitch;
	buffer->size = (size_t)dumb.size;
	const uint32_t handles[4] = { dumb.handle }, pitches[4] = { dumb.pitch }, offsets[4] = {};
	int err = drmModeAddFB2(fd, dumb.width, dumb.height, format.fourcc, handles, pitches,
				offsets, &buffer->framebuffer, 0);
	if (err == 0)
		err = map_buffer(buffer, fd);
	if (err < 0)
		bc_dumb_buffer_finish(buffer, fd);
	return err;
}

void bc_dumb_buffer_finish(struct bc_dumb_buffer *buffer, int fd)
{
	if (buffer->pixels)
		munmap(buffer->pixels, buffer->size);
	if (buffer->framebuffer)
		(void)drmModeRmFB(fd, buffer->framebuffer);
	struct drm_mode_destroy_dumb request = { .handle = buffer->handle };
	if (buffer->handle)
		(void)drmIoctl(fd, DRM_IOCTL_MODE_DESTROY_DUMB, &request);
	*buffer = (struct bc_dumb_buffer){};
}
