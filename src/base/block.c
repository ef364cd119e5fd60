#include "base/block.h"

#include "base/pages.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define CACHE_LINE_BYTES 64
#define MIN_MAPPED_BYTES ((size_t)128 << 10)

/* Precedes each block. */
struct header {
	alignas(CACHE_LINE_BYTES) size_t total_bytes; /* including the header */
};

/* Returns 0 on overflow. */
static size_t get_total_bytes(size_t count, size_t size)
{
	size_t bytes;
	if (__builtin_mul_overflow(count, size, &bytes) ||
	    bytes > PTRDIFF_MAX - sizeof(struct header))
		return 0;
	return sizeof(struct header) + bytes;
}

static void *init_block(struct header *header, size_t total_bytes)
{
	if (!header)
		return nullptr;
	header->total_bytes = total_bytes;
	return header + 1;
}

void *bc_block_allocate(size_t count, size_t size)
{
	size_t total_bytes = get_total_bytes(count, size);
	if (total_bytes >= MIN_MAPPED_BYTES)
		return init_block(bc_pages_allocate(total_bytes), total_bytes);
	void *memory;
	if (!total_bytes || posix_memalign(&memory, CACHE_LINE_BYTES, total_bytes))
		return nullptr;
	return init_block(memset(memory, 0, total_bytes), total_bytes);
}

void *bc_block_grow(void *block, size_t count, size_t size)
{
	if (!block)
		return bc_block_allocate(count, size);
	struct header *header = (struct header *)block - 1;
	size_t total_bytes = get_total_bytes(count, size);
	if (total_bytes <= header->total_bytes)
		return total_bytes ? block : nullptr;
	if (header->total_bytes >= MIN_MAPPED_BYTES)
		return init_block(bc_pages_grow(header, header->total_bytes, total_bytes),
				  total_bytes);
	void *grown = bc_block_allocate(count, size);
	if (grown) {
		memcpy(grown, block, header->total_bytes - sizeof *header);
		free(header);
	}
	return grown;
}

size_t bc_block_get_size(const void *block)
{
	return block ? ((const struct header *)block - 1)->total_bytes : 0;
}

void bc_block_free(void *block)
{
	if (!block)
		return;
	struct header *header = (struct header *)block - 1;
	if (header->total_bytes < MIN_MAPPED_BYTES)
		free(header);
	else
		bc_pages_free(header, header->total_bytes);
}
