#include "display/input/capabilities.h"

#include "base/common.h"
#include "display/device_node.h"

#include <limits.h>
#include <linux/input.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct bitmap {
	unsigned long words[KEY_CNT / LONG_BIT];
};

/* The attribute is a list of hexadecimal longs, most significant first. */
static bool read_bitmap(const char *name, const char *type, struct bitmap *bitmap)
{
	char path[NAME_MAX + 64], text[512];
	(void)snprintf(path, sizeof path, "/sys/class/input/%s/%scapabilities/%s", name,
		       name[0] == 'e' ? "device/" : "", type);
	*bitmap = (struct bitmap){};
	if (!bc_read_attribute(path, text, sizeof text))
		return false;
	for (size_t i = 0; i < BC_COUNT(bitmap->words); i++) {
		char *separator = strrchr(text, ' ');
		bitmap->words[i] = strtoul(separator ? separator : text, nullptr, 16);
		if (!separator)
			break;
		*separator = '\0';
	}
	return true;
}

static bool has_bit(const struct bitmap *bitmap, unsigned code)
{
	return bitmap->words[code / LONG_BIT] >> code % LONG_BIT & 1;
}

bool bc_input_is_pointer(const char *name)
{
	struct bitmap keys, absolute, relative;
	if (!read_bitmap(name, "key", &keys) || !read_bitmap(name, "abs", &absolute) ||
	    !read_bitmap(name, "rel", &relative))
		return false;
	/* Some keyboards declare every absolute axis. */
	if (has_bit(&absolute, ABS_MT_POSITION_X))
		return !has_bit(&keys, KEY_A);
	return (has_bit(&relative, REL_X) || has_bit(&absolute, ABS_X)) &&
	       (has_bit(&keys, BTN_LEFT) || has_bit(&keys, BTN_TOUCH));
}

bool bc_input_has_keys(const char *name)
{
	struct bitmap keys;
	if (!read_bitmap(name, "key", &keys))
		return true;
	for (unsigned code = 0; code < BTN_TRIGGER_HAPPY; code++)
		if ((code < BTN_MISC || code >= KEY_OK) && has_bit(&keys, code))
			return true;
	return false;
}
