#include "base/pages.h"

#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define HUGE_PAGE_BYTES ((size_t)2 << 20)

void *bc_pages_reserve(size_t bytes)
{
	void *pages = mmap(nullptr, bytes ? bytes : 1, PROT_READ | PROT_WRITE,
			   MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	return pages == MAP_FAILED ? nullptr : pages;
}

void *bc_pages_allocate(size_t bytes)
{
	if (bytes < HUGE_PAGE_BYTES || bytes > SIZE_MAX - 2 * HUGE_PAGE_BYTES)
		return bc_pages_reserve(bytes);
	size_t page_bytes = (size_t)sysconf(_SC_PAGESIZE);
	bytes = (bytes + page_bytes - 1) / page_bytes * page_bytes;
	char *mapping = bc_pages_reserve(bytes + HUGE_PAGE_BYTES);
	if (!mapping)
		return nullptr;
	size_t padding = -(uintptr_t)mapping % HUGE_PAGE_BYTES;
	if (padding)
		munmap(mapping, padding);
	munmap(mapping + padding + bytes, HUGE_PAGE_BYTES - padding);
	madvise(mapping + padding, bytes, MADV_HUGEPAGE);
	return mapping + padding;
}

void *bc_pages_grow(void *pages, size_t old_bytes, size_t new_bytes)
{
#ifdef __SANITIZE_THREAD__
	/* ThreadSanitizer does not intercept mremap, and would report a reused address as a race.
	 */
	void *grown = bc_pages_allocate(new_bytes);
	if (grown) {
		memcpy(grown, pages, old_bytes);
		bc_pages_free(pages, old_bytes);
	}
	return grown;
#else
	pages = mremap(pages, old_bytes, new_bytes, MREMAP_MAYMOVE);
	if (pages == MAP_FAILED)
		return nullptr;
	if (new_bytes >= HUGE_PAGE_BYTES)
		madvise(pages, new_bytes, MADV_HUGEPAGE);
	return pages;
#endif
}

void bc_pages_populate([[maybe_unused]] void *start, [[maybe_unused]] size_t bytes)
{
#ifdef MADV_POPULATE_WRITE
	const size_t offset = (uintptr_t)start % (size_t)sysconf(_SC_PAGESIZE);
	madvise((char *)start - offset, bytes + offset, MADV_POPULATE_WRITE);
#endif
}

void bc_pages_free(void *pages, size_t bytes)
{
	if (pages)
		munmap(pages, bytes ? bytes : 1);
}
