/* Interprets G-code as Marlin and Klipper do, to find the moves that extrude. */
#include "import/gcode/extruder.h"

#include "base/pages.h"

#include <math.h>
#include <stdatomic.h>
#include <string.h>

#define MILLIMETERS_PER_INCH 25.4
/* An arc is bisected until its chords stay this near it, in millimeters. */
#define ARC_TOLERANCE 0.0125
#define MAX_ARC_DEPTH 8
#define AXIS_COUNT 4 /* X, Y, Z and E */
/* About the segments that one window of text adds. */
#define POPULATED_BYTES ((size_t)1 << 19)

struct machine {
	struct bc_import *import;
	struct bc_gcode_extruder extruder;
	/* In millimeters. A coordinate in the file is position - origin; G92 moves the origin. */
	double position[AXIS_COUNT], origin[AXIS_COUNT];
	double unit_length;
	double retracted_length;
	bool is_relative, is_extrusion_relative;

	enum bc_gcode_slicer slicer;
	bool has_moves, has_spindle;
	bool has_end_sequence; /* after the last extrusion */
	bool is_in_config;

	char *_Atomic next_segments; /* POPULATED_BYTES that the next window will fill, or nullptr
				      */
};

struct parameters {
	unsigned mask;
	double values[BC_GCODE_PARAMETER_COUNT];
};

struct arc {
	double center[2];
	double sign; /* 1 for counterclockwise, -1 for clockwise */
};

static bool has_parameter(const struct parameters *parameters, int parameter)
{
	return parameters->mask >> parameter & 1;
}

static double get_distance(const double a[2], const double b[2])
{
	return sqrt((a[0] - b[0]) * (a[0] - b[0]) + (a[1] - b[1]) * (a[1] - b[1]));
}

/* Bisection needs no trigonometric function, whose last bit would depend on the C library. */
static int extrude_arc(struct machine *machine, const struct arc *arc, const double start[3],
		       const double end[3], double feed_length, int depth)
{
	const double radii[2] = { get_distance(start, arc->center),
				  get_distance(end, arc->center) };
	if (depth == MAX_ARC_DEPTH || radii[0] == 0 || radii[1] == 0)
		return bc_gcode_extrude(&machine->extruder, start, end, feed_length);
	/* Rounding in the file makes the radii differ, so the angle is bisected on the unit circle.
	 */
	double from[2], to[2];
	for (int axis = 0; axis < 2; axis++) {
		from[axis] = (start[axis] - arc->center[axis]) / radii[0];
		to[axis] = (end[axis] - arc->center[axis]) / radii[1];
	}
	const double chord = get_distance(from, to), radius = (radii[0] + radii[1]) / 2;
	const bool is_full_circle = chord < 1e-9;
	const double bisector[2] = {
		is_full_circle ? -from[0] : arc->sign * (to[1] - from[1]) / chord,
		is_full_circle ? -from[1] : arc->sign * (from[0] - to[0]) / chord
	};
	const double sagitta = radius * (1 - from[0] * bisector[0] - from[1] * bisector[1]);
	if (!(sagitta > ARC_TOLERANCE))
		return bc_gcode_extrude(&machine->extruder, start, end, feed_length);
	const double middle[3] = { arc->center[0] + radius * bisector[0],
				   arc->center[1] + radius * bisector[1], (start[2] + end[2]) / 2 };
	BC_TRY(extrude_arc(machine, arc, start, middle, feed_length / 2, depth + 1));
	return extrude_arc(machine, arc, middle, end, feed_length / 2, depth + 1);
}

static int find_arc_center(struct machine *machine, const struct parameters *parameters,
			   const double start[2], const double end[2], struct arc *arc)
{
	const double *values = parameters->values;
	if (has_parameter(parameters, BC_GCODE_I) || has_parameter(parameters, BC_GCODE_J)) {
		for (int axis = 0; axis < 2; axis++)
			arc->center[axis] =
				start[axis] + values[BC_GCODE_I + axis] * machine->unit_length;
		return 0;
	}
	const double chord = get_distance(start, end);
	if (!has_parameter(parameters, BC_GCODE_R) || chord == 0)
		return bc_import_fail_invalid(
			machine->import, "an arc needs I and J, or R and a different end point");
	/* A negative radius selects the longer of the two arcs. */
	const double radius = values[BC_GCODE_R] * machine->unit_length;
	const double offset = sqrt(BC_MAX(radius * radius - chord * chord / 4, 0)) / chord *
			      (radius < 0 ? -arc->sign : arc->sign);
	arc->center[0] = (start[0] + end[0]) / 2 - (end[1] - start[1]) * offset;
	arc->center[1] = (start[1] + end[1]) / 2 + (end[0] - start[0]) * offset;
	return 0;
}

