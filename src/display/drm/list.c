#include "display/list.h"

#include "base/message.h"
#include "display/drm/modes.h"

static void list_crtc(const struct bc_card *card, const drmModeConnector *connector,
		      const struct bc_log *out)
{
	int bound = bc_card_get_bound_crtc(card, connector);
	uint32_t possible = bc_card_get_possible_crtcs(card, connector);
	drmModeCrtc *crtc =
		bound < 0 ? nullptr : drmModeGetCrtc(card->fd, card->resources->crtcs[bound]);
	if (crtc && crtc->mode_valid)
		bc_log(out, BC_LOG_INFO, "    now: %ux%u", crtc->mode.hdisplay,
		       crtc->mode.vdisplay);
	drmModeFreeCrtc(crtc);
	if (!possible)
		return;
	drmModePlane *plane =
		bc_card_get_primary_plane(card, bound < 0 ? __builtin_ctz(possible) : bound);
	struct bc_error formats = { "" };
	bc_plane_list_formats(plane, &formats);
	bc_log(out, BC_LOG_INFO, "    formats: %s", formats.message);
	drmModeFreePlane(plane);
}

static void list_connector(const struct bc_card *card, const drmModeConnector *connector,
			   const struct bc_log *out)
{
	char name[32];
	bc_connector_get_name(connector, name);
	bool disconnected = connector->connection == DRM_MODE_DISCONNECTED;
	const char *state = connector->connection == DRM_MODE_CONNECTED ? "connected" : "unknown";
	bc_log(out, BC_LOG_INFO, "  %s: %s", name, disconnected ? "disconnected" : state);
	if (disconnected)
		return;
	struct bc_error modes = { "" };
	bc_modes_list(connector, &modes);
	bc_log(out, BC_LOG_INFO, "    modes: %s", modes.message);
	list_crtc(card, connector, out);
	struct bc_property panel =
		bc_card_get_property(card, connector->connector_id, "panel orientation");
	if (panel.id)
		bc_log(out, BC_LOG_INFO, "    panel orientation: %s", panel.value_name);
}

static void list_card(const struct bc_card *card, const struct bc_log *out)
{
	drmVersion *driver = drmGetVersion(card->fd);
	bc_log(out, BC_LOG_INFO, "%s: %s, %s%s", card->path,
	       driver && driver->name ? driver->name : "unnamed",
	       card->atomic ? "atomic" : "legacy",
	       drmIsMaster(card->fd) ? "" : ", in use by another program");
	drmFreeVersion(driver);
	for (int i = 0; i < card->resources->count_connectors; i++) {
		drmModeConnector *connector =
			drmModeGetConnector(card->fd, card->resources->connectors[i]);
		if (connector && connector->connector_type != DRM_MODE_CONNECTOR_WRITEBACK)
			list_connector(card, connector, out);
		drmModeFreeConnector(connector);
	}
}

int bc_drm_list(const struct bc_log *out)
{
	int count = 0;
	char path[BC_NODE_PATH_SIZE];
	for (int i = 0; bc_node_set_get_path(BC_CARD_NODES(nullptr), i, path); i++) {
		struct bc_card card;
		struct bc_error cause;
		int err = bc_card_open(&card, path, &cause);
		count += err != -ENOENT;
		if (err == 0)
			list_card(&card, out);
		else if (err != -ENOENT)
			bc_log(out, BC_LOG_INFO, "%s", cause.message);
		bc_card_close(&card);
	}
	return count;
}
