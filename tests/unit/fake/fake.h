/* A fake kernel for display tests: cards, a framebuffer, VTs, input devices, hotplug and the clock.
 * It intercepts system calls, so the real libdrm and libevdev run. No real device is reachable.
 *
 * A test sets the fields under "Hardware" and reads those under "State". */
#ifndef FAKE_H
#define FAKE_H

#include "display/backend.h"

#include <linux/fb.h>
#include <linux/input.h>
#include <linux/vt.h>
#include <sys/types.h>

#define FAKE_CARD_COUNT 3
#define FAKE_CONNECTOR_COUNT 3
#define FAKE_BUFFER_COUNT 12
#define FAKE_CONSOLE_FB 99
#define FAKE_SCANOUT_SIZE (128 * 96 * 4)
#define FAKE_VT 3
#define FAKE_INPUT_COUNT 4

struct fake_mode {
	int width, height, refresh;
	uint32_t type, flags;
};

struct fake_connector {
	/* Hardware */
	uint32_t type, connection, possible_crtcs;
	struct fake_mode modes[6];
	const char *orientation;
	bool non_desktop, link_is_bad;
	/* State */
	int probes;
	bool off;
	uint64_t hdr_metadata, colorspace;
};

struct fake_crtc {
	uint32_t framebuffer, pending;
	uint64_t pending_user;
	struct bc_rect pending_damage;
	int source_size[2], pending_source_size[2]; /* of the primary plane */
	bool enabled; /* also after its framebuffer is removed, as on most atomic drivers */
	uint64_t color_matrix;
	int connector; /* index; undefined without a framebuffer */
	struct fake_mode mode;
	bool cursor, overlay, has_custom_gamma, rotated;
	int modesets;
	uint8_t scanout[FAKE_SCANOUT_SIZE]; /* the rows that were sent to the panel, unpadded */
};

struct fake_buffer {
	uint8_t *pixels; /* nullptr for a free slot */
	size_t size;
	uint32_t pitch, bytes, fourcc;
	bool has_framebuffer, mapped;
};

struct fake_card {
	/* Hardware */
	bool present, has_other_master;
	int open_error;
	bool renders_only, legacy, has_damage_clips, has_vblank, has_no_dirty;
	int preferred_depth, pitch_padding;
	size_t memory;  /* 0: unlimited */
	int max_width;  /* 0: unlimited */
	int flip_error; /* for the next flips_to_fail flips */
	int flips_to_fail, events_to_drop;
	bool rejects_atomic_flips;
	int max_scale; /* of the primary plane's scaler, which repeats pixels; 0: it has none */
	uint32_t formats[4];
	struct fake_connector connectors[FAKE_CONNECTOR_COUNT];
	/* State */
	int fd, event_fd; /* 0 while it is closed */
	int second_fd;    /* a second open, for queries only */
	bool master;
	int close_count; /* of the last descriptor, at which the kernel restores fbcon */
	struct fake_crtc crtcs[FAKE_CONNECTOR_COUNT];
	struct fake_buffer buffers[FAKE_BUFFER_COUNT];
	struct bc_rect blob;
	int blobs, atomic_flips, legacy_flips, test_commits, dirty_calls;
	size_t bytes_sent;
};

struct fake_fb {
	/* Hardware */
	bool present, hidden_by_master, rejects_pan;
	const char *bus; /* nullptr: there is no sysfs */
	struct fb_fix_screeninfo fix;
	struct fb_var_screeninfo var;
	/* State */
	int fd, second_fd;
	int blank;
	bool mapped;
	uint16_t palette[3][256];
	uint8_t memory[4096 + 3 * FAKE_SCANOUT_SIZE];
};

/* Only FAKE_VT has modes. Its keys and settings are those of a pseudo-terminal. */
struct fake_vt {
	int active, requested;
	int mode, keyboard;
	struct vt_mode switching;
	pid_t owner;
	bool forbidden, unopenable, unsupported; /* the last: no CONFIG_VT */
	char path[32];
	dev_t device;
	int keyboard_fd, terminal_fd; /* master and slave */
};

enum fake_input_type {
	FAKE_KEYBOARD = 1,
	FAKE_POWER_BUTTON,
	FAKE_MOUSE,
	FAKE_TOUCHPAD,
	FAKE_SINGLE_TOUCH,
	FAKE_PROTOCOL_A,
	FAKE_PROTOCOL_B,
};

struct fake_input {
	/* Hardware */
	enum fake_input_type type;
	bool denied, key_is_down;
	int max_x, max_y;
	const char *calibration_matrix, *output; /* udev properties */
	/* State */
	int fd, writer_fd; /* 0 while closed */
	bool grabbed;
};

struct fake {
	struct fake_input inputs[FAKE_INPUT_COUNT];
	struct fake_card cards[FAKE_CARD_COUNT];
	struct fake_fb fb;
	struct fake_vt vt;
	int64_t now, timer;
	int timer_fd, hotplug_fd;
	int calls, failing_call, failing_errno; /* the 1-based index of the call to fail */
	int allocations;                        /* by the library itself */
};

/* Shared with the console-restore process and other children. */
extern struct fake *fake;

/* Resets to a machine with no devices and FAKE_VT active. */
void fake_reset(void);
/* Adds a card with one 128x96 monitor that fbcon drives, and two disconnected connectors. */
struct fake_card *fake_add_card(int index);
struct fake_fb *fake_add_fb(int bits, struct bc_format format);
void fake_send_uevent(const char *subsystem, bool monitor);
/* Plugs in /dev/input/event<index>, whose absolute axes run from 0 to 1000. */
struct fake_input *fake_add_input(int index, enum fake_input_type type);
void fake_remove_input(struct fake_input *input);
/* Has no effect unless the device is open. */
void fake_send_input(const struct fake_input *input, int type, int code, int value);
/* Creates a file below /sys, /dev, /run or /proc, with its directories. */
void fake_write_file(const char *path, const char *text);
/* Advances the clock to the next timer or vblank, at most to limit. */
void fake_advance(int64_t limit);
/* As chvt does, without waiting. */
void fake_switch_vt(int number);
/* Invalidates every descriptor of the VT and resets its termios. */
void fake_hang_up(void);
int fake_count_descriptors(void);

/* Internal to the fake. The ioctls return 0 or a negative errno. A build without libdrm never calls
 * the weak functions. */
[[gnu::weak]]
int fake_card_open(struct fake_card *card);
[[gnu::weak]]
void fake_card_close(struct fake_card *card);
[[gnu::weak]]
int fake_card_ioctl(struct fake_card *card, unsigned long request, void *argument);
[[gnu::weak]]
int fake_card_query(struct fake_card *card, unsigned long request, void *argument);
[[gnu::weak]]
void fake_card_vblank(struct fake_card *card);
struct fake_input *fake_find_input(int fd);
int fake_input_open(struct fake_input *input);
void fake_input_close(struct fake_input *input);
int fake_input_ioctl(struct fake_input *input, unsigned long request, void *argument);
/* Returns the stand-in of a kernel file in a temporary directory, valid until the next call, or
 * path itself for any other file. */
const char *fake_redirect_path(const char *path);
void fake_reset_files(void);
int fake_fb_ioctl(unsigned long request, void *argument);
int fake_vt_ioctl(unsigned long request, void *argument);

#endif
