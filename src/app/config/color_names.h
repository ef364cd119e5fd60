#ifndef APP_CONFIG_COLOR_NAMES_H
#define APP_CONFIG_COLOR_NAMES_H

#include <stddef.h>
#include <stdint.h>

/* Returns 0xRRGGBB for the CSS color name in the first length bytes, in any letter case, or -1. */
int32_t find_named_color(const char *name, size_t length);

#endif
