#include "display/fbdev/surface.h"

#include "base/pages.h"
#include "base/retry.h"

#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

static int map_file(uint8_t **memory, int fd, size_t size)
{
	void *mapped = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	if (mapped == MAP_FAILED)
		return -errno;
	*memory = mapped;
	return 0;
}

static int create_shadow(struct bc_fb_surface *surface)
{
	if (surface->transfer == BC_FB_WRITE) {
		surface->shadow = bc_pages_reserve(surface->size);
		return surface->shadow ? 0 : -ENOMEM;
	}
	surface->shadow_fd = memfd_create("frame", MFD_CLOEXEC);
	if (surface->shadow_fd < 0 || ftruncate(surface->shadow_fd, (off_t)surface->size) < 0)
		return -errno;
	return map_file(&surface->shadow, surface->shadow_fd, surface->size);
}

int bc_fb_surface_init(struct bc_fb_surface *surface, int fd, const struct fb_fix_screeninfo *fix,
		       enum bc_fb_transfer transfer)
{
	*surface = (struct bc_fb_surface){ .transfer = transfer,
					   .size = fix->smem_len,
					   .page_offset =
						   fix->smem_start % (size_t)sysconf(_SC_PAGESIZE),
					   .shadow_fd = -1 };
	int err = transfer == BC_FB_WRITE
			  ? 0
			  : map_file(&surface->mapping, fd, surface->page_offset + surface->size);
	if (err == 0 && transfer != BC_FB_DIRECT)
		err = create_shadow(surface);
	if (err == 0)
		surface->origin = transfer == BC_FB_DIRECT ? &surface->mapping[surface->page_offset]
							   : surface->shadow;
	return err;
}

static ssize_t transfer_range(const struct bc_fb_surface *surface, int fd, size_t start,
			      size_t count)
{
	if (surface->transfer == BC_FB_WRITE)
		return pwrite(fd, surface->shadow + start, count, (off_t)start);
	return pread(surface->shadow_fd, surface->mapping + surface->page_offset + start, count,
		     (off_t)start);
}

int bc_fb_surface_flush(const struct bc_fb_surface *surface, int fd, size_t start, size_t end)
{
	while (surface->shadow && start < end) {
		ssize_t length =
			TEMP_FAILURE_RETRY(transfer_range(surface, fd, start, end - start));
		if (length <= 0)
			return -ENODEV;
		start += (size_t)length;
	}
	(void)fsync(fd);
	return 0;
}

void bc_fb_surface_finish(struct bc_fb_surface *surface)
{
	if (surface->mapping)
		munmap(surface->mapping, surface->page_offset + surface->size);
	if (surface->transfer == BC_FB_WRITE)
		bc_pages_free(surface->shadow, surface->size);
	else if (surface->shadow)
		munmap(surface->shadow, surface->size);
	if (surface->transfer == BC_FB_READ_INTO_MAPPING && surface->shadow_fd >= 0)
		close(surface->shadow_fd);
}
