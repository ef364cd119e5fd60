/* The fbdev backend. It keeps the framebuffer's current mode. */
#include "display/fbdev/surface.h"

#include "base/common.h"
#include "base/message.h"
#include "display/backend.h"
#include "display/device_node.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define PALETTE_SIZE 256

struct palette {
	uint16_t red[PALETTE_SIZE], green[PALETTE_SIZE], blue[PALETTE_SIZE];
	uint32_t length;
};

struct device {
	int fd;
	char path[BC_NODE_PATH_SIZE];
	struct bc_fb_layout layout;
	bool emulated;
	struct palette saved_palette; /* length is 0 unless the palette was replaced */

	struct bc_fb_surface surface;
	uint32_t pages[2]; /* the first row of each buffer */
	int back_index;
	bool panned, no_vsync, powered_off, replaced;
	uint32_t checksum; /* of the image at hand-over */
};

struct fbdev {
	struct bc_backend backend;
	bool is_open;
	struct device device;
};

static struct device *get_device(struct bc_backend *backend)
{
	return &((struct fbdev *)backend)->device;
}

static int describe_screen(const struct device *device, const struct bc_backend_context *context,
			   struct bc_screen *screen, struct bc_error *error)
{
	const struct bc_display_options *options = &context->options;
	const struct fb_var_screeninfo *var = &device->layout.var;
	const struct fb_fix_screeninfo *fix = &device->layout.fix;
	*screen = (struct bc_screen){ .width = (int)var->xres,
				      .height = (int)var->yres,
				      .buffer_count = 1,
				      .period = bc_fb_get_period(var) };
	(void)snprintf(screen->name, sizeof screen->name, "%s", strrchr(device->path, '/') + 1);
	const char *unsupported = bc_fb_get_format(&device->layout, &screen->format);
	if (options->format.bytes == screen->format.bytes && fix->type == FB_TYPE_PACKED_PIXELS &&
	    var->bits_per_pixel >= 8)
		screen->format = options->format;
	else if (unsupported)
		return bc_fail(error, -ENODEV, "%s: its pixels are %s", device->path, unsupported);

	uint64_t row_end = ((uint64_t)var->xoffset + var->xres) * screen->format.bytes;
	if (!var->xres || !var->yres || var->xres > BC_MAX_FRAME_SIZE ||
	    var->yres > BC_MAX_FRAME_SIZE || row_end > fix->line_length ||
	    ((uint64_t)var->yoffset + var->yres - 1) * fix->line_length + row_end > fix->smem_len)
		return bc_fail(error, -ENODEV, "%s: an image of %ux%u does not fit its memory",
			       device->path, var->xres, var->yres);

	if (options->format.bytes && options->format.bytes != screen->format.bytes)
		bc_error_format(error, "%s has %u bits per pixel, which the format must match",
				device->path, var->bits_per_pixel);
	else if (options->width &&
		 (options->width != screen->width || options->height != screen->height))
		bc_error_format(error, "%s has no size %dx%d, only %dx%d", device->path,
				options->width, options->height, screen->width, screen->height);
	else
		return 0;
	if (!context->strict)
		bc_log(&options->log, BC_LOG_WARNING, "%s", error->message);
	return context->strict ? -EINVAL : 0;
}

static int transfer_palette(int fd, unsigned long request, struct palette *palette)
{
	struct fb_cmap map = { 0, palette->length, palette->red, palette->green, palette->blue, 0 };
	return bc_fb_ioctl(fd, request, (uintptr_t)&map);
}

static uint16_t expand_channel(uint32_t value, unsigned bits)
{
	uint32_t max_value = (1U << bits) - 1;
	return (uint16_t)((value & max_value) * UINT16_MAX / max_value);
}

