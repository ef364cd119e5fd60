/* A growable array. All zeros is an empty one. */
#ifndef BC_BASE_ARRAY_H
#define BC_BASE_ARRAY_H

#include <barecube/base.h>

#include "base/block.h"

struct bc_array {
	void *data;   /* a block: see block.h */
	size_t count; /* of elements; the owner may lower it */
	size_t bytes; /* capacity */
};

/* Ensures capacity for count elements of size bytes in total. Returns false when out of memory. */
bool bc_array_reserve(struct bc_array *array, size_t count, size_t size);
/* Frees the elements and leaves the array empty. */
void bc_array_finish(struct bc_array *array);

/* Appends count elements of size bytes and returns the first, or nullptr when out of memory. They
 * are zeroed, unless array->count was lowered past them. */
static inline void *bc_array_append(struct bc_array *array, size_t count, size_t size)
{
	size_t new_count, new_bytes;
	if (__builtin_add_overflow(array->count, count, &new_count) ||
	    __builtin_mul_overflow(new_count, size, &new_bytes))
		return nullptr;
	if ((new_bytes > array->bytes || !array->data) && !bc_array_reserve(array, new_count, size))
		return nullptr;
	array->count = new_count;
	return (char *)array->data + (new_count - count) * size;
}

/* Appends one element of type, given as its initializer. Evaluates to false when out of memory. */
#define BC_ARRAY_PUSH(array, type, ...)                                                            \
	({                                                                                         \
		type element_ = __VA_ARGS__;                                                       \
		void *slot_ = bc_array_append(array, 1, sizeof element_);                          \
		if (slot_)                                                                         \
			__builtin_memcpy(slot_, &element_, sizeof element_);                       \
		(bool)slot_;                                                                       \
	})

#endif
