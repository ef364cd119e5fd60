/* evdev devices, their sysfs and udev entries, and the temporary directory that holds kernel files.
 */
#include "fake.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define BITMAP_WORD_COUNT (KEY_CNT / LONG_BIT)
#define SLOT_COUNT 4
#define PROPERTY_TYPE EV_CNT

struct capability {
	enum fake_input_type device;
	unsigned type, code;
};

static const struct capability capabilities[] = {
	{ FAKE_KEYBOARD, EV_KEY, KEY_A },
	{ FAKE_KEYBOARD, EV_KEY, KEY_SYSRQ },
	{ FAKE_POWER_BUTTON, EV_KEY, KEY_POWER },
	{ FAKE_MOUSE, EV_KEY, BTN_LEFT },
	{ FAKE_MOUSE, EV_REL, REL_X },
	{ FAKE_MOUSE, EV_REL, REL_Y },
	{ FAKE_MOUSE, EV_REL, REL_WHEEL },
	{ FAKE_TOUCHPAD, EV_KEY, BTN_TOUCH },
	{ FAKE_TOUCHPAD, EV_ABS, ABS_X },
	{ FAKE_TOUCHPAD, EV_ABS, ABS_Y },
	{ FAKE_TOUCHPAD, PROPERTY_TYPE, INPUT_PROP_POINTER },
	{ FAKE_SINGLE_TOUCH, EV_KEY, BTN_TOUCH },
	{ FAKE_SINGLE_TOUCH, EV_ABS, ABS_X },
	{ FAKE_SINGLE_TOUCH, EV_ABS, ABS_Y },
	{ FAKE_PROTOCOL_A, EV_KEY, KEY_POWER },
	{ FAKE_PROTOCOL_A, EV_ABS, ABS_MT_TOUCH_MAJOR },
	{ FAKE_PROTOCOL_A, EV_ABS, ABS_MT_POSITION_X },
	{ FAKE_PROTOCOL_A, EV_ABS, ABS_MT_POSITION_Y },
	{ FAKE_PROTOCOL_B, EV_ABS, ABS_MT_SLOT },
	{ FAKE_PROTOCOL_B, EV_ABS, ABS_MT_TRACKING_ID },
	{ FAKE_PROTOCOL_B, EV_ABS, ABS_MT_POSITION_X },
	{ FAKE_PROTOCOL_B, EV_ABS, ABS_MT_POSITION_Y },
};

static char root[PATH_MAX];

const char *fake_redirect_path(const char *path)
{
	static char redirected[2 * PATH_MAX];
	if (strncmp(path, "/sys/", 5) != 0 && strncmp(path, "/dev/input", 10) != 0 &&
	    strncmp(path, "/run/", 5) != 0 && strcmp(path, "/dev") != 0 &&
	    strcmp(path, "/proc/meminfo") != 0)
		return path;
	snprintf(redirected, sizeof redirected, "%s%s", root, path);
	return redirected;
}

static int remove_entry(const char *path, const struct stat *, int, struct FTW *)
{
	return remove(path);
}

