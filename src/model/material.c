#include "model/material.h"

#include "base/common.h"
#include "math/fixed.h"

/* Blending stands in for transmission. Some opacity remains, so that clear glass is visible. */
#define MAX_TRANSPARENCY (3 * BC_ONE / 4)

/* The sRGB decoding function at i / 255, in Q31. */
static const uint32_t linear_values[257] = {
	0x00000000, 0x0009f22b, 0x0013e456, 0x001dd682, 0x0027c8ad, 0x0031bad8, 0x003bad03,
	0x00459f2f, 0x004f915a, 0x00598385, 0x006375b0, 0x006da8c7, 0x007878c7, 0x0083e1c6,
	0x008fe616, 0x009c87fd, 0x00a9c9b6, 0x00b7ad6f, 0x00c6354a, 0x00d56360, 0x00e539c1,
	0x00f5ba71, 0x0106e76c, 0x0118c2a6, 0x012b4e0a, 0x013e8b7b, 0x01527cd6, 0x016723ef,
	0x017c8293, 0x01929a89, 0x01a96d92, 0x01c0fd67, 0x01d94bbe, 0x01f25a44, 0x020c2aa2,
	0x0226be7d, 0x02421771, 0x025e3718, 0x027b1f07, 0x0298d0cd, 0x02b74df6, 0x02d69807,
	0x02f6b083, 0x031798e9, 0x033952b1, 0x035bdf53, 0x037f4040, 0x03a376e7, 0x03c884b3,
	0x03ee6b0a, 0x04152b51, 0x043cc6e9, 0x04653f2e, 0x048e957a, 0x04b8cb24, 0x04e3e17f,
	0x050fd9de, 0x053cb58c, 0x056a75d6, 0x05991c04, 0x05c8a95b, 0x05f91f1e, 0x062a7e8d,
	0x065cc8e6, 0x068fff64, 0x06c4233f, 0x06f935af, 0x072f37e7, 0x07662b18, 0x079e1073,
	0x07d6e924, 0x0810b657, 0x084b7934, 0x088732e2, 0x08c3e486, 0x09018f43, 0x0940343a,
	0x097fd489, 0x09c0714d, 0x0a020ba2, 0x0a44a4a0, 0x0a883d60, 0x0accd6f7, 0x0b127278,
	0x0b5910f6, 0x0ba0b381, 0x0be95b29, 0x0c3308fa, 0x0c7dbe00, 0x0cc97b45, 0x0d1641d2,
	0x0d6412ad, 0x0db2eedc, 0x0e02d762, 0x0e53cd42, 0x0ea5d17e, 0x0ef8e514, 0x0f4d0903,
	0x0fa23e48, 0x0ff885de, 0x104fe0bf, 0x10a84fe4, 0x1101d444, 0x115c6ed6, 0x11b8208e,
	0x1214ea60, 0x1272cd3e, 0x12d1ca1b, 0x1331e1e4, 0x1393158b, 0x13f565fb, 0x1458d422,
	0x14bd60eb, 0x15230d3f, 0x1589da09, 0x15f1c830, 0x165ad89c, 0x16c50c30, 0x173063d4,
	0x179ce06a, 0x180a82d5, 0x18794bf7, 0x18e93cb0, 0x195a55e1, 0x19cc9867, 0x1a400521,
	0x1ab49ceb, 0x1b2a60a1, 0x1ba1511e, 0x1c196f3c, 0x1c92bbd4, 0x1d0d37be, 0x1d88e3d1,
	0x1e05c0e4, 0x1e83cfcb, 0x1f03115d, 0x1f83866b, 0x20052fca, 0x20880e4b, 0x210c22bf,
	0x21916df7, 0x2217f0c2, 0x229fabef, 0x2328a04c, 0x23b2cea6, 0x243e37ca, 0x24cadc83,
	0x2558bd9b, 0x25e7dbde, 0x26783814, 0x2709d306, 0x279cad7b, 0x2830c83c, 0x28c6240d,
	0x295cc1b6, 0x29f4a1fa, 0x2a8dc59e, 0x2b282d66, 0x2bc3da15, 0x2c60cc6c, 0x2cff052d,
	0x2d9e851a, 0x2e3f4cf1, 0x2ee15d74, 0x2f84b760, 0x30295b74, 0x30cf4a6e, 0x3176850a,
	0x321f0c05, 0x32c8e01a, 0x33740205, 0x34207280, 0x34ce3245, 0x357d420c, 0x362da290,
	0x36df5488, 0x379258aa, 0x3846afb0, 0x38fc5a4d, 0x39b35939, 0x3a6bad29, 0x3b2556d1,
	0x3be056e5, 0x3c9cae19, 0x3d5a5d1f, 0x3e1964ab, 0x3ed9c56e, 0x3f9b8019, 0x405e955d,
	0x412305eb, 0x41e8d272, 0x42affba2, 0x43788229, 0x444266b5, 0x450da9f5, 0x45da4c95,
	0x46a84f42, 0x4777b2a9, 0x48487774, 0x491a9e50, 0x49ee27e7, 0x4ac314e4, 0x4b9965ef,
	0x4c711bb3, 0x4d4a36d8, 0x4e24b807, 0x4f009fe8, 0x4fddef22, 0x50bca65c, 0x519cc63d,
	0x527e4f6b, 0x5361428b, 0x5445a042, 0x552b6937, 0x56129e0c, 0x56fb3f66, 0x57e54de8,
	0x58d0ca35, 0x59bdb4f1, 0x5aac0ebc, 0x5b9bd839, 0x5c8d120a, 0x5d7fbccf, 0x5e73d929,
	0x5f6967b7, 0x6060691a, 0x6158ddf2, 0x6252c6dc, 0x634e2478, 0x644af763, 0x6549403c,
	0x6648ff9f, 0x674a362a, 0x684ce479, 0x69510b29, 0x6a56aad6, 0x6b5dc41a, 0x6c665791,
	0x6d7065d5, 0x6e7bef82, 0x6f88f530, 0x7097777a, 0x71a776f8, 0x72b8f445, 0x73cbeff7,
	0x74e06aa8, 0x75f664ef, 0x770ddf63, 0x7826da9c, 0x79415731, 0x7a5d55b8, 0x7b7ad6c7,
	0x7c99daf3, 0x7dba62d3, 0x7edc6efb, 0x80000000, 0x81251676
};

