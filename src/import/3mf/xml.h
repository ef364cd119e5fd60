/* A streaming XML parser over expat. */
#ifndef BC_IMPORT_3MF_XML_H
#define BC_IMPORT_3MF_XML_H

#include "import/3mf/zip.h"

#define BC_MAX_XML_DEPTH 64

/* Returned by begin() to request the text of this element alone. */
#define BC_XML_READ_TEXT 1

/* Element names have no namespace prefix, and the root's depth is 0. A callback's failure stops the
 * parse, and its message gains the entry name and line number. */
struct bc_xml_handler {
	int (*begin)(void *context, int depth, const char *name, const char **attributes);
	/* May be nullptr. If it was requested, text is the trimmed start of the character data
	 * since the last tag. */
	int (*end)(void *context, int depth, const char *text);
	bool needs_text; /* of every element */
};

/* An entry of BC_NONE selects the import's file itself. */
int bc_xml_parse(struct bc_zip *zip, uint32_t entry, const struct bc_xml_handler *handler,
		 void *reader);

/* Returns the value of attribute name under any prefix, or nullptr. */
const char *bc_xml_get_attribute(const char **attributes, const char *name);

/* Returns a static string for the unit attribute of 3MF or AMF, which may be nullptr. */
const char *bc_parse_length_unit(const char *text);

#endif
