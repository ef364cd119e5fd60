#include "display/input/calibration.h"

#ifdef BC_HAVE_INPUT

#include "base/common.h"
#include "base/message.h"

#include <ctype.h>
#include <libudev.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>

#define MAX_MANTISSA INT64_C(100000000000000000)

/* From the panel to the upright image, for each quarter turn. */
static const bc_fixed rotation_matrices[4][6] = {
	{ BC_ONE, 0, 0, 0, BC_ONE, 0 },
	{ 0, BC_ONE, 0, -BC_ONE, 0, BC_ONE },
	{ -BC_ONE, 0, BC_ONE, 0, -BC_ONE, BC_ONE },
	{ 0, -BC_ONE, BC_ONE, BC_ONE, 0, 0 },
};

/* Parses a decimal number without floating point. Returns its end, or nullptr if it is invalid. */
static const char *parse_element(const char *text, bc_fixed *value)
{
	text += strspn(text, " \t");
	bool is_negative = *text == '-', has_point = false, has_digit = false;
	text += *text == '-' || *text == '+';
	int64_t mantissa = 0, exponent = 0;
	for (; isdigit((unsigned char)*text) || (*text == '.' && !has_point); text++) {
		has_digit |= *text != '.';
		if (*text == '.') {
			has_point = true;
		} else if (mantissa < MAX_MANTISSA) {
			mantissa = 10 * mantissa + (*text - '0');
			exponent -= has_point;
		}
	}
	char *end = nullptr;
	if (*text == 'e' || *text == 'E') {
		long stated = strtol(text + 1, &end, 10);
		exponent += BC_CLAMP(stated, -99, 99);
	}
	int64_t divisor = 1;
	for (; exponent > 0 && mantissa < MAX_MANTISSA; exponent--)
		mantissa *= 10;
	for (; exponent < 0 && divisor < MAX_MANTISSA; exponent++)
		divisor *= 10;
	for (; exponent < 0; exponent++)
		mantissa /= 10;
	if (!has_digit || mantissa / divisor >= BC_MAX_TOUCH_MATRIX_ELEMENT)
		return nullptr;
	*value = bc_fixed_divide(is_negative ? -mantissa : mantissa, divisor);
	return end ? end : text;
}

static bool parse_matrix(const char *text, bc_fixed matrix[6])
{
	for (int i = 0; i < 6 && text; i++)
		text = parse_element(text, &matrix[i]);
	return text && !text[strspn(text, " \t")];
}

static bool is_zero_matrix(const bc_fixed matrix[6])
{
	return memcmp(matrix, (bc_fixed[6]){}, sizeof(bc_fixed[6])) == 0;
}

static int find_screen_by_name(const struct bc_display_info *info, const char *name)
{
	for (int i = 0; name && i < info->screen_count; i++)
		if (strcasecmp(info->screens[i].name, name) == 0)
			return i;
	return -1;
}

static bool is_built_in_panel(const char *name)
{
	static const char *const types[] = { "DSI-", "eDP-", "LVDS-", "DPI-", "SPI-" };
	for (size_t i = 0; i < BC_COUNT(types); i++)
		if (strncmp(name, types[i], strlen(types[i])) == 0)
			return true;
	return false;
}

/* Drivers declare a maximum of either the panel's size or one less. */
static int find_default_screen(const struct bc_display_info *info, int max_x, int max_y)
{
	int best_index = 0, best_score = 0;
	for (int i = 0; i < info->screen_count; i++) {
		const struct bc_screen_info *screen = &info->screens[i];
		bool matches_size = (max_x == screen->width || max_x == screen->width - 1) &&
				    (max_y == screen->height || max_y == screen->height - 1);
		int score = 2 * matches_size + is_built_in_panel(screen->name);
		if (score > best_score) {
			best_score = score;
			best_index = i;
		}
	}
	return best_index;
}

static const char *get_property(struct udev_device *device, const char *name)
{
	return device ? udev_device_get_property_value(device, name) : nullptr;
}

struct bc_calibration bc_calibration_resolve(int fd, int max_x, int max_y,
					     const struct bc_display_options *options,
					     const struct bc_display_info *info)
{
	struct stat status;
	struct udev *udev = fstat(fd, &status) == 0 ? udev_new() : nullptr;
	struct udev_device *device =
		udev ? udev_device_new_from_devnum(udev, 'c', status.st_rdev) : nullptr;

	struct bc_calibration result = { find_screen_by_name(info, options->touch_connector), {} };
	if (result.screen < 0)
		result.screen = find_screen_by_name(info, get_property(device, "WL_OUTPUT"));
	if (result.screen < 0)
		result.screen = find_default_screen(info, max_x, max_y);

	const char *text = get_property(device, "LIBINPUT_CALIBRATION_MATRIX");
	bc_fixed parsed[6];
	const bc_fixed *matrix = rotation_matrices[info->screens[result.screen].rotation / 90];
	if (!is_zero_matrix(options->touch_matrix))
		matrix = options->touch_matrix;
	else if (text && parse_matrix(text, parsed))
		matrix = parsed;
	else if (text)
		bc_log(&options->log, BC_LOG_WARNING,
		       "ignoring LIBINPUT_CALIBRATION_MATRIX=\"%s\": expected 6 numbers below %d",
		       text, BC_MAX_TOUCH_MATRIX_ELEMENT);
	memcpy(result.matrix, matrix, sizeof result.matrix);
	udev_device_unref(device);
	udev_unref(udev);
	return result;
}

#endif
