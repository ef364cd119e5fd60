/* Finds the meshlets of blended and alpha-tested materials that use only opaque texels and
 * vertices. They are drawn as opaque, with deferred shading and occlusion culling. */
#include "model/build/build.h"

#define GRID_SIZE 64

/* A bit for each cell of a texture that has a texel with alpha below 255. */
struct alpha_grid {
	uint64_t rows[GRID_SIZE];
	bool is_computed;
};

/* The cells that texels first to last overlap. */
static uint64_t get_cell_mask(int64_t first, int64_t last, int size)
{
	const int64_t low = first * GRID_SIZE / size, high = ((last + 1) * GRID_SIZE - 1) / size;
	return UINT64_MAX >> (GRID_SIZE - 1 - high) & UINT64_MAX << low;
}

static void compute_grid(struct alpha_grid *grid, const struct bc_texture *texture)
{
	const int width = texture->levels[0].width, height = texture->levels[0].height;
	const int step = BC_DIVIDE_UP(width, GRID_SIZE);
	for (int y = 0; y < height; y++) {
		const uint32_t *row = bc_texture_get_row(texture, 0, y);
		uint64_t columns = 0;
		for (int first = 0; first < width; first += step) {
			const int last = BC_MIN(first + step, width) - 1;
			uint32_t all = UINT32_MAX;
			for (int x = first; x <= last; x++)
				all &= row[x];
			if (all >> 24 < 255)
				columns |= get_cell_mask(first, last, width);
		}
		for (uint64_t rows = get_cell_mask(y, y, height); rows; rows &= rows - 1)
			grid->rows[__builtin_ctzll(rows)] |= columns;
	}
	grid->is_computed = true;
}

/* The cells along one axis that the bilinear filter can read for the meshlet's coordinates. */
static uint64_t get_sampled_cells(const struct bc_meshlet *meshlet, const uint32_t *coordinates,
				  int size, enum bc_wrap wrap)
{
	int32_t min = INT32_MAX, max = INT32_MIN;
	for (int i = 0; i < meshlet->vertex_count; i++) {
		min = BC_MIN(min, (int32_t)coordinates[i]);
		max = BC_MAX(max, (int32_t)coordinates[i]);
	}
	int64_t first = ((int64_t)min * size >> meshlet->uv_bits) - 1;
	int64_t last = ((int64_t)max * size >> meshlet->uv_bits) + 1;
	if (wrap == BC_WRAP_CLAMP || (wrap == BC_WRAP_MIRROR && first >= -1 && last <= size + 1))
		return get_cell_mask(BC_CLAMP(first, 0, size - 1), BC_CLAMP(last, 0, size - 1),
				     size);
	if (wrap == BC_WRAP_MIRROR || last - first >= size - 1)
		return UINT64_MAX;
	first = (first % size + size) % size;
	last = (last % size + size) % size;
	if (first <= last)
		return get_cell_mask(first, last, size);
	return get_cell_mask(first, size - 1, size) | get_cell_mask(0, last, size);
}

static bool is_opaque_region(const struct bc_model *model, const struct bc_meshlet *meshlet,
			     const uint32_t *data, const struct bc_material *material,
			     struct alpha_grid *grids)
{
	const struct bc_meshlet_layout layout = bc_meshlet_get_layout(meshlet);
	for (uint32_t i = 0; meshlet->flags & BC_MESHLET_COLORS && i < meshlet->vertex_count; i++)
		if (data[layout.colors + i] >> 24 < 255)
			return false;
	const struct bc_texture_slot *slot = &material->maps[material->basic.map];
	if (!slot->texture)
		return true;
	if (slot->has_transform || slot->uv_set != 0)
		return false;
	struct alpha_grid *grid = &grids[slot->texture - model->textures];
	if (!grid->is_computed)
		compute_grid(grid, slot->texture);
	const struct bc_level *level = &slot->texture->levels[0];
	const uint64_t columns = get_sampled_cells(meshlet, data + layout.uv[0], level->width,
						   slot->sampler.wrap[0]);
	uint64_t rows = get_sampled_cells(meshlet, data + layout.uv[1], level->height,
					  slot->sampler.wrap[1]);
	for (; rows; rows &= rows - 1)
		if (grid->rows[__builtin_ctzll(rows)] & columns)
			return false;
	return true;
}

void bc_build_opaque_regions(struct bc_build *build)
{
	const struct bc_model *model = build->model;
	struct alpha_grid *grids = bc_build_allocate(build, model->texture_count, sizeof *grids);
	for (uint32_t g = 0; g < model->geometry_count && bc_build_is_ok(build); g++) {
		const struct bc_geometry *geometry = &model->geometries[g];
		const struct bc_material *materials = model->materials + geometry->first_material;
		for (uint32_t i = 0; i < geometry->meshlet_count; i++) {
			struct bc_meshlet *meshlet = &geometry->meshlets[i];
			const struct bc_material *material = &materials[meshlet->material];
			meshlet->is_opaque_region =
				material->alpha_mode != BC_ALPHA_OPAQUE &&
				material->basic.color >> 24 == 255 &&
				is_opaque_region(model, meshlet, geometry->data + meshlet->data,
						 material, grids);
		}
	}
	bc_block_free(grids);
}
