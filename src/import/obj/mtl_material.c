/* Converts an MTL definition to a metallic-roughness material. */
#include "import/obj/mtl_parser.h"

#include "import/image/textures.h"
#include "import/uv_layout.h"

#include <math.h>

#define MAX_SPECULAR_EXPONENT 1000
/* An exponent at the top of its range describes a small highlight, not a mirror. */
#define MIN_DERIVED_ROUGHNESS 0.1

static bool has_map(const struct bc_mtl_definition *definition, enum bc_mtl_map_type type)
{
	return definition->maps[type].file_name != BC_NONE;
}

/* Returns NaN for a color that the file does not give. */
static double get_max_component(const double rgb[3])
{
	return isnan(rgb[0]) ? rgb[0] : BC_MAX(rgb[0], BC_MAX(rgb[1], rgb[2]));
}

static bc_fixed to_unit_fixed(double value)
{
	return bc_fixed_from_double(BC_CLAMP(value, 0, 1));
}

static void set_base_color(struct bc_material *material, const struct bc_mtl_definition *definition,
			   uint32_t color)
{
	const double *rgb = definition->diffuse, max_component = get_max_component(rgb);
	const double scale = max_component < 2 ? 1 : 1.0 / 255;
	if (!isnan(max_component))
		color = bc_pack_color((float)(rgb[0] * scale), (float)(rgb[1] * scale),
				      (float)(rgb[2] * scale), 1);
	else if (has_map(definition, BC_MTL_MAP_EMISSIVE))
		color = ~BC_RGB_MASK;
	/* Maya writes a black Kd beside a map, meaning that the map replaces it. */
	if (has_map(definition, BC_MTL_MAP_DIFFUSE) &&
	    (isnan(max_component) || !(color & BC_RGB_MASK)))
		color = BC_WHITE;
	/* Exporters confuse the two conventions, so "d 0" and "Tr 1" mean opaque. */
	const double opacity =
		isnan(definition->dissolve) ? 1 - definition->transparency : definition->dissolve;
	if (opacity > 0 && opacity < 1) {
		color &= bc_pack_color(1, 1, 1, (float)opacity);
		material->alpha_mode = BC_ALPHA_BLEND;
	}
	bc_material_set_srgb_color(material, color);
}

/* Ke is linear radiance. A map replaces a Ke that is absent or black. */
static void set_emission(struct bc_material *material, const struct bc_mtl_definition *definition)
{
	const double max_component = get_max_component(definition->emissive);
	const double strength = max_component > 1 ? BC_MIN(max_component, 1e6) : 1;
	const double fallback = has_map(definition, BC_MTL_MAP_EMISSIVE);
	for (int i = 0; i < 3; i++)
		material->emissive[i] = to_unit_fixed(
			max_component > 0 ? definition->emissive[i] / strength : fallback);
	material->emissive_strength = bc_fixed_from_double(strength);
}

static void set_roughness_and_metallic(struct bc_material *material,
				       const struct bc_mtl_definition *definition)
{
	const bool has_highlight = get_max_component(definition->specular) != 0 &&
				   !(definition->illumination_model < 2);
	if (has_map(definition, BC_MTL_MAP_ROUGHNESS)) {
		material->roughness = BC_ONE;
	} else if (!isnan(definition->roughness)) {
		material->roughness = to_unit_fixed(definition->roughness);
	} else if (!isnan(definition->specular_exponent)) {
		/* The inverse of the mapping in Blender's exporter. */
		const double exponent =
			has_highlight ? BC_MAX(definition->specular_exponent, 0) : 0;
		material->roughness = to_unit_fixed(
			BC_MAX(1 - sqrt(exponent / MAX_SPECULAR_EXPONENT), MIN_DERIVED_ROUGHNESS));
	}
	if (has_map(definition, BC_MTL_MAP_METALLIC))
		material->metallic = BC_ONE;
	else if (!isnan(definition->metallic))
		material->metallic = to_unit_fixed(definition->metallic);
}

