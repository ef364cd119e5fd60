/* Finds and loads material libraries, and binds material names to their definitions. */
#include "import/obj/mtl_parser.h"

#include "import/text/scanner.h"

#include <stdio.h>
#include <string.h>

/* The budget charged for each rebinding, which bounds the cost of alternating libraries. */
#define BINDING_COST_BYTES 16

struct library {
	uint32_t first_definition, end_definition;
};

struct binding {
	uint32_t definition; /* or BC_NONE */
	uint32_t statement;  /* that bound it, counted from 1 */
	bool has_warned;
};

int bc_mtl_intern_name(struct bc_mtl *mtl, struct bc_string_view name, uint32_t *name_index)
{
	const int is_new =
		bc_name_table_intern(&mtl->material_names, name, name_index, mtl->import->error);
	if (is_new <= 0)
		return is_new;
	if (*name_index >= BC_MAX_INSTANCES)
		return bc_import_fail_limit(mtl->import,
					    "the material count exceeds the limit of %d",
					    BC_MAX_INSTANCES);
	return BC_ARRAY_PUSH(&mtl->bindings, struct binding, { .definition = BC_NONE })
		       ? 0
		       : bc_fail_memory(mtl->import->error);
}

uint32_t bc_mtl_find_definition(const struct bc_mtl *mtl, uint32_t name_index)
{
	return ((const struct binding *)mtl->bindings.data)[name_index].definition;
}

void bc_mtl_warn_undefined(struct bc_mtl *mtl, uint32_t name_index)
{
	struct binding *binding = (struct binding *)mtl->bindings.data + name_index;
	const char *name = bc_name_table_get(&mtl->material_names, name_index);
	/* Blender writes these two names for faces without a material. */
	if (!binding->has_warned && mtl->definitions.count && strcmp(name, "None") &&
	    strcmp(name, "(null)"))
		bc_import_warn(mtl->import, "material \"%.200s\" is in no library", name);
	binding->has_warned = true;
}

/* Within a statement the first library wins, and within a library the last definition. */
static int bind_names(struct bc_mtl *mtl, const struct library *library)
{
	const struct bc_mtl_definition *definitions = mtl->definitions.data;
	for (uint32_t i = library->end_definition; i-- > library->first_definition;) {
		struct binding *binding =
			(struct binding *)mtl->bindings.data + definitions[i].name;
		if (binding->statement != mtl->statement_count)
			*binding = (struct binding){ i, mtl->statement_count, false };
	}
	return bc_import_charge_budget(
		mtl->import, (uint64_t)BINDING_COST_BYTES *
				     (library->end_definition - library->first_definition));
}

static int parse_library(struct bc_mtl *mtl, const char *path, uint32_t library_index)
{
	struct bc_import *import = mtl->import;
	struct library library = { .first_definition = (uint32_t)mtl->definitions.count };
	struct bc_bytes bytes;
	int err = bc_import_read_file(import, path, &bytes);
	if (err == 0)
		err = bc_mtl_parse(mtl, (struct bc_string_view){ bytes.data, bytes.size },
				   library_index);
	bc_bytes_finish(&bytes);
	if (err)
		bc_error_format(import->error, "material library %.200s: %s", path,
				import->error->message);
	if (bc_is_fatal_error(err))
		return err;
	if (err)
		bc_import_warn(import, "%s; drawing without it", import->error->message);
	library.end_definition = (uint32_t)mtl->definitions.count;
	return BC_ARRAY_PUSH(&mtl->libraries, struct library, library)
		       ? 0
		       : bc_fail_memory(import->error);
}

/* Returns 1 if the library exists, 0 if not, or a negative errno. */
static int load_library(struct bc_mtl *mtl, struct bc_string_view file_name)
{
	struct bc_import *import = mtl->import;
	char path[PATH_MAX];
	uint32_t index;
	BC_TRY(bc_import_check_canceled(import));
	if (!bc_path_resolve(&import->directories, import->path, file_name, path))
		return 0;
	const int is_new =
		bc_name_table_intern(&mtl->paths, bc_make_string_view(path), &index, import->error);
	BC_TRY(is_new);
	if (is_new)
		BC_TRY(parse_library(mtl, path, index));
	BC_TRY(bind_names(mtl, (struct library *)mtl->libraries.data + index));
	return 1;
}

static void warn_missing(struct bc_mtl *mtl, struct bc_string_view file_name)
{
	bc_import_warn(mtl->import,
		       "material library %.*s: not found as a regular file; drawing without it",
		       BC_QUOTE(file_name));
}

static bool is_library_list(struct bc_string_view file_names)
{
	size_t count = 0;
	for (const char *cursor = file_names.start; cursor < file_names.start + file_names.length;
	     count++)
		if (bc_scan_token(&cursor).length <= 4 ||
		    !bc_equals_ignore_case((struct bc_string_view){ cursor - 4, 4 }, ".mtl"))
			return false;
	return count > 1;
}

static int load_library_list(struct bc_mtl *mtl, struct bc_string_view file_names, bool warns)
{
	for (const char *cursor = file_names.start;
	     cursor < file_names.start + file_names.length;) {
		const struct bc_string_view file_name = bc_scan_token(&cursor);
		const int exists = load_library(mtl, file_name);
		BC_TRY(exists);
		if (!exists && warns)
			warn_missing(mtl, file_name);
	}
	return 1;
}

/* A model and its library are often renamed together, and exporters mangle non-ASCII names. */
static int load_sibling_library(struct bc_mtl *mtl)
{
	char file_name[PATH_MAX];
	const char *basename = bc_path_get_basename(mtl->import->path);
	const char *dot = strrchr(basename, '.');
	snprintf(file_name, sizeof file_name, "%.*s.mtl", dot ? (int)(dot - basename) : NAME_MAX,
		 basename);
	return load_library(mtl, bc_make_string_view(file_name));
}

int bc_mtl_load_libraries(struct bc_mtl *mtl, struct bc_string_view file_names)
{
	uint32_t statement;
	const int is_new =
		bc_name_table_intern(&mtl->statements, file_names, &statement, mtl->import->error);
	BC_TRY(is_new);
	if (file_names.length == 0 || (!is_new && statement == mtl->last_statement))
		return 0;
	mtl->last_statement = statement;
	mtl->statement_count++;
	/* The specification separates names by spaces, but exporters write names with spaces. */
	int exists = load_library(mtl, file_names);
	if (exists == 0 && is_library_list(file_names))
		exists = load_library_list(mtl, file_names, is_new);
	if (exists == 0)
		exists = load_sibling_library(mtl);
	if (exists == 0 && is_new)
		warn_missing(mtl, file_names);
	return BC_MIN(exists, 0);
}

void bc_mtl_finish(struct bc_mtl *mtl)
{
	bc_name_table_finish(&mtl->statements);
	bc_name_table_finish(&mtl->paths);
	bc_name_table_finish(&mtl->material_names);
	bc_name_table_finish(&mtl->map_names);
	bc_array_finish(&mtl->libraries);
	bc_array_finish(&mtl->bindings);
	bc_array_finish(&mtl->definitions);
}
