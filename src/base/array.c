#include "base/array.h"

#include "base/common.h"

bool bc_array_reserve(struct bc_array *array, size_t count, size_t size)
{
	size_t capacity = array->bytes / size;
	if (array->data && count <= capacity)
		return true;
	capacity = BC_MAX(count, 2 * capacity);
	void *data = bc_block_grow(array->data, capacity, size);
	if (!data)
		return false;
	array->data = data;
	array->bytes = capacity * size;
	return true;
}

void bc_array_finish(struct bc_array *array)
{
	bc_block_free(array->data);
	*array = (struct bc_array){};
}
