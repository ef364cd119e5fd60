#include "import/import.h"

#include "import/image/textures.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MAX_WARNINGS 20
#define PROGRESS_COMPLETE 1000
#define PROGRESS_GEOMETRY_END 800

int bc_import_init(struct bc_import *import, const char *path,
		   const struct bc_load_options *options, struct bc_error *error)
{
	*import = (struct bc_import){ .path = path, .file = BC_NO_FILE, .error = error };
	int err = bc_mesh_init(&import->mesh, options, error);
	import->mesh.path = path;
	return err;
}

int bc_import_run(struct bc_import *import, bc_reader *reader, struct bc_model **model)
{
	int err = reader(import);
	/* A concurrent write is the likelier cause of any parse error. */
	if (err != -ECANCELED)
		BC_TRY(bc_file_check_unchanged(&import->file, import->error));
	BC_TRY(err);
	if (import->model) {
		*model = import->model;
		import->model = nullptr;
		return 0;
	}
	BC_TRY(bc_textures_decode(import));
	BC_TRY(bc_memory_budget_charge(&import->mesh.budget,
				       bc_mesh_estimate_build_size(&import->mesh), import->error));
	return bc_mesh_build(&import->mesh, model, import->error);
}

void bc_import_finish(struct bc_import *import)
{
	bc_model_destroy(import->model);
	bc_textures_finish(import);
	bc_mesh_finish(&import->mesh);
	bc_file_close(&import->file);
	bc_directory_cache_finish(&import->directories);
}

void bc_import_warn(struct bc_import *import, const char *format, ...)
{
	if (import->warning_count > MAX_WARNINGS)
		return;
	char text[sizeof import->error->message] = "further warnings are suppressed";
	va_list arguments;
	va_start(arguments, format);
	if (import->warning_count++ < MAX_WARNINGS)
		vsnprintf(text, sizeof text, format, arguments);
	va_end(arguments);
	bc_log(&import->mesh.options.log, BC_LOG_WARNING, "%s: %s", import->path, text);
}

bool bc_is_fatal_error(int err)
{
	return err == -ENOMEM || err == -ENOBUFS || err == -EFBIG || err == -ECANCELED;
}

int bc_import_check_canceled(struct bc_import *import)
{
	return bc_mesh_report_read_progress(&import->mesh, import->progress, PROGRESS_COMPLETE,
					    import->error);
}

static int advance_progress(struct bc_import *import, uint32_t from, uint32_t to, uint64_t done,
			    uint64_t total)
{
	uint32_t progress = done < total ? from + (uint32_t)((to - from) * done / total) : to;
	import->progress = BC_MAX(import->progress, progress);
	return bc_import_check_canceled(import);
}

int bc_import_report_progress(struct bc_import *import, uint64_t done, uint64_t total)
{
	return advance_progress(import, 0, PROGRESS_GEOMETRY_END, done, total);
}

int bc_import_report_texture_progress(struct bc_import *import, uint64_t done, uint64_t total)
{
	return advance_progress(import, PROGRESS_GEOMETRY_END, PROGRESS_COMPLETE, done, total);
}

int bc_import_charge_budget(struct bc_import *import, uint64_t bytes)
{
	if (bytes > ((uint64_t)BC_MAX_DECOMPRESSED_GIB << 30) - import->decompressed_bytes)
		return bc_import_fail_limit(import,
					    "the decompressed size exceeds the limit of %d GiB",
					    BC_MAX_DECOMPRESSED_GIB);
	import->decompressed_bytes += bytes;
	return 0;
}

void bc_bytes_finish(struct bc_bytes *bytes)
{
	free(bytes->data);
	*bytes = (struct bc_bytes){};
}

int bc_import_allocate_bytes(struct bc_import *import, uint64_t size, struct bc_bytes *bytes)
{
	*bytes = (struct bc_bytes){};
	BC_TRY(bc_import_charge_budget(import, size));
	BC_TRY(bc_memory_budget_charge(&import->mesh.budget, size, import->error));
	bytes->data = size < SIZE_MAX / 2 ? malloc((size_t)size + 2) : nullptr;
	if (!bytes->data)
		return bc_fail_memory(import->error);
	bytes->size = (size_t)size;
	memset(bytes->data + size, '\n', 2);
	return 0;
}

int bc_import_read_range(struct bc_import *import, const struct bc_file *file, uint64_t offset,
			 uint64_t size, struct bc_bytes *bytes)
{
	BC_TRY(bc_import_allocate_bytes(import, size, bytes));
	int err = bc_file_read(file, offset, bytes->data, bytes->size, import->error);
	if (err)
		bc_bytes_finish(bytes);
	return err;
}

int bc_import_read_file(struct bc_import *import, const char *path, struct bc_bytes *bytes)
{
	struct bc_file file;
	*bytes = (struct bc_bytes){};
	BC_TRY(bc_file_open(&file, path, import->error));
	int err = bc_import_read_range(import, &file, 0, file.size, bytes);
	bc_file_close(&file);
	return err;
}

int bc_import_check_primitive_count(struct bc_import *import, uint64_t count)
{
	if (count <= BC_MAX_PRIMITIVES)
		return 0;
	return bc_import_fail_limit(import, "the primitive count %llu exceeds the limit of %d",
				    (unsigned long long)count, BC_MAX_PRIMITIVES);
}

#ifndef BC_HAVE_GCODE
int bc_read_gcode(struct bc_import *import)
{
	return bc_fail(import->error, -ENOTSUP, BC_FEATURE_DISABLED("G-code", "the feature gcode"));
}
#endif
