#include "display/drm/modes.h"

#include "base/common.h"
#include "base/message.h"

#include <stdlib.h>
#include <string.h>

#define DEFAULT_REFRESH_RATE 60

struct ranking {
	const struct bc_display_options *options;
	const drmModeModeInfo *current;
	int current_rate, preferred_rate; /* 0 if there is no such mode */
};

static int get_refresh_rate(const drmModeModeInfo *mode)
{
	int64_t period = bc_mode_get_period(mode);
	return (int)((BC_SECOND + period / 2) / period);
}

/* SPI panels report placeholder timings, which give no rate or an implausible one. */
int64_t bc_mode_get_period(const drmModeModeInfo *mode)
{
	int64_t period =
		mode->clock ? (int64_t)mode->htotal * mode->vtotal * BC_MILLISECOND / mode->clock
			    : 0;
	if (mode->flags & DRM_MODE_FLAG_INTERLACE)
		period /= 2;
	if (mode->flags & DRM_MODE_FLAG_DBLSCAN)
		period *= 2;
	return period >= BC_SECOND / 1000 && period <= BC_SECOND / 10 ? period : BC_DEFAULT_PERIOD;
}

static bool has_size(const drmModeModeInfo *mode, int width, int height)
{
	return mode->hdisplay == width && mode->vdisplay == height;
}

bool bc_mode_is_requested(const drmModeModeInfo *mode, const struct bc_display_options *options)
{
	return options->width && has_size(mode, options->width, options->height) &&
	       (!options->refresh || options->refresh == get_refresh_rate(mode));
}

bool bc_modes_are_equal(const drmModeModeInfo *a, const drmModeModeInfo *b)
{
	return memcmp(a, b, offsetof(drmModeModeInfo, vrefresh)) == 0 && a->flags == b->flags;
}

/* Returns a sort key; greater is better. The kernel sorts by descending rate, which would select
 * 120 Hz on a television and halve the time for each frame. */
static uint64_t score_mode(const drmModeModeInfo *mode, const struct ranking *ranking)
{
	int rate = get_refresh_rate(mode);
	const struct {
		int bit_count;
		int value;
	} criteria[] = {
		{ 1, bc_mode_is_requested(mode, ranking->options) },
		{ 1, (mode->type & DRM_MODE_TYPE_USERDEF) != 0 },
		{ 1, ranking->current && bc_modes_are_equal(mode, ranking->current) },
		{ 1, (mode->type & DRM_MODE_TYPE_PREFERRED) != 0 },
		{ 32, mode->hdisplay * mode->vdisplay },
		{ 1, !(mode->flags & DRM_MODE_FLAG_INTERLACE) },
		{ 1, rate == ranking->current_rate },
		{ 1, rate == ranking->preferred_rate },
		{ 16, UINT16_MAX - abs(rate - DEFAULT_REFRESH_RATE) },
	};
	uint64_t score = 0;
	for (size_t i = 0; i < BC_COUNT(criteria); i++)
		score = score << criteria[i].bit_count | (uint64_t)criteria[i].value;
	return score;
}

/* A stable insertion sort that drops duplicates and unsupported sizes. Returns the new count. */
static int insert_mode(drmModeModeInfo *modes, int count, const drmModeModeInfo *mode,
		       const struct ranking *ranking)
{
	if (!BC_MIN(mode->hdisplay, mode->vdisplay) ||
	    BC_MAX(mode->hdisplay, mode->vdisplay) > BC_MAX_FRAME_SIZE)
		return count;
	for (int i = 0; i < count; i++)
		if (bc_modes_are_equal(&modes[i], mode))
			return count;
	uint64_t score = score_mode(mode, ranking);
	int index = count;
	for (; index > 0 && score_mode(&modes[index - 1], ranking) < score; index--)
		modes[index] = modes[index - 1];
	modes[index] = *mode;
	return count + 1;
}

int bc_modes_rank(const drmModeConnector *connector, const drmModeModeInfo *current,
		  const struct bc_display_options *options, drmModeModeInfo *modes)
{
	struct ranking ranking = { options, current, current ? get_refresh_rate(current) : 0, 0 };
	for (int i = 0; i < connector->count_modes && !ranking.preferred_rate; i++)
		if (connector->modes[i].type & DRM_MODE_TYPE_PREFERRED)
			ranking.preferred_rate = get_refresh_rate(&connector->modes[i]);
	int count = 0;
	for (int i = 0; i < connector->count_modes; i++)
		count = insert_mode(modes, count, &connector->modes[i], &ranking);
	return current ? insert_mode(modes, count, current, &ranking) : count;
}

uint32_t bc_modes_compute_checksum(const drmModeConnector *connector)
{
	const uint8_t *bytes = (const uint8_t *)connector->modes;
	uint32_t sum = 0;
	for (size_t i = 0; i < (size_t)connector->count_modes * sizeof *connector->modes; i++)
		sum = sum * 31 + bytes[i];
	return sum;
}

/* Whether a mode before index has the same size and, unless refresh is 0, that rate. */
static bool is_duplicate(const drmModeModeInfo *modes, int index, int refresh)
{
	for (int i = 0; i < index; i++)
		if (has_size(&modes[i], modes[index].hdisplay, modes[index].vdisplay) &&
		    (!refresh || refresh == get_refresh_rate(&modes[i])))
			return true;
	return false;
}

void bc_modes_list(const drmModeConnector *connector, struct bc_error *list)
{
	const drmModeModeInfo *modes = connector->modes;
	for (int i = 0; i < connector->count_modes; i++) {
		if (is_duplicate(modes, i, 0))
			continue;
		bc_message_append_item(list, "%ux%u@%d", modes[i].hdisplay, modes[i].vdisplay,
				       get_refresh_rate(&modes[i]));
		for (int j = i + 1; j < connector->count_modes; j++)
			if (has_size(&modes[j], modes[i].hdisplay, modes[i].vdisplay) &&
			    !is_duplicate(modes, j, get_refresh_rate(&modes[j])))
				bc_error_format(list, "%s/%d", list->message,
						get_refresh_rate(&modes[j]));
	}
}
