/* Allocations of any size: small ones come from the heap, large ones from mmap(). */
#ifndef BC_BASE_BLOCK_H
#define BC_BASE_BLOCK_H

#include <stddef.h>

/* Returns count * size zeroed bytes aligned to a cache line, or nullptr when out of memory. */
void *bc_block_allocate(size_t count, size_t size);
/* Enlarges block, which may be nullptr, to count * size bytes; the added bytes are zeroed. Returns
 * the new address, or nullptr with block intact when out of memory. */
void *bc_block_grow(void *block, size_t count, size_t size);
/* The bytes that block occupies, or 0 for nullptr. */
size_t bc_block_get_size(const void *block);
/* Accepts nullptr. */
void bc_block_free(void *block);

#define BC_BLOCK_RELEASE(block) (bc_block_free(block), (block) = nullptr)

#endif
