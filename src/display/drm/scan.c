#include "display/drm/scan.h"

#include "base/common.h"
#include "base/message.h"
#include "display/drm/modes.h"

#include <stdio.h>
#include <string.h>
#include <strings.h>
#include <sys/epoll.h>

#define MAX_MONITORS 64
#define ALL_MODES_REJECTED "%s rejects every mode"

struct monitor {
	struct bc_card *card;
	drmModeConnector *connector;
	bool has_head;
};

struct probe {
	struct bc_drm *drm;
	const struct bc_backend_context *context;
	struct monitor monitors[MAX_MONITORS];
	int count;
	bool any_connected;
	bool name_exists;      /* options.connector */
	struct bc_error names; /* of all connectors */
	struct bc_probe_result result;
	char busy_path[BC_NODE_PATH_SIZE];
};

static void remove_head(struct bc_drm *drm, struct bc_head *head, bool restore)
{
	drm->backend.changed = true;
	bc_head_finish(head, restore);
}

void bc_drm_close_card(struct bc_drm *drm, struct bc_card *card, bool restore)
{
	if (!card->resources)
		return;
	for (int i = 0; i < BC_MAX_SCREENS; i++)
		if (drm->heads[i].card == card)
			remove_head(drm, &drm->heads[i], restore);
	(void)bc_backend_watch(&drm->backend, card->fd, 0);
	bc_card_close(card);
	drm->failed[card - drm->cards] = false;
}

static bool may_be_connected(const drmModeConnector *connector)
{
	return connector->connection != DRM_MODE_DISCONNECTED;
}

/* Only the master can force a probe; other clients get the cached state. */
static drmModeConnector *get_connector(const struct bc_card *card, uint32_t id, bool force_probe)
{
	drmModeConnector *connector =
		force_probe ? nullptr : drmModeGetConnectorCurrent(card->fd, id);
	bool never_probed = connector && may_be_connected(connector) && !connector->count_modes;
	if (!force_probe && !never_probed)
		return connector;
	drmModeFreeConnector(connector);
	return drmModeGetConnector(card->fd, id);
}

/* A non-desktop connector, such as a headset, is selected only by name. */
static bool is_connector_selected(struct probe *probe, const struct bc_card *card,
				  const drmModeConnector *connector)
{
	if (connector->connector_type == DRM_MODE_CONNECTOR_WRITEBACK)
		return false;
	char name[32];
	bc_connector_get_name(connector, name);
	bc_message_append_item(&probe->names, "%s%s", name,
			       may_be_connected(connector) ? "" : " (disconnected)");
	const char *requested = probe->context->options.connector;
	if (!requested)
		return !may_be_connected(connector) ||
		       !bc_card_get_property(card, connector->connector_id, "non-desktop").value;
	probe->name_exists |= strcasecmp(name, requested) == 0;
	return strcasecmp(name, requested) == 0;
}

/* Returns whether this process is the master of a card that has a selected connector. */
static bool probe_card(struct probe *probe, struct bc_card *card, bool force_probe)
{
	bool master = probe->context->test_only ||
		      (!probe->context->is_desktop_active && drmIsMaster(card->fd));
	bool any_selected = false;
	for (int i = 0; i < card->resources->count_connectors; i++) {
		drmModeConnector *connector =
			get_connector(card, card->resources->connectors[i], force_probe);
		bool selected = connector && is_connector_selected(probe, card, connector);
		any_selected |= selected;
		if (selected && master && may_be_connected(connector) && connector->count_modes &&
		    probe->count < MAX_MONITORS) {
			probe->any_connected |= connector->connection == DRM_MODE_CONNECTED;
			probe->monitors[probe->count++] =
				(struct monitor){ .card = card, .connector = connector };
		} else {
			drmModeFreeConnector(connector);
		}
	}
	struct bc_error cause = { "" };
	if (any_selected && !master) {
		bc_probe_result_merge(&probe->result, -EBUSY, &cause);
		(void)snprintf(probe->busy_path, sizeof probe->busy_path, "%s", card->path);
	} else if (any_selected) {
		const char *requested = probe->context->options.connector;
		bc_error_format(&cause, "no monitor is connected to %s",
				requested ? requested : card->path);
		bc_probe_result_merge(&probe->result, -ENOLINK, &cause);
	}
	return any_selected && master;
}

/* Returns nullptr if path is already open or no slot is free. */
static struct bc_card *find_card_slot(struct bc_drm *drm, const char *path)
{
	struct bc_card *slot = nullptr;
	for (struct bc_card *card = drm->cards + BC_MAX_CARDS; card-- > drm->cards;) {
		if (!card->resources)
			slot = card;
		else if (strcmp(card->path, path) == 0)
			return nullptr;
	}
	return slot;
}

