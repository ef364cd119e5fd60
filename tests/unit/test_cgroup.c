/* Reading cgroup limits, from a directory that stands in for /proc/self and /sys/fs/cgroup. */
#include "base/cgroup.h"

#include <ftw.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cmocka.h>

static char directory[64];

static int enter_directory(void **)
{
	strcpy(directory, "/tmp/barecube-cgroup-XXXXXX");
	return mkdtemp(directory) ? chdir(directory) : -1;
}

static int remove_entry(const char *path, const struct stat *, int, struct FTW *)
{
	return remove(path);
}

static int remove_directory(void **)
{
	return chdir("/") || nftw(directory, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

static void write_file(const char *path, const char *text)
{
	for (const char *slash = path; (slash = strchr(slash + 1, '/'));) {
		char parent[128];
		snprintf(parent, sizeof parent, "%.*s", (int)(slash - path), path);
		mkdir(parent, 0700);
	}
	FILE *file = fopen(path, "w");
	assert_non_null(file);
	fputs(text, file);
	fclose(file);
}

static void v2_takes_the_tightest_limit_among_ancestors(void **)
{
	write_file("cgroup", "0::/kiosk.slice/barecube.service\n");
	write_file("mountinfo", "22 1 8:1 / / rw shared:1 - ext4 /dev/sda1 rw\n"
				"30 22 0:26 / the\\040root rw shared:9 - cgroup2 cgroup2 rw\n");
	write_file("the root/kiosk.slice/cpu.max", "125000 50000\n");
	write_file("the root/kiosk.slice/memory.max", "9000\n");
	write_file("the root/kiosk.slice/memory.current", "8000\n");
	write_file("the root/kiosk.slice/memory.stat",
		   "anon 1\ninactive_file 200\nactive_file 300\n");
	write_file("the root/kiosk.slice/barecube.service/cpu.max", "max 100000\n");
	write_file("the root/kiosk.slice/barecube.service/memory.max", "max\n");
	write_file("the root/kiosk.slice/barecube.service/memory.high", "5000\n");
	write_file("cpu.max", "1 100000\n"); /* above the mount point */
	struct bc_cgroup_limits limits = bc_cgroup_read_limits(".");
	assert_int_equal(limits.cpu_count, 3);
	assert_int_equal(limits.memory_bytes, 5000);
	assert_int_equal(limits.available_memory_bytes, 1500);
}

/* Without a cgroup namespace, a container sees its group's path and mounts only that subtree. */
static void v1_finds_each_controller_under_a_subtree_mount(void **)
{
	write_file("cgroup", "5:cpuset:/other\n4:cpu,cpuacct:/docker/a/job\n3:memory:/docker/a\n");
	write_file("mountinfo", "1 1 0:1 / cpuset rw - cgroup cgroup rw,cpuset\n"
				"2 1 0:2 /docker/a/j wrong rw - cgroup cgroup rw,cpu,cpuacct\n"
				"3 1 0:2 /docker/a cpu rw - cgroup cgroup rw,cpu,cpuacct\n"
				"4 1 0:3 /docker/a memory rw - cgroup cgroup rw,memory\n");
	write_file("cpu/job/cpu.cfs_quota_us", "-1\n");
	write_file("cpu/job/cpu.cfs_period_us", "100000\n");
	write_file("cpu/cpu.cfs_quota_us", "20000\n");
	write_file("cpu/cpu.cfs_period_us", "100000\n");
	write_file("memory/memory.limit_in_bytes", "4096\n");
	write_file("memory/memory.usage_in_bytes", "5000\n");
	struct bc_cgroup_limits limits = bc_cgroup_read_limits(".");
	assert_int_equal(limits.cpu_count, 1);
	assert_int_equal(limits.memory_bytes, 4096);
	assert_int_equal(limits.available_memory_bytes, 0);
	write_file("memory/memory.limit_in_bytes", "9223372036854771712\n");
	assert_int_equal(bc_cgroup_read_limits(".").memory_bytes, BC_CGROUP_UNLIMITED);
}

static void missing_or_malformed_files_mean_no_limit(void **)
{
	assert_int_equal(bc_cgroup_read_limits(".").cpu_count, BC_CGROUP_UNLIMITED);
	write_file("cgroup", "\nnonsense\n0:\n0::/\n");
	write_file("mountinfo", " - \n - cgroup2\n1 1 0:1 / root rw - cgroup2 none rw\n");
	write_file("root/cpu.max", "100 0\n");
	assert_int_equal(bc_cgroup_read_limits(".").cpu_count, BC_CGROUP_UNLIMITED);
	write_file("root/cpu.max", "200 100\n");
	assert_int_equal(bc_cgroup_read_limits(".").cpu_count, 2);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, enter_directory, remove_directory)

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(v2_takes_the_tightest_limit_among_ancestors),
		TEST(v1_finds_each_controller_under_a_subtree_mount),
		TEST(missing_or_malformed_files_mean_no_limit),
	};
	return cmocka_run_group_tests(tests, nullptr, nullptr);
}
