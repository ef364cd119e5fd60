/* Affine maps in double precision, for import time. */
#include "model/build/matrix.h"

struct bc_matrix bc_matrix_multiply(const struct bc_matrix *outer, const struct bc_matrix *inner)
{
	struct bc_matrix product;
	for (int row = 0; row < 3; row++) {
		const double *a = outer->m[row];
		for (int k = 0; k < 4; k++)
			product.m[row][k] = a[0] * inner->m[0][k] + a[1] * inner->m[1][k] +
					    a[2] * inner->m[2][k] + (k == 3 ? a[3] : 0);
	}
	return product;
}

struct bc_matrix bc_matrix_compose(const double translation[3], const double rotation[4],
				   const double scale[3])
{
	double x = rotation[0], y = rotation[1], z = rotation[2], w = rotation[3];
	double norm = x * x + y * y + z * z + w * w, s = norm > 0 ? 2 / norm : 0;
	struct bc_matrix matrix = { {
		{ 1 - s * (y * y + z * z), s * (x * y - z * w), s * (x * z + y * w) },
		{ s * (x * y + z * w), 1 - s * (x * x + z * z), s * (y * z - x * w) },
		{ s * (x * z - y * w), s * (y * z + x * w), 1 - s * (x * x + y * y) },
	} };
	for (int row = 0; row < 3; row++) {
		for (int k = 0; k < 3; k++)
			matrix.m[row][k] *= scale[k];
		matrix.m[row][3] = translation[row];
	}
	return matrix;
}

bool bc_matrix_is_mirroring(const struct bc_matrix *matrix)
{
	struct bc_vector z =
		bc_vector_cross(bc_matrix_get_column(matrix, 0), bc_matrix_get_column(matrix, 1));
	return bc_vector_dot(z, bc_matrix_get_column(matrix, 2)) < 0;
}

struct bc_matrix bc_matrix_from_sphere(struct bc_vector center, double radius)
{
	return (struct bc_matrix){ { { radius, 0, 0, center.x },
				     { 0, radius, 0, center.y },
				     { 0, 0, radius, center.z } } };
}

struct bc_transform bc_matrix_to_fixed(const struct bc_matrix *matrix)
{
	struct bc_transform transform;
	for (int row = 0; row < 3; row++)
		for (int k = 0; k < 4; k++)
			transform.m[row][k] = bc_fixed_from_double(matrix->m[row][k]);
	return transform;
}

struct bc_matrix bc_matrix_from_fixed(const struct bc_transform *transform)
{
	struct bc_matrix matrix;
	for (int row = 0; row < 3; row++)
		for (int k = 0; k < 4; k++)
			matrix.m[row][k] = (double)transform->m[row][k] / (double)BC_ONE;
	return matrix;
}

double bc_matrix_get_mean_scale(const struct bc_matrix *matrix)
{
	double sum = 0;
	for (int k = 0; k < 3; k++)
		sum += bc_vector_length(bc_matrix_get_column(matrix, k));
	return sum / 3;
}

bool bc_matrix_is_drawable(const struct bc_matrix *matrix)
{
	/* Keeps the squares of transformed floats, and of normals, finite. */
	const double max_element = 1e50;
	bool has_scale = false;
	for (int row = 0; row < 3; row++)
		for (int k = 0; k < 4; k++) {
			if (!(fabs(matrix->m[row][k]) <= max_element))
				return false;
			has_scale |= k < 3 && matrix->m[row][k] != 0;
		}
	return has_scale;
}

void bc_matrix_decompose(const struct bc_matrix *matrix, double translation[3], double rotation[4],
			 double scale[3])
{
	double r[3][3];
	for (int k = 0; k < 3; k++) {
		translation[k] = matrix->m[k][3];
		scale[k] = bc_vector_length(bc_matrix_get_column(matrix, k));
		if (k == 0 && bc_matrix_is_mirroring(matrix))
			scale[k] = -scale[k];
		for (int row = 0; row < 3; row++)
			r[row][k] = scale[k] != 0 ? matrix->m[row][k] / scale[k] : row == k;
	}
	/* Each row is the quaternion times four of its components; the largest is the most
	 * accurate. */
	const double products[4][4] = {
		{ 1 + r[0][0] - r[1][1] - r[2][2], r[0][1] + r[1][0], r[0][2] + r[2][0],
		  r[2][1] - r[1][2] },
		{ r[0][1] + r[1][0], 1 - r[0][0] + r[1][1] - r[2][2], r[1][2] + r[2][1],
		  r[0][2] - r[2][0] },
		{ r[0][2] + r[2][0], r[1][2] + r[2][1], 1 - r[0][0] - r[1][1] + r[2][2],
		  r[1][0] - r[0][1] },
		{ r[2][1] - r[1][2], r[0][2] - r[2][0], r[1][0] - r[0][1],
		  1 + r[0][0] + r[1][1] + r[2][2] },
	};
	int best = 0;
	for (int k = 1; k < 4; k++)
		best = products[k][k] > products[best][best] ? k : best;
	for (int k = 0; k < 4; k++)
		rotation[k] = products[best][k] / (2 * sqrt(products[best][best]));
}
