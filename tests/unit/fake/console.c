/* The VT and the framebuffer. */
#include "fake.h"

#include <errno.h>
#include <linux/kd.h>
#include <linux/major.h>
#include <signal.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/sysmacros.h>
#include <unistd.h>

static void activate_vt(int number)
{
	struct fake_vt *vt = &fake->vt;
	vt->active = number;
	vt->requested = 0;
	if (number == FAKE_VT && vt->switching.mode == VT_PROCESS)
		kill(vt->owner, vt->switching.acqsig);
}

void fake_switch_vt(int number)
{
	struct fake_vt *vt = &fake->vt;
	if (number == vt->active)
		return;
	if (vt->active == FAKE_VT && vt->switching.mode == VT_PROCESS) {
		vt->requested = number;
		kill(vt->owner, vt->switching.relsig);
	} else if (vt->active != FAKE_VT || vt->mode == KD_TEXT) {
		activate_vt(number);
	}
}

static int change_vt(unsigned long request, void *argument)
{
	struct fake_vt *vt = &fake->vt;
	int value = (int)(uintptr_t)argument;
	switch (request) {
	case KDSETMODE:
		vt->mode = value;
		return 0;
	case KDSKBMODE:
		vt->keyboard = value;
		return 0;
	case VT_SETMODE:
		vt->switching = *(struct vt_mode *)argument;
		vt->owner = getpid();
		vt->requested = 0;
		return 0;
	case VT_ACTIVATE:
		fake_switch_vt(value);
		return 0;
	case VT_RELDISP:
		if (vt->switching.mode != VT_PROCESS || !vt->requested)
			return -EINVAL;
		activate_vt(vt->requested);
		return 0;
	default:
		return -ENOTTY;
	}
}

int fake_vt_ioctl(unsigned long request, void *argument)
{
	const struct fake_vt *vt = &fake->vt;
	switch (request) {
	case TIOCGDEV:
		*(unsigned *)argument = (unsigned)makedev(TTY_MAJOR, FAKE_VT);
		return 0;
	case KDGETMODE:
		*(int *)argument = vt->mode;
		return 0;
	case KDGKBMODE:
		*(int *)argument = vt->keyboard;
		return 0;
	case VT_GETMODE:
		*(struct vt_mode *)argument = vt->switching;
		return 0;
	case VT_GETSTATE:
		((struct vt_stat *)argument)->v_active = (unsigned short)vt->active;
		return 0;
	default:
		return vt->forbidden ? -EPERM : change_vt(request, argument);
	}
}

struct fake_fb *fake_add_fb(int bits, struct bc_format format)
{
	struct fake_fb *fb = &fake->fb;
	fb->present = true;
	fb->fix = (struct fb_fix_screeninfo){ .id = "fake",
					      .smem_len = 3 * FAKE_SCANOUT_SIZE,
					      .visual = FB_VISUAL_TRUECOLOR,
					      .line_length = 140 * ((bits + 7) / 8) };
	fb->var = (struct fb_var_screeninfo){ .xres = 128,
					      .yres = 96,
					      .xres_virtual = 140,
					      .yres_virtual = 96,
					      .bits_per_pixel = bits,
					      .red = { format.red.shift, format.red.bits },
					      .green = { format.green.shift, format.green.bits },
					      .blue = { format.blue.shift, format.blue.bits } };
	return fb;
}

static int transfer_palette(const struct fb_cmap *map, bool put)
{
	uint16_t *user_channels[] = { map->red, map->green, map->blue };
	if (map->start || map->len > 256)
		return -EINVAL;
	for (int i = 0; i < 3; i++) {
		uint16_t *channel = fake->fb.palette[i];
		memcpy(put ? channel : user_channels[i], put ? user_channels[i] : channel,
		       map->len * sizeof *channel);
	}
	return 0;
}

static int pan(struct fake_fb *fb, uint32_t row)
{
	if (fb->rejects_pan || !fb->fix.ypanstep || row % fb->fix.ypanstep ||
	    row + fb->var.yres > fb->var.yres_virtual)
		return -EINVAL;
	fb->var.yoffset = row;
	return 0;
}

int fake_fb_ioctl(unsigned long request, void *argument)
{
	struct fake_fb *fb = &fake->fb;
	if (!fb->present)
		return -ENODEV;
	switch (request) {
	case FBIOGET_FSCREENINFO:
		*(struct fb_fix_screeninfo *)argument = fb->fix;
		return 0;
	case FBIOGET_VSCREENINFO:
		*(struct fb_var_screeninfo *)argument = fb->var;
		return 0;
	case FBIOGETCMAP:
	case FBIOPUTCMAP:
		return transfer_palette(argument, request == FBIOPUTCMAP);
	case FBIOPAN_DISPLAY:
		return pan(fb, ((struct fb_var_screeninfo *)argument)->yoffset);
	case FBIOBLANK:
		fb->blank = (int)(uintptr_t)argument;
		return 0;
	default:
		return fb->hidden_by_master ? -EBUSY : -ENOTTY;
	}
}
