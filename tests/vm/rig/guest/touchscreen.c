/* touchscreen [NAME]: a touch screen of 1000 by 1000 units that exists until its standard input
 * ends. Each input line is "FINGER X Y", where an X of -1 lifts the finger. With NAME, it has one
 * finger and uses multi-touch protocol A without ABS_X, as vendor Goodix drivers do. */
#include <fcntl.h>
#include <linux/uinput.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#define FINGERS 4

static bool add_axis(int fd, unsigned short code, int max)
{
	struct uinput_abs_setup axis = { .code = code, .absinfo.maximum = max };
	return ioctl(fd, UI_ABS_SETUP, &axis) == 0;
}

static bool create_device(int fd, const char *name)
{
	struct uinput_setup setup = { .id.bustype = BUS_VIRTUAL, .name = "touchscreen" };
	if (name)
		strncpy(setup.name, name, sizeof setup.name - 1);
	return ioctl(fd, UI_SET_EVBIT, EV_ABS) == 0 &&
	       ioctl(fd, UI_SET_PROPBIT, INPUT_PROP_DIRECT) == 0 &&
	       (name ? ioctl(fd, UI_SET_EVBIT, EV_KEY) == 0 &&
				ioctl(fd, UI_SET_KEYBIT, BTN_TOUCH) == 0
		     : add_axis(fd, ABS_MT_SLOT, FINGERS - 1)) &&
	       add_axis(fd, ABS_MT_TRACKING_ID, 65535) && add_axis(fd, ABS_MT_POSITION_X, 1000) &&
	       add_axis(fd, ABS_MT_POSITION_Y, 1000) && ioctl(fd, UI_DEV_SETUP, &setup) == 0 &&
	       ioctl(fd, UI_DEV_CREATE) == 0;
}

/* The kernel drops the events that the device has not declared. */
static bool send_touch(int fd, char *line, bool is_protocol_a)
{
	int finger = (int)strtol(line, &line, 10), x = (int)strtol(line, &line, 10);
	struct input_event events[] = {
		{ .type = EV_ABS, .code = ABS_MT_SLOT, .value = finger },
		{ .type = EV_ABS, .code = ABS_MT_TRACKING_ID, .value = x < 0 ? -1 : finger },
		{ .type = EV_ABS, .code = ABS_MT_POSITION_X, .value = x },
		{ .type = EV_ABS,
		  .code = ABS_MT_POSITION_Y,
		  .value = (int)strtol(line, nullptr, 10) },
		{ .type = EV_KEY, .code = BTN_TOUCH, .value = x >= 0 },
		{ .type = EV_SYN, .code = is_protocol_a ? SYN_MT_REPORT : SYN_REPORT },
		{ .type = EV_SYN, .code = SYN_REPORT },
	};
	return write(fd, events, sizeof events) == sizeof events;
}

int main(int, char **arguments)
{
	int fd = open("/dev/uinput", O_WRONLY);
	bool working = fd >= 0 && create_device(fd, arguments[1]);
	for (char line[64]; working && fgets(line, sizeof line, stdin);)
		working = send_touch(fd, line, arguments[1]);
	if (!working)
		perror("touchscreen");
	return !working;
}
