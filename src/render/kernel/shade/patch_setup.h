/* Computes patches from the set-up data of their primitives, one patch per lane. */
#ifndef BC_RENDER_KERNEL_SHADE_PATCH_SETUP_H
#define BC_RENDER_KERNEL_SHADE_PATCH_SETUP_H

#include "render/kernel/shade/patch.h"

/* With more primitives than this, a block is cheaper to shade by rows. */
#define MAX_BLOCK_PATCHES 6
#define PATCH_CAPACITY (MAX_PATCH_BLOCKS * MAX_BLOCK_PATCHES + MAX_LANES)

struct patch_list {
	alignas(32) uint32_t visibility[PATCH_CAPACITY];
	alignas(32) uint32_t origin[PATCH_CAPACITY]; /* of the block in the tile, as u16x2 */
	int count;
	struct patch patches[PATCH_CAPACITY];
};

BC_INLINE void add_patch(struct patch_list *list, uint32_t visibility, int left, int top)
{
	list->visibility[list->count] = visibility;
	list->origin[list->count++] = (uint32_t)(left | top << 16);
}

/* Fills list->patches. */
void set_up_patches(const struct tile *tile, struct patch_list *list) KERNEL(set_up_patches);

#endif
