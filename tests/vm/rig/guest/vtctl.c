/* vtctl state|wreck|type TTY [TEXT]: looks at a VT, leaves it as a crashed program would, or types
 * on a terminal faster than an emulated keyboard can. */
#include <fcntl.h>
#include <linux/kd.h>
#include <linux/vt.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <termios.h>

static bool print_state(int fd)
{
	int mode = 0, keyboard = 0;
	struct vt_mode switching = {};
	if (ioctl(fd, KDGETMODE, &mode) < 0 || ioctl(fd, KDGKBMODE, &keyboard) < 0 ||
	    ioctl(fd, VT_GETMODE, &switching) < 0)
		return false;
	return printf("%s %s %s\n", mode == KD_TEXT ? "text" : "graphics",
		      switching.mode == VT_AUTO ? "auto" : "process",
		      keyboard == K_UNICODE || keyboard == K_XLATE ? "keys" : "no-keys") > 0;
}

static bool wreck(int fd)
{
	struct termios settings;
	if (tcgetattr(fd, &settings) < 0)
		return false;
	cfmakeraw(&settings);
	return tcsetattr(fd, TCSANOW, &settings) == 0 && ioctl(fd, KDSETMODE, KD_GRAPHICS) == 0 &&
	       ioctl(fd, KDSKBMODE, K_OFF) == 0;
}

static bool type(int fd, const char *text)
{
	while (*text && ioctl(fd, TIOCSTI, text) == 0)
		text++;
	return !*text;
}

int main(int count, char **words)
{
	int fd = count > 2 ? open(words[2], O_RDWR | O_NOCTTY) : -1;
	bool done = fd >= 0 && (strcmp(words[1], "state") == 0   ? print_state(fd)
				: strcmp(words[1], "wreck") == 0 ? wreck(fd)
								 : count > 3 && type(fd, words[3]));
	if (!done)
		perror("vtctl");
	return !done;
}