static void search_cards(struct probe *probe, bool force_probe)
{
	char path[BC_NODE_PATH_SIZE];
	for (int i = 0;
	     bc_node_set_get_path(BC_CARD_NODES(probe->context->options.device), i, path); i++) {
		struct bc_card *card = find_card_slot(probe->drm, path);
		if (!card)
			continue;
		struct bc_error cause;
		int previous_count = probe->count, err = bc_card_open(card, path, &cause);
		if (err == 0 && bc_backend_watch(&probe->drm->backend, card->fd, EPOLLIN) < 0)
			err = bc_fail_memory(&cause);
		if (err < 0)
			bc_probe_result_merge(&probe->result, err, &cause);
		else if (probe_card(probe, card, force_probe) && probe->context->powered_off)
			card->is_retained = true;
		if (probe->count == previous_count && !card->is_retained)
			bc_drm_close_card(probe->drm, card, false);
	}
}

/* A descriptor that has lost DRM master may never regain it, so the card is reopened. */
static void probe_cards(struct probe *probe, enum bc_scan_depth scan)
{
	struct bc_drm *drm = probe->drm;
	for (int i = 0; i < BC_MAX_CARDS; i++) {
		struct bc_card *card = &drm->cards[i];
		if (!card->resources)
			continue;
		if (!drm->failed[i] && drmIsMaster(card->fd) && bc_card_refresh(card)) {
			probe_card(probe, card, scan == BC_SCAN_PROBE);
		} else {
			bc_drm_close_card(drm, card, true);
			scan = BC_MAX(scan, BC_SCAN_SEARCH);
		}
	}
	if (scan != BC_SCAN_CHECK || !probe->count || drm->has_busy_card)
		search_cards(probe, scan == BC_SCAN_PROBE);
	drm->has_busy_card = probe->busy_path[0];
}

/* A connector of unknown status is used only if none is connected. */
static bool is_monitor_usable(const struct probe *probe, const struct monitor *monitor)
{
	return monitor->connector->connection == DRM_MODE_CONNECTED || !probe->any_connected;
}

static struct monitor *find_monitor(struct probe *probe, const struct bc_head *head)
{
	for (struct monitor *m = probe->monitors; m < probe->monitors + probe->count; m++)
		if (m->card == head->card && m->connector->connector_id == head->connector &&
		    is_monitor_usable(probe, m) &&
		    bc_modes_compute_checksum(m->connector) == head->modes_checksum)
			return m;
	return nullptr;
}

static void record_rejection(struct bc_backend_context *context, const struct bc_screen *screen)
{
	bc_log(&context->options.log, BC_LOG_WARNING, ALL_MODES_REJECTED, screen->name);
	if (context->rejected_count < BC_MAX_SCREENS)
		memcpy(context->rejected_connectors[context->rejected_count++], screen->name,
		       sizeof screen->name);
}

static bool is_rejected(struct probe *probe, const struct monitor *monitor)
{
	char name[32];
	bc_connector_get_name(monitor->connector, name);
	for (int i = 0; i < probe->context->rejected_count; i++) {
		if (strcmp(probe->context->rejected_connectors[i], name) == 0) {
			probe->result.code =
				bc_fail(&probe->result.error, -ENOLINK, ALL_MODES_REJECTED, name);
			return true;
		}
	}
	return false;
}

static void update_head(struct probe *probe, struct bc_head *head)
{
	struct monitor *monitor = find_monitor(probe, head);
	if (monitor && bc_head_is_exhausted(head))
		record_rejection(probe->drm->backend.context, &head->screen);
	if (!monitor || bc_head_is_exhausted(head) ||
	    (probe->context->options_changed &&
	     bc_head_reconfigure(head, monitor->connector, probe->context) < 0)) {
		remove_head(probe->drm, head, false);
		return;
	}
	monitor->has_head = true;
	/* A modeset retrains the link and reclaims the CRTC from fbcon. */
	if (head->is_scanning_out &&
	    (bc_head_is_replaced(head) ||
	     bc_card_get_property(head->card, head->connector, "link-status").value ==
		     DRM_MODE_LINK_STATUS_BAD)) {
		head->is_scanning_out = false;
		head->changed = true;
	}
}

static int find_free_crtc(const struct bc_drm *drm, const struct monitor *monitor, bool bound_only)
{
	uint32_t mask = bc_card_get_possible_crtcs(monitor->card, monitor->connector);
	for (int i = 0; i < BC_MAX_SCREENS; i++)
		if (drm->heads[i].card == monitor->card)
			mask &= ~(1U << drm->heads[i].crtc_index);
	int bound = bc_card_get_bound_crtc(monitor->card, monitor->connector);
	if (bound >= 0 && mask >> bound & 1)
		return bound;
	return mask && !bound_only ? __builtin_ctz(mask) : -1;
}

static struct bc_head *find_free_head(struct bc_drm *drm)
{
	for (int i = 0; i < BC_MAX_SCREENS; i++)
		if (!drm->heads[i].card)
			return &drm->heads[i];
	return nullptr;
}

