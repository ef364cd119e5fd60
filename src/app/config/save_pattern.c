#include "app/config/save_pattern.h"

#include "base/message.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

struct placeholder {
	const char *start, *end;
	int min_digits;
	enum save_mode mode;
};

/* Only the file's name is searched, since a directory may have a % in its own. */
static struct placeholder find_placeholder(const char *pattern)
{
	struct placeholder found = { strchr(pattern, 0), strchr(pattern, 0),
				     .mode = SAVE_LAST_FRAME };
	const char *slash = strrchr(pattern, '/');
	for (const char *c = slash ? slash : pattern; (c = strchr(c, '%')); c++)
		if (c[1] == 's')
			found = (struct placeholder){ c, c + 2, 0, SAVE_EVERY_MODEL };
		else if (c[1] == 'd')
			found = (struct placeholder){ c, c + 2, 1, SAVE_EVERY_FRAME };
		else if (c[1] == '0' && isdigit((unsigned char)c[2]) && c[3] == 'd')
			found = (struct placeholder){ c, c + 4, c[2] - '0', SAVE_EVERY_FRAME };
	return found;
}

enum save_mode get_save_mode(const char *pattern)
{
	if (!pattern)
		return SAVE_NOTHING;
	return strcmp(pattern, "-") == 0 ? SAVE_TO_STDOUT : find_placeholder(pattern).mode;
}

int expand_save_pattern(const char *pattern, int64_t frame_index, const char *model_name,
			char path[static PATH_MAX], struct bc_error *error)
{
	struct placeholder placeholder = find_placeholder(pattern);
	char number[24];
	snprintf(number, sizeof number, "%0*" PRId64, placeholder.min_digits, frame_index);
	if (snprintf(path, PATH_MAX, "%.*s%s%s", (int)(placeholder.start - pattern), pattern,
		     placeholder.mode == SAVE_EVERY_MODEL ? model_name : number,
		     placeholder.end) >= PATH_MAX)
		return bc_fail(error, -ENAMETOOLONG, "%.200s: the expanded path is too long",
			       pattern);
	return 0;
}
