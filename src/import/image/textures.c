#include "import/image/textures.h"

#include "import/image/request.h"
#include "import/portable_math.h"
#include "import/text/scanner.h"
#include "model/texture.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int bc_texture_report_failure(struct bc_import *import, const char *name, int err, uint32_t *image)
{
	*image = BC_IMAGE_UNAVAILABLE;
	if (bc_is_fatal_error(err))
		return bc_fail(import->error, err, "texture %.200s: %s", name,
			       import->error->message);
	bc_import_warn(import, "texture %.200s: %s; drawing without it", name,
		       import->error->message);
	return 0;
}

/* Takes ownership of request->bytes, even on failure. */
static int add_request(struct bc_import *import, struct bc_image_request *request, const char *name,
		       const char *path, uint32_t *image)
{
	snprintf(request->name, sizeof request->name, "%.*s", (int)sizeof request->name - 1, name);
	request->path = path ? strdup(path) : nullptr;
	*image = (uint32_t)import->textures.requests.count;
	if ((!path || request->path) &&
	    BC_ARRAY_PUSH(&import->textures.requests, struct bc_image_request, *request))
		return bc_memory_budget_charge(&import->mesh.budget, sizeof *request,
					       import->error);
	free(request->path);
	bc_bytes_finish(&request->bytes);
	return bc_fail_memory(import->error);
}

/* Likewise, once for each key. */
static int add_shared_request(struct bc_import *import, struct bc_string_view key,
			      struct bc_image_request *request, const char *name, const char *path,
			      uint32_t *image)
{
	struct bc_texture_requests *textures = &import->textures;
	uint32_t key_index;
	int is_new = bc_name_table_intern(&textures->keys, key, &key_index, import->error);
	BC_TRY(is_new);
	if (!is_new) {
		*image = ((uint32_t *)textures->request_of_key.data)[key_index];
		return 0;
	}
	BC_TRY(add_request(import, request, name, path, image));
	return BC_ARRAY_PUSH(&textures->request_of_key, uint32_t, *image)
		       ? 0
		       : bc_fail_memory(import->error);
}

int bc_texture_request_bytes(struct bc_import *import, const char *name, struct bc_bytes bytes,
			     uint32_t *image)
{
	struct bc_image_request request = { .source = BC_IMAGE_SOURCE_BYTES,
					    .bytes = bytes,
					    .size = bytes.size };
	return add_request(import, &request, name, nullptr, image);
}

int bc_texture_request_range(struct bc_import *import, const char *name, const char *path,
			     uint64_t offset, uint64_t size, uint32_t *image)
{
	struct bc_image_request request = { .source = BC_IMAGE_SOURCE_RANGE,
					    .offset = offset,
					    .size = size };
	return add_request(import, &request, name, path, image);
}

/* Model sites convert images to other formats without updating the names in the model. */
static bool resolve_image_path(struct bc_directory_cache *cache, const char *referrer,
			       struct bc_string_view name, char resolved[PATH_MAX])
{
	static const char *const extensions[] = { "png", "jpg", "jpeg" };
	char literal[PATH_MAX], decoded[PATH_MAX], candidate[PATH_MAX + 8];
	if (bc_path_resolve(cache, referrer, name, resolved))
		return true;
	snprintf(literal, sizeof literal, "%.*s", (int)BC_MIN(name.length, PATH_MAX), name.start);
	if (!bc_path_decode_uri(literal, decoded))
		return false;
	if (strcmp(literal, decoded) &&
	    bc_path_resolve(cache, referrer, bc_make_string_view(decoded), resolved))
		return true;
	int stem_length = (int)(strlen(decoded) - strlen(bc_path_get_extension(decoded)));
	for (size_t i = 0; i < BC_COUNT(extensions) && decoded[stem_length]; i++) {
		snprintf(candidate, sizeof candidate, "%.*s%s", stem_length, decoded,
			 extensions[i]);
		if (bc_path_resolve(cache, referrer, bc_make_string_view(candidate), resolved))
			return true;
	}
	return false;
}

