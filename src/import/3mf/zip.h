/* Reads the ZIP archive of a 3MF or a zipped AMF. */
#ifndef BC_IMPORT_3MF_ZIP_H
#define BC_IMPORT_3MF_ZIP_H

#include "import/import.h"

/* Zero-initialize it and set import. Entries are indexed from 0. */
struct bc_zip {
	struct bc_import *import;
	struct bc_inflater *inflater;
	struct bc_name_table names; /* in lower case, without a leading slash */
	struct bc_array entries;    /* one for each name */
	uint64_t size, bytes_read;  /* decompressed */
};

int bc_zip_open(struct bc_zip *zip);
void bc_zip_close(struct bc_zip *zip);

/* Fails with -ENOENT and a message. */
int bc_zip_find_entry(struct bc_zip *zip, const char *uri, uint32_t *entry);
/* The caller frees bytes->data. */
int bc_zip_read_entry(struct bc_zip *zip, uint32_t entry, struct bc_bytes *bytes);

/* Streaming: begin an entry, then read exactly size bytes at a time. The last read verifies the
 * CRC. */
int bc_zip_begin_entry(struct bc_zip *zip, uint32_t entry, uint64_t *size);
int bc_zip_read(struct bc_zip *zip, void *out, size_t size);

#endif
