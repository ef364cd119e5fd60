/* Binary and ASCII STL. Facet normals are ignored, because they are often wrong. */
#include "import/portable_math.h"
#include "import/submesh_builder.h"
#include "import/text/line_reader.h"

#include <string.h>

#define COUNT_OFFSET 80
#define HEADER_BYTES 84
#define RECORD_BYTES 50
#define NORMAL_BYTES 12
#define VERTICES_BYTES 36
#define BATCH_RECORDS 2048
#define CACHE_BITS 13
#define COLOR_FLAG 0x8000

static uint32_t get_declared_count(struct bc_string_view head)
{
	uint32_t count;
	memcpy(&count, head.start + COUNT_OFFSET, sizeof count);
	return count;
}

bool bc_stl_size_matches(struct bc_string_view head, uint64_t file_size)
{
	return head.length >= HEADER_BYTES &&
	       file_size == HEADER_BYTES + (uint64_t)RECORD_BYTES * get_declared_count(head);
}

static int count_records(struct bc_import *import, struct bc_string_view head, uint64_t *count)
{
	if (head.length < HEADER_BYTES)
		return bc_import_fail_invalid(import,
					      "truncated: the file ends inside the STL header");
	uint64_t capacity = (import->file.size - HEADER_BYTES) / RECORD_BYTES;
	*count = get_declared_count(head);
	/* Streaming exporters never update the count, or count only one part. */
	if (*count < capacity && (import->file.size - HEADER_BYTES) % RECORD_BYTES == 0) {
		if (*count)
			bc_import_warn(import,
				       "the header declares %llu triangles; drawing all %llu",
				       (unsigned long long)*count, (unsigned long long)capacity);
		*count = capacity;
	}
	if (*count > capacity)
		return bc_import_fail_invalid(import,
					      "truncated, or not an STL: the header declares %llu "
					      "triangles, but the file holds %llu",
					      (unsigned long long)*count,
					      (unsigned long long)capacity);
	if (*count == 0)
		return bc_import_fail_invalid(import, "the STL header declares no triangles");
	if (*count < capacity)
		bc_import_warn(
			import,
			"ignoring the data after the %llu triangles that the header declares",
			(unsigned long long)*count);
	return bc_import_check_primitive_count(import, *count);
}

/* Two conventions store a 5-5-5 color in a facet's attribute word. Magics writes "COLOR=" in the
 * header, stores red in the low bits, and sets COLOR_FLAG to select the header's color. VisCAM and
 * MeshLab set COLOR_FLAG on every facet. */
struct attribute_words {
	struct bc_array values; /* uint16_t for each facet; empty while all are equal */
	uint16_t first, common_bits;
};

static bool record_attribute(struct attribute_words *attributes, size_t facet, uint16_t attribute)
{
	if (facet == 0)
		attributes->first = attributes->common_bits = attribute;
	attributes->common_bits &= attribute;
	if (attribute == attributes->first && attributes->values.count == 0)
		return true;
	while (attributes->values.count < facet)
		if (!BC_ARRAY_PUSH(&attributes->values, uint16_t, attributes->first))
			return false;
	return BC_ARRAY_PUSH(&attributes->values, uint16_t, attribute);
}