int bc_texture_request_file(struct bc_import *import, const char *referrer,
			    struct bc_string_view name, uint32_t *image)
{
	char path[PATH_MAX];
	BC_TRY(bc_import_check_canceled(import));
	bool exists = resolve_image_path(&import->directories, referrer, name, path);
	if (!exists)
		snprintf(path, sizeof path, "%.*s", BC_QUOTE(name));
	struct bc_image_request request = { .source = BC_IMAGE_SOURCE_FILE };
	if (!exists)
		request = (struct bc_image_request){ .status = -ENOENT,
						     .cause = "not found as a regular file" };
	return add_shared_request(import, bc_make_string_view(path), &request,
				  exists ? bc_path_get_basename(path) : path,
				  exists ? path : nullptr, image);
}

int bc_texture_request_masked(struct bc_import *import, uint32_t *image, uint32_t mask)
{
	/* No path starts with a NUL, so the two kinds of key never collide. */
	const uint32_t key[] = { 0, *image, mask };
	struct bc_image_request request = { .source = BC_IMAGE_SOURCE_COMPOSITE,
					    .color_input = *image,
					    .mask_input = mask };
	if (mask == BC_IMAGE_UNAVAILABLE || mask == *image)
		return 0;
	return add_shared_request(import, (struct bc_string_view){ (const char *)key, sizeof key },
				  &request, "with an opacity map", nullptr, image);
}

int bc_texture_request_layered(struct bc_import *import, uint32_t *image, uint32_t below,
			       uint32_t above)
{
	const uint32_t key[] = { 0, *image, below, above };
	struct bc_image_request request = { .source = BC_IMAGE_SOURCE_COMPOSITE,
					    .color_input = *image,
					    .mask_input = BC_NONE,
					    .color_below = below,
					    .color_above = above };
	if (*image == BC_IMAGE_UNAVAILABLE)
		return 0;
	return add_shared_request(import, (struct bc_string_view){ (const char *)key, sizeof key },
				  &request, "with color layers", nullptr, image);
}

/* Returns nullptr for BC_NONE and BC_IMAGE_UNAVAILABLE. */
static struct bc_image_request *find_request(const struct bc_import *import, uint32_t image)
{
	return image < import->textures.requests.count ? bc_get_image_request(import, image)
						       : nullptr;
}

void bc_texture_mark_bump_map(struct bc_import *import, uint32_t image)
{
	struct bc_image_request *request = find_request(import, image);
	if (request)
		request->may_be_height_map = true;
}

void bc_material_drop_map(struct bc_material *material, enum bc_map map)
{
	material->maps[map].image = BC_NONE;
	if (map == BC_MAP_METALLIC)
		material->metallic = 0;
	if (map == BC_MAP_TRANSMISSION)
		material->transmission = 0;
	if (map == BC_MAP_EMISSIVE)
		memset(material->emissive, 0, sizeof material->emissive);
}

void bc_material_drop_unused_maps(struct bc_material *material, enum bc_textures textures)
{
	bool uses_pbr = false;
#ifdef BC_HAVE_PBR
	uses_pbr = textures == BC_TEXTURES_ALL && !material->unlit;
#endif
	bc_material_update_basic(material);
	for (enum bc_map map = 0; map < BC_MAP_COUNT && !uses_pbr; map++)
		if (material->maps[map].image != BC_NONE &&
		    (map != material->basic.map || textures == BC_TEXTURES_NONE))
			bc_material_drop_map(material, map);
}

static uint32_t get_alpha_use(const struct bc_material *material, enum bc_map map)
{
	if (map != material->basic.map || material->alpha_mode == BC_ALPHA_OPAQUE)
		return BC_ALPHA_USE_IGNORED;
	if (material->alpha_mode == BC_ALPHA_BLEND)
		return BC_ALPHA_USE_BLENDED;
	return (uint32_t)BC_ALPHA_USE_FIRST_CUTOFF
	       << (material->basic.cutoff + (material->basic.color >> 24)) % 29;
}

static void mark_material_images(const struct bc_import *import, struct bc_material *material)
{
	bc_material_drop_unused_maps(material, import->mesh.options.textures);
	for (enum bc_map map = 0; map < BC_MAP_COUNT; map++) {
		struct bc_image_request *request = find_request(import, material->maps[map].image);
		if (!request)
			continue;
		request->is_sampled = true;
		request->is_base_color |= map == material->basic.map;
		request->srgb |= material->maps[map].srgb;
		request->alpha_uses |= get_alpha_use(material, map);
	}
}