bc_fixed bc_decode_srgb(uint32_t byte)
{
	return 2 * (bc_fixed)linear_values[byte];
}

/* The linear value at byte - 0.5, by cubic interpolation. */
static bc_fixed get_rounding_threshold(uint32_t byte)
{
	bc_fixed before = byte > 1 ? bc_decode_srgb(byte - 2) : -bc_decode_srgb(1);
	return (9 * (bc_decode_srgb(byte - 1) + bc_decode_srgb(byte)) - before -
		bc_decode_srgb(byte + 1)) /
	       16;
}

static uint32_t quantize_unorm8(bc_fixed value)
{
	return (uint32_t)((BC_CLAMP(value, 0, BC_ONE) * 255 + BC_ONE / 2) >> 32);
}

static uint32_t encode_color(const bc_fixed rgb[3], bc_fixed alpha)
{
	uint32_t color = quantize_unorm8(alpha);
	for (int k = 0; k < 3; k++) {
		uint32_t byte = 0;
		for (uint32_t step = 128; step; step /= 2)
			byte += rgb[k] >= get_rounding_threshold(byte + step) ? step : 0;
		color = color << 8 | byte;
	}
	return color;
}

struct bc_material bc_material_get_default(void)
{
	static const uint8_t channels[BC_MAP_COUNT] = {
		[BC_MAP_METALLIC] = BC_CHANNEL_BLUE,
		[BC_MAP_ROUGHNESS] = BC_CHANNEL_GREEN,
		[BC_MAP_OCCLUSION] = BC_CHANNEL_RED,
		[BC_MAP_SPECULAR] = BC_CHANNEL_ALPHA,
		[BC_MAP_CLEARCOAT] = BC_CHANNEL_RED,
		[BC_MAP_CLEARCOAT_ROUGHNESS] = BC_CHANNEL_GREEN,
		[BC_MAP_SHEEN_ROUGHNESS] = BC_CHANNEL_ALPHA,
		[BC_MAP_TRANSMISSION] = BC_CHANNEL_RED,
		[BC_MAP_THICKNESS] = BC_CHANNEL_GREEN,
		[BC_MAP_IRIDESCENCE] = BC_CHANNEL_RED,
		[BC_MAP_IRIDESCENCE_THICKNESS] = BC_CHANNEL_GREEN,
	};
	struct bc_material material = {
		.base_color = { BC_ONE, BC_ONE, BC_ONE, BC_ONE },
		.roughness = BC_ONE / 2,
		.normal_scale = BC_ONE,
		.occlusion_strength = BC_ONE,
		.emissive_strength = BC_ONE,
		.ior = 3 * BC_ONE / 2,
		.specular = BC_ONE,
		.specular_color = { BC_ONE, BC_ONE, BC_ONE },
		.clearcoat_normal_scale = BC_ONE,
		.attenuation_color = { BC_ONE, BC_ONE, BC_ONE },
		.iridescence_ior = 13 * BC_ONE / 10,
		.iridescence_thickness = { 100 * BC_ONE, 400 * BC_ONE },
		.alpha_cutoff = BC_ONE / 2,
		.source = BC_NONE,
	};
	for (enum bc_map map = 0; map < BC_MAP_COUNT; map++)
		material.maps[map] = (struct bc_texture_slot){
			.image = BC_NONE,
			.sampler.wrap = { BC_WRAP_REPEAT, BC_WRAP_REPEAT },
			.channel = channels[map],
			.srgb = map == BC_MAP_BASE_COLOR || map == BC_MAP_EMISSIVE ||
				map == BC_MAP_SPECULAR_COLOR || map == BC_MAP_SHEEN_COLOR,
			.transform = { { BC_ONE, 0, 0 }, { 0, BC_ONE, 0 } },
		};
	return material;
}

