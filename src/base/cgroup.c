#include "base/cgroup.h"

#include "base/common.h"

#include <limits.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* cgroup v1 reports "no limit" as a number close to INT64_MAX, or to LONG_MAX pages. */
#define MIN_UNLIMITED_BYTES (UINT64_C(1) << 42)
/* Two escaped paths and some short fields. */
#define MAX_LINE_BYTES (2 * PATH_MAX + 512)

/* One mounted hierarchy: a v1 controller by its name, or the v2 hierarchy by "". */
struct hierarchy {
	const char *controller;
	void (*read_limits)(const char *directory, struct bc_cgroup_limits *limits);
};

static FILE *open_file(const char *directory, const char *name)
{
	char path[PATH_MAX];
	return snprintf(path, sizeof path, "%s/%s", directory, name) < PATH_MAX ? fopen(path, "re")
										: nullptr;
}

/* Parses field field_index of the first line that begins with prefix. Returns false for a missing
 * file and for "max" and "-1", which mean no limit. */
static bool read_number(const char *directory, const char *name, const char *prefix,
			int field_index, uint64_t *value)
{
	FILE *file = open_file(directory, name);
	if (!file)
		return false;
	char line[128], *cursor = nullptr;
	while (!cursor && fgets(line, sizeof line, file))
		if (strncmp(line, prefix, strlen(prefix)) == 0)
			cursor = line;
	(void)fclose(file);
	for (int i = 0; i < field_index; i++)
		strsep(&cursor, " ");
	if (!cursor || *cursor < '0' || *cursor > '9')
		return false;
	*value = strtoull(cursor, nullptr, 10);
	return true;
}

static void apply_cpu_quota(struct bc_cgroup_limits *limits, uint64_t quota, uint64_t period)
{
	if (quota && period)
		limits->cpu_count = BC_MIN(limits->cpu_count, (quota - 1) / period + 1);
}

static void apply_memory_limit(struct bc_cgroup_limits *limits, const char *directory,
			       const char *limit_name, const char *usage_name,
			       const char *const cache_keys[static 2])
{
	uint64_t limit, usage = 0, cache;
	if (!read_number(directory, limit_name, "", 0, &limit) || limit >= MIN_UNLIMITED_BYTES)
		return;
	read_number(directory, usage_name, "", 0, &usage);
	for (int i = 0; i < 2; i++)
		if (read_number(directory, "memory.stat", cache_keys[i], 1, &cache))
			usage -= BC_MIN(usage, cache);
	limits->memory_bytes = BC_MIN(limits->memory_bytes, limit);
	limits->available_memory_bytes =
		BC_MIN(limits->available_memory_bytes, limit - BC_MIN(limit, usage));
}

static void read_v1_cpu(const char *directory, struct bc_cgroup_limits *limits)
{
	uint64_t quota, period;
	if (read_number(directory, "cpu.cfs_quota_us", "", 0, &quota) &&
	    read_number(directory, "cpu.cfs_period_us", "", 0, &period))
		apply_cpu_quota(limits, quota, period);
}

static void read_v1_memory(const char *directory, struct bc_cgroup_limits *limits)
{
	static const char *const cache_keys[] = { "total_active_file ", "total_inactive_file " };
	apply_memory_limit(limits, directory, "memory.limit_in_bytes", "memory.usage_in_bytes",
			   cache_keys);
}

static void read_v2(const char *directory, struct bc_cgroup_limits *limits)
{
	static const char *const cache_keys[] = { "active_file ", "inactive_file " };
	uint64_t quota, period;
	if (read_number(directory, "cpu.max", "", 0, &quota) &&
	    read_number(directory, "cpu.max", "", 1, &period))
		apply_cpu_quota(limits, quota, period);
	apply_memory_limit(limits, directory, "memory.max", "memory.current", cache_keys);
	apply_memory_limit(limits, directory, "memory.high", "memory.current", cache_keys);
}

/* Modifies list, which is separated by commas. */
static bool contains_item(char *list, const char *item)
{
	while (list)
		if (strcmp(strsep(&list, ","), item) == 0)
			return true;
	return false;
}

