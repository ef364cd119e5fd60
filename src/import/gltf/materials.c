/* Materials, with their textures, samplers and extensions. */
#include "import/gltf/material_schema.h"

#include "import/image/decoder.h"
#include "import/image/textures.h"

#include <stdio.h>
#include <string.h>

#define VARIANTS "KHR_materials_variants"

enum {
	NEAREST = 9728,
	CLAMP_TO_EDGE = 33071,
	MIRRORED_REPEAT = 33648
};

static void read_factor(struct bc_gltf *gltf, const json_t *json,
			const struct bc_gltf_factor_schema *schema, struct bc_material *material)
{
	bc_fixed *field = (bc_fixed *)((char *)material + schema->offset);
	const char *key;
	const json_t *parent = bc_gltf_find_material_parent(gltf, json, schema->path, &key);
	const json_t *member = bc_gltf_get_member(parent, key);
	double values[4];
	/* Some exporters omit a color's alpha. */
	size_t count = json_array_size(member) == 3 ? BC_MIN(schema->count, 3) : schema->count;
	if (!member)
		return;
	if (count == 1)
		values[0] = bc_gltf_get_number(gltf, parent, key, 0);
	else if (!bc_gltf_get_numbers(gltf, parent, key, values, count))
		return;
	for (size_t i = 0; i < count; i++)
		field[i] = bc_fixed_from_double(values[i]);
}

static void read_parameters(struct bc_gltf *gltf, const json_t *json, struct bc_material *material)
{
	const char *alpha_mode = bc_gltf_get_string(gltf, json, "alphaMode");
	*material = bc_material_get_default();
	material->name = json_string_value(json_object_get(json, "name"));
	material->alpha_mode = strcmp(alpha_mode, "BLEND") == 0  ? BC_ALPHA_BLEND
			       : strcmp(alpha_mode, "MASK") == 0 ? BC_ALPHA_MASK
								 : BC_ALPHA_OPAQUE;
	material->single_sided = !bc_gltf_get_bool(gltf, json, "doubleSided", false);
	material->unlit = bc_gltf_get_extension(gltf, json, "KHR_materials_unlit");
	material->specular_glossiness =
		bc_gltf_get_extension(gltf, json, BC_GLTF_SPECULAR_GLOSSINESS);
	material->metallic = material->specular_glossiness ? 0 : BC_ONE;
	material->roughness = BC_ONE;
	if (material->specular_glossiness)
		material->maps[BC_MAP_ROUGHNESS].channel = BC_CHANNEL_ALPHA;
	for (size_t i = 0; bc_gltf_factor_schemas[i].path[0]; i++)
		read_factor(gltf, json, &bc_gltf_factor_schemas[i], material);
}

static uint8_t get_wrap_mode(struct bc_gltf *gltf, const json_t *sampler, const char *key)
{
	uint64_t mode = bc_gltf_get_size(gltf, sampler, key, 0);
	return mode == CLAMP_TO_EDGE     ? BC_WRAP_CLAMP
	       : mode == MIRRORED_REPEAT ? BC_WRAP_MIRROR
					 : BC_WRAP_REPEAT;
}

static int read_sampler(struct bc_gltf *gltf, const json_t *index, struct bc_sampler *sampler)
{
	struct bc_gltf_object *object;
	if (!index)
		return 0;
	BC_TRY(bc_gltf_find_object(gltf, BC_GLTF_SAMPLER, index, &object));
	*sampler = (struct bc_sampler){
		.wrap = { get_wrap_mode(gltf, object->json, "wrapS"),
			  get_wrap_mode(gltf, object->json, "wrapT") },
		.nearest = bc_gltf_get_size(gltf, object->json, "magFilter", 0) == NEAREST,
	};
	return 0;
}