void bc_material_set_srgb_color(struct bc_material *material, uint32_t color)
{
	for (int k = 0; k < 3; k++)
		material->base_color[k] = bc_decode_srgb(color >> (16 - 8 * k) & 255);
	material->base_color[3] = (color >> 24) * BC_ONE / 255;
}

uint32_t bc_material_get_srgb_color(const struct bc_material *material)
{
	return encode_color(material->base_color, material->base_color[3]);
}

struct bc_material bc_material_make(uint32_t color, uint32_t image)
{
	struct bc_material material = bc_material_get_default();
	bc_material_set_srgb_color(&material, color);
	material.maps[BC_MAP_BASE_COLOR].image = image;
	return material;
}

uint32_t bc_color_multiply(uint32_t a, uint32_t b)
{
	uint32_t product = 0;
	for (int shift = 0; shift < 32; shift += 8)
		product |= ((a >> shift & 255) * (b >> shift & 255) + 127) / 255 << shift;
	return product;
}

/* Metal transmits nothing. A surface whose transmission varies by texel is left solid. */
static bc_fixed get_transparency(const struct bc_material *material)
{
	if (material->maps[BC_MAP_TRANSMISSION].image != BC_NONE ||
	    material->alpha_mode == BC_ALPHA_MASK)
		return 0;
	bc_fixed metallic =
		material->maps[BC_MAP_METALLIC].image != BC_NONE ? 0 : material->metallic;
	return bc_product(bc_product(MAX_TRANSPARENCY, BC_ONE - BC_CLAMP(metallic, 0, BC_ONE)),
			  BC_CLAMP(material->transmission, 0, BC_ONE));
}

static bool is_black(const bc_fixed rgb[3])
{
	return rgb[0] <= 0 && rgb[1] <= 0 && rgb[2] <= 0;
}

void bc_material_update_basic(struct bc_material *material)
{
	/* Scans and Blender's emission shader put all their color in the emission, over black. */
	bool emits = is_black(material->base_color) && !is_black(material->emissive);
	enum bc_map map = emits ? BC_MAP_EMISSIVE : BC_MAP_BASE_COLOR;
	bool opaque = material->alpha_mode == BC_ALPHA_OPAQUE;
	bc_fixed transparency = get_transparency(material), alpha = material->base_color[3];
	if (transparency)
		alpha = bc_product(opaque ? BC_ONE : alpha, BC_ONE - transparency);
	material->basic = (struct bc_basic_material){
		.color = encode_color(emits ? material->emissive : material->base_color, alpha),
		.texture = material->maps[map].uv_set == 0 ? material->maps[map].texture : nullptr,
		.map = map,
		.alpha = transparency ? BC_ALPHA_BLEND : material->alpha_mode,
		.cutoff = (uint16_t)(quantize_unorm8(material->alpha_cutoff) +
				     (material->alpha_cutoff > BC_ONE)),
		.unlit = material->unlit || emits,
		.ignores_texture_alpha = transparency && opaque,
	};
}
