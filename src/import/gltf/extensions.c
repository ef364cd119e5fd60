/* Decides what an extension that the reader lacks means for the load. */
#include "import/gltf/gltf.h"

#include <string.h>

static const struct extension {
	const char *name;
	const char *disabled_message; /* if the build lacks its library */
} extensions[] = {
	{ .name = "EXT_mesh_gpu_instancing" },
	{ .name = "KHR_animation_pointer" },
	{ .name = "KHR_lights_punctual" },
	{ .name = "KHR_materials_anisotropy" },
	{ .name = "KHR_materials_clearcoat" },
	{ .name = "KHR_materials_emissive_strength" },
	{ .name = "KHR_materials_ior" },
	{ .name = "KHR_materials_iridescence" },
	{ .name = "KHR_materials_pbrSpecularGlossiness" },
	{ .name = "KHR_materials_sheen" },
	{ .name = "KHR_materials_specular" },
	{ .name = "KHR_materials_transmission" },
	{ .name = "KHR_materials_unlit" },
	{ .name = "KHR_materials_variants" },
	{ .name = "KHR_materials_volume" },
	{ .name = "KHR_mesh_quantization" },
	{ .name = "KHR_node_visibility" },
	{ .name = "KHR_texture_transform" },
	/* Each image that cannot be decoded has its own warning. */
	{ .name = "EXT_texture_webp" },
	{ .name = "KHR_texture_basisu" },
#ifdef BC_HAVE_DRACO
	{ .name = BC_GLTF_DRACO },
#else
	{ BC_GLTF_DRACO, BC_FEATURE_DISABLED("Draco", "libdraco-dev") },
#endif
#ifdef BC_HAVE_MESHOPT
	{ .name = BC_GLTF_MESHOPT },
#else
	{ BC_GLTF_MESHOPT, BC_FEATURE_DISABLED("meshopt", "libmeshoptimizer-dev") },
#endif
};

static const struct extension *find_extension(const char *name)
{
	for (size_t i = 0; i < BC_COUNT(extensions); i++)
		if (strcmp(name, extensions[i].name) == 0)
			return &extensions[i];
	return nullptr;
}

/* Extensions are named VENDOR_scope_feature. Without one of these scopes, the shape is intact. */
static bool affects_only_appearance(const char *name)
{
	static const char *const scopes[] = { "_material", "_texture", "_light", "_technique",
					      "_blend" };
	const char *scope = strchrnul(name, '_');
	for (size_t i = 0; i < BC_COUNT(scopes); i++)
		if (strncmp(scope, scopes[i], strlen(scopes[i])) == 0)
			return true;
	return false;
}

static int warn_once(struct bc_gltf *gltf, const char *extension)
{
	uint32_t index;
	int is_new =
		bc_name_table_intern(&gltf->reported_extensions, bc_make_string_view(extension),
				     &index, gltf->import->error);
	if (is_new > 0)
		bc_import_warn(gltf->import,
			       "the extension %.200s is not supported; drawing without it",
			       extension);
	return BC_MIN(is_new, 0);
}

int bc_gltf_check_material_extensions(struct bc_gltf *gltf, const json_t *material)
{
	const char *name;
	const json_t *value;
	json_object_foreach (bc_gltf_get_object(gltf, material, "extensions"), name, value)
		if (!find_extension(name) && affects_only_appearance(name))
			BC_TRY(warn_once(gltf, name));
	return 0;
}

int bc_gltf_check_required_extensions(struct bc_gltf *gltf)
{
	const json_t *required = bc_gltf_get_array(gltf, gltf->document.root, "extensionsRequired");
	const json_t *element;
	size_t i;
	json_array_foreach (required, i, element) {
		const char *name = json_is_string(element) ? json_string_value(element) : "?";
		const struct extension *extension = find_extension(name);
		if (extension && extension->disabled_message)
			return bc_fail(gltf->import->error, -ENOTSUP, "requires %s, but %s", name,
				       extension->disabled_message);
		if (!extension && !affects_only_appearance(name))
			return bc_fail(gltf->import->error, -ENOTSUP,
				       "requires the extension %.200s, which is not supported",
				       name);
		if (!extension)
			BC_TRY(warn_once(gltf, name));
	}
	return 0;
}
