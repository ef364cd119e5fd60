#include "import/assimp/helper/scene/scene.h"

#include <assimp/material.h>
#include <stdlib.h>
#include <string.h>

/* Assimp derives 0 from a Phong exponent of 100, which is far from a mirror. */
#define MIN_ROUGHNESS 0.1f

/* The texture types that can fill each slot, best first. */
static const enum aiTextureType texture_types[BC_RECORD_MAP_COUNT][2] = {
	[BC_MAP_BASE_COLOR] = { aiTextureType_DIFFUSE, aiTextureType_BASE_COLOR },
	[BC_MAP_NORMAL] = { aiTextureType_NORMALS, aiTextureType_NORMAL_CAMERA },
	[BC_MAP_METALLIC] = { aiTextureType_METALNESS },
	[BC_MAP_ROUGHNESS] = { aiTextureType_DIFFUSE_ROUGHNESS, aiTextureType_SHININESS },
	[BC_MAP_OCCLUSION] = { aiTextureType_AMBIENT_OCCLUSION },
	[BC_MAP_EMISSIVE] = { aiTextureType_EMISSIVE, aiTextureType_EMISSION_COLOR },
};

/* An image that Assimp has decoded is sent as a top-down BGRA TGA. */
static void write_embedded_image(const struct aiTexture *texture)
{
	if (texture->mHeight == 0) {
		write_record(BC_RECORD_IMAGE_BYTES, texture->pcData, texture->mWidth);
		return;
	}
	if (BC_MAX(texture->mWidth, texture->mHeight) > BC_MAX_TEXTURE_SIZE)
		exit_with_failure("a texture exceeds the limit of %d pixels per side",
				  BC_MAX_TEXTURE_SIZE);
	const uint16_t header[9] = { [1] = 2,
				     [6] = (uint16_t)texture->mWidth,
				     [7] = (uint16_t)texture->mHeight,
				     [8] = 0x2820 };
	size_t size = sizeof *texture->pcData * texture->mWidth * texture->mHeight;
	begin_record(BC_RECORD_IMAGE_BYTES, sizeof header + size);
	write_bytes(header, sizeof header);
	write_bytes(texture->pcData, size);
}

/* Returns the image's index. */
static uint32_t write_image(struct scene_writer *writer, const char *name)
{
	for (unsigned i = 0; i < writer->scene->mNumTextures; i++) {
		const struct aiTexture *texture = writer->scene->mTextures[i];
		bool matches = *name == '*'
				       ? strtoul(name + 1, nullptr, 10) == i
				       : strcmp(bc_path_get_basename(name),
						bc_path_get_basename(texture->mFilename.data)) == 0;
		if (!matches || texture->mWidth == 0)
			continue;
		if (!writer->embedded_images[i]) {
			write_embedded_image(texture);
			writer->embedded_images[i] = ++writer->image_count;
		}
		return writer->embedded_images[i] - 1;
	}
	write_record(BC_RECORD_IMAGE_NAME, name, strlen(name));
	return writer->image_count++;
}

static float get_float(const struct aiMaterial *source, const char *key, unsigned type,
		       unsigned index, float default_value)
{
	ai_real value;
	return aiGetMaterialFloatArray(source, key, type, index, &value, nullptr) ? default_value
										  : value;
}

/* Assimp's v runs upward. */
static struct bc_uv_transform get_uv_transform(const struct aiMaterial *source,
					       enum aiTextureType type)
{
	struct aiUVTransform t = { .mScaling = { 1, 1 } };
	unsigned count = sizeof t / sizeof(ai_real);
	aiGetMaterialFloatArray(source, AI_MATKEY_UVTRANSFORM(type, 0), (ai_real *)&t, &count);
	return (struct bc_uv_transform){ { { t.mScaling.x, 0, t.mTranslation.x },
					   { 0, -t.mScaling.y, 1 - t.mTranslation.y } } };
}

static bool read_map(struct scene_writer *writer, const struct aiMaterial *source,
		     enum aiTextureType type, struct bc_texture_slot *slot,
		     struct bc_uv_source *uvs)
{
	enum aiTextureMapMode modes[3] = { aiTextureMapMode_Wrap, aiTextureMapMode_Wrap };
	struct aiString name;
	/* Only Blender's FBX files keep roughness in the shininess slot. */
	if (type == aiTextureType_NONE ||
	    (type == aiTextureType_SHININESS && !writer->is_from_blender))
		return false;
	*uvs = (struct bc_uv_source){ .transform = get_uv_transform(source, type) };
	if (aiGetMaterialTexture(source, type, 0, &name, nullptr, &uvs->set, nullptr, nullptr,
				 modes, nullptr) ||
	    name.length == 0)
		return false;
	slot->image = write_image(writer, name.data);
	for (int k = 0; k < 2; k++)
		slot->sampler.wrap[k] = modes[k] == aiTextureMapMode_Mirror ? BC_WRAP_MIRROR
					: modes[k] == aiTextureMapMode_Wrap ? BC_WRAP_REPEAT
									    : BC_WRAP_CLAMP;
	return true;
}

