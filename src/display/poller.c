#include "display/poller.h"

#include "base/common.h"
#include "display/backend.h"

#include <errno.h>
#include <sys/epoll.h>
#include <time.h>

int bc_poller_watch(int poll_fd, int fd, uint32_t events, enum bc_poll_source source)
{
	struct epoll_event event = { .events = events, .data.u64 = source };
	if (!events) {
		(void)epoll_ctl(poll_fd, EPOLL_CTL_DEL, fd, &event);
		return 0;
	}
	if (epoll_ctl(poll_fd, EPOLL_CTL_ADD, fd, &event) == 0)
		return 0;
	return errno == EEXIST && epoll_ctl(poll_fd, EPOLL_CTL_MOD, fd, &event) == 0 ? 0 : -errno;
}

int bc_backend_watch(const struct bc_backend *backend, int fd, uint32_t events)
{
	return bc_poller_watch(backend->context->poll_fd, fd, events, BC_SOURCE_BACKEND);
}

unsigned bc_poller_get_ready(int poll_fd)
{
	struct epoll_event events[64];
	unsigned ready = 0;
	for (int i = epoll_wait(poll_fd, events, BC_COUNT(events), 0); i-- > 0;)
		ready |= (unsigned)events[i].data.u64;
	return ready;
}