/* Returns whether the feed deposits material, rather than retracting or undoing a retraction. */
static bool track_retraction(struct machine *machine, double feed_length)
{
	if (feed_length <= 0) {
		machine->retracted_length -= feed_length;
		return false;
	}
	const double retracted_length = machine->retracted_length;
	machine->retracted_length = 0;
	return fabs(feed_length - retracted_length) > 1e-4 * retracted_length;
}

static int execute_move(struct machine *machine, enum bc_gcode_opcode opcode,
			const struct parameters *parameters)
{
	double start[AXIS_COUNT], *end = machine->position;
	memcpy(start, end, sizeof start);
#pragma GCC unroll 4
	for (int axis = 0; axis < AXIS_COUNT; axis++) {
		const bool is_relative = machine->is_relative ||
					 (axis == BC_GCODE_E && machine->is_extrusion_relative);
		if (has_parameter(parameters, axis))
			end[axis] = parameters->values[axis] * machine->unit_length +
				    (is_relative ? start[axis] : machine->origin[axis]);
	}
	machine->has_moves = true;
	const double feed_length = end[BC_GCODE_E] - start[BC_GCODE_E];
	/* The threshold absorbs the rounding error of the origin. */
	if (fabs(feed_length) < 1e-7 || !track_retraction(machine, feed_length))
		return 0;
	machine->has_end_sequence = false;
	if (opcode == BC_GCODE_LINEAR_MOVE)
		return bc_gcode_extrude(&machine->extruder, start, end, feed_length);
	struct arc arc = { .sign = opcode == BC_GCODE_CLOCKWISE_ARC ? -1 : 1 };
	BC_TRY(find_arc_center(machine, parameters, start, end, &arc));
	return extrude_arc(machine, &arc, start, end, feed_length, 0);
}

/* Without an axis parameter, G28 and G92 apply to every axis. */
static void reset_axes(struct machine *machine, enum bc_gcode_opcode opcode,
		       const struct parameters *parameters)
{
	const int axis_count = opcode == BC_GCODE_HOME ? BC_GCODE_E : AXIS_COUNT;
	const bool applies_to_all = !(parameters->mask & ((1U << axis_count) - 1));
	for (int axis = 0; axis < axis_count; axis++) {
		if (!applies_to_all && !has_parameter(parameters, axis))
			continue;
		if (opcode == BC_GCODE_HOME)
			machine->position[axis] = machine->origin[axis] = 0;
		else
			machine->origin[axis] = machine->position[axis] -
						parameters->values[axis] * machine->unit_length;
	}
}

/* M200 with a nonzero diameter makes E a volume, unless S is 0. */
static void set_volumetric(struct machine *machine, const struct parameters *parameters)
{
	machine->extruder.is_volumetric = has_parameter(parameters, BC_GCODE_S)
						  ? parameters->values[BC_GCODE_S] != 0
						  : parameters->values[BC_GCODE_D] > 0;
}

static int execute_command(struct machine *machine, const struct bc_gcode_command *command,
			   const struct parameters *parameters)
{
	switch (command->opcode) {
	case BC_GCODE_LINEAR_MOVE:
	case BC_GCODE_CLOCKWISE_ARC:
	case BC_GCODE_COUNTERCLOCKWISE_ARC:
		return execute_move(machine, command->opcode, parameters);
	case BC_GCODE_HOME:
	case BC_GCODE_SET_POSITION:
		reset_axes(machine, command->opcode, parameters);
		break;
	case BC_GCODE_SET_VOLUMETRIC:
		set_volumetric(machine, parameters);
		break;
	case BC_GCODE_SET_TEMPERATURE:
		machine->has_end_sequence |= has_parameter(parameters, BC_GCODE_S) &&
					     parameters->values[BC_GCODE_S] == 0;
		break;
	case BC_GCODE_SET_RELATIVE:
		machine->is_relative = command->argument;
		break;
	case BC_GCODE_SET_RELATIVE_EXTRUSION:
		machine->is_extrusion_relative = command->argument;
		break;
	case BC_GCODE_SET_INCHES:
		machine->unit_length = command->argument ? MILLIMETERS_PER_INCH : 1;
		break;
	case BC_GCODE_START_SPINDLE:
		machine->has_spindle = true;
		break;
	case BC_GCODE_END_PRINT:
		machine->has_end_sequence = true;
		break;
	case BC_GCODE_SET_SLICER:
		machine->slicer = command->argument;
		break;
	case BC_GCODE_SET_IN_CONFIG:
		machine->is_in_config = command->argument;
		break;
	default:
		bc_gcode_update_extruder(&machine->extruder, command);
	}
	return 0;
}

/* Interpreting is serial, so another thread takes the page faults of its output in advance. */
static void populate_next_segments(void *context)
{
	struct machine *machine = context;
	char *start = atomic_load_explicit(&machine->next_segments, memory_order_relaxed);
	if (start)
		bc_pages_populate(start, POPULATED_BYTES);
}