static bool has_map(const struct bc_material *material, enum bc_map map)
{
	return material->maps[map].image != BC_NONE;
}

/* In these formats a map replaces its factor. Returns whether the file gives a color. */
static bool read_factors(const struct scene_writer *writer, const struct aiMaterial *source,
			 struct bc_material *material)
{
	struct aiColor4D diffuse, emissive = {};
	bool has_color =
		aiGetMaterialColor(source, AI_MATKEY_COLOR_DIFFUSE, &diffuse) == aiReturn_SUCCESS &&
		strcmp(material->name, AI_DEFAULT_MATERIAL_NAME);
	aiGetMaterialColor(source, AI_MATKEY_COLOR_EMISSIVE, &emissive);
	bc_material_set_srgb_color(material, has_map(material, BC_MAP_EMISSIVE)
						     ? BC_WHITE
						     : pack_opaque_color(emissive));
	memcpy(material->emissive, material->base_color, sizeof material->emissive);

	bool is_textured = has_map(material, BC_MAP_BASE_COLOR);
	uint32_t color = is_textured ? BC_WHITE
			 : has_color ? pack_opaque_color(diffuse)
				     : BC_DEFAULT_COLOR;
	float opacity = get_float(source, AI_MATKEY_OPACITY, 1);
	bool is_translucent = opacity > 0 && opacity < 1;
	bc_material_set_srgb_color(material,
				   color & bc_pack_color(1, 1, 1, is_translucent ? opacity : 1));
	if (is_translucent ||
	    (is_textured && aiGetMaterialTextureCount(source, aiTextureType_OPACITY)))
		material->alpha_mode = BC_ALPHA_BLEND;

	/* Blender stores metalness as reflectivity, which other programs default to 0.5 or 1. */
	float metallic = get_float(
		source, AI_MATKEY_METALLIC_FACTOR,
		writer->is_from_blender ? get_float(source, AI_MATKEY_REFLECTIVITY, 0) : 0);
	float roughness = get_float(source, AI_MATKEY_ROUGHNESS_FACTOR, 0.5f);
	material->metallic = has_map(material, BC_MAP_METALLIC)
				     ? BC_ONE
				     : bc_fixed_from_double(BC_CLAMP(metallic, 0, 1));
	material->roughness = has_map(material, BC_MAP_ROUGHNESS)
				      ? BC_ONE
				      : bc_fixed_from_double(BC_CLAMP(roughness, MIN_ROUGHNESS, 1));
	return has_color;
}

static void write_material_record(const struct bc_material *material)
{
	struct bc_material_record record = { .metallic = material->metallic,
					     .roughness = material->roughness,
					     .alpha_mode = material->alpha_mode };
	memcpy(record.base_color, material->base_color, sizeof record.base_color);
	memcpy(record.emissive, material->emissive, sizeof record.emissive);
	for (enum bc_map map = 0; map < BC_RECORD_MAP_COUNT; map++) {
		const struct bc_texture_slot *slot = &material->maps[map];
		record.maps[map] = (struct bc_map_record){ .image = slot->image,
							   .wrap = { slot->sampler.wrap[0],
								     slot->sampler.wrap[1] },
							   .uv_set = slot->uv_set,
							   .has_transform = slot->has_transform };
		memcpy(record.maps[map].transform, slot->transform, sizeof slot->transform);
	}
	begin_record(BC_RECORD_MATERIAL, sizeof record + strlen(material->name));
	write_bytes(&record, sizeof record);
	write_bytes(material->name, strlen(material->name));
}

static void write_material(struct scene_writer *writer, const struct aiMaterial *source,
			   struct material_binding *binding)
{
	struct bc_material material = bc_material_get_default();
	struct bc_uv_source uvs[BC_MAP_COUNT];
	struct aiString name = {};
	bool has_maps = false;
	aiGetMaterialString(source, AI_MATKEY_NAME, &name);
	material.name = name.data;
	for (enum bc_map map = 0; map < BC_RECORD_MAP_COUNT; map++)
		has_maps |= read_map(writer, source, texture_types[map][0], &material.maps[map],
				     &uvs[map]) ||
			    read_map(writer, source, texture_types[map][1], &material.maps[map],
				     &uvs[map]);
	if (!read_factors(writer, source, &material) && !has_maps)
		return;
	bc_uv_layout_assign(&binding->uv_layout, &material, uvs, true);
	write_material_record(&material);
	binding->material = writer->material_count++;
}

const struct material_binding *bind_material(struct scene_writer *writer, unsigned index)
{
	struct material_binding *binding =
		&writer->bindings[BC_MIN(index, writer->scene->mNumMaterials)];
	if (binding->is_written)
		return binding;
	*binding = (struct material_binding){ .is_written = true, .material = BC_NONE };
	if (index < writer->scene->mNumMaterials)
		write_material(writer, writer->scene->mMaterials[index], binding);
	return binding;
}