/* Each line of the file is ID:CONTROLLERS:PATH. */
static bool find_group(const char *proc_directory, const char *controller,
		       char group[static PATH_MAX])
{
	FILE *file = open_file(proc_directory, "cgroup");
	if (!file)
		return false;
	char line[MAX_LINE_BYTES];
	bool found = false;
	while (!found && fgets(line, sizeof line, file)) {
		char *cursor = line;
		strsep(&cursor, ":");
		found = contains_item(strsep(&cursor, ":"), controller) && cursor &&
			snprintf(group, PATH_MAX, "%s", strsep(&cursor, "\n")) < PATH_MAX;
	}
	(void)fclose(file);
	return found;
}

/* mountinfo writes whitespace and backslashes as \ooo. */
static void unescape_path(char *path)
{
	const char *source = path;
	for (; *source; path++) {
		if (*source == '\\' && strspn(source + 1, "01234567") >= 3) {
			*path = (char)((source[1] & 7) << 6 | (source[2] & 7) << 3 |
				       (source[3] & 7));
			source += 4;
		} else {
			*path = *source++;
		}
	}
	*path = '\0';
}

/* If line, from mountinfo, mounts a part of controller's hierarchy that contains group, writes the
 * group's directory and returns the length of the mount point in it. Otherwise returns 0. */
static size_t match_mount(char *line, const char *controller, const char *group,
			  char directory[static PATH_MAX])
{
	char *cursor = strstr(line, " - ");
	if (!cursor)
		return 0;
	cursor += strlen(" - ");
	if (strcmp(strsep(&cursor, " "), *controller ? "cgroup" : "cgroup2") != 0)
		return 0;
	strsep(&cursor, " ");
	if (*controller && !contains_item(strsep(&cursor, "\n"), controller))
		return 0;
	for (int i = 0; i < 3; i++)
		strsep(&line, " ");
	char *root = strsep(&line, " "), *mount_point = strsep(&line, " ");
	if (!mount_point)
		return 0;
	unescape_path(root);
	unescape_path(mount_point);
	size_t root_length = strcmp(root, "/") == 0 ? 0 : strlen(root);
	if (strncmp(group, root, root_length) != 0 || !strchr("/", group[root_length]) ||
	    snprintf(directory, PATH_MAX, "%s%s", mount_point, group + root_length) >= PATH_MAX)
		return 0;
	return strlen(mount_point);
}

static void read_hierarchy(const char *proc_directory, struct hierarchy hierarchy,
			   struct bc_cgroup_limits *limits)
{
	char group[PATH_MAX], directory[PATH_MAX], line[MAX_LINE_BYTES];
	FILE *file = find_group(proc_directory, hierarchy.controller, group)
			     ? open_file(proc_directory, "mountinfo")
			     : nullptr;
	if (!file)
		return;
	size_t mount_length = 0;
	while (!mount_length && fgets(line, sizeof line, file))
		mount_length = match_mount(line, hierarchy.controller, group, directory);
	(void)fclose(file);
	if (!mount_length)
		return;
	for (char *end = strchr(directory, '\0'); end;
	     end = strrchr(directory + mount_length, '/')) {
		*end = '\0';
		hierarchy.read_limits(directory, limits);
	}
}

struct bc_cgroup_limits bc_cgroup_read_limits(const char *proc_directory)
{
	const struct hierarchy hierarchies[] = { { "", read_v2 },
						 { "cpu", read_v1_cpu },
						 { "memory", read_v1_memory } };
	struct bc_cgroup_limits limits = { BC_CGROUP_UNLIMITED, BC_CGROUP_UNLIMITED,
					   BC_CGROUP_UNLIMITED };
	for (size_t i = 0; i < BC_COUNT(hierarchies); i++)
		read_hierarchy(proc_directory, hierarchies[i], &limits);
	return limits;
}

int bc_get_cpu_count(void)
{
	cpu_set_t cpus;
	int count = sched_getaffinity(0, sizeof cpus, &cpus) ? 1 : CPU_COUNT(&cpus);
	uint64_t quota = bc_cgroup_read_limits(BC_PROC_SELF).cpu_count;
	return (int)BC_MIN((uint64_t)BC_MIN(count, BC_MAX_THREADS), quota);
}
