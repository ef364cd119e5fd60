#include "model/transfer_function.h"

#include "model/material.h"

#include <string.h>

void bc_transfer_function_init(struct bc_transfer_function *transfer, bool srgb)
{
	transfer->srgb = srgb;
	for (uint32_t i = 0; i < 256; i++) {
		const bc_fixed value = srgb ? bc_decode_srgb(i) : i * BC_ONE / 255;
		transfer->decode[i] = (uint16_t)(((value >> (31 - BC_LINEAR_BITS)) + 1) >> 1);
	}
	for (int i = 0, first = 0; i < 256; i++) {
		const int end = i < 255 ? (transfer->decode[i] + transfer->decode[i + 1]) / 2 + 1
					: (int)sizeof transfer->encode;
		memset(transfer->encode + first, i, (size_t)(end - first));
		first = end;
	}
}
