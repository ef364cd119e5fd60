#include "import/ply/ply.h"

#include "import/image/textures.h"
#include "import/text/line_reader.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MAX_HEADER_MIB 1

static const char *const type_names[][2] = {
	[BC_PLY_INT8] = { "char", "int8" },        [BC_PLY_UINT8] = { "uchar", "uint8" },
	[BC_PLY_INT16] = { "short", "int16" },     [BC_PLY_UINT16] = { "ushort", "uint16" },
	[BC_PLY_INT32] = { "int", "int32" },       [BC_PLY_UINT32] = { "uint", "uint32" },
	[BC_PLY_INT64] = { "long", "int64" },      [BC_PLY_UINT64] = { "ulong", "uint64" },
	[BC_PLY_FLOAT32] = { "float", "float32" }, [BC_PLY_FLOAT64] = { "double", "float64" },
};

static const struct {
	enum bc_ply_semantic first;
	const char *names[3];
} semantic_names[] = {
	{ BC_PLY_X, { "x", "y", "z" } },
	{ BC_PLY_NX, { "nx", "ny", "nz" } },
	{ BC_PLY_NX, { "normal_x", "normal_y", "normal_z" } },
	{ BC_PLY_RED, { "red", "green", "blue" } },
	{ BC_PLY_RED, { "r", "g", "b" } },
	{ BC_PLY_RED, { "diffuse_red", "diffuse_green", "diffuse_blue" } },
	{ BC_PLY_RED, { "f_dc_0", "f_dc_1", "f_dc_2" } },
	{ BC_PLY_U, { "s", "t" } },
	{ BC_PLY_U, { "u", "v" } },
	{ BC_PLY_U, { "texture_u", "texture_v" } },
	{ BC_PLY_U, { "texture_s", "texture_t" } },
	{ BC_PLY_EDGE_VERTEX, { "vertex1", "vertex2" } },
	{ BC_PLY_TEXTURE, { "texnumber" } },
	{ BC_PLY_OPACITY, { "opacity" } },
	{ BC_PLY_VERTEX_INDICES, { "vertex_indices" } },
	{ BC_PLY_VERTEX_INDICES, { "vertex_index" } },
	{ BC_PLY_FACE_UVS, { "texcoord" } },
};

static int parse_format(struct bc_import *import, struct bc_ply_header *header, const char **cursor)
{
	struct bc_string_view name = bc_scan_token(cursor);
	header->ascii = bc_equals_ignore_case(name, "ascii");
	header->big_endian = bc_equals_ignore_case(name, "binary_big_endian");
	if (header->ascii || header->big_endian ||
	    bc_equals_ignore_case(name, "binary_little_endian"))
		return 0;
	return bc_import_fail_invalid(import, "the format \"%.*s\" is unknown", BC_QUOTE(name));
}

static int add_element(struct bc_import *import, struct bc_ply_header *header,
		       struct bc_string_view name, struct bc_string_view digits)
{
	static const char *const kinds[BC_PLY_OTHER] = { "vertex", "face", "tristrips", "edge" };
	struct bc_ply_element element = { .first = header->properties.count };
	while (element.kind < BC_PLY_OTHER && !bc_equals_ignore_case(name, kinds[element.kind]))
		element.kind++;
	snprintf(element.name, sizeof element.name, "%.*s", BC_QUOTE(name));
	size_t length = 0;
	for (; length < BC_MIN(digits.length, 19) && bc_is_digit(digits.start[length]); length++)
		element.count = element.count * 10 + (uint64_t)(digits.start[length] - '0');
	if (length == 0 || length < digits.length)
		return bc_import_fail_invalid(import, "\"%.*s\" is not a valid element count",
					      BC_QUOTE(digits));
	return BC_ARRAY_PUSH(&header->elements, struct bc_ply_element, element)
		       ? 0
		       : bc_fail_memory(import->error);
}

static int parse_type(struct bc_import *import, const char **cursor, enum bc_ply_type *type)
{
	struct bc_string_view name = bc_scan_token(cursor);
	for (*type = 0; *type < BC_COUNT(type_names); ++*type)
		if (bc_equals_ignore_case(name, type_names[*type][0]) ||
		    bc_equals_ignore_case(name, type_names[*type][1]))
			return 0;
	return bc_import_fail_invalid(import, "the type \"%.*s\" is unknown", BC_QUOTE(name));
}

static enum bc_ply_semantic find_semantic(struct bc_string_view name)
{
	for (size_t i = 0; i < BC_COUNT(semantic_names); i++)
		for (unsigned k = 0; k < 3 && semantic_names[i].names[k]; k++)
			if (bc_equals_ignore_case(name, semantic_names[i].names[k]))
				return semantic_names[i].first + k;
	return BC_PLY_UNUSED;
}

