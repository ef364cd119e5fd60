/* Materials, mip levels, borders and texture coordinates. */
#include "base/pages.h"
#include "support/mesh_builder.h"

#include <stdlib.h>

static uint32_t get_texel(const struct bc_texture *texture, int level, int x, int y)
{
	const struct bc_level *at = &texture->levels[level];
	return texture->texels[at->offset + (y + 1) * at->pitch + x + 1];
}

static void add_triangle(struct mesh_builder *builder, struct material_spec material, float u,
			 float span)
{
	uint32_t index = add_material(builder, material);
	add_elements(builder, BC_POSITIONS, (float[]){ 0, 0, 0, 1, 0, 0, 0, 1, 0 }, 3);
	add_elements(builder, BC_UVS, (float[]){ u, 0, u + span, 0, u, 1 }, 3);
	add_elements(builder, BC_FACE_MATERIALS, &index, 1);
}

static struct bc_model *create_textured_model(int width, int height, const uint32_t *pixels,
					      struct material_spec material)
{
	struct mesh_builder builder;
	begin_builder(&builder, 2);
	material.color = BC_WHITE;
	material.image = add_image(&builder, width, height, pixels);
	add_triangle(&builder, material, 0, 1);
	return build_and_check(&builder);
}

/* The weight of texel i in texel at of the next level. */
static double get_overlap(int i, int at, int side)
{
	double step = (double)side / BC_MAX(side >> 1, 1);
	return fmax(0, fmin(i + 1, (at + 1) * step) - fmax(i, at * step)) / step;
}

/* Memoized, since pow() is very slow on an emulated CPU with no FPU. */
static double decode_srgb(uint8_t byte)
{
	static double results[256];
	if (results[byte] == 0) {
		const double value = byte / 255.0;
		results[byte] =
			value <= 0.04045 ? value / 12.92 : pow((value + 0.055) / 1.055, 2.4);
	}
	return results[byte];
}

static double encode_srgb(double value)
{
	return 255 * (value <= 0.0031308 ? value * 12.92 : 1.055 * pow(value, 1 / 2.4) - 0.055);
}

static void check_filtered(const struct bc_texture *texture, int level, int x, int y)
{
	const struct bc_level *from = &texture->levels[level - 1];
	double means[4] = {};
	for (int j = 2 * y; j < BC_MIN(2 * y + 3, from->height); j++) {
		const double row_weight = get_overlap(j, y, from->height);
		for (int i = 2 * x; i < BC_MIN(2 * x + 3, from->width); i++) {
			const double weight = row_weight * get_overlap(i, x, from->width);
			const uint32_t texel = get_texel(texture, level - 1, i, j);
			for (int k = 0; weight > 0 && k < 4; k++) {
				const uint8_t byte = texel >> 8 * k & 255;
				means[k] += weight * (k < 3 ? decode_srgb(byte) : byte);
			}
		}
	}
	for (int k = 0; k < 4; k++) {
		const double expected = k < 3 ? encode_srgb(means[k]) : means[k];
		assert_true(fabs((get_texel(texture, level, x, y) >> 8 * k & 255) - expected) < 2);
	}
}

static int wrap_index(int i, int side, bool repeats)
{
	return repeats ? (i + side) % side : BC_CLAMP(i, 0, side - 1);
}

static void check_levels(const struct bc_texture *texture, int width, int height)
{
	int level = 0;
	for (; width || height; level++, width /= 2, height /= 2) {
		const struct bc_level *at = &texture->levels[level];
		assert_int_equal(at->width, BC_MAX(width, 1));
		assert_int_equal(at->height, BC_MAX(height, 1));
		for (int y = -1; y <= at->height; y++)
			for (int x = -1; x <= at->width; x++) {
				int i = wrap_index(x, at->width, texture->border_repeats[0]),
				    j = wrap_index(y, at->height, texture->border_repeats[1]);
				assert_int_equal(get_texel(texture, level, x, y),
						 get_texel(texture, level, i, j));
				if (level)
					check_filtered(texture, level, i, j);
			}
	}
	assert_int_equal(texture->level_count, level);
}

