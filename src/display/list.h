#ifndef BC_DISPLAY_LIST_H
#define BC_DISPLAY_LIST_H

#include <barecube/base.h>

/* Each logs the devices of its kind and returns their count. */
int bc_drm_list(const struct bc_log *out);
int bc_fbdev_list(const struct bc_log *out);

#endif
