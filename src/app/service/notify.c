#include "app/service/notify.h"

#include "app/units.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int64_t get_environment_integer(const char *name, int64_t default_value)
{
	const char *text = getenv(name);
	return text ? strtoll(text, nullptr, 10) : default_value;
}

void notifier_init(struct notifier *notifier)
{
	*notifier = (struct notifier){ .fd = -1,
				       .address.sun_family = AF_UNIX,
				       .next_ping_time = NEVER };
	const char *path = getenv("NOTIFY_SOCKET");
	if (!path || (*path != '/' && *path != '@') ||
	    strlen(path) >= sizeof notifier->address.sun_path)
		return;
	memcpy(notifier->address.sun_path, path, strlen(path));
	if (*path == '@')
		notifier->address.sun_path[0] = '\0';
	notifier->address_size = (socklen_t)(offsetof(struct sockaddr_un, sun_path) + strlen(path));
	notifier->fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);

	int64_t microseconds = get_environment_integer("WATCHDOG_USEC", 0);
	if (microseconds > 0 && microseconds < NEVER / 2000 &&
	    get_environment_integer("WATCHDOG_PID", getpid()) == getpid()) {
		notifier->ping_interval = microseconds * 1000 / 2;
		notifier->next_ping_time = 0;
	}
}

void notifier_finish(struct notifier *notifier)
{
	if (notifier->fd >= 0)
		close(notifier->fd);
	notifier->fd = -1;
}

bool notifier_send(const struct notifier *notifier, const char *message)
{
	return notifier->fd >= 0 &&
	       sendto(notifier->fd, message, strlen(message), MSG_NOSIGNAL,
		      (const struct sockaddr *)&notifier->address, notifier->address_size) >= 0;
}

bool notifier_set_main_pid(const struct notifier *notifier, pid_t pid)
{
	char message[64];
	snprintf(message, sizeof message, "MAINPID=%d\nREADY=1\n", (int)pid);
	return notifier_send(notifier, message);
}

void notifier_set_status(struct notifier *notifier, const struct bc_error *status)
{
	if (notifier->ready && strcmp(status->message, notifier->status.message) == 0)
		return;
	char message[sizeof status->message + 32];
	snprintf(message, sizeof message, "%sSTATUS=%s\n", notifier->ready ? "" : "READY=1\n",
		 status->message);
	if (notifier_send(notifier, message)) {
		notifier->ready = true;
		notifier->status = *status;
	}
}

int64_t notifier_ping_watchdog(struct notifier *notifier, int64_t now)
{
	if (now >= notifier->next_ping_time) {
		bool sent = notifier_send(notifier, "WATCHDOG=1\n");
		notifier->next_ping_time = now + notifier->ping_interval / (sent ? 1 : 8);
	}
	return notifier->next_ping_time;
}
