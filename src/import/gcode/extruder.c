#include "import/gcode/extruder.h"

#include <math.h>

#define MICROMETERS 1000
#define DEFAULT_FILAMENT_DIAMETER 1.75
#define DEFAULT_LAYER_HEIGHT 0.2
#define MIN_LAYER_HEIGHT 0.03
#define MAX_LAYER_HEIGHT 3.0
#define MIN_WIDTH 0.02
/* A bead's cross-section is a rectangle with semicircular sides: its area is that of a rectangle
 * which is narrower by this fraction of the height. */
#define ROUNDING_FRACTION (1 - M_PI / 4)
/* Without role annotations, purge lines and skirts are assumed to lie this near the first Z. */
#define FIRST_LAYER_TOLERANCE_MICROMETERS 150
/* The darkest displayed filament, so that black still shows its shape. */
#define MIN_CHANNEL_LEVEL 0x30

/* A diameter of 0 means that E is a volume. */
static double get_filament_area(double diameter)
{
	return diameter > 0 ? diameter * diameter * M_PI / 4 : 1;
}

void bc_gcode_extruder_init(struct bc_gcode_extruder *extruder, struct bc_import *import)
{
	*extruder = (struct bc_gcode_extruder){ .import = import,
						.filament_area = get_filament_area(
							DEFAULT_FILAMENT_DIAMETER),
						.layer_height = DEFAULT_LAYER_HEIGHT };
	for (uint16_t tool = 0; tool < BC_GCODE_MAX_TOOLS; tool++)
		extruder->filament_of_tool[tool] = tool;
}

static int32_t round_to_int(double value)
{
	return (int32_t)(value + copysign(0.5, value));
}

static uint32_t pack_size(double width, double height)
{
	width = BC_CLAMP(width, MIN_WIDTH, BC_MAX_BEAD_SIZE_MM);
	return (uint32_t)(round_to_int(width * (MICROMETERS / 2.0)) |
			  round_to_int(height * MICROMETERS) << 16);
}

/* coordinate must be within the limit. The bias makes truncation round to nearest, and is shifted
 * out. */
static uint32_t pack_coordinate(double coordinate, int32_t low_byte)
{
	const int32_t bias = 1 << (32 - BC_SEGMENT_COORDINATE_SHIFT);
	return (uint32_t)(int32_t)(coordinate * MICROMETERS + (bias + 0.5))
		       << BC_SEGMENT_COORDINATE_SHIFT |
	       (uint8_t)low_byte;
}

/* Slic3r declares the diameter after the last move, when the widths have been computed. */
static void declare_filament_diameter(struct bc_gcode_extruder *extruder, double diameter)
{
	const double assumed_area = extruder->filament_area;
	extruder->filament_area = get_filament_area(diameter);
	const double scale = extruder->filament_area / assumed_area;
	if (scale == 1 || extruder->is_volumetric || extruder->declared_width > 0 ||
	    extruder->has_rescaled_widths)
		return;
	struct bc_segment *segments = extruder->toolpath.segments.data;
	for (size_t i = 0; i < extruder->toolpath.segments.count; i++) {
		const double height = (double)bc_segment_get_height(&segments[i]) / MICROMETERS;
		const double width = 2.0 * bc_segment_get_half_width(&segments[i]) / MICROMETERS;
		const double rounding = height * ROUNDING_FRACTION;
		segments[i].words[BC_SEGMENT_SIZE] =
			pack_size((width - rounding) * scale + rounding, height);
		extruder->has_rescaled_widths = true;
	}
}

/* Whatever was extruded so far precedes the print: it is a purge line. */
static void discard_layers(struct bc_gcode_extruder *extruder)
{
	struct bc_toolpath_run *runs = extruder->toolpath.runs.data;
	for (; extruder->purge_run_count < extruder->toolpath.runs.count;
	     extruder->purge_run_count++)
		runs[extruder->purge_run_count].is_auxiliary = true;
	extruder->toolpath.layer_starts.count = 0;
}

