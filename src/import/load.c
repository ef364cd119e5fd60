#include "import/import.h"

#include <string.h>

/* Leaves space in the error message for the cause. */
#define MAX_QUOTED_PATH 400

struct memory_file {
	const char *data;
	size_t size;
};

/* The readers take a descriptor, so the bytes go into an anonymous file. */
static int open_memory(struct bc_import *import, struct memory_file memory)
{
	BC_TRY(bc_file_create_anonymous(&import->file, import->error));
	return bc_file_append(&import->file, memory.data, memory.size, import->error);
}

static int load_model(struct bc_import *import, const struct memory_file *memory,
		      struct bc_model **model)
{
	int err =
		memory ? -ENOENT : bc_mesh_add_builtin(&import->mesh, import->path, import->error);
	if (err != -ENOENT)
		return err ? err : bc_mesh_build(&import->mesh, model, import->error);
	bc_reader *reader = nullptr;
	BC_TRY(memory ? open_memory(import, *memory)
		      : bc_file_open(&import->file, import->path, import->error));
	BC_TRY(bc_detect_format(import, &reader));
	return bc_import_run(import, reader, model);
}

static int import_model(const char *path, const struct memory_file *memory,
			const struct bc_load_options *options, struct bc_model **model,
			struct bc_error *error)
{
	struct bc_import import;
	struct bc_error cause = { "" };
	if (!model)
		return bc_fail(error, -EINVAL, "model is NULL");
	*model = nullptr;
	if (!path)
		return bc_fail(error, -EINVAL, "path is NULL");
	int err = bc_import_init(&import, path, options, &cause);
	if (err == 0)
		err = load_model(&import, memory, model);
	bc_import_finish(&import);
	if (err == 0)
		return 0;
	size_t length = strlen(path), skipped = length - BC_MIN(length, MAX_QUOTED_PATH);
	return bc_fail(error, err, "%s%s: %s", skipped ? "..." : "", path + skipped, cause.message);
}

int bc_model_load(const char *path, const struct bc_load_options *options, struct bc_model **model,
		  struct bc_error *error)
{
	return import_model(path, nullptr, options, model, error);
}

int bc_model_load_memory(const void *data, size_t size, const char *path,
			 const struct bc_load_options *options, struct bc_model **model,
			 struct bc_error *error)
{
	if (!model)
		return bc_fail(error, -EINVAL, "model is NULL");
	*model = nullptr;
	if (!data)
		return bc_fail(error, -EINVAL, "data is NULL");
	return import_model(path, &(struct memory_file){ data, size }, options, model, error);
}
