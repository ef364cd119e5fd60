#include "app/frame_writer.h"

#include "base/block.h"

#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

struct pending_write {
	pthread_t thread;
	struct bc_frame frame;
	char path[PATH_MAX];
	int result;
	struct bc_error error;
	uint8_t pixels[];
};

static void *run_write(void *argument)
{
	struct pending_write *write = argument;
	write->result = bc_frame_save(&write->frame, write->path, &write->error);
	return nullptr;
}

/* Reuses write, which is finished or nullptr: fresh pages would cost more than the copy. Returns
 * nullptr without the memory or a thread. */
static struct pending_write *start_write(struct pending_write *write, const struct bc_frame *frame,
					 const char *path)
{
	const size_t row_size = (size_t)frame->width * frame->format.bytes;
	const size_t size = sizeof *write + row_size * (size_t)frame->height;
	struct pending_write *grown = bc_block_grow(write, 1, size);
	if (!grown) {
		bc_block_free(write);
		return nullptr;
	}
	write = grown;
	for (size_t y = 0; y < (size_t)frame->height; y++)
		memcpy(write->pixels + y * row_size,
		       (const char *)frame->pixels + y * frame->stride, row_size);
	write->frame = *frame;
	write->frame.pixels = write->pixels;
	write->frame.stride = row_size;
	snprintf(write->path, sizeof write->path, "%s", path);
	if (pthread_create(&write->thread, nullptr, run_write, write) != 0)
		BC_BLOCK_RELEASE(write);
	return write;
}

/* Waits for the oldest write. Its slot becomes the newest, and keeps its memory. */
static int finish_oldest(struct frame_writer *writer, struct bc_error *error)
{
	struct pending_write **slot = &writer->pending[writer->oldest_index];
	writer->oldest_index = (writer->oldest_index + 1) % MAX_PENDING_WRITES;
	if (!*slot)
		return 0;
	pthread_join((*slot)->thread, nullptr);
	int result = (*slot)->result;
	if (result < 0 && error)
		*error = (*slot)->error;
	return result;
}

int frame_writer_submit(struct frame_writer *writer, const struct bc_frame *frame, const char *path,
			struct bc_error *error)
{
	struct pending_write **slot = &writer->pending[writer->oldest_index];
	int result = finish_oldest(writer, error);
	if (result < 0) {
		BC_BLOCK_RELEASE(*slot);
		return result;
	}
	*slot = start_write(*slot, frame, path);
	return *slot ? 0 : bc_frame_save(frame, path, error);
}

int frame_writer_flush(struct frame_writer *writer, struct bc_error *error)
{
	int first_result = 0;
	for (int i = 0; i < MAX_PENDING_WRITES; i++) {
		struct pending_write **slot = &writer->pending[writer->oldest_index];
		int result = finish_oldest(writer, first_result < 0 ? nullptr : error);
		BC_BLOCK_RELEASE(*slot);
		first_result = first_result < 0 ? first_result : result;
	}
	return first_result;
}
