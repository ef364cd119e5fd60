/* A DRM card and its KMS objects. */
#ifndef BC_DISPLAY_DRM_CARD_H
#define BC_DISPLAY_DRM_CARD_H

#include "display/device_node.h"

#include <barecube/frame.h>

#include <xf86drm.h>
#include <xf86drmMode.h>

struct bc_card {
	int fd;
	char path[BC_NODE_PATH_SIZE];
	drmModeRes *resources; /* nullptr while it is closed */
	bool atomic, prefers_16_bits;
	/* Stays open without a head, since drm_lastclose() would make fbcon light its screens. */
	bool is_retained;
};

/* Returns -ENODEV for a card that cannot scan out a dumb buffer. The first opener becomes DRM
 * master, so close an unused card immediately. */
int bc_card_open(struct bc_card *card, const char *path, struct bc_error *error);
void bc_card_close(struct bc_card *card);
/* Reloads the resources, since DisplayPort MST adds and removes connectors. Returns false if the
 * card is gone. */
bool bc_card_refresh(struct bc_card *card);

struct bc_property {
	uint32_t id; /* 0 if the object has no such property */
	uint64_t value;
	char value_name[DRM_PROP_NAME_LEN]; /* for an enumeration */
};

struct bc_property bc_card_get_property(const struct bc_card *card, uint32_t object,
					const char *name);

/* Sets a property, if object has it and its value differs. type is a DRM_MODE_OBJECT_*. */
void bc_card_set_property(const struct bc_card *card, uint32_t object, uint32_t type,
			  const char *name, uint64_t value);
/* Disables each enabled CRTC whose index is not in used_mask. */
void bc_card_disable_unused_crtcs(const struct bc_card *card, uint32_t used_mask);

/* The caller frees it. nullptr for a driver that lists no planes. */
drmModePlane *bc_card_get_primary_plane(const struct bc_card *card, int crtc_index);
/* Disables the cursor and overlay planes that a previous master left on crtc. */
void bc_card_disable_planes(const struct bc_card *card, uint32_t crtc);

/* Returns a mask of the indices of the CRTCs that can drive connector. */
uint32_t bc_card_get_possible_crtcs(const struct bc_card *card, const drmModeConnector *connector);
/* Returns the index of the CRTC that drives connector, or -1. */
int bc_card_get_bound_crtc(const struct bc_card *card, const drmModeConnector *connector);

void bc_connector_get_name(const drmModeConnector *connector, char name[32]);

/* A format's DRM fourcc and its channel layout. */
struct bc_scanout_format {
	uint32_t fourcc;
	struct bc_format format;
};

/* Gets the supported format of rank index, best first. plane may be nullptr. Returns false past the
 * last format. */
bool bc_plane_get_format(const drmModePlane *plane, int index, struct bc_scanout_format *format);
void bc_plane_list_formats(const drmModePlane *plane, struct bc_error *list);

#endif