/* A pseudocolor map is indexed by the pixel value, a direct-color map by each channel. */
static int load_palette(struct device *device, struct bc_format format)
{
	bool direct = device->layout.fix.visual == FB_VISUAL_DIRECTCOLOR;
	if (!direct && device->layout.fix.visual != FB_VISUAL_PSEUDOCOLOR)
		return 0;
	unsigned max_bits = BC_MAX(format.red.bits, BC_MAX(format.green.bits, format.blue.bits));
	struct palette palette = { .length = direct ? BC_MIN(1U << max_bits, PALETTE_SIZE)
						    : PALETTE_SIZE };
	for (uint32_t i = 0; i < palette.length; i++) {
		palette.red[i] =
			expand_channel(i >> (direct ? 0 : format.red.shift), format.red.bits);
		palette.green[i] =
			expand_channel(i >> (direct ? 0 : format.green.shift), format.green.bits);
		palette.blue[i] =
			expand_channel(i >> (direct ? 0 : format.blue.shift), format.blue.bits);
	}
	device->saved_palette.length = palette.length;
	if (transfer_palette(device->fd, FBIOGETCMAP, &device->saved_palette) < 0)
		device->saved_palette.length = 0;
	return transfer_palette(device->fd, FBIOPUTCMAP, &palette);
}

static enum bc_fb_transfer choose_transfer(const struct device *device)
{
	if (device->emulated)
		return BC_FB_WRITE;
	return bc_fb_uses_deferred_io(device->path) ? BC_FB_READ_INTO_MAPPING : BC_FB_DIRECT;
}

static int pan_to_row(const struct device *device, uint32_t row)
{
	struct fb_var_screeninfo var = device->layout.var;
	var.yoffset = row;
	return bc_fb_ioctl(device->fd, FBIOPAN_DISPLAY, (uintptr_t)&var);
}

/* DRM's fbdev emulation accepts a pan but scans out the wrong page. */
static int count_pages(struct device *device)
{
	const struct fb_var_screeninfo *var = &device->layout.var;
	const struct fb_fix_screeninfo *fix = &device->layout.fix;
	device->pages[0] = var->yoffset;
	if (device->surface.shadow || !fix->ypanstep)
		return 1;
	uint64_t below = BC_DIVIDE_UP((uint64_t)var->yoffset + var->yres, fix->ypanstep);
	uint64_t second = var->yoffset >= var->yres ? 0 : below * fix->ypanstep;
	if (second + var->yres > BC_MIN(var->yres_virtual, fix->smem_len / fix->line_length) ||
	    pan_to_row(device, var->yoffset) < 0)
		return 1;
	device->pages[1] = (uint32_t)second;
	device->back_index = 1;
	return 2;
}

static void fbdev_close(struct bc_backend *backend)
{
	struct device *device = get_device(backend);
	if (!((struct fbdev *)backend)->is_open)
		return;
	if (device->panned && !device->replaced)
		(void)pan_to_row(device, device->layout.var.yoffset);
	if (device->saved_palette.length && !device->replaced)
		(void)transfer_palette(device->fd, FBIOPUTCMAP, &device->saved_palette);
	if (device->powered_off)
		(void)bc_fb_ioctl(device->fd, FBIOBLANK, FB_BLANK_UNBLANK);
	bc_fb_surface_finish(&device->surface);
	close(device->fd);
	((struct fbdev *)backend)->is_open = false;
	backend->screen_count = 0;
}

static int wait_for_vsync(const struct device *device)
{
	uint32_t screen = 0;
	return bc_fb_ioctl(device->fd, FBIO_WAITFORVSYNC, (uintptr_t)&screen);
}

