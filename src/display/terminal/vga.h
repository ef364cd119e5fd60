/* The Linux console has 16 foreground and 8 background colors, and maps dark backgrounds to black.
 * So an image uses only foreground colors, darkened with shade characters. */
#ifndef BC_DISPLAY_TERMINAL_VGA_H
#define BC_DISPLAY_TERMINAL_VGA_H

#include <barecube/frame.h>

#define BC_UPPER_HALF 0x2580
#define BC_LOWER_HALF 0x2584

/* The returned cells hold ANSI color numbers, plus 8 for bright colors. */
struct bc_cell bc_vga_quantize_pixels(uint32_t upper, uint32_t lower);
struct bc_cell bc_vga_quantize_text(struct bc_cell cell);

#endif