static void levels_are_filtered_in_linear_light_with_borders(void **)
{
	static const int sizes[][2] = { { 1, 1 },    { 2, 2 },
					{ 3, 3 },    { 1, 37 },
					{ 64, 2 },   { 30, 21 },
					{ 21, 30 },  { BC_MAX_TEXTURE_SIZE, 1 },
					{ 4100, 36 } };
	uint64_t random = 5;
	for (size_t n = 0; n < BC_COUNT(sizes); n++) {
		int width = sizes[n][0], height = sizes[n][1];
		uint32_t *pixels = calloc((size_t)width * height, sizeof *pixels);
		assert_non_null(pixels);
		for (int i = 0; i < width * height; i++)
			pixels[i] = (uint32_t)(get_random(&random) * (1 << 24)) * 2654435761u;
		struct bc_model *model = create_textured_model(
			width, height, pixels, (struct material_spec){ .wrap = { n % 3, n / 3 } });
		assert_int_equal(get_texel(model->textures, 0, width - 1, height - 1),
				 pixels[width * height - 1]);
		assert_int_equal(model->textures->border_repeats[0], n % 3 == BC_WRAP_REPEAT);
		assert_int_equal(model->textures->border_repeats[1], n / 3 == BC_WRAP_REPEAT);
		check_levels(model->textures, width, height);
		bc_model_destroy(model);
		free(pixels);
	}
}

static void data_images_are_filtered_as_stored(void **)
{
	struct bc_image image;
	struct bc_texture texture;
	assert_int_equal(bc_image_init(&image, 2, 1, nullptr), 0);
	image.pixels[0] = 0xff000000;
	image.pixels[1] = 0xfffe8040;
	bc_texture_adopt(&texture, &image);
	bc_texture_generate_mipmaps(&texture, (struct bc_mip_filter){ .srgb = false }, nullptr);
	assert_int_equal(get_texel(&texture, 1, 0, 0), 0xff7f4020);
	bc_pages_free(texture.texels, texture.bytes);
}

/* Filtering blends a visible texel with any of its eight neighbors. */
static void check_no_fringe(const struct bc_texture *texture, int level, uint32_t color)
{
	const struct bc_level *at = &texture->levels[level];
	for (int y = 0; y < at->height; y++)
		for (int x = 0; x < at->width; x++)
			for (int i = 0; i < 9 && get_texel(texture, level, x, y) >> 24; i++)
				assert_int_equal(
					get_texel(texture, level, x + i % 3 - 1, y + i / 3 - 1) &
						0xffffff,
					color);
}

static void invisible_texels_leave_no_fringe(void **)
{
	enum {
		WIDTH = 1100,
		HEIGHT = 134
	};
	static uint32_t pixels[HEIGHT * WIDTH];
	uint64_t random = 6;
	for (int i = 0; i < WIDTH * HEIGHT; i++)
		pixels[i] = get_random(&random) < 0.1 ? 0xff30c060 : 0x00ff00ff;
	for (enum bc_wrap wrap = BC_WRAP_CLAMP; wrap <= BC_WRAP_REPEAT; wrap++) {
		struct bc_model *model = create_textured_model(
			WIDTH, HEIGHT, pixels,
			(struct material_spec){ .wrap = { wrap, wrap }, .alpha = BC_ALPHA_BLEND });
		const struct bc_texture *texture = model->textures;
		for (int level = 0; level < texture->level_count; level++)
			check_no_fringe(texture, level, 0x30c060);
		assert_in_range(get_texel(texture, texture->level_count - 1, 0, 0) >> 24, 24, 28);
		bc_model_destroy(model);
	}
}

static void an_image_is_copied_only_for_different_uses_of_alpha(void **)
{
	struct mesh_builder builder;
	begin_builder(&builder, 1);
	add_image(&builder, 1, 1, &(uint32_t){ 0 });
	uint32_t image = add_image(&builder, 2, 1, (uint32_t[]){ 0xff0000ff, 0x00ff0000 });
	add_triangle(&builder, (struct material_spec){ BC_WHITE, image, .alpha = BC_ALPHA_BLEND },
		     0, 1);
	add_triangle(&builder, (struct material_spec){ 1, .image = image }, 0, 1);
	add_triangle(&builder, (struct material_spec){ 2, .image = image }, 0, 1);
	add_triangle(&builder, (struct material_spec){ 3, image, .wrap = { BC_WRAP_REPEAT } }, 0,
		     1);
	add_elements(&builder, BC_POSITIONS, (float[]){ 0, 0, 1, 1, 0, 1, 0, 1, 1 }, 3);
	struct bc_model *model = build_and_check(&builder);
	const struct bc_material *materials = model->materials;
	assert_int_equal(model->texture_count, 2);
	assert_int_equal(get_texel(materials[0].basic.texture, 0, 1, 0), 0x000000ff);
	assert_int_equal(get_texel(materials[1].basic.texture, 0, 1, 0), 0x00ff0000);
	assert_ptr_equal(materials[1].basic.texture, materials[3].basic.texture);
	assert_ptr_equal(materials[1].basic.texture, materials[2].basic.texture);
	assert_int_equal(get_texel(materials[3].basic.texture, 0, 2, 0), 0xff0000ff);
	assert_true(materials[4].basic.color == 3 && !materials[4].basic.texture);
	bc_model_destroy(model);
}

