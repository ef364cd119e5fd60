#include "import/uv_layout.h"

#include "import/image/textures.h"

#include <math.h>

/* Past this ratio of a transform's largest and smallest scale, baking would lose precision. */
#define MAX_ANISOTROPY 1e4

static bool are_equal(const struct bc_uv_transform *a, const struct bc_uv_transform *b)
{
	for (int i = 0; i < 6; i++)
		if (a->m[i / 3][i % 3] != b->m[i / 3][i % 3])
			return false;
	return true;
}

bool bc_uv_transform_is_identity(const struct bc_uv_transform *transform)
{
	return are_equal(transform, &BC_UV_IDENTITY);
}

static double get_determinant(const struct bc_uv_transform *transform)
{
	return transform->m[0][0] * transform->m[1][1] - transform->m[0][1] * transform->m[1][0];
}

static bool is_invertible(const struct bc_uv_transform *transform)
{
	double norm = 0;
	for (int i = 0; i < 4; i++)
		norm += transform->m[i / 2][i % 2] * transform->m[i / 2][i % 2];
	return fabs(get_determinant(transform)) * MAX_ANISOTROPY > norm;
}

/* Stores transform times the inverse of baked. */
static void set_relative_transform(struct bc_texture_slot *slot,
				   const struct bc_uv_transform *transform,
				   const struct bc_uv_transform *baked)
{
	slot->has_transform = !are_equal(transform, baked);
	const double (*b)[3] = baked->m;
	for (int row = 0; row < 2 && slot->has_transform; row++) {
		const double *a = transform->m[row];
		double u = (a[0] * b[1][1] - a[1] * b[1][0]) / get_determinant(baked);
		double v = (a[1] * b[0][0] - a[0] * b[0][1]) / get_determinant(baked);
		slot->transform[row][0] = bc_fixed_from_double(u);
		slot->transform[row][1] = bc_fixed_from_double(v);
		slot->transform[row][2] = bc_fixed_from_double(a[2] - u * b[0][2] - v * b[1][2]);
	}
}

static bool assign_map(struct bc_uv_layout *layout, struct bc_material *material, enum bc_map map,
		       const struct bc_uv_source *source, bool bakes_transforms)
{
	struct bc_texture_slot *slot = &material->maps[map];
	uint8_t set = 0;
	if (slot->image == BC_NONE)
		return true;
	while (set < layout->set_count && layout->sets[set].set != source->set)
		set++;
	if (set == BC_UV_SET_COUNT || (set && map == BC_MAP_BASE_COLOR)) {
		bc_material_drop_map(material, map);
		return map == BC_MAP_BASE_COLOR; /* it multiplies black */
	}
	if (set == layout->set_count) {
		bool bakes = bakes_transforms && is_invertible(&source->transform);
		layout->sets[layout->set_count++] =
			(struct bc_uv_source){ source->set,
					       bakes ? source->transform : BC_UV_IDENTITY };
	}
	slot->uv_set = set;
	set_relative_transform(slot, &source->transform, &layout->sets[set].transform);
	return true;
}

bool bc_uv_layout_assign(struct bc_uv_layout *layout, struct bc_material *material,
			 const struct bc_uv_source sources[BC_MAP_COUNT], bool bakes_transforms)
{
	/* The map that the shaders other than PBR show must get set 0. */
	bc_material_update_basic(material);
	enum bc_map first = material->basic.map;
	*layout = (struct bc_uv_layout){};
	bool fits = assign_map(layout, material, first, &sources[first], bakes_transforms);
	for (enum bc_map map = 0; map < BC_MAP_COUNT; map++)
		if (map != first)
			fits &= assign_map(layout, material, map, &sources[map], bakes_transforms);
	return fits;
}
