/* Pixel formats by DRM's names, which list a little-endian word's fields from the top bit down. */
#include "framebuffer/format.h"

#include "base/common.h"

#include <errno.h>
#include <string.h>
#include <strings.h>

struct named_format {
	char name[12];
	struct bc_format format;
};

/* clang-format off */
#define RGB(bytes, low, r, g, b) { bytes, { (low) + (b) + (g), r }, { (low) + (b), g }, { low, b } }
#define BGR(bytes, low, r, g, b) { bytes, { low, r }, { (low) + (r), g }, { (low) + (r) + (g), b } }
/* Both channel orders, with the padding or alpha field at either end. */
#define WITH_SPARE(spare, bytes, bits, digits_above, digits_below)                                 \
	{ spare "rgb" digits_above, RGB(bytes, 0, bits, bits, bits) },                             \
	{ spare "bgr" digits_above, BGR(bytes, 0, bits, bits, bits) },                             \
	{ "rgb" spare digits_below, RGB(bytes, 8 * (bytes) - 3 * (bits), bits, bits, bits) },      \
	{ "bgr" spare digits_below, BGR(bytes, 8 * (bytes) - 3 * (bits), bits, bits, bits) }
#define FAMILY(...) WITH_SPARE("x", __VA_ARGS__), WITH_SPARE("a", __VA_ARGS__)

static const struct named_format formats[] = {
	FAMILY(4, 8, "8888", "8888"),
	FAMILY(4, 10, "2101010", "1010102"),
	{ "rgb888", RGB(3, 0, 8, 8, 8) },
	{ "bgr888", BGR(3, 0, 8, 8, 8) },
	{ "rgb565", RGB(2, 0, 5, 6, 5) },
	{ "bgr565", BGR(2, 0, 5, 6, 5) },
	FAMILY(2, 5, "1555", "5551"),
	FAMILY(2, 4, "4444", "4444"),
	{ "rgb332", RGB(1, 0, 3, 3, 2) },
	{ "bgr233", BGR(1, 0, 3, 3, 2) },
};
/* clang-format on */

int bc_format_from_name(const char *name, struct bc_format *format)
{
	for (size_t i = 0; name && format && i < BC_COUNT(formats); i++)
		if (strcasecmp(name, formats[i].name) == 0) {
			*format = formats[i].format;
			return 0;
		}
	return -EINVAL;
}

const char *bc_format_name(struct bc_format format)
{
	for (size_t i = 0; i < BC_COUNT(formats); i++)
		if (memcmp(&format, &formats[i].format, sizeof format) == 0)
			return formats[i].name;
	return nullptr;
}

const char *bc_format_name_at(int index)
{
	return index >= 0 && (size_t)index < BC_COUNT(formats) ? formats[index].name : nullptr;
}

int bc_format_get_alpha_offset(struct bc_format format)
{
	const struct bc_channel channels[] = { format.red, format.green, format.blue };
	unsigned spare_bytes = format.bytes == 4 ? 0xf : 0;
	for (size_t i = 0; i < BC_COUNT(channels); i++) {
		if (channels[i].bits != 8 || channels[i].shift % 8)
			return -1;
		spare_bytes &= ~(1U << channels[i].shift / 8);
	}
	return __builtin_ffs((int)spare_bytes) - 1;
}
