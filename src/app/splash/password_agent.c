#include "app/splash/password_agent.h"

#include "app/log.h"
#include "base/clock.h"
#include "base/common.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#define ASK_PREFIX "ask."

/* Copies the value of the line "key=value", or "" if there is none. */
static void get_field(const char *text, const char *key, char *value, size_t size)
{
	char pattern[16];
	int length = snprintf(pattern, sizeof pattern, "\n%s=", key);
	const char *start = strstr(text, pattern);
	start = start ? start + length : "";
	snprintf(value, size, "%.*s", (int)strcspn(start, "\n"), start);
}

static int64_t get_integer_field(const char *text, const char *key)
{
	char value[32];
	get_field(text, key, value, sizeof value);
	return strtoll(value, nullptr, 10);
}

/* Only the superuser and this process's own user may ask. */
static bool read_ask_file(const char *directory, const char *name, char *text, size_t size)
{
	char path[PATH_MAX];
	struct stat status;
	snprintf(path, sizeof path, "%s/%s", directory, name);
	int fd = open(path, O_RDONLY | O_NONBLOCK | O_NOFOLLOW | O_NOCTTY | O_CLOEXEC);
	if (fd < 0)
		return false;
	bool is_trusted = fstat(fd, &status) == 0 && S_ISREG(status.st_mode) &&
			  (status.st_uid == 0 || status.st_uid == geteuid());
	ssize_t length = is_trusted ? read(fd, text, size - 1) : 0;
	close(fd);
	text[BC_MAX(length, 0)] = '\0';
	return length > 0;
}

bool password_request_read(struct password_request *request, const char *directory,
			   const char *name)
{
	char text[4096];
	if (!read_ask_file(directory, name, text, sizeof text))
		return false;
	int64_t pid = get_integer_field(text, "PID");
	int64_t expiry_us = get_integer_field(text, "NotAfter");
	if ((pid > 0 && pid <= INT_MAX && kill((pid_t)pid, 0) < 0 && errno == ESRCH) ||
	    (expiry_us > 0 && expiry_us < bc_get_monotonic_time() / 1000))
		return false;
	*request = (struct password_request){ .address.sun_family = AF_UNIX };
	snprintf(request->name, sizeof request->name, "%s", name);
	get_field(text, "Message", request->message, sizeof request->message);
	get_field(text, "Socket", request->address.sun_path, sizeof request->address.sun_path);
	return request->address.sun_path[0] == '/';
}

bool password_request_find(struct password_request *request, const char *directory,
			   const char *answered_name)
{
	DIR *stream = opendir(directory);
	bool is_found = false;
	for (const struct dirent *entry; stream && !is_found && (entry = readdir(stream));)
		is_found = strncmp(entry->d_name, ASK_PREFIX, strlen(ASK_PREFIX)) == 0 &&
			   strcmp(entry->d_name, answered_name) != 0 &&
			   password_request_read(request, directory, entry->d_name);
	if (stream)
		closedir(stream);
	return is_found;
}

void password_request_answer(const struct password_request *request, const char *secret)
{
	struct iovec parts[] = { { "+", 1 }, { (char *)secret, strlen(secret) } };
	struct msghdr message = { .msg_name = (void *)&request->address,
				  .msg_namelen = sizeof request->address,
				  .msg_iov = parts,
				  .msg_iovlen = BC_COUNT(parts) };
	int fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
	if (fd < 0 || sendmsg(fd, &message, MSG_NOSIGNAL) < 0)
		log_message("%s: failed to send the passphrase: %m", request->address.sun_path);
	if (fd >= 0)
		close(fd);
}
