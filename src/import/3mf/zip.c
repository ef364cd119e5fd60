/* Parses the central directory, and inflates with zlib. Debian 12's minizip misreads the ZIP64
 * directories that Windows and lib3mf write, and libzip loads libcrypto at every start. */
#ifdef BC_HAVE_3MF
#include "import/3mf/zip.h"

#include "import/text/scanner.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

#define READ_BYTES ((size_t)1 << 20)
/* Models compress about 5:1, and decompression bombs 1000:1. */
#define MAX_COMPRESSION_RATIO 200
#define RATIO_EXEMPT_BYTES ((uint64_t)128 << 20)
#define STORED 0
#define ENCRYPTED 1
#define ZIP64_FIELD 1

struct [[gnu::packed]] entry_fields {
	uint16_t version, flags, method;
	uint32_t time, checksum, compressed_size, size;
	uint16_t name_length, extra_length;
};

struct [[gnu::packed]] local_header {
	char signature[4];
	struct entry_fields fields;
};

struct [[gnu::packed]] directory_header {
	char signature[4];
	uint16_t made_by;
	struct entry_fields fields;
	uint16_t comment_length, disk, kind;
	uint32_t mode, offset;
};

/* In a ZIP64 archive the locator immediately precedes the end record. */
struct [[gnu::packed]] trailer {
	char locator_signature[4];
	uint32_t disk;
	uint64_t end64_offset;
	uint32_t disks;
	char signature[4];
	uint16_t disk_numbers[2], counts[2];
	uint32_t directory_size, directory_offset;
	uint16_t comment_length;
};

struct [[gnu::packed]] end64 {
	char signature[4], versions_and_counts[36];
	uint64_t directory_size, directory_offset;
};

struct entry {
	uint64_t size, compressed_size, offset;
	uint32_t checksum;
	uint16_t flags, method;
};

struct bc_inflater {
	z_stream stream;
	struct entry remaining; /* of the entry being read */
	uint32_t checksum;
	uint8_t input[sizeof(struct trailer) + UINT16_MAX];
};

static int fail_directory(struct bc_import *import)
{
	return bc_import_fail_invalid(import, "the ZIP directory is damaged");
}

static int find_directory(struct bc_zip *zip, struct end64 *end)
{
	struct bc_import *import = zip->import;
	uint8_t *tail = zip->inflater->input;
	size_t size = (size_t)BC_MIN(import->file.size, sizeof zip->inflater->input);
	struct trailer trailer = {};
	BC_TRY(bc_file_read(&import->file, import->file.size - size, tail, size, import->error));
	for (; memcmp(trailer.signature, "PK\5\6", 4); size--) {
		if (size < sizeof trailer)
			return bc_import_fail_invalid(
				import,
				"truncated, or not a model: there is no ZIP directory at its end");
		memcpy(&trailer, tail + size - sizeof trailer, sizeof trailer);
	}
	end->directory_size = trailer.directory_size;
	end->directory_offset = trailer.directory_offset;
	if (memcmp(trailer.locator_signature, "PK\6\7", 4) == 0)
		BC_TRY(bc_file_read(&import->file, trailer.end64_offset, end, sizeof *end,
				    import->error));
	return end->directory_size > import->file.size ? fail_directory(import) : 0;
}

/* A field of UINT32_MAX has its value in the ZIP64 extra field. */
static void apply_zip64_field(struct entry *entry, const char *extra, size_t length)
{
	uint64_t *values[] = { &entry->size, &entry->compressed_size, &entry->offset };
	struct {
		uint16_t kind, length;
	} field;
	for (size_t offset = 0; offset + sizeof field <= length; offset += field.length) {
		memcpy(&field, extra + offset, sizeof field);
		offset += sizeof field;
		size_t next = offset, end = BC_MIN(offset + field.length, length);
		for (size_t k = 0; k < BC_COUNT(values) && field.kind == ZIP64_FIELD; k++) {
			if (*values[k] == UINT32_MAX && next + sizeof(uint64_t) <= end) {
				memcpy(values[k], extra + next, sizeof(uint64_t));
				next += sizeof(uint64_t);
			}
		}
	}
}

