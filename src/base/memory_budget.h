/* Keeps a load within a bound on the resident size of the process.
 *
 * Large allocations are charged before they are made. Nothing is credited when it is freed: if the
 * charges would pass the limit, the resident size is measured and replaces them. So the budget also
 * covers fragmentation, other libraries and whatever else the process holds. */
#ifndef BC_BASE_MEMORY_BUDGET_H
#define BC_BASE_MEMORY_BUDGET_H

#include <barecube/base.h>

#define BC_MIB ((uint64_t)1 << 20)

/* For one thread. Zero-initialized, it follows the memory that the system and cgroup have left. */
struct bc_memory_budget {
	uint64_t limit;      /* bytes; 0 until it has been derived from the system */
	uint64_t resident;   /* at the last measurement */
	uint64_t unmeasured; /* charged since then */
	int64_t next_poll_time;
};

/* Returns 0, or -ENOBUFS if size more bytes do not fit. */
int bc_memory_budget_charge(struct bc_memory_budget *budget, uint64_t size, struct bc_error *error);
/* Call often, to catch allocations that are not charged. Returns 0 or -ENOBUFS. */
int bc_memory_budget_poll(struct bc_memory_budget *budget, struct bc_error *error);
/* Measures the resident size, and returns how much more fits. */
uint64_t bc_memory_budget_get_available(struct bc_memory_budget *budget);
/* Describes the failure to fit size more bytes, and returns -ENOBUFS. */
int bc_memory_budget_fail(const struct bc_memory_budget *budget, uint64_t size,
			  struct bc_error *error);

#endif
