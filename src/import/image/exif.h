/* The Exif orientation of a photograph. Cameras store the sensor's rows, and a tag that turns them
 * upright. Textures ignore it, as glTF specifies. */
#ifndef BC_IMPORT_IMAGE_EXIF_H
#define BC_IMPORT_IMAGE_EXIF_H

#include <stddef.h>
#include <stdint.h>

/* The stored image is flipped first, and then transposed. All zeros leaves it as it is. */
struct bc_orientation {
	bool flips_x, flips_y, transposes;
};

/* Gives all zeros for anything but a JPEG file with a valid tag. */
struct bc_orientation bc_read_exif_orientation(const uint8_t *bytes, size_t size);

#endif