static bool begins_layer(const struct bc_gcode_extruder *extruder, double z, bool is_rising)
{
	if (extruder->has_layer_markers)
		return extruder->is_layer_pending;
	const double rise = z - extruder->layer_z;
	/* A spiral completes a layer whenever it has risen by the layer height. */
	return extruder->toolpath.layer_starts.count == 0 || rise < -MIN_LAYER_HEIGHT ||
	       rise > (is_rising ? extruder->layer_height + 1e-6 : MIN_LAYER_HEIGHT);
}

static bool add_layer(struct bc_gcode_extruder *extruder, double z, bool is_rising)
{
	struct bc_array *layer_starts = &extruder->toolpath.layer_starts;
	const bool is_unmarked_spiral =
		is_rising && !extruder->has_layer_markers && layer_starts->count;
	/* Z drops after a purge line, and between objects that are printed one at a time. */
	const bool has_dropped = z < extruder->layer_z - MIN_LAYER_HEIGHT;
	if (has_dropped && layer_starts->count == 1 && !extruder->has_layer_markers)
		discard_layers(extruder);
	const double height = has_dropped || layer_starts->count == 0 ? z : z - extruder->layer_z;
	if (is_unmarked_spiral && !has_dropped)
		z = extruder->layer_z + extruder->layer_height;
	else if (height >= MIN_LAYER_HEIGHT && height <= MAX_LAYER_HEIGHT)
		extruder->layer_height = height;
	extruder->layer_z = z;
	extruder->is_layer_pending = false;
	return BC_ARRAY_PUSH(layer_starts, uint32_t, (uint32_t)extruder->toolpath.segments.count);
}

static bool update_run(struct bc_gcode_extruder *extruder)
{
	struct bc_array *runs = &extruder->toolpath.runs;
	const struct bc_toolpath_run run = {
		.first_segment = (uint32_t)extruder->toolpath.segments.count,
		.material = extruder->filament_of_tool[extruder->tool],
		.is_interior = extruder->role & BC_GCODE_ROLE_INTERIOR,
		.is_auxiliary = extruder->role & BC_GCODE_ROLE_AUXILIARY,
	};
	if (runs->count > extruder->purge_run_count) {
		const struct bc_toolpath_run *last =
			(struct bc_toolpath_run *)runs->data + runs->count - 1;
		if (last->material == run.material && last->is_interior == run.is_interior &&
		    last->is_auxiliary == run.is_auxiliary)
			return true;
	}
	return BC_ARRAY_PUSH(runs, struct bc_toolpath_run, run);
}

/* Miters segment to the one before it, if they meet and turn by at most 90 degrees. */
static void join_segments(struct bc_segment *segment, const struct bc_gcode_stroke *previous,
			  const double start[3], const double direction[2])
{
	const double cosine =
		previous->direction[0] * direction[0] + previous->direction[1] * direction[1];
	const double sine =
		previous->direction[0] * direction[1] - previous->direction[1] * direction[0];
	if (previous->end[0] != start[0] || previous->end[1] != start[1] ||
	    previous->end[2] != start[2] || cosine < -0.001)
		return;
	const uint8_t miter = (uint8_t)round_to_int(sine / (1 + cosine) * (1 << BC_MITER_BITS));
	segment->words[BC_SEGMENT_START_X] |= miter;
	segment->words[BC_SEGMENT_START_Z] &= ~(uint32_t)BC_SEGMENT_START_CAP;
	segment[-1].words[BC_SEGMENT_START_Y] |= miter;
	segment[-1].words[BC_SEGMENT_START_Z] &= ~(uint32_t)BC_SEGMENT_END_CAP;
}

/* Without role annotations, solid infill is recognized by running back alongside a recent segment.
 */
static bool is_skin(const struct bc_gcode_extruder *extruder, const double start[3],
		    const double direction[2], double width)
{
	if (extruder->has_roles)
		return extruder->role & BC_GCODE_ROLE_SKIN;
	for (size_t i = 0; i < BC_COUNT(extruder->history); i++) {
		const struct bc_gcode_stroke *other = &extruder->history[i];
		const double distance = (start[0] - other->end[0]) * direction[1] -
					(start[1] - other->end[1]) * direction[0];
		if (other->direction[0] * direction[0] + other->direction[1] * direction[1] <
			    -0.999 &&
		    other->end[2] == start[2] && fabs(distance) < 1.25 * width)
			return true;
	}
	return false;
}

