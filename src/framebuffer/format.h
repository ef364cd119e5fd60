#ifndef BC_FRAMEBUFFER_FORMAT_H
#define BC_FRAMEBUFFER_FORMAT_H

#include <barecube/frame.h>

/* The offset of the spare byte in a pixel of an 8888 format, or -1 for any other format. */
int bc_format_get_alpha_offset(struct bc_format format);

#endif
