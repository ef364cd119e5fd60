/* The memory backend: double-buffered like a page-flipping device, and unpaced. */
#include "display/backend.h"

#include "base/common.h"
#include "base/message.h"
#include "base/pages.h"

#define CACHE_LINE 64

struct memory {
	struct bc_backend backend;
	void *buffers[2];
	size_t stride, buffer_size;
	int back;
};

static int memory_scan(struct bc_backend *backend, enum bc_scan_depth, struct bc_error *error)
{
	struct memory *memory = (struct memory *)backend;
	if (backend->screen_count > 0)
		return 0;
	const struct bc_display_options *options = &backend->context->options;
	struct bc_screen screen = {
		.name = "memory",
		.width = options->width ? options->width : 1920,
		.height = options->height ? options->height : 1080,
		.format = options->format,
		.buffer_count = BC_COUNT(memory->buffers),
	};
	if (screen.format.bytes == 0)
		bc_format_from_name("xrgb8888", &screen.format);
	size_t row = (size_t)screen.width * screen.format.bytes;
	memory->stride = BC_DIVIDE_UP(row, CACHE_LINE) * CACHE_LINE;
	memory->buffer_size = memory->stride * (size_t)screen.height;
	for (size_t i = 0; i < BC_COUNT(memory->buffers); i++) {
		memory->buffers[i] = bc_pages_allocate(memory->buffer_size);
		if (!memory->buffers[i])
			return bc_fail_memory(error);
	}
	backend->screens[0] = screen;
	backend->screen_count = 1;
	backend->changed = true;
	return 0;
}

static void memory_close(struct bc_backend *backend)
{
	struct memory *memory = (struct memory *)backend;
	for (size_t i = 0; i < BC_COUNT(memory->buffers); i++)
		bc_pages_free(memory->buffers[i], memory->buffer_size);
}

static int memory_acquire(struct bc_backend *backend, [[maybe_unused]] int screen,
			  struct bc_frame *frame)
{
	struct memory *memory = (struct memory *)backend;
	frame->pixels = memory->buffers[memory->back];
	frame->stride = memory->stride;
	return 0;
}

static int memory_present(struct bc_backend *backend, [[maybe_unused]] int screen, struct bc_rect,
			  struct bc_error *)
{
	((struct memory *)backend)->back ^= 1;
	return 0;
}

const struct bc_backend_ops bc_memory_ops = {
	.output = BC_OUTPUT_MEMORY,
	.size = sizeof(struct memory),
	.scan = memory_scan,
	.close = memory_close,
	.acquire = memory_acquire,
	.present = memory_present,
};
