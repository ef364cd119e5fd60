/* Queries that run for each frame, and so use only integers. */
#include "model/toolpath/toolpath.h"

#include "base/common.h"

#include <stdlib.h>

/* Counts the values below limit, in an ascending array whose elements are stride words apart. */
static uint32_t count_below(const uint32_t *values, size_t stride, uint32_t count, uint64_t limit)
{
	uint32_t low = 0;
	for (uint32_t high = count; low < high;) {
		const uint32_t middle = low + (high - low) / 2;
		if (values[middle * stride] < limit)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

uint32_t bc_toolpath_count_printed(const struct bc_toolpath *toolpath, bc_fixed progress)
{
	const uint64_t offset =
		((uint64_t)BC_CLAMP(progress, 0, BC_ONE) * toolpath->file_size + BC_ONE / 2) >> 32;
	return count_below(toolpath->geometry.data + BC_SEGMENT_FILE_OFFSET, BC_SEGMENT_WORDS,
			   toolpath->segment_count, offset + 1);
}

struct bc_vec3 bc_toolpath_get_nozzle_position(const struct bc_toolpath *toolpath,
					       uint32_t printed_count)
{
	const struct bc_segment *segment =
		bc_toolpath_get_segments(toolpath) + BC_MAX(printed_count, 1) - 1;
	const int first_word = printed_count ? BC_SEGMENT_END_X : BC_SEGMENT_START_X;
	bc_fixed position[3];
	for (int axis = 0; axis < 3; axis++)
		position[axis] =
			bc_segment_get_coordinate(segment, first_word + axis) * BC_ONE / 1000;
	return (struct bc_vec3){ position[0], position[1], position[2] };
}

uint32_t bc_toolpath_find_layer(const struct bc_toolpath *toolpath, uint32_t printed_count)
{
	return count_below(toolpath->layer_starts, 1, toolpath->layer_count, printed_count);
}

void bc_toolpath_destroy(struct bc_toolpath *toolpath)
{
	if (!toolpath)
		return;
	bc_geometry_finish(&toolpath->geometry);
	bc_block_free(toolpath->materials);
	bc_block_free(toolpath->layer_starts);
	bc_model_destroy(toolpath->bed);
	bc_model_destroy(toolpath->nozzle);
	free(toolpath);
}
