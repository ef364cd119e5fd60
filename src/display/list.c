#include "display/list.h"

#include "base/message.h"

#include <barecube/display.h>

int bc_display_list(const struct bc_log *out, struct bc_error *)
{
#ifdef BC_HAVE_DRM
	if (!bc_drm_list(out))
		bc_log(out, BC_LOG_INFO, "no DRM card in /dev/dri");
#else
	bc_log(out, BC_LOG_INFO, "no DRM output in this build: it needs libdrm-dev");
#endif
	if (!bc_fbdev_list(out))
		bc_log(out, BC_LOG_INFO, "no framebuffer such as /dev/fb0");
	return 0;
}
