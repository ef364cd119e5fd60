/* Expands an object that is a print into the draws of one frame. */
#ifndef BC_RENDER_TOOLPATH_DRAWS_H
#define BC_RENDER_TOOLPATH_DRAWS_H

#include "model/toolpath/toolpath.h"
#include "render/pass.h"

/* The printed segments, the ghost, the bed and the nozzle. */
#define BC_MAX_TOOLPATH_DRAWS 4
/* Fractional bits of roundness and of the wall normal. */
#define BC_BEAD_WEIGHT_BITS 8

struct bc_toolpath_draw {
	struct bc_drawable drawable;

	/* The rest is for segments. toolpath is nullptr for the bed and the nozzle. */
	const struct bc_toolpath *toolpath;
	struct bc_geometry geometry; /* the groups of the toolpath's that hold the range */
	uint32_t first_segment, end_segment;
	uint32_t first_top_segment; /* no later layer of the range covers it or those after it */
	uint8_t opacity;            /* below 255, only the nearest surface is blended */
	/* 0 shades each segment with one normal, which cannot alias. 1 shades it as a round bead.
	 */
	int32_t roundness;
	/* For each clip coordinate, the most that a step of unit length changes it by, in the
	 * format of the clip matrix. X and Y include the parallax at the edge of the frame. */
	int32_t clip_radius[4];
	/* A wall's one normal, as multiples of its side vector and of Z. */
	int32_t wall_normal[2];
};

/* An upper bound that holds at any progress, so that a change of progress allocates nothing. */
uint32_t bc_toolpath_count_groups(const struct bc_toolpath *toolpath);
/* Returns the number of draws. tint applies to the segments. */
uint32_t bc_toolpath_list_draws(const struct bc_object *object, uint32_t tint,
				struct bc_toolpath_draw draws[BC_MAX_TOOLPATH_DRAWS]);
/* Call once draw has its projection. */
void bc_toolpath_complete_draw(struct bc_toolpath_draw *toolpath_draw, struct bc_draw *draw,
			       const struct bc_frame *frame);

#endif
