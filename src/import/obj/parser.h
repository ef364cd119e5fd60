/* Parses a chunk of an OBJ file without knowledge of the preceding chunks. */
#ifndef BC_IMPORT_OBJ_PARSER_H
#define BC_IMPORT_OBJ_PARSER_H

#include "import/text/line_reader.h"

/* The first three are in the order of a face vertex's indices. */
enum bc_obj_array {
	BC_OBJ_POSITIONS,     /* double[3] */
	BC_OBJ_UVS,           /* float[2] */
	BC_OBJ_NORMALS,       /* float[3] */
	BC_OBJ_COLORS,        /* float[3] for each position, NaN if absent; may be shorter */
	BC_OBJ_FACE_VERTICES, /* struct bc_obj_face_vertex */
	BC_OBJ_STATEMENTS,    /* struct bc_obj_statement */
	BC_OBJ_POLYPAINT,     /* uint32_t */
};

#define BC_OBJ_ATTRIBUTE_COUNT 3
#define BC_OBJ_RELATIVE_BIAS (1 << 30)

/* An index is 0 if absent, or 1-based from the start of the file. If negative, adding
 * BC_OBJ_RELATIVE_BIAS makes it 0-based from the start of the chunk. */
struct bc_obj_face_vertex {
	int32_t index[BC_OBJ_ATTRIBUTE_COUNT];
};

enum bc_obj_statement_type {
	BC_OBJ_FACE,
	BC_OBJ_POLYLINE,
	BC_OBJ_POINTS,
	BC_OBJ_USE_MATERIAL,
	BC_OBJ_LIBRARY,
	BC_OBJ_FREE_FORM,
};

struct bc_obj_statement {
	enum bc_obj_statement_type type;
	uint32_t vertex_count;
	const char *arguments;
};

int bc_obj_parse_line(struct bc_chunk *chunk, const char **cursor);
int bc_obj_parse_comment(struct bc_chunk *chunk, const char *cursor);
/* Extends colors to count elements with NaN. Returns false when out of memory. */
bool bc_obj_pad_colors(struct bc_array *colors, size_t count);

#endif
