/* Checksums would stop nearly every mutation of an archive at the door. So an input that is not an
 * archive is packed into one: as the main document and, each after a NUL, a second one and a
 * slicer's. */
#include "harness.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

struct entry {
	const char *name;
	const uint8_t *data;
	size_t size;
	long offset;
};

static void put(FILE *file, uint64_t value, size_t bytes)
{
	fwrite(&value, bytes, 1, file);
}

static void describe(FILE *file, const struct entry *entry)
{
	put(file, 0, 6); /* version, flags and method */
	put(file, 0, 4); /* time */
	put(file, crc32(0, entry->data, (uInt)entry->size), 4);
	put(file, entry->size, 4);
	put(file, entry->size, 4);
	put(file, strlen(entry->name), 4);
}

static void write_archive(FILE *file, struct entry *entries, size_t count)
{
	for (struct entry *entry = entries; entry < entries + count; entry++) {
		entry->offset = ftell(file);
		fputs("PK\3\4", file);
		describe(file, entry);
		fputs(entry->name, file);
		fwrite(entry->data, 1, entry->size, file);
	}
	long directory = ftell(file);
	for (struct entry *entry = entries; entry < entries + count; entry++) {
		fputs("PK\1\2\1\1", file);
		describe(file, entry);
		put(file, 0, 6); /* comment, disk and kind */
		put(file, (uint64_t)entry->offset << 32, 8);
		fputs(entry->name, file);
	}
	long end = ftell(file);
	fputs("PK\5\6", file);
	put(file, (uint64_t)count << 48 | (uint64_t)count << 32, 8);
	put(file, (uint64_t)(end - directory), 4);
	put(file, (uint64_t)directory, 6);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	if (size < 2 || memcmp(data, "PK", 2) == 0)
		return fuzz_load(fuzz_write_file("model.3mf", data, size));
	struct entry entries[] = { { .name = "3D/3dmodel.model" },
				   { .name = "3D/part.model" },
				   { .name = "Metadata/model_settings.config" },
				   { .name = "Metadata/project_settings.config" },
				   { .name = "Metadata/Slic3r_PE.config" },
				   { "texture.png", fuzz_png, fuzz_png_size, 0 } };
	for (struct entry *entry = entries; !entry->data; entry++) {
		entry->data = data;
		entry->size = strnlen((const char *)data, size);
		size_t taken = entry->size + (entry->size < size);
		data += taken;
		size -= taken;
	}
	const char *path = fuzz_write_file("model.3mf", "", 0);
	FILE *file = fopen(path, "ab");
	if (!file)
		abort();
	write_archive(file, entries, sizeof entries / sizeof *entries);
	if (fclose(file))
		abort();
	return fuzz_load(path);
}
