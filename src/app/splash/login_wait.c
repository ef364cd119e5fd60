#include "app/splash/login_wait.h"

#include "app/splash/vt_state.h"
#include "app/units.h"
#include "base/clock.h"

#include <linux/kd.h>
#include <linux/vt.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#define SPARE_VT MAX_NR_CONSOLES
#define POLL_INTERVAL (20 * BC_MILLISECOND)

static bool is_vt_active(int fd, int vt)
{
	struct vt_stat state;
	return ioctl(fd, VT_GETSTATE, &state) == 0 && state.v_active == vt;
}

void login_wait_begin(struct login_wait *wait, int vt)
{
	int fd = vt > 0 && vt != SPARE_VT ? open_vt(SPARE_VT) : -1;
	if (fd < 0)
		return;
	*wait = (struct login_wait){ .vt = vt, .spare_fd = fd, .is_leaving_vt = true };
	read_last_vt_line(vt, wait->stale_line, sizeof wait->stale_line);
	/* Without VT_PROCESS, nothing could leave a VT in graphics mode. It needs no signal, since
	 * each update acknowledges any pending switch. */
	if (!is_vt_active(fd, vt) ||
	    ioctl(fd, VT_SETMODE, &(struct vt_mode){ .mode = VT_PROCESS }) < 0 ||
	    ioctl(fd, KDSETMODE, KD_GRAPHICS) < 0 || ioctl(fd, VT_ACTIVATE, SPARE_VT) < 0)
		login_wait_finish(wait);
}

static void switch_back(const struct login_wait *wait)
{
	if (is_vt_active(wait->spare_fd, SPARE_VT))
		ioctl(wait->spare_fd, VT_ACTIVATE, wait->vt);
}

static bool is_in_text_mode(int vt)
{
	int fd = open_vt(vt), mode = KD_GRAPHICS;
	if (fd >= 0) {
		ioctl(fd, KDGETMODE, &mode);
		close(fd);
	}
	return mode == KD_TEXT;
}

/* The reset before a getty selects text mode, and erases all that was printed until then. It may
 * happen between any two of these calls, hence the two reads. */
static bool has_getty_printed(struct login_wait *wait)
{
	char line[sizeof wait->stale_line];
	read_last_vt_line(wait->vt, line, sizeof line);
	if (!is_in_text_mode(wait->vt)) {
		memcpy(wait->stale_line, line, strlen(line) + 1);
		return false;
	}
	read_last_vt_line(wait->vt, line, sizeof line);
	return line[0] && strcmp(line, wait->stale_line) != 0;
}

bool login_wait_poll_switch(struct login_wait *wait)
{
	if (!wait->is_leaving_vt || is_vt_active(wait->spare_fd, wait->vt))
		return false;
	wait->is_leaving_vt = false;
	return true;
}

static void set_vt_mode(int vt, int mode)
{
	int fd = open_vt(vt);
	if (fd >= 0) {
		ioctl(fd, KDSETMODE, mode);
		close(fd);
	}
}

/* On a switch from graphics to text mode, fbcon draws the VT twice, the first time black on black.
 * So the switch is between two VTs in graphics mode, and text mode follows. */
static void complete_switch_back(const struct login_wait *wait)
{
	set_vt_mode(wait->vt, KD_GRAPHICS);
	ioctl(wait->spare_fd, VT_RELDISP, 1);
	set_vt_mode(wait->vt, KD_TEXT);
}

int64_t login_wait_update(struct login_wait *wait, int64_t now)
{
	if (!wait->vt)
		return NEVER;
	if (wait->is_returning && is_vt_active(wait->spare_fd, SPARE_VT)) {
		complete_switch_back(wait);
	} else if (!wait->is_leaving_vt && ioctl(wait->spare_fd, VT_RELDISP, 1) < 0 &&
		   has_getty_printed(wait)) {
		switch_back(wait);
		wait->is_returning = true;
	}
	return now + POLL_INTERVAL;
}

void login_wait_finish(struct login_wait *wait)
{
	if (!wait->vt)
		return;
	ioctl(wait->spare_fd, KDSETMODE, KD_TEXT);
	ioctl(wait->spare_fd, VT_SETMODE, &(struct vt_mode){ .mode = VT_AUTO });
	switch_back(wait);
	close(wait->spare_fd);
	int fd = open_vt(wait->vt);
	if (fd >= 0) {
		ioctl(fd, VT_DISALLOCATE, SPARE_VT);
		close(fd);
	}
	*wait = (struct login_wait){};
}
