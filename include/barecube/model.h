/* Models. Once made, a model never changes, so any number of threads may draw it at once. */
#ifndef BARECUBE_MODEL_H
#define BARECUBE_MODEL_H

#include <barecube/transform.h>

struct bc_model;

enum bc_up {
	BC_UP_AUTO, /**< Z for STL, 3MF and AMF and where the file says so, else Y */
	BC_UP_Y,
	BC_UP_Z,
	BC_UP_X,
	BC_UP_NEGATIVE_X,
	BC_UP_NEGATIVE_Y,
	BC_UP_NEGATIVE_Z,
};

/** Which of a model's images are decoded. */
enum bc_textures {
	BC_TEXTURES_ALL,
	BC_TEXTURES_BASE_COLOR, /**< enough for every shading but PBR */
	BC_TEXTURES_NONE,       /**< enough for a recolored object */
};

/** All zeros gives the defaults. */
struct bc_load_options {
	enum bc_up up;
	int threads;       /**< 0: the CPUs that the process may use */
	struct bc_log log; /**< warnings, such as a missing texture */
	/** Called often, on the loading thread, with 0 to 100. Returning false ends the load with
	 *  -ECANCELED. May be NULL. */
	bool (*progress)(void *user, int percent);
	void *user;
	enum bc_textures textures;
	/** Fail with -ENOBUFS where max_memory would otherwise reduce a texture. */
	bool require_full_quality;
	/** A bound in bytes on the resident size of the whole process during the load, or 0 for
	 *  what the system and the cgroup have available. Textures lose their largest mip levels to
	 *  fit; a model that still does not fit fails with -ENOBUFS. */
	uint64_t max_memory;
	/** Model space is the file's own: nothing is centered or scaled, and BC_UP_AUTO turns
	 * nothing. A coordinate beyond BC_MAX_COORDINATE gives -ERANGE. */
	bool keep_coordinates;
	/** Lets a pose change every node. Otherwise nodes that no clip moves are merged, which
	 * draws faster. */
	bool keep_nodes;
	/** The clips that bc_pose_play() plays, all of whose poses the fit covers: a clip's name or
	 *  index, or "auto" for the first clip and each later one that shares no target with those
	 *  before it. "none" loads no clips. NULL plays as "auto", but fits the default pose. */
	const char *animation;
	const char *variant; /**< the name of a material variant; NULL for the file's default */
	/** With a radius above 0, the sphere, in the file's units and axes, that maps to the unit
	 *  sphere. */
	struct bc_vec3 bounds_center;
	bc_fixed bounds_radius;
	/** Textures lose their largest mip levels until no side exceeds this many pixels, which
	 *  shortens the load. 0 for no limit; otherwise at least 64. */
	int64_t max_texture_size;
	BC_RESERVED(15);
};

enum bc_number {
	BC_NUMBER_FLOAT, /**< float */
	BC_NUMBER_FIXED, /**< bc_fixed */
};

enum bc_primitive_type {
	BC_PRIMITIVE_TRIANGLES, /**< counter-clockwise as seen from the front */
	BC_PRIMITIVE_LINES,     /**< two vertices each */
	BC_PRIMITIVE_LINE_STRIP,
	BC_PRIMITIVE_POINTS,
};

/** Triangles, lines or points in the caller's arrays. */
struct bc_mesh_arrays {
	enum bc_number number; /**< the type of positions, normals and uvs */
	size_t vertex_count;
	const void *positions;  /**< x, y, z for each vertex */
	const void *normals;    /**< x, y, z for each vertex; NULL to have them computed */
	const void *uvs;        /**< u, v for each vertex, v downward; may be NULL */
	const uint32_t *colors; /**< 0xRRGGBB for each vertex; may be NULL */
	size_t triangle_count;
	const uint32_t *indices; /**< three for each triangle; NULL takes the vertices in order */
	const uint32_t *texture; /**< 0xRRGGBB by rows from the top, repeating; may be NULL */
	int texture_width, texture_height;
	enum bc_primitive_type primitive_type;
	/** For lines and points, in place of triangle_count: the length of indices, if there are
	 * any. */
	size_t index_count;
	bool dynamic; /**< allows bc_pose_set_vertices() */
	BC_RESERVED(16);
};

