/* Access to the faces of a span. */
#ifndef BC_MODEL_SPANS_H
#define BC_MODEL_SPANS_H

#include "model/build/build.h"

/* A stream's elements, or nullptr if it has none. */
static inline const void *bc_submesh_get_stream(const struct bc_submesh *submesh,
						enum bc_stream stream)
{
	return submesh->streams[stream].count ? submesh->streams[stream].data : nullptr;
}

struct bc_faces {
	const uint32_t *sizes, *indices;
	uint32_t size;
};

static inline struct bc_faces bc_submesh_get_faces(const struct bc_submesh *submesh)
{
	return (struct bc_faces){ bc_submesh_get_stream(submesh, BC_FACE_SIZES),
				  bc_submesh_get_stream(submesh, BC_POSITION_INDICES),
				  submesh->face_size };
}

BC_INLINE uint32_t bc_faces_get_size(const struct bc_faces *faces, uint32_t face)
{
	return faces->sizes ? faces->sizes[face] : faces->size;
}

BC_INLINE uint32_t bc_faces_get_position_index(const struct bc_faces *faces, uint32_t corner)
{
	return faces->indices ? faces->indices[corner] : corner;
}

/* The sum of three columns, weighted by a vertex's coordinates. */
BC_INLINE struct bc_vector bc_transform_by_columns(const struct bc_vector columns[3],
						   const float at[3])
{
	return bc_vector_add(bc_vector_add(bc_vector_scale(columns[0], at[0]),
					   bc_vector_scale(columns[1], at[1])),
			     bc_vector_scale(columns[2], at[2]));
}

#endif
