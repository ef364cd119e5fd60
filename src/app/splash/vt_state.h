/* Reads the state of the virtual terminal behind the splash. vt must be positive. */
#ifndef APP_SPLASH_VT_STATE_H
#define APP_SPLASH_VT_STATE_H

#include <stddef.h>

/* Returns a non-blocking descriptor, or -1. */
int open_vt(int vt);
bool is_caps_lock_on(int vt);
/* Copies as many of the last lines up to the cursor as fit in text, as ASCII, or the error. */
void read_vt_text(int vt, char *text, size_t size);
/* Copies the cursor's line and returns true, or if that is empty copies the one above it. */
bool read_last_vt_line(int vt, char *line, size_t size);

#endif
