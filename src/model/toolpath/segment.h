/* The storage format of an extrusion segment: a box of the bead's width and height that the kernel
 * expands when it draws. Lengths are in micrometers, in the printer's axes (Z up). */
#ifndef BC_MODEL_TOOLPATH_SEGMENT_H
#define BC_MODEL_TOOLPATH_SEGMENT_H

#include <stdint.h>

/* A coordinate takes the upper 24 bits of a word, and another field takes the low byte. */
#define BC_SEGMENT_COORDINATE_SHIFT 8
#define BC_MAX_TOOLPATH_COORDINATE_MM 8000
#define BC_MAX_BEAD_SIZE_MM 20
/* Fractional bits of the signed 8-bit miter and direction fields. A miter is at most 1. */
#define BC_MITER_BITS 6
#define BC_DIRECTION_ONE 127

/* Neighboring beads overlap slightly, so that rounding opens no cracks between them. */
#define BC_SEGMENT_DRAWN_HEIGHT(height) ((height) + ((height) >> 5))
/* The most that a corner lies beside its endpoint in X or Y. */
#define BC_SEGMENT_MAX_REACH(half_width) ((half_width) + ((half_width) >> 1) + 1)

/* A meshlet is divided into clusters of this many segments. A cluster is bounded by a capsule,
 * whose axis runs from its first point to its last. */
#define BC_CLUSTER_SEGMENTS 8
/* The capsule's radius is stored in one byte, with a 3-bit mantissa. */
#define BC_DECODE_CLUSTER_RADIUS(code) ((8 + ((code) & 7)) << ((code) >> 3))

enum bc_segment_word {
	/* Low byte: the start miter, the tangent of half the left turn from the previous segment.
	 */
	BC_SEGMENT_START_X,
	BC_SEGMENT_START_Y,     /* low byte: the end miter */
	BC_SEGMENT_START_Z,     /* of the top face; low byte: enum bc_segment_flags */
	BC_SEGMENT_SIZE,        /* half the width | height << 16 */
	BC_SEGMENT_END_X,       /* low byte: x of the unit direction in the XY plane */
	BC_SEGMENT_END_Y,       /* low byte: y of that direction */
	BC_SEGMENT_END_Z,       /* low byte: in the last segment of a cluster, its encoded radius */
	BC_SEGMENT_FILE_OFFSET, /* of the end of the command that extrudes it */
	BC_SEGMENT_WORDS,
};

enum bc_segment_flags {
	/* An end that joins no other segment has a face, and extends by half the width. */
	BC_SEGMENT_START_CAP = 1 << 0,
	BC_SEGMENT_END_CAP = 1 << 1,
	/* Part of a horizontal surface rather than a wall: selects the normal at a distance. */
	BC_SEGMENT_SKIN = 1 << 2,
};

struct bc_segment {
	uint32_t words[BC_SEGMENT_WORDS];
};

static inline int32_t bc_segment_get_coordinate(const struct bc_segment *segment, int word)
{
	return (int32_t)segment->words[word] >> BC_SEGMENT_COORDINATE_SHIFT;
}

/* The first word of the start point, or of the end point if the previous segment ends at the start.
 */
static inline int bc_segment_get_first_new_point(const struct bc_segment *segment)
{
	return segment->words[BC_SEGMENT_START_Z] & BC_SEGMENT_START_CAP ? BC_SEGMENT_START_X
									 : BC_SEGMENT_END_X;
}

static inline int32_t bc_segment_get_half_width(const struct bc_segment *segment)
{
	return (int32_t)(segment->words[BC_SEGMENT_SIZE] & 0xffff);
}

static inline int32_t bc_segment_get_height(const struct bc_segment *segment)
{
	return (int32_t)(segment->words[BC_SEGMENT_SIZE] >> 16);
}

#endif
