#include "import/gltf/material_schema.h"

#include <string.h>

#define CORE(key) { BC_GLTF_METALLIC_ROUGHNESS, key }
#define EXTENSION(name, ...) { "extensions", "KHR_materials_" name, __VA_ARGS__ }
enum {
	FACTOR_SIZE = sizeof(bc_fixed)
};
#define FIELD(name)                                                                                \
	offsetof(struct bc_material, name), sizeof((struct bc_material){}.name) / FACTOR_SIZE

const struct bc_gltf_factor_schema bc_gltf_factor_schemas[] = {
	{ CORE("baseColorFactor"), FIELD(base_color) },
	{ CORE("metallicFactor"), FIELD(metallic) },
	{ CORE("roughnessFactor"), FIELD(roughness) },
	{ { "alphaCutoff" }, FIELD(alpha_cutoff) },
	{ { "emissiveFactor" }, FIELD(emissive) },
	{ { "normalTexture", "scale" }, FIELD(normal_scale) },
	{ { "occlusionTexture", "strength" }, FIELD(occlusion_strength) },
	{ EXTENSION("anisotropy", "anisotropyStrength"), FIELD(anisotropy) },
	{ EXTENSION("anisotropy", "anisotropyRotation"), FIELD(anisotropy_rotation) },
	{ EXTENSION("clearcoat", "clearcoatFactor"), FIELD(clearcoat) },
	{ EXTENSION("clearcoat", "clearcoatRoughnessFactor"), FIELD(clearcoat_roughness) },
	{ EXTENSION("clearcoat", "clearcoatNormalTexture", "scale"),
	  FIELD(clearcoat_normal_scale) },
	{ EXTENSION("emissive_strength", "emissiveStrength"), FIELD(emissive_strength) },
	{ EXTENSION("ior", "ior"), FIELD(ior) },
	{ EXTENSION("iridescence", "iridescenceFactor"), FIELD(iridescence) },
	{ EXTENSION("iridescence", "iridescenceIor"), FIELD(iridescence_ior) },
	{ EXTENSION("iridescence", "iridescenceThicknessMinimum"),
	  FIELD(iridescence_thickness[0]) },
	{ EXTENSION("iridescence", "iridescenceThicknessMaximum"),
	  FIELD(iridescence_thickness[1]) },
	{ EXTENSION("sheen", "sheenColorFactor"), FIELD(sheen_color) },
	{ EXTENSION("sheen", "sheenRoughnessFactor"), FIELD(sheen_roughness) },
	{ EXTENSION("specular", "specularFactor"), FIELD(specular) },
	{ EXTENSION("specular", "specularColorFactor"), FIELD(specular_color) },
	{ EXTENSION("transmission", "transmissionFactor"), FIELD(transmission) },
	{ EXTENSION("volume", "thicknessFactor"), FIELD(thickness) },
	{ EXTENSION("volume", "attenuationColor"), FIELD(attenuation_color) },
	{ EXTENSION("volume", "attenuationDistance"), FIELD(attenuation_distance) },
	{ EXTENSION("pbrSpecularGlossiness", "diffuseFactor"), FIELD(base_color) },
	{ EXTENSION("pbrSpecularGlossiness", "specularFactor"), FIELD(specular_color) },
	{ EXTENSION("pbrSpecularGlossiness", "glossinessFactor"), FIELD(roughness) },
	{},
};

const struct bc_gltf_map_schema bc_gltf_map_schemas[] = {
	{ CORE("baseColorTexture"), BC_MAP_BASE_COLOR },
	{ CORE("metallicRoughnessTexture"), BC_MAP_METALLIC },
	{ CORE("metallicRoughnessTexture"), BC_MAP_ROUGHNESS },
	{ { "normalTexture" }, BC_MAP_NORMAL },
	{ { "occlusionTexture" }, BC_MAP_OCCLUSION },
	{ { "emissiveTexture" }, BC_MAP_EMISSIVE },
	{ EXTENSION("anisotropy", "anisotropyTexture"), BC_MAP_ANISOTROPY },
	{ EXTENSION("clearcoat", "clearcoatTexture"), BC_MAP_CLEARCOAT },
	{ EXTENSION("clearcoat", "clearcoatRoughnessTexture"), BC_MAP_CLEARCOAT_ROUGHNESS },
	{ EXTENSION("clearcoat", "clearcoatNormalTexture"), BC_MAP_CLEARCOAT_NORMAL },
	{ EXTENSION("iridescence", "iridescenceTexture"), BC_MAP_IRIDESCENCE },
	{ EXTENSION("iridescence", "iridescenceThicknessTexture"), BC_MAP_IRIDESCENCE_THICKNESS },
	{ EXTENSION("sheen", "sheenColorTexture"), BC_MAP_SHEEN_COLOR },
	{ EXTENSION("sheen", "sheenRoughnessTexture"), BC_MAP_SHEEN_ROUGHNESS },
	{ EXTENSION("specular", "specularTexture"), BC_MAP_SPECULAR },
	{ EXTENSION("specular", "specularColorTexture"), BC_MAP_SPECULAR_COLOR },
	{ EXTENSION("transmission", "transmissionTexture"), BC_MAP_TRANSMISSION },
	{ EXTENSION("volume", "thicknessTexture"), BC_MAP_THICKNESS },
	{ EXTENSION("pbrSpecularGlossiness", "diffuseTexture"), BC_MAP_BASE_COLOR },
	{ EXTENSION("pbrSpecularGlossiness", "specularGlossinessTexture"), BC_MAP_SPECULAR_COLOR },
	{ EXTENSION("pbrSpecularGlossiness", "specularGlossinessTexture"), BC_MAP_ROUGHNESS },
	{},
};

const json_t *bc_gltf_find_material_parent(struct bc_gltf *gltf, const json_t *material,
					   const char *const *path, const char **key)
{
	const json_t *parent = material;
	if (strcmp(*path, BC_GLTF_METALLIC_ROUGHNESS) == 0 &&
	    bc_gltf_get_extension(gltf, material, BC_GLTF_SPECULAR_GLOSSINESS))
		parent = nullptr;
	for (; path[1]; path++)
		parent = bc_gltf_get_object(gltf, parent, *path);
	*key = *path;
	return parent;
}