/* Names match regardless of case, percent-encoding and path separator. */
static struct bc_string_view normalize_name(struct bc_string_view stored_name, char name[PATH_MAX])
{
	char uri[PATH_MAX];
	snprintf(uri, sizeof uri, "%.*s", (int)BC_MIN(stored_name.length, sizeof uri),
		 stored_name.start);
	bc_path_decode_uri(uri, name);
	for (char *c = name; *c; c++)
		*c = *c == '\\' ? '/' : bc_to_lower(*c);
	return bc_make_string_view(name + strspn(name, "/"));
}

static int add_entry(struct bc_zip *zip, const struct directory_header *header,
		     const char *stored_name)
{
	const struct entry_fields *fields = &header->fields;
	struct entry entry = { fields->size,     fields->compressed_size, header->offset,
			       fields->checksum, fields->flags,           fields->method };
	char name[PATH_MAX];
	uint32_t index;
	apply_zip64_field(&entry, stored_name + fields->name_length, fields->extra_length);
	zip->size += BC_MIN(entry.size, UINT32_MAX);
	int is_new = bc_name_table_intern(
		&zip->names,
		normalize_name((struct bc_string_view){ stored_name, fields->name_length }, name),
		&index, zip->import->error);
	if (is_new > 0 && !BC_ARRAY_PUSH(&zip->entries, struct entry, entry))
		return bc_fail_memory(zip->import->error);
	return is_new < 0 ? is_new : bc_import_check_canceled(zip->import);
}

static int add_entries(struct bc_zip *zip, struct bc_bytes directory)
{
	struct directory_header header;
	for (size_t offset = 0; offset + sizeof header <= directory.size;) {
		memcpy(&header, directory.data + offset, sizeof header);
		const char *name = directory.data + offset + sizeof header;
		offset += sizeof header + header.fields.name_length + header.fields.extra_length +
			  header.comment_length;
		if (memcmp(header.signature, "PK\1\2", 4) || offset > directory.size)
			return fail_directory(zip->import);
		BC_TRY(add_entry(zip, &header, name));
	}
	return 0;
}

int bc_zip_open(struct bc_zip *zip)
{
	struct bc_import *import = zip->import;
	struct end64 end;
	struct bc_bytes directory;
	zip->inflater = calloc(1, sizeof *zip->inflater);
	if (!zip->inflater || inflateInit2(&zip->inflater->stream, -MAX_WBITS))
		return bc_fail_memory(import->error);
	BC_TRY(find_directory(zip, &end));
	BC_TRY(bc_import_read_range(import, &import->file, end.directory_offset, end.directory_size,
				    &directory));
	int err = add_entries(zip, directory);
	free(directory.data);
	return err;
}

void bc_zip_close(struct bc_zip *zip)
{
	if (zip->inflater)
		inflateEnd(&zip->inflater->stream);
	free(zip->inflater);
	bc_name_table_finish(&zip->names);
	bc_array_finish(&zip->entries);
}

int bc_zip_find_entry(struct bc_zip *zip, const char *uri, uint32_t *entry)
{
	char name[PATH_MAX];
	if (bc_name_table_find(&zip->names, normalize_name(bc_make_string_view(uri), name), entry))
		return 0;
	return bc_fail(zip->import->error, -ENOENT, "%.200s is not in the archive", uri);
}

