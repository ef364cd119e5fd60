/* A 3MF's textures, and the materials that layer them with colors. */
#ifdef BC_HAVE_3MF
#include "import/image/textures.h"
#include "import/3mf/3mf.h"

#include <string.h>

/* Each distinct pair of color layers needs its own copy of the image. */
#define MAX_LAYERED_IMAGES 16

struct stack_material {
	struct bc_3mf_texture_stack stack;
	uint32_t material;
};

static uint8_t parse_tile_style(const char *style)
{
	if (!style || strcmp(style, "wrap") == 0)
		return BC_WRAP_REPEAT;
	return strcmp(style, "mirror") == 0 ? BC_WRAP_MIRROR : BC_WRAP_CLAMP;
}

int bc_3mf_begin_texture(struct bc_3mf *file, const char **attributes)
{
	const char *path = bc_xml_get_attribute(attributes, "path");
	const char *filter = bc_xml_get_attribute(attributes, "filter");
	if (!path)
		return bc_import_fail_invalid(file->import, "the attribute path is missing");
	BC_TRY(bc_3mf_define_resource(file, attributes, BC_3MF_TEXTURE));
	struct bc_3mf_resource *texture = bc_3mf_get_resource(file, file->current);
	texture->image_entry = BC_NONE;
	texture->sampler = (struct bc_sampler){
		.wrap = { parse_tile_style(bc_xml_get_attribute(attributes, "tilestyleu")),
			  parse_tile_style(bc_xml_get_attribute(attributes, "tilestylev")) },
		.nearest = filter && strcmp(filter, "nearest") == 0,
	};
	uint32_t image;
	const int err = bc_zip_find_entry(&file->zip, path, &texture->image_entry);
	return err ? bc_texture_report_failure(file->import, bc_path_get_basename(path), err,
					       &image)
		   : 0;
}

int bc_3mf_get_texture_material(struct bc_3mf *file, const struct bc_3mf_texture_stack *stack,
				uint32_t *material_index)
{
	const struct bc_3mf_resource *texture = bc_3mf_get_resource(file, stack->texture);
	struct bc_import *import = file->import;
	uint32_t index;
	*material_index = BC_NONE;
	if (!texture->is_defined || texture->image_entry == BC_NONE)
		return 0;
	const int is_new =
		bc_name_table_intern(&file->texture_stack_keys,
				     (struct bc_string_view){ (const char *)stack, sizeof *stack },
				     &index, import->error);
	BC_TRY(is_new);
	if (is_new) {
		struct bc_material material = bc_material_make(stack->factor, BC_NONE);
		material.maps[BC_MAP_BASE_COLOR].sampler = texture->sampler;
		BC_TRY(bc_mesh_add_material(&import->mesh, &material, material_index,
					    import->error));
		if (!BC_ARRAY_PUSH(&file->texture_stacks, struct stack_material,
				   { *stack, *material_index }))
			return bc_fail_memory(import->error);
	}
	*material_index = ((struct stack_material *)file->texture_stacks.data)[index].material;
	return 0;
}

static int request_image(struct bc_3mf *file, uint32_t entry, uint32_t *image)
{
	const char *name = bc_name_table_get(&file->zip.names, entry);
	struct bc_bytes bytes;
	const int err = bc_zip_read_entry(&file->zip, entry, &bytes);
	return err ? bc_texture_report_failure(file->import, name, err, image)
		   : bc_texture_request_bytes(file->import, name, bytes, image);
}

static int assign_images(struct bc_3mf *file, uint32_t *image_of_entry)
{
	const struct stack_material *stacks = file->texture_stacks.data;
	size_t layered_count = 0;
	for (size_t i = 0; i < file->texture_stacks.count; i++) {
		const struct bc_3mf_texture_stack *stack = &stacks[i].stack;
		const uint32_t entry = bc_3mf_get_resource(file, stack->texture)->image_entry;
		if (image_of_entry[entry] == BC_NONE)
			BC_TRY(request_image(file, entry, &image_of_entry[entry]));
		uint32_t image = image_of_entry[entry];
		if ((stack->below || stack->above) && ++layered_count <= MAX_LAYERED_IMAGES)
			BC_TRY(bc_texture_request_layered(file->import, &image, stack->below,
							  stack->above));
		bc_mesh_get_material(&file->import->mesh, stacks[i].material)
			->maps[BC_MAP_BASE_COLOR]
			.image = image;
	}
	if (layered_count > MAX_LAYERED_IMAGES)
		bc_import_warn(
			file->import,
			"textures are layered with %zu colors; only the first %d are blended",
			layered_count, MAX_LAYERED_IMAGES);
	return 0;
}

int bc_3mf_load_textures(struct bc_3mf *file)
{
	struct bc_array images = {};
	uint32_t *image_of_entry =
		bc_array_append(&images, file->zip.entries.count, sizeof(uint32_t));
	if (!image_of_entry)
		return bc_fail_memory(file->import->error);
	for (size_t i = 0; i < images.count; i++)
		image_of_entry[i] = BC_NONE;
	const int err = assign_images(file, image_of_entry);
	bc_array_finish(&images);
	return err;
}
#endif
