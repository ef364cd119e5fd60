#include "display/drm/head.h"

#include "base/common.h"
#include "base/message.h"
#include "display/drm/modes.h"

#include <stdlib.h>
#include <string.h>

#define CMA_STEP_MIB 16

static int get_panel_orientation(const struct bc_head *head)
{
	static const char *const names[] = { "Normal", "Right Side Up", "Upside Down",
					     "Left Side Up" };
	struct bc_property panel =
		bc_card_get_property(head->card, head->connector, "panel orientation");
	for (int i = 0; i < 4; i++)
		if (strcmp(panel.value_name, names[i]) == 0)
			return 90 * i;
	return 0;
}

/* An unlisted format is written into a listed one of the same size, which corrects a driver that
 * misreports its channel order. */
static bool force_format(struct bc_head *head, const drmModePlane *plane,
			 struct bc_format requested)
{
	struct bc_scanout_format supported;
	for (int i = 0; bc_plane_get_format(plane, i, &supported); i++) {
		bool exact = memcmp(&supported.format, &requested, sizeof requested) == 0;
		if (exact || (supported.format.bytes == requested.bytes && !head->format_count)) {
			head->formats[0] =
				(struct bc_scanout_format){ supported.fourcc, requested };
			head->format_count = 1;
		}
		if (exact)
			break;
	}
	return head->format_count;
}

/* Selects the best format and a 16-bit fallback, which halves memory and bandwidth. */
static void negotiate_formats(struct bc_head *head, const drmModePlane *plane)
{
	struct bc_scanout_format *formats = head->formats;
	if (!bc_plane_get_format(plane, 0, &formats[0]))
		return;
	head->format_count = 1;
	for (int i = 1; formats[0].format.bytes > 2 && bc_plane_get_format(plane, i, &formats[1]);
	     i++) {
		if (formats[1].format.bytes != 2)
			continue;
		head->format_count = 2;
		if (head->card->prefers_16_bits) {
			struct bc_scanout_format deeper = formats[0];
			formats[0] = formats[1];
			formats[1] = deeper;
		}
		break;
	}
}

static int choose_formats(struct bc_head *head, const drmModePlane *plane,
			  const struct bc_backend_context *context, struct bc_error *error)
{
	struct bc_format requested = context->options.format;
	if (requested.bytes && force_format(head, plane, requested))
		return 0;
	if (requested.bytes) {
		struct bc_error formats = { "" };
		bc_plane_list_formats(plane, &formats);
		bc_error_format(error, "%s has no format of %d bits; it has %s", head->screen.name,
				8 * requested.bytes, formats.message);
		if (context->strict)
			return -EINVAL;
		bc_log(&context->options.log, BC_LOG_WARNING, "%s", error->message);
	}
	negotiate_formats(head, plane);
	if (!head->format_count)
		return bc_fail(error, -ENODEV, "%s has no RGB format", head->screen.name);
	return 0;
}

static int choose_plane(struct bc_head *head, const struct bc_backend_context *context,
			struct bc_error *error)
{
	drmModePlane *plane = bc_card_get_primary_plane(head->card, head->crtc_index);
	if (plane && head->card->atomic) {
		head->framebuffer_property =
			bc_card_get_property(head->card, plane->plane_id, "FB_ID").id;
		head->damage_property =
			bc_card_get_property(head->card, plane->plane_id, "FB_DAMAGE_CLIPS").id;
		head->source_width_property =
			bc_card_get_property(head->card, plane->plane_id, "SRC_W").id;
		head->source_height_property =
			bc_card_get_property(head->card, plane->plane_id, "SRC_H").id;
	}
	head->plane = plane ? plane->plane_id : 0;
	head->method = head->framebuffer_property ? BC_FLIP_ATOMIC : BC_FLIP_LEGACY;
	int err = choose_formats(head, plane, context, error);
	drmModeFreePlane(plane);
	return err;
}

static void save_crtc(struct bc_head *head, const drmModeConnector *connector)
{
	drmModeCrtc *crtc = bc_card_get_bound_crtc(head->card, connector) == head->crtc_index
				    ? drmModeGetCrtc(head->card->fd, head->crtc)
				    : nullptr;
	if (crtc)
		head->saved_crtc = *crtc;
	drmModeFreeCrtc(crtc);
}

static int choose_modes(struct bc_head *head, const drmModeConnector *connector,
			const struct bc_backend_context *context, struct bc_error *error)
{
	free(head->modes);
	head->modes = calloc((size_t)connector->count_modes + 1, sizeof *head->modes);
	if (!head->modes)
		return bc_fail_memory(error);
	bool keep = context->keep_mode && head->saved_crtc.mode_valid;
	head->mode_count = bc_modes_rank(connector, keep ? &head->saved_crtc.mode : nullptr,
					 &context->options, head->modes);
	head->modes_checksum = bc_modes_compute_checksum(connector);
	if (!head->mode_count)
		return bc_fail(error, -ENODEV, "%s has no mode of up to %d pixels a side",
			       head->screen.name, BC_MAX_FRAME_SIZE);
	return 0;
}

