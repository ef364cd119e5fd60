#include "display/drm/card.h"

#include "base/common.h"
#include "base/message.h"

#include <drm_fourcc.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static uint64_t get_capability(const struct bc_card *card, uint64_t which)
{
	uint64_t value = 0;
	return drmGetCap(card->fd, which, &value) == 0 ? value : 0;
}

int bc_card_open(struct bc_card *card, const char *path, struct bc_error *error)
{
	*card = (struct bc_card){ .fd = bc_node_open(path, error) };
	if (card->fd < 0)
		return card->fd;
	(void)snprintf(card->path, sizeof card->path, "%s", path);
	errno = 0;
	if (!get_capability(card, DRM_CAP_DUMB_BUFFER) || !bc_card_refresh(card)) {
		int err = errno == ENOMEM
				  ? bc_fail_memory(error)
				  : bc_fail(error, -ENODEV,
					    "%s supports no modesetting with dumb buffers", path);
		close(card->fd);
		return err;
	}
	(void)drmSetClientCap(card->fd, DRM_CLIENT_CAP_UNIVERSAL_PLANES, 1);
	card->atomic = drmSetClientCap(card->fd, DRM_CLIENT_CAP_ATOMIC, 1) == 0;
	uint64_t depth = get_capability(card, DRM_CAP_DUMB_PREFERRED_DEPTH);
	card->prefers_16_bits = depth == 15 || depth == 16;
	return 0;
}

void bc_card_close(struct bc_card *card)
{
	if (card->resources)
		close(card->fd);
	drmModeFreeResources(card->resources);
	card->resources = nullptr;
}

bool bc_card_refresh(struct bc_card *card)
{
	drmModeRes *resources = drmModeGetResources(card->fd);
	if (!resources || resources->count_crtcs <= 0 || resources->count_connectors <= 0) {
		drmModeFreeResources(resources);
		return false;
	}
	drmModeFreeResources(card->resources);
	card->resources = resources;
	return true;
}

static void set_value_name(const drmModePropertyRes *property, struct bc_property *result)
{
	for (int i = 0; property->enums && i < property->count_enums; i++)
		if (property->enums[i].value == result->value)
			memcpy(result->value_name, property->enums[i].name, DRM_PROP_NAME_LEN - 1);
}

struct bc_property bc_card_get_property(const struct bc_card *card, uint32_t object,
					const char *name)
{
	struct bc_property result = {};
	drmModeObjectProperties *properties =
		drmModeObjectGetProperties(card->fd, object, DRM_MODE_OBJECT_ANY);
	for (uint32_t i = 0; properties && i < properties->count_props && !result.id; i++) {
		drmModePropertyRes *property = drmModeGetProperty(card->fd, properties->props[i]);
		if (property && strcmp(property->name, name) == 0) {
			result = (struct bc_property){ properties->props[i],
						       properties->prop_values[i], "" };
			set_value_name(property, &result);
		}
		drmModeFreeProperty(property);
	}
	drmModeFreeObjectProperties(properties);
	return result;
}

void bc_card_set_property(const struct bc_card *card, uint32_t object, uint32_t type,
			  const char *name, uint64_t value)
{
	struct bc_property property = bc_card_get_property(card, object, name);
	if (property.id && property.value != value)
		(void)drmModeObjectSetProperty(card->fd, object, type, property.id, value);
}

void bc_card_disable_unused_crtcs(const struct bc_card *card, uint32_t used_mask)
{
	for (int i = 0; i < BC_MIN(card->resources->count_crtcs, 32); i++) {
		struct drm_mode_crtc crtc = { .crtc_id = card->resources->crtcs[i] };
		if (used_mask >> i & 1 || drmIoctl(card->fd, DRM_IOCTL_MODE_GETCRTC, &crtc) < 0 ||
		    !crtc.mode_valid)
			continue;
		bc_card_disable_planes(card, crtc.crtc_id);
		(void)drmModeSetCrtc(card->fd, crtc.crtc_id, 0, 0, 0, nullptr, 0, nullptr);
	}
}

/* Returns false if the plane's type cannot be read. */
static bool has_plane_type(const struct bc_card *card, const drmModePlane *plane, bool primary)
{
	struct bc_property type = bc_card_get_property(card, plane->plane_id, "type");
	return type.id && (type.value == DRM_PLANE_TYPE_PRIMARY) == primary;
}

