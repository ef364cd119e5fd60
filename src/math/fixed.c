#include "math/fixed.h"

bc_fixed bc_fixed_multiply(bc_fixed a, bc_fixed b)
{
	return bc_product(a, b);
}

/* Long division; each step shifts in as many bits as the remainder has leading zeros. */
bc_fixed bc_fixed_divide(bc_fixed a, bc_fixed b)
{
	uint64_t dividend = bc_magnitude(a), divisor = bc_magnitude(b), quotient = BC_FIXED_MAX;
	if (divisor && dividend / divisor < BC_FIXED_MAX >> 32) {
		uint64_t remainder = dividend % divisor;
		quotient = dividend / divisor;
		for (int left = 32, step; left > 0; left -= step) {
			step = __builtin_clzll(remainder | 1);
			step = step < left ? step : left;
			remainder <<= step;
			quotient = quotient << step | remainder / divisor;
			remainder %= divisor;
		}
	}
	return (a < 0) != (b < 0) ? -(bc_fixed)quotient : (bc_fixed)quotient;
}

bc_fixed bc_scale_by_power_of_two(bc_fixed value, int exponent)
{
	if (exponent >= 0)
		return value * ((bc_fixed)1 << exponent);
	return ((value >> (-exponent - 1)) >> 1) + ((value >> (-exponent - 1)) & 1);
}

int bc_rescale(bc_fixed *values, int count, int bits)
{
	uint64_t all = 1;
	for (int i = 0; i < count; i++)
		all |= bc_magnitude(values[i]);
	int exponent = bits - (64 - __builtin_clzll(all));
	for (int i = 0; i < count; i++)
		values[i] = bc_scale_by_power_of_two(values[i], exponent);
	return exponent;
}

void bc_cross(const bc_fixed a[3], const bc_fixed b[3], bc_fixed out[3])
{
	for (int i = 0; i < 3; i++) {
		int j = (i + 1) % 3, k = (i + 2) % 3;
		out[i] = bc_product(a[j], b[k]) - bc_product(a[k], b[j]);
	}
}

/* Newton's method, from an overestimate. */
uint64_t bc_square_root(uint64_t square)
{
	if (!square)
		return 0;
	uint64_t root = (uint64_t)1 << (65 - __builtin_clzll(square)) / 2;
	for (uint64_t next; (next = (root + square / root) / 2) < root;)
		root = next;
	return root;
}

bc_fixed bc_length(const bc_fixed vector[3])
{
	bc_fixed scaled[3] = { bc_saturate(vector[0]), bc_saturate(vector[1]),
			       bc_saturate(vector[2]) };
	int exponent = bc_rescale(scaled, 3, 31);
	uint64_t square = 0;
	for (int i = 0; i < 3; i++)
		square += (uint64_t)(scaled[i] * scaled[i]);
	return bc_saturate(bc_scale_by_power_of_two((bc_fixed)bc_square_root(square), -exponent));
}

bool bc_normalize(bc_fixed vector[3])
{
	bc_rescale(vector, 3, 40);
	bc_fixed length = bc_length(vector);
	for (int i = 0; length && i < 3; i++)
		vector[i] = bc_fixed_divide(vector[i], length);
	return length;
}

/* Taylor series in Horner form: of sin(x) / x for an odd order, of cos(x) for an even order. */
static bc_fixed evaluate_series(bc_fixed square, int order)
{
	bc_fixed sum = BC_ONE;
	for (int n = order; n > 1; n -= 2)
		sum = BC_ONE - (uint32_t)bc_product(sum, square) / (uint32_t)(n * (n - 1));
	return sum;
}

void bc_sine_cosine(bc_fixed degrees, bc_fixed *sine, bc_fixed *cosine)
{
	static const bc_fixed half_pi = 6746518852, right_angle = 90 * BC_ONE;
	/* Range reduction by quadrants is exact in degrees. */
	bc_fixed positive = degrees % (4 * right_angle) + 4 * right_angle;
	bc_fixed quarters = (positive + right_angle / 2) / right_angle;
	bc_fixed x = bc_product(positive - quarters * right_angle, half_pi) / 90;
	bc_fixed s = bc_product(x, evaluate_series(bc_product(x, x), 13)),
		 c = evaluate_series(bc_product(x, x), 12);
	const bc_fixed quadrant_sines[4] = { s, c, -s, -c };
	*sine = quadrant_sines[quarters % 4];
	*cosine = quadrant_sines[(quarters + 1) % 4];
}
