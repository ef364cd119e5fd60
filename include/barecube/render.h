/* Drawing a scene into a frame. */
#ifndef BARECUBE_RENDER_H
#define BARECUBE_RENDER_H

#include <barecube/animation.h>
#include <barecube/environment.h>
#include <barecube/frame.h>
#include <barecube/model.h>
#include <barecube/transform.h>

#define BC_MAX_RENDER_SCALE 4

struct bc_renderer;
struct bc_font;

enum bc_math {
	BC_MATH_AUTO, /**< float where it is built */
	BC_MATH_FLOAT,
	BC_MATH_FIXED, /**< integers alone: the same bytes on every CPU */
};

enum bc_shading {
	BC_SHADING_SMOOTH,
	BC_SHADING_FLAT,
	BC_SHADING_UNLIT,
	BC_SHADING_WIRE,
	BC_SHADING_AREA,
	BC_SHADING_ASCII,
	/** glTF's physically based materials, under an environment and the model's own lights.
	 * Gives -ENOTSUP unless the renderer's supports_pbr is set. */
	BC_SHADING_PBR,
};

enum bc_projection {
	BC_PROJECTION_PERSPECTIVE,
	BC_PROJECTION_ORTHO, /**< at the scale that perspective has at the camera's target */
};

/** All zeros gives the defaults. */
struct bc_renderer_options {
	enum bc_math math;
	int threads; /**< the caller's included; 0: the CPUs that the process may use */
	/** "scalar", "sse2", "avx2", "avx512" or "neon"; NULL: the best that this CPU runs. */
	const char *simd;
	BC_RESERVED(8);
};

struct bc_renderer_info {
	enum bc_math math;
	int threads;
	const char *simd;  /**< a static string */
	bool supports_pbr; /**< the build has it, and math is BC_MATH_FLOAT */
	BC_RESERVED(4);
};

/** In the space that view maps the scene to, the camera is at (0, 0, distance) and faces the
 *  origin. There is no far plane. */
struct bc_camera {
	struct bc_transform view; /**< all zeros is the identity */
	bc_fixed distance;        /**< 0 or more; above 0 for BC_PROJECTION_ORTHO */
	bc_fixed fov;             /**< degrees across the image's shorter side, 0.01 to 179 */
	enum bc_projection projection;
	/** Geometry nearer than this is clipped. Depth precision falls beyond about 10,000 times
	 *  this distance. 0 derives it from distance and the scene's extent, in any unit. */
	bc_fixed near_plane;
	BC_RESERVED(4);
};

/** How a G-code model is shown. All zeros is the finished print on its bed. A change rebuilds
 *  nothing. */
struct bc_print_view {
	bool in_progress; /**< enables progress and ghost_opacity, and marks the nozzle */
	bool hide_bed;
	bc_fixed progress; /**< the fraction of the file's bytes that is printed, 0 to BC_ONE */
	bc_fixed ghost_opacity; /**< of the rest, 0 to BC_ONE */
};

struct bc_object {
	const struct bc_model *model;
	struct bc_transform transform; /**< all zeros is the identity */
	bool recolor;         /**< draw in color, not in the model's own colors and textures */
	uint32_t color;       /**< 0xRRGGBB */
	struct bc_pose *pose; /**< a pose of this model; NULL for its default pose */
	struct bc_print_view print; /**< ignored unless the model is G-code */
	BC_RESERVED(4);
};

/** Drawn over the image, scaled and rotated with it. All zeros draws nothing. */
struct bc_overlay {
	/** UTF-8, under the model; may be NULL. The first of several lines is a larger title. */
	const char *caption;
	const char *note; /**< small UTF-8 lines in the top left corner; may be NULL */
	bool show_progress;
	int progress;                 /**< 0 to 100 */
	struct bc_font *font;         /**< NULL: the built-in ASCII font */
	bc_fixed caption_scale;       /**< multiplies the caption's size, up to 8; 0 means 1 */
	bool has_caption_color;       /**< false: black or white, whichever contrasts more */
	uint32_t caption_color;       /**< 0xRRGGBB, for the caption and the bar */
	const struct bc_bitmap *logo; /**< in the top right corner; may be NULL */
	bool show_arrows;             /**< at the left and right edges, for previous and next */
	/** For a crossfade: an earlier image, blended over all else. It is xrgb8888 and has the
	 * size of the frame being rendered. May be NULL. */
	const struct bc_frame *fade_frame;
	int fade_opacity; /**< 0 to 255 */
	/** If not 0, omits the translucent plate that dims objects behind the caption and bar. */
	uint64_t hide_plate;
	BC_RESERVED(7);
};