static void remove_root(void)
{
	nftw(root, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

void fake_reset_files(void)
{
	if (root[0])
		remove_root();
	else
		atexit(remove_root);
	snprintf(root, sizeof root, "%s/barecube-fake-XXXXXX", getenv("TMPDIR") ?: "/tmp");
	if (!mkdtemp(root) || mkdir(fake_redirect_path("/dev"), 0700) < 0)
		abort();
}

void fake_write_file(const char *path, const char *text)
{
	char target[2 * PATH_MAX];
	snprintf(target, sizeof target, "%s", fake_redirect_path(path));
	for (char *slash = target + strlen(root); (slash = strchr(slash + 1, '/')); *slash = '/') {
		*slash = '\0';
		mkdir(target, 0700);
	}
	FILE *file = fopen(target, "we");
	if (!file || fputs(text, file) < 0 || fclose(file) != 0)
		abort();
}

/* Type 0 gives the bitmap of event types. */
static void get_bitmap(const struct fake_input *input, unsigned type, unsigned long *words)
{
	memset(words, 0, BITMAP_WORD_COUNT * sizeof *words);
	for (size_t i = 0; i < sizeof capabilities / sizeof *capabilities; i++) {
		const struct capability *entry = &capabilities[i];
		unsigned bit = type ? entry->code : entry->type % EV_CNT;
		if (entry->device == input->type && (!type || entry->type == type))
			words[bit / LONG_BIT] |= 1UL << bit % LONG_BIT;
	}
}

static void write_capabilities(const struct fake_input *input, const char *name, unsigned type)
{
	unsigned long words[BITMAP_WORD_COUNT];
	char text[512], path[96];
	int length = 0, index = (int)(input - fake->inputs);
	get_bitmap(input, type, words);
	for (int i = BITMAP_WORD_COUNT - 1; i >= 0; i--)
		if (length || words[i] || !i)
			length += sprintf(text + length, "%lx%c", words[i], i ? ' ' : '\n');
	snprintf(path, sizeof path, "/sys/class/input/event%d/device/capabilities/%s", index, name);
	fake_write_file(path, text);
	snprintf(path, sizeof path, "/sys/class/input/input%d/capabilities/%s", index, name);
	fake_write_file(path, text);
}

struct fake_input *fake_add_input(int index, enum fake_input_type type)
{
	struct fake_input *input = &fake->inputs[index];
	*input = (struct fake_input){ .type = type, .max_x = 1000, .max_y = 1000 };
	write_capabilities(input, "key", EV_KEY);
	write_capabilities(input, "abs", EV_ABS);
	write_capabilities(input, "rel", EV_REL);
	char path[32];
	snprintf(path, sizeof path, "/dev/input/event%d", index);
	fake_write_file(path, "");
	return input;
}

void fake_remove_input(struct fake_input *input)
{
	char path[32];
	snprintf(path, sizeof path, "/dev/input/event%d", (int)(input - fake->inputs));
	unlink(fake_redirect_path(path));
	input->type = 0;
	/* A partial event makes the read fail, as ENODEV would. */
	if (input->fd && write(input->writer_fd, "", 1) == 1)
		close(input->writer_fd);
	input->writer_fd = 0;
}

void fake_send_input(const struct fake_input *input, int type, int code, int value)
{
	struct input_event event = { .type = type, .code = code, .value = value };
	event.input_event_sec = fake->now / BC_SECOND;
	event.input_event_usec = fake->now % BC_SECOND / 1000;
	if (input->writer_fd && write(input->writer_fd, &event, sizeof event) < 0)
		abort();
}

struct fake_input *fake_find_input(int fd)
{
	for (int i = 0; fake && fd > 0 && i < FAKE_INPUT_COUNT; i++)
		if (fake->inputs[i].fd == fd)
			return &fake->inputs[i];
	return nullptr;
}

int fake_input_open(struct fake_input *input)
{
	int ends[2];
	if (!input->type || input->denied)
		return input->denied ? -EACCES : -ENOENT;
	if (input->fd || pipe2(ends, O_NONBLOCK | O_CLOEXEC) < 0)
		abort();
	input->writer_fd = ends[1];
	return input->fd = ends[0];
}

void fake_input_close(struct fake_input *input)
{
	if (input->writer_fd)
		close(input->writer_fd);
	input->fd = input->writer_fd = 0;
	input->grabbed = false;
}

static int get_axis_maximum(const struct fake_input *input, unsigned axis)
{
	if (axis == ABS_MT_SLOT)
		return SLOT_COUNT - 1;
	return axis == ABS_X || axis == ABS_MT_POSITION_X ? input->max_x : input->max_y;
}

int fake_input_ioctl(struct fake_input *input, unsigned long request, void *argument)
{
	size_t size = _IOC_SIZE(request);
	unsigned number = _IOC_NR(request), type = number - _IOC_NR(EVIOCGBIT(0, 0));
	unsigned axis = number - _IOC_NR(EVIOCGABS(0));
	if (request == EVIOCGRAB)
		input->grabbed = argument;
	if (_IOC_DIR(request) != _IOC_READ)
		return 0;
	if (number == _IOC_NR(EVIOCGMTSLOTS(0))) {
		int32_t *values = argument;
		for (size_t i = 1; i < size / sizeof *values; i++)
			values[i] = values[0] == ABS_MT_TRACKING_ID ? -1 : 0;
		return 0;
	}
	unsigned long words[BITMAP_WORD_COUNT] = {};
	if (type < EV_CNT || number == _IOC_NR(EVIOCGPROP(0)))
		get_bitmap(input, type < EV_CNT ? type : PROPERTY_TYPE, words);
	if (number == _IOC_NR(EVIOCGKEY(0)))
		words[0] = (unsigned long)input->key_is_down << KEY_ENTER;
	memset(argument, 0, size);
	memcpy(argument, words, size < sizeof words ? size : sizeof words);
	if (axis < ABS_CNT)
		((struct input_absinfo *)argument)->maximum = get_axis_maximum(input, axis);
	return 0;
}

/* A pipe has no device number, so udev's only device is the first input. */
void *__wrap_udev_device_new_from_devnum(void *, char, dev_t)
{
	return &fake->inputs[0];
}

const char *__wrap_udev_device_get_property_value(const struct fake_input *input, const char *name)
{
	if (strcmp(name, "LIBINPUT_CALIBRATION_MATRIX") == 0)
		return input->calibration_matrix;
	return strcmp(name, "WL_OUTPUT") == 0 ? input->output : nullptr;
}

void *__wrap_udev_device_unref(void *)
{
	return nullptr;
}
