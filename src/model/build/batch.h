/* A batch is a few thousand nearby primitives of one category, copied out of the builder's arrays
 * with their vertices deduplicated, so that partitioning it into meshlets stays in cache. */
#ifndef BC_MODEL_BUILD_BATCH_H
#define BC_MODEL_BUILD_BATCH_H

#include "model/build/build.h"
#include "model/build/split.h"

#define BC_BATCH_PRIMITIVES 2048u

struct bc_batch_vertex {
	uint32_t position_index, normal, color;
	uint32_t uv[2][2]; /* the bits of floats, for each set */
	uint32_t tangent;
};

struct bc_batch_primitive {
	uint16_t vertices[3];
	uint32_t flags; /* as in a meshlet */
};

/* The latest pass over a meshlet that used a vertex, and the vertex's index in that meshlet. */
struct bc_vertex_mark {
	uint16_t pass, index;
};

struct bc_batch {
	const struct bc_build *build;
	struct bc_meshlet prototype; /* the material, topology and flags of all its meshlets */
	struct bc_batch_primitive *primitives; /* by the id of a reference */
	struct bc_batch_vertex *vertices;
	struct bc_vertex_mark *marks;
	uint32_t vertex_count;
	uint16_t pass;
};

/* A meshlet before it is assembled into the geometry. */
struct bc_staged_meshlet {
	struct bc_meshlet meshlet;
	int32_t center[3], half_size[3], radius, cone_axis[3], cone_sine;
};

/* One thread's output. */
struct bc_staging_buffers {
	alignas(64) struct bc_array staged_meshlets;
	struct bc_array words; /* which a staged meshlet's data indexes */
	struct bc_array scratch;
};

static inline uint32_t bc_meshlet_get_capacity(const struct bc_meshlet *meshlet)
{
	return meshlet->topology == BC_POINTS ? BC_MESHLET_VERTICES : BC_MESHLET_PRIMITIVES;
}

size_t bc_batch_get_scratch_size(uint32_t count);
/* Fills a batch whose build and prototype are set, and renumbers the references to match. */
void bc_batch_load(struct bc_batch *batch, struct bc_split_reference *references, uint32_t count,
		   void *scratch);

/* Loads a batch and stages its meshlets. Returns false when out of memory. */
bool bc_batch_partition(struct bc_batch *batch, struct bc_split_reference *references,
			uint32_t count, struct bc_staging_buffers *out);

/* The primitives of one meshlet, and the batch's vertices that they use. */
struct bc_meshlet_selection {
	const struct bc_split_reference *references;
	uint32_t count, vertex_count;
	uint32_t primitives[BC_MESHLET_VERTICES];
	uint16_t vertices[3 * BC_MESHLET_VERTICES + 1];
};

/* Returns false when out of memory. */
bool bc_encode_meshlet(const struct bc_batch *batch, const struct bc_meshlet_selection *selection,
		       struct bc_staging_buffers *out);

/* A staged meshlet with its data. */
struct bc_staged_reference {
	const struct bc_staged_meshlet *staged;
	const uint32_t *words;
};

/* Copies the meshlets into the geometry, in an order that makes each group compact. */
void bc_assemble_geometry(struct bc_build *build,
			  const struct bc_staged_reference *staged_references, uint32_t count);

#endif
