/* Transforms and motion. All of it is integer arithmetic, so it gives the same result on every
 * CPU and needs no FPU. Space is right-handed: X right, Y up, Z toward the viewer. */
#ifndef BARECUBE_TRANSFORM_H
#define BARECUBE_TRANSFORM_H

#include <barecube/base.h>

/** Signed Q32.32 fixed point. */
typedef int64_t bc_fixed;

#define BC_ONE ((bc_fixed)1 << 32)
/** Converts an integer or a floating-point value. With a constant it costs nothing at run time. */
#define BC_FIXED(value) ((bc_fixed)((value) * BC_ONE))

/** The largest coordinate, distance or scale allowed in a scene. */
#define BC_MAX_COORDINATE (1000000 * BC_ONE)

struct bc_vec3 {
	bc_fixed x, y, z;
};

/** An affine transform, by rows; the last column is the translation. */
struct bc_transform {
	bc_fixed m[3][4];
};

/** A rotation at constant speed. */
struct bc_motion {
	struct bc_vec3 angles; /**< degrees at time 0, applied as Rx Ry Rz, so Z acts first */
	struct bc_vec3 spin;   /**< degrees a second, added to the angles */
	bool tumble;           /**< spin is instead an angular velocity about the fixed axes */
	struct bc_vec3 pivot;  /**< the center of rotation */
	struct bc_vec3 position;
	BC_RESERVED(4);
};

BC_API bc_fixed bc_fixed_multiply(bc_fixed a, bc_fixed b);
/** Saturates where the quotient is out of range or b is 0. */
BC_API bc_fixed bc_fixed_divide(bc_fixed a, bc_fixed b);

BC_API struct bc_transform bc_transform_identity(void);
BC_API struct bc_transform bc_transform_translation(struct bc_vec3 offset);
BC_API struct bc_transform bc_transform_scaling(struct bc_vec3 factors);
/** Rx Ry Rz, counter-clockwise about each axis. */
BC_API struct bc_transform bc_transform_rotation(struct bc_vec3 degrees);
/** Counter-clockwise about an axis of any length; a zero axis gives the identity. */
BC_API struct bc_transform bc_transform_about_axis(struct bc_vec3 axis, bc_fixed degrees);
/** The transform that applies inner first, then outer. */
BC_API struct bc_transform bc_transform_multiply(struct bc_transform outer,
						 struct bc_transform inner);
/** Returns all zeros if transform is singular. */
BC_API struct bc_transform bc_transform_inverse(struct bc_transform transform);
BC_API struct bc_vec3 bc_transform_point(struct bc_transform transform, struct bc_vec3 point);

/** Evaluates motion at a time in nanoseconds. The error does not grow with time. */
BC_API struct bc_transform bc_motion_at(const struct bc_motion *motion, int64_t nanoseconds);

/** Converts an OpenGL-style matrix: 16 floats by columns, of which the last row is ignored. */
static inline struct bc_transform bc_transform_from_floats(const float columns[16])
{
	struct bc_transform transform;
	for (int row = 0; row < 3; row++)
		for (int column = 0; column < 4; column++)
			transform.m[row][column] = BC_FIXED(columns[4 * column + row]);
	return transform;
}

#endif