static int parse_property(struct bc_import *import, struct bc_ply_header *header,
			  const char **cursor)
{
	if (header->elements.count == 0)
		return bc_import_fail_invalid(import, "a property comes before any element");
	struct bc_ply_element *element =
		(struct bc_ply_element *)header->elements.data + header->elements.count - 1;
	struct bc_ply_property property = { .is_list = bc_seek_token(cursor) &&
						       bc_scan_keyword(cursor, "list") };
	if (property.is_list)
		BC_TRY(parse_type(import, cursor, &property.count_type));
	BC_TRY(parse_type(import, cursor, &property.type));
	struct bc_string_view name = bc_scan_token(cursor);
	property.semantic = find_semantic(name);
	if (property.is_list != (property.semantic >= BC_PLY_VERTEX_INDICES) ||
	    element->semantics >> property.semantic & 1)
		property.semantic = BC_PLY_UNUSED;
	if (property.semantic == BC_PLY_RED) {
		element->min_full_scale = property.type < BC_PLY_FLOAT32 ? 255 : 1;
		element->has_sh_colors = bc_equals_ignore_case(name, "f_dc_0");
	}
	element->semantics |= 1u << property.semantic;
	element->properties++;
	return BC_ARRAY_PUSH(&header->properties, struct bc_ply_property, property)
		       ? 0
		       : bc_fail_memory(import->error);
}

static int parse_comment(struct bc_import *import, struct bc_ply_header *header,
			 const char **cursor)
{
	uint32_t image;
	if (!bc_equals_ignore_case(bc_scan_token(cursor), "TextureFile"))
		return 0;
	BC_TRY(bc_texture_request_file(import, import->path, bc_scan_name(cursor), &image));
	return BC_ARRAY_PUSH(&header->images, uint32_t, image) ? 0 : bc_fail_memory(import->error);
}

static int parse_line(struct bc_import *import, struct bc_ply_header *header, const char **cursor)
{
	if (bc_scan_keyword(cursor, "format"))
		return parse_format(import, header, cursor);
	if (bc_scan_keyword(cursor, "element")) {
		struct bc_string_view name = bc_scan_token(cursor);
		return add_element(import, header, name, bc_scan_token(cursor));
	}
	if (bc_scan_keyword(cursor, "property"))
		return parse_property(import, header, cursor);
	return bc_scan_keyword(cursor, "comment") ? parse_comment(import, header, cursor) : 0;
}

/* Returns the header's size, or 0 if text has no "end_header". */
static size_t find_header_end(struct bc_string_view text)
{
	bool has_cr_line_ends = false;
	for (const char *cursor = text.start; cursor < text.start + text.length;
	     cursor = bc_find_next_line(cursor)) {
		bool first = cursor == text.start;
		bool last = bc_seek_token(&cursor) && bc_scan_keyword(&cursor, "end_header");
		const char *next = bc_find_next_line(cursor);
		bool is_crlf = next[-1] == '\r' && next[0] == '\n';
		if (first)
			has_cr_line_ends = next[-1] == '\r' && !is_crlf;
		/* The first byte of a binary body may be a line feed. */
		if (last)
			return BC_MIN((size_t)(next - text.start) + (is_crlf && !has_cr_line_ends),
				      text.length);
	}
	return 0;
}

static int parse_declarations(struct bc_import *import, struct bc_ply_header *header,
			      const char *lines)
{
	for (const char *cursor = lines; *cursor; cursor = bc_find_next_line(cursor))
		BC_TRY(parse_line(import, header, &cursor));
	return 0;
}

static const char *find_next_token(struct bc_string_view text, const char *cursor)
{
	while (cursor < text.start + text.length && !bc_seek_token(&cursor))
		cursor = bc_find_next_line(cursor);
	return cursor < text.start + text.length ? cursor : nullptr;
}

static int declare_off_element(struct bc_import *import, struct bc_ply_header *header,
			       const char *name, struct bc_string_view text, const char **cursor)
{
	*cursor = find_next_token(text, *cursor);
	if (!*cursor)
		return bc_import_fail_invalid(import, "truncated: the header has no %s count",
					      name);
	return add_element(import, header, bc_make_string_view(name), bc_scan_token(cursor));
}

