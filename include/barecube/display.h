/* Displays: DRM, fbdev, a terminal or memory, behind one non-blocking interface.
 *
 * Poll bc_display_fd() for readability, call bc_display_dispatch() until it returns 0, then render
 * each screen for which bc_display_acquire() succeeds. Any dispatch may add or remove screens. One
 * thread per display. */
#ifndef BARECUBE_DISPLAY_H
#define BARECUBE_DISPLAY_H

#include <barecube/frame.h>
#include <barecube/transform.h>

#define BC_MAX_DISPLAY_SCALE 4

struct bc_display;

enum bc_output {
	/** DRM, else fbdev, else the terminal on standard output. With take_console, never a device
	 *  while a graphical session is active. */
	BC_OUTPUT_AUTO,
	BC_OUTPUT_DRM,
	BC_OUTPUT_FBDEV,
	BC_OUTPUT_TERMINAL,
	BC_OUTPUT_MEMORY,
};

/** All zeros gives the defaults. Strings are copied. */
struct bc_display_options {
	enum bc_output output;
	const char *device;    /**< NULL: search */
	const char *connector; /**< such as "HDMI-A-1"; NULL: every connected one */
	/** The mode; for memory the buffer size; for a terminal columns and rows. 0: automatic. */
	int width, height, refresh;
	bool override_rotation; /**< use rotation instead of the panel orientation */
	int rotation;
	struct bc_format format; /**< bytes of 0: negotiated */
	int fps;                 /**< frame rate limit; 0: the refresh rate */
	bool wait;               /**< with no usable screen, open anyway and wait for one */
	/** Acquires the VT or terminal: graphics mode, keys, VT switching, and a process that
	 *  restores it however this one exits. Blocks the VT signals in the calling thread. */
	bool take_console;
	int vt; /**< the VT to acquire and activate; 0: the one that the process started on */
	/** Disables every key, including VT switching, Ctrl-Alt-Del, SysRq and the power key. On
	 * DRM and fbdev it requires the VT and read access to /dev/input, and fails without them.
	 */
	bool lock;
	bool ignore_signal_keys; /**< Ctrl-C, Ctrl-Z and Ctrl-\ send no signal */
	struct bc_log log;
	bool fallback_to_memory; /**< BC_OUTPUT_AUTO falls back to memory instead of the terminal */
	/** Reports pointer events while a DRM or fbdev screen is visible. Requires read access to
	 *  /dev/input and a build with the input feature; without them there are no such events. */
	bool pointer;
	/** A, B, C, D, E, F maps a touch at x, y to Ax + By + C, Dx + Ey + F in the upright image,
	 * all from 0 to BC_ONE. All zeros: udev's LIBINPUT_CALIBRATION_MATRIX, else the rotation.
	 */
	bc_fixed touch_matrix[6];
	/** The screen that touches map to. NULL: udev's WL_OUTPUT, else the screen that matches the
	 *  device's resolution, else a built-in panel, else the first. */
	const char *touch_connector;
	BC_RESERVED(16);
};

/** Keys that are not characters. */
enum bc_key {
	BC_KEY_ESCAPE = 27,
	BC_KEY_UP = 0x110000,
	BC_KEY_DOWN,
	BC_KEY_RIGHT,
	BC_KEY_LEFT,
};

/** Later versions may add types: ignore unknown ones. */
enum bc_event_type {
	BC_EVENT_KEY,
	BC_EVENT_SCREENS,      /**< the screens or their visibility changed: render them all */
	BC_EVENT_CLOSED,       /**< the output is permanently gone, such as a closed pipe */
	BC_EVENT_POINTER_DOWN, /**< a finger touched, or the primary button was pressed */
	BC_EVENT_POINTER_MOVE, /**< sent only between DOWN and UP */
	BC_EVENT_POINTER_UP,   /**< follows every DOWN */
	BC_EVENT_POINTER_SCROLL,
};

enum bc_pointer_kind {
	BC_POINTER_TOUCH,    /**< a touch screen or tablet: x and y are where the user points */
	BC_POINTER_MOUSE,    /**< x and y follow an invisible cursor that starts at the center */
	BC_POINTER_TOUCHPAD, /**< x and y are the position on the pad, scaled to the screen */
};

struct bc_pointer_event {
	enum bc_pointer_kind kind;
	uint32_t id; /**< of the contact: constant from DOWN to UP, and unique across devices */
	int screen;
	/** A pixel of the upright image, from its top left corner. The image is height by width
	 *  pixels when the screen's rotation is 90 or 270. */
	int x, y;
	bc_fixed dx,
		dy; /**< MOVE: pixels since the contact's last event, not clamped to the image */
	int scroll_steps; /**< SCROLL: wheel steps, positive away from the user */
	bool cancelled;   /**< UP: the device was unplugged or the screen hidden, so it is no tap */
	int64_t time_ns;  /**< CLOCK_MONOTONIC */
};