static void update_next_segments(struct machine *machine)
{
	const struct bc_array *segments = &machine->extruder.toolpath.segments;
	const size_t offset = segments->count * sizeof(struct bc_segment) + POPULATED_BYTES;
	const bool is_needed =
		offset + POPULATED_BYTES <= segments->bytes &&
		machine->import->file.size - machine->extruder.file_offset > 2 * POPULATED_BYTES;
	atomic_store_explicit(&machine->next_segments,
			      is_needed ? (char *)segments->data + offset : nullptr,
			      memory_order_relaxed);
}

static int execute_chunk(void *context, struct bc_chunk *chunk)
{
	struct machine *machine = context;
	const struct bc_gcode_command *commands = chunk->arrays[BC_GCODE_COMMANDS].data;
	const double *values = chunk->arrays[BC_GCODE_VALUES].data;
	for (size_t i = 0; i < chunk->arrays[BC_GCODE_COMMANDS].count; i++) {
		struct parameters parameters = { .mask = commands[i].parameter_mask };
		for (unsigned mask = parameters.mask; mask; mask &= mask - 1)
			parameters.values[__builtin_ctz(mask)] = *values++;
		const uint64_t end_offset = chunk->offset + commands[i].end_offset;
		machine->extruder.file_offset =
			(uint32_t)BC_MIN(end_offset, machine->import->file.size);
		const int err = execute_command(machine, &commands[i], &parameters);
		if (err)
			return bc_add_line_context(machine->import, end_offset - 1, err);
	}
	update_next_segments(machine);
	return 0;
}

/* G-code has no end marker. A known slicer always writes an end sequence, so its absence is
 * conclusive. In any other file, an unterminated last line is only a hint. */
static int check_completeness(const struct machine *machine, char last_byte)
{
	struct bc_import *import = machine->import;
	const struct bc_toolpath_source *toolpath = &machine->extruder.toolpath;
	if (machine->is_in_config)
		return bc_import_fail_invalid(
			import, "truncated: the file ends inside the slicer's settings");
	if (machine->slicer && (!machine->has_end_sequence || !toolpath->segments.count))
		return bc_import_fail_invalid(
			import,
			"truncated: the file ends in layer %zu, before the slicer's end sequence",
			toolpath->layer_starts.count);
	if (toolpath->segments.count == 0 && machine->has_moves)
		return bc_import_fail_invalid(import, "no move extrudes: %s, not a 3D print",
					      machine->has_spindle
						      ? "this is a CNC or laser program"
						      : "this may be a CNC or plotter program");
	if (toolpath->segments.count == 0)
		return bc_import_fail_invalid(import, "not a model: the file has no G-code moves");
	if (!machine->has_end_sequence && !bc_is_line_end(last_byte))
		bc_import_warn(import, "the last line is unterminated; the file may be truncated");
	return 0;
}

static int check_file(struct bc_import *import, char *last_byte)
{
	char head[4] = {};
	const uint64_t size = import->file.size;
	BC_TRY(bc_file_read(&import->file, 0, head, (size_t)BC_MIN(size, sizeof head),
			    import->error));
	if (memcmp(head, "GCDE", sizeof head) == 0)
		return bc_fail(import->error, -ENOTSUP,
			       "binary G-code (.bgcode) is not supported; export text G-code");
	if (size > UINT32_MAX)
		return bc_import_fail_limit(import, "the file size exceeds the limit of 4 GiB");
	char tail[2] = { '\n', '\n' };
	const size_t tail_size = (size_t)BC_MIN(size, sizeof tail);
	BC_TRY(bc_file_read(&import->file, size - tail_size, tail + sizeof tail - tail_size,
			    tail_size, import->error));
	*last_byte = tail[1];
	/* An upload in progress may have preallocated the file. */
	if (tail[0] == 0 && tail[1] == 0)
		return bc_import_fail_invalid(import, "truncated: the file ends in NUL bytes");
	return 0;
}

static int read_toolpath(struct machine *machine)
{
	static const struct bc_line_format format = { .parse_line = bc_gcode_parse_line,
						      .merge_chunk = execute_chunk,
						      .is_pipelined = true,
						      .prefetch = populate_next_segments };
	struct bc_import *import = machine->import;
	char last_byte;
	BC_TRY(check_file(import, &last_byte));
	BC_TRY(bc_read_lines(import, 0, &format, machine));
	BC_TRY(check_completeness(machine, last_byte));
	BC_TRY(bc_gcode_complete_toolpath(&machine->extruder, machine->slicer));
	return bc_toolpath_build(&import->mesh, &machine->extruder.toolpath, &import->model,
				 import->error);
}

int bc_read_gcode(struct bc_import *import)
{
	struct machine machine = { .import = import, .unit_length = 1 };
	bc_gcode_extruder_init(&machine.extruder, import);
	const int err = read_toolpath(&machine);
	bc_toolpath_source_finish(&machine.extruder.toolpath);
	return err;
}
