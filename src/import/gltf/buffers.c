/* Buffers, buffer views and images: in the GLB, in other files or in data URIs. */
#include "import/gltf/gltf.h"
#include "import/image/textures.h"
#include "import/text/scanner.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int decode_base64(struct bc_import *import, const char *text, struct bc_bytes *bytes)
{
	static const char alphabet[] =
		"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
	uint8_t values[256] = {}; /* one more than each digit's value */
	for (uint8_t i = 0; alphabet[i]; i++)
		values[(uint8_t)alphabet[i]] = (uint8_t)(i + 1);
	BC_TRY(bc_import_allocate_bytes(import, (uint64_t)strlen(text) * 3 / 4, bytes));
	uint32_t bits = 0, bit_count = 0;
	size_t size = 0;
	for (; *text && *text != '='; text++) {
		uint32_t value = values[(uint8_t)*text];
		if (!value && (uint8_t)*text <= ' ')
			continue;
		if (!value)
			return bc_import_fail_invalid(import, "its data URI is not valid base64");
		bits = bits << 6 | (value - 1);
		bit_count += 6;
		if (bit_count >= 8)
			bytes->data[size++] = (char)(bits >> (bit_count -= 8));
	}
	bytes->size = size;
	return 1;
}

/* Returns 1 and the bytes, which the caller finishes, or 0 if uri is not a data URI. */
static int decode_data_uri(struct bc_gltf *gltf, const char *uri, struct bc_bytes *bytes)
{
	static const char marker[] = ";base64,";
	*bytes = (struct bc_bytes){};
	if (strncmp(uri, "data:", strlen("data:")))
		return 0;
	const char *text = strstr(uri, marker);
	int result = text ? decode_base64(gltf->import, text + strlen(marker), bytes)
			  : bc_import_fail_invalid(gltf->import, "its data URI is not in base64");
	if (result < 0)
		bc_bytes_finish(bytes);
	return result;
}

static struct bc_string_view get_file_name(const struct bc_gltf *gltf, const char *uri,
					   char path[PATH_MAX])
{
	/* Some exporters do not escape the percent signs in a name. */
	char found[PATH_MAX];
	if (!strchr(uri, '%') || !bc_path_decode_uri(uri, path))
		return bc_make_string_view(uri);
	bool is_literal = !bc_path_resolve(&gltf->import->directories, gltf->import->path,
					   bc_make_string_view(path), found) &&
			  bc_path_resolve(&gltf->import->directories, gltf->import->path,
					  bc_make_string_view(uri), found);
	return bc_make_string_view(is_literal ? uri : path);
}

int bc_gltf_close_buffer(struct bc_gltf *gltf)
{
	const struct bc_gltf_object *buffer = gltf->open_buffer;
	int err = buffer ? bc_gltf_add_context(
				   gltf, buffer,
				   bc_file_check_unchanged(&gltf->buffer_file, gltf->import->error))
			 : 0;
	bc_file_close(&gltf->buffer_file);
	gltf->open_buffer = nullptr;
	return err;
}

static int open_buffer(struct bc_gltf *gltf, const struct bc_gltf_object *buffer)
{
	struct bc_error *error = gltf->import->error;
	if (gltf->open_buffer == buffer)
		return 0;
	BC_TRY(bc_gltf_close_buffer(gltf));
	int err = bc_file_open(&gltf->buffer_file, buffer->path, error);
	if (err)
		return bc_fail(error, err, "%.200s: %s", buffer->path, error->message);
	gltf->open_buffer = buffer;
	return 0;
}

static int open_buffer_file(struct bc_gltf *gltf, struct bc_gltf_object *buffer, const char *uri)
{
	char decoded[PATH_MAX], path[PATH_MAX];
	struct bc_string_view name = get_file_name(gltf, uri, decoded);
	if (!bc_path_resolve(&gltf->import->directories, gltf->import->path, name, path))
		return bc_fail(gltf->import->error, -ENOENT, "%.*s: not found as a regular file",
			       BC_QUOTE(name));
	buffer->path = strdup(path);
	if (!buffer->path)
		return bc_fail_memory(gltf->import->error);
	BC_TRY(open_buffer(gltf, buffer));
	buffer->size = gltf->buffer_file.size;
	return 0;
}

static int load_buffer(struct bc_gltf *gltf, struct bc_gltf_object *buffer)
{
	const char *uri = bc_gltf_get_string(gltf, buffer->json, "uri");
	int is_data = decode_data_uri(gltf, uri, &buffer->bytes);
	BC_TRY(is_data);
	if (is_data)
		buffer->size = buffer->bytes.size;
	else if (*uri)
		BC_TRY(open_buffer_file(gltf, buffer, uri));
	else if (gltf->chunk_size && buffer->index == 0)
		buffer->size = gltf->chunk_size;
	else
		return bc_import_fail_invalid(gltf->import,
					      "it has no URI, and there is no binary chunk for it");
	uint64_t declared_size = bc_gltf_get_size(gltf, buffer->json, "byteLength", 0);
	if (declared_size > buffer->size || buffer->size == 0)
		return bc_import_fail_invalid(
			gltf->import, "truncated: %.200s has %llu of its %llu bytes",
			*uri && !is_data ? uri : "the data", (unsigned long long)buffer->size,
			(unsigned long long)declared_size);
	buffer->is_loaded = true;
	return 0;
}

