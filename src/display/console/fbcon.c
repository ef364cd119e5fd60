#include "display/console/fbcon.h"

#include "display/device_node.h"

#include <linux/fb.h>
#include <sys/ioctl.h>
#include <unistd.h>

/* Setting the current mode again only notifies fbcon. */
void bc_fbcon_redraw(void)
{
	struct fb_var_screeninfo mode = {};
	int fd = bc_node_open("/dev/fb0", nullptr);
	if (fd < 0)
		return;
	if (ioctl(fd, FBIOGET_VSCREENINFO, &mode) == 0) {
		mode.activate = FB_ACTIVATE_NOW;
		(void)ioctl(fd, FBIOPUT_VSCREENINFO, &mode);
	}
	close(fd);
}