/* OFF has the body of an ASCII PLY. The prefix before "OFF" lists the vertex attributes. */
static int parse_off(struct bc_import *import, struct bc_ply_header *header,
		     struct bc_string_view text, struct bc_string_view prefix)
{
	static const char colors[] = "property float r\nproperty float g\nproperty float b\n";
	const char *cursor = prefix.start + prefix.length + strlen("OFF");
	BC_TRY(declare_off_element(import, header, "vertex", text, &cursor));
	BC_TRY(parse_declarations(import, header,
				  "property float x\nproperty float y\nproperty float z\n"));
	if (memchr(prefix.start, 'N', prefix.length))
		BC_TRY(parse_declarations(
			import, header,
			"property float nx\nproperty float ny\nproperty float nz\n"));
	if (memchr(prefix.start, 'C', prefix.length))
		BC_TRY(parse_declarations(import, header, colors));
	BC_TRY(declare_off_element(import, header, "face", text, &cursor));
	header->size = BC_MIN((size_t)(bc_find_next_line(cursor) - text.start), text.length);
	header->is_off = true;
	BC_TRY(parse_declarations(import, header, "property list int int vertex_indices\n"));
	return parse_declarations(import, header, colors);
}

static int parse_header(struct bc_import *import, struct bc_ply_header *header,
			struct bc_string_view text)
{
	const char *cursor = find_next_token(text, text.start);
	struct bc_string_view prefix = { cursor, 0 };
	while (cursor && cursor[prefix.length] && strchr("STCN", cursor[prefix.length]))
		prefix.length++;
	header->ascii = true;
	if (cursor && bc_starts_with_ignore_case(
			      (struct bc_string_view){ cursor + prefix.length, SIZE_MAX }, "off"))
		return parse_off(import, header, text, prefix);
	if (!cursor || !bc_scan_keyword(&cursor, "ply"))
		return bc_import_fail_invalid(
			import, "not a model: it does not begin with \"ply\" or \"OFF\"");
	header->size = find_header_end(text);
	if (header->size == 0 && text.length == import->file.size)
		return bc_import_fail_invalid(import,
					      "truncated: the header has no \"end_header\"");
	if (header->size == 0)
		return bc_import_fail_limit(import, "no \"end_header\" within the limit of %d MiB",
					    MAX_HEADER_MIB);
	for (; cursor < text.start + header->size; cursor = bc_find_next_line(cursor)) {
		int err = bc_seek_token(&cursor) ? parse_line(import, header, &cursor) : 0;
		if (err)
			return bc_add_line_context(import, (uint64_t)(cursor - text.start), err);
	}
	return 0;
}

static uint64_t get_min_row_size(const struct bc_ply_header *header,
				 const struct bc_ply_element *element)
{
	const struct bc_ply_property *properties = header->properties.data;
	uint64_t size = 0;
	if (header->is_off && element->kind == BC_PLY_FACES)
		return 2;
	for (size_t i = element->first; i < element->first + element->properties; i++)
		size += header->ascii ? 2
				      : bc_ply_get_type_size(properties[i].is_list
								     ? properties[i].count_type
								     : properties[i].type);
	return size;
}

static int check_counts(struct bc_import *import, struct bc_ply_header *header)
{
	struct bc_ply_element *elements = header->elements.data;
	uint64_t remaining = import->file.size - header->size +
			     header->ascii; /* the last line may be unterminated */
	for (size_t i = 0; i < header->elements.count; i++) {
		struct bc_ply_element *element = &elements[i];
		uint64_t row = get_min_row_size(header, element);
		if (row == 0)
			element->count = 0;
		else if (element->count > remaining / row)
			return bc_import_fail_invalid(
				import,
				"truncated: the header declares a %s count of "
				"%llu, which the file is too short for",
				element->name, (unsigned long long)element->count);
		remaining -= element->count * row;
		if (element->kind == BC_PLY_FACES)
			BC_TRY(bc_import_check_primitive_count(import, element->count));
		if (element->kind == BC_PLY_VERTICES && element->count > BC_MAX_ELEMENTS)
			return bc_import_fail_limit(
				import, "the vertex count %llu exceeds the limit of %d",
				(unsigned long long)element->count, BC_MAX_ELEMENTS);
	}
	return 0;
}

int bc_ply_read_header(struct bc_import *import, struct bc_ply_header *header)
{
	struct bc_bytes bytes;
	BC_TRY(bc_import_read_range(import, &import->file, 0,
				    BC_MIN(import->file.size, MAX_HEADER_MIB << 20), &bytes));
	int err = parse_header(import, header, (struct bc_string_view){ bytes.data, bytes.size });
	free(bytes.data);
	return err ? err : check_counts(import, header);
}

void bc_ply_finish_header(struct bc_ply_header *header)
{
	bc_array_finish(&header->elements);
	bc_array_finish(&header->properties);
	bc_array_finish(&header->images);
}