drmModePlane *bc_card_get_primary_plane(const struct bc_card *card, int crtc_index)
{
	drmModePlaneRes *planes = drmModeGetPlaneResources(card->fd);
	drmModePlane *best = nullptr;
	/* If primary planes support several CRTCs, the nth plane belongs to the nth CRTC. */
	int primary_count = 0;
	for (uint32_t i = 0; planes && i < planes->count_planes; i++) {
		drmModePlane *plane = drmModeGetPlane(card->fd, planes->planes[i]);
		bool primary = plane && has_plane_type(card, plane, true);
		if (primary && plane->possible_crtcs >> crtc_index & 1 &&
		    (!best || primary_count == crtc_index)) {
			drmModeFreePlane(best);
			best = plane;
		} else {
			drmModeFreePlane(plane);
		}
		primary_count += primary;
	}
	drmModeFreePlaneResources(planes);
	return best;
}

void bc_card_disable_planes(const struct bc_card *card, uint32_t crtc)
{
	drmModePlaneRes *planes = drmModeGetPlaneResources(card->fd);
	for (uint32_t i = 0; planes && i < planes->count_planes; i++) {
		drmModePlane *plane = drmModeGetPlane(card->fd, planes->planes[i]);
		if (plane && plane->crtc_id == crtc && plane->fb_id &&
		    has_plane_type(card, plane, false))
			(void)drmModeSetPlane(card->fd, plane->plane_id, crtc, 0, 0, 0, 0, 0, 0, 0,
					      0, 0, 0);
		drmModeFreePlane(plane);
	}
	drmModeFreePlaneResources(planes);
	/* Legacy and virtualized drivers expose no cursor plane. */
	(void)drmModeSetCursor(card->fd, crtc, 0, 0, 0);
}

uint32_t bc_card_get_possible_crtcs(const struct bc_card *card, const drmModeConnector *connector)
{
	uint32_t mask = 0;
	for (int i = 0; i < connector->count_encoders; i++) {
		drmModeEncoder *encoder = drmModeGetEncoder(card->fd, connector->encoders[i]);
		mask |= encoder ? encoder->possible_crtcs : 0;
		drmModeFreeEncoder(encoder);
	}
	int count = card->resources->count_crtcs;
	return count < 32 ? mask & ((1U << count) - 1) : mask;
}

int bc_card_get_bound_crtc(const struct bc_card *card, const drmModeConnector *connector)
{
	drmModeEncoder *encoder = connector->encoder_id
					  ? drmModeGetEncoder(card->fd, connector->encoder_id)
					  : nullptr;
	int index = encoder ? BC_MIN(card->resources->count_crtcs, 32) - 1 : -1;
	while (index >= 0 && card->resources->crtcs[index] != encoder->crtc_id)
		index--;
	drmModeFreeEncoder(encoder);
	return index;
}

void bc_connector_get_name(const drmModeConnector *connector, char name[32])
{
	const char *type = drmModeGetConnectorTypeName(connector->connector_type);
	(void)snprintf(name, 32, "%s-%u", type ? type : "Unknown", connector->connector_type_id);
}

static const struct {
	uint32_t fourcc;
	const char *name;
} known_formats[] = {
	{ DRM_FORMAT_XRGB8888, "xrgb8888" }, { DRM_FORMAT_XBGR8888, "xbgr8888" },
	{ DRM_FORMAT_ARGB8888, "argb8888" }, { DRM_FORMAT_ABGR8888, "abgr8888" },
	{ DRM_FORMAT_RGBX8888, "rgbx8888" }, { DRM_FORMAT_BGRX8888, "bgrx8888" },
	{ DRM_FORMAT_RGB888, "rgb888" },     { DRM_FORMAT_BGR888, "bgr888" },
	{ DRM_FORMAT_RGB565, "rgb565" },     { DRM_FORMAT_BGR565, "bgr565" },
	{ DRM_FORMAT_XRGB1555, "xrgb1555" }, { DRM_FORMAT_XBGR1555, "xbgr1555" },
	{ DRM_FORMAT_RGB332, "rgb332" },
};

static bool supports_format(const drmModePlane *plane, uint32_t fourcc)
{
	if (!plane)
		return fourcc == DRM_FORMAT_XRGB8888 || fourcc == DRM_FORMAT_RGB565;
	for (uint32_t i = 0; i < plane->count_formats; i++)
		if (plane->formats[i] == fourcc)
			return true;
	return false;
}

bool bc_plane_get_format(const drmModePlane *plane, int index, struct bc_scanout_format *format)
{
	for (size_t i = 0; i < BC_COUNT(known_formats); i++) {
		format->fourcc = known_formats[i].fourcc;
		if (supports_format(plane, format->fourcc) && index-- == 0)
			return bc_format_from_name(known_formats[i].name, &format->format) == 0;
	}
	return false;
}

void bc_plane_list_formats(const drmModePlane *plane, struct bc_error *list)
{
	for (size_t i = 0; i < BC_COUNT(known_formats); i++)
		if (supports_format(plane, known_formats[i].fourcc))
			bc_message_append_item(list, "%s", known_formats[i].name);
}