int bc_zip_begin_entry(struct bc_zip *zip, uint32_t entry, uint64_t *size)
{
	struct bc_import *import = zip->import;
	struct bc_inflater *inflater = zip->inflater;
	struct entry *remaining = &inflater->remaining;
	struct local_header header;
	*remaining = ((struct entry *)zip->entries.data)[entry];
	*size = remaining->size;
	if (remaining->flags & ENCRYPTED ||
	    (remaining->method != STORED && remaining->method != Z_DEFLATED))
		return bc_import_fail_invalid(
			import, "it is encrypted, or compressed by a method other than deflate");
	if (remaining->size >
	    RATIO_EXEMPT_BYTES + MAX_COMPRESSION_RATIO * import->file.size - zip->bytes_read)
		return bc_import_fail_limit(import,
					    "the decompressed size of %llu bytes exceeds the limit "
					    "of %d times the archive's size",
					    (unsigned long long)remaining->size,
					    MAX_COMPRESSION_RATIO);
	BC_TRY(bc_file_read(&import->file, remaining->offset, &header, sizeof header,
			    import->error));
	if (memcmp(header.signature, "PK\3\4", 4))
		return fail_directory(import);
	remaining->offset += sizeof header + header.fields.name_length + header.fields.extra_length;
	inflater->checksum = inflater->stream.avail_in = 0;
	inflateReset(&inflater->stream);
	return 0;
}

static int fail_data(struct bc_import *import)
{
	return bc_import_fail_invalid(import, "its compressed data is damaged or truncated");
}

/* Compressed bytes are charged too, because any number of entries may share them. */
static int read_compressed(struct bc_zip *zip, void *out, size_t size)
{
	struct entry *remaining = &zip->inflater->remaining;
	if (size > remaining->compressed_size)
		return fail_data(zip->import);
	remaining->compressed_size -= size;
	remaining->offset += size;
	BC_TRY(bc_import_check_canceled(zip->import));
	BC_TRY(bc_import_charge_budget(zip->import, size));
	return bc_file_read(&zip->import->file, remaining->offset - size, out, size,
			    zip->import->error);
}

static int read_deflated(struct bc_zip *zip, void *out, size_t size)
{
	struct bc_inflater *inflater = zip->inflater;
	z_stream *stream = &inflater->stream;
	stream->next_out = out;
	stream->avail_out = (uInt)size;
	while (stream->avail_out) {
		if (stream->avail_in == 0) {
			stream->next_in = inflater->input;
			stream->avail_in = (uInt)BC_MIN(inflater->remaining.compressed_size,
							sizeof inflater->input);
			BC_TRY(read_compressed(zip, stream->next_in, stream->avail_in));
		}
		int status = inflate(stream, Z_NO_FLUSH);
		if (status == Z_MEM_ERROR)
			return bc_fail_memory(zip->import->error);
		if (status != Z_OK && (status != Z_STREAM_END || stream->avail_out))
			return fail_data(zip->import);
	}
	return 0;
}

int bc_zip_read(struct bc_zip *zip, void *out, size_t size)
{
	struct bc_inflater *inflater = zip->inflater;
	BC_TRY(inflater->remaining.method == STORED ? read_compressed(zip, out, size)
						    : read_deflated(zip, out, size));
	inflater->checksum = (uint32_t)crc32(inflater->checksum, out, (uInt)size);
	inflater->remaining.size -= size;
	zip->bytes_read += size;
	if (inflater->remaining.size == 0 && inflater->checksum != inflater->remaining.checksum)
		return fail_data(zip->import);
	return bc_import_report_progress(zip->import, zip->bytes_read, zip->size);
}

int bc_zip_read_entry(struct bc_zip *zip, uint32_t entry, struct bc_bytes *bytes)
{
	uint64_t size;
	BC_TRY(bc_zip_begin_entry(zip, entry, &size));
	BC_TRY(bc_import_allocate_bytes(zip->import, size, bytes));
	int err = 0;
	for (size_t offset = 0; offset < bytes->size && err == 0; offset += READ_BYTES)
		err = bc_zip_read(zip, bytes->data + offset,
				  BC_MIN(bytes->size - offset, READ_BYTES));
	if (err)
		bc_bytes_finish(bytes);
	return err;
}
#endif
