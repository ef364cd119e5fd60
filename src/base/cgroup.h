/* The resource limits of the process's control group and its ancestors, in cgroup v1 and v2. */
#ifndef BC_BASE_CGROUP_H
#define BC_BASE_CGROUP_H

#include <stdint.h>

#define BC_CGROUP_UNLIMITED UINT64_MAX
#define BC_PROC_SELF "/proc/self"

/* Each is the tightest along the path to the root, or BC_CGROUP_UNLIMITED. */
struct bc_cgroup_limits {
	uint64_t cpu_count;    /* the CPU quota over its period, rounded up */
	uint64_t memory_bytes; /* the lower of the hard limit and the throttling limit */
	/* That limit less the group's usage, not counting page cache, which can be reclaimed. */
	uint64_t available_memory_bytes;
};

/* proc_directory holds the files cgroup and mountinfo: BC_PROC_SELF, except in tests. */
struct bc_cgroup_limits bc_cgroup_read_limits(const char *proc_directory);

/* The CPUs in the affinity mask, capped by the CPU quota: 1 to BC_MAX_THREADS. */
int bc_get_cpu_count(void);

#endif