/** The renderer keeps no pointer into a scene once a call returns. */
struct bc_scene {
	const struct bc_object *objects;
	size_t object_count;
	struct bc_camera camera;
	enum bc_shading shading;
	int samples;         /**< per pixel: 1 or 4 */
	uint32_t background; /**< 0xRRGGBB */
	struct bc_overlay overlay;
	/** The caller's promise that only the overlay differs from this screen's previous frame, so
	 *  that the rest need not be drawn again. */
	bool only_overlay_changed;
	/** Ignores background, and writes premultiplied, anti-aliased alpha to the format's spare
	 *  bits. A format with no spare bits shows the scene on black. */
	bool transparent_background;
	/** 2 to BC_MAX_RENDER_SCALE renders the objects at that fraction of the frame's width and
	 *  height and magnifies them, which is faster; the overlay stays sharp. 0 or 1: full size.
	 */
	int render_scale;
	/** The light of BC_SHADING_PBR; NULL: the built-in studio. */
	const struct bc_environment *environment;
	bc_fixed exposure; /**< multiplies radiance before tone mapping; 0 means 1 */
	/** Makes the background a vertical gradient, from background at the top. */
	bool background_gradient;
	uint32_t background_bottom; /**< 0xRRGGBB */
	/** Scaled and cropped to cover the frame, over background. May be NULL. */
	const struct bc_bitmap *background_image;
	/** If not 0, BC_SHADING_PBR shades each smooth opaque surface once for every 2x2 pixels,
	 * which is faster. Silhouettes, creases and material boundaries keep their resolution. */
	uint64_t coarse_shading;
	BC_RESERVED(15);
};

/** The rotations that a scene's objects go through, from their transforms. All zeros is none. */
struct bc_sweep {
	struct bc_vec3 pivot; /**< in scene space */
	struct bc_vec3 axis;  /**< through pivot, of any length; zero for no rotation */
	bc_fixed amplitude;   /**< degrees to each side; 0 is a full turn */
	bool any_orientation; /**< about pivot, in place of axis and amplitude */
	BC_RESERVED(4);
};

/** The result of bc_renderer_pick(). */
struct bc_pick {
	bool hit;      /**< false if the pixel shows the background */
	size_t object; /**< an index in the scene's objects */
	uint32_t node; /**< of the object's model; UINT32_MAX if its nodes were merged at load */
	struct bc_vec3 position; /**< in scene space, after the object's transform */
	BC_RESERVED(8);
};

/** An empty scene: smooth shading on black, seen from 3.2 through 40 degrees, with 4 samples (1 in
 *  a build without floating point). */
BC_API struct bc_scene bc_scene_default(void);

/** A perspective camera of 40 degrees at eye that looks at target. */
BC_API struct bc_camera bc_camera_look_at(struct bc_vec3 eye, struct bc_vec3 target,
					  struct bc_vec3 up);

/** Moves scene->camera, without rotating it, so that the objects are as large as fits above the
 *  caption and the bar and clear of the logo, throughout sweep and their animations. sweep may be
 * NULL. Of frame, only the size, the rotation and whether it has cells are used. Call it when one
 * of these changes, not for each frame. */
BC_API int bc_scene_fit_camera(struct bc_scene *scene, const struct bc_sweep *sweep,
			       const struct bc_frame *frame, struct bc_error *error);

/** Projects a point in scene space into an upright image of width x height pixels. Sets pixel->x
 *  and y, where (0.5, 0.5) is the center of the top left pixel, and z, the distance along the view
 *  direction. Returns false if the point is behind the camera, or the size or fov is invalid. */
BC_API bool bc_camera_project(const struct bc_camera *camera, int width, int height,
			      struct bc_vec3 point, struct bc_vec3 *pixel);

/** options may be NULL. The caller owns *renderer, and uses it from one thread at a time. Its
 *  worker threads block every signal but SIGBUS, and sleep between frames. */
BC_API int bc_renderer_create(const struct bc_renderer_options *options,
			      struct bc_renderer **renderer, struct bc_error *error);
BC_API struct bc_renderer_info bc_renderer_get_info(const struct bc_renderer *renderer);
BC_API void bc_renderer_destroy(struct bc_renderer *renderer);

/** Makes the frame's buffer hold the whole image, writing only what its age leaves out of date.
 *  *damage, if not NULL, receives the part of the buffer that differs from this screen's previous
 *  frame. Allocates only when the scene or the frame is larger than any before it, or the overlay
 *  has changed. After a failure the buffer is untouched. Takes up to 256 KiB of stack. */
BC_API int bc_render(struct bc_renderer *renderer, const struct bc_scene *scene,
		     const struct bc_frame *frame, struct bc_rect *damage, struct bc_error *error);

/** Finds the nearest surface, line or point at the center of pixel (x, y) of an upright image of
 *  width x height pixels, as pointer events report it. Fully transparent texels are passed through,
 *  and the shading is ignored. A pixel outside the image is a miss. Does not affect damage. */
BC_API int bc_renderer_pick(struct bc_renderer *renderer, const struct bc_scene *scene, int width,
			    int height, int x, int y, struct bc_pick *pick, struct bc_error *error);

/** Opens a font file, or for a NULL path a common system font; *font is NULL, meaning the built-in
 *  font, where the system has none. The caller owns *font, and uses it on one thread at a time. */
BC_API int bc_font_open(const char *path, struct bc_font **font, struct bc_error *error);
BC_API void bc_font_destroy(struct bc_font *font);

#endif
