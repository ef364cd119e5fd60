/* Image file encoders. Each takes a valid frame, closes fd, and returns 0 or a negative errno. */
#ifndef BC_FRAMEBUFFER_ENCODE_H
#define BC_FRAMEBUFFER_ENCODE_H

#include <barecube/frame.h>

typedef int bc_encoder(const struct bc_frame *frame, int fd);

int bc_encode_ppm(const struct bc_frame *frame, int fd);
/* Defined only with BC_HAVE_PNG. */
int bc_encode_png(const struct bc_frame *frame, int fd);

#endif
