#ifndef BC_MODEL_TRANSFER_FUNCTION_H
#define BC_MODEL_TRANSFER_FUNCTION_H

#include <stddef.h>
#include <stdint.h>

#define BC_LINEAR_BITS 13

/* Converts between a stored channel and the linear value that is averaged. */
struct bc_transfer_function {
	uint16_t decode[256];
	uint8_t encode[(1 << BC_LINEAR_BITS) + 1];
	bool srgb; /* otherwise it is linear */
};

void bc_transfer_function_init(struct bc_transfer_function *transfer, bool srgb);

/* mipmaps.c: sets width texels of row to the means of 2x2 texels in upper and lower, with equal
 * weights. */
void bc_halve_rows(const struct bc_transfer_function *transfer, uint32_t *row,
		   const uint32_t *upper, const uint32_t *lower, size_t width);

#endif