/* A uniform color is only the exporter's default. Values in neither convention are ignored. */
static int add_colors(struct bc_submesh_builder *builder, struct bc_string_view head,
		      const struct attribute_words *attributes)
{
	static const char tag[] = "COLOR=";
	const uint8_t *magics = memmem(head.start, COUNT_OFFSET - 3, tag, strlen(tag));
	bool all_flagged = attributes->common_bits & COLOR_FLAG;
	uint32_t *colors, *indices;
	if (attributes->values.count == 0 || !(magics || all_flagged))
		return 0;
	BC_TRY(bc_submesh_builder_append(builder, BC_COLORS, attributes->values.count, &colors));
	BC_TRY(bc_submesh_builder_append(builder, BC_COLOR_INDICES, 3 * attributes->values.count,
					 &indices));
	for (uint32_t i = 0; i < attributes->values.count; i++, indices += 3) {
		uint16_t attribute = ((uint16_t *)attributes->values.data)[i];
		float rgb[3];
		for (size_t k = 0; k < 3; k++)
			rgb[k] = magics && attribute & COLOR_FLAG && !all_flagged
					 ? (float)magics[strlen(tag) + k] / 255
					 : (float)(attribute >> 5 * (magics ? k : 2 - k) & 31) / 31;
		colors[i] = bc_pack_color(rgb[0], rgb[1], rgb[2], 1);
		indices[0] = indices[1] = indices[2] = i;
	}
	return 0;
}

struct position_bits {
	uint32_t xyz[3];
};

/* STL repeats each position in about six facets, usually nearby ones. A direct-mapped cache removes
 * most repeats before they take memory; the builder welds the rest. */
struct binary_reader {
	struct attribute_words attributes;
	struct cache_entry {
		struct position_bits position;
		uint32_t index; /* + 1, or 0 while the entry is empty */
	} cache[1 << CACHE_BITS];
	char records[BATCH_RECORDS][RECORD_BYTES];
	struct position_bits new_positions[3 * BATCH_RECORDS];
};

/* Fills indices, and returns the number of new positions, which are indexed from first_index. A hit
 * is unpredictable, so it selects values without a branch. */
static uint32_t index_positions(struct binary_reader *reader, size_t record_count,
				uint32_t first_index, uint32_t *indices)
{
	uint32_t new_count = 0;
	for (size_t i = 0; i < record_count; i++)
#pragma GCC unroll 3
		for (size_t k = 0; k < 3; k++) {
			struct position_bits position;
			memcpy(&position, reader->records[i] + NORMAL_BYTES + k * sizeof position,
			       sizeof position);
			const uint32_t x = position.xyz[0], y = position.xyz[1],
				       z = position.xyz[2];
			uint32_t hash = x * 0x9e3779b1u + y * 0xc2b2ae35u + z * 0x27d4eb2fu;
			hash = (hash ^ hash >> 15) * 0x2c1b3c6du;
			struct cache_entry *entry = &reader->cache[hash >> (32 - CACHE_BITS)];
			const uint32_t *cached = entry->position.xyz;
			const uint32_t is_new = ((cached[0] ^ x) | (cached[1] ^ y) |
						 (cached[2] ^ z) | !entry->index) != 0;
			const uint32_t index =
				entry->index ^
				((entry->index ^ (first_index + new_count + 1)) & -is_new);
			entry->position = reader->new_positions[new_count] = position;
			entry->index = index;
			*indices++ = index - 1;
			new_count += is_new;
		}
	return new_count;
}

static int read_records(struct bc_submesh_builder *builder, size_t count,
			struct binary_reader *reader)
{
	struct bc_import *import = builder->import;
	uint32_t *indices;
	BC_TRY(bc_submesh_builder_append(builder, BC_POSITION_INDICES, 3 * count, &indices));
	for (size_t first = 0; first < count; first += BATCH_RECORDS) {
		const size_t record_count = BC_MIN(count - first, BATCH_RECORDS);
		BC_TRY(bc_import_report_progress(import, first, count));
		BC_TRY(bc_file_read(&import->file, HEADER_BYTES + (uint64_t)first * RECORD_BYTES,
				    reader->records, record_count * RECORD_BYTES, import->error));
		const uint32_t new_count = index_positions(
			reader, record_count,
			(uint32_t)bc_submesh_builder_get_count(builder, BC_POSITIONS),
			indices + 3 * first);
		BC_TRY(bc_submesh_builder_copy(
			builder, BC_POSITIONS,
			&(struct bc_array){ .data = reader->new_positions, .count = new_count }));
		for (size_t i = 0; i < record_count; i++) {
			uint16_t attribute;
			memcpy(&attribute, reader->records[i] + NORMAL_BYTES + VERTICES_BYTES,
			       sizeof attribute);
			if (!record_attribute(&reader->attributes, first + i, attribute))
				return bc_fail_memory(import->error);
		}
	}
	return 0;
}

