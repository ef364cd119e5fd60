/* Tokenizes G-code into commands. Parsing needs no machine state, so chunks parse in parallel. */
#ifndef BC_IMPORT_GCODE_PARSER_H
#define BC_IMPORT_GCODE_PARSER_H

#include "import/text/line_reader.h"

#define BC_GCODE_MAX_TOOLS 64

enum bc_gcode_chunk_array {
	BC_GCODE_COMMANDS, /* struct bc_gcode_command */
	BC_GCODE_VALUES,   /* double: each command's parameters, in enum bc_gcode_parameter order */
};

enum bc_gcode_parameter {
	BC_GCODE_X,
	BC_GCODE_Y,
	BC_GCODE_Z,
	BC_GCODE_E,
	BC_GCODE_I,
	BC_GCODE_J,
	BC_GCODE_R,
	BC_GCODE_D,
	BC_GCODE_S,
	BC_GCODE_PARAMETER_COUNT,
};

enum bc_gcode_opcode {
	BC_GCODE_LINEAR_MOVE,
	BC_GCODE_CLOCKWISE_ARC,
	BC_GCODE_COUNTERCLOCKWISE_ARC,
	BC_GCODE_HOME,
	BC_GCODE_SET_POSITION,
	BC_GCODE_SET_VOLUMETRIC,  /* M200 */
	BC_GCODE_SET_TEMPERATURE, /* M104 and M140 */
	/* The opcodes above have parameters. Those below have at most an argument. */
	BC_GCODE_SET_RELATIVE,           /* argument: bool */
	BC_GCODE_SET_RELATIVE_EXTRUSION, /* argument: bool */
	BC_GCODE_SET_INCHES,             /* argument: bool */
	BC_GCODE_SELECT_TOOL,            /* argument: tool index */
	BC_GCODE_CHANGE_FILAMENT,
	BC_GCODE_START_SPINDLE,
	BC_GCODE_END_PRINT,
	/* Slicer annotations, from comments. */
	BC_GCODE_BEGIN_LAYER,
	BC_GCODE_SET_ROLE,       /* argument: enum bc_gcode_role_flags */
	BC_GCODE_SET_WIDTH,      /* argument: micrometers */
	BC_GCODE_SET_HEIGHT,     /* argument: micrometers */
	BC_GCODE_SET_DIAMETER,   /* argument: micrometers; 0 if E is a volume */
	BC_GCODE_SET_NEXT_COLOR, /* argument: 0xRRGGBB, for the next filament change */
	BC_GCODE_FILAMENT_COLOR, /* argument: tool index << 24 | 0xRRGGBB */
	BC_GCODE_EXTRUDER_COLOR, /* as BC_GCODE_FILAMENT_COLOR */
	BC_GCODE_SET_SLICER,     /* argument: enum bc_gcode_slicer */
	BC_GCODE_SET_IN_CONFIG,  /* argument: bool */
};

enum bc_gcode_role_flags {
	BC_GCODE_ROLE_AUXILIARY = 1 << 0, /* purge line, skirt, brim or wipe tower */
	BC_GCODE_ROLE_INTERIOR = 1 << 1,
	BC_GCODE_ROLE_SKIN = 1 << 2,
};

enum bc_gcode_slicer {
	BC_GCODE_SLICER_UNKNOWN,
	BC_GCODE_SLICER_SLIC3R, /* also PrusaSlicer and SuperSlicer */
	BC_GCODE_SLICER_BAMBU,  /* also OrcaSlicer */
	BC_GCODE_SLICER_CURA,
};

struct bc_gcode_command {
	uint32_t end_offset; /* from the start of the chunk */
	uint32_t argument;
	uint16_t opcode;         /* enum bc_gcode_opcode */
	uint16_t parameter_mask; /* a bit for each enum bc_gcode_parameter */
};

int bc_gcode_parse_line(struct bc_chunk *chunk, const char **cursor);
/* comment points past the semicolon. */
int bc_gcode_parse_annotation(struct bc_chunk *chunk, const char *comment);
/* Appends a command without parameters that ends at end. */
int bc_gcode_add_command(struct bc_chunk *chunk, const char *end, enum bc_gcode_opcode opcode,
			 uint32_t argument);

#endif