static void mark_sampled_images(struct bc_import *import)
{
	for (size_t i = 0; i < import->mesh.materials.count; i++)
		mark_material_images(import, (struct bc_material *)import->mesh.materials.data + i);
	/* A composite always follows its inputs. */
	for (size_t i = import->textures.requests.count; i-- > 0;) {
		const struct bc_image_request *request = bc_get_image_request(import, i);
		if (request->source != BC_IMAGE_SOURCE_COMPOSITE ||
		    !bc_image_request_is_live(request))
			continue;
		for (int k = 0; k < 2; k++) {
			struct bc_image_request *input = find_request(
				import, k ? request->mask_input : request->color_input);
			if (input)
				input->is_input = true;
		}
	}
}

/* A composite is as large as its larger input. */
static void size_composite(const struct bc_import *import, struct bc_image_request *request)
{
	request->header = (struct bc_image_header){ .width = 1, .height = 1 };
	for (int k = 0; k < 2; k++) {
		const struct bc_image_request *input =
			find_request(import, k ? request->mask_input : request->color_input);
		if (!input || input->status)
			continue;
		request->header.width = BC_MAX(request->header.width, input->header.width);
		request->header.height = BC_MAX(request->header.height, input->header.height);
	}
}

static int read_headers(struct bc_import *import)
{
	uint64_t texel_count = 0;
	for (size_t i = 0; i < import->textures.requests.count; i++) {
		struct bc_image_request *request = bc_get_image_request(import, i);
		if (!bc_image_request_is_live(request)) {
			bc_bytes_finish(&request->bytes);
			continue;
		}
		BC_TRY(bc_import_check_canceled(import));
		if (request->source == BC_IMAGE_SOURCE_COMPOSITE)
			size_composite(import, request);
		else
			bc_image_request_read_header(import, request);
		if (bc_is_fatal_error(request->status))
			return bc_texture_report_failure(import, request->name, request->status,
							 &request->mesh_index);
		if (request->status == 0)
			texel_count += (uint64_t)request->header.width * request->header.height;
		if (texel_count > BC_MAX_TEXELS)
			return bc_import_fail_limit(
				import, "the textures together exceed the limit of %d pixels",
				BC_MAX_TEXELS);
	}
	return 0;
}

/* An absent or damaged input is white. */
static const struct bc_image *get_input_image(const struct bc_import *import, uint32_t image)
{
	static const uint32_t texel = BC_WHITE;
	static const struct bc_image white = {
		.pixels = (uint32_t *)&texel, .pitch = 1, .width = 1, .height = 1
	};
	const struct bc_image_request *input = find_request(import, image);
	return input && input->status == 0 ? &input->image : &white;
}

/* Samples input, stretched to the size of output, at the output's texel (x, y). */
static uint32_t sample_nearest(const struct bc_image *input, const struct bc_image *output,
			       size_t x, size_t y)
{
	return input->pixels[y * (size_t)input->height / (size_t)output->height * input->pitch +
			     x * (size_t)input->width / (size_t)output->width];
}

/* Mixes source over destination by the source's alpha. The result is opaque. */
static uint32_t mix_by_alpha(uint32_t destination, uint32_t source)
{
	uint32_t alpha = source >> 24, result = ~BC_RGB_MASK;
	for (int shift = 0; shift < 24; shift += 8)
		result |= ((source >> shift & 255) * alpha +
			   (destination >> shift & 255) * (255 - alpha) + 127) /
				  255
			  << shift;
	return result;
}

static uint32_t mix_layers(const struct bc_image_request *request, uint32_t texel)
{
	return mix_by_alpha(request->color_below ? mix_by_alpha(request->color_below, texel)
						 : texel,
			    request->color_above);
}

static int compose_image(struct bc_import *import, struct bc_image_request *request)
{
	const struct bc_image *color = get_input_image(import, request->color_input);
	const struct bc_image *mask = get_input_image(import, request->mask_input);
	struct bc_image *output = &request->image;
	int mask_shift = bc_image_get_min_alpha(mask) < 255 ? 0 : 16; /* its alpha, or its green */
	BC_TRY(bc_image_init(
		output, bc_get_level_side(request->header.width, request->skipped_levels),
		bc_get_level_side(request->header.height, request->skipped_levels), import->error));
	for (size_t y = 0; y < (size_t)output->height; y++) {
		uint32_t *row = output->pixels + y * output->pitch;
		BC_TRY(bc_import_check_canceled(import));
		for (size_t x = 0; x < (size_t)output->width; x++)
			row[x] = request->mask_input == BC_NONE
					 ? mix_layers(request, sample_nearest(color, output, x, y))
					 : (sample_nearest(color, output, x, y) & BC_RGB_MASK) |
						   (sample_nearest(mask, output, x, y)
							    << mask_shift &
						    ~BC_RGB_MASK);
	}
	return 0;
}

