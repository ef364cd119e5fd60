/* Raw geometry as an importer finds it, and the call that builds a model from it. An importer adds
 * submeshes, fills their streams and instantiates each once or many times. It need not weld,
 * triangulate, check that numbers are finite, or drop degenerate or unused data. Calls on one mesh
 * come from one thread, but any thread may fill the elements that they return. */
#ifndef BC_MODEL_MESH_H
#define BC_MODEL_MESH_H

#include "base/array.h"
#include "base/memory_budget.h"
#include "base/workers.h"
#include "model/model.h"

/* Exceeding any of these gives -EFBIG and a message that states the limit. */
#define BC_MAX_PRIMITIVES 25000000 /* triangles, lines and points, over all instances */
#define BC_MAX_ELEMENTS (3 * BC_MAX_PRIMITIVES) /* of one kind of stream, likewise */
#define BC_MAX_MATERIALS 65536                  /* that differ in more than their base color */
#define BC_MAX_INSTANCES 1000000                /* and as many submeshes and materials */
#define BC_MAX_POLYGON_CORNERS 250000           /* triangulating one cannot be canceled */
#define BC_MAX_TEXELS (1 << 30)                 /* in all images */

enum bc_stream {
	/* float[3]. For map coordinates subtract, in double, a point of the model from each, and
	 * give that point as the instance's translation. */
	BC_POSITIONS,
	BC_NORMALS,    /* float[3] of any length; zero or not finite where there is none */
	BC_UVS,        /* float[2], v downward: (0, 0) is the image's top left corner */
	BC_COLORS,     /* uint32_t 0xAARRGGBB, sRGB */
	BC_SECOND_UVS, /* float[2]; indexed like BC_UVS */
	BC_TANGENTS,   /* float[4], of which w is the handedness; indexed like BC_NORMALS */
	BC_INFLUENCES, /* struct bc_influence: the submesh's influence_count for each position */
	BC_MORPH_POSITIONS, /* float[3]: a displacement for each position of each target in turn */
	BC_MORPH_NORMALS,   /* likewise, or empty */
	/* uint32_t for each corner of each face in turn. Left empty, the corners take the positions
	 * in order. */
	BC_POSITION_INDICES,
	/* Likewise, or BC_NONE. Left empty, a corner takes the attribute at its position's index.
	 * An attribute or its indices may stop short: the rest have none. */
	BC_NORMAL_INDICES,
	BC_UV_INDICES,
	BC_COLOR_INDICES,
	/* uint32_t for each face: its corners. 1 is a point, 2 a line, and more a polygon of any
	 * shape, counter-clockwise from the front. Left empty, all have the submesh's face_size. */
	BC_FACE_SIZES,
	/* uint32_t for each face, or BC_NONE. Faces past its end have the submesh's material. */
	BC_FACE_MATERIALS,
	BC_STREAM_COUNT,
};

struct bc_influence {
	uint32_t joint; /* an index into the skin's joints */
	float weight;   /* the weights of a position need not add up to 1 */
};

static inline size_t bc_stream_get_element_size(enum bc_stream stream)
{
	switch (stream) {
	case BC_TANGENTS:
		return 4 * sizeof(float);
	case BC_POSITIONS:
	case BC_NORMALS:
	case BC_MORPH_POSITIONS:
	case BC_MORPH_NORMALS:
		return 3 * sizeof(float);
	case BC_UVS:
	case BC_SECOND_UVS:
	case BC_INFLUENCES:
		return 2 * sizeof(float);
	default:
		return sizeof(uint32_t);
	}
}

struct bc_submesh {
	struct bc_array streams[BC_STREAM_COUNT];
	uint32_t face_size; /* 3 at first; 1 and no indices make a point cloud */
	/* Initially BC_NONE: opaque, two-sided, and BC_DEFAULT_COLOR at uncolored corners. */
	uint32_t material;
	uint32_t influence_count, morph_target_count;

	/* For the builder. */
	uint32_t use_count, instance_count; /* of all its instances, and of those that are drawn */
	uint32_t shared_geometry;           /* the geometry that its instances share + 1, or 0 */
	uint32_t borrowed_streams;          /* a bit for each stream that another submesh owns */
};