static int read_binary(struct bc_submesh_builder *builder, struct bc_string_view head)
{
	uint64_t count = 0;
	BC_TRY(count_records(builder->import, head, &count));
	struct binary_reader *reader = bc_block_allocate(1, sizeof *reader);
	if (!reader)
		return bc_fail_memory(builder->import->error);
	int err = read_records(builder, (size_t)count, reader);
	if (err == 0)
		err = add_colors(builder, head, &reader->attributes);
	bc_array_finish(&reader->attributes.values);
	bc_block_free(reader);
	return err;
}

enum {
	POSITIONS,
	DELIMITERS
};

/* A keyword that terminates the preceding facet. */
struct delimiter {
	enum {
		SOLID,
		FACET,
		END_SOLID
	} type;
	uint32_t vertex_count; /* that precede it in its chunk */
	const char *cursor;
};

struct ascii_reader {
	struct bc_submesh_builder *builder;
	struct delimiter last;
	size_t facet_count, closed_vertex_count;
};

static int add_delimiter(struct bc_chunk *chunk, struct delimiter delimiter)
{
	delimiter.vertex_count = (uint32_t)chunk->arrays[POSITIONS].count;
	return BC_ARRAY_PUSH(&chunk->arrays[DELIMITERS], struct delimiter, delimiter)
		       ? 0
		       : bc_fail_memory(&chunk->error);
}

/* Advances to keyword, for files without line breaks, or else to the end of the line. */
static void skip_until(const char **cursor, const char *keyword)
{
	for (struct bc_string_view token; (token = bc_scan_token(cursor)).length;) {
		if (bc_to_lower(*token.start) == *keyword &&
		    bc_equals_ignore_case(token, keyword)) {
			*cursor = token.start;
			return;
		}
	}
}

static int parse_vertex(struct bc_chunk *chunk, const char **cursor)
{
	double *xyz = bc_array_append(&chunk->arrays[POSITIONS], 1, sizeof(double[3]));
	if (!xyz)
		return bc_fail_memory(&chunk->error);
	return bc_scan_numbers(cursor, xyz, 3) == 3
		       ? 0
		       : bc_chunk_fail_expected(chunk, *cursor, "a number");
}

/* A solid's name is arbitrary text, so only "facet normal" terminates it. */
static void skip_name(const char **cursor)
{
	for (skip_until(cursor, "facet"); !bc_is_line_end(**cursor); skip_until(cursor, "facet")) {
		const char *after = *cursor;
		bc_scan_token(&after);
		const char *second = bc_skip_whitespace(after);
		if (bc_scan_keyword(&second, "normal"))
			return;
		*cursor = after;
	}
}

/* Some exporters omit the space between "solid" or "endsolid" and the name. */
static bool scan_prefix(const char **cursor, const char *prefix)
{
	if (!bc_starts_with_ignore_case((struct bc_string_view){ *cursor, SIZE_MAX }, prefix))
		return false;
	*cursor += strlen(prefix);
	return true;
}