struct bc_event {
	enum bc_event_type type;
	uint32_t key;                    /**< BC_EVENT_KEY: a code point or an enum bc_key */
	struct bc_pointer_event pointer; /**< BC_EVENT_POINTER_* */
	BC_RESERVED(4);
};

struct bc_screen_info {
	char name[32];
	int width, height, rotation;
	bool presenting; /**< the last presented frame has not reached the screen yet */
	bool has_touch;  /**< an open BC_POINTER_TOUCH device maps to it */
	int refresh;     /**< frames per second, rounded; 0 if the screen has no rate */
	BC_RESERVED(4);
};

struct bc_display_info {
	enum bc_output output; /**< BC_OUTPUT_AUTO while waiting for a first device */
	int screen_count;      /**< 0 while there is no screen */
	struct bc_screen_info screens[BC_MAX_SCREENS];
	bool visible;    /**< false while another VT is active, powered off or without a screen */
	char state[256]; /**< the reason, while not visible */
	uint64_t flips, missed_frames;
	BC_RESERVED(16);
};

/** options may be NULL. The caller owns *display. Returns -ENODEV if there is no screen. */
BC_API int bc_display_open(const struct bc_display_options *options, struct bc_display **display,
			   struct bc_error *error);
/** Restores the screens and the console. */
BC_API void bc_display_close(struct bc_display *display);

/** Readable when bc_display_dispatch() has work, such as a screen that is ready for its next
 *  frame. The display owns the descriptor, which never changes. */
BC_API int bc_display_fd(const struct bc_display *display);
/** Does pending work. Returns 1 with an event, 0 when none is left, or a negative errno. */
BC_API int bc_display_dispatch(struct bc_display *display, struct bc_event *event,
			       struct bc_error *error);
BC_API void bc_display_get_info(const struct bc_display *display, struct bc_display_info *info);

/** Acquires the screen's next buffer, which is valid until bc_display_present() or the next
 *  dispatch. Returns 0, or -EAGAIN while the screen is not ready for a frame. */
BC_API int bc_display_acquire(struct bc_display *display, int screen, struct bc_frame *frame);
/** Like bc_display_acquire(), but if the display hardware can magnify by scale, the frame has
 *  1 / scale of the screen's width and height, rounded up, and fills the screen when presented.
 *  Otherwise it has the screen's size. scale is 1 to BC_MAX_DISPLAY_SCALE, else -EINVAL. */
BC_API int bc_display_acquire_scaled(struct bc_display *display, int screen, int scale,
				     struct bc_frame *frame);
/** Presents the acquired buffer. damage is what differs from the previous frame; NULL means all.
 *  Losing the screen is not an error: BC_EVENT_SCREENS reports it. */
BC_API int bc_display_present(struct bc_display *display, int screen, const struct bc_rect *damage,
			      struct bc_error *error);
/** Gets the last presented frame of a screen, read-only and valid until the next call on the
 *  display. Returns 0 or -ENODATA. */
BC_API int bc_display_last_frame(struct bc_display *display, int screen, struct bc_frame *frame);

/** Applies the options that can change while open: connector, mode, format, rotation, fps, lock,
 *  ignore_signal_keys, pointer and touch_*. If one cannot be met, none is applied, also while the
 *  display is hidden. Invalidates any acquired buffer. */
BC_API int bc_display_update(struct bc_display *display, const struct bc_display_options *options,
			     struct bc_error *error);
/** Powers the screens off or on. */
BC_API int bc_display_set_power(struct bc_display *display, bool on, struct bc_error *error);
/** Releases the console, as before stopping on Ctrl-Z, or acquires it again. */
BC_API void bc_display_suspend(struct bc_display *display, bool suspended);
/** Releases the screens but leaves the last frame on them. BC_EVENT_CLOSED follows once another
 *  program has drawn or after timeout_ms; then close the display. */
BC_API void bc_display_hand_over(struct bc_display *display, int timeout_ms);

/** Describes cards, connectors, modes, formats and framebuffers, one line per call of out. */
BC_API int bc_display_list(const struct bc_log *out, struct bc_error *error);
/** Resets a VT to text mode with a working keyboard. vt 0: the active one. */
BC_API int bc_console_restore(int vt, struct bc_error *error);

#endif
