/* A head is a connector with its CRTC, mode and buffers. head.c configures it and flip.c presents
 * frames. */
#ifndef BC_DISPLAY_DRM_HEAD_H
#define BC_DISPLAY_DRM_HEAD_H

#include "display/backend.h"
#include "display/drm/dumb_buffer.h"

/* In order of preference. A head falls back to the next method after repeated failures. */
enum bc_flip_method {
	BC_FLIP_ATOMIC,
	BC_FLIP_LEGACY,
	BC_FLIP_NONE, /* one buffer, and DirtyFB */
};

struct bc_head {
	struct bc_card *card; /* nullptr while the head is unused */
	struct bc_screen screen;
	bool changed; /* the screen or its buffer contents */
	uint32_t connector, crtc, plane;
	int crtc_index;
	uint32_t framebuffer_property, damage_property;
	uint32_t source_width_property, source_height_property;
	drmModeCrtc saved_crtc;

	/* Candidates are the modes times the formats, tried in order until one is accepted. */
	drmModeModeInfo *modes;
	int mode_count;
	uint32_t modes_checksum;
	struct bc_scanout_format formats[2];
	int format_count;
	int candidate_index;

	struct bc_dumb_buffer buffers[2];
	int back_index;
	/* How much the plane magnifies each buffer, whose top left part then holds the frame. */
	int front_scale, back_scale;
	/* A bit for each scale that the driver has accepted or rejected since the last modeset. */
	unsigned accepted_scales, rejected_scales;
	enum bc_flip_method method;
	int flip_failure_count; /* consecutive */
	int64_t flip_deadline;  /* 0 unless a flip is pending */
	unsigned sequence;      /* of the last event */
	bool is_scanning_out;   /* one of buffers */
	bool modeset_attempted, powered_off, dirty_fb_unsupported;
};

static inline int bc_head_get_front_index(const struct bc_head *head)
{
	return head->screen.buffer_count == 2 ? head->back_index ^ 1 : head->back_index;
}

/* Whether every candidate has failed, which leaves no buffer. */
static inline bool bc_head_is_exhausted(const struct bc_head *head)
{
	return !head->buffers[head->back_index].pixels;
}

/* Does not change the scanout. Returns -EINVAL for an unsupported options.format. */
int bc_head_init(struct bc_head *head, struct bc_card *card, const drmModeConnector *connector,
		 int crtc_index, const struct bc_backend_context *context, struct bc_error *error);
/* Applies changed options, reallocating the buffers only if the mode or format changes. After a
 * failure the head must be finished. */
int bc_head_reconfigure(struct bc_head *head, const drmModeConnector *connector,
			const struct bc_backend_context *context);
/* With restore, reinstates saved_crtc. */
void bc_head_finish(struct bc_head *head, bool restore);
/* Scans out a buffer with a modeset. If that is rejected, advances to the next candidate, whose
 * buffers are undefined. Returns -ENODEV if none is left or the device is lost. */
int bc_head_set_mode(struct bc_head *head, int buffer);
/* Call before rendering. A mode change may clear video memory, so it happens here; an unchanged
 * mode keeps the previous image until the first present. Returns -EAGAIN if the head has advanced
 * to another candidate. */
int bc_head_prepare(struct bc_head *head);
/* Whether the CRTC scans out another client's framebuffer. */
bool bc_head_is_replaced(const struct bc_head *head);

/* Sets back_scale, if the plane has a scaler that supports scale. */
bool bc_head_set_scale(struct bc_head *head, int scale);
/* Presents the back buffer. Returns 0 or -ENODEV. */
int bc_head_present(struct bc_head *head, struct bc_rect damage);
void bc_head_set_power(struct bc_head *head, bool on);
/* Abandons a flip whose event has timed out. */
void bc_head_check_flip_timeout(struct bc_head *head, int64_t now);
/* Dispatches the card's page-flip events to its heads. */
void bc_card_read_events(const struct bc_card *card);

#endif
