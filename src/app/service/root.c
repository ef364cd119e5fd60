#include "app/service/root.h"

#include "app/log.h"

#include <errno.h>
#include <linux/magic.h>
#include <stdint.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

enum root_state root_get_initial_state(void)
{
	struct statfs root;
	bool is_initramfs = geteuid() == 0 && statfs("/", &root) == 0 &&
			    ((uint32_t)root.f_type == RAMFS_MAGIC || root.f_type == TMPFS_MAGIC);
	return is_initramfs ? ROOT_INITRAMFS : ROOT_PERMANENT;
}

void root_request_survival(void)
{
	/* This is argv[0]. See https://systemd.io/ROOT_STORAGE_DAEMONS. */
	if (program_invocation_name[0])
		program_invocation_name[0] = '@';
}

bool root_has_requested_survival(void)
{
	return program_invocation_name[0] == '@';
}

/* switch_root mounts the new root over the old one, and a lookup of "/.." enters that mount. */
void root_follow_switch(enum root_state *state)
{
	struct stat root, topmost;
	if (*state != ROOT_INITRAMFS || stat("/", &root) < 0 || stat("/..", &topmost) < 0 ||
	    (root.st_dev == topmost.st_dev && root.st_ino == topmost.st_ino))
		return;
	if (chroot("/..") < 0 || chdir("/") < 0)
		log_message("warning: failed to change to the new root: %m");
	*state = ROOT_SWITCHED;
}
