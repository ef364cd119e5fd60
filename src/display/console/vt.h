/* A virtual terminal: graphics mode, the VT_PROCESS switch protocol and the keyboard mode. */
#ifndef BC_DISPLAY_CONSOLE_VT_H
#define BC_DISPLAY_CONSOLE_VT_H

#include <barecube/base.h>

#include <signal.h>

/* Real-time signals, which the application is unlikely to use. */
#define BC_SIGNAL_RELEASE (SIGRTMIN + 6)
#define BC_SIGNAL_ACQUIRE (SIGRTMIN + 7)

struct bc_vt {
	int fd; /* -1 if there is no VT */
	int number;
	int previous_number; /* reactivated on release */
	int keyboard_mode;   /* saved while locked */
	bool foreign;        /* not this process's terminal: another program reads its keys */
	bool controlling;    /* the controlling terminal of a session that this process leads */
	bool acquired, locked;
	bool handed_over;
};

/* Returns the number of the VT behind fd, or 0. */
int bc_vt_get_number(int fd);

/* False for a kernel built without CONFIG_VT. */
bool bc_vt_is_supported(void);
/* Whether a graphical session, such as an X server on fbdev, is using the active VT. */
bool bc_vt_is_desktop_active(void);

/* Opens VT number. For 0, opens the process's own VT, else the active one, and leaves vt->fd at -1
 * if neither can be opened or the kernel has no VTs. Changes no VT mode. */
int bc_vt_open(struct bc_vt *vt, int number, struct bc_error *error);
void bc_vt_close(struct bc_vt *vt);

/* Sets graphics mode and requests activation. The calling thread then receives both signals.
 * Returns -EBUSY for a foreign VT that is already in graphics mode. */
int bc_vt_acquire(struct bc_vt *vt);
/* Undoes acquisition and locking. A failure leaves vt->acquired set. */
int bc_vt_release(struct bc_vt *vt);
/* Sets or clears K_OFF on an acquired VT. Returns 0 or a negative errno. */
int bc_vt_set_locked(struct bc_vt *vt, bool locked);

/* Replaces fd, which a hangup has invalidated, with a new descriptor of the VT. */
bool bc_vt_reopen_descriptor(const struct bc_vt *vt, int fd);
/* After a hangup: reopens the VT, and restores it as the controlling terminal if it was one. */
int bc_vt_reopen(struct bc_vt *vt);

bool bc_vt_is_active(struct bc_vt *vt);
/* The reply to BC_SIGNAL_RELEASE. */
void bc_vt_acknowledge_release(struct bc_vt *vt);

/* Marks the VT as available to a successor, without leaving graphics mode. */
void bc_vt_hand_over(struct bc_vt *vt);
/* Whether a successor has acquired the handed-over VT or set it to text mode. */
bool bc_vt_has_successor(struct bc_vt *vt);

#endif