static int init_device(struct bc_backend *backend, struct bc_error *error)
{
	struct device *device = get_device(backend);
	if (bc_fb_read_layout(device->fd, &device->layout) < 0)
		return bc_fail(error, -ENODEV, "%s is not a framebuffer", device->path);
	device->emulated = bc_fb_is_emulated(device->path, &device->layout.fix);
	if (device->emulated && backend->context->has_drm_card)
		return bc_fail(error, -ENODEV, "%s belongs to a DRM card", device->path);
	if (device->emulated && !backend->context->test_only && wait_for_vsync(device) == -EBUSY)
		return bc_fail(error, -EBUSY,
			       "%s is hidden behind another program that has its DRM card; stop "
			       "it, or switch to a text console",
			       device->path);
	if (backend->context->is_desktop_active)
		return bc_node_fail_busy(device->path, error);
	struct bc_screen *screen = &backend->screens[0];
	int err = describe_screen(device, backend->context, screen, error);
	if (err < 0 || backend->context->test_only)
		return err;
	err = bc_fb_surface_init(&device->surface, device->fd, &device->layout.fix,
				 choose_transfer(device));
	if (err == 0)
		err = load_palette(device, screen->format);
	if (err < 0)
		return bc_fail(error, err == -ENOMEM ? err : -ENODEV,
			       "%s: initialization failed: %s", device->path, strerror(-err));
	screen->buffer_count = count_pages(device);
	(void)bc_fb_ioctl(device->fd, FBIOBLANK, FB_BLANK_UNBLANK);
	backend->screen_count = 1;
	backend->changed = true;
	return 0;
}

static int open_device(struct bc_backend *backend, const char *path, struct bc_error *error)
{
	struct device *device = get_device(backend);
	*device = (struct device){ .fd = bc_node_open(path, error) };
	if (device->fd < 0)
		return device->fd;
	((struct fbdev *)backend)->is_open = true;
	(void)snprintf(device->path, sizeof device->path, "%s", path);
	int err = init_device(backend, error);
	if (err < 0)
		fbdev_close(backend);
	return err;
}

/* Also detects an unplugged device, whose mapping may still accept writes. */
static bool is_unchanged(const struct device *device)
{
	struct fb_var_screeninfo now = {};
	const struct fb_var_screeninfo *var = &device->layout.var;
	return bc_fb_ioctl(device->fd, FBIOGET_VSCREENINFO, (uintptr_t)&now) == 0 &&
	       now.xres == var->xres && now.yres == var->yres &&
	       now.xres_virtual == var->xres_virtual && now.bits_per_pixel == var->bits_per_pixel;
}

static int fbdev_scan(struct bc_backend *backend, enum bc_scan_depth, struct bc_error *error)
{
	if (backend->screen_count && is_unchanged(get_device(backend)))
		return 0;
	fbdev_close(backend);
	const char *named = backend->context->options.device;
	struct bc_probe_result result = {};
	if (!named)
		result = (struct bc_probe_result){ -ENOENT, { "there is no /dev/fb0" } };
	char path[BC_NODE_PATH_SIZE];
	for (int i = 0; bc_node_set_get_path(BC_FB_NODES(named), i, path); i++) {
		struct bc_error cause;
		int err = open_device(backend, path, &cause);
		if (err == 0)
			return 0;
		bc_probe_result_merge(&result, err, &cause);
	}
	return bc_fail(error, result.code == -ENOENT ? -ENODEV : result.code, "%s",
		       result.error.message);
}

static size_t get_row_offset(const struct device *device, int page, int row)
{
	return ((size_t)device->pages[page] + (size_t)row) * device->layout.fix.line_length;
}

static size_t get_column_offset(const struct bc_backend *backend, const struct device *device,
				int x)
{
	return ((size_t)device->layout.var.xoffset + (size_t)x) * backend->screens[0].format.bytes;
}

static int fbdev_acquire(struct bc_backend *backend, [[maybe_unused]] int screen,
			 struct bc_frame *frame)
{
	struct device *device = get_device(backend);
	if (!is_unchanged(device))
		return -ENODEV;
	/* Rendering then starts at vblank: after the pan, or just ahead of the scanout. */
	if (!device->emulated && !device->no_vsync)
		device->no_vsync = wait_for_vsync(device) < 0;
	frame->pixels = device->surface.origin + get_row_offset(device, device->back_index, 0) +
			get_column_offset(backend, device, 0);
	frame->stride = device->layout.fix.line_length;
	return 0;
}