struct bc_model_info {
	size_t triangles, lines, points;
	size_t node_count, material_count, clip_count, variant_count, light_count;
	const char *unit; /**< of the file's lengths, such as "millimeter"; NULL if it names none */
	size_t segments;  /**< the extrusions of G-code, which has no other primitives */
	BC_RESERVED(16);
};

struct bc_print_status {
	int layer; /**< from 1; 0 before the first layer begins */
	int layer_count;
	size_t printed_segments;
	struct bc_vec3 nozzle; /**< in the printer's coordinates, in millimeters */
	BC_RESERVED(4);
};

struct bc_bounds {
	struct bc_vec3 min, max;
	bc_fixed radius; /**< from the center of that box to the farthest vertex */
};

/** Names belong to the model. They are the file's own bytes, or "" where it has none. */
struct bc_node_info {
	const char *name;
	int parent;                    /**< -1 for a root */
	struct bc_transform transform; /**< to the parent's space, in the file's units and axes */
	BC_RESERVED(4);
};

struct bc_clip_info {
	const char *name;
	int64_t duration_ns;
	bool selected; /**< bc_pose_play() plays it */
	BC_RESERVED(4);
};

/** Loads a file, or the built-in "cube", "rgb-cube" or "triangle". The model stands upright, with
 *  the center of its bounding box at the origin and its farthest vertex at distance 1. options may
 *  be NULL. The caller owns *model. */
BC_API int bc_model_load(const char *path, const struct bc_load_options *options,
			 struct bc_model **model, struct bc_error *error);

/** Like bc_model_load(), for the size bytes of a file. path need not exist: its extension hints at
 *  the format, and the files that the model refers to are looked up beside it. */
BC_API int bc_model_load_memory(const void *data, size_t size, const char *path,
				const struct bc_load_options *options, struct bc_model **model,
				struct bc_error *error);

/** Whether a file's name ends like that of a model; for picking models out of a directory. */
BC_API bool bc_model_has_known_extension(const char *path);

/** Copies the arrays into a model that keeps their coordinates. The caller owns *model. */
BC_API int bc_model_from_arrays(const struct bc_mesh_arrays *arrays, struct bc_model **model,
				struct bc_error *error);

/** Bakes the soft shadow that model casts on the level plane under its lowest point. Draw *shadow
 *  as a second object with the same transform; it shows from above only. opacity is 1 to 255. The
 *  caller owns *shadow. */
BC_API int bc_model_create_shadow(const struct bc_model *model, int opacity,
				  struct bc_model **shadow, struct bc_error *error);

BC_API struct bc_model_info bc_model_get_info(const struct bc_model *model);
/** The bytes that the model's textures, geometry, materials and keyframes occupy. */
BC_API size_t bc_model_get_memory_size(const struct bc_model *model);

/** The bounds in model space, over the poses that the fit covers. */
BC_API struct bc_bounds bc_model_get_bounds(const struct bc_model *model);
/** The same bounds in the file's units and axes. */
BC_API struct bc_bounds bc_model_get_file_bounds(const struct bc_model *model);

/** These return the lowest index with that name, or -ENOENT. */
BC_API int bc_model_find_node(const struct bc_model *model, const char *name);
BC_API int bc_model_find_material(const struct bc_model *model, const char *name);
BC_API int bc_model_find_clip(const struct bc_model *model, const char *name);

/** The name that these return is NULL if index is out of range. */
BC_API struct bc_node_info bc_model_get_node(const struct bc_model *model, int index);
BC_API struct bc_clip_info bc_model_get_clip(const struct bc_model *model, int index);
BC_API const char *bc_model_get_material_name(const struct bc_model *model, int index);
BC_API const char *bc_model_get_variant_name(const struct bc_model *model, int index);

/** The state of a G-code model once the printer has read this fraction of the file's bytes, which
 * is clamped to 0 to BC_ONE. All zeros for any other model. */
BC_API struct bc_print_status bc_model_get_print_status(const struct bc_model *model,
							bc_fixed progress);

BC_API void bc_model_destroy(struct bc_model *model);

#endif
