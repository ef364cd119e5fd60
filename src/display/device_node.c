#include "display/device_node.h"

#include "base/message.h"
#include "base/retry.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

bool bc_node_set_get_path(struct bc_node_set nodes, int index, char path[BC_NODE_PATH_SIZE])
{
	if (!nodes.name)
		(void)snprintf(path, BC_NODE_PATH_SIZE, "%s%d", nodes.prefix, index);
	else if (strchr(nodes.name, '/'))
		(void)snprintf(path, BC_NODE_PATH_SIZE, "%s", nodes.name);
	else /* such as "card1" */
		(void)snprintf(path, BC_NODE_PATH_SIZE, "%.*s/%s",
			       (int)(strrchr(nodes.prefix, '/') - nodes.prefix), nodes.prefix,
			       nodes.name);
	return index < (nodes.name ? 1 : nodes.count);
}

/* Avoids getgrgid(), which is unavailable to a static program. */
static bool get_group_name(gid_t group, char name[64])
{
	FILE *file = fopen("/etc/group", "re");
	bool found = false;
	for (char line[256]; file && !found && fgets(line, sizeof line, file);) {
		char *rest = line, *end;
		(void)snprintf(name, 64, "%.63s", strsep(&rest, ":"));
		(void)strsep(&rest, ":"); /* the password */
		found = rest && strtoul(rest, &end, 10) == group && end != rest;
	}
	if (file)
		(void)fclose(file);
	return found;
}

int bc_node_open(const char *path, struct bc_error *error)
{
	int fd = (int)TEMP_FAILURE_RETRY(open(path, O_RDWR | O_NONBLOCK | O_NOCTTY | O_CLOEXEC));
	if (fd >= 0)
		return fd;
	int code = errno;
	struct stat node;
	char group[64];
	if (code == EACCES && stat(path, &node) == 0 && node.st_gid != 0 &&
	    get_group_name(node.st_gid, group))
		return bc_fail(error, -EACCES,
			       "%s: permission denied; join the group %s "
			       "(sudo usermod -aG %s $USER), then log in again",
			       path, group, group);
	if (code == EACCES)
		return bc_fail(error, -EACCES,
			       "%s: permission denied; run as root, or give the node to the group "
			       "video and join that",
			       path);
	return bc_fail(error, code == EINVAL ? -ENODEV : -code, "%s: %s", path, strerror(code));
}

bool bc_read_attribute(const char *path, char *text, size_t size)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return false;
	ssize_t length = TEMP_FAILURE_RETRY(read(fd, text, size - 1));
	close(fd);
	text[length < 0 ? 0 : length] = '\0';
	return length >= 0;
}

static void append_process_name(long pid, struct bc_error *list)
{
	char path[64], name[32];
	(void)snprintf(path, sizeof path, "/proc/%ld/comm", pid);
	if (bc_read_attribute(path, name, sizeof name))
		bc_message_append_item(list, "%.*s (pid %ld)", (int)strcspn(name, "\n"), name, pid);
}

static bool has_device_open(long pid, dev_t device)
{
	char path[64];
	(void)snprintf(path, sizeof path, "/proc/%ld/fd", pid);
	DIR *directory = opendir(path);
	if (!directory)
		return false;
	const int fd = dirfd(directory);
	bool found = false;
	for (struct dirent *entry; fd >= 0 && !found && (entry = readdir(directory));) {
		char target[8] = "";
		struct stat status;
		/* Check the link first: stat() of a file on a network file system can block. */
		found = readlinkat(fd, entry->d_name, target, 5) == 5 &&
			strcmp(target, "/dev/") == 0 &&
			fstatat(fd, entry->d_name, &status, 0) == 0 && status.st_rdev == device;
	}
	closedir(directory);
	return found;
}

/* Skips PID 1, which stores copies of logind's descriptors. Avoids glob(), which would link NSS
 * into a static program. */
static void list_processes(const char *path, struct bc_error *list)
{
	struct stat node;
	DIR *processes = stat(path, &node) == 0 ? opendir("/proc") : nullptr;
	if (!processes)
		return;
	for (struct dirent *entry; (entry = readdir(processes));) {
		long pid = strtol(entry->d_name, nullptr, 10);
		if (pid > 1 && pid != getpid() && has_device_open(pid, node.st_rdev))
			append_process_name(pid, list);
	}
	closedir(processes);
}

int bc_node_fail_busy(const char *path, struct bc_error *error)
{
	/* A confined boot splash cannot list another process's descriptors. */
	if (access("/run/plymouth/pid", F_OK) == 0)
		return bc_fail(error, -EBUSY,
			       "%s is in use by Plymouth; to replace it, add plymouth.enable=0 to "
			       "the kernel command line",
			       path);
	struct bc_error processes = { "" };
	list_processes(path, &processes);
	return bc_fail(error, -EBUSY, "%s is in use by %s; stop it, or switch to a text console",
		       path, processes.message[0] ? processes.message : "another program");
}

static int get_error_priority(int code)
{
	switch (-code) {
	case 0:
	case ENOENT:
		return 0;
	case ENODEV:
	case ENXIO:
		return 1;
	case ENOLINK:
		return 2;
	case EBUSY:
		return 4;
	default:
		return 3;
	}
}

void bc_probe_result_merge(struct bc_probe_result *result, int code, const struct bc_error *error)
{
	if (get_error_priority(code) > get_error_priority(result->code) || !result->code)
		*result = (struct bc_probe_result){ code, *error };
}

void bc_message_append_item(struct bc_error *list, const char *format, ...)
{
	char item[128];
	va_list arguments;
	va_start(arguments, format);
	(void)vsnprintf(item, sizeof item, format, arguments);
	va_end(arguments);
	bc_error_format(list, "%s%s%s", list->message, list->message[0] ? ", " : "", item);
}