static int flush_damage(struct bc_backend *backend, struct bc_rect damage)
{
	const struct device *device = get_device(backend);
	if (bc_rect_is_empty(damage))
		return 0;
	size_t start = get_row_offset(device, 0, damage.y) + get_column_offset(backend, device, 0);
	size_t end = get_row_offset(device, 0, damage.y + damage.height - 1) +
		     get_column_offset(backend, device, backend->screens[0].width);
	return bc_fb_surface_flush(&device->surface, device->fd, start, end);
}

static int fbdev_present(struct bc_backend *backend, int screen, struct bc_rect damage,
			 struct bc_error *)
{
	struct device *device = get_device(backend);
	if (backend->screens[screen].buffer_count == 1)
		return flush_damage(backend, damage);
	int64_t start = bc_get_monotonic_time();
	if (pan_to_row(device, device->pages[device->back_index]) < 0) {
		device->pages[0] = device->pages[device->back_index ^ 1];
		backend->screens[screen].buffer_count = 1;
		backend->changed = true;
		device->back_index = 0;
		return 0;
	}
	/* If the pan waits for vblank, a second wait would halve the frame rate. */
	device->no_vsync |= bc_get_monotonic_time() - start > backend->screens[screen].period / 4;
	device->panned = true;
	device->back_index ^= 1;
	return flush_damage(backend, damage);
}

static int get_front_page(const struct bc_backend *backend, const struct device *device)
{
	return backend->screens[0].buffer_count == 2 ? device->back_index ^ 1 : 0;
}

/* Firmware framebuffers cannot blank, so the image is cleared too. */
static void fbdev_set_power(struct bc_backend *backend, bool on)
{
	struct device *device = get_device(backend);
	const struct bc_screen *screen = &backend->screens[0];
	if (device->powered_off == !on)
		return;
	device->powered_off = !on;
	if (!on) {
		uint8_t *left = device->surface.origin + get_column_offset(backend, device, 0);
		for (int row = 0; row < screen->height; row++)
			memset(left + get_row_offset(device, get_front_page(backend, device), row),
			       0, (size_t)screen->width * screen->format.bytes);
		(void)flush_damage(backend,
				   (struct bc_rect){ 0, 0, screen->width, screen->height });
	}
	(void)bc_fb_ioctl(device->fd, FBIOBLANK, on ? FB_BLANK_UNBLANK : FB_BLANK_POWERDOWN);
}

/* Covers the pan offset and only 16 rows, since reading video memory is slow. */
static uint32_t compute_checksum(struct bc_backend *backend)
{
	const struct device *device = get_device(backend);
	struct fb_var_screeninfo var = {};
	(void)bc_fb_ioctl(device->fd, FBIOGET_VSCREENINFO, (uintptr_t)&var);
	uint32_t sum = var.yoffset;
	int height = backend->screens[0].height;
	for (int row = 0; row < height; row += BC_DIVIDE_UP(height, 16)) {
		uint8_t bytes[4096];
		size_t start = get_row_offset(device, get_front_page(backend, device), row);
		ssize_t length =
			pread(device->fd, bytes,
			      BC_MIN(sizeof bytes, device->layout.fix.line_length), (off_t)start);
		for (ssize_t i = 0; i < length; i++)
			sum = sum * 31 + bytes[i];
	}
	return sum;
}

static void fbdev_release_screens(struct bc_backend *backend)
{
	get_device(backend)->checksum = compute_checksum(backend);
}

static bool fbdev_is_replaced(struct bc_backend *backend)
{
	struct device *device = get_device(backend);
	device->replaced = compute_checksum(backend) != device->checksum;
	return device->replaced;
}

const struct bc_backend_ops bc_fbdev_ops = {
	.output = BC_OUTPUT_FBDEV,
	.size = sizeof(struct fbdev),
	.covers_fbcon = true,
	.scan = fbdev_scan,
	.close = fbdev_close,
	.acquire = fbdev_acquire,
	.present = fbdev_present,
	.set_power = fbdev_set_power,
	.release_screens = fbdev_release_screens,
	.is_replaced = fbdev_is_replaced,
};
