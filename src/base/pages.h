/* Large zeroed allocations from mmap(). Only touched pages are resident, and freeing returns them
 * to the kernel, so a process that cycles through models for months does not grow. */
#ifndef BC_BASE_PAGES_H
#define BC_BASE_PAGES_H

#include <stddef.h>

/* For sparsely used memory. Like the next two, returns nullptr when out of memory. */
void *bc_pages_reserve(size_t bytes);
/* For densely used memory: on huge pages, for fewer page faults and TLB misses. */
void *bc_pages_allocate(size_t bytes);
/* Enlarges densely used memory without copying it. After a failure, pages is intact. */
void *bc_pages_grow(void *pages, size_t old_bytes, size_t new_bytes);
/* A hint: takes the page faults of a range on the calling thread. It changes no contents, so
 * another thread may write to the range, or move it. */
void bc_pages_populate(void *start, size_t bytes);
/* bytes is the size that was requested. Accepts nullptr. */
void bc_pages_free(void *pages, size_t bytes);

#endif