static int check_limits(const struct bc_gcode_extruder *extruder, const double start[3],
			const double end[3])
{
	if (extruder->toolpath.segments.count == BC_MAX_PRIMITIVES)
		return bc_import_fail_limit(extruder->import,
					    "the segment count exceeds the limit of %d",
					    BC_MAX_PRIMITIVES);
#pragma GCC unroll 3
	for (int axis = 0; axis < 3; axis++) {
		if (!(BC_MAX(fabs(start[axis]), fabs(end[axis])) <= BC_MAX_TOOLPATH_COORDINATE_MM))
			return bc_import_fail_limit(
				extruder->import,
				"an extrusion at %c=%.15g exceeds the limit of %d mm", 'X' + axis,
				fabs(start[axis]) > fabs(end[axis]) ? start[axis] : end[axis],
				BC_MAX_TOOLPATH_COORDINATE_MM);
	}
	return 0;
}

int bc_gcode_extrude(struct bc_gcode_extruder *extruder, const double start[3], const double end[3],
		     double feed_length)
{
	const double dx = end[0] - start[0], dy = end[1] - start[1];
	const double length = sqrt(dx * dx + dy * dy);
	if (length < 0.5 / MICROMETERS)
		return 0;
	BC_TRY(check_limits(extruder, start, end));
	const bool is_rising = end[2] > start[2];
	if ((begins_layer(extruder, end[2], is_rising) &&
	     !add_layer(extruder, end[2], is_rising)) ||
	    !update_run(extruder))
		return bc_fail_memory(extruder->import->error);
	struct bc_segment *segment =
		bc_array_append(&extruder->toolpath.segments, 1, sizeof *segment);
	if (!segment)
		return bc_fail_memory(extruder->import->error);

	const double inverse_length = 1 / length;
	const double direction[2] = { dx * inverse_length, dy * inverse_length };
	const double height =
		extruder->declared_height > 0 ? extruder->declared_height : extruder->layer_height;
	const double volume = feed_length * (extruder->is_volumetric ? 1 : extruder->filament_area);
	const double width = extruder->declared_width > 0 ? extruder->declared_width
							  : volume * inverse_length / height +
								    height * ROUNDING_FRACTION;
	const int32_t flags = BC_SEGMENT_START_CAP | BC_SEGMENT_END_CAP |
			      (is_skin(extruder, start, direction, width) ? BC_SEGMENT_SKIN : 0);
	*segment = (struct bc_segment){ {
		[BC_SEGMENT_START_X] = pack_coordinate(start[0], 0),
		[BC_SEGMENT_START_Y] = pack_coordinate(start[1], 0),
		[BC_SEGMENT_START_Z] = pack_coordinate(start[2], flags),
		[BC_SEGMENT_SIZE] = pack_size(width, height),
		[BC_SEGMENT_END_X] =
			pack_coordinate(end[0], round_to_int(direction[0] * BC_DIRECTION_ONE)),
		[BC_SEGMENT_END_Y] =
			pack_coordinate(end[1], round_to_int(direction[1] * BC_DIRECTION_ONE)),
		[BC_SEGMENT_END_Z] = pack_coordinate(end[2], 0),
		[BC_SEGMENT_FILE_OFFSET] = extruder->file_offset,
	} };
	if (extruder->toolpath.segments.count > 1)
		join_segments(segment, &extruder->history[0], start, direction);
	extruder->history[1] = extruder->history[0];
	extruder->history[0] = (struct bc_gcode_stroke){ { end[0], end[1], end[2] },
							 { direction[0], direction[1] } };
	return 0;
}

static void change_filament(struct bc_gcode_extruder *extruder)
{
	const uint32_t filament =
		BC_GCODE_MAX_TOOLS +
		extruder->filament_change_count++ % (BC_GCODE_MAX_FILAMENTS - BC_GCODE_MAX_TOOLS);
	extruder->filament_of_tool[extruder->tool] = (uint16_t)filament;
	extruder->filament_colors[filament] = extruder->next_color;
	extruder->next_color = 0;
}

