/* Each factor, map and transform of a glTF material arrives in its field of struct bc_material. */
#include "base/common.h"
#include "model/model.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include <cmocka.h>

#if defined BC_HAVE_GLTF && defined BC_HAVE_PNG && defined BC_HAVE_PBR
/* One triangle with three UV sets and one image. Only texture 1 has a sampler. */
static const char document[] =
	"{'asset': {'version': '2.0'}, 'materials': [{%s}],"
	"'meshes': [{'primitives': [{'material': 0, 'attributes':"
	"  {'POSITION': 0, 'TEXCOORD_0': 0, 'TEXCOORD_1': 0, 'TEXCOORD_2': 0}}]}],"
	"'accessors': [{'bufferView': 0, 'componentType': 5121, 'count': 3, 'type': 'VEC3'}],"
	"'bufferViews': [{'buffer': 0, 'byteLength': 9}],"
	"'buffers': [{'uri': 'data:;base64,AAAAAgAAAAIA'}],"
	"'images': [{'uri': 'data:;base64,iVBORw0KGgoAAAANSUhEUgAAAAIAAAABCAYAAAD0In+KAAAADklEQVR4"
	"nGP4z8AAQg0AD3oDfnfpf5cAAAAASUVORK5CYII='}],"
	"'samplers': [{'wrapS': 33071, 'wrapT': 33648, 'magFilter': 9728}],"
	"'textures': [{'source': 0}, {'source': 0, 'sampler': 0}]}";

static struct bc_model *load_material(const char *members, enum bc_textures textures)
{
	char text[4096], path[] = "/tmp/barecube-test-XXXXXX.gltf";
	int length = snprintf(text, sizeof text, document, members);
	for (int i = 0; i < length; i++)
		text[i] = text[i] == '\'' ? '"' : text[i];
	int fd = mkstemps(path, 5);
	assert_int_equal(write(fd, text, (size_t)length), length);
	close(fd);
	struct bc_model *model;
	struct bc_error error;
	int err = bc_model_load(path, &(struct bc_load_options){ .textures = textures }, &model,
				&error);
	unlink(path);
	if (err)
		fail_msg("%s", error.message);
	return model;
}

static double to_double(bc_fixed value)
{
	return (double)value / (double)BC_ONE;
}

#define assert_fixed(actual, expected) assert_float_equal(to_double(actual), expected, 1e-6)

static void test_factors(void **)
{
	struct bc_model *model = load_material(
		"'name': 'all', 'alphaMode': 'BLEND', 'alphaCutoff': 0.01, 'emissiveFactor': "
		"[0.02, 0.03, 0.04],"
		"'normalTexture': {'index': 0, 'scale': 0.05}, 'occlusionTexture': {'index': 0, "
		"'strength': 0.06},"
		"'pbrMetallicRoughness': {'baseColorFactor': [0.07, 0.08, 0.09, 0.10], "
		"'metallicFactor': 0.11, 'roughnessFactor': 0.12},"
		"'extensions': {"
		"'KHR_materials_anisotropy': {'anisotropyStrength': 0.13, 'anisotropyRotation': "
		"0.14},"
		"'KHR_materials_clearcoat': {'clearcoatFactor': 0.15, 'clearcoatRoughnessFactor': "
		"0.16,"
		"  'clearcoatNormalTexture': {'index': 0, 'scale': 0.17}},"
		"'KHR_materials_emissive_strength': {'emissiveStrength': 0.18},"
		"'KHR_materials_ior': {'ior': 0.19},"
		"'KHR_materials_iridescence': {'iridescenceFactor': 0.20, 'iridescenceIor': 0.21,"
		"  'iridescenceThicknessMinimum': 0.22, 'iridescenceThicknessMaximum': 0.23},"
		"'KHR_materials_sheen': {'sheenColorFactor': [0.24, 0, 0], 'sheenRoughnessFactor': "
		"0.25},"
		"'KHR_materials_specular': {'specularFactor': 0.26, 'specularColorFactor': [0, "
		"0.27, 0]},"
		"'KHR_materials_transmission': {'transmissionFactor': 0.28},"
		"'KHR_materials_volume': {'attenuationColor': [0, 0, 0.29], 'thicknessFactor': 1, "
		"'attenuationDistance': 3}}",
		BC_TEXTURES_ALL);
	const struct bc_material *m = model->materials;
	const bc_fixed hundredths[] = {
		m->alpha_cutoff,
		m->emissive[0],
		m->emissive[1],
		m->emissive[2],
		m->normal_scale,
		m->occlusion_strength,
		m->base_color[0],
		m->base_color[1],
		m->base_color[2],
		m->base_color[3],
		m->metallic,
		m->roughness,
		m->anisotropy,
		m->anisotropy_rotation,
		m->clearcoat,
		m->clearcoat_roughness,
		m->clearcoat_normal_scale,
		m->emissive_strength,
		m->ior,
		m->iridescence,
		m->iridescence_ior,
		m->iridescence_thickness[0],
		m->iridescence_thickness[1],
		m->sheen_color[0],
		m->sheen_roughness,
		m->specular,
		m->specular_color[1],
		m->transmission,
		m->attenuation_color[2],
	};
	for (size_t i = 0; i < BC_COUNT(hundredths); i++)
		assert_fixed(hundredths[i], (double)(i + 1) / 100);
	assert_float_equal(to_double(m->attenuation_distance) / to_double(m->thickness), 3, 1e-6);
	assert_string_equal(m->name, "all");
	bc_model_destroy(model);
}

