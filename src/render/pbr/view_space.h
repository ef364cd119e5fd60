/* Converts the camera, the draws and the lights to the PBR shader's view space. */
#ifndef BC_RENDER_PBR_VIEW_SPACE_H
#define BC_RENDER_PBR_VIEW_SPACE_H

#include "render/camera.h"
#include "render/pbr/state.h"

void bc_pbr_view_set_projection(struct bc_pbr_view *view, const struct bc_frustum *frustum,
				const struct bc_frame *frame);
/* Sets every field except the lights. */
void bc_pbr_draw_set_transform(struct bc_pbr_draw *draw, const struct bc_pbr_view *view,
			       const struct bc_frustum *frustum,
			       const struct bc_model_view *model_view);
/* Writes those of the object's lights that are on, and returns their count. */
int bc_pbr_transform_lights(struct bc_pbr_light *lights, const struct bc_camera *camera,
			    const struct bc_object *object);

#endif