/* json is a buffer view or its EXT_meshopt_compression object. */
static int resolve_range(struct bc_gltf *gltf, const json_t *json, struct bc_gltf_view *view)
{
	BC_TRY(bc_gltf_find_object(gltf, BC_GLTF_BUFFER, json_object_get(json, "buffer"),
				   &view->source));
	if (!view->source->is_loaded)
		BC_TRY(bc_gltf_add_context(gltf, view->source, load_buffer(gltf, view->source)));
	view->offset = bc_gltf_get_size(gltf, json, "byteOffset", 0);
	view->size = bc_gltf_get_size(gltf, json, "byteLength", 0);
	if (view->offset + view->size > view->source->size)
		return bc_import_fail_invalid(gltf->import, "it extends past the end of buffer %zu",
					      view->source->index);
	return 0;
}

#ifdef BC_HAVE_MESHOPT
static int decompress_view(struct bc_gltf *gltf, struct bc_gltf_object *object,
			   const json_t *extension)
{
	struct bc_gltf_view range;
	struct bc_bytes encoded;
	BC_TRY(resolve_range(gltf, extension, &range));
	BC_TRY(bc_gltf_copy_view(gltf, &range, &encoded));
	bc_bytes_finish(&object->bytes);
	int err = bc_gltf_decode_meshopt(gltf, extension, encoded, &object->bytes);
	free(encoded.data);
	object->is_loaded = err == 0;
	return err;
}
#endif

static int resolve_view(struct bc_gltf *gltf, struct bc_gltf_object *object,
			struct bc_gltf_view *view)
{
	*view = (struct bc_gltf_view){
		.source = object, .stride = bc_gltf_get_size(gltf, object->json, "byteStride", 0)
	};
#ifdef BC_HAVE_MESHOPT
	const json_t *extension = bc_gltf_get_extension(gltf, object->json, BC_GLTF_MESHOPT);
	if (extension && !object->is_loaded)
		BC_TRY(decompress_view(gltf, object, extension));
#endif
	view->size = object->bytes.size;
	return object->is_loaded ? 0 : resolve_range(gltf, object->json, view);
}

int bc_gltf_get_view(struct bc_gltf *gltf, const json_t *index, struct bc_gltf_view *view)
{
	struct bc_gltf_object *object;
	BC_TRY(bc_gltf_find_object(gltf, BC_GLTF_VIEW, index, &object));
	return bc_gltf_add_context(gltf, object, resolve_view(gltf, object, view));
}

int bc_gltf_read_view(struct bc_gltf *gltf, const struct bc_gltf_view *view, uint64_t offset,
		      void *out, size_t size)
{
	struct bc_import *import = gltf->import;
	offset += view->offset;
	if (view->source->path) {
		BC_TRY(open_buffer(gltf, view->source));
		return bc_file_read(&gltf->buffer_file, offset, out, size, import->error);
	}
	if (!view->source->bytes.data)
		return bc_file_read(&import->file, gltf->chunk_offset + offset, out, size,
				    import->error);
	memcpy(out, view->source->bytes.data + offset, size);
	return 0;
}

static int request_view_image(struct bc_gltf *gltf, struct bc_gltf_object *image, const char *name)
{
	struct bc_gltf_view view;
	struct bc_bytes bytes;
	BC_TRY(bc_gltf_get_view(gltf, json_object_get(image->json, "bufferView"), &view));
	if (!view.source->bytes.data)
		return bc_texture_request_range(
			gltf->import, name, view.source->path,
			view.offset + (view.source->path ? 0 : gltf->chunk_offset), view.size,
			&image->output_index);
	BC_TRY(bc_gltf_copy_view(gltf, &view, &bytes));
	return bc_texture_request_bytes(gltf->import, name, bytes, &image->output_index);
}

int bc_gltf_request_image(struct bc_gltf *gltf, struct bc_gltf_object *image)
{
	struct bc_import *import = gltf->import;
	const char *uri = bc_gltf_get_string(gltf, image->json, "uri");
	char name[PATH_MAX];
	struct bc_bytes bytes;
	if (image->is_loaded)
		return 0;
	image->is_loaded = true;
	snprintf(name, sizeof name, "image %zu", image->index);
	if (!*uri)
		return request_view_image(gltf, image, name);
	int is_data = decode_data_uri(gltf, uri, &bytes);
	if (is_data < 0)
		return bc_texture_report_failure(import, name, is_data, &image->output_index);
	if (is_data)
		return bc_texture_request_bytes(import, name, bytes, &image->output_index);
	return bc_texture_request_file(import, import->path, get_file_name(gltf, uri, name),
				       &image->output_index);
}

int bc_gltf_copy_view(struct bc_gltf *gltf, const struct bc_gltf_view *view, struct bc_bytes *bytes)
{
	BC_TRY(bc_import_allocate_bytes(gltf->import, view->size, bytes));
	int err = bc_gltf_read_view(gltf, view, 0, bytes->data, bytes->size);
	if (err)
		bc_bytes_finish(bytes);
	return err;
}
