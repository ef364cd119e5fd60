/* The bounds of a model's vertices, in its default pose or over all poses of its animation. */
#ifndef BC_MODEL_BUILD_MEASURE_H
#define BC_MODEL_BUILD_MEASURE_H

#include "model/build/scene.h"

struct bc_measurement {
	struct bc_extent extent; /* empty if nothing is visible */
	double radius;           /* around the extent's center */
	struct bc_array hull;    /* struct bc_vector; only for an animation */
};

/* Both measure in the current model space, and skip outliers. They change the pose. */
struct bc_measurement bc_measure_default_pose(struct bc_scene_build *scene, struct bc_pose *pose);
struct bc_measurement bc_measure_animation(struct bc_scene_build *scene, struct bc_pose *pose);

#endif
