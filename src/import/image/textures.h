/* Readers request the images that their materials name, and get an index for a texture slot. When
 * the reader is done, the images that the shading will sample are decoded together.
 *
 * A missing or damaged image causes a warning, and its slots are cleared. One that exceeds a limit
 * fails the load. */
#ifndef BC_IMPORT_IMAGE_TEXTURES_H
#define BC_IMPORT_IMAGE_TEXTURES_H

#include "import/import.h"

/* Stands for an image that is unavailable, until the materials are remapped. */
#define BC_IMAGE_UNAVAILABLE (BC_NONE - 1)

/* Takes ownership of bytes, an image file, even on failure. name is for messages. */
int bc_texture_request_bytes(struct bc_import *import, const char *name, struct bc_bytes bytes,
			     uint32_t *image);
/* For an image file stored at offset in the file at path, or in import->file if that is nullptr. */
int bc_texture_request_range(struct bc_import *import, const char *name, const char *path,
			     uint64_t offset, uint64_t size, uint32_t *image);
/* For the file that the file at referrer calls name. Requests for one file share an index. */
int bc_texture_request_file(struct bc_import *import, const char *referrer,
			    struct bc_string_view name, uint32_t *image);
/* Replaces *image, which may be BC_NONE for white, by an image with its colors and the alpha of
 * mask. An opaque mask supplies its green channel instead. */
int bc_texture_request_masked(struct bc_import *import, uint32_t *image, uint32_t mask);
/* Replaces *image by an opaque image of three layers mixed by alpha: the color below, the image,
 * and the color above. A below of 0 leaves the image opaque. */
int bc_texture_request_layered(struct bc_import *import, uint32_t *image, uint32_t below,
			       uint32_t above);
/* Marks a bump map, which normal map slots drop unless its texels look like a normal map's. */
void bc_texture_mark_bump_map(struct bc_import *import, uint32_t image);
/* For an image that the reader could not fetch, as err and import->error describe. Warns and sets
 * *image to a placeholder, unless err is fatal. */
int bc_texture_report_failure(struct bc_import *import, const char *name, int err, uint32_t *image);

/* Clears a slot, and zeroes its factor where that would otherwise cover the whole surface. */
void bc_material_drop_map(struct bc_material *material, enum bc_map map);
/* Drops the maps that are not sampled under this setting. bc_textures_decode() does so too. */
void bc_material_drop_unused_maps(struct bc_material *material, enum bc_textures textures);

/* Decodes the images, adds them to the mesh and remaps the indices in its materials. */
int bc_textures_decode(struct bc_import *import);
void bc_textures_finish(struct bc_import *import);

#endif