/* Returns the number of heads added, or -EINVAL. */
static int add_heads(struct probe *probe, bool bound_only)
{
	int added = 0;
	for (struct monitor *m = probe->monitors; m < probe->monitors + probe->count; m++) {
		struct bc_head *head = find_free_head(probe->drm);
		if (!head || m->has_head || !is_monitor_usable(probe, m) || is_rejected(probe, m))
			continue;
		int crtc = find_free_crtc(probe->drm, m, bound_only);
		if (crtc < 0)
			continue;
		struct bc_error cause;
		int err = bc_head_init(head, m->card, m->connector, crtc, probe->context, &cause);
		m->has_head = true;
		added += err == 0;
		if (err < 0)
			probe->result = (struct bc_probe_result){ err, cause };
		if (err == -EINVAL)
			return err;
	}
	return added;
}

static int validate_requested_mode(struct probe *probe)
{
	const struct bc_display_options *options = &probe->context->options;
	struct bc_error available = { "" };
	for (struct monitor *m = probe->monitors; m < probe->monitors + probe->count; m++) {
		if (!is_monitor_usable(probe, m))
			continue;
		for (int i = 0; i < m->connector->count_modes; i++)
			if (bc_mode_is_requested(&m->connector->modes[i], options))
				return 0;
		struct bc_error modes = { "" };
		char name[32];
		bc_connector_get_name(m->connector, name);
		bc_modes_list(m->connector, &modes);
		bc_error_format(&available, "%s; %s has %s", available.message, name,
				modes.message);
	}
	char refresh[16] = "";
	if (options->refresh)
		(void)snprintf(refresh, sizeof refresh, "@%d", options->refresh);
	struct bc_error *message = &probe->result.error;
	bc_error_format(message, "there is no mode %dx%d%s%s", options->width, options->height,
			refresh, available.message);
	if (!probe->context->strict)
		bc_log(&options->log, BC_LOG_WARNING, "%s", message->message);
	return probe->context->strict ? probe->result.code = -EINVAL : 0;
}

static int assign_heads(struct probe *probe)
{
	for (int i = 0; i < BC_MAX_SCREENS; i++)
		if (probe->drm->heads[i].card)
			update_head(probe, &probe->drm->heads[i]);
	/* Connectors with a bound CRTC go first, so that they keep it and do not blank. */
	int bound_count = add_heads(probe, true);
	int unbound_count = bound_count < 0 ? bound_count : add_heads(probe, false);
	if (unbound_count < 0)
		return unbound_count;
	return bound_count + unbound_count && probe->context->options.width
		       ? validate_requested_mode(probe)
		       : 0;
}

static int report_scan_error(const struct probe *probe, struct bc_error *error)
{
	const struct bc_display_options *options = &probe->context->options;
	int code = probe->result.code;
	/* Searching /proc for the owner is too slow to repeat every second. */
	if (code == -EBUSY && probe->context->previous_busy_error)
		return bc_fail(error, code, "%s", probe->context->previous_busy_error->message);
	if (code == -EBUSY)
		return bc_node_fail_busy(probe->busy_path, error);
	if (options->connector && !probe->name_exists && probe->names.message[0] && code != -EACCES)
		return bc_fail(error, -EINVAL, "there is no connector %s; there is %s",
			       options->connector, probe->names.message);
	if (!code || (code == -ENOENT && !options->device))
		return bc_fail(error, -ENODEV, "there is no DRM card with a screen in /dev/dri");
	return bc_fail(error, code == -ENOENT ? -ENODEV : code, "%s", probe->result.error.message);
}

/* Returns whether the card has a head. */
static bool release_unused_outputs(struct bc_drm *drm, struct bc_card *card, bool scan_succeeded)
{
	bool has_head = false;
	uint32_t used_crtcs = 0;
	for (const struct bc_head *head = drm->heads; head < drm->heads + BC_MAX_SCREENS; head++) {
		has_head |= head->card == card;
		if (head->card == card && (head->modeset_attempted || head->saved_crtc.mode_valid))
			used_crtcs |= 1U << head->crtc_index;
	}
	card->is_retained |= has_head && scan_succeeded && !drm->backend.context->test_only;
	if (card->resources && card->is_retained)
		bc_card_disable_unused_crtcs(card, used_crtcs);
	else if (!has_head)
		bc_drm_close_card(drm, card, false);
	drm->backend.holds_device |= card->resources && card->is_retained;
	return has_head;
}

int bc_drm_scan(struct bc_drm *drm, enum bc_scan_depth scan, struct bc_error *error)
{
	struct probe probe = { .drm = drm, .context = drm->backend.context };
	probe_cards(&probe, scan);
	int err = assign_heads(&probe);
	for (int i = 0; i < probe.count; i++)
		drmModeFreeConnector(probe.monitors[i].connector);
	bool has_head = false;
	drm->backend.holds_device = false;
	for (int i = 0; i < BC_MAX_CARDS; i++)
		has_head |= release_unused_outputs(drm, &drm->cards[i], err == 0);
	return has_head && err == 0 ? 0 : report_scan_error(&probe, error);
}
