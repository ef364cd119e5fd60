/* The builder's operations on matrices, beyond those in mesh.h. */
#ifndef BC_MODEL_BUILD_MATRIX_H
#define BC_MODEL_BUILD_MATRIX_H

#include "model/build/vector.h"
#include "model/mesh.h"

static inline struct bc_vector bc_matrix_get_column(const struct bc_matrix *matrix, int k)
{
	return (struct bc_vector){ matrix->m[0][k], matrix->m[1][k], matrix->m[2][k] };
}

BC_INLINE struct bc_vector bc_matrix_transform_vector(const struct bc_matrix *matrix,
						      struct bc_vector v)
{
	return bc_vector_add(bc_vector_add(bc_vector_scale(bc_matrix_get_column(matrix, 0), v.x),
					   bc_vector_scale(bc_matrix_get_column(matrix, 1), v.y)),
			     bc_vector_scale(bc_matrix_get_column(matrix, 2), v.z));
}

BC_INLINE struct bc_vector bc_matrix_transform_point(const struct bc_matrix *matrix,
						     struct bc_vector v)
{
	return bc_vector_add(bc_matrix_transform_vector(matrix, v),
			     bc_matrix_get_column(matrix, 3));
}

/* Maps the unit sphere to this one. */
struct bc_matrix bc_matrix_from_sphere(struct bc_vector center, double radius);
struct bc_transform bc_matrix_to_fixed(const struct bc_matrix *matrix);
struct bc_matrix bc_matrix_from_fixed(const struct bc_transform *transform);
double bc_matrix_get_mean_scale(const struct bc_matrix *matrix);
/* False if an element is not finite, or the scale is 0, by which exporters hide a node. */
bool bc_matrix_is_drawable(const struct bc_matrix *matrix);
/* The inverse of bc_matrix_compose(). Shear is lost. */
void bc_matrix_decompose(const struct bc_matrix *matrix, double translation[3], double rotation[4],
			 double scale[3]);

#endif
