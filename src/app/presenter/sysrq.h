/* Under --lock, a new keyboard can send SysRq until udev has made its node readable and the display
 * has grabbed it. barecube-sysrq.socket turns SysRq off in the kernel for as long as it has a
 * connection, which also ends if this process is killed. */
#ifndef APP_PRESENTER_SYSRQ_H
#define APP_PRESENTER_SYSRQ_H

/* All zeros is inactive. */
struct sysrq_inhibitor {
	bool is_connected;
	int fd;
};

/* Has no effect where that socket is not running. */
void sysrq_set_inhibited(struct sysrq_inhibitor *inhibitor, bool is_inhibited);

#endif