/* The file's v axis points up, and the mesh's down. */
static struct bc_uv_transform get_uv_transform(const struct bc_mtl_map *map)
{
	return bc_uv_transform_compose(
		map->scale, 0, (double[]){ map->offset[0], 1 - map->scale[1] - map->offset[1] });
}

static int request_image(struct bc_mtl *mtl, const struct bc_mtl_definition *definition,
			 enum bc_mtl_map_type type, uint32_t *image)
{
	const char *file_name =
		bc_name_table_get(&mtl->map_names, definition->maps[type].file_name);
	return bc_texture_request_file(mtl->import,
				       bc_name_table_get(&mtl->paths, definition->library),
				       bc_make_string_view(file_name), image);
}

static int set_map(struct bc_mtl *mtl, const struct bc_mtl_definition *definition,
		   enum bc_mtl_map_type type, struct bc_material *material,
		   struct bc_uv_source sources[BC_MAP_COUNT])
{
	static const enum bc_map slot_of_type[BC_MTL_MAP_COUNT] = {
		[BC_MTL_MAP_DIFFUSE] = BC_MAP_BASE_COLOR, [BC_MTL_MAP_EMISSIVE] = BC_MAP_EMISSIVE,
		[BC_MTL_MAP_ALPHA] = BC_MAP_BASE_COLOR,   [BC_MTL_MAP_NORMAL] = BC_MAP_NORMAL,
		[BC_MTL_MAP_BUMP] = BC_MAP_NORMAL,        [BC_MTL_MAP_ROUGHNESS] = BC_MAP_ROUGHNESS,
		[BC_MTL_MAP_METALLIC] = BC_MAP_METALLIC,
	};
	const struct bc_mtl_map *map = &definition->maps[type];
	struct bc_texture_slot *slot = &material->maps[slot_of_type[type]];
	if (slot->image == BC_NONE) {
		sources[slot_of_type[type]].transform = get_uv_transform(map);
		slot->sampler.wrap[0] = slot->sampler.wrap[1] =
			map->is_clamped ? BC_WRAP_CLAMP : BC_WRAP_REPEAT;
		slot->channel = map->channel < 0 ? slot->channel : (uint8_t)map->channel;
	}
	if (type == BC_MTL_MAP_ALPHA) {
		uint32_t mask;
		material->alpha_mode = BC_ALPHA_BLEND;
		BC_TRY(request_image(mtl, definition, type, &mask));
		return bc_texture_request_masked(mtl->import, &slot->image, mask);
	}
	if (slot->image != BC_NONE)
		return 0;
	if (slot_of_type[type] == BC_MAP_NORMAL && isfinite(map->bump_multiplier))
		material->normal_scale = bc_fixed_from_double(map->bump_multiplier);
	BC_TRY(request_image(mtl, definition, type, &slot->image));
	if (type == BC_MTL_MAP_BUMP)
		bc_texture_mark_bump_map(mtl->import, slot->image);
	return 0;
}

int bc_mtl_add_material(struct bc_mtl *mtl, uint32_t definition_index, uint32_t default_color,
			struct bc_mtl_material *result)
{
	const struct bc_mtl_definition *definition =
		(const struct bc_mtl_definition *)mtl->definitions.data + definition_index;
	struct bc_material material = bc_material_get_default();
	set_base_color(&material, definition, default_color);
	set_emission(&material, definition);
	set_roughness_and_metallic(&material, definition);

	struct bc_uv_source sources[BC_MAP_COUNT] = {};
	for (enum bc_mtl_map_type type = 0; type < BC_MTL_MAP_COUNT; type++)
		if (has_map(definition, type))
			BC_TRY(set_map(mtl, definition, type, &material, sources));
	struct bc_uv_layout layout = {};
	bc_uv_layout_assign(&layout, &material, sources, true);
	result->uv_transform = layout.sets[0].transform;
	result->has_uv_transform =
		layout.set_count && !bc_uv_transform_is_identity(&result->uv_transform);
	return bc_mesh_add_material(&mtl->import->mesh, &material, &result->index,
				    mtl->import->error);
}
