#ifndef BC_RENDER_SCENE_H
#define BC_RENDER_SCENE_H

#include <barecube/render.h>

#define BC_MIN_FOV (BC_ONE / 100)
#define BC_MAX_FOV (179 * BC_ONE)

/* Returns -EINVAL for input that the public headers rule out, so that later stages need no
 * checks. */
int bc_scene_validate(const struct bc_scene *scene, struct bc_error *error);

#endif