/* Prefers an image that this build can decode. */
static const json_t *get_image_index(struct bc_gltf *gltf, const json_t *texture)
{
	const json_t *fallback = bc_gltf_get_member(texture, "source");
	const json_t *webp = bc_gltf_get_member(
		bc_gltf_get_extension(gltf, texture, "EXT_texture_webp"), "source");
#ifdef BC_HAVE_WEBP
	return webp ? webp : fallback;
#else
	return fallback ? fallback : webp;
#endif
}

static int report_missing_source(struct bc_gltf *gltf, struct bc_gltf_object *texture)
{
	char name[24];
	bool is_ktx2 = bc_gltf_get_extension(gltf, texture->json, "KHR_texture_basisu");
	texture->output_index = BC_IMAGE_UNAVAILABLE;
	if (is_ktx2 && gltf->has_reported_ktx2)
		return 0;
	gltf->has_reported_ktx2 |= is_ktx2;
	snprintf(name, sizeof name, "%zu", texture->index);
	int err = bc_import_fail_invalid(gltf->import, "%s",
					 is_ktx2 ? "KHR_texture_basisu: " BC_KTX2_MESSAGE
						 : "it has no PNG, JPEG or WebP image");
	return bc_texture_report_failure(gltf->import, name, err, &texture->output_index);
}

static int load_texture(struct bc_gltf *gltf, struct bc_gltf_object *texture)
{
	const json_t *index = get_image_index(gltf, texture->json);
	struct bc_gltf_object *image;
	texture->is_loaded = true;
	if (!index)
		return report_missing_source(gltf, texture);
	BC_TRY(bc_gltf_find_object(gltf, BC_GLTF_IMAGE, index, &image));
	BC_TRY(bc_gltf_request_image(gltf, image));
	texture->output_index = image->output_index;
	return 0;
}

void bc_gltf_get_texture_transform(struct bc_gltf *gltf, const json_t *info, double values[5])
{
	const json_t *transform = bc_gltf_get_extension(gltf, info, "KHR_texture_transform");
	memcpy(values, (double[]){ 0, 0, 0, 1, 1 }, sizeof(double[5]));
	bc_gltf_get_numbers(gltf, transform, "offset", values, 2);
	values[2] = bc_gltf_get_number(gltf, transform, "rotation", 0);
	bc_gltf_get_numbers(gltf, transform, "scale", values + 3, 2);
}

/* info is a textureInfo object. */
static int read_map(struct bc_gltf *gltf, const json_t *info, struct bc_texture_slot *slot,
		    struct bc_uv_source *source)
{
	struct bc_gltf_object *texture;
	BC_TRY(bc_gltf_find_object(gltf, BC_GLTF_TEXTURE, json_object_get(info, "index"),
				   &texture));
	BC_TRY(read_sampler(gltf, bc_gltf_get_member(texture->json, "sampler"), &slot->sampler));
	if (!texture->is_loaded)
		BC_TRY(load_texture(gltf, texture));
	slot->image = texture->output_index;

	const json_t *transform = bc_gltf_get_extension(gltf, info, "KHR_texture_transform");
	uint64_t set = bc_gltf_get_size(gltf, transform, "texCoord",
					bc_gltf_get_size(gltf, info, "texCoord", 0));
	double values[5];
	bc_gltf_get_texture_transform(gltf, info, values);
	*source = (struct bc_uv_source){ (uint32_t)BC_MIN(set, UINT32_MAX),
					 bc_uv_transform_compose(values + 3, values[2], values) };
	return 0;
}

