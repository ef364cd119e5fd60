/* Counts a geometry's primitives, and makes the table of the materials that they use. */
#include "model/build/build.h"

struct material_use {
	uint32_t key;
	uint8_t min_vertex_alpha;
};

unsigned bc_material_get_uv_sets(const struct bc_material *material)
{
	unsigned sets = 0;
	for (enum bc_map map = 0; map < BC_MAP_COUNT; map++)
		if (material->maps[map].image != BC_NONE)
			sets |= material->maps[map].uv_set ? 2 : 1;
	return sets;
}

uint8_t bc_build_get_min_alpha(struct bc_build *build, uint32_t image)
{
	const struct bc_image *images = build->mesh->images.data;
	if (!build->image_min_alphas[image])
		build->image_min_alphas[image] = bc_image_get_min_alpha(&images[image]) + 1;
	return (uint8_t)(build->image_min_alphas[image] - 1);
}

/* Replaces each primitive's key with an index into uses. */
static void number_materials(struct bc_build *build, struct bc_array *uses)
{
	struct bc_model_info info = {};
	for (uint32_t i = 0, count = build->primitive_count; i < count; i++) {
		uint8_t flags = build->primitive_flags[i];
		if (!flags)
			continue;
		info.triangles += (flags & BC_IS_TRIANGLE) != 0;
		info.lines += flags == BC_IS_LINE;
		info.points += flags == BC_IS_POINT;
		uint32_t key = build->primitive_materials[i];
		if (!build->material_of_key[key]) {
			struct material_use *added = bc_build_append(build, uses, 1, sizeof *added);
			if (!added)
				return;
			*added = (struct material_use){ key, 255 };
			build->material_of_key[key] = (uint32_t)uses->count;
		}
		uint32_t index = build->primitive_materials[i] = build->material_of_key[key] - 1;
		/* A key with an index has been appended to uses. */
		/* NOLINTNEXTLINE(clang-analyzer-core.NullPointerArithm) */
		struct material_use *use = (struct material_use *)uses->data + index;
		for (int k = 0; build->colors && k < 3; k++)
			if (build->colors[i][k] >> 24 < use->min_vertex_alpha)
				use->min_vertex_alpha = (uint8_t)(build->colors[i][k] >> 24);
	}
	build->geometry->info = info;
}

static struct bc_material copy_material(const struct bc_mesh *mesh, uint32_t key)
{
	uint32_t index = key / 2;
	if (index >= mesh->materials.count)
		return bc_material_make(
			index == mesh->materials.count ? BC_DEFAULT_COLOR : BC_WHITE, BC_NONE);
	struct bc_material material = ((struct bc_material *)mesh->materials.data)[index];
	for (enum bc_map map = 0; map < BC_MAP_COUNT; map++)
		if (key % 2 == 0 || material.maps[map].image >= mesh->images.count)
			material.maps[map].image = BC_NONE;
	return material;
}

/* Exporters often declare blending or masking for a surface that is opaque everywhere. */
static bool is_opaque(struct bc_build *build, const struct bc_material *material,
		      uint32_t min_vertex_alpha)
{
	uint32_t min_alpha = (bc_material_get_srgb_color(material) >> 24) * min_vertex_alpha / 255;
	uint32_t image = material->maps[material->basic.map].image;
	if (image != BC_NONE)
		min_alpha = min_alpha * bc_build_get_min_alpha(build, image) / 255;
	return min_alpha >= (material->alpha_mode == BC_ALPHA_MASK ? material->basic.cutoff : 255);
}

static bc_fixed scale_length(bc_fixed length, bc_fixed scale)
{
	bc_fixed scaled = bc_fixed_multiply(length, scale);
	return length > 0 ? BC_MAX(scaled, 1) : 0;
}

static void add_material(struct bc_build *build, struct material_use use)
{
	struct bc_material *material =
		bc_build_append(build, &build->materials, 1, sizeof *material);
	if (!material)
		return;
	build->geometry->material_count++;
	*material = copy_material(build->mesh, use.key);
	/* glTF gives thickness in the mesh's units, and the attenuation distance in the scene's. */
	double node_scale =
		material->source != BC_NONE ? build->material_scales[material->source] : 0;
	material->thickness_scale =
		bc_fixed_from_double((node_scale > 0 ? node_scale : 1) / build->radius);
	material->distance_scale = bc_fixed_from_double(1 / (build->radius * build->world_scale));
	material->thickness = scale_length(material->thickness, material->thickness_scale);
	material->attenuation_distance =
		scale_length(material->attenuation_distance, material->distance_scale);
	bc_material_update_basic(material);
	if (!material->animated && material->alpha_mode != BC_ALPHA_OPAQUE &&
	    is_opaque(build, material, use.min_vertex_alpha)) {
		material->alpha_mode = BC_ALPHA_OPAQUE;
		bc_material_update_basic(material);
	}
}

void bc_build_materials(struct bc_build *build)
{
	struct bc_array uses = {};
	build->geometry->first_material = (uint32_t)build->materials.count;
	number_materials(build, &uses);
	build->is_empty = !uses.count;
	for (uint32_t i = 0; i < build->instance_count; i++) {
		const struct bc_mesh_instance *instance = &build->instances[i];
		if (instance->submesh->material < bc_mesh_count_materials(build->mesh))
			build->material_scales[bc_mesh_get_material(build->mesh,
								    instance->submesh->material)
						       ->source] =
				(float)bc_matrix_get_mean_scale(&instance->matrix);
	}
	for (size_t i = 0; i < uses.count && bc_build_is_ok(build); i++) {
		struct material_use use = ((struct material_use *)uses.data)[i];
		build->material_of_key[use.key] = 0;
		add_material(build, use);
	}
	bc_array_finish(&uses);
}
