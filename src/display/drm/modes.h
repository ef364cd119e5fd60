/* Ranks a connector's modes. */
#ifndef BC_DISPLAY_DRM_MODES_H
#define BC_DISPLAY_DRM_MODES_H

#include "display/backend.h"
#include "display/drm/card.h"

/* Returns nanoseconds per frame, never 0. */
int64_t bc_mode_get_period(const drmModeModeInfo *mode);
bool bc_modes_are_equal(const drmModeModeInfo *a, const drmModeModeInfo *b);
bool bc_mode_is_requested(const drmModeModeInfo *mode, const struct bc_display_options *options);

/* Fills modes, whose capacity is connector->count_modes + 1, and returns the count. Modes that
 * match options come first. Within each group the order is: the kernel command line's mode, current
 * (which may be nullptr), the preferred mode, then by size and by suitability of the rate. */
int bc_modes_rank(const drmModeConnector *connector, const drmModeModeInfo *current,
		  const struct bc_display_options *options, drmModeModeInfo *modes);

/* The checksum changes when the monitor does. */
uint32_t bc_modes_compute_checksum(const drmModeConnector *connector);

/* Appends each size once, as "1920x1080@60/50". */
void bc_modes_list(const drmModeConnector *connector, struct bc_error *list);

#endif
