/* Fits the textures into the size limit and the memory budget by dropping their largest mip levels.
 */
#include "import/image/request.h"

/* No image is reduced below this; the model is rejected instead. */
#define MIN_TEXEL_CAP (64 * 64)
#define MAX_TEXEL_CAP ((uint64_t)BC_MAX_TEXTURE_SIZE * BC_MAX_TEXTURE_SIZE)
/* Left for the renderer and its frame buffers. */
#define DRAWING_SIZE (12 * BC_MIB)
#define SAFETY_MARGIN (2 * BC_MIB)
/* A codec's row buffers, and the downsampler's. */
#define WORKING_SIZE_PER_COLUMN 64

static uint64_t count_texels(const struct bc_image_request *request, int level)
{
	return (uint64_t)bc_get_level_side(request->header.width, level) *
	       bc_get_level_side(request->header.height, level);
}

static uint64_t get_texture_size(const struct bc_image_request *request, int level)
{
	uint64_t copy_count = (uint64_t)BC_MAX(__builtin_popcount(request->alpha_uses), 1);
	return copy_count *
	       bc_image_get_memory_size(bc_get_level_side(request->header.width, level),
					bc_get_level_side(request->header.height, level));
}

/* What decoding holds beside the texture. */
static uint64_t get_working_size(const struct bc_image_request *request)
{
	return request->header.working_size + WORKING_SIZE_PER_COLUMN * request->header.width +
	       (request->source == BC_IMAGE_SOURCE_BYTES ? 0 : request->size);
}

#define FOR_EACH_LIVE_REQUEST(request, import)                                                     \
	for (struct bc_image_request * (request) = bc_get_image_request(import, 0);                \
	     (request) < bc_get_image_request(import, (import)->textures.requests.count);          \
	     (request)++)                                                                          \
		if (bc_image_request_is_live(request))

static int get_min_skipped_levels(const struct bc_import *import,
				  const struct bc_image_request *request)
{
	const uint64_t max_size = (uint64_t)import->mesh.options.max_texture_size;
	const size_t size = BC_MAX(request->header.width, request->header.height);
	int level = 0;
	while (max_size && size >> level > max_size)
		level++;
	return level;
}

/* Reduces every image to at most texel_cap, and returns the total size. */
static uint64_t apply_texel_cap(struct bc_import *import, uint64_t texel_cap)
{
	uint64_t size = 0;
	FOR_EACH_LIVE_REQUEST (request, import) {
		request->skipped_levels = get_min_skipped_levels(import, request);
		while (count_texels(request, request->skipped_levels) > texel_cap)
			request->skipped_levels++;
		size += get_texture_size(request, request->skipped_levels);
	}
	return size;
}

/* Gives one level back to each image that it fits, and returns what is left of spare_size. */
static uint64_t restore_levels(struct bc_import *import, bool base_color, uint64_t spare_size)
{
	FOR_EACH_LIVE_REQUEST (request, import) {
		int level = request->skipped_levels;
		if (level == get_min_skipped_levels(import, request) ||
		    request->is_base_color != base_color)
			continue;
		uint64_t growth =
			get_texture_size(request, level - 1) - get_texture_size(request, level);
		if (growth <= spare_size) {
			spare_size -= growth;
			request->skipped_levels--;
		}
	}
	return spare_size;
}

/* A codec that cannot stream, as for a progressive JPEG, may need more than capacity. Such an image
 * fails. Returns the largest working size of the rest. */
static uint64_t reject_undecodable(struct bc_import *import, uint64_t capacity)
{
	uint64_t max_size = 0;
	FOR_EACH_LIVE_REQUEST (request, import) {
		uint64_t size = get_working_size(request);
		if (size <= capacity) {
			max_size = BC_MAX(max_size, size);
			continue;
		}
		bc_memory_budget_fail(&import->mesh.budget, size, import->error);
		bc_image_request_fail(request, -ENOTSUP, import->error);
	}
	return max_size;
}

int bc_plan_texture_memory(struct bc_import *import, int *thread_count)
{
	struct bc_mesh *mesh = &import->mesh;
	struct bc_memory_budget *budget = &mesh->budget;
	uint64_t available = bc_memory_budget_get_available(budget);
	/* Decoding, building and drawing follow each other, so only the largest of them counts. */
	uint64_t later_size =
		BC_MAX(bc_mesh_estimate_build_size(mesh), DRAWING_SIZE) + SAFETY_MARGIN;
	uint64_t min_size = apply_texel_cap(import, MIN_TEXEL_CAP);
	if (min_size + later_size > available)
		return bc_memory_budget_fail(budget, min_size + later_size, import->error);
	bool full_quality = mesh->options.require_full_quality;
	uint64_t working_size = reject_undecodable(
		import, full_quality ? UINT64_MAX : available - min_size - SAFETY_MARGIN);
	uint64_t reserved = BC_MAX(later_size, working_size + SAFETY_MARGIN);

	uint64_t texel_cap = MAX_TEXEL_CAP, size = apply_texel_cap(import, texel_cap);
	if (full_quality && size + reserved > available)
		return bc_memory_budget_fail(budget, size + reserved, import->error);
	if (size + reserved > available)
		bc_log(&mesh->options.log, BC_LOG_INFO,
		       "%s: textures are reduced in size to fit the memory limit of %llu MiB",
		       import->path, (unsigned long long)(budget->limit / BC_MIB));
	while (size + reserved > available)
		size = apply_texel_cap(import, texel_cap /= 2);
	uint64_t spare_size = restore_levels(import, true, available - reserved - size);
	spare_size = restore_levels(import, false, spare_size);

	uint64_t decoder_count = (reserved - SAFETY_MARGIN + spare_size) / BC_MAX(working_size, 1);
	*thread_count =
		(int)BC_CLAMP(decoder_count, 1, (uint64_t)bc_workers_get_count(mesh->workers));
	return 0;
}
