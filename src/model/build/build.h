/* The stages that build one geometry. Each reads the flat arrays of earlier stages and frees those
 * that no later one needs. No result depends on which thread ran which job. A "position" is as the
 * file lists it; a "vertex" is a unique position, after welding. */
#ifndef BC_MODEL_BUILD_H
#define BC_MODEL_BUILD_H

#include "base/array.h"
#include "model/build/matrix.h"
#include "model/mesh.h"

#include <stdatomic.h>

/* Elements in a job: enough to amortize its dispatch. */
#define BC_JOB_SIZE 8192u

/* Primitive flags. Bits 0 to 2 tell which of a triangle's edges belong to the source polygon. */
enum {
	BC_OUTLINE_FLAGS = 7,
	BC_IS_TRIANGLE = 1 << 3,
	BC_IS_LINE = 1 << 4,
	BC_IS_POINT = 1 << 5, /* with none of the three, it has been dropped */
};

/* Flags of the connected component that a vertex belongs to. */
enum {
	BC_COMPONENT_OPEN = 1 << 0,         /* a back face may show from outside */
	BC_COMPONENT_SINGLE_SIDED = 1 << 1, /* at least in part, so its winding is intended */
	BC_COMPONENT_INSIDE_OUT = 1 << 2,
};

/* A range of one instance's positions, normals or faces. */
struct bc_span {
	const struct bc_mesh_instance *instance;
	uint32_t first, end;
	uint32_t corner, primitive; /* of the first face */
};

/* Identifies a material as primitives use it. Each of the mesh's materials, then the two defaults,
 * has one key with its maps and one without, for faces that lack texture coordinates. */
static inline uint32_t bc_make_material_key(uint32_t material, bool textured)
{
	return 2 * material + textured;
}

/* Around a triangle, by a table of two-bit entries. */
BC_INLINE uint32_t bc_get_next_corner(uint32_t corner)
{
	return 0x09u >> 2 * corner & 3;
}

BC_INLINE uint32_t bc_get_previous_corner(uint32_t corner)
{
	return 0x12u >> 2 * corner & 3;
}

/* Permutes a bit for each of a triangle's edges, for swapping its last two corners. */
static inline unsigned bc_reverse_edges(unsigned edges)
{
	return (edges & 2) | (edges & 1) << 2 | (edges & 4) >> 2;
}

/* Marks a packed normal that the file did not give. */
#define BC_NORMAL_GENERATED (1u << 31)

struct bc_uv {
	float coordinates[2];
};

/* Which faces a geometry takes, when far outliers are split off: see outliers.c. */
struct bc_face_filter {
	enum {
		BC_ALL_FACES,
		BC_INLIER_FACES,
		BC_OUTLIER_FACES,
	} selection;
	struct bc_vector center;
	double max_distance; /* of an inlier's vertices from center */
};

/* The state for building one geometry. */
struct bc_build {
	struct bc_mesh *mesh;
	struct bc_model *model;
	struct bc_error *error;
	struct bc_workers
		*workers;  /* nullptr where starting threads would take longer than the work */
	atomic_int status; /* the first failure, after which no job runs */
	int percent;

	/* Shared by all geometries of the model. */
	struct bc_array materials; /* the model's, until it is complete */
	uint32_t *material_of_key; /* an index into the geometry's materials + 1, or 0 */
	float *material_scales; /* for each of the mesh's materials, that of a node that uses it */
	uint16_t *image_min_alphas; /* the minimum + 1, or 0 until it is measured */

	struct bc_geometry *geometry;
	struct bc_mesh_instance *instances;
	uint32_t instance_count;
	double world_scale; /* from the geometry's space to the file's, in the default pose */
	struct bc_face_filter filter;
	bool may_split;  /* into inliers and outliers */
	bool is_last;    /* no later geometry reads the mesh's streams, so they are freed early */
	bool deformable; /* deformation may separate coincident positions */
	bool is_empty;   /* it has nothing to draw, so later stages are skipped */
	uint64_t *deformation_keys; /* for each position, if deformable; equal keys move together */

	struct bc_array position_spans, normal_spans, face_spans;

