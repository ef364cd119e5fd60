#include "display/fbdev/layout.h"

#include "base/message.h"
#include "base/retry.h"
#include "display/backend.h"
#include "display/device_node.h"
#include "display/list.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

int bc_fb_ioctl(int fd, unsigned long request, uintptr_t argument)
{
	return TEMP_FAILURE_RETRY(ioctl(fd, request, argument)) < 0 ? -errno : 0;
}

int bc_fb_read_layout(int fd, struct bc_fb_layout *layout)
{
	*layout = (struct bc_fb_layout){};
	int err = bc_fb_ioctl(fd, FBIOGET_FSCREENINFO, (uintptr_t)&layout->fix);
	if (err == 0)
		err = bc_fb_ioctl(fd, FBIOGET_VSCREENINFO, (uintptr_t)&layout->var);
	if (!layout->fix.line_length)
		layout->fix.line_length = layout->var.xres_virtual * layout->var.bits_per_pixel / 8;
	return err;
}

/* The emulation's id ends in "drmfb" unless it was truncated. */
bool bc_fb_is_emulated(const char *path, const struct fb_fix_screeninfo *fix)
{
	char card[BC_NODE_PATH_SIZE + 64];
	(void)snprintf(card, sizeof card, "/sys/class/graphics%s/device/drm", strrchr(path, '/'));
	return memmem(fix->id, sizeof fix->id, "drm", 3) || access(card, F_OK) == 0;
}

bool bc_fb_uses_deferred_io(const char *path)
{
	char link[BC_NODE_PATH_SIZE + 64], target[256] = "";
	(void)snprintf(link, sizeof link, "/sys/class/graphics%s/device/subsystem",
		       strrchr(path, '/'));
	const char *bus =
		readlink(link, target, sizeof target - 1) > 0 ? strrchr(target, '/') : nullptr;
	return bus && (!strcmp(bus, "/usb") || !strcmp(bus, "/spi") || !strcmp(bus, "/i2c") ||
		       !strcmp(bus, "/hid"));
}

const char *bc_fb_get_format(const struct bc_fb_layout *layout, struct bc_format *format)
{
	const struct fb_var_screeninfo *var = &layout->var;
	uint32_t visual = layout->fix.visual, bits = var->bits_per_pixel;
	*format = (struct bc_format){ .bytes = (uint8_t)((bits + 7) / 8) };
	if (layout->fix.type != FB_TYPE_PACKED_PIXELS)
		return "planar";
	if (visual == FB_VISUAL_MONO01 || visual == FB_VISUAL_MONO10 || bits == 1)
		return "monochrome";
	if (bits < 8 || bits > 32)
		return "not of 8 to 32 bits";
	if (visual == FB_VISUAL_PSEUDOCOLOR && bits == 8) {
		*format = (struct bc_format){ 1, { 5, 3 }, { 2, 3 }, { 0, 2 } };
		return nullptr;
	}
	if (visual != FB_VISUAL_TRUECOLOR && visual != FB_VISUAL_DIRECTCOLOR)
		return "from a fixed or oversized palette";
	const struct fb_bitfield *fields[] = { &var->red, &var->green, &var->blue };
	struct bc_channel *channels[] = { &format->red, &format->green, &format->blue };
	uint32_t used = 0;
	for (int i = 0; i < 3; i++) {
		uint32_t shift = fields[i]->offset, length = fields[i]->length;
		if (!length || length > 16 || shift >= 32 || shift + length > 8U * format->bytes ||
		    used & ((1U << length) - 1) << shift)
			return "grayscale, or have invalid bit fields";
		used |= ((1U << length) - 1) << shift;
		*channels[i] = (struct bc_channel){ (uint8_t)shift, (uint8_t)length };
	}
	return nullptr;
}

int64_t bc_fb_get_period(const struct fb_var_screeninfo *var)
{
	uint64_t columns =
		(uint64_t)var->xres + var->left_margin + var->right_margin + var->hsync_len;
	uint64_t rows =
		(uint64_t)var->yres + var->upper_margin + var->lower_margin + var->vsync_len;
	int64_t period = (int64_t)(columns * rows * var->pixclock / 1000);
	return period > BC_SECOND / 250 && period < BC_SECOND / 20 ? period : BC_DEFAULT_PERIOD;
}

static void list_device(const char *path, const struct bc_fb_layout *layout,
			const struct bc_log *out)
{
	struct bc_format format;
	const char *unsupported = bc_fb_get_format(layout, &format);
	const char *name = unsupported ? unsupported : bc_format_name(format);
	if (!unsupported && layout->fix.visual == FB_VISUAL_PSEUDOCOLOR)
		name = "palette";
	bc_log(out, BC_LOG_INFO, "%s: %.16s, %ux%u, %u bits, %s%s", path, layout->fix.id,
	       layout->var.xres, layout->var.yres, layout->var.bits_per_pixel,
	       name ? name : "true color",
	       bc_fb_is_emulated(path, &layout->fix) ? ", emulated by a DRM card" : "");
}

int bc_fbdev_list(const struct bc_log *out)
{
	int count = 0;
	char path[BC_NODE_PATH_SIZE];
	for (int i = 0; bc_node_set_get_path(BC_FB_NODES(nullptr), i, path); i++) {
		struct bc_error cause;
		struct bc_fb_layout layout;
		int fd = bc_node_open(path, &cause);
		count += fd != -ENOENT;
		if (fd < 0 && fd != -ENOENT)
			bc_log(out, BC_LOG_INFO, "%s", cause.message);
		if (fd >= 0 && bc_fb_read_layout(fd, &layout) == 0)
			list_device(path, &layout, out);
		if (fd >= 0)
			close(fd);
	}
	return count;
}
