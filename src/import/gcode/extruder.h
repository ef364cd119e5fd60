/* Turns extruding moves into segments: sizes their beads, joins them, and assigns their layers and
 * filaments. */
#ifndef BC_IMPORT_GCODE_EXTRUDER_H
#define BC_IMPORT_GCODE_EXTRUDER_H

#include "import/gcode/parser.h"
#include "model/toolpath/builder.h"

/* One for each tool, and the rest for filament changes, which reuse them cyclically. */
#define BC_GCODE_MAX_FILAMENTS 256

/* Lengths are in millimeters. */
struct bc_gcode_stroke {
	double end[3], direction[2];
};

struct bc_gcode_extruder {
	struct bc_import *import;
	struct bc_toolpath_source toolpath;
	struct bc_gcode_stroke history[2]; /* the last two segments, most recent first */
	uint32_t file_offset;              /* of the end of the current command */

	double filament_area;                   /* the volume that one unit of E stands for */
	double declared_width, declared_height; /* 0 until an annotation sets them */
	uint32_t role;                          /* enum bc_gcode_role_flags */
	bool is_volumetric, has_roles, has_rescaled_widths;

	double layer_z, layer_height;
	bool has_layer_markers, is_layer_pending;
	size_t purge_run_count; /* runs that precede the first layer */

	uint32_t tool, filament_change_count, next_color;
	uint16_t filament_of_tool[BC_GCODE_MAX_TOOLS];
	/* 0xffRRGGBB, or 0 if unknown. */
	uint32_t filament_colors[BC_GCODE_MAX_FILAMENTS], extruder_colors[BC_GCODE_MAX_TOOLS];
};

void bc_gcode_extruder_init(struct bc_gcode_extruder *extruder, struct bc_import *import);
/* Appends a segment that consumes feed_length units of E. */
int bc_gcode_extrude(struct bc_gcode_extruder *extruder, const double start[3], const double end[3],
		     double feed_length);
/* Executes a command that does not concern the machine's position. */
void bc_gcode_update_extruder(struct bc_gcode_extruder *extruder,
			      const struct bc_gcode_command *command);
/* Completes extruder->toolpath, which must have a segment. */
int bc_gcode_complete_toolpath(struct bc_gcode_extruder *extruder, enum bc_gcode_slicer slicer);

#endif
