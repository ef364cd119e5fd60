/* The models that are drawn with a print. Their coordinates are millimeters, with Z up. */
#ifndef BC_MODEL_TOOLPATH_PROPS_H
#define BC_MODEL_TOOLPATH_PROPS_H

#include <barecube/model.h>

/* A build plate with a grid, under the box from min to max with a margin. */
int bc_build_bed(const double min[3], const double max[3], struct bc_model **model,
		 struct bc_error *error);
/* A cone that stands on its tip at the origin. */
int bc_build_nozzle(double height, struct bc_model **model, struct bc_error *error);

#endif