/* Pixels in the layout of a finished texture, so a decoder's output is not copied. */
struct bc_image {
	uint32_t *pixels; /* 0xAARRGGBB, sRGB, not premultiplied, top row first */
	size_t pitch;     /* pixels from one row to the next */
	int width, height;
	bool has_mipmaps, has_srgb_mipmaps; /* from bc_image_generate_mipmaps() */
};

/* Past the first BC_UNSHARED_MATERIALS, consecutive untextured materials that differ only in name
 * and base color share one struct, and the builder moves their colors to the vertices. */
#define BC_UNSHARED_MATERIALS 1024

struct bc_material_reference {
	uint32_t material; /* an index into the mesh's materials */
	uint32_t color;    /* multiplies it; 0xAARRGGBB, sRGB */
};

/* Rounds to nearest and saturates. NaN gives 0. */
bc_fixed bc_fixed_from_double(double value);

/* An affine map, by rows; the last column is the translation. */
struct bc_matrix {
	double m[3][4];
};

#define BC_IDENTITY ((struct bc_matrix){ { { 1, 0, 0, 0 }, { 0, 1, 0, 0 }, { 0, 0, 1, 0 } } })

/* The map that applies inner and then outer. */
struct bc_matrix bc_matrix_multiply(const struct bc_matrix *outer, const struct bc_matrix *inner);
/* Scales, rotates by a quaternion (x, y, z, w) of any length, and then translates. */
struct bc_matrix bc_matrix_compose(const double translation[3], const double rotation[4],
				   const double scale[3]);
bool bc_matrix_is_mirroring(const struct bc_matrix *matrix);

struct bc_mesh {
	struct bc_load_options options;
	struct bc_workers *workers; /* also for importers */
	struct bc_memory_budget budget;
	bool z_up;                 /* set by the importer; options.up overrides it */
	bool has_dynamic_vertices; /* a pose may replace the vertices of its only submesh */
	const char *path;          /* for warnings; may be nullptr */
	const char *unit; /* a static string such as "millimeter", if the file names its unit */
	struct bc_array submeshes;           /* struct bc_submesh * */
	struct bc_array instances;           /* struct bc_mesh_instance */
	struct bc_array materials;           /* struct bc_material; an importer may change them */
	struct bc_array material_references; /* for each material index */
	struct bc_array strings;             /* char *: the names that the mesh owns */
	struct bc_array images;              /* struct bc_image */
	/* See hierarchy.h. */
	struct bc_array nodes;     /* struct bc_mesh_node */
	struct bc_array weights;   /* float: those of each node in turn */
	struct bc_array skins;     /* struct bc_mesh_skin */
	struct bc_array joints;    /* struct bc_mesh_joint */
	struct bc_array clips;     /* struct bc_clip */
	struct bc_array channels;  /* struct bc_stored_channel */
	struct bc_array keyframes; /* int64_t */
	struct bc_array lights;    /* struct bc_mesh_light */
	struct bc_array variants;  /* const char * */
	size_t dropped_light_count;
	bool has_shared_materials;
	size_t expanded_primitive_count,
		expanded_position_count; /* the share that is not instanced */
	size_t appended[BC_STREAM_COUNT], instanced_primitive_count, instanced_position_count,
		texels;
};

struct bc_mesh_instance {
	struct bc_submesh *submesh;
	struct bc_matrix matrix;
	uint32_t node, skin; /* or BC_NONE */

	/* For the builder. */
	uint32_t geometry;
	uint32_t first_position, first_normal; /* among those of all the geometry's instances */
	bool mirrored;
};

/* options may be nullptr. Always end with bc_mesh_finish(). The messages of these calls omit the
 * file name, which the caller prepends. */
int bc_mesh_init(struct bc_mesh *mesh, const struct bc_load_options *options,
		 struct bc_error *error);
void bc_mesh_finish(struct bc_mesh *mesh);

/* The mesh owns *submesh, which never moves. A submesh costs some hundred bytes. */
int bc_mesh_add_submesh(struct bc_mesh *mesh, struct bc_submesh **submesh, struct bc_error *error);

/* Appends count elements to a stream, for the caller to fill. *elements, unless elements is
 * nullptr, points to the first until the stream next grows. Amortized constant time for each
 * element. */
