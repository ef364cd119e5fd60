/* What sysfs reports about an input device, so that a keyboard is identified without opening it. */
#ifndef BC_DISPLAY_INPUT_CAPABILITIES_H
#define BC_DISPLAY_INPUT_CAPABILITIES_H

#include <barecube/base.h>

/* name is an entry of /sys/class/input: "event3" or "input3". */

/* Whether the device is a mouse, touchpad, tablet or touch screen. False without sysfs. */
bool bc_input_is_pointer(const char *name);
/* Whether the device has any key other than pointer and joystick buttons. True without sysfs. */
bool bc_input_has_keys(const char *name);

#endif
