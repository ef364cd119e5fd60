/* The forms of --save. */
#ifndef APP_CONFIG_SAVE_PATTERN_H
#define APP_CONFIG_SAVE_PATTERN_H

#include <barecube/base.h>

#include <limits.h>

enum save_mode {
	SAVE_NOTHING,
	SAVE_LAST_FRAME,
	SAVE_EVERY_FRAME, /* the name has %d or %0Nd */
	SAVE_TO_STDOUT,   /* "-" */
	SAVE_EVERY_MODEL, /* the name has %s */
};

/* pattern may be nullptr. The last placeholder counts, and any other % is an ordinary character. */
enum save_mode get_save_mode(const char *pattern);

static inline bool saves_every_frame(const char *pattern)
{
	enum save_mode mode = get_save_mode(pattern);
	return mode == SAVE_EVERY_FRAME || mode == SAVE_TO_STDOUT;
}

/* Replaces the placeholder of pattern, which has one. Returns 0 or -ENAMETOOLONG. */
int expand_save_pattern(const char *pattern, int64_t frame_index, const char *model_name,
			char path[static PATH_MAX], struct bc_error *error);

#endif
