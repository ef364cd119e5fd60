#ifdef BC_HAVE_3MF
#include "import/3mf/xml.h"

#include <expat.h>
#include <string.h>

#define BLOCK_BYTES (128 << 10)
#define MAX_TAG_MIB 16

struct parse_state {
	struct bc_import *import;
	const struct bc_xml_handler *handler;
	void *reader;
	XML_Parser parser;
	int depth, status;
	uint64_t bytes_since_tag; /* expat buffers a whole tag */
	unsigned long long line;  /* of the failure */
	char text[64];
	size_t text_length;
};

static const char *strip_prefix(const char *name)
{
	const char *local = name;
	for (; *name; name++)
		if (*name == ':')
			local = name + 1;
	return local;
}

const char *bc_xml_get_attribute(const char **attributes, const char *name)
{
	for (; *attributes; attributes += 2)
		if (strcmp(strip_prefix(*attributes), name) == 0 &&
		    strncmp(*attributes, "xmlns:", 6))
			return attributes[1];
	return nullptr;
}

const char *bc_parse_length_unit(const char *text)
{
	static const char *const units[] = {
		"micron", "centimeter", "inch", "foot", "feet", "meter"
	};
	for (size_t i = 0; text && i < BC_COUNT(units); i++)
		if (strcmp(text, units[i]) == 0)
			return units[i];
	return "millimeter";
}

static void on_text(void *context, const char *text, int length)
{
	struct parse_state *state = context;
	for (int i = 0; i < length && state->text_length + 1 < sizeof state->text; i++)
		if (state->text_length || (unsigned char)text[i] > ' ')
			state->text[state->text_length++] = text[i];
}

static void set_status(struct parse_state *state, int status)
{
	if (status == BC_XML_READ_TEXT)
		XML_SetCharacterDataHandler(state->parser, on_text);
	if (status >= 0)
		return;
	state->status = status;
	state->line = XML_GetCurrentLineNumber(state->parser);
	XML_StopParser(state->parser, XML_FALSE);
}

static void on_begin(void *context, const char *name, const char **attributes)
{
	struct parse_state *state = context;
	state->bytes_since_tag = state->text_length = 0;
	if (state->depth == BC_MAX_XML_DEPTH)
		set_status(state,
			   bc_import_fail_limit(state->import,
						"XML is nested beyond the limit of %d levels",
						BC_MAX_XML_DEPTH));
	else
		set_status(state, state->handler->begin(state->reader, state->depth++,
							strip_prefix(name), attributes));
}

static void on_end(void *context, [[maybe_unused]] const char *name)
{
	struct parse_state *state = context;
	state->depth--;
	if (state->text_length && !state->handler->needs_text)
		XML_SetCharacterDataHandler(state->parser, nullptr);
	while (state->text_length && (unsigned char)state->text[state->text_length - 1] <= ' ')
		state->text_length--;
	state->text[state->text_length] = 0;
	state->text_length = 0;
	if (state->status == 0 && state->handler->end)
		set_status(state, state->handler->end(state->reader, state->depth, state->text));
}

/* 3MF forbids a DOCTYPE, whose entities could expand exponentially. */
static void on_doctype(void *context, [[maybe_unused]] const char *name,
		       [[maybe_unused]] const char *system, [[maybe_unused]] const char *id,
		       [[maybe_unused]] int has_subset)
{
	struct parse_state *state = context;
	set_status(state, bc_import_fail_invalid(state->import, "a DOCTYPE is not allowed"));
}

static int parse_block(struct parse_state *state, size_t size, bool last)
{
	struct bc_error *error = state->import->error;
	state->bytes_since_tag += size;
	if (state->bytes_since_tag > (uint64_t)MAX_TAG_MIB << 20)
		return bc_import_fail_limit(state->import,
					    "an XML tag or text exceeds the limit of %d MiB",
					    MAX_TAG_MIB);
	if (XML_ParseBuffer(state->parser, (int)size, last) == XML_STATUS_OK)
		return 0;
	if (state->status)
		return bc_fail(error, state->status, "line %llu: %s", state->line, error->message);
	enum XML_Error code = XML_GetErrorCode(state->parser);
	if (code == XML_ERROR_NO_MEMORY)
		return bc_fail_memory(error);
	bool is_truncated = code == XML_ERROR_NO_ELEMENTS || code == XML_ERROR_UNCLOSED_TOKEN;
	return bc_import_fail_invalid(state->import, "line %llu: %s XML: %s",
				      (unsigned long long)XML_GetCurrentLineNumber(state->parser),
				      is_truncated ? "truncated" : "malformed",
				      XML_ErrorString(code));
}

static int read_uncompressed(struct bc_import *import, uint64_t remaining, void *out, size_t size)
{
	BC_TRY(bc_import_report_progress(import, import->file.size - remaining, import->file.size));
	return bc_file_read(&import->file, import->file.size - remaining, out, size, import->error);
}

static int parse_entry(struct bc_zip *zip, uint32_t entry, struct parse_state *state)
{
	uint64_t remaining = zip->import->file.size;
	if (entry != BC_NONE)
		BC_TRY(bc_zip_begin_entry(zip, entry, &remaining));
	BC_TRY(bc_import_charge_budget(zip->import, remaining));
	XML_SetUserData(state->parser, state);
	XML_SetElementHandler(state->parser, on_begin, on_end);
	XML_SetCharacterDataHandler(state->parser, state->handler->needs_text ? on_text : nullptr);
	XML_SetStartDoctypeDeclHandler(state->parser, on_doctype);
	do {
		size_t size = (size_t)BC_MIN(remaining, BLOCK_BYTES);
		void *block = XML_GetBuffer(state->parser, (int)size + 1);
		if (!block)
			return bc_fail_memory(zip->import->error);
		BC_TRY(entry == BC_NONE ? read_uncompressed(zip->import, remaining, block, size)
					: bc_zip_read(zip, block, size));
		remaining -= size;
		BC_TRY(parse_block(state, size, remaining == 0));
	} while (remaining);
	return 0;
}

int bc_xml_parse(struct bc_zip *zip, uint32_t entry, const struct bc_xml_handler *handler,
		 void *reader)
{
	struct bc_error *error = zip->import->error;
	struct parse_state state = { .import = zip->import,
				     .handler = handler,
				     .reader = reader,
				     .parser = XML_ParserCreate(nullptr) };
	if (!state.parser)
		return bc_fail_memory(error);
	int err = parse_entry(zip, entry, &state);
	XML_ParserFree(state.parser);
	if (err == 0 || entry == BC_NONE)
		return err;
	return bc_fail(error, err, "%.200s: %s", bc_name_table_get(&zip->names, entry),
		       error->message);
}
#endif
