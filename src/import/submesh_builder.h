/* Fills a submesh from the double-precision data of text formats and PLY. */
#ifndef BC_IMPORT_SUBMESH_BUILDER_H
#define BC_IMPORT_SUBMESH_BUILDER_H

#include "import/import.h"

struct bc_submesh_builder {
	struct bc_import *import;
	struct bc_submesh *submesh;
	/* Subtracted from every position, so that georeferenced coordinates keep their precision as
	 * floats. */
	double origin[3];
	bool has_origin;
};

int bc_submesh_builder_init(struct bc_submesh_builder *builder, struct bc_import *import);

static inline size_t bc_submesh_builder_get_count(const struct bc_submesh_builder *builder,
						  enum bc_stream stream)
{
	return builder->submesh->streams[stream].count;
}

static inline int bc_submesh_builder_append(struct bc_submesh_builder *builder,
					    enum bc_stream stream, size_t count, void *output)
{
	return bc_mesh_append(&builder->import->mesh, builder->submesh, stream, count, output,
			      builder->import->error);
}

/* Appends array, whose elements have the stream's type. */
int bc_submesh_builder_copy(struct bc_submesh_builder *builder, enum bc_stream stream,
			    const struct bc_array *array);
/* Extends a stream of uint32_t to count elements by repeating value. */
int bc_submesh_builder_pad(struct bc_submesh_builder *builder, enum bc_stream stream, size_t count,
			   uint32_t value);
/* Records a face's vertex count. A submesh of only triangles stores none. */
int bc_submesh_builder_set_face_size(struct bc_submesh_builder *builder, size_t face,
				     uint32_t size);
/* Completes the face size stream after the last face. */
int bc_submesh_builder_end_faces(struct bc_submesh_builder *builder, size_t faces);
int bc_submesh_builder_add_positions(struct bc_submesh_builder *builder, const double *xyz,
				     size_t count);

/* Appends an array of float[3] as colors. The full scale is the smallest of 1, 255 and 65535 that
 * is at least min_full_scale and fits the data. NaN becomes fallback, and so does every color if
 * all are black, as in a scan without color. */
int bc_submesh_builder_add_colors(struct bc_submesh_builder *builder, const struct bc_array *colors,
				  float min_full_scale, uint32_t fallback);

/* matrix may be nullptr. */
int bc_submesh_builder_add_instance(const struct bc_submesh_builder *builder,
				    const struct bc_matrix *matrix);

#endif
