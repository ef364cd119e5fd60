/* A requested image, on its way through textures.c, plan.c and batch.c. */
#ifndef BC_IMPORT_IMAGE_REQUEST_H
#define BC_IMPORT_IMAGE_REQUEST_H

#include "import/image/decoder.h"
#include "import/image/textures.h"

#include <stdatomic.h>

enum bc_image_source {
	BC_IMAGE_SOURCE_MISSING,
	BC_IMAGE_SOURCE_BYTES,
	BC_IMAGE_SOURCE_FILE,  /* all of the file at path */
	BC_IMAGE_SOURCE_RANGE, /* of the file at path, or of the model's own */
	BC_IMAGE_SOURCE_COMPOSITE,
};

enum {
	BC_ALPHA_USE_IGNORED = 1 << 0,
	BC_ALPHA_USE_BLENDED = 1 << 1,
	BC_ALPHA_USE_FIRST_CUTOFF = 1 << 2, /* and the bits above, by a hash of the cutoff */
};

struct bc_image_request {
	char name[128];
	enum bc_image_source source;
	struct bc_bytes bytes;
	char *path;
	uint64_t offset, size;
	uint32_t color_input, mask_input;  /* of a composite */
	uint32_t color_below, color_above; /* of a composite without a mask */
	bool may_be_height_map;

	bool is_sampled, is_input; /* by a material; of a sampled composite */
	bool is_base_color, srgb;
	uint32_t alpha_uses; /* a bit for each way that materials use its alpha, which may need a
				copy */
	struct bc_image_header header;
	int skipped_levels; /* the largest mip levels, dropped to fit the limits */

	struct bc_image image;
	atomic_bool awaits_mipmaps; /* it is decoded, and an idle thread may generate them */
	int status;
	char cause[240];
	uint32_t mesh_index;
};

static inline struct bc_image_request *bc_get_image_request(const struct bc_import *import,
							    size_t index)
{
	struct bc_image_request *requests = import->textures.requests.data;
	return requests ? requests + index : nullptr;
}

/* Whether it is needed and has not failed. */
static inline bool bc_image_request_is_live(const struct bc_image_request *request)
{
	return (request->is_sampled || request->is_input) && request->status == 0;
}

static inline size_t bc_get_level_side(size_t side, int level)
{
	return BC_MAX(side >> level, 1);
}

/* Records the failure that err and error describe. */
void bc_image_request_fail(struct bc_image_request *request, int err, const struct bc_error *error);

/* plan.c: sets each request's skipped_levels, and how many threads may decode at once. */
int bc_plan_texture_memory(struct bc_import *import, int *thread_count);

/* batch.c. The first sets the request's header or status, the second each image or status. */
void bc_image_request_read_header(struct bc_import *import, struct bc_image_request *request);
int bc_decode_image_requests(struct bc_import *import, int thread_count);

#endif
