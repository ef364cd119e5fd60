/* The sd_notify protocol: readiness, status and watchdog. Does nothing without NOTIFY_SOCKET. */
#ifndef APP_SERVICE_NOTIFY_H
#define APP_SERVICE_NOTIFY_H

#include <barecube/base.h>

#include <sys/socket.h>
#include <sys/un.h>

struct notifier {
	int fd; /* -1 without a service manager */
	struct sockaddr_un address;
	socklen_t address_size;
	int64_t ping_interval, next_ping_time;
	bool ready;
	struct bc_error status;
};

void notifier_init(struct notifier *notifier);
void notifier_finish(struct notifier *notifier);

/* Does not block. Returns whether the message was sent. */
bool notifier_send(const struct notifier *notifier, const char *message);
/* Reports that the service is ready, and that its main process is pid. */
bool notifier_set_main_pid(const struct notifier *notifier, pid_t pid);
/* Sends status if it has changed, and READY=1 with the first one. */
void notifier_set_status(struct notifier *notifier, const struct bc_error *status);
/* Pings the watchdog if that is due. Returns the time of the next ping. */
int64_t notifier_ping_watchdog(struct notifier *notifier, int64_t now);

#endif