static drmModeModeInfo *get_current_mode(const struct bc_head *head)
{
	return &head->modes[head->candidate_index / head->format_count];
}

static void free_buffers(struct bc_head *head)
{
	for (int i = 0; i < 2; i++)
		bc_dumb_buffer_finish(&head->buffers[i], head->card->fd);
}

/* Advances candidate_index to the first candidate for which a buffer can be allocated. */
static int allocate_buffers(struct bc_head *head)
{
	int err = -EINVAL, fd = head->card->fd;
	for (; head->candidate_index < head->mode_count * head->format_count;
	     head->candidate_index++) {
		const drmModeModeInfo *mode = get_current_mode(head);
		struct bc_scanout_format format =
			head->formats[head->candidate_index % head->format_count];
		err = bc_dumb_buffer_init(&head->buffers[0], fd, mode, format);
		if (err < 0)
			continue;
		bool double_buffered =
			head->method != BC_FLIP_NONE &&
			bc_dumb_buffer_init(&head->buffers[1], fd, mode, format) == 0;
		head->screen.width = mode->hdisplay;
		head->screen.height = mode->vdisplay;
		head->screen.format = format.format;
		head->screen.period = bc_mode_get_period(mode);
		head->screen.buffer_count = double_buffered ? 2 : 1;
		head->screen.has_vblank = head->is_scanning_out = false;
		head->back_index = 0;
		head->changed = true;
		break;
	}
	return err;
}

/* cma= replaces the device tree's pool, so the advice is the current size plus two buffers. */
static int report_no_memory(const struct bc_head *head, struct bc_error *error)
{
	const drmModeModeInfo *mode = &head->modes[0];
	bc_error_format(error, "%s: no memory for a %ux%u buffer or a smaller one",
			head->screen.name, mode->hdisplay, mode->vdisplay);
	char meminfo[4096];
	const char *field = bc_read_attribute("/proc/meminfo", meminfo, sizeof meminfo)
				    ? strstr(meminfo, "CmaTotal:")
				    : nullptr;
	if (!field || !error)
		return -ENOMEM;
	unsigned long pool_mib = strtoul(field + strlen("CmaTotal:"), nullptr, 10) >> 10;
	unsigned long buffers_mib = BC_DIVIDE_UP(
		2UL * mode->hdisplay * mode->vdisplay * head->formats[0].format.bytes, 1UL << 20);
	return bc_fail(error, -ENOMEM,
		       "%s; if the driver uses the CMA pool, enlarge it from %lu MiB with cma=%luM "
		       "on the kernel command line",
		       error->message, pool_mib,
		       BC_DIVIDE_UP(pool_mib + buffers_mib, CMA_STEP_MIB) * CMA_STEP_MIB);
}

static int allocate_initial_buffers(struct bc_head *head, struct bc_error *error)
{
	int err = allocate_buffers(head);
	if (err == -ENOMEM || err == -ENOSPC)
		return report_no_memory(head, error);
	if (err < 0)
		return bc_fail(error, -ENODEV, "%s: cannot allocate a dumb buffer: %s",
			       head->screen.name, strerror(-err));
	return 0;
}

int bc_head_init(struct bc_head *head, struct bc_card *card, const drmModeConnector *connector,
		 int crtc_index, const struct bc_backend_context *context, struct bc_error *error)
{
	*head = (struct bc_head){ .card = card,
				  .connector = connector->connector_id,
				  .crtc = card->resources->crtcs[crtc_index],
				  .crtc_index = crtc_index };
	bc_connector_get_name(connector, head->screen.name);
	head->screen.orientation = get_panel_orientation(head);
	save_crtc(head, connector);
	int err = choose_plane(head, context, error);
	if (err == 0)
		err = choose_modes(head, connector, context, error);
	if (err == 0 && !context->test_only)
		err = allocate_initial_buffers(head, error);
	if (err < 0)
		bc_head_finish(head, false);
	return err;
}

int bc_head_reconfigure(struct bc_head *head, const drmModeConnector *connector,
			const struct bc_backend_context *context)
{
	struct bc_error cause;
	const drmModeModeInfo mode = *get_current_mode(head);
	const enum bc_flip_method method = head->method;
	head->candidate_index = head->format_count = 0;
	int err = choose_plane(head, context, &cause);
	head->method = method;
	if (err == 0)
		err = choose_modes(head, connector, context, &cause);
	if (err < 0 || (bc_modes_are_equal(&mode, get_current_mode(head)) &&
			memcmp(&head->screen.format, &head->formats[0].format,
			       sizeof head->screen.format) == 0))
		return err;
	head->screen.presenting = false;
	head->flip_deadline = 0;
	free_buffers(head);
	return allocate_buffers(head);
}

