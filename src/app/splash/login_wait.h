/* Keeps the splash's last frame up until the login prompt is ready. A getty selects text mode and
 * clears its VT well before it prints, which would show a black screen. So a spare VT is active
 * meanwhile: it is in graphics mode, and switching to it leaves the screen as it is. */
#ifndef APP_SPLASH_LOGIN_WAIT_H
#define APP_SPLASH_LOGIN_WAIT_H

#include <stdint.h>

/* All zeros is inactive. */
struct login_wait {
	int vt, spare_fd;
	bool is_leaving_vt;   /* vt is still active, so the getty must not start yet */
	bool is_returning;    /* the switch back has been requested */
	char stale_line[256]; /* the last line of vt before the getty's reset */
};

/* Call it after bc_display_hand_over(). Does nothing unless vt is the active one. */
void login_wait_begin(struct login_wait *wait, int vt);
/* Returns true once, when vt is no longer the active one. */
bool login_wait_poll_switch(struct login_wait *wait);
/* Switches back once the getty has printed. Returns the monotonic time of the next update. */
int64_t login_wait_update(struct login_wait *wait, int64_t now);
/* Switches back if the spare VT is still active, and frees it. */
void login_wait_finish(struct login_wait *wait);

#endif
