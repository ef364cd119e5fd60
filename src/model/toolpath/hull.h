#ifndef BC_MODEL_TOOLPATH_HULL_H
#define BC_MODEL_TOOLPATH_HULL_H

#include "model/toolpath/builder.h"

/* Adds points to mesh that approximate the convex hull of the print, in millimeters. They leave out
 * purge lines and skirts, unless there is nothing else. */
int bc_toolpath_add_hull(struct bc_mesh *mesh, const struct bc_toolpath_source *source,
			 struct bc_error *error);

#endif
