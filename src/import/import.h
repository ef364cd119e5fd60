/* The state of one load, shared with the format's reader. A reader's error message gives the
 * location and the cause, and bc_model_load() prepends the file name. */
#ifndef BC_IMPORT_IMPORT_H
#define BC_IMPORT_IMPORT_H

#include "base/common.h"
#include "base/message.h"
#include "import/file.h"
#include "import/name_table.h"
#include "model/mesh.h"

static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "readers assume a little-endian host");

/* The budget for decompressed data and for referenced files that are read whole. */
#define BC_MAX_DECOMPRESSED_GIB 4

/* Propagates a negative errno. Only for code that has nothing to release. */
#define BC_TRY(call)                                                                               \
	do {                                                                                       \
		int error_ = (call);                                                               \
		if (error_ < 0)                                                                    \
			return error_;                                                             \
	} while (0)

#define bc_import_fail_invalid(import, ...) bc_fail((import)->error, -EINVAL, __VA_ARGS__)
#define bc_import_fail_limit(import, ...) bc_fail((import)->error, -EFBIG, __VA_ARGS__)
/* The error message for a format whose feature is disabled. */
#define BC_FEATURE_DISABLED(format, package)                                                       \
	format " support was left out of this build; it needs " package

/* Private to image/. */
struct bc_texture_requests {
	struct bc_array requests;       /* struct bc_image_request */
	struct bc_name_table keys;      /* identify the requests that can be shared */
	struct bc_array request_of_key; /* uint32_t */
};

struct bc_import {
	const char *path;
	struct bc_file file;
	struct bc_directory_cache directories;
	const char *extension; /* the canonical extension of the detected format */
	struct bc_mesh mesh;
	struct bc_model *model; /* set by a reader that builds the model itself */
	struct bc_error *error; /* never nullptr */
	struct bc_texture_requests textures;
	uint64_t decompressed_bytes;
	uint32_t progress; /* per mille */
	int warning_count;
};

typedef int bc_reader(struct bc_import *import);
bc_reader bc_read_3mf, bc_read_amf, bc_read_gcode, bc_read_gltf, bc_read_image, bc_read_obj,
	bc_read_ply, bc_read_stl, bc_read_with_assimp;

/* Selects the reader by content, or else by extension, and sets import->extension. */
int bc_detect_format(struct bc_import *import, bc_reader **reader);
/* Whether head begins a binary STL whose declared triangle count matches file_size. */
bool bc_stl_size_matches(struct bc_string_view head, uint64_t file_size);
/* Whether head has no control characters. */
bool bc_is_text(struct bc_string_view head);

int bc_import_init(struct bc_import *import, const char *path,
		   const struct bc_load_options *options, struct bc_error *error);
/* Runs reader on import->file, decodes the textures and builds *model. */
int bc_import_run(struct bc_import *import, bc_reader *reader, struct bc_model **model);
void bc_import_finish(struct bc_import *import);

[[gnu::format(printf, 2, 3)]]
void bc_import_warn(struct bc_import *import, const char *format, ...);
/* Whether err aborts the load even if it occurs in an optional resource, such as a texture. */
bool bc_is_fatal_error(int err);

/* Reports progress in reading the geometry. Returns 0 or -ECANCELED. */
int bc_import_report_progress(struct bc_import *import, uint64_t done, uint64_t total);
/* Reports progress in decoding the textures. Returns 0 or -ECANCELED. */
int bc_import_report_texture_progress(struct bc_import *import, uint64_t done, uint64_t total);
/* Returns -ECANCELED if the progress callback cancels the load. */
int bc_import_check_canceled(struct bc_import *import);

/* Charges bytes to the budget of BC_MAX_DECOMPRESSED_GIB. */
int bc_import_charge_budget(struct bc_import *import, uint64_t bytes);

struct bc_bytes {
	char *data; /* from malloc(); two newline sentinels follow the last byte */
	size_t size;
};

void bc_bytes_finish(struct bc_bytes *bytes);
/* Allocates size uninitialized bytes, and charges them to the budget. */
int bc_import_allocate_bytes(struct bc_import *import, uint64_t size, struct bc_bytes *bytes);
/* Allocates as bc_import_allocate_bytes() does, and reads size bytes from offset. */
int bc_import_read_range(struct bc_import *import, const struct bc_file *file, uint64_t offset,
			 uint64_t size, struct bc_bytes *bytes);
int bc_import_read_file(struct bc_import *import, const char *path, struct bc_bytes *bytes);

/* Returns -EFBIG if count exceeds BC_MAX_PRIMITIVES. */
int bc_import_check_primitive_count(struct bc_import *import, uint64_t count);

#endif
