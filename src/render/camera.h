/* Computes the matrices of each draw from the scene. */
#ifndef BC_RENDER_CAMERA_H
#define BC_RENDER_CAMERA_H

#include "render/pass.h"

/* The projection shared by all draws of a frame. near and far are distances from the eye. */
struct bc_frustum {
	const struct bc_scene *scene;
	bc_fixed screen_matrix[2][2]; /* from view-space x and y to BC_X and BC_Y */
	bc_fixed focal_length;
	bc_fixed near_plane;             /* where the camera clips */
	bc_fixed near, far, depth_scale; /* the depth range, fitted to the scene */
};

/* An object in view space. */
struct bc_model_view {
	struct bc_transform matrix; /* from quantized positions; the eye is at 0 and faces -Z */
	bc_fixed min_distance, max_distance; /* of the bounding sphere */
	bc_fixed min_box_distance;           /* the tighter of the sphere's and the box's minimum */
};

struct bc_model_view bc_compute_model_view(const struct bc_camera *camera,
					   const struct bc_object *object,
					   const struct bc_drawable *drawable);

/* pixel_height is the pixel aspect ratio, height over width. */
struct bc_frustum bc_compute_frustum(const struct bc_scene *scene, const struct bc_frame *frame,
				     int pixel_height, bc_fixed min_distance,
				     bc_fixed max_distance);

/* Sets every field except geometry, materials, object, node and first_group. */
void bc_draw_init(struct bc_draw *draw, const struct bc_frustum *frustum,
		  const struct bc_object *object, const struct bc_model_view *model_view);

/* The scene position at the center of a pixel of an unrotated frame, given its depth. */
struct bc_vec3 bc_unproject_pixel(const struct bc_frustum *frustum, const struct bc_frame *frame,
				  int x, int y, int32_t depth);

/* An all-zero transform, as in a struct that was only zero-initialized, is the identity. */
struct bc_transform bc_transform_or_identity(const struct bc_transform *transform);

#endif
