/* On a switch to a text console, the kernel first scans out fbcon's buffer and then draws the text
 * into it. That buffer is black or stale, unless the splash has left its frame there. */
#ifndef APP_SPLASH_FBCON_BUFFER_H
#define APP_SPLASH_FBCON_BUFFER_H

#include <barecube/frame.h>

/* Copies frame to /dev/fb0. Does nothing if that differs in size or format. */
void write_fbcon_buffer(const struct bc_frame *frame);

#endif
