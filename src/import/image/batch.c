/* Reads and decodes the requested images, on all threads. */
#include "import/image/request.h"

#include "base/pages.h"
#include "model/texture.h"

#include <semaphore.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

/* Enough for the header of most images. */
#define PREFIX_SIZE 16384
#define POLL_INTERVAL_NS 20'000'000

struct batch {
	struct bc_import *import;
	struct bc_image_request **queue;
	size_t count;
	atomic_size_t started_count, finished_count;
	atomic_int status; /* a failure stops every thread */
	sem_t all_finished;
};

void bc_image_request_fail(struct bc_image_request *request, int err, const struct bc_error *error)
{
	request->status = err;
	snprintf(request->cause, sizeof request->cause, "%.*s", (int)sizeof request->cause - 1,
		 error->message);
}

/* Sets request->size for a whole file, and reads size bytes from the image's start. */
static int read_source(const struct bc_import *import, struct bc_image_request *request, void *out,
		       size_t size, struct bc_error *error)
{
	struct bc_file file;
	if (!request->path)
		return bc_file_read(&import->file, request->offset, out, size, error);
	BC_TRY(bc_file_open(&file, request->path, error));
	if (request->source == BC_IMAGE_SOURCE_FILE)
		request->size = file.size;
	int err = bc_file_read(&file, request->offset, out, size, error);
	bc_file_close(&file);
	return err;
}

/* Reads the header, or decodes if decoder has an output. A file's bytes are held only meanwhile. */
static int run_decoder(const struct bc_import *import, struct bc_image_request *request,
		       uint64_t max_size, struct bc_image_decoder *decoder)
{
	uint8_t *block = nullptr;
	decoder->size = (size_t)BC_MIN(request->size, max_size);
	decoder->bytes = (const uint8_t *)request->bytes.data;
	int err = 0;
	if (request->source != BC_IMAGE_SOURCE_BYTES) {
		decoder->bytes = block = bc_pages_allocate(decoder->size);
		err = block ? read_source(import, request, block, decoder->size, decoder->error)
			    : bc_fail_memory(decoder->error);
	}
	if (err == 0)
		err = decoder->output.image ? bc_image_decode(decoder)
					    : bc_image_read_header(decoder, request->size);
	bc_pages_free(block, decoder->size);
	return err;
}

static int read_header(struct bc_import *import, struct bc_image_request *request)
{
	struct bc_image_decoder decoder = { .error = import->error };
	if (request->source == BC_IMAGE_SOURCE_FILE)
		BC_TRY(read_source(import, request, nullptr, 0, import->error));
	if (request->source != BC_IMAGE_SOURCE_BYTES)
		BC_TRY(bc_import_charge_budget(import, request->size));
	int err = run_decoder(import, request, PREFIX_SIZE, &decoder);
	if (err == -EINVAL && request->size > PREFIX_SIZE) {
		BC_TRY(bc_memory_budget_charge(&import->mesh.budget, request->size, import->error));
		err = run_decoder(import, request, SIZE_MAX, &decoder);
	}
	request->header = decoder.header;
	return err;
}

void bc_image_request_read_header(struct bc_import *import, struct bc_image_request *request)
{
	int err = read_header(import, request);
	if (err)
		bc_image_request_fail(request, err, import->error);
}

static bool is_running(void *context)
{
	struct batch *batch = context;
	return atomic_load(&batch->status) == 0;
}

/* Only the loading thread may call the progress callback. */
static bool report_progress(void *context)
{
	struct batch *batch = context;
	if (is_running(batch))
		batch->status = bc_import_report_texture_progress(
			batch->import, batch->finished_count, batch->count);
	return is_running(batch);
}