static int parse_keyword(struct bc_chunk *chunk, const char **cursor)
{
	struct delimiter delimiter = { .cursor = *cursor };
	if (bc_scan_keyword(cursor, "vertex"))
		return parse_vertex(chunk, cursor);
	if (bc_scan_keyword(cursor, "outer") || bc_scan_keyword(cursor, "loop") ||
	    bc_scan_keyword(cursor, "endloop") || bc_scan_keyword(cursor, "outerloop") ||
	    bc_scan_keyword(cursor, "endfacet"))
		return 0;
	if (bc_scan_keyword(cursor, "facet") || bc_scan_keyword(cursor, "facetnormal")) {
		skip_until(cursor, "outer");
		delimiter.type = FACET;
		return add_delimiter(chunk, delimiter);
	}
	if (bc_scan_keyword(cursor, "end")) { /* "end loop", "end facet", "end solid" */
		if (!bc_starts_with_ignore_case(bc_scan_token(cursor), "solid"))
			return 0;
		delimiter.type = END_SOLID;
	} else if (scan_prefix(cursor, "endsolid")) {
		delimiter.type = END_SOLID;
	} else if (bc_scan_keyword(cursor, "color")) {
		skip_name(cursor);
		return 0;
	} else if (!scan_prefix(cursor, "solid")) {
		return bc_chunk_fail_expected(chunk, *cursor, "an STL keyword");
	}
	skip_name(cursor);
	return add_delimiter(chunk, delimiter);
}

static int parse_line(struct bc_chunk *chunk, const char **cursor)
{
	do
		BC_TRY(parse_keyword(chunk, cursor));
	while (bc_seek_token(cursor));
	return 0;
}

static int merge_chunk(void *context, struct bc_chunk *chunk)
{
	struct ascii_reader *stl = context;
	const struct delimiter *delimiters = chunk->arrays[DELIMITERS].data;
	size_t first_vertex = bc_submesh_builder_get_count(stl->builder, BC_POSITIONS);
	for (size_t i = 0; i < chunk->arrays[DELIMITERS].count; i++) {
		size_t size = first_vertex + delimiters[i].vertex_count - stl->closed_vertex_count;
		if (stl->last.type == FACET && size < 3)
			return bc_chunk_fail(chunk, delimiters[i].cursor,
					     "the facet before this line has %zu of its 3 vertices",
					     size);
		if (stl->last.type != FACET && size)
			return bc_chunk_fail(chunk, delimiters[i].cursor,
					     "the vertices before this line are in no facet");
		if (size)
			BC_TRY(bc_submesh_builder_set_face_size(stl->builder, stl->facet_count++,
								(uint32_t)size));
		stl->closed_vertex_count += size;
		stl->last = delimiters[i];
	}
	return bc_submesh_builder_add_positions(stl->builder, chunk->arrays[POSITIONS].data,
						chunk->arrays[POSITIONS].count);
}

static int read_ascii(struct bc_submesh_builder *builder)
{
	static const struct bc_line_format format = { parse_line, merge_chunk,
						      .may_be_padded = true };
	struct ascii_reader stl = { .builder = builder };
	BC_TRY(bc_read_lines(builder->import, 0, &format, &stl));
	if (stl.last.type != END_SOLID ||
	    stl.closed_vertex_count != bc_submesh_builder_get_count(builder, BC_POSITIONS))
		return bc_import_fail_invalid(
			builder->import,
			"truncated: the file ends without \"endsolid\", in or after facet %zu",
			stl.facet_count + (stl.last.type == FACET));
	return bc_submesh_builder_end_faces(builder, stl.facet_count);
}

int bc_read_stl(struct bc_import *import)
{
	char bytes[2 * HEADER_BYTES];
	struct bc_string_view head = { bytes, (size_t)BC_MIN(import->file.size, sizeof bytes) };
	struct bc_submesh_builder builder;
	import->mesh.z_up = true;
	BC_TRY(bc_file_read(&import->file, 0, bytes, head.length, import->error));
	BC_TRY(bc_submesh_builder_init(&builder, import));
	/* A binary file may also begin with "solid", but the high byte of its count is never
	 * printable. */
	bool is_text = !bc_stl_size_matches(head, import->file.size) && bc_is_text(head);
	BC_TRY(is_text ? read_ascii(&builder) : read_binary(&builder, head));
	return bc_submesh_builder_add_instance(&builder, nullptr);
}
