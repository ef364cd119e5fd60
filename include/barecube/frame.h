/* Pixels in memory: where the renderer and the displays meet. */
#ifndef BARECUBE_FRAME_H
#define BARECUBE_FRAME_H

#include <barecube/base.h>

#define BC_MAX_FRAME_SIZE 8192
#define BC_MAX_SCREENS 16
#define BC_MAX_BITMAP_SIZE 16384

/** An immutable image, for a background or a logo. Any number of threads may use it at once. */
struct bc_bitmap;

struct bc_channel {
	uint8_t shift, bits;
};

/** A pixel is a little-endian word of 1 to 4 bytes. Channels of under 8 bits are dithered, and
 *  the spare bits are ones, or alpha under bc_scene.transparent_background. */
struct bc_format {
	uint8_t bytes;
	struct bc_channel red, green, blue;
};

/** As a character: the right half of the wide character in the cell before. */
#define BC_CELL_COVERED 0x110000U
/** As a color: the one that the terminal uses for ordinary text. */
#define BC_CELL_PLAIN 0x1000000U

/** A character on a text screen, in place of the two pixels that it covers. */
struct bc_cell {
	uint32_t character;         /**< a Unicode code point, or 0 to show the pixels */
	uint32_t mark;              /**< a combining mark on the character, or 0 */
	uint32_t color, background; /**< 0xRRGGBB */
};

struct bc_frame {
	/** May be uncached memory: the renderer writes it and never reads it. Any alignment. */
	void *pixels;
	size_t stride; /**< bytes from one row to the next */
	int width, height;
	struct bc_format format;
	/** 0, 90, 180 or 270: the clockwise rotation of the image within the buffer. */
	int rotation;
	/** How many frames ago this buffer was drawn for this screen: 1 for a single buffer, 2 for
	 *  double buffering, 0 if its contents are unknown. */
	int age;
	/** Which sequence of frames this one continues, below BC_MAX_SCREENS. */
	int screen;
	/** Text screens only, else NULL: width x (height / 2) cells, by rows, that the renderer
	 *  fills with the characters of ASCII shading and of the caption. */
	struct bc_cell *cells;
	/** For saving: the spare byte of an 8888 format is alpha, and the colors are premultiplied
	 *  by it, as after rendering a transparent background. */
	bool has_alpha;
	BC_RESERVED(8);
};

/** Finds a format by its DRM name in any letter case, such as "xrgb8888" or "rgb565".
 *  Returns 0 or -EINVAL. */
BC_API int bc_format_from_name(const char *name, struct bc_format *format);
/** The format's name, with x for a spare field, or NULL for bit fields that have none. */
BC_API const char *bc_format_name(struct bc_format format);
/** The names that bc_format_from_name() knows, from index 0; NULL past the last. */
BC_API const char *bc_format_name_at(int index);

/** Writes the buffer as PNG or PPM, by the path's extension. Reads the pixels, and not the cells.
 *  After a failure, an existing file is unchanged. */
BC_API int bc_frame_save(const struct bc_frame *frame, const char *path, struct bc_error *error);
/** Writes the buffer to fd as one binary PPM image, such as a frame of a video pipe. Leaves fd
 *  open. */
BC_API int bc_frame_write_ppm(const struct bc_frame *frame, int fd, struct bc_error *error);

/** Loads a PNG, JPEG, WebP, TIFF, BMP or TGA file. The caller owns *bitmap. */
BC_API int bc_bitmap_load(const char *path, struct bc_bitmap **bitmap, struct bc_error *error);
/** Likewise, but halves an image of over a million pixels until it takes at most a sixth of
 *  max_memory, which is in bytes. 0, as for bc_bitmap_load(), is what the system and the cgroup
 *  have available. */
BC_API int bc_bitmap_load_bounded(const char *path, uint64_t max_memory, struct bc_bitmap **bitmap,
				  struct bc_error *error);
/** Copies 0xAARRGGBB pixels, not premultiplied, in rows from the top that are pitch pixels apart.
 *  width and height are 1 to BC_MAX_BITMAP_SIZE. The caller owns *bitmap. */
BC_API int bc_bitmap_from_pixels(const uint32_t *pixels, int width, int height, size_t pitch,
				 struct bc_bitmap **bitmap, struct bc_error *error);
BC_API void bc_bitmap_destroy(struct bc_bitmap *bitmap);

#endif
