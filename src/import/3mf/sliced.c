/* A sliced 3MF, as Bambu Studio and OrcaSlicer export it, holds G-code for each plate. */
#ifdef BC_HAVE_3MF
#include "import/3mf/3mf.h"

#include <string.h>

#define COPY_BYTES ((size_t)256 << 10)

uint32_t bc_3mf_find_gcode(const struct bc_zip *zip)
{
	uint32_t first = BC_NONE;
	const char *first_name = "";
	for (uint32_t entry = 0; entry < zip->entries.count; entry++) {
		const char *name = bc_name_table_get(&zip->names, entry);
		if (strcmp(bc_path_get_extension(name), "gcode") == 0 &&
		    (first == BC_NONE || strverscmp(name, first_name) < 0)) {
			first = entry;
			first_name = name;
		}
	}
	return first;
}

static int extract_entry(struct bc_zip *zip, uint32_t entry, struct bc_file *output,
			 struct bc_bytes *buffer)
{
	struct bc_import *import = zip->import;
	uint64_t remaining;
	BC_TRY(bc_zip_begin_entry(zip, entry, &remaining));
	BC_TRY(bc_import_charge_budget(import, remaining));
	BC_TRY(bc_memory_budget_charge(&import->mesh.budget, remaining, import->error));
	BC_TRY(bc_import_allocate_bytes(import, COPY_BYTES, buffer));
	BC_TRY(bc_file_create_anonymous(output, import->error));
	for (size_t size; (size = (size_t)BC_MIN(remaining, COPY_BYTES)); remaining -= size) {
		BC_TRY(bc_zip_read(zip, buffer->data, size));
		BC_TRY(bc_file_append(output, buffer->data, size, import->error));
	}
	return 0;
}

int bc_3mf_read_gcode(struct bc_zip *zip, uint32_t entry)
{
	struct bc_import *import = zip->import;
	struct bc_file archive = import->file, gcode = BC_NO_FILE;
	struct bc_bytes buffer = {};
	int err = extract_entry(zip, entry, &gcode, &buffer);
	bc_bytes_finish(&buffer);
	if (err == 0) {
		import->file = gcode;
		err = bc_read_gcode(import);
		import->file = archive;
	}
	bc_file_close(&gcode);
	return err ? bc_fail(import->error, err, "%.200s: %s",
			     bc_name_table_get(&zip->names, entry), import->error->message)
		   : 0;
}
#endif