static void test_maps(void **)
{
	static const struct {
		const char *extension, *key;
		unsigned slots;
	} maps[] = {
		{ "anisotropy", "anisotropy", 1 << BC_MAP_ANISOTROPY },
		{ "clearcoat", "clearcoat", 1 << BC_MAP_CLEARCOAT },
		{ "clearcoat", "clearcoatRoughness", 1 << BC_MAP_CLEARCOAT_ROUGHNESS },
		{ "clearcoat", "clearcoatNormal", 1 << BC_MAP_CLEARCOAT_NORMAL },
		{ "iridescence", "iridescence", 1 << BC_MAP_IRIDESCENCE },
		{ "iridescence", "iridescenceThickness", 1 << BC_MAP_IRIDESCENCE_THICKNESS },
		{ "sheen", "sheenColor", 1 << BC_MAP_SHEEN_COLOR },
		{ "sheen", "sheenRoughness", 1 << BC_MAP_SHEEN_ROUGHNESS },
		{ "specular", "specular", 1 << BC_MAP_SPECULAR },
		{ "specular", "specularColor", 1 << BC_MAP_SPECULAR_COLOR },
		{ "transmission", "transmission", 1 << BC_MAP_TRANSMISSION },
		{ "volume", "thickness", 1 << BC_MAP_THICKNESS },
		{ "pbrSpecularGlossiness", "diffuse", 1 << BC_MAP_BASE_COLOR },
		{ "pbrSpecularGlossiness", "specularGlossiness",
		  1 << BC_MAP_SPECULAR_COLOR | 1 << BC_MAP_ROUGHNESS },
	};
	for (size_t i = 0; i < BC_COUNT(maps); i++) {
		char members[200];
		snprintf(members, sizeof members,
			 "'extensions': {'KHR_materials_%s': {'%sTexture': {'index': 1}}}",
			 maps[i].extension, maps[i].key);
		struct bc_model *model = load_material(members, BC_TEXTURES_ALL);
		for (enum bc_map map = 0; map < BC_MAP_COUNT; map++) {
			const struct bc_texture_slot *slot = &model->materials->maps[map];
			bool is_expected = maps[i].slots >> map & 1;
			assert_int_equal(slot->texture != nullptr, is_expected);
			assert_int_equal(slot->sampler.nearest, is_expected);
			assert_int_equal(slot->sampler.wrap[0],
					 is_expected ? BC_WRAP_CLAMP : BC_WRAP_REPEAT);
			assert_int_equal(slot->sampler.wrap[1],
					 is_expected ? BC_WRAP_MIRROR : BC_WRAP_REPEAT);
		}
		bc_model_destroy(model);
	}
}

