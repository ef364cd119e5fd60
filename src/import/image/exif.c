#include "import/image/exif.h"

#include <string.h>

#define MARKER_APP1 0xe1
#define MARKER_START_OF_SCAN 0xda
#define TAG_ORIENTATION 0x112
#define TIFF_HEADER_SIZE 8
#define TIFF_ENTRY_SIZE 12

static uint32_t read_integer(const uint8_t *bytes, size_t size, bool is_big_endian)
{
	uint32_t value = 0;
	for (size_t i = 0; i < size; i++)
		value = value << 8 | bytes[is_big_endian ? i : size - 1 - i];
	return value;
}

/* Returns the tag's value in the first directory of a TIFF structure, or 0. */
static uint32_t find_orientation_tag(const uint8_t *tiff, size_t size)
{
	if (size < TIFF_HEADER_SIZE)
		return 0;
	const bool is_big_endian = tiff[0] == 'M';
	size_t offset = read_integer(tiff + 4, 4, is_big_endian);
	if (offset > size - 2)
		return 0;
	uint32_t remaining = read_integer(tiff + offset, 2, is_big_endian);
	for (offset += 2; remaining && size - offset >= TIFF_ENTRY_SIZE;
	     remaining--, offset += TIFF_ENTRY_SIZE)
		if (read_integer(tiff + offset, 2, is_big_endian) == TAG_ORIENTATION)
			return read_integer(tiff + offset + 8, 2, is_big_endian);
	return 0;
}

static uint32_t find_jpeg_orientation(const uint8_t *bytes, size_t size)
{
	static const char identifier[6] = "Exif";
	if (size < 2 || memcmp(bytes, "\xff\xd8", 2) != 0)
		return 0;
	/* A segment is 0xff, a marker, a length that counts its own two bytes, and the data. */
	for (size_t offset = 2, length; size - offset >= 4; offset += 2 + length) {
		const uint8_t *segment = bytes + offset;
		length = read_integer(segment + 2, 2, true);
		if (segment[0] != 0xff || segment[1] == MARKER_START_OF_SCAN ||
		    length > size - offset - 2)
			break;
		if (segment[1] == MARKER_APP1 && length >= 2 + sizeof identifier &&
		    memcmp(segment + 4, identifier, sizeof identifier) == 0)
			return find_orientation_tag(segment + 4 + sizeof identifier,
						    length - 2 - sizeof identifier);
	}
	return 0;
}

struct bc_orientation bc_read_exif_orientation(const uint8_t *bytes, size_t size)
{
	const uint32_t value = find_jpeg_orientation(bytes, size);
	return (struct bc_orientation){
		.flips_x = value == 2 || value == 3 || value == 7 || value == 8,
		.flips_y = value == 3 || value == 4 || value == 6 || value == 7,
		.transposes = value >= 5 && value <= 8,
	};
}
