#ifndef BC_DISPLAY_CONSOLE_FBCON_H
#define BC_DISPLAY_CONSOLE_FBCON_H

/* Makes fbcon redraw its text, for a process without a VT, as over SSH. It has no effect on a VT in
 * graphics mode. */
void bc_fbcon_redraw(void);

#endif
