/* Creates the textures that the model's materials use. An image is stored once whatever its
 * samplers, and is copied only where materials use its alpha differently, since that changes the
 * texels. */
#include "model/build/build.h"

#include <errno.h>
#include <stdlib.h>

/* Opaque, blended, and four alpha cutoffs. Further cutoffs share the nearest of these. */
#define MAX_VARIANTS 6
#define FIRST_CUTOFF_VARIANT 2

struct image_use {
	struct bc_texture *first, *variants[MAX_VARIANTS];
	uint8_t cutoffs[MAX_VARIANTS];
	bool srgb;
	struct bc_image source; /* as it was before first adopted it */
};

static bool uses_texture_alpha(struct bc_build *build, const struct bc_material *material,
			       enum bc_map map)
{
	return map == material->basic.map && material->alpha_mode != BC_ALPHA_OPAQUE &&
	       bc_build_get_min_alpha(build, material->maps[map].image) < 255;
}

/* The smallest texel alpha that passes the material's alpha test, or 0 if there is no test. */
static uint8_t get_texel_cutoff(const struct bc_material *material)
{
	const uint32_t factor = BC_MAX(material->basic.color >> 24, 1);
	if (material->alpha_mode != BC_ALPHA_MASK)
		return 0;
	return (uint8_t)BC_MIN(BC_DIVIDE_UP(material->basic.cutoff * 255U, factor), 255);
}

static int select_cutoff_variant(struct image_use *use, uint8_t cutoff)
{
	int nearest = FIRST_CUTOFF_VARIANT;
	for (int i = FIRST_CUTOFF_VARIANT; i < MAX_VARIANTS; i++) {
		if (!use->cutoffs[i])
			use->cutoffs[i] = cutoff;
		if (use->cutoffs[i] == cutoff)
			return i;
		if (abs(use->cutoffs[i] - cutoff) < abs(use->cutoffs[nearest] - cutoff))
			nearest = i;
	}
	return nearest;
}

static struct bc_texture *create_texture(struct bc_build *build, uint32_t image,
					 struct image_use *use)
{
	struct bc_texture *texture = &build->model->textures[build->model->texture_count++];
	if (!use->first) {
		struct bc_image *source = (struct bc_image *)build->mesh->images.data + image;
		use->source = *source;
		bc_texture_adopt(texture, source);
		use->first = texture;
	} else if (!bc_texture_copy(texture, use->first)) {
		bc_build_fail(build, -ENOMEM, "out of memory");
	}
	texture->border_repeats[0] = texture->border_repeats[1] = false;
	return texture;
}

static void bind_texture(struct bc_build *build, struct bc_material *material, enum bc_map map,
			 struct image_use *use)
{
	struct bc_texture_slot *slot = &material->maps[map];
	int variant = uses_texture_alpha(build, material, map);
	if (variant && get_texel_cutoff(material))
		variant = select_cutoff_variant(use, get_texel_cutoff(material));
	if (!use->variants[variant])
		use->variants[variant] = create_texture(build, slot->image, use);
	for (int axis = 0; axis < 2; axis++)
		use->variants[variant]->border_repeats[axis] |=
			slot->sampler.wrap[axis] == BC_WRAP_REPEAT;
	use->srgb |= slot->srgb;
	slot->texture = use->variants[variant];
}

/* Also measures alpha, before any image is adopted by a texture. */
static size_t count_slots(struct bc_build *build)
{
	const struct bc_material *materials = build->materials.data;
	size_t count = 0;
	for (size_t i = 0; i < build->materials.count; i++)
		for (enum bc_map map = 0; map < BC_MAP_COUNT; map++)
			if (materials[i].maps[map].image != BC_NONE) {
				uses_texture_alpha(build, &materials[i], map);
				count++;
			}
	return count;
}

static void generate_mipmaps(struct bc_build *build, const struct image_use *use)
{
	const bool has_opaque_mipmaps = use->variants[0] == use->first && use->source.has_mipmaps &&
					use->source.has_srgb_mipmaps == use->srgb;
	for (int i = 0; i < MAX_VARIANTS; i++) {
		if (!use->variants[i] || !bc_build_report_progress(build))
			continue;
		if (i == 0 && has_opaque_mipmaps)
			bc_texture_fill_borders(use->first);
		else
			bc_texture_generate_mipmaps(
				use->variants[i],
				(struct bc_mip_filter){ use->srgb, i > 0, use->cutoffs[i] },
				build->mesh->workers);
	}
}

void bc_build_textures(struct bc_build *build)
{
	const size_t image_count = build->mesh->images.count, slot_count = count_slots(build);
	struct image_use *uses = bc_build_allocate(build, image_count, sizeof *uses);
	build->model->textures = bc_build_allocate(
		build, BC_MIN(slot_count, MAX_VARIANTS * image_count), sizeof(struct bc_texture));
	for (size_t i = 0; i < build->materials.count && bc_build_is_ok(build); i++) {
		struct bc_material *material = (struct bc_material *)build->materials.data + i;
		for (enum bc_map map = 0; map < BC_MAP_COUNT && bc_build_is_ok(build); map++)
			if (material->maps[map].image != BC_NONE)
				bind_texture(build, material, map,
					     &uses[material->maps[map].image]);
		bc_material_update_basic(material);
	}
	for (size_t image = 0; uses && image < image_count; image++)
		generate_mipmaps(build, &uses[image]);
	bc_block_free(uses);
}