void bc_head_finish(struct bc_head *head, bool restore)
{
	if (!head->card)
		return;
	drmModeCrtc *saved_crtc = &head->saved_crtc;
	if (restore && head->modeset_attempted && saved_crtc->mode_valid && saved_crtc->buffer_id)
		(void)drmModeSetCrtc(head->card->fd, head->crtc, saved_crtc->buffer_id,
				     saved_crtc->x, saved_crtc->y, &head->connector, 1,
				     &saved_crtc->mode);
	free_buffers(head);
	free(head->modes);
	*head = (struct bc_head){};
}

static void reset_gamma(const struct bc_head *head)
{
	drmModeCrtc *crtc = drmModeGetCrtc(head->card->fd, head->crtc);
	uint32_t size = crtc && crtc->gamma_size > 1 ? (uint32_t)crtc->gamma_size : 0;
	drmModeFreeCrtc(crtc);
	uint16_t *ramp = size ? calloc(size, sizeof *ramp) : nullptr;
	if (!ramp)
		return;
	for (uint32_t i = 0; i < size; i++)
		ramp[i] = (uint16_t)((uint64_t)i * UINT16_MAX / (size - 1));
	(void)drmModeCrtcSetGamma(head->card->fd, head->crtc, size, ramp, ramp, ramp);
	free(ramp);
}

/* A legacy modeset keeps this state from the previous master. */
static void reset_inherited_state(const struct bc_head *head)
{
	bc_card_disable_planes(head->card, head->crtc);
	reset_gamma(head);
	const struct {
		uint32_t object, type;
		const char *name;
		uint64_t value;
	} defaults[] = {
		{ head->plane, DRM_MODE_OBJECT_PLANE, "rotation", DRM_MODE_ROTATE_0 },
		{ head->plane, DRM_MODE_OBJECT_PLANE, "alpha", UINT16_MAX },
		{ head->crtc, DRM_MODE_OBJECT_CRTC, "CTM", 0 },
		{ head->crtc, DRM_MODE_OBJECT_CRTC, "DEGAMMA_LUT", 0 },
		{ head->crtc, DRM_MODE_OBJECT_CRTC, "VRR_ENABLED", 0 },
		{ head->connector, DRM_MODE_OBJECT_CONNECTOR, "HDR_OUTPUT_METADATA", 0 },
		{ head->connector, DRM_MODE_OBJECT_CONNECTOR, "Colorspace", 0 },
	};
	for (size_t i = 0; i < BC_COUNT(defaults); i++)
		bc_card_set_property(head->card, defaults[i].object, defaults[i].type,
				     defaults[i].name, defaults[i].value);
}

int bc_head_set_mode(struct bc_head *head, int buffer)
{
	if (!head->is_scanning_out)
		reset_inherited_state(head);
	head->modeset_attempted = true;
	int err = drmModeSetCrtc(head->card->fd, head->crtc, head->buffers[buffer].framebuffer, 0,
				 0, &head->connector, 1, get_current_mode(head));
	bool was_scanning_out = head->is_scanning_out;
	head->is_scanning_out = err == 0;
	if (err == 0) {
		/* SETCRTC also resets the plane's source rectangle. */
		head->front_scale = 1;
		head->accepted_scales = head->rejected_scales = 0;
		return 0;
	}
	if (err == -EACCES || err == -ENODEV || err == -ENOENT)
		return -ENODEV;
	/* If the mode worked before, video memory is too small for two buffers. */
	if (was_scanning_out)
		head->method = BC_FLIP_NONE;
	else
		head->candidate_index++;
	free_buffers(head);
	return allocate_buffers(head) < 0 ? -ENODEV : 0;
}

static bool is_mode_current(const struct bc_head *head)
{
	drmModeCrtc *crtc = drmModeGetCrtc(head->card->fd, head->crtc);
	bool same =
		crtc && crtc->buffer_id && bc_modes_are_equal(&crtc->mode, get_current_mode(head));
	drmModeFreeCrtc(crtc);
	return same &&
	       bc_card_get_property(head->card, head->connector, "DPMS").value == DRM_MODE_DPMS_ON;
}

int bc_head_prepare(struct bc_head *head)
{
	if (bc_head_is_exhausted(head))
		return -ENODEV;
	if (head->is_scanning_out || is_mode_current(head))
		return 0;
	int err = bc_head_set_mode(head, bc_head_get_front_index(head));
	return err < 0 || head->is_scanning_out ? err : -EAGAIN;
}

bool bc_head_is_replaced(const struct bc_head *head)
{
	struct drm_mode_crtc crtc = { .crtc_id = head->crtc };
	return head->is_scanning_out &&
	       drmIoctl(head->card->fd, DRM_IOCTL_MODE_GETCRTC, &crtc) == 0 &&
	       (!crtc.fb_id || (crtc.fb_id != head->buffers[0].framebuffer &&
				crtc.fb_id != head->buffers[1].framebuffer));
}