/* A tangent-space normal map averages to about (128, 128, 255). */
static bool is_normal_map(const struct bc_image *image)
{
	const struct bc_image grid = { .width = 16, .height = 16 };
	int sums[3] = {};
	for (size_t i = 0; i < 256; i++)
		for (int channel = 0; channel < 3; channel++)
			sums[channel] +=
				(int)(sample_nearest(image, &grid, i % 16, i / 16) >> 8 * channel &
				      255);
	const int blue = sums[BC_CHANNEL_BLUE] / 256;
	return blue > 176 &&
	       blue > BC_MAX(sums[BC_CHANNEL_GREEN], sums[BC_CHANNEL_RED]) / 256 + 16 &&
	       abs(sums[BC_CHANNEL_GREEN] / 256 - 128) < 80 &&
	       abs(sums[BC_CHANNEL_RED] / 256 - 128) < 80;
}

static int add_to_mesh(struct bc_import *import, struct bc_image_request *request)
{
	if (request->may_be_height_map && request->is_sampled && request->status == 0)
		request->may_be_height_map = !is_normal_map(&request->image);
	if (request->is_sampled && request->status == 0)
		return bc_mesh_add_image(&import->mesh, &request->image, &request->mesh_index,
					 import->error);
	bc_image_finish(&request->image);
	if (request->status == 0 || !(request->is_sampled || request->is_input))
		return 0;
	bc_error_format(import->error, "%s", request->cause);
	return bc_texture_report_failure(import, request->name, request->status,
					 &request->mesh_index);
}

static void remap_images(const struct bc_import *import, struct bc_material *material)
{
	for (enum bc_map map = 0; map < BC_MAP_COUNT; map++) {
		uint32_t *image = &material->maps[map].image;
		const struct bc_image_request *request = find_request(import, *image);
		if (request)
			*image = map == BC_MAP_NORMAL && request->may_be_height_map
					 ? BC_NONE
					 : request->mesh_index;
		if (*image != BC_IMAGE_UNAVAILABLE)
			continue;
		bc_material_drop_map(material, map);
		/* A white factor only passed the texture through, so the default color replaces it.
		 */
		if (map == material->basic.map &&
		    (material->basic.color & BC_RGB_MASK) == BC_RGB_MASK)
			bc_material_set_srgb_color(
				material, (bc_material_get_srgb_color(material) | BC_RGB_MASK) &
						  BC_DEFAULT_COLOR);
	}
}

static int decode_requests(struct bc_import *import)
{
	size_t count = import->textures.requests.count;
	int thread_count;
	BC_TRY(read_headers(import));
	BC_TRY(bc_plan_texture_memory(import, &thread_count));
	BC_TRY(bc_decode_image_requests(import, thread_count));
	for (size_t i = 0; i < count; i++) {
		struct bc_image_request *request = bc_get_image_request(import, i);
		if (request->source == BC_IMAGE_SOURCE_COMPOSITE &&
		    bc_image_request_is_live(request))
			BC_TRY(compose_image(import, request));
	}
	for (size_t i = 0; i < count; i++)
		BC_TRY(add_to_mesh(import, bc_get_image_request(import, i)));
	return 0;
}

int bc_textures_decode(struct bc_import *import)
{
	mark_sampled_images(import);
	if (import->textures.requests.count)
		BC_TRY(decode_requests(import));
	for (size_t i = 0; i < import->mesh.materials.count; i++)
		remap_images(import, (struct bc_material *)import->mesh.materials.data + i);
	return 0;
}

void bc_textures_finish(struct bc_import *import)
{
	for (size_t i = 0; i < import->textures.requests.count; i++) {
		struct bc_image_request *request = bc_get_image_request(import, i);
		bc_bytes_finish(&request->bytes);
		bc_image_finish(&request->image);
		free(request->path);
	}
	bc_array_finish(&import->textures.requests);
	bc_array_finish(&import->textures.request_of_key);
	bc_name_table_finish(&import->textures.keys);
}