static int read_maps(struct bc_gltf *gltf, const struct bc_gltf_object *object,
		     struct bc_material *material, struct bc_gltf_material_binding *binding)
{
	const json_t *infos[BC_MAP_COUNT] = {};
	struct bc_uv_source sources[BC_MAP_COUNT];
	for (const struct bc_gltf_map_schema *schema = bc_gltf_map_schemas; schema->path[0];
	     schema++) {
		const char *key;
		const json_t *parent =
			bc_gltf_find_material_parent(gltf, object->json, schema->path, &key);
		const json_t *info = bc_gltf_get_object(gltf, parent, key);
		if (!info)
			continue;
		infos[schema->map] = info;
		material->maps[schema->map].image = BC_IMAGE_UNAVAILABLE; /* until read_map() */
	}
	bc_material_drop_unused_maps(material, gltf->import->mesh.options.textures);
	for (enum bc_map map = 0; map < BC_MAP_COUNT; map++)
		if (material->maps[map].image != BC_NONE)
			BC_TRY(read_map(gltf, infos[map], &material->maps[map], &sources[map]));
	if (!bc_uv_layout_assign(&binding->uv_layout, material, sources,
				 !binding->has_animated_uvs))
		bc_import_warn(
			gltf->import,
			"material %zu uses more than %d UV sets; drawing without the later maps",
			object->index, BC_UV_SET_COUNT);
	return 0;
}

static int load_material(struct bc_gltf *gltf, struct bc_gltf_object *object,
			 struct bc_gltf_material_binding *binding)
{
	struct bc_material material;
	object->is_loaded = true;
	BC_TRY(bc_gltf_check_material_extensions(gltf, object->json));
	read_parameters(gltf, object->json, &material);
	BC_TRY(read_maps(gltf, object, &material, binding));
	binding->uses_tangents = material.maps[BC_MAP_NORMAL].image != BC_NONE ||
				 material.maps[BC_MAP_CLEARCOAT_NORMAL].image != BC_NONE ||
				 material.anisotropy != 0;
	return bc_mesh_add_material(&gltf->import->mesh, &material, &binding->material,
				    gltf->import->error);
}

int bc_gltf_read_variants(struct bc_gltf *gltf)
{
	struct bc_mesh *mesh = &gltf->import->mesh;
	const json_t *extension = bc_gltf_get_extension(gltf, gltf->document.root, VARIANTS);
	const json_t *variants = bc_gltf_get_objects(gltf, extension, "variants"), *variant;
	size_t i;
	gltf->variant = UINT64_MAX;
	json_array_foreach (variants, i, variant) {
		const char *name = bc_gltf_get_string(gltf, variant, "name");
		BC_TRY(bc_mesh_add_variant(mesh, name, gltf->import->error));
		if (mesh->options.variant && strcmp(name, mesh->options.variant) == 0)
			gltf->variant = BC_MIN(gltf->variant, i);
	}
	return 0;
}

static const json_t *get_material_index(struct bc_gltf *gltf, const json_t *primitive)
{
	const json_t *extension = bc_gltf_get_extension(gltf, primitive, VARIANTS);
	const json_t *mappings = bc_gltf_get_objects(gltf, extension, "mappings"), *mapping;
	size_t i;
	json_array_foreach (mappings, i, mapping) {
		const json_t *variants = bc_gltf_get_array(gltf, mapping, "variants");
		for (size_t k = 0; k < json_array_size(variants); k++)
			if (bc_gltf_to_size(json_array_get(variants, k)) == gltf->variant)
				return bc_gltf_get_member(mapping, "material");
	}
	return bc_gltf_get_member(primitive, "material");
}

int bc_gltf_bind_material(struct bc_gltf *gltf, const json_t *primitive,
			  const struct bc_gltf_material_binding **binding)
{
	static const struct bc_gltf_material_binding unbound = { .material = BC_NONE };
	const json_t *index = get_material_index(gltf, primitive);
	struct bc_gltf_object *object;
	*binding = &unbound;
	if (!index)
		return 0;
	BC_TRY(bc_gltf_find_object(gltf, BC_GLTF_MATERIAL, index, &object));
	*binding = &gltf->bindings[object->index];
	if (object->is_loaded)
		return 0;
	return bc_gltf_add_context(gltf, object,
				   load_material(gltf, object, &gltf->bindings[object->index]));
}
