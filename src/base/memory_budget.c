#include "base/memory_budget.h"

#include "base/cgroup.h"
#include "base/clock.h"
#include "base/common.h"
#include "base/message.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* A load this small is never measured, which keeps start-up quick. */
#define UNCHECKED_SIZE BC_MIB
/* Charges are estimates, so this much of them forces a measurement. */
#define MAX_UNMEASURED_SIZE (8 * BC_MIB)
#define POLL_INTERVAL (BC_SECOND / 200)
#define UNLIMITED (UINT64_MAX / 2)

/* Reads a line such as "MemAvailable: 1234 kB" from a file in /proc. */
static bool read_size_field(const char *path, const char *key, uint64_t *size)
{
	char text[4096];
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return false;
	ssize_t length = read(fd, text, sizeof text - 1);
	close(fd);
	text[BC_MAX(length, 0)] = 0;
	const char *field = strstr(text, key);
	if (field)
		*size = strtoull(field + strlen(key), nullptr, 10) << 10;
	return field;
}

/* An eighth is left to the kernel and other processes. */
static uint64_t get_system_headroom(void)
{
	uint64_t size = UNLIMITED;
	read_size_field("/proc/meminfo", "\nMemAvailable:", &size);
	struct bc_cgroup_limits cgroup = bc_cgroup_read_limits(BC_PROC_SELF);
	return BC_MIN(size, cgroup.available_memory_bytes) / 8 * 7;
}

uint64_t bc_memory_budget_get_available(struct bc_memory_budget *budget)
{
	/* Without /proc, the charges stand in for the measurement. */
	budget->resident += budget->unmeasured;
	budget->unmeasured = 0;
	read_size_field(BC_PROC_SELF "/status", "\nVmRSS:", &budget->resident);
	if (budget->limit == 0)
		budget->limit = budget->resident + get_system_headroom();
	return budget->limit - BC_MIN(budget->resident, budget->limit);
}

int bc_memory_budget_fail(const struct bc_memory_budget *budget, uint64_t size,
			  struct bc_error *error)
{
	uint64_t required = BC_DIVIDE_UP(budget->resident + size, BC_MIB);
	return bc_fail(error, -ENOBUFS,
		       "loading needs at least %llu MiB of memory, but the limit is %llu MiB",
		       (unsigned long long)required, (unsigned long long)(budget->limit / BC_MIB));
}

int bc_memory_budget_charge(struct bc_memory_budget *budget, uint64_t size, struct bc_error *error)
{
	uint64_t charged = budget->unmeasured + size;
	bool surely_fits = budget->resident ? charged <= MAX_UNMEASURED_SIZE &&
						      budget->resident + charged <= budget->limit
					    : charged <= UNCHECKED_SIZE;
	/* Near the limit, a margin keeps each small charge from taking a measurement. */
	if (!surely_fits && size + UNCHECKED_SIZE > bc_memory_budget_get_available(budget))
		return bc_memory_budget_fail(budget, size + UNCHECKED_SIZE, error);
	budget->unmeasured += size;
	return 0;
}

int bc_memory_budget_poll(struct bc_memory_budget *budget, struct bc_error *error)
{
	int64_t now = bc_get_monotonic_time();
	if (now < budget->next_poll_time)
		return 0;
	bool is_first = budget->next_poll_time == 0;
	budget->next_poll_time = now + POLL_INTERVAL;
	if (is_first || bc_memory_budget_get_available(budget) > 0)
		return 0;
	return bc_memory_budget_fail(budget, 1, error);
}