int bc_mesh_append(struct bc_mesh *mesh, struct bc_submesh *submesh, enum bc_stream stream,
		   size_t count, void **elements, struct bc_error *error);
/* elements must not point into the stream. */
int bc_mesh_append_copy(struct bc_mesh *mesh, struct bc_submesh *submesh, enum bc_stream stream,
			const void *elements, size_t count, struct bc_error *error);

/* Draws a complete submesh under matrix, or nullptr for the identity. Normals are transformed too,
 * and mirroring preserves front faces. A submesh without an instance is not drawn. */
int bc_mesh_add_instance(struct bc_mesh *mesh, struct bc_submesh *submesh,
			 const struct bc_matrix *matrix, struct bc_error *error);

/* Materials and images are numbered from 0 as they are added; index may be nullptr. */
int bc_mesh_add_material(struct bc_mesh *mesh, const struct bc_material *material, uint32_t *index,
			 struct bc_error *error);
/* The pointer is valid until the next material is added. */
struct bc_material *bc_mesh_get_material(const struct bc_mesh *mesh, uint32_t index);

static inline size_t bc_mesh_count_materials(const struct bc_mesh *mesh)
{
	return mesh->material_references.count;
}

/* Takes ownership of the image, even on failure, and leaves *image empty. */
int bc_mesh_add_image(struct bc_mesh *mesh, struct bc_image *image, uint32_t *index,
		      struct bc_error *error);

/* Any thread may call these two. Each side is 1 to BC_MAX_TEXTURE_SIZE, else -EFBIG. */
int bc_image_init(struct bc_image *image, size_t width, size_t height, struct bc_error *error);
void bc_image_finish(struct bc_image *image); /* accepts an empty one */

/* The bytes of such an image with its mip levels. */
uint64_t bc_image_get_memory_size(size_t width, size_t height);

/* Reports that done of total units have been read, as the first half of the load. Returns 0 or
 * -ECANCELED. */
int bc_mesh_report_read_progress(struct bc_mesh *mesh, uint64_t done, uint64_t total,
				 struct bc_error *error);

/* Estimates how far building the model raises the resident size. */
uint64_t bc_mesh_estimate_build_size(const struct bc_mesh *mesh);

/* Builds the model, freeing the streams as it goes. Returns -EINVAL if an index is out of range or
 * nothing is left to draw. */
int bc_mesh_build(struct bc_mesh *mesh, struct bc_model **model, struct bc_error *error);

/* Fills an empty mesh with "cube", "rgb-cube" or "triangle". Gives -ENOENT for any other name. */
int bc_mesh_add_builtin(struct bc_mesh *mesh, const char *name, struct bc_error *error);

/* The rest is for the builder. */

/* The rotation from the file's axes to those of model space. */
struct bc_matrix bc_mesh_get_upright_matrix(const struct bc_mesh *mesh);

struct bc_face_totals {
	uint64_t corners, primitives;
	uint32_t largest;
};

/* A static submesh is instanced if it is large enough for a draw of its own, and copies of it would
 * take much memory. */
#define BC_MIN_INSTANCED_PRIMITIVES 128

static inline bool bc_is_worth_instancing(uint64_t primitive_count, uint32_t instance_count)
{
	return primitive_count >= BC_MIN_INSTANCED_PRIMITIVES &&
	       (instance_count - 1) * primitive_count >= 65536;
}

static inline uint32_t bc_count_face_primitives(uint32_t corners)
{
	return corners > 3 ? corners - 2 : 1;
}

size_t bc_submesh_count_faces(const struct bc_submesh *submesh);
struct bc_face_totals bc_submesh_sum_faces(const struct bc_submesh *submesh, size_t first,
					   size_t count);
/* Describes a count past its limit, and returns -EFBIG. */
int bc_mesh_fail_limit(struct bc_error *error, int limit, const char *what);
[[gnu::format(printf, 2, 3)]]
void bc_mesh_warn(const struct bc_mesh *mesh, const char *format, ...);
/* Replaces *string, unless it is nullptr, with a copy that the mesh owns. */
int bc_mesh_copy_string(struct bc_mesh *mesh, const char **string, struct bc_error *error);

void bc_mesh_free_streams(struct bc_mesh *mesh);
int bc_mesh_report_progress(struct bc_mesh *mesh, int percent, struct bc_error *error);

#endif