	/* For each position of each instance. */
	uint32_t position_count, normal_count;
	atomic_uchar *drawn;
	uint32_t *welded; /* its vertex, or BC_NONE */

	/* For each vertex. */
	uint32_t vertex_count;
	struct bc_position *positions;
	uint32_t *adjacency_starts; /* vertex_count + 1 offsets into adjacency */
	uint32_t *component_parents;
	uint8_t *component_flags;
	uint32_t *adjacency; /* around each vertex, 4 * triangle + corner */

	/* For each primitive. A line repeats its second corner, and a point its only one. */
	uint32_t primitive_count;
	uint8_t *primitive_flags;
	uint32_t *primitive_materials; /* keys, then indices into the geometry's materials */
	uint32_t (*corners)[3];        /* vertex indices */
	uint32_t (*normals)[3];        /* 0 where there is none yet */
	uint32_t (*colors)[3];         /* or nullptr */
	struct bc_uv (*uvs[2])[3];     /* for each set, or nullptr */
	uint32_t (*tangents)[3];       /* or nullptr */
	bool (*owned)[3];              /* for each edge: see BC_EDGE_OWNED */
	uint32_t *face_normals;        /* 0 where there is no area */
	float *areas;                  /* doubled; nullptr unless some triangle lacks a normal */
	atomic_bool lacks_normals;
	bool keeps_vertex_normals; /* no triangle may count as flat */

	/* A stored position p stands for center + radius * p. */
	struct bc_vector center;
	double radius;
};

static inline struct bc_material *bc_build_get_material(const struct bc_build *build,
							uint32_t index)
{
	return (struct bc_material *)build->materials.data + build->geometry->first_material +
	       index;
}

/* Returns a bit for each UV set that a map of the material uses. */
unsigned bc_material_get_uv_sets(const struct bc_material *material);
uint8_t bc_build_get_min_alpha(struct bc_build *build, uint32_t image);

typedef void bc_chunk_job(void *context, uint32_t first, uint32_t end, int worker);

static inline bool bc_build_is_ok(const struct bc_build *build)
{
	return atomic_load_explicit(&build->status, memory_order_relaxed) == 0;
}

/* Any thread may call these four. The last three record a failure and return nullptr or false. */
[[gnu::format(printf, 3, 4)]]
void bc_build_fail(struct bc_build *build, int code, const char *format, ...);
void *bc_build_allocate(struct bc_build *build, size_t count, size_t size);
void *bc_build_append(struct bc_build *build, struct bc_array *array, size_t count, size_t size);
bool bc_build_reserve(struct bc_build *build, struct bc_array *array, size_t count, size_t size);

/* These report progress, and return false after any failure. */
bool bc_build_report_progress(struct bc_build *build);
bool bc_build_run(struct bc_build *build, bc_job *job, void *context, size_t count);
bool bc_build_run_chunks(struct bc_build *build, bc_chunk_job *job, void *context, uint32_t count);

/* Runs jobs with a per-thread scratch array. */
typedef void bc_scratch_job(void *context, size_t index, struct bc_array *scratch);
bool bc_build_run_with_scratch(struct bc_build *build, bc_scratch_job *job, void *context,
			       size_t count);

/* The stages, in order. */
void bc_build_spans(struct bc_build *build);
void bc_build_quantize(struct bc_build *build);
void bc_build_weld(struct bc_build *build);
void bc_build_primitives(struct bc_build *build);
void bc_build_materials(struct bc_build *build);
void bc_build_adjacency(struct bc_build *build);
void bc_build_edges_and_normals(struct bc_build *build);
void bc_build_components(struct bc_build *build);
void bc_build_meshlets(struct bc_build *build);
void bc_build_depth_layers(struct bc_build *build);
void bc_build_point_size(struct bc_build *build);

/* Runs the stages above. Leaves is_empty set, or the geometry complete. */
void bc_build_geometry(struct bc_build *build, int end_percent);

void bc_build_deformation_keys(struct bc_build *build);

/* Runs once, after all geometries. */
void bc_build_textures(struct bc_build *build);
/* Runs on the assembled model. */
void bc_build_opaque_regions(struct bc_build *build);

/* Frees the stages' arrays. */
void bc_build_release(struct bc_build *build);

#endif