static void decode_request(struct batch *batch, struct bc_image_request *request, int worker)
{
	struct bc_error error = { "" };
	struct bc_image_decoder decoder = {
		.error = &error,
		.header = request->header,
		.output = { .image = &request->image,
			    .srgb = request->srgb,
			    .uses_alpha = request->alpha_uses > BC_ALPHA_USE_IGNORED },
		.should_continue = worker == 0 ? report_progress : is_running,
		.context = batch,
	};
	if (!decoder.should_continue(batch))
		return;
	int err = bc_image_init(
		&request->image, bc_get_level_side(request->header.width, request->skipped_levels),
		bc_get_level_side(request->header.height, request->skipped_levels), &error);
	if (err == 0)
		err = run_decoder(batch->import, request, SIZE_MAX, &decoder);
	if (err)
		bc_image_request_fail(request, err, &error);
	bc_bytes_finish(&request->bytes);
	request->awaits_mipmaps = err == 0 && request->alpha_uses == BC_ALPHA_USE_IGNORED;
}

/* A codec uses one thread, so the others would idle until the last image is decoded. They do the
 * builder's work on the finished images meanwhile. */
static void generate_mipmaps_while_idle(struct batch *batch, int worker)
{
	for (size_t i = 0; i < batch->count && batch->finished_count < batch->count; i++) {
		struct bc_image_request *request = batch->queue[i];
		if ((worker == 0 ? report_progress(batch) : is_running(batch)) &&
		    atomic_exchange(&request->awaits_mipmaps, false))
			bc_image_generate_mipmaps(&request->image, request->srgb);
	}
}

/* Keeps the progress callback going, and so cancellation, while other threads finish. */
static void wait_for_workers(struct batch *batch)
{
	while (atomic_load(&batch->finished_count) < batch->count && report_progress(batch)) {
		struct timespec deadline;
		clock_gettime(CLOCK_REALTIME, &deadline);
		deadline.tv_nsec += POLL_INTERVAL_NS;
		deadline.tv_sec += deadline.tv_nsec / 1'000'000'000;
		deadline.tv_nsec %= 1'000'000'000;
		sem_timedwait(&batch->all_finished, &deadline);
	}
}

static void drain_queue(void *context, [[maybe_unused]] size_t job, int worker)
{
	struct batch *batch = context;
	for (size_t i; (i = atomic_fetch_add(&batch->started_count, 1)) < batch->count;) {
		decode_request(batch, batch->queue[i], worker);
		if (atomic_fetch_add(&batch->finished_count, 1) + 1 == batch->count)
			sem_post(&batch->all_finished);
	}
	generate_mipmaps_while_idle(batch, worker);
	if (worker == 0)
		wait_for_workers(batch);
}

/* A codec's time grows with both the pixels and the compressed bytes. */
static uint64_t estimate_cost(const struct bc_image_request *request)
{
	return (uint64_t)request->header.width * request->header.height + 4 * request->size;
}

static int compare_by_descending_cost(const void *first, const void *second)
{
	uint64_t a = estimate_cost(*(struct bc_image_request *const *)first);
	uint64_t b = estimate_cost(*(struct bc_image_request *const *)second);
	return (a < b) - (a > b);
}

int bc_decode_image_requests(struct bc_import *import, int thread_count)
{
	size_t request_count = import->textures.requests.count;
	struct batch batch = { .import = import, .queue = calloc(request_count, sizeof(void *)) };
	if (!batch.queue)
		return bc_fail_memory(import->error);
	for (size_t i = 0; i < request_count; i++) {
		struct bc_image_request *request = bc_get_image_request(import, i);
		if (bc_image_request_is_live(request) &&
		    request->source != BC_IMAGE_SOURCE_COMPOSITE)
			batch.queue[batch.count++] = request;
	}
	/* The longest jobs go first, so that the threads finish together. */
	qsort(batch.queue, batch.count, sizeof(void *), compare_by_descending_cost);
	sem_init(&batch.all_finished, 0, 0);
	bc_workers_run(import->mesh.workers, drain_queue, &batch,
		       BC_MIN((size_t)thread_count, batch.count));
	sem_destroy(&batch.all_finished);
	free(batch.queue);
	return batch.status;
}
