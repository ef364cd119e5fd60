/* Maps an absolute pointing device to a screen. */
#ifndef BC_DISPLAY_INPUT_CALIBRATION_H
#define BC_DISPLAY_INPUT_CALIBRATION_H

#include <barecube/display.h>

/* The largest magnitude of a matrix element. It keeps pixel positions within bc_fixed. */
#define BC_MAX_TOUCH_MATRIX_ELEMENT 1000

struct bc_calibration {
	int screen;
	bc_fixed matrix[6]; /* as bc_display_options.touch_matrix */
};

/* Resolves the options, the udev properties of the device behind fd, and the defaults, in that
 * order. max_x and max_y are the device's axis maxima. info->screen_count must not be 0. */
struct bc_calibration bc_calibration_resolve(int fd, int max_x, int max_y,
					     const struct bc_display_options *options,
					     const struct bc_display_info *info);

#endif
