/* Resolves the paths by which models reference textures, material libraries and buffers. */
#ifndef BC_IMPORT_PATHS_H
#define BC_IMPORT_PATHS_H

#include "import/name_table.h"

#include <limits.h>

/* The listings of the directories searched so far, so that each is read once. Zero-initialized
 * means empty. */
struct bc_directory_cache {
	struct bc_name_table directories; /* keyed by device and inode */
	struct bc_array listings;
};

void bc_directory_cache_finish(struct bc_directory_cache *cache);

/* Finds the regular file that the file at referrer references by name, which may use another
 * system's separators, case or directory layout. cache may be nullptr. */
bool bc_path_resolve(struct bc_directory_cache *cache, const char *referrer,
		     struct bc_string_view name, char resolved[PATH_MAX]);
/* Returns what follows the last slash or backslash. */
const char *bc_path_get_basename(const char *path);
/* Returns what follows the last dot of the basename, or "". */
const char *bc_path_get_extension(const char *path);
/* Decodes percent-encoding. Returns false if the result does not fit. */
bool bc_path_decode_uri(const char *uri, char path[PATH_MAX]);

#endif