#define TRANSFORMED(members)                                                                       \
	"{'index': 0, 'texCoord': 2, 'extensions': {'KHR_texture_transform': {" members "}}}"

static const char transformed_maps[] =
	"'pbrMetallicRoughness': {"
	"'baseColorTexture': " TRANSFORMED(
		"'scale': [2, 4], 'offset': [1, 0]") ","
						     "'metallicRoughnessTexture':"
						     " " TRANSFORMED(
							     "'scale': [2, 4], 'offset': "
							     "[1, 0]") "},"
								       "'normalTexture':"
								       " " TRANSFORMED(
									       "'scale': "
									       "[6, 2], "
									       "'offset': "
									       "[0, 5]") ","
											 "'"
											 "o"
											 "c"
											 "c"
											 "l"
											 "u"
											 "s"
											 "i"
											 "o"
											 "n"
											 "T"
											 "e"
											 "x"
											 "t"
											 "u"
											 "r"
											 "e"
											 "'"
											 ":"
											 " " TRANSFORMED(
												 "'"
												 "t"
												 "e"
												 "x"
												 "C"
												 "o"
												 "o"
												 "r"
												 "d"
												 "'"
												 ":"
												 " "
												 "0"
												 ","
												 " "
												 "'"
												 "r"
												 "o"
												 "t"
												 "a"
												 "t"
												 "i"
												 "o"
												 "n"
												 "'"
												 ":"
												 " "
												 "1") ","
												      "'emissiveTexture': {'index': 0, 'texCoord': 1}, 'emissiveFactor': [1, 1, 1]";

static void test_uv_sets_and_relative_transforms(void **)
{
	static const double expected[2][3] = { { 3, 0, -3 }, { 0, 0.5, 5 } };
	struct bc_model *model = load_material(transformed_maps, BC_TEXTURES_ALL);
	const struct bc_texture_slot *maps = model->materials->maps;
	for (enum bc_map map = 0; map <= BC_MAP_OCCLUSION; map++) {
		assert_non_null(maps[map].texture);
		assert_int_equal(maps[map].uv_set, map == BC_MAP_OCCLUSION);
		assert_int_equal(maps[map].has_transform, map == BC_MAP_NORMAL);
	}
	for (int i = 0; i < 6; i++)
		assert_fixed(maps[BC_MAP_NORMAL].transform[i / 3][i % 3], expected[i / 3][i % 3]);
	/* It needs a third set. Without its map, it would light up the whole surface. */
	assert_null(maps[BC_MAP_EMISSIVE].texture);
	assert_int_equal(model->materials->emissive[0], 0);
	bc_model_destroy(model);
}

static void test_only_the_requested_maps_are_loaded(void **)
{
	for (enum bc_textures textures = BC_TEXTURES_BASE_COLOR; textures <= BC_TEXTURES_NONE;
	     textures++) {
		struct bc_model *model = load_material(transformed_maps, textures);
		for (enum bc_map map = 0; map < BC_MAP_COUNT; map++)
			assert_int_equal(model->materials->maps[map].texture != nullptr,
					 map == BC_MAP_BASE_COLOR &&
						 textures == BC_TEXTURES_BASE_COLOR);
		bc_model_destroy(model);
	}
}

static void test_memory_size_counts_textures(void **)
{
	struct bc_model *textured = load_material(transformed_maps, BC_TEXTURES_BASE_COLOR);
	struct bc_model *plain = load_material(transformed_maps, BC_TEXTURES_NONE);
	assert_in_range(bc_model_get_memory_size(textured) - bc_model_get_memory_size(plain),
			textured->textures->bytes, textured->textures->bytes + 256);
	bc_model_destroy(textured);
	bc_model_destroy(plain);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_factors),
		cmocka_unit_test(test_maps),
		cmocka_unit_test(test_memory_size_counts_textures),
		cmocka_unit_test(test_uv_sets_and_relative_transforms),
		cmocka_unit_test(test_only_the_requested_maps_are_loaded),
	};
	return cmocka_run_group_tests(tests, nullptr, nullptr);
}
#else
int main(void)
{
	puts("test_gltf_materials: skipped, since it needs the features gltf, png and pbr");
	return 0;
}
#endif