void bc_gcode_update_extruder(struct bc_gcode_extruder *extruder,
			      const struct bc_gcode_command *command)
{
	const uint32_t argument = command->argument, color = argument | 0xff000000U;
	switch (command->opcode) {
	case BC_GCODE_SELECT_TOOL:
		/* Bambu printers use T255 and T1000 as control codes. */
		extruder->tool = argument < BC_GCODE_MAX_TOOLS ? argument : extruder->tool;
		break;
	case BC_GCODE_CHANGE_FILAMENT:
		change_filament(extruder);
		break;
	case BC_GCODE_BEGIN_LAYER:
		if (!extruder->has_layer_markers)
			discard_layers(extruder);
		extruder->has_layer_markers = extruder->is_layer_pending = true;
		break;
	case BC_GCODE_SET_ROLE:
		extruder->role = argument;
		extruder->has_roles = true;
		break;
	case BC_GCODE_SET_WIDTH:
		extruder->declared_width = (double)argument / MICROMETERS;
		break;
	case BC_GCODE_SET_HEIGHT:
		extruder->declared_height = (double)argument / MICROMETERS;
		break;
	case BC_GCODE_SET_DIAMETER:
		declare_filament_diameter(extruder, (double)argument / MICROMETERS);
		break;
	case BC_GCODE_SET_NEXT_COLOR:
		extruder->next_color = color;
		break;
	case BC_GCODE_FILAMENT_COLOR:
		extruder->filament_colors[argument >> 24] = color;
		break;
	case BC_GCODE_EXTRUDER_COLOR:
		extruder->extruder_colors[argument >> 24] = color;
		break;
	default:
		break;
	}
}

static uint32_t resolve_color(const struct bc_gcode_extruder *extruder, uint32_t filament,
			      enum bc_gcode_slicer slicer)
{
	static const uint32_t fallback_colors[] = { BC_DEFAULT_COLOR, 0xffe8862a, 0xff3c82dc,
						    0xff50b450,       0xffd2463c, 0xffe6cd3c,
						    0xff9a62c8 };
	uint32_t color = extruder->filament_colors[filament];
	/* Bambu Studio and OrcaSlicer write an extruder color, but never display it. */
	if (filament < BC_GCODE_MAX_TOOLS && extruder->extruder_colors[filament] &&
	    (slicer != BC_GCODE_SLICER_BAMBU || !color))
		color = extruder->extruder_colors[filament];
	if (!color)
		return fallback_colors[filament % BC_COUNT(fallback_colors)];
	const uint32_t max_level =
		BC_MAX(color >> 16 & 0xff, BC_MAX(color >> 8 & 0xff, color & 0xff));
	return color + (MIN_CHANNEL_LEVEL - BC_MIN(max_level, MIN_CHANNEL_LEVEL)) * 0x010101;
}

int bc_gcode_complete_toolpath(struct bc_gcode_extruder *extruder, enum bc_gcode_slicer slicer)
{
	struct bc_toolpath_source *toolpath = &extruder->toolpath;
	struct bc_toolpath_run *runs = toolpath->runs.data;
	uint16_t material_of_filament[BC_GCODE_MAX_FILAMENTS] = {}; /* plus 1 */
	for (size_t i = 0; i < toolpath->runs.count; i++) {
		uint16_t *material = &material_of_filament[runs[i].material];
		if (!*material && !BC_ARRAY_PUSH(&toolpath->colors, uint32_t,
						 resolve_color(extruder, runs[i].material, slicer)))
			return bc_fail_memory(extruder->import->error);
		*material = *material ? *material : (uint16_t)toolpath->colors.count;
		runs[i].material = *material - 1;
	}
	toolpath->file_size = (uint32_t)extruder->import->file.size;
	toolpath->auxiliary_max_z = INT32_MIN;
	if (!extruder->has_roles && toolpath->layer_starts.count > 1) {
		const struct bc_segment *first = (struct bc_segment *)toolpath->segments.data +
						 *(uint32_t *)toolpath->layer_starts.data;
		toolpath->auxiliary_max_z = bc_segment_get_coordinate(first, BC_SEGMENT_END_Z) +
					    FIRST_LAYER_TOLERANCE_MICROMETERS;
		toolpath->first_layer_bottom = bc_segment_get_coordinate(first, BC_SEGMENT_END_Z) -
					       bc_segment_get_height(first);
	}
	return 0;
}
