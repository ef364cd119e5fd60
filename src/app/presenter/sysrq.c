#include "app/presenter/sysrq.h"

#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

void sysrq_set_inhibited(struct sysrq_inhibitor *inhibitor, bool is_inhibited)
{
	static const struct sockaddr_un address = { AF_UNIX, "/run/barecube-sysrq" };
	if (is_inhibited == inhibitor->is_connected)
		return;
	if (is_inhibited)
		inhibitor->fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
	if (inhibitor->fd < 0)
		return;
	inhibitor->is_connected =
		is_inhibited &&
		connect(inhibitor->fd, (const struct sockaddr *)&address, sizeof address) == 0;
	if (!inhibitor->is_connected)
		close(inhibitor->fd);
}