static void materials_that_are_opaque_everywhere_become_opaque(void **)
{
	static const struct {
		uint32_t alphas[3];
		enum bc_alpha_mode declared, result;
	} cases[] = {
		{ { 255, 255, 255 }, BC_ALPHA_BLEND, BC_ALPHA_OPAQUE },
		{ { 254, 255, 255 }, BC_ALPHA_BLEND, BC_ALPHA_BLEND },
		{ { 200, 200, 255 }, BC_ALPHA_MASK, BC_ALPHA_OPAQUE },
		{ { 200, 200, 200 }, BC_ALPHA_MASK, BC_ALPHA_MASK },
		{ { 0, 255, 255 }, BC_ALPHA_OPAQUE, BC_ALPHA_OPAQUE },
	};
	for (size_t n = 0; n < 3 * BC_COUNT(cases); n++) {
		const uint32_t *alphas = cases[n / 3].alphas;
		struct mesh_builder builder;
		begin_builder(&builder, 1);
		uint32_t image =
			add_image(&builder, 1, 2, (uint32_t[]){ BC_WHITE, alphas[n % 3] << 24 });
		add_elements(&builder, BC_COLORS,
			     (uint32_t[]){ BC_WHITE, alphas[(n + 1) % 3] << 24 }, 2);
		add_triangle(&builder,
			     (struct material_spec){ alphas[(n + 2) % 3] << 24, image,
						     .alpha = cases[n / 3].declared,
						     .cutoff = 128 },
			     0, 1);
		struct bc_model *model = build_and_check(&builder);
		assert_int_equal(model->materials[0].basic.alpha, cases[n / 3].result);
		bc_model_destroy(model);
	}
}

static void whole_periods_are_subtracted_from_coordinates(void **)
{
	static const struct {
		enum bc_wrap wrap;
		float u, span;
		double expected;
	} cases[] = {
		{ BC_WRAP_REPEAT, 0, 1, 0 },
		{ BC_WRAP_REPEAT, 70001.25f, 0.5f, 0.25 },
		{ BC_WRAP_REPEAT, -3, 1, 0 },
		{ BC_WRAP_REPEAT, 0, 1000, -500 },
		{ BC_WRAP_MIRROR, 7.125f, 0.25f, 1.125 },
		{ BC_WRAP_MIRROR, -8, 1, 0 },
		{ BC_WRAP_CLAMP, 7.25f, 0.5f, 7.25 },
		{ BC_WRAP_CLAMP, 1e30f, 0, 32768 },
		{ BC_WRAP_REPEAT, 1e30f, 0, 0 },
		{ BC_WRAP_REPEAT, NAN, 0, 0 },
	};
	for (size_t n = 0; n < BC_COUNT(cases); n++) {
		struct mesh_builder builder;
		begin_builder(&builder, 1);
		uint32_t image = add_image(&builder, 1, 1, &(uint32_t){ 0 });
		add_triangle(&builder,
			     (struct material_spec){ .image = image, .wrap = { cases[n].wrap } },
			     cases[n].u, cases[n].span);
		struct bc_model *model = build_and_check(&builder);
		struct decoded_triangle triangle;
		assert_true(get_next_triangle(model, &(struct triangle_cursor){}, &triangle));
		assert_true(triangle.uvs[0][0] == cases[n].expected);
		assert_true(triangle.uvs[1][0] == cases[n].expected + cases[n].span);
		assert_true(triangle.uvs[2][1] == 1);
		bc_model_destroy(model);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(levels_are_filtered_in_linear_light_with_borders),
		cmocka_unit_test(data_images_are_filtered_as_stored),
		cmocka_unit_test(invisible_texels_leave_no_fringe),
		cmocka_unit_test(an_image_is_copied_only_for_different_uses_of_alpha),
		cmocka_unit_test(materials_that_are_opaque_everywhere_become_opaque),
		cmocka_unit_test(whole_periods_are_subtracted_from_coordinates),
	};
	return cmocka_run_group_tests(tests, nullptr, nullptr);
}
